"""Capacity coordination: people are booked through doors and stairs at the rate that each passes them.

A deadline rises in steps. Under each, people take their cheapest route, nearest first, for as long as
every link on it can still pass them in time. A link that cannot is full, and costs the time until its
queue has gone, which sends the next batch another way if that gets them out sooner. Only costs change.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from heapq import heappop, heappush
from itertools import chain
from typing import Final, NamedTuple, TypeVar

from safecore.model.capacity import link_flow, speed_mm_per_s
from safecore.model.graph import Graph
from safecore.model.observation import MILLI
from safecore.model.quantities import MICRO
from safecore.routing.costs import CLOSED
from safecore.routing.paths import cheapest_ways

Arcs = tuple[int, ...]
Traveller = TypeVar("Traveller")

_NEARBY_MS: Final = 60_000
_LEAST_RISE_MS: Final = 1_000
_LEAST_RISE_SHARE: Final = 40  # The last deadline overshoots by at most one part in this many.


class Booking(NamedTuple):
    people: int
    arcs: Arcs


class _Ways(NamedTuple):
    """The cheapest way from each space under one deadline."""

    cost: list[int]  # By arc, with the tolls of full links.
    next_arc: list[int]
    walk_ms: list[int]
    order: list[int]


class Queues:
    """The queues of one zone, for one round of planning. Times are from now."""

    def __init__(self, graph: Graph, bookings: Iterable[Booking]) -> None:
        self.graph = graph
        self._bookings = list(bookings)
        self._walk_ms = [
            length_mm * MILLI // speed_mm_per_s(steps)
            for length_mm, steps in zip(graph.length_mm, graph.steps, strict=True)
        ]
        self._headway_ms = [MILLI * MICRO // flow for flow in map(link_flow, graph.width_mm, graph.steps)]
        # By arc: when the next person could be through it, as now and as frozen for the batch.
        self._free_ms: list[int] = []
        self._frozen_ms: list[int] = []
        self._leaving: Sequence[Sequence[int]] = ()

    def expected_queue(self, arcs: Arcs) -> tuple[int, str | None]:
        """The wait on a route in this batch, and the link where it arises."""
        walk_ms, frozen_ms = self._walk_ms, self._frozen_ms
        arrival_ms, wait_ms, where = 0, 0, None
        for arc in arcs:
            arrival_ms += walk_ms[arc]
            if frozen_ms[arc] > arrival_ms + wait_ms:
                wait_ms, where = frozen_ms[arc] - arrival_ms, self.graph.link_ids[arc]
        return wait_ms, where

    def book(
        self,
        cost: list[int],
        waiting: dict[int, list[tuple[int, Traveller]]],
        freeze: Callable[[list[int]], None],
        route: Callable[[Traveller], Arcs],
    ) -> None:
        """Route everyone who waits (by space, each with a number of people) and who has a way out.

        `freeze` is given the costs of each batch, before `route` is asked for its travellers.
        """
        self._free_ms = [0] * len(cost)
        self._leaving = self._without_empty_dead_ends(waiting)
        nearest = self._ways(cost, CLOSED)
        waiting = {space: queue[::-1] for space, queue in waiting.items() if nearest.next_arc[space] >= 0}
        if not waiting:
            return
        walks_ms = [nearest.walk_ms[space] for space in waiting]
        self._count_backlog(2 * max(walks_ms) + _NEARBY_MS)
        captive = self._captives(cost, nearest, waiting)
        people = sum(count for queue in waiting.values() for count, _ in queue)
        exits = [arc ^ 1 for arc in self.graph.leaving[0] if cost[arc ^ 1] < CLOSED]
        flow_per_ks = sum(MILLI**2 // self._headway_ms[arc] for arc in exits)
        deadline_ms, idle_rise_ms = min(walks_ms), 0
        while waiting:
            # Rise by less than those left must need even through every exit, so as never to overshoot.
            rise_ms = min(people * MILLI**2 // (2 * flow_per_ks + 1), deadline_ms // 2)
            rise_ms = max(rise_ms, idle_rise_ms, deadline_ms // _LEAST_RISE_SHARE, _LEAST_RISE_MS)
            deadline_ms += rise_ms
            idle_rise_ms = min(2 * rise_ms, deadline_ms // 8)  # Unless someone is booked under this one.
            if not people:
                deadline_ms = max(deadline_ms, *walks_ms)
            ways, untolled = nearest, True
            while True:
                # Near before far, and of those who divert, first those who lose least by it.
                turn = sorted(
                    (space not in captive, 2 * ways.walk_ms[space] - nearest.walk_ms[space], space)
                    for space in waiting
                    if ways.walk_ms[space] <= deadline_ms
                )
                late: set[int] = set()
                frozen = False
                for _, _, space in turn:
                    queue = waiting[space]
                    while queue and self._in_time(ways, space, deadline_ms, late):
                        if not frozen:
                            self._frozen_ms, frozen = self._free_ms.copy(), True
                            idle_rise_ms = 0
                            freeze(ways.cost)
                        count, traveller = queue.pop()
                        self._reserve(Booking(count, route(traveller)))
                        people -= count
                    if not queue:
                        del waiting[space]
                if not late or not (frozen or untolled):
                    break
                ways, untolled = self._ways(cost, deadline_ms), False

    def _without_empty_dead_ends(self, occupied: Iterable[int]) -> list[list[int]]:
        head, way_out = self.graph.head, self.graph.skeleton.way_out
        needed = [not doors for doors in way_out]
        for space in occupied:
            while not needed[space]:
                needed[space], space = True, head[way_out[space][0]]
        return [
            [arc for arc in arcs if needed[head[arc]]] if kept else []
            for arcs, kept in zip(self.graph.leaving, needed, strict=True)
        ]

    def _ways(self, cost: list[int], deadline_ms: int) -> _Ways:
        """Dijkstra from outdoors. Whether a link is full depends on the walk that is left after it."""
        head, leaving, arc_ms, free_ms = self.graph.head, self._leaving, self._walk_ms, self._free_ms
        spaces, speed = len(leaving), speed_mm_per_s(steps=False)
        ways = tolled, next_arc, walk_ms, order = _Ways(cost.copy(), [-1] * spaces, [0] * spaces, [])
        distance = [0] + [CLOSED] * (spaces - 1)
        heap = [(0, 0)]
        while heap:
            so_far, space = heappop(heap)
            if so_far > distance[space]:
                continue
            order.append(space)
            rest_ms = walk_ms[space]
            for back in leaving[space]:
                arc, other = back ^ 1, head[back]
                if free_ms[arc] and free_ms[arc] + rest_ms > deadline_ms:
                    tolled[arc] += (free_ms[arc] + rest_ms) * speed // MILLI
                if (total := so_far + tolled[arc]) < distance[other]:
                    distance[other], next_arc[other], walk_ms[other] = total, arc, rest_ms + arc_ms[arc]
                    if len(leaving[other]) > 1:
                        heappush(heap, (total, other))
                    else:
                        order.append(other)
        return ways

    def _count_backlog(self, horizon_ms: int) -> None:
        """Start each link with its earlier bookings, but for those too far off to matter."""
        ahead = [b for b in self._bookings if sum(map(self._walk_ms.__getitem__, b.arcs)) <= horizon_ms]
        load = Counter(chain.from_iterable(arcs for people, arcs in ahead if people == 1))
        for people, arcs in ahead:
            if people > 1:
                load.update(dict.fromkeys(arcs, people))
        for arc, people in load.items():
            self._free_ms[arc] = self._walk_ms[arc] + people * self._headway_ms[arc]

    def _captives(
        self, cost: list[int], ways: _Ways, waiting: dict[int, list[tuple[int, Traveller]]]
    ) -> set[int]:
        """The spaces with no way round the worst queues. Their people go first, since others can divert."""
        head, load = self.graph.head, [0] * len(ways.next_arc)
        for space, queue in waiting.items():
            load[space] = sum(count for count, _ in queue)
        busy_ms = {}
        for space in reversed(ways.order[1:]):
            arc = ways.next_arc[space]
            load[head[arc]] += load[space]
            busy_ms[arc] = load[space] * self._headway_ms[arc]
        worst_ms = max(busy_ms.values())
        without = cost.copy()
        for arc, time_ms in busy_ms.items():
            if 4 * time_ms > 3 * worst_ms:
                without[arc] = CLOSED
        others = cheapest_ways(self.graph, without, [0])
        return {space for space in waiting if not others.reaches(space)}

    def _in_time(self, ways: _Ways, space: int, deadline_ms: int, late: set[int]) -> bool:
        """Whether no link on the way from a space is full. Spaces found to be late are added to `late`."""
        head, next_arc, walk_ms, free_ms = self.graph.head, ways.next_arc, ways.walk_ms, self._free_ms
        walked = []
        while space and space not in late:
            walked.append(space)
            arc = next_arc[space]
            space = head[arc]
            if free_ms[arc] + walk_ms[space] > deadline_ms:
                break
        else:
            if not space:
                return True
        late.update(walked)
        return False

    def _reserve(self, booking: Booking) -> None:
        people, arcs = booking
        if people:
            self._bookings.append(booking)
            free_ms, headway_ms, walk_ms = self._free_ms, self._headway_ms, self._walk_ms
            arrival_ms = 0
            for arc in arcs:
                arrival_ms += walk_ms[arc]
                time_ms = free_ms[arc]
                free_ms[arc] = (time_ms if time_ms > arrival_ms else arrival_ms) + people * headway_ms[arc]
