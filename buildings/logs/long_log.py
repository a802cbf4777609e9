"""A log with a row for each reading."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime
from typing import Final

from buildings.logs.rows import EMPTY, ReadingMaker, Series, take_units_row
from buildings.logs.sensor_map import MapEntry, check_place
from buildings.logs.sensors import make_sensor
from buildings.logs.units import parse_quantity
from buildings.names import Names, PlaceNames, quoted
from buildings.tables.table import Table, split_heading
from buildings.tables.times import find_time_column, read_times
from safecore import MICRO, Building, InputError, Reading, Sensor

LABELS: Final = ("sensor", "space", "quantity", "unit")
Label = tuple[str, str, str, str]  # What a row says of its sensor, in that order.

_LEAST_CO2_PPM: Final = 25  # Fresh air has over 400.


def read_long(
    table: Table, building: Building, entries: dict[str, MapEntry]
) -> tuple[Series, datetime | None]:
    required = ("sensor",) if entries and "sensor" in table.keys else ("space", "quantity")
    columns = table.find_columns((*required, "value"), [name for name in LABELS if name not in required])
    time, value = find_time_column(table), columns["value"]
    if "space" in columns:
        table.check_title(columns["space"], PlaceNames(building))
    naming = [columns[name] for name in required]
    _, units = take_units_row(table, time.index, [value], naming)
    table.read([*time.indexes, *naming, value], columns.values())
    if not table.lines:
        raise table.error(table.header_line, EMPTY)

    naming_cells = [table.column(columns.get(name)) for name in LABELS]
    rows_by_label: dict[Label, list[int]] = defaultdict(list)
    for row, label in enumerate(zip(*naming_cells, strict=True)):
        rows_by_label[label].append(row)
    common_unit = split_heading(table.header[value])[1] or units.get(value, "")
    first_lines = {label: table.lines[rows[0]] for label, rows in rows_by_label.items()}
    sensors = _with_distinct_ids(_identify(table, first_lines, common_unit, building, entries))
    rows_by_sensor: dict[Sensor, list[int]] = defaultdict(list)
    for label, rows in rows_by_label.items():
        rows_by_sensor[sensors[label]] += rows
    named = {sensor for label, sensor in sensors.items() if label[0]}
    with_unit = {sensor for label, sensor in sensors.items() if label[3] or common_unit}
    with_unit.update(entry.sensor for entry in entries.values() if entry.unit_stated)

    notation = table.notation(time.index, value)
    times, origin = read_times(
        table, time, notation, units.get(time.index, ""), zip(*naming_cells, strict=True)
    )
    cells, maker = table.column(value), ReadingMaker(table, notation)
    # A mapped sensor that never reports is still known, so that it counts as silent.
    heard = {sensor.id for sensor in rows_by_sensor}
    series: Series = {entry.sensor: [] for name, entry in entries.items() if name not in heard}
    for sensor, rows in rows_by_sensor.items():
        lines = [table.lines[row] for row in rows]
        readings = series[sensor] = maker.readings(
            sensor, lines, [times[row] for row in rows], [cells[row] for row in rows]
        )
        if sensor not in named:
            _check_one_sensor(table, lines, readings)
        if sensor.quantity == "co2" and sensor not in with_unit:
            _check_co2(table, lines[0], readings)
    return series, origin


def _identify(
    table: Table, lines: dict[Label, int], common_unit: str, building: Building, entries: dict[str, MapEntry]
) -> dict[Label, Sensor]:
    """The sensor that each label stands for."""
    places, mapped = PlaceNames(building), Names(entries, "in the sensor map")
    links = {link.id for link in building.links}
    sensors: dict[Label, Sensor] = {}
    first_units: dict[Sensor, tuple[str, bool, int]] = {}
    for label, line in lines.items():
        name, space, quantity, unit = label
        unit = unit or common_unit
        with table.at(line):
            if mapped.matches(name) or (entries and name and not (space and quantity)):
                entry = entries[mapped.find(name, name in table.sheet.numeric)]
                _check_against_map(entry, space and table.lookup(places, space), quantity)
                sensor = entry.in_unit(unit)
            else:
                name = name and table.new_name(name, "sensor")
                sensor = make_sensor(table.lookup(places, space), quantity, unit, name)
                check_place(sensor.quantity, sensor.places[0], links)
            this = (sensor.unit, bool(unit), line)
            first, was_stated, first_line = first_units.setdefault(replace(sensor, unit=""), this)
            # Unnamed readings that each state another unit are simply from two sensors.
            if first != sensor.unit and (name or not (was_stated and unit)):
                raise InputError(
                    f"the units disagree: {quoted(sensor.id)} is in {sensor.unit!r} here and in {first!r} on "
                    f"line {first_line}; give the unit on every row, and each sensor its own name"
                )
        sensors[label] = sensor
    return sensors


def _check_against_map(entry: MapEntry, place: str, quantity: str) -> None:
    sensor = entry.sensor
    if (place and place not in sensor.places) or (quantity and parse_quantity(quantity) != sensor.quantity):
        raise InputError(
            f"{entry.where} says that {quoted(sensor.id)} measures {sensor.quantity} in "
            f"{quoted(', '.join(sensor.places))}, and this row disagrees; correct the one that is wrong"
        )


def _with_distinct_ids(sensors: dict[Label, Sensor]) -> dict[Label, Sensor]:
    """One name may serve for each channel of a detector, or for a sensor in each room."""
    details = {label: (sensor.quantity, sensor.places[0], sensor.unit) for label, sensor in sensors.items()}
    for detail in range(3):
        variants = {(sensor.id, details[label][detail]) for label, sensor in sensors.items()}
        counts = Counter(name for name, _ in variants)
        for label, sensor in sensors.items():
            if counts[sensor.id] > 1:
                sensors[label] = replace(sensor, id=f"{sensor.id}/{details[label][detail]}")
    return sensors


def _check_one_sensor(table: Table, lines: list[int], readings: list[Reading]) -> None:
    """Two unnamed sensors read as one would let the cooler clear what the hotter had set."""
    seen: dict[int, int] = {}
    for index, reading in enumerate(readings):
        first = seen.setdefault(reading.time_ms, index)
        if first != index and readings[first].value != reading.value:
            raise table.error(
                lines[index],
                f"this reading of {quoted(reading.sensor.id)} conflicts with line {lines[first]}, which has "
                "the same time; if there are two sensors, name them in a 'sensor' column",
            )


def _check_co2(table: Table, line: int, readings: list[Reading]) -> None:
    """Percentages read as ppm would never trip."""
    if 0 < max(reading.value or 0 for reading in readings) < _LEAST_CO2_PPM * MICRO:
        cause = f"{quoted(readings[0].sensor.id)} never reaches {_LEAST_CO2_PPM}, so it can hardly be in ppm"
        raise table.error(line, f"{cause}; add a 'unit' column that says ppm, % or mol/mol")
