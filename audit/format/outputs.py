"""What the core answered, as rows."""

import math
from collections.abc import Sequence
from itertools import repeat
from operator import attrgetter
from typing import Final

from audit.format.advice import DecisionEncoder
from audit.format.entry import Row, json_text
from audit.format.inputs import shown
from audit.format.sharing import SharedRows
from audit.format.stored import (
    StoredAction,
    StoredChange,
    StoredDetection,
    StoredEvidence,
    StoredFault,
    StoredHealth,
    StoredRescue,
    StoredSign,
    StoredThreat,
)
from buildings import threshold_in_unit
from buildings.instructions import Instructions, SignInstruction
from buildings.logs.units import UNITS
from safecore import (
    MICRO,
    ActionResult,
    Change,
    Conditions,
    Detection,
    Evidence,
    Outcome,
    RescueNotice,
    Sensor,
    Sign,
    Site,
    Threat,
)
from safecore.model.quantities import QUANTITIES

# The tables that a replay must reproduce.
OUTPUT_TABLES: Final = (
    "sc_changes", "sc_evidence", "sc_health", "sc_actions", "sc_detections", "sc_threats", "sc_decisions",
    "sc_tails", "sc_candidates", "sc_lists", "sc_signs", "sc_rescues", "sc_faults",
)  # fmt: skip
# The columns of those that are not the core's: a site may word its instructions as it likes.
WORDING_COLUMNS: Final = ("instruction", "direction_deg", "vertical")
_NEWS: Final = attrgetter(
    "changes", "health", "actions", "detections", "threats", "signs", "rescues", "faults", "decisions"
)


class OutcomeEncoder:
    """Turns the outcomes of one run into rows, in order."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self.shared = SharedRows()

    def rows(
        self, cycle: int, outcome: Outcome, conditions: Conditions, words: Instructions | None = None
    ) -> dict[str, Sequence[Row]]:
        if not any(_NEWS(outcome)):
            return {}
        now, changes, words = outcome.time_ms, outcome.changes, words or Instructions()
        rows: dict[str, Sequence[Row]] = {
            "sc_changes": [StoredChange(now, c.place, c.kind, +c.active) for c in changes],
            "sc_evidence": [self._evidence(now, c, evidence) for c in changes for evidence in c.evidence],
            "sc_health": [StoredHealth(now, change.sensor, change.health) for change in outcome.health],
            "sc_actions": list(map(_action, outcome.actions)),
            "sc_detections": [self._detection(now, detection) for detection in outcome.detections],
            "sc_threats": [self._threat(now, threat) for threat in outcome.threats],
            "sc_signs": list(map(_sign, repeat(now), outcome.signs, words.signs or repeat(None))),
            "sc_rescues": [_rescue(now, notice) for notice in outcome.rescues],
            "sc_faults": [StoredFault(now, fault) for fault in outcome.faults],
        }
        if outcome.decisions:
            rows |= DecisionEncoder(self.shared, cycle, conditions).rows(outcome.decisions, words.decisions)
        return rows

    def _part(self, sensor: Sensor, whole: str) -> str | None:
        """The part of a whole that a sensor is in; None if it covers more of it than that."""
        within = [place for place in sensor.places if self._site.place(place) == whole]
        return within[0] if len(within) == 1 and within[0] != whole else None

    def _evidence(self, time_ms: int, change: Change, evidence: Evidence) -> StoredEvidence:
        reading, sensor = evidence.reading, evidence.reading.sensor
        raw, is_number = shown(reading)
        return StoredEvidence(
            time_ms=time_ms,
            place=change.place,
            kind=change.kind,
            sensor=sensor.id,
            quantity=sensor.quantity,
            unit=sensor.unit,
            reading_ms=reading.time_ms,
            raw=raw,
            is_number=is_number,
            risk=evidence.risk,
            threshold=evidence.threshold,
            threshold_in_unit=_level(sensor, threshold_in_unit(sensor, evidence.kind, evidence.threshold)),
            part=self._part(sensor, change.place),
        )

    def _detection(self, time_ms: int, detection: Detection) -> StoredDetection:
        reading, sensor = detection.reading, detection.reading.sensor
        places = list(dict.fromkeys(map(self._site.place, sensor.places)))
        raw, is_number = shown(reading)
        threshold, unit = detection.threshold / MICRO, UNITS[sensor.quantity].get(sensor.unit)
        return StoredDetection(
            time_ms=time_ms,
            place=places[0],
            places=json_text(places),
            part=self._part(sensor, places[0]),
            sensor=sensor.id,
            quantity=sensor.quantity,
            unit=sensor.unit,
            reading_ms=reading.time_ms,
            raw=raw,
            is_number=is_number,
            threshold=detection.threshold,
            threshold_in_unit=_level(sensor, unit.from_base(threshold) if unit else threshold),
            isolated=+detection.isolated,
        )

    def _threat(self, time_ms: int, threat: Threat) -> StoredThreat:
        readings = sorted(threat.evidence, key=attrgetter("time_ms"))
        latest = readings[-1] if readings else None
        earlier = readings[0] if len(readings) > 1 else None
        raw, is_number = shown(latest) if latest else (None, None)
        earlier_raw, earlier_is_number = shown(earlier) if earlier else (None, None)
        return StoredThreat(
            time_ms=time_ms,
            place=threat.place,
            lost_ms=threat.lost_ms,
            rule=threat.rule,
            source=threat.source,
            link=threat.link,
            part=self._part(latest.sensor, threat.place) if latest else None,
            sensor=latest.sensor.id if latest else None,
            quantity=latest.sensor.quantity if latest else None,
            unit=latest.sensor.unit if latest else None,
            reading_ms=latest.time_ms if latest else None,
            raw=raw,
            is_number=is_number,
            earlier_ms=earlier.time_ms if earlier else None,
            earlier_raw=earlier_raw,
            earlier_is_number=earlier_is_number,
        )


def _level(sensor: Sensor, in_unit: float) -> str | None:
    """A threshold in the sensor's own unit; None for a contact, which has none."""
    return f"{in_unit:.6g}" if math.isfinite(in_unit) and not QUANTITIES[sensor.quantity].is_contact else None


def _action(result: ActionResult) -> StoredAction:
    action = result.action
    return StoredAction(
        action.time_ms, action.kind, action.target, action.operator, action.reason, result.refusal
    )


def _sign(time_ms: int, sign: Sign, words: SignInstruction | None) -> StoredSign:
    said = (words.text, words.direction_deg, words.vertical) if words else (None, None, None)
    return StoredSign(time_ms, sign.space, sign.link, sign.toward, *said)


def _rescue(time_ms: int, notice: RescueNotice) -> StoredRescue:
    return StoredRescue(
        time_ms=time_ms,
        decision=notice.decision_id,
        occupant=notice.occupant.id,
        tracked=+notice.occupant.tracked,
        position=notice.position,
        position_age_ms=notice.position_age_ms,
        duration_ms=notice.duration_ms,
        refuge=notice.refuge,
        access_point=notice.access_point,
        hazards_between=json_text(notice.hazards_between),
        standby=+notice.standby,
        people=notice.people,
        step_free=notice.step_free,
        lost_ms=notice.lost_ms,
    )
