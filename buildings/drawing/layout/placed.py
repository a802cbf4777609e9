"""Where everything is drawn, in metres, with y pointing up the page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Final

import shapely

from buildings.geometry.figures import XY, Figure, grow, nearest, polygons
from buildings.geometry.walks import Walks
from safecore import OUTDOORS, Building, Link, Space

Step = tuple[str, str, str]  # From a space, by a link, to a space.

_OFF_THE_WALL_M: Final = 0.25
# Walks cost the cube of a room's corners, so in a whole with more a line stays near its own part.
_MOST_CORNERS: Final = 120
_NEARBY_M: Final = 3.0


@dataclass(frozen=True, slots=True)
class Outline:
    space: str  # What to call it.
    place: str  # The id under which it has its hazards.
    floor: int
    ring: tuple[XY, ...]
    label_at: XY
    floor_area: Figure  # Within the ring, less the rooms and shafts that stand inside it.


@dataclass(frozen=True)
class PlanLayout:
    building: Building
    schematic: bool
    outlines: tuple[Outline, ...]  # The largest first. A lift shaft has one on each floor that it serves.
    floors: Mapping[str, int]  # By space. A whole stands for its first part.
    centres: Mapping[str, XY]  # By space.
    shapes: Mapping[str, Figure]  # By walkable space.
    doors: Mapping[str, XY]  # By link.
    outside: Mapping[str, XY]  # By exit: where someone stands who has just left by it.
    unplaced: frozenset[str] = frozenset()  # Spaces with no footprint, set beside a measured plan.
    origin_m: XY = (0.0, 0.0)  # The point of the building file's coordinates that is drawn at (0, 0).
    _walks: dict[Figure, Walks] = field(default_factory=dict, repr=False, compare=False)

    @cached_property
    def spaces(self) -> dict[str, Space]:
        return {space.id: space for space in self.building.spaces}

    @cached_property
    def links(self) -> dict[str, Link]:
        return {link.id: link for link in self.building.links}

    @cached_property
    def clearances(self) -> dict[str, float]:
        """By walkable space: from its centre to the nearest wall."""
        return {
            name: shape.boundary.distance(shapely.Point(self.centres[name]))
            for name, shape in self.shapes.items()
        }

    def floor_of(self, link: Link) -> int:
        """A lift's door is on the floor of its landing."""
        ends = [self.spaces[end] for end in (link.source, link.target) if end != OUTDOORS]
        return min(ends, key=lambda space: space.kind == "lift").floor

    def is_seam(self, link: Link) -> bool:
        return is_seam(link, self.spaces)

    def way_to(self, space: str, link: str) -> list[XY]:
        """From the centre of a space to one of its links, round corners and shafts.

        From `outdoors` it starts a step outside the exit.
        """
        door = self.doors[link]
        if space == OUTDOORS:
            return [self.outside[link], door]
        centre = self.centres[space]
        if self.schematic or space in self.unplaced:
            return [centre, door]
        walks = self._walks_in(space)
        return list(dict.fromkeys([centre, *walks.line(nearest(walks.plan, centre), door)]))

    def step_line(self, start: str, link: str, to: str) -> list[XY]:
        """From centre to centre, through the door. A stair's line changes floor at `doors[link]`."""
        return self.way_to(start, link) + self.way_to(to, link)[-2::-1]

    def route_line(self, spaces: Sequence[str], links: Sequence[str]) -> list[tuple[int, list[XY]]]:
        """A route as (floor, line), for each floor in turn. `spaces` has one more item than `links`."""
        lines = [(self.floors[spaces[0]], [self.centres[spaces[0]]])]
        for start, link, to in zip(spaces, links, spaces[1:], strict=False):
            floor, line = lines[-1]
            line += self.way_to(start, link)[1:]
            onward = self.way_to(to, link)[::-1]
            if self.floors.get(to, floor) == floor:
                line += onward[1:]
            else:
                lines.append((self.floors[to], onward))
        return lines

    def _walks_in(self, space: str) -> Walks:
        """A line may run anywhere in the whole, and keeps clear of the walls if there is room for that."""
        areas = self._floor_areas[self.spaces[space].whole, self.floors[space]]
        room = min(areas, key=shapely.Point(self.centres[space]).distance)
        if shapely.get_num_coordinates(room) > _MOST_CORNERS:
            nearby = polygons(room.intersection(grow(self.shapes[space], _NEARBY_M)))
            room = min(nearby, key=shapely.Point(self.centres[space]).distance, default=room)
        if room not in self._walks:
            inner = polygons(grow(room, -_OFF_THE_WALL_M))
            fits = len(inner) == 1 and grow(inner[0], 3 * _OFF_THE_WALL_M).covers(room)
            self._walks[room] = Walks(inner[0] if fits else room)
        return self._walks[room]

    @cached_property
    def _floor_areas(self) -> dict[tuple[str, int], list[Figure]]:
        areas: dict[tuple[str, int], list[Figure]] = {}
        for outline in self.outlines:
            areas.setdefault((outline.place, outline.floor), []).extend(polygons(outline.floor_area))
        return areas


def is_seam(link: Link, spaces: Mapping[str, Space]) -> bool:
    """Whether it only joins two parts of one space."""
    return (
        link.kind == "opening" and not link.is_exit and spaces[link.source].whole == spaces[link.target].whole
    )


def middle(points: Sequence[XY]) -> XY:
    return sum(x for x, _ in points) / len(points), sum(y for _, y in points) / len(points)


def bounds(points: Sequence[XY]) -> tuple[float, float, float, float]:
    """Left, bottom, right and top."""
    xs, ys = zip(*points, strict=True) if points else ((0.0,), (0.0,))
    return min(xs), min(ys), max(xs), max(ys)
