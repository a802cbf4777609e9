"""Is the record whole and unaltered?"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Final

from audit.database import Db, locate
from audit.errors import UNREADABLE, DamagedRecordError, NoRecordError, RecordError
from audit.format.ddl import identity_hash
from audit.format.entry import Entry
from audit.format.gaps import ends_gap
from audit.format.schema import FORMATS
from audit.format.stored import StoredRun
from audit.integrity.checkpoints import Checkpoint
from audit.integrity.findings import ASK_MAKER, FindingKind, Omission, RecordFinding, RunCheck, Verification
from audit.integrity.keys import fingerprint
from audit.integrity.structure import structure_faults
from audit.integrity.trust import Trust, load_trust
from audit.questions.routes import route_audit
from audit.read.record import Record
from audit.read.runs import runs_in
from audit.read.source import Source
from audit.read.wording import time_text
from buildings.files import AnyPath
from buildings.progress import Progress, quiet

_MOST_VIOLATIONS: Final = 20


@contextmanager
def _finding_on_damage(
    result: Verification, run: str | None = None, cycle: Callable[[], int] | None = None
) -> Iterator[None]:
    try:
        yield
    except UNREADABLE as error:
        if isinstance(error, RecordError) and not isinstance(error, DamagedRecordError):
            raise
        problem = str(error) if isinstance(error, RecordError) else f"a value cannot be read ({error})"
        result.findings.append(RecordFinding(run, cycle() if cycle else None, problem, "unreadable"))


def verify(
    db: Db, key: AnyPath | None = None, checkpoints: AnyPath | None = None, progress: Progress | None = None
) -> Verification:
    """Check every run's chain, checkpoints and routes, and the views and triggers.

    With `key` or `checkpoints`, every run must have a checkpoint. A database that is missing or holds no
    record raises `NoRecordError`.
    """
    result = Verification(locate(db).name)
    with _finding_on_damage(result), Source(db) as source:
        given = (None if path is None else Path(path) for path in (key, checkpoints))
        _Verifier(source, result, progress or quiet).check(*given)
        result.recovered = source.recovered
    result.findings.sort(key=lambda found: (found.cycle is None, found.run or "", found.cycle or 0))
    result.runs.sort(key=lambda run: run.started)
    order = {run.run: number for number, run in enumerate(result.runs)}
    result.omissions.sort(key=lambda omission: order.get(omission.run or "", -1))
    if result.ok and not result.runs:
        raise NoRecordError(f"{result.name} holds no run")
    return result


class _Verifier:
    def __init__(self, source: Source, result: Verification, progress: Progress) -> None:
        self._source, self._result, self._progress = source, result, progress

    def _find(self, kind: FindingKind, problem: str, run: object = None, cycle: object = None) -> None:
        number = cycle if isinstance(cycle, int) else None
        self._result.findings.append(RecordFinding(None if run is None else str(run), number, problem, kind))

    def check(self, key: Path | None, where: Path | None) -> None:
        source, result = self._source, self._result
        with _finding_on_damage(result):
            for fault in structure_faults(source, result.omissions):
                self._find("structure", fault)
        identity = source.rows("SELECT id, format, hash FROM sc_record")
        record = str(identity[0][0]) if identity else ""
        if not any(identity == [(record, made_in, identity_hash(made_in, record))] for made_in in FORMATS):
            self._find("identity", "the record's id or format has been changed")
        # Checkpoints are read first: a writer signs only what it has committed.
        trust = load_trust(source.location, record, list(self._heads()), key, where)
        heads = self._heads()
        result.key = fingerprint(trust.key) if trust.key else None
        result.omissions += [Omission("signer", detail=name) for name in trust.strangers]
        for fault in trust.faults:
            self._find("checkpoint", fault)
        self._check_strays()
        self._check_missing_runs(trust, record, heads)
        by_run: dict[str, list[Checkpoint]] = {}
        for checkpoint in trust.checkpoints:
            by_run.setdefault(checkpoint.run, []).append(checkpoint)
        whole = []
        for run, last in heads.items():
            result.runs.append(check := RunCheck(run))
            before = len(result.findings)
            with _finding_on_damage(result, run, lambda: check.last_cycle + 1):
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
            with _finding_on_damage(self._result):
                cycles = f"SELECT DISTINCT run, cycle FROM {table}"
                query = f"SELECT run, MIN(cycle) FROM ({cycles}) t WHERE {stray} GROUP BY run LIMIT 100"
                for run, cycle in self._source.rows(query):
                    first.setdefault(run, (cycle, table))
        for run, (cycle, table) in first.items():
            self._find("stray_rows", f"{table} has rows that belong to no recorded cycle", run, cycle)

    def _check_missing_runs(self, trust: Trust, record: str, heads: dict[str, int]) -> None:
        address = self._source.location.address
        in_place = any(c.address == address for c in trust.checkpoints if c.run in heads)
        for run, checkpoint in {c.run: c for c in trust.checkpoints if c.run not in heads}.items():
            if checkpoint.address == address or (checkpoint.record == record and not in_place):
                problem = f"it is missing, though it was signed for this record at {checkpoint.signed}"
                self._find("missing_run", f"{problem}: it has been removed, or this is an older copy", run, 0)
            else:
                self._result.omissions.append(Omission("other_copy", run, checkpoint.address))

    def _check_chain(self, check: RunCheck, last: int, checkpoints: list[Checkpoint], trust: Trust) -> None:
        live = False
        for entry in self._source.entries(check.run, 0, last):
            if problem := _fault_in(entry, check, live):
                self._find("chain", problem, check.run, check.last_cycle + 1)
                return
            if entry.cycle == 0:
                (run,) = entry.of(StoredRun)
                check.started, live = run.started, run.kind == "live"
            for checkpoint in checkpoints:
                if checkpoint.cycle == entry.cycle and checkpoint.hash != entry.hash:
                    problem = "it differs from its signed checkpoint: this or an earlier cycle was rewritten"
                    self._find("checkpoint", problem, check.run, entry.cycle)
                    return
                if checkpoint.cycle == entry.cycle and checkpoint in trust.trusted:
                    check.signed_cycle, check.signed_hash = entry.cycle, entry.hash
                    check.signed = checkpoint.signed
            check.last_cycle, check.hash, check.finished = entry.cycle, entry.hash, entry.kind == "end"
            check.gaps += ends_gap(entry)
            self._progress(f"Verifying {check.run}", entry.cycle, last)
        if (signed := max((c.cycle for c in checkpoints), default=-1)) > check.last_cycle:
            problem = f"the run has been cut short: it was signed up to cycle {signed}"
            self._find("checkpoint", problem, check.run, check.last_cycle + 1)

    def _check_coverage(
        self, check: RunCheck, checkpoints: list[Checkpoint], key: Path | None, where: Path | None
    ) -> None:
        omissions = self._result.omissions
        if (key or where) and not checkpoints:
            lack = f"no checkpoint in {where} covers it" if where else f"no checkpoint was found; {ASK_MAKER}"
            self._find("checkpoint", f"its hashes match, but {lack}", check.run)
        elif check.signed_cycle is None:
            omissions.append(Omission("untrusted" if checkpoints else "unsigned", check.run))
        elif check.signed_cycle < check.last_cycle or not check.finished:
            omissions.append(Omission("tail", check.run, str(check.signed_cycle)))

    def _check_routes(self) -> None:
        result = self._result
        spoilt = {finding.run for finding in result.findings}
        checks = {check.run: check for check in result.runs if check.run not in spoilt}
        result.omissions += [Omission("routes", check.run) for check in result.runs if check.run in spoilt]
        with _finding_on_damage(result):
            for done, run in enumerate(run for run in runs_in(self._source) if run.run in checks):
                check = checks[run.run]
                self._progress("Checking routes", done, len(checks))
                with _finding_on_damage(result, run.run):
                    audit = route_audit(Record(self._source, replace(run, last_cycle=check.last_cycle)))
                    check.routes = audit.routes
                    for violation in audit.violations[:_MOST_VIOLATIONS]:
                        self._find("unsafe_route", violation.problem, run.run, violation.cycle)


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
