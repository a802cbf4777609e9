"""What is really burning, and where the air at head height is untenable. No policy has a say in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from math import inf
from typing import Final

import numpy as np
from numpy.typing import NDArray

from buildings.progress import Progress, quiet
from safecore import MICRO, Action, Building, Reading, Sensor
from safecore.hazards.sensing import is_fault
from safecore.model.quantities import QUANTITIES, Quantity, SensedKind
from sim.fire.air import CLEAN, HEAT, MEASURED, SMOKE, Air, Values, from_reading
from sim.fire.design_fire import DesignFire
from sim.fire.dose import heat_per_s, toxic_per_s
from sim.topology import Floats, Topology

ScriptedKind = SensedKind
_CONTACTS: Final[dict[ScriptedKind, Quantity]] = {
    "fire": "fire_alarm",
    "smoke": "smoke_alarm",
    "blocked": "blocked",
}
VISIBILITY_FACTOR: Final = 3  # Visibility times extinction, for signs that reflect light.
NOTICED_PER_M: Final = 0.1  # The extinction under the ceiling at which someone awake sees smoke.
CLEAR_FOR_S: Final = 60  # A logged space counts as tenable again once it has been so for this long.
_NEAR_HEAD_M: Final = 0.5


@dataclass(frozen=True, slots=True)
class Tenability:
    """Air is untenable past any of these limits. The dose is that of someone there from the start."""

    head_height_m: float = 2.0
    visibility_m: float = 10.0
    temperature_c: float = 60.0
    dose: float = 0.3


USUAL_LIMITS: Final = Tenability()


@dataclass(frozen=True, slots=True, eq=False)
class Fire:
    """Any of a sensor log, scripted hazards and modelled air. Readings are in order of time."""

    logged: tuple[Reading, ...] = ()
    scripted: tuple[Reading, ...] = ()
    model: DesignFire | Air | None = None
    sensors: tuple[Sensor, ...] | None = None  # In the modelled air. With None, some are assumed.
    probed: tuple[Reading, ...] = ()  # Logged too, but by instruments that the building does not have.
    notes: tuple[str, ...] = ()  # What the log's reader passed over.
    resets: tuple[Action, ...] = ()  # Of the log's panel. They reach the core, and leave the air as it is.

    @property
    def end_s(self) -> float:
        """When the fire model stopped, be it ours, CFAST or FDS. Nothing is known of the air after it."""
        if air := self.air():
            return air.end_s
        return max(self.probed[-1].time_ms, 0) / 1000 if self.probed else inf

    def air(self, progress: Progress = quiet) -> Air | None:
        """The modelled air. A design fire is computed the first time that it is asked for."""
        if not isinstance(self.model, DesignFire):
            return self.model
        computed = _computed(self.model)
        if not computed:
            computed.append(_compute(self.model, progress))
        return computed[0]

    def unmeasured(self, building: Building) -> set[str]:
        """The whole spaces of which a log or CFAST's output says nothing."""
        sensors = {reading.sensor for reading in (*self.logged, *self.probed)}
        if isinstance(self.model, DesignFire) or not (sensors or self.model):
            return set()
        known = {
            place for sensor in sensors if QUANTITIES[sensor.quantity].watches for place in sensor.places
        }
        known.update(self.model.places if self.model else ())
        measured = {space.whole for space in building.spaces if not known.isdisjoint((space.id, space.whole))}
        return {space.whole for space in building.spaces} - measured

    def with_log(self, readings: Iterable[Reading]) -> "Fire":
        return replace(self, logged=tuple(sorted((*self.logged, *readings), key=lambda r: r.time_ms)))


NO_FIRE: Final = Fire()


@lru_cache(maxsize=8)
def _computed(design: DesignFire) -> list[Air]:
    return []


def _compute(design: DesignFire, progress: Progress) -> Air:
    # These need scipy, which is slow to import.
    from sim.fire.cfast import run_cfast
    from sim.fire.two_layer import burn

    return (run_cfast if design.model == "cfast" else burn)(design, progress)


