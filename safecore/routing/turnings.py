"""The K cheapest loopless routes from one junction.

Every route but the cheapest leaves an earlier one by some run, so each such turning waits in one heap under
its best possible cost. If the cheapest way on from a turning avoids what lies behind it, that is the next
route. If not, it becomes an A* search in the same heap, which mostly never has to finish.
"""

from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import islice

from safecore.routing.costs import CLOSED
from safecore.routing.junctions import JunctionTree

_FINISHED = -1


@dataclass(slots=True)
class _Found:
    """A route that later ones turn off from."""

    runs: tuple[int, ...]
    place: dict[int, int]  # How many runs lie before each junction on it.
    earliest: dict[int, int]  # For a junction, the first place that its cheapest way out touches.


# Best possible cost, tie-break, junction, runs since the turning, the route turned off, where, visited.
_Turning = tuple[int, int, int, tuple[int, ...], _Found, int, set[int] | None]


class Turnings:
    def __init__(self, tree: JunctionTree, count: int) -> None:
        self._tree, self._count = tree, count
        self.runs_in_order: dict[int, list[tuple[int, int]]] = {}  # By junction, while the costs stand.

    def cheapest(self, source: int, barred: int) -> list[tuple[int, tuple[int, ...]]]:
        """The cost and the runs of each route from a junction that does not begin with the barred run."""
        runs_from, end = self._tree.skeleton.runs_from, self._tree.skeleton.end
        run_cost, distance, next_run = self._tree.run_cost, self._tree.distance, self._tree.next_run
        # A hall may have thousands of doors, so they are sorted once and enter the heap one by one.
        if source not in self.runs_in_order:
            self.runs_in_order[source] = sorted(
                [
                    (bound, run)
                    for run in runs_from[source]
                    if end[run] != source and (bound := run_cost[run] + distance[end[run]]) < CLOSED
                ]
            )
        root = _Found((), {source: 0}, {0: CLOSED})
        firsts = (
            (bound, run, end[run], (run,), root, 0, None)
            for bound, run in self.runs_in_order[source]
            if run != barred
        )
        heap: list[_Turning] = list(islice(firsts, 1))
        found: list[tuple[int, tuple[int, ...]]] = []
        order = 0  # The newest goes first among equals, which on a grid heads straight for the exit.
        while heap:
            total, _, junction, trail, parent, depth, visited = heappop(heap)
            if visited:
                if junction in visited or _FINISHED in visited:
                    continue
            elif parent is root and (following := next(firsts, None)):
                heappush(heap, following)
            place = parent.place
            if junction and self._earliest(parent, junction) <= depth:
                visited = visited or set()
                visited.add(junction)
                so_far = total - distance[junction]
                for run in runs_from[junction]:
                    there = end[run]
                    if there not in visited and place.get(there, CLOSED) > depth:  # noqa: SIM102 - hot
                        if (bound := so_far + run_cost[run] + distance[there]) < CLOSED:
                            order -= 1
                            heappush(heap, (bound, order, there, (*trail, run), parent, depth, visited))
                continue
            if visited:
                visited.add(_FINISHED)
            runs = [*parent.runs[:depth], *trail]
            while junction:
                runs.append(run := next_run[junction])
                junction = end[run]
            path = tuple(runs)
            found.append((total, path))
            if len(found) == self._count:
                break
            place = {source: 0}
            for index, run in enumerate(path, 1):
                place[end[run]] = index
            parent = _Found(path, place, {0: CLOSED})
            for index in range(len(path) - 1, depth, -1):
                taken = path[index]
                total -= run_cost[taken]
                for run in runs_from[end[taken ^ 1]]:
                    if run != taken and place.get(there := end[run], CLOSED) > index:  # noqa: SIM102 - hot
                        if (bound := total + run_cost[run] + distance[there]) < CLOSED:
                            order -= 1
                            heappush(heap, (bound, order, there, (run,), parent, index, None))
        return found

    def _earliest(self, route: _Found, junction: int) -> int:
        earliest, end, next_run = route.earliest, self._tree.skeleton.end, self._tree.next_run
        walked = []
        while junction not in earliest:
            walked.append(junction)
            junction = end[next_run[junction]]
        first = earliest[junction]
        for junction in reversed(walked):
            if (index := route.place.get(junction, CLOSED)) < first:
                first = index
            earliest[junction] = first
        return first
