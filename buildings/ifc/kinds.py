"""Whether each space is a room, a corridor, a lobby, a stair or a lift.

Nobody is placed in a corridor and no route enters a lift, so a kind that rests on a guess is reported.
"""

from collections.abc import Sequence
from typing import Final

import shapely

from buildings.geometry.figures import Figure, grow
from buildings.geometry.parts import without_columns
from buildings.ifc import words
from buildings.ifc.draft import DraftLink, Notes, Room
from buildings.ifc.fabric import Fabric
from buildings.ifc.leaves import Door
from buildings.ifc.model import Element, Model, label, parent_of
from buildings.ifc.properties import called, declared, names, standard_properties
from buildings.ifc.rooms import Rooms
from safecore.model.building import SpaceKind

_MAX_LIFT_M2: Final = 30
_MAX_CORRIDOR_M: Final = 3.2  # Across.
_SMALL_LOBBY_M2: Final = 15
_NO_LIFTS: Final = {"ESCALATOR", "MOVINGWALKWAY", "CRANEWAY", "LIFTINGGEAR", "HAULINGGEAR"}


def kind_by_name(room: Room) -> None:
    """Its own name decides; failing that, what its type or its category is called."""
    properties = standard_properties(room.element)
    stated = [str(properties[key]) for key in ("OccupancyType", "Category") if key in properties]
    for name in (room.name, *names(room.element), *stated):
        kind = words.kind_named(name)
        overruled = name != room.name and room.name in words.OCCUPIED and kind != "lift"
        if kind and not overruled:
            _take_named(room, kind, name)
            return


def _take_named(room: Room, kind: SpaceKind, name: str) -> None:
    area = room.plan.area if room.plan else 0
    uncertain = name in words.OCCUPIED or name != room.name
    room.kind, room.kind_is_known = kind, True
    if kind == "lift" and area > _MAX_LIFT_M2:
        room.kind, room.guess = "lobby", f"it is named as a lift, but has {area:.0f} m²"
    elif kind == "lift" and not words.names_only_a_lift(name):
        room.kind, room.kind_is_known = "room", False
        room.guess = "its name mentions a lift, but nothing shows one in it"
    elif kind in ("corridor", "lobby") and uncertain and _is_wide(room.plan):
        room.kind, room.guess = "room", f"{name!r} suggests a {kind}, but it is wide enough to work in"


def _is_wide(plan: Figure) -> bool:
    return plan is not None and plan.area > _SMALL_LOBBY_M2 and not _is_narrow(plan)


def _is_narrow(plan: Figure) -> bool:
    """Columns and desks' screens cut into an outline, and must not make a wide room seem narrow."""
    closed = shapely.union_all([without_columns(piece) for piece in shapely.get_parts(grow(plan, 0.3))])
    core = grow(closed, -0.3 - _MAX_CORRIDOR_M / 2)
    return bool(grow(core, _MAX_CORRIDOR_M / 2).area < 0.25 * plan.area)


def find_lifts(model: Model, rooms: Rooms, fabric: Fabric, doors: Sequence[Door]) -> None:
    _lifts_by_cars(model, rooms)
    doors_of: dict[Room, list[Door]] = {}
    small = [room for room in rooms.all if _may_be_lift(room)]
    if any(door.of_a_lift for door in doors) or any(room.guess for room in small):
        for door in doors:
            for room in rooms.near(door.frame.plan, 0.3) if door.frame else ():
                if door.frame and abs(room.base - door.frame.sill) < 1:
                    doors_of.setdefault(room, []).append(door)
    for room in sorted(small, key=lambda room: room.plan.area):
        own = doors_of.get(room, [])
        if own and all(door.of_a_lift for door in own) and not _beside_a_lift(room, own, doors_of):
            _guess_lift(room, "all its doors are named as a lift's")
        elif room.guess and len(own) > 1:
            _guess_lift(room, "its name mentions a lift, and routes could otherwise pass through it")
    for lift in [room for room in rooms.all if room.kind == "lift"]:
        for room in rooms.near(lift.plan):
            shared = room.plan.intersection(lift.plan).area if _may_be_lift(room) else 0
            if shared > 0.8 * max(room.plan.area, lift.plan.area) and _has_no_floor(room, fabric):
                _guess_lift(room, f"it has no floor, and lies in line with the lift {lift.id}")


