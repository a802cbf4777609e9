"""What the core is told in a cycle: readings, positions and operators' actions."""

from dataclasses import dataclass
from typing import Final, Literal

from safecore.model.building import Building
from safecore.model.errors import InputError
from safecore.model.quantities import Quantity

MILLI: Final = 1_000  # Costs, weights, crowding and risk scores are in thousandths.

ActionKind = Literal["start", "isolate", "reset", "reopen", "restore", "close", "stand_down"]
PointState = Literal["", "pre_alarm", "disabled"]


@dataclass(frozen=True, slots=True)
class Sensor:
    """One measured quantity, and the places (spaces or links) that it covers."""

    id: str
    quantity: Quantity
    places: tuple[str, ...]
    unit: str = ""  # Of `Reading.raw`. It is for the record; the core never reads it.
    heartbeat_ms: int | None = None  # It fails if it is not heard for this long.
    height_mm: int | None = None  # Above the floor; None is under the ceiling.


@dataclass(frozen=True, slots=True)
class Reading:
    """A value in millionths of its quantity's unit, or of a contact's 1; None is a fault."""

    time_ms: int
    sensor: Sensor
    value: int | None
    raw: str = ""  # As the sensor gave it, for the record.
    late: bool = False  # A late reading can set a hazard, but never helps to clear one.
    state: PointState = ""  # From a fire panel. A pre-alarm has the value 0, and a disabled point none.


@dataclass(frozen=True, slots=True)
class Occupant:
    """A person or, if not `tracked`, whoever may be in one space."""

    id: str
    step_free: bool = False
    mobility: int = MILLI  # Walking speed, as a share of the usual. Only the simulator uses it.
    tracked: bool = True


@dataclass(frozen=True, slots=True)
class Position:
    """Where an occupant was seen. `outdoors` ends their guidance."""

    occupant: Occupant
    space: str
    time_ms: int = 0


@dataclass(frozen=True, slots=True)
class Action:
    """Something an operator did.

    `start` and `stand_down` have no target. `isolate` and `restore` name a sensor; `close`, `reopen` and
    `reset` (of an alarm) name a space or a link. A `reset` with no target resets every alarm.
    """

    time_ms: int
    kind: ActionKind
    target: str
    operator: str
    reason: str

    def __post_init__(self) -> None:
        if not self.operator.strip() or not self.reason.strip():
            raise InputError(f"the action {self.kind!r} needs the operator's name and a reason")


@dataclass(frozen=True, slots=True)
class Observation:
    """Everything that arrived since the last cycle, up to and including `time_ms`, in any order.

    A sensor is known from its first reading. List it in `sensors` to make it known sooner, so that it
    counts as silent if it never reports.
    """

    time_ms: int
    readings: tuple[Reading, ...] = ()
    positions: tuple[Position, ...] = ()
    actions: tuple[Action, ...] = ()
    sensors: tuple[Sensor, ...] = ()

    def __post_init__(self) -> None:
        # Each part is read more than once, and an iterator would be empty the second time.
        for part in ("readings", "positions", "actions", "sensors"):
            object.__setattr__(self, part, tuple(getattr(self, part)))
        inputs: tuple[Observation | Reading | Position | Action, ...]
        inputs = (self, *self.readings, *self.positions, *self.actions)
        for timed in inputs:
            if type(timed.time_ms) is not int:
                raise InputError(f"the time {timed.time_ms!r} is not an int of milliseconds")
            if timed.time_ms > self.time_ms:
                raise InputError(f"{_describe(timed)} is later than its cycle")
        for reading in self.readings:
            if reading.value is not None and type(reading.value) is not int:
                raise InputError(
                    f"sensor {reading.sensor.id!r}: the value {reading.value!r} is not an int of millionths; "
                    "buildings.make_reading converts from the sensor's own unit"
                )


def _describe(timed: object) -> str:
    if isinstance(timed, Reading):
        return f"a reading of sensor {timed.sensor.id!r}"
    if isinstance(timed, Action):
        return f"the action {timed.kind!r}"
    return f"a position of occupant {timed.occupant.id!r}" if isinstance(timed, Position) else "an input"


def untracked_positions(building: Building, time_ms: int = 0) -> tuple[Position, ...]:
    """One untracked occupant for each space that people use, under the space's own id."""
    spaces = building.walkable_spaces()
    unused = {s.id for s in building.spaces if s.excluded or s.unoccupied or s.kind == "lift"}
    return tuple(
        Position(Occupant(space.id, tracked=False), space.id, time_ms)
        for space in spaces
        if space.id not in unused and space.whole not in unused
    )
