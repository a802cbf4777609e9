"""Rows of answers as JSON, CSV and xlsx. Names stay text: none becomes a formula, a link or a number."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Final, TextIO

from audit.overwriting import check_output
from buildings.files import write_atomically
from safecore import InputError
from safecore_cli.terminal import plain

SUFFIXES: Final = (".csv", ".xlsx", ".json")
_FORMULA_STARTS: Final = ("=", "+", "-", "@")

Table = tuple[Sequence[str], Iterable[Sequence[object]]]


def _cell(value: object) -> object:
    if isinstance(value, tuple | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return int(value) if isinstance(value, bool) else value


def write_csv(file: TextIO, table: Table) -> None:
    def text(value: object) -> object:
        if not isinstance(value, str):
            return value
        return plain(f"'{value}" if value.lstrip().startswith(_FORMULA_STARTS) else value)

    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(table[0])
    writer.writerows([text(_cell(value)) for value in row] for row in table[1])


def _workbook(table: Table) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.set_column(0, len(table[0]) - 1, 16)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, table[0], book.add_format({"bold": True}))
        for number, row in enumerate(table[1], 1):
            for column, value in enumerate(map(_cell, row)):
                write = sheet.write_string if isinstance(value, str) else sheet.write_number
                if value is not None and write(number, column, value):
                    raise InputError(f"row {number:,} is past a spreadsheet's limits; ask for CSV or JSON")
    return file.getvalue()


def write_file(path: Path, table: Table, value: object) -> None:
    """Write `value` as JSON, or `table` as CSV or xlsx, by the file's suffix. A failure leaves no file."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: the name must end in {', '.join(SUFFIXES)}")
    check_output(path)
    if suffix == ".xlsx":
        write_atomically(path, _workbook(table))
    elif suffix == ".csv":
        text = io.StringIO()
        write_csv(text, table)
        write_atomically(path, text.getvalue().encode("utf-8-sig"))  # The mark tells Excel it is UTF-8.
    else:
        write_atomically(path, json.dumps(value, indent=1) + "\n")
