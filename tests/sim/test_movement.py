from dataclasses import replace

import numpy as np
import pytest

from safecore import DEFAULT_POLICY, MICRO, Change, Reading, Sensor
from sim import Fire, PreMovement, Scenario, Sensing, scripted, simulate, validation
from sim.engine import Unrecorded
from sim.fire.truth import Span, Surroundings, Tenability, Truth
from sim.movement.automaton import speed
from sim.movement.crowd import Crowd, UnsafeMoveError
from sim.movement.flow import Flow
from sim.topology import topology_of
from tests.sim.staging import NEAREST, TWO_WAYS, building, people, visited

both_models = pytest.mark.parametrize("movement", ["flow", "paper"])


def most_inside(result, name):
    trace = result.trace
    stays = trace.space == trace.topology.number[name]
    enter_s, leave_s = trace.enter_s[stays], trace.leave_s[stays]
    return max(((enter_s <= time_s) & (time_s < leave_s)).sum() for time_s in enter_s)


@pytest.mark.parametrize("check", validation.CHECKS, ids=lambda check: check.__name__)
def test_imo_and_rimea(check):
    found = check()
    assert found.passed, found


def test_validation_notices_doors_that_pass_everyone_at_once(monkeypatch):
    topology = topology_of(validation.small_room().building)
    monkeypatch.setattr(topology, "flow_per_s", [100.0, 100.0])
    assert not validation.exit_flow().passed


def test_equation_9_slows_only_past_a_congestion_of_three_tenths():
    assert speed(np.ones(3), np.array([0.29, 0.5, 1.0])) == pytest.approx([1, 1 / 1.6, 1 / 3.1])


def test_automaton_spends_credit_on_links_whatever_their_length():
    crowd = people("room") + people("hall", mobility=400)
    result = simulate(Scenario(TWO_WAYS, crowd, movement="paper"))
    assert [journey.out_s for journey in result.journeys] == [15, 25]


def test_automaton_keeps_its_step_under_another_sensor_period():
    policy = replace(DEFAULT_POLICY, period_ms=2_000)
    assert simulate(Scenario(TWO_WAYS, people("room"), policy, movement="paper")).max_time_s == 15


def test_a_metre_of_door_passes_the_handbook_flow():
    result = simulate(Scenario(building(("room", "outdoors", 0, 1)), people("room", 92)))
    assert result.max_time_s == pytest.approx(100, abs=0.01)


def test_a_finer_step_barely_changes_the_time():
    coarse = Scenario(TWO_WAYS, people("room", 80), NEAREST)
    assert simulate(replace(coarse, step_s=0.1)).max_time_s == pytest.approx(
        simulate(coarse).max_time_s, rel=0.01
    )


def test_smoke_slows_the_walk():
    hall = building(("hall", "outdoors", 11.9))
    smoke = Reading(0, Sensor("s", "smoke", ("hall",)), round((1 - np.exp(-3)) * MICRO))
    result = simulate(Scenario(hall, people("hall"), fire=Fire((smoke,))))
    assert result.max_time_s == pytest.approx(10 * 0.706 / (0.706 - 3 * 0.057), abs=0.01)


def test_the_thickest_smoke_leaves_a_tenth_of_the_speed():
    smoke = Reading(0, Sensor("s", "smoke", ("hall",)), MICRO)
    result = simulate(Scenario(building(("hall", "outdoors", 11.9)), people("hall"), fire=Fire((smoke,))))
    assert result.max_time_s == pytest.approx(100, abs=0.01)


def test_a_full_lobby_holds_the_queue_back():
    plan = building(("room", "lobby", 4, 3), ("lobby", "outdoors", 2, 0.8), areas={"lobby": 2})
    result = simulate(Scenario(plan, people("room", 60)))
    assert (result.evacuated, most_inside(result, "lobby")) == (60, 6)


def test_two_full_spaces_that_wait_for_each_other_do_not_jam():
    plan = building(
        ("a", "b", 2), ("a", "outdoors", 200), ("b", "outdoors", 2, 0.9, "stair"), areas={"a": 1, "b": 1}
    )
    result = simulate(
        Scenario(plan, people("a", 3) + people("b", 3, step_free=True), NEAREST, duration_s=900)
    )
    assert result.exits == {"a-outdoors": 3, "b-outdoors": 3}


def test_people_waiting_for_rescue_do_not_plug_the_stair_for_good():
    plan = building(
        ("room", "landing", 4), ("landing", "outdoors", 4, 1, "stair"), areas={"landing": 1, "room": 1}
    )
    plan = replace(plan, spaces=tuple(replace(space, refuge=space.id == "landing") for space in plan.spaces))
    result = simulate(
        Scenario(plan, people("landing", 3, step_free=True) + people("room", 2), duration_s=900)
    )
    assert (result.evacuated, result.blocked) == (2, 3)


