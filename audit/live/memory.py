"""What a run last knew of hazards and people, read from its rows, whichever release wrote them.

The core is not run, so nothing here depends on how it decides.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

import orjson

from audit.errors import UNREADABLE
from audit.format.entry import Entry
from audit.format.inputs import SensorRegister, position_of
from audit.format.stored import (
    StoredAction,
    StoredChange,
    StoredDecision,
    StoredDetection,
    StoredDocument,
    StoredPosition,
    StoredRun,
    StoredSnapshot,
)
from audit.live.leftovers import Leftovers
from audit.read.record import Record
from buildings import building_from_document
from buildings.logs.units import CONTACTS
from safecore import (
    OUTDOORS,
    Building,
    Occupant,
    Position,
    Reading,
    Sensor,
    State,
)
from safecore.model.outcome import HAZARD_KINDS
from safecore.snapshot import load_facts

Hazards = set[tuple[str, str]]  # Each a place and a kind.


def hazards_of(state: State) -> Hazards:
    return {(place, kind) for kind in HAZARD_KINDS for place in state.conditions.of(kind)}


def heading_of(opening: Entry) -> tuple[str, dict[str, str]]:
    """The name of a run's building, and its sources."""
    (run,) = opening.of(StoredRun)
    return run.building, orjson.loads(run.sources)


@dataclass(slots=True)
class Memory:
    run: str
    building: Building
    origin: datetime
    sources: dict[str, str]
    leftovers: Leftovers
    last_cycle: int = 0
    time_ms: int | None = None
    whole: bool = True  # Nothing is missing, so whoever is not among the people is outdoors.
    alarm: bool = False
    hazards: Hazards = field(default_factory=set)
    people: dict[str, Position] = field(default_factory=dict)  # Those who are tracked, and indoors.
    sensors: dict[str, Sensor] = field(default_factory=dict)
    contacts: dict[str, Reading] = field(default_factory=dict)  # The last word of each.
    isolated: set[str] = field(default_factory=set)

    @property
    def burning(self) -> bool:
        return any(kind in ("fire", "smoke") for _, kind in self.hazards)

    def see(self, positions: Iterable[Position]) -> None:
        for position in sorted(positions, key=lambda p: p.time_ms):
            if position.space == OUTDOORS:
                self.people.pop(position.occupant.id, None)
            elif position.occupant.tracked:
                self.people[position.occupant.id] = position

    def hear(self, readings: Iterable[Reading]) -> None:
        for reading in readings:
            if reading.sensor.quantity in CONTACTS and (not reading.late or (reading.value or 0) > 0):
                self.contacts[reading.sensor.id] = reading

    def obey(self, action: StoredAction) -> None:
        if action.kind in ("start", "stand_down"):
            self.alarm = action.kind == "start"
        elif action.kind == "isolate":
            self.isolated.add(action.target)
        elif action.kind == "restore":
            self.isolated.discard(action.target)


def recall(entries: list[Entry]) -> Memory:
    """From a run's opening and its entries, which may begin anywhere."""
    opening, *later = entries
    documents = {row.name: row.document for row in opening.of(StoredDocument)}
    _, sources = heading_of(opening)
    memory = Memory(
        opening.run,
        building_from_document(orjson.loads(documents["building"])),
        datetime.fromisoformat(opening.of(StoredRun)[0].origin or opening.wall_time),
        sources,
        Leftovers.from_sources(sources),
    )
    register = SensorRegister()
    saved = max((at for at, entry in enumerate(later) if "sc_snapshots" in entry.rows), default=0)
    for entry in later[saved:]:
        memory.whole &= entry.cycle <= memory.last_cycle + 1
        if "sc_snapshots" in entry.rows:
            register = _take_snapshot(memory, entry)
        elif entry.kind == "step":
            _take_step(memory, register, entry)
        memory.last_cycle, memory.time_ms = entry.cycle, entry.time_ms
    if memory.time_ms is None:  # It ended before it could act on what it had been handed.
        memory.whole = False
        memory.hazards |= {(hazard["space"], hazard["kind"]) for hazard in memory.leftovers.carried}
    memory.sensors = {sensor.id: sensor for sensor in register.sensors}
    memory.alarm |= memory.burning
    return memory


def complete(memory: Memory, record: Record) -> None:
    """Add what a run's views tell, where its entries did not tell all. It reads every position."""
    memory.hazards |= {(row.space, row.kind) for row in record.hazards() if row.cleared_s is None}
    known = list(memory.people.values())
    for row in record.positions():
        occupant = Occupant(row.occupant, row.step_free, tracked=row.tracked)
        memory.see([Position(occupant, row.space, round(row.time_s * 1000))])
    memory.see(known)
    memory.alarm |= memory.burning


def _take_step(memory: Memory, register: SensorRegister, entry: Entry) -> None:
    if memory.whole:  # Or the entries that numbered the sensors are missing.
        memory.hear(register.observation(entry.time_ms or 0, entry).readings)
    memory.see(map(position_of, entry.of(StoredPosition)))
    memory.alarm |= any(not detection.isolated for detection in entry.of(StoredDetection))
    for action in entry.of(StoredAction):
        if action.refusal is None:
            memory.obey(action)
    for change in entry.of(StoredChange):
        if change.kind in HAZARD_KINDS:
            (memory.hazards.add if change.active else memory.hazards.discard)((change.place, change.kind))
    memory.alarm |= memory.burning or any(not row.standby for row in entry.of(StoredDecision)[:1])


def _take_snapshot(memory: Memory, entry: Entry) -> SensorRegister:
    (snapshot,) = entry.of(StoredSnapshot)
    try:
        state = load_facts(memory.building, snapshot.state)
        saved = orjson.loads(snapshot.journal)["sensors"]
        sensors = [Sensor(**fields | {"places": tuple(fields["places"])}) for fields in saved]
    except UNREADABLE:
        memory.whole = False
        return SensorRegister()
    memory.whole, memory.alarm, memory.hazards = True, not state.standby, hazards_of(state)
    memory.isolated = set(state.fusion.isolated)
    memory.see(state.positions.values())
    memory.hear(state.fusion.latest.values())
    return SensorRegister(sensors)
