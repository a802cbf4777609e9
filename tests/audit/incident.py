"""A small fire of our own making, and plain SQL on its record.

store -- kitchen -- office -- hall -- lounge
            |                  |
          back               front
"""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

from audit import About, Journal, Note, Signer, Store
from buildings import make_reading, make_sensor
from safecore import PAPER_POLICY, Action, Building, Link, Observation, Occupant, Position, Space, Thresholds

BUILDING = Building(
    "Annex",
    (
        Space("office"),
        Space("hall", "corridor", name="Entrance hall"),
        Space("lounge"),
        Space("kitchen"),
        Space("store"),
    ),
    (
        Link("office-door", "office", "hall", length_mm=4_000),
        Link("lounge-door", "lounge", "hall", length_mm=4_000),
        Link("kitchen-door", "office", "kitchen", length_mm=20_000),
        Link("store-door", "store", "kitchen", length_mm=3_000),
        Link("front", "hall", "outdoors", length_mm=5_000, width_mm=1_300),
        Link("back", "kitchen", "outdoors", length_mm=20_000),
    ),
)
POLICY = replace(PAPER_POLICY, place_thresholds=(("kitchen", Thresholds(fire_on=200_000, reason="ovens")),))
ORIGIN = datetime(2025, 3, 1, 14, 0, tzinfo=UTC)
SMOKE = make_sensor("hall", "smoke", "%/m", "SD1")
HEAT = make_sensor("store", "temperature", "F", "TC1")
STOVE = make_sensor("kitchen", "temperature", "C", "TC2")


def seen(name, space, time_s):
    return Position(Occupant(name), space, time_s * 1000)


def read(sensor, time_s, value):
    return make_reading(sensor, time_s * 1000, value)


def at(time_s, *inputs):
    def of(kind):
        return tuple(item for item in inputs if type(item).__name__ == kind)

    return Observation(time_s * 1000, of("Reading"), of("Position"), of("Action"))


OBSERVATIONS = (
    at(
        0,
        *(read(SMOKE, 0, 1), read(HEAT, 0, 68), read(STOVE, 0, 20)),
        *(seen("ann", "office", 0), seen("bob", "lounge", 0), seen("cy", "hall", 0), seen("di", "office", 0)),
    ),
    at(10, read(SMOKE, 7, 30), read(SMOKE, 9, 32)),  # Cy is overtaken and Bob is cut off.
    at(15, seen("cy", "outdoors", 14), seen("di", "hall", 13)),  # Di walks into the smoke.
    at(20, read(STOVE, 18, "NaN"), seen("ann", "kitchen", 19), seen("di", "outdoors", 20)),
    at(25, read(HEAT, 24, 212), Action(23_000, "isolate", "TC2", "Warden", "loose wire")),
    at(
        30,
        read(SMOKE, 30, 2),
        seen("ann", "outdoors", 30),
        Action(29_000, "reopen", "store", "Warden", "hasty"),
    ),
    at(90, read(SMOKE, 90, 1), read(HEAT, 90, 230)),  # The hall clears.
)


def record_incident(db, kind="log"):
    journal = Journal(BUILDING, POLICY, About(kind, ORIGIN, {"sensors": "made up"}))
    entries = [journal.opening, *(journal.step(observation)[1] for observation in OBSERVATIONS)]
    entries.append(journal.finish([Note(90_000, "malformed", "not JSON", "{oops")]))
    with Store(db, Signer()) as store:
        store.append(entries)
    return journal.run_id


def on_postgresql(db):
    return str(db).startswith("postgresql")


def sql(db, *statements):
    """Run statements as a user's own client would; give the rows of the last."""
    if on_postgresql(db):
        import psycopg

        connection = psycopg.connect(db, autocommit=True)
    else:
        connection = sqlite3.connect(db, isolation_level=None)
    with closing(connection):
        for statement in statements:
            cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


def tamper(db, *statements):
    """Run statements past the triggers, and leave the triggers as they were."""
    if on_postgresql(db):
        return sql(db, "SET session_replication_role = replica", *statements)
    triggers = sql(db, "SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
    drops = (f"DROP TRIGGER {name}" for name, _ in triggers)
    return sql(
        db, "PRAGMA synchronous = OFF", "BEGIN", *drops, *statements, *(t for _, t in triggers), "COMMIT"
    )
