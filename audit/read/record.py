"""A read-only, typed view of one run."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from datetime import datetime
from functools import cache, cached_property
from typing import Any, Final, Self, TypeVar

import orjson

import buildings
from audit.database import Db
from audit.errors import DamagedRecordError
from audit.format.entry import Entry
from audit.format.inputs import SensorRegister
from audit.format.stored import StoredSensor
from audit.read.rows import (
    ActionRow,
    CandidateRow,
    ChangeRow,
    CycleRow,
    DecisionRow,
    DetectionRow,
    EvidenceRow,
    FaultRow,
    HazardRow,
    HealthRow,
    Names,
    NoteRow,
    PositionRow,
    ReadingRow,
    RescueRow,
    RunRow,
    SignRow,
    ThreatRow,
    ThresholdRow,
)
from audit.read.runs import choose_run
from audit.read.source import Source
from audit.read.times import RunClock, site_zone, zone_named
from buildings.names import suggest
from safecore import Building, InputError, Policy, Sensor, Site, compile_site

T = TypeVar("T")

_DECISIONS_AT_ONCE: Final = 250  # Each may name thousands of places.


def _names(text: str | None) -> Names:
    # Interned, since readers keep many ways that name the same places.
    return tuple(map(sys.intern, orjson.loads(text))) if text and text != "[]" else ()


@cache
def _layout(kind: Any) -> tuple[str, list[tuple[int, Callable[[Any], Any]]]]:
    """The columns that fill a row type, and how to convert those that need it."""
    converters: dict[object, Callable[[Any], Any]] = {bool: bool, Names: _names}
    converted = [(at, converters[f.type]) for at, f in enumerate(fields(kind)) if f.type in converters]
    return ", ".join(field.name for field in fields(kind)), converted


def select(source: Source, kind: type[T], rest: str, *parameters: object) -> list[T]:
    """Typed rows from a view; `rest` is the query after FROM."""
    columns, converted = _layout(kind)  # type: ignore[arg-type]
    found = []
    view, _, conditions = rest.partition(" ")
    for row in source.rows(f"SELECT {columns} FROM {source.view(view)} {conditions}", *parameters):
        values = list(row)
        try:
            for at, convert in converted:
                values[at] = convert(values[at])
        except (TypeError, ValueError) as error:
            raise DamagedRecordError(
                f"{source.location.name} holds a value that cannot be read; run `safecore audit verify` on it"
            ) from error
        found.append(kind(*values))
    return found


def open_record(db: Db, run: str | int | None = None, zone: str | None = None) -> "Record":
    """Open a run: by its id, the start of its id, or its number from 1; by default the latest.

    Sentences give times in the site's own zone, unless `zone` names another.
    """
    source = Source(db)
    try:
        return Record(source, choose_run(source, run), zone)
    except BaseException:
        source.close()
        raise


class Record:
    """One run as it stood when opened. What can be long comes as an iterator, in order of time."""

    def __init__(self, source: Source, run: RunRow, zone: str | None = None) -> None:
        self.source = source
        self.run = run
        self._labels: dict[str, str] = {}
        self._zone = zone_named(zone) if zone else None

    @cached_property
    def first_s(self) -> float:
        """The time of the first cycle."""
        ((time_ms,),) = self.source.rows("SELECT MIN(time_ms) FROM sc_cycles WHERE run = ?", self.run.run)
        return time_ms / 1000 if isinstance(time_ms, int) else 0

    @cached_property
    def clock(self) -> RunClock:
        run = self.run
        origin = datetime.fromisoformat(run.origin) if run.origin else None
        zone = self._zone or site_zone(origin, run.zone)
        last_s = self.first_s if run.last_time_s is None else run.last_time_s
        return RunClock(origin, zone, self.first_s, last_s, counts_seconds=run.kind != "live")

    def _document(self, name: str) -> Any:
        query = "SELECT document FROM sc_documents WHERE run = ? AND cycle = 0 AND name = ?"
        try:
            return orjson.loads(self.source.rows(query, self.run.run, name)[0][0])
        except (IndexError, orjson.JSONDecodeError) as error:
            raise DamagedRecordError(f"the {name} of run {self.run.run} cannot be read") from error

    @cached_property
    def building(self) -> Building:
        return buildings.building_from_document(self._document("building"))

    @cached_property
    def site(self) -> Site:
        return compile_site(self.building)

    @cached_property
    def policy(self) -> Policy:
        return buildings.policy_from_document(self._document("policy"))

    @cached_property
    def sensors(self) -> tuple[Sensor, ...]:
        query = f"SELECT * FROM {self.source.table('sc_sensors')} s WHERE run = ? AND cycle <= ?"
        register = SensorRegister()
        rows = self.source.rows(f"{query} ORDER BY cycle, seq", self.run.run, self.run.last_cycle)
        register.learn(StoredSensor(*row[3:]) for row in rows)
        return tuple(register.sensors)

    def label(self, place: str) -> str:
        """A space or link as a sentence names it: its id, and its name if that says more."""
        if place not in self._labels:
            # A whole that only its parts name takes the name of the first.
            query = "SELECT name FROM sc_places WHERE run = ? AND {} = ? ORDER BY id LIMIT 1"
            found = self.source.rows(query.format("id"), self.run.run, place)
            found = found or self.source.rows(query.format("whole"), self.run.run, place)
            name = str(found[0][0]) if found else ""
            self._labels[place] = place if name.casefold() in ("", place.casefold()) else f"{place} ({name})"
        return self._labels[place]

    def _all(self, kind: type[T], view: str, order: str = "cycle, seq", /, **equal: object) -> list[T]:
        return self._between(kind, view, (0, self.run.last_cycle), order, equal)

    def _between(
        self, kind: type[T], view: str, cycles: tuple[int, int], order: str, equal: dict[str, object]
    ) -> list[T]:
        given = {column: value for column, value in equal.items() if value is not None}
        where = "".join(f" AND {column} = ?" for column in given)
        rest = f"{view} WHERE run = ? AND cycle BETWEEN ? AND ?{where} ORDER BY {order}"
        return select(self.source, kind, rest, self.run.run, *cycles, *given.values())

    def _stream(self, kind: type[T], view: str, order: str = "cycle, seq", /, **equal: object) -> Iterator[T]:
        for window in self.source.windows(self.run.run, 0, self.run.last_cycle):
            yield from self._between(kind, view, (window[0][1], window[-1][1]), order, equal)

    def cycles(self) -> Iterator[CycleRow]:
        return self._stream(CycleRow, "cycles", "cycle")

    def thresholds(self) -> list[ThresholdRow]:
        return select(self.source, ThresholdRow, "thresholds WHERE run = ?", self.run.run)

    def readings(self, sensor: str | None = None, space: str | None = None) -> Iterator[ReadingRow]:
        return self._stream(ReadingRow, "readings", sensor=sensor, space=space)

    def positions(self, occupant: str | None = None) -> Iterator[PositionRow]:
        return self._stream(PositionRow, "positions", "cycle, time_s, seq", occupant=occupant)

    def hazards(self) -> list[HazardRow]:
        """Each spell of fire, smoke, blockage or closure."""
        return self._all(HazardRow, "hazards")

    def conditions(self) -> list[HazardRow]:
        """The hazards, and each spell in warning, unknown or reopened."""
        return self._all(HazardRow, "conditions")

    def changes(self) -> list[ChangeRow]:
        return self._all(ChangeRow, "changes", "cycle, seq, reading_time_s, sensor")

    def detections(self) -> list[DetectionRow]:
        """Each time that a sensor began to show its detector's own threshold, isolated or not."""
        return self._all(DetectionRow, "detections")

    def threats(self, space: str | None = None) -> Iterator[ThreatRow]:
        """Each threat as it began, was revised or was withdrawn."""
        return self._stream(ThreatRow, "threats", space=space)

    def threats_at(self, time_s: float) -> list[ThreatRow]:
        """The latest row of each threat in force at a time, the soonest first."""
        rest = "threats WHERE run = ? AND cycle <= ? AND active = 1 AND COALESCE(until_s, 1e300) > ?"
        span = (self.run.run, self.cycle_at(time_s), time_s)
        return select(self.source, ThreatRow, f"{rest} ORDER BY lost_s, space", *span)

    def health(self) -> list[HealthRow]:
        return self._all(HealthRow, "sensor_health")

    def actions(self) -> list[ActionRow]:
        return self._all(ActionRow, "actions")

    def decisions(self, occupant: str | None = None) -> Iterator[DecisionRow]:
        if occupant is not None:
            yield from self._all(DecisionRow, "decisions", "cycle", occupant=occupant)
            return
        rest = "decisions WHERE run = ? AND (cycle, seq) > (?, ?) AND cycle <= ? ORDER BY cycle, seq LIMIT ?"
        run, last, after = self.run.run, self.run.last_cycle, (0, -1)
        while page := select(self.source, DecisionRow, rest, run, *after, last, _DECISIONS_AT_ONCE):
            yield from page
            after = (page[-1].cycle, page[-1].seq)

    def decision(self, decision_id: int) -> DecisionRow:
        rest = "decisions WHERE id = ? AND run = ?"
        found = select(self.source, DecisionRow, rest, min(abs(decision_id), 2**62), self.run.run)
        if not found or found[0].id != decision_id:
            raise InputError(f"run {self.run.run} has no decision {decision_id}")
        return found[0]

    def decision_at(self, occupant: str, time_s: float | None = None) -> DecisionRow | None:
        """The last decision issued for an occupant by a time; None if their first came later."""
        rest = "decisions WHERE occupant = ? AND run = ? AND cycle <= ? ORDER BY cycle DESC LIMIT 1"
        found = select(self.source, DecisionRow, rest, occupant, self.run.run, self.cycle_at(time_s))
        if not found and not select(self.source, DecisionRow, rest, occupant, self.run.run, 2**62):
            query = "SELECT DISTINCT occupant FROM sc_decisions WHERE run = ? LIMIT 10000"
            known = sorted(name for (name,) in self.source.rows(query, self.run.run))
            raise InputError(f"run {self.run.run} has no decision for {occupant!r}{suggest(occupant, known)}")
        return found[0] if found else None

    def cycle_at(self, time_s: float | None) -> int:
        """The last cycle at or before a time; 0 if there is none."""
        if time_s is None:
            return self.run.last_cycle
        time_ms = round(max(-1e15, min(time_s, 1e15)) * 1000)
        query = "SELECT cycle FROM sc_cycles WHERE run = ? AND time_ms <= ? ORDER BY time_ms DESC, cycle DESC"
        found = self.source.rows(f"{query} LIMIT 1", self.run.run, time_ms)
        return min(int(found[0][0]), self.run.last_cycle) if found else 0

    def candidates(self, decision_id: int) -> list[CandidateRow]:
        rest = "candidates WHERE decision = ? AND run = ? ORDER BY rank"
        return select(self.source, CandidateRow, rest, decision_id, self.run.run)

    def all_candidates(self) -> Iterator[CandidateRow]:
        """Those of every decision, in order."""
        run, after = self.run, 0
        query = "SELECT id FROM sc_decisions WHERE id > ? AND run = ? AND cycle <= ? ORDER BY id LIMIT ?"
        rest = "candidates WHERE decision > ? AND decision <= ? AND run = ? ORDER BY decision, rank"
        while ids := self.source.rows(query, after, run.run, run.last_cycle, _DECISIONS_AT_ONCE):
            yield from select(self.source, CandidateRow, rest, after, ids[-1][0], run.run)
            after = ids[-1][0]

    def evidence(self, decision_id: int) -> list[EvidenceRow]:
        rest = "evidence WHERE decision = ? AND run = ? ORDER BY since_s, space, kind, reading_time_s, sensor"
        return select(self.source, EvidenceRow, rest, decision_id, self.run.run)

    def signs(self, space: str | None = None) -> Iterator[SignRow]:
        return self._stream(SignRow, "signs", space=space)

    def rescues(self, occupant: str | None = None) -> list[RescueRow]:
        return self._all(RescueRow, "rescues", occupant=occupant)

    def faults(self) -> list[FaultRow]:
        """Each time that the gate refused the search's answer."""
        return self._all(FaultRow, "gate_faults")

    def notes(self, kind: str | None = None) -> Iterator[NoteRow]:
        """Messages that were not used as sent, recording gaps, and restarts."""
        if kind is None:
            return self._stream(NoteRow, "notes")
        return iter(self._all(NoteRow, "notes", kind=kind))

    def outages(self) -> list[NoteRow]:
        """Each time that a live service was down or could hear nothing."""
        if self.run.format > 1:
            return list(self.notes("outage"))
        # Format 1 noted only that it had started again, after its last cycle.
        query = "SELECT MIN(time_ms) FROM sc_cycles WHERE run = ? AND cycle > ? AND kind = 'step'"
        notes = (
            (note, self.source.rows(query, self.run.run, note.cycle)[0][0]) for note in self.notes("resumed")
        )
        return [replace(note, until_s=back_ms / 1000) for note, back_ms in notes if back_ms is not None]

    def entries(self, first: int = 0) -> Iterator[Entry]:
        return self.source.entries(self.run.run, first, self.run.last_cycle)

    def restore_point(self) -> list[Entry]:
        """The opening, and the entries from the last snapshot on: what `Journal.restore` needs."""
        query = "SELECT MAX(cycle) FROM sc_snapshots WHERE run = ? AND cycle <= ?"
        ((saved,),) = self.source.rows(query, self.run.run, self.run.last_cycle)
        return [*self.source.entries(self.run.run, 0, 0), *self.entries(saved or 1)]

    def close(self) -> None:
        self.source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
