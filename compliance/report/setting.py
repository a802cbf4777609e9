"""The policy that was in force, and the building against the rule packs asked for."""

from collections.abc import Iterator, Sequence
from typing import Final

from audit import Record
from audit.questions import provenance
from audit.read.wording import count_text, names_text, time_text
from compliance.document import Block, Box, Cell, Facts, Heading, Mark, Paragraph, Section
from compliance.report.limits import closing_value, equivalents
from compliance.report.parts import Answer, Part, table
from compliance.rules import Pack, PackResult, Verdict, assess
from compliance.rules.results import WORST_FIRST
from safecore import Policy

_VERDICTS: Final[dict[Verdict, Mark]] = {
    "pass": Mark("pass", "Pass"),
    "fail": Mark("fail", "Fail"),
    "not assessable": Mark("open", "Not assessable"),
    "not applicable": Mark("open", "Does not apply"),
}


def policy_part(record: Record) -> Part:
    question, policy, found = "Were the default safety settings kept?", record.policy, provenance(record)
    reopenings = sum(action.kind in ("reopen", "isolate") and not action.refusal for action in found.actions)
    loosened = [
        text
        for text, holds in (
            (
                f"{count_text(len(found.raised_thresholds), 'set')} of thresholds raised",
                found.raised_thresholds,
            ),
            ("hazards clear sooner", policy.hold_ms < Policy().hold_ms),
            ("cycles are slower", policy.period_ms > Policy().period_ms),
            ("silent sensors are trusted longer", policy.silence_ms > Policy().silence_ms),
            ("spaces in warning are not avoided", policy.risk_model != Policy().risk_model),
            (f"{count_text(reopenings, 'override')} of sensors by an operator", reopenings),
        )
        if holds
    ]
    if loosened:
        detail = f"Less cautious than the default: {'; '.join(loosened)}."
        answer = Answer(question, "caution", "No", detail, "the settings were less cautious than the default")
    elif found.departures:
        detail = (
            f"The policy differs in {count_text(len(found.departures), 'setting')}, but raises no threshold."
        )
        answer = Answer(question, "pass", "Yes", detail)
    else:
        answer = Answer(question, "pass", "Yes", "The default policy was used unchanged.")

    times = (policy.period_ms, policy.hold_ms, policy.silence_ms)
    period, hold, silence = (time_text(time_ms / 1000) for time_ms in times)
    introduction = (
        f"{answer.detail} Routes were reviewed every {period}. A space was closed as soon as one reading "
        f"reached a value below, and reopened only after {hold} of low readings. A sensor counted as failed "
        f"after {silence} of silence. No policy can switch the closing of spaces off."
    )
    rows: Iterator[Sequence[Cell]] = (
        (
            "Everywhere" if place is None else record.label(place),
            *(closing_value(levels, quantity) for quantity in ("temperature", "smoke", "co2")),
            Mark("caution", "Raised") if levels.raised else "Not raised",
            levels.reason,
        )
        for place, levels in ((None, policy.thresholds), *policy.place_thresholds)
    )
    columns = {
        "Where": 2,
        "Heat": 1,
        "Smoke": 1.3,
        "CO₂": 1.5,
        "Against the default": 1.5,
        "Stated reason": 3,
    }
    rest = "The view “documents” holds the whole policy."
    blocks: list[Block] = [Paragraph(introduction), *table(columns, rows, rest)]
    if limits := equivalents(record):
        blocks += [Paragraph("Each limit, in every unit that this run's sensors use:"), Facts(limits)]
    if found.departures:
        changes = (
            (d.setting, str(d.value), "not set" if d.default in (None, "") else str(d.default))
            for d in found.departures
        )
        blocks += [
            Heading("Departures from the default"),
            *table({"Setting": 2, "Value": 2, "Default": 1}, changes, rest),
        ]
    if found.actions:
        actions = (
            (
                record.clock.text(a.time_s),
                a.operator,
                f"{a.kind} {a.target}",
                a.reason,
                a.refusal or "Carried out",
            )
            for a in found.actions
        )
        columns = {"Time": 1, "Operator": 1.6, "Action": 2, "Reason": 3, "Result": 2}
        blocks += [
            Heading("Operators' actions"),
            *table(columns, actions, "The view “actions” has them all."),
        ]
    return Part(Section("policy", "Policy", blocks), [answer])


def rules_part(record: Record, packs: Sequence[Pack], use: str | None) -> Part:
    question = "Does the building meet the escape rules?"
    results = [assess(record.site, pack, use) for pack in packs]
    rules = [rule for result in results for rule in result.rules if rule.verdict != "not applicable"]
    left_out = sum(len(result.left_out) for result in results)
    tally = {verdict: sum(rule.verdict == verdict for rule in rules) for verdict in WORST_FIRST}
    unconfirmed = sum(not rule.confirmed for rule in rules)
    detail = f"Of {count_text(len(rules), 'rule')}: " + ", ".join(f"{n} {v}" for v, n in tally.items()) + "."
    if unconfirmed:
        detail += f" The limits of {unconfirmed} are unconfirmed."
    if left_out:
        detail += f" {count_text(left_out, 'subject is', 'subjects are')} not checked."
    if not rules:
        answer = Answer(question, "open", "Not checked", "No rule pack was asked for.")
    elif tally["fail"]:
        answer = Answer(
            question, "fail", "No", detail, f"the building fails {count_text(tally['fail'], 'escape rule')}"
        )
    elif tally["not assessable"] or unconfirmed:
        answer = Answer(question, "open", "Not known" if tally["not assessable"] else "Unconfirmed", detail)
    else:
        answer = Answer(question, "pass", "Those checked" if left_out else "Yes", detail)
    introduction = (
        "Each rule is measured on the building model, with no fire, and its worst case is shown. A limit "
        "marked unconfirmed has not been compared with the regulation's own text."
        if rules
        else "No rule was checked. Which regulation applies depends on the country: name it with “--rules”."
    )
    blocks = [Paragraph(introduction), *(block for result in results for block in _pack_blocks(result))]
    return Part(Section("rules", "Rule results", blocks), [answer])


def _pack_blocks(result: PackResult) -> list[Block]:
    rows: list[Sequence[Cell]] = []
    for rule in result.rules:
        case = rule.governing
        worst = (
            f"{case.subject}: {case.measured}" + (f" ({case.note})" if case.note else "") if case else "None"
        )
        limit = (case.limit if case else "") + ("" if rule.confirmed or not case else " (unconfirmed)")
        rows.append(
            (
                f"{rule.title} ({rule.clause})",
                _VERDICTS[rule.verdict],
                rule.tally if case else "None",
                worst,
                limit.strip(),
            )
        )
    sources: dict[str, list[str]] = {}
    for rule in result.rules:
        sources.setdefault(rule.source, []).append(rule.clause)
    columns = {"Rule and clause": 3, "Result": 1.7, "Cases": 1.6, "Worst case": 3.2, "Limit": 2}
    return [
        Heading(result.title),
        Paragraph(result.scope, small=True),
        *(
            [Box("open", "Not checked", f"The pack leaves out: {'; '.join(result.left_out)}.")]
            if result.left_out
            else []
        ),
        *table(columns, rows, "", most=len(rows)),
        Facts(
            [
                ("Source", f"{source} For {names_text(sorted(set(clauses)), 20)}.")
                for source, clauses in sources.items()
            ]
        ),
    ]
