"""The proved modules, run in CPython against their meaning. This would show a gap in the prover's model."""

from dataclasses import astuple, fields, replace
from fractions import Fraction
from math import ceil
from random import Random
from typing import Any

from safecore import Candidate, Score, compile_site, sort_two_tier
from safecore.proved import gate, latch, two_tier
from safecore.proved.gate import World
from safecore.sample import FIVE_ROOMS
from specs.model.counterexample import same
from specs.model.generate import rarely

_GRAPH = compile_site(FIVE_ROOMS).graphs[0]


def gate_on_any_input(dice: Random) -> None:
    """Nearly right worlds, walks, cuts and signs, with numbers out of range and lists of the wrong length."""
    world, step_free = _any_world(dice), rarely(dice, 2)
    spaces, sizes = range(len(world.fire)), list(map(len, astuple(world)))
    sound = len(set(sizes[:5])) == len(set(sizes[5:])) == 1 and bool(spaces)
    closed = list(map(any, zip(*astuple(world)[:4], strict=True))) if sound else []
    same(f"the mask of {world}", gate.exclusion_mask(world), closed)

    def moves(no_steps: bool) -> dict[tuple[int, int], int]:
        return {
            (here, arc): there
            for arc, (here, there) in enumerate(zip(world.tail, world.head, strict=True) if sound else ())
            if here in spaces and there in spaces and not (world.shut[arc] or (no_steps and world.steps[arc]))
            if not closed[there]
            or (closed[here] and world.whole[here] == world.whole[there] and not world.excluded[there])
        }

    for _ in range(4):
        _check_walk(dice, world, step_free, closed, moves(step_free))
    _check_cut(dice, world, step_free, sound, moves(step_free))
    _check_signs(dice, world, sound and not closed[0], moves(False))


def _any_world(dice: Random) -> World:
    spaces, arcs = dice.choice((3, 4, 2, 4, 1, 0)), dice.randint(0, 8)

    def flags(count: int, one_in: int) -> tuple[bool, ...]:
        return tuple(rarely(dice, one_in) for _ in range(count))

    def ends() -> tuple[int, ...]:
        return tuple(dice.randint(0, max(spaces - 1, 0)) for _ in range(arcs))

    fire, smoke, blocked, excluded = (flags(spaces, 12) for _ in range(4))
    whole = tuple(dice.randint(0, 1) for _ in range(spaces))
    tail, head = (_spoilt(dice, ends(), (-1, spaces), resize=False) for _ in range(2))
    world = World(fire, smoke, blocked, excluded, whole, tail, head, flags(arcs, 8), flags(arcs, 5))
    if rarely(dice, 8):
        name = dice.choice(fields(World)).name
        resized: dict[str, Any] = {
            name: dice.choice((getattr(world, name)[1:], (*getattr(world, name), False)))
        }
        return replace(world, **resized)
    return world


def _spoilt(
    dice: Random, items: tuple[Any, ...], wrong: tuple[Any, ...], resize: bool = True
) -> tuple[Any, ...]:
    """Mostly the items as they are; else with one changed, dropped or added."""
    if not items or not rarely(dice, 3):
        return items
    if resize and rarely(dice, 4):
        return dice.choice((items[:-1], (*items, dice.choice(wrong))))
    index = dice.randint(0, len(items) - 1)
    return (*items[:index], dice.choice(wrong), *items[index + 1 :])


def _check_walk(
    dice: Random, world: World, step_free: bool, closed: list[bool], moves: dict[tuple[int, int], int]
) -> None:
    position = here = dice.randint(-1, len(world.fire))
    wandered: list[int] = []
    for _ in range(dice.randint(0, 4)):
        if onward := [arc for arc, tail in enumerate(world.tail[: len(world.head)]) if tail == here]:
            wandered.append(dice.choice(onward))
            here = world.head[wandered[-1]]
    arcs = _spoilt(dice, tuple(wandered), tuple(range(-2, len(world.tail) + 1)))
    walk = [position]
    for arc in arcs:
        walk.append(moves.get((walk[-1], arc), -1))
    is_safe = all(space in range(len(closed)) for space in walk) and not closed[walk[-1]]
    expected = (position, arcs, sum(closed[space] for space in walk)) if is_safe else None
    for goal, released in (
        (here, gate.release_path(world, step_free, position, arcs, here)),
        (0, gate.release_route(world, step_free, position, arcs)),
    ):
        case = f"the walk {arcs} from {position} to {goal}, step free {step_free}, in {world}"
        same(case, released and astuple(released), expected if walk[-1] == goal else None)


def _ways_out(moves: dict[tuple[int, int], int]) -> dict[int, int]:
    """The next arc from each space that can get out, nearest first."""
    ways = {0: -1}
    for _ in moves:
        for (here, arc), there in moves.items():
            if there in ways:
                ways.setdefault(here, arc)
    return ways


