"""Putting the times of several files on one clock. Where nothing ties them together, they are refused."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Final, Literal, Self

from buildings.tables.timestamps import MILLISECOND
from buildings.tables.zones import ZONE_CURE, with_offset
from safecore import InputError

ClockKind = Literal["elapsed times", "times of day", "dates"]

_DAY_MS: Final = 86_400_000
_HOUR_MS: Final = 3_600_000


@dataclass(frozen=True, slots=True)
class Clock:
    """What one file's times count from."""

    source: str
    kind: ClockKind
    epoch: datetime | None = None  # When its 0 was, if the file says.


@dataclass(frozen=True, slots=True)
class RunClock:
    """The clock of a run's logs."""

    leader: Clock  # That of the file which sets its 0.
    origin: datetime | None  # When 0 was.
    zone: tzinfo | None  # Of local times, if the user named it.
    start_ms: int = 0  # The first reading, and the last.
    end_ms: int = 0

    @classmethod
    def of(cls, files: Sequence[tuple[Clock, int, int]], zone: tzinfo | None) -> Self:
        """For files with these clocks and first and last times. A chosen 0 is kept; else it is the first."""
        leader = min((clock for clock, _, _ in files), key=lambda c: (c.epoch is None, c.kind == "dates"))
        tied = cls(leader, leader.epoch, zone)
        spans = [(first + tied.shift(clock), last + tied.shift(clock)) for clock, first, last in files]
        start_ms, end_ms = min(first for first, _ in spans), max(last for _, last in spans)
        origin = leader.epoch
        if origin and leader.kind == "dates":
            origin, start_ms, end_ms = origin + start_ms * MILLISECOND, 0, end_ms - start_ms
        if origin and origin.tzinfo and zone:
            origin = with_offset(origin.astimezone(zone).replace(tzinfo=None), zone)
        return cls(leader, origin, zone, start_ms, end_ms)

    def shift(self, clock: Clock) -> int:
        """What to add to a log's times."""
        if clock.epoch and self.origin:
            if (clock.epoch.tzinfo is None) != (self.origin.tzinfo is None):
                local, other = (self.leader, clock) if clock.epoch.tzinfo else (clock, self.leader)
                cause = f"{local.source} has local times, and {other.source} has UTC or offsets from it"
                raise InputError(f"{cause}; {ZONE_CURE}, or in the heading: 'timestamp (UTC+01:00)'")
            return (clock.epoch - self.origin) // MILLISECOND
        if clock.kind != self.leader.kind:
            raise self._untied(clock)
        return 0

    def shift_of_positions(self, clock: Clock, first_ms: int, last_ms: int) -> int:
        """What to add to the times of occupants, whose plain seconds are always the run's own."""
        if clock.epoch and self.origin:
            shift = self.shift(clock)
            if first_ms + shift > self.end_ms + _HOUR_MS // 2:
                late = f"{(first_ms + shift - self.end_ms) // 60_000:,} minutes"
                cause = f"{clock.source} begins {late} after the last reading, so nobody would be guided"
                raise InputError(
                    f"{cause}; if its clock is in another zone, give its UTC offset in the heading"
                )
            return shift
        if clock.kind == "elapsed times":
            if self.leader.kind == "times of day" and 0 < last_ms < self.start_ms - _HOUR_MS:
                raise self._untied(clock)
            return 0
        if clock.kind == "dates":
            raise self._untied(clock)
        # Hours, minutes and seconds are a time of day or a time since 0, whichever falls near the log.
        shifts = [0]
        if self.origin and (self.zone or not self.origin.tzinfo or self.origin.utcoffset()):
            midnight = self.origin.replace(hour=0, minute=0, second=0, microsecond=0)
            today = (midnight - self.origin) // MILLISECOND
            shifts += [today, today + _DAY_MS]
        begins, ends = self.start_ms - _HOUR_MS, self.end_ms + _HOUR_MS
        near = {shift for shift in shifts if first_ms + shift < ends and last_ms + shift > begins}
        if len(near) != 1 and self.leader.kind != "times of day":
            raise self._untied(clock)
        return min(near, default=0)

    def _untied(self, clock: Clock) -> InputError:
        cure = "give both of them dates, or both seconds from the same instant in a column 'time_s'"
        return InputError(
            f"{clock.source} has {clock.kind} and {self.leader.source} has {self.leader.kind}, "
            f"and nothing shows how they line up; {cure}"
        )
