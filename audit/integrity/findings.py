"""What verifying a record found, and what it could not check."""

from dataclasses import dataclass, field
from typing import Final, Literal

from audit.format.entry import NO_HASH

FindingKind = Literal[
    "unreadable",  # The file, or a value in it.
    "structure",  # A table, view, index or trigger.
    "identity",
    "stray_rows",
    "chain",
    "checkpoint",
    "missing_run",
    "unsafe_route",  # Faithfully recorded: the fault is the core's, and not the record's.
]
OmissionKind = Literal["views", "signer", "other_copy", "unsigned", "untrusted", "tail", "routes"]

ASK_MAKER: Final = "give its maker's with --checkpoints and --key"
_REWRITTEN: Final = (
    "whether run {run} was cut short or rewritten with fresh hashes, or other runs were removed"
)
_OMISSIONS: Final[dict[OmissionKind, str]] = {
    "views": "the views' definitions, which needs leave to make temporary views on the server",
    "signer": "who signed the checkpoints: they name the key {detail}, which is not yours; give it with "
    "--key",
    "other_copy": "run {run}, which is in another copy, at {detail}",
    "unsigned": f"{_REWRITTEN}: no signed checkpoint is here; {ASK_MAKER}",
    "untrusted": f"{_REWRITTEN}: its checkpoint is by no trusted key",
    "tail": "whether run {run} was cut short, added to or rewritten after cycle {detail}, where its last "
    "checkpoint was signed",
    "routes": "the routes of run {run}, since it is not sound",
}


@dataclass(frozen=True, slots=True)
class RecordFinding:
    run: str | None
    cycle: int | None
    problem: str
    kind: FindingKind

    def __str__(self) -> str:
        where = (f"run {self.run}" if self.run else "", "" if self.cycle is None else f"cycle {self.cycle}")
        return ": ".join(filter(None, (", ".join(filter(None, where)), self.problem)))


@dataclass(frozen=True, slots=True)
class Omission:
    """Something that was not checked. Its text completes "Not checked: ..."."""

    kind: OmissionKind
    run: str | None = None
    detail: str = ""

    def __str__(self) -> str:
        return _OMISSIONS[self.kind].format(run=self.run, detail=self.detail)


@dataclass(slots=True)
class RunCheck:
    """How far a run was found sound."""

    run: str
    started: str = ""
    last_cycle: int = -1  # The chain holds up to here.
    hash: str = NO_HASH
    finished: bool = False
    routes: int = 0  # Checked again against the recorded hazards.
    signed_cycle: int | None = None  # A checkpoint signed by the trusted key covers it up to here.
    signed_hash: str | None = None
    signed: str | None = None
    gaps: int = 0


@dataclass(slots=True)
class Verification:
    name: str
    findings: list[RecordFinding] = field(default_factory=list)  # Those that name a cycle come first.
    omissions: list[Omission] = field(default_factory=list)
    runs: list[RunCheck] = field(default_factory=list)
    key: str | None = None  # The fingerprint of the trusted key.
    recovered: bool = False  # It was read from a temporary copy, having been left by a crash.

    @property
    def ok(self) -> bool:
        return not self.findings

    @property
    def unchecked(self) -> list[str]:
        """The omissions in words. Those that differ only in their run are said once."""
        alike: dict[tuple[OmissionKind, str], list[str]] = {}
        for omission in self.omissions:
            alike.setdefault((omission.kind, omission.detail), []).append(omission.run or "")
        return [str(Omission(kind, " or ".join(runs), detail)) for (kind, detail), runs in alike.items()]
