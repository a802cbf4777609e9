"""Runs one check, in a process of its own: `python -m specs.worker CHECK RESULT_FILE`."""

import importlib
import json
import sys
import traceback
from dataclasses import asdict
from pathlib import Path

from specs.model.counterexample import Violation
from specs.results import CheckOutcome
from specs.source import ROOT


def run_check(check: str) -> CheckOutcome:
    module, name = check.split(".")
    try:
        finding: CheckOutcome = getattr(importlib.import_module(f"specs.checks.{module}"), f"check_{name}")()
    except Violation as violation:
        return CheckOutcome("", None, str(violation), violation.shown, _trace())
    except Exception as error:
        return CheckOutcome("", None, f"{type(error).__name__}: {error}", None, _trace())
    return finding


def _trace() -> str:
    return traceback.format_exc().replace(str(ROOT), ".")  # The copy has a new folder in every run.


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(asdict(run_check(sys.argv[1]))))
