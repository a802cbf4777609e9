"""A database open for reading. Not a byte of it changes, and its folder may be read-only.

No transaction is held between queries, so a reader never keeps a writer waiting for long. Rows are only
ever added, so the cycles up to a given one are the same whenever they are read.
"""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Final, Self

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from audit.database import (
    DEFAULT_TIMEOUT_S,
    Db,
    explained,
    locate,
    postgresql_engine,
    sqlite_code,
    sqlite_engine,
)
from audit.errors import DamagedRecordError, NoRecordError
from audit.format.ddl import newer_release, revision_of
from audit.format.entry import Entry, Row
from audit.format.schema import CHAINED, REVISION

_WINDOW_ROWS: Final = 20_000
_WINDOW_CYCLES: Final = 2_000
_WAL_MODE: Final = b"\x02\x02"  # Bytes 18 and 19 of a SQLite file.
_NOT_DAMAGE: Final = ("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_FULL")


def _is_damage(error: Exception) -> bool:
    cause = error.orig if isinstance(error, DBAPIError) else error
    if type(cause).__module__ == "sqlite3":
        return not sqlite_code(error).startswith(_NOT_DAMAGE)
    state = str(getattr(cause, "sqlstate", ""))  # Bad data, a missing object or corruption; not a refusal.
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
                self.connection = self._connect()
                self.rows("SELECT 1 FROM sqlite_master LIMIT 1" if self.location.path else "SELECT 1")
                revision = revision_of(self.connection)
            if revision is None:
                raise NoRecordError(f"{self.location.name} holds no safecore record")
            if not revision:
                raise DamagedRecordError(f"{self.location.name} has lost its schema version")
            if revision != REVISION:
                raise newer_release(self.location.name, revision)
        except BaseException:
            self.close()
            raise

    def _connect(self) -> Connection:
        path, url = self.location.path, self.location.url
        if url:
            connection = self._cleanup.enter_context(postgresql_engine(url, self._timeout_s).connect())
            connection.exec_driver_sql("SET default_transaction_read_only = on")
            connection.exec_driver_sql("SET jit = off")
            return connection
        if path is None or not path.exists():
            raise NoRecordError(f"there is no record at {self.location.name}")
        with path.open("rb") as file:
            # Another tool may have switched it to a write-ahead log, which even a reader would touch.
            if file.read(20)[18:] == _WAL_MODE:
                return self._connect_to_copy(path)
        return self._cleanup.enter_context(sqlite_engine(path, "ro", self._timeout_s).connect())

    def _connect_to_copy(self, path: Path) -> Connection:
        self.recovered = True
        folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="safecore-")))
        for suffix in ("-journal", "-wal", ""):
            if (original := Path(f"{path.resolve()}{suffix}")).exists():
                shutil.copyfile(original, folder / f"copy{suffix}")
        return self._cleanup.enter_context(sqlite_engine(folder / "copy", "rw", self._timeout_s).connect())

    def rows(self, query: str, *parameters: object) -> list[Any]:
        with explained(self.location, "read", _is_damage):
            try:
                return self._fetch(query, parameters)
            except Exception as error:
                if not self.location.path or sqlite_code(error) != "SQLITE_READONLY_ROLLBACK":
                    raise
            # A writer died in mid-commit. Undoing that would change the evidence, so a copy is mended.
            self.connection = self._connect_to_copy(self.location.path)
            return self._fetch(query, parameters)

    def execute(self, statement: str) -> None:
        with explained(self.location, "read", _is_damage):
            self.connection.exec_driver_sql(statement)

    def _fetch(self, query: str, parameters: Sequence[object]) -> list[Any]:
        driver: Any = self.connection.connection.driver_connection
        if self.location.url:
            query = query.replace("%", "%%").replace("?", "%s")
        rows: list[Any] = driver.execute(query, parameters).fetchall()
        return rows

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
        for window in self.windows(run, first, last):
            try:
                yield from self._entries(run, window)
            except DamagedRecordError:
                for row in window:  # Again one by one, so that the error comes at the cycle that has it.
                    yield from self._entries(run, [row])

    def _entries(self, run: str, window: list[Row]) -> list[Entry]:
        found: dict[int, dict[str, list[Row]]] = {row[1]: {} for row in window}
        for table in CHAINED:
            query = f"SELECT * FROM {table} WHERE run = ? AND cycle BETWEEN ? AND ? ORDER BY cycle, seq"
            for cycle, group in groupby(self.rows(query, run, window[0][1], window[-1][1]), itemgetter(1)):
                rows = list(group)
                if cycle not in found or list(map(itemgetter(2), rows)) != list(range(len(rows))):
                    raise DamagedRecordError(f"rows of {table} have been added, removed or renumbered")
                found[cycle][table] = [row[3:] for row in rows]
        entries = [Entry(*row[:6], found[row[1]], row[7]) for row in window]  # type: ignore[call-arg]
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
