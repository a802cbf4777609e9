"""A building compiled to numbers, one graph for each zone.

A zone is a set of spaces that connect indoors. Nothing in one zone can affect a route in another, so
a campus costs the sum of its buildings. Space 0 of every graph is outdoors; the others are numbered in
order of id, and link `n` gives the arcs `2n` (as written) and `2n + 1` (the way back). These numbers
settle every tie, which is why the order of the input never matters.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from safecore.model.building import OUTDOORS, Building, Link, Space
from safecore.model.errors import InputError, require_type
from safecore.model.observation import MILLI
from safecore.model.parameters import PEOPLE_PER_M2
from safecore.model.skeleton import Skeleton, reduce_to_skeleton


@dataclass(frozen=True, slots=True, eq=False)
class Graph:
    """One zone as a directed multigraph (paper 3.3)."""

    zone: int
    # By space.
    ids: tuple[str, ...]
    places: tuple[str, ...]  # The id of the whole.
    whole: tuple[int, ...]  # The first part of the whole.
    capacity: tuple[int, ...]  # Of the whole, in thousandths of a person.
    excluded: tuple[bool, ...]
    refuge: tuple[bool, ...]
    exit_distance: tuple[int, ...]  # Links to the nearest exit, in thousandths of the most.
    pull: tuple[int, ...]  # Weight in Equation 4's average: up to double, nearer an exit.
    pull_around: tuple[int, ...]  # The neighbours' total.
    leaving: tuple[tuple[int, ...], ...]
    # By arc.
    link_ids: tuple[str, ...]
    tail: tuple[int, ...]
    head: tuple[int, ...]
    length_mm: tuple[int, ...]
    width_mm: tuple[int, ...]
    storeys_up: tuple[int, ...]
    steps: tuple[bool, ...]
    locked: tuple[bool, ...]
    barred: tuple[bool, ...]  # Locked, a lift, or the wrong way.
    # By place.
    parts: Mapping[str, tuple[int, ...]]
    arcs_at: Mapping[str, tuple[int, ...]]  # A link's two arcs, or every arc that touches a space.
    skeleton: Skeleton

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
    """Compile a building, applying its permanent exclusions: lifts, locked links, excluded spaces."""
    if isinstance(building, Site):
        return building
    require_type(building, Building, "`buildings.load_building` reads one from a file")
    wholes = {space.id: space for space in building.spaces}
    graphs = tuple(
        _compile_zone(zone, spaces, links, wholes) for zone, (spaces, links) in enumerate(_zones(building))
    )
    located: dict[str, tuple[int, int]] = {}
    places: dict[str, tuple[int, str]] = {}
    for graph in graphs:
        places.update((place, (graph.zone, place)) for place in graph.arcs_at)
        located.update((whole, (graph.zone, parts[0])) for whole, parts in graph.parts.items())
        for number in range(1, len(graph.ids)):
            located[graph.ids[number]] = (graph.zone, number)
            places[graph.ids[number]] = (graph.zone, graph.places[number])
    return Site(building, graphs, located, places)


def _zones(building: Building) -> list[tuple[list[Space], list[Link]]]:
    spaces = sorted(building.walkable_spaces(), key=lambda space: space.id)
    whole_of = {space.id: space.whole for space in spaces}
    joined: dict[str, list[str]] = {whole: [] for whole in whole_of.values()}
    for link in building.links:
        if not link.is_exit:
            joined[whole_of[link.source]].append(whole_of[link.target])
            joined[whole_of[link.target]].append(whole_of[link.source])
    zone_of: dict[str, int] = {}
    zones: list[tuple[list[Space], list[Link]]] = []
    for space in spaces:
        if space.whole not in zone_of:
            zone_of[space.whole] = len(zones)
            found = [space.whole]
            for whole in found:
                for other in joined[whole]:
                    if other not in zone_of:
                        zone_of[other] = len(zones)
                        found.append(other)
            zones.append(([], []))
        zones[zone_of[space.whole]][0].append(space)
    for link in sorted(building.links, key=lambda link: link.id):
        indoors = link.target if link.source == OUTDOORS else link.source
        zones[zone_of[whole_of[indoors]]][1].append(link)
    return zones


def _compile_zone(zone: int, spaces: list[Space], links: list[Link], wholes: Mapping[str, Space]) -> Graph:
    ids = (OUTDOORS, *(space.id for space in spaces))
    number = {name: index for index, name in enumerate(ids)}
    parts: dict[str, list[int]] = {}
    for space in spaces:
        parts.setdefault(space.whole, []).append(number[space.id])
    capacity = {
        whole: _capacity(
            [spaces[part - 1] for part in members], None if whole in number else wholes.get(whole)
        )
        for whole, members in parts.items()
    }
    # What is said of a whole holds for its parts.
    described = [(space, wholes.get(space.whole, space)) for space in spaces]
    lift = (False, *("lift" in (space.kind, whole.kind) for space, whole in described))
    floor = (0, *(space.floor for space in spaces))

    tail = tuple(number[end] for link in links for end in (link.source, link.target))
    head = tuple(number[end] for link in links for end in (link.target, link.source))
    arc_links = [link for link in links for _ in range(2)]
    rise = [
        floor[there] - floor[here] if here and there else 0 for here, there in zip(tail, head, strict=True)
    ]
    barred = tuple(
        link.locked
        or link.kind == "lift"
        or tail[arc] == 0
        or (link.one_way and arc % 2 == 1)
        or (lift[tail[arc]] and rise[arc] != 0)  # Someone in a lift steps out where it stands.
        for arc, link in enumerate(arc_links)
    )
    leaving: list[list[int]] = [[] for _ in ids]
    for arc, here in enumerate(tail):
        leaving[here].append(arc)
    arcs_at = {link.id: (2 * index, 2 * index + 1) for index, link in enumerate(links)} | {
        whole: tuple(arc ^ back for part in members for arc in leaving[part] for back in (0, 1))
        for whole, members in parts.items()
    }
    exit_distance = _exit_distances(leaving, head, barred)
    pull = tuple(2 * MILLI - distance for distance in exit_distance)
    pull_of_head = [pull[there] for there in head]
    return Graph(
        zone=zone,
        ids=ids,
        places=(OUTDOORS, *(space.whole for space in spaces)),
        whole=(0, *(parts[space.whole][0] for space in spaces)),
        capacity=(1, *(capacity[space.whole] for space in spaces)),
        excluded=(False, *(s.excluded or w.excluded or lift[number[s.id]] for s, w in described)),
        refuge=(False, *(space.refuge or whole.refuge for space, whole in described)),
        exit_distance=exit_distance,
        pull=pull,
        pull_around=tuple(sum(map(pull_of_head.__getitem__, arcs)) or 1 for arcs in leaving),
        leaving=tuple(map(tuple, leaving)),
        link_ids=tuple(link.id for link in arc_links),
        tail=tail,
        head=head,
        length_mm=tuple(link.length_mm for link in arc_links),
        width_mm=tuple(link.width_mm for link in arc_links),
        storeys_up=tuple(max(storeys, 0) for storeys in rise),
        # Only a ramp changes floor without steps, whatever the link is called.
        steps=tuple(
            link.kind == "stair" or (rise[arc] != 0 and link.kind != "ramp")
            for arc, link in enumerate(arc_links)
        ),
        locked=tuple(link.locked for link in arc_links),
        barred=barred,
        parts={whole: tuple(members) for whole, members in parts.items()},
        arcs_at=arcs_at,
        skeleton=reduce_to_skeleton(leaving, head),
    )


def _capacity(parts: list[Space], container: Space | None) -> int:
    if container is not None and container.capacity:
        return container.capacity * MILLI
    people = sum(
        part.capacity * MILLI if part.capacity else part.area_cm2 * PEOPLE_PER_M2[part.kind] // 10_000
        for part in parts
    )
    return max(people, MILLI)


def _exit_distances(
    leaving: list[list[int]], head: tuple[int, ...], barred: tuple[bool, ...]
) -> tuple[int, ...]:
    hops = {0: 0}
    found = [0]
    for space in found:
        for arc in leaving[space]:
            if head[arc] not in hops and not barred[arc ^ 1]:
                hops[head[arc]] = hops[space] + 1
                found.append(head[arc])
    most = max(hops[found[-1]], 1)
    return tuple(hops.get(space, most) * MILLI // most for space in range(len(leaving)))
