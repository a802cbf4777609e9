"""Cutting a log into cycles, and skipping those in which nothing can happen."""

from bisect import bisect_right
from collections.abc import Iterable
from operator import attrgetter

from safecore import Observation, Outcome, Policy, Position, Reading, Sensor, cycle_at

_time = attrgetter("time_ms")


class Schedule:
    """The observations of a log. It ends after the last input and any rescue notice then pending."""

    def __init__(
        self,
        policy: Policy,
        readings: Iterable[Reading],
        positions: Iterable[Position] = (),
        sensors: Iterable[Sensor] = (),
    ) -> None:
        self._policy = policy
        self._readings = sorted(readings, key=_time)
        self._positions = sorted(positions, key=_time)
        self._sensors = tuple(sensors)
        self._next_reading = self._next_position = 0

    @property
    def progress(self) -> tuple[int, int]:
        """How many readings have been given out, and how many there are."""
        return self._next_reading, len(self._readings)

    def after(self, outcome: Outcome | None) -> Observation | None:
        """The cycle that follows the one with this outcome; None for the outcome gives the first."""
        reading, position = self._next_reading, self._next_position
        upcoming: list[Reading | Position] = [
            *self._readings[reading : reading + 1],
            *self._positions[position : position + 1],
        ]
        times = [cycle_at(item.time_ms, self._policy) for item in upcoming]
        if outcome and outcome.next_ms is not None and (times or outcome.rescue_pending):
            times.append(outcome.next_ms)
        if not times:
            return None
        now = min(times)
        self._next_reading = bisect_right(self._readings, now, reading, key=_time)
        self._next_position = bisect_right(self._positions, now, position, key=_time)
        return Observation(
            now,
            readings=tuple(self._readings[reading : self._next_reading]),
            positions=tuple(self._positions[position : self._next_position]),
            # Before the log begins, its sensors are not silent.
            sensors=self._sensors if reading == 0 < self._next_reading else (),
        )
