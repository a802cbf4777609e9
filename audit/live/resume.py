"""Finding where a service left off, from its database and its spool, whichever can be read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final

from audit.database import Db, locate
from audit.errors import DamagedRecordError, RecordError
from audit.format.entry import NO_HASH, Entry
from audit.live.spool import Spool
from audit.read.record import Record, runs_in
from audit.read.source import Source
from audit.write.journal import Journal
from audit.write.store import Store
from safecore import InputError, State
from safecore.model.outcome import HAZARD_KINDS

Hazards = set[tuple[str, str]]  # Each a place and a kind.

FOLLOWS: Final = "follows"  # Among a run's sources: the run that it took over from.
_WAIT_S: Final = 2.0


@dataclass(slots=True)
class Past:
    """The latest live run of a building, if it can go on, and every hazard that was known."""

    journal: Journal | None = None
    run: str | None = None
    hazards: Hazards = field(default_factory=set)
    news: list[str] = field(default_factory=list)


def hazards_of(state: State) -> Hazards:
    return {(place, kind) for kind in HAZARD_KINDS for place in state.conditions.of(kind)}


def find_past(db: Db, spool: Spool, building: str | None) -> Past:
    """With no building, only make sure that what the spool holds can be stored."""
    past = Past()
    spooled = _read_spool(spool, past)
    try:
        Store(db, timeout_s=_WAIT_S).close()  # It makes a new database, and undoes half a commit.
        with Source(db, _WAIT_S) as source:
            _read_database(source, spool, spooled, building, past)
    except RecordError as error:
        if spooled:
            past.journal = _restore(lambda: spooled, past)
            past.hazards |= _set_in(spooled)
        elif locate(db).path and "locked" not in str(error):
            raise  # A mistyped path, or not a database: there is no service to keep going yet.
        if past.journal is None:
            past.news.append("the record cannot be read, so any hazard that only it holds is not known")
    if past.journal:
        past.run = past.journal.run_id
        past.hazards |= hazards_of(past.journal.state)
    return past


def _read_spool(spool: Spool, past: Past) -> list[Entry]:
    """The opening and the entries of the last segment."""
    entries: list[Entry] = []
    try:
        spool.open()
        if spool.segments:
            entries.extend(spool.segments[-1].entries())
        if len(spool.segments) > 1:
            list(spool.segments[0].entries())  # Damage here would hold up all that follows, for ever.
    except OSError as error:
        past.news.append(f"cannot read the spool {spool.folder}: {error.strerror}")
    except DamagedRecordError as error:
        _set_aside(spool, entries, past, str(error))
        return []
    return entries


def _read_database(
    source: Source, spool: Spool, spooled: list[Entry], building: str | None, past: Past
) -> None:
    runs = {run.run: run for run in runs_in(source)}
    own = runs.get(spooled[0].run) if spooled else None
    if spooled and not _continues(source, spool):
        if own is None and len(spool.segments) == 1 and [e.kind for e in spooled] == ["start", "end"]:
            spool.clear()  # It stopped in good order, and its database has since been replaced.
        else:
            _set_aside(spool, spooled, past, f"it does not continue what {source.location.name} holds")
        spooled = []
    unstored = [entry for entry in spooled if own is None or entry.cycle > own.last_cycle]
    followed = {run.sources.get(FOLLOWS) for run in runs.values()}  # Dates can go back, so they cannot tell.
    live = [
        run
        for run in runs.values()
        if (run.kind, run.drill, run.building) == ("live", False, building) and run.run not in followed
    ]
    if unstored and own is None:
        past.journal = _restore(lambda: spooled, past)
    elif live:
        record = Record(source, own if own and unstored else live[-1])
        past.journal = _restore(lambda: [*record.restore_point(), *unstored], past)
        if past.journal is None:
            past.run = record.run.run
            past.hazards |= {(row.space, row.kind) for row in record.hazards() if row.cleared_s is None}
            past.hazards |= _set_in(unstored)


def _continues(source: Source, spool: Spool) -> bool:
    """Whether the database holds the entry before the spool's first, and contradicts none after it."""
    segment = spool.segments[0]
    entries = list(segment.entries())[0 if segment.opens_run else 1 :]
    first = entries[0]
    query = "SELECT cycle, hash FROM cycles WHERE run = ? AND cycle BETWEEN ? AND ?"
    held = {-1: NO_HASH} | dict(source.rows(query, first.run, first.cycle - 1, entries[-1].cycle))
    return held.get(first.cycle - 1) == first.previous and all(
        held.get(e.cycle, e.hash) == e.hash for e in entries
    )


def _restore(read: Callable[[], list[Entry]], past: Past) -> Journal | None:
    try:
        return Journal.restore(read())
    except InputError as error:
        if isinstance(error, RecordError) and not isinstance(error, DamagedRecordError):
            raise
        past.news.append(f"the last run cannot be restored: {error}")
        return None


def _set_in(entries: list[Entry]) -> Hazards:
    changes = (row for entry in entries for row in entry.rows.get("sc_changes", ()))
    latest = {(place, kind): active for _, place, kind, active in changes if kind in HAZARD_KINDS}
    return {hazard for hazard, active in latest.items() if active}


def _set_aside(spool: Spool, entries: list[Entry], past: Past, cause: str) -> None:
    journal = _restore(lambda: entries, Past()) if entries else None
    past.hazards |= hazards_of(journal.state) if journal else _set_in(entries)
    past.news.append(f"the spool was moved to {spool.set_aside()}: {cause}")
