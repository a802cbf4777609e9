"""The two checks that join the gate to the building, to the holds, and to where each person is now.

Link `n` gives the arcs `2n`, as it is written, and `2n + 1`, the way back.
"""

from dataclasses import dataclass

from gate import (
    Cut,
    Route,
    World,
    good_sign,
    is_space,
    release_path,
    release_signs,
    safe,
    safe_leg,
    safe_way,
    space_at,
    well_formed,
)
from hold import Hold, review, stands
from nagini_contracts.contracts import *
from nagini_contracts.obligations import MustTerminate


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


@Pure
def _same_size(world: World, stated: Stated, closed: Closed) -> bool:
    Decreases(None)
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


@Pure
def _space_agrees(world: World, stated: Stated, closed: Closed, space: int) -> bool:
    Requires(_same_size(world, stated, closed) and 0 <= space and space < len(world.fire))
    Decreases(None)
    return (
        world.whole[space] == stated.whole[space]
        and world.excluded[space] == (stated.excluded[space] or stated.shaft[space])
        and closed.spaces[space] == (world.fire[space] or world.smoke[space] or world.blocked[space])
    )


@Pure
def _link_agrees(world: World, stated: Stated, closed: Closed, link: int) -> bool:
    Requires(_same_size(world, stated, closed) and 0 <= link and link < len(stated.source))
    Decreases(None)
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


@Ghost
@Pure
def faithful(world: World, stated: Stated, closed: Closed) -> bool:
    Decreases(None)
    return (
        _same_size(world, stated, closed)
        and Forall(
            int,
            lambda s: (
                Implies(0 <= s and s < len(world.fire), _space_agrees(world, stated, closed, s)),
                [[_space_agrees(world, stated, closed, s)]],
            ),
        )
        and Forall(
            int,
            lambda n: (
                Implies(0 <= n and n < len(stated.source), _link_agrees(world, stated, closed, n)),
                [[_link_agrees(world, stated, closed, n)]],
            ),
        )
    )


def is_faithful(world: World, stated: Stated, closed: Closed) -> bool:
    """Whether the world shuts exactly what the building and the hazards shut."""
    Ensures(Result() == faithful(world, stated, closed))
    if not _same_size(world, stated, closed):
        return False
    space = 0
    while space < len(world.fire):
        Invariant(0 <= space and space <= len(world.fire))
        Invariant(
            Forall(
                int,
                lambda s: (
                    Implies(0 <= s and s < space, _space_agrees(world, stated, closed, s)),
                    [[_space_agrees(world, stated, closed, s)]],
                ),
            )
        )
        Invariant(MustTerminate(len(world.fire) - space + 1))
        if not _space_agrees(world, stated, closed, space):
            return False
        space += 1
    link = 0
    while link < len(stated.source):
        Invariant(0 <= link and link <= len(stated.source))
        Invariant(
            Forall(
                int,
                lambda n: (
                    Implies(0 <= n and n < link, _link_agrees(world, stated, closed, n)),
                    [[_link_agrees(world, stated, closed, n)]],
                ),
            )
        )
        Invariant(MustTerminate(len(stated.source) - link + 1))
        if not _link_agrees(world, stated, closed, link):
            return False
        link += 1
    return True


@Ghost
def lemma_equal_start(world: World, step_free: bool, way: Route, start: int, goal: int) -> None:
    """To the prover, equal numbers need not be one object."""
    Requires(start == way.start and safe_way(world, step_free, way.position, way.arcs, start, goal))
    Ensures(safe_way(world, step_free, way.position, way.arcs, way.start, goal))
    Assert(
        Forall(
            int,
            lambda k: (
                Implies(
                    0 <= k and k < len(way.arcs),
                    safe_leg(world, step_free, way.position, way.arcs, start, k)
                    and safe_leg(world, step_free, way.position, way.arcs, way.start, k),
                ),
                [[safe_leg(world, step_free, way.position, way.arcs, way.start, k)]],
            ),
        )
    )


def links_behind(world: World, step_free: bool, way: Route, goal: int, space: int) -> int:
    """How much of a way someone in this space has walked; -1 if they are off it, or it is not safe now."""
    Ensures(
        Implies(
            Result() >= 0,
            Result() <= len(way.arcs)
            and space_at(world, way.position, way.arcs, Result()) == space
            and safe_way(world, step_free, way.position, way.arcs, way.start, goal),
        )
    )
    again = release_path(world, step_free, way.position, way.arcs, goal)
    if again is None or again.start != way.start:
        return -1
    lemma_equal_start(world, step_free, way, again.start, goal)
    here = way.position
    taken = 0
    while here != space:
        Invariant(0 <= taken and taken <= len(way.arcs))
        Invariant(here == space_at(world, way.position, way.arcs, taken))
        Invariant(MustTerminate(len(way.arcs) - taken + 1))
        if taken == len(way.arcs):
            return -1
        Assert(safe_leg(world, step_free, way.position, way.arcs, way.start, taken))
        here = world.head[way.arcs[taken]]
        taken += 1
    return taken


# What the theorems mean by their words.


