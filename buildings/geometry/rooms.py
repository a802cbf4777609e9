"""A room as the parts between whose middles people are taken to walk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Final

import shapely

from buildings.geometry.figures import XY, Figure, axes, grow, middle, nearest, size, xy
from buildings.geometry.parts import cut, without_columns
from buildings.geometry.walks import Walks
from safecore.model.building import SpaceKind

MIN_WIDTH_M: Final = 0.5  # Nobody passes through less.
STAIR_PER_RISE: Final = 2.2  # The walk along a flight, for each metre that it climbs.
# A route runs from middle to middle, so it can overshoot a door by half a part.
_THROUGH_PART_M: Final = 6.0
_ROOM_PART_M: Final = 10.0
_SMALL_ROOM_M2: Final = 15.0


@dataclass(frozen=True, slots=True)
class Part:
    plan: Figure
    middle: XY
    walks: Walks  # Shared by the parts of one level floor.


@dataclass(frozen=True, slots=True)
class Seam:
    """Where two parts meet, by their places in the list."""

    first: int
    second: int
    length: float
    width: float
    at: XY


def divide(whole: Figure, kind: SpaceKind, doors: Sequence[XY]) -> list[Part]:
    plan = without_columns(whole)
    walks = Walks(plan)
    longest = _THROUGH_PART_M if len(doors) > 2 or kind in ("corridor", "lobby") else _ROOM_PART_M
    length = size(plan, axes(plan)[0])
    bent = plan.area > _SMALL_ROOM_M2 and plan.area < 0.8 * plan.convex_hull.area
    if kind == "stair" and doors and length <= _ROOM_PART_M and not plan.interiors:
        # People cross a stairwell by its landing, not by the middle of its well.
        landing = shapely.multipoints(doors).centroid
        return [Part(plan, nearest(plan, (landing.x, landing.y)), walks)]
    if doors and kind != "lift" and (length > 1.5 * longest or bent or plan.interiors):
        return [Part(piece, middle(piece), walks) for piece in cut(plan, longest)]
    return [Part(plan, middle(plan), walks)]


def seams(parts: Sequence[Part]) -> Iterator[Seam]:
    if len(parts) < 2:
        return
    plans = [part.plan for part in parts]
    pairs = shapely.STRtree(plans).query(plans, predicate="dwithin", distance=0.03)
    for one, other in sorted(map(tuple, pairs.T.tolist())):
        first, second = parts[one], parts[other]
        if one >= other or first.walks is not second.walks:
            continue
        seam = first.plan.boundary.intersection(grow(second.plan, 0.03))
        width = seam.length - 0.06
        if width < MIN_WIDTH_M:
            # Parts that meet at a corner are joined too, or every walk across a hall would zigzag.
            straight = shapely.LineString([first.middle, second.middle])
            if not first.walks.has_room_for(straight.buffer(MIN_WIDTH_M, cap_style="flat")):
                continue
            width = 2 * MIN_WIDTH_M
        at = nearest(seam, xy(seam.centroid))
        yield Seam(one, other, first.walks.length(first.middle, second.middle), width, at)


def nearest_part(parts: Sequence[Part], point: XY) -> int:
    """Its place in the list; of several as near, the first."""
    if len(parts) == 1:
        return 0
    return int(shapely.distance([part.plan for part in parts], shapely.Point(point)).round(3).argmin())


def shared_out(people: int, parts: Sequence[Part]) -> list[int]:
    """By area, in whole numbers that add up."""
    areas = list(accumulate((part.plan.area for part in parts), initial=0.0))
    return [
        round(people * high / areas[-1]) - round(people * low / areas[-1]) for low, high in pairwise(areas)
    ]
