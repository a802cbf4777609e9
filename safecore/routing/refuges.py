"""Where people with no route should wait: where they are, unless somewhere near is better and has room."""

from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import Final

from safecore.model.observation import MILLI
from safecore.model.parameters import HORIZON_MS, REFUGE_GAIN_MS, REFUGE_WITHIN_MM, SMALLEST_REFUGE_CM2
from safecore.proved.gate import exclusion_mask
from safecore.routing.costs import CLOSED
from safecore.routing.queues import Arcs
from safecore.routing.setting import Setting

# How long a place should last, in steps of the gain that is worth a move. Each of these is its own step.
_IN_WARNING: Final = -1
_BESIDE_A_HAZARD: Final = HORIZON_MS // REFUGE_GAIN_MS
_IN_DOUBT: Final = _BESIDE_A_HAZARD + 1
_CLEAR: Final = _IN_DOUBT + 1
_MOST_COMPARED: Final = 64


class Refuges:
    """For one zone and one need. `present` counts, by place, the people there or on their way there."""

    def __init__(
        self,
        setting: Setting,
        cost: Sequence[int],
        present: Counter[str],
    ) -> None:
        graph, conditions = setting.graph, setting.conditions
        self._graph, self._closed, self._cost = graph, exclusion_mask(setting.world), cost
        self._conditions, self._outlook, self._present = conditions, setting.outlook, present
        spaces = setting.building.spaces
        self._unfit = {s.id for s in spaces if s.unoccupied or s.area_cm2 < SMALLEST_REFUGE_CM2}
        burning = (conditions.fire | conditions.smoke) & graph.arcs_at.keys()
        self._beside = {graph.places[graph.head[arc]] for place in burning for arc in graph.arcs_at[place]}
        self._any_marked = any(graph.refuge)
        self._options: dict[int, list[tuple[int, Arcs]]] = {}

    def way_from(self, space: int, people: int) -> Arcs | None:
        """The way to the place to wait, where room is now kept; None if no safe space is within reach."""
        if space not in self._options:
            self._options[space] = self._better_than(space)
        graph, options = self._graph, self._options[space]
        for refuge, arcs in options:
            place = graph.places[refuge]
            if self._is_fit(refuge) and (self._present[place] + people) * MILLI <= graph.capacity[refuge]:
                self._present[place] += people
                return arcs
        if not self._closed[space]:
            return ()
        # Anywhere safe is better than a hazard, however full.
        return max(options, key=lambda option: self._is_fit(option[0]))[1] if options else None

    def _better_than(self, space: int) -> list[tuple[int, Arcs]]:
        """The spaces worth moving to, and the way to each: the best first, and of equals the nearest."""
        if self._closed[space]:
            options = list(self._nearby(space, _IN_WARNING))
        else:
            own = lasts, _ = self._worth(space)
            if own == (_CLEAR, self._any_marked):
                return []
            # The way may lead past a threat, which takes a moment, but into no warning that is avoidable.
            options = [(s, arcs) for s, arcs in self._nearby(space, min(lasts, 0)) if self._worth(s) > own]
        return sorted(options, key=lambda option: self._worth(option[0]), reverse=True)

    def _worth(self, space: int) -> tuple[int, bool]:
        """How long it should last on the evidence, and whether it is marked as a refuge."""
        place = self._graph.places[space]
        if place in self._conditions.warning:
            lasts = _IN_WARNING
        elif place in self._outlook.left_ms:
            lasts = min(max(self._outlook.left_ms[place], 0) // REFUGE_GAIN_MS, _BESIDE_A_HAZARD)
        elif place in self._beside:
            lasts = _BESIDE_A_HAZARD
        else:
            lasts = _IN_DOUBT if place in self._conditions.unknown else _CLEAR
        return lasts, self._graph.refuge[space]

    def _is_fit(self, space: int) -> bool:
        return self._unfit.isdisjoint((self._graph.ids[space], self._graph.places[space]))

    def _nearby(self, start: int, worst_passed: int) -> Iterator[tuple[int, Arcs]]:
        """The safe spaces near one, cheapest first. The walk counts from the first safe space."""
        graph, seen, found = self._graph, set[int](), 0
        heap: list[tuple[int, int, int, Arcs]] = [(0, start, 0, ())]
        while heap and found < _MOST_COMPARED:
            cost, space, walked_mm, arcs = heappop(heap)
            if space in seen:
                continue
            seen.add(space)
            if not self._closed[space]:
                if self._worth(space)[0] < worst_passed:
                    continue
                found += 1
                yield space, arcs
            for arc in graph.leaving[space]:
                further_mm = 0 if self._closed[space] else walked_mm + graph.length_mm[arc]
                if self._cost[arc] < CLOSED and further_mm <= REFUGE_WITHIN_MM:
                    heappush(heap, (cost + self._cost[arc], graph.head[arc], further_mm, (*arcs, arc)))
