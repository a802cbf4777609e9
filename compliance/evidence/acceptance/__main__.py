"""Run the named checks, and print what each saw."""

import json
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from compliance.evidence.acceptance import Observations


def run(check: str) -> tuple[str, list[str]]:
    """Why it failed, if it did, and its log."""
    module, name = check.split(".")
    seen = Observations()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            getattr(import_module(f"{__package__}.{module}"), f"check_{name}")(Path(folder), seen)
        except Exception as error:
            return f"{type(error).__name__}: {error}".replace(folder, "."), seen.lines
    return "", seen.lines


if __name__ == "__main__":
    print(json.dumps({check: run(check) for check in sys.argv[1:]}))
