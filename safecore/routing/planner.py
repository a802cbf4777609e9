"""Plans for the occupants of one zone: search, TWO_TIER, and then the gate (paper 3.5, 3.7, 5.3)."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import filterfalse, groupby

from safecore.hazards.exclusion import usable_arcs
from safecore.model.errors import GateError
from safecore.model.graph import Graph
from safecore.model.observation import MILLI, Occupant
from safecore.model.outcome import Conditions, CutOff, Plan, Ranked
from safecore.model.policy import Policy
from safecore.proved.gate import Route, Signs, World, is_cut_off, release_route, release_signs
from safecore.proved.two_tier import Score
from safecore.routing.costs import CLOSED, Prices
from safecore.routing.crowd import Crowd
from safecore.routing.cut_off import Reach
from safecore.routing.paths import cheapest_ways
from safecore.routing.queues import Booking, Queues
from safecore.routing.ranking import two_tier_order
from safecore.routing.search import Search, Way

Traveller = tuple[Occupant, int]  # And the number of their space.


class _Profile:
    """The zone as it is for people who can use steps, or for those who cannot."""

    def __init__(self, planner: "Planner", step_free: bool) -> None:
        self._graph, self._world, self._conditions = planner.graph, planner.world, planner.conditions
        self._count, self._step_free = planner.policy.candidates, step_free
        self._usable = usable_arcs(planner.world, step_free)
        self.cost = [
            cost if usable else CLOSED for cost, usable in zip(planner.prices.cost, self._usable, strict=True)
        ]
        self.plans: dict[int, Plan] = {}  # By space, for as long as the costs stand.

    @cached_property
    def search(self) -> Search:
        return Search(self._graph, self.cost.copy(), self._count)

    @cached_property
    def reach(self) -> Reach:
        return Reach(self._graph, self._world, self._conditions, self._step_free, self._usable, self.cost)

    def freeze(self, cost: list[int]) -> None:
        if "search" not in vars(self) or cost != self.search.cost:
            self.search = Search(self._graph, cost, self._count)
        self.plans.clear()


class Planner:
    """One round of planning. What it keeps to save work goes with it, so no later round can depend on it."""

    def __init__(
        self,
        graph: Graph,
        world: World,
        conditions: Conditions,
        policy: Policy,
        crowd: Crowd,
        values: Mapping[str, int],
    ) -> None:
        self.graph, self.world, self.conditions, self.policy = graph, world, conditions, policy
        self.crowd = crowd
        self.prices = Prices(graph, world, conditions, policy, crowd, values)
        self._profiles: dict[bool, _Profile] = {}
        self._queues: Queues | None = None

    def _profile(self, step_free: bool) -> _Profile:
        if step_free not in self._profiles:
            self._profiles[step_free] = _Profile(self, step_free)
        return self._profiles[step_free]

    def signs(self) -> tuple[Signs, str | None]:
        """The next arc from every space, and the fault if the gate refused the cheapest ones."""
        profile = self._profile(False)
        attempts = (
            (cheapest_ways(self.graph, profile.cost, [0]), None),
            (profile.reach.ways_out, "the gate refused the cheapest signs"),
        )
        for tree, fault in attempts:
            if signs := release_signs(self.world, tuple(tree.next_arc), tree.ranks(), profile.reach.cut):
                return signs, fault
        raise GateError("the gate refused the plain signs")

    def plan(
        self, travellers: Iterable[Traveller], standing: Iterable[tuple[Traveller, tuple[int, ...]]] = ()
    ) -> list[Plan]:
        """Plan in order of priority (Equation 7), beside the routes that others are still walking."""
        ordered = sorted(travellers, key=lambda traveller: (-self._priority(traveller[1]), traveller[0].id))
        plans: dict[str, Plan] = {}
        fault = "the search found no route, though there is one"
        try:
            if self.policy.coordination == "capacity":
                self._plan_by_capacity(ordered, standing, plans)
            else:
                self._plan_in_turn(ordered, plans)
        except Exception as error:  # The search is untrusted, and people still need a way out.
            fault = f"the search failed with {type(error).__name__}: {error}"
        return [
            plans.get(occupant.id) or self._without_search(occupant, space, fault)
            for occupant, space in ordered
        ]

    def _priority(self, space: int) -> int:
        if self.world.fire[space] or self.world.smoke[space]:
            return 3 * MILLI
        if self.graph.places[space] in self.conditions.warning:
            return 2 * MILLI + 1  # Ahead of the fullest room, which Equation 7 leaves as a tie.
        return MILLI + self.crowd.observed.get(space, 0)

    def _plan_in_turn(self, ordered: Sequence[Traveller], plans: dict[str, Plan]) -> None:
        loading = self.policy.coordination == "virtual-load" and self.policy.virtual_load > 0
        for occupant, space in ordered:
            if plan := self._searched(occupant, space):
                plans[occupant.id] = plan
                if loading and plan.released and (repriced := self.prices.add_load(plan.released.arcs)):
                    for profile in self._profiles.values():
                        profile.search.reprice(repriced, self.prices.cost)
                        profile.plans.clear()

    def _plan_by_capacity(
        self,
        ordered: Sequence[Traveller],
        standing: Iterable[tuple[Traveller, tuple[int, ...]]],
        plans: dict[str, Plan],
    ) -> None:
        graph = self.graph
        unseen = {
            part: (people + index) // len(graph.parts[place])
            for place in sorted(self.crowd.counted)
            if (people := self.crowd.untracked(place))
            for index, part in enumerate(graph.parts[place])
        }

        def size(traveller: Traveller) -> int:
            return 1 if traveller[0].tracked else unseen.pop(traveller[1], 0)

        def route(traveller: Traveller) -> tuple[int, ...]:
            plan = self._searched(*traveller)
            if plan is None or plan.released is None:
                return ()
            plans[plan.occupant.id] = plan
            return plan.released.arcs

        def turn(sized: tuple[int, Traveller]) -> tuple[int, bool]:
            occupant, space = sized[1]
            return -max(self._priority(space), 2 * MILLI), not occupant.step_free

        sized = [(size(traveller), traveller) for traveller in ordered]
        bookings = [Booking(people, arcs) for traveller, arcs in standing if (people := size(traveller))]
        if unseen:  # People whom nobody guides will follow the signs.
            signed = cheapest_ways(graph, self._profile(False).cost, [0])
            bookings += [Booking(people, signed.arcs_from(space)) for space, people in unseen.items()]
        if not bookings and sum(people for people, _ in sized) <= 1:  # Nobody can be in anybody's way.
            self._plan_in_turn(ordered, plans)
            return
        self._queues = Queues(graph, bookings)
        for (_, takes_steps), group in groupby(sorted(sized, key=turn), key=turn):
            waiting: dict[int, list[tuple[int, Traveller]]] = {}
            for people, traveller in group:
                waiting.setdefault(traveller[1], []).append((people, traveller))
            profile = self._profile(not takes_steps)
            self._queues.book(profile.cost, waiting, profile.freeze, route)

    def _searched(self, occupant: Occupant, space: int) -> Plan | None:
        profile = self._profile(occupant.step_free)
        if same := profile.plans.get(space):
            return same.given_to(occupant)
        ways = profile.search.best(space)
        if not ways:
            return None
        ranked = self._rank(ways)
        if released := release_route(self.world, occupant.step_free, space, ranked[0][1]):
            plan = self._describe(occupant, space, released, ranked)
        else:
            plan = self._without_search(occupant, space, "the gate refused the search's route")
        profile.plans[space] = plan
        return plan

    def _rank(self, ways: list[Way]) -> tuple[Ranked, ...]:
        prices, queues = self.prices, self._queues
        mean = self.policy.risk_model == "crowding"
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

    def _without_search(self, occupant: Occupant, space: int, fault: str) -> Plan:
        """A checked "no route" or, if there is a route after all, the one with the fewest steps."""
        reach = self._profile(occupant.step_free).reach
        if is_cut_off(reach.cut, space):
            return self._describe(occupant, space, reach.way_to_refuge(space), cut_off=reach.explain(space))
        released = release_route(self.world, occupant.step_free, space, reach.ways_out.arcs_from(space))
        if released is None:
            raise GateError(f"the gate refused the plain route from {self.graph.ids[space]!r}")
        return self._describe(occupant, space, released, fault=fault)

    def _describe(
        self,
        occupant: Occupant,
        space: int,
        released: Route | None,
        ranked: tuple[Ranked, ...] = (),
        cut_off: CutOff | None = None,
        fault: str | None = None,
    ) -> Plan:
        graph, conditions = self.graph, self.conditions
        arcs = released.arcs if released else ()
        spaces: dict[str, None] = {}  # The whole spaces of the released way, in order.
        if released:
            tail, place_of = graph.tail, graph.places
            for arc in arcs[released.start :]:
                spaces[place_of[tail[arc]]] = None
            if cut_off:  # It ends indoors.
                spaces[place_of[graph.head[arcs[-1]] if arcs else space]] = None
        warning: tuple[str, ...] = ()
        unknown = reopened = warning
        if conditions.warning or conditions.unknown or conditions.reopened:
            places = (*spaces, *graph.links_along(arcs))
            warning = tuple(filter(conditions.warning.__contains__, places))
            unknown = tuple(filter(conditions.unknown.__contains__, places))
            reopened = tuple(filter(conditions.reopened.__contains__, places))
        unmonitored = tuple(filterfalse(conditions.monitored.__contains__, spaces))
        position = graph.ids[space]
        return Plan(
            occupant, position, released, graph, ranked, cut_off,
            warning, unknown, unmonitored, reopened, fault,
        )  # fmt: skip
