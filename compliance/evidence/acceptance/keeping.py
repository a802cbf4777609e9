"""Keeping the record."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from audit import Recorder, open_record, replay, verify, why
from buildings import make_reading, make_sensor
from compliance.evidence.acceptance import Observations
from safecore import Observation, Occupant, Position
from safecore.sample import FIVE_ROOMS

_SMOKE = make_sensor("hall", "smoke", "%/m", "S1")
_INCIDENT = (
    Observation(0, (make_reading(_SMOKE, 0, 0),), (Position(Occupant("P1"), "office"),)),
    Observation(5_000, (make_reading(_SMOKE, 3_000, 30),)),
)


def _recorded(folder: Path) -> Path:
    with Recorder(folder / "record.db", FIVE_ROOMS) as recorder:
        for observation in _INCIDENT:
            recorder.step(observation)
    return folder / "record.db"


def _verifies_after(db: Path, *statements: str) -> bool:
    """The triggers are put back, so that only the change itself can give it away."""
    copy = Path(shutil.copy(db, db.with_name("copy.db")))
    with closing(sqlite3.connect(copy)) as connection, connection:
        triggers = connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
        for statement in (*(f"DROP TRIGGER {name}" for name, _ in triggers), *statements):
            connection.execute(statement)
        for _, statement in triggers:
            connection.execute(statement)
    return verify(copy).ok


def check_committed_first(folder: Path, seen: Observations) -> None:
    """As each cycle is handed out, a second connection already finds its decisions."""
    db, issued = folder / "record.db", []
    with Recorder(db, FIVE_ROOMS) as recorder:
        for observation in _INCIDENT:
            issued += [decision.plan.exit for decision in recorder.step(observation).decisions]
            with open_record(db) as record:
                seen.expect("The exits in the record", [row.exit for row in record.decisions()], issued)
    seen.expect("The exits issued", issued, ["front", "back"])


def check_edits_show(folder: Path, seen: Observations) -> None:
    """A record verifies, and no longer does once a row is changed or a table is emptied."""
    db = _recorded(folder)
    seen.expect("Unchanged, it verifies", _verifies_after(db), True)
    for statement in (
        "UPDATE sc_readings SET value = 0",
        "UPDATE sc_places SET width_mm = 5000",
        *(f"DELETE FROM {table}" for table in ("sc_readings", "sc_positions", "sc_decisions")),
    ):
        seen.expect(f"After {statement}, it verifies", _verifies_after(db, statement), False)


def check_lost_end_shows(folder: Path, seen: Observations) -> None:
    """The hashes of a shortened record still agree. Its signed checkpoint does not."""
    statement = "DELETE FROM sc_cycles WHERE kind = 'end'"
    seen.expect(f"After {statement}, it verifies", _verifies_after(_recorded(folder), statement), False)


def check_replay(folder: Path, seen: Observations) -> None:
    """The core is run again from the database alone."""
    replayed = replay(_recorded(folder))
    seen.expect(
        "Decisions repeated, and any difference", (replayed.decisions, replayed.difference), (2, None)
    )


def check_reading_behind_a_route(folder: Path, seen: Observations) -> None:
    """The changed route leads back to the reading that closed the old one."""
    with open_record(_recorded(folder)) as record:
        decision = why(record, "P1", 5).decision
        found = {(row.sensor, row.space, row.value) for row in record.evidence(decision.id)}
    seen.expect(f"The evidence for the exit {decision.exit!r}", found, {("S1", "hall", 30)})
