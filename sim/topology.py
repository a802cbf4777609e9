"""A building as flat tables, with every zone of the compiled site in one numbering."""

from collections.abc import Collection
from functools import lru_cache
from typing import Final

import numpy as np
from numpy.typing import NDArray

from safecore import MICRO, MILLI, OUTDOORS, Building, Plan, compile_site
from safecore.model.capacity import link_flow, speed_mm_per_s

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

STAY: Final = -1  # In place of an arc.
UNREACHABLE: Final = 1 << 30


class Topology:
    """Space 0 is outdoors. Arcs `2n` and `2n + 1` are the two directions of one link."""

    def __init__(self, building: Building) -> None:
        self.site = compile_site(building)
        graphs = self.site.graphs
        described = {space.id: space for space in building.spaces}

        # By space.
        self.ids = [OUTDOORS, *(name for graph in graphs for name in graph.ids[1:])]
        self.number = {name: number for number, name in enumerate(self.ids)}
        self.places = [OUTDOORS, *(place for graph in graphs for place in graph.places[1:])]
        self.whole = [0, *(self.number[g.ids[w]] for g in graphs for w in g.whole[1:])]
        self.excluded = [False, *(flag for graph in graphs for flag in graph.excluded[1:])]
        self.area_m2 = np.array([np.inf, *(described[name].area_cm2 / 10_000 for name in self.ids[1:])])
        self.full = np.array([np.inf, *(full / MILLI for graph in graphs for full in graph.capacity[1:])])
        self.stated_capacity = [0, *(described[name].capacity or 0 for name in self.ids[1:])]

        # By arc.
        self.link_ids = [name for graph in graphs for name in graph.link_ids]
        self.tail = [self.number[graph.ids[space]] for graph in graphs for space in graph.tail]
        self.head = [self.number[graph.ids[space]] for graph in graphs for space in graph.head]
        self.steps = [flag for graph in graphs for flag in graph.steps]
        self.barred = [flag for graph in graphs for flag in graph.barred]
        lengths_mm = [length for graph in graphs for length in graph.length_mm]
        widths_mm = [width for graph in graphs for width in graph.width_mm]
        self.length_m = [length / MILLI for length in lengths_mm]
        self.width_m = [width / MILLI for width in widths_mm]
        self.walk_s = [mm / speed_mm_per_s(steps) for mm, steps in zip(lengths_mm, self.steps, strict=True)]
        self.flow_per_s = [flow / MICRO for flow in map(link_flow, widths_mm, self.steps)]

        self.leaving: list[list[int]] = [[] for _ in self.ids]
        self.parts: dict[str, list[int]] = {}
        self.arcs_of: dict[str, list[int]] = {}
        for space, place in enumerate(self.places):
            self.parts.setdefault(place, []).append(space)
        self._entering: dict[str, list[int]] = {}
        for arc, link in enumerate(self.link_ids):
            if self.whole[self.tail[arc]] != self.whole[self.head[arc]]:
                self._entering.setdefault(self.places[self.head[arc]], []).append(arc)
            self.arcs_of.setdefault(link, []).append(arc)
            if not self.barred[arc] and not self.excluded[self.head[arc]]:
                self.leaving[self.tail[arc]].append(arc)
        self.exits = sorted(self.link_ids[a] for arcs in self.leaving for a in arcs if self.head[a] == 0)
        self._first_arc = np.cumsum([0, *(len(graph.tail) for graph in graphs)]).tolist()

    def locate(self, space: str) -> int:
        zone, number = self.site.locate(space)
        return self.number[self.site.graphs[zone].ids[number]]

    def entering(self, place: str) -> list[int]:
        """The arcs that lead into a whole space from outside it; none for a link."""
        return self._entering.get(place, [])

    def way(self, plan: Plan) -> dict[int, int]:
        """The arc to take from each space of a plan."""
        first, tail = self._first_arc[plan.graph.zone], self.tail
        return {tail[first + arc]: first + arc for arc in plan.released.arcs} if plan.released else {}

    def hops(self, avoid: Collection[int] = (), step_free: bool = False) -> list[int]:
        """For each space, the fewest links to outdoors without taking an arc in `avoid`."""
        entering: list[list[int]] = [[] for _ in self.ids]
        for arcs in self.leaving:
            for arc in arcs:
                if arc not in avoid and not (step_free and self.steps[arc]):
                    entering[self.head[arc]].append(self.tail[arc])
        hops = [0] + [UNREACHABLE] * (len(self.ids) - 1)
        found = [0]
        for space in found:
            for before in entering[space]:
                if hops[before] == UNREACHABLE:
                    hops[before] = hops[space] + 1
                    found.append(before)
        return hops


topology_of = lru_cache(maxsize=16)(Topology)
