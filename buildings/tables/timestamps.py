"""A column of timestamps. A date or a local time that could mean two things is an error."""

import re
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache
from typing import Final

from buildings.names import quoted
from buildings.tables.table import Table
from buildings.tables.zones import ZONE_CURE, fixed_zone, is_repeated, with_offset
from safecore import InputError

_CLOCK: Final = re.compile(
    r"(?<![0-9:])([0-9]{1,2})(:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?) ?(?:([ap])\.?m\b\.?)? ?(.*)",
    re.IGNORECASE,
)
_NUMERIC_DATE: Final = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{2}|[0-9]{4})")
_SECONDS: Final = re.compile(r":[0-9]{2}:|T[0-9]{6}")
ISO_CURE: Final = "write it as 2024-02-01 14:30:00"
MILLISECOND: Final = timedelta(milliseconds=1)
UNIX_EPOCH: Final = datetime(1970, 1, 1, tzinfo=UTC)
_HALF_AN_HOUR: Final = timedelta(minutes=30)


class Timestamps:
    """Reads a column, batch by batch, as milliseconds since 1970. `notes` are from its heading."""

    def __init__(self, table: Table, date_index: int, notes: list[str], zone: tzinfo | None) -> None:
        self._table = table
        stated = (fixed_zone(part.strip()) for note in notes for part in note.split("("))
        self._zone = next(filter(None, stated), zone)
        self._calendar = _Calendar(lambda: table.scan([date_index]), " ".join(notes).lower(), self._zone)
        self._first: datetime | None = None
        self._previous: datetime | None = None  # The row before, if it is in an hour that is repeated.
        self._latest: dict[tuple[date, Hashable], datetime] = {}  # Each sensor's, in such an hour.
        self._unsettled: dict[
            date, InputError | None
        ] = {}  # Until the log shows where that hour begins again.
        self.earliest: datetime | None = None
        self.has_seconds = False

    @property
    def epoch(self) -> datetime:
        """When the count starts: on the local clock, unless the stamps have offsets."""
        zone = self.earliest and self.earliest.tzinfo
        return UNIX_EPOCH.astimezone(zone) if zone else UNIX_EPOCH.replace(tzinfo=None)

    def read(self, cells: list[str], series: Iterable[Hashable]) -> list[int]:
        """Rows of one `series` come from one sensor."""
        table = self._table
        stamps = table.convert(cells, self._calendar.timestamp)
        self.has_seconds = self.has_seconds or any(map(_SECONDS.search, cells))
        first = self._first = self._first or stamps[0]
        if doubtful := {s for s in set(stamps) if not s.tzinfo and is_repeated(s, self._zone)}:
            for row, (line, stamp, sensor) in enumerate(zip(table.lines, stamps, series, strict=False)):
                self._previous = (
                    self._in_repeated_hour(line, stamp, sensor, first) if stamp in doubtful else None
                )
                stamps[row] = self._previous or stamp
        else:
            self._previous = None
        if zone := self._zone:
            stamps = [stamp if stamp.tzinfo else with_offset(stamp, zone) for stamp in stamps]
        distinct = set(stamps)
        is_local = not (first.tzinfo or zone)
        if odd := {stamp for stamp in distinct if (stamp.tzinfo is None) != is_local}:
            line = next(line for line, stamp in zip(table.lines, stamps, strict=True) if stamp in odd)
            cause = "some timestamps have a UTC offset and some do not"
            raise table.error(line, f"{cause}; give all of them one, or {ZONE_CURE}")
        self.earliest = min(self.earliest or stamps[0], *distinct)
        epoch = UNIX_EPOCH.replace(tzinfo=None) if is_local else UNIX_EPOCH
        times = {stamp: -((epoch - stamp) // MILLISECOND) for stamp in distinct}
        return list(map(times.__getitem__, stamps))

    def _in_repeated_hour(self, line: int, stamp: datetime, sensor: Hashable, first: datetime) -> datetime:
        """In a known zone, a log that runs forward shows where the hour begins again."""
        day, hour = stamp.date(), stamp.replace(minute=0, second=0, microsecond=0)
        own = self._latest.get((day, sensor))
        earlier = [each for each in (own, self._previous) if each and each.date() == day]
        is_second_pass = any(each.fold for each in earlier)
        latest = max((each for each in earlier if each.fold == is_second_pass), default=stamp)
        repeats = own is not None and own == stamp and own.fold == is_second_pass
        if stamp < latest or repeats:
            runs_forward = first.replace(tzinfo=None) < hour
            begins_again = repeats or latest - stamp >= _HALF_AN_HOUR
            if is_second_pass or not (self._zone and runs_forward and begins_again):
                raise self._ambiguous(line, stamp, "the log goes back within it")
            is_second_pass, self._unsettled[day] = True, None
        if self._zone and day not in self._unsettled:
            self._unsettled[day] = self._ambiguous(line, stamp, "nothing shows which time round this is")
        stamp = self._latest[day, sensor] = stamp.replace(fold=int(is_second_pass))
        return stamp

    def _ambiguous(self, line: int, stamp: datetime, cause: str) -> InputError:
        cure = "" if self._zone else f"{ZONE_CURE}; or "
        return self._table.error(
            line,
            f"the local time {stamp} is ambiguous: a clock change repeats that hour, and {cause}; {cure}give "
            "each timestamp its UTC offset, as in +01:00, or, if this clock does not change in the log, put "
            "its offset in the heading: 'timestamp (UTC+01:00)'",
        )

    def finish(self) -> None:
        if doubt := next(filter(None, self._unsettled.values()), None):
            raise doubt


class _Calendar:
    """Reads one column's timestamps. Any of its dates, or its heading, can settle which number is the day."""

    def __init__(self, cells: Callable[[], Iterable[str]], heading: str, zone: tzinfo | None) -> None:
        self._cells = cells
        self._zone = zone
        self._stated = re.search(r"(?<!y[-/.])(?:\b(dd?)[-/.]mm?|\bmm?[-/.]dd?)", heading)
        self._date = cache(self._parse_date)
        self._orders = cache(self._day_first)
        self._local_name = ""  # An abbreviation that several zones share.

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
        day = self._date(clock.string[: clock.start()].removesuffix("T").strip(" ,"))
        stamp = datetime.fromisoformat(f"{day}T{hour:02}{clock[2]}")
        return self._in_named_zone(stamp, clock[4]) if clock[4] else stamp

    def _in_named_zone(self, stamp: datetime, name: str) -> datetime:
        for either in (stamp, stamp.replace(fold=1)):
            if self._zone and self._zone.tzname(either) == name:
                return with_offset(either, self._zone)
        if zone := fixed_zone(name):
            return stamp.replace(tzinfo=zone)
        if not re.fullmatch("[A-Z]{2,4}T", name):
            raise InputError(f"{quoted(name)} is not a UTC offset; {ISO_CURE}+01:00")
        self._local_name = self._local_name or name
        if name != self._local_name:
            raise InputError(f"the zone changes from {self._local_name} to {name}; {ZONE_CURE}")
        return stamp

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
        dates = filter(None, map(_NUMERIC_DATE.match, self._cells()))
        return {int(found[1]) > 12 for found in dates if max(int(found[1]), int(found[3])) > 12}
