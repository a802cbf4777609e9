"""A layout from the footprints and door positions in a building file."""

import math
from collections import Counter, defaultdict
from typing import Final

import shapely

from buildings.drawing.geometry import footprints, heart, is_seam, joined
from buildings.drawing.svg import box
from compliance.layout.shapes import Layout, Outline, Point, bounds, middle
from safecore import OUTDOORS, Building, Space

_WALL_M: Final = 0.4  # Footprints this close share a wall.
_GAP_M: Final = 0.01
_OUTSIDE_M: Final = 2.0
_SPARE_BOX_M: Final = 4.0


def measured_layout(building: Building) -> Layout:
    spaces = building.walkable_spaces()
    left, bottom, right, _ = bounds([point for space in spaces for point in space.footprint_mm])

    def metres(point: Point) -> Point:
        return (point[0] - left) / 1000, (point[1] - bottom) / 1000

    polygons = footprints(spaces, metres)
    unplaced = [space for space in spaces if space.id not in polygons]
    polygons |= _beside_the_plan(unplaced, (right - left) / 1000)
    centres = {name: heart(shape) for name, shape in polygons.items()}
    clearances = {
        name: shape.boundary.distance(shapely.Point(centres[name])) for name, shape in polygons.items()
    }
    floors = {space.id: space.floor for space in spaces}

    by_id = {space.id: space for space in building.spaces}
    doors, outside = {}, {}
    for link in building.links:
        ends = [end for end in (link.source, link.target) if end != OUTDOORS]
        if link.position_mm and not is_seam(link, by_id):  # Ways cross a seam in its middle.
            doors[link.id] = metres(link.position_mm)
        elif link.is_exit:
            on_floor = [polygons[name] for name, floor in floors.items() if floor == floors[ends[0]]]
            facade = shapely.GeometryCollection(on_floor).convex_hull.exterior
            toward = shapely.shortest_line(shapely.Point(centres[ends[0]]), facade).coords[1]
            doors[link.id] = shapely.shortest_line(polygons[ends[0]], shapely.Point(toward)).coords[0]
        else:
            wall = polygons[ends[0]].buffer(_WALL_M) & polygons[ends[1]].buffer(_WALL_M)
            doors[link.id] = middle([centres[end] for end in ends]) if wall.is_empty else heart(wall)
        if link.is_exit:
            outside[link.id] = _beyond(doors[link.id], polygons[ends[0]])

    wholes = defaultdict(list)
    for space in spaces:
        wholes[space.whole, space.floor].append(polygons[space.id])
        centres.setdefault(space.whole, centres[space.id])
        floors.setdefault(space.whole, space.floor)
    pieces = [
        (key, piece) for key, parts in wholes.items() for piece in shapely.get_parts(joined(parts, _GAP_M))
    ]
    # The largest first, so that a hall does not hide the rooms that it surrounds.
    pieces.sort(key=lambda pair: -shapely.Polygon(pair[1].exterior).area)
    outlines = tuple(
        Outline(whole, whole, floor, tuple(piece.exterior.simplify(0.03).coords[:-1]), heart(piece))
        for (whole, floor), piece in pieces
    )
    return Layout(
        False, outlines, floors, centres, clearances, doors, outside, frozenset(s.id for s in unplaced)
    )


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


def _beyond(door: Point, room: shapely.Geometry) -> Point:
    """A step outward from a door, square to the nearest wall."""
    beyond = room.buffer(_OUTSIDE_M, join_style="mitre").boundary
    x, y = shapely.shortest_line(beyond, shapely.Point(door)).coords[0]
    stretch = _OUTSIDE_M / (math.dist((x, y), door) or 1)
    return door[0] + (x - door[0]) * stretch, door[1] + (y - door[1]) * stretch
