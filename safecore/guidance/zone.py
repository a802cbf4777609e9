"""One cycle in one zone: who is planned for again, and which of the new plans are issued."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Final

from safecore.guidance.briefing import Briefing
from safecore.guidance.review import Review, is_nearly_through, reviewed
from safecore.guidance.triggers import Levels, Triggers, find_triggers
from safecore.model.graph import Graph
from safecore.model.observation import Occupant
from safecore.model.outcome import Change, Decision, Plan, Reason
from safecore.model.parameters import CONGESTED, SMALLEST_CROWD, VALUE_EVENTS
from safecore.routing.crowd import Crowd, update_crowd
from safecore.routing.outlook import Outlook
from safecore.routing.planner import Planner, Traveller
from safecore.routing.setting import Setting
from safecore.routing.sharing import share_out
from safecore.routing.values import adapt_values

_REASONS: Final[tuple[Reason, ...]] = (
    "alarm",
    "cleared",
    "hazard",
    "moved",
    "risk",
    "threat",
    "crowd",
    "first",
)


@dataclass(frozen=True, slots=True)
class Zone:
    """What is remembered of one zone. Maps of people are by occupant id."""

    crowd: Crowd = field(default_factory=Crowd)
    values: Mapping[str, int] = field(default_factory=dict)
    planned: Mapping[str, Levels] = field(default_factory=dict)
    spaces: Mapping[str, int] = field(default_factory=dict)
    diverted: frozenset[str] = frozenset()  # Those turned round since the hazards last changed.
    peak: int = 0  # The most people there have been since everyone was last booked.
    review: Review = field(default_factory=Review)


@dataclass(slots=True)
class News:
    """What a cycle brings to one zone."""

    everyone: Reason | None = None
    changes: list[Change] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    seen: list[Traveller] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    evacuated: list[str] = field(default_factory=list)  # Those of `left` who went outdoors.
    threats: dict[str, bool] = field(default_factory=dict)  # By place: whether it began or ended.
    worse: list[str] = field(default_factory=list)  # Hazards now known to be worse.


@dataclass(slots=True)
class Issued:
    """What the zones give out in a cycle, in order."""

    last_id: int
    decisions: list[Decision] = field(default_factory=list)
    signs: dict[int, tuple[int, ...]] = field(default_factory=dict)  # By zone.
    faults: list[str] = field(default_factory=list)


def step_zone(
    before: Zone, graph: Graph, news: News, briefing: Briefing, outlook: Outlook, issued: Issued
) -> Zone:
    policy, standing = briefing.policy, briefing.advice[graph.zone].standing
    zone, recounted, strayed = _move_people(before, graph, news, briefing)
    triggers, planned = find_triggers(
        graph, policy, briefing.conditions, zone.crowd, news.changes, recounted, zone.planned
    )
    if news.everyone:
        triggers.everyone.add(news.everyone)
    if news.worse:
        triggers.worsened.update(news.worse)
    people = len(zone.spaces)
    # People who move have taken their time, and may no longer be past a threat before it is due.
    is_stirred = bool(news.threats) or (
        bool(news.seen) and not graph.arcs_at.keys().isdisjoint(outlook.left_ms)
    )
    review = zone.review.told((place for place, is_new in news.threats.items() if is_new), is_stirred)
    if review.is_due(briefing.time_ms):
        triggers.everyone.add("threat")
        triggers.threatened = review.news
        review = reviewed(briefing.time_ms, people)
    # Queues never go quite as booked, so each time a crowd has halved it is booked again.
    thinned = policy.coordination == "capacity" and SMALLEST_CROWD <= people <= zone.peak // 2
    if thinned:
        triggers.everyone.add("crowd")
    events = _value_events(before, zone, graph, news, recounted, standing) if policy.adapt_values else ()
    zone = replace(
        zone,
        planned=planned,
        review=review,
        peak=people if triggers.everyone else max(people, zone.peak),
        values=adapt_values(zone.values, events),
        diverted=zone.diverted if triggers.are_soft else frozenset(),
    )
    if not triggers and not strayed:
        return zone
    building, world = briefing.site.building, briefing.worlds[graph.zone]
    planner = Planner(
        Setting(building, graph, world, briefing.conditions, policy, zone.crowd, zone.values, outlook)
    )
    if triggers.move_signs:
        signs, fault = planner.signs()
        issued.signs[graph.zone] = signs.arcs
        issued.faults += [fault] if fault else []
    due = _due(zone, standing, triggers, strayed, outlook)
    return _decide(zone, graph, planner, due, briefing, issued) if due else zone


def _move_people(
    zone: Zone, graph: Graph, news: News, briefing: Briefing
) -> tuple[Zone, set[str], dict[str, Occupant]]:
    """The zone with everyone in place, the places recounted, and those with no plan for where they are."""
    spaces, standing = zone.spaces, briefing.advice[graph.zone].standing
    arrivals: Counter[str] = Counter()
    strayed = {}
    if news.seen or news.left:
        spaces = dict(spaces)
        for name in (*news.left, *(occupant.id for occupant, _ in news.seen)):
            if name in spaces:
                arrivals[graph.places[spaces.pop(name)]] -= standing[name].plan.occupant.tracked
        for occupant, space in news.seen:
            spaces[occupant.id] = space
            arrivals[graph.places[space]] += occupant.tracked
            plan = standing[occupant.id].plan if occupant.id in standing else None
            # Rescuers' best access depends on where someone cut off has got to.
            if plan is None or plan.cut_off or plan.occupant != occupant or _arcs_ahead(plan, space) is None:
                strayed[occupant.id] = occupant
    crowd = update_crowd(zone.crowd, graph, briefing.policy, briefing.time_ms, arrivals, news.counts)
    diverted = zone.diverted.difference(news.left)
    zone = replace(zone, crowd=crowd, spaces=spaces, diverted=diverted)
    return zone, {*arrivals, *news.counts}, strayed


def _arcs_ahead(plan: Plan, space: int) -> tuple[int, ...] | None:
    """What is left of a plan's way for someone in this space; None if they are not on it."""
    arcs = plan.released.arcs if plan.released else ()
    if plan.graph.ids[space] == plan.position:
        return arcs
    for index, arc in enumerate(arcs, 1):
        if plan.graph.head[arc] == space:
            return arcs[index:]
    return None


