"""Sensors and readings, from the names, units and values that users give."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Final

from buildings.logs.units import CONTACTS, UNITS, Unit, parse_quantity, parse_unit
from buildings.names import fold, quoted
from buildings.tables.numbers import NUMBER, YES_NO
from safecore import MICRO, InputError, Reading, Sensor
from safecore.hazards.sensing import value_at
from safecore.model.quantities import Quantity, SensedKind

# What loggers and spreadsheets write when there is no value, and when it is off the scale.
_FAULT: Final = re.compile(r"|-+|[-+]?nan|n/?a|null|none|err(or)?|fault|#[a-z/0]+[!?]?|-(inf(inity)?|over)")
_OVER_RANGE: Final = re.compile(r"\+?(inf(inity)?|over(flow| ?range)?)")
_LARGEST: Final = Decimal(10**9)
_MOST_MICRO: Final = 10**9 * MICRO  # Far past any threshold, and within a database's integer.

Raw = str | float | Decimal | None


def make_sensor(place: str, quantity: str, unit: str | None = None, sensor_id: str | None = None) -> Sensor:
    """A sensor in one place. Without an id it is named for its place and quantity, as `hall/smoke`."""
    measured = parse_quantity(quantity)
    return Sensor(sensor_id or f"{place}/{measured}", measured, (place,), parse_unit(measured, unit))


def make_reading(sensor: Sensor, time_ms: int, raw: Raw) -> Reading:
    """A reading of a value in the sensor's unit, rounded toward the hazard. None or NaN is a fault.

    >>> make_reading(make_sensor("hall", "smoke", "%/m"), 5_000, 20).value
    200000
    """
    text = "" if raw is None else f"{Decimal(raw):.30g}" if isinstance(raw, int) else str(raw).strip()
    return Reading(time_ms, sensor, to_micro(sensor.quantity, sensor.unit, text), text)


def to_micro(quantity: Quantity, unit: str, text: str) -> int | None:
    """The core's value for a number with a decimal point, or for a word that sensors write."""
    if NUMBER.fullmatch(text):
        number = Decimal(text)
    elif _FAULT.fullmatch(word := fold(text)):
        return None
    elif _OVER_RANGE.fullmatch(word):
        number = _LARGEST
    elif quantity in CONTACTS and word in YES_NO:
        number = Decimal(YES_NO[word])
    else:
        wanted = "0 or 1" if quantity in CONTACTS else "a number"
        raise InputError(f"{quoted(text)} is not {wanted}; for a failed sensor, leave it blank or write NaN")
    if number.adjusted() > 9:  # Off any scale, and too long for a float.
        number = min(max(number, -_LARGEST), _LARGEST)
    value = _unit(quantity, unit).to_micro(number)
    return value if -_MOST_MICRO < value < _MOST_MICRO else _MOST_MICRO if value > 0 else -_MOST_MICRO


@lru_cache(maxsize=256)
def _unit(quantity: Quantity, name: str) -> Unit:
    return UNITS[quantity][parse_unit(quantity, name)]


def threshold_in_unit(sensor: Sensor, kind: SensedKind, threshold_micro: int) -> float:
    """What the sensor reads when its `fire` or `smoke` risk is at a threshold. A contact reads 1.

    >>> round(threshold_in_unit(make_sensor("hall", "temperature"), "fire", 140_000), 1)
    58.9
    """
    value = value_at(sensor.quantity, kind, threshold_micro)
    if value is None or sensor.quantity in CONTACTS:
        return 1.0
    return _unit(sensor.quantity, sensor.unit).from_base(value / MICRO)
