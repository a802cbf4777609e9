"""The K cheapest loopless routes, exactly. Fast and untrusted: the gate checks what comes out.

It works on the skeleton, and keeps the exact cheapest way from every junction to outdoors. Every other
route leaves an earlier one by some run, so each such turning waits in one heap under its best possible
cost. If the cheapest way on from a turning avoids what lies behind it, that is the next route. If not,
it becomes an A* search in the same heap, which mostly never has to finish.

Equal costs are settled by the numbers of the runs and spaces, and so by the ids.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import islice

from safecore.model.graph import Graph
from safecore.routing.costs import CLOSED

Arcs = tuple[int, ...]
PricedWay = tuple[int, Arcs]  # A cost, and the arcs that it is the cost of.

_FINISHED = -1


@dataclass(slots=True)
class _Found:
    """A route that later ones turn off from."""

    runs: tuple[int, ...]
    place: dict[int, int]  # How many runs lie before each junction on it.
    earliest: dict[int, int]  # For a junction, the first place that its cheapest way out touches.


@dataclass(slots=True)
class _Answer:
    """The routes last found from a junction, of those that do not begin with the barred run."""

    junction: int
    barred: int
    ways: list[PricedWay]
    routes: list[tuple[tuple[int, ...], Arcs]]  # The runs and the arcs of each way.
    others_from: int  # No route left out cost less than this, and costs only rise.
    version: int


# Best possible cost, tie-break, junction, runs since the turning, the route turned off, where, visited.
_Turning = tuple[int, int, int, tuple[int, ...], _Found, int, set[int] | None]


class Search:
    """Routes under `cost`, a list by arc that changes only through `reprice`."""

    def __init__(self, graph: Graph, cost: list[int], count: int) -> None:
        self.graph, self.cost, self.count = graph, cost, count
        self._skeleton = graph.skeleton
        self._run_cost = [sum(map(cost.__getitem__, arcs)) for arcs in graph.skeleton.arcs]
        self._distance = [CLOSED] * len(graph.ids)
        self._next_run = [-1] * len(graph.ids)
        self._answers: dict[tuple[int, int], _Answer] = {}
        self._approaches: dict[int, list[tuple[Arcs, _Answer]]] = {}
        # By space, for as long as the costs stand.
        self._through: dict[int, list[PricedWay]] = {}
        self._runs_in_order: dict[int, list[tuple[int, int]]] = {}
        self._arcs_of: dict[tuple[int, ...], Arcs] = {}
        self._dearer: set[int] = set()
        self._version = 0
        self._restart()

    def reprice(self, arcs: Iterable[int], prices: list[int]) -> None:
        """Take new prices for these arcs. Those that are closed stay closed."""
        cost, run_of, fell = self.cost, self._skeleton.run_of, False
        run_cost, dearer = self._run_cost, self._dearer
        for arc in arcs:
            if cost[arc] < CLOSED and (rise := prices[arc] - cost[arc]):
                cost[arc] = prices[arc]
                if (run := run_of[arc]) >= 0:
                    run_cost[run] += rise
                    dearer.add(run)
                    fell = fell or rise < 0
        self._version += 1
        self._through.clear()
        self._runs_in_order.clear()
        if fell:  # Only a negative weight does this, and it voids everything kept.
            self._restart()

    def best(self, space: int) -> list[PricedWay]:
        """The cheapest routes from a space, cheapest first."""
        way_out, cost = self._skeleton.way_out, self.cost
        dead_ends = []
        while doors := way_out[space]:
            dead_ends.append(doors)
            space = self.graph.head[doors[0]]
        if (ways := self._through.get(space)) is None:
            ways = self._through[space] = self._best_through(space)
        while dead_ends:
            onward, ways = ways, []
            for door in dead_ends.pop():
                if (price := cost[door]) < CLOSED:
                    start = (door,)
                    for rest_cost, rest in onward:
                        ways.append((price + rest_cost, start + rest))
            if len(ways) > len(onward):
                ways = sorted(ways)[: self.count]
        return ways

    def _best_through(self, space: int) -> list[PricedWay]:
        """The cheapest routes from a space that is no dead end."""
        approaches = self._approaches.get(space) or self._find_approaches(space)
        price, count = self.cost, self.count
        while True:
            options: list[PricedWay] = []
            doubt, doubtful = CLOSED, None  # The least that a route not among the options can cost.
            for start, answer in approaches:
                so_far = 0
                for arc in start:
                    so_far += price[arc]
                if so_far < CLOSED:
                    if answer.version != self._version:
                        self._recost(answer)
                    for cost, rest in answer.ways:
                        options.append((so_far + cost, start + rest))
                    if so_far + answer.others_from < doubt:
                        doubt, doubtful = so_far + answer.others_from, answer
            options.sort()
            if doubtful is None or (len(options) >= count and options[count - 1][0] <= doubt):
                return options[:count]
            self._renew(doubtful)

    def _find_approaches(self, space: int) -> list[tuple[Arcs, _Answer]]:
        """The ways from a space to its nearest junctions, each with the routes on from there."""
        skeleton = self._skeleton
        ends: list[tuple[Arcs, int, int]] = [((), space, -1)]
        if within := skeleton.within[space]:
            run, behind = within
            ends = [
                (skeleton.arcs[run][behind:], skeleton.end[run], run ^ 1),
                (skeleton.arcs[run ^ 1][-behind:], skeleton.end[run ^ 1], run),
            ]
        approaches = self._approaches[space] = []
        for arcs, junction, barred in ends:
            if (junction, barred) not in self._answers:
                self._answers[junction, barred] = _Answer(
                    junction, barred, [], [], self._distance[junction], -1
                )
            approaches.append((arcs, self._answers[junction, barred]))
        return approaches

    def _recost(self, answer: _Answer) -> None:
        run_cost, ways = self._run_cost, []
        for runs, arcs in answer.routes:
            cost = 0
            for run in runs:
                cost += run_cost[run]
            ways.append((cost, arcs))
        answer.ways, answer.version = ways, self._version

    def _renew(self, answer: _Answer) -> None:
        if self._dearer:
            self._repair()
        found = self._enumerate(answer.junction, answer.barred) if answer.junction else [(0, ())]
        arcs_by_run = self._skeleton.arcs
        answer.ways, answer.routes, answer.version = [], [], self._version
        for cost, runs in found:
            if (arcs := self._arcs_of.get(runs)) is None:
                chained: list[int] = []
                for run in runs:
                    chained += arcs_by_run[run]
                arcs = self._arcs_of[runs] = tuple(chained)
            answer.ways.append((cost, arcs))
            answer.routes.append((runs, arcs))
        answer.others_from = found[-1][0] if len(found) == self.count else CLOSED

    def _enumerate(self, source: int, barred: int) -> list[tuple[int, tuple[int, ...]]]:
        runs_from, end = self._skeleton.runs_from, self._skeleton.end
        run_cost, distance, next_run = self._run_cost, self._distance, self._next_run
        # A hall may have thousands of doors, so they are sorted once and enter the heap one by one.
        if source not in self._runs_in_order:
            self._runs_in_order[source] = sorted(
                [
                    (bound, run)
                    for run in runs_from[source]
                    if end[run] != source and (bound := run_cost[run] + distance[end[run]]) < CLOSED
                ]
            )
        root = _Found((), {source: 0}, {0: CLOSED})
        firsts = (
            (bound, run, end[run], (run,), root, 0, None)
            for bound, run in self._runs_in_order[source]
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
            if len(found) == self.count:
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
        earliest, end, next_run = route.earliest, self._skeleton.end, self._next_run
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

    def _restart(self) -> None:
        self._answers.clear()
        self._approaches.clear()
        self._dearer.clear()
        for junction in self._skeleton.junctions:
            self._distance[junction] = CLOSED
        self._distance[0] = 0
        self._settle([(0, 0)])

    def _repair(self) -> None:
        """Find the cheapest way again for the junctions whose way has become dearer."""
        runs_from, end = self._skeleton.runs_from, self._skeleton.end
        run_cost, distance, next_run = self._run_cost, self._distance, self._next_run
        stale = [end[run ^ 1] for run in self._dearer if next_run[end[run ^ 1]] == run]
        self._dearer.clear()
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
        runs_from, end = self._skeleton.runs_from, self._skeleton.end
        run_cost, distance, next_run = self._run_cost, self._distance, self._next_run
        while heap:
            so_far, junction = heappop(heap)
            if so_far == distance[junction]:
                for run in runs_from[junction]:
                    if (total := so_far + run_cost[run ^ 1]) < distance[there := end[run]]:
                        distance[there], next_run[there] = total, run ^ 1
                        heappush(heap, (total, there))
