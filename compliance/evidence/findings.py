"""Everything that a pack says, before it is laid out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Final

from compliance.document import Status
from compliance.evidence import claims, outer
from compliance.evidence.register import Library
from compliance.evidence.trace import Trace
from sim.validation import MovementTest
from specs import Proof, Result
from specs.trusted import Trusted

CLAIMS: Final = (*claims.CLAIMS, *outer.CLAIMS)
STATUS: Final[dict[Result, Status]] = {"pass": "pass", "fail": "fail", "not run": "open"}
_IMO_TESTS: Final = 12
_LEFT_OUT: Final = {
    6: ("Rounding a corner", "People move on a graph, which has no corners or walls to cross."),
    10: ("Following assigned exits", "The core chooses the exits; a scenario cannot assign them."),
    12: (
        "Flow against density in a corridor",
        "That relation is put into the model, and does not arise from it.",
    ),
}
_WORST_FIRST: Final[tuple[Status, ...]] = ("fail", "open", "caution", "pass")


def worst(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=_WORST_FIRST.index, default="open")


@dataclass(frozen=True, slots=True)
class RecordSummary:
    folder: str
    building: str
    kind: str
    run: str
    other_runs: int  # In the same record, and not reported.
    status: Status
    headline: str
    concerns: tuple[str, ...]
    scenario: str = ""  # Of a simulated run, with its seed.
    key: str = ""  # The fingerprint of another person's key, if the record was checked against one.

    @property
    def title(self) -> str:
        return f"{self.building}, {f'scenario {self.scenario}, ' if self.scenario else ''}run {self.run}"


@dataclass(frozen=True, slots=True)
class Findings:
    version: str
    signer: str
    proof: Proof
    trace: Trace
    validation: Sequence[MovementTest]
    records: Sequence[RecordSummary]
    libraries: Sequence[Library]
    package_digests: Mapping[str, str]
    trusted: Sequence[Trusted]

    def of_requirement(self, requirement: str) -> Status:
        """A requirement whose optional checks were not run has passed only with a caution."""
        return worst(
            "caution" if traced.check.slow and traced.result == "not run" else STATUS[traced.result]
            for traced in self.trace.checks
            if traced.requirement == requirement
        )

    def of_requirements(self, requirements: Iterable[str]) -> Status:
        return worst(map(self.of_requirement, requirements))

    @property
    def trusted_lines(self) -> int:
        return sum(len(code.lines) for code in self.trusted if not code.only_fields)

    def imo_tests_left_out(self) -> list[tuple[str, str, str]]:
        """Each test's name, its subject and the reason."""
        run = {check.test for check in self.validation}
        tests = ((f"IMO {number}", _LEFT_OUT.get(number)) for number in range(1, _IMO_TESTS + 1))
        return [(name, *(why or ("", "It was not run."))) for name, why in tests if name not in run]

    @property
    def claimed(self) -> set[str]:
        return {requirement for claim in CLAIMS for requirement in claim.requirements}

    def broken_links(self) -> list[str]:
        claimed = self.claimed
        unclaimed = (f"{r.id} supports no claim." for r in self.trace.requirements if r.id not in claimed)
        return [*self.trace.breaks(), *unclaimed]

    @property
    def status(self) -> Status:
        statuses: list[Status] = [self.of_requirements(r.id for r in self.trace.requirements)]
        statuses.append(worst("pass" if check.passed else "fail" for check in self.validation))
        statuses += [record.status for record in self.records]
        return worst([*statuses, "open" if self.broken_links() else "pass"])

    def gaps(self) -> Iterator[tuple[Status, str, str]]:
        """Each thing that failed, was not run or is not covered: a status, a word for it, and the gap."""
        for traced in self.trace.checks:
            if traced.result == "fail":
                cause, _, rest = traced.reach.partition("\n")
                cause += " (there is more in its log)" if rest else ""
                yield "fail", "failed", f"{traced.requirement}, {traced.check.id}: {cause}"
        for check in self.validation:
            if not check.passed:
                yield "fail", "failed", f"Simulator test {check.test}: {check.measured}"
        for record in self.records:
            if record.status != "pass":
                word = "failed" if record.status == "fail" else "caution"
                concerns = "; ".join(record.concerns)
                yield record.status, word, f"{record.title}: {concerns}."
        not_run: dict[str, list[str]] = {}
        for traced in self.trace.checks:
            if traced.result == "not run":
                not_run.setdefault(traced.reach, []).append(f"{traced.check.id} ({traced.requirement})")
        for cause, checks in not_run.items():
            yield "open", "not run", f"{', '.join(checks)}. {cause[:1].upper()}{cause[1:]}"
        yield from (("open", "broken trace", text) for text in self.broken_links())
        unproved = [r.id for r in self.trace.requirements if all(c.level != "proved" for c in r.checks)]
        if unproved:
            yield "caution", "not proved", f"{', '.join(unproved)} rest on bounded checks or tests alone."
        if untraced := sum(len(file.untraced) for file in self.trace.files):
            text = f"{untraced} of the core's functions and classes serve no requirement; see Traceability."
            yield "caution", "untraced", text
        text = f"{self.trusted_lines:,} lines of the core are relied on and not proved; see Trusted lines."
        yield "caution", "trusted", text
        if left_out := ", ".join(name for name, _, _ in self.imo_tests_left_out()):
            yield "caution", "left out", f"The simulator's tests leave out {left_out}."
        yield (
            "open",
            "no evidence",
            "This pack holds no results for the IFC importer, the rule packs, the reports, the command line, "
            "PostgreSQL records or the MQTT transport.",
        )
        if not self.records:
            yield (
                "open",
                "no evidence",
                "No record was given, so nothing here is about a real or simulated run.",
            )
