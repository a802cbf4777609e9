"""Which rooms, landings and doors each stair and ramp serves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Final

import shapely

from buildings.geometry.figures import XY, extent, moved, nearest
from buildings.ifc import words
from buildings.ifc.clearance import narrowed, obstacle_on
from buildings.ifc.doors import OuterDoor
from buildings.ifc.draft import SAME_LEVEL_M, DraftLink, End, Landing, Notes, Room
from buildings.ifc.fabric import KNEE_M, Fabric
from buildings.ifc.flights import Run, Tread, walked
from buildings.ifc.model import label, text
from buildings.ifc.outdoors import Outdoors
from buildings.ifc.properties import WayTraits, in_series, standard_properties, way_traits
from buildings.ifc.rooms import Rooms

_ACROSS_LANDING_M: Final = 3.5
_ALONG_GALLERY_M: Final = 12.0
_EVIDENCE: Final = {
    "treads": "treads that climb from one to the other",
    "slope": "a slope that climbs from one to the other",
    "outline": "a stair drawn as a block, with one space at each level",
}


@dataclass(frozen=True, slots=True)
class Stop:
    """Somewhere to step off a climb: into a room, through a door, or outdoors."""

    index: int
    end: End
    door: OuterDoor | None = None


@dataclass(frozen=True, slots=True)
class Climb:
    """Runs that follow one another with no room between them."""

    treads: tuple[Tread, ...]
    runs: tuple[Run, ...]  # By tread.


class Stairs:
    def __init__(
        self, rooms: Rooms, fabric: Fabric, outdoors: Outdoors, outer: Sequence[OuterDoor], notes: Notes
    ) -> None:
        self._rooms, self._fabric, self._outdoors, self._outer, self._notes = (
            rooms,
            fabric,
            outdoors,
            outer,
            notes,
        )
        self._outer_tree = shapely.STRtree([shapely.Point(door.outside) for door in outer])
        self.ways: list[DraftLink] = []
        self.claimed: set[OuterDoor] = set()

    def link(self, runs: Sequence[Run]) -> None:
        steps: dict[OuterDoor, list[DraftLink]] = {}
        for climb in self._climbs(runs):
            stops = self._stops(climb)
            made = 0
            for lower, upper in self._pairs(stops):
                way = _way(climb, lower, upper)
                self._allow_for_obstacles(way, climb, lower, upper)
                door = lower.door or upper.door
                made += 1
                if door and len(way.rooms) == 1:
                    steps.setdefault(door, []).append(way)
                else:
                    self.ways.append(way)
                    if len(way.rooms) == 1:
                        self._report_outside(way)
                    self.claimed.update(
                        stop.door for stop in (lower, upper) if stop.door and not stop.door.is_exit
                    )
            self._report(climb, stops, made)
        for door, ways in steps.items():
            self._exit_by_steps(door, ways)
        for run in runs:
            self._mark_stairwell(run)

    def _climbs(self, runs: Sequence[Run]) -> list[Climb]:
        starts = [run for run in runs if not self._room_at_end(run, top=False)]
        feet = shapely.STRtree([shapely.Point(run.treads[0].point) for run in starts])
        following: dict[Run, Run] = {}
        followers: set[Run] = set()
        for run in runs:
            if self._room_at_end(run, top=True):
                continue
            head = run.treads[-1]
            found = feet.query(shapely.Point(head.point), predicate="dwithin", distance=_ALONG_GALLERY_M)
            nearby = [starts[index] for index in sorted(found)]
            for other in sorted(nearby, key=lambda other: math.dist(other.treads[0].point, head.point)):
                foot = other.treads[0]
                rises = (
                    foot.level > run.treads[0].level and -0.1 <= foot.level - head.level <= 2 * SAME_LEVEL_M
                )
                if rises and other not in followers and self._across_landing(head, foot):
                    following[run] = other
                    followers.add(other)
                    break
        climbs = []
        for run in runs:
            if run not in followers:
                chain = [run]
                while chain[-1] in following:
                    chain.append(following[chain[-1]])
                climbs.append(
                    Climb(*zip(*((tread, each) for each in chain for tread in each.treads), strict=True))
                )
        return climbs

    def _across_landing(self, head: Tread, foot: Tread) -> bool:
        if head.plan.dwithin(foot.plan, 0.5):
            return not self._fabric.wall_between(head.point, foot.point, head.level)
        return self._fabric.can_walk(head.point, foot.point, head.level)

    def _off(self, run: Run, top: bool) -> XY:
        """The point one pace beyond an end."""
        tread, direction = run.treads[-1 if top else 0], run.beyond(top)
        edge = extent(tread.plan, direction)[1] - (
            tread.point[0] * direction[0] + tread.point[1] * direction[1]
        )
        return moved(tread.point, direction, edge + 0.3) if run.form != "outline" else tread.point

    def _room_at_end(self, run: Run, top: bool) -> End | None:
        tread = run.treads[-1 if top else 0]
        off = self._off(run, top)
        # The floor is a riser below the first tread, and level with the last or a riser above it.
        for down, up in ((SAME_LEVEL_M, KNEE_M) if top else (KNEE_M, 0.1), (0.55, 0.5)):
            for point in (tread.point, off):
                room = self._rooms.underfoot(point, tread.level, down, up)
                if not room or room.kind == "lift" or (room.name in words.VOID and top):
                    continue
                if point is tread.point or not self._fabric.wall_between(tread.point, off, tread.level):
                    return End(room, point)
        return None

    def _stops(self, climb: Climb) -> list[Stop]:
        stops: list[Stop] = []
        last = len(climb.treads) - 1
        for index, (tread, run) in enumerate(zip(climb.treads, climb.runs, strict=True)):
            if index in (0, last):
                end = self._room_at_end(run, top=index == last)
            elif _is_pause(climb, index):
                room = self._rooms.underfoot(tread.point, tread.level, SAME_LEVEL_M, SAME_LEVEL_M)
                end = End(room, tread.point) if room else None
            else:
                continue
            end = end or self._landing(tread) or self._room_nearby(tread)
            if end:
                stops.append(Stop(index, end))
            else:
                stops += [Stop(index, door.inside, door) for door in self._doors_at(tread)]
        for index in (0, last):
            if stops and not any(stop.index == index and not stop.door for stop in stops):
                room = next(stop.end.room for stop in stops if stop.end.room)
                off, level = self._off(climb.runs[index], top=index == last), climb.treads[index].level
                if not self._rooms.around(off, level + 1) and self._outdoors.is_safe(off, level, room):
                    stops.append(Stop(index, End(None, off)))
        return self._with_rooms_passed(climb, sorted(stops, key=lambda stop: stop.index))

    def _landing(self, tread: Tread) -> End | None:
        for room in self._rooms.near(tread.plan, 0.3):
            for landing in room.landings:
                if abs(landing.level - tread.level) <= KNEE_M and landing.plan.dwithin(tread.plan, 0.3):
                    return End(room, tread.point, landing)
        return None

    def _room_nearby(self, tread: Tread) -> End | None:
        """A room across a landing that belongs to no space."""
        rooms = [
            r for r in self._rooms.near(tread.plan, _ACROSS_LANDING_M) if abs(r.base - tread.level) <= KNEE_M
        ]
        for room in sorted(rooms, key=lambda room: room.plan.distance(tread.plan)):
            inner = room.plan.buffer(-0.45)
            if room.kind != "lift" and not inner.is_empty and not self._rooms.may_hide_one(room):
                point = nearest(inner, tread.point)
                if self._fabric.can_walk(tread.point, point, tread.level):
                    return End(room, point)
        return None

    def _doors_at(self, tread: Tread) -> list[OuterDoor]:
        """The doors that open onto a landing. One that is merely beside the stair does not."""
        found = self._outer_tree.query(tread.plan, predicate="dwithin", distance=_ALONG_GALLERY_M)
        return [
            door
            for door in (self._outer[index] for index in sorted(found))
            if abs(door.sill - tread.level) <= KNEE_M
            and (not door.is_exit or tread.plan.dwithin(shapely.Point(door.outside), _ACROSS_LANDING_M))
            and self._fabric.can_walk(tread.point, door.outside, door.sill)
            and not self._may_skip_a_room(door)
        ]

    def _may_skip_a_room(self, door: OuterDoor) -> bool:
        room = door.inside.room
        if room is None or not self._rooms.may_hide_one(room):
            return False
        return not self._outdoors.is_open(door.outside, door.sill, room.plan)

    def _with_rooms_passed(self, climb: Climb, stops: list[Stop]) -> list[Stop]:
        """Add a stop in each other room that the climb passes through, so that smoke there closes it."""
        passed = []
        for lower, upper in pairwise(stops):
            inside: dict[Room, list[int]] = {}
            for index in range(lower.index + 1, upper.index):
                room = self._rooms.around(climb.treads[index].point, climb.treads[index].level + 0.1)
                if room and room not in (lower.end.room, upper.end.room) and room.kind != "lift":
                    inside.setdefault(room, []).append(index)
            for room, indices in inside.items():
                if len(indices) >= 3:
                    index = indices[len(indices) // 2]
                    tread = climb.treads[index]
                    plan = shapely.union_all([climb.treads[each].plan for each in indices]).convex_hull
                    room.landings.append(Landing(tread.level, plan))
                    passed.append(Stop(index, End(room, tread.point, room.landings[-1])))
        return sorted(stops + passed, key=lambda stop: stop.index)

    def _pairs(self, stops: list[Stop]) -> list[tuple[Stop, Stop]]:
        """Each stop joins the one below it, but doors onto an outside stair lead straight to the ground."""
        ground = next((stop for stop in stops if stop.end.room is None), None)
        pairs = []
        if ground:
            # A door at the foot of the stair has no need of it.
            doors = [stop for stop in stops if stop.door and stop.index != ground.index]
            pairs += [(stop, ground) if stop.index < ground.index else (ground, stop) for stop in doors]
            stops = [stop for stop in stops if not stop.door]
        levels: dict[int, list[Stop]] = {}
        for stop in stops:
            levels.setdefault(stop.index, []).append(stop)
        for lowers, uppers in pairwise(levels.values()):
            pairs += [(lower, upper) for lower in lowers for upper in uppers]
        places = [[(stop.end.room, stop.end.landing) for stop in pair] for pair in pairs]
        return [pair for pair, (first, second) in zip(pairs, places, strict=True) if first != second]

    def _allow_for_obstacles(self, way: DraftLink, climb: Climb, lower: Stop, upper: Stop) -> None:
        """A floor or a wall across a stair is more often a slip in the model than real, so the way stays."""
        treads = climb.treads[lower.index : upper.index + 1]
        runs = set(climb.runs[lower.index : upper.index + 1])
        if any(run.form == "outline" for run in runs):
            return
        if obstacle := obstacle_on(treads, self._fabric):
            message = (
                f"The {way.kind} from {way.start.id} to {way.end.id} runs into {obstacle.is_a()} "
                f"{label(obstacle)}. It was kept, as if an opening were missing from the model."
            )
            self._notes.add(
                "review", "blocked-stair", message, *way.rooms, global_id=way.global_id, at=way.position
            )
        if all(run.form == "treads" for run in runs) and (clear := narrowed(treads, way.width, self._fabric)):
            way.width, way.nominal = clear, False
            way.evidence += "; width between walls and railings"

    def _exit_by_steps(self, door: OuterDoor, ways: list[DraftLink]) -> None:
        """One exit for the door: by a ramp if there is one, else by the shortest stair."""
        way = min(ways, key=lambda way: (way.kind != "ramp", way.length))
        way.evidence = f"an outside {way.kind} from the door to open ground; {door.door.width.source}"
        way.global_id, way.name = door.door.element.GlobalId, text(door.door.element.Name)
        way.position, way.revolving = door.inside.point, door.door.revolving
        way.nominal = door.door.width.nominal
        self.ways.append(way)
        self.claimed.add(door)
        if not door.is_exit:
            self._report_outside(way)

    def _report_outside(self, way: DraftLink) -> None:
        message = (
            f"{way.rooms[0].title} has an exit by an outside {way.kind}. Check that it is fit for escape."
        )
        self._notes.add(
            "review", "outside-stair", message, *way.rooms, global_id=way.global_id, at=way.position
        )

    def _report(self, climb: Climb, stops: list[Stop], made: int) -> None:
        run, rise = climb.runs[0], climb.treads[-1].level - climb.treads[0].level
        reached = {stop.index for stop in stops}
        loose = [
            name for name, index in (("foot", 0), ("head", len(climb.treads) - 1)) if index not in reached
        ]
        rooms = [stop.end.room for stop in stops if stop.end.room][:1]
        title = f"{run.element.is_a()} {label(run.element)}"
        if loose and (rooms or rise > 2):
            message = f"{title} has no space at its {' or '.join(loose)}, so that end links nothing."
        elif made and run.form == "outline":
            message = f"{title} is drawn as a plain block. Check the spaces that it was taken to join."
        elif made and all(stop.door for stop in stops):
            message = f"{title} stands in no space, so no sensor can close it. Add a space for the stairwell."
        else:
            return
        at = climb.treads[0].point
        self._notes.add("review", "doubtful-stair", message, *rooms, global_id=run.element.GlobalId, at=at)

    def _mark_stairwell(self, run: Run) -> None:
        """A room that is mostly stair is a stair, whatever it is called."""
        plan = shapely.multipolygons([tread.plan.convex_hull for tread in run.treads]).convex_hull
        for room in self._rooms.near(plan):
            level = run.treads[0].level - 0.6 <= room.base <= run.treads[-1].level + KNEE_M
            filled = room.plan.intersection(plan).area > 0.4 * room.plan.area
            if level and filled and run.kind == "stair" and not room.kind_is_known:
                room.kind, room.kind_is_known, room.guess = "stair", True, "a stair fills much of it"


def _is_pause(climb: Climb, index: int) -> bool:
    """Whether a tread is a landing, or the last before one that the stair's own shape leaves out."""
    tread, run = climb.treads[index], climb.runs[index]
    after = climb.treads[index + 1]
    if climb.runs[index + 1] is not run:
        return True
    if run.form != "treads":
        return after.level - tread.level < 0.01
    landing, next_is_landing = (each.plan.area > 0.7 * run.width for each in (tread, after))
    return bool(landing or (not next_is_landing and math.dist(tread.point, after.point) > 0.9))


