"""Points and plane figures."""

import math
from typing import Any, TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
XY: TypeAlias = tuple[float, float]
Figure: TypeAlias = Any  # A shapely geometry.


def grow(figure: Figure, by: float) -> Figure:
    """A wider or, if `by` is negative, narrower figure that keeps its corners."""
    return shapely.buffer(figure, by, join_style="mitre", mitre_limit=2.0, cap_style="square")


def polygons(figure: Figure) -> list[Figure]:
    return [part for part in shapely.get_parts(figure) if part.geom_type == "Polygon" and not part.is_empty]


def middle(figure: Figure) -> XY:
    """The centroid or, if that lies outside, a point within."""
    centre = figure.centroid
    return xy(centre if figure.contains(centre) else figure.representative_point())


def xy(point: Figure) -> XY:
    return (float(point.x), float(point.y))


def nearest(figure: Figure, point: XY) -> XY:
    x, y = shapely.shortest_line(figure, shapely.Point(point)).coords[0]
    return (x, y)


def moved(point: XY, direction: XY, distance: float) -> XY:
    return (point[0] + direction[0] * distance, point[1] + direction[1] * distance)


def heading(start: XY, end: XY) -> XY:
    length = math.dist(start, end) or 1.0
    return ((end[0] - start[0]) / length, (end[1] - start[1]) / length)


def axes(figure: Figure) -> tuple[XY, XY]:
    """The directions of the long and the short side of the smallest rectangle around a figure."""
    corners = shapely.get_coordinates(figure.convex_hull)
    sides = np.diff(corners, axis=0)
    if not len(sides):
        return (1.0, 0.0), (0.0, 1.0)
    sides /= np.hypot(*sides.T)[:, None]
    corners = corners - corners[0]
    lengths, depths = (
        np.ptp(corners @ sides.T, axis=0),
        np.ptp(corners @ (sides[:, ::-1] * (-1, 1)).T, axis=0),
    )
    best = int(np.round(lengths * depths, 6).argmin())
    x, y = map(float, sides[best])
    return ((x, y), (-y, x)) if lengths[best] >= depths[best] else ((-y, x), (x, y))


def extent(figure: Figure, direction: XY) -> tuple[float, float]:
    """Where a figure starts and ends along a direction."""
    along = shapely.get_coordinates(figure) @ direction
    return float(along.min()), float(along.max())


def size(figure: Figure, direction: XY) -> float:
    start, end = extent(figure, direction)
    return end - start


def rectangle(centre: XY, along: XY, length: float, depth: float) -> Figure:
    across = (-along[1], along[0])
    corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    return shapely.Polygon(
        [moved(moved(centre, along, u * length / 2), across, v * depth / 2) for u, v in corners]
    )


def inner_corners(plan: Figure) -> Array:
    found = []
    oriented = shapely.geometry.polygon.orient(plan)
    for ring in (oriented.exterior, *oriented.interiors):
        points = shapely.get_coordinates(ring)[:-1]
        before, after = points - np.roll(points, 1, axis=0), np.roll(points, -1, axis=0) - points
        found.append(points[before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0] < -1e-6])
    return np.concatenate(found)


def heart(figure: Figure) -> XY:
    """A point well inside; the centroid of an L-shaped space is not."""
    piece = max(shapely.get_parts(figure), key=lambda part: part.area)
    if piece.area > 0.9 * piece.convex_hull.area and not piece.interiors:
        return xy(piece.centroid)
    x, y = shapely.maximum_inscribed_circle(piece, piece.area**0.5 / 50).coords[0]
    return x, y
