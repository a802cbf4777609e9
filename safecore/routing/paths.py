"""One way from every space at once: the cheapest, or the one with the fewest steps."""

from collections.abc import Iterable, Sequence
from heapq import heappop, heappush

from safecore.model.graph import Graph
from safecore.routing.costs import CLOSED


class Tree:
    """For each space reached, the next arc toward a goal. A goal, or a space not reached, has -1."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.next_arc = [-1] * len(graph.ids)
        self.distance = [CLOSED] * len(graph.ids)
        self.order: list[int] = []  # Each space comes after the one that it leads to.

    def reaches(self, space: int) -> bool:
        return self.distance[space] < CLOSED

    def arcs_from(self, space: int) -> tuple[int, ...]:
        arcs = []
        while (arc := self.next_arc[space]) >= 0:
            arcs.append(arc)
            space = self.graph.head[arc]
        return tuple(arcs)

    def ranks(self) -> tuple[int, ...]:
        ranks = [-1] * len(self.next_arc)
        for rank, space in enumerate(self.order):
            ranks[space] = rank
        return tuple(ranks)


def cheapest_ways(graph: Graph, cost: Sequence[int], goals: Iterable[int]) -> Tree:
    """Dijkstra, backwards from the goals."""
    tree = Tree(graph)
    distance, next_arc, order = tree.distance, tree.next_arc, tree.order
    head, leaving = graph.head, graph.leaving
    settled = [False] * len(distance)
    heap = [(0, goal) for goal in sorted(goals)]
    for _, goal in heap:
        distance[goal] = 0
    while heap:
        so_far, space = heappop(heap)
        if settled[space]:
            continue
        settled[space] = True
        order.append(space)
        for arc in leaving[space]:
            other = head[arc]
            if not settled[other] and (total := so_far + cost[arc ^ 1]) < distance[other]:
                distance[other], next_arc[other] = total, arc ^ 1
                if len(leaving[other]) > 1:
                    heappush(heap, (total, other))
                else:  # Most spaces are rooms with one door, which need no place in the heap.
                    settled[other] = True
                    order.append(other)
    return tree


def fewest_steps(graph: Graph, usable: Sequence[bool]) -> Tree:
    """Breadth first from outdoors. It shares nothing with the search, so it can stand in for it."""
    tree = Tree(graph)
    tree.distance[0] = 0
    tree.order.append(0)
    for space in tree.order:
        for arc in graph.leaving[space]:
            other = graph.head[arc]
            if usable[arc ^ 1] and not tree.reaches(other):
                tree.distance[other], tree.next_arc[other] = tree.distance[space] + 1, arc ^ 1
                tree.order.append(other)
    return tree
