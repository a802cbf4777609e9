"""The exact cheapest way from every junction to outdoors, repaired as costs rise."""

from heapq import heappop, heappush

from safecore.model.graph import Graph
from safecore.routing.costs import CLOSED


class JunctionTree:
    """Whoever raises a run's cost adds the run to `dearer`."""

    def __init__(self, graph: Graph, cost: list[int]) -> None:
        self.skeleton = graph.skeleton
        self.run_cost = [sum(map(cost.__getitem__, arcs)) for arcs in graph.skeleton.arcs]
        self.distance = [CLOSED] * len(graph.ids)
        self.next_run = [-1] * len(graph.ids)
        self.dearer: set[int] = set()
        self.restart()

    def restart(self) -> None:
        self.dearer.clear()
        for junction in self.skeleton.junctions:
            self.distance[junction] = CLOSED
        self.distance[0] = 0
        self._settle([(0, 0)])

    def repair(self) -> None:
        """Find the cheapest way again for the junctions whose way has become dearer."""
        runs_from, end = self.skeleton.runs_from, self.skeleton.end
        run_cost, distance, next_run = self.run_cost, self.distance, self.next_run
        stale = [end[run ^ 1] for run in self.dearer if next_run[end[run ^ 1]] == run]
        self.dearer.clear()
        for junction in stale:
            next_run[junction] = -1
        for junction in stale:
            distance[junction] = CLOSED
            for run in runs_from[junction]:
                if next_run[end[run]] == run ^ 1:
                    next_run[end[run]] = -1
                    stale.append(end[run])
        offers = []
        for junction in stale:
            best, best_run = CLOSED, -1
            for run in runs_from[junction]:
                if (total := run_cost[run] + distance[end[run]]) < best:
                    best, best_run = total, run
            if best_run >= 0:
                offers.append((best, junction, best_run))
        for best, junction, best_run in offers:
            distance[junction], next_run[junction] = best, best_run
        self._settle(sorted(offer[:2] for offer in offers))

    def _settle(self, heap: list[tuple[int, int]]) -> None:
        runs_from, end = self.skeleton.runs_from, self.skeleton.end
        run_cost, distance, next_run = self.run_cost, self.distance, self.next_run
        while heap:
            so_far, junction = heappop(heap)
            if so_far == distance[junction]:
                for run in runs_from[junction]:
                    if (total := so_far + run_cost[run ^ 1]) < distance[there := end[run]]:
                        distance[there], next_run[there] = total, run ^ 1
                        heappush(heap, (total, there))
