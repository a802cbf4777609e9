"""One person's plan: search, TWO_TIER, and then the gate (paper 3.5, 3.7, 5.3)."""

from functools import cached_property

from safecore.hazards.exclusion import usable_arcs
from safecore.model.errors import GateError
from safecore.model.observation import Occupant
from safecore.model.outcome import Plan, Ranked
from safecore.proved.gate import is_cut_off, release_path, release_route
from safecore.proved.two_tier import Score
from safecore.routing.costs import CLOSED, Prices
from safecore.routing.cut_off import Reach
from safecore.routing.queues import Queues
from safecore.routing.ranking import two_tier_order
from safecore.routing.refuges import Refuges, Rooms
from safecore.routing.search import PricedWay, Search
from safecore.routing.setting import Setting


class Router:
    """The zone as it is for people who can use steps, or for those who cannot."""

    def __init__(self, setting: Setting, prices: Prices, step_free: bool, rooms: Rooms) -> None:
        self._setting, self._prices, self._step_free, self._rooms = setting, prices, step_free, rooms
        self._usable = usable_arcs(setting.world, step_free)
        self.cost = [
            cost if usable else CLOSED for cost, usable in zip(prices.cost, self._usable, strict=True)
        ]
        self._plans: dict[int, Plan] = {}  # By space, for as long as the costs stand.

    @cached_property
    def _search(self) -> Search:
        return Search(self._setting.graph, self.cost.copy(), self._setting.policy.candidates)

    @cached_property
    def reach(self) -> Reach:
        setting = self._setting
        return Reach(
            setting.graph, setting.world, setting.conditions, self._step_free, self._usable,
            setting.outlook.overhead,
        )  # fmt: skip

    @cached_property
    def _refuges(self) -> Refuges:
        return Refuges(self._setting, self.cost, self._rooms)

    def freeze(self, cost: list[int]) -> None:
        """Search under these costs from now on."""
        if "_search" not in vars(self) or cost != self._search.cost:
            self._search = Search(self._setting.graph, cost, self._setting.policy.candidates)
        self._plans.clear()

    def reprice(self, arcs: list[int]) -> None:
        self._search.reprice(arcs, self._prices.cost)
        self._plans.clear()

    def searched(self, occupant: Occupant, space: int, queues: Queues | None = None) -> Plan | None:
        """The best route, if the search finds any."""
        if same := self._plans.get(space):
            return same.given_to(occupant)
        ways = self._search.best(space)
        if not ways:
            return None
        ranked = self._rank(ways, queues)
        if released := release_route(self._setting.world, self._step_free, space, ranked[0][1]):
            plan = self._setting.describe(occupant, space, released, ranked)
        else:
            plan = self.without_search(occupant, space, "the gate refused the search's route")
        self._plans[space] = plan
        return plan

    def _rank(self, ways: list[PricedWay], queues: Queues | None) -> tuple[Ranked, ...]:
        prices = self._prices
        mean = self._setting.policy.risk_model == "crowding"
        scores = []
        for cost, arcs in ways:
            risk = 0
            if prices.has_risk:
                risk = sum(map(prices.risk.__getitem__, arcs))
                cost -= prices.risk_weight * risk
            scores.append(Score(risk, (len(arcs) - 1 or 1) if mean else 1, cost))
        ranked: list[Ranked] = []
        for index in two_tier_order(tuple(scores)):
            arcs = ways[index][1]
            wait_ms, link = queues.expected_queue(arcs) if queues else (0, None)
            ranked.append((scores[index], arcs, wait_ms, link))
        return tuple(ranked)

    def without_search(self, occupant: Occupant, space: int, fault: str) -> Plan:
        """A checked "no route" or, if there is a route after all, the one with the fewest steps."""
        setting = self._setting
        if is_cut_off(self.reach.cut, space):
            return self._no_route(occupant, space)
        released = release_route(setting.world, self._step_free, space, self.reach.ways_out.arcs_from(space))
        if released is None:
            raise GateError(f"the gate refused the plain route from {setting.graph.ids[space]!r}")
        return setting.describe(occupant, space, released, fault=fault)

    def _no_route(self, occupant: Occupant, space: int) -> Plan:
        """Nobody is told to wait in a hazard, or behind smoke that they might still walk under."""
        setting, released = self._setting, None
        arcs = None if self.reach.may_be_passable(space) else self._refuges.way_for(occupant, space)
        if arcs is not None:
            refuge = setting.graph.head[arcs[-1]] if arcs else space
            released = release_path(setting.world, self._step_free, space, arcs, refuge)
        cut_off = self.reach.explain(space, shelter=released is not None)
        return setting.describe(occupant, space, released, cut_off=cut_off)
