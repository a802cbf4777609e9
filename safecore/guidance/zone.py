"""One cycle in one zone: where people are, and what has changed for them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from safecore.guidance.briefing import Briefing
from safecore.guidance.deciding import Issued, Round, arcs_ahead
from safecore.guidance.review import next_review_ms, refresh_ms
from safecore.guidance.triggers import Levels, Triggers, find_triggers
from safecore.model.graph import Graph
from safecore.model.observation import Occupant
from safecore.model.outcome import Change, Decision, Reason
from safecore.model.parameters import CONGESTED, SMALLEST_CROWD, VALUE_EVENTS
from safecore.routing.crowd import Crowd, update_crowd
from safecore.routing.outlook import Outlook
from safecore.routing.planner import Traveller
from safecore.routing.setting import Setting
from safecore.routing.values import adapt_values


@dataclass(frozen=True, slots=True)
class Zone:
    """What is remembered of one zone. Maps of people are by occupant id."""

    crowd: Crowd = field(default_factory=Crowd)
    values: Mapping[str, int] = field(default_factory=dict)
    planned: Mapping[str, Levels] = field(default_factory=dict)
    spaces: Mapping[str, int] = field(default_factory=dict)
    diverted: frozenset[str] = frozenset()  # Those turned round since the hazards last changed.
    under_way: frozenset[str] = frozenset()  # Those seen to move since standby ended.
    peak: int = 0  # The most people there have been since everyone was last booked.
    review_ms: int | None = None  # The earliest that shifts in the forecast may next replan people.
    wants_review: bool = False

    def is_review_due(self, time_ms: int) -> bool:
        return self.wants_review and (self.review_ms is None or self.review_ms <= time_ms)


@dataclass(slots=True)
class News:
    """What a cycle brings to one zone."""

    everyone: Reason | None = None
    changes: list[Change] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    seen: list[Traveller] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    evacuated: list[str] = field(default_factory=list)  # Those of `left` who went outdoors.
    threatened: set[str] = field(default_factory=set)  # Places whose threat has changed on new evidence.
    begun: list[str] = field(default_factory=list)  # Places where smoke has begun, or is no longer expected.
    worse: list[str] = field(default_factory=list)  # Hazards now known to be worse.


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
    triggers.worsened.update(news.worse)
    people = len(zone.spaces)
    zone = _heed_threats(zone, graph, news, briefing.time_ms, outlook, triggers)
    # Queues never go quite as booked, so each time a crowd has halved it is booked again.
    thinned = policy.coordination == "capacity" and SMALLEST_CROWD <= people <= zone.peak // 2
    if thinned:
        triggers.everyone.add("crowd")
    events = _value_events(before, zone, graph, news, recounted, standing) if policy.adapt_values else ()
    zone = replace(
        zone,
        planned=planned,
        peak=people if triggers.everyone else max(people, zone.peak),
        values=adapt_values(zone.values, events),
        diverted=zone.diverted if triggers.are_soft else frozenset(),
    )
    if not triggers and not strayed:
        return zone
    building, world = briefing.site.building, briefing.worlds[graph.zone]
    setting = Setting(building, graph, world, briefing.conditions, policy, zone.crowd, zone.values, outlook)
    decisions = Round(setting, briefing, zone.spaces, zone.diverted, zone.under_way)
    decisions.run(triggers, strayed, issued)
    return replace(zone, diverted=frozenset(decisions.diverted))


def _heed_threats(
    zone: Zone, graph: Graph, news: News, time_ms: int, outlook: Outlook, triggers: Triggers
) -> Zone:
    """Where smoke begins counts at once. Forecast times shift all the while, so they wait for a review."""
    triggers.has_smoke_moved = bool(news.begun)
    if begun := outlook.begun & news.threatened.intersection(news.begun):
        triggers.worsen("threat", graph, begun)
    # People who move have taken their time, and may no longer be past a threat before it is due.
    is_delayed = bool(news.seen) and not graph.arcs_at.keys().isdisjoint(outlook.left_ms)
    if news.threatened or news.begun or is_delayed:
        zone = replace(zone, wants_review=True)
    if not zone.is_review_due(time_ms):
        return zone
    triggers.everyone.add("threat")
    return replace(zone, wants_review=False, review_ms=next_review_ms(time_ms, len(zone.spaces)))


def _move_people(
    zone: Zone, graph: Graph, news: News, briefing: Briefing
) -> tuple[Zone, set[str], dict[str, Occupant]]:
    """The zone with everyone in place, the places recounted, and those with no plan for where they are."""
    spaces, standing = zone.spaces, briefing.advice[graph.zone].standing
    arrivals: Counter[str] = Counter()
    strayed, fresh_from_ms = {}, briefing.time_ms - refresh_ms(len(spaces))
    if news.seen or news.left:
        spaces = dict(spaces)
        for name in (*news.left, *(occupant.id for occupant, _ in news.seen)):
            if name in spaces:
                arrivals[graph.places[spaces.pop(name)]] -= standing[name].plan.occupant.tracked
        for occupant, space in news.seen:
            spaces[occupant.id] = space
            arrivals[graph.places[space]] += occupant.tracked
            if not _still_serves(standing.get(occupant.id), occupant, space, fresh_from_ms):
                strayed[occupant.id] = occupant
    crowd = update_crowd(zone.crowd, graph, briefing.policy, briefing.time_ms, arrivals, news.counts)
    diverted = zone.diverted.difference(news.left)
    under_way = frozenset[str]()
    if briefing.policy.foresight and not briefing.was_standby:
        moved = (occupant.id for occupant, space in news.seen if zone.spaces.get(occupant.id, space) != space)
        under_way = zone.under_way.union(moved).difference(news.left)
    zone = replace(zone, crowd=crowd, spaces=spaces, diverted=diverted, under_way=under_way)
    return zone, {*arrivals, *news.counts}, strayed


def _still_serves(decision: Decision | None, occupant: Occupant, space: int, fresh_from_ms: int) -> bool:
    """Whether someone who has moved can keep their advice."""
    if decision is None or (plan := decision.plan).occupant != occupant:
        return False
    if plan.cut_off is None:
        return arcs_ahead(plan, space) is not None
    # Rescuers' best access depends on where someone cut off has got to. The certificate is in order of id.
    trapped, name = plan.cut_off.spaces, plan.graph.ids[space]
    is_trapped = trapped[bisect_right(trapped, name) - 1] == name
    return is_trapped and not plan.shelter and decision.time_ms > fresh_from_ms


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
