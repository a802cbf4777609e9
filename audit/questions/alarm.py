"""When was fire first sensed, and how long until people were told?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Final

from audit.read.incident import Incident
from audit.read.record import Record
from audit.read.rows import DetectionRow, HazardRow, NoteRow
from audit.read.wording import CONDITION, detection_text, reading_text, time_text

_CATCHING_UP_S: Final = 10  # What waited for the service arrives within this of its return.


@dataclass(frozen=True, slots=True)
class Alarm:
    """What was first sensed, from the start of a run or from a stand-down, and the advice that followed."""

    hazard: HazardRow | None  # Of the fire and smoke hazards, the one with the earliest reading.
    detection: DetectionRow | None  # The first by a detector that was not isolated.
    isolated: tuple[DetectionRow, ...]  # The first by each detector that was.
    sensed_s: float  # By the hazard or the detection; failing both, by an isolated detector.
    first_warning: HazardRow | None  # If any came before it.
    first_instruction_s: float | None = None  # None if nobody needed one, or none was issued.
    delay_s: float | None = None  # None after an outage, which hides when the fire was sensed.
    already_routed: bool = False  # Everyone had a route, and none had to change.
    first_change_s: float | None = None  # When anyone's advice first changed after it.
    outage: NoteRow | None = None  # The one that it came at the end of.

    def sentences(self, record: Record) -> list[str]:
        when, detection, hazard = record.clock.text, self.detection, self.hazard
        said = []
        if detection and (hazard is None or detection.reading_time_s < _sensed(hazard)):
            where = record.label(detection.space)
            said.append(f"The first detection was in {where}: {reading_text(detection, when)}.")
        if hazard:
            verb = "first closed" if said else "was first sensed in"
            sensed = f"{CONDITION[hazard.kind].capitalize()} {verb} {record.label(hazard.space)}"
            said.append(f"{sensed}: {reading_text(hazard, when)}.")
        elif detection:
            said.append("No place was closed by fire or smoke.")
        if detection or hazard:
            said += self._advice(record)
        else:
            said.append("No detector in service sensed fire or smoke.")
        if warning := self.first_warning:
            where = record.label(warning.space)
            said.append(f"Before that, {where} went into warning: {reading_text(warning, when)}.")
        return said + [detection_text(row, record.label, when) for row in self.isolated]

    def _advice(self, record: Record) -> Iterator[str]:
        when, issued_s, outage = record.clock.text, self.first_instruction_s, self.outage
        if outage and outage.time_s is not None and outage.until_s is not None:
            length = time_text(outage.until_s - outage.time_s)
            yield (
                f"That came at the end of an outage of {length}, from {when(outage.time_s)} to "
                f"{when(outage.until_s)}, and the fire may have begun at any time in it."
            )
        if self.already_routed:
            yield "Everyone already had a route, and none had to change."
            if issued_s is not None:
                yield f"The routes were confirmed, and standby ended, at {when(issued_s)}."
            if self.first_change_s is not None:
                yield f"The first change of anyone's advice was at {when(self.first_change_s)}."
        elif issued_s is None:
            yield "No instruction was issued after it."
        elif outage and outage.time_s is not None:
            longest = time_text(issued_s - min(outage.time_s, self.sensed_s))
            yield f"The first instruction was issued at {when(issued_s)}, up to {longest} later."
        else:
            since = (
                f"{time_text(self.delay_s)} after the first reading" if self.delay_s else "in the same cycle"
            )
            yield f"The first instruction was issued at {when(issued_s)}, {since}."


def _sensed(spell: HazardRow) -> float:
    return spell.time_s if spell.reading_time_s is None else spell.reading_time_s


def first_alarm(record: Record) -> Alarm | None:
    """None if no fire or smoke was ever sensed."""
    return next(iter(alarms(record)), None)


def alarms(record: Record) -> list[Alarm]:
    """One for each stretch of the run, between stand-downs, in which anything was sensed."""
    return [alarm for alarm in _stretches(record) if alarm]


def incident_alarms(incident: Incident) -> list[tuple[Record, Alarm]]:
    """Each on its own run's clock. A fire that a run took over is no new alarm."""
    found: list[tuple[Record, Alarm]] = []
    sounding = False
    for record in incident.records:
        for number, alarm in enumerate(_stretches(record)):
            sounding &= number == 0
            if alarm and not sounding:
                found.append((record, alarm))
            sounding |= bool(alarm and (alarm.hazard or alarm.detection))
    return found