@Ghost
@Pure
def _allowed(stated: Stated, step_free: bool, here: int, link: int, there: int) -> bool:
    """The link joins the two, and is no lift, is not locked, is not taken backwards, and has no barred steps."""
    Requires(0 <= link and link < len(stated.source) and link < len(stated.target))
    Requires(link < len(stated.lift) and link < len(stated.locked) and link < len(stated.one_way))
    Requires(link < len(stated.stair) and link < len(stated.ramp))
    Requires(0 <= here and here < len(stated.floor) and here < len(stated.shaft))
    Requires(
        0 <= there
        and there < len(stated.floor)
        and there < len(stated.shaft)
        and there < len(stated.excluded)
    )
    Decreases(None)
    forwards = stated.source[link] == here and stated.target[link] == there
    backwards = stated.source[link] == there and stated.target[link] == here
    changes_floor = here != 0 and there != 0 and stated.floor[here] != stated.floor[there]
    return (
        (forwards or (backwards and not stated.one_way[link]))
        and not stated.locked[link]
        and not stated.lift[link]
        and not stated.shaft[there]
        and not stated.excluded[there]
        and not (stated.shaft[here] and changes_floor)
        and not (step_free and (stated.stair[link] or (changes_floor and not stated.ramp[link])))
    )


@Ghost
def lemma_arc(world: World, stated: Stated, closed: Closed, step_free: bool, arc: int) -> None:
    Requires(faithful(world, stated, closed) and 0 <= arc and arc < len(world.tail))
    Requires(is_space(world, world.head[arc]) and not world.excluded[world.head[arc]])
    Requires(not world.shut[arc] and not (step_free and world.steps[arc]))
    Ensures(0 <= arc // 2 and arc // 2 < len(stated.source) and is_space(world, world.tail[arc]))
    Ensures(not closed.links[arc // 2])
    Ensures(_allowed(stated, step_free, world.tail[arc], arc // 2, world.head[arc]))
    Assert(_link_agrees(world, stated, closed, arc // 2))
    Assert(_space_agrees(world, stated, closed, world.head[arc]))
    Assert(arc == 2 * (arc // 2) or arc == 2 * (arc // 2) + 1)


# The theorems. Each takes any input at all, makes the calls that a cycle makes, and asserts what then holds.


@Ghost
def theorem_advice_obeys_the_building(
    world: World, stated: Stated, closed: Closed, step_free: bool, way: Route, goal: int, space: int, k: int
) -> None:
    """No way in force uses a lift, a locked link, a one-way link backwards or, if step-free, steps."""
    if is_faithful(world, stated, closed):
        behind = links_behind(world, step_free, way, goal, space)
        if behind >= 0 and 0 <= k and k < len(way.arcs):
            Assert(safe_leg(world, step_free, way.position, way.arcs, way.start, k))
            lemma_arc(world, stated, closed, step_free, way.arcs[k])
            here = space_at(world, way.position, way.arcs, k)
            there = space_at(world, way.position, way.arcs, k + 1)
            Assert(_allowed(stated, step_free, here, way.arcs[k] // 2, there))
            Refute(False)


@Ghost
def theorem_advice_avoids_what_is_held(
    world: World,
    stated: Stated,
    closed: Closed,
    hold: Hold,
    hold_ms: int,
    step_free: bool,
    way: Route,
    goal: int,
    space: int,
    k: int,
) -> None:
    """No way in force enters a place while a hold stands on it, except to leave the hazard that one is in."""
    if is_faithful(world, stated, closed) and stands(hold, hold_ms):
        behind = links_behind(world, step_free, way, goal, space)
        if 0 <= behind and behind <= k and k < len(way.arcs):  # Any link that is still to be walked.
            Assert(safe_leg(world, step_free, way.position, way.arcs, way.start, k))
            Assert(behind == 0 or safe_leg(world, step_free, way.position, way.arcs, way.start, behind - 1))
            lemma_arc(world, stated, closed, step_free, way.arcs[k])
            there = space_at(world, way.position, way.arcs, k + 1)
            Assert(
                _space_agrees(world, stated, closed, there) and _space_agrees(world, stated, closed, space)
            )
            # Were the hold on this link, the cycle would have been refused.
            on_link = review(hold, closed.links[way.arcs[k] // 2], hold_ms)
            Assert(on_link is None)
            on_space = review(hold, closed.spaces[there], hold_ms)
            if on_space is not None:
                # The one exception: the occupant is in another part of the same whole, which is unsafe,
                # and the way has not yet reached a safe space.
                Assert(stated.whole[there] == stated.whole[space] and not safe(world, space))
                Assert(k + 1 < way.start)
                Refute(False)
            Refute(False)


@Ghost
def theorem_signs_obey_the_building_and_the_holds(
    world: World,
    stated: Stated,
    closed: Closed,
    hold: Hold,
    hold_ms: int,
    arcs: tuple[int, ...],
    rank: tuple[int, ...],
    cut: Cut,
    space: int,
) -> None:
    """Each sign in force keeps the same rules, with the same exception, for someone who can take steps."""
    if is_faithful(world, stated, closed):
        signs = release_signs(world, arcs, rank, cut)
        if signs is not None and 0 < space and space < len(arcs) and arcs[space] != -1:
            Assert(good_sign(world, arcs, rank, cut.trapped, space))
            lemma_arc(world, stated, closed, False, arcs[space])
            there = world.head[arcs[space]]
            Assert(_allowed(stated, False, space, arcs[space] // 2, there))
            Assert(
                _space_agrees(world, stated, closed, there) and _space_agrees(world, stated, closed, space)
            )
            on_link = review(hold, closed.links[arcs[space] // 2], hold_ms)
            on_space = review(hold, closed.spaces[there], hold_ms)
            if stands(hold, hold_ms):
                Assert(on_link is None)
                if on_space is not None:
                    Assert(stated.whole[there] == stated.whole[space] and not safe(world, space))
                    Refute(False)
                Refute(False)
            Refute(False)
