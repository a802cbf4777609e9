"""What happened: the timeline, the exits, and why the key decisions came out as they did."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import Final

from audit import Record
from audit.questions import Exposure, Moment, closures, exit_loads, timeline, why
from audit.questions.explanation import way_left
from audit.read.rows import DecisionRow
from audit.read.wording import names_text, route_text, time_text
from compliance.document import Block, Bullets, Cell, Heading, Mark, Paragraph, Section, Table
from compliance.report.parts import Part, span_text, table

_MOST_MOMENTS: Final = 120
_MOST_ALIKE: Final = 3
_MOST_CANDIDATES: Final = 5
_EVENTS: Final[dict[str, Cell]] = {
    "hazard": Mark("fail", "Hazard"),
    "no_route": Mark("caution", "No route"),
    "rescue": Mark("caution", "Rescue"),
    "gap": Mark("caution", "Gap"),
    "fault": Mark("caution", "Fault"),
    "unknown": "Sensors",
}


def timeline_part(record: Record) -> Part:
    # Days of standby must not crowd the incident out of the table.
    began = min((hazard.time_s for hazard in record.hazards()), default=None)
    moments = list(_condensed(timeline(record)))
    early = sum(moment.time_s < began for moment in moments) if began is not None else 0
    skipped = early if early > _MOST_MOMENTS // 4 else 0
    introduction = (
        "Times are in seconds on the run's clock. Advice marked “standby” was worked out before any alarm. "
        "Advice that only confirmed a route is left out."
    )
    if skipped:
        introduction += f" So are the {skipped:,} events before the first hazard."
    rows = (
        (time_text(moment.time_s), _EVENTS.get(moment.event, moment.event.capitalize()), moment.text)
        for moment in moments[skipped:]
    )
    columns = {"Time": 1.1, "Event": 1.4, "What happened": 8}
    listing = table(columns, rows, "“safecore audit timeline” lists all.", (0,), _MOST_MOMENTS)
    return Part(Section("timeline", "Timeline", [Paragraph(introduction), *listing]))


def _condensed(moments: Iterable[Moment]) -> Iterator[Moment]:
    """Hazards are all kept. Where many were advised in one cycle, the first stands for them."""
    for (_, event), group in groupby(moments, attrgetter("time_s", "event")):
        first, *rest = group
        if event in ("route", "no_route", "rescue") and len(rest) >= _MOST_ALIKE:
            others = names_text([moment.subject or "" for moment in rest])
            yield replace(first, text=f"{first.text}. Others in this cycle: {others}.")
        else:
            yield from (first, *rest)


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
            span_text(closure.time_s, closure.reopened_s),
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
        first, *sentences = explanation.sentences()
        blocks += [Heading(title), Paragraph(first), Bullets(sentences)]
        rows = [
            (
                Mark("pass", "Given") if candidate.chosen else str(candidate.rank),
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
    earlier: dict[str, DecisionRow] = {}
    fallback: DecisionRow | None = None
    onsets = {(hazard.cycle, hazard.space) for hazard in record.hazards()}
    for d in record.decisions():
        before, earlier[d.occupant] = earlier.get(d.occupant), d
        if fallback is None or (fallback.standby and not d.standby):
            fallback = d
        turned = before is not None and d.exit not in (None, before.exit)
        if before and turned and any((d.cycle, place) in onsets for place in way_left(record, before, d)):
            first.setdefault("Sent to another exit", d.id)
        if d.event == "no_route" and not d.standby:
            first.setdefault("Cut off by a hazard" if d.in_the_way else "No usable way out", d.id)
        elif not d.standby and (d.warning or d.unknown):
            first.setdefault("Sent through a space in warning, or with failed sensors", d.id)
    if met := next((exposure.decision for exposure in exposed if exposure.decision), None):
        first["The advice that stood when someone met a hazard"] = met
    if fallback and len(first) < 2:
        first["The first advice" if fallback.standby else "The first advice after the alarm"] = fallback.id
    return dict(sorted((decision, title) for title, decision in reversed(first.items())))
