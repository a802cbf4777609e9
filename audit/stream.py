"""An outcome as the JSON events that `run --json` and `live` print."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from audit.format.issued import IssuedOutcome
from buildings.instructions import Instructions, SignInstruction
from safecore import MICRO, Change, Decision, Outcome, RescueNotice, Sign
from safecore.model.outcome import ActionResult, Detection, Threat
from safecore.model.quantities import QUANTITIES

Event = dict[str, Any]


def seconds(time_ms: int) -> int | float:
    return time_ms // 1000 if time_ms % 1000 == 0 else time_ms / 1000


def events(outcome: Outcome, everything: bool = False) -> Iterator[Event]:
    """The `detection`, `hazard`, `clear`, `route`, `no_route` and `rescue` events of a cycle.

    `everything` adds `action`, `sensor`, `condition`, `threat`, `sign` and `fault` events.
    """
    now = seconds(outcome.time_ms)
    said = outcome.instructions if isinstance(outcome, IssuedOutcome) else Instructions()
    if everything:
        for result in outcome.actions:
            yield action_event(outcome.time_ms, result)
        for health in outcome.health:
            yield {"event": "sensor", "time_s": now, "sensor": health.sensor, "health": health.health}
    hazards = (change for change in outcome.changes if change.is_hazard and change.active)
    closing = {shown.reading for change in hazards for shown in change.evidence}
    for detection in outcome.detections:
        if everything or detection.reading not in closing:  # Or its hazard says all that it would.
            yield detection_event(outcome.time_ms, detection)
    for change in outcome.changes:
        if everything or change.is_hazard:
            yield change_event(outcome.time_ms, change)
    if everything:
        for threat in outcome.threats:
            yield threat_event(outcome.time_ms, threat)
    for decision, text in zip_longest(outcome.decisions, said.decisions):
        yield decision_event(decision, text)
    for notice in outcome.rescues:
        yield rescue_event(outcome.time_ms, notice)
    if everything:
        for sign, words in zip_longest(outcome.signs, said.signs):
            yield sign_event(outcome.time_ms, sign, words)
        for fault in outcome.faults:
            yield {"event": "fault", "time_s": now, "fault": fault}


def action_event(time_ms: int, result: ActionResult) -> Event:
    action = result.action
    return {
        **{"event": "action", "time_s": seconds(time_ms), "action": action.kind, "target": action.target},
        **{"operator": action.operator, "reason": action.reason, "refusal": result.refusal},
    }


def detection_event(time_ms: int, detection: Detection) -> Event:
    """The value and the threshold are in the quantity's base unit, and `raw` is as the sensor gave it."""
    reading, sensor = detection.reading, detection.reading.sensor
    meaning = QUANTITIES[sensor.quantity]
    return {
        "event": "detection",
        "time_s": seconds(time_ms),
        "sensor": sensor.id,
        "quantity": sensor.quantity,
        "spaces": list(sensor.places),
        "value": None if reading.value is None else reading.value / MICRO,
        "threshold": None if meaning.is_contact else detection.threshold / MICRO,
        "unit": meaning.unit,
        "raw": reading.raw,
        "isolated": detection.isolated,
    }


def threat_event(time_ms: int, threat: Threat) -> Event:
    return {
        "event": "threat",
        "time_s": seconds(time_ms),
        "space": threat.place,
        "active": threat.lost_ms is not None,
        **_when_lost(time_ms, threat.lost_ms),
        "rule": threat.rule,
        "sensors": sorted({reading.sensor.id for reading in threat.evidence}),
        "source": threat.source,
        "link": threat.link,
    }


def _when_lost(time_ms: int, lost_ms: int | None) -> Event:
    """When a place is expected to be a hazard: on the run's clock, and from now."""
    if lost_ms is None:
        return {"lost_s": None, "lost_in_s": None}
    return {"lost_s": seconds(lost_ms), "lost_in_s": seconds(max(0, lost_ms - time_ms))}


def change_event(time_ms: int, change: Change) -> Event:
    about = {"time_s": seconds(time_ms), "space": change.place, "kind": change.kind}
    if change.is_hazard:
        return {"event": "hazard" if change.active else "clear", **about}
    return {"event": "condition", **about, "active": change.active}


def decision_event(decision: Decision, instruction: str | None = None) -> Event:
    plan = decision.plan
    event: Event = {
        "event": "no_route" if plan.cut_off else "route",
        "id": decision.id,
        "time_s": seconds(decision.time_ms),
        "occupant": plan.occupant.id,
        "position": plan.position,
    }
    if plan.cut_off:
        event["shelter"] = plan.shelter
        event["in_the_way"] = list(plan.cut_off.in_the_way)
        event["refuge"] = plan.refuge
        event["refuge_route"] = list(plan.path)
    else:
        event["route"] = list(plan.route)
        event["exit"] = plan.exit
    event["links"] = list(plan.links)
    event["crossed"] = list(plan.crossed)
    event["reason"] = decision.reason
    event["standby"] = decision.standby
    event["changed"] = decision.changed
    event["warning"] = list(plan.warning)
    event["threatened"] = list(plan.threatened)
    event["unknown"] = list(plan.unknown)
    event["unmonitored"] = list(plan.unmonitored)
    if plan.reopened:
        event["reopened"] = list(plan.reopened)
    if plan.fault:
        event["fault"] = plan.fault
    if instruction is not None:
        event["instruction"] = instruction
    return event


def rescue_event(time_ms: int, notice: RescueNotice) -> Event:
    return {
        "event": "rescue",
        "time_s": seconds(time_ms),
        "decision": notice.decision_id,
        "occupant": notice.occupant.id,
        "occupancy": "tracked" if notice.occupant.tracked else "unknown",
        "position": notice.position,
        "position_age_s": seconds(notice.position_age_ms),
        "duration_s": seconds(notice.duration_ms),
        "people": notice.people,
        "step_free": notice.step_free,
        **_when_lost(time_ms, notice.lost_ms),
        "refuge": notice.refuge,
        "access_point": notice.access_point,
        "hazards_between": list(notice.hazards_between),
        "standby": notice.standby,
    }


def sign_event(time_ms: int, sign: Sign, words: SignInstruction | None = None) -> Event:
    """A null link is "no safe way"."""
    about: Event = {"space": sign.space, "link": sign.link, "toward": sign.toward}
    if words:
        about |= {"instruction": words.text, "direction_deg": words.direction_deg, "vertical": words.vertical}
    return {"event": "sign", "time_s": seconds(time_ms), **about}
