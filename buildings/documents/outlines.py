"""Working out the areas and lengths that a building file leaves out, from its outlines and door positions."""

from collections import defaultdict
from functools import cache
from typing import Final

import shapely

from buildings.documents.building_entries import BuildingFile, EntryError, LinkEntry, SpaceEntry
from buildings.geometry.figures import XY, Figure, grow, middle, polygons, xy
from buildings.geometry.rooms import (
    MIN_WIDTH_M,
    STAIR_PER_RISE,
    Part,
    divide,
    nearest_part,
    seams,
    shared_out,
)
from buildings.geometry.walks import Walks
from buildings.names import quoted
from safecore import OUTDOORS

MOST_CORNERS: Final = 500
WIDEST_ROOM_M: Final = 2_000
_WALL_M: Final = 0.6  # A door, or the next room, may lie this far beyond an outline.
_OVERLAP_M: Final = 0.15  # Outlines that were scaled off a drawing may overlap by this much.
_LEVEL: Final = ("door", "opening")
_RAMP_PER_RISE: Final = 12
_LANDINGS_M: Final = 10  # How much farther apart than its own length the ends of a stair may be.


def measure(file: BuildingFile) -> None:
    """Fill in what is missing. Long and bent spaces are cut into parts, as an import cuts them."""
    spaces = {space.id: space for space in file.spaces}
    unmeasured = [link for link in file.links if link.length_m is None]
    plans = _plans(file, {end for link in unmeasured for end in _ends(link)})
    doors: dict[str, list[XY]] = defaultdict(list)
    for link in unmeasured:
        link.position = _position(link, spaces, plans)
        for end in _ends(link):
            doors[end].append(link.position)
    _check_exits([k for k in unmeasured if len(_ends(k)) == 1 and k.kind in _LEVEL], spaces, plans)
    # A stated area or length is that of the space as it is listed.
    kept_whole = {end for link in file.links if link.length_m is not None for end in _ends(link)}
    kept_whole |= {name for space in file.spaces if space.part_of for name in (space.id, space.part_of)}
    parts = {
        name: [Part(plan, middle(plan), Walks(plan))]
        if name in kept_whole or spaces[name].area_m2
        else divide(plan, spaces[name].kind, doors[name])
        for name, plan in plans.items()
    }
    for link in unmeasured:
        climb = _climb(link, spaces, file.floor_height_m)
        if (
            len(ends := _ends(link)) == 2
            and (apart := plans[ends[0]].distance(plans[ends[1]])) > climb + _LANDINGS_M
        ):
            cause = f"its spaces are {apart:.0f} m apart in plan; give all floors one origin, or a 'length_m'"
            raise EntryError(link.id, "", cause)
        (link.source, before), (link.target, after) = (
            _reach(end, parts.get(end, []), link.position) for end in (link.source, link.target)
        )
        link.length_m = round(before + climb + after, 2)
    file.spaces = [part for space in file.spaces for part in _listed(space, parts.get(space.id, []))]
    file.links += [link for name, own in parts.items() for link in _seams(name, own)]


def _ends(link: LinkEntry) -> list[str]:
    return [end for end in (link.source, link.target) if end != OUTDOORS]


def _plans(file: BuildingFile, walked: set[str]) -> dict[str, Figure]:
    """The floor of each space that something must be worked out for, less the rooms that stand inside it."""
    wholes = {space.part_of for space in file.spaces}
    levels: dict[tuple[str, int], dict[str, Figure]] = defaultdict(dict)
    plans = {}
    for space in file.spaces:
        if space.area_m2 is None and not space.footprint:
            raise EntryError(space.id, "", "'area_m2' is missing; give it, or a 'footprint' or a 'rectangle'")
        if space.footprint and (space.area_m2 is None or space.id in walked):
            plans[space.id] = _outline(space)
            if space.id not in wholes:
                levels[space.building, space.floor][space.id] = plans[space.id]
    for outlines in levels.values():
        names, shapes = list(outlines), list(outlines.values())
        pairs = shapely.STRtree(shapes).query(grow(shapes, -_OVERLAP_M), "intersects").T.tolist()
        for inner, outer in (
            (names[a], names[b]) for a, b in pairs if (shapes[a].area, a) < (shapes[b].area, b)
        ):
            rest = polygons(plans[outer].difference(outlines[inner]))
            rest = [piece for piece in rest if not grow(piece, -_OVERLAP_M).is_empty]
            if len(rest) != 1 or not grow(outlines[outer], _OVERLAP_M).covers(outlines[inner]):
                raise EntryError(
                    inner, "", f"its outline overlaps that of {quoted(outer)}; is its floor right?"
                )
            if shapely.get_num_coordinates(rest[0]) > MOST_CORNERS:
                cause = (
                    f"with the rooms inside it, it has over {MOST_CORNERS} corners; list it as several spaces"
                )
                raise EntryError(outer, "", cause)
            plans[outer] = rest[0]
    return plans


def _outline(space: SpaceEntry) -> Figure:
    key = "rectangle" if space.rectangle else "footprint"
    if not 3 <= len(space.footprint) <= MOST_CORNERS:
        raise EntryError(
            space.id, key, f"an outline has 3 to {MOST_CORNERS} corners; for two, use 'rectangle'"
        )
    plan = shapely.Polygon(space.footprint)
    if not plan.is_valid or plan.area < 0.01:
        raise EntryError(
            space.id, key, "the outline crosses itself or has no area; list its corners in order"
        )
    west, south, east, north = plan.bounds
    if (across := max(east - west, north - south)) > WIDEST_ROOM_M:
        raise EntryError(space.id, key, f"the outline is {across:,.0f} m across; give metres")
    return plan


