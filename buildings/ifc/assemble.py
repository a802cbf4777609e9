"""Turning rooms and ways into the core's spaces and links."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

import shapely

from buildings.geometry.figures import XY, Figure, axes, grow, middle, nearest, polygons, size
from buildings.geometry.parts import cut, without_columns
from buildings.geometry.walks import Walks
from buildings.ifc.layout import MIN_WIDTH_M, End, Landing, Notes, Room, Way
from buildings.ifc.model import Model, definitions
from buildings.ifc.storeys import Floors
from safecore import OUTDOORS, Link, Space

# A route runs from middle to middle, so it can overshoot a door by half a part.
_THROUGH_PART_M: Final = 6.0
_ROOM_PART_M: Final = 10.0
_SMALL_ROOM_M2: Final = 15.0
_ASSUMED_AREA_M2: Final = 20.0


@dataclass(frozen=True, slots=True)
class _Part:
    plan: Figure
    middle: XY
    walks: Walks
    landing: Landing | None


class Assembly:
    def __init__(self, model: Model, floors: Mapping[str, Floors], notes: Notes) -> None:
        self._model, self._floors, self._notes = model, floors, notes
        self._parts: dict[Room, dict[str, _Part]] = {}
        self._areas: dict[Room, float] = {}
        self.spaces: list[Space] = []
        self.links: list[Link] = []

    def build(self, rooms: list[Room], ways: list[Way]) -> None:
        ends: dict[Room, list[End]] = {room: [] for room in rooms}
        for way in ways:
            for end in (way.start, way.end):
                if end.room:
                    ends[end.room].append(end)
        for done, room in enumerate(rooms, 1):
            self._model.progress("Measuring walks", done, len(rooms))
            parts = _parts(room, ends[room])
            self._parts[room] = {
                room.id if len(parts) == 1 else f"{room.id}/{n}": p for n, p in enumerate(parts, 1)
            }
            self.spaces += [self._space(room, name, part) for name, part in self._parts[room].items()]
            if not parts:
                self._areas[room] = self._stated_area(room)
                self.spaces.append(self._space(room, room.id, None))
            self._join_parts(room)
        self.links += map(self._link, ways)

    def _space(self, room: Room, name: str, part: _Part | None) -> Space:
        landing = part.landing if part else None
        level = landing.level if landing else room.base
        outline = part.plan.simplify(0.005).normalize().exterior.coords[:0:-1] if part else []
        return Space(
            name,
            room.kind,
            self._floors[room.building].number(level) if landing else room.floor,
            max(round((part.plan.area if part else self._areas[room]) * 100) * 100, 100),
            name=room.name,
            building=room.building,
            wing=room.wing,
            part_of=None if name == room.id else room.id,
            refuge=room.refuge,
            excluded=room.excluded,
            unoccupied=room.unoccupied,
            footprint_mm=tuple(map(self._notes.millimetres, outline)),
            elevation_mm=round(level * 1000),
            height_mm=(
                round((room.solid.top - level) * 1000)
                if room.solid and room.solid.top > level + 0.1
                else None
            ),
            global_id=room.element.GlobalId or "",
        )

    def _stated_area(self, room: Room) -> float:
        for group in definitions(room.element):
            for quantity in group.Quantities if group.is_a("IfcElementQuantity") else ():
                if quantity.Name in ("NetFloorArea", "GrossFloorArea") and (quantity.AreaValue or 0) > 0:
                    return float(quantity.AreaValue * self._model.square_metres)
        return _ASSUMED_AREA_M2

    def _join_parts(self, room: Room) -> None:
        names, parts = list(self._parts[room]), list(self._parts[room].values())
        if len(parts) < 2:
            return
        plans = [part.plan for part in parts]
        pairs = shapely.STRtree(plans).query(plans, predicate="dwithin", distance=0.03)
        for one, other in sorted(map(tuple, pairs.T.tolist())):
            first, second = parts[one], parts[other]
            if one >= other or first.walks is not second.walks:
                continue
            seam = first.plan.boundary.intersection(grow(second.plan, 0.03))
            width = seam.length - 0.06
            if width < MIN_WIDTH_M:
                # Parts that meet at a corner are joined too, or every walk across a hall would zigzag.
                straight = shapely.LineString([first.middle, second.middle])
                if not first.walks.has_room_for(straight.buffer(MIN_WIDTH_M, cap_style="flat")):
                    continue
                width = 2 * MIN_WIDTH_M
            self.links.append(
                Link(
                    f"{names[one]}-{other + 1}",
                    names[one],
                    names[other],
                    "opening",
                    _millimetres(first.walks.length(first.middle, second.middle)),
                    _millimetres(width),
                    position_mm=self._notes.millimetres(middle(seam)),
                    evidence="two parts of one space",
                )
            )

    def _link(self, way: Way) -> Link:
        (source, before), (target, after) = self._reach(way.start), self._reach(way.end)
        return Link(
            way.id,
            source,
            target,
            way.kind,
            _millimetres(before + way.length + after if way.total_length is None else way.total_length),
            _millimetres(way.width),
            one_way=way.one_way,
            locked=way.locked,
            name=way.name,
            position_mm=self._notes.millimetres(way.position) if way.position else None,
            global_id=way.global_id,
            evidence=way.evidence,
            nominal=way.nominal,
        )

    def _reach(self, end: End) -> tuple[str, float]:
        """The space at an end of a way, and the walk from its middle."""
        if end.room is None:
            return OUTDOORS, 0.0
        parts = {name: part for name, part in self._parts[end.room].items() if part.landing is end.landing}
        if not parts:
            return end.room.id, math.sqrt(self._areas[end.room]) / 2
        spot = shapely.Point(end.point or middle(end.room.plan))
        name = min(parts, key=lambda name: round(parts[name].plan.distance(spot), 3))
        part = parts[name]
        return name, part.walks.length(part.middle, end.point) if end.point else math.sqrt(part.plan.area) / 2


def _parts(room: Room, ends: list[End]) -> list[_Part]:
    if room.plan is None:
        return []
    pieces = sorted(polygons(room.plan), key=lambda piece: (-round(piece.area, 2), piece.bounds))
    levels: list[tuple[Figure, Landing | None]] = [
        (p, None) for p in pieces if p is pieces[0] or p.area > 0.5
    ]
    used = {end.landing for end in ends}
    levels += [
        (each.plan, each) for each in sorted(room.landings, key=lambda each: each.level) if each in used
    ]
    parts = []
    for whole, landing in levels:
        plan = without_columns(whole)
        walks = Walks(plan)
        points = [end.point for end in ends if end.landing is landing and end.point]
        longest = _THROUGH_PART_M if len(points) > 2 or room.kind in ("corridor", "lobby") else _ROOM_PART_M
        length = size(plan, axes(plan)[0])
        bent = plan.area > _SMALL_ROOM_M2 and plan.area < 0.8 * plan.convex_hull.area
        if room.kind == "stair" and points and length <= _ROOM_PART_M and not plan.interiors:
            # People cross a stairwell by its landing, not by the middle of its well.
            landing_middle = shapely.multipoints(points).centroid
            parts.append(_Part(plan, nearest(plan, (landing_middle.x, landing_middle.y)), walks, landing))
        elif points and room.kind != "lift" and (length > 1.5 * longest or bent or plan.interiors):
            parts += [_Part(piece, middle(piece), walks, landing) for piece in cut(plan, longest)]
        else:
            parts.append(_Part(plan, middle(plan), walks, landing))
    return parts


def _millimetres(metres: float) -> int:
    """To the nearest centimetre, which is all that a model can vouch for."""
    return max(round(metres * 100 + 1e-4), 1) * 10
