"""The two checks that join the gate to the building, to the holds, and to where each person is now.

Link `n` gives the arcs `2n`, as it is written, and `2n + 1`, the way back.
"""

from dataclasses import dataclass

from safecore.proved.gate import Route, World, release_path, well_formed


@dataclass(frozen=True)
class Stated:
    """What the building states. The first four are by space, with outdoors first, and the rest by link."""

    whole: tuple[int, ...]
    floor: tuple[int, ...]
    shaft: tuple[bool, ...]  # The space is a lift.
    excluded: tuple[bool, ...]
    source: tuple[int, ...]
    target: tuple[int, ...]
    lift: tuple[bool, ...]
    stair: tuple[bool, ...]
    ramp: tuple[bool, ...]
    locked: tuple[bool, ...]
    one_way: tuple[bool, ...]


@dataclass(frozen=True)
class Closed:
    """The spaces and the links that a hazard closes."""

    spaces: tuple[bool, ...]
    links: tuple[bool, ...]


def _same_size(world: World, stated: Stated, closed: Closed) -> bool:
    spaces = len(world.fire)
    links = len(stated.source)
    return (
        well_formed(world)
        and len(stated.whole) == spaces
        and len(stated.floor) == spaces
        and len(stated.shaft) == spaces
        and len(stated.excluded) == spaces
        and len(closed.spaces) == spaces
        and len(world.tail) == 2 * links
        and len(stated.target) == links
        and len(stated.lift) == links
        and len(stated.stair) == links
        and len(stated.ramp) == links
        and len(stated.locked) == links
        and len(stated.one_way) == links
        and len(closed.links) == links
    )


def _space_agrees(world: World, stated: Stated, closed: Closed, space: int) -> bool:
    return (
        world.whole[space] == stated.whole[space]
        and world.excluded[space] == (stated.excluded[space] or stated.shaft[space])
        and closed.spaces[space] == (world.fire[space] or world.smoke[space] or world.blocked[space])
    )


def _link_agrees(world: World, stated: Stated, closed: Closed, link: int) -> bool:
    source = stated.source[link]
    target = stated.target[link]
    if source < 0 or source >= len(stated.floor) or target < 0 or target >= len(stated.floor):
        return False
    climbs = source != 0 and target != 0 and stated.floor[source] != stated.floor[target]
    steps = stated.stair[link] or (climbs and not stated.ramp[link])
    barred = closed.links[link] or stated.locked[link] or stated.lift[link]
    out = 2 * link
    back = out + 1
    return (
        world.tail[out] == source
        and world.head[out] == target
        and world.tail[back] == target
        and world.head[back] == source
        and world.steps[out] == steps
        and world.steps[back] == steps
        and world.shut[out] == (barred or source == 0 or (climbs and stated.shaft[source]))
        and world.shut[back]
        == (barred or target == 0 or (climbs and stated.shaft[target]) or stated.one_way[link])
    )


def is_faithful(world: World, stated: Stated, closed: Closed) -> bool:
    """Whether the world shuts exactly what the building and the hazards shut."""
    if not _same_size(world, stated, closed):
        return False
    space = 0
    while space < len(world.fire):
        if not _space_agrees(world, stated, closed, space):
            return False
        space += 1
    link = 0
    while link < len(stated.source):
        if not _link_agrees(world, stated, closed, link):
            return False
        link += 1
    return True


def links_behind(world: World, step_free: bool, way: Route, goal: int, space: int) -> int:
    """How much of a way someone in this space has walked; -1 if they are off it, or it is not safe now."""
    again = release_path(world, step_free, way.position, way.arcs, goal)
    if again is None or again.start != way.start:
        return -1
    here = way.position
    taken = 0
    while here != space:
        if taken == len(way.arcs):
            return -1
        here = world.head[way.arcs[taken]]
        taken += 1
    return taken
