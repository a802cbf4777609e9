"""A database open for reading. Not a byte of it changes, and its folder may be read-only.

No transaction is held between queries, so a reader never keeps a writer waiting for long. Rows are only
ever added, so the cycles up to a given one are the same whenever they are read.
"""

import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Final, Self

from audit.database import DEFAULT_TIMEOUT_S, Database, Db, explained, locate, sqlite_code
from audit.errors import DamagedRecordError, NoRecordError
from audit.format.ddl import format_of, sql_type
from audit.format.entry import Entry, Row
from audit.format.schema import FORMATS, latest_format
from audit.format.tables import RecordFormat

_WINDOW_ROWS: Final = 20_000
_WINDOW_CYCLES: Final = 2_000
_COPY: Final = "import shutil, sys; shutil.copyfile(*sys.argv[1:])"
_NOT_DAMAGE: Final = ("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_FULL")


def _is_damage(error: Exception) -> bool:
    if type(error).__module__ == "sqlite3":
        return not sqlite_code(error).startswith(_NOT_DAMAGE)
    state = str(getattr(error, "sqlstate", ""))  # Bad data, a missing object or corruption; not a refusal.
    return state.startswith(("21", "22", "42", "XX")) and state != "42501"


class Source:
    """Queries on a record, with `?` for each parameter."""

    def __init__(self, db: Db, timeout_s: float = DEFAULT_TIMEOUT_S) -> None:
        self.location = locate(db)
        self.recovered = False  # It is being read from a temporary copy.
        self._timeout_s = timeout_s
        self._cleanup = ExitStack()
        try:
            with explained(self.location, "read", _is_damage):
                self._database = self._connect()
                self.rows("SELECT 1 FROM sqlite_master LIMIT 1" if self.location.path else "SELECT 1")
                found = format_of(self._database)
            if found is None:
                raise NoRecordError(f"{self.location.name} holds no safecore record")
            self.format = found
        except BaseException:
            self.close()
            raise

    def _connect(self) -> Database:
        path = self.location.path
        if path and not path.exists():
            raise NoRecordError(f"there is no record at {self.location.name}")
        if path and self._has_write_ahead_log(path):
            return self._connect_to_copy(path)
        database = self._cleanup.enter_context(closing(Database(self.location, self._timeout_s, "mode=ro")))
        if self.location.url:
            database.execute("SET default_transaction_read_only = on")
            database.execute("SET jit = off")
        return database

    def _has_write_ahead_log(self, path: Path) -> bool:
        """Another tool may have switched it to one, which even a reader would touch.

        Only SQLite may open the file: closing it any other way drops every lock that this process holds
        on it. Without locks, SQLite refuses such a file and touches nothing.
        """
        if not path.stat().st_size:
            return False
        with closing(Database(self.location, self._timeout_s, "mode=ro&nolock=1")) as probe:
            try:
                probe.execute("PRAGMA schema_version")
            except sqlite3.Error as error:
                return sqlite_code(error) == "SQLITE_CANTOPEN"
        return False

    def _connect_to_copy(self, path: Path) -> Database:
        import subprocess
        import tempfile

        self.recovered = True
        folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="safecore-")))
        for suffix in ("-journal", "-wal", ""):
            if (original := Path(f"{path.resolve()}{suffix}")).exists():
                # In another process, so that this one keeps its locks.
                command = [sys.executable, "-Ic", _COPY, str(original), str(folder / f"copy{suffix}")]
                if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
                    raise OSError(f"a copy is needed, and failed: {done.stderr.strip().rpartition(']')[2]}")
        copy = replace(self.location, path=folder / "copy")
        return self._cleanup.enter_context(closing(Database(copy, self._timeout_s, "mode=rw")))

    def rows(self, query: str, *parameters: object) -> list[Any]:
        with explained(self.location, "read", _is_damage):
            try:
                return self._database.execute(query, *parameters)
            except Exception as error:
                if not self.location.path or sqlite_code(error) != "SQLITE_READONLY_ROLLBACK":
                    raise
            # A writer died in mid-commit. Undoing that would change the evidence, so a copy is mended.
            self._database = self._connect_to_copy(self.location.path)
            return self._database.execute(query, *parameters)

    def view(self, name: str) -> str:
        """This release's own definition of a view, to follow FROM, whatever the database has."""
        definition = latest_format().views[name]
        if self.format is not latest_format():
            definition = re.sub(r"\bsc_[a-z]+\b", lambda table: self.table(table[0]), definition)
        return f"({definition}) AS {name}"

    def table(self, name: str) -> str:
        """A table as the latest format has it, to stand before an alias. What it lacks is null."""
        wanted, held = latest_format().tables[name], self.format.tables.get(name)
        if held == wanted:
            return name
        columns = ", ".join(
            column.name
            if held and column in held.columns
            else f"CAST(NULL AS {sql_type(column, not self.location.url)}) AS {column.name}"
            for column in wanted.columns
        )
        return f"(SELECT {columns} {f'FROM {name}' if held else 'WHERE 1 = 0'})"

    def format_of_run(self, run: str) -> RecordFormat:
        query = f"SELECT COALESCE(r.format, 1) FROM {self.table('sc_runs')} r WHERE r.run = ? AND r.cycle = 0"
        found = self.rows(query, run)
        if not found:
            raise DamagedRecordError("the row that says what the run was has been removed")
        if found[0][0] not in FORMATS or found[0][0] > self.format.number:
            raise DamagedRecordError(f"the run's format has been changed, to {found[0][0]!r}")
        return FORMATS[found[0][0]]

    def windows(self, run: str, first: int, last: int) -> Iterator[list[Row]]:
        """A run's rows of `sc_cycles`, in groups whose other rows fit in memory together."""
        query = "SELECT * FROM sc_cycles WHERE run = ? AND cycle BETWEEN ? AND ? ORDER BY cycle LIMIT ?"
        while page := self.rows(query, run, first, last, _WINDOW_CYCLES):
            window: list[Row] = []
            size = 0
            for row in page:
                if not isinstance(row[1], int):
                    raise DamagedRecordError(f"run {run} has a cycle numbered {row[1]!r}")
                own = row[6] if isinstance(row[6], int) else 0
                if window and size + own > _WINDOW_ROWS:
                    yield window
                    window, size = [], 0
                window.append(row)
                size += own
            yield window
            first = page[-1][1] + 1

    def entries(self, run: str, first: int, last: int) -> Iterator[Entry]:
        """A run's entries as stored. Their hashes are not checked, but their rows' numbers are."""
        written_in = self.format_of_run(run)
        for window in self.windows(run, first, last):
            try:
                yield from self._entries(run, written_in, window)
            except DamagedRecordError:
                for row in window:  # Again one by one, so that the error comes at the cycle that has it.
                    yield from self._entries(run, written_in, [row])

    def _entries(self, run: str, written_in: RecordFormat, window: list[Row]) -> list[Entry]:
        found: dict[int, dict[str, list[Row]]] = {row[1]: {} for row in window}
        for table, columns in self.format.chained.items():
            end = 3 + len(written_in.chained.get(table, columns))
            unused = (None,) * (3 + len(columns) - end)
            query = f"SELECT * FROM {table} WHERE run = ? AND cycle BETWEEN ? AND ? ORDER BY cycle, seq"
            for cycle, group in groupby(self.rows(query, run, window[0][1], window[-1][1]), itemgetter(1)):
                rows = list(group)
                if cycle not in found or list(map(itemgetter(2), rows)) != list(range(len(rows))):
                    raise DamagedRecordError(f"rows of {table} have been added, removed or renumbered")
                if unused and any(row[end:] != unused for row in rows):
                    raise DamagedRecordError(f"{table} has values in columns that the run did not have")
                found[cycle][table] = [row[3:end] for row in rows]
        entries = [
            Entry(run, cycle, kind, time_ms, wall_time, previous, found[cycle], sealed, written_in.number)
            for _, cycle, kind, time_ms, wall_time, previous, _, sealed in window
        ]
        for entry, row in zip(entries, window, strict=True):
            if entry.size != row[6]:
                raise DamagedRecordError(f"it holds {entry.size} rows, but was recorded with {row[6]!r}")
        return entries

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
