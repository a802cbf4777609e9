"""The real planner and cycle under CrossHair. Only "confirmed over all paths" is a pass.

Each harness takes symbolic integers. Where they only pick among finite options, the picks leave every
value concrete, so the core then runs untraced. A sensor's value stays symbolic through `step` itself.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Final, TypeVar

from crosshair.core import deep_realize
from crosshair.core_and_libs import MessageType, analyze_function, run_checkables
from crosshair.options import AnalysisKind, AnalysisOptionSet
from crosshair.tracers import NoTracing

from safecore import (
    DEFAULT_POLICY,
    OUTDOORS,
    PAPER_POLICY,
    Building,
    Link,
    Observation,
    Occupant,
    Position,
    Reading,
    Sensor,
    Space,
    exclude_hazards,
    plan_routes,
    start,
    step,
)
from safecore.model.quantities import Quantity
from safecore.sample import FIVE_ROOMS
from specs.model.counterexample import Violation, show, showing
from specs.model.planning import alarm, by_kind
from specs.model.rules import Rules
from specs.results import CheckOutcome

Option = TypeVar("Option")

_KINDS: Final = (None, "fire", "smoke", "blocked")
_TWO_FLOORS: Final = Building(
    "Two floors",
    (Space("upper", floor=1, refuge=True), Space("stair", "stair"), Space("lift", "lift"), Space("lobby")),
    (
        Link("flight", "upper", "stair", "stair"),
        Link("ramp", "upper", "lobby", "ramp", length_mm=30_000, one_way=True),
        Link("ride", "upper", "lift", "lift", length_mm=1_000),
        Link("lift-door", "lift", "lobby"),
        Link("stair-door", "stair", "lobby"),
        Link("front", "lobby", OUTDOORS),
        Link("side", "stair", OUTDOORS),
    ),
)
_CUT_CORRIDOR: Final = Building(
    "A corridor in three parts",
    (
        *(Space(part, "corridor", part_of="corridor") for part in ("west", "mid", "east")),
        Space("a"),
        Space("b"),
    ),
    (
        Link("west-mid", "west", "mid", "opening"),
        Link("mid-east", "mid", "east", "opening"),
        Link("a-door", "a", "west"),
        Link("a-second-door", "a", "west"),
        Link("b-door", "b", "east"),
        Link("a-b", "a", "b", locked=True),
        Link("west-exit", "west", OUTDOORS),
        Link("b-exit", "b", OUTDOORS),
    ),
)
# Each building, the places that take each kind of hazard, and the links that are open or blocked.
_SMALL: Final = (
    (FIVE_ROOMS, ("office", "hall", "lounge", "kitchen", "store"), ()),
    (_TWO_FLOORS, ("upper", "stair", "lift", "lobby"), ("front", "side")),
    (_CUT_CORRIDOR, ("corridor", "a", "b"), ("west-exit", "b-exit", "mid-east")),
)
# The least value of each quantity whose risk, rounded up to a millionth, is 0.14.
_TRIPS_AT: Final[tuple[tuple[Quantity, int], ...]] = (
    ("temperature", 58_946_948),
    ("smoke", 164_705),
    ("co2", 10_499_925_001),
)


def _pick(index: int, options: Sequence[Option]) -> Option:
    """Every integer picks something, so no precondition is needed and none can be vacuous."""
    for number, option in enumerate(options[:-1]):
        if index == number:
            return option
    return options[-1]


def _everyone(building: Building) -> tuple[Position, ...]:
    return tuple(
        Position(Occupant(space.id + "-step-free" * step_free, step_free), space.id)
        for space in building.walkable_spaces()
        for step_free in (False, True)
    )


def _guide(building: Building, hazards: dict[str, str]) -> None:
    """The planner under the paper's policy, and two cycles under the default: calm, then the hazards."""
    people, rules = _everyone(building), Rules(building, hazards)
    cycles = [
        Observation(-5_000, positions=tuple(replace(p, time_ms=-5_000) for p in people)),
        alarm(hazards, ()),
    ]
    with showing(building, DEFAULT_POLICY, cycles):
        state = start(building)
        for observation in cycles:
            state, _ = step(state, observation)
        rules.check_advice(state, {person.occupant.id: person for person in people})
        for decision in state.standing().values():
            rules.check_choice(decision.plan)
        rules.check_signs(state.signs())
    with showing(building, PAPER_POLICY, [alarm(hazards, people)]):
        plans = plan_routes(exclude_hazards(state.site, **by_kind(hazards)), people, PAPER_POLICY)
        for person, plan in zip(people, plans, strict=True):
            rules.check_plan(plan, person.space)
            rules.check_choice(plan)


