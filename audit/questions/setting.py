"""What was in force, who set it, and how does the run's clock relate to wall time?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import buildings
from audit.read.record import Record
from audit.read.rows import ActionRow, NoteRow, RunRow, ThresholdRow
from safecore import DEFAULT_POLICY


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
    usual = dict(_settings(buildings.policy_to_document(DEFAULT_POLICY)))
    departures = tuple(
        Departure(setting, value, usual.get(setting))
        for setting, value in _settings(buildings.policy_to_document(record.policy))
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
    outages: tuple[NoteRow, ...]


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
        tuple(record.outages()),
    )


def parse_time(record: Record, text: str) -> float:
    """Seconds on the run's clock, from a number of them or, if the run has dates, a local time."""
    return record.clock.parse(text)
