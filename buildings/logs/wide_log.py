"""A log with a column for each sensor, as data loggers, FDS and CFAST write it."""

from dataclasses import replace
from datetime import datetime

from buildings import limits
from buildings.logs.rows import EMPTY, ReadingMaker, Series, take_units_row
from buildings.logs.sensor_map import MapEntry
from buildings.logs.units import UNITS, is_stated, is_unit
from buildings.names import Names, quoted, suggest
from buildings.tables.table import Table, split_heading
from buildings.tables.times import find_time_column, read_times
from safecore import InputError, Sensor


def read_wide(table: Table, entries: dict[str, MapEntry]) -> tuple[Series, datetime | None]:
    columns = _sensor_columns(table, entries)
    time = find_time_column(table, taken=columns)
    units_line, units = take_units_row(table, time.index, columns)
    sensors = {
        index: _with_unit(table, entry, table.header[index], units_line, units.get(index, ""))
        for index, entry in columns.items()
    }
    table.read([*time.indexes, *sensors], most=limits.READINGS // len(sensors))
    if not table.lines:
        raise table.error(table.header_line, EMPTY)
    notation = table.notation(time.index, *sensors)
    times, origin = read_times(table, time, notation, units.get(time.index, ""), table.column(None))
    maker = ReadingMaker(table, notation)
    return {
        sensor: maker.readings(sensor, table.lines, times, table.column(index))
        for index, sensor in sensors.items()
    }, origin


def _sensor_columns(table: Table, entries: dict[str, MapEntry]) -> dict[int, MapEntry]:
    """The column of each mapped sensor, by its whole heading or else by the part before the unit."""
    whole: dict[str, list[int]] = {}
    bare: dict[str, list[int]] = {}
    for index, heading in enumerate(table.header):
        whole.setdefault(heading, []).append(index)
        bare.setdefault(split_heading(heading)[0], []).append(index)
    lookups = [(Names(indexes, "a column"), indexes) for indexes in (whole, bare)]
    columns: dict[int, MapEntry] = {}
    for name, entry in entries.items():
        matches = ([i for match in names.matches(name) for i in indexes[match]] for names, indexes in lookups)
        found = next(filter(None, matches), None)
        if not found:
            unmapped = (heading for heading in whole if heading and heading not in entries)
            cause = f"{table.sheet.source} has no column {quoted(name)}{suggest(name, unmapped)}"
            raise InputError(f"{entry.where}: {cause}{table.encoding_hint(cause)}")
        if len(found) > 1:
            raise table.error(table.header_line, f"two columns are named {quoted(name)}; rename one")
        if (other := columns.setdefault(found[0], entry)) is not entry:
            raise InputError(
                f"{entry.where}: {quoted(name)} is also {quoted(other.sensor.id)}; spell it one way"
            )
    return columns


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
    if not entry.unit_stated and len(choices := UNITS[entry.sensor.quantity]) > 1:
        cause = f"{name} has no unit, here or in {table.sheet.source}"
        raise InputError(f"{entry.where}: {cause}; give one of {', '.join(choices)}")
    return entry.sensor