def _value_events(
    before: Zone, zone: Zone, graph: Graph, news: News, recounted: set[str], standing: Mapping[str, Decision]
) -> Iterator[tuple[str, str]]:
    for change in news.changes:
        if change.active and change.kind in VALUE_EVENTS:
            yield change.place, change.kind
    for place in recounted:
        space = graph.parts[place][0]
        if before.crowd.observed.get(space, 0) < CONGESTED <= zone.crowd.observed.get(space, 0):
            yield place, "congested"
    for name in news.evacuated:
        plan = standing[name].plan
        if plan.released and not plan.cut_off:
            for place in {graph.places[graph.tail[arc]] for arc in plan.released.arcs[plan.released.start :]}:
                yield place, "evacuated"


def _due(
    zone: Zone,
    standing: Mapping[str, Decision],
    triggers: Triggers,
    strayed: Mapping[str, Occupant],
    outlook: Outlook,
) -> dict[str, tuple[Occupant, Reason]]:
    due: dict[str, tuple[Occupant, Reason]] = {}
    reasons = [reason for reason in _REASONS if reason in triggers.everyone or reason in triggers.through]
    for name, decision in standing.items() if reasons else ():
        for reason in reasons if name in zone.spaces else ():
            if triggers.affect(decision.plan, reason) and not _is_spared(
                zone, decision.plan, reason, triggers, outlook
            ):
                due[name] = (decision.plan.occupant, reason)
                break
    for name in standing.keys() & zone.spaces.keys() - due.keys() if triggers.worsened else ():
        plan = standing[name].plan
        if plan.cut_off or plan.graph.places[zone.spaces[name]] in triggers.worsened:
            due[name] = (plan.occupant, "hazard")
    for name, occupant in strayed.items():
        own: Reason = "moved" if name in standing else "first"
        due[name] = (occupant, min(own, due[name][1], key=_REASONS.index) if name in due else own)
    return due


