"""What the core is told, as rows and back again."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, repeat
from operator import attrgetter
from typing import Final

from audit.format.entry import Entry, Row
from audit.format.stored import NoteKind as NoteKind
from audit.format.stored import StoredAction, StoredNote, StoredPosition, StoredReading, StoredSensor
from safecore import MICRO, Action, Observation, Occupant, Position, Reading, Sensor, Site
from safecore.model.observation import PointState

MAX_MESSAGE_CHARS: Final = 1_000
_LARGEST: Final = 2**62
# What both databases cast to a finite number.
_NUMBER: Final = re.compile(r"[+-]?(?:[0-9]{1,40}[.,]?|[0-9]{0,40}[.,][0-9]{1,40})(?:[eE][+-]?0?[0-9]{1,2})?")

_ReadingColumns = tuple[int, int, int | None, str, int, int, int | None, PointState | None]


@dataclass(frozen=True, slots=True)
class Note:
    """Something that the core never saw: a message that was not used as sent, or news of the service."""

    time_ms: int | None
    kind: NoteKind
    detail: str
    message: str = ""  # As it arrived; only its beginning is kept.
    count: int = 1  # How many like it this note stands for.
    gateway_ms: int | None = None
    until_ms: int | None = None  # When an outage ended.

    def row(self) -> StoredNote:
        detail, message = self.detail[:MAX_MESSAGE_CHARS], self.message[:MAX_MESSAGE_CHARS]
        return StoredNote(
            self.time_ms, self.kind, detail, message, self.count, _bounded(self.gateway_ms), self.until_ms
        )


def _bounded(value: int | None) -> int | None:
    """Within a 64-bit column. A reading that large is far past every threshold either way."""
    return value if value is None or -_LARGEST <= value <= _LARGEST else _LARGEST * (1 if value > 0 else -1)


def shown(reading: Reading) -> tuple[str, int]:
    """A reading as the sensor gave it, and whether that is a number."""
    raw = reading.raw
    if not raw and not reading.sensor.unit and reading.value is not None:
        raw = f"{(_bounded(reading.value) or 0) / MICRO:.12g}"
    return raw, _is_number(raw)


@lru_cache(maxsize=20_000)
def _is_number(raw: str) -> int:
    return 1 if _NUMBER.fullmatch(raw) else 0


class SensorRegister:
    """The sensors of a run, numbered as they appear, so that a reading's row stays short."""

    def __init__(self, sensors: Iterable[Sensor] = ()) -> None:
        self.sensors = list(sensors)
        self._numbers = {sensor: number for number, sensor in enumerate(self.sensors)}
        self._by_identity: dict[int, int] = {}  # Far quicker than hashing a sensor for each reading.

    def rows(
        self,
        site: Site,
        observation: Observation,
        gateway_ms: Sequence[int | None] = (),
        position_gateway_ms: Sequence[int | None] = (),
    ) -> dict[str, Sequence[Row]]:
        """The rows of an observation's sensors, readings and positions."""
        sensors: list[Row] = []

        def number_of(sensor: Sensor, declared: int) -> int:
            number = self._numbers.get(sensor)
            if number is None:
                number = self._numbers[sensor] = len(self.sensors)
                self.sensors.append(sensor)
                self._by_identity[id(sensor)] = number
                sensors.extend(_sensor_rows(site, number, sensor, declared))
            return number

        for sensor in observation.sensors:
            number_of(sensor, 1)
        known, largest = self._by_identity, _LARGEST
        # A log has millions of readings, so the usual one is a plain tuple, made with no call of ours.
        readings: list[_ReadingColumns] = [
            (r.time_ms, number, r.value, r.raw, _is_number(r.raw), +r.late, None, r.state or None)
            if (number := known.get(id(r.sensor))) is not None and r.raw and abs(r.value or 0) < largest
            else _reading_row(r, number_of(r.sensor, 0))
            for r in observation.readings
        ]
        if gateway_ms:
            readings = [
                StoredReading(*row)._replace(gateway_ms=_bounded(sent))
                for row, sent in zip(readings, gateway_ms, strict=True)
            ]
        sent_times = position_gateway_ms or repeat(None)
        positions = [
            _position_row(position, sent)
            for position, sent in zip(observation.positions, sent_times, strict=bool(position_gateway_ms))
        ]
        return {"sc_sensors": sensors, "sc_readings": readings, "sc_positions": positions}

    def learn(self, rows: Iterable[StoredSensor]) -> list[Sensor]:
        """Take in the sensors that a recorded cycle introduced; give those that were declared."""
        declared = []
        for number, group in groupby(rows, attrgetter("number")):
            first, *others = group
            places = tuple(row.place for row in (first, *others))
            sensor = Sensor(first.id, first.quantity, places, first.unit, first.heartbeat_ms, first.height_mm)
            if number == len(self.sensors):
                self._numbers[sensor] = number
                self.sensors.append(sensor)
            if first.declared:
                declared.append(sensor)
        return declared

    def observation(self, time_ms: int, entry: Entry) -> Observation:
        """What the core was told in a recorded cycle."""
        declared = self.learn(entry.of(StoredSensor))
        readings = tuple(
            Reading(
                row.time_ms, self.sensors[row.sensor], row.value, row.raw, bool(row.late), row.state or ""
            )
            for row in entry.of(StoredReading)
        )
        positions = tuple(map(position_of, entry.of(StoredPosition)))
        actions = tuple(
            Action(row.time_ms, row.kind, row.target, row.operator, row.reason)
            for row in entry.of(StoredAction)
        )
        return Observation(time_ms, readings, positions, actions, tuple(declared))


def position_of(row: StoredPosition) -> Position:
    occupant = Occupant(row.occupant, bool(row.step_free), row.mobility, bool(row.tracked))
    return Position(occupant, row.space, row.time_ms)


def _reading_row(reading: Reading, sensor: int) -> StoredReading:
    value, state = _bounded(reading.value), reading.state or None
    return StoredReading(reading.time_ms, sensor, value, *shown(reading), +reading.late, None, state)


def _position_row(seen: Position, gateway_ms: int | None) -> StoredPosition:
    who = seen.occupant
    return StoredPosition(
        seen.time_ms, who.id, seen.space, +who.step_free, who.mobility, +who.tracked, _bounded(gateway_ms)
    )


def _sensor_rows(site: Site, number: int, sensor: Sensor, declared: int) -> list[StoredSensor]:
    return [
        StoredSensor(
            number=number,
            id=sensor.id,
            quantity=sensor.quantity,
            unit=sensor.unit,
            place=place,
            whole=site.place(place),
            declared=declared,
            heartbeat_ms=sensor.heartbeat_ms,
            height_mm=sensor.height_mm,
        )
        for place in sensor.places
    ]
