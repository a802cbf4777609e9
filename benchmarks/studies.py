"""Studies as a user runs them, on two workers: the paper's ablation, and sampled fires of the office.

Each takes minutes. `--quick` runs a twentieth of each, against a twentieth of its target plus the start.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET_S = 300
START_S = 10  # Importing, and reading the buildings.
OFFICE = Path(__file__).parents[1] / "examples" / "scenarios" / "office.yaml"


def processor_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def study(name, arguments, wanted, target_s):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "safecore_cli.main", "study", name, *map(str, arguments)]
        began, before_s = time.perf_counter(), processor_s()
        subprocess.run([*command, "--workers", "2", "-o", folder], check=True, stdout=subprocess.DEVNULL)
        elapsed_s = time.perf_counter() - began
        runs = len((Path(folder) / f"{name}-runs.csv").read_text(encoding="utf-8").splitlines()) - 1
    met = runs == wanted and elapsed_s <= target_s
    print(
        f"study {name}, {runs:,} runs: {elapsed_s:.0f} s, {processor_s() - before_s:.0f} s of CPU "
        f"(target: {wanted:,} runs in {target_s:.0f} s)  {'met' if met else 'MISSED'}"
    )
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parts = 1 if parser.parse_args().quick else 20
    target_s = min(TARGET_S * parts / 20 + START_S, TARGET_S)
    fires = study("fires", [OFFICE, "--fires", 50 * parts], 50 * parts, target_s)
    ablation = study("ablation", ["--replicates", parts], 65 * parts, target_s)
    return 0 if fires and ablation else 1


if __name__ == "__main__":
    raise SystemExit(main())
