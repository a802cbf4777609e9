"""Whether the record is whole, and whether its decisions come out the same again."""

from typing import Final

from audit.integrity.findings import RecordFinding, RunCheck, Verification
from audit.integrity.replaying import Replay
from audit.read.rows import RunRow
from audit.read.runs import MACHINE_SOURCES
from audit.read.wording import count_text, time_text
from compliance.document import Block, Bullets, Facts, Heading, Paragraph, Section
from compliance.report.parts import Answer, Part, table

_WHOLE: Final = "Is the record whole and unaltered?"
_SAME: Final = "Do the same readings give the same decisions again?"
_CHAIN: Final = (
    "The software decides in cycles, a few seconds apart. The record of each carries a hash (a "
    "fingerprint) of its contents and of the cycle before, so a change anywhere breaks the chain. "
    "A signed checkpoint, kept outside the database, shows that the chain has not been cut short "
    "or written afresh."
)


def damage(verification: Verification) -> list[RecordFinding]:
    """An unsafe route, faithfully recorded, is no fault of the record. The route audit reports it."""
    return [finding for finding in verification.findings if finding.kind != "unsafe_route"]


def damage_part(verification: Verification) -> Part:
    detail = f"Verification found {count_text(len(verification.findings), 'fault')}."
    rows = ([str(finding)] for finding in verification.findings)
    blocks = [
        Paragraph(f"{_CHAIN} {detail}"),
        *table({"What is wrong": 1}, rows, "“safecore audit verify” lists all."),
    ]
    answers = (
        Answer(_WHOLE, "fail", "No", detail, "the record has been altered or damaged"),
        Answer(_SAME, "open", "Not checked", "Replaying an altered record would show nothing."),
    )
    return Part(Section("integrity", "Integrity", blocks), answers)


def integrity_part(run: RunRow, verification: Verification, replayed: Replay) -> Part:
    check = next((check for check in verification.runs if check.run == run.run), RunCheck(run.run))
    whole, same = _whole(check), _same(replayed)
    blocks: list[Block] = [Paragraph(f"{_CHAIN} {whole.detail}")]
    if omissions := [each for each in verification.omissions if each.run in (None, run.run)]:
        blocks.append(Bullets([f"Not checked: {omission}." for omission in omissions]))
    sources = sorted((name, source) for name, source in run.sources.items() if name not in MACHINE_SOURCES)
    signed = f"up to cycle {check.signed_cycle}, by key {verification.key}"
    facts = [
        ("Run", run.run),
        (
            "Recorded",
            f"{str(run.started)[:19].replace('T', ' ')} UTC, by the account {run.account or 'unknown'}",
        ),
        *([("Time 0 is", str(run.origin))] if run.origin else []),
        *((f"Source: {name}", str(source)) for name, source in sources),
        ("Last hash", str(run.hash)),
        ("Signed", "by no key that was trusted here" if check.signed_cycle is None else signed),
        ("Recorded by", str(replayed.recorded_by)),
        ("Replayed by", replayed.replayed_by),
    ]
    replaying = "The recorded readings and positions were put through the software again."
    if replayed.other_method:
        replaying = "The run was not replayed. Its routes were checked again against the recorded hazards."
    blocks += [
        Facts(facts),
        Heading("Replay"),
        Paragraph(f"{replaying} {same.detail}"),
    ]
    if difference := replayed.difference:
        sides = (("Recorded", difference.recorded), ("Replayed", difference.replayed))
        values = [
            (side, "; ".join(f"{k}: {v}" for k, v in (row or {}).items()) or "nothing") for side, row in sides
        ]
        blocks.append(
            Facts([("First difference", f"cycle {difference.cycle}: {difference.subject}"), *values])
        )
    return Part(Section("integrity", "Integrity and replay", blocks), (whole, same))


def _whole(check: RunCheck) -> Answer:
    doubts = [
        doubt
        for doubt, holds in (
            ("the run was not closed, so its end may be missing", not check.finished),
            (f"the recording has {count_text(check.gaps, 'gap')}", check.gaps),
            ("no trusted signature rules out a complete rewrite", check.signed_cycle != check.last_cycle),
        )
        if holds
    ]
    if doubts:
        detail = f"The chain of hashes is unbroken, but {', and '.join(doubts)}."
        return Answer(_WHOLE, "caution", "Not certain", detail, "the record is not shown to be complete")
    return Answer(_WHOLE, "pass", "Yes", "The chain of hashes is unbroken, and its end is signed.")


def _same(replayed: Replay) -> Answer:
    if difference := replayed.difference:
        when = f"in cycle {difference.cycle}"
        if isinstance(difference.time_s, int | float):
            when = f"at {time_text(difference.time_s)}"
        other = " Another version of the software made the record." * (
            replayed.recorded_by != replayed.replayed_by
        )
        return Answer(_SAME, "fail", "No", f"The replay first differs {when}.{other}", "the replay differs")
    if earlier := replayed.other_method:
        detail = f"An earlier method decided it, and only release {earlier.release} can repeat it."
        return Answer(_SAME, "open", "Not repeated", detail)
    if not replayed.cycles:
        return Answer(_SAME, "open", "Not checked", "The run holds no cycle to replay.")
    counts = f"{count_text(replayed.decisions, 'decision')} in {count_text(replayed.cycles, 'cycle')}"
    if replayed.gaps:
        return Answer(_SAME, "caution", "In part", f"{counts} came out the same. Gaps were not compared.")
    return Answer(_SAME, "pass", "Yes", f"{counts} came out the same.")
