"""Where people with no route should wait: where they are, unless somewhere near is better and has room."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import Final

from safecore.model.observation import MILLI, Occupant
from safecore.model.parameters import HORIZON_MS, REFUGE_WITHIN_MM, SMALLEST_REFUGE_CM2
from safecore.proved.gate import exclusion_mask
from safecore.routing.costs import CLOSED
from safecore.routing.queues import Arcs
from safecore.routing.setting import Setting

# The evidence on a place, from the worst. Forecast times shift too often to move people by.
_IN_WARNING, _SMOKE_BEGINS, _BESIDE_A_HAZARD, _SENSORS_FAILED, _CLEAR = range(5)
_MOST_COMPARED: Final = 64


class Rooms:
    """How many people each place holds or expects, and where each person is already bound for."""

    def __init__(self, setting: Setting, bound_for: Mapping[Occupant, tuple[int, int]]) -> None:
        """`bound_for` gives the space that someone is in, and their refuge."""
        self._graph, self._crowd, self._bound_for = setting.graph, setting.crowd, bound_for
        self._people = Counter(self._crowd.tracked) | Counter(self._crowd.counted)
        for occupant, (space, refuge) in bound_for.items():
            self._people[self._graph.places[refuge]] += self._size(occupant, space)

    def give_up(self, occupant: Occupant) -> int | None:
        """Free the room that was kept for someone, and say where it was."""
        if occupant not in self._bound_for:
            return None
        space, refuge = self._bound_for[occupant]
        self._people[self._graph.places[refuge]] -= self._size(occupant, space)
        return refuge

    def keep(self, occupant: Occupant, space: int, refuge: int) -> bool:
        """Keep room at a refuge, if it has any."""
        place, size = self._graph.places[refuge], self._size(occupant, space)
        has_room = (self._people[place] + size) * MILLI <= self._graph.capacity[refuge]
        self._people[place] += size * has_room
        return has_room

    def _size(self, occupant: Occupant, space: int) -> int:
        return 1 if occupant.tracked else max(self._crowd.untracked(self._graph.places[space]), 1)


class Refuges:
    """For one zone and one need."""

    def __init__(self, setting: Setting, cost: Sequence[int], rooms: Rooms) -> None:
        graph, conditions = setting.graph, setting.conditions
        self._graph, self._closed, self._cost = graph, exclusion_mask(setting.world), cost
        self._conditions, self._outlook, self._rooms = conditions, setting.outlook, rooms
        spaces = setting.building.spaces
        self._unfit = {s.id for s in spaces if s.unoccupied or s.area_cm2 < SMALLEST_REFUGE_CM2}
        burning = (conditions.fire | conditions.smoke) & graph.arcs_at.keys()
        self._beside = {graph.places[graph.head[arc]] for place in burning for arc in graph.arcs_at[place]}
        self._any_marked = any(graph.refuge)
        self._options: dict[int, dict[int, Arcs]] = {}

    def way_for(self, occupant: Occupant, space: int) -> Arcs | None:
        """The way to where they should wait; None if no safe space is within reach."""
        if space not in self._options:
            self._options[space] = self._better_than(space)
        options, earlier = self._options[space], self._rooms.give_up(occupant)
        if earlier is not None and earlier in options and self._rooms.keep(occupant, space, earlier):
            return options[earlier]
        for refuge, arcs in options.items():
            is_later = self._closed[space] or self._left_ms(refuge) >= self._left_ms(space)
            if is_later and self._is_fit(refuge) and self._rooms.keep(occupant, space, refuge):
                return arcs
        if not self._closed[space]:
            return ()
        # Anywhere safe is better than a hazard, however full.
        return options[max(options, key=self._is_fit)] if options else None

    def _better_than(self, space: int) -> dict[int, Arcs]:
        """The spaces worth moving to, and the way to each: the best first, and of equals the nearest."""
        if self._closed[space]:
            options = list(self._nearby(space, _IN_WARNING))
        else:
            own = evidence, _ = self._worth(space)
            if own == (_CLEAR, self._any_marked):
                return {}
            # The way may lead past a hazard's door, which takes a moment, but into no worse air.
            nearby = self._nearby(space, min(evidence, _BESIDE_A_HAZARD))
            options = [(other, arcs) for other, arcs in nearby if self._worth(other) > own]
        return dict(sorted(options, key=lambda option: self._worth(option[0]), reverse=True))

    def _worth(self, space: int) -> tuple[int, bool]:
        """The evidence on it, and whether it is marked as a refuge."""
        place, conditions = self._graph.places[space], self._conditions
        if place in conditions.warning:
            evidence = _IN_WARNING
        elif place in self._outlook.begun:
            evidence = _SMOKE_BEGINS
        elif place in self._beside:
            evidence = _BESIDE_A_HAZARD
        else:
            evidence = _SENSORS_FAILED if place in conditions.unknown else _CLEAR
        return evidence, self._graph.refuge[space]

    def _left_ms(self, space: int) -> int:
        return min(self._outlook.left_ms.get(self._graph.places[space], HORIZON_MS), HORIZON_MS)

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