def test_a_small_refuge_is_not_overfilled():
    plan = building(("room", "closet", 4), ("room", "outdoors", 4), areas={"closet": 1})
    crowd = Crowd(topology := topology_of(plan), people("room", 20))
    flow = Flow(crowd, np.ones(20), Surroundings(Truth(Fire(), topology, Tenability()), 3), 1)
    for who in range(20):
        # The core sends no crowd to a closet, so the advice is staged.
        crowd._ways[who], crowd.sheltering[who] = (
            {topology.locate("room"): topology.arcs_of["room-closet"][0]},
            True,
        )
        flow.set_off(who, 0)
    for second in range(60):
        flow.advance(second, second + 1)
    assert (crowd.count[topology.locate("closet")], crowd.count[topology.locate("room")]) == (3, 17)
    assert flow.at_rest


def test_turning_back_costs_the_walk_already_made():
    plan = building(("hall", "outdoors", 23.8), ("hall", "side", 47.6), ("side", "outdoors", 0))
    result = simulate(Scenario(plan, people("hall"), fire=scripted((7, "hall-outdoors", "blocked"))))
    assert result.max_time_s == pytest.approx(7 + 7 + 40)


@both_models
@pytest.mark.parametrize("trouble", [{}, {"advice": "first"}, {"sensing": Sensing(failure_share=1)}])
def test_nobody_leaves_through_the_burning_room_even_unwarned(movement, trouble):
    fire = scripted((3, "near", "fire"))
    result = simulate(Scenario(TWO_WAYS, people("room"), fire=fire, movement=movement, **trouble))
    assert visited(result) == ["room", "hall", "far", "outdoors"]
    assert result.exposed == 0


def test_static_plan_walks_up_to_the_hazard_that_advice_avoids():
    fire = scripted((1, "near-outdoors", "blocked"))
    advised = Scenario(TWO_WAYS, people("room"), fire=fire, movement="paper")
    assert "near" not in visited(simulate(advised))
    assert visited(simulate(replace(advised, advice="first"))) == [
        "room",
        "hall",
        "near",
        "hall",
        "far",
        "outdoors",
    ]


@both_models
def test_someone_ringed_by_fire_stays_and_is_blocked(movement):
    fire = scripted((0, "room", "fire"), (0, "hall", "fire"))
    result = simulate(Scenario(TWO_WAYS, people("room"), fire=fire, movement=movement))
    assert (visited(result), result.blocked, result.max_time_s) == (["room"], 1, None)


@both_models
def test_fleeing_fire_through_smoke_counts_as_walking_in(movement):
    fire = scripted((0, "room", "fire"), (0, "hall", "smoke"))
    result = simulate(Scenario(TWO_WAYS, people("room"), fire=fire, movement=movement))
    assert (result.evacuated, result.overtaken_by_fire, result.walked_into_smoke) == (1, 1, 1)


def test_the_separate_check_stops_a_step_into_smoke():
    topology = topology_of(TWO_WAYS)
    crowd = Crowd(topology, people("room"))
    crowd.set_hazards([Span("hall", "smoke", 0)])
    with pytest.raises(UnsafeMoveError):
        crowd.move(1, 0, topology.arcs_of["room-hall"][0])


def test_margin_is_aset_less_rset():
    plan = building(("room", "hall", 23.8), ("hall", "outdoors", 11.9))
    result = simulate(
        Scenario(plan, people("room"), fire=scripted((42, "room", "fire"), (26, "hall", "smoke")))
    )
    assert [(m.space, m.aset_s, m.rset_s, m.margin_s) for m in result.margins] == [
        ("hall", 26, 30, -4),
        ("room", 42, 10, 32),
    ]
    assert (result.agents_fire, result.overtaken_by_smoke) == (0, 1)


def test_the_delay_can_wait_for_detection_but_a_hazard_cuts_it_short_for_those_awake():
    plan = building(("a", "outdoors", 11.9), ("b", "outdoors", 11.9))
    delay, late = PreMovement(60, 60, after="detection", awake=True), Sensing(delay_s=10)
    fire = scripted((22, "a", "smoke"))
    result = simulate(Scenario(plan, people("a") + people("b"), fire=fire, pre_movement=delay, sensing=late))
    assert (result.detected_s, [journey.out_s for journey in result.journeys]) == (35, [32, 105])


def test_without_an_alarm_people_are_stranded_rather_than_blocked():
    result = simulate(Scenario(TWO_WAYS, people("room"), pre_movement=PreMovement(after="detection")))
    assert (result.evacuated, result.blocked, result.stranded) == (0, 0, 1)


def test_those_cut_off_leave_once_the_smoke_clears():
    sensor = Sensor("s", "smoke", ("hall",))
    log = tuple(Reading(s * 1000, sensor, 500_000 if s < 20 else 0) for s in range(0, 200, 10))
    result = simulate(Scenario(TWO_WAYS, people("room"), fire=Fire(log)))
    assert result.max_time_s == pytest.approx(80 + 18 / 1.19, abs=0.01)
    assert result.exposed == 0


@pytest.mark.parametrize("place", ["near", "hall-near"])
def test_a_route_through_an_announced_hazard_would_be_counted(place):
    scenario = Scenario(TWO_WAYS, people("room"))

    class Careless(Unrecorded):
        def step(self, observation):
            return replace(super().step(observation), changes=(Change(place, "smoke", True),))

    assert simulate(scenario, Careless(scenario)).unsafe_routes == 1
