"""A read-only, typed view of one run."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import cache, cached_property
from typing import Any, Self, TypeVar

import orjson

from audit.database import Db
from audit.errors import DamagedRecordError, NoRecordError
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
from audit.read.source import Source
from buildings import building_from_document, policy_from_document
from buildings.names import suggest
from safecore import Building, InputError, Policy, Sensor, Site, compile_site

T = TypeVar("T")


def _names(text: str | None) -> Names:
    return tuple(orjson.loads(text)) if text else ()


@cache
def _layout(kind: Any) -> tuple[str, list[tuple[int, Callable[[Any], Any]]]]:
    """The columns that fill a row type, and how to convert those that need it."""
    converters: dict[object, Callable[[Any], Any]] = {bool: bool, Names: _names, dict[str, str]: orjson.loads}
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


def runs_in(source: Source) -> list[RunRow]:
    return select(source, RunRow, "runs ORDER BY started, run")


def list_runs(db: Db) -> list[RunRow]:
    """Every run of a record, oldest first."""
    with Source(db) as source:
        return runs_in(source)


def open_record(db: Db, run: str | int | None = None) -> "Record":
    """Open a run: by its id, the start of its id, or its number from 1; by default the latest."""
    source = Source(db)
    try:
        return Record(source, _choose(runs_in(source), run, source.location.name))
    except BaseException:
        source.close()
        raise


def _choose(runs: list[RunRow], wanted: str | int | None, name: str) -> RunRow:
    if not runs:
        raise NoRecordError(f"{name} holds no run")
    if wanted is None:
        return runs[-1]
    wanted = str(wanted)
    found = [run for at, run in enumerate(runs, 1) if run.run.startswith(wanted) or wanted == str(at)]
    if len(found) != 1:
        known = ", ".join(run.run for run in (found or runs)[-10:])
        problem = f"{len(found)} runs that begin with" if found else "no run"
        raise InputError(f"{name} has {problem} {wanted!r}; the latest are {known}")
    return found[0]


class Record:
    """One run as it stood when opened. What can be long comes as an iterator, in order of time."""

    def __init__(self, source: Source, run: RunRow) -> None:
        self.source = source
        self.run = run
        self._labels: dict[str, str] = {}

    def _document(self, name: str) -> Any:
        query = "SELECT document FROM sc_documents WHERE run = ? AND cycle = 0 AND name = ?"
        try:
            return orjson.loads(self.source.rows(query, self.run.run, name)[0][0])
        except (IndexError, orjson.JSONDecodeError) as error:
            raise DamagedRecordError(f"the {name} of run {self.run.run} cannot be read") from error

    @cached_property
    def building(self) -> Building:
        return building_from_document(self._document("building"))

    @cached_property
    def site(self) -> Site:
        return compile_site(self.building)

    @cached_property
    def policy(self) -> Policy:
        return policy_from_document(self._document("policy"))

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

    def _stream(
        self, kind: type[T], view: str, order: str = "cycle, seq", first: int = 0, /, **equal: object
    ) -> Iterator[T]:
        for window in self.source.windows(self.run.run, first, self.run.last_cycle):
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
        """The threats in force at a time, the soonest first."""
        rest = "threats WHERE run = ? AND cycle <= ? AND active = 1 AND (until_s IS NULL OR until_s > ?)"
        span = (self.run.run, self.cycle_at(time_s), time_s)
        return select(self.source, ThreatRow, f"{rest} ORDER BY lost_s, space", *span)

    def health(self) -> list[HealthRow]:
        return self._all(HealthRow, "sensor_health")

    def actions(self) -> list[ActionRow]:
        return self._all(ActionRow, "actions")

    def decisions(self, occupant: str | None = None, first: int = 0) -> Iterator[DecisionRow]:
        """The decisions from the cycle `first` on."""
        if occupant is None:
            return self._stream(DecisionRow, "decisions", "cycle, seq", first)
        span = (first, self.run.last_cycle)
        return iter(self._between(DecisionRow, "decisions", span, "cycle", {"occupant": occupant}))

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
        return self._stream(CandidateRow, "candidates", "cycle, decision, rank")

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
        return self._stream(NoteRow, "notes", kind=kind)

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
