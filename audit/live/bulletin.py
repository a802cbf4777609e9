"""The events that the service publishes, besides those of `audit.events`."""

from collections.abc import Iterable, Iterator
from typing import Final, get_args

from audit.format.inputs import Note
from audit.live.keeper import Fate
from audit.stream import (
    Event,
    change_event,
    decision_event,
    events,
    rescue_event,
    seconds,
    sign_event,
    threat_event,
)
from audit.write.journal import Journal
from safecore import Change, Outcome, State, urgency
from safecore.model.outcome import ConditionKind

MARKS: Final[dict[Fate, Event]] = {
    "recorded": {},
    "spooled": {"spooled": True},
    "held": {"unrecorded": True},
    "lost": {"unrecorded": True},
}


def cycle_events(outcome: Outcome) -> list[Event]:
    now = seconds(outcome.time_ms)
    return [
        *events(outcome, everything=True),
        *({"event": "evacuated", "time_s": now, "occupant": name} for name in outcome.evacuated),
    ]


def note_events(time_ms: int, notes: Iterable[Note]) -> Iterator[Event]:
    for note in notes:
        about = {"kind": note.kind, "detail": note.detail, "message": note.message[:200], "count": note.count}
        yield {"event": "note", "time_s": seconds(time_ms), **about}


def known_conditions(state: State) -> list[Event]:
    """Every hazard in force, and then every lesser condition and every threat."""
    now_ms = state.time_ms or 0
    found = [
        change_event(now_ms, Change(place, kind, True))
        for kind in get_args(ConditionKind)
        for place in sorted(state.conditions.of(kind))
    ]
    found += [threat_event(now_ms, state.threats[place]) for place in sorted(state.threats)]
    return [event | {"restated": True} for event in found]


def standing_guidance(journal: Journal, unrecorded: set[int], besides: Outcome | None = None) -> list[Event]:
    """Every decision, rescue notice and sign in force, but for those that a cycle has just given."""
    state, instructor = journal.state, journal.instructor
    now_ms = state.time_ms or 0
    decided = {decision.id for decision in besides.decisions} if besides else set()
    notices, signs = (set(besides.rescues), set(besides.signs)) if besides else (set(), set())
    found = [
        *(
            decision_event(decision, instructor.decision(decision, state.conditions))
            | (MARKS["lost"] if decision.id in unrecorded else {})
            for decision in state.standing().values()
            if decision.id not in decided
        ),
        *(
            rescue_event(state.rescues.since_ms[notice.occupant.id] + notice.duration_ms, notice)
            for notice in sorted(state.rescues.notified.values(), key=urgency)
            if notice not in notices
        ),
        *(sign_event(now_ms, sign, instructor.sign(sign)) for sign in state.signs() if sign not in signs),
    ]
    return [event | {"restated": True} for event in found]
