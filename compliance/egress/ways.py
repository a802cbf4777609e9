"""The ways through a building that has no fire in it."""

from collections.abc import Iterator, Sequence

from safecore import Building, Site, exclude_hazards
from safecore.hazards.exclusion import usable_arcs
from safecore.model.graph import Graph
from safecore.routing.costs import CLOSED
from safecore.routing.paths import Tree, cheapest_ways


def open_zones(building: Building | Site, step_free: bool = False) -> Iterator[tuple[Graph, list[bool]]]:
    """Each zone's graph, and which of its arcs a route may take."""
    exclusions = exclude_hazards(building)
    for graph, world in zip(exclusions.site.graphs, exclusions.worlds, strict=True):
        yield graph, usable_arcs(world, step_free)


def shortest_ways(
    graph: Graph, usable: Sequence[bool], cost: Sequence[int] | None = None, goals: Sequence[int] = (0,)
) -> Tree:
    """The best way from every space: by default the shortest, to outdoors."""
    costs = zip(graph.length_mm if cost is None else cost, usable, strict=True)
    return cheapest_ways(graph, [price if is_open else CLOSED for price, is_open in costs], goals)


def groups(size: int, pairs: Sequence[tuple[int, int]]) -> list[int]:
    """For each node, the lowest node that these pairs join it to."""
    joined: list[list[int]] = [[] for _ in range(size)]
    for one, other in pairs:
        joined[one].append(other)
        joined[other].append(one)
    first = [-1] * size
    for node in range(size):
        pending = [node]
        while pending:
            if first[member := pending.pop()] < 0:
                first[member] = node
                pending += joined[member]
    return first
