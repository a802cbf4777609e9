"""What stands on a stair or across it."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high
from typing import Final

import shapely

from buildings.geometry.figures import axes, moved, size
from buildings.geometry.rooms import MIN_WIDTH_M
from buildings.ifc.fabric import HEAD_M, KNEE_M, Fabric
from buildings.ifc.flights import Tread
from buildings.ifc.model import Element

_HANDRAIL_M: Final = 0.1  # Codes let a handrail reach this far into a stair's width.
_A_GOING_M: Final = 0.5


def obstacle_on(treads: Sequence[Tread], fabric: Fabric) -> Element | None:
    """A floor with no hole for the climb, or a wall across it."""
    for lower, upper in pairwise(treads):
        if slab := fabric.slab_over(lower.point, lower.level):
            return slab
        # The line across a landing may cut the corner of a wall between the flights.
        one_step = shapely.Point(lower.point).dwithin(shapely.Point(upper.point), _A_GOING_M)
        if one_step and (wall := fabric.wall_between(lower.point, upper.point, lower.level - KNEE_M)):
            return wall
    return None


def narrowed(treads: Sequence[Tread], width: float, fabric: Fabric) -> float | None:
    """The width that is left, if walls or railings stand on the treads for most of the climb."""
    # A landing's longer side need not lie across the walk.
    steps = [tread for tread in treads if tread.plan.area / tread.plan.length < _A_GOING_M / 2]
    left = []
    for tread in steps[len(steps) // 6 :: max(len(steps) // 3, 1)]:
        along = axes(tread.plan)[0]
        reach = size(tread.plan, along) / 2
        across = shapely.LineString([moved(tread.point, along, way * reach) for way in (-1, 1)])
        inner = shapely.LineString(
            [moved(tread.point, along, way * (reach - _HANDRAIL_M)) for way in (-1, 1)]
        )
        low, high = tread.level + KNEE_M, tread.level + HEAD_M - KNEE_M
        rails = [rail.between(low, high, across) for _, rail in fabric.railings.standing_on(inner, low, high)]
        taken = shapely.union_all([fabric.walls_at(tread.level - KNEE_M, across), *rails])
        lanes = shapely.length(shapely.get_parts(across.difference(taken)))
        left.append(float(lanes[lanes >= MIN_WIDTH_M].sum()) or MIN_WIDTH_M)
    usual = median_high(left or [width])
    return usual if usual < width - 2 * _HANDRAIL_M else None