def _confirm(harness: Callable[..., bool], attempts: list[Violation | None], bound: str) -> CheckOutcome:
    limits = AnalysisOptionSet(
        analysis_kind=(AnalysisKind.PEP316,),
        per_condition_timeout=1_500,
        per_path_timeout=300,
        max_iterations=sys.maxsize,
        max_uninteresting_iterations=sys.maxsize,
    )
    messages = run_checkables(analyze_function(harness, limits))
    if violation := next(filter(None, attempts), None):
        raise violation
    log = "\n".join(f"{message.state.name}: {message.message}\n{message.traceback}" for message in messages)
    if [message.state for message in messages] != [MessageType.CONFIRMED]:
        return CheckOutcome(bound, len(attempts), f"not confirmed over all paths: {log.strip()}", log=log)
    return CheckOutcome(f"{bound} ({len(attempts):,} paths)", len(attempts), log=log)


def _holds(attempts: list[Violation | None], check: Callable[[], None]) -> bool:
    with NoTracing():  # type: ignore[no-untyped-call]
        try:
            check()
            attempts.append(None)
        except Violation as violation:
            attempts.append(violation)
        return attempts[-1] is None


def check_small_buildings() -> CheckOutcome:
    """Under every assignment of hazards, plans and signs are safe, and given wherever a way exists."""
    attempts: list[Violation | None] = []

    def harness(which: int, a: int, b: int, c: int, d: int, e: int, f: int) -> bool:
        """post: _"""
        building, spaces, links = _pick(which, _SMALL)
        options = [_KINDS] * len(spaces) + [(None, "blocked")] * len(links)
        kinds = [_pick(index, choices) for index, choices in zip((a, b, c, d, e, f), options, strict=False)]
        return _holds(
            attempts,
            lambda: _guide(building, {p: k for p, k in zip(spaces + links, kinds, strict=True) if k}),
        )

    bound = "3 buildings of 4 or 5 spaces, each space clear, on fire, in smoke or blocked"
    return _confirm(harness, attempts, bound)


def _tiny(joins: Sequence[str | None], exits: Sequence[bool]) -> Building:
    links = [
        Link(one + other, *((other, one) if join == "back" else (one, other)), one_way=join != "both")
        for (one, other), join in zip((("a", "b"), ("a", "c"), ("b", "c")), joins, strict=True)
        if join
    ]
    links += [Link(f"{name}-exit", name, OUTDOORS) for name, has in zip("abc", exits, strict=True) if has]
    return Building("Tiny", tuple(map(Space, "abc")), tuple(links))


def check_tiny_buildings() -> CheckOutcome:
    """In every tiny building under every fire, plans and signs are safe, and given wherever a way exists."""
    attempts: list[Violation | None] = []

    def harness(
        ab: int, ac: int, bc: int, a_out: int, b_out: int, c_out: int, a: int, b: int, c: int
    ) -> bool:
        """post: _"""
        joins = [_pick(index, (None, "both", "forth", "back")) for index in (ab, ac, bc)]
        exits = [_pick(index, (False, True)) for index in (a_out, b_out, c_out)]
        burning = [name for name, index in (("a", a), ("b", b), ("c", c)) if _pick(index, (False, True))]
        return _holds(attempts, lambda: _guide(_tiny(joins, exits), dict.fromkeys(burning, "fire")))

    bound = "every building of 3 rooms with two-way or one-way doors and any exits, with any rooms on fire"
    return _confirm(harness, attempts, bound)


def check_any_reading() -> CheckOutcome:
    """Whatever value a sensor reads, the cycle keeps out of its space from the threshold up."""
    attempts: list[Violation | None] = []
    building = Building(
        "Two ways out",
        (Space("office"), Space("hall"), Space("kitchen")),
        tuple(link for link in FIVE_ROOMS.links if link.id not in ("lounge-door", "store-door")),
    )
    person = Position(Occupant("P1"), "office")
    firsts = (alarm({}, [person]), alarm({"kitchen": "fire"}, [person]))
    starts = [(first, step(start(building), first)[0]) for first in firsts]

    def harness(scene: int, kind: int, value: int) -> bool:
        """post: _"""
        (first, before), (quantity, least) = _pick(scene, starts), _pick(kind, _TRIPS_AT)
        second = Observation(5_000, (Reading(5_000, Sensor("S1", quantity, ("hall",)), value),))
        state, _ = step(before, second)
        plan, signs, tripped = state.standing()["P1"].plan, state.signs(), ["hall"] if value >= least else []

        def check() -> None:
            rules = Rules(building, [*before.conditions.fire, *tripped])
            rules.check_plan(plan, "office")
            rules.check_signs(signs)

        _holds(attempts, check)
        if violation := attempts[-1]:
            second = deep_realize(second)
            with NoTracing():  # type: ignore[no-untyped-call]
                violation.shown = show(building, DEFAULT_POLICY, [first, second])
        return violation is None

    bound = "3 rooms, with the other way out open or on fire, for every value of a heat, smoke or CO2 reading"
    return _confirm(harness, attempts, bound)
