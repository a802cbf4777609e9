"""Ways with no door: rooms open to each other, bare openings in walls, and terraces open to the ground."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Final

import shapely

from buildings.geometry.figures import XY, Figure, grow, middle, polygons, xy
from buildings.ifc import words
from buildings.ifc.draft import SAME_LEVEL_M, DraftLink, End, Notes, Room
from buildings.ifc.fabric import BODY_RADIUS_M, HEAD_M, KNEE_M, Fabric
from buildings.ifc.model import Element, Model, label, parts_of, storey_of
from buildings.ifc.outdoors import Outdoors
from buildings.ifc.rooms import Rooms

_SCREENS: Final = (
    "IfcWall",
    "IfcBuildingElementPart",
    "IfcCurtainWall",
    "IfcPlate",
    "IfcRailing",
    "IfcWindow",
)
_TOUCHING_M: Final = 0.06
_THICKEST_WALL_M: Final = 0.8
_WIDEST_COLUMN_M: Final = 0.7
_MEETING: Final = "the spaces meet, with no wall or railing between them"
_IN_A_WALL: Final = "an opening in the wall, with nothing in it"
_RUN_UP_M: Final = 0.9  # How far into each room the way must be clear.


class Passages:
    """Two rooms are joined where a body 0.5 m wide can pass from well inside one to well inside the other."""

    def __init__(
        self,
        model: Model,
        rooms: Rooms,
        fabric: Fabric,
        doors: Sequence[tuple[float, Figure]],
        stair_feet: Sequence[XY],
        notes: Notes,
    ) -> None:
        self._model, self._rooms, self._fabric, self._notes = model, rooms, fabric, notes
        self._doors, self._door_tree = doors, shapely.STRtree([plan for _, plan in doors])
        self._feet = shapely.STRtree([shapely.Point(foot) for foot in stair_feet])
        self._virtual = {
            frozenset(pair)
            for e in model.all("IfcVirtualElement")
            for pair in combinations(rooms.bounded_by(e), 2)
        }

    def between_rooms(self) -> Iterator[DraftLink]:
        usable = [room for room in self._rooms.all if room.name not in words.VOID]
        wanted = set(usable)
        for done, first in enumerate(usable, 1):
            self._model.progress("Finding open passages", done, len(usable))
            doorways = None
            for second in self._rooms.near(first.plan, _THICKEST_WALL_M):
                if second.id <= first.id or second not in wanted or (level := _level(first, second)) is None:
                    continue
                if doorways is None or doorways[0] != level:
                    near = grow(first.plan, _THICKEST_WALL_M)
                    gaps = [grow(gap, _TOUCHING_M) for gap in self._fabric.doorways(level, near)]
                    doorways = (level, polygons(shapely.union_all(gaps)))
                yield from self._between(first, second, level, doorways[1])

    def to_outdoors(self, outdoors: Outdoors) -> Iterator[DraftLink]:
        """A porch or terrace that is a space of its own is left by its open side."""
        for room in self._rooms.all:
            if not room.open_air or not self._has_walls(room, room.base):
                continue
            if not outdoors.ground(middle(room.plan), room.base, room.building)[0]:
                continue
            apron = grow(room.plan, 1.5)
            others = [
                r.plan for r in self._rooms.near(apron) if r is not room and abs(r.base - room.base) < 2
            ]
            ground = apron.difference(room.plan).difference(grow(shapely.union_all(others), 0.4))
            seam = room.plan.boundary.intersection(grow(ground, 0.01))
            for stretch in self._stretches(room.plan, ground, shapely.Polygon(), seam, room.base, fall=False):
                point = _halfway(stretch)
                beyond = ground.intersection(shapely.Point(point).buffer(1.2)).difference(
                    grow(room.plan, 0.8)
                )
                if not beyond.is_empty and outdoors.is_safe(middle(beyond), room.base, room):
                    evidence = "an open-air space with a side open to the ground"
                    yield DraftLink("opening", End(room, point), End(None), _width(stretch), evidence, point)
                    break

    def _between(
        self, first: Room, second: Room, level: float, doorways: list[Figure]
    ) -> Iterator[DraftLink]:
        virtual = frozenset((first, second)) in self._virtual
        reach = _TOUCHING_M + (first.plan.distance(second.plan) if virtual else 0)
        found: list[tuple[list[Figure], str]] = []
        if first.plan.dwithin(second.plan, reach):
            bridge = grow(first.plan, reach).intersection(grow(second.plan, reach))
            seam = first.plan.boundary.intersection(bridge)
            stretches = self._stretches(first.plan, second.plan, bridge, seam, level)
            # A stair's own room is entered at the foot of the stair, not from under it.
            if any(room.kind == "stair" for room in (first, second)):
                at_foot = [s for s in stretches if len(self._feet.query(s, "dwithin", distance=0.5))]
                stretches = at_foot or stretches
            evidence = _MEETING + ("; a virtual boundary agrees" if virtual else "")
            found += [(group, evidence) for group in _grouped(stretches)]
        met = shapely.GeometryCollection([stretch for group, _ in found for stretch in group])
        for gap in doorways:
            if gap.intersects(first.plan) and gap.intersects(second.plan) and not gap.intersects(met):
                seam = first.plan.boundary & gap & grow(second.plan, _THICKEST_WALL_M + _TOUCHING_M)
                stretches = self._stretches(first.plan, second.plan, gap, seam, level)
                found += [(group, _IN_A_WALL) for group in _grouped(stretches)]
        doubts = {}
        for group, evidence in found:
            point = _halfway(group[0])
            if why := self._doubt(first, second, level, point, shown=virtual or evidence == _IN_A_WALL):
                doubts[why] = point
            else:
                ends = End(first, point), End(second, point)
                yield DraftLink("opening", *ends, sum(map(_width, group)), evidence, point)
        for why, point in doubts.items():
            message = f"{first.id} and {second.id} meet but were not linked: {why}."
            self._notes.add("review", "doubtful-passage", message, first, second, at=point)

    def _stretches(
        self, here: Figure, there: Figure, bridge: Figure, seam: Figure, level: float, fall: bool = True
    ) -> list[Figure]:
        """The lengths of the seam that a body's centre can cross, the longest first."""
        if seam.length < 2 * BODY_RADIUS_M:
            return []
        near = seam.buffer(_RUN_UP_M + _THICKEST_WALL_M, quad_segs=2)
        free = shapely.union_all([here, there, bridge]).intersection(near)
        doors = [self._doors[index] for index in self._door_tree.query(near)]
        shut = [grow(plan, 0.02) for sill, plan in doors if -HEAD_M < sill - level < HEAD_M]
        free = free.difference(shapely.union_all([self._fabric.walls_at(level, near), *shut]))
        # Railings and slabs are costly to mesh, so they come in only where the walls leave a way.
        if not _crossings(free, here, there, seam):
            return []
        free = free.difference(self._fabric.fittings_at(level, near))
        if fall:
            free = free.difference(self._drop(level, near, here, there))
        return _crossings(free, here, there, seam)

    def _drop(self, level: float, near: Figure, *plans: Figure) -> Figure:
        """Where the floor is missing over a room below, in a model that has a floor here at all."""
        below = [room.plan for room in self._rooms.near(near) if room.base < level - 2]
        if not below or not any(
            self._fabric.slabs_at(level, plan).intersection(plan).area > 1 for plan in plans
        ):
            return shapely.Polygon()
        # The top of a stair is as good as floor, though only its first treads are level with it.
        stairs = self._fabric.footing_at(level - KNEE_M, near).difference(
            grow(self._fabric.slabs_at(level, near), 0.15)
        )
        footing = self._fabric.footing_at(level, near).union(stairs)
        return shapely.union_all(below).intersection(near).difference(footing)

    def _has_walls(self, room: Room, level: float) -> bool:
        return bool(
            self._fabric.walls.near(grow(room.plan, _THICKEST_WALL_M), level + KNEE_M, level + HEAD_M)
        )

    def _doubt(self, first: Room, second: Room, level: float, at: XY, shown: bool) -> str:
        """No wall in the model means none in the building only if the walls here are modelled.

        Where an opening or a virtual boundary has `shown` the way, only something known to be there counts.
        """
        failed = [element for element in self._model.failed if any(map(element.is_a, _SCREENS))]
        for element in self._fabric.shapeless + failed:
            there = self._stands_at(element, first, second, at)
            if there or (
                there is None and not shown and storey_of(element) in (None, storey_of(first.element))
            ):
                return f"{element.is_a()} {label(element)} has no usable shape and may stand between them"
        if not shown and self._model.has_gaps:
            return "entries are missing from the file, and a wall may be among them"
        if not shown and not self._has_walls(first, level) and not self._has_walls(second, level):
            return "the model has no walls here, so one may stand between them"
        return ""

    def _stands_at(self, element: Element, first: Room, second: Room, at: XY) -> bool | None:
        """Whether an element with no shape stands at a point. None if too little is known of it."""
        if mullions := self._model.solids(parts_of(element), "glazing and columns"):
            line = shapely.GeometryCollection([solid.hull for _, solid in mullions]).convex_hull
            level = any(solid.base < first.base + HEAD_M and solid.top > first.base for _, solid in mullions)
            return bool(level and line.dwithin(shapely.Point(at), _THICKEST_WALL_M))
        if bounded := self._rooms.bounded_by(element):
            if all(b.InternalOrExternalBoundary == "EXTERNAL" for b in element.ProvidesBoundaries):
                return False
            if len(bounded) > 1 or bounded[0] not in (first, second):
                return first in bounded and second in bounded
        if (placement := self._model.own_placement(element)) is None:
            return None
        # A wall runs along its own x axis.
        aside = abs(float((at - placement[:2, 3]) @ placement[:2, 1]))
        return aside < _THICKEST_WALL_M and abs(float(placement[2, 3]) - first.base) < HEAD_M


