"""Creating the schema, with the triggers that make it append-only, and checking its version."""

import secrets
from pathlib import Path
from typing import Final

from sqlalchemy import Connection, inspect

from audit.errors import RecordError
from audit.format.entry import FORMAT, sha256_of
from audit.format.schema import CHAINED, CYCLES, METADATA, RECORD, REVISION
from audit.format.views import VIEWS

_REFUSAL: Final = "the safecore record is append-only"
POSTGRESQL_REFUSAL: Final = f"BEGIN RAISE EXCEPTION '{_REFUSAL}'; END"
_TYPICAL_ROWS: Final = {"sc_runs": 2, "sc_places": 10_000, "sc_cycles": 10_000} | dict.fromkeys(
    ("sc_readings", "sc_positions", "sc_decisions", "sc_candidates", "sc_tails", "sc_signs"), 1_000_000
)
_TYPICAL_VALUES: Final = {"run": 2, "cycle": 20}  # Any other column of an index tells most rows apart.


def sqlite_guards() -> dict[str, str]:
    """Each trigger by name. INSERT OR REPLACE fires no delete trigger, so inserts are guarded as well.

    A cycle's own row goes in last, and seals it.
    """
    sealed = "EXISTS (SELECT 1 FROM sc_cycles WHERE run = NEW.run AND cycle = NEW.cycle)"
    taken = dict.fromkeys((*CHAINED, CYCLES.name), sealed) | {RECORD.name: "EXISTS (SELECT 1 FROM sc_record)"}
    return {
        f"{table}_no_{event.lower()}": f"CREATE TRIGGER {table}_no_{event.lower()} BEFORE {event} ON {table}"
        f"{when} BEGIN SELECT RAISE(ROLLBACK, '{_REFUSAL}'); END"
        for table, condition in taken.items()
        for event, when in (("UPDATE", ""), ("DELETE", ""), ("INSERT", f" WHEN {condition}"))
    }


def _postgresql_guards() -> list[str]:
    # They fire for each statement, because TRUNCATE passes row triggers.
    return [
        f"CREATE FUNCTION sc_refuse() RETURNS trigger LANGUAGE plpgsql AS $${POSTGRESQL_REFUSAL}$$",
        *(
            f"CREATE TRIGGER {table}_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            "FOR EACH STATEMENT EXECUTE FUNCTION sc_refuse()"
            for table in METADATA.tables
        ),
    ]


def _sqlite_statistics() -> list[str]:
    """Fixed statistics for the query planner, which otherwise takes a whole run to be about ten rows."""
    rows = []
    for table in (*CHAINED.values(), CYCLES):
        size = _TYPICAL_ROWS.get(table.name, 1_000)
        keys = {table.name: table.primary_key.columns} | {str(i.name): i.columns for i in table.indexes}
        for index, columns in sorted(keys.items()):
            counts = [size]
            for column in columns.keys():  # noqa: SIM118 - not a dictionary
                counts.append(max(1, counts[-1] // _TYPICAL_VALUES.get(column, size)))
            rows.append(f"('{table.name}', '{index}', '{' '.join(map(str, counts))}')")
    return ["ANALYZE sqlite_master", f"INSERT INTO sqlite_stat1 VALUES {', '.join(rows)}"]


def view_statement(name: str) -> str:
    return f"CREATE VIEW {name} AS{VIEWS[name]}"


def identity_hash(record_id: object) -> str:
    return sha256_of([FORMAT, record_id])


def create_schema(connection: Connection) -> None:
    """Make the tables, views and triggers, and give the record its id."""
    METADATA.create_all(connection, checkfirst=False)
    record_id = secrets.token_hex(16)
    connection.execute(RECORD.insert().values(id=record_id, format=FORMAT, hash=identity_hash(record_id)))
    on_sqlite = connection.dialect.name == "sqlite"
    own = [*sqlite_guards().values(), *_sqlite_statistics()] if on_sqlite else _postgresql_guards()
    for statement in (*map(view_statement, VIEWS), *own):
        connection.exec_driver_sql(statement)


def revision_of(connection: Connection) -> str | None:
    """The schema's Alembic revision; None if the database holds no record."""
    tables = set(inspect(connection).get_table_names())
    if not tables & METADATA.tables.keys():
        return None
    if "sc_version" not in tables:
        return ""
    return "+".join(map(str, connection.exec_driver_sql("SELECT version_num FROM sc_version").scalars()))


def newer_release(name: str, revision: str) -> RecordError:
    return RecordError(
        f"{name} has the schema {revision!r}, which this release does not know. It was left unchanged; "
        "if a newer release wrote it, upgrade safecore"
    )


def prepare(connection: Connection, name: str) -> None:
    """Bring a database to this release's schema, inside the caller's transaction."""
    revision = revision_of(connection)
    if revision is None:
        # Importing Alembic takes longer than a small run, so a new record is made and stamped directly.
        create_schema(connection)
        connection.exec_driver_sql("CREATE TABLE sc_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
        connection.exec_driver_sql(f"INSERT INTO sc_version VALUES ('{REVISION}')")
    elif not revision:
        raise RecordError(f"{name} has lost its schema version; run `safecore audit verify` on it")
    elif revision != REVISION:
        migrate(connection, name, revision)


def migrate(connection: Connection, name: str, revision: str) -> None:
    """Run Alembic's migrations from `revision`, which must be one of ours."""
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise newer_release(name, revision) from error
