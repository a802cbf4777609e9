"""The pack's main document: page one, the scope and the argument."""

from collections import Counter
from collections.abc import Iterator
from typing import Final

from compliance.document import (
    Block,
    Box,
    Bullets,
    Cell,
    Document,
    Facts,
    Figure,
    Heading,
    Links,
    Mark,
    Paragraph,
    Section,
    Status,
    Table,
)  # fmt: skip
from compliance.evidence import annexes
from compliance.evidence.annexes import verdict
from compliance.evidence.claims import ASSUMPTIONS, DUTIES, STRATEGY, TOP
from compliance.evidence.findings import CLAIMS, STATUS, Findings, worst
from compliance.evidence.tree import claim_tree

HEADLINES: Final[dict[Status, str]] = {
    "pass": "Every check was run, and passed",
    "caution": "Every required check passed, with cautions",
    "open": "The evidence is incomplete",
    "fail": "A check failed",
}
_SUPPORT: Final[dict[Status, str]] = {
    "pass": "supported",
    "caution": "supported in part",
    "open": "not established",
    "fail": "not supported",
}
_LEVELS: Final = (
    ("proved", "Theorems", "A prover verified the shipped code for every input, of every size."),
    ("bounded", "Bounded checks", "Every case within a stated bound was checked. Others were not."),
    ("tested", "Tests", "Chosen or random cases were run. Others were not."),
)


def document(findings: Findings) -> Document:
    digest = findings.proof.source_digest
    return Document(
        kicker="Evidence pack",
        title=f"safecore {findings.version}",
        subtitle="Evidence on the decision core and the code round it, for an assessor to judge.",
        footer=f"safecore {findings.version}, source {digest[:12]}. This pack is not a certificate.",
        front=[*_front(findings)],
        sections=[
            Section("scope", "Scope and assumptions", [*_scope()]),
            Section("gaps", "Gaps", [*_gaps(findings)]),
            Section("claims", "Claims, arguments and evidence", [*_claims(findings)]),
            Section("trace", "Traceability", [*annexes.traceability(findings)]),
            Section("checks", "Proofs and checks", [*annexes.checks(findings)]),
            Section("strength", "Coverage and planted bugs", [*annexes.strength(findings)]),
            Section("trusted", "Trusted lines", [*annexes.trusted(findings)]),
            Section("simulator", "Simulator validation", [*annexes.validation(findings)]),
            Section("records", "Records", [*annexes.records(findings)]),
            Section("register", "Tools and dependencies", [*annexes.register(findings)]),
            Section("files", "The files, and how to verify them", [*annexes.files(findings)]),
        ],
    )


def _front(findings: Findings) -> Iterator[Block]:
    yield Box(
        findings.status,
        HEADLINES[findings.status],
        "This pack is not a certificate. It claims no safety integrity level, no conformity with a standard, "
        "and nothing about the safety of any building. "
        "Section 1 has its assumptions and section 2 its gaps.",
    )
    yield Facts(
        [
            ("The claim", TOP),
            ("Source digest", findings.proof.source_digest),
            ("Signing key", findings.signer),
        ]
    )
    rows = [*_summary(findings)]
    yield Table(
        ("Evidence", "Result", "Found"), [row for row, _ in rows], (3, 2, 6), links=[to for _, to in rows]
    )
    yield Heading("How strong the evidence is")
    yield Paragraph(
        "Theorems cover the small checkers through which the core's answers pass. The claim also rests on "
        "the core's trusted lines, which have bounded checks and tests, and on the code that reads sensors, "
        "keeps the record and carries advice, which has tests alone."
    )
    yield Facts([(level.capitalize(), meaning) for level, _, meaning in _LEVELS])


