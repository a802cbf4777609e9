"""Worked examples of the trusted lines that join the checks, at the edges that mutation testing probes."""

from dataclasses import replace
from random import Random
from typing import Final
from unittest.mock import patch

from safecore import (
    MICRO,
    OUTDOORS,
    Building,
    Conditions,
    Link,
    Occupant,
    Position,
    Reading,
    Sensor,
    Space,
    Thresholds,
    cycle,
    exclude_hazards,
    plan_routes,
)
from safecore.hazards import fuse
from safecore.hazards.exclusion import world_of
from safecore.model.observation import ActionKind
from safecore.model.parameters import REMEMBER_LEAVING_MS
from specs.model.counterexample import require, same
from specs.model.drill import Drill, refused, worked
from specs.model.lying import check_no_early_opening
from specs.results import CheckOutcome

_SMOKE: Final = Sensor("smoke", "smoke", ("hall",))
_ALARM: Final = Sensor("alarm", "fire_alarm", ("hall",))
_P1: Final = Position(Occupant("P1"), "office")
_THICK: Final = (_SMOKE, 300_000)


def _expect_held(drill: Drill, kind: str) -> None:
    check_no_early_opening(drill.state, {("hall", kind)}, Random(0))


def check_ledger() -> CheckOutcome:
    """Each reading and action reaches the holds that it concerns, and no others."""

    def a_fault_restarts_the_hold() -> None:
        drill = Drill()
        for time_s, value in ((0, 300_000), (5, 0), (10, None), (65, 0)):
            drill.at(time_s, (_SMOKE, value))
        _expect_held(drill, "smoke")

    def only_an_isolated_sensor_is_not_heeded() -> None:
        histories: list[list[ActionKind]] = [["isolate", "restore"], ["start"]]
        for kinds in histories:
            drill = Drill()
            drill.at(0, (_SMOKE, 0))
            for time_s, kind in enumerate(kinds, 1):
                drill.act(time_s, kind, "smoke")
            drill.expect("the faults", drill.at(5, _THICK).faults, ())
            _expect_held(drill, "smoke")

    def a_reset_does_not_end_what_was_measured() -> None:
        drill = Drill()
        drill.at(0, _THICK, (_ALARM, MICRO))
        drill.at(5, (_SMOKE, 0), (_ALARM, 0))
        drill.act(10, "reset", "")
        _expect_held(drill, "smoke")

    def only_a_reset_ends_an_alarm_and_only_one_that_is_over() -> None:
        cases: list[tuple[int, ActionKind, str | None]] = [
            (0, "start", None),
            (1, "reset", "'alarm' is still in alarm"),
        ]
        for value, kind, refusal in cases:
            drill = Drill()
            drill.at(0, (_ALARM, 1))
            drill.at(5, (_ALARM, value))
            drill.at(100, (_ALARM, value), (Sensor("door", "blocked", ("front",)), 1))
            drill.act(105, kind, "", refusal)
            _expect_held(drill, "fire")
        drill.act(110, "reset", "front", "'front' has no alarm to reset")

    def only_a_contacts_newest_timely_word_is_calm() -> None:
        door = Sensor("door", "blocked", ("hall",))
        for word in (Reading(9_000, door, 0, late=True), Reading(9_000, door, None), Reading(1_000, door, 0)):
            drill = Drill()
            drill.at(10, word, (_SMOKE, 0))
            drill.at(15, Reading(5_000, door, MICRO))
            _expect_held(drill, "blocked")
        drill.at(20, Reading(19_000, door, 0), Reading(18_000, door, 0))
        drill.expect("the calm words", drill.state.ledger.calm_ms, {"door": 19_000})

    def a_sensor_that_has_cleared_is_forgotten() -> None:
        drill = Drill()
        for time_s, value in ((0, 300_000), (5, 0), (65, 0)):
            drill.at(time_s, (_SMOKE, value))
        drill.expect("the holds", drill.state.ledger.holds, {})

    def quiet_readings_and_idle_cycles_cost_next_to_nothing() -> None:
        drill, oxygen = Drill(), Sensor("oxygen", "o2", ("hall",))
        require(drill.at(0).signs, "the first cycle gives no signs")
        drill.at(1, _P1, _SMOKE, oxygen)
        with patch.object(fuse, "FusionUpdate", None), patch.object(cycle, "world_of", None):
            for time_s, value in enumerate((-50_000, 39_999), 2):
                drill.expect("the faults", drill.at(time_s, (_SMOKE, value), (oxygen, 21 * MICRO)).faults, ())
            with patch.object(cycle, "guide", None):
                outcome = drill.at(5)
        drill.expect("the idle cycle", (outcome.faults, outcome.rescue_pending), ((), False))

    def limits_are_refused_at_their_edges() -> None:
        refused("off threshold", lambda: Thresholds(fire_off=0))
        require(Thresholds(1, 1, 850_000, 850_000).raised, "a raised threshold is not flagged")
        require(Thresholds(smoke_off=100_001).raised, "a raised off threshold is not flagged")
        require(not Thresholds(reason="none").raised, "a reason counts as a raised threshold")
        Drill().at(0, replace(_SMOKE, heartbeat_ms=1))
        refused("two different ways", lambda: Drill().at(0, _SMOKE, replace(_SMOKE, places=("store",))))

    return worked(
        a_fault_restarts_the_hold,
        only_an_isolated_sensor_is_not_heeded,
        a_reset_does_not_end_what_was_measured,
        only_a_reset_ends_an_alarm_and_only_one_that_is_over,
        only_a_contacts_newest_timely_word_is_calm,
        a_sensor_that_has_cleared_is_forgotten,
        quiet_readings_and_idle_cycles_cost_next_to_nothing,
        limits_are_refused_at_their_edges,
    )


