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
from safecore.model.quantities import QUANTITIES

_MOST_PARTS: Final = 3
_MOST_LABELS: Final = 12
_PADDING: Final = re.compile(r"(?<![^/ ])0+(?=[0-9]+(/|$))")
_HOME_ASSISTANT: Final = ["entityid", "state", "lastchanged"]
_INFLUX_OWN: Final = ("", "result", "table", "start", "stop")


def point_columns(table: Table, entries: dict[str, MapEntry]) -> list[int]:
    """The columns that may name a point: by their headings, or since the map holds their words."""
    named = columns_named(table, headings.POINTS)
    parts = {fold(part) for name in entries for part in (name, *name.split("/"))}
    is_influx = "_time" in table.header and "_value" in table.header
    for index, heading in enumerate(table.keys):
        cells = {row[index].strip() for _, row in table.first_rows if len(row) > index} - {
            table.header[index]
        }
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
        self.required = [*self.time.indexes, *self._naming, *self.values]
        if table.keys[:3] != _HOME_ASSISTANT:  # Which gives only a thermostat's rows the later cells.
            self.required.append(self.last_filled())
        _, self.units = take_units_row(table, self.time.index, self.values, points)
        self._seen: dict[
            tuple[str, int], str
        ] = {}  # Each sensor's cell in the columns that its name leaves out.
        self._numbered: dict[str, str] = {}  # The headings under which a number was a name in the map.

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
        cells = dict(zip(self._naming, label, strict=False))
        mapped = ((name, used) for name, used in self._names(cells, column) if self._mapped.matches(name))
        name, used = next(mapped, ("", set[int]()))
        if not used:
            return None
        entry = self._entries[self._mapped.find(name)]
        self._check_bare_numbers(cells)
        unit = "".join(label[len(self._naming) :])
        unit = unit or split_heading(self.table.header[column])[1] or self.units.get(column, "")
        has_unit, member = bool(unit) or entry.unit_stated, self._member(entry, cells, used)
        return Series(entry.in_unit(unit), entry.values, has_unit=has_unit, member=member)

    def _member(self, entry: MapEntry, cells: dict[int, str], used: set[int]) -> str:
        """Which device of a zone the row is of. Any other name in the map must fit only one device."""
        keys = self.table.keys
        named_by = {keys[index] for index in used}
        is_device, is_area = (not named_by.isdisjoint(kind) for kind in (headings.DEVICES, headings.AREAS))
        telling = {"field", *headings.PARTS_OF_POINTS}
        if not is_device:
            telling.update(headings.DEVICES, () if is_area else headings.AREAS)
        rest = {i: cell for i, cell in cells.items() if cell and keys[i] in telling and i not in used}
        name, member = entry.sensor.id, ""
        if is_area and not is_device and QUANTITIES[entry.sensor.quantity].is_alarm:
            member = "/".join(rest.values()) if any(keys[i] in headings.DEVICES for i in rest) else ""
            rest = {index: cell for index, cell in rest.items() if keys[index] == "field"}
        for index, cell in rest.items():
            if fold(other := self._seen.setdefault((name, index), cell)) != fold(cell):
                exact = f"{other}/{name}" if index < min(used) else f"{name}/{other}"
                raise InputError(
                    f"{quoted(name)} has the {keys[index].rstrip('s')}s {quoted(other)} and {quoted(cell)}; "
                    f"name one at {entry.where}, as {quoted(exact)}"
                )
        return member

    def _check_bare_numbers(self, cells: dict[int, str]) -> None:
        """Zone 2 is not address 2."""
        for index in self._points:
            if cells[index].isdigit() and any(map(self._mapped.matches, _spellings(cells[index]))):
                self._numbered.setdefault(self.table.header[index], cells[index])
        if len(self._numbered) > 1:
            (one, number), (other, _), *_ = self._numbered.items()
            raise InputError(
                f"the map's numbers could be those of {quoted(one)} or of {quoted(other)}; "
                f"put the heading before each, as {quoted(f'{one} {number}')}"
            )

    def name(self, label: Label, column: int) -> str:
        cells = [part for cell in label[: len(self._naming)] for part in _parts(cell)][:_MOST_PARTS]
        return "/".join(cells + [split_heading(self.table.header[column])[0]] * self._has_fields)

    def _names(self, cells: dict[int, str], column: int) -> Iterator[tuple[str, set[int]]]:
        """What the map may call the point, the most exact first, each with the columns that it is from."""
        parts = [(index, part) for index, cell in cells.items() for part in _parts(cell)][:_MOST_LABELS]
        groups = [group for size in range(_MOST_PARTS, 1, -1) for group in combinations(parts, size)]
        # Loop 1 and address 2 are not loop 2 and address 1, but words can come in either order.
        groups += [group[::-1] for group in groups if not any(part.isdigit() for _, part in group)]
        for index in self._points:
            groups += [((index, part),) for part in _parts(cells[index])]
            if cells[index].isdigit():
                groups.append(((index, f"{self.table.header[index]} {cells[index]}"),))
        ending = f"/{split_heading(self.table.header[column])[0]}" if self._has_fields else ""
        for group in groups:
            for name in _spellings("/".join(part for _, part in group)):
                yield name + ending, {index for index, _ in group}


def _spellings(name: str) -> tuple[str, str]:
    """Panels pad their numbers with noughts, which a spreadsheet drops from the map."""
    return name, _PADDING.sub("", name)


def _parts(cell: str) -> list[str]:
    """InfluxDB 1 writes all of a point's tags in one cell, as `floor=1,room=hall`."""
    return re.findall(r"[^=,]+=([^=,]+)", cell) or [cell] * bool(cell)
