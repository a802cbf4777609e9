"""What long and wide logs share: the units row, and cells that become readings."""

import re
from collections.abc import Collection, Sequence
from itertools import filterfalse, repeat
from typing import Final

from buildings.logs.sensors import to_micro
from buildings.logs.units import is_unit, possible_units
from buildings.names import fold, key, quoted
from buildings.tables.numbers import NUMBER, YES_NO, Notation
from buildings.tables.table import Table
from buildings.tables.times import TIME_HEADINGS, UNITS_MS
from safecore import MICRO, InputError, Reading, Sensor

Series = dict[Sensor, list[Reading]]

EMPTY: Final = "the log is empty: there are no readings under the header"
_WITH_UNIT: Final = re.compile(r"(.{0,40}?[0-9])\s?([^0-9\s.,].{0,20})")


def take_units_row(
    table: Table, time: int, values: Collection[int], labels: Collection[int] = ()
) -> tuple[int, dict[int, str]]:
    """Take the rest of the header, and find the units in it: FDS puts them above the names, CFAST below."""
    rows = []
    while table.first_rows and _is_heading(_cells(table.first_rows[0][1]), time, values, labels):
        rows.append(table.first_rows.pop(0))
    rows += [row for row in table.above[-1:] if len(row[1]) > max(values)]
    found = [(line, _cells(row)) for line, row in rows]
    # A row of room names may hold a C or a K too, so a row that gives the unit of time comes first.
    found.sort(key=lambda row: key(row[1].get(time, "")) not in UNITS_MS)
    for line, cells in found:
        when = key(cells.get(time, ""))
        if when in UNITS_MS or any(is_unit(cells.get(index, "")) for index in values):
            return line, cells | ({time: ""} if when.rstrip(":") in ("", "unit", "units") else {})
    return table.header_line, {}


def _cells(row: list[str]) -> dict[int, str]:
    return {index: cell.strip().strip("()[]") for index, cell in enumerate(row)}


def _is_heading(cells: dict[int, str], time: int, values: Collection[int], labels: Collection[int]) -> bool:
    """Whether a row under the header is more of it. A row of readings with a bad time is not."""
    when = cells.get(time, "")
    if key(when) in TIME_HEADINGS or key(when) in UNITS_MS:
        return True
    texts = [cells.get(index, "") for index in values]
    has_value = any(NUMBER.fullmatch(text.replace(",", ".")) or fold(text) in YES_NO for text in texts)
    is_comment = cells[0].startswith("#") and not any(texts)
    return is_comment or not (re.search("[0-9]", when) or has_value or any(map(cells.get, labels)))


class ReadingMaker:
    """Turns a table's cells into readings, converting each distinct cell once for each unit."""

    def __init__(self, table: Table, notation: Notation) -> None:
        self._table = table
        self._notation = notation
        self._known: dict[tuple[str, str], tuple[dict[str, str], dict[str, int | None]]] = {}

    def readings(
        self, sensor: Sensor, lines: Sequence[int], times: list[int], cells: list[str]
    ) -> list[Reading]:
        raws, values = self._known.setdefault((sensor.quantity, sensor.unit), ({}, {}))
        for cell in filterfalse(values.__contains__, cells):
            try:
                raws[cell], values[cell] = _value(sensor, cell, self._notation)
            except InputError as error:
                raise self._table.error(lines[cells.index(cell)], f"{quoted(sensor.id)}: {error}") from None
        return list(
            map(Reading, times, repeat(sensor), map(values.__getitem__, cells), map(raws.__getitem__, cells))
        )


def _value(sensor: Sensor, cell: str, notation: Notation) -> tuple[str, int | None]:
    raw = notation.plain(cell)
    is_number = NUMBER.fullmatch(raw)
    if not is_number and (typed := _WITH_UNIT.fullmatch(cell)) and is_unit(typed[2]):
        if sensor.unit not in possible_units(sensor.quantity, typed[2]):
            cause = f"the units disagree: {quoted(cell)} is not in {sensor.unit!r}"
            raise InputError(f"{cause}; state the sensor's unit in a 'unit' column or in the map")
        return _value(sensor, typed[1], notation)
    value = to_micro(sensor.quantity, sensor.unit, raw)
    if is_number and sensor.unit == "index" and value is not None and value > MICRO:
        raise InputError(
            f"a smoke index of {raw[:30]} is impossible, since it runs from 0 to 1; "
            "if this is a percentage, give the unit as %/m or %/ft"
        )
    return raw, value
