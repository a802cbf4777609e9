"""One cycle of guidance. Nothing here is trusted: it proposes, and `safecore.release` checks."""

from collections import defaultdict
from dataclasses import dataclass, field

from safecore.guidance.briefing import Briefing, Proposal
from safecore.guidance.rescue import Rescues, step_rescues
from safecore.guidance.zone import Issued, News, Zone, step_zone
from safecore.model.observation import Position
from safecore.model.outcome import Decision, Reason


@dataclass(frozen=True, slots=True)
class Memory:
    """With no zones, guidance starts afresh: in the first cycle, and after a proposal was refused."""

    zones: tuple[Zone, ...] = ()
    rescues: Rescues = field(default_factory=Rescues)


def guide(memory: Memory, briefing: Briefing) -> tuple[Memory, Proposal]:
    site, positions = briefing.site, briefing.positions
    zones, issued = memory.zones or (Zone(),) * len(site.graphs), Issued(briefing.last_id)
    if news := _news(briefing) if memory.zones else _everything(briefing):
        changing = list(zones)
        for zone in sorted(news):
            changing[zone] = step_zone(zones[zone], site.graphs[zone], news[zone], briefing, issued)
        zones = tuple(changing)
    decided = {decision.plan.occupant.id: decision for decision in issued.decisions}

    def whereabouts(name: str) -> tuple[Position, Decision] | None:
        if (position := positions.get(name)) is None:
            return None
        return position, decided.get(name) or briefing.advice[site.locate(position.space)[0]].standing[name]

    waiting = memory.rescues.since_ms
    concerned = [name for name in briefing.moves if name in waiting]
    concerned += [name for name, decision in decided.items() if decision.plan.cut_off or name in waiting]
    rescues, notices = step_rescues(
        memory.rescues, briefing.time_ms, briefing.policy.period_ms, concerned, whereabouts
    )
    proposal = Proposal(
        tuple(issued.decisions),
        issued.signs,
        rescues=notices,
        faults=tuple(issued.faults),
        next_ms=rescues.due_ms,
    )
    return Memory(zones, rescues), proposal


def _news(briefing: Briefing) -> dict[int, News]:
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


def _everything(briefing: Briefing) -> dict[int, News]:
    """The present state as news, for zones that remember nothing."""
    site = briefing.site
    reason: Reason = "alarm" if briefing.was_standby and not briefing.standby else "first"
    news = {zone: News(reason) for zone in range(len(site.graphs))}
    for change in briefing.changes:
        news[site.zone_of(change.place)].changes.append(change)
    for place in briefing.fusion.sensors_at:
        if people := briefing.fusion.headcount(place):
            news[site.zone_of(place)].counts[place] = people
    for _, position in sorted(briefing.positions.items()):
        zone, space = site.locate(position.space)
        news[zone].seen.append((position.occupant, space))
    return news
