"""How the incident has gone so far, which the core's state does not keep."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Final

from audit.read.rows import HazardRow
from audit.stream import Event
from safecore import Outcome
from safecore.model.outcome import HAZARD_KINDS, ActionResult

_ACTIONS_KEPT: Final = 10


@dataclass(frozen=True, slots=True)
class Spell:
    """From when a place first had a hazard in this incident, to when it last cleared."""

    since_ms: int | None  # None if it was carried over from an earlier run.
    cleared_ms: int | None = None
    sensed_ms: int | None = None  # Of the reading that set it, which orders the hazards of one cycle.


@dataclass(slots=True)
class Course:
    hazards: dict[tuple[str, str], Spell] = field(default_factory=dict)  # By place and kind.
    detected_ms: dict[str, int] = field(default_factory=dict)  # When each sensor first detected.
    ignored_ms: dict[str, int] = field(default_factory=dict)  # When each isolated sensor last detected.
    actions: tuple[ActionResult, ...] = ()

    def copy(self) -> "Course":
        return Course(dict(self.hazards), dict(self.detected_ms), dict(self.ignored_ms), self.actions)

    def follow(self, outcome: Outcome) -> None:
        for change in outcome.changes:
            key = change.place, change.kind
            if key in self.hazards:
                self.hazards[key] = replace(
                    self.hazards[key], cleared_ms=None if change.active else outcome.time_ms
                )
            elif change.is_hazard and change.active:
                sensed_ms = min((evidence.reading.time_ms for evidence in change.evidence), default=None)
                self.hazards[key] = Spell(outcome.time_ms, None, sensed_ms)
            if change.kind == "closed" and not change.active:
                self._end_carried(change.place, outcome.time_ms)
        if outcome.standby:  # What has cleared is over, and is not the beginning of the next fire.
            self.hazards = {key: spell for key, spell in self.hazards.items() if spell.cleared_ms is None}
            self.detected_ms = {}
        for health in outcome.health:
            self.ignored_ms.pop(health.sensor, None)
        for detection in outcome.detections:
            if detection.isolated:
                self.ignored_ms[detection.reading.sensor.id] = detection.reading.time_ms
            else:
                self.detected_ms.setdefault(detection.reading.sensor.id, detection.reading.time_ms)
        self.actions = (*self.actions, *outcome.actions)[-_ACTIONS_KEPT:]

    def inherit(self, carried: Iterable[Event]) -> None:
        """An earlier run's hazard did not begin when this run first sensed it."""
        self.hazards |= {(hazard["space"], hazard["kind"]): Spell(None) for hazard in carried}

    def _end_carried(self, place: str, time_ms: int) -> None:
        for kind in HAZARD_KINDS:
            if self.hazards.get((place, kind)) == Spell(None):
                self.hazards[place, kind] = Spell(None, time_ms)

    def recall(self, rows: Iterable[HazardRow]) -> None:
        """Take the spells in force, and those that lead up to their fire or smoke without a break."""
        unbroken_s = float("inf")
        for row in sorted(
            rows, key=lambda row: float("inf") if row.cleared_s is None else row.cleared_s, reverse=True
        ):
            if row.cleared_s is not None and row.cleared_s < unbroken_s:
                break
            if row.kind in ("fire", "smoke"):
                unbroken_s = min(unbroken_s, row.time_s)
            times = [None if s is None else round(s * 1000) for s in (row.cleared_s, row.reading_time_s)]
            later = self.hazards.get((row.space, row.kind))
            cleared_ms = later.cleared_ms if later else times[0]
            self.hazards[row.space, row.kind] = Spell(round(row.time_s * 1000), cleared_ms, times[1])