def _position(link: LinkEntry, spaces: dict[str, SpaceEntry], plans: dict[str, Figure]) -> XY:
    ends = _ends(link)
    for end in ends:
        if end not in plans:
            raise EntryError(link.id, "", f"'length_m' is missing; give it, or give {quoted(end)} an outline")
    level = link.kind in _LEVEL
    if level and len({spaces[end].floor for end in ends if spaces[end].kind != "lift"}) > 1:
        raise EntryError(
            link.id, "kind", "its spaces are on different floors; make its kind 'stair' or 'ramp'"
        )
    if link.position:
        for end in ends if level else ():
            if (away := plans[end].boundary.distance(shapely.Point(link.position))) > _WALL_M:
                raise EntryError(link.id, "position", f"this is {away:.1f} m from the walls of {quoted(end)}")
        if level and len(ends) == 2:
            _shared_wall(link, plans)
        return link.position
    if len(ends) < 2:
        raise EntryError(link.id, "", "'length_m' is missing; give it, or the exit's 'position'")
    if level:
        return middle(_shared_wall(link, plans))
    first, second = (plans[end] for end in ends)
    shared = first.intersection(second)
    return middle(shared) if shared.area else xy(shapely.shortest_line(first, second).centroid)


def _shared_wall(link: LinkEntry, plans: dict[str, Figure]) -> Figure:
    """A strip along the longest wall between a door's spaces, which must have room for the door."""
    first, second = plans[link.source], plans[link.target]
    both = f"{quoted(link.source)} and {quoted(link.target)}"
    thickness = first.distance(second)
    reach = (thickness + _WALL_M) / 2
    strips = polygons(grow(first, reach).intersection(grow(second, reach)))
    # A strip is `_WALL_M` across, and runs on by the reach at each end.
    length = sum(max(strip.length / 2 - _WALL_M - 2 * reach, 0) for strip in strips)
    if length < MIN_WIDTH_M - 0.01 or thickness > _WALL_M * (2 if link.position else 1):
        raise EntryError(link.id, "", f"{both} share no wall")
    if link.width_m > length + _OVERLAP_M:
        raise EntryError(link.id, "width_m", f"{both} share only {length:.1f} m of wall")
    return max(strips, key=lambda strip: strip.area)


def _check_exits(exits: list[LinkEntry], spaces: dict[str, SpaceEntry], plans: dict[str, Figure]) -> None:
    """An exit in an inner wall, or into a closed yard, would be a way out that is not there."""
    levels = defaultdict(list)
    for name, plan in plans.items():
        levels[spaces[name].building, spaces[name].floor].append(plan)

    @cache
    def outer_walls(building: str, floor: int) -> Figure:
        joined = grow(shapely.union_all(grow(levels[building, floor], _WALL_M / 2)), -_WALL_M / 2)
        return shapely.MultiLineString([block.exterior.coords for block in polygons(joined)])

    for link in exits:
        space = spaces[_ends(link)[0]]
        if outer_walls(space.building, space.floor).distance(shapely.Point(link.position)) > _WALL_M + 0.01:
            cause = "another space or a closed yard lies beyond this exit; move it, or give 'length_m'"
            raise EntryError(link.id, "position", cause)
        if link.width_m > (half := plans[space.id].length / 2):
            raise EntryError(
                link.id,
                "width_m",
                f"half the walls of {quoted(space.id)} come to only {half:.1f} m; give metres",
            )


def _climb(link: LinkEntry, spaces: dict[str, SpaceEntry], floor_height: float) -> float:
    """The walk up a stair or a ramp. A stair turns on a landing as deep as it is wide."""
    ends = [spaces[end] for end in _ends(link)]
    levels = [end.elevation_m for end in ends if end.elevation_m is not None]
    if len(levels) < 2:
        levels = [*(end.floor * floor_height for end in ends), 0.0]
    rise = abs(levels[0] - levels[1])
    walks = {"stair": STAIR_PER_RISE * rise + 2 * link.width_m, "ramp": _RAMP_PER_RISE * rise, "lift": rise}
    return walks.get(link.kind, 0) if rise else 0


def _reach(space: str, parts: list[Part], door: XY | None) -> tuple[str, float]:
    """The part that a link leads from, and the walk from its middle."""
    if not parts or door is None:
        return space, 0
    index = nearest_part(parts, door)
    name = f"{space}/{index + 1}" if len(parts) > 1 else space
    return name, parts[index].walks.length(parts[index].middle, door)


def _listed(space: SpaceEntry, parts: list[Part]) -> list[SpaceEntry]:
    if len(parts) < 2:
        space.area_m2 = space.area_m2 or parts[0].plan.area
        return [space]
    loads, capacities = (shared_out(people or 0, parts) for people in (space.load, space.capacity))
    return [
        space.model_copy(
            update={
                "id": f"{space.id}/{number}",
                "part_of": space.id,
                "area_m2": part.plan.area,
                "footprint": part.plan.simplify(0.005).exterior.coords[:-1],
                "load": space.load and load,
                "capacity": space.capacity and max(capacity, 1),
            }
        )
        for number, (part, load, capacity) in enumerate(zip(parts, loads, capacities, strict=True), 1)
    ]


def _seams(space: str, parts: list[Part]) -> list[LinkEntry]:
    return [
        LinkEntry.model_validate(
            {
                "id": f"{space}/{seam.first + 1}-{seam.second + 1}",
                "from": f"{space}/{seam.first + 1}",
                "to": f"{space}/{seam.second + 1}",
                "kind": "opening",
                "length_m": round(seam.length, 2),
                "width_m": round(seam.width, 2),
                "position": seam.at,
                "evidence": "two parts of one space",
            }
        )
        for seam in seams(parts)
    ]
