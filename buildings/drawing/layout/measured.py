"""A layout from the footprints and door positions in a building file."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Final

import shapely

from buildings.drawing.layout.placed import Outline, PlanLayout, bounds, is_seam, middle
from buildings.drawing.svg import box
from buildings.geometry.figures import XY, Figure, grow, heart, nearest, polygons
from safecore import OUTDOORS, Building, Link, Space

_WALL_M: Final = 0.4  # Footprints this close share a wall.
_GAP_M: Final = 0.01  # Parts are rounded one by one, so they are grown by this much to meet.
_OUTSIDE_M: Final = 2.0
_SPARE_BOX_M: Final = 4.0


def measured_layout(building: Building) -> PlanLayout:
    spaces = building.walkable_spaces()
    left, bottom, right, _ = bounds([point for space in spaces for point in space.footprint_mm])

    def metres(point: XY) -> XY:
        return (point[0] - left) / 1000, (point[1] - bottom) / 1000

    shapes = {
        space.id: shape
        for space in spaces
        if len(space.footprint_mm) >= 3
        and (shape := shapely.Polygon(map(metres, space.footprint_mm)).buffer(0)).area
    }
    unplaced = [space for space in spaces if space.id not in shapes]
    shapes |= _beside_the_plan(unplaced, (right - left) / 1000)
    by_id = {space.id: space for space in building.spaces}
    outlines = tuple(_outlines(_wholes(building, by_id, shapes)))
    floors = {space.id: space.floor for space in spaces}
    centres = _centres(spaces, shapes, outlines)
    doors, outside = {}, {}
    for link in building.links:
        if link.position_mm and not is_seam(link, by_id):  # Ways cross a seam in its middle.
            doors[link.id] = metres(link.position_mm)
        else:
            doors[link.id] = _likely_door(link, shapes, floors, centres)
        if link.is_exit:
            outside[link.id] = _beyond(doors[link.id], shapes[_indoors(link)[0]])
    for space in spaces:
        centres.setdefault(space.whole, centres[space.id])
        floors.setdefault(space.whole, space.floor)
    loose, origin = frozenset(space.id for space in unplaced), (left / 1000, bottom / 1000)
    return PlanLayout(building, False, outlines, floors, centres, shapes, doors, outside, loose, origin)


def _indoors(link: Link) -> list[str]:
    return [end for end in (link.source, link.target) if end != OUTDOORS]


def _wholes(
    building: Building, by_id: Mapping[str, Space], shapes: Mapping[str, Figure]
) -> dict[int, dict[str, list[Figure]]]:
    """The parts of each whole, by floor."""
    floors: dict[int, dict[str, list[Figure]]] = defaultdict(lambda: defaultdict(list))
    for name, shape in shapes.items():
        floors[by_id[name].floor][by_id[name].whole].append(shape)
    # A lift shaft may be one space that stands on its lowest floor, and has doors on the others.
    for link in building.links:
        if not link.is_exit:
            other, shaft = sorted((by_id[link.source], by_id[link.target]), key=lambda s: s.kind == "lift")
            if shaft.kind == "lift" and other.kind != "lift":
                floors[other.floor].setdefault(shaft.whole, [shapes[shaft.id]])
    return floors


def _outlines(floors: Mapping[int, Mapping[str, list[Figure]]]) -> Iterator[Outline]:
    for floor, wholes in floors.items():
        pieces = [
            (whole, piece.simplify(0.03))
            for whole, parts in wholes.items()
            for piece in polygons(parts[0] if len(parts) == 1 else shapely.union_all(grow(parts, _GAP_M)))
        ]
        # The largest first, so that a hall does not hide the rooms that it surrounds.
        pieces.sort(key=lambda pair: -shapely.Polygon(pair[1].exterior).area)
        tree = shapely.STRtree([piece for _, piece in pieces])
        for rank, (whole, piece) in enumerate(pieces):
            over = [pieces[n][1] for n in tree.query(grow(piece, -0.05), "intersects") if n > rank]
            free = piece.difference(shapely.union_all(over)) if over else piece
            area = free if free.area > 0.1 * piece.area else piece
            yield Outline(whole, whole, floor, tuple(piece.exterior.coords[:-1]), heart(area), area)


def _centres(
    spaces: tuple[Space, ...], shapes: Mapping[str, Figure], outlines: tuple[Outline, ...]
) -> dict[str, XY]:
    """Nobody stands in a shaft or a room that their own room surrounds."""
    areas = defaultdict(list)
    for outline in outlines:
        areas[outline.place, outline.floor].append(outline.floor_area)
    centres = {}
    for space in spaces:
        shape, own = shapes[space.id], areas[space.whole, space.floor]
        centres[space.id] = heart(shape)
        if not shapely.contains_xy(own, *centres[space.id]).any():
            free = [piece for area in own for piece in polygons(area.intersection(shape))]
            centres[space.id] = heart(max(free, key=shapely.area, default=shape))
    return centres


def _likely_door(
    link: Link, shapes: Mapping[str, Figure], floors: Mapping[str, int], centres: Mapping[str, XY]
) -> XY:
    ends = _indoors(link)
    if link.is_exit:
        on_floor = [shapes[name] for name, floor in floors.items() if floor == floors[ends[0]]]
        facade = shapely.GeometryCollection(on_floor).convex_hull.exterior
        return nearest(shapes[ends[0]], nearest(facade, centres[ends[0]]))
    wall = shapes[ends[0]].buffer(_WALL_M) & shapes[ends[1]].buffer(_WALL_M)
    return middle([centres[end] for end in ends]) if wall.is_empty else heart(wall)


def _beside_the_plan(spaces: list[Space], width: float) -> dict[str, shapely.Polygon]:
    pitch = 1.25 * _SPARE_BOX_M
    placed: Counter[int] = Counter()
    boxes = {}
    for space in spaces:
        row, column = divmod(placed[space.floor], max(int(width / pitch), 1))
        placed[space.floor] += 1
        centre = (column + 0.5) * pitch, -(row + 1) * pitch
        boxes[space.id] = shapely.Polygon(box(centre, _SPARE_BOX_M, _SPARE_BOX_M / 2))
    return boxes


def _beyond(door: XY, room: shapely.Geometry) -> XY:
    """A step outward from a door, square to the nearest wall."""
    beyond = room.buffer(_OUTSIDE_M, join_style="mitre").boundary
    x, y = shapely.shortest_line(beyond, shapely.Point(door)).coords[0]
    stretch = _OUTSIDE_M / (math.dist((x, y), door) or 1)
    return door[0] + (x - door[0]) * stretch, door[1] + (y - door[1]) * stretch
