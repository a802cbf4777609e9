"""Worked examples of guidance and of refusals, for what generated incidents seldom reach."""

from dataclasses import replace
from typing import Final
from unittest.mock import patch

from safecore import (
    DEFAULT_POLICY,
    MICRO,
    OUTDOORS,
    Action,
    Building,
    Candidate,
    GateError,
    Link,
    Observation,
    Occupant,
    Policy,
    Position,
    Reading,
    Score,
    Sensor,
    Space,
    Thresholds,
    Weights,
    check_route,
    compile_site,
    cycle_at,
    dump_state,
    exclude_hazards,
    load_state,
    plan_routes,
    sort_two_tier,
    start,
)
from safecore.routing.paths import Tree, fewest_steps
from safecore.routing.search import Search
from safecore.sample import FIVE_ROOMS
from specs.model.counterexample import require, same
from specs.model.drill import Drill, refused, worked
from specs.model.rules import Rules
from specs.provenance import VALUES
from specs.results import CheckOutcome

_SMOKE: Final = Sensor("smoke", "smoke", ("hall",))
_P1: Final = Position(Occupant("P1"), "office")


def check_guidance() -> CheckOutcome:
    """Routes avoid doubt, follow the newest position, and get a whole crowd out."""

    def a_longer_route_is_taken_round_any_doubt() -> None:
        for doubt in ({"warning": ["hall"]}, {"unknown": ["front"]}):
            (plan,) = plan_routes(
                exclude_hazards(FIVE_ROOMS, **doubt), [_P1, Position(Occupant("P2"), OUTDOORS)]
            )
            same(
                f"the exits with {doubt}",
                [plan.exit, *(c.exit for c in plan.candidates)],
                ["back", "back", "front"],
            )

    def an_old_position_does_not_move_anyone() -> None:
        drill = Drill()
        newer, gone = replace(_P1, time_ms=4_000), replace(_P1, space=OUTDOORS, time_ms=4_000)
        drill.at(5, newer, gone, replace(_P1, space="store"))
        drill.at(10, replace(_P1, space="lounge", time_ms=3_000))
        drill.expect("the position", drill.state.standing()["P1"].plan.position, "office")
        drill.at(15, replace(gone, time_ms=15_000))
        drill.at(20, newer)
        drill.expect("those indoors", drill.state.standing(), {})

    def the_gate_refuses_names_that_are_no_walk() -> None:
        exclusions = exclude_hazards(FIVE_ROOMS)
        for position, links, goal in (
            ("attic", ["front"], OUTDOORS),
            ("hall", ["porch"], OUTDOORS),
            ("hall", ["hall"], OUTDOORS),
            ("hall", ["front"], "attic"),
        ):
            require(not check_route(exclusions, position, links, goal=goal), f"{links} to {goal} is accepted")
        require(check_route(exclusions, "hall", ["front"]), "the way out of the hall is refused")

    def the_gate_tells_buildings_and_occupants_apart() -> None:
        exits = tuple(Link(f"{name}-steps", name, OUTDOORS, "stair") for name in "ab")
        campus = exclude_hazards(Building("Campus", (Space("a"), Space("b")), exits))
        require(check_route(campus, "b", ["b-steps"]), "steps are refused to someone who can use them")
        require(not check_route(campus, "b", ["b-steps"], goal="attic"), "an unknown goal is accepted")
        require(not check_route(campus, "b", [], goal="a"), "a goal in another building is accepted")

    def a_crowd_uses_both_exits_and_gets_out() -> None:
        drill, rules, exits = Drill(), Rules(FIVE_ROOMS, ()), set()
        drill.at(0, *(Position(Occupant(f"P{number:03}"), "office") for number in range(120)))
        for time_s in range(5, 65, 5):
            plans = [decision.plan for decision in drill.state.standing().values()]
            for plan in plans:
                rules.check_plan(plan, "office")
            exits |= {plan.exit for plan in plans[:10]}
            drill.at(time_s, *(Position(plan.occupant, OUTDOORS, time_s * 1_000) for plan in plans[:10]))
        drill.expect("the exits and those left", (exits, drill.state.standing()), ({"front", "back"}, {}))

    def settings_and_values_say_where_they_come_from() -> None:
        raised = Thresholds(fire_on=200_000)
        same(
            "the flags", Policy(place_thresholds=(("hall", raised),)).raised_thresholds(), (("hall", raised),)
        )
        same("the values with no reason", [value.name for value in VALUES if not value.reason], [])
        same("the cycles", [cycle_at(ms) for ms in (0, 1, 5_000)], [0, 5_000, 5_000])
        same("the spaces of floor 0", len(FIVE_ROOMS.hierarchy()[""][""][0]), 5)

    return worked(
        a_longer_route_is_taken_round_any_doubt,
        an_old_position_does_not_move_anyone,
        the_gate_refuses_names_that_are_no_walk,
        the_gate_tells_buildings_and_occupants_apart,
        a_crowd_uses_both_exits_and_gets_out,
        settings_and_values_say_where_they_come_from,
    )