def _may_be_lift(room: Room) -> bool:
    return not room.kind_is_known and room.plan.area <= _MAX_LIFT_M2


def _beside_a_lift(room: Room, own: list[Door], doors_of: dict[Room, list[Door]]) -> bool:
    return any(
        other.kind == "lift" and own[0] in theirs for other, theirs in doors_of.items() if other is not room
    )


def _has_no_floor(room: Room, fabric: Fabric) -> bool:
    slabs = fabric.slabs_at(room.base, grow(room.plan, 1))
    return not slabs.is_empty and slabs.intersection(room.plan).area < 0.3 * room.plan.area


def _guess_lift(room: Room, why: str) -> None:
    room.kind, room.kind_is_known, room.guess = "lift", True, why


def _is_car(element: Element) -> bool:
    marks = declared(element)
    return "ELEVATOR" in marks or (not marks & _NO_LIFTS and words.names_a_lift(called(element)))


def _lifts_by_cars(model: Model, rooms: Rooms) -> None:
    """A small room with a lift car in it is a lift, whatever it is called."""
    cars = list(filter(_is_car, model.all("IfcTransportElement", "IfcBuildingElementProxy")))
    shaped = model.solids(cars, "lifts")
    for element, car in shaped:
        for room in rooms.near(car.hull.centroid):
            level = car.base - 2 <= room.base <= car.top - 1.5
            if level and room.plan.area <= min(_MAX_LIFT_M2, 4 * car.hull.area):
                _holds_car(room, element)
    for element in set(cars) - {element for element, _ in shaped}:
        holder = _room_of_shapeless(element, model, rooms) if element.is_a("IfcTransportElement") else None
        if holder and _may_be_lift(holder):
            _guess_lift(holder, "a lift that has no shape is placed in it")


def _holds_car(room: Room, car: Element) -> None:
    if room.kind_is_corrected or room.name in words.MACHINE_ROOM:
        return
    if room.kind == "stair":
        room.guess = "it is named so, though a lift stands in it"
    elif room.kind in ("corridor", "lobby"):
        _guess_lift(room, f"a lift stands in it, though it is named as a {room.kind}")
    elif car.is_a("IfcTransportElement"):
        room.kind, room.kind_is_known, room.guess = "lift", True, ""
    elif room.kind != "lift":
        _guess_lift(room, f"{label(car)} stands in it")


def _room_of_shapeless(element: Element, model: Model, rooms: Rooms) -> Room | None:
    placement = model.own_placement(element)
    if room := rooms.of(parent_of(element)):
        return room if room.plan else None
    if placement is None:
        return None
    x, y, z = map(float, placement[:3, 3])
    return rooms.around((x, y), z + 1)


def find_corridors(rooms: Sequence[Room], ways: Sequence[DraftLink]) -> None:
    """A narrow space that leads to many others, and that nothing shows to be lived or worked in."""
    around = neighbours(rooms, ways)
    for room in rooms:
        unknown = not (room.kind_is_known or room.use or room.load or room.name in words.OCCUPIED)
        if unknown and room.plan is not None and len(around[room]) >= 4:
            width = 2 * room.plan.area / room.plan.length
            if room.plan.area > 4 * width**2 and _is_narrow(room.plan):
                room.kind, room.guess = "corridor", f"it is narrow, and leads to {len(around[room])} spaces"


def neighbours(rooms: Sequence[Room], ways: Sequence[DraftLink]) -> dict[Room, set[Room]]:
    """Those on the same floor."""
    found: dict[Room, set[Room]] = {room: set() for room in rooms}
    for way in ways:
        if len(way.rooms) == 2 and way.kind in ("door", "opening"):
            found[way.rooms[0]].add(way.rooms[1])
            found[way.rooms[1]].add(way.rooms[0])
    return found


def report_guesses(rooms: Sequence[Room], notes: Notes) -> None:
    for room in rooms:
        if room.guess and not room.kind_is_corrected and not room.overlay:
            message = (
                f"{room.title} was taken as a {room.kind}: {room.guess}. Confirm or change it under `kinds`."
            )
            notes.add("note" if room.kind == "stair" else "review", "kind-guessed", message, room)
