"""The K cheapest loopless routes, exactly. Fast and untrusted: the gate checks what comes out.

It works on the skeleton. A space takes its routes from its nearest junctions, whose answers are kept for as
long as no route left out can have become cheaper than them. Equal costs are settled by the numbers of the
runs and spaces, and so by the ids.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from safecore.model.graph import Graph
from safecore.routing.costs import CLOSED
from safecore.routing.junctions import JunctionTree
from safecore.routing.queues import Arcs
from safecore.routing.turnings import Turnings

PricedWay = tuple[int, Arcs]  # A cost, and the arcs that it is the cost of.


@dataclass(slots=True)
class _Answer:
    """The routes last found from a junction, of those that do not begin with the barred run."""

    junction: int
    barred: int
    ways: list[PricedWay]
    routes: list[tuple[tuple[int, ...], Arcs]]  # The runs and the arcs of each way.
    others_from: int  # No route left out cost less than this, and costs only rise.
    version: int


class Search:
    """Routes under `cost`, a list by arc that changes only through `reprice`."""

    def __init__(self, graph: Graph, cost: list[int], count: int) -> None:
        self.graph, self.cost, self.count = graph, cost, count
        self._skeleton = graph.skeleton
        self._tree = JunctionTree(graph, cost)
        self._turnings = Turnings(self._tree, count)
        self._answers: dict[tuple[int, int], _Answer] = {}
        self._approaches: dict[int, list[tuple[Arcs, _Answer]]] = {}
        # By space, for as long as the costs stand.
        self._through: dict[int, list[PricedWay]] = {}
        self._arcs_of: dict[tuple[int, ...], Arcs] = {}
        self._version = 0

    def reprice(self, arcs: Iterable[int], prices: list[int]) -> None:
        """Take new prices for these arcs. Those that are closed stay closed."""
        cost, run_of, fell = self.cost, self._skeleton.run_of, False
        run_cost, dearer = self._tree.run_cost, self._tree.dearer
        for arc in arcs:
            if cost[arc] < CLOSED and (rise := prices[arc] - cost[arc]):
                cost[arc] = prices[arc]
                if (run := run_of[arc]) >= 0:
                    run_cost[run] += rise
                    dearer.add(run)
                    fell = fell or rise < 0
        self._version += 1
        self._through.clear()
        self._turnings.runs_in_order.clear()
        if fell:  # Only a negative weight does this, and it voids everything kept.
            self._answers.clear()
            self._approaches.clear()
            self._tree.restart()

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
                    junction, barred, [], [], self._tree.distance[junction], -1
                )
            approaches.append((arcs, self._answers[junction, barred]))
        return approaches

    def _recost(self, answer: _Answer) -> None:
        run_cost, ways = self._tree.run_cost, []
        for runs, arcs in answer.routes:
            cost = 0
            for run in runs:
                cost += run_cost[run]
            ways.append((cost, arcs))
        answer.ways, answer.version = ways, self._version

    def _renew(self, answer: _Answer) -> None:
        if self._tree.dearer:
            self._tree.repair()
        found = self._turnings.cheapest(answer.junction, answer.barred) if answer.junction else [(0, ())]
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
