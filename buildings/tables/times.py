"""A log's times as milliseconds: elapsed times, clock times or timestamps. No date is guessed."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Final

from buildings import limits
from buildings.names import key, quoted
from buildings.tables.numbers import NUMBER, Notation
from buildings.tables.table import Table, split_heading
from buildings.tables.timestamps import ISO_CURE, read_timestamps
from safecore import MILLI, InputError

UNITS_MS: Final = {
    **dict.fromkeys(("ms", "msec", "milliseconds"), 1),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1_000),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60_000),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3_600_000),
}
_ELAPSED: Final = ("time", "elapsed", "elapsedtime", "simulationtime", "t")
_STAMPS: Final = ("timestamp", "datetime", "date/time", "date")
# The headings of a time column, the most explicit first, each with the unit that it states.
TIME_HEADINGS: Final = {
    **{name + unit: unit for name in _ELAPSED[:-1] for unit in UNITS_MS},
    **dict.fromkeys((*_STAMPS, *_ELAPSED), ""),
    "timestamputc": "UTC",
    "timeutc": "UTC",
    "timestampms": "ms",
    "seconds": "s",
    "minutes": "min",
}

_DURATION: Final = re.compile(r"([0-9]{1,6}):([0-5][0-9]):([0-5][0-9](?:[.,][0-9]{1,9})?)")
_UNIX_EPOCH: Final = datetime(1970, 1, 1, tzinfo=UTC)

_HALF_A_DAY_MS: Final = 12 * 3_600_000


@dataclass(frozen=True, slots=True)
class TimeColumn:
    index: int
    date_index: int | None  # Where the date has a column of its own.

    @property
    def indexes(self) -> list[int]:
        return [self.index] if self.date_index is None else [self.index, self.date_index]


def find_time_column(table: Table, taken: Iterable[int] = ()) -> TimeColumn:
    keys = list(table.keys)
    for index in taken:
        keys[index] = ""
    if "date" in keys and "time" in keys and "times" not in keys:
        return TimeColumn(keys.index("time"), keys.index("date"))
    for heading in TIME_HEADINGS:
        if keys.count(heading) > 1:
            raise table.error(table.header_line, f"two columns are named {heading!r}; keep one")
        if heading in keys:
            return TimeColumn(keys.index(heading), None)
    raise table.error(table.header_line, "there is no time column; name it 'time_s' or 'timestamp'")


def unit_ms(unit: str) -> int:
    if unit and key(unit) not in UNITS_MS:
        raise InputError(f"{quoted(unit)} is not a unit of time; use ms, s, min or h")
    return UNITS_MS.get(key(unit), MILLI)


def elapsed_ms(text: str, scale: int = MILLI) -> int:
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
        cure = "if it is in milliseconds, name the column 'time_ms'"
        raise InputError(f"the time {quoted(text)} is past the limit of {limits.TIME_S:,} s; {cure}")
    return -(-round(time_ms * 1_000) // 1_000)  # What is under a microsecond is floating-point noise.


def read_times(
    table: Table, column: TimeColumn, notation: Notation, row_unit: str, series: Iterable[Hashable]
) -> tuple[list[int], datetime | None]:
    """Each row's time, and the timestamp of time 0. Rows of one `series` come from one sensor."""
    cells, heading = table.column(column.index), table.keys[column.index]
    units = [
        unit
        for unit in (TIME_HEADINGS[heading], split_heading(table.header[column.index])[1], row_unit)
        if unit
    ]
    days = table.column(column.date_index)
    if column.date_index is not None and re.match("[0-9]+:", cells[0]):
        cells = [f"{day.removesuffix('T00:00:00')} {clock}" for day, clock in zip(days, cells, strict=True)]
        units.append(split_heading(table.header[column.date_index])[1])
    first = table.convert(cells[:1], notation.plain)[0]
    is_elapsed = not first or NUMBER.fullmatch(first) or re.fullmatch(r"[0-9]+:[0-9:.,]*", first)
    if not is_elapsed and (":" in first or heading.startswith(_STAMPS)):
        return read_timestamps(table, cells, units, series)

    with table.at(table.header_line):
        if len(set(days)) > 1:
            raise InputError("the time could count from the start or from each midnight; name it 'time_s'")
        scales = {unit_ms(unit) for unit in units if ":" not in first and key(unit) != "utc"} or {MILLI}
        if len(scales) > 1:
            raise InputError(f"the time is said to be in both {units[0]!r} and {units[-1]!r}; keep one")
    (scale,) = scales
    times = table.convert(cells, lambda text: elapsed_ms(notation.plain(text), scale))
    start = min(times)
    if ":" in first:
        _check_midnight(table, times)
    elif heading.startswith(_STAMPS) and start > 10**11:  # Unix time, after 1973.
        return [time - start for time in times], _UNIX_EPOCH + timedelta(milliseconds=start)
    elif heading in _STAMPS and not units and (heading != "timestamp" or 30_000 < start / MILLI < 70_000):
        cause = f"{quoted(first)} could be seconds or a spreadsheet's count of days"
        raise table.error(table.lines[0], f"{cause}; format it as a date, or name the column 'time_s'")
    return times, None


def _check_midnight(table: Table, times: list[int]) -> None:
    for earlier, later in pairwise(sorted(set(times))):
        if later - earlier > _HALF_A_DAY_MS:
            cause = "the clock seems to pass midnight, but there is no date"
            raise table.error(table.lines[times.index(earlier)], f"{cause}; {ISO_CURE}")
