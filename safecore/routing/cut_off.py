"""For people with no safe route: the certificate, what is in the way, a refuge, and rescuers' access."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress, groupby
from typing import Final

from safecore.model.errors import GateError
from safecore.model.graph import Graph
from safecore.model.outcome import Conditions, CutOff
from safecore.proved.gate import Cut, Route, World, exclusion_mask, release_cut, release_path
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
        cost: Sequence[int],
    ) -> None:
        links = graph.arcs_at.keys() - graph.parts.keys()
        self._burning_links = (links & conditions.fire) | (links & conditions.smoke)
        self._hazardous_links = (
            self._burning_links | (links & conditions.blocked) | (links & conditions.closed)
        )
        self.graph, self.world, self.step_free = graph, world, step_free
        self._usable, self._cost = usable, cost
        self.ways_out = fewest_steps(graph, usable)
        cut = release_cut(
            world, step_free, tuple([distance >= CLOSED for distance in self.ways_out.distance])
        )
        if cut is None:
            raise GateError("the gate refused the set of cut-off spaces")
        self.cut: Cut = cut
        self._pockets: dict[int, tuple[int, set[str], set[int]]] = {}
        self._in_the_way: dict[int, tuple[str, ...]] = {}

    def explain(self, space: int) -> CutOff:
        access = self._access.arcs_from(space)
        between = dict.fromkeys(place for arc in access for place in self._hazards_on(arc))
        access_point = self.graph.link_ids[access[-1]] if access else None
        return CutOff(self._certificate, self._barriers(space), access_point, tuple(between))

    def way_to_refuge(self, space: int) -> Route | None:
        """None where no safe space is within reach."""
        arcs = self._refuges.arcs_from(space)
        return release_path(
            self.world, self.step_free, space, arcs, self.graph.head[arcs[-1]] if arcs else space
        )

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
    def _refuges(self) -> Tree:
        """Marked refuges first, then the safe spaces from the farthest from fire and smoke to the nearest."""
        graph, world = self.graph, self.world
        closed = exclusion_mask(world)
        safe = [space for space, trapped in enumerate(self.cut.trapped) if trapped and not closed[space]]
        indoors = [
            length_mm if here and there else CLOSED
            for here, there, length_mm in zip(graph.tail, graph.head, graph.length_mm, strict=True)
        ]
        burning = {space for space in range(len(closed)) if world.fire[space] or world.smoke[space]}
        burning.update(graph.tail[arc] for link in self._burning_links for arc in graph.arcs_at[link])
        distance = cheapest_ways(graph, indoors, burning - {0}).distance.__getitem__
        tiers = [list(tier) for _, tier in groupby(sorted(safe, key=distance, reverse=True), key=distance)]
        return cheapest_ways(graph, self._cost, [space for space in safe if graph.refuge[space]], *tiers)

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
