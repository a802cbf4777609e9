"""The sensor map: what each sensor measures, and where."""

from dataclasses import dataclass, replace

from buildings.files import AnyPath
from buildings.logs.units import is_stated, parse_quantity, parse_unit, possible_units
from buildings.names import PlaceNames, quoted
from buildings.tables.table import open_records
from safecore import Building, InputError, Sensor
from safecore.model.quantities import Quantity


@dataclass(frozen=True, slots=True)
class MapEntry:
    """A mapped sensor. If the map states no unit, it has the default until a log says otherwise."""

    sensor: Sensor
    unit_stated: bool
    where: str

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
    table, columns = open_records(path, ("sensor", "space", "quantity"), ("unit",))
    names = PlaceNames(building)
    table.check_title(columns["space"], names)
    links = {link.id for link in building.links}
    entries: dict[str, MapEntry] = {}
    places: dict[str, set[str]] = {}
    cells = (table.column(columns.get(name)) for name in ("sensor", "space", "quantity", "unit"))
    for line, name, space, quantity_text, unit in zip(table.lines, *cells, strict=True):
        with table.at(line):
            table.new_name(name, "sensor")
            quantity = parse_quantity(quantity_text)
            place = table.lookup(names, space)
            check_place(quantity, place, links)
            sensor = Sensor(name, quantity, (), parse_unit(quantity, unit))
            entry = entries.setdefault(name, MapEntry(sensor, is_stated(unit), f"{path}, line {line}"))
            if (entry.sensor, entry.unit_stated) != (sensor, is_stated(unit)):
                raise InputError(
                    f"{quoted(name)} has another quantity or unit at {entry.where}; "
                    "make them agree, or give each channel its own name"
                )
            places.setdefault(name, set()).add(place)
    return {
        name: replace(entry, sensor=replace(entry.sensor, places=tuple(sorted(places[name]))))
        for name, entry in entries.items()
    }


def check_place(quantity: Quantity, place: str, links: set[str]) -> None:
    if quantity == "headcount" and place in links:
        raise InputError(f"{quoted(place)} is a link, but a headcount is of a space; name the space")
