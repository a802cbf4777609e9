"""A building compiled to numbers, one graph for each zone.

A zone is a set of spaces that connect indoors. Nothing in one zone can affect a route in another, so
a campus costs the sum of its buildings. Space 0 of every graph is outdoors; the others are numbered in
order of id, and link `n` gives the arcs `2n` (as written) and `2n + 1` (the way back). These numbers
settle every tie, which is why the order of the input never matters.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain

from safecore.model.building import OUTDOORS, Building, Link, Space
from safecore.model.errors import InputError, require_type
from safecore.model.measures import Measures
from safecore.proved.promise import Stated


@dataclass(frozen=True, eq=False, repr=False)
class Graph(Measures):
    """One zone as a directed multigraph (paper 3.3)."""

    zone: int
    spaces: tuple[Space, ...]  # From space 1 on.
    wholes: tuple[Space, ...]  # For each, the space that describes its whole, or else itself.
    links: tuple[Link, ...]
    stated: Stated
    # By space.
    ids: tuple[str, ...]
    places: tuple[str, ...]  # The id of the whole.
    # By arc.
    link_ids: tuple[str, ...]
    tail: tuple[int, ...]
    head: tuple[int, ...]

    def spaces_along(self, position: int, arcs: Iterable[int]) -> tuple[str, ...]:
        ids, head = self.ids, self.head
        return (ids[position], *[ids[head[arc]] for arc in arcs])

    def links_along(self, arcs: Iterable[int]) -> tuple[str, ...]:
        link_ids = self.link_ids
        return tuple([link_ids[arc] for arc in arcs])


@dataclass(frozen=True, slots=True)
class Site:
    """A compiled building. Compile once with `compile_site` to plan many times."""

    building: Building
    graphs: tuple[Graph, ...] = field(compare=False, repr=False)
    spaces: Mapping[str, tuple[int, int]] = field(compare=False, repr=False)  # Zone and number.
    places: Mapping[str, tuple[int, str]] = field(compare=False, repr=False)  # Zone and whole or link.

    def locate(self, space: str) -> tuple[int, int]:
        """The zone and number of a space. A whole stands for its first part."""
        if space not in self.spaces:
            raise InputError(f"{space!r} is not a space of {self.building.name!r}")
        return self.spaces[space]

    def place(self, name: str) -> str:
        """The id under which a space or link has its readings and hazards."""
        if name == OUTDOORS:
            raise InputError("'outdoors' takes no readings; put a sensor outside a door on that exit link")
        if name not in self.places:
            raise InputError(f"{name!r} is not a space or link of {self.building.name!r}")
        return self.places[name][1]

    def zone_of(self, place: str) -> int:
        return self.places[place][0]


def compile_site(building: Building | Site) -> Site:
    """Number a building's spaces and links."""
    if isinstance(building, Site):
        return building
    require_type(building, Building, "`buildings.load_building` reads one from a file")
    by_id = {space.id: space for space in building.spaces}
    graphs = tuple(
        _number(zone, spaces, links, by_id) for zone, (spaces, links) in enumerate(_zones(building))
    )
    located, places = dict[str, tuple[int, int]](), dict[str, tuple[int, str]]()
    for graph in graphs:
        places.update((link.id, (graph.zone, link.id)) for link in graph.links)
        for number, space in enumerate(graph.spaces, 1):
            located[space.id] = (graph.zone, number)
            located.setdefault(space.whole, (graph.zone, number))
            places[space.id] = places[space.whole] = (graph.zone, space.whole)
    return Site(building, graphs, located, places)


def _zones(building: Building) -> list[tuple[list[Space], list[Link]]]:
    spaces = sorted(building.walkable_spaces(), key=lambda space: space.id)
    whole_of = {space.id: space.whole for space in spaces}
    joined = {whole: [whole] for whole in whole_of.values()}  # Wholes that connect share one list.
    for link in (link for link in building.links if not link.is_exit):
        fewer, more = sorted((joined[whole_of[link.source]], joined[whole_of[link.target]]), key=len)
        if fewer is not more:
            more += fewer
            joined.update(dict.fromkeys(fewer, more))
    zones: dict[str, tuple[list[Space], list[Link]]] = {}
    for space in spaces:
        zones.setdefault(joined[space.whole][0], ([], []))[0].append(space)
    for link in sorted(building.links, key=lambda link: link.id):
        indoors = link.target if link.source == OUTDOORS else link.source
        zones[joined[whole_of[indoors]][0]][1].append(link)
    return list(zones.values())


def _number(zone: int, spaces: list[Space], links: list[Link], by_id: Mapping[str, Space]) -> Graph:
    ids, places = (OUTDOORS, *[space.id for space in spaces]), (OUTDOORS, *[space.whole for space in spaces])
    number, first_part = {name: index for index, name in enumerate(ids)}, dict[str, int]()
    wholes = [by_id.get(space.whole, space) for space in spaces]
    pairs = list(zip(spaces, wholes, strict=True))  # What is stated of a whole holds for its parts.
    stated = Stated(
        whole=tuple([first_part.setdefault(place, index) for index, place in enumerate(places)]),
        floor=(0, *[space.floor for space in spaces]),
        shaft=(False, *["lift" in (part.kind, whole.kind) for part, whole in pairs]),
        excluded=(False, *[part.excluded or whole.excluded for part, whole in pairs]),
        source=tuple([number[link.source] for link in links]),
        target=tuple([number[link.target] for link in links]),
        lift=tuple([link.kind == "lift" for link in links]),
        stair=tuple([link.kind == "stair" for link in links]),
        ramp=tuple([link.kind == "ramp" for link in links]),
        locked=tuple([link.locked for link in links]),
        one_way=tuple([link.one_way for link in links]),
    )
    link_ids = tuple([link.id for link in links for _ in range(2)])
    tail = tuple(chain.from_iterable(zip(stated.source, stated.target, strict=True)))
    head = tuple(chain.from_iterable(zip(stated.target, stated.source, strict=True)))
    return Graph(zone, tuple(spaces), tuple(wholes), tuple(links), stated, ids, places, link_ids, tail, head)
