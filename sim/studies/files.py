"""A study's folder, and the tables in it."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from buildings.files import write_atomically
from safecore import InputError
from sim.studies.runs import LEDGER, Ledger, Row


def open_ledger(folder: Path, name: str) -> Ledger:
    """The ledger also marks a study's files as its own to replace."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}-{LEDGER}"
    if not path.exists() and (other := next(folder.glob(f"{name}-*.*"), None)):
        raise InputError(
            f"{other} was not written by a study and could be overwritten; choose another folder"
        )
    return Ledger(path)


def write_csv(path: Path, rows: Sequence[Row]) -> Path:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    writer.writerows([_as_text(cell) for cell in row.values()] for row in rows)
    # The byte-order mark makes spreadsheets read it as UTF-8.
    write_atomically(path, "\ufeff" + text.getvalue())
    return path


def _as_text(cell: object) -> object:
    """A spreadsheet would run these as formulas."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
