"""A table's times as milliseconds: elapsed times, times of day, timestamps or Unix time."""

import re
from collections.abc import Collection, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import pairwise, repeat
from typing import Final

from buildings import limits
from buildings.names import key, quoted
from buildings.tables.clock import Clock
from buildings.tables.numbers import NUMBER, Notation
from buildings.tables.table import Table, heading_key, split_heading
from buildings.tables.timestamps import ISO_CURE, MILLISECOND, UNIX_EPOCH, Timestamps
from safecore import MILLI, InputError

UNITS_MS: Final[dict[str, float]] = {
    **dict.fromkeys(("ns", "nanoseconds"), 1e-6),
    **dict.fromkeys(("us", "μs", "microseconds"), 1e-3),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 1),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1_000),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60_000),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3_600_000),
}
_ELAPSED: Final = (
    "time",
    "elapsed",
    "elapsedtime",
    "simulationtime",
    "testtime",
    "relativetime",
    "timesinceignition",
    "timefromignition",
    "t",
)
_STAMPS: Final = (
    *("timestamp", "datetime", "date/time", "date&time", "dateandtime", "date"),
    *("lastchanged", "lastupdated", "eventtime", "localtime", "unixtime", "epoch", "ts"),
)
# The headings of a time column, the most explicit first, each with the unit that it states.
TIME_HEADINGS: Final = {
    **{name + unit: unit for name in _ELAPSED[:-1] for unit in UNITS_MS},
    **dict.fromkeys((*_STAMPS[:6], *_ELAPSED, *_STAMPS[6:]), ""),
    **{f"{name}utc": "UTC" for name in ("timestamp", "time", "datetime")},
    **{f"timestamp{unit}": unit for unit in ("s", "ms", "us", "ns")},
    "seconds": "s",
    "minutes": "min",
}

_DURATION: Final = re.compile(r"([0-9]{1,6}):([0-5][0-9]):([0-5][0-9](?:[.,][0-9]{1,9})?)")
_FIGURES: Final = re.compile(r"[-+−]?[0-9.,' ]*[0-9][.,]?(?:[eE][-+]?[0-9]+)?")
_WITH_COLONS: Final = re.compile(r"[0-9]+:[0-9:.,]*")
_UNIX_SCALES: Final = (MILLI, 1, 1e-3, 1e-6)
_UNIX_MS: Final = 10**11, 10**13  # From 1973 to 2286.
_LEAST_UNIX_MS: Final = 6 * 10**11  # Under a heading that could be of elapsed time: 1989.
_MINUTE_MS: Final = 60_000
_LEAST_TIME_OF_DAY_MS: Final = 10 * _MINUTE_MS  # A stopwatch would have begun at about 0:00:00.
_HALF_A_DAY_MS: Final = 12 * 3_600_000


@dataclass(frozen=True, slots=True)
class TimeColumn:
    index: int
    heading: str  # A key of `TIME_HEADINGS`.
    date_index: int | None = None  # Where the date has a column of its own.
    dated: "TimeColumn | None" = None  # Timestamps beside elapsed times, which give the date of their 0.

    @property
    def indexes(self) -> list[int]:
        own = [self.index] if self.date_index is None else [self.index, self.date_index]
        return own + (self.dated.indexes if self.dated else [])


def find_time_column(table: Table, taken: Collection[int] = ()) -> TimeColumn:
    """Of two clocks the elapsed one counts, since its 0 was chosen: it is often the ignition."""
    keys = ["" if index in taken else name for index, name in enumerate(table.keys)]
    columns = [TimeColumn(keys.index(heading), heading) for heading in TIME_HEADINGS if heading in keys]
    if not columns:
        return _named_in_another_row(table, taken)
    if "date" in keys:
        clocks = (column for column in columns if column.heading.startswith("time"))
        if clock := next((c for c in clocks if re.match("[0-9]+:", _sample(table, c))), None):
            columns.insert(0, TimeColumn(clock.index, clock.heading, keys.index("date")))
        elif "time" in keys and "times" not in keys:
            columns.insert(0, TimeColumn(keys.index("time"), "time", keys.index("date")))
    if keys.count(columns[0].heading) > 1:
        raise table.error(table.header_line, f"two columns are named {columns[0].heading!r}; keep one")
    dated = next((column for column in columns if _is_dated(table, column)), None)
    elapsed = next((column for column in columns if _is_elapsed(table, column)), None)
    return TimeColumn(elapsed.index, elapsed.heading, dated=dated) if dated and elapsed else columns[0]


