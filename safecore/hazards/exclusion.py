"""Hazard exclusion (paper 5.2): from named conditions to the world that the gate checks against."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import or_

from safecore.model.building import OUTDOORS, Building
from safecore.model.errors import InputError
from safecore.model.graph import Graph, Site, compile_site
from safecore.model.outcome import Conditions
from safecore.proved.gate import World, exclusion_mask, release_path


@dataclass(frozen=True, slots=True)
class Exclusions:
    """A building with its hazards taken out."""

    site: Site
    conditions: Conditions
    worlds: tuple[World, ...] = field(repr=False)  # By zone.


def exclude_hazards(
    building: Building | Site,
    *,
    fire: Iterable[str] = (),
    smoke: Iterable[str] = (),
    blocked: Iterable[str] = (),
    warning: Iterable[str] = (),
    unknown: Iterable[str] = (),
) -> Exclusions:
    """Close the named spaces and links. Those in warning or unknown stay open, at a risk.

    >>> from safecore.sample import FIVE_ROOMS
    >>> sorted(exclude_hazards(FIVE_ROOMS, smoke=["hall"]).conditions.smoke)
    ['hall']
    """
    site = compile_site(building)

    def places(names: Iterable[str]) -> frozenset[str]:
        if isinstance(names, str):
            raise InputError(f"give a list of ids, such as [{names!r}]")
        return frozenset(map(site.place, names))

    conditions = Conditions(
        places(fire), places(smoke), places(blocked), warning=places(warning), unknown=places(unknown)
    )
    return Exclusions(site, conditions, tuple(world_of(graph, conditions) for graph in site.graphs))


def check_route(
    exclusions: Exclusions, position: str, links: Iterable[str], step_free: bool = False, goal: str = OUTDOORS
) -> bool:
    """Whether the gate accepts a walk along these links, in order, from `position` to `goal`.

    >>> from safecore.sample import FIVE_ROOMS
    >>> check_route(exclude_hazards(FIVE_ROOMS, smoke=["hall"]), "office", ["office-door", "front"])
    False
    """
    spaces = exclusions.site.spaces
    if position not in spaces:
        return False
    zone, start = spaces[position]
    goal_zone, end = (zone, 0) if goal == OUTDOORS else spaces.get(goal, (-1, 0))
    graph = exclusions.site.graphs[zone]
    arcs, here = [], start
    for link in links:
        if link in spaces or link not in graph.arcs_at:
            return False
        forward, back = graph.arcs_at[link]
        arcs.append(forward if graph.tail[forward] == here else back)
        here = graph.head[arcs[-1]]
    released = release_path(exclusions.worlds[zone], step_free, start, tuple(arcs), end)
    return goal_zone == zone and released is not None


def world_of(graph: Graph, conditions: Conditions) -> World:
    def marks(names: tuple[str, ...], *closed: frozenset[str]) -> tuple[bool, ...]:
        marked = tuple(map(closed[0].__contains__, names))
        for places in filter(None, closed[1:]):
            marked = tuple(map(or_, marked, map(places.__contains__, names)))
        return marked

    hazards = (conditions.fire, conditions.smoke, conditions.blocked, conditions.closed)
    return World(
        fire=marks(graph.places, conditions.fire),
        smoke=marks(graph.places, conditions.smoke),
        blocked=marks(graph.places, conditions.blocked, conditions.closed),
        excluded=graph.excluded,
        whole=graph.whole,
        tail=graph.tail,
        head=graph.head,
        shut=tuple(map(or_, graph.barred, marks(graph.link_ids, *hazards))),
        steps=graph.steps,
    )


def usable_arcs(world: World, step_free: bool) -> list[bool]:
    """The arcs that are left to search. The gate checks every result again for itself."""
    closed, whole, excluded = exclusion_mask(world), world.whole, world.excluded
    return [
        not (shut or (step_free and steps))
        and (not closed[there] or (closed[here] and whole[here] == whole[there] and not excluded[there]))
        for here, there, shut, steps in zip(world.tail, world.head, world.shut, world.steps, strict=True)
    ]
