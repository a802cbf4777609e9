"""Committing entries to a database."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final, Self

from audit.database import DEFAULT_TIMEOUT_S, Database, Db, explained, locate
from audit.errors import RecordError, UnfitDatabaseError
from audit.format.ddl import prepare
from audit.format.entry import NO_HASH, Entry
from audit.format.schema import latest_format
from audit.format.tables import RecordFormat
from audit.integrity.checkpoints import Signer
from audit.write.inserting import insert_entries

_SCHEMA_LOCK: Final = 0x5AFEC07E


class Store:
    """A database open for adding to. It is made if it does not exist, and upgraded if its format is older.

    SQLite keeps its rollback journal: unlike a write-ahead log, that leaves every committed cycle in
    the one file, even after a crash.
    """

    def __init__(
        self,
        db: Db,
        signer: Signer | None = None,
        timeout_s: float = DEFAULT_TIMEOUT_S,
        opening: Entry | None = None,
        cache_mb: int = 16,
        record_format: RecordFormat | None = None,
    ) -> None:
        """With `opening`, a new file appears with that entry in it, so a crash leaves no empty record."""
        self.location = locate(db)
        self._signer = signer
        self._format = record_format or latest_format()
        path = self.location.path
        if path and not path.parent.is_dir():
            raise RecordError(f"cannot write the record {path}: the folder {path.parent} does not exist")
        if path and opening:
            _create_with(path, opening)
        with explained(self.location, "open"):
            self._database = Database(self.location, timeout_s)
            try:
                self.record_id = self._prepare(timeout_s, cache_mb)
            except BaseException:
                self._database.close()
                raise

    def _prepare(self, timeout_s: float, cache_mb: int) -> str:
        run = self._database.execute
        if self.location.url:
            if (encoding := run("SHOW server_encoding")[0][0]) != "UTF8":
                raise UnfitDatabaseError(
                    f"{self.location.name} has the encoding {encoding}, which cannot hold every name; "
                    "use a database made with `createdb --encoding UTF8 --template template0`"
                )
            run(f"SET lock_timeout = {round(timeout_s * 1000)}")
            run("SET synchronous_commit = on")
        else:
            run("PRAGMA page_size = 8192")
            run("PRAGMA synchronous = EXTRA")
            run(f"PRAGMA cache_size = -{cache_mb * 1024}")
        with self._transaction():
            if self.location.url:
                run(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})")
            prepare(self._database, self._format)
            identity = run("SELECT id FROM sc_record")
            if len(identity) != 1:
                raise RecordError(f"{self.location.name} has lost its id; run `safecore audit verify` on it")
        if self.location.path:
            run("PRAGMA journal_mode = DELETE")
        return str(identity[0][0])

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._database.execute("BEGIN" if self.location.url else "BEGIN IMMEDIATE")
        try:
            yield
            self._database.execute("COMMIT")
        except BaseException:
            with suppress(Exception):  # The database may have rolled back already, or be gone.
                self._database.execute("ROLLBACK")
            raise

    def append(self, entries: Sequence[Entry]) -> None:
        """Commit consecutive entries of one run, all or none.

        Entries that the database already holds are skipped, so a commit whose fate is unknown can be
        repeated. After an error, close the store and open another.
        """
        if not entries:
            return
        with explained(self.location, "write"), self._transaction():
            insert_entries(self._database, self._format, self._new(entries))
        if self._signer:
            self._signer.committed(self.record_id, self.location.address, entries[-1])

    def _new(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        first = entries[0]
        query = "SELECT cycle, hash FROM sc_cycles WHERE run = ? AND cycle BETWEEN ? AND ?"
        held = {-1: NO_HASH} | dict(
            self._database.execute(query, first.run, first.cycle - 1, entries[-1].cycle)
        )
        new = []
        for entry in entries:
            if held.get(entry.cycle - 1) != entry.previous or held.get(entry.cycle, entry.hash) != entry.hash:
                raise RecordError(
                    f"cycle {entry.cycle} of run {entry.run} does not continue what {self.location.name} "
                    "holds: another program is writing the same run, or cycles are missing"
                )
            if entry.cycle not in held:
                held[entry.cycle] = entry.hash
                new.append(entry)
        return new

    def close(self) -> None:
        """Close the database, and sign the last commit if that is still to do."""
        with suppress(Exception):
            self._database.close()
        if self._signer:
            self._signer.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self.close()
        else:
            with suppress(RecordError):  # The first error is the one to tell.
                self.close()


def draft_beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(8)}.draft")


def _create_with(path: Path, opening: Entry) -> None:
    # A journal left by a deleted database would be applied to this one, unless SQLite sees it start empty.
    if any(Path(f"{path}{suffix}").exists() for suffix in ("", "-journal", "-wal")):
        return
    draft = draft_beside(path)
    # If this fails, or another writer is first, the caller opens the file itself and meets the cause there.
    with suppress(RecordError, OSError):
        try:
            with Store(draft) as store:
                store.append([opening])
            os.link(draft, path)
        finally:
            draft.unlink(missing_ok=True)
