"""One cycle of guidance. Nothing here is trusted: it proposes, and `safecore.release` checks."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from safecore.guidance.briefing import Briefing, Proposal
from safecore.guidance.deciding import Issued
from safecore.guidance.forecast import Forecast, update_forecast
from safecore.guidance.rescue import Rescues, step_rescues
from safecore.guidance.severity import Severity, exposure_by_part, update_severity
from safecore.guidance.zone import News, Zone, step_zone
from safecore.model.outcome import Decision, Reason, RescueNotice


@dataclass(frozen=True, slots=True)
class Memory:
    """With no zones, guidance starts afresh: in the first cycle, and after a proposal was refused."""

    zones: tuple[Zone, ...] = ()
    rescues: Rescues = field(default_factory=Rescues)
    forecast: Forecast = field(default_factory=Forecast)
    severity: Severity = field(default_factory=Severity)


def guide(memory: Memory, briefing: Briefing) -> tuple[Memory, Proposal]:
    site, now = briefing.site, briefing.time_ms
    forecast, threats = update_forecast(memory.forecast, briefing, afresh=not memory.zones)
    severity, worse = update_severity(memory.severity, briefing)
    news = _news(briefing) if memory.zones else _everything(briefing)
    # A forecast that only ages is no reason to send anyone back toward a threat.
    for threat in threats if threats and _has_new_evidence(memory.forecast, forecast) else ():
        news[site.zone_of(threat.place)].threatened.add(threat.place)
    for place in forecast.begun ^ memory.forecast.begun:
        news[site.zone_of(place)].begun.append(place)
    for place in worse:
        news[site.zone_of(place)].worse.append(place)
    zones, issued = list(memory.zones or (Zone(),) * len(site.graphs)), Issued(briefing.last_id)
    if stirred := {*news, *(number for number, zone in enumerate(zones) if zone.is_review_due(now))}:
        exposure = exposure_by_part(severity, briefing)
        outlook = replace(forecast.outlook(now), overhead=severity.overhead, exposure=exposure)
        for zone in sorted(stirred):
            zones[zone] = step_zone(zones[zone], site.graphs[zone], news[zone], briefing, outlook, issued)
    rescues, notices = memory.rescues, tuple[RescueNotice, ...]()
    if stirred or threats or (rescues.due_ms is not None and rescues.due_ms <= now):
        rescues, notices = step_rescues(
            rescues, briefing, _cut_off(rescues, briefing, issued), forecast.lost_ms
        )
    timers = [rescues.due_ms, forecast.next_ms, *(zone.review_ms for zone in zones if zone.wants_review)]
    proposal = Proposal(
        tuple(issued.decisions),
        issued.signs,
        threats=tuple(threats),
        rescues=notices,
        faults=tuple(issued.faults),
        next_ms=min((timer for timer in timers if timer is not None), default=None),
    )
    return Memory(tuple(zones), rescues, forecast, severity), proposal


def _has_new_evidence(before: Forecast, after: Forecast) -> bool:
    def evidence(forecast: Forecast) -> set[tuple[str, object]]:
        sensed = {(place, threat.evidence) for place, threat in forecast.threats.items() if threat.evidence}
        return {*sensed, *forecast.hazard_ms.items()}

    return not evidence(after) <= evidence(before)


def _cut_off(rescues: Rescues, briefing: Briefing, issued: Issued) -> dict[str, Decision]:
    """The decision for everyone who may need rescue. In standby, nobody does."""
    if briefing.standby:
        return {}
    decisions = {
        name: briefing.advice[briefing.site.locate(position.space)[0]].standing.get(name)
        for name in rescues.since_ms
        if (position := briefing.positions.get(name))
    }
    decisions.update((decision.plan.occupant.id, decision) for decision in issued.decisions)
    return {name: decision for name, decision in decisions.items() if decision and decision.plan.cut_off}


def _news(briefing: Briefing) -> defaultdict[int, News]:
    site = briefing.site
    news: defaultdict[int, News] = defaultdict(News)
    if briefing.standby != briefing.was_standby:
        reason: Reason = "cleared" if briefing.standby else "alarm"
        news.update((zone, News(reason)) for zone in range(len(site.graphs)))
    for change in briefing.changes:
        news[site.zone_of(change.place)].changes.append(change)
    for place in briefing.recounted:
        news[site.zone_of(place)].counts[place] = briefing.fusion.headcount(place)
    for name, old in briefing.moves.items():
        position, zone = briefing.positions.get(name), None
        if position:
            zone, space = site.locate(position.space)
            news[zone].seen.append((position.occupant, space))
        if old and (old_zone := site.locate(old.space)[0]) != zone:
            news[old_zone].left.append(name)
            if position is None:
                news[old_zone].evacuated.append(name)
    return news


def _everything(briefing: Briefing) -> defaultdict[int, News]:
    """The present state as news, for zones that remember nothing."""
    site = briefing.site
    reason: Reason = "alarm" if briefing.was_standby and not briefing.standby else "first"
    news = defaultdict(News, {zone: News(reason) for zone in range(len(site.graphs))})
    for change in briefing.changes:
        news[site.zone_of(change.place)].changes.append(change)
    for place in briefing.fusion.sensors_at:
        if people := briefing.fusion.headcount(place):
            news[site.zone_of(place)].counts[place] = people
    for _, position in sorted(briefing.positions.items()):
        zone, space = site.locate(position.space)
        news[zone].seen.append((position.occupant, space))
    return news