def check_people() -> CheckOutcome:
    """Advice follows each person's place and needs, and is read out as it was released."""

    def decisions_are_numbered_and_leaving_is_noted() -> None:
        drill = Drill()
        drill.at(0, _P1)
        (second,) = drill.at(5, Position(Occupant("P1", step_free=True), "office")).decisions
        drill.expect("the decision", (second.id, second.plan.occupant.step_free), (2, True))
        gone, stranger = replace(_P1, space=OUTDOORS, time_ms=10_000), Position(Occupant("P2"), OUTDOORS)
        drill.expect("those who left", drill.at(10, gone, stranger).evacuated, ("P1",))
        drill.at(10 + REMEMBER_LEAVING_MS // 1_000, _P1)
        drill.expect("those indoors", drill.state.standing(), {})
        refused(
            "not a space", lambda: drill.at(900, replace(_P1, time_ms=900_000), replace(_P1, space="attic"))
        )

    def rescue_is_pending_for_a_period() -> None:
        drill = Drill()
        drill.act(0, "start", "")
        drill.at(1, replace(_P1, space="lounge"))
        drill.expect("whether a notice is pending", drill.act(5, "close", "hall").rescue_pending, True)

    def a_plain_route_names_the_fault_of_guidance() -> None:
        with patch.object(cycle, "guide", lambda: None), patch.object(cycle, "fuse", lambda: None):
            outcome = Drill().at(0, _P1)
        same("the fault", outcome.decisions[0].plan.fault, outcome.faults[1])

    def a_plan_is_read_out_as_it_was_released() -> None:
        spaces = (Space("a", part_of="hall"), Space("b", part_of="hall"), Space("c"), Space("d", refuge=True))
        links = (Link("ab", "a", "b"), Link("bc", "b", "c"), Link("cd", "c", "d"), Link("out", "d", OUTDOORS))
        building, caught = Building("Parts", spaces, links), [Position(Occupant("P1"), "a")]
        for blocked, told in (
            ([], (("a", "b"), ("ab", "bc", "cd", "out"), ("c", "d", OUTDOORS), "out", None)),
            (["out"], (("a", "b"), ("ab", "bc", "cd"), (), None, "d")),
            (["bc"], ((), (), (), None, None)),
        ):
            (plan,) = plan_routes(exclude_hazards(building, fire=["hall"], blocked=blocked), caught)
            same("what is read out", (plan.crossed, plan.links, plan.route, plan.exit, plan.refuge), told)
            hazards = [("fire_alarm", "hall"), *(("blocked", link) for link in blocked)]
            outcome = Drill(building).at(0, *caught, *((Sensor(q, q, (place,)), 1) for q, place in hazards))
            same("the cycle's answer", (outcome.decisions[0].plan.links, outcome.faults), (plan.links, ()))

    def only_the_signs_that_change_are_given() -> None:
        drill = Drill()
        drill.at(0)
        same("the signs", [sign.space for sign in drill.act(5, "close", "lounge-door").signs], ["lounge"])

    def a_world_with_arcs_of_no_link_is_refused() -> None:
        drill = Drill()
        true = world_of(drill.state.site.graphs[0], Conditions())
        tunnel = replace(
            true,
            tail=(*true.tail, 1),
            head=(*true.head, 0),
            shut=(*true.shut, False),
            steps=(*true.steps, False),
        )
        with patch.object(cycle, "world_of", return_value=tunnel):
            require("the world" in drill.at(0).faults[0], "the world is accepted")

    return worked(
        decisions_are_numbered_and_leaving_is_noted,
        rescue_is_pending_for_a_period,
        a_plain_route_names_the_fault_of_guidance,
        a_plan_is_read_out_as_it_was_released,
        only_the_signs_that_change_are_given,
        a_world_with_arcs_of_no_link_is_refused,
    )
