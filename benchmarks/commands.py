"""Every quick command on the example office, as a user's shell would time it: the median of five."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OFFICE = Path(__file__).parent.parent / "examples" / "office"
SAFECORE = Path(sys.executable).with_name("safecore")
LOG = (
    "--sensors",
    OFFICE / "fire.csv",
    "--map",
    OFFICE / "sensors.csv",
    "--occupants",
    OFFICE / "occupants.csv",
)
COMMANDS = {
    "--help": ("--help",),
    "import": ("import", OFFICE / "office.ifczip", "-o", "office.json"),
    "check": ("check", "office.json"),
    "run": ("run", "office.json", *LOG),
    "audit why": ("audit", "why", "safecore.db", "--occupant", "P4", "--at", "175"),
    "audit verify": ("audit", "verify", "safecore.db"),
    "audit replay": ("audit", "replay", "safecore.db"),
    "report": ("report", "safecore.db", "-o", "report"),
    "view": ("view", "safecore.db", "-o", "viewer.html"),
    "gate": ("gate", "office.json"),
    "sim": ("sim", "8", "--db", "sim.db"),
}
TARGETS_S = {"--help": 0.3, "run": 0.4, "audit why": 0.4, "audit verify": 0.4}  # Of processor time.


def processor_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"SAFECORE_HOME": folder}
        # An installed package has its bytecode; the first of the five writes it.
        environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/bytecode"}
        for name, arguments in COMMANDS.items():
            if sys.argv[1:] and name not in ("import", "run", *sys.argv[1:]):
                continue
            times = []
            for _ in range(5):
                began, used = time.perf_counter(), processor_s()
                subprocess.run(
                    [SAFECORE, *arguments], cwd=folder, env=environment, capture_output=True, check=True
                )
                times.append((time.perf_counter() - began, processor_s() - used))
                if name == "run" and len(times) < 5:  # The questions are asked of a record with one run.
                    Path(folder, "safecore.db").unlink()
            wall_s, cpu_s = map(statistics.median, zip(*times, strict=True))
            target = TARGETS_S.get(name)
            verdict = f"  ({target} s: {'met' if cpu_s <= target else 'MISSED'})" if target else ""
            print(f"{name:14}{wall_s:6.2f} s{cpu_s:6.2f} CPU s{verdict}", flush=True)


if __name__ == "__main__":
    main()
