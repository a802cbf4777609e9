"""Runs the checks on a copy of the source, so that the digest is of exactly what was checked."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

from safecore import InputError
from specs.prover.environment import NoPython, ProverError, prover_python
from specs.prover.nagini import run_nagini
from specs.requirements import REQUIREMENTS, ProofCheck
from specs.results import LEFT_OUT, CheckOutcome, CheckResult, Proof, Result, from_json
from specs.source import ROOT, copy_source, source_digest

Progress = Callable[[str, int, int], None]
_Done = tuple[ProofCheck, Result, CheckOutcome, float]

_TIMEOUT_S: Final = 1_800  # Far above any check's need, so that a busy machine changes no verdict.
_SLOW_TIMEOUT_S: Final = 6 * 3_600
_LIBRARIES: Final = ("safecore", "crosshair-tool", "z3-solver", "hypothesis", "networkx", "coverage")


def prove(
    *,
    only: Collection[str] = (),
    quick: bool = False,
    mutants: bool = False,
    jobs: int | None = None,
    progress: Progress = lambda what, done, total: None,
    root: Path = ROOT,
) -> Proof:
    """Run the checks on the source under `root`.

    `only` names requirements, levels or checks, and `quick` leaves out both provers; whatever is left out
    is reported as not run. `mutants` adds mutation testing and the rest of the planted bugs.
    """
    listed = {c: r.id for r in REQUIREMENTS for c in r.checks if mutants or not c.slow or c.id in only}
    if unknown := set(only).difference(*((r, c.id, c.level) for c, r in listed.items())):
        raise InputError(f"{min(unknown)!r} is not a requirement (R1), a level (proved) or a check")
    chosen = [
        check
        for check, requirement in listed.items()
        if (not only or {requirement, check.id, check.level} & set(only))
        and not (quick and check.tool in ("Nagini", "CrossHair"))
    ]
    tools = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    done: dict[ProofCheck, _Done] = {}
    with TemporaryDirectory(prefix="safecore-prove-") as folder:
        copy = Path(folder)
        copy_source(root, copy)
        digest = source_digest(copy)
        for outcome in _run_all(chosen, copy, tools, jobs or min(os.cpu_count() or 1, 4), progress):
            done[outcome[0]] = outcome
    left_out = CheckOutcome("", failure=LEFT_OUT)
    outcomes = [done.get(check, (check, "not run", left_out, 0.0)) for check in listed]
    findings = [finding for _, _, finding, _ in outcomes]
    return Proof(
        digest,
        tools,
        tuple(_result(listed[outcome[0]], *outcome) for outcome in outcomes),
        tuple(file for finding in findings for file in finding.coverage),
        tuple(bug for finding in findings for bug in finding.planted),
        tuple(mutant for finding in findings for mutant in finding.mutants),
    )


def _run_all(
    checks: list[ProofCheck], copy: Path, tools: dict[str, str], jobs: int, progress: Progress
) -> Iterator[_Done]:
    finished: list[str] = []

    def report(check: str) -> None:
        finished.append(check)
        progress(check, len(finished), len(checks))

    # The longest start first. Nagini's checks share one process, since it is slow to start.
    deductive = [check for check in checks if check.tool == "Nagini"]
    others = sorted((c for c in checks if c.tool != "Nagini"), key=lambda c: (not c.slow, c.level))
    tasks = [partial(_run_deductive, deductive, copy, tools, report)] if deductive else []
    tasks += [partial(_run_in_worker, check, copy, report) for check in others]
    progress("starting", 0, len(checks))
    pool = ThreadPoolExecutor(jobs)
    try:
        for future in as_completed([pool.submit(task) for task in tasks]):
            yield from future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _run_deductive(
    checks: list[ProofCheck], copy: Path, tools: dict[str, str], report: Callable[[str], None]
) -> list[_Done]:
    try:
        python = prover_python()
    except ProverError as error:
        result: Result = "not run" if isinstance(error, NoPython) else "fail"
        return [(check, result, CheckOutcome("", failure=str(error)), 0.0) for check in checks]
    by_id, outcomes, started = {check.id: check for check in checks}, [], time.monotonic()
    for name, finding in run_nagini(python, copy, list(by_id), tools):
        outcomes.append(_done(by_id[name], finding, started))
        started = time.monotonic()
        report(name)
    return outcomes


def _run_in_worker(check: ProofCheck, copy: Path, report: Callable[[str], None]) -> list[_Done]:
    started, answer = time.monotonic(), copy / f"{check.id}.json"
    limit_s = _SLOW_TIMEOUT_S if check.slow else _TIMEOUT_S
    try:
        ran = subprocess.run(
            [sys.executable, "-m", "specs.worker", check.id, answer],
            cwd=copy,
            env=os.environ | {"PYTHONPATH": str(copy), "PYTHONHASHSEED": "0"},
            stdout=subprocess.PIPE,
            stderr=None if check.slow else subprocess.STDOUT,  # The slow ones show their own progress.
            text=True,
            timeout=limit_s,
            check=False,
        )
        if answer.exists():
            finding = from_json(CheckOutcome, answer.read_text())
        else:
            last_line = ran.stdout.strip().rpartition("\n")[2]
            finding = CheckOutcome(
                "", failure=f"ended with status {ran.returncode}: {last_line}", log=ran.stdout
            )
    except subprocess.TimeoutExpired:
        finding = CheckOutcome("", failure=f"timed out after {limit_s} s")
    report(check.id)
    return [_done(check, finding, started)]


def _done(check: ProofCheck, finding: CheckOutcome, started: float) -> _Done:
    return check, "pass" if finding.failure is None else "fail", finding, time.monotonic() - started


def _result(
    requirement: str, check: ProofCheck, result: Result, finding: CheckOutcome, seconds: float
) -> CheckResult:
    return CheckResult(
        requirement,
        check.id,
        check.level,
        check.tool,
        result,
        finding.bound,
        finding.count,
        round(seconds, 2),
        finding.failure or "",
        finding.counterexample,
        finding.log,
    )
