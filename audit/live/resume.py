"""Finding where a service left off, from its database and its spool, whichever can be read."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from audit.database import locate
from audit.errors import DamagedRecordError, RecordError, UnfitDatabaseError
from audit.format.entry import NO_HASH, Entry
from audit.live.leftovers import Leftovers
from audit.live.memory import Memory, complete, heading_of, recall
from audit.live.relocation import likeness
from audit.live.settings import Settings
from audit.live.spool import Spool, SpoolInUseError, last_opening
from audit.read.record import Record
from audit.read.rows import HazardRow
from audit.read.runs import FOLLOWS, runs_in
from audit.read.source import Source
from audit.write.store import Store
from buildings.names import quoted

FOLLOWS_CYCLE: Final = "follows_cycle"  # Among a run's sources: how far the run that it follows had got.
_WAIT_S: Final = 2.0
_SAME_BUILDING: Final = 0.5  # The least likeness.


class Lineage(NamedTuple):
    building: str
    sources: dict[str, str]
    last_cycle: int


@dataclass(slots=True)
class Past:
    """What is known of a building's live runs."""

    memories: list[Memory] = field(default_factory=list)  # The latest run's is last.
    entries: list[Entry] = field(default_factory=list)  # To restore it from; none if it cannot go on.
    spells: list[HazardRow] = field(default_factory=list)
    runs: dict[str, Lineage] = field(default_factory=dict)  # Of every building in the record, oldest first.
    stored: bool = False  # The database was read, and holds all that the spool does.
    news: list[str] = field(default_factory=list)


def find_past(settings: Settings, spool: Spool) -> Past:
    """For a drill, only make sure that what the spool holds can be stored."""
    past = _past_under(settings.building.name, settings, spool)
    if not settings.drill:
        _add_other_names(past, settings, spool)
    return past


def _past_under(name: str, settings: Settings, spool: Spool) -> Past:
    past = Past()
    spooled = _read_spool(spool, past)
    try:
        Store(settings.db, timeout_s=_WAIT_S).close()  # It makes a new database, and undoes half a commit.
        with Source(settings.db, _WAIT_S) as source:
            _read_database(source, spool, spooled, None if settings.drill else name, past)
    except UnfitDatabaseError:
        raise
    except RecordError as error:
        if spooled:
            past.entries = spooled
            past.memories.append(recall(spooled))
        elif locate(settings.db).path and "locked" not in str(error):
            raise  # A mistyped path, or not a database: there is no service to keep going yet.
        if not (past.memories and past.memories[-1].whole):
            past.news.append("the record cannot be read, so any hazard that only it holds is not known")
    for memory in past.memories:
        if (saved := spool.read_aside("leftovers", memory.run)) is not None:
            memory.leftovers = Leftovers.from_sources(saved)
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


def _read_database(source: Source, spool: Spool, spooled: list[Entry], name: str | None, past: Past) -> None:
    runs = {run.run: run for run in runs_in(source)}
    past.runs = {
        run.run: Lineage(run.building, run.sources, run.last_cycle)
        for run in runs.values()
        if run.kind == "live" and not run.drill
    }
    own = runs.get(spooled[0].run) if spooled else None
    if spooled and not _continues(source, spool):
        memory = recall(spooled)
        stopped = own is None and len(spool.segments) == 1 and [e.kind for e in spooled] == ["start", "end"]
        if stopped and not (memory.alarm or memory.hazards or memory.leftovers.unplaced):
            spool.clear()  # It stopped in good order, and its database has since been replaced.
        else:
            _set_aside(spool, spooled, past, f"it does not continue what {source.location.name} holds")
        spooled = []
    unstored = [entry for entry in spooled if own is None or entry.cycle > own.last_cycle]
    latest = own.run if own and unstored else _latest(past.runs, name)
    if unstored and own is None:
        past.entries = spooled
        past.memories.append(recall(spooled))
    elif latest:
        _read_run(Record(source, runs[latest]), unstored, past)
        followed = runs.get(past.memories[-1].sources.get(FOLLOWS, ""))
        if past.memories[-1].time_ms is None and followed:  # It ended before its first cycle.
            past.memories.insert(0, recall(Record(source, followed).restore_point()))
    past.stored = not unstored


