"""A live run's journal, and the account of where each of its entries ended up."""

from collections.abc import Callable
from typing import Final

from audit.database import Db, locate
from audit.errors import RecordError
from audit.format.entry import Entry
from audit.format.inputs import Note
from audit.integrity.checkpoints import Signer
from audit.live import limits
from audit.live.keeper import Fate, Keeper
from audit.live.spool import Spool
from audit.write.journal import Journal
from audit.write.store import Store
from safecore import Observation, Outcome

_LOCK_WAIT_S: Final = 0.1  # A reader that locks a SQLite file for longer sends the cycle to the spool.
_SERVER_WAIT_S: Final = 5.0
_CACHE_MB: Final = 8  # SQLite caches each page that it writes, and a service reads almost none again.


class Ledger:
    def __init__(self, journal: Journal, db: Db, spool: Spool, tell: Callable[[str], None]) -> None:
        self.journal = journal
        self.unrecorded: set[int] = set()  # Standing decisions that will never be in the record.
        self._tell = tell
        self._news: list[Note] = []
        self._faults: list[str] = []
        self._early: list[int] = []  # The first, the last and the count of cycles published from memory.
        self._lost = False
        signer = None
        try:
            signer = Signer()
        except RecordError as error:
            self.report(f"checkpoints will not be signed: {error}")
        wait_s = _LOCK_WAIT_S if locate(db).path else _SERVER_WAIT_S
        self._keeper = Keeper(lambda: Store(db, signer, wait_s, cache_mb=_CACHE_MB), spool, journal.opening)

    def open(self, resumed: bool, now_ms: int) -> None:
        if resumed:
            note = Note(now_ms, "resumed", "the service was started again")
            self._keep(self.journal.note([note], snapshot=True))
        else:
            self._keep(self.journal.opening)

    def report(self, news: str | Note, quietly: bool = False) -> None:
        """Tell of something that befell the service, and put it in the next entry."""
        note = news if isinstance(news, Note) else Note(self.journal.state.time_ms, "service", news)
        if not quietly:
            self._tell(note.detail)
        if note.kind != "service" or len(self._news) < limits.NOTES_OF_A_KIND:
            self._news.append(note)

    @property
    def fate(self) -> Fate:
        return "lost" if self._lost else self._keeper.fate

    @property
    def faults(self) -> list[str]:
        return list(filter(None, (self._keeper.database_fault, self._keeper.spool_fault)))

    def step(
        self,
        observation: Observation,
        notes: list[Note],
        sent_ms: list[int | None],
        seen_ms: list[int | None],
    ) -> tuple[Outcome, Fate]:
        outcome, entry = self.journal.step(observation, [*self._take_news(), *notes], sent_ms, seen_ms)
        fate = self._keep(entry)
        if fate == "held":
            first_ms, _, count = self._early or (outcome.time_ms, 0, 0)
            self._early = [first_ms, outcome.time_ms, count + 1]
        if fate == "lost" or self.unrecorded:
            self.unrecorded.update(decision.id for decision in outcome.decisions if fate == "lost")
            self.unrecorded &= {decision.id for decision in self.journal.state.standing().values()}
        return outcome, fate

    def tidy(self, quiet: bool) -> None:
        """What can wait until a cycle is published."""
        due = self._keeper.wants_snapshot or self.journal.wants_snapshot
        if due and quiet and not self._lost:
            self._keep(self.journal.note(snapshot=True))
        if (faults := self.faults) != self._faults:
            for fault in faults or ["the record and the spool can be written again"]:
                if fault not in self._faults:
                    self.report(fault)
            self._faults = faults

    def close(self, why: str) -> Fate:
        self._news.append(Note(self.journal.state.time_ms, "service", why))
        self._keep(self.journal.finish(self._take_news(last=True)))
        fate = self._keeper.close()
        return "lost" if self._lost else fate

    def _take_news(self, last: bool = False) -> list[Note]:
        if not last and self.fate in ("held", "lost"):
            return []  # It might be lost with this entry.
        news, self._news = self._news, []
        if self._early:
            first_ms, last_ms, count = self._early
            span = f"from {first_ms / 1000:.12g} s to {last_ms / 1000:.12g} s"
            detail = f"{count} cycles, {span}, were published unrecorded and stored afterwards"
            news.append(Note(first_ms, "gap", detail, count=count))
            self._early = []
        return news

    def _keep(self, entry: Entry) -> Fate:
        fate = self._keeper.keep(entry)
        self._lost = fate == "lost"
        if self._lost:
            self.journal.drop(entry, "; ".join(self.faults))
        return fate
