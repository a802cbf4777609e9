"""What lies on the two sides of each door."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final

import shapely

from buildings.geometry.figures import XY, grow, polygons
from buildings.ifc import words
from buildings.ifc.draft import SAME_LEVEL_M, DraftLink, End, Landing, Notes, Room
from buildings.ifc.fabric import BODY_RADIUS_M, KNEE_M, Fabric
from buildings.ifc.findings import Severity
from buildings.ifc.leaves import Door, Frame, opening_of
from buildings.ifc.model import Element, label, parent_of, text
from buildings.ifc.outdoors import Outdoors
from buildings.ifc.rooms import Rooms
from buildings.ifc.shapes import Solid

_PROBES_M: Final = (0.04, 0.15, 0.3, 0.5, 0.8)
_LINING_M: Final = 0.15  # Plaster and cladding are often modelled without the opening.
_MAX_STEP_M: Final = 0.6
_A_STEP_M: Final = 0.35


@dataclass(frozen=True, slots=True, eq=False)
class OuterDoor:
    """A door with a room on one side only."""

    door: Door
    inside: End
    outside: XY
    sill: float
    is_exit: bool
    reason: str

    def as_exit(self, evidence: str) -> DraftLink:
        return way_through(self.door, self.inside, End(None), evidence)


@dataclass(slots=True)
class Doors:
    """Sorts doors into those between rooms, those that lead out of the rooms, and those left out."""

    rooms: Rooms
    fabric: Fabric
    outdoors: Outdoors
    notes: Notes
    ways: list[DraftLink] = field(default_factory=list)
    outer: list[OuterDoor] = field(default_factory=list)
    left_out: list[DraftLink] = field(default_factory=list)  # What each would be, should an override want it.

    def add(self, door: Door) -> None:
        frame, bounded = door.frame, self.rooms.bounded_by(door.element)
        sides = self._sides(frame) if frame else {}
        ends = [end for end, _ in sides.values()]
        walls = [wall for _, wall in sides.values() if wall]
        guessed = frame is None or frame.source == "placement"
        served = [*_rooms(ends), *bounded]
        if door.of_a_lift and served and all(room.kind != "lift" for room in served):
            ends = ends or [End(room) for room in bounded[:2]]
            code = "doubtful-door" if len(ends) == 2 else "doubtful-exit"
            self._leave_out(door, code, "it is named as a lift's door", ends)
        elif len(bounded) == 2 and (guessed or any(room.plan is None for room in bounded)):
            self._by_boundaries(door, bounded)
        elif frame is None or not ends:
            why = "its place is not known" if guessed else "there is no space on either side"
            self._leave_out(door, "doubtful-door", why, [End(room) for room in bounded[:1]])
        elif len(ends) == 2 and ends[0].room is ends[1].room:
            message = (
                f"Door {label(door.element)} stands inside {ends[0].id}, like a stall door; it is no link."
            )
            self._note("note", "door-inside-space", message, door, _rooms(ends[:1]))
        elif door.unfit:
            self._leave_out(door, door.unfit.code, f"it is {door.unfit.what}", ends)
        elif walls:
            self._leave_out(door, "doubtful-door", _not_cut(walls[0]), ends)
        elif not guessed and (obstacle := self._shut_by(door, frame)):
            code = "doubtful-door" if len(ends) == 2 else "doubtful-exit"
            self._leave_out(door, code, f"{obstacle.is_a()} {label(obstacle)} bars it", ends)
        elif guessed and not self._is_in_wall(frame):
            self._leave_out(door, "doubtful-door", "it has no shape and is not placed in a wall", ends)
        elif None in (standing := [self._stand(end, frame.sill) for end in ends]):
            self._leave_out(door, "doubtful-door", "it opens above the floor, with nothing to stand on", ends)
        elif len(ends) == 2:
            self._between(door, frame, [end for end in standing if end], bounded)
        elif _rooms(ends)[0].kind == "lift":
            self._leave_out(door, "doubtful-door", "it belongs to a lift, with no space in front", ends)
        elif standing[0]:
            self.outer.append(self._outer(door, frame, standing[0], -next(iter(sides)), bounded))

    def add_doorway(self, doorway: Door) -> None:
        """A bare opening to open ground may be glazed or shuttered, unless it is marked as a fire exit."""
        frame = doorway.frame
        sides = self._sides(frame) if frame else {}
        if frame and len(sides) == 2:
            self._report_if_walled(doorway, frame, [end for end, _ in sides.values()])
        if frame is None or len(sides) != 1:
            return
        ((side, (inside, wall)),) = sides.items()
        if wall or inside.room is None or abs(frame.sill - inside.room.base) > SAME_LEVEL_M:
            return
        if inside.room.open_air or inside.room.kind == "lift":
            return
        through = shapely.LineString([frame.out(side, 0.3), frame.out(-side, 0.3)])
        if self.fabric.fittings_at(frame.sill, through).intersects(through):
            return
        outer = self._outer(doorway, frame, inside, -side, [])
        if outer.is_exit and doorway.traits.fire_exit:
            self.ways.append(outer.as_exit(f"{outer.reason}; marked as a fire exit"))
        elif outer.is_exit:
            self._leave_out(doorway, "doubtful-exit", "it leads to open ground, but holds no door", [inside])

    def _report_if_walled(self, doorway: Door, frame: Frame, ends: list[End]) -> None:
        """An opening in one layer of a wall may be meant to pass through all. A niche is not."""
        rooms = _rooms(ends)
        if rooms[0] is rooms[1] or any(abs(frame.sill - room.base) > SAME_LEVEL_M for room in rooms):
            return
        wall = self.fabric.wall_between(frame.out(1, 0.3), frame.out(-1, 0.3), frame.sill)
        hosts = [relation.RelatingBuildingElement for relation in doorway.element.VoidsElements]
        if wall and wall not in hosts and parent_of(wall) not in hosts:
            self._leave_out(doorway, "doubtful-passage", _not_cut(wall), ends)

    def _shut_by(self, door: Door, frame: Frame) -> Element | None:
        """A column, a railing as at a French window, or a wall that fills the opening."""
        aside = max(0.5 - BODY_RADIUS_M / frame.width, 0.01)
        for side in (1, -1):
            front = shapely.LineString([frame.out(side, _LINING_M, way * aside) for way in (-1, 1)])
            if found := self.fabric.barring(front, frame.sill):
                return found
        infills = (
            e
            for e, solid in self._uncut(door)
            if e.is_a("IfcWall") and grow(frame.plan, 0.2).covers(solid.plan)
        )
        return next(infills, None)

    def _uncut(self, door: Door) -> list[tuple[Element, Solid]]:
        frame, opening = door.frame, opening_of(door.element)
        if frame is None or opening is None or frame.source != "opening":
            return []
        through = shapely.LineString([frame.out(side, _LINING_M) for side in (1, -1)])
        return self.fabric.uncut_across(through, frame.sill, opening)

    def report_doubts(self, doors: Sequence[Door], ways: Sequence[DraftLink]) -> None:
        """Of the doors that became links."""
        linked = {way.global_id: way.rooms for way in ways}
        for door in doors:
            if not (rooms := linked.get(door.element.GlobalId)):
                continue
            if door.width.leaf_assumed:
                message = (
                    f"Door {label(door.element)} has a fixed leaf of unknown size, so only "
                    f"{door.width.metres:.2f} m was counted. Give its clear width under `widths_m`."
                )
                self._note("review", "fixed-leaf", message, door, rooms)
            for element, _ in self._uncut(door)[:1]:
                message = (
                    f"{element.is_a()} {label(element)} stands across door {label(door.element)}. "
                    "The door was kept, as if an opening were missing from the model."
                )
                self._note("review", "blocked-door", message, door, rooms)

    def _is_in_wall(self, frame: Frame) -> bool:
        """True also if the model has no walls to be in."""
        walls = self.fabric.walls.near(frame.plan, frame.sill + KNEE_M, frame.sill + frame.height)
        return not self.fabric.walls.items or any(wall.plan.intersects(frame.plan) for _, wall in walls)

    def _sides(self, frame: Frame) -> dict[int, tuple[End, Element | None]]:
        return {side: found for side in (1, -1) if (found := self._side(frame, side))}

    def _side(self, frame: Frame, side: int) -> tuple[End, Element | None] | None:
        """The room on one side, and any wall that stands between the door and that room."""
        for distance in _PROBES_M:
            for aside in (0.0, -0.25, 0.25):
                point = frame.out(side, distance, aside)
                # Under a sloping roof the room may be lower than the door.
                room = self.rooms.around(
                    point, frame.sill + min(1.0, frame.height / 2)
                ) or self.rooms.underfoot(point, frame.sill, SAME_LEVEL_M, SAME_LEVEL_M)
                if room:
                    if distance <= _LINING_M:
                        return End(room, point), None
                    start = frame.out(side, _LINING_M, aside)
                    return End(room, point), self.fabric.wall_between(start, point, frame.sill, frame.cut)
        return None

    def _stand(self, end: End, sill: float) -> End | None:
        """The end on the room's floor or on a landing in it; None if the door opens onto a drop."""
        room, point = end.room, end.point
        if room is None or point is None or room.kind == "lift":
            return end
        if sill - room.span_at(point)[0] <= _MAX_STEP_M and room.name not in words.VOID:
            return end
        spot = shapely.Point(point)
        for landing in room.landings:
            if abs(landing.level - sill) <= KNEE_M and landing.plan.dwithin(spot, 0.3):
                return End(room, point, landing)
        # The strip of slab under a wall is nowhere to stand.
        for piece in polygons(grow(grow(self.fabric.footing_at(sill, room.plan), -0.2), 0.2)):
            if piece.dwithin(spot, 0.3):
                room.landings.append(Landing(sill, piece))
                return End(room, point, room.landings[-1])
        return None

    def _between(self, door: Door, frame: Frame, ends: list[End], bounded: list[Room]) -> None:
        first, second = sorted(ends, key=lambda end: end.id)
        evidence = f"a space on each side of the door's {frame.source}"
        if all(end.room in bounded for end in ends):
            evidence += "; space boundaries agree"
        way = way_through(door, first, second, evidence)
        levels = [e.landing.level if e.landing else e.room.span_at(frame.centre)[0] for e in ends if e.room]
        step = abs(levels[0] - levels[1])
        if step > _A_STEP_M and all(room.kind != "lift" for room in way.rooms):
            way.kind = "stair"
            way.evidence += f"; the floors differ by {step:.2f} m"
        self.ways.append(way)
        if len(bounded) > 2:
            message = (
                f"Door {label(door.element)} is bound to {len(bounded)} spaces; "
                f"its shape puts it between {first.id} and {second.id}."
            )
            self._note("note", "door-boundaries", message, door, way.rooms)

    def _by_boundaries(self, door: Door, bounded: list[Room]) -> None:
        point = door.frame.centre if door.frame and door.frame.source != "placement" else None
        first, second = ends = [End(room, point) for room in bounded]
        plans = [room.plan for room in bounded if room.plan is not None]
        if door.unfit:
            self._leave_out(door, "doubtful-door", f"it is {door.unfit.what}", ends)
        elif bounded[0].floor != bounded[1].floor or (len(plans) == 2 and plans[0].distance(plans[1]) > 1):
            self._leave_out(door, "doubtful-door", "its space boundaries name spaces that do not meet", ends)
        else:
            self.ways.append(way_through(door, first, second, "space boundaries only"))

    def _outer(self, door: Door, frame: Frame, inside: End, side: int, bounded: list[Room]) -> OuterDoor:
        (room,) = _rooms([inside])
        start = frame.out(side, _LINING_M)
        points = [frame.out(side, distance) for distance in (0.4, 0.8, 1.2)]
        walls = [self.fabric.wall_between(start, point, frame.sill, frame.cut) for point in points]
        clear = [point for point, wall in zip(points, walls, strict=True) if not wall]
        at_grade, where = self.outdoors.ground(frame.out(side, 0.8), frame.sill, room.building)
        if any(other.plan is None for other in bounded):
            is_exit, reason = False, "it may lead to a space that has no shape"
        elif not at_grade:
            is_exit, reason = False, f"it leads out of the spaces {where}, perhaps onto a balcony or a roof"
        elif walls[0]:
            is_exit, reason = False, _not_cut(walls[0])
        elif not any(self.outdoors.is_open(point, frame.sill, frame.plan) for point in clear):
            is_exit, reason = False, "its far side is shut in: a courtyard, a terrace or a room with no space"
        elif not door.flagged_external and (frame.source == "placement" or not self.fabric.walls.items):
            is_exit, reason = False, "it is not marked external, and there are too few shapes to tell"
        else:
            is_exit, reason = True, f"open ground beyond the door's {frame.source}, {where}"
            reason += "; marked external" if door.flagged_external else ""
        return OuterDoor(door, inside, frame.out(side, 0.35), frame.sill, is_exit, reason)

    def settle(self, on_stairs: set[OuterDoor]) -> None:
        """Make exits of the outer doors, or leave them out, unless a stair has already claimed them."""
        for outer in self.outer:
            if outer in on_stairs:
                continue
            if outer.is_exit:
                self.ways.append(outer.as_exit(outer.reason))
                if outer.door.flagged_external is False:
                    message = (
                        f"Door {label(outer.door.element)} at {outer.inside.id} is marked internal, "
                        "but open ground lies beyond it, so it was taken as an exit."
                    )
                    self._note("review", "exit-marked-internal", message, outer.door, _rooms([outer.inside]))
            else:
                self._leave_out(outer.door, "doubtful-exit", outer.reason, [outer.inside])
        self.ways = _without_doubles(self.ways)

    def _leave_out(self, door: Door, code: str, why: str, ends: list[End]) -> None:
        rooms = _rooms(ends)
        where = f" at {' and '.join(room.id for room in rooms)}" if rooms else ""
        what = "Door" if door.element.is_a("IfcDoor") else "Opening"
        message = f"{what} {label(door.element)}{where} was left out: {why}."
        message += " It is marked as a fire exit." if door.traits.fire_exit else ""
        minor = code == "hatch" and not door.traits.fire_exit
        self._note("note" if minor else "review", code, message, door, rooms)
        if ends:
            self.left_out.append(way_through(door, ends[0], ends[1] if len(ends) == 2 else End(None), why))

    def _note(self, severity: Severity, code: str, message: str, door: Door, rooms: list[Room]) -> None:
        at = door.frame.centre if door.frame else None
        self.notes.add(severity, code, message, *rooms, global_id=door.element.GlobalId, at=at)


