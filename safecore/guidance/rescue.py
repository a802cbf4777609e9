"""Rescue notices for people who have had no route for a period (paper 3.7)."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from safecore.model.observation import Position
from safecore.model.outcome import Decision, RescueNotice


@dataclass(frozen=True, slots=True)
class Rescues:
    """The people who are cut off, by occupant id."""

    since_ms: Mapping[str, int] = field(default_factory=dict)
    notified: Mapping[str, RescueNotice] = field(default_factory=dict)
    due_ms: int | None = None  # When the next first notice falls due.


def step_rescues(
    before: Rescues,
    time_ms: int,
    period_ms: int,
    concerned: Iterable[str],
    whereabouts: Callable[[str], tuple[Position, Decision] | None],
) -> tuple[Rescues, tuple[RescueNotice, ...]]:
    """Follow up the occupants concerned, and give every notice that is due or has become untrue."""
    names = set(concerned)
    if before.due_ms is not None and before.due_ms <= time_ms:
        names.update(before.since_ms.keys() - before.notified.keys())
    if not names:
        return before, ()
    since_ms, notified, notices = dict(before.since_ms), dict(before.notified), []
    for name in sorted(names):
        known = whereabouts(name)
        if known is None or (cut_off := known[1].plan.cut_off) is None:
            since_ms.pop(name, None)
            notified.pop(name, None)
            continue
        position, decision = known
        duration_ms = time_ms - since_ms.setdefault(name, time_ms)
        notice = RescueNotice(
            decision.plan.occupant,
            decision.id,
            position.space,
            time_ms - position.time_ms,
            duration_ms,
            decision.plan.refuge,
            cut_off.access_point,
            cut_off.hazards_between,
            decision.standby,
        )
        if duration_ms >= period_ms and (name not in notified or _gist(notified[name]) != _gist(notice)):
            notified[name] = notice
            notices.append(notice)
    due_ms = min((since_ms[name] + period_ms for name in since_ms.keys() - notified.keys()), default=None)
    return Rescues(since_ms, notified, due_ms), tuple(notices)


def _gist(notice: RescueNotice) -> tuple[object, ...]:
    return notice.position, notice.refuge, notice.access_point, notice.hazards_between, notice.standby