def _named_in_another_row(table: Table, taken: Collection[int]) -> TimeColumn:
    """A header of several rows may say which column is the time in any of them, by its name or its unit."""
    rows = [row for _, row in (*table.above[-3:], *table.first_rows[:4]) if len(row) == len(table.header)]
    for names in (TIME_HEADINGS.keys() - {"t"}, ("s", "sec", "seconds", "min")):
        for row in rows:
            found = [i for i, cell in enumerate(row) if i not in taken and heading_key(cell) in names]
            if len(found) == 1:
                heading = heading_key(row[found[0]])
                return TimeColumn(found[0], heading if heading in TIME_HEADINGS else "time")
    raise table.error(table.header_line, "there is no time column; name it 'time_s' or 'timestamp'")


def _sample(table: Table, column: TimeColumn) -> str:
    cells = (row[column.index].strip() for _, row in table.first_rows if len(row) > column.index)
    return next((cell for cell in cells if re.search("[0-9]", cell)), "")


def _is_dated(table: Table, column: TimeColumn) -> bool:
    cell = _sample(table, column)
    if NUMBER.fullmatch(cell):
        return _unix_scale(float(cell), column.heading, _stated_scales([TIME_HEADINGS[column.heading]])) > 0
    return ":" in cell and (column.date_index is not None or not _WITH_COLONS.fullmatch(cell))


def _is_elapsed(table: Table, column: TimeColumn) -> bool:
    could_be_heat = (
        column.heading == "t" and key(split_heading(table.header[column.index])[1]) not in UNITS_MS
    )
    if column.heading.startswith(_STAMPS) or could_be_heat or _is_dated(table, column):
        return False
    cell = _sample(table, column)
    return bool(
        _FIGURES.fullmatch(cell) or (column.heading.startswith("elapsed") and _DURATION.fullmatch(cell))
    )


def _stated_scales(units: Iterable[str]) -> set[float]:
    for unit in (units := [unit for unit in units if unit and key(unit) != "utc"]):
        if key(unit) not in UNITS_MS:
            raise InputError(f"{quoted(unit)} is not a unit of time; use ms, s, min or h")
    if len(scales := {UNITS_MS[key(unit)] for unit in units}) > 1:
        raise InputError(f"the time is said to be in both {units[0]!r} and {units[-1]!r}; keep one")
    return scales


def _unix_scale(number: float, heading: str, stated: Collection[float]) -> float:
    """The milliseconds in the unit that makes the number a Unix time; 0 if none does."""
    least = _UNIX_MS[0] if heading.startswith(_STAMPS) else _LEAST_UNIX_MS
    return next((scale for scale in stated or _UNIX_SCALES if least < number * scale < _UNIX_MS[1]), 0)


