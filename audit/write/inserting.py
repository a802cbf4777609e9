"""Putting entries' rows into their tables, inside the caller's transaction."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from typing import Final

from audit.database import Database
from audit.format.entry import Entry, Row
from audit.format.tables import Column, RecordFormat

_MOST_ROWS_PER_INSERT: Final = 128
_BULK_ROWS: Final = 10_000


def insert_entries(database: Database, record_format: RecordFormat, entries: Sequence[Entry]) -> None:
    """A cycle's own row goes in last, and seals it. Rows of an earlier format lack the last columns."""
    by_table: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        for table in entry.rows:
            by_table[table].append(entry)
    for table, holders in by_table.items():
        columns = record_format.chained[table]
        if database.location.url:
            rows = [(e.run, e.cycle, seq, *row) for e in holders for seq, row in enumerate(e.rows[table])]
            _copy(database, f"{table} (run, cycle, seq, {_names(columns[: len(rows[0]) - 3])})", rows)
        else:
            with _unguarded(database, table, sum(len(entry.rows[table]) for entry in holders)):
                for entry in holders:
                    _insert(database, table, columns, entry)
    cycles = [(e.run, e.cycle, e.kind, e.time_ms, e.wall_time, e.previous, e.size, e.hash) for e in entries]
    if database.location.url:
        _copy(database, "sc_cycles", cycles)
    else:
        database.driver.executemany("INSERT OR ROLLBACK INTO sc_cycles VALUES (?,?,?,?,?,?,?,?)", cycles)


def _names(columns: Sequence[Column]) -> str:
    return ", ".join(column.name for column in columns)


def _copy(database: Database, target: str, rows: Sequence[Row]) -> None:
    with database.driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


@contextmanager
def _unguarded(database: Database, table: str, rows: int) -> Iterator[None]:
    """Lift the trigger against adding to a sealed cycle, which would double the time of a large insert.

    The caller has checked that these cycles are new. Nobody else sees the table before the trigger is back,
    and a failure rolls it back with the rest.
    """
    query, name = "SELECT sql FROM sqlite_master WHERE type = 'trigger' AND name = ?", f"{table}_no_insert"
    guard = database.execute(query, name) if rows >= _BULK_ROWS else []
    if guard:
        database.execute(f"DROP TRIGGER {name}")
    yield
    if guard:
        database.execute(guard[0][0])


def _insert(database: Database, table: str, columns: Sequence[Column], entry: Entry) -> None:
    """Many rows a statement, and no nulls at their ends: both are slow to give to SQLite one by one."""
    rows = entry.rows[table]
    values, width = list(chain.from_iterable(rows)), len(rows[0])
    while columns[width - 1].nullable and values[width - 1 :: width].count(None) == len(rows):
        del values[width - 1 :: width]
        width -= 1
    done = 0
    while left := len(rows) - done:
        count = min(1 << (left.bit_length() - 1), _MOST_ROWS_PER_INSERT)  # So that statements repeat.
        given = [entry.run, entry.cycle, done, *values[done * width : (done + count) * width]]
        database.driver.execute(_statement(table, tuple(columns[:width]), count), given)
        done += count


@cache
def _statement(table: str, columns: tuple[Column, ...], count: int) -> str:
    rows = ",".join(f"(?1,?2,?3+{seq}{',?' * len(columns)})" for seq in range(count))
    # OR ROLLBACK spares SQLite a journal for each statement; any failure ends the transaction anyway.
    return f"INSERT OR ROLLBACK INTO {table} (run, cycle, seq, {_names(columns)}) VALUES {rows}"
