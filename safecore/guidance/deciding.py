"""Who in a zone is planned for again, and which of their new plans are worth issuing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Final

from safecore.guidance.briefing import Briefing
from safecore.guidance.review import is_nearly_through, refresh_ms
from safecore.guidance.triggers import SOFT, Triggers
from safecore.model.observation import Occupant
from safecore.model.outcome import Decision, Plan, Reason
from safecore.model.parameters import REVIEW_CROWD, SMALLEST_CROWD
from safecore.routing.planner import Planner, Traveller
from safecore.routing.queues import Arcs
from safecore.routing.refuges import Rooms
from safecore.routing.setting import Setting
from safecore.routing.sharing import share_out

_REASONS: Final[tuple[Reason, ...]] = (
    "alarm", "cleared", "hazard", "moved", "risk", "threat", "crowd", "first",
)  # fmt: skip


@dataclass(slots=True)
class Issued:
    """What the zones give out in a cycle, in order."""

    last_id: int
    decisions: list[Decision] = field(default_factory=list)
    signs: dict[int, tuple[int, ...]] = field(default_factory=dict)  # By zone.
    faults: list[str] = field(default_factory=list)


class Round:
    """One cycle's decisions in one zone. Maps of people are by occupant id."""

    def __init__(
        self,
        setting: Setting,
        briefing: Briefing,
        spaces: Mapping[str, int],
        diverted: frozenset[str],
        under_way: frozenset[str],
    ) -> None:
        self._setting, self._briefing, self._spaces = setting, briefing, spaces
        self._standing = briefing.advice[setting.graph.zone].standing
        self.diverted, self._under_way = set(diverted), under_way

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self._setting, Rooms(self._setting, dict(self._bound_for_refuges())))

    def run(self, triggers: Triggers, strayed: Mapping[str, Occupant], issued: Issued) -> None:
        due = self._due(triggers, strayed)
        if not due and not triggers.move_signs:
            return
        planner = self._planner
        if triggers.move_signs:
            signs, fault = planner.signs()
            issued.signs[self._setting.graph.zone] = signs.arcs
            issued.faults += [fault] if fault else []
        travellers = [(occupant, self._spaces[name]) for name, (occupant, _) in due.items()]
        plans = planner.plan(travellers, self._walking(due)) if due else []
        issued.faults += planner.crashes
        if self._setting.policy.coordination == "capacity":
            plans = share_out(plans, self._standing)
        for plan in plans:
            self._issue(plan, due[plan.occupant.id][1], issued)

    def _due(self, triggers: Triggers, strayed: Mapping[str, Occupant]) -> dict[str, tuple[Occupant, Reason]]:
        due: dict[str, tuple[Occupant, Reason]] = {}
        reasons = [reason for reason in _REASONS if reason in triggers.everyone or reason in triggers.through]
        for name, plan in self._present() if triggers else ():
            if triggers.worsened and self._is_worse_off(name, plan, triggers):
                due[name] = (plan.occupant, "hazard")
            for reason in reasons:
                if triggers.affect(plan, reason) and not self._is_spared(plan, reason, triggers):
                    due[name] = (plan.occupant, _first_of(reason, due.get(name)))
                    break
        for name, occupant in strayed.items():
            due[name] = (occupant, _first_of("moved" if name in self._standing else "first", due.get(name)))
        return due

    def _is_worse_off(self, name: str, plan: Plan, triggers: Triggers) -> bool:
        """Whether they are in a hazard now known to be worse, or can no longer walk under the smoke."""
        if self._place_of(name) in triggers.worsened:
            return True
        is_left_to_signs = plan.cut_off is not None and not plan.shelter
        return is_left_to_signs and not self._planner.may_be_passable(plan.occupant, self._spaces[name])

    def _is_spared(self, plan: Plan, reason: Reason, triggers: Triggers) -> bool:
        """Crowds and threats turn nobody to and fro, and only a hazard turns round someone nearly through."""
        if plan.cut_off or not plan.released:
            fresh_from_ms = self._briefing.time_ms - refresh_ms(len(self._spaces))
            is_fresh = (
                reason in ("hazard", "risk") and self._standing[plan.occupant.id].time_ms > fresh_from_ms
            )
            return not plan.shelter and (reason in SOFT or is_fresh)
        name, ahead = plan.occupant.id, self._ahead(plan)
        worse = triggers.through.get(reason, set())
        if reason in SOFT:
            is_news = reason == "threat" and not worse.isdisjoint(ahead)
            is_reviewed = name not in self.diverted and (
                reason == "crowd" or self._is_in_review(ahead, triggers)
            )
            if not (is_news or is_reviewed):
                return True
        is_untouched = worse.isdisjoint(plan.released.arcs) and (
            reason in SOFT or reason not in triggers.everyone
        )
        if name in self._under_way:
            is_nearly_out = reason in ("risk", *SOFT) and is_nearly_through(self._setting, ahead)
            return is_nearly_out or (is_untouched and reason not in SOFT)
        return is_untouched and reason != "crowd" and self._keeps_clear_of_threats(plan, ahead)

    def _is_in_review(self, ahead: Arcs, triggers: Triggers) -> bool:
        """A large crowd is not all booked again for a threat that only some of it will pass."""
        is_small = len(self._spaces) <= REVIEW_CROWD
        return "threat" in triggers.everyone and (is_small or self._planner.passes_a_threat(ahead))

    def _keeps_clear_of_threats(self, plan: Plan, ahead: Arcs) -> bool:
        """With no queue to gain on, a shorter way is no reason to go back toward a threat that has eased."""
        has_no_queue = not plan.occupant.tracked or len(self._spaces) < SMALLEST_CROWD
        return has_no_queue and bool(self._setting.outlook.left_ms) and self._planner.is_in_time(ahead)

    def _issue(self, plan: Plan, reason: Reason, issued: Issued) -> None:
        name, standby = plan.occupant.id, self._briefing.standby
        old = self._standing.get(name)
        changed = old is None or _differs(old.plan, plan, self._spaces[name])
        if old and old.standby == standby and not changed and _says_nothing_new(old.plan, plan, reason):
            return
        issued.last_id += 1
        issued.decisions.append(
            Decision(issued.last_id, self._briefing.time_ms, plan, reason, standby, changed)
        )
        turned = old is not None and not old.standby and old.plan.exit != plan.exit
        # Signs for an empty building may follow the day's crowds; people on their way need an end to it.
        is_leaving = plan.occupant.tracked or not standby
        if (reason in SOFT or turned) and is_leaving and self._setting.policy.steady:
            self.diverted.add(name)

    def _present(self) -> Iterator[tuple[str, Plan]]:
        return ((name, decision.plan) for name, decision in self._standing.items() if name in self._spaces)

    def _walking(self, due: Mapping[str, object]) -> Iterator[tuple[Traveller, Arcs]]:
        for name, plan in self._present():
            if name not in due and not plan.cut_off:
                yield (plan.occupant, self._spaces[name]), self._ahead(plan)

    def _bound_for_refuges(self) -> Iterator[tuple[Occupant, tuple[int, int]]]:
        for name, decision in self._standing.items():
            plan = decision.plan
            if plan.cut_off and plan.released and plan.released.arcs and name in self._spaces:
                refuge = plan.graph.head[plan.released.arcs[-1]]
                if refuge != self._spaces[name]:
                    yield plan.occupant, (self._spaces[name], refuge)

    def _ahead(self, plan: Plan) -> Arcs:
        return arcs_ahead(plan, self._spaces[plan.occupant.id]) or ()

    def _place_of(self, name: str) -> str:
        return self._setting.graph.places[self._spaces[name]]