def scripted(*hazards: tuple[float, str, ScriptedKind]) -> Fire:
    """Hazards that begin at stated times and stay, each as (seconds, space or link, kind)."""
    readings = (
        Reading(
            round(time_s * 1000), Sensor(f"{place}:scripted {kind}", _CONTACTS[kind], (place,)), MICRO, "1"
        )
        for time_s, place, kind in sorted(hazards, key=lambda hazard: hazard[0])
    )
    return Fire(scripted=tuple(readings))


@dataclass(frozen=True, slots=True)
class Span:
    """A place was untenable or blocked from `start_s` until `end_s`. Heat is `fire`, and the rest `smoke`."""

    place: str
    kind: SensedKind
    start_s: float
    end_s: float = inf


@dataclass(frozen=True, slots=True)
class _Breathed:
    """The air at head height in one place. Each row holds from its time until the next."""

    place: str
    times_s: Floats
    air: Values
    may_clear: bool


class Truth:
    def __init__(self, fire: Fire, topology: Topology, limits: Tenability) -> None:
        air = fire.air()
        breathed = [
            *_logged((*fire.logged, *fire.probed), topology, limits),
            *(_modelled(air, limits) if air else ()),
        ]
        effects = [np.array([b.air[:, SMOKE], toxic_per_s(b.air), heat_per_s(b.air)]) for b in breathed]
        spans = [span for pair in zip(breathed, effects, strict=True) for span in _untenable(*pair, limits)]
        spans += [*_signalled(fire.logged, topology), *_signalled(fire.scripted, topology)]
        self.spans = tuple(sorted(spans, key=lambda span: (span.start_s, span.place, span.kind)))
        self.noticed_s = dict(_noticed(air)) if air else {}

        # Every change of the air, in order of time.
        times_s = np.concatenate([[], *(each.times_s for each in breathed)])
        order = np.argsort(times_s, kind="stable")
        self.times_s: Floats = times_s[order]
        self.series = np.repeat(np.arange(len(breathed)), [len(each.times_s) for each in breathed])[order]
        self.effects: Floats = np.concatenate([np.zeros((3, 0)), *effects], axis=1)[:, order]
        covered = [
            (n, space) for n, each in enumerate(breathed) for space in topology.parts.get(each.place, ())
        ]
        self.covered = np.array(covered, np.int64).reshape(-1, 2).T


truth_of = lru_cache(maxsize=8)(Truth)


class Surroundings:
    """For each space, the extinction and the toxic and heat dose each second, as time goes on."""

    def __init__(self, truth: Truth, spaces: int) -> None:
        self._truth, self._next = truth, 0
        self._by_series = np.zeros((3, truth.series.max(initial=0) + 1))
        self._by_space = np.zeros((3, spaces))

    def at(self, time_s: float) -> Floats | None:
        """None while there is no air to know of. Times must not fall."""
        truth = self._truth
        first, self._next = self._next, int(truth.times_s.searchsorted(time_s, "right"))
        if first < self._next:
            self._by_series[:, truth.series[first : self._next]] = truth.effects[:, first : self._next]
            self._by_space[:] = 0
            for by_space, by_series in zip(self._by_space, self._by_series, strict=True):
                np.maximum.at(by_space, truth.covered[1], by_series[truth.covered[0]])
        return self._by_space if self._next else None


def _row_times(air: Air) -> Floats:
    """A row counts from the first whole second after the row before, which errs toward the hazard."""
    return np.maximum(np.arange(len(air.layer_m)) * air.step_s - (air.step_s - 1), 0)


def _modelled(air: Air, limits: Tenability) -> Iterator[_Breathed]:
    times_s = _row_times(air)
    for place, compartments in air.compartments().items():
        yield _Breathed(place, times_s, air.at(compartments, limits.head_height_m), may_clear=False)


def _noticed(air: Air) -> Iterator[tuple[str, float]]:
    for place, compartments in air.compartments().items():
        if (seen := air.at(compartments, None)[:, SMOKE] > NOTICED_PER_M).any():
            yield place, float(seen.argmax() * air.step_s)


