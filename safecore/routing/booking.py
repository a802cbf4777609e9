"""Capacity coordination: people are booked through doors and stairs at the rate that each passes them.

A target for being outdoors rises in steps. Under each, people take their cheapest route, nearest first,
for as long as every link on it can still pass them in time. A link that cannot is full, and costs the time
until its queue has gone, which sends the next batch another way if that gets them out sooner. A threatened
place likewise becomes dear once the next person would not be past it in time. Only costs change.
"""

from collections.abc import Callable, Iterable
from heapq import heappop, heappush
from typing import Final, Generic, NamedTuple, TypeVar

from safecore.model.capacity import speed_mm_per_s
from safecore.model.graph import Graph
from safecore.model.observation import MILLI
from safecore.routing.costs import CLOSED
from safecore.routing.deadlines import Deadlines
from safecore.routing.paths import cheapest_ways
from safecore.routing.queues import Arcs, Booking, Queues

Traveller = TypeVar("Traveller")

_NEARBY_MS: Final = 60_000
_LEAST_RISE_MS: Final = 1_000
_LEAST_RISE_SHARE: Final = 40  # The last target overshoots by at most one part in this many.


class _Ways(NamedTuple):
    """The cheapest way from each space under one target."""

    cost: list[int]  # By arc, with the tolls of full links.
    next_arc: list[int]
    walk_ms: list[int]
    order: list[int]
    late_ms: list[int]  # The walk that its lateness at threatened places is worth.


