"""A draft sensor map, from the sensors and call points that a model holds."""

import csv
import io
from collections.abc import Sequence
from typing import Final

import shapely

from buildings.geometry.figures import XY, xy
from buildings.ids import distinct, tidy
from buildings.ifc import words
from buildings.ifc.draft import Notes, Room
from buildings.ifc.model import Element, Model, label, parent_of, text
from buildings.ifc.properties import called, declared, standard_properties, with_type
from buildings.ifc.rooms import Rooms
from buildings.ifc.shapes import Solid
from safecore import Sensor

# Other values measure nothing that routing uses, or are bells and lights, which sense nothing.
_BY_TYPE: Final = {
    "SMOKESENSOR": "smoke_alarm",
    "HEATSENSOR": "heat_alarm",
    "FIRESENSOR": "fire_alarm",
    "TEMPERATURESENSOR": "temperature",
    "COSENSOR": "co",
    "CO2SENSOR": "co2",
    "BREAKGLASSBUTTON": "call_point",
    "MANUALPULLBOX": "call_point",
}
_UNTYPED: Final = {"USERDEFINED", "NOTDEFINED", "GASSENSOR"}
_BY_NAME: Final = {
    "call_point": words.Words(r"call ?point|pull (station|box)|break ?glass|hand(feuer)?melder|declencheur"),
    "smoke_alarm": words.Words(r"smoke|rauch|fumee|\brook|димен"),
    "heat_alarm": words.Words(r"\bheat\b|warmemelder|thermomelder|chaleur|hittemelder|топлинен"),
    "fire_alarm": words.Words(r"(flame|fire) (detector|sensor)|brandmelder|flammenmelder|пожароизвестител"),
    "co2": words.Words(r"\bco2\b|carbon ?dioxide"),
    "co": words.Words(r"\bco\b|carbon ?monoxide"),
    "o2": words.Words(r"\bo2\b|oxygen"),
    "hcn": words.Words(r"\bhcn\b|cyanide"),
    "temperature": words.Words(r"temperatur"),
}
_IN_PLANT: Final = words.Words(r"\b(duct|pipe|water|immersion|outdoor|outside|damper|panel)\b|kanal")
_IN_THE_WALL_M: Final = 0.3
_OVER_THE_CEILING_M: Final = 1.0


def read_sensors(model: Model, rooms: Rooms, notes: Notes) -> tuple[Sensor, ...]:
    quantities = {
        e: quantity for e in model.all("IfcDistributionControlElement") if (quantity := _quantity(e))
    }
    loose = [element for element in quantities if not rooms.of(parent_of(element))]
    shapes = dict(model.rough_solids(loose, "sensors"))
    shapes |= dict(model.solids([element for element in loose if element not in shapes], "sensors"))
    placed = []
    for element, quantity in quantities.items():
        spot = _spot(model, element, shapes.get(element))
        if room := rooms.of(parent_of(element)) or (spot and _room_at(rooms, *spot)):
            placed.append((element, quantity, room))
        else:
            message = f"Sensor {label(element)} lies in no space, so the draft sensor map leaves it out."
            notes.add("review", "sensor-unplaced", message, global_id=element.GlobalId)
    wishes = [
        (tidy(text(element.Name or element.Tag)) or f"{quantity}_{room.id}", element.GlobalId or "")
        for element, quantity, room in placed
    ]
    sensors = (
        Sensor(name, quantity, (room.id,))
        for name, (_, quantity, room) in zip(distinct(wishes), placed, strict=True)
    )
    return tuple(sorted(sensors, key=lambda sensor: sensor.id))


def _quantity(element: Element) -> str | None:
    """IFC2X3 has sensors and alarms only as types."""
    classes = {each.is_a().removesuffix("Type") for each in with_type(element)}
    marks, name = declared(element), called(element)
    if not classes & {"IfcSensor", "IfcAlarm"} or name in _IN_PLANT:
        return None
    if known := sorted(marks & _BY_TYPE.keys()):
        return _BY_TYPE[known[0]]
    if marks - _UNTYPED:
        return None
    name += f" {standard_properties(element).get('GasDetected', '')}"
    return next((quantity for quantity, named in _BY_NAME.items() if name in named), None)


def _spot(model: Model, element: Element, shape: Solid | None) -> tuple[XY, float] | None:
    if shape:
        return xy(shape.hull.centroid), shape.base
    if (placement := model.own_placement(element)) is None:
        return None
    x, y, z = map(float, placement[:3, 3])
    return (x, y), z


def _room_at(rooms: Rooms, point: XY, height: float) -> Room | None:
    """A detector may be sunk in a wall or a ceiling, or hang over the top of its space."""
    spot, found = shapely.Point(point), []
    for room in rooms.near(spot, _IN_THE_WALL_M):
        low, high = room.span_at(point)
        if low - 0.01 <= height <= high + _OVER_THE_CEILING_M:
            found.append((round(room.plan.distance(spot), 3), height > high + 0.01, low, room.id, room))
    return min(found)[-1] if found else None


def sensor_map_text(sensors: Sequence[Sensor]) -> str:
    table = io.StringIO()
    rows = [(sensor.id, sensor.places[0], sensor.quantity) for sensor in sensors]
    csv.writer(table, lineterminator="\n").writerows([("sensor", "space", "quantity"), *rows])
    return table.getvalue()
