"""Rescue notices for people who have had no route for a period (paper 3.7)."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from safecore.guidance.briefing import Briefing
from safecore.guidance.review import refresh_ms
from safecore.model.outcome import Decision, RescueNotice


@dataclass(frozen=True, slots=True)
class Rescues:
    """The people who are cut off, by occupant id."""

    since_ms: Mapping[str, int] = field(default_factory=dict)
    notified: Mapping[str, RescueNotice] = field(default_factory=dict)
    due_ms: int | None = None  # When the next notice may fall due.


def urgency(notice: RescueNotice) -> tuple[bool, int, int, int, str, str]:
    """Sorts the most urgent first: the place lost soonest, then the step-free, then the most people."""
    is_safe_for_now = notice.lost_ms is None
    people = notice.people or 0
    return (
        is_safe_for_now,
        notice.lost_ms or 0,
        -notice.step_free,
        -people,
        notice.position,
        notice.occupant.id,
    )


def step_rescues(
    before: Rescues, briefing: Briefing, cut_off: Mapping[str, Decision], lost_ms: Callable[[str], int | None]
) -> tuple[Rescues, tuple[RescueNotice, ...]]:
    """Give every notice that is due or has become untrue. `lost_ms` is asked about places."""
    now, period_ms = briefing.time_ms, briefing.policy.period_ms
    since_ms = {name: before.since_ms.get(name, now) for name in cut_off}
    tracked = [position for name in cut_off if (position := briefing.positions[name]).occupant.tracked]
    people = Counter(position.space for position in tracked)
    step_free = Counter(position.space for position in tracked if position.occupant.step_free)
    notified, notices = {}, []
    refresh_after_ms, timers = refresh_ms(len(cut_off)), []
    for name, decision in cut_off.items():
        position, plan = briefing.positions[name], decision.plan
        if plan.cut_off is None or now - since_ms[name] < period_ms:
            continue
        old = before.notified.get(name)
        if (
            old
            and old.refuge == plan.refuge
            and (given_ms := since_ms[name] + old.duration_ms) > now - refresh_after_ms
        ):
            notified[name] = old
            timers.append(given_ms + refresh_after_ms)
            continue
        place = briefing.site.place(position.space)
        notice = RescueNotice(
            plan.occupant,
            decision.id,
            position.space,
            position_age_ms=now - position.time_ms,
            duration_ms=now - since_ms[name],
            refuge=plan.refuge,
            access_point=plan.cut_off.access_point,
            hazards_between=plan.cut_off.hazards_between,
            standby=decision.standby,
            people=max(people[position.space], briefing.fusion.headcount(place)) or None,
            step_free=step_free[position.space],
            lost_ms=lost_ms(place),
        )
        notified[name] = old if old and _gist(old) == _gist(notice) else notice
        if notified[name] is notice:
            notices.append(notice)
    timers += [since_ms[name] + period_ms for name in since_ms.keys() - notified.keys()]
    return Rescues(since_ms, notified, min(timers, default=None)), tuple(sorted(notices, key=urgency))


def _gist(notice: RescueNotice) -> tuple[object, ...]:
    way_in = notice.access_point, notice.hazards_between
    return notice.position, notice.refuge, way_in, notice.people, notice.step_free, notice.lost_ms
