"""A table's header and columns, wherever in the file they are."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import lru_cache
from itertools import chain, dropwhile, islice
from operator import itemgetter
from typing import Any, Final, TypeVar

from buildings import limits
from buildings.files import AnyPath
from buildings.names import Names, closest, key, quoted
from buildings.tables.numbers import Notation
from buildings.tables.sheets import Row, Sheet, read_sheets
from buildings.tables.stacked import is_influx_header, unstacked
from safecore import InputError

Cell = TypeVar("Cell")
Value = TypeVar("Value")

_BRACKETED: Final = re.compile(r"(.+)[(\[]([^()\[\]]*)[)\]]")
# HOBO's headings: `Temp, °F (LGR S/N: 1)` and `Date Time, GMT-07:00`.
_SERIAL: Final = re.compile(r" ?\((?:LGR )?S/N[^()]*\)$")
_AFTER_COMMA: Final = re.compile(r"(.+), ?([°º*]\s?[CFK]|%|ppm|(?:GMT|UTC)\b.*)")
_DATE: Final = re.compile(r"\d+[-/.]\w+[-/.]\d+")
_FIGURES: Final = re.compile(r"\s*[-+]?[0-9][-0-9.,:/ TZ]*$")
_WHOLE: Final = 2
_LONGEST_HEADING: Final = 500
_BATCH_CELLS: Final = 10_000  # Few enough to stay in the processor's cache.
_LEAST_BATCH_ROWS: Final = 100
_FILLER_STARTS: Final = frozenset(("", " ", "\t", "\xa0", "#"))


def split_heading(heading: str) -> tuple[str, str]:
    """The name and the unit of a heading such as `T1 (°C)`."""
    if len(heading) >= _LONGEST_HEADING:
        return heading, ""
    heading = _SERIAL.sub("", heading)
    found = _AFTER_COMMA.fullmatch(heading) or (
        heading.endswith((")", "]")) and _BRACKETED.fullmatch(heading)
    )
    return (found[1].strip(), found[2].strip()) if found else (heading, "")


@lru_cache(maxsize=limits.COLUMNS)  # A map's names are looked for in each of many files.
def heading_key(heading: str) -> str:
    return key(split_heading(heading.strip())[0]).lstrip("#")


class Table:
    """The rows under a header. It holds the wanted columns of all of them, or of one batch at a time."""

    def __init__(self, sheet: Sheet, top: list[Row], header_at: int) -> None:
        self.sheet = sheet
        self.header_line, cells = top[header_at]
        self.header = [cell.strip() for cell in cells]
        self.keys = [heading_key(heading) for heading in self.header]
        self.above = top[:header_at]
        self.first_rows = top[header_at + 1 :]  # Those that may yet prove to be more of the header.
        self._after_header = self.header_line + 1
        self.lines: list[int] = []
        self._columns: dict[int, list[str]] = {}

    def error(self, line: int, cause: str) -> InputError:
        where = f"{self.sheet.source}, {'line' if self.sheet.delimiter else 'row'} {line}"
        return InputError(f"{where}: {cause}{self.encoding_hint(cause)}")

    def encoding_hint(self, text: str) -> str:
        """The end of a message, if the text's letters rest on a guess. Hélène is Hélčne in another."""
        if text.isascii() or self.sheet.encoding.lower().startswith("utf"):
            return ""
        return f" ({self.sheet.source} is not in Unicode: save it as CSV UTF-8 or .xlsx)"

    def new_name(self, text: str, what: str) -> str:
        """A name that nothing else can confirm."""
        if not text:
            raise InputError(f"the {what} is blank; every row needs one")
        if self.encoding_hint(text):
            raise InputError(f"the letters of the {what} {quoted(text)} may have been misread")
        return text

    @contextmanager
    def at(self, line: int, subject: str = "") -> Iterator[None]:
        """Give a line to any `InputError` raised meanwhile."""
        try:
            yield
        except InputError as error:
            raise self.error(line, f"{subject}{error}") from None

    def find_columns(
        self, required: Sequence[str], optional: Sequence[str] = (), known: Collection[str] = ()
    ) -> dict[str, int]:
        """The index of each named column. Others are ignored, unless they look like one misspelt."""
        wanted = {key(name): name for name in (*required, *optional)}
        found: dict[str, int] = {}
        for index, name in enumerate(self.keys):
            if name in wanted and found.setdefault(wanted[name], index) != index:
                raise self.error(self.header_line, f"two columns are named {wanted[name]!r}; keep one")
        others = {
            name: self.header[index] for index, name in enumerate(self.keys) if name not in (*wanted, *known)
        }
        for name in (name for name in wanted.values() if name not in found):
            like = next((other for other in others if other.startswith(key(name)) and len(name) > 2), None)
            like = like or (closest(key(name), others, 0.75) if others else None)
            if like or name in required:
                cure = f"if {quoted(others[like])} is meant, rename it" if like else "add it to the header"
                raise self.error(self.header_line, f"there is no column {name!r}; {cure}")
        return found

    def read(self, required: Collection[int], optional: Collection[int] = ()) -> None:
        """Keep these columns whole. A row may stop short only of the optional ones."""
        lines: list[int] = []
        columns: dict[int, list[str]] = {index: [] for index in (*required, *optional)}
        for _ in self.batches(required, optional):
            lines += self.lines
            for index, column in columns.items():
                column += self._columns[index]
            if len(lines) * len(self.header) > limits.CELLS:
                raise self.error(lines[-1], f"more cells than the limit of {limits.CELLS:,}; split the file")
        self.lines, self._columns = lines, columns

    def batches(self, required: Collection[int], optional: Collection[int] = ()) -> Iterator[None]:
        """Hold these columns of each batch of rows in turn."""
        wanted = {*required, *optional}
        width, reach, held = len(self.header), max(required) + 1, max(wanted) + 1
        while width > held and not self.header[width - 1]:
            width -= 1
        rows, first = self._rows(), self.header[0]
        for leading in rows:
            batch = chain([leading], islice(rows, _BATCH_CELLS // width + _LEAST_BATCH_ROWS))
            kept = [row for row in batch if len(row[1]) == width or self._fit(row, width, reach, held)]
            grid = list(map(itemgetter(1), kept))
            starts = set(map(itemgetter(0), grid))
            if odd := {cell for cell in starts if cell == first or cell[:1] in _FILLER_STARTS}:
                kept = [row for row in kept if row[1][0] not in odd or not self._is_filler(row[1])]
                grid = list(map(itemgetter(1), kept))
            self.lines = list(map(itemgetter(0), kept))
            self._columns = {index: list(map(str.strip, map(itemgetter(index), grid))) for index in wanted}
            if kept:
                yield
        self.lines, self._columns = [], {}

    def _rows(self) -> Iterator[Row]:
        start = self.first_rows[0][0] if self.first_rows else self._after_header
        return dropwhile(lambda row: row[0] < start, self.sheet.rows())

    def take_heading(self) -> Row:
        """The first row under the header, which has proved to be more of it."""
        row = self.first_rows.pop(0)
        self._after_header = row[0] + 1
        return row

    def scan(self, indexes: Iterable[int]) -> Iterator[str]:
        """The cells of these columns in the whole file, for what one batch cannot settle."""
        indexes, rows = list(indexes), self._rows()
        while cells := [row for _, row in islice(rows, _BATCH_CELLS // len(self.header) + 1)]:
            yield from {row[index].strip() for row in cells for index in indexes if index < len(row)}

    def _is_filler(self, cells: list[str]) -> bool:
        """An empty row, a comment, or the header again where two files were joined."""
        if _is_blank(cells) or (len(cells) == 1 and cells[0].startswith("#")):
            return True
        return len(cells) == len(self.header) and list(map(str.strip, cells)) == self.header

    def _fit(self, row: Row, width: int, reach: int, held: int) -> bool:
        """Give an odd row the `held` cells that are wanted, and tell whether it is one of the table's."""
        line, cells = row
        if self._is_filler(cells):
            return False
        if not _is_blank(cells[width:]):
            mark = self.sheet.delimiter
            cure = f"put quotes round any cell that holds {mark!r}" if mark else "name every column"
            raise self.error(line, f"the row has {len(cells)} cells but the header has {width}; {cure}")
        if len(cells) < reach and self.sheet.delimiter:
            cause = f"the row {quoted(self.sheet.delimiter.join(cells))} has {len(cells)} of {width} cells"
            raise self.error(line, f"{cause}, and nothing shows which are missing; complete it or delete it")
        cells[held:] = []
        cells += [""] * (held - len(cells))
        return True

    def only(self, rows: Sequence[int]) -> "Table":
        """A table that holds just these of the rows that this one holds."""
        part = copy(self)
        part.lines = [self.lines[row] for row in rows]
        part._columns = {index: [cells[row] for row in rows] for index, cells in self._columns.items()}
        return part

    def column(self, index: int | None) -> list[str]:
        """The cells of a column; blanks for one that the table does not have."""
        return [""] * len(self.lines) if index is None else self._columns[index]

    def notation(self, *indexes: int | None) -> Notation:
        """How the numbers in these columns are written."""
        present = [index for index in indexes if index is not None]
        return Notation(lambda: self.scan(present), semicolons=self.sheet.delimiter == ";")

    def convert(
        self, cells: Sequence[Cell], parse: Callable[[Cell], Value], subject: str = ""
    ) -> list[Value]:
        """Parse each distinct cell once. An error names the first line that holds it."""
        values: dict[Cell, Any] = dict.fromkeys(cells)
        for cell in values:
            try:
                values[cell] = parse(cell)
            except InputError as error:
                raise self.error(self.lines[cells.index(cell)], f"{subject}{error}") from None
        return list(map(values.__getitem__, cells))

    def check_title(self, space_column: int, names: Names) -> None:
        """Sorting a whole sheet can put rows above the header, where they would pass for a title."""
        for line, cells in self.above:
            if len(cells) == len(self.header) and cells[0] and names.matches(cells[space_column].strip()):
                raise self.error(line, "this row is above the header; move it below, or delete it")

    def lookup(self, names: Names, text: str) -> str:
        if not text:
            raise InputError("the space is blank; every row needs one")
        return names.find(text, numeric=text in self.sheet.numeric)


def open_table(
    path: AnyPath,
    needed: Sequence[Iterable[str]],
    others: Iterable[str],
    expected: str,
    *,
    or_else: Iterable[str] = (),
    most_bytes: int = limits.TABLE_BYTES,
    most_lines: int = limits.ROWS,
) -> Table:
    """Find the header: the row, under any delimiter or on any worksheet, with most of these headings.

    A whole header has one from each group of `needed`; failing that, one of `or_else` may stand in for the
    last group. Where there is none, the nearest is taken, so that the caller can say what it lacks.
    """
    groups = [set(map(heading_key, group)) for group in needed]
    stand_ins = set(map(heading_key, or_else))
    wanted = set(map(heading_key, others)).union(*groups)

    def score(row: Row) -> tuple[int, bool, bool, int]:
        keys = {heading_key(cell) for cell in set(row[1]) if len(cell) < _LONGEST_HEADING}
        *has_others, has_last = (bool(keys & group) for group in groups)
        wholeness = all(has_others) * (_WHOLE if has_last else bool(keys & stand_ins))
        # A row of readings may name a mapped sensor too, but it holds figures.
        is_words = bool(keys & wanted) and not any(_FIGURES.match(cell) for cell in row[1])
        return wholeness, is_words or wholeness > 0, has_last, len(keys & wanted)

    sheets = read_sheets(path, most_bytes, most_lines)
    found = []
    for sheet in sheets:
        # A delimiter that the file's start lacks could only give one column, as the comma would.
        is_possible = sheet.delimiter in ("", ",") or sheet.delimiter.encode() in sheet.start
        if is_possible and (top := _top_rows(sheet)):
            scores = []
            for row in top:
                scores.append(score(row))
                if scores[-1][0] == _WHOLE:  # A better one further down would hide the rows before it.
                    break
            best = max(scores, key=lambda points: points[:1] if points[0] else points)
            found.append((best, scores.index(best), sheet, top))
    if not found:
        for sheet in sheets:
            next(sheet.rows(), None)  # Raises if a fault hid the first row.
        raise InputError(f"{path}: the file is empty; expected {expected}")
    (wholeness, _, _, matches), header_at, sheet, top = max(found, key=itemgetter(0))
    whole = sorted({other.source for points, _, other, _ in found if points[0] == wholeness > 0})
    if len(whole) > 1:
        raise InputError(f"{whole[0]} and {whole[1]} both hold such a table; keep one")
    if not matches:
        raise InputError(f"{path}: no header in the first {limits.HEADER_ROWS} rows; expected {expected}")
    if is_influx_header(top[header_at][1]):
        # A later table's header may have been the better match.
        sheet = unstacked(sheet, next(line for line, cells in top if is_influx_header(cells)))
        return Table(sheet, _top_rows(sheet), 0)
    if _has_row_names(sheet, top[header_at][1], top[header_at + 1 :]):
        top[header_at][1].insert(0, "")
    return Table(sheet, top, header_at)


def _is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, filter(None, cells)))


def _top_rows(sheet: Sheet) -> list[Row]:
    """The first rows that hold anything. A fault in a CSV file matters only if this delimiter is chosen."""
    top: list[Row] = []
    with suppress(*[InputError] if sheet.delimiter else []):
        for row in islice((row for row in sheet.rows() if not _is_blank(row[1])), limits.HEADER_ROWS):
            top.append(row)
            if len(row[1]) > limits.COLUMNS:
                break
    if top and len(top[-1][1]) > limits.COLUMNS:
        raise InputError(
            f"{sheet.source}, line {top[-1][0]}: more columns than the limit of {limits.COLUMNS:,}"
        )
    return top


def _has_row_names(sheet: Sheet, header: list[str], rows: list[Row]) -> bool:
    """R starts each row with a name that has no heading. An unquoted decimal comma must not pass for it."""
    if not rows or any(len(cells) != len(header) + 1 for _, cells in rows):
        return False
    first = rows[0][1]
    is_quoted = f'\n"{first[0]}"{sheet.delimiter}'.encode() in sheet.start
    before_date = first[0].isdigit() and _DATE.match(first[1]) is not None
    distinct = len({cells[0] for _, cells in rows}) == len(rows)
    return distinct and any(cells[-1].strip() for _, cells in rows) and (is_quoted or before_date)


def open_records(
    path: AnyPath, required: Sequence[str], optional: Sequence[str], known: Collection[str] = ()
) -> tuple[Table, Mapping[str, int]]:
    """Read a table whose columns have fixed names."""
    table = open_table(path, [[name] for name in required], optional, f"the columns {', '.join(required)}")
    columns = table.find_columns(required, optional, known)
    table.read([columns[name] for name in required], columns.values())
    if not table.lines:
        raise table.error(table.header_line, "there are no rows under the header")
    return table, columns
