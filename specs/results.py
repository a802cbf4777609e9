"""What a run of the checks found, and the JSON in which it is kept."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, TypeVar

from safecore import InputError
from specs.junit import Case, junit_xml
from specs.requirements import ASSUMPTIONS, REQUIREMENTS, Level
from specs.source import source_digest

Result = Literal["pass", "fail", "not run"]
Record = TypeVar("Record")

LEFT_OUT = "left out of this run"
_MAX_BYTES = 50_000_000


@dataclass(frozen=True, slots=True)
class Coverage:
    """Of the core. A file's `missing` are its lines, and branches such as `12->15`, that never ran."""

    file: str
    statements: int
    branches: int
    missing: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class PlantedBug:
    twin: str
    bug: str
    rejected: bool
    message: str  # The prover's.


@dataclass(frozen=True, slots=True)
class Mutant:
    file: str
    line: int
    change: str
    killed: bool
    reason: str | None = None  # Why this survivor is harmless. A survivor with none is a failure.


@dataclass(frozen=True, slots=True)
class CheckOutcome:
    """What a check gives back. It passed if there is no `failure`."""

    bound: str  # How far the check reaches, in words: every size, the bound, or the count.
    count: int | None = None  # Paths confirmed, or cases run.
    failure: str | None = None
    counterexample: str | None = None  # A small building and its readings.
    log: str = ""
    coverage: tuple[Coverage, ...] = ()
    planted: tuple[PlantedBug, ...] = ()
    mutants: tuple[Mutant, ...] = ()


@dataclass(frozen=True, slots=True)
class CheckResult:
    requirement: str
    check: str
    level: Level
    tool: str
    result: Result
    bound: str
    count: int | None
    seconds: float
    detail: str  # Why it failed or was not run.
    counterexample: str | None
    log: str


@dataclass(frozen=True, slots=True)
class Proof:
    """One run of the checks. `mutants` is empty unless mutation testing was asked for."""

    source_digest: str
    tools: dict[str, str]
    checks: tuple[CheckResult, ...]
    coverage: tuple[Coverage, ...] = ()
    planted: tuple[PlantedBug, ...] = ()
    mutants: tuple[Mutant, ...] = ()
    format: Literal[1] = 1

    @property
    def passed(self) -> bool:
        """Whether every check passed and none is missing. A check that was not run did not pass."""
        return all(self.verdict(requirement.id) == "pass" for requirement in REQUIREMENTS)

    @property
    def is_current(self) -> bool:
        """Whether it is about the source that is installed now."""
        return self.source_digest == source_digest()

    def of(self, requirement: str) -> tuple[CheckResult, ...]:
        return tuple(check for check in self.checks if check.requirement == requirement)

    def verdict(self, requirement: str) -> Result:
        results = {check.check: check.result for check in self.of(requirement)}
        (due,) = ({c.id for c in r.checks if not c.slow} for r in REQUIREMENTS if r.id == requirement)
        if "fail" in results.values():
            return "fail"
        return "not run" if "not run" in results.values() or due - results.keys() else "pass"

    def cases(self) -> list[Case]:
        return [
            Case(
                f"{check.requirement}.{check.level}",
                check.check,
                check.seconds,
                f"{check.detail}\n{check.counterexample or ''}".strip() if check.result == "fail" else None,
                check.detail if check.result == "not run" else None,
                check.bound,
            )
            for check in self.checks
        ]

    def to_junit(self) -> str:
        return junit_xml("safecore prove", self.cases(), {"source_digest": self.source_digest, **self.tools})

    def to_json(self) -> str:
        requirements = [{"id": r.id, "text": r.text, "code": r.code} for r in REQUIREMENTS]
        return json.dumps(
            {"passed": self.passed, **asdict(self), "requirements": requirements, "assumptions": ASSUMPTIONS}
        )


def from_json(kind: type[Record], text: str | bytes) -> Record:
    from pydantic import TypeAdapter

    return TypeAdapter(kind).validate_json(text)


def load_proof(path: Path) -> Proof:
    """What `safecore prove --json` printed. Ask `is_current` before relying on it."""
    from pydantic import ValidationError

    if path.stat().st_size > _MAX_BYTES:
        raise InputError(
            f"{path}: over {_MAX_BYTES // 10**6} MB, so not the output of `safecore prove --json`"
        )
    try:
        # Given bytes, `json` reads the UTF-16 that a redirect in PowerShell writes.
        return from_json(Proof, json.dumps(json.loads(path.read_bytes())))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise InputError(f"{path}: not the output of `safecore prove --json`: {cause}")
