"""Cutting a log into cycles, and skipping those in which nothing can happen."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, Generic, Self, TypeVar

from safecore import Action, Observation, Outcome, Policy, Position, Reading, Sensor, cycle_at

if TYPE_CHECKING:
    from buildings import LogStream

Timed = TypeVar("Timed", Reading, Position, Action)

_time = attrgetter("time_ms")


class _Upcoming(Generic[Timed]):
    """Inputs in order of time, of which one batch is in memory."""

    def __init__(self, batches: Iterable[list[Timed]]) -> None:
        self._batches: Iterator[list[Timed]] = filter(None, batches)
        self._batch: list[Timed] = next(self._batches, [])
        self._next = 0
        self.taken = 0

    @property
    def next_ms(self) -> int | None:
        return self._batch[self._next].time_ms if self._batch else None

    def until(self, time_ms: int) -> tuple[Timed, ...]:
        due: list[Timed] = []
        while self._batch:
            end = bisect_right(self._batch, time_ms, self._next, key=_time)
            due += self._batch[self._next : end]
            self._next = end
            if end < len(self._batch):
                break
            self._batch, self._next = next(self._batches, []), 0
        self.taken += len(due)
        return tuple(due)


class Schedule:
    """The observations of a log. It ends after the last input and any rescue notice then pending."""

    def __init__(
        self,
        policy: Policy,
        readings: Iterable[Reading],
        positions: Iterable[Position] = (),
        sensors: Iterable[Sensor] = (),
        actions: Iterable[Action] = (),
    ) -> None:
        in_order = sorted(readings, key=_time)
        self._policy = policy
        self._readings, self._count = _Upcoming([in_order]), len(in_order)
        self._positions = _Upcoming([sorted(positions, key=_time)])
        self._actions = _Upcoming([sorted(actions, key=_time)])
        self._sensors = tuple(sensors)

    @classmethod
    def of_stream(cls, policy: Policy, log: "LogStream", positions: Iterable[Position] = ()) -> Self:
        """For a log of any length, whose readings are fetched as they fall due."""
        schedule = cls(policy, (), positions, log.sensors, log.actions)
        schedule._readings, schedule._count = _Upcoming(log.batches()), log.count
        return schedule

    @property
    def progress(self) -> tuple[int, int]:
        """How many readings have been given out, and how many there are."""
        return min(self._readings.taken, self._count), self._count

    def after(self, outcome: Outcome | None) -> Observation | None:
        """The cycle that follows the one with this outcome; None for the outcome gives the first."""
        upcoming = (self._readings.next_ms, self._positions.next_ms, self._actions.next_ms)
        times = [cycle_at(time_ms, self._policy) for time_ms in upcoming if time_ms is not None]
        if outcome and outcome.next_ms is not None and (times or outcome.rescue_pending):
            times.append(outcome.next_ms)
        if not times:
            return None
        now = min(times)
        readings = self._readings.until(now)
        # Before the log begins, its sensors are not silent.
        sensors = self._sensors if 0 < len(readings) == self._readings.taken else ()
        return Observation(now, readings, self._positions.until(now), self._actions.until(now), sensors)
