"""A fire panel's event log: the rows that are of the panel itself, and what its resets do."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Final

from buildings.logs.sensor_map import MapEntry
from buildings.logs.states import State, Values, usual_state
from buildings.logs.units import CONTACTS
from buildings.tables.numbers import NUMBER
from safecore import Action, Reading, Sensor

_PANEL: Final = re.compile(r"panel|system|\b(cie|facp|all)\b", re.IGNORECASE)
_NOBODY: Final = "the fire panel"


@dataclass(frozen=True, slots=True)
class Reset:
    time_ms: int
    points: Collection[Sensor] | None  # Those that it returns to normal; None until the whole log is read.
    places: tuple[str, ...]  # A reset of the whole panel has none.
    operator: str
    reason: str

    def actions(self) -> list[Action]:
        who = self.operator or _NOBODY
        return [Action(self.time_ms, "reset", place, who, self.reason) for place in self.places or ("",)]


def shared_words(entries: Collection[MapEntry]) -> Values:
    """The words of the map that hold for a whole log. A number may be a measurement, if any is mapped."""
    all_points = all(entry.sensor.quantity in CONTACTS for entry in entries)
    pairs = {pair for values in {entry.values for entry in entries} for pair in values.pairs}
    return Values(tuple(sorted(pair for pair in pairs if all_points or not NUMBER.fullmatch(pair[0]))))


def panel_events(cells: Iterable[str], words: Values) -> dict[str, State]:
    """The cells that tell of a reset, or of nothing that bears on a point."""
    candidates = set(cells) if words.has_numbers else {cell for cell in set(cells) if cell[:1].isalpha()}
    states = {cell: words.get(cell) or usual_state(cell) for cell in candidates}
    return {cell: state for cell, state in states.items() if state == "reset" or state == "ignore"}


def is_of_the_panel(label: Collection[str], event: str) -> bool:
    """Whether a row names no point, or says that it is of the whole panel."""
    return not any(cell.strip("-0 ") for cell in label) or any(map(_PANEL.search, (event, *label)))


def followed(
    batches: Iterable[Iterable[tuple[Reading, str]]], resets: Iterable[Reset]
) -> Iterator[list[Reading]]:
    """Readings, each given with its device if it is of a zone, as the panel's states.

    A zone is in alarm while any of its devices is. A reset returns points to normal, though few panels log
    that; one that is still in alarm is logged again.
    """
    due = deque(resets)
    raised: dict[Sensor, dict[str, int]] = {}  # The devices in pre-alarm, at 0, or in alarm.

    def restored(until_ms: int | None) -> Iterator[Reading]:
        while due and (until_ms is None or due[0].time_ms <= until_ms):
            reset = due.popleft()
            for sensor in [sensor for sensor in raised if sensor in (reset.points or ())]:
                del raised[sensor]
                yield Reading(reset.time_ms, sensor, 0, "reset")

    for batch in batches:
        readings: list[Reading] = []
        for reading, member in batch:
            readings += restored(reading.time_ms)
            devices = raised.pop(reading.sensor, {})
            devices = {other: level for other, level in devices.items() if member not in ("", other)}
            is_raised = reading.state == "pre_alarm" or (reading.value or 0) > 0
            level = min(reading.value or 0, 1) if is_raised else -1
            if level >= max(devices.values(), default=-1):
                readings.append(reading)
            if is_raised:
                devices[member] = level
            if devices:
                raised[reading.sensor] = devices
        yield readings
    if last := list(restored(None)):
        yield last
