"""The two audits of paper 5.4, and who was left without a route."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Final

from audit import Record
from audit.questions import Exposure, NoRouteSpell, RouteAudit, cut_offs
from audit.questions.movement import Cause
from audit.read.rows import HazardRow
from audit.read.wording import CONDITION, count_text, names_text, route_text
from compliance.document import Block, Bullets, Heading, Mark, Paragraph, Section
from compliance.report.parts import Answer, Part, span_text, table
from safecore import OUTDOORS

_CAUSES: Final[dict[Cause, Mark]] = {
    "routed_in": Mark("fail", "Routed in"),
    "off_route": Mark("caution", "Off route"),
    "overtaken": Mark("caution", "Overtaken"),
}


def routes_part(record: Record, audit: RouteAudit) -> Part:
    question = "Did every route avoid the hazards known at the time?"
    checked = f"{count_text(audit.routes, 'route')} and {count_text(audit.signs, 'sign setting')}"
    if audit.violations:
        found = count_text(len(audit.violations), "violation")
        answer = Answer(question, "fail", "No", f"Checking {checked} found {found}.", "unsafe routes")
    elif not audit.routes:
        answer = Answer(question, "open", "None given", "No route was given.", "no route was given")
    else:
        answer = Answer(question, "pass", "Yes", f"{checked} were checked. None led into a hazard.")
    blocks: list[Block] = [
        Paragraph(
            "Each route, way to a refuge and direction sign was held against the recorded hazards when it "
            "was issued, and again whenever a new hazard was sensed while it stood. Someone already in a "
            f"hazard has to cross it to leave, so their route starts at the first safe space. {answer.detail}"
        ),
        *table(
            {"Time": 1, "Violation": 8},
            ((record.clock.text(violation.time_s), violation.problem) for violation in audit.violations),
            "Query the views “decisions” and “hazards” for the rest.",
        ),
    ]
    blocks += _crossings(record)
    faults = record.faults()
    if faults:
        refused = (
            f"An unproved part of the software failed or was overruled {count_text(len(faults), 'time')}"
        )
        blocks.append(Paragraph(f"{refused}, and the plain safe answer was issued instead."))
        rows = ((record.clock.text(fault.time_s), fault.fault) for fault in faults)
        blocks += table({"Time": 1, "Fault": 8}, rows, "The view “gate_faults” has them all.")
        if answer.status == "pass":
            detail = f"{answer.detail} {refused}."
            answer = Answer(question, "caution", "Yes", detail, "the software had faults")
    return Part(Section("routes", "Audit of the routes given", blocks), [answer])


def _crossings(record: Record) -> list[Block]:
    crossing: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for d in record.decisions():
        if d.changed and d.crossed not in ((), (d.position,)):
            where = record.label(record.site.place(d.position))
            who = d.occupant if d.tracked else "Anyone there"
            crossing[record.clock.text(d.time_s), where, route_text(d.crossed)].append(who)
    if not crossing:
        return []
    rows = ((when, names_text(who, 4), where, parts) for (when, where, parts), who in crossing.items())
    columns = {"Time": 1, "Who": 2.5, "Caught in": 3, "Parts crossed to leave it": 3.5}
    return [
        Heading("Ways out of a hazard"),
        Paragraph("These were already in a hazard, and had to cross other parts of it to reach a door."),
        *table(columns, rows, "The view “decisions” has them all, as “crossed”.", most=20),
    ]


def movement_part(record: Record, exposed: Sequence[Exposure]) -> Part:
    question = "Did tracked people stay out of sensed fire and smoke?"
    first: dict[str, str] = {}
    last: dict[str, str] = {}
    moved = False
    for seen in record.positions():
        if seen.tracked:
            moved |= first.setdefault(seen.occupant, seen.space) != seen.space
            last[seen.occupant] = seen.space
    inside = sum(space != OUTDOORS for space in last.values())
    ending = f"{len(last) - inside:,} of {len(last):,} were last seen outdoors."
    # Someone who met several hazards counts once, under the gravest cause.
    gravest_first = sorted(exposed, key=lambda exposure: list(_CAUSES).index(exposure.cause))
    by_cause = Counter({exposure.occupant: exposure.cause for exposure in reversed(gravest_first)}.values())
    if exposed:
        people = count_text(by_cause.total(), "person", "people")
        causes = ", ".join(f"{by_cause[cause]:,} {mark.text.lower()}" for cause, mark in _CAUSES.items())
        detail, concern = f"{people} met it: {causes}. {ending}", f"{people} met fire or smoke"
        answer = Answer(question, "fail" if by_cause["routed_in"] else "caution", "No", detail, concern)
    elif not moved:
        detail = "Nobody's movement was tracked, so the record cannot tell."
        answer = Answer(question, "open", "Not known", detail)
    elif inside and record.hazards() and record.run.kind != "simulated":
        # Whoever was last seen inside may have gone anywhere since.
        answer = Answer(question, "open", "Not known", f"Nobody was seen in it, but only {ending}")
    else:
        answer = Answer(question, "pass", "Yes", f"Nobody was seen in it. {ending}")
    blocks: list[Block] = [
        Paragraph(
            "This is the stricter audit: it holds the places where people were seen against the recorded "
            "hazards. It knows nothing of people who were not tracked, of moves between sightings, or of "
            f"fire and smoke that no sensor had yet shown. {answer.detail}"
        )
    ]
    if exposed:
        meanings = [
            "Routed in: they entered a known hazard, and their route led there. This breaks the guarantee.",
            "Off route: they entered a known hazard that no route of theirs led to. Someone with no safe "
            "route may have done so to flee another hazard.",
            "Overtaken: they were in the space, or on their way in, before the hazard was sensed.",
        ]
        groups = defaultdict(list)
        for e in gravest_first:
            hazard = f"{e.kind} since {record.clock.text(e.hazard_since_s)}"
            where = record.label(record.site.place(e.space))
            groups[record.clock.text(e.time_s), where, hazard, _CAUSES[e.cause]].append(e.occupant)
        rows = ((key[0], names_text(who, 4), *key[1:]) for key, who in groups.items())
        columns = {"Time": 1, "Who": 3, "Space": 3, "Hazard": 2.2, "Cause": 1.7}
        blocks += [Bullets(meanings), *table(columns, rows, "“safecore audit exposure” lists all.", most=30)]
    return Part(Section("movement", "Audit of the movement made", blocks), [answer])


def cut_off_part(record: Record) -> Part:
    question = "Did everyone have a way out?"
    spells = sorted(cut_offs(record), key=lambda spell: (spell.until_s is not None, not spell.tracked))
    if spells:
        lasting = [spell for spell in spells if spell.until_s is None]
        end = f"{_who(lasting)} still had none" if lasting else "none was cut off"
        detail = f"{_who(spells)} had no safe route at some time, and {end} at the end."
        answer = Answer(question, "caution", "No", detail, f"{_who(spells)} had no safe route")
    elif next(record.decisions(), None):
        answer = Answer(question, "pass", "Yes", "Everyone planned for had a safe route throughout.")
    else:
        answer = Answer(question, "open", "Not known", "Nobody was planned for.")
    untracked = " For a space where nobody was tracked, the occupancy is unknown."
    hazards: dict[str, list[HazardRow]] = defaultdict(list)
    for hazard in record.hazards():
        hazards[hazard.space].append(hazard)
    groups = defaultdict(list)
    for spell in spells:
        need = "step-free way" if spell.step_free else "way"
        plight = (
            record.label(record.site.place(spell.position)),
            span_text(record, spell.time_s, spell.until_s),
            names_text(spell.in_the_way, 4) or f"No {need} out, even without hazards",
            _last_advice(record, spell, hazards),
            _notice(record, spell),
        )
        who = spell.occupant if spell.tracked else "Anyone there"
        groups[plight].append(who + " (needs a step-free way)" * spell.step_free)
    rows = ((names_text(list(dict.fromkeys(who)), 4), *plight) for plight, who in groups.items())
    columns = {
        "Who": 1.8,
        "Last seen in": 2.2,
        "When": 1.4,
        "In the way": 1.7,
        "Last advice": 2.7,
        "Rescue notice": 2.2,
    }
    blocks = [
        Paragraph(answer.detail + untracked * any(not spell.tracked for spell in spells)),
        *table(columns, rows, "“safecore audit cut-off” lists all.", most=30),
    ]
    return Part(Section("cut-off", "People cut off", blocks), [answer])


def _last_advice(record: Record, spell: NoRouteSpell, hazards: Mapping[str, list[HazardRow]]) -> str:
    sheltered = spell.shelter and spell.refuge
    advice = f"Wait in {spell.refuge}." if sheltered else "No route is confirmed clear; not told to wait."
    place = record.site.place(spell.refuge if sheltered and spell.refuge else spell.position)
    end_s = record.clock.last_s if spell.until_s is None else spell.until_s
    if lost := next((hazard for hazard in hazards.get(place, ()) if hazard.holds_at(end_s)), None):
        advice += f" {place} was closed by {CONDITION[lost.kind]} at {record.clock.text(lost.time_s)}."
    return advice


def _notice(record: Record, spell: NoRouteSpell) -> str:
    if spell.rescue_notice_s is None:
        return "None"
    access = f"last gave access by {spell.access_point}" if spell.access_point else "no exit connects"
    return f"First at {record.clock.text(spell.rescue_notice_s)}; {access}"


def _who(spells: Sequence[NoRouteSpell]) -> str:
    people, spaces = (len({s.occupant for s in spells if s.tracked is tracked}) for tracked in (True, False))
    counts = (
        count_text(people, "person", "people") * bool(people),
        count_text(spaces, "space") * bool(spaces),
    )
    return " and ".join(filter(None, counts))
