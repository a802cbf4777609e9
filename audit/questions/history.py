"""A run as a timeline."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from heapq import merge
from itertools import groupby
from operator import attrgetter
from typing import Final

from audit.read.record import Record
from audit.read.rows import DecisionRow, RescueRow
from audit.read.wording import (
    CONDITION,
    STATES,
    When,
    advice_text,
    count_text,
    detection_text,
    names_text,
    reading_text,
    rescue_text,
    threat_text,
)
from safecore.model.outcome import HAZARD_KINDS

_MOST_LISTED: Final = 12
_HEALTHS: Final = {"ok": "is working", "unheard": "has never been heard"}
_ALWAYS_NOTED: Final = ("gap", "resumed", "outage", "unplaced")


@dataclass(frozen=True, slots=True)
class Moment:
    time_s: float
    event: str
    subject: str | None  # A place, a sensor or an occupant; None where one line stands for many.
    text: str
    decision: int | None = None


def timeline(record: Record, occupant: str | None = None, everything: bool = False) -> Iterator[Moment]:
    """Detections, hazards, changed advice, rescue notices, actions, failures and gaps, in order of time.

    Unless `everything` is asked for, warnings, threats and confirmations are left out, and where one
    cycle has many lines of one kind they are summed up.
    """
    decisions = (d for d in record.decisions(occupant) if everything or d.changed or d.reason == "alarm")
    streams = (
        _notes(record, everything),
        _actions(record),
        _summed(_health(record), everything),
        _summed(_detections(record), everything),
        _changes(record, everything),
        _threats(record) if everything else (),
        _decisions(decisions, everything),
        _rescues(record.rescues(occupant), everything, record.clock.text),
        (
            Moment(f.time_s, "fault", None, f"the gate refused: {f.fault}", f.decision)
            for f in record.faults()
        ),
    )
    return merge(*streams, key=attrgetter("time_s"))


def _actions(record: Record) -> Iterator[Moment]:
    for action in record.actions():
        text = f"{action.operator}: {f'{action.kind} {action.target}'.strip()} ({action.reason})"
        refusal = f"; refused: {action.refusal}" if action.refusal else ""
        yield Moment(action.time_s, "action", action.target or None, text + refusal)


def _health(record: Record) -> Iterator[Moment]:
    for change in record.health():
        state = _HEALTHS.get(change.health, f"is {change.health}")
        yield Moment(change.time_s, "sensor", change.sensor, f"{change.sensor} {state}")


def _detections(record: Record) -> Iterator[Moment]:
    """Less those whose reading set a hazard at once, which has its own line."""
    told = {(row.sensor, row.reading_time_s) for row in record.hazards()}
    for row in record.detections():
        if (row.sensor, row.reading_time_s) not in told:
            text = detection_text(row, record.label, record.clock.text)
            yield Moment(row.time_s, "detection", row.sensor, text.removesuffix("."))


def _threats(record: Record) -> Iterator[Moment]:
    for row in record.threats():
        text = threat_text(row, record.label, record.clock.text)
        yield Moment(row.time_s, "threat", row.space, text.removesuffix("."))


def _summed(moments: Iterable[Moment], everything: bool) -> Iterator[Moment]:
    for time_s, group in groupby(moments, attrgetter("time_s")):
        found = list(group)
        if everything or len(found) <= _MOST_LISTED:
            yield from found
        else:
            yield Moment(time_s, found[0].event, None, names_text([moment.text for moment in found], most=4))


def _changes(record: Record, everything: bool) -> Iterator[Moment]:
    for _, rows in groupby(record.changes(), attrgetter("time_s", "space", "kind")):
        change = next(rows)
        place, reading = record.label(change.space), reading_text(change, record.clock.text)
        if change.kind in HAZARD_KINDS:
            event = "hazard" if change.active else "clear"
            text = f"{place} {'closed by' if change.active else 'clear of'} {CONDITION[change.kind]}"
        elif change.kind == "warning" and not everything:
            continue
        else:
            event = change.kind
            text = f"{place} is {'' if change.active else 'no longer '}{STATES[change.kind]}"
        yield Moment(change.time_s, event, change.space, f"{text}: {reading}" if reading else text)


def _decisions(decisions: Iterable[DecisionRow], everything: bool) -> Iterator[Moment]:
    for time_s, group in groupby(decisions, attrgetter("time_s")):
        cycle = list(group)
        for event in ("route", "no_route"):
            found = [decision for decision in cycle if decision.event == event]
            standby = " (standby)" if found and found[0].standby else ""
            if everything or len(found) <= _MOST_LISTED:
                for d in found:
                    yield Moment(time_s, event, d.occupant, f"{d.occupant}: {advice_text(d)}{standby}", d.id)
            elif event == "route":
                exits = [f"{n:,} by {name}" for name, n in Counter(d.exit for d in found).most_common()]
                yield Moment(
                    time_s, event, None, f"{len(found):,} routes issued: {names_text(exits)}{standby}"
                )
            else:
                who = names_text([decision.occupant for decision in found])
                yield Moment(time_s, event, None, f"no safe route for {len(found):,}: {who}{standby}")


def _rescues(notices: Iterable[RescueRow], everything: bool, when: When) -> Iterator[Moment]:
    for time_s, group in groupby(notices, attrgetter("time_s")):
        found = list(group)
        if everything or len(found) <= _MOST_LISTED:
            yield from (Moment(time_s, "rescue", n.occupant, rescue_text(n, when), n.decision) for n in found)
        else:
            where = names_text(sorted({notice.position for notice in found}))
            yield Moment(time_s, "rescue", None, f"{count_text(len(found), 'rescue notice')}, for {where}")


def _notes(record: Record, everything: bool) -> Iterator[Moment]:
    # An outage is noted when it ends, under the time at which it began.
    for note in sorted(record.notes(), key=lambda note: note.time_s or 0):
        if note.time_s is not None and (everything or note.kind in _ALWAYS_NOTED):
            yield Moment(note.time_s, note.kind, None, note.detail)
