"""The plain safe route, with the fewest links to outdoors, and what else stands in when untrusted code fails.

It calls none of the code that it stands in for, and its answers are checked like any other.
"""

from collections import Counter
from dataclasses import replace

from safecore.guidance.briefing import Briefing, Proposal
from safecore.guidance.guide import Memory
from safecore.guidance.rescue import Rescues
from safecore.hazards.fusion import Fused, Fusion
from safecore.hazards.ledger import Ledger
from safecore.hazards.sensing import in_order, level_of
from safecore.model.graph import Graph
from safecore.model.observation import Action, Observation, Occupant, Reading
from safecore.model.outcome import (
    HAZARD_KINDS,
    ActionResult,
    Change,
    Conditions,
    CutOff,
    Decision,
    HazardKind,
    Plan,
    Reason,
    RescueNotice,
)
from safecore.model.quantities import QUANTITIES
from safecore.proved.gate import World, exclusion_mask, release_route
from safecore.release import Inspector


def fuse_plainly(before: Fusion, ledger: Ledger, standby: bool, observation: Observation) -> Fused:
    """Close whatever the ledger holds, and open nothing."""
    held: set[tuple[str, HazardKind]] = {(place, "closed") for place in ledger.closed}
    held.update((place, kind) for (_, place, kind), hold in ledger.holds.items() if hold.raised)
    hazards = sorted(held)
    changes = tuple(
        Change(place, kind, True) for place, kind in hazards if place not in before.conditions.of(kind)
    )
    grown = {
        str(kind): before.conditions.of(kind).union(p for p, k in held if k == kind) for kind in HAZARD_KINDS
    }
    conditions = replace(before.conditions, **grown)
    actions = tuple(
        ActionResult(action, _refusal(action, ledger))
        for action in in_order(observation.actions)
        if isinstance(action, Action)
    )
    alarm = (
        conditions.fire
        or conditions.smoke
        or any(action.kind == "start" for action in observation.actions)
        or any(
            _sounds(reading) for reading in observation.readings if reading.sensor.id not in ledger.isolated
        )
    )
    return Fused(
        replace(before, conditions=conditions, behind=True), standby and not alarm, changes, actions=actions
    )


def _sounds(reading: Reading) -> bool:
    return QUANTITIES[reading.sensor.quantity].is_alarm and (level_of(reading) or 0) > 0


def _refusal(action: Action, ledger: Ledger) -> str | None:
    if action.kind in ("reset", "reopen", "stand_down"):
        return "nothing opens while the fusion is failing"
    if action.kind in ("isolate", "restore") and action.target not in ledger.coverages:
        return f"{action.target!r} is not a known sensor"
    return None


