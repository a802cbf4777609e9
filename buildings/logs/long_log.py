"""Our own long log: a row for each reading, which names a mapped sensor or says what it measures."""

from dataclasses import replace

from buildings.logs.forms import Label, LogForm, Series
from buildings.logs.headings import OWN_LABELS, STATUSES, VALUES, status_columns, take_units_row
from buildings.logs.sensor_map import MapEntry, check_place
from buildings.logs.sensors import make_sensor
from buildings.logs.units import parse_quantity
from buildings.names import Names, PlaceNames, quoted
from buildings.tables.table import Table, split_heading
from buildings.tables.times import find_time_column
from safecore import Building, InputError, Sensor


class LongLog(LogForm):
    naming_cure = "name them in a 'sensor' column"

    def __init__(self, table: Table, building: Building, entries: dict[str, MapEntry]) -> None:
        self.table, self._entries = table, entries
        self._places, self._mapped = PlaceNames(building), Names(entries, "in the sensor map")
        self._links = {link.id for link in building.links}
        self._first_units: dict[Sensor, tuple[str, bool]] = {}

        naming = ("sensor",) if entries and "sensor" in table.keys else ("space", "quantity")
        heading = next((name for name in VALUES if name in table.keys), "value")
        optional = [name for name in OWN_LABELS if name not in naming]
        columns = table.find_columns((*naming, heading), optional, known=STATUSES)
        self.time, value = find_time_column(table), columns[heading]
        if "space" in columns:
            table.check_title(columns["space"], self._places)
        self._present = [name for name in OWN_LABELS if name in columns]
        self.values, self.labels = [value], [columns[name] for name in self._present]
        self.statuses = {value: status_columns(table, [value])}
        self.required = [*self.time.indexes, *(columns[name] for name in naming), value]
        if not set(range(value)) <= {*self.required, *columns.values()}:
            self.required.append(self.last_filled())
        _, self.units = take_units_row(table, self.time.index, [value], [columns[name] for name in naming])
        self._common_unit = split_heading(table.header[value])[1] or self.units.get(value, "")

    def series(self, label: Label, column: int) -> Series:
        table = self.table
        cells = dict(zip(self._present, label, strict=True))
        name, space, quantity, unit = (cells.get(heading, "") for heading in OWN_LABELS)
        unit = unit or self._common_unit
        if self._mapped.matches(name) or (self._entries and name and not (space and quantity)):
            entry = self._entries[self._mapped.find(name, name in table.sheet.numeric)]
            _check_against_map(entry, space and table.lookup(self._places, space), quantity)
            series = Series(entry.in_unit(unit), entry.values, has_unit=bool(unit) or entry.unit_stated)
        else:
            name = name and table.new_name(name, "sensor")
            sensor = make_sensor(table.lookup(self._places, space), quantity, unit, name)
            check_place(sensor.quantity, sensor.places[0], self._links)
            series = Series(sensor, is_named=bool(name), has_unit=bool(unit))
        sensor = series.sensor
        first, was_stated = self._first_units.setdefault(replace(sensor, unit=""), (sensor.unit, bool(unit)))
        # Unnamed readings that each state another unit are simply from two sensors.
        if first != sensor.unit and (name or not (was_stated and unit)):
            raise InputError(
                f"the units disagree: {quoted(sensor.id)} is in {sensor.unit!r} here and in {first!r} on "
                "an earlier row; give the unit on every row, and each sensor its own name"
            )
        return series


def _check_against_map(entry: MapEntry, place: str, quantity: str) -> None:
    sensor = entry.sensor
    if (place and place not in sensor.places) or (quantity and parse_quantity(quantity) != sensor.quantity):
        raise InputError(
            f"{entry.where} says that {quoted(sensor.id)} measures {sensor.quantity} in "
            f"{quoted(', '.join(sensor.places))}, and this row disagrees; correct the one that is wrong"
        )
