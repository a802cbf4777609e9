"""What was in force, who set it, and how does the run's clock relate to wall time?"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any

from audit.read.record import Record
from audit.read.rows import ActionRow, NoteRow, RunRow, ThresholdRow
from buildings import policy_to_document
from safecore import DEFAULT_POLICY, InputError


@dataclass(frozen=True, slots=True)
class Departure:
    """A setting of the policy that is not the default, as a policy file spells it."""

    setting: str
    value: object
    default: object


@dataclass(frozen=True, slots=True)
class Provenance:
    run: RunRow
    departures: tuple[Departure, ...]
    raised_thresholds: tuple[ThresholdRow, ...]
    actions: tuple[ActionRow, ...]


def provenance(record: Record) -> Provenance:
    usual = dict(_settings(policy_to_document(DEFAULT_POLICY)))
    departures = tuple(
        Departure(setting, value, usual.get(setting))
        for setting, value in _settings(policy_to_document(record.policy))
        if setting != "name" and value != usual.get(setting)
    )
    raised = tuple(row for row in record.thresholds() if row.raised)
    return Provenance(record.run, departures, raised, tuple(record.actions()))


def _settings(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _settings(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


@dataclass(frozen=True, slots=True)
class Clock:
    """The run's clock beside wall time. Wall times are the recording machine's own, in UTC."""

    kind: str
    origin: str | None  # The wall time of 0 s, where the run had one.
    first_s: float | None
    last_s: float | None
    first_recorded: str | None
    last_recorded: str | None
    # In a live run, the least and the most by which the machine's clock was ahead of the run's.
    offset_s: tuple[float, float] | None
    gaps: tuple[NoteRow, ...]
    restarts: tuple[NoteRow, ...]


def clock(record: Record) -> Clock:
    run = record.run
    origin = datetime.fromisoformat(run.origin) if run.origin else None
    zero = origin.timestamp() if origin and origin.tzinfo and run.kind == "live" and not run.drill else None
    first = last = None
    least, most = math.inf, -math.inf
    for cycle in record.cycles():
        if cycle.kind == "step" and cycle.time_s is not None:
            first, last = first or cycle, cycle
            if zero is not None:
                ahead = datetime.fromisoformat(cycle.wall_time).timestamp() - zero - cycle.time_s
                least, most = min(least, ahead), max(most, ahead)
    return Clock(
        run.kind,
        run.origin,
        first.time_s if first else None,
        last.time_s if last else None,
        first.wall_time if first else None,
        last.wall_time if last else None,
        (round(least * 1000) / 1000, round(most * 1000) / 1000) if least <= most else None,
        tuple(record.notes("gap")),
        tuple(record.notes("resumed")),
    )


def parse_time(record: Record, text: str) -> float:
    """Seconds on the run's clock, from a number of them or, if the run has an origin, a date and time.

    A time of day will do if the run passes it only once.
    """
    try:
        if math.isfinite(seconds := float(text.strip().removesuffix("s"))):
            return seconds
    except ValueError:
        pass
    written = re.sub(r"^\d:", r"0\g<0>", text.strip())
    try:
        moment = time.fromisoformat(written) if written[2:3] == ":" else datetime.fromisoformat(written)
    except ValueError:
        raise InputError(
            f"{text!r} is not a time; give seconds, as 75, or as 14:05:30 or 2025-03-01T14:05:30"
        ) from None
    if record.run.origin is None:
        raise InputError(f"run {record.run.run} has no dates; give the time in seconds")
    origin = datetime.fromisoformat(record.run.origin)
    # A run keeps its origin's offset but not its zone, so a bare time cannot be taken to be local.
    if (moment.tzinfo is None) != (origin.tzinfo is None):
        raise InputError(
            f"write the time {'with' if origin.tzinfo else 'without'} a zone, as {origin.isoformat()}"
        )
    if isinstance(moment, datetime):
        return (moment - origin).total_seconds()
    day_s = timedelta(days=1).total_seconds()
    first_s = next((cycle.time_s for cycle in record.cycles() if cycle.time_s is not None), 0)
    seconds = (datetime.combine(origin, moment) - origin).total_seconds()
    seconds += math.ceil((first_s - seconds) / day_s) * day_s
    if not seconds <= (record.run.last_time_s or 0) < seconds + day_s:
        often = (
            "passes that time more than once"
            if seconds <= (record.run.last_time_s or 0)
            else "does not cover that time"
        )
        raise InputError(f"run {record.run.run} {often}; give the date too, as {origin.isoformat()}")
    return seconds
