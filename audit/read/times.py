"""A run's clock in local time, and local time on a run's clock."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any, Final, TypeVar

from audit.read.wording import time_text
from safecore import InputError

T = TypeVar("T")

# The fields of answers that are moments on a run's clock. Any other that ends in `_s` is a length of time.
MOMENTS: Final = frozenset(
    (
        *("time_s", "at_s", "since_s", "until_s", "cleared_s", "reopened_s", "lost_s", "replaced_s"),
        *("reading_time_s", "earlier_time_s", "gateway_time_s", "sensed_s", "hazard_since_s"),
        *("first_instruction_s", "first_change_s", "advice_changed_s", "rescue_notice_s"),
        *("first_s", "last_s", "recorded_alarm_s", "other_alarm_s", "recorded_s", "other_s"),
    )
)


def zone_named(name: str) -> tzinfo:
    from buildings.tables.zones import parse_zone  # Most runs have no dates, and need no zones.

    return parse_zone(name)


def site_zone(origin: datetime | None, recorded: str | None) -> tzinfo | None:
    """A run's own zone, or else its origin's offset. Where both say only UTC, the reader's own: None."""
    if recorded and recorded.removeprefix("Etc/") != "UTC":
        try:
            return zone_named(recorded)
        except InputError:
            pass  # The recording machine had a zone with no name.
    return origin.tzinfo if origin and origin.utcoffset() else None


@dataclass(frozen=True, slots=True)
class RunClock:
    origin: datetime | None = None  # With no zone, it is already local.
    zone: tzinfo | None = None  # None is that of this machine.
    first_s: float = 0
    last_s: float = 0
    counts_seconds: bool = True  # Nobody counts from when a live service was started.

    def moment(self, time_s: float) -> datetime | None:
        """None if the run has no dates."""
        if self.origin is None:
            return None
        try:
            if self.origin.tzinfo is None:
                return self.origin + timedelta(seconds=time_s)
            return (self.origin.astimezone(UTC) + timedelta(seconds=time_s)).astimezone(self.zone)
        except (OverflowError, ValueError):
            return None

    def iso(self, time_s: float) -> str | None:
        moment = self.moment(time_s)
        return (
            moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds") if moment else None
        )

    def text(self, time_s: float) -> str:
        """As a sentence gives it. The date is left out while it is the only one of the run."""
        moment, first, last = map(self.moment, (time_s, self.first_s, self.last_s))
        if not (moment and first and last):
            return time_text(time_s)
        text = f"{moment:%H:%M:%S.%f}"[:12].rstrip("0").rstrip(".")
        if not moment.date() == first.date() == last.date():
            text = f"{moment:%Y-%m-%d} {text}"
        if moment.tzinfo and len(self.seconds_at(moment.replace(tzinfo=None))) > 1:
            text += f" {moment:%Z}"  # The hour that comes twice.
        return f"{text} ({time_text(time_s)})" if self.counts_seconds else text

    def legend(self) -> str:
        """Which day and zone the times are in; empty if the run has no dates."""
        first, last = self.moment(self.first_s), self.moment(self.last_s)
        if not (first and last):
            return ""
        day = f" on {first:%Y-%m-%d}" if first.date() == last.date() else ""
        if first.tzinfo is None:
            return f"Times are as the log gave them{day}."
        return f"Times are local{day}, in {getattr(self.zone, 'key', None) or last.tzname()}."

    def seconds_at(self, moment: datetime) -> list[float]:
        """When the run's clock showed a time. One with no zone may come twice or never, as clocks change."""
        origin = self.origin
        if origin is None:
            raise InputError("the run has no dates; give the time in seconds")
        if origin.tzinfo is None:
            if moment.tzinfo:
                raise InputError(f"the run's times have no zone; write the time as {origin.isoformat()}")
            return [(moment - origin).total_seconds()]
        if moment.tzinfo:
            return [round(moment.timestamp() - origin.timestamp(), 3)]
        stamps = {moment.replace(tzinfo=self.zone, fold=fold).timestamp() for fold in (0, 1)}
        real = (at for at in stamps if datetime.fromtimestamp(at, self.zone).replace(tzinfo=None) == moment)
        return sorted(round(stamp - origin.timestamp(), 3) for stamp in real)

    def parse(self, text: str) -> float:
        """Seconds, from a number of them, a date and time, or a time of day that the run passes once."""
        try:
            if math.isfinite(seconds := float(text.strip().removesuffix("s"))):
                return seconds
        except ValueError:
            pass
        written = re.sub(r"^\d:", r"0\g<0>", text.strip())
        try:
            moment = time.fromisoformat(written) if written[2:3] == ":" else datetime.fromisoformat(written)
            if isinstance(moment, datetime):
                found = self.seconds_at(moment)
            else:
                found = [at for day in self._days() for at in self.seconds_at(datetime.combine(day, moment))]
                found = [at for at in found if math.floor(self.first_s) - 1 < at <= self.last_s]
        except InputError:
            raise
        except (ValueError, OverflowError):
            raise InputError(
                f"{text!r} is not a time; give seconds, as 75, or as 14:05:30 or 2025-03-01T14:05:30"
            ) from None
        if len(found) > 1:
            raise InputError(f"the run passes {written} more than once; write it as {self.iso(found[-1])}")
        if not found and isinstance(moment, datetime):
            raise InputError(f"there was no {written}: the clocks went forward")
        if not found:
            span = f"{self.iso(self.first_s)} to {self.iso(self.last_s)}"
            raise InputError(f"the run does not cover {written}; it is from {span}")
        return found[0]

    def _days(self) -> Iterator[date]:
        first, last = self.moment(self.first_s), self.moment(self.last_s)
        if not (first and last):
            raise InputError("the run has no dates; give the time in seconds")
        return map(date.fromordinal, range(first.toordinal() - 1, last.toordinal() + 2))


def shifted(answer: T, by_s: float) -> T:
    """An answer on a clock that shows `by_s` more."""
    held: Any = answer
    if by_s and isinstance(held, tuple):
        held = tuple(shifted(part, by_s) for part in held)
    elif by_s and is_dataclass(held) and not isinstance(held, type):
        parts = {field.name: shifted(getattr(held, field.name), by_s) for field in fields(held)}
        moved = {
            name: round(at + by_s, 3) for name, at in parts.items() if name in MOMENTS and at is not None
        }
        held = replace(held, **parts | moved)
    return held  # type: ignore[no-any-return]
