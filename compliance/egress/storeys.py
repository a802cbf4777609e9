"""Storeys, their exits and the travel to them, as egress rules understand those words.

A stair is taken to be protected when every link into its shaft is a door, and none is said to be unrated or
not self-closing. Travel ends at the door of a protected stair that leads nearer to the ground, or outdoors.
On any other stair it goes on.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from math import dist, sqrt

import shapely

from compliance.egress.dominators import dominators
from compliance.egress.ways import groups, open_zones, shortest_ways
from safecore import Link, Site, Space
from safecore.model.building import Point
from safecore.model.graph import Graph
from safecore.routing.costs import CLOSED


@dataclass(frozen=True, slots=True)
class Passage:
    """A link, taken one way."""

    link: Link
    start: str
    end: str
    steps: bool


@dataclass(frozen=True, slots=True)
class StoreyExit:
    """One way off a storey. Several doors into one stair are one exit."""

    passages: tuple[Passage, ...]
    doors: tuple[Passage, ...]  # An open stair has none.
    stair_mm: int | None  # The narrowest flight beyond.
    stair: str | None  # The first space of the stair's shaft, or the link of a flight that has none.
    discharge: tuple[Link, ...]  # The doors at the foot of the stair.
    protected: bool


@dataclass(frozen=True, slots=True, eq=False)
class Storey:
    """The spaces of one floor that connect without passing through a protected stair."""

    spaces: tuple[Space, ...]
    exits: tuple[StoreyExit, ...]
    floors_up: int  # From the floor on which it is left; negative for a basement.
    height_mm: int | None  # Above that floor, if both elevations are known.
    one_stair: bool  # All its ways out meet in one stair.
    zone: "Zone"

    def onward(self) -> list[Passage]:
        """Every passage within the storey, and from there to outdoors."""
        return self.zone.onward(self.spaces)


@dataclass(frozen=True, slots=True)
class Travel:
    """From the middle of a space."""

    to_exit_mm: int
    one_direction_mm: int  # To the last place that all its ways to an exit share.
    choice_at: Space | None  # That place; None if it is the exit.


def reach_mm(space: Space) -> int:
    """From the middle of a space to its farthest corner. With no footprint it is taken to be square."""
    if not space.footprint_mm:
        return round(sqrt(space.area_cm2 * 100 / 2))
    xs, ys = zip(*space.footprint_mm, strict=True)
    middle = ((min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2)
    return round(max(dist(middle, corner) for corner in space.footprint_mm))


def widest_span(points: Sequence[Point]) -> float:
    if len(points) > 3:
        points = shapely.get_coordinates(shapely.convex_hull(shapely.multipoints(points))).tolist()
    return max((dist(one, other) for one, other in combinations(points, 2)), default=0)


@lru_cache(maxsize=1)  # Each rule pack asks again.
def survey(site: Site) -> tuple[list[Storey], dict[str, Travel]]:
    """The storeys, and the travel from each of their spaces that has a way out."""
    described = {space.id: space for space in site.building.spaces}
    links = {link.id: link for link in site.building.links}
    storeys: list[Storey] = []
    travel: dict[str, Travel] = {}
    for graph, usable in open_zones(site):
        zone = Zone(graph, usable, described, links)
        storeys += zone.storeys()
        travel |= zone.travel()
    return storeys, travel


def _holds_smoke(link: Link) -> bool:
    return link.kind == "door" and link.self_closing is not False and link.fire_rating_min != 0


class Zone:
    """Spaces that connect indoors."""

    def __init__(
        self, graph: Graph, usable: Sequence[bool], described: Mapping[str, Space], links: Mapping[str, Link]
    ) -> None:
        self.graph, self.usable = graph, usable
        self.number = {name: number for number, name in enumerate(graph.ids)}
        self.links = [links[name] for name in graph.link_ids]
        self.spaces = {number: described[name] for number, name in enumerate(graph.ids) if number}
        self.ends = list(zip(graph.tail, graph.head, strict=True))
        self.changes_floor = [
            bool(here and there) and self.spaces[here].floor != self.spaces[there].floor
            for here, there in self.ends
        ]
        # The fewest changes of floor to get outdoors, which is itself nearer than any space.
        self.descent = shortest_ways(graph, usable, self.changes_floor)
        self.level = [-1, *self.descent.distance[1:]]
        self.stairs = {
            number
            for number, space in self.spaces.items()
            if "stair" in (space.kind, described.get(space.whole, space).kind)
        }
        self.shaft = groups(len(graph.ids), [ends for ends in self.ends if self.stairs.issuperset(ends)])
        unprotected = {
            self.shaft[here]
            for arc, (here, there) in enumerate(self.ends)
            if here in self.stairs
            and there
            and there not in self.stairs
            and not _holds_smoke(self.links[arc])
        }
        self.flight_mm: dict[int, int | None] = {}
        self.discharge = discharge = self._discharge_levels()
        self.protected = {
            stair
            for stair, level in discharge.items()
            if level < self.level[stair] and self.shaft[stair] not in unprotected
        }
        # Going up to a landing whose only way out is down again is no escape.
        self.usable = [
            is_open and not (there in self.protected and discharge[there] >= self.level[here])
            for is_open, (here, there) in zip(usable, self.ends, strict=True)
        ]

    def _discharge_levels(self) -> dict[int, int]:
        """For each stair space, the lowest level at which its shaft can be left. Flights are noted too."""
        graph, stairs = self.graph, self.stairs
        levels: dict[int, int] = {}
        ways_off = sorted(
            (self.level[there], arc)
            for arc, (here, there) in enumerate(self.ends)
            if self.usable[arc] and here in stairs and there not in stairs
        )
        for level, first in ways_off:
            arcs = [first]
            for arc in arcs:
                here, there = self.ends[arc]
                if here not in levels:
                    levels[here] = level
                    self.flight_mm[here] = self._narrowest(arc, self.flight_mm.get(there))
                    arcs += [
                        a ^ 1 for a in graph.leaving[here] if self.usable[a ^ 1] and graph.head[a] in stairs
                    ]
        return levels

    def _narrowest(self, arc: int, beyond_mm: int | None) -> int | None:
        if not self.graph.steps[arc]:
            return beyond_mm
        return min(self.graph.width_mm[arc], beyond_mm or CLOSED)

    def _ends_travel(self, there: int) -> bool:
        return there == 0 or there in self.protected

    def _exit_key(self, arc: int) -> int:
        """Equal for arcs that count as one exit."""
        there = self.graph.head[arc]
        return self.shaft[there] if there in self.stairs else len(self.graph.ids) + arc

    def storeys(self) -> list[Storey]:
        graph = self.graph
        members = [n for n in self.spaces if n not in self.protected and not graph.excluded[n]]
        inside = set(members)
        passages = [
            ends
            for arc, ends in enumerate(self.ends)
            if self.usable[arc] and not self.changes_floor[arc] and inside.issuperset(ends)
        ]
        storey = groups(len(graph.ids), passages)
        spaces: dict[int, list[Space]] = {}
        exits: dict[int, dict[int, list[int]]] = {}
        for here in members:
            spaces.setdefault(storey[here], []).append(self.spaces[here])
            for arc in graph.leaving[here]:
                there = graph.head[arc]
                nearer = self.changes_floor[arc] and self.level[there] < self.level[here]
                if self.usable[arc] and (self._ends_travel(there) or nearer):
                    exits.setdefault(storey[here], {}).setdefault(self._exit_key(arc), []).append(arc)
        ways_off = {first: list(exits.get(first, {}).values()) for first in spaces}
        ground, one_stair = self._ground(), self._through_one_stair(ways_off)
        found = []
        for first, on_it in spaces.items():
            floor, elevation_mm = ground.get(first, (on_it[0].floor, None))
            own_mm = on_it[0].elevation_mm
            height_mm = None if own_mm is None or elevation_mm is None else own_mm - elevation_mm
            ways = tuple(map(self._exit, ways_off[first]))
            found.append(
                Storey(tuple(on_it), ways, on_it[0].floor - floor, height_mm, first in one_stair, self)
            )
        return found

    def _ground(self) -> dict[int, tuple[int, int | None]]:
        """For each space that can be left, the floor and the elevation at which its way ends."""
        graph, descent = self.graph, self.descent
        level_exits = (graph.head[arc] for arc in graph.leaving[0] if not graph.steps[arc])
        grounds = {self.spaces[here].floor: self.spaces[here].elevation_mm for here in level_exits} or {
            0: None
        }
        found: dict[int, tuple[int, int | None]] = {}
        for here in descent.order[1:]:
            there, own = graph.head[descent.next_arc[here]], self.spaces[here].floor
            # A flight that leads straight outdoors ends at the ground, not on its own floor.
            found[here] = found[there] if there else min(grounds.items(), key=lambda at: abs(at[0] - own))
        return found

    def _through_one_stair(self, ways_off: Mapping[int, list[list[int]]]) -> set[int]:
        size = len(self.graph.ids)
        steps = [ends for arc, ends in enumerate(self.ends) if self._leads_on(arc)]
        for first, exits in ways_off.items():
            steps += [(size + first, self.graph.head[arc]) for arcs in exits for arc in arcs]
        behind_a_stair: set[int] = set()
        for node, dominator in dominators(2 * size, steps).items():
            if dominator in behind_a_stair or dominator in self.stairs:
                behind_a_stair.add(node)
        return {node - size for node in behind_a_stair if node >= size}

    def _leads_on(self, arc: int) -> bool:
        """Nobody goes away from the ground, or leaves a protected stair before its foot."""
        here, there = self.ends[arc]
        if not self.usable[arc] or not here or self.level[there] > self.level[here]:
            return False
        return here not in self.protected or there in self.stairs or self.level[there] <= self._foot(here)

    def _foot(self, stair: int) -> int:
        return max(self.discharge[stair], 0)

    @cached_property
    def passages(self) -> dict[int, list[Passage]]:
        """By the space that they leave."""
        found: dict[int, list[Passage]] = {}
        for arc in filter(self._leads_on, range(len(self.ends))):
            found.setdefault(self.graph.tail[arc], []).append(self._passage(arc))
        return found

    def onward(self, spaces: Iterable[Space]) -> list[Passage]:
        pending = [self.number[space.id] for space in spaces]
        reached, found = set(pending), []
        while pending:
            for passage in self.passages.get(pending.pop(), ()):
                found.append(passage)
                if (there := self.number[passage.end]) not in reached:
                    reached.add(there)
                    pending.append(there)
        return found

    def _passage(self, arc: int) -> Passage:
        here, there = self.ends[arc]
        return Passage(self.links[arc], self.graph.ids[here], self.graph.ids[there], self.graph.steps[arc])

    @cached_property
    def _feet(self) -> dict[int, list[Link]]:
        """For each shaft, the doors by which it is left at its foot."""
        found: dict[int, list[Link]] = {}
        for arc, (here, there) in enumerate(self.ends):
            leaves = here in self.discharge and there not in self.stairs and self.usable[arc]
            if leaves and self.level[there] == self.discharge[here]:
                found.setdefault(self.shaft[here], []).append(self.links[arc])
        return found

    def _exit(self, arcs: list[int]) -> StoreyExit:
        graph = self.graph
        flights = [self._narrowest(arc, self.flight_mm.get(graph.head[arc])) for arc in arcs]
        doors = [arc for arc in arcs if not graph.steps[arc] or self.links[arc].kind == "door"]
        shaft = self.shaft[graph.head[arcs[0]]] if graph.head[arcs[0]] in self.stairs else None
        stair_mm = min(filter(None, flights), default=None)
        stair = graph.link_ids[arcs[0]] if shaft is None else graph.ids[shaft]
        return StoreyExit(
            passages=tuple(map(self._passage, arcs)),
            doors=tuple(map(self._passage, doors)),
            stair_mm=stair_mm,
            stair=stair if stair_mm else None,
            discharge=() if shaft is None else tuple(self._feet.get(shaft, ())),
            protected=all(self._ends_travel(graph.head[arc]) for arc in arcs),
        )

    def travel(self) -> dict[str, Travel]:
        graph = self.graph
        size = len(graph.ids)
        cost = list(graph.length_mm)
        steps = []
        for arc, (here, there) in enumerate(self.ends):
            if here in self.protected or not self.usable[arc]:
                continue
            if self._ends_travel(there):
                steps += [(here, self._exit_key(arc) + size), (self._exit_key(arc) + size, 0)]
                if there:  # The door divides the link in proportion to the sizes of the two spaces.
                    near, far = sqrt(self.spaces[here].area_cm2), sqrt(self.spaces[there].area_cm2)
                    cost[arc] = round(cost[arc] * near / (near + far))
            else:
                steps.append((here, there))
        distance = shortest_ways(graph, self.usable, cost, [0, *self.protected]).distance
        last_shared: dict[int, int] = {}
        for node, dominator in dominators(2 * size + len(cost), steps).items():
            last_shared[node] = last_shared[dominator] if dominator else node
        return {
            graph.ids[node]: Travel(
                distance[node], distance[node] - (distance[last] if last < size else 0), self.spaces.get(last)
            )
            for node, last in last_shared.items()
            if node < size
        }
