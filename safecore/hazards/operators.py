"""What operators may do, and when they are refused. No action lowers a hazard that a sensor shows."""

from bisect import bisect_right
from collections.abc import Iterable
from operator import attrgetter
from typing import get_args

from safecore.hazards.fusion import FusionUpdate
from safecore.hazards.sensing import ALARMS, CONTACTS, SENSED_KINDS
from safecore.model.errors import InputError
from safecore.model.observation import Action, ActionKind, Reading
from safecore.model.outcome import ActionResult
from safecore.proved.latch import HAZARD, Latch, may_clear


def apply_in_order(
    update: FusionUpdate, readings: Iterable[Reading], actions: Iterable[Action]
) -> tuple[ActionResult, ...]:
    """Apply a cycle's inputs by time, so that no action can undo a later reading.

    Within one instant the readings come first, and then the actions with the most cautious last.
    """
    order = get_args(ActionKind)
    ordered = sorted(actions, key=lambda a: (a.time_ms, order.index(a.kind), a.target, a.operator, a.reason))
    unread = sorted(readings, key=attrgetter("time_ms"))
    results, done = [], 0
    for action in ordered:
        if action.time_ms > update.time_ms:
            raise InputError(f"the action {action.kind!r} is later than its cycle")
        due = bisect_right(unread, action.time_ms, key=attrgetter("time_ms"))
        update.read(unread[done:due])
        results.append(ActionResult(action, _apply(update, action)))
        done = due
    update.read(unread[done:])
    return tuple(results)


def _apply(update: FusionUpdate, action: Action) -> str | None:
    if action.kind == "start":
        return None
    if action.kind in ("isolate", "restore"):
        return _switch(update, action.target, isolate=action.kind == "isolate")
    try:
        place = update.site.place(action.target)
    except InputError as error:
        return str(error)
    update.touched.add(place)
    if action.kind == "close":
        update.closed.add(place)
        return None
    return _reset(update, place) if action.kind == "reset" else _reopen(update, place)


def _switch(update: FusionUpdate, sensor: str, *, isolate: bool) -> str | None:
    if sensor not in update.sensors:
        return f"{sensor!r} is not a known sensor"
    if isolate == (sensor in update.isolated):
        return f"{sensor!r} is {'already' if isolate else 'not'} isolated"
    update.isolated.discard(sensor)
    update.interrupt(sensor)
    if isolate:
        update.isolated.add(sensor)
    update.recheck(sensor)
    update.recounted.update(place for place in update.covers[sensor] if place in update.site.spaces)
    if sensor in update.latest:
        # A contact that changed while it was isolated will not say so again.
        counts = update.sensors[sensor].quantity in CONTACTS and sensor not in update.failed
        update.latch(update.latest[sensor], 0 if counts else None)
    return None


def _release(update: FusionUpdate, places: Iterable[str], sensors: set[str]) -> None:
    """Count these sensors' holds as served. The usual rule still decides whether a hazard clears."""
    for channel, sensor, latch in update.latches_at(places):
        if sensor in sensors:
            update.set_latch(channel, sensor, Latch(latch.level, False, update.policy.hold_ms))


def _reset(update: FusionUpdate, place: str) -> str | None:
    alarms = {
        sensor: latch
        for _, sensor, latch in update.latches_at([place])
        if update.sensors[sensor].quantity in ALARMS and sensor not in update.isolated
    }
    if not alarms:
        return f"{place!r} has no alarm to reset"
    for sensor, latch in alarms.items():
        if latch.above:
            return f"{sensor!r} is still in alarm"
    _release(update, {covered for sensor in alarms for covered in update.covers[sensor]}, set(alarms))
    return None


def _reopen(update: FusionUpdate, place: str) -> str | None:
    for kind in SENSED_KINDS:
        held = update.latches.get((place, kind), {})
        if any(latch.level >= HAZARD for latch in held.values()):
            for sensor in sorted(held.keys() - update.isolated):
                if not may_clear((held[sensor],), update.hold_ms(kind)):
                    return f"{sensor!r} still shows {kind} in {place!r}"
    overruled = {sensor for _, sensor, _ in update.latches_at([place])} & update.isolated
    if not overruled and place not in update.closed:
        return f"{place!r} is not closed"
    update.closed.discard(place)
    if overruled:
        _release(update, [place], overruled)
        update.reopened.add(place)
    return None