def _check_cut(
    dice: Random, world: World, step_free: bool, sound: bool, moves: dict[tuple[int, int], int]
) -> None:
    ways = _ways_out(moves)
    trapped = _spoilt(dice, tuple(space not in ways for space in range(len(world.fire))), (True, False))
    inside = {space for space, marked in enumerate(trapped) if marked}
    beyond = {there for (here, _), there in moves.items() if here in inside}
    is_sealed = sound and len(trapped) == len(world.fire) and 0 not in inside and beyond <= inside
    cut = gate.release_cut(world, step_free, trapped)
    case = f"the cut {trapped}, step free {step_free}, in {world}"
    same(case, cut and cut.trapped, trapped if is_sealed else None)
    same(case, {s for s in range(-2, 6) if gate.is_cut_off(gate.Cut(trapped), s)}, inside)


def _check_signs(dice: Random, world: World, sound: bool, moves: dict[tuple[int, int], int]) -> None:
    ways, spaces = _ways_out(moves), range(len(world.fire))
    arcs = _spoilt(dice, tuple(ways.get(s, -1) for s in spaces), (-1, -1, *range(-2, len(world.tail) + 1)))
    rank = _spoilt(dice, tuple(list(ways).index(s) if s in ways else -1 for s in spaces), (-1, 0, 1, 2))
    trapped = _spoilt(dice, tuple(arc == -1 for arc in arcs), (False,))

    def is_good(here: int) -> bool:
        if (there := moves.get((here, arcs[here]))) is None:
            return arcs[here] == -1 and trapped[here : here + 1] == (True,)
        return 0 <= rank[there] < rank[here] and (there == 0 or arcs[there] != -1)

    good = sound and len(arcs) == len(rank) == len(spaces) and all(map(is_good, spaces[1:]))
    signs = gate.release_signs(world, arcs, rank, gate.Cut(trapped))
    same(f"the signs {arcs}, ranked {rank}, in {world}", signs and signs.arcs, arcs if good else None)


def ranking(dice: Random) -> None:
    scores = [
        Score(dice.randint(0, 3), dice.randint(1, 3), dice.randint(0, 2)) for _ in range(dice.randint(0, 7))
    ]
    candidates = [Candidate(score, (index,), _GRAPH) for index, score in enumerate(scores)]
    expected = sorted(candidates, key=lambda c: (Fraction(c.score.risk, c.score.divisor), c.score.cost))
    same(f"the order of {scores}", sort_two_tier(candidates), tuple(expected))
    same(f"the choice among {scores}", two_tier.choose(tuple(scores)), expected[0].arcs[0] if scores else -1)
    same(f"the choice among {scores} and a 0 divisor", two_tier.choose((*scores, Score(0, 0, 0))), -1)


def latch_arithmetic(dice: Random) -> None:
    value, weight, scale = (dice.choice((1, 2, 3, 7, 0, -1, 10**6, 10**18 + 1)) for _ in range(3))
    exact = min(ceil(Fraction(value * weight, scale)), 10**6) if min(value, weight, scale) > 0 else 0
    same(f"the risk of {value} * {weight} / {scale}", latch.fused_risk(value, weight, scale), exact)
    if min(weight, scale) > 0:
        limit = latch.highest_under(5, weight, scale)
        either_side = [latch.fused_risk(value, weight, scale) >= 5 for value in (limit, limit + 1)]
        same(f"the risks on either side of {limit}, at {weight} / {scale}", either_side, [False, True])
    else:
        same(f"the limit at {weight} / {scale}", latch.highest_under(5, weight, scale), 0)
    terms = [dice.choice((0, 1, -1, 500, 1_000)) for _ in range(2)]
    same(f"the score of {terms}", latch.risk_score(*terms), sorted((0, sum(terms), 1_000))[1])
    held = latch.Latch(dice.randint(0, 2), rarely(dice, 2), dice.randint(-1, 2))
    risk = dice.choice((None, 0, 1, 2, 3, 4))
    if risk is None or risk >= 1:
        level = max(held.level, 0 if risk is None else 1 if risk < 3 else 2)
        expected = latch.Latch(level, held.above or risk is not None, -1)
    else:
        expected = latch.Latch(held.level, False, 0 if held.calm_ms == -1 else held.calm_ms + 5)
    same(f"{held} after the risk {risk}, between 1 and 3", latch.advance(held, risk, 5, 3, 1), expected)
    same("whether no latches may clear", latch.may_clear((), 1), True)
    served = held.calm_ms >= 1
    same(
        f"whether {held} may clear",
        latch.may_clear((held,), 1),
        not held.above and (served or held.level < 2),
    )
    for agreed in (False, True):
        lowered = replace(held, level=0) if served and (agreed or held.level < 2) else held
        same(f"{held} settled, others agreeing {agreed}", latch.settle(held, 1, agreed), lowered)
