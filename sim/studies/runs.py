"""The runs of a study, and the ledger that lets it resume and lets any run be repeated."""

import hashlib
import json
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, fields, replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, Final, Protocol, TypeVar

from audit.format.opening import software
from buildings import policy_from_document, policy_to_document
from buildings.files import write_atomically
from buildings.names import suggest
from buildings.progress import Progress
from safecore import InputError
from sim.fire.air import Air
from sim.recording import simulate_digested
from sim.scenario.definition import Scenario
from sim.scenario.scenario_file import load_scenario
from sim.studies.workers import as_finished

LEDGER: Final = "ledger.jsonl"
_BATCH: Final = 10

Row = dict[str, Any]


@cache
def software_digest() -> str:
    """Runs made by other code are not reused."""
    digest = hashlib.sha256(software().encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def fingerprint(scenario: Scenario) -> str:
    """A hash of all that a study leaves as the scenario file gave it."""
    varied = ("policy", "advice", "seed", "movement", "jitter", "sensing", "fire", "asleep")
    kept = [getattr(scenario, field.name) for field in fields(scenario) if field.name not in varied]
    fire, air = scenario.fire, b""
    if isinstance(fire.model, Air):
        air = b"".join(
            values.tobytes() for values in (fire.model.layer_m, fire.model.upper, fire.model.lower)
        )
    text = repr((kept, replace(scenario.sensing, density_noise=0), fire, sorted(scenario.asleep)))
    return hashlib.sha256(text.encode(errors="backslashreplace") + air).hexdigest()[:16]


@dataclass(frozen=True, slots=True)
class Run:
    source: str
    fingerprint: str
    variant: str
    replicate: int
    scenario: Scenario

    def settings(self) -> Row:
        scenario = self.scenario
        return {
            "format": 1,
            "software": software_digest(),
            "fingerprint": self.fingerprint,
            "seed": scenario.seed,
            "movement": scenario.movement,
            "advice": scenario.advice,
            "jitter": scenario.jitter,
            "density_noise": scenario.sensing.density_noise,
            "policy": policy_to_document(scenario.policy),
        }

    @property
    def id(self) -> str:
        return "r" + hashlib.sha256(json.dumps(self.settings()).encode()).hexdigest()[:14]


class Ledger:
    """One JSON line for each finished run. Each study has its own, so that they can share a folder."""

    def __init__(self, path: Path | None) -> None:
        """With no path, nothing is kept."""
        self.path = path
        self.rows: dict[str, Row] = {}
        # What follows the last newline was cut short by an interruption, and is simply run again.
        lines = path.read_bytes().split(b"\n")[:-1] if path and path.exists() else []
        for number, line in enumerate(lines, 1):
            try:
                row = json.loads(line)
                if row["format"] != 1 or not isinstance(row["metrics"], dict):
                    raise ValueError
                self.rows[row["run"]] = row
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{self.path}, line {number}: this is not a run; delete the line") from None

    def add(self, rows: Sequence[Row]) -> None:
        if self.path:
            with self.path.open("a", encoding="utf-8", newline="\n") as file:
                file.write("".join(json.dumps(row) + "\n" for row in rows))
        self.rows.update((row["run"], row) for row in rows)

    def tidy(self) -> None:
        """Put the lines in an order that does not depend on the workers."""
        if self.path:
            lines = (json.dumps(row) + "\n" for _, row in sorted(self.rows.items()))
            write_atomically(self.path, "".join(lines))


class _Named(Protocol):
    @property
    def id(self) -> str: ...


Job = TypeVar("Job", bound=_Named)


def complete(
    batches: Sequence[Sequence[Job]],
    work: Callable[[list[Job]], list[Row]],
    ledger: Ledger,
    executor: Executor,
    progress: Progress,
) -> None:
    """Do each job that the ledger lacks, once, and add its row as soon as its batch is done."""
    known, wanted = set(ledger.rows), []
    for batch in batches:
        new = {job.id: job for job in batch if job.id not in known}
        known.update(new)
        wanted += [list(new.values())] if new else []
    total = sum(map(len, batches))
    done = total - sum(map(len, wanted))
    ledger.tidy()
    progress("Running", done, total)
    with closing(as_finished(executor, work, wanted)) as finished:
        for jobs, rows in finished:
            if [row["run"] for row in rows] != [job.id for job in jobs]:
                raise InputError("a worker has another version of safecore; install the same one everywhere")
            ledger.add(rows)
            done += len(rows)
            progress("Running", done, total)
    ledger.tidy()


def _work(batch: list[Run]) -> list[Row]:
    rows = []
    for run in batch:
        result, digest = simulate_digested(run.scenario)
        outcome = {"digest": digest, "metrics": result.metrics()}
        rows.append({"run": run.id, "source": run.source} | run.settings() | outcome)
    return rows


def execute(
    runs: Sequence[Run], ledger: Ledger, executor: Executor, progress: Progress
) -> tuple[list[Row], int]:
    """Return a row for each run, in order, and how many the ledger already held."""
    ids = [run.id for run in runs]
    reused = sum(name in ledger.rows for name in ids)
    groups = [list(group) for _, group in groupby(runs, lambda run: run.fingerprint)]
    batches = [group[first : first + _BATCH] for group in groups for first in range(0, len(group), _BATCH)]
    # The largest go first, so that no worker is left with one at the end.
    batches.sort(key=lambda batch: -len(batch[0].scenario.positions))
    complete(batches, _work, ledger, executor, progress)
    return [
        {"run": name, "scenario": run.scenario.name, "variant": run.variant, "replicate": run.replicate}
        | ledger.rows[name]["metrics"]
        | {"digest": ledger.rows[name]["digest"]}
        for name, run in zip(ids, runs, strict=True)
    ], reused


def recall(folder: Path, run: str) -> tuple[Scenario, str]:
    """A study's run, ready to simulate again, and the digest that it had."""
    rows = {
        name: row for path in sorted(folder.glob(f"*-{LEDGER}")) for name, row in Ledger(path).rows.items()
    }
    if run not in rows:
        raise InputError(f"no study in {folder} has the run {run!r}{suggest(run, rows)}")
    row = rows[run]
    if not {"source", "digest", "policy"} <= row.keys():
        raise InputError(
            f"{run} is not a run of the paper's experiments; `safecore sim --sample` repeats a fire"
        )
    scenario = load_scenario(row["source"], movement=row["movement"], seed=row["seed"])
    if fingerprint(scenario) != row["fingerprint"]:
        raise InputError(f"{row['source']}, or a file that it names, has changed since run {run}")
    return replace(
        scenario,
        policy=policy_from_document(row["policy"]),
        advice=row["advice"],
        jitter=row["jitter"],
        sensing=replace(scenario.sensing, density_noise=row["density_noise"]),
    ), row["digest"]
