"""The readings that reach the core: the fire, seen late, noisily or not at all."""

from bisect import bisect_right
from dataclasses import replace
from typing import Final

import numpy as np

from safecore import MICRO, Reading, Sensor
from sim.layout import Floats, Ints, Layout
from sim.scenario.chance import stream
from sim.scenario.definition import Scenario

_ANALOGUE: Final = {"temperature": "C", "smoke": "index", "co2": "ppm"}
_LARGEST: Final = 0.999_999  # Of a smoke index; 1 would be an infinite extinction.


def _reading(time_ms: int, sensor: Sensor, value: int) -> Reading:
    return Reading(time_ms, sensor, value, f"{value / MICRO:.10g}")


class Sensors:
    """Modelled sensors report when their value changes, and often enough not to count as silent."""

    def __init__(self, scenario: Scenario, layout: Layout) -> None:
        self._fire, self._sensing = scenario.fire, scenario.sensing
        self._delay_ms = round(self._sensing.delay_s * 1000)
        self._heartbeat_ms = scenario.policy.silence_ms // 2
        self._noise, self._density = stream(scenario.seed, "noise"), stream(scenario.seed, "density")
        self._times = [reading.time_ms for reading in self._fire.logged]
        self._next = 0
        self._reported = np.full(len(self._fire.modelled), -1)
        self._reported_ms = np.zeros(len(self._fire.modelled), np.int64)

        logged = {reading.sensor.id: reading.sensor for reading in self._fire.logged}
        if self._sensing.noise:
            logged = {name: self._in_plain_unit(sensor) for name, sensor in logged.items()}
        self._logged = logged
        self.all = (*logged.values(), *self._fire.modelled)
        order = stream(scenario.seed, "failure").permutation(len(self.all))
        self._failing = {self.all[n].id for n in order[: round(self._sensing.failure_share * len(order))]}

        self._whole = np.array(layout.whole)
        self._layout = layout
        self._counters: dict[int, Sensor] = {}
        self._counted = np.zeros(len(layout.ids), np.int64)

    @staticmethod
    def _in_plain_unit(sensor: Sensor) -> Sensor:
        return replace(sensor, unit=_ANALOGUE.get(sensor.quantity, sensor.unit))

    def read(self, time_ms: int) -> list[Reading]:
        """What has arrived since the last call."""
        readings = [*self._from_log(time_ms), *self._from_model(time_ms)]
        failed_ms = self._sensing.failure_time_s * 1000
        return [r for r in readings if r.sensor.id not in self._failing or max(r.time_ms, 0) < failed_ms]

    def _from_log(self, time_ms: int) -> list[Reading]:
        first, self._next = self._next, bisect_right(self._times, time_ms - self._delay_ms)
        readings = list(self._fire.logged[first : self._next])
        if self._delay_ms:
            readings = [replace(reading, time_ms=reading.time_ms + self._delay_ms) for reading in readings]
        if self._sensing.noise:
            readings = list(map(self._disturb, readings, self._factors(len(readings))))
        return readings

    def _disturb(self, reading: Reading, factor: float) -> Reading:
        sensor = self._logged[reading.sensor.id]
        if reading.value is None or sensor.quantity not in _ANALOGUE:
            return replace(reading, sensor=sensor)
        return _reading(reading.time_ms, sensor, round(reading.value * factor))

    def _factors(self, count: int) -> Floats:
        return np.maximum(self._noise.normal(1, self._sensing.noise, count), 0)

    def _from_model(self, time_ms: int) -> list[Reading]:
        if not self._fire.modelled:
            return []
        values = self._fire.row(time_ms - self._delay_ms).astype(np.int64)
        if self._sensing.noise:
            values = (values * self._factors(len(values))).astype(np.int64)
        due = np.flatnonzero((values != self._reported) | (time_ms - self._reported_ms >= self._heartbeat_ms))
        self._reported, self._reported_ms[due] = values, time_ms
        return [
            _reading(time_ms, self._fire.modelled[n], value)
            for n, value in zip(due.tolist(), values[due].tolist(), strict=True)
        ]

    def count(self, time_ms: int, spaces: Ints) -> list[Reading]:
        """Noisy headcounts. Every space draws in every cycle, so paired runs get the same noise."""
        if not self._sensing.density_noise:
            return []
        people = np.bincount(self._whole[spaces], minlength=len(self._whole))
        people[0] = 0
        factors = np.maximum(self._density.normal(1, self._sensing.density_noise, len(people)), 0)
        counted = (people * factors * 100).round().astype(np.int64) * (MICRO // 100)
        due = np.flatnonzero(counted != self._counted).tolist()
        self._counted = counted
        for space in due:
            if space not in self._counters:
                place = self._layout.places[space]
                self._counters[space] = Sensor(f"{place}:counter", "headcount", (place,), "people")
        return [_reading(time_ms, self._counters[space], int(counted[space])) for space in due]


class Visibility:
    """The true extinction coefficient in each space, per metre."""

    def __init__(self, scenario: Scenario, layout: Layout) -> None:
        self._fire, self._layout = scenario.fire, layout
        self._logged = [r for r in self._fire.logged if r.sensor.quantity == "smoke" and r.value is not None]
        self._next = 0
        logged = {reading.sensor.id: reading.sensor for reading in self._logged}
        modelled = self._fire.modelled
        self._column = {name: len(modelled) + n for n, name in enumerate(logged)}
        self._values = np.zeros(len(modelled) + len(logged))
        covered = [
            (column, space)
            for column, sensor in enumerate((*modelled, *logged.values()))
            if sensor.quantity == "smoke"
            for place in sensor.places
            for space in layout.parts.get(layout.site.place(place), ())
        ]
        self._columns, self._spaces = np.array(covered, np.int64).reshape(-1, 2).T

    def extinction(self, time_ms: int) -> Floats | None:
        """None if there is no smoke to know of. Times must not fall."""
        if not len(self._columns):
            return None
        self._values[: len(self._fire.modelled)] = self._fire.row(time_ms)
        while self._next < len(self._logged) and self._logged[self._next].time_ms <= time_ms:
            reading = self._logged[self._next]
            self._values[self._column[reading.sensor.id]] = reading.value
            self._next += 1
        index = np.zeros(len(self._layout.ids))
        np.maximum.at(index, self._spaces, self._values[self._columns] / MICRO)
        extinction: Floats = -np.log1p(-np.minimum(index, _LARGEST))
        return extinction
