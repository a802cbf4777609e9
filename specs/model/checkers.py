"""The hold and the check of the world, run in CPython against their meaning."""

from dataclasses import fields, replace
from random import Random
from typing import Any, Final

from safecore import Conditions, compile_site
from safecore.hazards.exclusion import world_of
from safecore.proved import hold as holds
from safecore.proved.gate import World
from safecore.proved.promise import Closed, is_faithful
from specs.model.counterexample import require, same
from specs.model.generate import any_building, rarely

_LIMITS: Final = holds.Limits(on=2, off=1, manual=3)
_BLANK: Final = holds.Hold(False, False, False, -1, -1, -1, False)


def hold_on_any_history(dice: Random) -> None:
    hold, hold_ms, story = _BLANK, dice.randint(0, 3), []
    raised = manual = lifted = broken = False
    high_ms, run_ms = -1, [-1]  # The times of the newest run of calm readings.
    crossed = holds.Limits(on=1, off=2, manual=3)  # No policy has these, but the theorem allows them.
    highs = [holds.take_level(_BLANK, crossed, level, 0, False, False).above_ms for level in (1, 2)]
    same("which readings are high when the limits cross", highs, [-1, 0])
    for now in range(12):
        event, time_ms = (
            dice.choice(("read", "read", "read", "fault", "act", "open")),
            now - min(now, dice.choice((0, 0, 1, 2, 4))),
        )
        level, late, isolated = dice.choice((0, 1, 1, 2, 3, 4)), rarely(dice, 5), rarely(dice, 5)
        story.append((event, time_ms, level, late, isolated))
        is_calm, is_news = run_ms[-1] > high_ms, not late and time_ms > run_ms[-1]
        if event == "read":
            hold = holds.take_level(hold, _LIMITS, level, time_ms, late, isolated)
            if level > 2 and not isolated:
                raised, manual, lifted = True, manual or level > 3, False
            if level > 1:
                high_ms, run_ms = max(high_ms, time_ms), run_ms if run_ms[0] > time_ms else run_ms[-1:]
            elif is_news and time_ms > high_ms:
                run_ms, broken = [*run_ms, time_ms] if is_calm and not broken else [time_ms], False
        elif event == "fault":
            hold, broken = holds.take_fault(hold, time_ms, late), broken or is_news
        elif event == "act":
            hold, lifted = holds.take_action(hold, isolated), lifted or isolated or is_calm
        cleared = run_ms[-1] > high_ms and not broken and run_ms[-1] - run_ms[0] >= hold_ms
        opened = holds.review(hold, False, hold_ms)
        may_open = not raised or lifted or (cleared and not manual)
        same(
            f"whether the place may open after {story}, with a hold of {hold_ms}",
            opened is not None,
            may_open,
        )
        same(f"the hold of a closed place after {story}", holds.review(hold, True, hold_ms), hold)
        if run_ms[-1] > high_ms:
            same(
                f"the calm run after {story}",
                (hold.calm_from_ms, hold.calm_to_ms, hold.broken),
                (run_ms[0], run_ms[-1], broken),
            )
        if event == "open" and opened and raised:
            hold, raised, manual, lifted = opened, False, False, False
        same(f"the claim after {story}", (hold.raised, hold.manual, hold.lifted), (raised, manual, lifted))


def world_with_one_thing_wrong(dice: Random) -> None:
    graph = dice.choice(compile_site(any_building(dice)).graphs)
    places = [*graph.places[1:], *graph.link_ids]
    hazards = [frozenset(dice.choice(places) for _ in range(dice.randint(0, 1))) for _ in range(3)]
    world, stated = world_of(graph, Conditions(*hazards)), graph.stated
    is_closed = frozenset[str]().union(*hazards).__contains__
    closed = Closed(tuple(map(is_closed, graph.places)), tuple(map(is_closed, graph.link_ids[::2])))
    require(is_faithful(world, stated, closed), f"the true world {world} is refused")
    given: tuple[Any, ...] = (world, stated, closed)
    for index, record in enumerate(given):
        for name in (field.name for field in fields(record)):
            spoilt = list(given)
            spoilt[index] = replace(record, **{name: (*getattr(record, name), False)})
            require(not is_faithful(*spoilt), f"a longer {name} is accepted")
    for name in (field.name for field in fields(World)):
        wrong = _changed(dice, world, name)
        hides = list(map(max, wrong.fire, wrong.smoke, wrong.blocked)) != list(closed.spaces)
        if wrong != world and (hides or name not in ("fire", "smoke", "blocked")):
            require(not is_faithful(wrong, stated, closed), f"{wrong} is accepted for {world}")
    for end in ("source", "target") if graph.links else ():
        beyond: dict[str, Any] = {end: (dice.choice((-1, len(graph.ids))), *getattr(stated, end)[1:])}
        astray = replace(stated, **beyond)
        ends = (astray.source[0], astray.target[0])
        arcs = replace(world, tail=(*ends, *world.tail[2:]), head=(*ends[::-1], *world.head[2:]))
        require(not is_faithful(arcs, astray, closed), f"a link to no space is accepted in {astray}")


def _changed(dice: Random, world: World, name: str) -> World:
    values = list(getattr(world, name))
    if values:
        index = dice.randint(0, len(values) - 1)
        values[index] = not values[index] if isinstance(values[index], bool) else values[index] + 1
    changes: dict[str, Any] = {name: tuple(values)}
    return replace(world, **changes)
