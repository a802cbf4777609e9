"""The tables of a study of many fires, as the terminal and the report both show them."""

from collections.abc import Sequence

from sim.risk.study import Outcome, Proposal
from sim.risk.summary import Difference, Risk

TextTable = tuple[list[str], list[list[str]]]


def percent(share: float) -> str:
    return f"{100 * share:.2f}%" if 0 < share < 0.01 else f"{100 * share:.1f}%"


def chance_text(risk: Risk) -> str:
    return f"{percent(risk.chance)} ({percent(risk.low)} to {percent(risk.high)})"


def _change_text(change: Difference | None) -> str:
    if change is None:
        return ""
    return f"{change.mean:+.2f}" + (
        "" if change.low is None else f" ({change.low:+.2f} to {change.high:+.2f})"
    )


def _seconds(value: float | None, otherwise: str) -> str:
    return otherwise if value is None else f"{value:,.0f} s"


def harm_table(outcomes: Sequence[Outcome], first: str = "Scenario") -> TextTable:
    columns = [first, "Chance of harm (95% interval)", "Mean harmed", "Mean incapacitated"]
    rows = [
        [o.risk.name, chance_text(o.risk), f"{o.risk.mean_harmed:.2f}", f"{o.risk.mean_incapacitated:.2f}"]
        for o in outcomes
    ]
    if not any(outcome.change for outcome in outcomes):
        return columns, rows
    changes = [[*row, _change_text(each.change)] for row, each in zip(rows, outcomes, strict=True)]
    return [*columns, "Change in harmed (95% interval)"], changes


def times_table(outcomes: Sequence[Outcome]) -> TextTable:
    kinds = (
        ("rset_s", "RSET", "never"),
        ("last_out_s", "Last of those who got out", "nobody"),
        ("margin_s", "Margin", "no limit"),
    )
    return ["Percentile", *(each.risk.name for each in outcomes)], [
        [f"{name}, {rank}%", *(_seconds(getattr(each.risk, key)[rank], otherwise) for each in outcomes)]
        for key, name, otherwise in kinds
        for rank in getattr(outcomes[0].risk, key)
    ]


def proposal_text(proposal: Proposal, asked: int) -> str:
    fires, found = f"{proposal.chosen_on:,}", len(proposal.places)
    text = f"The places were chosen on {fires} fires. These results are from {fires} others."
    if not found:
        return f"In {fires} fires, no place for another smoke detector was expected to help."
    return text if found == asked else f"Only {found} of the {asked} were expected to help. {text}"


def proposal_table(proposal: Proposal) -> TextTable:
    columns, rows = harm_table(list(proposal.curve.values()), "Detectors")
    counts = list(proposal.curve)
    added = [", ".join(proposal.places[a:b]) for a, b in zip([0, *counts], counts, strict=False)]
    return [columns[0], "Added in", *columns[1:]], [
        [row[0], where, *row[1:]] for row, where in zip(rows, added, strict=True)
    ]


def notes_of(outcomes: Sequence[Outcome]) -> list[str]:
    """Each note once, with the scenarios that it is true of unless that is all of them."""
    found: dict[str, list[str]] = {}
    for each in outcomes:
        for note in each.risk.notes:
            found.setdefault(note, []).append(each.risk.name)
    return [note if len(of) == len(outcomes) else f"{'; '.join(of)}. {note}" for note, of in found.items()]
