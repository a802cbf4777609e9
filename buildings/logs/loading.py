"""Sensor logs. A long log has a row for each reading, and a wide one a column for each sensor."""

from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from operator import attrgetter

from buildings.files import AnyPath, collector_paused
from buildings.logs.long_log import LABELS, read_long
from buildings.logs.sensor_map import read_map
from buildings.logs.wide_log import read_wide
from buildings.tables.table import heading_key, open_table
from buildings.tables.times import TIME_HEADINGS
from safecore import Building, Reading, Sensor


@dataclass(frozen=True, slots=True)
class SensorLog:
    sensors: tuple[Sensor, ...]  # By id.
    readings: tuple[Reading, ...]  # By time, then by sensor.
    origin: datetime | None  # When time 0 was, if the log has timestamps.


@collector_paused()
def load_log(path: AnyPath, building: Building, map_path: AnyPath | None = None) -> SensorLog:
    """Read a whole log. Whatever could silently disarm a sensor is an error."""
    entries = {} if map_path is None else read_map(map_path, building)
    table = open_table(
        path,
        [TIME_HEADINGS, ("value", *entries)],
        LABELS,
        "the columns time_s, space, quantity and value, or a time column and one for each mapped sensor",
    )
    if len({"value", *LABELS}.intersection(table.keys).difference(map(heading_key, entries))) > 1:
        series, origin = read_long(table, building, entries)
    elif entries:
        series, origin = read_wide(table, entries)
    else:
        raise table.error(
            table.header_line,
            "a log with a column for each sensor needs a sensor map (--map); "
            "any other log needs the columns time_s, space, quantity and value",
        )
    sensors = sorted(series, key=attrgetter("id"))
    # Ties go by sensor and then by value, so that the order of the file's rows leaves no trace.
    for readings in series.values():
        if len(set(map(attrgetter("time_ms"), readings))) < len(readings):
            readings.sort(key=attrgetter("raw"))
    in_order = sorted(chain.from_iterable(series[sensor] for sensor in sensors), key=attrgetter("time_ms"))
    return SensorLog(tuple(sensors), tuple(in_order), origin)
