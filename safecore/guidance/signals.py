"""The first signs of fire at a sensor: a pre-alarm, a trace of smoke, or readings that rise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from safecore.guidance.briefing import Briefing
from safecore.hazards.sensing import is_fault, on_and_off, risks, value_at
from safecore.model.observation import MILLI, Reading
from safecore.model.outcome import ThreatRule
from safecore.model.parameters import (
    FIRST_SIGN_LEAVES_MS,
    HORIZON_MS,
    LEAST_RISE,
    RISE_WITHIN_MS,
    RISING_FROM,
    SIGN_LASTS_MS,
    TRACE_LEVEL,
)
from safecore.model.quantities import QUANTITIES, UNREACHED, Quantity


@dataclass(frozen=True, slots=True)
class Signal:
    """When a sensor is expected to close its places, and why."""

    rule: ThreatRule
    evidence: tuple[Reading, ...]
    expected_ms: int
    ends_ms: int | None = None  # None for as long as the sensor is in pre-alarm or detects.


@dataclass(frozen=True, slots=True)
class Watch:
    """A sensor that reads enough to be followed."""

    base: Reading  # What a rise is measured from.
    signal: Signal | None = None
    fades_ms: int | None = None  # When it is dropped, if the sensor stays as quiet as it now is.


def signals_at(watches: Mapping[str, Watch], time_ms: int) -> dict[str, Signal]:
    """By sensor, the signals that have not ended."""
    signals = {}
    for name, watch in watches.items():
        if signal := watch.signal:
            ends_ms = min((end for end in (signal.ends_ms, watch.fades_ms) if end is not None), default=None)
            if ends_ms is None or time_ms < ends_ms:
                signals[name] = signal if ends_ms == signal.ends_ms else replace(signal, ends_ms=ends_ms)
    return signals


def follow_sensors(watches: Mapping[str, Watch], briefing: Briefing) -> Mapping[str, Watch]:
    """The watches, by sensor, after this cycle's readings. They are the same object if none changed."""
    fusion, changed = briefing.fusion, dict[str, Watch | None]()
    for name in sorted(_stirring(briefing).union(watches)):
        old, reading = watches.get(name), fusion.latest.get(name)
        if name in fusion.isolated or reading is None:
            new = None
        else:  # A sensor that fails takes nothing back.
            new = old if is_fault(reading) else _follow(old, reading, briefing)
        if new is not old:
            changed[name] = new
    if not changed:
        return watches
    return {name: watch for name, watch in {**watches, **changed}.items() if watch}


def _stirring(briefing: Briefing) -> set[str]:
    """The sensors that may need a watch. Nearly every reading is quiet, so this does little for each."""
    quiet: dict[Quantity, range] = {}
    stirring = set()
    for reading in briefing.readings:
        sensor = reading.sensor
        if sensor.quantity not in quiet:
            quiet[sensor.quantity] = _quiet_values(sensor.quantity, briefing)
        if reading.state or (reading.value is not None and reading.value not in quiet[sensor.quantity]):
            stirring.add(sensor.id)
    return stirring


def _quiet_values(quantity: Quantity, briefing: Briefing) -> range:
    meaning = QUANTITIES[quantity]
    limits = [
        value_at(quantity, kind, on_and_off(thresholds, kind)[0] * _followed_from(quantity) // MILLI) or 0
        for thresholds in (briefing.policy.thresholds, *briefing.thresholds.values())
        for kind, _ in meaning.weights
    ]
    if meaning.is_contact or not limits:
        return range(-UNREACHED, UNREACHED)
    return range(-UNREACHED, min(limits)) if meaning.falls_from is None else range(max(limits), UNREACHED)


def _followed_from(quantity: Quantity) -> int:
    """Clean air holds none of what a smoke or gas detector looks for, so a mere trace of it counts."""
    is_foreign = QUANTITIES[quantity].detects_at is not None and quantity != "temperature"
    return TRACE_LEVEL if is_foreign else RISING_FROM


def level_of(reading: Reading, briefing: Briefing) -> int:
    """In thousandths of the level that closes the first of the sensor's places."""
    sensor, general = reading.sensor, briefing.policy.thresholds
    levels = (
        risk * MILLI // on_and_off(briefing.thresholds.get(place, general), kind)[0]
        for kind, risk in risks(sensor.quantity, reading.value or 0)
        for place in briefing.fusion.covers[sensor.id]
    )
    return max(levels, default=0)


def _follow(watch: Watch | None, reading: Reading, briefing: Briefing) -> Watch | None:
    level, least = level_of(reading, briefing), _followed_from(reading.sensor.quantity)
    if reading.state != "pre_alarm" and level < least:
        return _fade(watch, reading, briefing) if watch else None
    if watch and watch.fades_ms is not None:
        watch = Watch(reading, watch.signal) if reading.time_ms < watch.fades_ms else None
    signal = watch.signal if watch else None
    is_pre_alarm = signal is not None and signal.rule == "pre_alarm"
    if reading.state == "pre_alarm":
        return watch if is_pre_alarm else _first_sign("pre_alarm", reading)
    if level >= MILLI:
        return None
    if watch is None or is_pre_alarm:
        return _first_sign("trace", reading) if least == TRACE_LEVEL else Watch(reading)
    rise, elapsed_ms = level - level_of(watch.base, briefing), reading.time_ms - watch.base.time_ms
    if rise >= LEAST_RISE and (left_ms := (MILLI - level) * elapsed_ms // rise) <= HORIZON_MS:
        evidence = watch.base, reading
        return Watch(reading, Signal("rising", evidence, reading.time_ms + left_ms, _ends_ms(reading)))
    if signal and (signal.ends_ms is None) != (_ends_ms(reading) is None):
        watch = Watch(watch.base, replace(signal, ends_ms=_ends_ms(reading)))
    is_stale = rise >= LEAST_RISE or elapsed_ms >= RISE_WITHIN_MS
    return Watch(reading, watch.signal) if is_stale else watch


def _fade(watch: Watch, reading: Reading, briefing: Briefing) -> Watch | None:
    """A signal outlasts its cause by the hold, or a flickering sensor would turn people to and fro."""
    if watch.fades_ms is None:
        watch = replace(watch, fades_ms=reading.time_ms + briefing.policy.hold_ms)
    return watch if watch.signal and briefing.time_ms < (watch.fades_ms or 0) else None


def _first_sign(rule: ThreatRule, reading: Reading) -> Watch:
    return Watch(reading, Signal(rule, (reading,), reading.time_ms + FIRST_SIGN_LEAVES_MS, _ends_ms(reading)))


def _ends_ms(reading: Reading) -> int | None:
    """A sign that comes to nothing is dust or drift, unless it is a pre-alarm or would sound a detector."""
    meaning = QUANTITIES[reading.sensor.quantity]
    is_detected = meaning.level(reading.value or 0) >= (meaning.detects_at or UNREACHED)
    return None if is_detected or reading.state == "pre_alarm" else reading.time_ms + SIGN_LASTS_MS
