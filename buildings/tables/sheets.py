"""A CSV or xlsx file as rows of text. A CSV file is never held in memory."""

import csv
import io
import re
import tempfile
import warnings
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Final

from buildings import limits
from buildings.files import AnyPath, check_size, opened, read_bytes
from safecore import InputError

Row = tuple[int, list[str]]  # The line on which it starts, and its cells.

_DELIMITERS: Final = ",;\t|"
_ZIP: Final = b"PK\x03\x04"
_OLD_EXCEL: Final = b"\xd0\xcf\x11\xe0"
# Among all the encodings there are, a short German table passes for Big5 or Mac Turkish.
_ENCODINGS: Final = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp932", "gb18030"),
)
_SAMPLE_BYTES: Final = 2 * limits.LINE_BYTES
_WORKBOOK_ROWS: Final = 1_048_576  # Excel's own limit.
_NEVER_CALCULATED: Final = re.compile(rb"</f>(?:</c>|<v ?/>|<v></v>)")


@dataclass(slots=True)
class Sheet:
    """One way to read the file: with one delimiter, or from one worksheet."""

    source: str
    rows: Callable[[], Iterator[Row]]  # From the top, as often as is wanted.
    delimiter: str = ""  # A workbook has none.
    start: bytes = b""
    lines: int = 0  # Not known of a workbook.
    encoding: str = "utf-8"
    numeric: set[str] = field(default_factory=set)  # Cells that a workbook holds as numbers.


class _Rereadable:
    """A file's path or, for a pipe, that of a copy which lasts as long as this does."""

    def __init__(self, path: AnyPath, limit: int) -> None:
        self.path = Path(path)
        if self.path.is_file():
            return
        with opened(path, limit) as pipe, tempfile.NamedTemporaryFile(delete=False) as copy:
            self.path = Path(copy.name)
            weakref.finalize(self, self.path.unlink)
            for chunk in _chunks(pipe, path):
                copy.write(chunk)
                check_size(path, copy.tell(), limit)


def read_sheets(path: AnyPath, most_bytes: int, most_lines: int) -> list[Sheet]:
    kept = _Rereadable(path, most_bytes)
    with opened(kept.path, most_bytes) as file:
        start = file.read(limits.LINE_BYTES)
        if start.startswith(_ZIP):
            return _worksheets(read_bytes(kept.path, limits.TABLE_BYTES), str(path))
        if start.startswith(_OLD_EXCEL):
            raise InputError(f"{path}: this is an .xls file or has a password; save it as plain .xlsx or CSV")
        file.seek(0)
        lines, sample = 0, b""
        for chunk in _chunks(file, path):
            lines += chunk.count(b"\n") or chunk.count(b"\r")
            if lines > most_lines:
                raise InputError(f"{path}: more lines than the limit of {most_lines:,}; split the file")
            if len(sample) < _SAMPLE_BYTES and (sample or not chunk.isascii() or b"\0" in chunk):
                sample += chunk
    encoding = _encoding(sample) if sample else "utf-8"
    return [
        Sheet(str(path), partial(_csv_rows, kept, encoding, mark, path), mark, start, lines, encoding)
        for mark in _DELIMITERS
    ]


def _chunks(file: BinaryIO, path: AnyPath) -> Iterator[bytes]:
    """The file's bytes, for as long as no line is over the limit."""
    unended = 0
    while chunk := file.read(limits.LINE_BYTES):
        if unended + len(re.split(rb"[\r\n]", chunk, maxsplit=1)[0]) > limits.LINE_BYTES:
            raise InputError(f"{path}: a line is longer than the limit of {limits.LINE_BYTES:,} bytes")
        unended = len(chunk) - 1 - max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        yield chunk


