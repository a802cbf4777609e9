"""Which sensor a reading is from. A sensor that no map lists is known from its first reading."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from audit.live import limits
from audit.live.messages import Doubt, UnusableError, as_doubt
from buildings.logs.sensor_map import MapEntry, check_place
from buildings.logs.sensors import make_sensor
from buildings.logs.states import NO_VALUES, Values
from buildings.logs.units import is_stated, parse_quantity, parse_unit, possible_units
from buildings.names import Names, PlaceNames, fold, quoted
from safecore import OUTDOORS, Building, InputError, Sensor

Label = tuple[str, str, str, str]  # What a message says of its sensor: name, space, quantity and unit.


class Sender(NamedTuple):
    """A sensor that a label stands for."""

    sensor: Sensor
    units: tuple[str, ...]  # What its value may be in.
    table: Values = NO_VALUES
    doubt: Doubt | None = None  # What is wrong with the label.
    sure: bool = True  # Whether the value still means what it says.


def find(names: Names, text: str, what: str) -> str:
    """An id, without the search for a near miss, which would let wrong names slow the service."""
    if not names.matches(text):
        hint = "; put a sensor outside a door on that exit link" if fold(text) == OUTDOORS else ""
        raise UnusableError("unknown", f"{quoted(text)} is not {what}{hint}")
    return names.find(text)


class Roster:
    def __init__(self, building: Building, mapped: Mapping[str, MapEntry], heard: Iterable[Sensor]) -> None:
        self._places = PlaceNames(building)
        self._links = {link.id for link in building.links}
        self._entries, self._mapped = mapped, Names(mapped, "in the sensor map")
        self._sensors = {sensor.id: sensor for sensor in (*heard, *(e.sensor for e in mapped.values()))}
        self._most = len(mapped) + limits.NEW_SENSORS
        self.senders = lru_cache(maxsize=2 * self._most)(self._senders)

    def known(self, name: str) -> Sensor | None:
        if name not in self._sensors and len(found := self._mapped.matches(name)) == 1:
            name = found[0]
        return self._sensors.get(name)

    def _senders(self, label: Label) -> tuple[Sender, ...]:
        """Whom a label stands for. It raises only if that is nobody who is known or can be placed."""
        name, space, quantity, unit = label
        known = self.known(name)
        if known is None:
            return (self._unlisted(label),)
        wrong: Doubt | None = None
        alike = not quantity
        with suppress(InputError):
            alike = alike or parse_quantity(quantity) == known.quantity
        if not alike:
            wrong = "unknown", f"the sensor {quoted(name)} measures {known.quantity}, not {quoted(quantity)}"
        elif space and not set(self._places.matches(space)) & set(known.places):
            wrong = (
                "unknown",
                f"the sensor {quoted(name)} is in {quoted(known.places[0])}, not {quoted(space)}",
            )
        own = self._sender(known, unit, wrong, sure=alike)
        if wrong and space and quantity:
            with suppress(InputError):  # It may be another channel, or a namesake in another room.
                other = self._unlisted(label)
                return (other, own) if alike and known.id in self._entries else (other,)
        return (own,)

    def _sender(self, sensor: Sensor, unit: str, doubt: Doubt | None = None, sure: bool = True) -> Sender:
        table = self._entries[sensor.id].values if sensor.id in self._entries else NO_VALUES
        possible = possible_units(sensor.quantity, unit) if is_stated(unit) else [sensor.unit]
        try:
            units = (sensor.unit if sensor.unit in possible else parse_unit(sensor.quantity, unit),)
        except InputError as error:
            return Sender(
                sensor, tuple(possible or [sensor.unit]), table, doubt or as_doubt(error), sure=False
            )
        return Sender(sensor, units, table, doubt, sure)

    def _unlisted(self, label: Label) -> Sender:
        name, space, quantity, unit = label
        place = space and find(self._places, space, "a space or link of the building")
        if not (place and quantity):
            if name:
                cause = f"the sensor {quoted(name)} is not in the map; give its space and quantity"
                raise UnusableError("unknown", cause)
            raise InputError("a reading needs a 'space' and a 'quantity', or a mapped 'sensor'")
        wanted = make_sensor(place, quantity, None, name)
        with suppress(InputError):  # `_sender` tells of it.
            wanted = replace(wanted, unit=parse_unit(wanted.quantity, unit))
        check_place(wanted.quantity, place, self._links)
        sensor, doubt = self._with_own_id(wanted, named=bool(name)), None
        if name and sensor.id not in self._sensors and len(self._sensors) >= self._most:
            sensor = self._with_own_id(make_sensor(place, quantity, wanted.unit), named=False)
            doubt = as_doubt(
                UnusableError(
                    "flood", f"there are more than {limits.NEW_SENSORS:,} sensors that no map lists"
                )
            )
        self._sensors[sensor.id] = sensor
        return self._sender(sensor, unit, doubt)

    def _with_own_id(self, wanted: Sensor, named: bool) -> Sensor:
        """One name may serve for each channel of a detector, or for a sensor in each room."""
        name, detail = wanted.id, f"{wanted.quantity}/{wanted.places[0]}" if named else wanted.unit
        while known := self._sensors.get(name):
            alike = (known.quantity, known.places) == (wanted.quantity, wanted.places)
            if alike and (named or known.unit == wanted.unit):
                return known
            name = f"{name}/{detail}"
        return replace(wanted, id=name)
