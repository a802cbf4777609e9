"""Each sensor's readings as arrays, with the value at which it sets a hazard."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.typing import NDArray

from audit import Record
from buildings import threshold_in_unit
from safecore import MICRO, Sensor, Thresholds
from safecore.hazards.coverage import thresholds_by_place
from safecore.hazards.sensing import on_and_off
from safecore.model.quantities import QUANTITIES

Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Limit:
    on: float  # In the sensor's unit.
    standard_on: float  # In °C, smoke index or ppm.


@dataclass(frozen=True, slots=True)
class Series:
    sensor: Sensor
    places: tuple[str, ...]
    limit: Limit | None  # Contacts and counters have none.
    cycles: Floats
    times: Floats
    values: Floats  # In the sensor's unit; NaN is a fault, or a word in place of a number.
    standard: Floats  # In °C, smoke index or ppm; NaN is a fault.

    def shares(self) -> Floats:
        """Each reading as a share of the limit. It is 0 for a fault, or where there is no limit."""
        if self.limit is None:
            return np.zeros_like(self.standard)
        clean = (QUANTITIES[self.sensor.quantity].falls_from or 0) / MICRO
        return np.nan_to_num((self.standard - clean) / (self.limit.standard_on - clean))

    def first_at_limit(self) -> int | None:
        reached = np.flatnonzero(self.shares() >= 1)
        return int(reached[0]) if len(reached) else None


def read_series(record: Record) -> list[Series]:
    """By sensor id. Late readings are left out, since they are not what the sensor then showed."""
    sensors = sorted(record.sensors, key=lambda sensor: sensor.id)
    places = {s.id: tuple(dict.fromkeys(map(record.site.place, s.places))) for s in sensors}
    rows = {(sensor.id, places[sensor.id][0]): array("d") for sensor in sensors}
    for row in record.readings():
        if not row.late and (kept := rows.get((row.sensor, row.space))) is not None:
            value, standard = row.value, row.standard_value
            kept.extend(
                (
                    row.cycle,
                    row.time_s,
                    nan if value is None else value,
                    nan if standard is None else standard,
                )
            )

    by_place = thresholds_by_place(record.site, record.policy)
    found = []
    for sensor in sensors:
        table = np.array(rows.pop((sensor.id, places[sensor.id][0]))).reshape(-1, 4)
        table = table[np.lexsort((table[:, 1], table[:, 0]))]
        meaning = QUANTITIES[sensor.quantity]
        table[~(table[:, 3] >= meaning.lowest / MICRO), 2:] = nan
        thresholds = [by_place.get(place, record.policy.thresholds) for place in places[sensor.id]]
        limit = limit_of(sensor, thresholds) if meaning.watches and not meaning.is_contact else None
        found.append(Series(sensor, places[sensor.id], limit, *table.T))
    return found


def limit_of(sensor: Sensor, thresholds: Iterable[Thresholds]) -> Limit:
    """The least reading that sets fire or smoke under any of the thresholds."""
    meaning = QUANTITIES[sensor.quantity]
    standard = Sensor(sensor.id, sensor.quantity, sensor.places)
    limits = (
        Limit(threshold_in_unit(sensor, kind, on), threshold_in_unit(standard, kind, on))
        for levels in thresholds
        for kind, _ in meaning.weights
        for on in on_and_off(levels, kind)[:1]
    )
    return min(limits, key=lambda limit: meaning.level(round(limit.standard_on * MICRO)))
