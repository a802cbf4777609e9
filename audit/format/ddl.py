"""Making a record's tables, views and triggers, and upgrading those of an earlier format."""

import secrets
from collections.abc import Iterator
from typing import Final

from audit.database import Database
from audit.errors import DamagedRecordError, UnfitDatabaseError
from audit.format.entry import sha256_of
from audit.format.schema import FORMATS, latest_format
from audit.format.tables import Column, RecordFormat, Table

_REFUSAL: Final = "the safecore record is append-only"
POSTGRESQL_REFUSAL: Final = f"BEGIN RAISE EXCEPTION '{_REFUSAL}'; END"
_TYPICAL_ROWS: Final = {
    **{"sc_runs": 2, "sc_places": 10_000, "sc_cycles": 10_000},
    **dict.fromkeys(("sc_readings", "sc_positions", "sc_decisions", "sc_candidates", "sc_signs"), 1_000_000),
    # These are only looked up by key. If they seem small, SQLite first reads them whole, for a Bloom filter.
    **dict.fromkeys(("sc_tails", "sc_lists", "sc_texts"), 10**15),
}
_TYPICAL_VALUES: Final = {"run": 2, "cycle": 20}  # Any other column of an index tells most rows apart.


def sqlite_guards(table: str) -> dict[str, str]:
    """A table's triggers by name. INSERT OR REPLACE fires no delete trigger, so inserts are guarded too.

    A cycle's own row goes in last, and seals it.
    """
    taken = "sc_record" if table == "sc_record" else "sc_cycles WHERE run = NEW.run AND cycle = NEW.cycle"
    return {
        f"{table}_no_{event.lower()}": f"CREATE TRIGGER {table}_no_{event.lower()} BEFORE {event} ON {table}"
        f"{when} BEGIN SELECT RAISE(ROLLBACK, '{_REFUSAL}'); END"
        for event, when in (
            ("UPDATE", ""),
            ("DELETE", ""),
            ("INSERT", f" WHEN EXISTS (SELECT 1 FROM {taken})"),
        )
    }


def identity_hash(format_number: object, record_id: object) -> str:
    return sha256_of([format_number, record_id])


def format_of(database: Database) -> RecordFormat | None:
    """The format of a database's tables and views; None if it holds no record."""
    name, tables = database.location.name, database.table_names()
    if not tables & latest_format().tables.keys():
        return None
    revisions = database.execute("SELECT version_num FROM sc_version") if "sc_version" in tables else []
    if not revisions:
        raise DamagedRecordError(f"{name} has lost its schema version")
    revision = "+".join(str(revision) for (revision,) in revisions)
    for known in FORMATS.values():
        if known.revision == revision:
            return known
    raise UnfitDatabaseError(
        f"{name} has the schema {revision!r}, which this release does not know. It was left unchanged; "
        "if a newer release wrote it, upgrade safecore"
    )


def prepare(database: Database, wanted: RecordFormat) -> None:
    """Bring a database up to a format, inside the caller's transaction. No stored row changes."""
    present = format_of(database)
    if present and present.number >= wanted.number:
        return
    on_sqlite = database.location.path is not None
    if present is None:
        database.execute("CREATE TABLE sc_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
        if not on_sqlite:
            database.execute(
                f"CREATE FUNCTION sc_refuse() RETURNS trigger LANGUAGE plpgsql AS $${POSTGRESQL_REFUSAL}$$"
            )
    for statement in _additions(present, wanted, on_sqlite):
        database.execute(statement)
    database.execute("DELETE FROM sc_version")
    database.execute("INSERT INTO sc_version VALUES (?)", wanted.revision)
    if present is None:
        record_id = secrets.token_hex(16)
        identity = (record_id, wanted.number, identity_hash(wanted.number, record_id))
        database.execute("INSERT INTO sc_record VALUES (?, ?, ?)", *identity)


def _additions(present: RecordFormat | None, wanted: RecordFormat, on_sqlite: bool) -> Iterator[str]:
    had = present.tables if present else {}
    for name, table in wanted.tables.items():
        if name in had:
            for column in table.values[len(had[name].values) :]:
                yield f"ALTER TABLE {name} ADD COLUMN {_definition(column, on_sqlite)}"
        else:
            yield from _new_table(name, table, on_sqlite)
    for index, (name, columns) in wanted.indexes.items():
        if not present or index not in present.indexes:
            yield f"CREATE INDEX {index} ON {name} ({', '.join(columns.split())})"
    if on_sqlite:
        yield from _statistics(wanted)
    for view, definition in wanted.views.items():
        ours = present is not None and view in present.views
        if ours and on_sqlite:
            yield f"DROP VIEW IF EXISTS {view}"
        # Replacing a view on a server keeps its grants, and the users' own views that are built on it.
        yield f"CREATE {'OR REPLACE ' * (ours and not on_sqlite)}VIEW {view} AS{definition}"


def _new_table(name: str, table: Table, on_sqlite: bool) -> Iterator[str]:
    columns = ", ".join(_definition(column, on_sqlite) for column in table.columns)
    key = [column.name for column in table.key]
    yield f"CREATE TABLE {name} ({columns}, PRIMARY KEY ({', '.join(key)})){' WITHOUT ROWID' * on_sqlite}"
    if on_sqlite:
        yield from sqlite_guards(name).values()
    else:  # It fires for each statement, because TRUNCATE passes row triggers.
        yield (
            f"CREATE TRIGGER {name}_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON {name} "
            "FOR EACH STATEMENT EXECUTE FUNCTION sc_refuse()"
        )


def sql_type(column: Column, on_sqlite: bool) -> str:
    return "TEXT" if not column.is_number else "INTEGER" if on_sqlite else "BIGINT"


def _definition(column: Column, on_sqlite: bool) -> str:
    return f"{column.name} {sql_type(column, on_sqlite)}{'' if column.nullable else ' NOT NULL'}"


def _statistics(wanted: RecordFormat) -> Iterator[str]:
    """Fixed statistics for SQLite's planner, which otherwise takes a whole run to be about ten rows."""
    keys = {
        name: (name, " ".join(column.name for column in table.key)) for name, table in wanted.tables.items()
    }
    yield "ANALYZE sqlite_master"  # It makes the table of statistics.
    for index, (table, columns) in {**keys, **wanted.indexes}.items():
        size = _TYPICAL_ROWS.get(table, 1_000)
        counts = [size]
        for column in columns.split():
            counts.append(max(1, counts[-1] // _TYPICAL_VALUES.get(column, size)))
        yield f"DELETE FROM sqlite_stat1 WHERE idx = '{index}'"
        yield f"INSERT INTO sqlite_stat1 VALUES ('{table}', '{index}', '{' '.join(map(str, counts))}')"
