"""The report's first page, and the order of its sections."""

from collections.abc import Iterator
from typing import Final

from audit import describe_file
from audit.format.opening import software
from audit.read.wording import count_text
from compliance.document import (
    Block,
    Box,
    Bullets,
    Cell,
    Document,
    Facts,
    Heading,
    Paragraph,
    Section,
    Table,
)
from compliance.study.assumptions import describe_model, list_assumptions
from compliance.study.conducting import Case, DesignStudy
from compliance.study.figures import figure_of
from compliance.study.margins import describe_fire, describe_margins, margin_mark, ranked, seconds
from sim import Result
from sim.doubts import THIN_S, doubts
from sim.risk import charts, wording
from sim.risk.study import Outcome, Proposal
from sim.scenario.scenario_file import named_files

_WORST_LISTED: Final = 5
_HARM: Final = (
    "Someone is harmed if they meet untenable air at head height, pass the limit of dose, or are still "
    "inside at the end. It is a design criterion, and does not mean injury."
)
_LIMITS: Final = (
    "Each space is one or two uniform layers. That is poor in long corridors, atria and tall shafts, where "
    "smoke takes time to travel or stratifies; use a field model there.",
    "The built-in fire is set to err early. Against CFAST, in buildings that it was not fitted to, its times "
    "to untenable air are about 15% sooner at the median, and its hot layer is hotter. Confirm with CFAST.",
    "Fire does not spread beyond where it starts. Windows do not break. There is no wind, stack effect from "
    "the weather, smoke control, fire fighting or rescue.",
    "Doors stand as they are stated for the whole fire, also while people pass through them.",
    "Radiant heat and irritant gases add nothing to a dose.",
    "Movement is a network model. It passes the IMO and RiMEA tests that apply to one, and has not been "
    "validated against drills.",
    "Nobody walks into air that they can see is untenable unless their own is. People who are cut off "
    "therefore wait, and count as harmed.",
    "Every chance is for a fire that has started and grows. Multiply it by how often that happens to have "
    "a yearly risk.",
)


def compose(study: DesignStudy) -> Document:
    cases, name = study.cases, " and ".join(model.building.name for model in study.models)
    margins = Paragraph(
        "ASET is when a space's air first becomes untenable, and RSET is when the last person leaves it. "
        f"Both count from time 0 of the scenario. A margin under {THIN_S} s is marked; the margin that is "
        "needed is for the engineer to justify."
    )
    sections: list[tuple[str, str, list[Block]]] = [
        ("model", "The building and its corrections", [b for m in study.models for b in describe_model(m)]),
        ("assumptions", "Assumptions and their sources", list(list_assumptions(study))),
        ("fires", "Design fires", [block for case in cases for block in describe_fire(case)]),
        ("margins", "ASET against RSET", [margins, *(b for case in cases for b in describe_margins(case))]),
        ("risk", "Risk over many fires", list(_risk(study.outcomes))),
        ("sensors", "What more detectors buy", list(_sensors(study.proposal, study.asked))),
        ("limits", "What this study does not show", [Bullets(_LIMITS)]),
        ("inputs", "Inputs", [_inputs(study)]),
        ("signatures", "Signatures", list(_signing())),
    ]
    return Document(
        kicker="Evacuation design study",
        title=name,
        subtitle="ASET against RSET" + (", and the chance of harm" if study.outcomes else ""),
        footer=f"Evacuation design study: {name}",
        front=[verdict(study), *_front(study)],
        sections=[Section(*section) for section in sections if section[2]],
    )


def verdict(study: DesignStudy) -> Box:
    burning = [case for case in study.cases if case.result.trace.spans or case.scenario.fire.model]
    failed = [case for case in study.cases if case.result.harmed]
    guided = {case.scenario.name for case in study.cases}
    risks = [each.risk for each in study.outcomes if each.risk.name in guided]
    worst = max(risks, key=lambda risk: risk.chance, default=None)
    text = "No fires were sampled, so this says nothing of a fire elsewhere."
    if worst:
        text = (
            f"In {worst.harmful:,} of {worst.fires:,} sampled fires someone is harmed"
            + (f", in the worst scenario, {worst.name}" if len(risks) > 1 else "")
            + f". The chance is {wording.percent(worst.chance)}, and between "
            f"{wording.percent(worst.low)} and {wording.percent(worst.high)} with 95% confidence."
        )
    if failed:
        title = f"People are harmed in {len(failed)} of {count_text(len(study.cases), 'stated scenario')}"
        return Box("fail", title, text)
    if worst and worst.harmful:
        stated = "Nobody is harmed in the stated fires, but people are" if burning else "People are harmed"
        return Box("caution", f"{stated} in sampled fires", text)
    if not burning and not worst:
        return Box("open", "No fire was studied", "The scenarios are drills.")
    for case in study.cases:
        if found := " ".join(doubts(case.scenario, case.result.max_time_s, case.sampled is not None)):
            title = "Nobody is harmed, but the result is in doubt"
            return Box("caution", title, f"Scenario '{case.scenario.name}': {found} {text}")
    return Box("pass", "Nobody is harmed in any fire that was studied", text)


def _clearance(result: Result) -> str:
    inside = result.occupants - result.evacuated
    return f"{inside:,} never out" if inside else seconds(result.max_time_s)


