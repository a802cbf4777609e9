"""Cutting a long or bent room into parts."""

import math
from typing import Final

import numpy as np
import shapely
import shapely.affinity

from buildings.geometry.figures import Figure, grow, inner_corners, polygons

_COLUMN_M2: Final = 2.0
_NOOK_M: Final = 0.6  # A recess with no room for a circle of this radius is no bend.
_MIN_PART_M: Final = 0.9
_MIN_PART_M2: Final = 3.0
_MAX_PARTS: Final = 200
_MAX_CORNERS: Final = 24


def without_columns(plan: Figure) -> Figure:
    holes = [ring for ring in plan.interiors if shapely.Polygon(ring).area > _COLUMN_M2]
    return shapely.Polygon(plan.exterior, holes)


def cut(plan: Figure, longest: float) -> list[Figure]:
    """Nearly convex parts, about `longest` at most each way, in order along the room."""
    angle, pivot = _grain(plan), plan.centroid
    square = shapely.affinity.rotate(plan, -angle, origin=pivot, use_radians=True)
    longest = max(longest, math.sqrt(plan.area / _MAX_PARTS), plan.length / 2 / _MAX_PARTS)
    straight = _merge_scraps(_straighten(square, depth=12))
    parts = _merge_scraps([part for piece in straight for part in _slice(piece, longest)])
    if len(parts) == 1:
        return [plan]
    west, south, east, north = square.bounds
    order = 1 if round(east - west, 2) >= round(north - south, 2) else -1
    parts.sort(key=lambda part: (round(part.centroid.x, 1), round(part.centroid.y, 1))[::order])
    return [shapely.affinity.rotate(part, angle, origin=pivot, use_radians=True) for part in parts]


def _grain(plan: Figure) -> float:
    """The direction that most of the walls share, within 45° of the x axis."""
    sides = np.diff(shapely.get_coordinates(plan.exterior), axis=0)
    angles = (np.arctan2(sides[:, 1], sides[:, 0]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    lengths, degrees = np.hypot(*sides.T), np.round(np.degrees(angles)).astype(int) + 45
    most = degrees == np.bincount(degrees, lengths).argmax()
    return float(angles[most][lengths[most].argmax()])


def _straighten(plan: Figure, depth: int) -> list[Figure]:
    """Cut at the inner corner that needs the shortest cut, until no real bend is left."""
    bends = [bay for bay in polygons(plan.convex_hull.difference(plan)) if not bay.buffer(-_NOOK_M).is_empty]
    if not bends or not depth:
        return [plan]
    corners = inner_corners(plan.simplify(0.05))
    corners = corners[shapely.dwithin(shapely.multipolygons(bends), shapely.points(corners), 0.06)]
    deepest = np.argsort(
        -shapely.distance(plan.convex_hull.exterior, shapely.points(corners)).round(2), kind="stable"
    )
    bounds, inside = plan.bounds, grow(plan, -0.02)
    cuts = []
    for corner in corners[deepest[:_MAX_CORNERS]]:
        for axis in (0, 1):
            at = float(corner[axis])
            if bounds[axis] + _MIN_PART_M < at < bounds[axis + 2] - _MIN_PART_M:
                ends = [(at, bounds[1]), (at, bounds[3])] if axis == 0 else [(bounds[0], at), (bounds[2], at)]
                cuts.append((round(inside.intersection(shapely.LineString(ends)).length, 2), axis, at))
    if not cuts:
        return [plan]
    _, axis, at = min(cuts)
    return [part for piece in _split(plan, axis, [at]) for part in _straighten(piece, depth - 1)]


def _slice(plan: Figure, longest: float) -> list[Figure]:
    pieces = [plan]
    for axis in (0, 1):
        start, end = plan.bounds[axis], plan.bounds[axis + 2]
        count = math.ceil(round((end - start) / longest, 2))
        if count > 1:
            cuts = [start + (end - start) * index / count for index in range(1, count)]
            pieces = [part for piece in pieces for part in _split(piece, axis, cuts)]
    return pieces


def _split(plan: Figure, axis: int, cuts: list[float]) -> list[Figure]:
    bounds = np.array(plan.bounds) + np.array([-1, -1, 1, 1])
    boxes = np.tile(bounds, (len(cuts) + 1, 1))
    boxes[1:, axis], boxes[:-1, axis + 2] = cuts, cuts
    pieces = [part for piece in shapely.intersection(plan, shapely.box(*boxes.T)) for part in polygons(piece)]
    # A cut along a wall leaves a hair of floor, which would make two parts seem to meet.
    return [part for piece in pieces for part in polygons(grow(grow(piece, -0.01), 0.01))]


def _merge_scraps(pieces: list[Figure]) -> list[Figure]:
    """Give each piece that is too small to be a part to the neighbour that it meets most."""
    pieces = sorted(pieces, key=lambda piece: round(piece.area, 3))
    kept: list[Figure] = []
    while pieces:
        piece = pieces.pop(0)
        if piece.area < _MIN_PART_M2 or piece.buffer(-_MIN_PART_M / 3).is_empty:
            group, near = (pieces, grow(piece, 0.01))
            if kept and (not pieces or _most(near, kept)[0] > _most(near, pieces)[0]):
                group = kept
            overlap, index = _most(near, group) if group else (0.0, 0)
            if overlap > 0:
                joined = grow(grow(group[index], 0.01).union(near), -0.01)
                group[index] = max(polygons(joined), key=lambda part: part.area)
                continue
        kept.append(piece)
    return kept


def _most(near: Figure, pieces: list[Figure]) -> tuple[float, int]:
    overlaps = shapely.area(shapely.intersection(near, pieces)).round(5)
    return float(overlaps.max()), int(overlaps.argmax())
