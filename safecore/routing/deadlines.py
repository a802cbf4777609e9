"""Threats as deadlines: a place costs nothing extra to those who will be past it in time."""

from collections import Counter
from collections.abc import Mapping
from typing import Final

from safecore.model.capacity import speed_mm_per_s
from safecore.model.graph import Graph
from safecore.model.observation import MILLI
from safecore.model.parameters import HORIZON_MS, LATENESS_WEIGHT, MOST_LATENESS_MS

_TOLERANCE_MS: Final = 2_000
_SPEED: Final = speed_mm_per_s(steps=False)


class Deadlines:
    """The threatened places of one zone, and the lateness that entering each is priced at."""

    def __init__(self, graph: Graph, left_ms: Mapping[str, int]) -> None:
        self._graph = graph
        self._left_ms = {
            place: left_ms[place]
            for place in sorted(left_ms.keys() & graph.arcs_at.keys())
            if left_ms[place] < HORIZON_MS
        }
        self._priced_ms: dict[str, int] = {}
        self.leaving: dict[int, str] = {}  # By arc: the threatened place that it takes someone past.
        for place in sorted(self._left_ms, key=self._left_ms.__getitem__, reverse=True):
            self.leaving.update((arc ^ 1, place) for arc in self._entering(place))

    def __bool__(self) -> bool:
        return bool(self._left_ms)

    def least_tolls(self) -> Counter[int]:
        """The toll on each arc for someone who starts along it now, and meets no queue."""
        tolls = Counter[int]()
        for place in self._left_ms:
            entering = self._entering(place)
            walk_ms = max(map(self._graph.length_mm.__getitem__, entering), default=0) * MILLI // _SPEED
            if toll := self._raise(place, self._lateness(place, walk_ms)):
                tolls.update(dict.fromkeys(entering, toll))
        return tolls

    def afresh(self) -> "Deadlines":
        """The same deadlines at their least tolls, for the next group to be booked."""
        deadlines = Deadlines(self._graph, self._left_ms)
        deadlines.least_tolls()
        return deadlines

    def is_underpriced(self, place: str, passed_ms: int) -> bool:
        return self._lateness(place, passed_ms) > self._priced_ms.get(place, 0) + _TOLERANCE_MS

    def reprice(self, place: str, passed_ms: int, cost: list[int]) -> None:
        """Make a place as dear as it is for someone who would be past it only then."""
        if toll := self._raise(place, self._lateness(place, passed_ms)):
            for arc in self._entering(place):
                cost[arc] += toll

    def _lateness(self, place: str, passed_ms: int) -> int:
        return min(passed_ms - self._left_ms[place], MOST_LATENESS_MS)

    def _raise(self, place: str, lateness_ms: int) -> int:
        rise_ms = max(lateness_ms - self._priced_ms.get(place, 0), 0)
        self._priced_ms[place] = self._priced_ms.get(place, 0) + rise_ms
        return LATENESS_WEIGHT * rise_ms * _SPEED // MILLI

    def _entering(self, place: str) -> list[int]:
        graph = self._graph
        if place not in graph.parts:
            return list(graph.arcs_at[place])
        return [arc for arc in graph.arcs_at[place] if graph.places[graph.tail[arc]] != place]