def way_through(door: Door, start: End, end: End, evidence: str) -> DraftLink:
    return DraftLink(
        "door" if door.element.is_a("IfcDoor") else "opening",
        start,
        end,
        door.width.metres,
        f"{evidence}; {door.width.source}",
        position=start.point and door.frame.centre if door.frame else None,
        length=_through(door.frame, start.point, end.point),
        global_id=door.element.GlobalId or "",
        name=text(door.element.Name),
        revolving=door.revolving,
        nominal=door.width.nominal,
        traits=door.traits,
    )


def _not_cut(wall: Element) -> str:
    return f"its opening does not pass through the wall {label(wall)}, which stands against it"


def _without_doubles(ways: list[DraftLink]) -> list[DraftLink]:
    """Two leaves one behind the other, or a door drawn twice, pass no more people than the narrower."""
    kept: dict[tuple[str, str], list[DraftLink]] = {}
    for way in sorted(ways, key=lambda way: round(way.width, 2)):
        others = kept.setdefault((way.start.id, way.end.id), [])
        spots = [
            other.position for other in others if other.position and other.start.landing is way.start.landing
        ]
        if not way.position or all(math.dist(way.position, spot) > 0.45 for spot in spots):
            others.append(way)
    return [way for group in kept.values() for way in group]


def _through(frame: Frame | None, *points: XY | None) -> float:
    if frame is None:
        return 0.0
    return sum(math.dist(point, frame.centre) if point else frame.depth / 2 for point in points)


def _rooms(ends: list[End]) -> list[Room]:
    return [end.room for end in ends if end.room]
