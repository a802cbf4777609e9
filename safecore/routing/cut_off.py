"""For people with no safe route: the certificate, what is in the way, and rescuers' access."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Final

from safecore.hazards.exclusion import usable_arcs, world_of
from safecore.model.errors import GateError
from safecore.model.graph import Graph
from safecore.model.outcome import HAZARD_KINDS, Conditions, CutOff
from safecore.proved.gate import Cut, World, release_cut
from safecore.routing.costs import ABOVE_ANY_COST, CLOSED
from safecore.routing.paths import Tree, cheapest_ways, fewest_steps

_FORCING_A_DOOR_MM: Final = 100_000


class Reach:
    """Who can get out of one zone, and what is left for those who cannot. It does not use the search."""

    def __init__(
        self,
        graph: Graph,
        world: World,
        conditions: Conditions,
        step_free: bool,
        usable: Sequence[bool],
        overhead: frozenset[str],
    ) -> None:
        links = graph.arcs_at.keys() - graph.parts.keys()
        self._hazardous_links = {link for kind in HAZARD_KINDS for link in links & conditions.of(kind)}
        self.graph, self.world, self.step_free = graph, world, step_free
        self._usable, self._conditions, self._overhead = usable, conditions, overhead
        self.ways_out = fewest_steps(graph, usable)
        cut = release_cut(
            world, step_free, tuple([distance >= CLOSED for distance in self.ways_out.distance])
        )
        if cut is None:
            raise GateError("the gate refused the set of cut-off spaces")
        self.cut: Cut = cut
        self._pockets: dict[int, tuple[int, set[str], set[int]]] = {}
        self._in_the_way: dict[int, tuple[str, ...]] = {}

    def explain(self, space: int, shelter: bool) -> CutOff:
        access = self._access.arcs_from(space)
        between = dict.fromkeys(place for arc in access for place in self._hazards_on(arc))
        access_point = self.graph.link_ids[access[-1]] if access else None
        return CutOff(self._certificate, self._barriers(space), access_point, tuple(between), shelter)

    def may_be_passable(self, space: int) -> bool:
        """Whether nothing but smoke under a ceiling is known to lie on some way out."""
        return bool(self._overhead) and self._under_the_smoke.reaches(space)

    @cached_property
    def _under_the_smoke(self) -> Tree:
        fire, smoke = self._conditions.fire - self._overhead, self._conditions.smoke - self._overhead
        world = world_of(self.graph, replace(self._conditions, fire=fire, smoke=smoke))
        return fewest_steps(self.graph, usable_arcs(world, self.step_free))

    @cached_property
    def _certificate(self) -> tuple[str, ...]:
        return tuple(compress(self.graph.ids, self.cut.trapped))

    def _hazards_on(self, arc: int) -> list[str]:
        """The link, if it is a hazard, and the space beyond, if that is one."""
        graph, world, there = self.graph, self.world, self.graph.head[arc]
        hazards = [graph.link_ids[arc]] if graph.link_ids[arc] in self._hazardous_links else []
        hazardous = world.fire[there] or world.smoke[there] or world.blocked[there]
        if hazardous and graph.whole[there] != graph.whole[graph.tail[arc]]:
            hazards.append(graph.places[there])
        return hazards

    def _barriers(self, space: int) -> tuple[str, ...]:
        first = self._pocket(space)[0]
        if first not in self._in_the_way:
            barriers: set[str] = set()
            seen, pending = {first}, [first]
            for member in pending:
                _, around, beyond = self._pocket(member)
                barriers |= around
                fresh = {self._pocket(other)[0] for other in beyond} - seen
                seen |= fresh
                pending += fresh
            self._in_the_way[first] = tuple(sorted(barriers - {self.graph.places[space]}))
        return self._in_the_way[first]

    def _pocket(self, space: int) -> tuple[int, set[str], set[int]]:
        """Of the spaces joined to this one both ways: one of them, their barriers, and ways on."""
        if space not in self._pockets:
            graph, usable = self.graph, self._usable
            pocket = self._pockets[space] = (space, set(), set())
            members = [space]
            for member in members:
                for arc in graph.leaving[member]:
                    there = graph.head[arc]
                    if not usable[arc]:
                        walkable = not graph.barred[arc] and not (self.step_free and graph.steps[arc])
                        if walkable and arc ^ 1 not in graph.skeleton.way_out[there]:
                            pocket[1].update(self._hazards_on(arc))
                    elif not usable[arc ^ 1]:
                        pocket[2].add(there)
                    elif there not in self._pockets:
                        self._pockets[there] = pocket
                        members.append(there)
        return self._pockets[space]

    @cached_property
    def _access(self) -> Tree:
        """Rescuers can force a door or go the wrong way through it, but they do not take a lift."""
        graph = self.graph
        cost = [
            CLOSED
            if graph.excluded[graph.head[arc]]
            or (graph.head[arc] and graph.barred[arc] and graph.barred[arc ^ 1] and not graph.locked[arc])
            else ABOVE_ANY_COST * len(self._hazards_on(arc))
            + _FORCING_A_DOOR_MM * graph.locked[arc]
            + length_mm
            for arc, length_mm in enumerate(graph.length_mm)
        ]
        return cheapest_ways(graph, cost, [0])