def _by_place(readings: Iterable[Reading], topology: Topology) -> dict[str, dict[Sensor, list[Reading]]]:
    by_sensor: dict[Sensor, list[Reading]] = {}
    for reading in readings:
        if not is_fault(reading):
            by_sensor.setdefault(reading.sensor, []).append(reading)
    found: dict[str, dict[Sensor, list[Reading]]] = {}
    for sensor, own in by_sensor.items():
        for place in sensor.places:
            found.setdefault(topology.site.place(place), {})[sensor] = own
    return found


def _logged(readings: Iterable[Reading], topology: Topology, limits: Tenability) -> Iterator[_Breathed]:
    """The worst of the sensors at head height or, for a quantity that has none there, of them all."""

    def at_head(sensor: Sensor) -> bool:
        return abs((sensor.height_mm or inf) / 1000 - limits.head_height_m) <= _NEAR_HEAD_M

    for place, sensors in _by_place(readings, topology).items():
        best = {sensor.quantity for sensor in sensors if at_head(sensor)}
        used = {
            sensor: np.array([(max(each.time_ms, 0) / 1000, each.value) for each in own]).T
            for sensor, own in sensors.items()
            if sensor.quantity in MEASURED and (at_head(sensor) or sensor.quantity not in best)
        }
        if used:
            times_s = np.unique(np.concatenate([own_s for own_s, _ in used.values()]))
            air = np.tile(CLEAN, (len(times_s), 1))
            for sensor, (own_s, values) in used.items():
                latest, column = own_s.searchsorted(times_s, "right") - 1, MEASURED[sensor.quantity]
                shown = np.where(latest >= 0, from_reading(column, values)[latest], 0)
                air[:, column] = np.maximum(air[:, column], shown)
            yield _Breathed(place, times_s, air, may_clear=True)


def _untenable(breathed: _Breathed, effects: Floats, limits: Tenability) -> Iterator[Span]:
    place, times_s = breathed.place, breathed.times_s
    doses = np.cumsum(effects[1:] * np.diff(times_s, append=times_s[-1]), axis=1)
    hot = (breathed.air[:, HEAT] > limits.temperature_c) | (doses[1] >= limits.dose)
    if hot.any():  # Sensors that have been through a fire cannot show that it is over.
        yield Span(place, "fire", times_s.item(hot.argmax()))
    foul = (effects[0] > VISIBILITY_FACTOR / limits.visibility_m) | (doses[0] >= limits.dose)
    if not breathed.may_clear or hot.any():
        foul = np.maximum.accumulate(foul)
    yield from _while(place, "smoke", times_s, foul)


def _while(place: str, kind: SensedKind, times_s: Floats, bad: NDArray[np.bool_]) -> Iterator[Span]:
    turns = [*times_s[np.flatnonzero(np.diff(bad, prepend=False))].tolist(), inf]
    span = None
    for start_s, clear_s in zip(turns[::2], turns[1::2], strict=False):
        if span and start_s > span.end_s:
            yield span
            span = None
        span = Span(place, kind, span.start_s if span else start_s, clear_s + CLEAR_FOR_S)
    if span:
        yield span


def _signalled(readings: Iterable[Reading], topology: Topology) -> Iterator[Span]:
    """Blocked places, and alarms where nothing measures the air: there an alarm is all that is known."""
    for place, sensors in _by_place(readings, topology).items():
        quantities = {sensor.quantity for sensor in sensors}
        measured = {"fire": "temperature" in quantities, "smoke": "smoke" in quantities, "blocked": False}
        for sensor, own in sensors.items():
            meaning = QUANTITIES[sensor.quantity]
            for kind, _ in meaning.weights if meaning.is_contact else ():
                on = np.array([(each.value or 0) > 0 and not measured[kind] for each in own])
                times_s = np.array([max(each.time_ms, 0) / 1000 for each in own])
                yield from _while(place, kind, times_s, np.maximum.accumulate(on) if meaning.is_alarm else on)