def _grouped(stretches: list[Figure]) -> list[list[Figure]]:
    """Stretches that only a column parts are one opening. The longest of each comes first."""
    reaches = polygons(shapely.union_all(shapely.buffer(stretches, _WIDEST_COLUMN_M / 2 + BODY_RADIUS_M)))
    return [[stretch for stretch in stretches if reach.intersects(stretch)] for reach in reaches]


def _level(first: Room, second: Room) -> float | None:
    """The level of two rooms' floors where they come nearest, if it is the same."""
    if not first.solid or not second.solid or first.base > second.solid.top or second.base > first.solid.top:
        return None
    levels = [first.base, second.base]
    if not (first.solid.is_prism and second.solid.is_prism):
        point = xy(shapely.shortest_line(first.plan, second.plan).centroid)
        levels = [first.span_at(point)[0], second.span_at(point)[0]]
    return max(levels) if abs(levels[0] - levels[1]) <= SAME_LEVEL_M else None


def _crossings(free: Figure, here: Figure, there: Figure, seam: Figure) -> list[Figure]:
    stretches: list[Figure] = []
    depths = [grow(plan, -BODY_RADIUS_M - 0.03) for plan in (here, there)]
    for piece in polygons(free.buffer(-BODY_RADIUS_M)):
        if all(piece.intersects(deep) for deep in depths):
            lines = [part for part in shapely.get_parts(seam.intersection(piece)) if part.length > 0]
            stretches += list(shapely.get_parts(shapely.line_merge(shapely.MultiLineString(lines))))
    return sorted(stretches, key=lambda line: (-round(line.length, 3), line.bounds))


def _halfway(stretch: Figure) -> XY:
    return xy(stretch.interpolate(0.5, normalized=True))


def _width(stretch: Figure) -> float:
    return float(stretch.length) + 2 * BODY_RADIUS_M
