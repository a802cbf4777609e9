"""Fixed exit signs: the shortest walk out, for someone who knows only what they have seen."""

from functools import cache, lru_cache
from heapq import heappop, heappush
from math import inf

from sim.topology import STAY, Topology


@lru_cache(maxsize=16)
def _shortest(topology: Topology, step_free: bool) -> tuple[list[float], list[int]]:
    """For each space, the walk out of an empty building and the arc that begins it."""
    entering: list[list[int]] = [[] for _ in topology.ids]
    for arcs in topology.leaving:
        for arc in arcs:
            if not (step_free and topology.steps[arc]):
                entering[topology.head[arc]].append(arc)
    walk_s, first = [inf] * len(topology.ids), [STAY] * len(topology.ids)
    heap = [(0.0, 0, STAY)]
    while heap:
        far_s, space, arc = heappop(heap)
        if walk_s[space] == inf:
            walk_s[space], first[space] = far_s, arc
            for before in entering[space]:
                heappush(heap, (far_s + _cost(topology, before), topology.tail[before], before))
    return walk_s, first


def _cost(topology: Topology, arc: int) -> float:
    """Never nothing, so that each step brings the exit nearer and nobody circles."""
    return topology.walk_s[arc] + 1e-3


class Signposts:
    def __init__(self, topology: Topology) -> None:
        self._topology = topology
        self._known = cache(lambda avoid, step_free: dict[int, int]())

    def next_arc(self, here: int, avoid: frozenset[int], step_free: bool) -> int:
        """The start of the shortest way out that takes no arc in `avoid`; STAY if there is none."""
        if not avoid:
            return _shortest(self._topology, step_free)[1][here]
        known = self._known(avoid, step_free)
        if here not in known:
            known.update(self._search(here, avoid, step_free))
        return known[here]

    def _search(self, start: int, avoid: frozenset[int], step_free: bool) -> dict[int, int]:
        """A*, led by the walks of the empty building. It gives the arc for each space that it settles."""
        topology, least_s = self._topology, _shortest(self._topology, step_free)[0]
        came_by: dict[int, int] = {}
        heap = [(0.0, 0.0, start, STAY)]
        while heap and 0 not in came_by:
            _, far_s, space, arc = heappop(heap)
            if space in came_by:
                continue
            came_by[space] = arc
            for onward in topology.leaving[space]:
                there, further_s = topology.head[onward], far_s + _cost(topology, onward)
                if (
                    onward not in avoid
                    and least_s[there] < inf
                    and not (step_free and topology.steps[onward])
                ):
                    heappush(heap, (further_s + least_s[there], further_s, there, onward))
        if 0 not in came_by:
            return dict.fromkeys(came_by, STAY)
        way, space = {}, 0
        while space != start:
            way[topology.tail[came_by[space]]] = came_by[space]
            space = topology.tail[came_by[space]]
        return way