def _stretches(record: Record) -> Iterator[Alarm | None]:
    spells, detections = record.conditions(), record.detections()
    ends = {action.cycle for action in record.actions() if action.kind == "stand_down" and not action.refusal}
    for first, end in pairwise([0, *sorted(ends), record.run.last_cycle + 1]):
        own_spells = [spell for spell in spells if first <= spell.cycle < end]
        yield _alarm(record, own_spells, [row for row in detections if first <= row.cycle < end], end)


def _alarm(record: Record, spells: list[HazardRow], detections: list[DetectionRow], end: int) -> Alarm | None:
    hazard = min((s for s in spells if s.kind in ("fire", "smoke")), key=_sensed, default=None)
    detections = sorted(detections, key=lambda row: row.reading_time_s)
    detection = next((row for row in detections if not row.isolated), None)
    isolated = tuple({row.sensor: row for row in reversed(detections) if row.isolated}.values())[::-1]
    signs = [(_sensed(hazard), hazard.cycle)] if hazard else []
    signs += [(detection.reading_time_s, detection.cycle)] if detection else []
    if not signs:
        return Alarm(None, None, isolated, isolated[0].reading_time_s, None) if isolated else None
    sensed_s, cycle = min(at for at, _ in signs), min(cycle for _, cycle in signs)
    warnings = (spell for spell in spells if spell.kind == "warning" and _sensed(spell) < sensed_s)
    alarm = Alarm(hazard, detection, isolated, sensed_s, min(warnings, key=_sensed, default=None))
    return _with_advice(record, replace(alarm, outage=_outage_before(record, sensed_s)), cycle, end)


def _with_advice(record: Record, alarm: Alarm, cycle: int, end: int) -> Alarm:
    def first(condition: str) -> tuple[float, float | None]:
        query = "SELECT cycle, time_ms FROM sc_decisions WHERE run = ? AND cycle >= ? AND cycle < ? AND"
        found = record.source.rows(f"{query} {condition} ORDER BY cycle LIMIT 1", record.run.run, cycle, end)
        return (found[0][0], found[0][1] / 1000) if found else (math.inf, None)

    issued_in, issued_s = first("standby = 0")
    changed_in, changed_s = first("standby = 0 AND changed = 1")
    standing = _standing_before(record, cycle)
    # Under a policy without detections, or in a run that was already off standby, nothing may be due yet.
    due_in = issued_in if first("standby = 0 AND reason = 'alarm'")[0] == issued_in < math.inf else cycle
    already_routed = standing == {"route"} and changed_in > due_in
    if already_routed and issued_in > due_in:
        issued_s = None
    is_timed = issued_s is not None and alarm.outage is None
    delay_s = round((issued_s or 0) - alarm.sensed_s, 3) if is_timed else None
    return replace(
        alarm,
        first_instruction_s=issued_s,
        delay_s=delay_s,
        already_routed=already_routed,
        first_change_s=changed_s,
    )


def _standing_before(record: Record, cycle: int) -> set[str]:
    """The kinds of event that were anyone's latest."""
    latest = "SELECT MAX(id) FROM sc_decisions WHERE run = ? AND cycle < ? GROUP BY occupant"
    query = f"SELECT DISTINCT event FROM sc_decisions WHERE run = ? AND id IN ({latest})"
    return {event for (event,) in record.source.rows(query, record.run.run, record.run.run, cycle)}


def _outage_before(record: Record, sensed_s: float) -> NoteRow | None:
    for outage in record.outages():
        if (outage.time_s or 0) < sensed_s <= (outage.until_s or 0) + _CATCHING_UP_S:
            return outage
    return None
