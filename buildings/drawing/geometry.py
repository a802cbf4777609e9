"""The shapes of spaces, in whatever unit a plan is drawn in."""

from collections.abc import Callable, Iterable, Mapping

import shapely
from shapely.ops import polylabel

from buildings.drawing.svg import XY
from safecore import Link, Space


def footprints(spaces: Iterable[Space], place: Callable[[XY], XY]) -> dict[str, shapely.Polygon]:
    """The shape of each space that has one, with its corners put through `place`."""
    return {
        space.id: shape
        for space in spaces
        if len(space.footprint_mm) >= 3
        and (shape := shapely.Polygon(map(place, space.footprint_mm)).buffer(0)).area
    }


def joined(parts: list[shapely.Polygon], gap: float) -> shapely.Geometry:
    """Parts are rounded to millimetres one by one, so they are grown by `gap` to meet."""
    return parts[0] if len(parts) == 1 else shapely.union_all(shapely.buffer(parts, gap, join_style="mitre"))


def heart(shape: shapely.Geometry) -> XY:
    """A point well inside; the centroid of an L-shaped space is not."""
    piece = max(shapely.get_parts(shape), key=lambda part: part.area)
    point = (
        piece.centroid
        if piece.area > 0.9 * piece.convex_hull.area
        else polylabel(piece, piece.area**0.5 / 50)
    )
    return point.x, point.y


def is_seam(link: Link, spaces: Mapping[str, Space]) -> bool:
    """Whether it only joins two parts of one space."""
    return (
        link.kind == "opening" and not link.is_exit and spaces[link.source].whole == spaces[link.target].whole
    )
