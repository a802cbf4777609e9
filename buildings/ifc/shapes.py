"""Triangle meshes, in metres."""

from functools import cached_property
from typing import Final

import numpy as np
import shapely

from buildings.geometry.figures import XY, Array, Figure, grow

# Faces that coincide but for rounding can break a union that does not snap them to a grid.
_GRID_M: Final = 1e-4


class Solid:
    """The surface of one element."""

    def __init__(self, triangles: Array) -> None:
        self.triangles = triangles
        self.corners = triangles.reshape(-1, 3)
        low, high = self.corners.min(axis=0), self.corners.max(axis=0)
        self.base, self.top = float(low[2]), float(high[2])
        self.bounds = (float(low[0]), float(low[1]), float(high[0]), float(high[1]))

    @cached_property
    def normals(self) -> Array:
        """Each as long as its triangle's area."""
        one, other = (self.triangles[:, corner] - self.triangles[:, 0] for corner in (1, 2))
        return (one[:, [1, 2, 0]] * other[:, [2, 0, 1]] - one[:, [2, 0, 1]] * other[:, [1, 2, 0]]) / 2

    @cached_property
    def is_prism(self) -> bool:
        """Whether it looks the same in plan at every height."""
        heights = self.corners[:, 2]
        if not np.all(np.minimum(heights - self.base, self.top - heights) < 0.005):
            return False
        flat = np.ptp(self.triangles[:, :, 2], axis=1) < 0.01
        return bool(flat.any() and np.all(np.abs(self.normals[~flat, 2]) < 1e-3))

    @cached_property
    def hull(self) -> Figure:
        return shapely.convex_hull(shapely.linestrings(self.corners[:, :2]))

    @cached_property
    def plan(self) -> Figure:
        """Its shadow from above."""
        areas = np.abs(self.normals[:, 2])
        if self.is_prism and len(areas) >= 12 and abs(areas.sum() / 2 - self.hull.area) < 1e-4:
            return self.hull
        shadow = cover(self.triangles[areas > 1e-6])
        return self.hull.buffer(0.01) if shadow.is_empty else shadow

    def heights_at(self, point: XY) -> Array:
        """Where the vertical through a point meets the surface."""
        lying = np.abs(self.normals[:, 2]) > 1e-6
        triangles = self.triangles[lying]
        x, y = triangles[:, :, 0] - point[0], triangles[:, :, 1] - point[1]
        shares = x[:, [1, 2, 0]] * y[:, [2, 0, 1]] - x[:, [2, 0, 1]] * y[:, [1, 2, 0]]
        shares /= 2 * self.normals[lying, 2:]
        return np.asarray((shares * triangles[:, :, 2]).sum(axis=1)[(shares > -1e-6).all(axis=1)])

    def between(self, low: float, high: float, near: Figure = None) -> Figure:
        """The shadow of its surface between two heights, if need be only that near a figure."""
        least, most = self.triangles.min(axis=1), self.triangles.max(axis=1)
        wanted = (least[:, 2] < high) & (most[:, 2] > low)
        if near is not None:
            wanted &= (least[:, :2] <= near.bounds[2:]).all(axis=1) & (most[:, :2] >= near.bounds[:2]).all(
                axis=1
            )
        start = self.triangles[wanted]
        if not len(start):
            return shapely.Polygon()
        # Each edge is cut to the band; one that misses the band borrows a point from one that does not.
        step = start[:, [1, 2, 0]] - start
        rise = np.where(np.abs(step[:, :, 2]) < 1e-9, 1e-9, step[:, :, 2])
        cuts = [np.clip((level - start[:, :, 2]) / rise, 0, 1)[:, :, None] for level in (low, high)]
        points = np.concatenate([start + cut * step for cut in cuts], axis=1)
        inside = (points[:, :, 2] > low - 1e-6) & (points[:, :, 2] < high + 1e-6)
        spare = points[np.arange(len(points)), inside.argmax(axis=1)]
        points = np.where(inside[:, :, None], points, spare[:, None])
        hulls = shapely.convex_hull(shapely.linestrings(points[:, :, :2]))
        # A baluster has hundreds of faces that cast the same shadow.
        _, distinct = np.unique(np.round(shapely.bounds(hulls) / 0.05), axis=0, return_index=True)
        keep = shapely.length(hulls) > 0.3
        keep[distinct] = True
        return shapely.union_all(shapely.buffer(hulls[keep], 0.01, quad_segs=1))


def prism(plan: Figure, base: float, height: float) -> Solid:
    """A floor and a ceiling, which is all that is asked of a room."""
    flat = shapely.get_coordinates(shapely.constrained_delaunay_triangles(plan)).reshape(-1, 4, 2)[:, :3]
    return Solid(np.concatenate([np.insert(flat, 2, level, axis=2) for level in (base, base + height)]))


def cover(triangles: Array) -> Figure:
    """The area under some triangles, without the hairline cracks that meshing leaves."""
    joined = shapely.union_all(shapely.polygons(triangles[:, :, :2]), grid_size=_GRID_M)
    return grow(grow(joined, 0.002), -0.002).simplify(0.002)