class Booker(Generic[Traveller]):
    """Books one group of people, given by space, each traveller with the number that they stand for.

    `freeze` is given the costs of each batch, before `route` is asked for its travellers.
    """

    def __init__(
        self,
        queues: Queues,
        deadlines: Deadlines,
        cost: list[int],
        waiting: dict[int, list[tuple[int, Traveller]]],
        freeze: Callable[[list[int]], None],
        route: Callable[[Traveller], Arcs],
    ) -> None:
        self._graph, self._queues, self._deadlines = queues.graph, queues, deadlines
        self._cost, self._freeze, self._route = cost.copy(), freeze, route
        self._leaving = _without_empty_dead_ends(queues.graph, waiting)
        self._nearest = self._ways(CLOSED)
        self._waiting = {s: queue[::-1] for s, queue in waiting.items() if self._nearest.next_arc[s] >= 0}
        self._people = sum(count for queue in self._waiting.values() for count, _ in queue)
        self._overdue: dict[str, int] = {}  # When the first who would be too late would pass each place.

    def book(self) -> None:
        """Route everyone who has a way out."""
        if not self._waiting:
            return
        walks_ms = [self._nearest.walk_ms[space] for space in self._waiting]
        self._queues.restart(2 * max(walks_ms) + _NEARBY_MS)
        captive = self._captives()
        exits = [arc ^ 1 for arc in self._graph.leaving[0] if self._cost[arc ^ 1] < CLOSED]
        flow_per_ks = sum(MILLI**2 // self._queues.headway_ms[arc] for arc in exits)
        target_ms, idle_rise_ms = min(walks_ms), 0
        while self._waiting:
            # Rise by less than those left must need even through every exit, so as never to overshoot.
            rise_ms = min(self._people * MILLI**2 // (2 * flow_per_ks + 1), target_ms // 2)
            rise_ms = max(rise_ms, idle_rise_ms, target_ms // _LEAST_RISE_SHARE, _LEAST_RISE_MS)
            target_ms += rise_ms
            longer_rise_ms = min(2 * rise_ms, target_ms // 8)
            if not self._people:
                target_ms = max(target_ms, *walks_ms)
            idle_rise_ms = 0 if self._book_under(target_ms, captive) else longer_rise_ms

    def _book_under(self, target_ms: int, captive: set[int]) -> bool:
        """Book batch after batch, until no way that is left meets the target. True if anyone was booked."""
        ways, anyone, is_repriced = self._nearest, False, False
        while True:
            booked, refused = self._book_batch(ways, target_ms, captive)
            anyone = anyone or booked
            if not (self._overdue or (refused and (booked or ways is self._nearest))):
                break
            while self._overdue:
                self._deadlines.reprice(*self._overdue.popitem(), self._cost)
                is_repriced = True
            ways = self._ways(target_ms)
        if is_repriced:
            self._nearest = self._ways(CLOSED)
        return anyone

    def _book_batch(self, ways: _Ways, target_ms: int, captive: set[int]) -> tuple[bool, bool]:
        """Whether anyone was booked along these ways, and whether any of them was full."""
        nearest_ms, least_late_ms = self._nearest.walk_ms, self._nearest.late_ms
        # Near before far, and of those who divert, first those who lose least by it.
        turns = sorted(
            (space not in captive, 2 * ways.walk_ms[space] - nearest_ms[space], space)
            for space in self._waiting
            if ways.walk_ms[space] + max(ways.late_ms[space] - least_late_ms[space], 0) <= target_ms
        )
        full: set[int] = set()
        booked = False
        for _, _, space in turns:
            queue = self._waiting[space]
            while (
                queue and self._has_room(ways, space, target_ms, full) and self._is_priced(ways, space, full)
            ):
                if not booked:
                    booked = True
                    self._queues.freeze()
                    self._freeze(ways.cost)
                count, traveller = queue.pop()
                self._queues.reserve(Booking(count, self._route(traveller)))
                self._people -= count
            if not queue:
                del self._waiting[space]
        return booked, bool(full)

    def _ways(self, target_ms: int) -> _Ways:
        """Dijkstra from outdoors. Whether a link is full depends on the walk that is left after it."""
        head, leaving = self._graph.head, self._leaving
        arc_ms, free_ms = self._queues.walk_ms, self._queues.free_ms
        spaces, speed = len(leaving), speed_mm_per_s(steps=False)
        ways = _Ways(self._cost.copy(), [-1] * spaces, [0] * spaces, [], [0] * spaces)
        tolled, next_arc, walk_ms, order, late_ms = ways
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
                if free_ms[arc] and free_ms[arc] + rest_ms > target_ms:
                    tolled[arc] += (free_ms[arc] + rest_ms) * speed // MILLI
                if (total := so_far + tolled[arc]) < distance[other]:
                    distance[other], next_arc[other], walk_ms[other] = total, arc, rest_ms + arc_ms[arc]
                    if len(leaving[other]) > 1:
                        heappush(heap, (total, other))
                    else:
                        order.append(other)
        if tolls := self._deadlines.tolls:
            for space in order[1:]:
                arc = next_arc[space]
                late_ms[space] = late_ms[head[arc]] + tolls.get(arc, 0) * MILLI // speed
        return ways

    def _captives(self) -> set[int]:
        """The spaces with no way round the worst queues. Their people go first, since others can divert."""
        ways = self._nearest
        head, load = self._graph.head, [0] * len(ways.next_arc)
        for space, queue in self._waiting.items():
            load[space] = sum(count for count, _ in queue)
        busy_ms = {}
        for space in reversed(ways.order[1:]):
            arc = ways.next_arc[space]
            load[head[arc]] += load[space]
            busy_ms[arc] = load[space] * self._queues.headway_ms[arc]
        worst_ms = max(busy_ms.values())
        without = self._cost.copy()
        for arc, time_ms in busy_ms.items():
            if 4 * time_ms > 3 * worst_ms:
                without[arc] = CLOSED
        others = cheapest_ways(self._graph, without, [0])
        return {space for space in self._waiting if not others.reaches(space)}

    def _has_room(self, ways: _Ways, space: int, target_ms: int, full: set[int]) -> bool:
        """Whether no link on the way from a space is full. Spaces behind one are added to `full`."""
        head, next_arc, walk_ms, free_ms = self._graph.head, ways.next_arc, ways.walk_ms, self._queues.free_ms
        walked = []
        while space and space not in full:
            walked.append(space)
            arc = next_arc[space]
            space = head[arc]
            if free_ms[arc] + walk_ms[space] > target_ms:
                break
        else:
            if not space:
                return True
        full.update(walked)
        return False

    def _is_priced(self, ways: _Ways, space: int, full: set[int]) -> bool:
        """Whether the next person from a space would be no later anywhere than the tolls assume."""
        deadlines = self._deadlines
        if not deadlines:
            return True
        head, next_arc, until_ms = self._graph.head, ways.next_arc, deadlines.priced_until_ms
        arc_ms, free_ms = self._queues.walk_ms, self._queues.free_ms
        own, time_ms, priced = self._graph.places[space], 0, True
        while space:
            arc = next_arc[space]
            time_ms += arc_ms[arc]
            if free_ms[arc] > time_ms:
                time_ms = free_ms[arc]
            if time_ms > until_ms[arc] and deadlines.passes[arc] != own:
                self._overdue.setdefault(deadlines.passes[arc], time_ms)
                full.add(space)
                priced = False
            space = head[arc]
        return priced


def _without_empty_dead_ends(graph: Graph, occupied: Iterable[int]) -> list[list[int]]:
    head, way_out = graph.head, graph.skeleton.way_out
    needed = [not doors for doors in way_out]
    for space in occupied:
        while not needed[space]:
            needed[space], space = True, head[way_out[space][0]]
    return [
        [arc for arc in arcs if needed[head[arc]]] if kept else []
        for arcs, kept in zip(graph.leaving, needed, strict=True)
    ]
