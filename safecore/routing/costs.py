"""The risk and the cost of each step (Equations 2, 3 and 5), and the virtual load (Equation 8)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Final

from safecore.model.graph import Graph
from safecore.model.observation import MILLI
from safecore.model.outcome import Conditions
from safecore.model.parameters import (
    CLIMB_COST,
    CROWDING_WEIGHT,
    FIRE_PROXIMITY,
    HAZARD_OVER_DOUBT,
    MIN_STEP_COST,
    PAPER_RISK_WEIGHT,
    PART_OVER_THRESHOLD,
    RISK,
    VALUE_WEIGHT,
)
from safecore.model.policy import Policy
from safecore.proved.gate import World
from safecore.proved.latch import risk_score
from safecore.routing.crowd import Crowd
from safecore.routing.deadlines import Deadlines
from safecore.routing.outlook import NO_OUTLOOK, Outlook

# The limits on weights and lengths keep any route's cost far below the first of these.
ABOVE_ANY_COST: Final = 1 << 90
CLOSED: Final = 1 << 150


def passable_risk(policy: Policy, conditions: Conditions, place: str, crowding: int) -> int:
    """What Equation 2 adds for a place apart from its hazards."""
    if policy.risk_model == "crowding":
        return RISK["crowding"] * crowding // MILLI
    return RISK["warning"] * (place in conditions.warning) + RISK["unknown"] * (place in conditions.unknown)


def fire_proximity(graph: Graph, burning: Iterable[str]) -> dict[str, int]:
    """The fire-proximity feature of the places in and around a fire."""
    proximity = dict.fromkeys(burning, MILLI)
    ring = set(proximity)
    for level in FIRE_PROXIMITY:
        reached = {graph.head[arc] for place in ring for arc in graph.arcs_at[place]} - {0}
        ring = {graph.places[space] for space in reached} - proximity.keys()
        proximity.update(dict.fromkeys(ring, level))
    return proximity


class Prices:
    """Each arc's risk and search cost for one round of planning, in thousandths."""

    def __init__(
        self,
        graph: Graph,
        world: World,
        conditions: Conditions,
        policy: Policy,
        crowd: Crowd,
        values: Mapping[str, int],
        outlook: Outlook = NO_OUTLOOK,
    ) -> None:
        self.graph, self.policy = graph, policy
        self.risk_weight = PAPER_RISK_WEIGHT if policy.risk_model == "crowding" else ABOVE_ANY_COST
        self.risk = _arc_risks(graph, world, _doubts(graph, conditions, outlook), policy, crowd)
        if outlook.exposure:
            _weigh_parts(self.risk, graph, outlook.exposure)
        # No route enters a dead end, and that is where most people are when planning begins.
        self.has_risk = any(map(self.risk.__getitem__, chain.from_iterable(graph.skeleton.entering)))
        weights = policy.weights
        near_fire = fire_proximity(graph, graph.arcs_at.keys() & conditions.fire)
        # Equation 3's terms for the space entered, in millionths, all but its crowding.
        self._features = [
            MILLI * (weights.fire * fire + weights.smoke * smoke + weights.blocked * blocked + weights.bias)
            + weights.exit_distance * distance
            + weights.fire_proximity * near_fire.get(place, 0)
            for fire, smoke, blocked, distance, place in zip(
                world.fire, world.smoke, world.blocked, graph.exit_distance, graph.places, strict=True
            )
        ]
        for space, level in crowd.projected.items():
            self._features[space] += weights.crowd * level
        self._values = [VALUE_WEIGHT * values.get(place, 0) for place in graph.places]
        self._crowding = [crowd.observed.get(space, 0) for space in range(len(graph.ids))]
        self._not_full = {
            space
            for space, arcs in enumerate(graph.skeleton.entering)
            if arcs and self._crowding[space] < MILLI
        }
        self.cost = [0] * len(graph.head)
        self.deadlines = Deadlines(graph, outlook)
        self.tolls = self.deadlines.tolls
        self._price(range(len(graph.head)))

    def _price(self, arcs: Sequence[int]) -> None:
        graph, weights = self.graph, self.policy.weights
        head, length_mm, storeys_up = graph.head, graph.length_mm, graph.storeys_up
        features, crowding, values, risk = self._features, self._crowding, self._values, self.risk
        per_metre, per_crowding, risk_weight = weights.distance, weights.crowd, self.risk_weight
        costs = self.cost
        for arc in arcs:
            space = head[arc]
            cost = (features[space] + per_crowding * crowding[space] + per_metre * length_mm[arc]) // MILLI
            if cost < MIN_STEP_COST:
                cost = MIN_STEP_COST
            cost += (CROWDING_WEIGHT * crowding[space] - values[space]) // MILLI
            cost += CLIMB_COST * storeys_up[arc]
            if cost < MIN_STEP_COST:
                cost = MIN_STEP_COST
            costs[arc] = cost + risk_weight * risk[arc]
        for arc in self.tolls.keys() & arcs if self.tolls else ():
            costs[arc] += self.tolls[arc]

    def add_load(self, arcs: tuple[int, ...]) -> list[int]:
        """Add one occupant's virtual load along a route, and give the arcs whose cost changed."""
        tail, not_full, crowding = self.graph.tail, self._not_full, self._crowding
        entering: list[int] = []
        for arc in arcs:
            if (space := tail[arc]) in not_full:
                crowding[space] += self.policy.virtual_load
                if crowding[space] >= MILLI:
                    crowding[space] = MILLI
                    not_full.remove(space)
                entering += self.graph.skeleton.entering[space]
        if entering:
            self._price(entering)
        return entering