def plain_world(graph: Graph, conditions: Conditions) -> World:
    stated, shut, steps = graph.stated, [], []
    hazards = conditions.fire | conditions.smoke | conditions.blocked | conditions.closed
    for arc, (here, there) in enumerate(zip(graph.tail, graph.head, strict=True)):
        link = graph.links[arc // 2]
        climbs = 0 not in (here, there) and stated.floor[here] != stated.floor[there]
        wrong_way = here == 0 or (link.one_way and arc % 2 == 1)
        rides = link.kind == "lift" or (stated.shaft[here] and climbs)
        shut.append(link.id in hazards or link.locked or wrong_way or rides)
        steps.append(link.kind == "stair" or (climbs and link.kind != "ramp"))
    return World(
        fire=tuple(place in conditions.fire for place in graph.places),
        smoke=tuple(place in conditions.smoke for place in graph.places),
        blocked=tuple(place in conditions.blocked or place in conditions.closed for place in graph.places),
        excluded=tuple(map(max, stated.excluded, stated.shaft)),
        whole=stated.whole,
        tail=graph.tail,
        head=graph.head,
        shut=tuple(shut),
        steps=tuple(steps),
    )


class PlainWays:
    """For one zone and one need, the next arc from each space; -1 where there is no way out."""

    def __init__(self, graph: Graph, world: World, step_free: bool) -> None:
        self.graph, self.world = graph, world
        closed, whole = exclusion_mask(world), world.whole
        entering: list[list[int]] = [[] for _ in closed]
        for arc, (here, there) in enumerate(zip(world.tail, world.head, strict=True)):
            leaves_own_hazard = closed[here] and whole[here] == whole[there] and not world.excluded[there]
            walkable = not world.shut[arc] and not (step_free and world.steps[arc])
            if walkable and (leaves_own_hazard or not closed[there]):
                entering[there].append(arc)
        self.next_arc, found = [-1] * len(closed), [0]
        for there in found:
            for arc in entering[there]:
                if (here := world.tail[arc]) and self.next_arc[here] < 0:
                    self.next_arc[here] = arc
                    found.append(here)
        self._trapped = tuple(name for name, arc in zip(graph.ids, self.next_arc, strict=True) if arc < 0)[1:]

    def plan(self, occupant: Occupant, space: int, conditions: Conditions, fault: str) -> Plan:
        graph, arcs, here = self.graph, [], space
        while (arc := self.next_arc[here]) >= 0:
            arcs.append(arc)
            here = graph.head[arc]
        if not arcs:
            cut_off = CutOff(self._trapped, (), None, (), shelter=False)
            return Plan(occupant, graph.ids[space], None, graph, cut_off=cut_off, fault=fault)
        released = release_route(self.world, occupant.step_free, space, tuple(arcs))
        spaces = dict.fromkeys(
            graph.places[graph.tail[arc]] for arc in arcs[released.start if released else 0 :]
        )
        places = (*spaces, *graph.links_along(arcs))
        return Plan(
            occupant,
            graph.ids[space],
            released,
            graph,
            warning=tuple(place for place in places if place in conditions.warning),
            unknown=tuple(place for place in places if place in conditions.unknown),
            unmonitored=tuple(place for place in spaces if place not in conditions.monitored),
            reopened=tuple(place for place in places if place in conditions.reopened),
            fault=fault,
        )


def guide_plainly(memory: Memory, briefing: Briefing, fault: str) -> tuple[Memory, Proposal]:
    """Keep whatever advice is still safe, and replace the rest."""
    site = briefing.site
    inspectors = list(map(Inspector, site.graphs, briefing.worlds))
    ways: dict[tuple[int, bool], PlainWays] = {}

    def ways_in(zone: int, step_free: bool) -> PlainWays:
        if (zone, step_free) not in ways:
            ways[zone, step_free] = PlainWays(site.graphs[zone], briefing.worlds[zone], step_free)
        return ways[zone, step_free]

    decisions: list[Decision] = []
    cut_off: dict[str, Decision] = {}
    for name, position in sorted(briefing.positions.items()):
        occupant, (zone, space) = position.occupant, site.locate(position.space)
        decision = briefing.advice[zone].standing.get(name)
        safe = decision is not None and inspectors[zone].accepts(decision.plan, occupant, space)
        if not (decision and safe and decision.standby == briefing.standby):
            plan = ways_in(zone, occupant.step_free).plan(occupant, space, briefing.conditions, fault)
            changed = not (decision and safe and decision.plan.released == plan.released)
            number, reason = briefing.last_id + len(decisions) + 1, _reason(briefing, name, decision)
            decision = Decision(number, briefing.time_ms, plan, reason, briefing.standby, changed)
            decisions.append(decision)
        if decision.plan.cut_off:
            cut_off[name] = decision
    signs = {
        zone: tuple(ways_in(zone, False).next_arc)
        for zone, advice in enumerate(briefing.advice)
        if not inspectors[zone].accepts_signs(advice.sign_arcs)
    }
    rescues, notices = _call_rescuers(memory.rescues, briefing, {} if briefing.standby else cut_off)
    return replace(memory, zones=(), rescues=rescues), Proposal(tuple(decisions), signs, rescues=notices)


def _reason(briefing: Briefing, name: str, standing: Decision | None) -> Reason:
    if standing is None:
        return "first"
    if standing.standby != briefing.standby:
        return "cleared" if briefing.standby else "alarm"
    if any(change.is_hazard for change in briefing.changes):
        return "hazard" if any(c.is_hazard and c.active for c in briefing.changes) else "cleared"
    return "moved" if name in briefing.moves else "hazard"


def _call_rescuers(
    before: Rescues, briefing: Briefing, cut_off: dict[str, Decision]
) -> tuple[Rescues, tuple[RescueNotice, ...]]:
    """With guidance down, notices do not wait for their period."""
    now, notified, notices = briefing.time_ms, {}, []
    since_ms = {name: before.since_ms.get(name, now) for name in cut_off}
    tracked = [briefing.positions[name] for name in cut_off if briefing.positions[name].occupant.tracked]
    people = Counter(position.space for position in tracked)
    step_free = Counter(position.space for position in tracked if position.occupant.step_free)
    for name, decision in cut_off.items():
        notice, position = before.notified.get(name), briefing.positions[name]
        if notice is None or (decision.time_ms == now or notice.position != position.space):
            notice = RescueNotice(
                position.occupant,
                decision.id,
                position.space,
                position_age_ms=now - position.time_ms,
                duration_ms=now - since_ms[name],
                refuge=decision.plan.refuge,
                access_point=None,
                hazards_between=(),
                standby=briefing.standby,
                people=people.get(position.space),
                step_free=step_free[position.space],
            )
            notices.append(notice)
        notified[name] = notice
    return Rescues(since_ms, notified), tuple(notices)