def check_broken_fallback() -> CheckOutcome:
    """If the planner's own fallback is wrong too, it raises, and releases nothing."""
    graph = compile_site(FIVE_ROOMS).graphs[0]
    smoky, blind = exclude_hazards(FIVE_ROOMS, smoke=["hall"]), fewest_steps(graph, [True] * len(graph.head))
    blind.next_arc[graph.ids.index("office")] = graph.arcs_at["office-door"][0]

    def a_false_no_route_is_an_error() -> None:
        with (
            patch("safecore.routing.cut_off.fewest_steps", return_value=Tree(graph)),
            patch.object(Search, "best", return_value=[]),
        ):
            refused("cut-off spaces", lambda: plan_routes(smoky, [_P1]), GateError)

    def a_plain_route_through_smoke_is_an_error() -> None:
        with (
            patch("safecore.routing.cut_off.fewest_steps", return_value=blind),
            patch.object(Search, "best", return_value=[]),
        ):
            refused("plain route", lambda: plan_routes(smoky, [_P1]), GateError)

    def plain_signs_through_smoke_are_a_fault() -> None:
        with (
            patch("safecore.routing.cut_off.fewest_steps", return_value=blind),
            patch("safecore.routing.planner.cheapest_ways", return_value=blind),
        ):
            drill = Drill()
            require("plain signs" in drill.at(0, (_SMOKE, 300_000)).faults[0], "no fault is recorded")
            Rules(FIVE_ROOMS, ["hall"]).check_signs(drill.state.signs())

    return worked(
        a_false_no_route_is_an_error,
        a_plain_route_through_smoke_is_an_error,
        plain_signs_through_smoke_are_a_fault,
    )


def check_refusals() -> CheckOutcome:
    """Bad buildings, policies, observations and saved states are refused with their cause."""

    def bad_buildings() -> None:
        room = Space("a")
        refused("reserved", lambda: Building("", (Space(OUTDOORS),), ()))
        refused("empty id", lambda: Building("", (Space(""),), ()))
        refused("used twice", lambda: Building("", (room, room), ()))
        refused("above zero", lambda: Building("", (Space("a", area_cm2=0),), ()))
        refused("itself a part", lambda: Building("", (Space("a", part_of="b"), Space("b", part_of="c")), ()))
        refused("not a space", lambda: Building("", (room,), (Link("d", "a", "b"),)))
        refused("to itself", lambda: Building("", (room,), (Link("d", "a", "a"),)))
        refused("length", lambda: Building("", (room,), (Link("d", "a", OUTDOORS, length_mm=-1),)))

    def bad_policies() -> None:
        refused("off threshold", lambda: Thresholds(fire_off=200_000))
        refused("switch exclusion off", lambda: Thresholds(smoke_on=MICRO))
        refused("a weight", lambda: Weights(fire=10**12))
        refused("the hold", lambda: Policy(hold_ms=0))
        refused("candidates", lambda: Policy(candidates=0))
        refused("virtual load", lambda: Policy(virtual_load=-1))
        refused("triggers", lambda: Policy(risk_trigger=0))
        twice = (("hall", Thresholds()), ("hall", Thresholds(fire_on=150_000)))
        refused("two different", lambda: start(FIVE_ROOMS, Policy(place_thresholds=twice)))

    def bad_observations() -> None:
        drill = Drill()
        drill.at(0, _SMOKE)
        refused("does not come after", lambda: drill.at(0))
        refused("later than its cycle", lambda: drill.at(5, Reading(5_001, _SMOKE, 0)))
        refused("later than its cycle", lambda: drill.at(5, replace(_P1, time_ms=5_001)))
        refused("not a space", lambda: drill.at(5, replace(_P1, space="attic")))
        refused("two different ways", lambda: drill.at(5, replace(_SMOKE, places=("store",))))
        refused("unknown quantity", lambda: drill.at(5, Sensor("S", "heat", ("hall",))))
        refused("covers no space", lambda: drill.at(5, Sensor("S", "smoke", ())))
        refused("takes no readings", lambda: drill.at(5, Sensor("S", "smoke", (OUTDOORS,))))
        refused("on a link", lambda: drill.at(5, Sensor("S", "headcount", ("front", "hall"))))
        refused("an int of milliseconds", lambda: Observation(5.0))  # type: ignore[arg-type]
        refused("an int of millionths", lambda: drill.at(5, Reading(0, _SMOKE, 0.9)))  # type: ignore[arg-type]
        early = Action(5_001, "start", "", "operator", "a test")
        refused("later than its cycle", lambda: Observation(5_000, actions=(early,)))
        refused("heartbeat", lambda: drill.at(5, Sensor("S", "smoke", ("hall",), heartbeat_ms=0)))
        refused("name and a reason", lambda: Action(0, "start", "", "operator", " "))
        drill.at(5, (replace(_SMOKE), 0))  # An equal description is no conflict.

    def bad_arguments() -> None:
        exclusions = exclude_hazards(FIVE_ROOMS)
        refused("a list of ids", lambda: exclude_hazards(FIVE_ROOMS, fire="hall"))
        refused("exclude_hazards", lambda: plan_routes(FIVE_ROOMS, [_P1]), TypeError)  # type: ignore[arg-type]
        refused("load_building", lambda: start("office.json"), TypeError)  # type: ignore[arg-type]
        refused("two positions", lambda: plan_routes(exclusions, [_P1, _P1]))
        refused(
            "divisor", lambda: sort_two_tier([Candidate(Score(0, 0, 0), (0,), exclusions.site.graphs[0])])
        )

    def bad_saved_states() -> None:
        drill = Drill()
        drill.at(0, _P1)
        text = dump_state(drill.state)
        locked = replace(FIVE_ROOMS, links=tuple(replace(link, locked=True) for link in FIVE_ROOMS.links))
        refused("the gate refuses", lambda: load_state(locked, DEFAULT_POLICY, text))
        refused("not a saved state", lambda: load_state(FIVE_ROOMS, DEFAULT_POLICY, text[:-1]))
        refused("its format", lambda: load_state(FIVE_ROOMS, DEFAULT_POLICY, '{"format": 9}'))

    return worked(bad_buildings, bad_policies, bad_observations, bad_arguments, bad_saved_states)
