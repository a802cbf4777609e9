"""What a known sensor sent, as readings. It is always at least one: a reading, an alarm or a fault."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Final

from audit.live.messages import Doubt, as_doubt, checked_text
from buildings.logs.sensors import make_reading
from buildings.logs.states import NO_VALUES, Values
from buildings.logs.units import CONTACTS, UNITS, possible_units
from buildings.tables.numbers import NUMBER, YES_NO
from safecore import MICRO, InputError, Reading, Sensor

_NUMBER_FIRST: Final = re.compile(r"([-+]?[0-9][0-9.,]*)\s*(.*)")
_DECIMAL_COMMA: Final = re.compile(r"[-+]?(?:0,[0-9]+|[0-9]+,(?![0-9]{3}$)[0-9]+)")
_GROUPED: Final = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:[.,][0-9]{3})+(?:[.,][0-9]+)?")
_MOST_GUESSES: Final = 8
_AS_NUMBERS: Final = {"false": "0", "true": "1"}  # So that the record has a value to plot.


def read_value(
    sensor: Sensor, value: object, unit: str, table: Values = NO_VALUES
) -> tuple[list[Reading], Doubt | None]:
    """The reading of a JSON value. If it cannot be read, what `guess_value` makes of it."""
    try:
        return [_reading(sensor, _text(value), unit, table)], None
    except InputError as error:
        doubt = as_doubt(error)
    if isinstance(value, str) and (found := _NUMBER_FIRST.fullmatch(value.strip())):
        number, suffix = found.groups()
        number = number.replace(",", ".") if _DECIMAL_COMMA.fullmatch(number) else number
        units = possible_units(sensor.quantity, suffix) if suffix else [unit]
        if NUMBER.fullmatch(number) and (unit in units or len(units) == 1):
            with suppress(InputError):
                return [_reading(sensor, number, unit if unit in units else units[0], table)], None
    return guess_value(sensor, [value], [unit], table), failed(doubt)


def guess_value(
    sensor: Sensor, values: Sequence[object], units: Sequence[str], table: Values = NO_VALUES
) -> list[Reading]:
    """Each thing that may have been meant, as a late reading, which can only raise; and then a fault."""
    guesses: dict[int | None, Reading] = {}
    texts = list(dict.fromkeys(text for value in values for text in _spellings(value)))
    # A measurement that says `true` or `on` is most likely an alarm that is mapped wrongly.
    says_on = sensor.quantity not in CONTACTS and any(
        text.isalpha() and YES_NO.get(text.lower()) for text in texts
    )
    for text in [*texts, *["alarm"] * says_on]:
        for unit in units:
            with suppress(InputError):
                reading = _reading(sensor, text, unit, table)
                guesses.setdefault(reading.value, replace(reading, late=True))
    ordered = [guesses[value] for value in sorted(value for value in guesses if value is not None)]
    if len(ordered) > _MOST_GUESSES:  # The worst is the least or the greatest.
        ordered = [ordered[0], ordered[-1]]
    return [*ordered, Reading(0, sensor, None, texts[0] if texts else "")]


def failed(doubt: Doubt) -> Doubt:
    return doubt[0], f"{doubt[1]}; the sensor counts as failed, and any alarm that it may mean is raised"


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else checked_text(value, "value")


def _spellings(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = value.get("value")
    for one in value if isinstance(value, list) else [value]:
        with suppress(InputError):
            yield (text := _text(one))
            if found := _NUMBER_FIRST.fullmatch(text):
                yield found[1].replace(",", ".")
                if "," in found[1] and _GROUPED.fullmatch(found[1]):
                    yield found[1].replace(",", "")
                    yield found[1].replace(".", "").replace(",", ".")


def _reading(sensor: Sensor, text: str, unit: str, table: Values) -> Reading:
    if text in _AS_NUMBERS and sensor.quantity in CONTACTS:  # In a panel's table, 1 may not be `true`.
        return replace(make_reading(sensor, 0, text, table), raw=_AS_NUMBERS[text])
    if text in _AS_NUMBERS and unit == "index":
        text = _AS_NUMBERS[text]
    if unit == sensor.unit or not NUMBER.fullmatch(text):
        return make_reading(sensor, 0, text, table)
    value = make_reading(replace(sensor, unit=unit), 0, text, table).value
    if value is None:
        return Reading(0, sensor, None, text)
    return Reading(0, sensor, value, f"{UNITS[sensor.quantity][sensor.unit].from_base(value / MICRO):.9g}")
