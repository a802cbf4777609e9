"""Keeping each entry: in the database, else in the spool, else for a while in memory.

A thread of its own talks to the database, so that one which hangs holds up guidance only once, and briefly.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Final, Literal

from audit.errors import RecordError
from audit.format.entry import Entry
from audit.live import limits
from audit.live.spool import Segment, Spool
from audit.write.store import Store

# `held` is in memory and may yet be stored. `lost` never will be.
Fate = Literal["recorded", "spooled", "held", "lost"]

COMMIT_WAIT_S: Final = 1.0
_RETRY_S: Final = 0.5
_LAST_WAIT_S: Final = 5.0


class Keeper:
    def __init__(self, open_store: Callable[[], Store], spool: Spool, opening: Entry) -> None:
        self.database_fault: str | None = None
        self.spool_fault: str | None = None
        self._open_store, self._spool, self._opening = open_store, spool, opening
        self._held: list[Entry] = []  # In order, and all after those in the spool.
        self._newest: tuple[Segment, int, int, Entry] | None = None  # It need not be read back.
        self._changed = threading.Condition()
        self._closed = False
        self._commits = 0
        self._slow = False
        self._thread = threading.Thread(target=self._write, name="record", daemon=True)
        self._thread.start()

    def keep(self, entry: Entry) -> Fate:
        """Make an entry as durable as can be. One that is `lost` must be dropped from its journal."""
        with self._changed:
            self._spool_held()
            if self._held and sum(held.size + 1 for held in self._held) >= limits.HELD_ROWS:
                return "lost"
            self._held.append(entry)
            self._spool_held()
            self._changed.notify_all()
            if not (self._slow or self.database_fault):
                self._changed.wait_for(lambda: self._caught_up() or self.database_fault, COMMIT_WAIT_S)
            self._slow = not self._caught_up()
            return self._fate()

    @property
    def fate(self) -> Fate:
        """How things stand with the latest entry that was kept."""
        with self._changed:
            return self._fate()

    def _fate(self) -> Fate:
        return "recorded" if self._caught_up() else "held" if self._held else "spooled"

    @property
    def wants_snapshot(self) -> bool:
        return not (self._spool.restorable or self.spool_fault)

    def _caught_up(self) -> bool:
        return not self._held and self._spool.behind() is None

    def _spool_held(self) -> None:
        try:
            while self._held:
                before = self._spool.append(self._held[0], self._opening)
                segment = self._spool.segments[-1]
                self._newest = segment, before, segment.size, self._held.pop(0)
                self.spool_fault = None
        except (OSError, RecordError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            self.spool_fault = f"cannot write the spool {self._spool.folder}: {cause}"

    def _write(self) -> None:
        store: Store | None = None
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or not self._caught_up())
                if self._closed:
                    break
                segment, entries, newest = self._spool.behind(), list(self._held), self._newest
            try:
                store = store or self._open_store()
                if segment and newest and newest[0] is segment and newest[1] == segment.stored:
                    entries, end = [newest[3]], newest[2]
                elif segment:
                    entries, end = segment.unstored()
                store.append(entries)
            except Exception as error:  # Whatever it is, guidance goes on and the status tells of it.
                store = _closed(store)
                with self._changed:
                    self.database_fault = (
                        str(error) if isinstance(error, RecordError | OSError) else type(error).__name__
                    )
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self._closed, _RETRY_S)
                continue
            with self._changed:
                if segment:
                    segment.stored = end
                else:
                    self._held = [held for held in self._held if held.cycle > entries[-1].cycle]
                self._commits += 1
                self.database_fault = None
                self._slow = not self._caught_up() and self._slow
                self._changed.notify_all()
        _closed(store)

    def close(self) -> Fate:
        """Go on storing for as long as the database makes progress, and tell where the last entry is."""
        with self._changed:
            commits = -1
            while commits != self._commits and not self._caught_up():
                commits = self._commits
                self._changed.wait_for(self._caught_up, 2 * _RETRY_S if self.database_fault else _LAST_WAIT_S)
            self._closed = True
            self._changed.notify_all()
            fate = self._fate()
        self._thread.join(_LAST_WAIT_S if fate == "recorded" else 2 * _RETRY_S)
        return fate


def _closed(store: Store | None) -> Store | None:
    if store:
        with suppress(RecordError):
            store.close()
    return None
