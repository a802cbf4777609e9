"""What operators may do, and when they are refused. No action lowers a hazard that a sensor shows."""

from dataclasses import replace

from safecore.hazards.fusion import Fused
from safecore.hazards.sensing import ALARMS, CONTACTS, SENSED_KINDS, level_of
from safecore.hazards.update import FusionUpdate
from safecore.model.errors import InputError
from safecore.model.observation import Action
from safecore.model.outcome import ActionResult
from safecore.proved.latch import HAZARD, Latch, may_clear


def apply_action(update: FusionUpdate, action: Action) -> str | None:
    """The reason, if it is refused."""
    if action.kind in ("start", "stand_down"):  # These wait for the cycle's hazards: see `decide_standby`.
        return None
    if action.kind in ("isolate", "restore"):
        return _switch(update, action.target, isolate=action.kind == "isolate")
    if action.kind == "reset" and not action.target:
        return _reset_panel(update)
    try:
        place = update.setting.site.place(action.target)
    except InputError as error:
        return str(error)
    update.latches.touched.add(place)
    if action.kind == "close":
        update.closed.add(place)
        return None
    return _reset(update, place) if action.kind == "reset" else _reopen(update, place)


def decide_standby(fused: Fused, results: list[ActionResult]) -> Fused:
    """A hazard, a detection or a start ends standby. Only `stand_down` brings it back."""
    conditions, standby, answered = fused.fusion.conditions, fused.standby, []
    detected = [detection.reading for detection in fused.detections if not detection.isolated]
    standby = standby and not (conditions.fire or conditions.smoke or detected)
    for result in results:
        if result.action.kind == "start":
            standby = False
        elif result.action.kind == "stand_down":
            refusal = (
                "the building is already on standby"
                if standby
                else _still_going(fused, result.action, results)
            )
            result, standby = ActionResult(result.action, refusal), standby or refusal is None
        answered.append(result)
    return replace(fused, standby=standby, actions=tuple(answered))


def _still_going(fused: Fused, stand_down: Action, results: list[ActionResult]) -> str | None:
    fusion = fused.fusion
    for kind in ("fire", "smoke"):
        if places := fusion.conditions.of(kind):
            return f"there is still {kind} in {min(places)!r}"
    since = {d.reading.sensor.id for d in fused.detections if d.reading.time_ms >= stand_down.time_ms}
    if detecting := (since | fusion.detecting.keys()) - fusion.isolated:
        return f"{min(detecting)!r} is still detecting"
    if any(r.action.kind == "start" and r.action.time_ms == stand_down.time_ms for r in results):
        return "the evacuation was started at the same instant"
    return None


def _switch(update: FusionUpdate, name: str, *, isolate: bool) -> str | None:
    health = update.health
    if name not in update.before.sensors:
        return f"{name!r} is not a known sensor"
    if isolate == (name in health.isolated):
        return f"{name!r} is {'already' if isolate else 'not'} isolated"
    health.rechecked.add(name)
    if isolate:
        update.interrupt(name)
        health.isolated.add(name)
    else:
        health.isolated.remove(name)
        _restore(update, name)
    return None


def _restore(update: FusionUpdate, name: str) -> None:
    """What it said while it was isolated now counts, since a contact will not say so again."""
    held = update.latches.of_sensor(name)
    for channel, latch in held:
        update.latches.put(channel, name, Latch(latch.level, True, -1))
    if not held:  # Its places have been reopened, and it has been seen to.
        update.doubts.ruined.discard(name)
    latest, detected = update.latest.get(name), update.detector.detecting.pop(name, None)
    reading = latest if latest and level_of(latest) is not None else detected
    if reading and (level := level_of(reading)) is not None:
        update.believe(reading, level, 0 if reading.sensor.quantity in CONTACTS else None)


def _alarms(update: FusionUpdate, places: list[str]) -> dict[str, bool]:
    """The unisolated alarms that are latched there, and whether each is still on."""
    return {
        name: latch.above
        for _, name, latch in update.latches.at(places)
        if update.before.sensors[name].quantity in ALARMS and name not in update.health.isolated
    }


def _serve(update: FusionUpdate, names: list[str]) -> None:
    for name in names:
        for channel, _ in update.latches.of_sensor(name):
            update.latches.serve(channel, name)


def _reset(update: FusionUpdate, place: str) -> str | None:
    alarms = _alarms(update, [place])
    if not alarms:
        return f"{place!r} has no alarm to reset"
    if still_on := [name for name, on in alarms.items() if on]:
        return f"{still_on[0]!r} is still in alarm"
    _serve(update, list(alarms))
    return None


def _reset_panel(update: FusionUpdate) -> str | None:
    """As on a real panel, those still in alarm stay so, and the others are reset."""
    alarms = _alarms(update, sorted({place for place, _ in update.latches.by_channel}))
    if alarms and all(alarms.values()):
        return f"{min(alarms)!r} is still in alarm"
    _serve(update, [name for name, on in alarms.items() if not on])
    return None


def _reopen(update: FusionUpdate, place: str) -> str | None:
    isolated, ruined = update.health.isolated, update.doubts.ruined
    overruled = [
        (channel, name)
        for channel, name, latch in update.latches.at([place])
        if name in isolated or (name in ruined and not latch.above)
    ]
    for kind in SENSED_KINDS:
        held = update.latches.by_channel.get((place, kind), {})
        if any(latch.level >= HAZARD for latch in held.values()):
            for name in sorted(held):
                if ((place, kind), name) not in overruled and not may_clear(
                    (held[name],), update.setting.policy.hold_ms
                ):
                    return f"{name!r} still shows {kind} in {place!r}"
    if not overruled and place not in update.closed:
        return f"{place!r} is not closed"
    update.closed.discard(place)
    for channel, name in overruled:
        update.latches.serve(channel, name)
        update.reopened.add(place)
    return None