def _doubts(graph: Graph, conditions: Conditions, outlook: Outlook) -> Conditions:
    """Risk outranks every deadline, so an old fault would otherwise send people toward the fire."""
    if not conditions.unknown or graph.arcs_at.keys().isdisjoint(outlook.left_ms):
        return conditions
    return replace(
        conditions,
        warning=conditions.warning | (conditions.unknown & outlook.begun),
        unknown=conditions.unknown - (outlook.failed_before - outlook.begun),
    )


def _arc_risks(graph: Graph, world: World, conditions: Conditions, policy: Policy, crowd: Crowd) -> list[int]:
    """The risk of the space entered, and of the link itself where it has sensors."""
    doubtful = (graph.arcs_at.keys() & conditions.warning) | (graph.arcs_at.keys() & conditions.unknown)
    hazardous = map(any, zip(world.fire, world.smoke, world.blocked, strict=True))
    risky = {space for space, hazard in enumerate(hazardous) if hazard}
    risky.update(part for place in doubtful for part in graph.parts.get(place, ()))
    if policy.risk_model == "crowding":
        risky.update(crowd.observed)
    by_space = [0] * len(graph.ids)
    for space in risky:
        hazards = (
            RISK["fire"] * world.fire[space]
            + RISK["smoke"] * world.smoke[space]
            + RISK["blocked"] * world.blocked[space]
        )
        passable = passable_risk(policy, conditions, graph.places[space], crowd.observed.get(space, 0))
        scale = HAZARD_OVER_DOUBT if hazards and policy.risk_model == "exposure" else 1
        by_space[space] = scale * risk_score(hazards, passable)
    risks = list(map(by_space.__getitem__, graph.head))
    for link in doubtful - graph.parts.keys():
        for arc in graph.arcs_at[link]:
            risks[arc] += passable_risk(policy, conditions, link, 0)
    return risks


def _weigh_parts(risks: list[int], graph: Graph, exposure: Mapping[str, int]) -> None:
    """In a hazard cut into parts, make each part's risk follow what was read there.

    The weight rises so steeply that any number of cooler parts is better than one that closed the whole.
    """
    for space, part in enumerate(graph.ids):
        if part in exposure:
            level = exposure[part] // 100
            weight = max(level, 1) ** 2 * (PART_OVER_THRESHOLD if exposure[part] >= MILLI else 1)
            for arc in graph.leaving[space]:
                risks[arc ^ 1] *= weight