def _side_by_side(case: Case) -> list[Cell]:
    result, worst = case.result, ranked(case)
    return [
        case.scenario.name,
        f"{result.occupants:,}",
        seconds(result.alarm_s),
        _clearance(result),
        margin_mark(worst[0]) if worst else "no limit",
        f"{result.harmed:,}",
        f"{case.unguided.harmed:,}",
        "" if case.least_harmed is None else f"{case.least_harmed:,}",
    ]


def _front(study: DesignStudy) -> Iterator[Block]:
    yield Heading("The stated scenarios")
    columns = (
        "Scenario",
        "People",
        "Alarm",
        "All out",
        "Least margin",
        "Harmed",
        "With fixed signs",
        "Least possible",
    )
    rows = list(map(_side_by_side, study.cases))
    yield Table(columns, rows, (3.4, 1.4, 1.3, 1.6, 2.2, 1.6, 1.6, 1.7), numeric=(5, 6, 7))
    yield Paragraph(
        f"{_HARM} The last two columns count the harmed with no guidance, and a number that no routes could "
        "get under, even with the whole future known.",
        small=True,
    )
    if study.outcomes:
        yield Heading(f"{study.outcomes[0].risk.fires:,} sampled fires")
        yield _harm(wording.harm_table(study.outcomes))
        yield Paragraph("A change is from the first row, on the same fires.", small=True)
    notes = [f"{case.scenario.name}. {note}" for case in study.cases for note in case.result.notes]
    for model in study.models:
        if unsettled := sum(finding.severity != "note" for finding in model.findings):
            notes.append(f"The import of {model.path.name} has {count_text(unsettled, 'unsettled finding')}.")
    if notes:
        yield Heading("To be read with the results")
        yield Bullets(notes)
    yield Paragraph(
        "This is a calculation. It is not an engineer's opinion until its last section is signed."
    )


def _harm(table: wording.TextTable) -> Table:
    columns, rows = table
    narrow = {"Detectors": 1.9, "Added in": 2.6, "Mean harmed": 1.7, "Mean incapacitated": 2.5}
    means = [number for number, name in enumerate(columns) if name.startswith(("Mean", "Change"))]
    return Table(columns, rows, [narrow.get(name, 4) for name in columns], numeric=means)


def _risk(outcomes: list[Outcome]) -> Iterator[Block]:
    if not outcomes:
        return
    yield Paragraph(
        "Each fire draws its place, growth, doors, occupancy, pre-movement and failed sensors as the "
        "assumptions say. The intervals show the error of sampling alone, not that of the models."
    )
    yield figure_of(
        "F-N curves, for a fire that has started. Incapacitated means a dose of 1.",
        charts.f_n(outcomes),
        charts.f_n(outcomes, incapacitated=True),
    )
    columns, rows = wording.times_table(outcomes)
    yield Table(columns, rows, [1] * len(columns), numeric=range(1, len(columns)))
    yield Paragraph(
        "Percentiles over the fires. RSET is 'never' where someone did not get out. The margin is the least "
        "of any space in use, and has 'no limit' where none became untenable.",
        small=True,
    )
    yield figure_of(
        "A curve stops short of 100% by the fires in which RSET is never, or the margin has no limit.",
        charts.cumulative(outcomes, "rset_s"),
        charts.cumulative(outcomes, "margin_s"),
    )
    if notes := wording.notes_of(outcomes):
        yield Bullets(notes)
    harmful = sorted((row for row in outcomes[0].rows if row["harmed"]), key=lambda row: -row["harmed"])
    if harmful:
        yield Heading(f"The worst fires: {outcomes[0].risk.name}")
        worst = [
            (
                *(str(row[key]) for key in ("seed", "space", "growth")),
                seconds(row["alarm_s"]),
                *(f"{row[key]:,}" for key in ("occupants", "harmed", "incapacitated")),
            )
            for row in harmful[:_WORST_LISTED]
        ]
        heads = ("Seed", "Fire in", "Growth", "Alarm", "People", "Harmed", "Incapacitated")
        yield Table(heads, worst, (1.2, 2, 1.5, 1.2, 1.2, 1.2, 1.8), numeric=(3, 4, 5, 6))
        yield Paragraph("To run one again, with its record: safecore sim SCENARIO --sample SEED", small=True)


def _sensors(proposal: Proposal | None, asked: int) -> Iterator[Block]:
    if proposal is None:
        return
    yield Paragraph(
        f"Each added detector is a smoke sensor under the ceiling. {wording.proposal_text(proposal, asked)}"
    )
    if proposal.places:
        yield _harm(wording.proposal_table(proposal))
        yield figure_of(
            "The bars are 95% intervals: of the chance, and of the change from no added detector.",
            *charts.harm_against_detectors(proposal),
        )


def _inputs(study: DesignStudy) -> Facts:
    files = dict.fromkeys(
        path for case in study.cases for path in (case.path, *named_files(case.path, case.file))
    )
    facts = [("Software", software()), *(("Input", describe_file(path)) for path in files)]
    if study.outcomes:
        rows = study.outcomes[0].rows
        facts.append(("Seeds", f"{rows[0]['seed']} to {rows[-1]['seed']}"))
    return Facts(facts)


def _signing() -> Iterator[Block]:
    # Blank lines give each row the height of a signature.
    room = "\u00a0\n\u00a0\n\u00a0"
    roles = ("Prepared by", "Checked by", "Approving authority")
    columns = ("Role", "Name and qualification", "Signature", "Date")
    yield Table(columns, [(role, room, "", "") for role in roles], (2, 3.5, 3.5, 1.5))
    yield Paragraph("By signing, the engineer takes the model, the assumptions and the fires as their own.")
