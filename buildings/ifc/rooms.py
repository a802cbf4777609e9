"""The model's spaces, and finding the one at a point."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

import shapely

from buildings.geometry.figures import XY, Figure, axes, grow, middle, polygons, size, xy
from buildings.ids import distinct, tidy
from buildings.ifc import words
from buildings.ifc.draft import SAME_LEVEL_M, Notes, Room
from buildings.ifc.model import Element, Model, text
from buildings.ifc.properties import declared, standard_properties
from safecore import InputError

MAX_ROOM_M: Final = 2_000
_FAR_FROM_ORIGIN_M: Final = 1_000


class Rooms:
    """The rooms that have a shape and can be stood in, indexed by place."""

    def __init__(self, rooms: Sequence[Room]) -> None:
        self.all = [room for room in rooms if room.plan is not None and not room.overlay]
        self._tree = shapely.STRtree([room.plan for room in self.all])
        self._by_element = {room.element.id(): room for room in rooms if not room.overlay}
        self._gaps = {(room.building, room.floor) for room in rooms if room.plan is None}

    def may_hide_one(self, beside: Room) -> bool:
        """Whether what looks like no room, on this floor, could be a room that has no shape."""
        return (beside.building, beside.floor) in self._gaps

    def near(self, figure: Figure, within: float = 0.0) -> list[Room]:
        found = self._tree.query(figure, predicate="dwithin", distance=within)
        return [self.all[index] for index in sorted(found)]

    def around(self, point: XY, height: float) -> Room | None:
        """The room that holds a point in the air; of several, the one with the nearest floor below."""
        spans = [(room.span_at(point), room) for room in self.near(shapely.Point(point))]
        holding = [
            (-low, room.plan.area, room.id, room) for (low, high), room in spans if low <= height <= high
        ]
        return min(holding)[3] if holding else None

    def underfoot(self, point: XY, level: float, down: float, up: float) -> Room | None:
        """The room whose floor, at a point, is nearest to a level and not too far below or above it."""
        rises = [(room.span_at(point)[0] - level, room) for room in self.near(shapely.Point(point))]
        found = [(abs(rise), room.id, room) for rise, room in rises if -down <= rise <= up]
        return min(found)[2] if found else None

    def of(self, space: Element | None) -> Room | None:
        return self._by_element.get(space.id()) if space else None

    def bounded_by(self, element: Element) -> list[Room]:
        """The rooms that the model's space boundaries put next to an element."""
        spaces = {b.RelatingSpace.id() for b in element.ProvidesBoundaries if b.RelatingSpace}
        return sorted(
            (self._by_element[n] for n in spaces if n in self._by_element), key=lambda room: room.id
        )


def read_rooms(model: Model, notes: Notes) -> list[Room]:
    elements = model.all("IfcSpace")
    solids = {element.id(): solid for element, solid in model.solids(elements, "spaces")}
    wishes = [tidy(text(element.Name)) or tidy(text(element.LongName)) or "space" for element in elements]
    ids = distinct([(wish, element.GlobalId or "") for wish, element in zip(wishes, elements, strict=True)])
    rooms = []
    for element, room_id in zip(elements, ids, strict=True):
        solid = solids.get(element.id())
        if solid is not None and solid.plan.area < 0.01:
            solid = None
        if solid and (across := size(solid.plan, axes(solid.plan)[0])) > MAX_ROOM_M:
            raise InputError(
                f"space {room_id} is {across:,.0f} m across; the model's length unit must be wrong"
            )
        name = text(element.LongName) or text(element.Name)
        room = Room(
            element, room_id, name, solid, solid.plan if solid else None, solid.base if solid else 0.0
        )
        _classify(room)
        rooms.append(room)
    if garbled := [room for room in rooms if "\ufffd" in room.name + text(room.element.Name)]:
        message = (
            f"Names such as {garbled[0].title} lost letters that are neither escaped nor in UTF-8. "
            "Export the model again, or state their `kinds`: a lift may be known only by its name."
        )
        notes.add("review", "unreadable-name", message, *garbled)
    # Some exports mark every space as external, which then says nothing.
    if sum(room.open_air for room in rooms) > len(rooms) / 2:
        for room in rooms:
            room.open_air = room.name in words.OPEN_AIR
    if plans := [room.plan for room in rooms if room.plan is not None]:
        west, south, _, _ = shapely.total_bounds(plans)
        if max(abs(west), abs(south)) > _FAR_FROM_ORIGIN_M:
            notes.origin = (west // 100 * 100, south // 100 * 100)
            notes.add(
                "note",
                "origin",
                "Positions are measured from x = {:.0f} m, y = {:.0f} m.".format(*notes.origin),
            )
    for wish, count in sorted(Counter(wishes).items()):
        if count > 1:
            twins = [room for room, wished in zip(rooms, wishes, strict=True) if wished == wish]
            listed = ", ".join(room.id for room in twins[:6]) + (", …" if count > 6 else "")
            notes.add(
                "note",
                "duplicate-number",
                f"{count} spaces are called {wish}; their ids are {listed}.",
                *twins,
            )
    return sorted(rooms, key=lambda room: room.id)


def _classify(room: Room) -> None:
    marks = declared(room.element)
    room.overlay = "GFA" in marks
    room.open_air = (
        bool(marks & {"EXTERNAL", "BERTH"})
        or room.name in words.OPEN_AIR
        or standard_properties(room.element).get("IsExternal") is True
    )


def separate_overlaps(rooms: list[Room], notes: Notes) -> None:
    """Take each room out of any larger one drawn over it, so that a route cannot cut through it unseen."""
    index = Rooms(rooms)
    rank = {room: (round(room.plan.area, 2), room.id) for room in index.all}
    for room in sorted(index.all, key=rank.__getitem__):
        inner = [
            other.plan
            for other in index.near(room.plan)
            if rank[other] < rank[room]
            and not other.overlay
            and abs(other.base - room.base) <= 2 * SAME_LEVEL_M
            and other.plan.intersection(room.plan).area > other.plan.area / 2
        ]
        if inner:
            # What is left between the inner rooms may be no more than their walls.
            rest = grow(grow(room.plan.difference(shapely.union_all(inner)), -0.3), 0.3)
            if rest.area < room.plan.area / 5:
                room.overlay = True
            else:
                room.plan = shapely.union_all(polygons(rest.intersection(room.plan)))
    for room in rooms:
        if room.overlay:
            room.unoccupied = room.excluded = True
            message = f"{room.title} is an area drawn over other spaces. It is excluded and has no links."
            notes.add("review", "overlay", message, room)
        elif room.plan is None:
            message = (
                f"{room.title} has no usable shape. Only space boundaries link it; lengths are estimates."
            )
            notes.add("review", "no-geometry", message, room)


def meeting_point(first: Room, second: Room) -> XY | None:
    """Where a link between two rooms would most likely be."""
    if first.plan is None or second.plan is None:
        return None
    shared = first.plan.intersection(grow(second.plan, 0.5))
    return middle(shared) if shared.area else xy(shapely.shortest_line(first.plan, second.plan).centroid)
