"""Is the record whole and unaltered?"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Final

from audit.database import Db, locate
from audit.errors import UNREADABLE, DamagedRecordError, NoRecordError, RecordError
from audit.format.ddl import identity_hash
from audit.format.entry import NO_HASH, Entry
from audit.format.gaps import ends_gap
from audit.format.schema import FORMATS
from audit.format.stored import StoredRun
from audit.integrity.checkpoints import Checkpoint
from audit.integrity.keys import fingerprint
from audit.integrity.structure import structure_faults
from audit.integrity.trust import Trust, load_trust
from audit.questions.routes import route_audit
from audit.read.record import Record, runs_in
from audit.read.source import Source
from audit.read.wording import time_text
from buildings.files import AnyPath
from buildings.progress import Progress, quiet

_MOST_VIOLATIONS: Final = 20
_ASK_MAKER: Final = "give its maker's with --checkpoints and --key"


@dataclass(frozen=True, slots=True)
class Finding:
    run: str | None
    cycle: int | None
    problem: str

    def __str__(self) -> str:
        where = (f"run {self.run}" if self.run else "", "" if self.cycle is None else f"cycle {self.cycle}")
        return ": ".join(filter(None, (", ".join(filter(None, where)), self.problem)))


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
    findings: list[Finding] = field(default_factory=list)  # Those that name a cycle come first.
    unchecked: list[str] = field(default_factory=list)  # Each completes "Not checked: ...".
    runs: list[RunCheck] = field(default_factory=list)
    key: str | None = None  # The fingerprint of the trusted key.
    recovered: bool = False  # It was read from a temporary copy, having been left by a crash.

    @property
    def ok(self) -> bool:
        return not self.findings

    @contextmanager
    def finding_on_damage(
        self, run: str | None = None, cycle: Callable[[], int] | None = None
    ) -> Iterator[None]:
        try:
            yield
        except DamagedRecordError as error:
            self.findings.append(Finding(run, cycle() if cycle else None, str(error)))
        except RecordError:
            raise
        except UNREADABLE as error:
            self.findings.append(
                Finding(run, cycle() if cycle else None, f"a value cannot be read ({error})")
            )


def verify(
    db: Db, key: AnyPath | None = None, checkpoints: AnyPath | None = None, progress: Progress | None = None
) -> Verification:
    """Check every run's chain, checkpoints and routes, and the views and triggers.

    With `key` or `checkpoints`, every run must have a checkpoint. A database that is missing or holds no
    record raises `NoRecordError`.
    """
    result = Verification(locate(db).name)
    with result.finding_on_damage(), Source(db) as source:
        given = (None if path is None else Path(path) for path in (key, checkpoints))
        _Verifier(source, result, progress or quiet).check(*given)
        result.recovered = source.recovered
    result.findings.sort(key=lambda found: (found.cycle is None, found.run or "", found.cycle or 0))
    result.runs.sort(key=lambda run: run.started)
    if result.ok and not result.runs:
        raise NoRecordError(f"{result.name} holds no run")
    return result


class _Verifier:
    def __init__(self, source: Source, result: Verification, progress: Progress) -> None:
        self._source, self._result, self._progress = source, result, progress

    def _find(self, problem: str, run: object = None, cycle: object = None) -> None:
        number = cycle if isinstance(cycle, int) else None
        self._result.findings.append(Finding(None if run is None else str(run), number, problem))

    def check(self, key: Path | None, where: Path | None) -> None:
        source, result = self._source, self._result
        with result.finding_on_damage():
            for fault in structure_faults(source, result.unchecked):
                self._find(fault)
        identity = source.rows("SELECT id, format, hash FROM sc_record")
        record = str(identity[0][0]) if identity else ""
        if not any(identity == [(record, made_in, identity_hash(made_in, record))] for made_in in FORMATS):
            self._find("the record's id or format has been changed")
        # Checkpoints are read first: a writer signs only what it has committed.
        trust = load_trust(source.location, record, list(self._heads()), key, where)
        heads = self._heads()
        result.key = fingerprint(trust.key) if trust.key else None
        result.unchecked += trust.unchecked
        for fault in trust.faults:
            self._find(fault)
        self._check_strays()
        self._check_missing_runs(trust, record, heads)
        by_run: dict[str, list[Checkpoint]] = {}
        for checkpoint in trust.checkpoints:
            by_run.setdefault(checkpoint.run, []).append(checkpoint)
        whole = []
        for run, last in heads.items():
            result.runs.append(check := RunCheck(run))
            before = len(result.findings)
            with result.finding_on_damage(run, lambda: check.last_cycle + 1):
                self._check_chain(check, last, by_run.get(run, []), trust)
            if len(result.findings) == before:
                whole.append(check)
        self._check_routes()
        for check in whole:
            self._check_coverage(check, by_run.get(check.run, []), key, where)

    def _heads(self) -> dict[str, int]:
        query = "SELECT run, MAX(cycle) FROM sc_cycles WHERE cycle BETWEEN 0 AND ? GROUP BY run"
        return {run: int(last) for run, last in self._source.rows(query, 2**62) if isinstance(run, str)}

    def _check_strays(self) -> None:
        """Rows that belong to no cycle, which no hash would cover."""
        own_cycle = "SELECT 1 FROM sc_cycles c WHERE c.run = t.run AND c.cycle = t.cycle"
        odd = "cycle NOT BETWEEN 0 AND 4611686018427387904 OR run <> CAST(run AS TEXT)"
        first: dict[object, tuple[object, str]] = {}
        strays = dict.fromkeys(self._source.format.chained, f"NOT EXISTS ({own_cycle})") | {"sc_cycles": odd}
        for table, stray in strays.items():
            with self._result.finding_on_damage():
                cycles = f"SELECT DISTINCT run, cycle FROM {table}"
                query = f"SELECT run, MIN(cycle) FROM ({cycles}) t WHERE {stray} GROUP BY run LIMIT 100"
                for run, cycle in self._source.rows(query):
                    first.setdefault(run, (cycle, table))
        for run, (cycle, table) in first.items():
            self._find(f"{table} has rows that belong to no recorded cycle", run, cycle)

    def _check_missing_runs(self, trust: Trust, record: str, heads: dict[str, int]) -> None:
        address = self._source.location.address
        in_place = any(c.address == address for c in trust.checkpoints if c.run in heads)
        for run, checkpoint in {c.run: c for c in trust.checkpoints if c.run not in heads}.items():
            if checkpoint.address == address or (checkpoint.record == record and not in_place):
                problem = f"it is missing, though it was signed for this record at {checkpoint.signed}"
                self._find(f"{problem}: it has been removed, or this is an older copy", run, 0)
            else:
                self._result.unchecked.append(f"run {run}, which is in another copy, at {checkpoint.address}")

    def _check_chain(self, check: RunCheck, last: int, checkpoints: list[Checkpoint], trust: Trust) -> None:
        live = False
        for entry in self._source.entries(check.run, 0, last):
            if problem := _fault_in(entry, check, live):
                self._find(problem, check.run, check.last_cycle + 1)
                return
            if entry.cycle == 0:
                (run,) = entry.of(StoredRun)
                check.started, live = run.started, run.kind == "live"
            for checkpoint in checkpoints:
                if checkpoint.cycle == entry.cycle and checkpoint.hash != entry.hash:
                    problem = "it differs from its signed checkpoint: this or an earlier cycle was rewritten"
                    self._find(problem, check.run, entry.cycle)
                    return
                if checkpoint.cycle == entry.cycle and checkpoint in trust.trusted:
                    check.signed_cycle, check.signed_hash, check.signed = (
                        entry.cycle,
                        entry.hash,
                        checkpoint.signed,
                    )
            check.last_cycle, check.hash, check.finished = entry.cycle, entry.hash, entry.kind == "end"
            check.gaps += ends_gap(entry)
            self._progress(f"Verifying {check.run}", entry.cycle, last)
        if (signed := max((c.cycle for c in checkpoints), default=-1)) > check.last_cycle:
            problem = f"the run has been cut short: it was signed up to cycle {signed}"
            self._find(problem, check.run, check.last_cycle + 1)

    def _check_coverage(
        self, check: RunCheck, checkpoints: list[Checkpoint], key: Path | None, where: Path | None
    ) -> None:
        unchecked = self._result.unchecked
        if (key or where) and not checkpoints:
            lack = (
                f"no checkpoint in {where} covers it" if where else f"no checkpoint was found; {_ASK_MAKER}"
            )
            self._find(f"its hashes match, but {lack}", check.run)
        elif check.signed_cycle is None:
            lack = (
                "its checkpoint is by no trusted key"
                if checkpoints
                else f"no signed checkpoint is here; {_ASK_MAKER}"
            )
            unchecked.append(
                f"whether run {check.run} was cut short or rewritten with fresh hashes, or other runs were "
                f"removed: {lack}"
            )
        elif check.signed_cycle < check.last_cycle or not check.finished:
            unchecked.append(
                f"whether run {check.run} was cut short, added to or rewritten after cycle "
                f"{check.signed_cycle}, where its last checkpoint was signed"
            )

    def _check_routes(self) -> None:
        result = self._result
        spoilt = {finding.run for finding in result.findings}
        checks = {check.run: check for check in result.runs if check.run not in spoilt}
        result.unchecked += [
            f"the routes of run {c.run}, since it is not sound" for c in result.runs if c.run in spoilt
        ]
        with result.finding_on_damage():
            for done, run in enumerate(run for run in runs_in(self._source) if run.run in checks):
                check = checks[run.run]
                self._progress("Checking routes", done, len(checks))
                with result.finding_on_damage(run.run):
                    audit = route_audit(Record(self._source, replace(run, last_cycle=check.last_cycle)))
                    check.routes = audit.routes
                    for violation in audit.violations[:_MOST_VIOLATIONS]:
                        self._find(violation.problem, run.run, violation.cycle)


def _fault_in(entry: Entry, check: RunCheck, live: bool) -> str | None:
    if entry.cycle != check.last_cycle + 1:
        return "it is missing"
    if entry.sealed().hash != entry.hash:
        when = f" (at {time_text(entry.time_ms / 1000)})" if isinstance(entry.time_ms, int) else ""
        return f"what it holds{when} does not match its hash"
    if entry.previous != check.hash:
        return "it does not follow from the cycle before it: one of the two was replaced"
    if check.finished and not live:
        return "it was added after the run had finished"
    return None
