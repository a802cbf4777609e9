"""The pack's tables of evidence."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Final

from compliance.document import (
    Block,
    Box,
    Bullets,
    Cell,
    Facts,
    Heading,
    Links,
    Mark,
    Paragraph,
    Status,
    Table,
)
from compliance.evidence.findings import STATUS, Findings
from compliance.evidence.register import tools
from compliance.evidence.trace import TracedCheck
from specs.trusted import MOST_LINES

_WORDS: Final[dict[Status, str]] = {"pass": "pass", "caution": "caution", "open": "not run", "fail": "fail"}
_LONGEST_CELL: Final = 400


def verdict(status: Status) -> Mark:
    return Mark(status, _WORDS[status])


def listed(pairs: Iterable[tuple[str, str]]) -> Links:
    """Links with semicolons between them."""
    *others, last = list(pairs) or [("none", "")]
    return Links([*((f"{text};", target) for text, target in others), last])


def anchor(traced: TracedCheck) -> str:
    return f"check-{traced.requirement}-{traced.check.id}"


def _passed(passed: bool) -> Mark:
    return verdict("pass" if passed else "fail")


def _runs(requirements: Sequence[str]) -> str:
    """R1, R2, R3 as R1–R3."""
    runs: list[list[str]] = []
    for name in requirements:
        if runs and int(name[1:]) == int(runs[-1][-1][1:]) + 1:
            runs[-1].append(name)
        else:
            runs.append([name])
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def traceability(findings: Findings) -> Iterator[Block]:
    trace = findings.trace
    yield Heading("From each requirement to its code and checks")
    yield Paragraph("Section 3 gives each requirement's text. Paths are under source/ in this pack.")

    def located(name: str) -> tuple[str, str]:
        found = trace.definitions.get(name)
        return (
            (f"{found.name} ({found.place})", f"source/{found.path}") if found else (f"{name} (MISSING)", "")
        )

    rows: list[Sequence[Cell]] = [
        (
            Links([(r.id, f"#requirement-{r.id}" if r.id in findings.claimed else "")], f"trace-{r.id}"),
            listed(map(located, r.code)),
            listed((c.check.id, f"#{anchor(c)}") for c in trace.checks if c.requirement == r.id),
            verdict(findings.of_requirement(r.id)),
        )
        for r in trace.requirements
    ]
    yield Table(("", "Code", "Checks", "Result"), rows, (1.1, 7, 7, 2.2))
    yield Heading("From the core's code to the requirements")
    yield Paragraph(
        "A function or class serves a requirement that names it, or that names code which refers to it, "
        "directly or not. Section 5 traces each check to its requirement."
    )
    rows = [
        (
            file.path.removeprefix("safecore/"),
            _runs(file.named_by) or "none",
            _runs(file.serves) or "none",
            ", ".join(file.untraced),
            Mark("caution", "gap") if file.untraced else Mark("pass", "traced"),
        )
        for file in trace.files
        if file.serves or file.untraced
    ]
    yield Table(("File", "Named by", "Serves", "Serves none", "Result"), rows, (3.6, 3, 4.5, 4, 2))


def checks(findings: Findings) -> Iterator[Block]:
    yield Paragraph(
        "Each check links to its source and to its log. The core's results are also in proof.json."
    )
    for level, title in (("proved", "Theorems"), ("bounded", "Bounded checks"), ("tested", "Tests")):
        rows: list[Sequence[Cell]] = []
        for traced in (traced for traced in findings.trace.checks if traced.check.level == level):
            found = traced.definition
            place = (f"({found.place}).", f"source/{found.path}") if found else ("is not in the source.", "")
            reach = traced.reach[:_LONGEST_CELL] + "..." * (len(traced.reach) > _LONGEST_CELL)
            rows.append(
                (
                    Links([(traced.requirement, f"#trace-{traced.requirement}")], anchor(traced)),
                    Links([(traced.check.id, ""), place, (found.statement if found else "", "")]),
                    Links(
                        [(f"{traced.check.tool}: {reach}", ""), *[("(log)", traced.log)] * bool(traced.log)]
                    ),
                    verdict(STATUS[traced.result]),
                )
            )
        yield Heading(title)
        yield Table(
            ("", "Check", "Tool and reach", "Result"), rows, (1.1, 9, 3 if level == "proved" else 7, 2.2)
        )


def strength(findings: Findings) -> Iterator[Block]:
    proof = findings.proof
    yield Heading("Coverage of the core by the checks")
    rows: list[Sequence[Cell]] = [
        (
            f.file,
            f"{f.statements:,}",
            f"{f.branches:,}",
            ", ".join(f.missing) or "none",
            _passed(not f.missing),
        )
        for f in proof.coverage
    ]
    columns: Sequence[str] = ("File", "Statements", "Branches", "Never run", "Result")
    yield Table(columns, rows, (5, 2, 2, 4, 2), (1, 2)) if rows else Box("open", "Coverage was not measured")
    yield Heading("Bugs planted in the proved code")
    rows = [
        (bug.twin, bug.bug, Mark("pass", "rejected") if bug.rejected else Mark("fail", "not rejected"))
        for bug in proof.planted
    ]
    yield (
        Table(("File", "Bug", "The prover"), rows, (2, 10, 3)) if rows else Box("open", "No bug was planted")
    )
    yield Heading("Mutants of the core")
    if not proof.mutants:
        yield Box("open", "Mutation testing was not run", "The command “safecore prove --mutants” runs it.")
        return
    survivors = [mutant for mutant in proof.mutants if not mutant.killed]
    yield Paragraph(f"The checks killed {len(proof.mutants) - len(survivors):,} of {len(proof.mutants):,}.")
    rows = [(f"{m.file}:{m.line}", m.change, m.reason or Mark("fail", "none is given")) for m in survivors]
    if rows:
        yield Table(("Survivor", "Change", "Why it is held to be harmless"), rows, (4, 5, 6))


def trusted(findings: Findings) -> Iterator[Block]:
    fields = sum(len(code.lines) for code in findings.trusted if code.only_fields)
    yield Paragraph(
        f"The claim rests on {findings.trusted_lines:,} lines of the core that are not proved, against a "
        f"limit of {MOST_LINES:,}. They are found from the source: all that a cycle can reach, short of the "
        f"proved code and the calls whose answers are checked. Another {fields:,} lines only declare the "
        "fields that these read; trusted-fields.txt lists them."
    )
    rows: list[Sequence[Cell]] = []
    for file, group in groupby((code for code in findings.trusted if not code.only_fields), lambda c: c.file):
        codes = list(group)
        names = ", ".join(f"{code.name} ({code.lines[0]})" for code in codes)
        count = sum(len(code.lines) for code in codes)
        rows.append((Links([(file.removeprefix("safecore/"), f"source/{file}")]), names, f"{count:,}"))
    rows.append(
        (Links([("trusted.txt", "trusted.txt")]), "Every line, with its text.", f"{findings.trusted_lines:,}")
    )
    yield Table(("File", "Code, and its first line", "Lines"), rows, (4, 10, 1.5), (2,))


def validation(findings: Findings) -> Iterator[Block]:
    yield Paragraph(
        "The simulator makes no decision, and no claim rests on it; scenario results do. These tests, from "
        "IMO MSC.1/Circ.1533 and RiMEA, were run while this pack was made. They were written for models "
        "with a floor plan and are recast here as graphs, from published accounts of the two guidelines. "
        "They verify the flow movement model. They do not compare it with real evacuations, or test the "
        "fire model. A time to be met within a percentage is that of another simulator, jupedsim-network."
    )
    rows = [(c.test, c.set_up, c.expected, c.measured, _passed(c.passed)) for c in findings.validation]
    yield Table(("Test", "Set-up", "Expected", "Measured", "Result"), rows, (2, 5, 4.5, 4.5, 1.8))
    if left_out := findings.imo_tests_left_out():
        yield Heading("Tests that are left out")
        yield Table(("Test", "Subject", "Why"), left_out, (2, 5, 10.8))
    of_rimea = ", ".join(check.test for check in findings.validation if check.test.startswith("RiMEA"))
    yield Paragraph(f"Of the tests that RiMEA adds to IMO's, all are left out but {of_rimea or 'none'}.")


def records(findings: Findings) -> Iterator[Block]:
    if not findings.records:
        yield Box("open", "No record was given")
    for record in findings.records:
        yield Heading(record.title)
        if record.concerns:  # They earn the mark; the headline is about the routes alone.
            yield Box(record.status, f"Needs attention: {'; '.join(record.concerns)}.", record.headline)
        else:
            yield Box(record.status, record.headline)
        others = (
            f"; the record has {record.other_runs:,} more, not reported here" if record.other_runs else ""
        )
        report = Links([(name, f"{record.folder}/{name}") for name in ("report.pdf", "report.html")])
        signer = record.key or "This pack's own"
        row = (f"{record.run} ({record.kind}){others}", record.scenario or "none", signer, report)
        yield Table(("Run", "Scenario", "Key trusted", "Report"), [row], (4, 4, 5, 3))


def register(findings: Findings) -> Iterator[Block]:
    yield Heading("Tools that ran the checks")
    yield Paragraph(
        "None of them has been qualified for safety work. Planted bugs give some check on the prover."
    )
    yield Table(("Tool", "Version", "Role", "A fault in it"), tools(findings.proof.tools), (3, 3, 5, 5))
    yield Heading("The installed packages")
    yield Paragraph(
        "Each digest is the SHA-256 of a listing of the package's Python files and their digests."
    )
    yield Facts([*findings.package_digests.items()])
    yield Heading("Libraries")
    yield Paragraph(
        "As installed where this pack was made, with the licence that each states. The core uses none."
    )
    rows = [(each.name, each.version, each.licence, ", ".join(each.needed_by)) for each in findings.libraries]
    yield Table(("Library", "Version", "Licence", "Needed by"), rows, (3.5, 2.3, 5, 5))


def files(findings: Findings) -> Iterator[Block]:
    held = [
        ("evidence.pdf, evidence.html", "This document."),
        (
            "proof.json, logs/",
            "The results of the checks, and the tools' output. Running times are left out.",
        ),
        ("trace.csv", "Each link from a requirement to a claim, to code or to a check."),
        ("trusted.txt, trusted-fields.txt", "Each line of the core that is relied on and not proved."),
        ("source/", "The core, the other files that requirements name, and the checks."),
        (".gitattributes", "Tells Git to leave the line ends alone."),
        *([("records/", "The report of each record.")] if findings.records else []),
        ("manifest.json", "The SHA-256 of every other file, but for its own signature."),
        ("manifest.sig, signing.pub", "The manifest's Ed25519 signature, and the signer's public key."),
    ]
    yield Table(("File", "Holds"), held, (2, 4))
    yield Bullets(
        [
            "Get the signing key's fingerprint from the pack's maker, by a way that you trust. Do not take "
            "it from this pack: whoever changes a pack can sign it again.",
            "Run “safecore evidence --verify FOLDER --key FINGERPRINT”. It names each changed, missing "
            "or added file.",
            "The signature shows who made the pack, not that the checks were run. To see that for yourself, "
            "run “safecore prove” and compare its source digest and results with these.",
        ]
    )
