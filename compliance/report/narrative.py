"""What happened: the timeline, the exits, and why the key decisions came out as they did."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import Final

from audit import Record
from audit.questions import Exposure, Moment, alarms, closures, exit_changes, exit_loads, timeline, why
from audit.read.rows import DecisionRow, HazardRow
from audit.read.wording import names_text, reading_text, route_text, time_text
from compliance.document import Block, Bullets, Cell, Heading, Mark, Paragraph, Section, Table
from compliance.report.parts import Part, span_text, table

_MOST_MOMENTS: Final = 120
_MOST_CHANGES: Final = 300
_MOST_CANDIDATES: Final = 5
_EVENTS: Final[dict[str, Cell]] = {
    "hazard": Mark("caution", "Hazard"),
    "no_route": Mark("caution", "No route"),
    "rescue": Mark("caution", "Rescue"),
    "gap": Mark("caution", "Gap"),
    "fault": Mark("caution", "Fault"),
    "outage": Mark("caution", "Outage"),
    "unplaced": Mark("caution", "Unplaced"),
    "unknown": "Sensors",
}


def timeline_part(record: Record) -> Part:
    # Days of standby must not crowd the incident out of the table.
    alarm, when = next(iter(alarms(record)), None), record.clock.text
    reasons = {change.decision: change for change in exit_changes(record)}
    warnings = dict.fromkeys(c.condition for c in reasons.values() if c.cause == "warning" and c.condition)
    moments = [
        *_condensed(_without_repeats(list(timeline(record)))),
        *(_warning(record, spell) for spell in warnings),
    ]
    # A warning comes before the advice that it changed.
    moments.sort(key=lambda moment: (moment.time_s, moment.event != "warning"))
    early = sum(moment.time_s < alarm.sensed_s for moment in moments) if alarm else 0
    skipped = early if early > _MOST_MOMENTS // 4 else 0
    introduction = (
        f"{record.clock.legend() or 'Times are in seconds from the start of the run.'} Advice marked "
        "“standby” was worked out before any alarm. Left out are advice that only confirmed a route, "
        "and warnings that changed nobody's exit. "
        "Each person's first and last rescue notices are shown."
    )
    if skipped:
        introduction += f" So are the {skipped:,} events before anything was sensed."
    rows = (
        (when(moment.time_s), _EVENTS.get(moment.event, moment.event.capitalize()), moment.text)
        for moment in moments[skipped:]
    )
    columns = {"Time": 1.1, "Event": 1.4, "What happened": 8}
    listing = table(columns, rows, "“safecore audit timeline” lists all.", (0,), _MOST_MOMENTS)
    return Part(Section("timeline", "Timeline", [Paragraph(introduction), *listing]))


def _warning(record: Record, spell: HazardRow) -> Moment:
    reading = reading_text(spell, record.clock.text)
    text = f"{record.label(spell.space)} is in warning" + (f": {reading}" if reading else "")
    return Moment(spell.time_s, "warning", spell.space, text)


def _without_repeats(moments: list[Moment]) -> Iterator[Moment]:
    notices = [moment for moment in moments if moment.event == "rescue"]
    kept = {*{n.subject: n for n in notices}.values(), *{n.subject: n for n in reversed(notices)}.values()}
    return (moment for moment in moments if moment.event != "rescue" or moment in kept)


def _condensed(moments: Iterable[Moment]) -> Iterator[Moment]:
    """People share a line only if it is true of each of them."""
    for (_, event), group in groupby(moments, attrgetter("time_s", "event")):
        if event not in ("route", "no_route"):
            yield from group
            continue
        alike: dict[str, list[Moment]] = {}
        for moment in group:
            alike.setdefault(moment.text.removeprefix(f"{moment.subject}: "), []).append(moment)
        for advice, same in alike.items():
            who = names_text([moment.subject or "" for moment in same])
            yield replace(same[0], text=f"{who}: {advice}") if len(same) > 1 else same[0]


def exit_changes_part(record: Record) -> Part:
    groups: dict[tuple[float, str, str, str], list[str]] = {}
    for change in exit_changes(record):
        exits = (change.old_exit or "no route", change.new_exit or "no route")
        groups.setdefault((change.time_s, *exits, change.text), []).append(change.occupant)
    rows = (
        (record.clock.text(time_s), names_text(who, 6), was, now, reason)
        for (time_s, was, now, reason), who in groups.items()
    )
    introduction = "Each time that someone was given another exit, lost their route or regained one, and why."
    columns = {"Time": 1, "Who": 1.7, "From": 1.5, "To": 1.5, "Reason": 5.5}
    blocks = [
        Paragraph(introduction if groups else "Nobody's exit changed."),
        *table(columns, rows, "“safecore audit why” explains any other.", (0,), _MOST_CHANGES),
    ]
    return Part(Section("exit-changes", "Changes of exit", blocks))


def exits_part(record: Record) -> Part:
    loads = sorted(exit_loads(record), key=lambda load: (-load.people, -load.untracked_spaces))
    untracked = any(load.untracked_spaces for load in loads)
    introduction = (
        "Each occupant is counted at the exit of their last advice, unless that was “no safe route”. "
        "Capacity is the flow that the exit's width allows, less a margin at each side. The time to pass "
        "leaves out the walk."
    )
    rows = (
        (
            record.label(load.exit),
            f"{load.people:,}",
            *([f"{load.untracked_spaces:,}"] * untracked),
            f"{load.width_m:.2f} m",
            f"{load.capacity_per_min:.0f}",
            time_text(load.time_to_pass_s),
        )
        for load in loads
    )
    columns = {
        "Exit": 4,
        "People": 1,
        "Spaces, occupancy unknown": 1.6,
        "Width": 1,
        "Capacity a minute": 1.8,
        "Time to pass": 1.4,
    }
    if not untracked:
        del columns["Spaces, occupancy unknown"]
    blocks = [
        Paragraph(introduction),
        *table(columns, rows, "“safecore audit exits” lists all.", range(1, 6)),
    ]
    closed = [
        (
            f"{record.label(closure.place)}, {closure.type}",
            span_text(record, closure.time_s, closure.reopened_s),
            f"{closure.kind} in {closure.hazard_in}",
            f"{closure.ways_affected:,}",
        )
        for closure in closures(record)
    ]
    if closed:
        columns = {"Exit or stair": 4, "Closed": 2, "Cause": 2.6, "Routes withdrawn": 1.9}
        rest = "“safecore audit closures” lists all."
        blocks += [Heading("Exits and stairs that were lost"), *table(columns, closed, rest, (3,))]
    return Part(Section("exits", "Exit loads", blocks))


def decisions_part(record: Record, exposed: Sequence[Exposure]) -> Part:
    blocks: list[Block] = [
        Paragraph(
            "The first decision of each kind is worked through here; “safecore audit why” explains any "
            "other. Hazards are removed before routes are compared. Of those left, the lowest risk wins, and "
            "at equal risk the lowest cost. A cost of 1 is about a metre of walking."
        )
    ]
    for decision, title in _key_decisions(record, exposed).items():
        explanation = why(record, decision_id=decision)
        on_the_way = tuple(t for t in explanation.threats if t.space in explanation.decision.threatened)
        first, *sentences = replace(explanation, threats=on_the_way).sentences()
        blocks += [Heading(title), Paragraph(first), Bullets(sentences)]
        rows = [
            (
                "Given" if candidate.chosen else str(candidate.rank),
                route_text(candidate.route),
                candidate.exit,
                f"{candidate.risk:.3g}",
                f"{candidate.cost:.1f}",
            )
            for candidate in explanation.candidates[:_MOST_CANDIDATES]
        ]
        if rows:
            blocks.append(
                Table(("Rank", "Route", "Exit", "Risk", "Cost"), rows, (1.2, 6, 2, 0.8, 0.9), (3, 4))
            )
    return Part(Section("decisions", "Key decisions explained", blocks))


def _key_decisions(record: Record, exposed: Sequence[Exposure]) -> dict[int, str]:
    """The title of each, by its id."""
    first: dict[str, int] = {}
    fallback: DecisionRow | None = None
    turns = (change for change in exit_changes(record) if change.cause == "hazard" and change.new_exit)
    if turned := next(turns, None):
        first["Sent to another exit"] = turned.decision
    for d in record.decisions():
        if fallback is None or (fallback.standby and not d.standby):
            fallback = d
        if d.event == "no_route" and not d.standby:
            first.setdefault("Cut off by a hazard" if d.in_the_way else "No usable way out", d.id)
        elif not d.standby and (d.warning or d.unknown):
            first.setdefault("Sent through a space in warning, or with failed sensors", d.id)
    if met := next((exposure.decision for exposure in exposed if exposure.decision), None):
        first["The advice that stood when someone met a hazard"] = met
    if fallback and len(first) < 2:
        first["The first advice" if fallback.standby else "The first advice after the alarm"] = fallback.id
    return dict(sorted((decision, title) for title, decision in reversed(first.items())))
