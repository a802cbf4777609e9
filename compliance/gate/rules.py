"""A rule pack's results as checks."""

from collections.abc import Iterator
from math import inf

from compliance.gate.checks import GateCheck, Labels, Status
from compliance.rules import Measurement, PackResult, Range


def rule_checks(pack: PackResult, label: Labels) -> Iterator[GateCheck]:
    group = f"rules: {pack.name}"
    yield GateCheck(group, "Scope", "note", f"{pack.title}. {pack.scope}".strip())
    if pack.left_out:
        summary = (
            f"The pack does not check these, so the gate says nothing of them: {'; '.join(pack.left_out)}."
        )
        yield GateCheck(group, "Left out", "note", summary, data={"left_out": pack.left_out})
    for rule in pack.rules:
        summary = rule.tally.capitalize() + "."
        if rule.verdict == "pass" and rule.governing:
            summary += f" Closest to the limit is {described(rule.governing, label)}."
        summary += f" Clause: {rule.clause}; the limit is {'confirmed' if rule.confirmed else 'unconfirmed'}."
        details = [f"{m.verdict}: {described(m, label)}" for m in rule.measurements if m.verdict != "pass"]
        data = {
            "rule": rule.id,
            "clause": rule.clause,
            "source": rule.source,
            "confirmed": rule.confirmed,
            "method": rule.method,
            "measurements": [*map(_as_data, rule.measurements)],
        }
        status: Status = "note" if rule.verdict == "not applicable" else rule.verdict
        yield GateCheck(group, rule.title, status, summary, details, data)


def described(measurement: Measurement, label: Labels) -> str:
    note = f" ({measurement.note})" if measurement.note else ""
    return f"{label(measurement.subject)}: {measurement.measured}, limit {measurement.limit}{note}"


def _as_data(measurement: Measurement) -> dict[str, object]:
    def ends(value: Range | None) -> list[float | None] | None:
        return [value.low, None if value.high == inf else value.high] if value else None

    return {
        "subject": measurement.subject,
        "verdict": measurement.verdict,
        "measured": ends(measurement.value),
        "at_most" if measurement.at_most else "at_least": ends(measurement.bound),
        "unit": measurement.unit[1],
        "note": measurement.note,
    }
