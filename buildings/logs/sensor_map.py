"""The sensor map: what each sensor measures, and where."""

from dataclasses import dataclass, field, replace
from typing import Final

from buildings.files import AnyPath
from buildings.logs.states import NO_VALUES, Values, parse_values
from buildings.logs.units import is_stated, parse_quantity, parse_unit, possible_units
from buildings.names import PlaceNames, quoted
from buildings.tables.numbers import NUMBER, Notation
from buildings.tables.table import open_records
from safecore import MILLI, Building, InputError, Sensor
from safecore.model.quantities import Quantity

REQUIRED: Final = ("sensor", "space", "quantity")
OPTIONAL: Final = (
    *("unit", "values", "heartbeat_s", "height_m"),
    *("topic", "value_path", "time_path", "availability"),
)
# These could be of the room or of the sensor, and most are in another unit.
_OTHER_HEIGHTS: Final = ("height", "heightft", "heightcm", "heightmm")
_LONGEST_HEARTBEAT_S: Final = 31 * 86_400
_GREATEST_HEIGHT_M: Final = 100


@dataclass(frozen=True, slots=True)
class MapEntry:
    """A mapped sensor. If the map states no unit, it has the default until a log says otherwise."""

    sensor: Sensor
    unit_stated: bool
    where: str = field(compare=False)
    values: Values = NO_VALUES
    topic: str = ""  # The MQTT topic on which it reports.
    value_path: str = ""  # Dotted paths into the JSON of that topic.
    time_path: str = ""
    availability: str = ""  # The topic that says whether it, or its gateway, is online.

    def in_unit(self, logged: str) -> Sensor:
        """The sensor, given what a log says of its unit."""
        sensor = self.sensor
        if not is_stated(logged):
            return sensor
        if not self.unit_stated:
            return replace(sensor, unit=parse_unit(sensor.quantity, logged))
        if sensor.unit not in possible_units(sensor.quantity, logged):
            raise InputError(
                f"the units disagree: the log has {quoted(logged)}, but {self.where} has "
                f"{sensor.quantity} in {sensor.unit!r}; correct the one that is wrong"
            )
        return sensor


def load_sensor_map(path: AnyPath, building: Building) -> tuple[Sensor, ...]:
    """The mapped sensors, by id. Where the map gives no unit, the quantity's default holds."""
    return tuple(entry.sensor for _, entry in sorted(read_map(path, building).items()))


def read_map(path: AnyPath, building: Building) -> dict[str, MapEntry]:
    table, columns = open_records(path, REQUIRED, OPTIONAL, known=_OTHER_HEIGHTS)
    names = PlaceNames(building)
    table.check_title(columns["space"], names)
    notation = table.notation(columns.get("heartbeat_s"), columns.get("height_m"))
    links = {link.id for link in building.links}
    rows: dict[str, dict[str, str]] = {}
    entries: dict[str, MapEntry] = {}
    places: dict[str, set[str]] = {}
    for line, *cells in zip(table.lines, *map(table.column, columns.values()), strict=True):
        row = dict.fromkeys(OPTIONAL, "") | dict(zip(columns, cells, strict=True))
        with table.at(line):
            name = table.new_name(row["sensor"], "sensor")
            first = rows.setdefault(name, row)
            # A sensor's later rows need only add a place.
            row |= {column: row[column] or first[column] for column in OPTIONAL if column != "unit"}
            entry = _entry(row, notation, f"{path}, line {line}")
            place = table.lookup(names, row["space"])
            check_place(entry.sensor.quantity, place, links)
            if entries.setdefault(name, entry) != entry:
                differing = [column for column in OPTIONAL[1:] if row[column] != first[column]]
                raise InputError(
                    f"{quoted(name)} has another {' and '.join(differing) or 'quantity or unit'} at "
                    f"{entries[name].where}; make them agree, or give each channel its own name"
                )
            places.setdefault(name, set()).add(place)
    return {
        name: replace(entry, sensor=replace(entry.sensor, places=tuple(sorted(places[name]))))
        for name, entry in entries.items()
    }


def _entry(row: dict[str, str], notation: Notation, where: str) -> MapEntry:
    quantity = parse_quantity(row["quantity"])
    heartbeat_ms = _thousandths(notation.plain(row["heartbeat_s"]), "heartbeat_s", _LONGEST_HEARTBEAT_S)
    if heartbeat_ms == 0:
        raise InputError("heartbeat_s is 0; leave it blank for a sensor that has no heartbeat")
    height_mm = _thousandths(notation.plain(row["height_m"]), "height_m", _GREATEST_HEIGHT_M)
    for column in ("topic", "availability"):
        if {"+", "#", "\0"}.intersection(row[column]):
            raise InputError(f"the {column} {quoted(row[column])} has a wildcard; give the exact topic")
    return MapEntry(
        Sensor(row["sensor"], quantity, (), parse_unit(quantity, row["unit"]), heartbeat_ms, height_mm),
        is_stated(row["unit"]),
        where,
        parse_values(row["values"]),
        topic=row["topic"],
        value_path=row["value_path"],
        time_path=row["time_path"],
        availability=row["availability"],
    )


def _thousandths(text: str, column: str, most: int) -> int | None:
    if not text:
        return None
    if not NUMBER.fullmatch(text) or not 0 <= float(text) <= most:
        raise InputError(f"{column} is {quoted(text)}; give a number from 0 to {most:,}, with no unit")
    return round(float(text) * MILLI)


def check_place(quantity: Quantity, place: str, links: set[str]) -> None:
    if quantity == "headcount" and place in links:
        raise InputError(f"{quoted(place)} is a link, but a headcount is of a space; name the space")
