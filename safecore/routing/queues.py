"""When each door and stair of a zone will next be free, given the people booked through it."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from safecore.model.capacity import link_flow, speed_mm_per_s
from safecore.model.graph import Graph
from safecore.model.observation import MILLI
from safecore.model.quantities import MICRO

Arcs = tuple[int, ...]


class Booking(NamedTuple):
    people: int
    arcs: Arcs


class Queues:
    """The queues of one round of planning. Lists are by arc, and times are from now."""

    def __init__(self, graph: Graph, bookings: Iterable[Booking]) -> None:
        self.graph = graph
        self.walk_ms = [
            length_mm * MILLI // speed_mm_per_s(steps)
            for length_mm, steps in zip(graph.length_mm, graph.steps, strict=True)
        ]
        self.headway_ms = [MILLI * MICRO // flow for flow in map(link_flow, graph.width_mm, graph.steps)]
        self.free_ms = [0] * len(graph.head)  # When the next person could be through.
        self._frozen_ms = self.free_ms
        self._bookings = list(bookings)

    def restart(self, horizon_ms: int) -> None:
        """Start each link with the bookings so far, but for those too far off to matter."""
        self.free_ms = [0] * len(self.free_ms)
        ahead = [b for b in self._bookings if sum(map(self.walk_ms.__getitem__, b.arcs)) <= horizon_ms]
        load = Counter(chain.from_iterable(arcs for people, arcs in ahead if people == 1))
        for people, arcs in ahead:
            if people > 1:
                load.update(dict.fromkeys(arcs, people))
        for arc, people in load.items():
            self.free_ms[arc] = self.walk_ms[arc] + people * self.headway_ms[arc]

    def freeze(self) -> None:
        """Begin a batch: everyone in it is told the same waits."""
        self._frozen_ms = self.free_ms.copy()

    def expected_queue(self, arcs: Arcs) -> tuple[int, str | None]:
        """The wait on a route in this batch, and the link where it arises."""
        walk_ms, frozen_ms = self.walk_ms, self._frozen_ms
        arrival_ms, wait_ms, where = 0, 0, None
        for arc in arcs:
            arrival_ms += walk_ms[arc]
            if frozen_ms[arc] > arrival_ms + wait_ms:
                wait_ms, where = frozen_ms[arc] - arrival_ms, self.graph.link_ids[arc]
        return wait_ms, where

    def reserve(self, booking: Booking) -> None:
        people, arcs = booking
        if people:
            self._bookings.append(booking)
            free_ms, headway_ms, walk_ms = self.free_ms, self.headway_ms, self.walk_ms
            arrival_ms = 0
            for arc in arcs:
                arrival_ms += walk_ms[arc]
                time_ms = free_ms[arc]
                free_ms[arc] = (time_ms if time_ms > arrival_ms else arrival_ms) + people * headway_ms[arc]
