"""Walks inside one room."""

import math
from functools import cached_property
from itertools import pairwise, starmap

import numpy as np
import shapely
from numpy.typing import NDArray

from buildings.geometry.figures import XY, Array, Figure, grow, inner_corners, nearest


class Walks:
    """Shortest walks that stay inside one floor plan."""

    def __init__(self, plan: Figure) -> None:
        self.plan = plan
        self._room = grow(plan, 0.08)
        shapely.prepare(self._room)

    def has_room_for(self, figure: Figure) -> bool:
        return bool(self._room.covers(figure))

    def length(self, start: XY, end: XY) -> float:
        return sum(starmap(math.dist, pairwise(self.line(start, end))))

    def line(self, start: XY, end: XY) -> list[XY]:
        """`start` is in the room. `end` may lie beyond its wall, as a door does."""
        inside = nearest(self.plan, end)
        turns = [] if self.has_room_for(shapely.LineString([start, inside])) else self._turns(start, inside)
        return [start, *turns, inside] + [end] * (end != inside)

    def _turns(self, start: XY, end: XY) -> list[XY]:
        corners, lengths, onward = self._corners
        first, last = (self._sight(np.broadcast_to(point, corners.shape), corners) for point in (start, end))
        totals = first[:, None] + lengths + last
        if not np.isfinite(totals).any():
            return []
        here, final = np.unravel_index(totals.argmin(), totals.shape)
        passed = [here]
        while passed[-1] != final:
            passed.append(onward[passed[-1], final])
        return [(x, y) for x, y in corners[passed].tolist()]

    @cached_property
    def _corners(self) -> tuple[Array, Array, NDArray[np.intp]]:
        """A shortest walk turns only at inner corners. For each pair: its length, and the next corner."""
        corners = inner_corners(self.plan.simplify(0.05))
        count = len(corners)
        lengths = self._sight(np.repeat(corners, count, axis=0), np.tile(corners, (count, 1)))
        lengths = lengths.reshape(count, count)
        onward = np.tile(np.arange(count), (count, 1))
        for via in range(count):
            round_about = lengths[:, via, None] + lengths[via]
            onward = np.where(round_about < lengths - 1e-9, onward[:, via, None], onward)
            lengths = np.minimum(lengths, round_about)
        return corners, lengths, onward

    def _sight(self, starts: Array, ends: Array) -> Array:
        lengths = np.hypot(*(ends - starts).T)
        seen = shapely.covers(self._room, shapely.linestrings(np.stack([starts, ends], axis=1)))
        return np.where(seen | (lengths == 0), lengths, np.inf)