def _is_spared(zone: Zone, plan: Plan, reason: Reason, triggers: Triggers, outlook: Outlook) -> bool:
    """Crowds and threats turn nobody to and fro, and turn nobody round who is nearly through."""
    if reason not in ("crowd", "threat"):
        return False
    graph, name = plan.graph, plan.occupant.id
    if plan.cut_off:
        return not plan.shelter
    ahead = _arcs_ahead(plan, zone.spaces[name]) or ()
    if name in zone.diverted:
        passed = (graph.places[graph.head[arc]] for arc in ahead)
        if reason == "crowd" or triggers.threatened.isdisjoint(passed):
            return True
    return bool(outlook.left_ms) and is_nearly_through(graph, ahead, outlook.left_ms)


def _decide(
    zone: Zone,
    graph: Graph,
    planner: Planner,
    due: Mapping[str, tuple[Occupant, Reason]],
    briefing: Briefing,
    issued: Issued,
) -> Zone:
    standing, diverted = briefing.advice[graph.zone].standing, set(zone.diverted)
    walking = (
        ((decision.plan.occupant, zone.spaces[name]), _arcs_ahead(decision.plan, zone.spaces[name]) or ())
        for name, decision in standing.items()
        if name in zone.spaces and name not in due and not decision.plan.cut_off
    )
    sheltering = (
        briefing.site.place(refuge)
        for name in standing.keys() & zone.spaces.keys() - due.keys()
        if (refuge := standing[name].plan.refuge) not in (None, graph.ids[zone.spaces[name]]) and refuge
    )
    travellers = [(occupant, zone.spaces[name]) for name, (occupant, _) in due.items()]
    plans = planner.plan(travellers, walking, sheltering)
    for plan in share_out(plans, standing) if briefing.policy.coordination == "capacity" else plans:
        name = plan.occupant.id
        reason, old = due[name][1], standing.get(name)
        changed = old is None or _differs(old.plan, plan, zone.spaces[name])
        same_mode = old is not None and old.standby == briefing.standby
        if old and same_mode and not changed and _says_nothing_new(old.plan, plan, reason):
            continue
        issued.last_id += 1
        issued.decisions.append(
            Decision(issued.last_id, briefing.time_ms, plan, reason, briefing.standby, changed)
        )
        # Signs for an empty building may follow the day's crowds; people on their way need an end to it.
        turned = old is not None and not old.standby and old.plan.exit != plan.exit
        if (
            (reason == "crowd" or turned)
            and briefing.policy.steady
            and (plan.occupant.tracked or not briefing.standby)
        ):
            diverted.add(name)
    return replace(zone, diverted=frozenset(diverted))


def _differs(old: Plan, new: Plan, space: int) -> bool:
    if old.released is None or new.released is None:
        return old.released != new.released or old.position != new.position
    return (
        (old.cut_off is None) != (new.cut_off is None)
        or _arcs_ahead(old, space) != new.released.arcs
        or (new.released.start > 0 and old.released.start == 0)
    )


def _says_nothing_new(old: Plan, new: Plan, reason: Reason) -> bool:
    if old.cut_off is None or new.cut_off is None:
        return reason in ("crowd", "threat")
    # The old certificate may leave out spaces cut off since, but it still holds for this occupant.
    return (
        reason != "cleared" and replace(old, cut_off=replace(old.cut_off, spaces=new.cut_off.spaces)) == new
    )
