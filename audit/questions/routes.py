"""Was anyone sent into a known hazard? Each issued way is held against the recorded hazards."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

from audit.read.playback import Cycle, Playback
from audit.read.record import Record
from audit.read.rows import DecisionRow, SignRow
from safecore import OUTDOORS, InputError, check_route, exclude_hazards

MAX_VIOLATIONS: Final = 10_000


@dataclass(frozen=True, slots=True)
class Violation:
    cycle: int
    time_s: float
    decision: int | None  # None for a sign.
    occupant: str | None
    place: str | None
    problem: str


@dataclass(frozen=True, slots=True)
class RouteAudit:
    routes: int  # How many were checked, with the ways to a refuge.
    signs: int
    violations: tuple[Violation, ...]  # The first `MAX_VIOLATIONS`.

    @property
    def ok(self) -> bool:
        return not self.violations


def route_audit(record: Record) -> RouteAudit:
    """Check each way and sign when it was issued, and again whenever a hazard was set while it stood."""
    checker = _Checker(record)
    violations: list[Violation] = []
    routes = signs = 0
    for cycle in checker.state.cycles(signs=True):
        violations += checker.check(cycle)
        del violations[MAX_VIOLATIONS:]
        routes += sum(1 for decision in cycle.decisions if decision.route or decision.refuge)
        signs += len(cycle.signs)
    return RouteAudit(routes, signs, tuple(violations))


class _Checker:
    def __init__(self, record: Record) -> None:
        self.state = Playback(record)
        self._site = record.site
        self._exclusions = exclude_hazards(self._site)

    def check(self, cycle: Cycle) -> Iterator[Violation]:
        state = self.state
        state.apply(cycle)
        if cycle.hazards:  # The gate treats every kind of hazard alike.
            self._exclusions = exclude_hazards(self._site, blocked=state.hazards)
        passed: set[tuple[object, ...]] = set()
        for decision in cycle.decisions:
            way = (
                decision.position,
                decision.links,
                decision.route,
                decision.refuge_route,
                decision.step_free,
            )
            if way not in passed and (fault := self._fault_in(decision)):
                problem = f"decision {decision.id} for {decision.occupant} {fault[1]}"
                yield Violation(
                    cycle.cycle, decision.time_s, decision.id, decision.occupant, fault[0], problem
                )
            else:
                passed.add(way)
        new = {change.space for change in cycle.hazards if change.active} & state.hazards.keys()
        now = cycle.hazards[-1].time_s if new else None
        if now is not None:
            earlier = (decision for decision in state.standing.values() if decision.cycle < cycle.cycle)
            for decision, ahead in state.still_to_pass(new, earlier):
                place = min(ahead)
                problem = f"decision {decision.id} for {decision.occupant} still {self._leads_into(place)}"
                yield Violation(cycle.cycle, now, decision.id, decision.occupant, place, problem)
        for sign in state.signs.values() if new else cycle.signs:
            if bad := self._hazard_after(sign):
                problem = f"the sign in {sign.space} {self._leads_into(bad)}"
                yield Violation(cycle.cycle, sign.time_s if now is None else now, None, None, bad, problem)

    def _leads_into(self, place: str) -> str:
        return f"leads into {place}, which was closed ({', '.join(sorted(self.state.hazards[place]))})"

    def _fault_in(self, decision: DecisionRow) -> tuple[str | None, str] | None:
        state = self.state
        way = decision.route or decision.refuge_route
        goal = OUTDOORS if decision.event == "route" else decision.refuge
        if goal is None:
            return None
        for place in (*map(state.whole, way), *decision.links) if state.hazards else ():
            if place in state.hazards:
                return place, self._leads_into(place)
        if not way or tuple(state.walk(decision)[-len(way) :]) != way or way[-1] != goal:
            return None, "names spaces that its links do not lead through"
        try:
            accepted = check_route(
                self._exclusions, decision.position, decision.links, decision.step_free, goal
            )
        except InputError:
            accepted = False
        return None if accepted else (None, "is refused by the gate")

    def _hazard_after(self, sign: SignRow) -> str | None:
        state = self.state
        if sign.link is None or sign.toward is None:
            return None
        if sign.link in state.hazards:
            return sign.link
        there = state.whole(sign.toward)
        return there if there in state.hazards and there != state.whole(sign.space) else None
