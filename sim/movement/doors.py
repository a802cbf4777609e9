"""Queues at links. A link passes one person at a time, and a full space lets nobody in."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterator
from heapq import heappop, heappush
from typing import Final

import numpy as np

from sim.movement.crowd import Crowd
from sim.topology import Ints

PACKED_PER_M2: Final = 3.0
LEAST_ROOM: Final = 2


class Doors:
    """An arc with a queue is either due, on the heap, or held by the full space that it enters."""

    def __init__(self, crowd: Crowd) -> None:
        topology = crowd.topology
        self._crowd = crowd
        packed = np.maximum(np.floor(topology.area_m2 * PACKED_PER_M2), LEAST_ROOM)
        self._room: list[float] = np.maximum(packed, topology.stated_capacity).tolist()
        self._headway_s = [1 / flow for flow in topology.flow_per_s]
        self._free_s = [0.0] * (len(topology.head) // 2)  # The two directions share a link.
        self._queues: dict[int, OrderedDict[int, float]] = {}
        self._due: list[tuple[float, float, int]] = []  # The longest wait wins a tie.
        self._held: defaultdict[int, deque[int]] = defaultdict(deque)
        self._squeezing: set[int] = set()

    @property
    def empty(self) -> bool:
        return not any(self._queues.values())

    def join(self, who: int, arc: int, time_s: float) -> None:
        if arc not in self._queues:
            self._queues[arc] = OrderedDict()
            heappush(self._due, (time_s, time_s, arc))
        self._queues[arc][who] = time_s

    def leave(self, who: int, arc: int) -> None:
        if arc in self._queues:
            self._queues[arc].pop(who, None)

    def let_through(self, end_s: float) -> Iterator[tuple[float, int, int]]:
        """Move everyone whose turn comes by `end_s`, in order; yield the time, person and arc."""
        due, queues, free_s, held = self._due, self._queues, self._free_s, self._held
        crowd, count, room = self._crowd, self._crowd.count, self._room
        head, tail = crowd.topology.head, crowd.topology.tail
        while due and due[0][0] <= end_s:
            time_s, _, arc = heappop(due)
            queue, there = queues[arc], head[arc]
            if not queue:
                del queues[arc]
                self._squeezing.discard(arc)
                self._offer_room(there, time_s)
                continue
            who = next(iter(queue))
            arrived_s = queue[who]
            if arrived_s > time_s or free_s[arc >> 1] > time_s:
                heappush(due, (max(arrived_s, free_s[arc >> 1]), arrived_s, arc))
                continue
            if arc in self._squeezing:
                self._squeezing.remove(arc)
            elif count[there] >= room[there]:
                held[there].append(arc)
                continue
            del queue[who]
            crowd.move(time_s, who, arc)
            free_s[arc >> 1] = next_s = time_s + self._headway_s[arc]
            if queue:
                heappush(due, (next_s, next(iter(queue.values())), arc))
            else:
                del queues[arc]
            if tail[arc] in held:
                self._offer_room(tail[arc], time_s)
            yield time_s, who, arc

    def _offer_room(self, space: int, time_s: float) -> None:
        """The links into a full space take turns."""
        if space in self._held and self._crowd.count[space] < self._room[space]:
            self._release(self._held[space][0], time_s)

    def _release(self, arc: int, time_s: float) -> None:
        space = self._crowd.topology.head[arc]
        self._held[space].remove(arc)
        if not self._held[space]:
            del self._held[space]
        heappush(self._due, (time_s, 0.0, arc))

    @property
    def holding(self) -> bool:
        return bool(self._held)

    def unjam(self, staying: Ints, time_s: float) -> list[int]:
        """Let people squeeze past where waiting would never end; return those who give up a refuge.

        That is round a ring of full spaces that wait for one another, and into a space filled by
        people who are staying there.
        """
        crowd, head, tail = self._crowd, self._crowd.topology.head, self._crowd.topology.tail
        waiting = [arc for arcs in self._held.values() for arc in arcs if self._queues[arc]]
        still = {space: int(staying[space]) for space in self._held}
        for arc in waiting:
            if tail[arc] in still:
                still[tail[arc]] += len(self._queues[arc])
        stuck = {space for space, people in still.items() if people == crowd.count[space]}
        onward = {tail[arc]: arc for arc in waiting if tail[arc] in stuck}
        freed = _rings(onward, head)
        giving_up: list[int] = []
        for arc in waiting:
            if head[arc] in stuck and head[arc] not in onward:
                safe = not crowd.danger[tail[arc]]
                resigned = [who for who in self._queues[arc] if safe and crowd.sheltering[who]]
                giving_up += resigned
                if len(resigned) < len(self._queues[arc]):
                    freed.append(arc)
        for arc in freed:
            self._squeezing.add(arc)
            self._release(arc, time_s)
        return giving_up


def _rings(onward: dict[int, int], head: list[int]) -> list[int]:
    """The arcs that lie on a cycle, given at most one arc out of each space."""
    arcs: list[int] = []
    reached_from: dict[int, int] = {}
    for first in onward:
        space = first
        while space in onward and space not in reached_from:
            reached_from[space] = first
            space = head[onward[space]]
        while reached_from.get(space) == first:
            reached_from[space] = -1
            arcs.append(onward[space])
            space = head[onward[space]]
    return arcs