def _read_run(record: Record, unstored: list[Entry], past: Past) -> None:
    try:
        past.entries = [*record.restore_point(), *unstored]
        memory = recall(past.entries)
    except (DamagedRecordError, LookupError) as error:
        past.news.append(f"the last run cannot be restored: {error}")
        memory = recall([*record.source.entries(record.run.run, 0, 0), *unstored])
        memory.whole, memory.last_cycle = False, max(memory.last_cycle, record.run.last_cycle)
    past.memories.append(memory)
    past.spells = record.hazards()
    if not memory.whole:
        complete(memory, record)


def _latest(runs: dict[str, Lineage], name: str | None) -> str | None:
    """Dates can go back, so it is the run that none of its name descends from."""
    named = [run for run, lineage in runs.items() if lineage.building == name]
    earlier: set[str] = set()
    for run in named:
        ancestor = runs[run].sources.get(FOLLOWS)
        while ancestor in runs and ancestor not in earlier:
            earlier.add(ancestor)
            ancestor = runs[ancestor].sources.get(FOLLOWS)
    return next((run for run in reversed(named) if run not in earlier), None)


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


def _set_aside(spool: Spool, entries: list[Entry], past: Past, cause: str) -> None:
    if entries:
        past.memories.append(recall(entries))
    past.news.append(f"the spool was moved to {spool.set_aside()}: {cause}")


def _add_other_names(past: Past, settings: Settings, spool: Spool) -> None:
    """The building may have last run under another name. One whose service is running is another building."""
    own = past.memories[-1] if past.memories else None
    runs = past.runs | ({} if own and past.stored else dict(_spooled_runs(settings, past.runs)))
    if own:
        runs[own.run] = Lineage(own.building.name, own.sources, own.last_cycle)
        heirs = [_last_heir(runs, own.run)]
    else:
        names = {lineage.building for lineage in runs.values()}
        latest = {_latest(runs, name) for name in names}
        heirs = [run for run in reversed(runs) if run in latest and _last_heir(runs, run) == run]
    best: tuple[float, str, Past] | None = None
    for name in (runs[run].building for run in heirs if runs[run].building != settings.building.name):
        with closing(Spool(settings.spool_folder(name))) as theirs, suppress(SpoolInUseError):
            found = _past_under(name, settings, theirs)
            for memory in found.memories[-1:]:
                alike = likeness(memory.building, settings.building, memory.sensors, settings.sensor_map)
                if (own or alike >= _SAME_BUILDING) and (best is None or alike > best[0]):
                    best = alike, name, found
                elif memory.burning:
                    past.news.append(
                        f"{quoted(name)} had fire or smoke when its service last ran on this record. It is "
                        "taken for another building; if it is this one, `close` those places"
                    )
    if best:
        _, name, found = best
        past.memories += found.memories
        past.entries, past.spells = [], []
        past.news += [f"this building last ran under the name {quoted(name)}", *found.news]
        if not found.stored:
            with suppress(OSError):  # The spool's own fault tells of a failing disk.
                spool.adopt(settings.spool_folder(name))


def _spooled_runs(settings: Settings, known: dict[str, Lineage]) -> Iterator[tuple[str, Lineage]]:
    """The runs of this record that only their spools tell of."""
    for folder in sorted(settings.spool_folder().parent.glob("*")):
        if (opening := last_opening(folder)) and opening.run not in known:
            name, sources = heading_of(opening)
            if folder == settings.spool_folder(name):
                yield opening.run, Lineage(name, sources, 0)


def _last_heir(runs: dict[str, Lineage], run: str) -> str:
    """A run that went on after another had taken over from it is of another building."""
    heirs = {
        lineage.sources[FOLLOWS]: heir
        for heir, lineage in runs.items()
        if lineage.sources.get(FOLLOWS) in runs
        and int(lineage.sources.get(FOLLOWS_CYCLE, 2**62)) >= runs[lineage.sources[FOLLOWS]].last_cycle
    }
    while run in heirs:
        run = heirs.pop(run)
    return run
