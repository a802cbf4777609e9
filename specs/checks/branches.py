"""Branch coverage of the core by the specs' own examples and properties. Nothing may be excused."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

from specs.results import CheckOutcome, Coverage
from specs.source import ROOT

_SETTINGS: Final = """
[run]
branch = true
source = {core}
data_file = {folder}/data
[report]
exclude_lines = (?!)
partial_branches = (?!)
"""


def check_all_are_run() -> CheckOutcome:
    """Every statement and branch of the core is run by the examples and seeded properties."""
    with TemporaryDirectory() as folder:
        settings, report = Path(folder, "settings"), Path(folder, "report.json")
        settings.write_text(_SETTINGS.format(core=ROOT / "safecore", folder=folder), "utf-8")
        for command, *arguments in (("run", "-m", "specs.model.sweep"), ("json", "-o", str(report))):
            line = [sys.executable, "-m", "coverage", command, f"--rcfile={settings}", *arguments]
            ran = subprocess.run(line, cwd=ROOT, capture_output=True, text=True, check=False)
            if ran.returncode:
                last_line = (ran.stdout + ran.stderr).strip().rpartition("\n")[2]
                return CheckOutcome("", failure=f"the measured run failed: {last_line}", log=ran.stderr)
        return judge(json.loads(report.read_text("utf-8")))


def judge(report: Any) -> CheckOutcome:
    files = tuple(
        Coverage(
            Path(path).as_posix(),
            file["summary"]["num_statements"],
            file["summary"]["num_branches"],
            (
                *map(str, file["missing_lines"]),
                *(
                    f"{a}->{b}"
                    for a, b in file["missing_branches"]
                    if {a, b}.isdisjoint(file["missing_lines"])
                ),
            ),
        )
        for path, file in sorted(report["files"].items())
    )
    totals = report["totals"]
    gaps = [f"{file.file}: never run: {', '.join(file.missing)}" for file in files if file.missing]
    return CheckOutcome(
        f"{totals['covered_branches']} of {totals['num_branches']} branches and "
        f"{totals['covered_lines']:,} of {totals['num_statements']:,} statements",
        totals["num_branches"],
        "\n".join(gaps) or None,
        coverage=files,
    )
