"""A column of timestamps. A date or a local time that could mean two things is an error."""

import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from functools import cache
from typing import Final

from buildings.names import quoted
from buildings.tables.table import Table
from safecore import InputError

_CLOCK: Final = re.compile(
    r"(?<![0-9:])([0-9]{1,2})(:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?) ?(?:([ap])\.?m\.?)? ?(.*)",
    re.IGNORECASE,
)
_NUMERIC_DATE: Final = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{2}|[0-9]{4})")
_ZONE: Final = re.compile(r"(?:utc|gmt|z)? ?(?:([-+])([0-9]{1,2}):?([0-9]{2})?)?", re.IGNORECASE)
_SECONDS: Final = re.compile(r":[0-9]{2}:|T[0-9]{6}")
ISO_CURE: Final = "write it as 2024-02-01 14:30:00"
_MILLISECOND: Final = timedelta(milliseconds=1)
_NIGHT_HOURS: Final = (23, 0, 1, 2, 3)  # Clocks change in no others.


def read_timestamps(
    table: Table, cells: list[str], notes: list[str], series: Iterable[Hashable]
) -> tuple[list[int], datetime]:
    """Each row's milliseconds since the earliest, and the earliest. `notes` are from the header."""
    calendar = _Calendar(cells, " ".join(notes).lower())
    zone = next(filter(None, map(_zone, notes)), None)

    def parse(text: str) -> datetime:
        stamp = calendar.timestamp(text)
        return stamp.replace(tzinfo=zone) if zone and not stamp.tzinfo else stamp

    stamps = table.convert(cells, parse)
    local = stamps[0].tzinfo is None
    for line, stamp in zip(table.lines, stamps, strict=True):
        if (stamp.tzinfo is None) != local:
            raise table.error(line, "some timestamps have a UTC offset and some do not; give all of them one")
    series = list(series)
    if local:
        _check_clock_change(table, stamps, series)
    if not any(map(_SECONDS.search, cells)):
        _check_lost_seconds(table, cells, series)
    origin = min(stamps)
    return table.convert(stamps, lambda stamp: -((origin - stamp) // _MILLISECOND)), origin


def _check_lost_seconds(table: Table, cells: list[str], series: Iterable[Hashable]) -> None:
    """Excel saves a timestamp as it shows it, with no seconds, which moves a reading by up to a minute."""
    seen: set[tuple[str, Hashable]] = set()
    for line, row in zip(table.lines, zip(cells, series, strict=True), strict=True):
        if row in seen:
            raise table.error(
                line,
                f"the time {quoted(row[0])} comes twice and has no seconds, which a spreadsheet drops when "
                "it saves CSV; use the logger's own file, or give the column a format that shows seconds",
            )
        seen.add(row)


def _zone(text: str) -> tzinfo | None:
    found = _ZONE.fullmatch(text)
    if not text or not found or int(found[2] or 0) > 23 or int(found[3] or 0) > 59:
        return None
    return datetime.strptime(f"{found[1] or '+'}{int(found[2] or 0):02}{found[3] or '00'}", "%z").tzinfo


class _Calendar:
    """Reads one column's timestamps. Any of its dates, or its heading, can settle which number is the day."""

    def __init__(self, cells: list[str], heading: str) -> None:
        self._cells = cells
        self._stated = re.search(r"(?<!y[-/.])(?:\b(dd?)[-/.]mm?|\bmm?[-/.]dd?)", heading)
        self._date = cache(self._parse_date)
        self._orders = cache(self._day_first)

    def timestamp(self, text: str) -> datetime:
        if text[4:5] == "-" or text[8:9] == "T":  # Or a bare number, such as 20240201, would pass.
            with suppress(ValueError):
                return datetime.fromisoformat(text)
        try:
            return self._parse(text)
        except InputError:
            raise
        except (ValueError, OverflowError):
            raise InputError(f"{quoted(text)} is not a date with a time; {ISO_CURE}") from None

    def _parse(self, text: str) -> datetime:
        clock = _CLOCK.search(" ".join(text.split())) if len(text) < 100 else None
        if not clock:
            raise ValueError(text)
        hour = int(clock[1]) % 12 + 12 * (clock[3].lower() == "p") if clock[3] else int(clock[1])
        zone = _zone(clock[4])
        if clock[4] and not zone:
            raise InputError(f"{quoted(clock[4])} is not a UTC offset; {ISO_CURE}+01:00")
        day = self._date(clock.string[: clock.start()].removesuffix("T").strip(" ,"))
        return datetime.fromisoformat(f"{day}T{hour:02}{clock[2]}").replace(tzinfo=zone)

    def _parse_date(self, text: str) -> date:
        if found := _NUMERIC_DATE.fullmatch(text):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            orders = self._orders() or ({True} if found[2] == "." or first == second else set())
            year_could_lead = year < 100 and found[2] != "." and second <= 12 and not self._stated
            if len(orders) != 1 or (year_could_lead and False not in self._orders()):
                raise InputError(
                    f"the date {quoted(text)} is ambiguous: nothing shows which number is the day; "
                    f"{ISO_CURE}, or add (dd/mm/yyyy) or (mm/dd/yyyy) to the heading"
                )
            day, month = (first, second) if True in orders else (second, first)
            return date(year + 2000 * (year < 100), month, day)
        from dateutil import parser

        # What is missing from the text would come from the default, so two defaults must agree.
        one, other = (parser.parse(text, default=datetime(n, n, n), ignoretz=True).date() for n in (4, 8))
        if one != other or not re.search(r"^[0-9]{4}|[a-zA-Z]{3}", text):
            raise ValueError(text)
        return one

    def _day_first(self) -> set[bool]:
        if self._stated:
            return {bool(self._stated[1])}
        dates = filter(None, map(_NUMERIC_DATE.match, set(self._cells)))
        return {int(found[1]) > 12 for found in dates if max(int(found[1]), int(found[3])) > 12}


def _check_clock_change(table: Table, stamps: list[datetime], series: Iterable[Hashable]) -> None:
    """Refuse local times that go back, or repeat, within an hour in which clocks somewhere went back."""
    hours = {s: s.replace(minute=0, second=0, microsecond=0) for s in set(stamps) if s.hour in _NIGHT_HOURS}
    latest: dict[datetime, datetime] = {}
    seen: set[tuple[datetime, Hashable]] = set()
    for line, stamp, sensor in zip(table.lines, stamps, series, strict=True):
        if hour := hours.get(stamp):
            if (stamp < latest.get(hour, stamp) or (stamp, sensor) in seen) and _is_repeated_somewhere(hour):
                raise table.error(
                    line,
                    f"the local time {stamp} is ambiguous: a clock change repeats that hour, and the log "
                    "goes back within it; give each timestamp its UTC offset, as in +01:00, or, if this "
                    "clock never changes, put its offset in the heading: 'timestamp (UTC+01:00)'",
                )
            latest[hour] = stamp
            seen.add((stamp, sensor))


@cache
def _is_repeated_somewhere(hour: datetime) -> bool:
    middle = hour.replace(minute=45)
    later = middle.replace(fold=1)
    return any(
        (zone.utcoffset(middle) or timedelta()) > (zone.utcoffset(later) or timedelta()) for zone in _zones()
    )


@cache
def _zones() -> list[tzinfo]:
    from zoneinfo import ZoneInfo, available_timezones

    return [ZoneInfo(name) for name in available_timezones()]
