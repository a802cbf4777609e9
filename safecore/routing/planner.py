"""Plans for the occupants of one zone, each made with the others' in mind (paper 3.5)."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Final

from safecore.model.errors import GateError
from safecore.model.observation import MILLI, Occupant
from safecore.model.outcome import Plan
from safecore.model.parameters import TIME_TO_START_MS
from safecore.proved.gate import Signs, release_signs
from safecore.routing.booking import Booker
from safecore.routing.costs import CLOSED, Prices
from safecore.routing.deadlines import Deadlines
from safecore.routing.paths import Tree, cheapest_ways
from safecore.routing.queues import Arcs, Booking, Queues
from safecore.routing.refuges import Rooms
from safecore.routing.router import Router
from safecore.routing.setting import Setting

Traveller = tuple[Occupant, int]  # And the number of their space.

# Equation 7's priorities. Everyone else has 1 and the crowding of their space, in thousandths.
_IN_A_HAZARD: Final = 3 * MILLI
_IN_THE_FULLEST_ROOM: Final = 2 * MILLI
_IN_A_WARNING: Final = _IN_THE_FULLEST_ROOM + 1


class Planner:
    """One round of planning. What it keeps to save work goes with it, so no later round can depend on it."""

    def __init__(self, setting: Setting, rooms: Rooms | None = None) -> None:
        self._setting, self._graph, crowd = setting, setting.graph, setting.crowd
        self._prices = Prices(
            setting.graph, setting.world, setting.conditions, setting.policy, crowd, setting.values,
            setting.outlook,
        )  # fmt: skip
        self._rooms = rooms or Rooms(setting, {})
        self._routers: dict[bool, Router] = {}
        self.crashes: list[str] = []

    def _router(self, step_free: bool) -> Router:
        if step_free not in self._routers:
            self._routers[step_free] = Router(self._setting, self._prices, step_free, self._rooms)
        return self._routers[step_free]

    def may_be_passable(self, occupant: Occupant, space: int) -> bool:
        return self._router(occupant.step_free).reach.may_be_passable(space)

    def passes_a_threat(self, arcs: Arcs) -> bool:
        return not self._prices.deadlines.passes.keys().isdisjoint(arcs)

    def is_in_time(self, arcs: Arcs) -> bool:
        """Whether a walk along these arcs, with no queue, passes every threatened place before it is lost."""
        return self._prices.deadlines.is_in_time(arcs)

    def signs(self) -> tuple[Signs, str | None]:
        """The next arc from every space, and the fault if the gate refused the cheapest ones."""
        router = self._router(False)
        attempts = (
            (self._signed_ways(), None),
            (router.reach.ways_out, "the gate refused the cheapest signs"),
        )
        for tree, fault in attempts:
            if signs := release_signs(
                self._setting.world, tuple(tree.next_arc), tree.ranks(), router.reach.cut
            ):
                return signs, fault
        raise GateError("the gate refused the plain signs")

    def _signed_ways(self) -> Tree:
        """A sign cannot know who will read it or when, so it shuns only where smoke has begun."""
        cost = self._router(False).cost.copy()
        outlook = self._setting.outlook
        lost = dict.fromkeys(outlook.begun, 0)
        begun = Deadlines(self._graph, replace(outlook, left_ms=lost, margin_ms=TIME_TO_START_MS))
        tolls = begun.tolls
        tolls.subtract(self._prices.tolls)
        for arc, toll in tolls.items():
            cost[arc] += toll if cost[arc] < CLOSED else 0
        return cheapest_ways(self._graph, cost, [0])

    def plan(
        self,
        travellers: Iterable[Traveller],
        walking: Iterable[tuple[Traveller, Arcs]] = (),
    ) -> list[Plan]:
        """Plan in order of priority (Equation 7), beside the routes that others are still walking."""
        ordered = sorted(travellers, key=lambda traveller: (-self._priority(traveller[1]), traveller[0].id))
        plans: dict[str, Plan] = {}
        fault = "the search found no route, though there is one"
        try:
            if self._setting.policy.coordination == "capacity":
                self._plan_by_capacity(ordered, walking, plans)
            else:
                self._plan_in_turn(ordered, plans)
        except Exception as error:  # The search is untrusted, and people still need a way out.
            fault = f"the search failed with {type(error).__name__}: {error}"
            self.crashes.append(fault)
        return [
            plans.get(occupant.id) or self._router(occupant.step_free).without_search(occupant, space, fault)
            for occupant, space in ordered
        ]

    def _priority(self, space: int) -> int:
        setting = self._setting
        if setting.world.fire[space] or setting.world.smoke[space]:
            return _IN_A_HAZARD
        if self._graph.places[space] in setting.conditions.warning:
            return _IN_A_WARNING
        return MILLI + setting.crowd.observed.get(space, 0)

    def _plan_in_turn(self, ordered: Sequence[Traveller], plans: dict[str, Plan]) -> None:
        policy = self._setting.policy
        loading = policy.coordination == "virtual-load" and policy.virtual_load > 0
        for occupant, space in ordered:
            if plan := self._router(occupant.step_free).searched(occupant, space):
                plans[occupant.id] = plan
                if loading and plan.released and (repriced := self._prices.add_load(plan.released.arcs)):
                    for router in self._routers.values():
                        router.reprice(repriced)

    def _plan_by_capacity(
        self, ordered: Sequence[Traveller], walking: Iterable[tuple[Traveller, Arcs]], plans: dict[str, Plan]
    ) -> None:
        sized, bookings = self._count_heads(ordered, walking)
        alone = not bookings and sum(people for people, _ in sized) <= 1
        if alone and not self._prices.deadlines:
            self._plan_in_turn(ordered, plans)
            return
        queues, outlook = Queues(self._graph, bookings), self._setting.outlook

        def route(traveller: Traveller) -> Arcs:
            plan = self._router(traveller[0].step_free).searched(*traveller, queues)
            if plan is None or plan.released is None:
                return ()
            plans[plan.occupant.id] = plan
            return plan.released.arcs

        def turn(sized: tuple[int, Traveller]) -> tuple[int, bool]:
            """Those in danger go first, and of each kind the step-free, who have fewer ways."""
            occupant, space = sized[1]
            danger = max(self._priority(space), _IN_THE_FULLEST_ROOM)
            takes_steps = not occupant.step_free
            return -danger, takes_steps

        for (_, takes_steps), group in groupby(sorted(sized, key=turn), key=turn):
            waiting: dict[int, list[tuple[int, Traveller]]] = {}
            for people, traveller in group:
                waiting.setdefault(traveller[1], []).append((people, traveller))
            router = self._router(not takes_steps)
            deadlines = Deadlines(self._graph, outlook)
            Booker(queues, deadlines, router.cost, waiting, router.freeze, route).book()

    def _count_heads(
        self, ordered: Sequence[Traveller], walking: Iterable[tuple[Traveller, Arcs]]
    ) -> tuple[list[tuple[int, Traveller]], list[Booking]]:
        """How many people each traveller stands for, and the bookings of everybody else."""
        graph, crowd = self._graph, self._setting.crowd
        unseen = {
            part: (people + index) // len(graph.parts[place])
            for place in sorted(crowd.counted)
            if (people := crowd.untracked(place))
            for index, part in enumerate(graph.parts[place])
        }

        def size(traveller: Traveller) -> int:
            return 1 if traveller[0].tracked else unseen.pop(traveller[1], 0)

        sized = [(size(traveller), traveller) for traveller in ordered]
        bookings = [Booking(people, arcs) for traveller, arcs in walking if (people := size(traveller))]
        if unseen:  # People whom nobody guides will follow the signs.
            signed = self._signed_ways()
            bookings += [Booking(people, signed.arcs_from(space)) for space, people in unseen.items()]
        return sized, bookings