def arcs_ahead(plan: Plan, space: int) -> Arcs | None:
    """What is left of a plan's way for someone in this space; None if they are not on it."""
    arcs = plan.released.arcs if plan.released else ()
    if plan.graph.ids[space] == plan.position:
        return arcs
    for index, arc in enumerate(arcs, 1):
        if plan.graph.head[arc] == space:
            return arcs[index:]
    return None


def _first_of(reason: Reason, earlier: tuple[Occupant, Reason] | None) -> Reason:
    return min(reason, earlier[1], key=_REASONS.index) if earlier else reason


def _differs(old: Plan, new: Plan, space: int) -> bool:
    if old.released is None or new.released is None:
        return old.released != new.released or old.position != new.position
    return (
        (old.cut_off is None) != (new.cut_off is None)
        or arcs_ahead(old, space) != new.released.arcs
        or (new.released.start > 0 and old.released.start == 0)
    )


def _says_nothing_new(old: Plan, new: Plan, reason: Reason) -> bool:
    if reason in SOFT:
        return True
    if old.cut_off is None or new.cut_off is None or reason == "cleared":
        return False
    # The old certificate may leave out spaces cut off since, but it still holds for this occupant.
    cut_off = replace(old.cut_off, spaces=new.cut_off.spaces)
    return replace(old, cut_off=cut_off, threatened=new.threatened) == new
