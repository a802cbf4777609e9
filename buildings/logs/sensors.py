"""Sensors and readings, from the names, units and values that users give."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Final

from buildings.logs.states import ANY_OTHER, NO_VALUES, State, Values, usual_state
from buildings.logs.units import CONTACTS, FALLING, UNITS, Unit, parse_quantity, parse_unit
from buildings.names import fold, quoted
from buildings.tables.numbers import NUMBER, YES_NO
from safecore import MICRO, InputError, Reading, Sensor
from safecore.hazards.sensing import value_at
from safecore.model.observation import PointState
from safecore.model.quantities import QUANTITIES, Quantity, SensedKind

# What loggers and spreadsheets write when there is no value, and when it is off the scale.
_NO_VALUE: Final = re.compile(r"[\W_]*|#[a-z/0]+[!?]?|-(inf(inity)?|over)")
_OVER_RANGE: Final = re.compile(r"\+?(inf(inity)?|over(flow| ?range)?)")
BACNET_FAULT: Final = 3
_LARGEST: Final = Decimal(10**9)
_MOST_MICRO: Final = 10**9 * MICRO  # Far past any threshold, and within a database's integer.

Raw = str | float | Decimal | None


class UnreadableError(InputError):
    """A value that no table explains."""


def make_sensor(place: str, quantity: str, unit: str | None = None, sensor_id: str | None = None) -> Sensor:
    """A sensor in one place. Without an id it is named for its place and quantity, as `hall/smoke`."""
    measured = parse_quantity(quantity)
    return Sensor(sensor_id or f"{place}/{measured}", measured, (place,), parse_unit(measured, unit))


def make_reading(sensor: Sensor, time_ms: int, raw: Raw, values: Values = NO_VALUES) -> Reading:
    """A reading of a value in the sensor's unit, rounded toward the hazard, or of a point's state.

    None or NaN is a fault. What neither `values` nor the usual words explain is an error.

    >>> make_reading(make_sensor("hall", "smoke", "%/m"), 5_000, 20).value
    200000
    >>> make_reading(make_sensor("hall", "smoke_alarm"), 5_000, "Pre-alarm").state
    'pre_alarm'
    """
    text = "" if raw is None else f"{Decimal(raw):.30g}" if isinstance(raw, int) else str(raw).strip()
    value, state = interpret(sensor.quantity, sensor.unit, text, values)
    return Reading(time_ms, sensor, value, text, state=state)


def to_micro(quantity: Quantity, unit: str, text: str) -> int | None:
    return interpret(quantity, unit, text)[0]


def interpret(
    quantity: Quantity, unit: str, text: str, values: Values = NO_VALUES
) -> tuple[int | None, PointState]:
    """The core's value and state for a number with a decimal point, or for a word that sensors write."""
    is_contact = quantity in CONTACTS
    state = values.get(text)
    if state is None and NUMBER.fullmatch(text) and not (is_contact and values.has_numbers):
        if QUANTITIES[quantity].is_alarm and float(text) == BACNET_FAULT:
            return None, ""
        return _convert(quantity, unit, Decimal(text)), ""
    state = state or _usual_state(quantity, text) or values.get(ANY_OTHER)
    if state == "alarm":
        return (MICRO if is_contact else 0 if quantity in FALLING else _MOST_MICRO), ""
    if state == "disabled":
        return None, "disabled"
    if state is None:
        wanted = "in its table of values" if is_contact and values else "0 or 1" if is_contact else "a number"
        raise UnreadableError(
            f"{quoted(text)} is not {wanted}; for a failed sensor, leave it blank or write NaN, or say what "
            f"it means in the map's 'values' column, as {quoted(f'{text[:40]}=alarm')} or with 'fault'"
        )
    # A word cannot stand for a measurement, so it never helps to clear what one has set.
    if state in ("fault", "ignore") or not is_contact:
        return None, ""
    return 0, "pre_alarm" if state == "pre-alarm" else ""


def _usual_state(quantity: Quantity, text: str) -> State | None:
    word = fold(text)
    if _NO_VALUE.fullmatch(word):
        return "fault"
    if _OVER_RANGE.fullmatch(word):
        return "fault" if quantity in FALLING else "alarm"
    if quantity in CONTACTS and word in YES_NO and not NUMBER.fullmatch(word):
        return "alarm" if YES_NO[word] else "normal"
    state = usual_state(word)
    return None if state == "alarm" and quantity == "headcount" else state


def _convert(quantity: Quantity, unit: str, number: Decimal) -> int:
    if number.adjusted() > 9:  # Off any scale, and too long for a float.
        number = min(max(number, -_LARGEST), _LARGEST)
    to_micro = _unit(quantity, unit).to_micro
    value = -to_micro(number.copy_negate()) if quantity in FALLING else to_micro(number)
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
