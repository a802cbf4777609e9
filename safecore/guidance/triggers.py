"""Which changes call for new plans, and for whom (paper 3.2)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from safecore.model.graph import Graph
from safecore.model.outcome import HAZARD_KINDS, Change, Conditions, Plan, Reason
from safecore.model.policy import Policy
from safecore.routing.costs import fire_proximity, passable_risk
from safecore.routing.crowd import Crowd

Levels = tuple[int, int]  # A place's risk and crowding.

# These change which safe route is best, and nothing else.
SOFT: Final[frozenset[Reason]] = frozenset(("crowd", "threat"))


@dataclass(slots=True)
class Triggers:
    """Something worse affects only those with a candidate through it; something better may affect anyone."""

    everyone: set[Reason] = field(default_factory=set)
    through: dict[Reason, set[int]] = field(default_factory=dict)  # The arcs that became worse.
    has_smoke_moved: bool = False  # It has begun somewhere, or is no longer expected there.
    worsened: set[str] = field(default_factory=set)  # Hazards now known to be worse.

    def __bool__(self) -> bool:
        return bool(self.everyone or self.through or self.worsened or self.has_smoke_moved)

    def worsen(self, reason: Reason, graph: Graph, places: Iterable[str]) -> None:
        self.through.setdefault(reason, set()).update(arc for place in places for arc in graph.arcs_at[place])

    @property
    def are_soft(self) -> bool:
        return self.everyone | self.through.keys() <= SOFT

    @property
    def move_signs(self) -> bool:
        """A threat that is only revised does not, or signs would swing with every revision."""
        return bool(self.everyone - {"threat"} or self.through or self.has_smoke_moved or self.worsened)

    def affect(self, plan: Plan, reason: Reason) -> bool:
        if reason in self.everyone:
            return True
        if plan.cut_off or not plan.ranked:  # A refuge depends on every hazard in the zone.
            return reason != "crowd"
        return not all(self.through[reason].isdisjoint(arcs) for _, arcs, _, _ in plan.ranked)


def find_triggers(
    graph: Graph,
    policy: Policy,
    conditions: Conditions,
    crowd: Crowd,
    changes: Sequence[Change],
    recounted: Iterable[str],
    planned: Mapping[str, Levels],
) -> tuple[Triggers, Mapping[str, Levels]]:
    """The triggers, measured against the levels that were last planned for, and the levels to keep."""
    triggers = Triggers()
    if any(change.is_hazard and not change.active for change in changes):
        triggers.everyone.add("cleared")
    if new := [change for change in changes if change.is_hazard and change.active]:
        near_fire = fire_proximity(graph, [change.place for change in new if change.kind == "fire"])
        triggers.worsen("hazard", graph, near_fire.keys() | {change.place for change in new})

    def levels(place: str) -> Levels:
        if place not in graph.parts:
            return passable_risk(policy, conditions, place, 0), 0
        observed = crowd.observed.get(graph.parts[place][0], 0)
        return passable_risk(policy, conditions, place, observed), observed

    kept = dict(planned)
    # A warning or an unknown space is a step, not a drift, so every change in one counts.
    stepwise = policy.risk_model == "exposure"
    for place in {change.place for change in changes}.union(recounted):
        now, before = levels(place), planned.get(place, (0, 0))
        if any(place in conditions.of(kind) for kind in HAZARD_KINDS):
            kept[place] = now
            continue
        measures: tuple[tuple[Reason, int, int], ...] = (
            ("risk" if stepwise else "crowd", now[0] - before[0], 1 if stepwise else policy.risk_trigger),
            ("crowd", now[1] - before[1], policy.crowd_trigger),
        )
        for reason, rise, limit in measures:
            if abs(rise) >= limit:
                kept[place] = now
                if rise > 0:
                    triggers.worsen(reason, graph, [place])
                else:
                    triggers.everyone.add(reason)
    return triggers, kept
