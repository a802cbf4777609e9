"""The readings that reach the core: the fire, seen late, noisily or not at all."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Final

import numpy as np

from safecore import MICRO, Action, Reading, Sensor
from safecore.model.quantities import QUANTITIES
from sim.fire.detectors import installed
from sim.scenario.chance import failing, stream
from sim.scenario.definition import Scenario
from sim.topology import Floats, Ints, Topology

_MANY: Final = 1_000
_A_DAY_MS: Final = 86_400_000


def _is_analogue(sensor: Sensor) -> bool:
    return QUANTITIES[sensor.quantity].watches and not QUANTITIES[sensor.quantity].is_contact


def _reading(time_ms: int, sensor: Sensor, value: int) -> Reading:
    return Reading(time_ms, sensor, value, f"{value / MICRO:.10g}")


class Sensors:
    """Modelled sensors report when their value changes, and often enough not to count as silent."""

    def __init__(self, scenario: Scenario, topology: Topology) -> None:
        fire, self._sensing = scenario.fire, scenario.sensing
        self._delay_ms = round(self._sensing.delay_s * 1000)
        self._noise, self._density = stream(scenario.seed, "noise"), stream(scenario.seed, "density")
        self._log = sorted((*fire.logged, *fire.scripted), key=lambda reading: reading.time_ms)
        self._times = [reading.time_ms for reading in self._log]
        self._next = 0
        self._resets = deque(replace(each, time_ms=each.time_ms + self._delay_ms) for each in fire.resets)

        logged = {reading.sensor.id: reading.sensor for reading in self._log}
        if self._sensing.noise:
            logged = {name: self._in_plain_unit(sensor) for name, sensor in logged.items()}
        self._logged = logged
        self._modelled = modelled = installed(fire, topology)
        self._failing = failing(scenario, (*logged.values(), *modelled.sensors))
        self._placed = self._hushed() if len(modelled.sensors) > _MANY else modelled.sensors
        self._reported = np.full(len(self._placed), -1)
        self._reported_ms = np.zeros(len(self._placed), np.int64)
        self._analogue = np.array([_is_analogue(sensor) for sensor in self._placed], np.bool_)
        silences = [sensor.heartbeat_ms or scenario.policy.silence_ms for sensor in self._placed]
        self._repeat_ms = np.array(silences, np.int64) // 2
        self.all = (*logged.values(), *self._placed)

        self._whole = np.array(topology.whole)
        self._topology = topology
        self._counters: dict[int, Sensor] = {}
        self._counted = np.zeros(len(topology.ids), np.int64)

    def _hushed(self) -> tuple[Sensor, ...]:
        """Thousands of sound sensors in clean air would spend the run saying that they are there."""
        stirred = set(self._modelled.stirred.tolist())
        return tuple(
            sensor if n in stirred or sensor.id in self._failing else replace(sensor, heartbeat_ms=_A_DAY_MS)
            for n, sensor in enumerate(self._modelled.sensors)
        )

    @staticmethod
    def _in_plain_unit(sensor: Sensor) -> Sensor:
        return replace(sensor, unit=QUANTITIES[sensor.quantity].unit) if _is_analogue(sensor) else sensor

    def read(self, time_ms: int) -> list[Reading]:
        """What has arrived since the last call."""
        readings = [*self._from_log(time_ms), *self._from_model(time_ms)]
        failed_ms = self._sensing.failure_time_s * 1000
        return [r for r in readings if r.sensor.id not in self._failing or max(r.time_ms, 0) < failed_ms]

    def resets(self, time_ms: int) -> Iterator[Action]:
        """The panel's resets since the last call. They come as late as the readings that they follow."""
        while self._resets and self._resets[0].time_ms <= time_ms:
            yield self._resets.popleft()

    def _from_log(self, time_ms: int) -> list[Reading]:
        first, self._next = self._next, bisect_right(self._times, time_ms - self._delay_ms)
        readings = self._log[first : self._next]
        if self._delay_ms:
            readings = [replace(reading, time_ms=reading.time_ms + self._delay_ms) for reading in readings]
        if self._sensing.noise:
            readings = list(map(self._disturb, readings, self._factors(len(readings))))
        return readings

    def _disturb(self, reading: Reading, factor: float) -> Reading:
        sensor = self._logged[reading.sensor.id]
        if reading.value is None or not _is_analogue(sensor):
            return replace(reading, sensor=sensor)
        return _reading(reading.time_ms, sensor, round(reading.value * factor))

    def _factors(self, count: int) -> Floats:
        return np.maximum(self._noise.normal(1, self._sensing.noise, count), 0)

    def _from_model(self, time_ms: int) -> list[Reading]:
        sensors = self._placed
        if not sensors:
            return []
        values = self._modelled.values((time_ms - self._delay_ms) / 1000)
        if self._sensing.noise:
            values = (values * np.where(self._analogue, self._factors(len(values)), 1)).astype(np.int64)
        due = np.flatnonzero((values != self._reported) | (time_ms - self._reported_ms >= self._repeat_ms))
        self._reported, self._reported_ms[due] = values, time_ms
        return [
            _reading(time_ms, sensors[n], value)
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
                place = self._topology.places[space]
                self._counters[space] = Sensor(f"{place}:counter", "headcount", (place,), "people")
        return [_reading(time_ms, self._counters[space], int(counted[space])) for space in due]
