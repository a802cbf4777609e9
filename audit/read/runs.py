"""Which runs a record holds. One whose own row has been damaged is still listed, and marked."""

from datetime import datetime
from typing import Any, Final, get_args

import orjson

from audit.database import Db
from audit.errors import UNREADABLE, NoRecordError
from audit.format.stored import RunKind, StoredRun
from audit.read.rows import RunRow
from audit.read.source import Source
from safecore import InputError

FOLLOWS: Final = "follows"  # Among a live run's sources: the run that it took over from.
MACHINE_SOURCES: Final = ("settings", "follows_cycle", "carried")  # For the service, and not for people.

# Each run's last cycle, found without reading the others.
_HEADS: Final = """
WITH RECURSIVE names(run) AS (
  SELECT MIN(run) FROM sc_cycles UNION ALL
  SELECT (SELECT MIN(c.run) FROM sc_cycles c WHERE c.run > n.run) FROM names n WHERE n.run IS NOT NULL)
SELECT y.run, y.cycle, y.kind, y.time_ms, y.wall_time, y.hash FROM names n CROSS JOIN sc_cycles y
WHERE y.run = n.run AND y.cycle = (SELECT MAX(c.cycle) FROM sc_cycles c WHERE c.run = n.run)"""


def runs_in(source: Source) -> list[RunRow]:
    query = f"SELECT * FROM {source.table('sc_runs')} r WHERE cycle = 0 AND seq = 0"
    openings = {row[0]: StoredRun(*row[3:]) for row in source.rows(query)}
    found = [_run_row(openings.get(head[0]), *head) for head in source.rows(_HEADS)]
    return sorted(found, key=lambda run: (run.started, run.run))


def _run_row(
    stored: StoredRun | None, run: Any, cycle: Any, kind: Any, time_ms: Any, wall_time: Any, last_hash: Any
) -> RunRow:
    sound = stored if stored and _is_readable(stored) else None
    about = sound or StoredRun("log", 0, str(wall_time), None, "unknown", "unknown", "unknown", "", "{}")
    return RunRow(
        run=str(run),
        kind=about.kind,
        drill=bool(about.drill),
        started=about.started,
        origin=about.origin,
        building=about.building,
        policy=about.policy,
        software=about.software,
        account=about.account,
        sources=orjson.loads(about.sources),
        last_cycle=cycle if isinstance(cycle, int) else 2**62,
        last_time_s=time_ms / 1000 if isinstance(time_ms, int) else None,
        finished=kind == "end",
        hash=str(last_hash),
        format=about.format or 1,
        method=about.method or 1,
        zone=about.zone,
        damaged=sound is None,
    )


def _is_readable(run: StoredRun) -> bool:
    try:
        for moment in filter(None, (run.started, run.origin)):
            datetime.fromisoformat(moment).timestamp()
        texts = (run.started, run.building, run.policy, run.software, run.account, run.zone or "")
        return (
            run.kind in get_args(RunKind)
            and all(isinstance(text, str) for text in (*texts, *orjson.loads(run.sources).values()))
            and all(isinstance(number, int | None) for number in (run.format, run.method))
        )
    except UNREADABLE:
        return False


def list_runs(db: Db) -> list[RunRow]:
    """Every run of a record, oldest first."""
    with Source(db) as source:
        return runs_in(source)


def choose_run(source: Source, wanted: str | int | None) -> RunRow:
    runs, name = runs_in(source), source.location.name
    if not runs:
        raise NoRecordError(f"{name} holds no run")
    if wanted is None:
        return runs[-1]
    wanted = str(wanted)
    found = [run for at, run in enumerate(runs, 1) if run.run.startswith(wanted) or wanted == str(at)]
    if len(found) != 1:
        known = ", ".join(run.run for run in (found or runs)[-10:])
        problem = f"{len(found)} runs that begin with" if found else "no run"
        raise InputError(f"{name} has {problem} {wanted!r}; the latest are {known}")
    return found[0]