def _summary(findings: Findings) -> Iterator[tuple[list[Cell], str]]:
    def row(name: str, statuses: list[Status], link: str, good: str = "passed") -> tuple[list[Cell], str]:
        words: dict[Status, str] = {
            "pass": good,
            "caution": "with a caution",
            "open": "not run",
            "fail": "failed",
        }
        counts = Counter(statuses)
        rest = "".join(f"; {counts[s]:,} {word}" for s, word in words.items() if counts[s] and s != "pass")
        found = (
            f"{counts['pass']:,} of {len(statuses):,} {good}{rest}" if statuses else "No results were given."
        )
        mark = verdict(worst(statuses))
        return [
            name,
            Mark("open", "incomplete") if mark.status == "open" and counts["pass"] else mark,
            found,
        ], link

    proof, trace = findings.proof, findings.trace
    yield row("Requirements", [findings.of_requirement(r.id) for r in trace.requirements], "trace", "met")
    for level, name, _ in _LEVELS:
        yield row(name, [STATUS[c.result] for c in trace.checks if c.check.level == level], "checks")
    covered: list[Status] = ["fail" if file.missing else "pass" for file in proof.coverage]
    yield row("Branch coverage", covered, "strength", "files run in full")
    yield row(
        "Planted bugs", ["pass" if bug.rejected else "fail" for bug in proof.planted], "strength", "caught"
    )
    mutants: list[Status] = ["pass" if m.killed else "caution" if m.reason else "fail" for m in proof.mutants]
    yield row("Mutants", mutants, "strength", "killed")
    cells, link = row(
        "Simulator tests", ["pass" if c.passed else "fail" for c in findings.validation], "simulator"
    )
    yield [*cells[:2], f"{cells[2]}; {len(findings.imo_tests_left_out())} of IMO's are left out"], link
    yield row("Records", [record.status for record in findings.records], "records")
    yield (
        ["Trusted lines", Mark("caution", "not proved"), f"{findings.trusted_lines:,} in the core"],
        "trusted",
    )


def _scope() -> Iterator[Block]:
    yield Paragraph(
        "safecore turns a building's sensor readings into evacuation routes, and records each decision. This "
        "pack is about its decision core: the package that takes readings and positions, and gives hazards, "
        "routes, signs and rescue notices. The core does no input or output and uses no outside library. "
        "The code that reads sensors, keeps the record and carries advice has requirements of its own, "
        "numbered from S1. An occupant may already be inside a hazard; "
        "the claims are about the route from there."
    )
    yield Heading("Out of scope")
    yield Bullets(
        [
            "Sensors, signs, networks, power and the computer, and how often they fail.",
            "The fire alarm system, and the building's compliance with any fire code.",
            "The time that a decision takes on a given computer, and security against an attacker.",
            "The development process. The code, its requirements and its checks have the same authors, and "
            "this pack holds no independent review.",
        ]
    )
    yield Heading("Assumptions")
    yield Paragraph("The claims depend on these. This pack does not establish them.")
    yield Table(("", "Assumed"), [(f"A{n}", text) for n, text in enumerate(ASSUMPTIONS, 1)], (1, 15))
    yield Heading("What is left to those who run a building")
    yield Bullets(DUTIES)


def _gaps(findings: Findings) -> Iterator[Block]:
    yield Paragraph("Everything that failed, was not run, or is not covered.")
    yield Table(
        ("Kind", "Gap"), [(Mark(status, word), text) for status, word, text in findings.gaps()], (1, 4)
    )


def _claims(findings: Findings) -> Iterator[Block]:
    yield Paragraph(STRATEGY)
    key = "✓ every check passed; ▲ an optional check was not run; ○ not established; ✗ a check failed."
    yield Figure(claim_tree(findings), f"Each claim rests on the requirements to its right. {key}")
    texts = {requirement.id: requirement.text for requirement in findings.trace.requirements}
    for claim in CLAIMS:
        yield Heading(f"{claim.id}. {claim.text}")
        support = _SUPPORT[findings.of_requirements(claim.requirements)]
        yield Paragraph(f"Argument: {claim.argument} On these results the claim is {support}.")
        rows = [
            (
                Links([(name, f"#trace-{name}")], f"requirement-{name}"),
                texts[name],
                _evidence(findings, name),
                verdict(findings.of_requirement(name)),
            )
            for name in claim.requirements
        ]
        yield Table(("", "Requirement", "Checks", "Result"), rows, (1.1, 7.5, 5.5, 2.2))


def _evidence(findings: Findings, requirement: str) -> Links:
    """Each is named for its kind, since "proved" would be untrue of one that failed or was not run."""
    checks = (traced for traced in findings.trace.checks if traced.requirement == requirement)
    kinds = {level: name.lower().removesuffix("s") for level, name, _ in _LEVELS}
    return annexes.listed((f"{c.check.id} ({kinds[c.check.level]})", f"#{annexes.anchor(c)}") for c in checks)
