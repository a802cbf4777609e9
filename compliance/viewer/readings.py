"""Each sensor's readings for the viewer: every one with its own time, unless they are too many for a page."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from math import nan
from typing import Any, Final

import numpy as np
import orjson
from numpy.typing import NDArray

from audit import Record
from audit.read.rows import ReadingRow
from buildings import threshold_in_unit
from compliance.naming import measure, quantity_name, unit_suffix
from compliance.screen import packed
from compliance.screen.plan import DrawnPlan, Json
from safecore import MICRO, Sensor, Thresholds
from safecore.hazards.coverage import thresholds_by_place
from safecore.hazards.sensing import on_and_off, value_at
from safecore.model.quantities import QUANTITIES

MOST_READINGS: Final = 2_500_000
_NEAR_MS: Final = 600_000  # Within this of an event, readings are kept `_DENSER` times as closely.
_DENSER: Final = 64
# The readings, in °C and smoke index, between which a space goes from no colour to its full colour.
_SHADES: Final = {"temperature": (25.0, 250.0), "smoke": (0.0, 0.6)}
_SHADE_STEPS: Final = 20


class _Log:
    """One sensor's readings, as columns. A word in place of a number is known by its number, from 1."""

    def __init__(self, sensor: Sensor) -> None:
        self.meaning = QUANTITIES[sensor.quantity]
        self.times_ms, self.values, self.standard, self.words = array("q"), array("d"), array("f"), array("I")
        self.thinned = False

    def word_for(self, row: ReadingRow) -> str | None:
        standard = row.standard_value
        if row.state:
            return row.state.replace("_", "-")
        if standard is None or standard < self.meaning.lowest / MICRO:
            return f"fault ({row.raw})" if row.raw else "fault"
        if self.meaning.is_contact:
            return "normal" if standard <= 0 else "alarm" if self.meaning.is_alarm else "on"
        return f"{row.raw} (off its scale)" if row.value is None else None

    def keep(self, indices: NDArray[np.intp]) -> None:
        self.thinned |= len(indices) < len(self.times_ms)
        for column in (self.times_ms, self.values, self.standard, self.words):
            kept = np.array(column)[indices].tobytes()
            del column[:]
            column.frombytes(kept)

    def thin(self, gap_ms: int, events_ms: NDArray[np.int64]) -> None:
        """Keep the last reading of each span of `gap_ms`."""
        times = np.array(self.times_ms)
        near = np.searchsorted(events_ms, times + _NEAR_MS) > np.searchsorted(events_ms, times - _NEAR_MS)
        spans = np.where(near, times * _DENSER // gap_ms, times // gap_ms * _DENSER)
        self.keep(np.flatnonzero(np.diff(spans, append=spans[-1:] + 1)))


def read_sensors(record: Record, plan: DrawnPlan, events_s: Iterable[float]) -> list[Json]:
    """By id. Late readings are left out, since they are not what the sensor then showed."""
    events_ms = np.array(sorted(round(time_s * 1000) for time_s in events_s), np.int64)
    logs = {(s.id, record.site.place(s.places[0])): _Log(s) for s in record.sensors}
    words: dict[str | None, int] = {None: 0}
    count, gap_ms = 0, 1_000
    for row in record.readings():
        if row.late or (log := logs.get((row.sensor, row.space))) is None:
            continue
        word = log.word_for(row)
        log.times_ms.append(round(row.time_s * 1000))
        log.values.append(0 if word or row.value is None else row.value)
        log.standard.append(nan if row.standard_value is None else row.standard_value)
        log.words.append(words.setdefault(word, len(words)))
        count += 1
        if count > MOST_READINGS:
            count, gap_ms = _thin(list(logs.values()), gap_ms, events_ms)

    health = defaultdict(list)
    for change in record.health():
        health[change.sensor].append([change.time_s, change.health])
    by_place, spellings = thresholds_by_place(record.site, record.policy), list(words)
    described = []
    for sensor in sorted(record.sensors, key=lambda sensor: sensor.id):
        places = list(dict.fromkeys(map(record.site.place, sensor.places)))
        thresholds = [by_place.get(place, record.policy.thresholds) for place in places]
        described.append(
            {
                "id": sensor.id,
                "quantity": quantity_name(sensor.quantity, sensor.unit),
                "unit": unit_suffix(sensor.unit),
                "places": list(map(plan.place, places)),
                "thresholds": [_warning_and_closing(sensor, levels) for levels in thresholds],
                "health": health[sensor.id],
            }
            | _columns(logs.pop((sensor.id, places[0])), sensor, spellings)
        )
    return described


def _thin(logs: list[_Log], gap_ms: int, events_ms: NDArray[np.int64]) -> tuple[int, int]:
    """Widen the gap until half the room is free. Gives the readings left, and the gap."""
    while True:
        for log in logs:
            log.thin(gap_ms, events_ms)
        if (count := sum(len(log.times_ms) for log in logs)) <= MOST_READINGS // 2 + 4 * len(logs):
            return count, gap_ms
        gap_ms *= 2


def _columns(log: _Log, sensor: Sensor, spellings: list[str | None]) -> Json:
    log.keep(np.argsort(log.times_ms, kind="stable"))
    times_ms, values, words = np.array(log.times_ms), np.array(log.values), np.array(log.words)
    gaps = np.diff(times_ms, prepend=0)
    gap_starts, value_starts = _changes(gaps), np.union1d(_changes(values), _changes(words))
    pairs = zip(words[value_starts].tolist(), values[value_starts].tolist(), strict=True)
    columns = {
        "thinned": log.thinned,
        "gaps": _runs(gaps[gap_starts].tolist(), gap_starts, len(gaps)),
        "values": _runs([spellings[word] or value for word, value in pairs], value_starts, len(values)),
    }
    if sensor.quantity not in _SHADES:
        return columns
    low, high = _SHADES[sensor.quantity]
    share = np.clip((np.nan_to_num(np.array(log.standard, float)) - low) / (high - low), 0, 1)
    shades = np.round(np.sqrt(share) * _SHADE_STEPS) / _SHADE_STEPS
    starts = _changes(shades)
    shading = {
        "of": sensor.quantity,
        "times": (times_ms[starts] / 1000).tolist(),
        "shades": shades[starts].tolist(),
    }
    return columns | {"shading": packed(shading)}


def _changes(values: NDArray[Any]) -> NDArray[np.intp]:
    return np.flatnonzero(np.diff(values.astype(float), prepend=np.inf))


def _runs(items: list[Any], starts: NDArray[np.intp], length: int) -> orjson.Fragment:
    """Each item, and how often it repeats."""
    return packed([items, np.diff(starts, append=length).tolist()])


def _warning_and_closing(sensor: Sensor, thresholds: Thresholds) -> list[str]:
    """The least readings that put a place in warning, and that close it. Contacts and counters have none."""
    meaning = QUANTITIES[sensor.quantity]
    if meaning.is_contact or not meaning.watches:
        return ["", ""]
    found = []
    for which in (1, 0):  # Off, and then on.
        risks = {kind: on_and_off(thresholds, kind)[which] for kind, _ in meaning.weights}
        _, kind = min(
            (meaning.level(value_at(sensor.quantity, k, risk) or 0), k) for k, risk in risks.items()
        )
        found.append(measure(threshold_in_unit(sensor, kind, risks[kind]), sensor.unit))
    return found