def _encoding(sample: bytes) -> str:
    """Spreadsheets save CSV in UTF-8, UTF-16 or the computer's own code page."""
    import chardet

    return chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def _csv_rows(file: _Rereadable, encoding: str, delimiter: str, path: AnyPath) -> Iterator[Row]:
    line = 1
    try:
        with file.path.open(encoding=encoding, newline="") as text:
            # Strict, or a stray quote would swallow the rows after it.
            reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: not valid CSV ({error}); check its quotation marks") from None
    except UnicodeError:
        raise InputError(f"{path}: this is not text in one encoding; save it as CSV UTF-8 or .xlsx") from None


def _worksheets(data: bytes, path: str) -> list[Sheet]:
    import openpyxl

    try:
        _check_archive(data, path)
        with warnings.catch_warnings(action="ignore"):  # About features that hold no values.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    except InputError:
        raise
    except Exception as error:  # A damaged workbook can raise nearly anything.
        raise _damaged(path, error) from None
    sheets = []
    for worksheet in book.worksheets:
        if worksheet.sheet_state == "visible":
            source = f"{path}, sheet {worksheet.title!r}"
            numeric: set[str] = set()
            rows = partial(_worksheet_rows, worksheet, source, numeric)
            sheets.append(Sheet(source, rows, numeric=numeric))
    return sheets


def _check_archive(data: bytes, path: str) -> None:
    import zipfile

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        most = min(limits.WORKBOOK_BYTES, max(2 * limits.MEGABYTE, limits.WORKBOOK_RATIO * len(data)))
        if sum(member.file_size for member in archive.infolist()) > most:
            raise InputError(
                f"{path}: unpacks to more than the limit of {limits.WORKBOOK_BYTES // limits.MEGABYTE} MB "
                f"or {limits.WORKBOOK_RATIO} times its size; save it as CSV"
            )
        for member in archive.infolist():
            with archive.open(member) as file:
                content = file.read(member.file_size)  # No more, even if the size is a lie.
            if b"<!ENTITY" in content.replace(b"\0", b""):
                raise InputError(f"{path}: the workbook defines XML entities, which no spreadsheet does")
            # The result of a text formula may really be empty.
            for found in _NEVER_CALCULATED.finditer(content):
                if b't="str"' not in content[content.rfind(b"<c ", 0, found.start()) : found.start()]:
                    raise InputError(f"{path}: a formula has no result; open the workbook and save it again")


def _worksheet_rows(worksheet: Any, source: str, numeric: set[str]) -> Iterator[Row]:
    worksheet.reset_dimensions()  # Some programs state them wrongly, which would drop rows.
    cells = 0
    try:
        for line, row in enumerate(worksheet.iter_rows(), 1):
            cells += len(row)
            if line > _WORKBOOK_ROWS or cells > limits.CELLS:
                raise InputError(
                    f"{source}: over the limit of {_WORKBOOK_ROWS:,} rows or {limits.CELLS:,} cells"
                )
            yield line, ["" if cell.value is None else _cell_text(cell, numeric) for cell in row]
    except InputError:
        raise
    except Exception as error:
        raise _damaged(source, error) from None


def _cell_text(cell: Any, numeric: set[str]) -> str:
    value = cell.value
    if type(value) in (int, float):
        shown_as = cell.number_format
        if shown_as.endswith("0%"):
            return f"{value * 100:.15g}%"  # What the user typed and sees, not a hundredth of it.
        text = f"{value:.15g}" if isinstance(value, float) else str(value)
        if padded := shown_as != "General" and re.fullmatch(r"0+(?:\.(0+))?", shown_as):
            shown = f"{value:0{len(shown_as)}.{len(padded[1] or '')}f}"  # As 007 or 1.10.
            text = shown if float(shown) == value else text
        numeric.add(text)
        return text
    if isinstance(value, str) and len(value) > csv.field_size_limit():
        raise ValueError(f"the text in {cell.coordinate} is longer than a spreadsheet allows")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _damaged(source: str, error: Exception) -> InputError:
    return InputError(
        f"{source}: not a readable .xlsx workbook ({str(error)[:100]}); save it again, or as CSV"
    )
