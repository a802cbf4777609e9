"""Another program's long log: Home Assistant's, InfluxDB's, a BMS's or a fire panel's.

Its rows name a point in one column or several, and the map gives those cells joined by `/`.
"""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Final

from buildings.logs import headings
from buildings.logs.forms import Label, LogForm, Series
from buildings.logs.headings import columns_named, status_columns, take_units_row
from buildings.logs.sensor_map import MapEntry
from buildings.names import Names, fold, quoted
from buildings.tables.numbers import NUMBER
from buildings.tables.table import Table, split_heading
from buildings.tables.times import TIME_HEADINGS, find_time_column
from safecore import InputError

_MOST_PARTS: Final = 3
_MOST_LABELS: Final = 12
_INFLUX_OWN: Final = ("", "result", "table", "start", "stop")


def point_columns(table: Table, entries: dict[str, MapEntry]) -> list[int]:
    """The columns that may name a point: by their headings, or since the map holds their words."""
    named = columns_named(table, headings.POINTS)
    parts = {fold(part) for name in entries for part in (name, *name.split("/"))}
    is_influx = "_time" in table.header and "_value" in table.header
    for index, heading in enumerate(table.keys):
        cells = {row[index].strip() for _, row in table.first_rows if len(row) > index}
        is_tag = is_influx and heading not in _INFLUX_OWN
        is_free = index not in named and heading not in TIME_HEADINGS
        holds_names = any(fold(cell) in parts for cell in cells if cell and not NUMBER.fullmatch(cell))
        if is_free and heading != "value" and (is_tag or (holds_names and heading not in headings.VALUES)):
            named.append(index)
    return named[:_MOST_LABELS]


class Export(LogForm):
    def __init__(self, table: Table, points: list[int], entries: dict[str, MapEntry]) -> None:
        self.table, self._entries = table, entries
        self._mapped = Names(entries, "in the sensor map")
        self._points = points
        self._naming = sorted([*points, *columns_named(table, headings.PARTS_OF_POINTS, points)])
        self.time = find_time_column(table, taken=points)
        self.labels = [*self._naming, *columns_named(table, headings.UNITS, points)[:1]]
        fields = self._fields()
        value = columns_named(table, headings.VALUES, points)[:1]
        # With no one column of values, each row holds several measurements of one device.
        self._has_fields = not value or any(self._is_field(index) for index in fields if index != value[0])
        self.values = fields if self._has_fields else value
        if not self.values:
            raise table.error(table.header_line, "there is no column 'value'; add it to the header")
        self.statuses = dict.fromkeys(self.values, status_columns(table, [*self.values, *self.labels]))
        self.required = [*self.time.indexes, *self._naming, *self.values, self.last_filled()]
        _, self.units = take_units_row(table, self.time.index, self.values, points)
        self._fields_read: dict[str, str] = {}

    def _fields(self) -> list[int]:
        others = {*TIME_HEADINGS, *headings.COUNTERS, *headings.STATUSES} - {"t"}
        keys = enumerate(self.table.keys)
        return [
            index
            for index, name in keys
            if name not in others and index not in (*self.labels, *self.time.indexes)
        ]

    def _is_field(self, index: int) -> bool:
        ending = "/" + fold(split_heading(self.table.header[index])[0])
        return any(fold(name).endswith(ending) for name in self._entries)

    def series(self, label: Label, column: int) -> Series | None:
        name = next((name for name in self._names(label, column) if self._mapped.matches(name)), None)
        if name is None:
            return None
        entry = self._entries[self._mapped.find(name)]
        if "_field" in self.table.header:
            self._check_one_field(entry, label[self._naming.index(self.table.header.index("_field"))])
        unit = "".join(label[len(self._naming) :])
        unit = unit or split_heading(self.table.header[column])[1] or self.units.get(column, "")
        return Series(entry.in_unit(unit), entry.values, has_unit=bool(unit) or entry.unit_stated)

    def _check_one_field(self, entry: MapEntry, field: str) -> None:
        name = entry.sensor.id
        if (other := self._fields_read.setdefault(name, field)) != field:
            raise InputError(
                f"{quoted(name)} has the fields {quoted(other)} and {quoted(field)}; "
                f"name one at {entry.where}, as {quoted(f'{name}/{other}')}"
            )

    def name(self, label: Label, column: int) -> str:
        cells = [part for cell in label[: len(self._naming)] for part in _parts(cell)][:_MOST_PARTS]
        return "/".join(cells + [split_heading(self.table.header[column])[0]] * self._has_fields)

    def _names(self, label: Label, column: int) -> Iterator[str]:
        """What the map may call the point, the most exact first."""
        cells = dict(zip(self._naming, label, strict=False))
        parts = [part for cell in cells.values() for part in _parts(cell)][:_MOST_LABELS]
        groups = [group for size in range(_MOST_PARTS, 1, -1) for group in combinations(parts, size)]
        # Loop 1 and address 2 are not loop 2 and address 1, but words can come in either order.
        groups += [group[::-1] for group in groups if not any(map(str.isdigit, group))]
        groups += [(part,) for index in self._points for part in _parts(cells[index])]
        ending = f"/{split_heading(self.table.header[column])[0]}" if self._has_fields else ""
        return ("/".join(group) + ending for group in groups)


def _parts(cell: str) -> list[str]:
    """InfluxDB 1 writes all of a point's tags in one cell, as `floor=1,room=hall`."""
    return re.findall(r"[^=,]+=([^=,]+)", cell) or [cell] * bool(cell)
