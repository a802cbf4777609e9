"""Storeys, their exits and the travel to them, as egress rules understand those words.

A stair is taken to be protected when every link into its shaft is a door. Travel ends at the door of a
protected stair that leads nearer to the ground, or outdoors. On any other stair it goes on.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import dist, sqrt

from compliance.egress.dominators import dominators
from compliance.egress.ways import groups, open_zones, shortest_ways
from safecore import Site, Space
from safecore.model.graph import Graph
from safecore.routing.costs import CLOSED


@dataclass(frozen=True, slots=True)
class StoreyExit:
    """One way off a storey. Several doors into one stair are one exit."""

    doors: tuple[tuple[str, int], ...]  # Each link, with its width. An open stair has none.
    stair_mm: int | None  # The narrowest flight beyond.


@dataclass(frozen=True, slots=True)
class Storey:
    """The spaces of one floor that connect without passing through a protected stair."""

    spaces: tuple[Space, ...]
    exits: tuple[StoreyExit, ...]


@dataclass(frozen=True, slots=True)
class Travel:
    """From the middle of a space."""

    to_exit_mm: int
    one_direction_mm: int  # To the last place that all its ways to an exit share.


def reach_mm(space: Space) -> int:
    """From the middle of a space to its farthest corner. With no footprint it is taken to be square."""
    if not space.footprint_mm:
        return round(sqrt(space.area_cm2 * 100 / 2))
    xs, ys = zip(*space.footprint_mm, strict=True)
    middle = ((min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2)
    return round(max(dist(middle, corner) for corner in space.footprint_mm))


def survey(site: Site) -> tuple[list[Storey], dict[str, Travel]]:
    """The storeys, and the travel from each of their spaces that has a way out."""
    described = {space.id: space for space in site.building.spaces}
    doors = {link.id for link in site.building.links if link.kind == "door"}
    storeys: list[Storey] = []
    travel: dict[str, Travel] = {}
    for graph, usable in open_zones(site):
        zone = _Zone(graph, usable, described, doors)
        storeys += zone.storeys()
        travel |= zone.travel()
    return storeys, travel


class _Zone:
    def __init__(
        self, graph: Graph, usable: Sequence[bool], described: Mapping[str, Space], doors: set[str]
    ) -> None:
        self.graph, self.usable = graph, usable
        self.spaces = {number: described[name] for number, name in enumerate(graph.ids) if number}
        self.ends = list(zip(graph.tail, graph.head, strict=True))
        self.changes_floor = [
            bool(here and there) and self.spaces[here].floor != self.spaces[there].floor
            for here, there in self.ends
        ]
        # The fewest changes of floor to get outdoors, which is itself nearer than any space.
        self.level = [-1, *shortest_ways(graph, usable, self.changes_floor).distance[1:]]
        self.stairs = {
            number
            for number, space in self.spaces.items()
            if "stair" in (space.kind, described.get(space.whole, space).kind)
        }
        self.shaft = groups(len(graph.ids), [ends for ends in self.ends if self.stairs.issuperset(ends)])
        unprotected = {
            self.shaft[here]
            for arc, (here, there) in enumerate(self.ends)
            if here in self.stairs and there and there not in self.stairs and graph.link_ids[arc] not in doors
        }
        self.flight_mm: dict[int, int | None] = {}
        discharge = self._discharge_levels()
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
        return [
            Storey(tuple(found), tuple(map(self._exit, exits.get(first, {}).values())))
            for first, found in spaces.items()
        ]

    def _exit(self, arcs: list[int]) -> StoreyExit:
        graph = self.graph
        flights = [self._narrowest(arc, self.flight_mm.get(graph.head[arc])) for arc in arcs]
        doors = [arc for arc in arcs if self._ends_travel(graph.head[arc]) or not graph.steps[arc]]
        return StoreyExit(
            tuple((graph.link_ids[arc], graph.width_mm[arc]) for arc in doors),
            min(filter(None, flights), default=None),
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
            graph.ids[node]: Travel(distance[node], distance[node] - (distance[last] if last < size else 0))
            for node, last in last_shared.items()
            if node < size
        }
