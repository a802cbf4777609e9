"""Threats as deadlines: a place costs nothing extra to those who will be past it in time."""

from collections import Counter
from collections.abc import Iterable
from typing import Final

from safecore.model.capacity import speed_mm_per_s
from safecore.model.graph import Graph
from safecore.model.observation import MILLI
from safecore.model.parameters import HORIZON_MS, MOST_DETOUR_MS
from safecore.model.quantities import UNREACHED
from safecore.routing.outlook import Outlook

_TOLERANCE_MS: Final = 2_000
_SPEED: Final = speed_mm_per_s(steps=False)


class Deadlines:
    """The threatened places of one zone, and the lateness that entering each is priced at.

    It starts at the lateness of someone who steps in as soon as people start, and meets no queue.
    """

    def __init__(self, graph: Graph, outlook: Outlook) -> None:
        self._graph, self._weight, left_ms = graph, outlook.lateness_weight, outlook.left_ms
        near = (
            place for place in sorted(left_ms.keys() & graph.arcs_at.keys()) if left_ms[place] < HORIZON_MS
        )
        self._left_ms = {place: left_ms[place] - outlook.margin_ms for place in near}
        self._entering = {place: _entering(graph, place) for place in self._left_ms}
        self._priced_ms = dict.fromkeys(self._left_ms, 0)
        # By arc: the threatened place that it takes someone past, and until when its price is right.
        latest_first = sorted(self._left_ms, key=self._left_ms.__getitem__, reverse=True)
        self.passes = {arc ^ 1: place for place in latest_first for arc in self._entering[place]}
        self.priced_until_ms = [UNREACHED] * len(graph.head) if self._left_ms else []
        self.tolls = Counter[int]()  # By arc.
        for place, arcs in self._entering.items():
            walk_ms = max(map(graph.length_mm.__getitem__, arcs), default=0) * MILLI // _SPEED
            self._raise(place, walk_ms)

    def __bool__(self) -> bool:
        return bool(self._left_ms)

    def is_in_time(self, arcs: Iterable[int]) -> bool:
        graph, walk_ms = self._graph, 0
        for step, arc in enumerate(arcs):
            walk_ms += graph.length_mm[arc] * MILLI // speed_mm_per_s(graph.steps[arc])
            if step and arc in self.passes and walk_ms > self._left_ms[self.passes[arc]]:
                return False
        return True

    def reprice(self, place: str, passed_ms: int, cost: list[int]) -> None:
        """Make a place as dear as it is for someone who would be past it only then."""
        toll = self._raise(place, passed_ms)
        for arc in self._entering[place]:
            cost[arc] += toll

    def _raise(self, place: str, passed_ms: int) -> int:
        most_ms = MOST_DETOUR_MS // self._weight
        left_ms, before_ms = self._left_ms[place], self._priced_ms[place]
        priced_ms = self._priced_ms[place] = max(min(passed_ms - left_ms, most_ms), before_ms)
        # Prices rise by ever larger steps, since each one means finding everyone's way again.
        next_ms = priced_ms + max(_TOLERANCE_MS, priced_ms // 3)
        for arc in self._entering[place]:
            if self.passes[arc ^ 1] == place:
                self.priced_until_ms[arc ^ 1] = left_ms + next_ms if next_ms < most_ms else UNREACHED
        if toll := self._weight * (priced_ms - before_ms) * _SPEED // MILLI:
            self.tolls.update(dict.fromkeys(self._entering[place], toll))
        return toll


def _entering(graph: Graph, place: str) -> list[int]:
    """The arcs into a space from other places, or both arcs of a link."""
    return [arc for arc in graph.arcs_at[place] if graph.places[graph.tail[arc]] != place]
