"""Commissioning: what a site sends, and what the service would make of it. Nothing is decided or recorded."""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Final

from audit.live.meaning import Interpreter
from audit.live.messages import RETAINED, Message, Said
from audit.live.topics import ABSENT, at_path, payload_of
from audit.stream import Event
from buildings.logs.sensor_map import MapEntry
from safecore import Building, InputError, Policy, Position, Reading, start, would_trip
from safecore.hazards.sensing import is_fault

_MOST_KEPT: Final = 50_000
_MOST_FIELDS: Final = 16
_SHOWN_CHARS: Final = 200
_MEASUREMENTS: Final = ("object.", "uplink_message.decoded_payload.")  # Where LoRaWAN servers put them.


class Survey:
    def __init__(self, building: Building, policy: Policy, sensor_map: Mapping[str, MapEntry]) -> None:
        self._state, self._map = start(building, policy), sensor_map
        self._interpreter = Interpreter(building, sensor_map)
        self.topics = self._interpreter.topics.names
        self._sensors: dict[str, str] = {}  # What each last meant.
        self._occupants: set[str] = set()
        self._unplaced: set[tuple[str, str]] = set()

    def hear(self, message: Message) -> Iterator[Event]:
        """Events for what is new: a sensor's first word or change of meaning, and what cannot be placed."""
        message = replace(message, no_actions="no action is taken while commissioning")
        for quoted, sayings in self._interpreter.read(message):
            for said in sayings:
                if not (isinstance(said.item, Reading) and said.item.late):  # A guess, which a fault follows.
                    yield from self._placed(said, quoted)
                if said.doubt and said.doubt != RETAINED:
                    yield from self._problem(quoted, said.doubt[1])

    def _placed(self, said: Said, message: Message) -> Iterator[Event]:
        item = said.item
        if isinstance(item, Position) and item.occupant.id not in self._occupants:
            if len(self._occupants) < _MOST_KEPT:
                self._occupants.add(item.occupant.id)
                yield {"event": "seen", "occupant": item.occupant.id, "space": item.space}
        elif isinstance(item, Reading):
            sensor, means = item.sensor, self._meaning(item)
            if self._sensors.get(sensor.id) != means:
                self._sensors[sensor.id] = means
                about = {"sensor": sensor.id, "quantity": sensor.quantity, "spaces": list(sensor.places)}
                yield {"event": "heard", **about, "raw": item.raw, "unit": sensor.unit, "means": means}
            entry = self._map.get(sensor.id)
            timed = entry and entry.time_path and entry.topic == message.topic and not said.doubt
            if entry and timed and at_path(payload_of(message.body), entry.time_path) is ABSENT:
                yield from self._problem(message, f"the message has no time at {entry.time_path!r}")

    def _meaning(self, reading: Reading) -> str:
        if reading.state:
            return reading.state.replace("_", "-")
        return "fault" if is_fault(reading) else "alarm" if would_trip(self._state, reading) else "normal"

    def _problem(self, message: Message, detail: str) -> Iterator[Event]:
        if (message.topic, detail) not in self._unplaced and len(self._unplaced) < _MOST_KEPT:
            self._unplaced.add((message.topic, detail))
            shown = message.body[:_SHOWN_CHARS].decode(errors="replace").strip()
            about = {"topic": message.topic or None, "detail": detail, "message": shown}
            yield {"event": "unplaced", **about, "paths": _paths(message.body) if message.topic else {}}

    def summary(self) -> Event:
        return {
            "event": "summary",
            "heard": len(self._sensors),
            "failed": sorted(name for name, means in self._sensors.items() if means in ("fault", "disabled")),
            "unheard": sorted(self._map.keys() - self._sensors.keys()),
            "unplaced": len(self._unplaced),
        }


def _paths(body: bytes) -> dict[str, Any]:
    """Some plain values of a payload, each under the path that a map would give for it."""
    leaves: list[tuple[str, Any]] = []
    with suppress(InputError):
        pending = deque([("", payload_of(body))])
        while pending:
            path, value = pending.popleft()
            if len(path) > _SHOWN_CHARS:
                continue
            if isinstance(value, list):
                pending.extend((f"{path}[{index}]", part) for index, part in enumerate(value))
            elif isinstance(value, dict):
                pending.extend((path + _step(name, first=not path), part) for name, part in value.items())
            elif path:
                leaves.append((_storable(path), _storable(value) if isinstance(value, str) else value))
    leaves.sort(key=lambda leaf: not leaf[0].startswith(_MEASUREMENTS))
    return dict(leaves[:_MOST_FIELDS])


def _step(name: str, first: bool) -> str:
    return f"['{name}']" if set(name) & set(".[]") else name if first else f".{name}"


def _storable(text: str) -> str:
    return text[:_SHOWN_CHARS].encode(errors="replace").decode()
