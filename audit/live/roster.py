"""Which sensor a reading is from. A sensor that no map lists is known from its first reading."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from audit.live import limits
from audit.live.messages import UnusableError
from buildings.logs.sensor_map import check_place
from buildings.logs.sensors import make_reading, make_sensor, to_micro
from buildings.logs.units import UNITS, is_stated, parse_quantity, parse_unit, possible_units
from buildings.names import Names, PlaceNames, fold, quoted
from safecore import MICRO, OUTDOORS, Building, InputError, Reading, Sensor

Label = tuple[str, str, str, str]  # What a message says of its sensor: name, space, quantity and unit.


def find(names: Names, text: str, what: str) -> str:
    """An id, without the search for a near miss, which would let wrong names slow the service."""
    if not names.matches(text):
        hint = "; put a sensor outside a door on that exit link" if fold(text) == OUTDOORS else ""
        raise UnusableError("unknown", f"{quoted(text)} is not {what}{hint}")
    return names.find(text)


class Roster:
    def __init__(self, building: Building, mapped: Iterable[Sensor], heard: Iterable[Sensor]) -> None:
        self._places = PlaceNames(building)
        self._links = {link.id for link in building.links}
        self.sensors = {sensor.id: sensor for sensor in mapped}
        self._mapped = Names(self.sensors, "in the sensor map")
        self._most = len(self.sensors) + limits.NEW_SENSORS
        self.sensors.update((sensor.id, sensor) for sensor in heard)
        self._identify = lru_cache(maxsize=2 * self._most)(self._look_up)

    def reading(self, label: Label, raw: str) -> Reading:
        """The reading, still without its time. It is late if its sensor is one too many."""
        sensor, unit, surplus = self._identify(label)
        if unit != sensor.unit and (value := to_micro(sensor.quantity, unit, raw)) is not None:
            converted = UNITS[sensor.quantity][sensor.unit].from_base(value / MICRO)
            return Reading(0, sensor, value, f"{converted:.9g}", surplus)
        reading = make_reading(sensor, 0, raw)
        return replace(reading, late=True) if surplus else reading

    def _look_up(self, label: Label) -> tuple[Sensor, str, bool]:
        name, space, quantity, unit = label
        place = space and find(self._places, space, "a space or link of the building")
        known = self.sensors.get(name) or (
            self.sensors[self._mapped.find(name)] if self._mapped.matches(name) else None
        )
        if (
            known
            and place in ("", *known.places)
            and (not quantity or parse_quantity(quantity) == known.quantity)
        ):
            return known, _unit_for(known, unit), False
        if not (place and quantity):
            if name:
                cause = "is known in another space or for another quantity" if known else "is not in the map"
                raise UnusableError(
                    "unknown", f"the sensor {quoted(name)} {cause}; give its space and quantity"
                )
            raise InputError("a reading needs a 'space' and a 'quantity', or a mapped 'sensor'")
        wanted = make_sensor(place, quantity, unit, name)
        check_place(wanted.quantity, place, self._links)
        sensor = self._with_own_id(wanted, named=bool(name))
        surplus = bool(name) and sensor.id not in self.sensors and len(self.sensors) >= self._most
        if surplus:
            sensor = self._with_own_id(make_sensor(place, quantity, unit), named=False)
        self.sensors[sensor.id] = sensor
        return sensor, _unit_for(sensor, unit), surplus

    def _with_own_id(self, wanted: Sensor, named: bool) -> Sensor:
        """One name may serve for each channel of a detector, or for a sensor in each room."""
        name, detail = wanted.id, f"{wanted.quantity}/{wanted.places[0]}" if named else wanted.unit
        while known := self.sensors.get(name):
            alike = (known.quantity, known.places) == (wanted.quantity, wanted.places)
            if alike and (named or known.unit == wanted.unit):
                return known
            name = f"{name}/{detail}"
        return replace(wanted, id=name)


def _unit_for(sensor: Sensor, stated: str) -> str:
    if not is_stated(stated) or sensor.unit in possible_units(sensor.quantity, stated):
        return sensor.unit
    return parse_unit(sensor.quantity, stated)
