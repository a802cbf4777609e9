"""Recorded inputs as they would have been, had a detector worked or not been isolated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from audit.read.record import Record
from buildings.names import suggest
from safecore import MICRO, InputError, Observation, Reading, Sensor, cycle_at
from safecore.model.quantities import QUANTITIES


@dataclass(frozen=True, slots=True)
class Supposition:
    """What to suppose of the sensors. The record cannot say what a failed one would have read."""

    not_isolated: Sequence[str] = ()  # They count for all that they were recorded to read.
    working: str | None = None  # Neither isolated nor failed. Unless it read throughout, give one of:
    alarm_s: float | None = None  # It read clear until then, and at full scale from then on.
    like: str | None = None  # It read what this other sensor did.

    def sentences(self, record: Record) -> list[str]:
        said = [f"Suppose that {name} had not been isolated." for name in self.not_isolated]
        if self.working:
            how = ""
            if self.alarm_s is not None:
                how = (
                    f", reading clear until {record.clock.text(self.alarm_s)} and in full alarm from then on"
                )
            elif self.like:
                how = f", reading what {self.like} did"
            said.append(f"Suppose that {self.working} had worked{how}.")
        return said


class SupposedInputs:
    """Rewrites each cycle's observation. A supposition that cannot be worked out is refused."""

    def __init__(self, record: Record, supposition: Supposition, period_ms: int) -> None:
        self._sensors = {sensor.id: sensor for sensor in record.sensors}
        isolated = {a.target for a in record.actions() if a.kind == "isolate" and not a.refusal}
        self._never_isolated = {self._find(name).id for name in supposition.not_isolated}
        for name in sorted(self._never_isolated - isolated):
            raise InputError(
                f"no operator isolated {name!r} in this run; if it had failed, ask with --working"
            )
        self._working = self._find(supposition.working) if supposition.working else None
        self._like = self._find(supposition.like) if supposition.like else None
        self._alarm_ms = None if supposition.alarm_s is None else round(supposition.alarm_s * 1000)
        self._check(record)
        self._never_isolated |= {self._working.id} if self._working else set()
        # A cycle that the recorded run may not have had.
        policy = replace(record.policy, period_ms=period_ms)
        self.due_ms = None if self._alarm_ms is None else cycle_at(self._alarm_ms, policy)

    def _find(self, name: str) -> Sensor:
        if name not in self._sensors:
            raise InputError(f"the run has no sensor {name!r}{suggest(name, sorted(self._sensors))}")
        return self._sensors[name]

    def _check(self, record: Record) -> None:
        working, like, is_timed = self._working, self._like, self._alarm_ms is not None
        if working is None:
            if like or is_timed:
                raise InputError("--alarm-at and --like need the sensor that they are about, with --working")
        elif like and is_timed:
            raise InputError("give either --alarm-at or --like")
        elif like and like.quantity != working.quantity:
            raise InputError(f"{like.id!r} measures {like.quantity}, and {working.id!r} {working.quantity}")
        elif is_timed:
            meaning, clock = QUANTITIES[working.quantity], record.clock
            if meaning.detects_at is None and not meaning.is_contact:
                raise InputError(f"{working.id!r} measures {working.quantity}, which raises no alarm")
            if not clock.first_s <= (self._alarm_ms or 0) / 1000 <= clock.last_s:
                span = f"{clock.text(clock.first_s)} to {clock.text(clock.last_s)}"
                raise InputError(f"--alarm-at is outside the run, which is from {span}")
        elif not like:
            healths = {change.health for change in record.health() if change.sensor == working.id}
            if failed := sorted(healths - {"ok", "isolated"}):
                raise InputError(
                    f"{working.id!r} was {' and '.join(failed)}, so the record cannot say what it would have "
                    "read; add --alarm-at TIME, or --like OTHER_SENSOR"
                )

    def rewrite(self, observation: Observation) -> Observation:
        actions = tuple(
            action
            for action in observation.actions
            if action.kind not in ("isolate", "restore") or action.target not in self._never_isolated
        )
        readings, working = observation.readings, self._working
        if working and (self._like or self._alarm_ms is not None):
            others = [reading for reading in readings if reading.sensor.id != working.id]
            readings = (*others, *self._readings(working, observation))
        return replace(observation, readings=readings, actions=actions)

    def _readings(self, sensor: Sensor, observation: Observation) -> list[Reading]:
        if like := self._like:
            return [replace(r, sensor=sensor, raw="") for r in observation.readings if r.sensor.id == like.id]
        meaning, now = QUANTITIES[sensor.quantity], observation.time_ms
        if self._alarm_ms is None or now < self._alarm_ms:
            return [Reading(now, sensor, 0)]
        if self.due_ms is not None:
            now, self.due_ms = self._alarm_ms, None
        return [Reading(now, sensor, MICRO if meaning.is_contact else meaning.full_scale)]
