"""Readings and actions to conditions. Nothing here is trusted: the ledger confirms what it answers."""

from collections.abc import Iterable
from dataclasses import replace

from safecore.hazards.fusion import Fused, Fusion, Setting
from safecore.hazards.ledger import Ledger
from safecore.hazards.operators import apply_action, decide_standby
from safecore.hazards.sensing import CONTACTS, in_order, turn_of
from safecore.hazards.update import FusionUpdate
from safecore.model.observation import Action, Observation, Reading, Sensor
from safecore.model.outcome import ActionResult
from safecore.proved.latch import HAZARD, Latch


def fuse(
    before: Fusion, ledger: Ledger, standby: bool, setting: Setting, observation: Observation, loud: set[str]
) -> Fused:
    """`ledger` is as the last cycle left it, and `loud` holds the sensors that read anything but quiet."""
    now, coverages = setting.time_ms, setting.coverages
    new = [] if len(coverages) == len(before.sensors) else sorted(coverages.keys() - before.sensors.keys())
    if new or observation.actions or before.behind:
        return _fuse_fully(
            before, ledger, standby, setting, new, (*observation.readings, *observation.actions)
        )
    heeded = loud.union(before.failed, before.detecting, *before.latches.values())
    heeded.update(name for name, swing in before.swings.items() if swing.peak is not None)
    counts = (reading for reading in observation.readings if reading.sensor.quantity == "headcount")
    heeded.update(
        count.sensor.id for count in counts if count.value != before.headcounts.get(count.sensor.id)
    )
    before, readings = _note_quiet(before, setting, observation.readings, heeded)
    soonest_ms = _soonest_ms(before)
    if readings or (soonest_ms is not None and soonest_ms <= now):
        return _fuse_fully(before, ledger, standby, setting, new, readings)
    return Fused(before, standby, next_ms=soonest_ms)


def _soonest_ms(fusion: Fusion) -> int | None:
    timers = (fusion.next_ms, min(fusion.silent_at_ms.values(), default=None))
    return min((timer for timer in timers if timer is not None), default=None)


def _note_quiet(
    before: Fusion, setting: Setting, readings: tuple[Reading, ...], heeded: set[str]
) -> tuple[Fusion, list[Reading]]:
    """A quiet reading from a sensor that is well only shows that it is alive. Gives the other readings."""
    if not readings:
        return before, []
    latest, silent_at_ms, others = dict(before.latest), dict(before.silent_at_ms), []
    silence_ms = setting.policy.silence_ms
    for reading in readings:
        sensor, time_ms = reading.sensor, reading.time_ms
        name = sensor.id
        if name in heeded:
            others.append(reading)
        elif not reading.late:
            previous = latest.get(name)
            if previous is None or time_ms > previous.time_ms:
                latest[name] = reading
                if name in silent_at_ms:  # A contact with no heartbeat never falls silent.
                    silent_at_ms[name] = time_ms + (sensor.heartbeat_ms or silence_ms)
            elif time_ms == previous.time_ms and previous is not before.latest.get(name):
                latest[name] = min(previous, reading, key=turn_of)
    return replace(before, latest=latest, silent_at_ms=silent_at_ms), others


def _fuse_fully(
    before: Fusion,
    ledger: Ledger,
    standby: bool,
    setting: Setting,
    new: list[str],
    events: Iterable[Reading | Action],
) -> Fused:
    sensors = [setting.coverages[name].sensor for name in new]
    update = FusionUpdate(with_sensors(before, sensors, setting) if new else before, setting)
    for sensor in sensors:
        update.health.declare(sensor)
    if before.behind:
        _catch_up(update, ledger)
    results = []
    for event in in_order(events):
        if isinstance(event, Action):
            results.append(ActionResult(event, apply_action(update, event)))
        else:
            update.read(event)
    fused = decide_standby(update.finish(standby), results)
    return replace(fused, next_ms=_soonest_ms(fused.fusion))


def with_sensors(fusion: Fusion, sensors: Iterable[Sensor], setting: Setting) -> Fusion:
    known, covers, sensors_at = dict(fusion.sensors), dict(fusion.covers), dict(fusion.sensors_at)
    for sensor in sensors:
        known[sensor.id] = sensor
        covers[sensor.id] = tuple(sorted(set(map(setting.site.place, sensor.places))))
        for place in covers[sensor.id]:
            sensors_at[place] = (*sensors_at.get(place, ()), sensor.id)
    return replace(fusion, sensors=known, covers=covers, sensors_at=sensors_at)


def _catch_up(update: FusionUpdate, ledger: Ledger) -> None:
    """The readings of a failed cycle reached only the ledger. Each hold becomes a latch with no calm."""
    update.health.rechecked |= update.health.isolated ^ ledger.isolated
    update.health.isolated = set(ledger.isolated)
    for name in ledger.calm_ms.keys() | {name for name, _, _ in ledger.holds}:
        if update.health.failed.get(name) == "unheard":
            update.health.recover(name, update.setting.time_ms)
    for (name, place, kind), hold in ledger.holds.items():
        sensor, calm = ledger.coverages[name].sensor, hold.calm_to_ms > hold.above_ms
        unblocked = kind == "blocked" and calm and not hold.broken
        update.latches.put((place, kind), name, Latch(HAZARD, not calm, 0 if unblocked else -1))
        if unblocked:
            update.doubts.steady_ms[name] = update.setting.time_ms
        if hold.manual and sensor.quantity not in CONTACTS:
            update.doubts.ruined.add(name)