def _way(climb: Climb, lower: Stop, upper: Stop) -> DraftLink:
    treads, runs = climb.treads[lower.index : upper.index + 1], climb.runs[lower.index : upper.index + 1]
    run = runs[len(runs) // 2]
    # A block has no walking line; a stair is about twice as long as it is high.
    length = walked(treads) * (2 if run.form == "outline" else 1)
    doors = [stop.door.door for stop in (lower, upper) if stop.door]
    width = min([each.width for each in runs] + [door.width.metres for door in doors])
    for stop in (lower, upper):
        length += math.dist(climb.treads[stop.index].point, stop.end.point or climb.treads[stop.index].point)
    marks = [way_traits(standard_properties(each.element)) for each in dict.fromkeys(runs)]
    start, end = (upper, lower) if lower.end.room is None else (lower, upper)
    return DraftLink(
        "ramp" if all(each.kind == "ramp" for each in runs) else "stair",
        start.end,
        end.end,
        width,
        _EVIDENCE[run.form] + ("; through a door" if lower.door or upper.door else ""),
        position=treads[len(treads) // 2].point,
        length=length,
        global_id=run.element.GlobalId or "",
        name=text(run.element.Name),
        nominal=any(door.width.nominal and door.width.metres == width for door in doors),
        # A stair's own rating is that of its structure, and holds no smoke back.
        traits=in_series([*([door.traits for door in doors] or [WayTraits()]), *marks]),
    )
