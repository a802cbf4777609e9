"""A log with a column for each sensor, as data loggers, FDS and CFAST write it."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Final

from buildings.logs import headings
from buildings.logs.forms import Label, LogForm, Series
from buildings.logs.headings import POINTS, STATUSES, columns_named, status_columns, take_units_row
from buildings.logs.sensor_map import MapEntry
from buildings.logs.units import CONTACTS, UNITS, is_stated, is_unit
from buildings.names import Names, quoted
from buildings.tables.numbers import NUMBER
from buildings.tables.table import Table, split_heading
from buildings.tables.times import find_time_column
from safecore import Building, InputError, Sensor

_FDS_VISIBILITY_M: Final = 30  # Its default MAXIMUM_VISIBILITY.
_STATUS_OF: Final = re.compile(rf"(.+?)\W*(?:{'|'.join(STATUSES)})")


class WideLog(LogForm):
    def __init__(self, table: Table, columns: dict[int, MapEntry], building: Building) -> None:
        self.table, self.columns, self.labels = table, columns, []
        self.time = find_time_column(table, taken=columns)
        self.values = sorted(columns, key=lambda index: columns[index].sensor.id)
        self.required = [*self.time.indexes, *columns, self.last_filled()]
        self.statuses = self._statuses()
        units_line, self.units = take_units_row(table, self.time.index, columns)
        self._sensors = {
            index: _with_unit(table, entry, table.header[index], units_line, self.units.get(index, ""))
            for index, entry in columns.items()
        }
        self._clear_from: dict[int, float] = {}
        for index in columns if units_line < table.header_line else ():
            self._learn_from_clean_air(index)
        self._check_one_device(building)
        # A column of rooms or devices may mean that each column of values holds several sensors.
        self._is_named = not columns_named(table, POINTS, columns)

    def series(self, label: Label, column: int) -> Series:
        sensor, values = self._sensors[column], self.columns[column].values
        return Series(sensor, values, self._is_named, clear_from=self._clear_from.get(column))

    def _learn_from_clean_air(self, index: int) -> None:
        """FDS gives obscuration and transmission one unit, and caps visibility. Its time 0 shows both."""
        row = self.table.first_rows[0][1] if self.table.first_rows else []
        cells = [row[at].strip() for at in (self.time.index, index) if at < len(row)]
        numbers = [float(cell) for cell in cells if NUMBER.fullmatch(cell)]
        if len(numbers) < 2:
            return
        (time, value), sensor, entry = numbers, self._sensors[index], self.columns[index]
        is_cap = value == _FDS_VISIBILITY_M or (time <= 0 and value > _FDS_VISIBILITY_M)
        if sensor.unit == "visibility_m" and is_cap:
            self._clear_from[index] = value
        elif sensor.unit == "%/m" and time <= 0 and value == 100:
            self._sensors[index] = replace(sensor, unit="transmission")
        elif sensor.unit == "%/m" and value > 50 and not entry.unit_stated:
            cause = f"{quoted(sensor.id)} begins at {value:g} %/m, so it could be obscuration or transmission"
            raise InputError(f"{entry.where}: {cause}; give its unit as %/m or transmission")

    def _check_one_device(self, building: Building) -> None:
        """Two sensors read as one would let the cooler clear what the hotter had set."""
        table = self.table
        for index in columns_named(table, (*headings.DEVICES, *headings.AREAS), self.columns):
            named = {cell for cell in table.scan([index]) if cell and cell != table.header[index]}
            # Numbers under a heading such as `Room` may be the readings of a sensor that is not mapped.
            numbers = {cell for cell in named if NUMBER.fullmatch(cell.replace(",", "."))}
            are_ids = table.keys[index].endswith(("id", "address"))
            if len(named) > 1 and (are_ids or numbers <= {space.whole for space in building.spaces}):
                one, other = map(quoted, sorted(named)[:2])
                cause = f"the column {quoted(table.header[index])} has rows of both {one} and {other}"
                raise table.error(table.header_line, f"{cause}; {self.naming_cure}")

    def _statuses(self) -> dict[int, list[int]]:
        """`T1 status` is that of T1. A bare `Status` is that of the whole row, unless it is repeated."""
        keys = self.table.keys
        statuses: dict[int, list[int]] = {index: [] for index in self.columns}
        of_row = status_columns(self.table, self.columns)
        for index, name in enumerate(keys):
            if name in STATUSES and keys.count(name) > 1:
                owners = [index + 1 if keys.index(name) < self._first_value() else index - 1]
            elif index in of_row:
                owners = list(self.columns)
            elif index not in self.columns and (found := _STATUS_OF.fullmatch(name)):
                owners = [other for other in self.columns if keys[other] in (found[1], f"{found[1]}value")]
            else:
                continue
            for owner in statuses.keys() & owners:
                statuses[owner].append(index)
        return statuses

    def _first_value(self) -> int:
        keys = self.table.keys
        others = (i for i, name in enumerate(keys) if name and name not in STATUSES)
        return next(index for index in others if index not in self.time.indexes)


def mapped_columns(table: Table, path: Path, entries: dict[str, MapEntry]) -> dict[int, MapEntry]:
    """The column of each mapped sensor that has one, by its whole heading or the part before the unit."""
    whole: dict[str, list[int]] = {}
    bare: dict[str, list[int]] = {}
    for index, heading in enumerate(table.header):
        whole.setdefault(heading, []).append(index)
        for name in {split_heading(heading)[0], *_other_names(table, path, index)}:
            bare.setdefault(name, []).append(index)
    lookups = [(Names(indexes, "a column"), indexes) for indexes in (whole, bare)]
    columns: dict[int, MapEntry] = {}
    for name, entry in entries.items():
        matches = ({i for match in names.matches(name) for i in indexes[match]} for names, indexes in lookups)
        if not (found := next(filter(None, matches), None)):
            continue
        if len(found) > 1:
            raise table.error(table.header_line, f"two columns are named {quoted(name)}; rename one")
        if (other := columns.setdefault(found.pop(), entry)) is not entry:
            raise InputError(
                f"{entry.where}: {quoted(name)} is also {quoted(other.sensor.id)}; spell it one way"
            )
    return columns


def _other_names(table: Table, path: Path, index: int) -> list[str]:
    """Loggers of one make use the same headings, and a trend export names its point only in its title."""
    heading = table.header[index]
    names = [f"{path.stem}/{heading}", f"{path.stem}/{split_heading(heading)[0]}"]
    if table.keys[index] == "value" and not columns_named(table, (*POINTS, "space")):
        titles = [cells[0].strip() for _, cells in table.above if not any(cells[1:])]
        names += [path.stem, path.name, *titles, *(title.partition(":")[2].strip() for title in titles)]
    return names


def _with_unit(table: Table, entry: MapEntry, heading: str, units_line: int, in_row: str) -> Sensor:
    """The map, the heading and the units row must agree, and one of them must give the unit."""
    name = quoted(entry.sensor.id)
    in_heading = split_heading(heading)[1]
    # Brackets that the map also has may be only part of the name, as in `T1 (hall)`.
    if split_heading(entry.sensor.id)[1] and not is_unit(in_heading):
        in_heading = ""
    for line, logged in ((table.header_line, in_heading), (units_line, in_row)):
        if is_stated(logged):
            with table.at(line, f"column {name}: "):
                entry = replace(entry, sensor=entry.in_unit(logged), unit_stated=True)
    choices = UNITS[entry.sensor.quantity]
    if not entry.unit_stated and len(choices) > 1 and entry.sensor.quantity not in CONTACTS:
        cause = f"{name} has no unit, here or in {table.sheet.source}"
        raise InputError(f"{entry.where}: {cause}; give one of {', '.join(choices)}")
    return entry.sensor
