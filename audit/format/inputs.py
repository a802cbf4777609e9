"""What the core is told, as rows and back again."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, repeat
from typing import Final, Literal

from audit.format.entry import Row, Rows
from safecore import MICRO, Action, Observation, Occupant, Position, Reading, Sensor, Site

NoteKind = Literal[
    "malformed", "unknown", "oversized", "duplicate", "late", "future", "flood", "refused",  # A message.
    "gap", "resumed", "service",
]  # fmt: skip

MAX_MESSAGE_CHARS: Final = 1_000
_LARGEST: Final = 2**62
# What both databases cast to a finite number.
_NUMBER: Final = re.compile(r"[+-]?(?:[0-9]{1,40}[.,]?|[0-9]{0,40}[.,][0-9]{1,40})(?:[eE][+-]?0?[0-9]{1,2})?")


@dataclass(frozen=True, slots=True)
class Note:
    """Something that the core never saw: a message that was not used as sent, or news of the service."""

    time_ms: int | None
    kind: NoteKind
    detail: str
    message: str = ""  # As it arrived; only its beginning is kept.
    count: int = 1  # How many like it this note stands for.
    gateway_ms: int | None = None

    def row(self) -> Row:
        detail, message = self.detail[:MAX_MESSAGE_CHARS], self.message[:MAX_MESSAGE_CHARS]
        return (self.time_ms, self.kind, detail, message, self.count, _bounded(self.gateway_ms))


def _bounded(value: int | None) -> int | None:
    """Within a 64-bit column. A reading that large is far past every threshold either way."""
    return value if value is None or -_LARGEST <= value <= _LARGEST else _LARGEST * (1 if value > 0 else -1)


def shown(reading: Reading) -> tuple[str, int]:
    """A reading as the sensor gave it, and whether that is a number."""
    raw = reading.raw
    if not raw and not reading.sensor.unit and reading.value is not None:
        raw = f"{(_bounded(reading.value) or 0) / MICRO:.12g}"
    return raw, 1 if _NUMBER.fullmatch(raw) else 0


class SensorRegister:
    """The sensors of a run, numbered as they appear, so that a reading's row stays short."""

    def __init__(self, sensors: Iterable[Sensor] = ()) -> None:
        self.sensors = list(sensors)
        self._numbers = {sensor: number for number, sensor in enumerate(self.sensors)}

    def rows(
        self,
        site: Site,
        observation: Observation,
        gateway_ms: Sequence[int | None] = (),
        position_gateway_ms: Sequence[int | None] = (),
    ) -> dict[str, list[Row]]:
        """The rows of an observation's sensors, readings and positions."""
        sensors: list[Row] = []

        def number_of(sensor: Sensor, declared: int) -> int:
            number = self._numbers.get(sensor)
            if number is None:
                number = self._numbers[sensor] = len(self.sensors)
                self.sensors.append(sensor)
                sensors.extend(sensor_rows(site, number, sensor, declared))
            return number

        for sensor in observation.sensors:
            number_of(sensor, 1)
        readings: list[Row] = [
            (
                r.time_ms,
                number_of(r.sensor, 0),
                _bounded(r.value),
                *shown(r),
                +r.late,
                sent and _bounded(sent),
            )
            for r, sent in zip(observation.readings, gateway_ms or repeat(None), strict=bool(gateway_ms))
        ]
        sent_times = position_gateway_ms or repeat(None)
        positions: list[Row] = [
            (p.time_ms, (o := p.occupant).id, p.space, +o.step_free, o.mobility, +o.tracked, _bounded(sent))
            for p, sent in zip(observation.positions, sent_times, strict=bool(position_gateway_ms))
        ]
        return {"sc_sensors": sensors, "sc_readings": readings, "sc_positions": positions}

    def learn(self, rows: Rows) -> list[Sensor]:
        """Take in the sensors that a recorded cycle introduced; give those that were declared."""
        declared = []
        for number, group in groupby(rows.get("sc_sensors", ()), key=lambda row: row[0]):
            places = list(group)
            _, name, quantity, unit, _, _, was_declared = places[0]
            sensor = Sensor(name, quantity, tuple(row[4] for row in places), unit)
            if number == len(self.sensors):
                self._numbers[sensor] = number
                self.sensors.append(sensor)
            if was_declared:
                declared.append(sensor)
        return declared

    def observation(self, time_ms: int, rows: Rows) -> Observation:
        """What the core was told in a recorded cycle."""
        declared = self.learn(rows)
        readings = tuple(
            Reading(at, self.sensors[sensor], value, raw, bool(late))
            for at, sensor, value, raw, _, late, _ in rows.get("sc_readings", ())
        )
        positions = tuple(
            Position(Occupant(name, bool(step_free), mobility, bool(tracked)), space, at)
            for at, name, space, step_free, mobility, tracked, _ in rows.get("sc_positions", ())
        )
        actions = tuple(Action(*row[:5]) for row in rows.get("sc_actions", ()))
        return Observation(time_ms, readings, positions, actions, tuple(declared))


def sensor_rows(site: Site, number: int, sensor: Sensor, declared: int) -> list[Row]:
    return [
        (number, sensor.id, sensor.quantity, sensor.unit, place, site.place(place), declared)
        for place in sensor.places
    ]
