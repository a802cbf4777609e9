"""Whether the record is whole, and whether its decisions come out the same again."""

from collections.abc import Sequence

from audit.integrity.replaying import Replay
from audit.integrity.verification import RunCheck, Verification
from audit.questions import Violation
from audit.read.rows import RunRow
from audit.read.wording import count_text, time_text
from compliance.document import Block, Bullets, Facts, Heading, Paragraph, Section
from compliance.report.parts import Answer, Part, table


def integrity_part(
    run: RunRow, verification: Verification, replayed: Replay, violations: Sequence[Violation]
) -> Part:
    # An unsafe route, faithfully recorded, is no fault of the record. The route audit reports it.
    unsafe = {(run.run, violation.problem) for violation in violations}
    findings = [str(found) for found in verification.findings if (found.run, found.problem) not in unsafe]
    check = next((check for check in verification.runs if check.run == run.run), RunCheck(run.run))
    others = [check.run for check in verification.runs if check.run != run.run]
    unchecked = [text for text in verification.unchecked if not any(other in text for other in others)]
    whole, same = _whole(check, findings), _same(replayed)

    blocks: list[Block] = [
        Paragraph(
            "The software decides in cycles, a few seconds apart. The record of each carries a hash (a "
            "fingerprint) of its contents and of the cycle before, so a change anywhere breaks the chain. "
            "A signed checkpoint, kept outside the database, shows that the chain has not been cut short "
            f"or written afresh. {whole.detail}"
        ),
        *table({"What is wrong": 1}, ([text] for text in findings), "“safecore audit verify” lists all."),
    ]
    if unchecked:
        blocks.append(Bullets([f"Not checked: {text}." for text in unchecked]))
    signed = f"up to cycle {check.signed_cycle}, by key {verification.key}"
    facts = [
        ("Run", run.run),
        (
            "Recorded",
            f"{str(run.started)[:19].replace('T', ' ')} UTC, by the account {run.account or 'unknown'}",
        ),
        *([("Time 0 is", str(run.origin))] if run.origin else []),
        *((f"Source: {name}", str(source)) for name, source in sorted(run.sources.items())),
        ("Last hash", str(run.hash)),
        ("Signed", "by no key that was trusted here" if check.signed_cycle is None else signed),
        ("Recorded by", str(replayed.recorded_by)),
        ("Replayed by", replayed.replayed_by),
    ]
    blocks += [
        Facts(facts),
        Heading("Replay"),
        Paragraph(f"The recorded readings and positions were put through the software again. {same.detail}"),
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


def _whole(check: RunCheck, findings: list[str]) -> Answer:
    question = "Is the record whole and unaltered?"
    if findings:
        detail = f"Verification found {count_text(len(findings), 'fault')}."
        return Answer(question, "fail", "No", detail, "the record has been altered or damaged")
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
        return Answer(question, "caution", "Not certain", detail, "the record is not shown to be complete")
    return Answer(question, "pass", "Yes", "The chain of hashes is unbroken, and its end is signed.")


def _same(replayed: Replay) -> Answer:
    question = "Do the same readings give the same decisions again?"
    if difference := replayed.difference:
        when = f"in cycle {difference.cycle}"
        if isinstance(difference.time_s, int | float):
            when = f"at {time_text(difference.time_s)}"
        other = " Another version of the software made the record." * (
            replayed.recorded_by != replayed.replayed_by
        )
        return Answer(
            question, "fail", "No", f"The replay first differs {when}.{other}", "the replay differs"
        )
    if not replayed.cycles:
        return Answer(question, "open", "Not checked", "The run holds no cycle to replay.")
    counts = f"{count_text(replayed.decisions, 'decision')} in {count_text(replayed.cycles, 'cycle')}"
    if replayed.gaps:
        return Answer(question, "caution", "In part", f"{counts} came out the same. Gaps were not compared.")
    return Answer(question, "pass", "Yes", f"{counts} came out the same.")