def elapsed_ms(text: str, scale: float = MILLI) -> int:
    """A number or h:mm:ss. It is rounded up, so that no cycle sees a reading before it was taken."""
    if NUMBER.fullmatch(text):
        time_ms = float(text) * scale
    elif found := _DURATION.fullmatch(text):
        time_ms = (int(found[1]) * 3600 + int(found[2]) * 60 + float(found[3].replace(",", "."))) * MILLI
    elif re.fullmatch(r"[0-9]+:[0-9.]+", text):
        raise InputError(f"the time {quoted(text)} could be hours or minutes; write it as h:mm:ss")
    else:
        raise InputError(
            f"the time {quoted(text)} is not a number of seconds" if text else "the time is blank"
        )
    if abs(time_ms) > limits.TIME_S * MILLI:
        cure = "if it is Unix time, name the column 'timestamp'"
        raise InputError(f"the time {quoted(text)} is past the limit of {limits.TIME_S:,} s; {cure}")
    return -(-round(time_ms * 1_000) // 1_000)  # What is under a microsecond is floating-point noise.


class Times:
    """Reads the time of each row in the table's present batch. The first row shows what kind they are."""

    def __init__(
        self, table: Table, column: TimeColumn, notation: Notation, zone: tzinfo | None, row_unit: str = ""
    ) -> None:
        self._table, self._column, self._notation, self._zone = table, column, notation, zone
        headings = [table.header[index] for index in (column.index, column.date_index) if index is not None]
        units = (TIME_HEADINGS[column.heading], *(split_heading(name)[1] for name in headings), row_unit)
        self._units = [unit for unit in units if unit]
        self._stamps: Timestamps | None = None
        self._scale: float = 0
        self._is_unix = False
        self._epoch: datetime | None = None
        self._days: set[str] = set()
        self._minutes: dict[int, int] = {}  # Of times written with colons: the first line in each.

    @property
    def lacks_seconds(self) -> bool:
        """Excel saves a timestamp as it shows it, which moves a reading by up to a minute."""
        return self._stamps is not None and not self._stamps.has_seconds

    def read(self, series: Iterable[Hashable] = repeat(None)) -> list[int]:
        """Rows of one `series` come from one sensor."""
        table, column = self._table, self._column
        cells, days = table.column(column.index), table.column(column.date_index)
        is_first = not (self._stamps or self._scale)
        if column.date_index is not None and (self._stamps or (is_first and re.match("[0-9]+:", cells[0]))):
            cells = [f"{day.removesuffix('T00:00:00')} {at}" for day, at in zip(days, cells, strict=True)]
        if is_first:
            self._begin(cells[0])
        if self._stamps:
            return self._stamps.read(cells, series)
        self._days.update(days)
        if len(self._days) > 1:
            cause = "the time could count from the start or from each midnight; name it 'time_s'"
            raise table.error(table.header_line, cause)
        times = table.convert(cells, self._number_ms)
        if _WITH_COLONS.fullmatch(cells[0]):
            for time, line in zip(times, table.lines, strict=True):
                self._minutes.setdefault(time // _MINUTE_MS, line)
        if is_first and column.dated:
            self._date_zero(column.dated, times)
        return times

    def _begin(self, cell: str) -> None:
        table, column, heading = self._table, self._column, self._column.heading
        first = table.convert([cell], self._notation.plain)[0]
        is_number = NUMBER.fullmatch(first)
        is_elapsed = not first or is_number or _WITH_COLONS.fullmatch(first)
        if not is_elapsed and (":" in first or heading.startswith(_STAMPS)):
            date_index = column.index if column.date_index is None else column.date_index
            self._stamps = Timestamps(table, date_index, self._units, self._zone)
            return
        with table.at(table.header_line):
            stated = _stated_scales(self._units if ":" not in first else [])
        unix_scale = _unix_scale(float(first), heading, stated) if is_number else 0
        self._scale, self._is_unix = unix_scale or next(iter(stated), MILLI), bool(unix_scale)
        could_be_days = is_number and (heading != "timestamp" or 30_000 < float(first) < 70_000)
        if heading in _STAMPS[:6] and could_be_days and not (unix_scale or self._units):
            cause = f"{quoted(first)} could be seconds or a spreadsheet's count of days"
            raise table.error(table.lines[0], f"{cause}; format it as a date, or name the column 'time_s'")

    def _number_ms(self, text: str) -> int:
        time_ms = elapsed_ms(text if text.isdigit() else self._notation.plain(text), self._scale)
        if self._is_unix and not _UNIX_MS[0] < time_ms < _UNIX_MS[1]:
            raise InputError(f"the time {quoted(text)} is not a Unix time in the unit of the first row")
        return time_ms

    def _date_zero(self, dated: TimeColumn, times: list[int]) -> None:
        """Timestamps that cannot be read cost only the date. Those that disagree show a wrong unit."""
        other, stamps = Times(self._table, dated, self._notation, self._zone), []
        with suppress(InputError):
            stamps = other.read()
        for line, stamp, time in zip(self._table.lines, stamps, times, strict=False):
            passed_ms = time - times[0]
            # A clock may lack its seconds, drift, or be put forward by an hour.
            apart_ms = min(
                abs(stamp - stamps[0] - passed_ms + change) for change in (0, 3_600_000, -3_600_000)
            )
            if apart_ms > abs(passed_ms) / 100 + (_MINUTE_MS if other.lacks_seconds else 2 * MILLI):
                if TIME_HEADINGS[self._column.heading]:
                    return
                mine, its = (quoted(self._table.header[column.index]) for column in (self._column, dated))
                cure = f"give the unit of {mine} in its heading, as 'time_min', or rename it to use {its}"
                raise self._table.error(line, f"the clocks {mine} and {its} run at different rates; {cure}")
        with suppress(InputError, OverflowError):
            if stamps and (epoch := other.clock().epoch):
                self._epoch = epoch + (stamps[0] - times[0]) * MILLISECOND

    def clock(self) -> Clock:
        """What the times count from, once all have been read."""
        source = self._table.sheet.source
        if self._stamps:
            self._stamps.finish()
        if self._stamps or self._is_unix:
            return Clock(source, "dates", self._stamps.epoch if self._stamps else UNIX_EPOCH)
        for earlier, later in pairwise(sorted(self._minutes)):
            if (later - earlier) * _MINUTE_MS > _HALF_A_DAY_MS:
                cause = "the clock seems to pass midnight, but there is no date"
                raise self._table.error(self._minutes[earlier], f"{cause}; {ISO_CURE}")
        is_of_day = min(self._minutes, default=0) * _MINUTE_MS >= _LEAST_TIME_OF_DAY_MS and not self._epoch
        return Clock(source, "times of day" if is_of_day else "elapsed times", self._epoch)
