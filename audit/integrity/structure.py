"""Checking that a database's tables, views and triggers are the ones that safecore made."""

from collections.abc import Iterator
from typing import Final

from audit.errors import DamagedRecordError, RecordError
from audit.format.ddl import POSTGRESQL_REFUSAL, sql_type, sqlite_guards
from audit.format.tables import Table
from audit.integrity.findings import Omission
from audit.read.source import Source

_BEFORE_EACH_CHANGE: Final = 2 | 8 | 16 | 32  # PostgreSQL's bits for BEFORE, DELETE, UPDATE and TRUNCATE.


def structure_faults(source: Source, omissions: list[Omission]) -> Iterator[str]:
    """Each difference, the gravest first. What could not be checked is added to `omissions`."""
    return _postgresql(source, omissions) if source.location.url else _sqlite(source)


def _columns(table: Table, on_sqlite: bool) -> list[tuple[str, str]]:
    return [(column.name, sql_type(column, on_sqlite)) for column in table.columns]


def _sqlite(source: Source) -> Iterator[str]:
    # SQLite notices missing pages, but fills a last page that is cut short with zeros.
    ((size,),) = source.rows("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    if source.location.path and not source.recovered and source.location.path.stat().st_size < size:
        yield "the file has been cut short"
    objects = source.rows("SELECT type, name, tbl_name, sql FROM sqlite_master")
    made = {(kind, name): sql for kind, name, _, sql in objects}
    tables = source.format.tables
    for view, definition in source.format.views.items():
        if made.get(("view", view)) != f"CREATE VIEW {view} AS{definition}":
            yield f"the view {view} has been redefined or removed"
    for table in tables:
        found = source.rows("SELECT name, type, hidden FROM pragma_table_xinfo(?)", table)
        expected = [(*column, 0) for column in _columns(tables[table], on_sqlite=True)]
        if found != expected or "COLLATE" in made.get(("table", table), "COLLATE").upper():
            yield f"the table {table} has been redefined or removed"
        # A view reads through the indexes, which could be made to disagree with the hashed rows.
        elif (result := source.rows(f"PRAGMA integrity_check({table})")[0][0]) != "ok":
            yield f"the table {table} is damaged: {result}"
    guards = {name: sql for table in tables for name, sql in sqlite_guards(table).items()}
    own = {name: sql for kind, name, table, sql in objects if kind == "trigger" and table in tables}
    yield from _guard_faults([name for name in {*guards, *own} if guards.get(name) != own.get(name)])


def _guard_faults(names: list[str]) -> Iterator[str]:
    if names:
        others = f" and {len(names) - 1} more" if len(names) > 1 else ""
        yield f"the triggers that keep the record append-only have been changed: {min(names)}{others}"


def _postgresql(source: Source, omissions: list[Omission]) -> Iterator[str]:
    try:
        yield from _postgresql_views(source)
    except DamagedRecordError:
        yield "the views cannot be made from the tables as they now are"
    except RecordError:
        omissions.append(Omission("views"))
    columns = """SELECT attname::text, upper(format_type(atttypid, NULL)) FROM pg_attribute
        WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped AND attcollation IN (0, 100)
        ORDER BY attnum"""
    plain = "SELECT relkind = 'r' AND NOT relrowsecurity FROM pg_class WHERE oid = to_regclass(?)"
    triggers = """SELECT tgtype::int, tgenabled::text, prosrc, tgqual IS NULL AND tgattr::text = ''
        FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid WHERE tgrelid = to_regclass(?)"""
    unguarded = []
    for table, expected in source.format.tables.items():
        if (
            source.rows(columns, table) != _columns(expected, on_sqlite=False)
            or not source.rows(plain, table)[0][0]
        ):
            yield f"the table {table} has been redefined or removed"
        if source.rows(triggers, table) != [(_BEFORE_EACH_CHANGE, "O", POSTGRESQL_REFUSAL, True)]:
            unguarded.append(f"{table}_no_change")
    yield from _guard_faults(unguarded)


def _postgresql_views(source: Source) -> list[str]:
    """The server rewrites a view's text, so ours is given to it too, in a transaction that is undone."""
    faults = []
    same = "SELECT pg_get_viewdef(to_regclass(?)) = pg_get_viewdef('pg_temp.sc_expected'::regclass)"
    source.rows("BEGIN READ WRITE")
    try:
        for view, definition in source.format.views.items():
            source.rows(f"CREATE TEMPORARY VIEW sc_expected AS {definition}")
            kind = source.rows("SELECT relkind::text FROM pg_class WHERE oid = to_regclass(?)", view)
            if kind != [("v",)] or not source.rows(same, view)[0][0]:
                faults.append(f"the view {view} has been redefined or removed")
            source.rows("DROP VIEW pg_temp.sc_expected")
    finally:
        source.rows("ROLLBACK")
    return faults
