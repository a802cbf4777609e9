"""What waits for the next cycle. Its size is bounded, and no hazard is lost to the bound."""

from collections import Counter
from dataclasses import dataclass, field

from audit.format.inputs import Note, NoteKind
from audit.live import limits
from safecore import Action, Position, Reading
from safecore.hazards.sensing import is_fault
from safecore.model.quantities import QUANTITIES

# Each with its gateway's time.
Heard = tuple[Reading, int | None]
Seen = tuple[Position, int | None]


def _level(reading: Reading) -> int:
    return QUANTITIES[reading.sensor.quantity].level(reading.value or 0)


@dataclass(slots=True)
class Inbox:
    urgent: bool = False
    latest_ms: int | None = None
    actions: list[Action] = field(default_factory=list)
    _readings: list[Heard] = field(default_factory=list)
    _positions: list[Seen] = field(default_factory=list)
    _notes: list[Note] = field(default_factory=list)
    _noted: Counter[NoteKind] = field(default_factory=Counter)
    _flood_readings: dict[tuple[str, str], Heard] = field(default_factory=dict)
    _flood_positions: dict[str, Seen] = field(default_factory=dict)
    _flooded: int = 0

    @property
    def size(self) -> int:
        return len(self._readings) + len(self._positions)

    @property
    def empty(self) -> bool:
        return self.latest_ms is None and not self._notes

    def add_reading(self, reading: Reading, gateway_ms: int | None) -> None:
        self._cover(reading.time_ms)
        heard, name = (reading, gateway_ms), reading.sensor.id
        if self.size < limits.WAITING:
            self._readings.append(heard)
            return
        # The worst sets any hazard, a fault restarts the hold, and the last is how things stand.
        self._flooded += 1
        if not reading.late:
            self._flood_readings[name, "last"] = heard
        if is_fault(reading):
            self._flood_readings[name, "fault"] = heard
        elif _level(reading) >= _level(self._flood_readings.get((name, "worst"), heard)[0]):
            self._flood_readings[name, "worst"] = heard

    def add_position(self, position: Position, gateway_ms: int | None) -> None:
        self._cover(position.time_ms)
        if self.size < limits.WAITING:
            self._positions.append((position, gateway_ms))
        else:
            self._flooded += 1
            self._flood_positions[position.occupant.id] = position, gateway_ms

    def add_action(self, action: Action) -> None:
        self._cover(action.time_ms)
        self.actions.append(action)
        self.urgent = True

    def add_note(self, note: Note) -> None:
        self._noted[note.kind] += 1
        if self._noted[note.kind] <= limits.NOTES_OF_A_KIND:
            self._notes.append(note)

    def _cover(self, time_ms: int) -> None:
        self.latest_ms = time_ms if self.latest_ms is None else max(time_ms, self.latest_ms)

    def readings(self) -> list[Heard]:
        return [*self._readings, *dict.fromkeys(self._flood_readings.values())]

    def positions(self) -> list[Seen]:
        return [*self._positions, *self._flood_positions.values()]

    def notes(self, time_ms: int) -> list[Note]:
        notes = self._notes + [
            Note(time_ms, kind, f"{more:,} more of this kind in one cycle", count=more)
            for kind, count in self._noted.items()
            if (more := count - limits.NOTES_OF_A_KIND) > 0
        ]
        if shed := self._flooded - len(set(self._flood_readings.values())) - len(self._flood_positions):
            detail = f"{shed:,} messages were left out; each sensor's worst and last readings were kept"
            notes.append(Note(time_ms, "flood", detail, count=shed))
        return notes
