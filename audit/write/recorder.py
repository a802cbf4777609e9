"""Driving the core so that nothing is handed out before it is committed."""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Final, Self

from audit.database import Db
from audit.errors import RecordError
from audit.format.entry import Entry
from audit.format.inputs import Note
from audit.format.issued import IssuedOutcome
from audit.format.opening import About, RunKind
from audit.integrity.checkpoints import Signer
from audit.read.record import open_record
from audit.write.journal import Journal
from audit.write.schedule import Schedule
from audit.write.store import Store
from buildings.instructions import Words
from safecore import DEFAULT_POLICY, Building, Observation, Policy, Site, State

_COMMIT_AFTER_S: Final = 0.25


class Recorder:
    """A new run in a database. Leaving its `with` block without an error marks the run as finished."""

    def __init__(
        self,
        db: Db,
        building: Building | Site,
        policy: Policy = DEFAULT_POLICY,
        kind: RunKind = "log",
        *,
        origin: datetime | None = None,
        sources: Mapping[str, str] | None = None,
        sign: bool = True,
        words: Words | None = None,
    ) -> None:
        journal = Journal(building, policy, About(kind, origin, sources or {}), words)
        self._begin(db, journal, journal.opening, sign)

    @classmethod
    def resume(cls, db: Db, run: str | int | None = None, *, sign: bool = True) -> Self:
        """Go on with a run, by default the latest, knowing all that it knew."""
        with open_record(db, run) as record:
            if record.run.finished and record.run.kind != "live":
                raise RecordError(f"run {record.run.run} has finished; only a live run can go on after that")
            journal = Journal.restore(record.restore_point())
        note = Note(journal.state.time_ms, "resumed", "the run was taken up again")
        recorder = cls.__new__(cls)
        recorder._begin(db, journal, journal.note([note], snapshot=True), sign)
        return recorder

    def _begin(self, db: Db, journal: Journal, first: Entry, sign: bool) -> None:
        self._journal = journal
        self._store = Store(db, Signer() if sign else None, opening=journal.opening)
        self._pending = [first]
        self._open = True
        self._commit()

    @property
    def run_id(self) -> str:
        return self._journal.run_id

    @property
    def name(self) -> str:
        """The database's name, without any password."""
        return self._store.location.name

    @property
    def state(self) -> State:
        return self._journal.state

    @property
    def digest(self) -> str:
        """A hash of all that the core has sensed and advised. Equal inputs give an equal digest."""
        return self._journal.digest

    def step(self, observation: Observation) -> IssuedOutcome:
        """Run a cycle, commit it, and only then return its outcome."""
        outcome = self._decide(observation)
        self._commit()
        return outcome

    def play(self, schedule: Schedule) -> Iterator[IssuedOutcome]:
        """Run every cycle of a schedule. Cycles share commits, and none is given out before its own."""
        waiting: list[IssuedOutcome] = []
        due = time.monotonic() + _COMMIT_AFTER_S
        outcome = None
        while observation := schedule.after(outcome):
            outcome = self._decide(observation)
            waiting.append(outcome)
            if time.monotonic() >= due:
                self._commit()
                yield from waiting
                waiting.clear()
                due = time.monotonic() + _COMMIT_AFTER_S
        self._commit()
        yield from waiting

    def _decide(self, observation: Observation) -> IssuedOutcome:
        if not self._open:
            raise RecordError(f"run {self.run_id} is closed, or stopped when a write failed")
        outcome, entry = self._journal.step(observation)
        self._pending.append(entry)
        return outcome

    def _commit(self) -> None:
        try:
            self._store.append(self._pending)
        except BaseException as error:
            self.__exit__(None, error, None)
            raise
        self._pending = []

    def close(self) -> None:
        """Mark the run as finished."""
        if self._open:
            self._pending.append(self._journal.finish())
            self._commit()
            self._open = False
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self.close()
        else:
            self._open = False
            self._store.__exit__(kind, error, traceback)
