"""Sensors in modelled air: what each would read, and when one counts as a detection."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from math import inf
from typing import Final

import numpy as np

from safecore import MICRO, Building, Reading, Sensor
from safecore.hazards.sensing import is_fault
from safecore.model.quantities import QUANTITIES, Quantity
from sim.fire.air import CLEAN, MEASURED, Air, to_reading
from sim.fire.truth import Fire
from sim.topology import Floats, Ints, Topology

USUAL: Final[tuple[Quantity, ...]] = ("smoke", "temperature")
ASSUMED: Final = (
    "The scenario places no sensors, so a smoke and a heat sensor are assumed under the ceiling of every "
    "space. Give its 'map' or 'detectors'."
)
# What sets off each kind of alarm.
SOUNDED_BY: Final = {
    "smoke_alarm": "smoke",
    "heat_alarm": "temperature",
    "fire_alarm": "temperature",
    "co_alarm": "co",
}
# What each kind of sensor resolves, in millionths.
_STEPS: Final = {
    "temperature": MICRO // 2,
    "smoke": 2_000,
    "co": MICRO,
    "co2": 20 * MICRO,
    "hcn": MICRO // 2,
    "o2": MICRO // 10,
}
MODELLED: Final = frozenset((*_STEPS, *SOUNDED_BY, "sprinkler_flow"))


def detects(reading: Reading) -> bool:
    """Whether it is at the level at which a detector of its kind sounds. No policy moves that level."""
    meaning = QUANTITIES[reading.sensor.quantity]
    if meaning.detects_at is None or reading.value is None or is_fault(reading):
        return False
    return meaning.level(reading.value) >= meaning.detects_at


def detectors_in(
    places: Iterable[str], quantities: Iterable[Quantity] = USUAL, height_mm: int | None = None
) -> tuple[Sensor, ...]:
    """A sensor of each quantity in each whole space. No height is under the ceiling."""
    level = "" if height_mm is None else f" at {height_mm / 1000:g} m"
    return tuple(
        Sensor(
            f"{place}:modelled {quantity}{level}",
            quantity,
            (place,),
            QUANTITIES[quantity].unit,
            None,
            height_mm,
        )
        for quantity, place in sorted((quantity, place) for place in places for quantity in quantities)
    )


def whole_spaces(building: Building) -> list[str]:
    return sorted({space.whole for space in building.spaces})


def sensors_of(fire: Fire, building: Building) -> tuple[Sensor, ...]:
    """The sensors in a modelled fire: those stated, or else those assumed."""
    if fire.sensors is None and fire.model is not None:
        return detectors_in(whole_spaces(building))
    return fire.sensors or ()


@dataclass(frozen=True, slots=True, eq=False)
class Installed:
    sensors: tuple[Sensor, ...]
    notes: tuple[str, ...]
    step_s: float
    at_rest: Ints  # By sensor.
    stirred: Ints  # The sensors that the fire reaches, which are the columns of the next.
    rows: Ints

    def values(self, time_s: float) -> Ints:
        values = self.at_rest.copy()
        values[self.stirred] = self.rows[min(max(int(time_s / self.step_s), 0), len(self.rows) - 1)]
        return values


@lru_cache(maxsize=8)
def installed(fire: Fire, topology: Topology) -> Installed:
    air, nothing = fire.air(), np.zeros(0, np.int64)
    if air is None:
        return Installed((), (), 1, nothing, nothing, nothing[None])
    stated = sensors_of(fire, topology.site.building)
    notes = [ASSUMED] * (fire.sensors is None)
    if unused := sorted({sensor.quantity for sensor in stated} - MODELLED):
        notes.append(f"The map's sensors of {', '.join(unused)} are not modelled, and are left out.")
    compartments, sensors, columns = air.compartments(), list[Sensor](), {}
    for sensor in (each for each in stated if each.quantity in MODELLED):
        sensor = replace(sensor, unit=QUANTITIES[sensor.quantity].unit)
        places = [place for name in sensor.places for place in _spaces_at(name, topology)]
        if reached := [number for place in places for number in compartments.get(place, ())]:
            columns[len(sensors)] = _series(sensor, air, reached)
        sensors.append(sensor)
    clean = {name: _resolved(name, to_reading(column, CLEAN)) for name, column in MEASURED.items()}
    at_rest = np.array([clean.get(sensor.quantity, 0) for sensor in sensors], np.int64)
    rows = np.array(list(columns.values()), np.int64).reshape(len(columns), len(air.layer_m)).T
    return Installed(
        tuple(sensors), tuple(notes), air.step_s, at_rest, np.array(list(columns), np.int64), rows
    )


def _spaces_at(name: str, topology: Topology) -> list[str]:
    """A sensor on a link has the air of both sides."""
    place = topology.site.place(name)
    return [topology.places[topology.head[arc]] for arc in topology.arcs_of.get(place, ())] or [place]


def _resolved(quantity: Quantity, micro: Floats) -> Floats:
    return np.round(micro / _STEPS[quantity]) * _STEPS[quantity]


def _series(sensor: Sensor, air: Air, compartments: list[int]) -> Floats:
    if sensor.quantity == "sprinkler_flow":
        opened_s = min(air.sprinkled_s.get(air.places[number], inf) for number in compartments)
        return np.where(np.arange(len(air.layer_m)) * air.step_s >= opened_s, float(MICRO), 0.0)
    quantity = SOUNDED_BY.get(sensor.quantity, sensor.quantity)
    around = air.at(compartments, None if sensor.height_mm is None else sensor.height_mm / 1000)
    values = _resolved(quantity, to_reading(MEASURED[quantity], around))
    if quantity == sensor.quantity:
        return values
    return np.maximum.accumulate(values >= (QUANTITIES[quantity].detects_at or 0)) * float(MICRO)
