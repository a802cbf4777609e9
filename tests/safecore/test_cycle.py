import json
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.shapes import campus
from safecore import (
    DEFAULT_POLICY,
    PAPER_POLICY,
    InputError,
    Observation,
    Occupant,
    Position,
    Reading,
    Sign,
    dump_state,
    load_state,
    start,
    step,
    untracked_positions,
)  # fmt: skip
from safecore.routing.crowd import Crowd, update_crowd
from safecore.sample import FIVE_ROOMS
from tests.safecore.staging import Incident, action, building, sensor

HALL, KITCHEN = sensor("smoke", "hall"), sensor("smoke", "kitchen")
TWO_WAYS = building(("a", "x", 5), ("x", "outdoors", 5), ("a", "y", 6), ("y", "outdoors", 5))


def issued(outcome):
    return {d.plan.occupant.id: (d.reason, d.changed, d.plan.exit) for d in outcome.decisions}


def test_standby_ends_with_a_decision_for_everyone():
    incident = Incident()
    assert all(d.standby for d in incident.at(0, A="office", B="store").decisions)
    assert not incident.at(5).decisions
    outcome = incident.at(10, (HALL, 0.5))
    assert issued(outcome) == {"A": ("alarm", True, "back"), "B": ("alarm", False, "back")}
    assert [(d.id, d.standby) for d in outcome.decisions] == [(3, False), (4, False)]
    assert set(outcome.signs) == {Sign("office", "kitchen-door", "kitchen"), Sign("lounge", None, None)}
    assert Sign("hall", "front", "outdoors") in incident.state.signs()


def test_new_hazard_replans_only_those_it_can_affect_and_clearing_replans_all():
    incident, door = Incident(), sensor("blocked", "lounge-door")
    incident.at(0, action("start"), A="office", B="lounge")
    assert issued(incident.at(5, (door, 1))) == {"B": ("hazard", True, None)}
    incident.at(10, (door, 0))
    assert issued(incident.at(25)) == {
        "A": ("cleared", False, "front"),
        "B": ("cleared", True, "front"),
    }


def test_other_buildings_of_a_campus_are_left_alone():
    incident = Incident(campus(FIVE_ROOMS, 2))
    incident.at(0, action("start"), A="b0/office", B="b1/office")
    assert issued(incident.at(5, (sensor("smoke", "b1/hall"), 0.5))) == {"B": ("hazard", True, "b1/back")}
    assert issued(incident.at(10, B="b0/hall")) == {"B": ("first", True, "b0/front")}


def test_warning_diverts_until_it_has_cleared():
    incident = Incident()
    incident.at(0, action("start"), A="office")
    assert issued(incident.at(5, (HALL, 0.13))) == {"A": ("risk", True, "back")}
    assert issued(incident.hold(10, 70, (HALL, 0.0))) == {"A": ("risk", True, "front")}


def test_following_the_route_needs_no_new_decision_but_leaving_it_does():
    incident = Incident()
    incident.at(0, A="office")
    assert not incident.at(5, A="hall").decisions
    assert not incident.at(10, A="hall").decisions
    assert issued(incident.at(15, A="lounge")) == {"A": ("moved", True, "front")}
    assert not incident.at(20, Position(Occupant("A"), "store", 1_000)).decisions
    assert incident.at(25, A="outdoors", B="outdoors").evacuated == ("A",)
    assert incident.state.standing() == {}
    assert incident.state.guidance.zones[0].values == {"lounge": 50, "hall": 50}


def test_hazard_behind_someone_still_replaces_the_route_that_holds_it():
    incident = Incident()
    incident.at(0, action("start"), A="lounge")
    incident.at(5, A="hall")
    incident.at(10, (sensor("smoke", "lounge"), 0.5))
    assert incident.plan("A").route == ("hall", "outdoors")


def test_indoors_wins_when_two_positions_share_an_instant():
    incident = Incident()
    incident.at(0, Position(Occupant("A"), "hall"), A="outdoors")
    assert incident.plan("A").position == "hall"


def test_slow_creep_in_crowding_triggers_and_the_default_policy_diverts_once():
    count = sensor("headcount", "x")
    for policy, exits in ((replace(DEFAULT_POLICY, coordination="none"), "y"), (PAPER_POLICY, "yx")):
        incident = Incident(TWO_WAYS, policy)
        incident.at(0, action("start"), A="a")
        outcomes = [incident.at(5 * n, (count, people)) for n, people in enumerate([1, 2, 3, 0], 1)]
        assert [bool(outcome.decisions) for outcome in outcomes[:3]] == [False, False, True]
        assert "".join(d.plan.exit[0] for outcome in outcomes for d in outcome.decisions) == exits


def test_rescue_notice_comes_one_period_later_and_again_when_it_is_out_of_date():
    incident = Incident()
    incident.at(0, A="office")
    outcome = incident.at(5, (HALL, 0.5), (KITCHEN, 0.5))
    assert (outcome.rescues, outcome.rescue_pending, outcome.next_ms) == ((), True, 10_000)
    (notice,) = incident.at(10).rescues
    assert (notice.position, notice.position_age_ms, notice.duration_ms) == ("office", 10_000, 5_000)
    assert (notice.access_point, notice.hazards_between) == ("front", ("hall",))
    outcome = incident.at(15, (sensor("smoke", "store"), 0.5))
    assert (outcome.decisions, outcome.rescues, outcome.rescue_pending) == ((), (), False)
    assert [(n.position, n.duration_ms) for n in incident.at(20, A="lounge").rescues] == [("lounge", 15_000)]
    assert not incident.at(25, A="outdoors").rescues


def test_no_rescue_notice_for_someone_whose_way_has_reopened():
    incident = Incident()
    incident.at(0, action("start"), action("close", "lounge-door"), A="lounge")
    outcome = incident.at(5, action("reopen", "lounge-door"))
    assert (outcome.rescues, outcome.rescue_pending) == ((), False)


def test_projection_follows_equation_4_and_elapsed_time():
    graph = Incident(building(("a", "b", 1), ("b", "outdoors", 1))).state.site.graphs[0]
    first = update_crowd(Crowd(), graph, PAPER_POLICY, 0, {"a": 20}, {})
    # a: 0.4 x 0.85 x 0.85. b: 0.4 x 0.30 x 0.15, and a weighs 1 against outdoors' 2.
    assert first.projected == {1: 289, 2: 6}
    stepped = first
    for time_ms in range(5_000, 200_001, 5_000):
        stepped = update_crowd(stepped, graph, PAPER_POLICY, time_ms, {}, {})
    assert update_crowd(first, graph, PAPER_POLICY, 200_000, {}, {}) == stepped


def test_congestion_and_fire_lower_a_node_value_unless_adaptation_is_off():
    for adapt, values in ((True, {"hall": -2_000, "store": -200}), (False, {})):
        incident = Incident(policy=replace(DEFAULT_POLICY, adapt_values=adapt))
        incident.at(0, (sensor("temperature", "hall"), 70), (sensor("headcount", "store"), 18))
        assert incident.state.guidance.zones[0].values == values


def test_saved_state_goes_on_as_the_original_does():
    incident, copy = Incident(), Incident()
    incident.at(0, *untracked_positions(FIVE_ROOMS), (HALL, 0.5), (sensor("smoke", "lounge"), 0.5))
    incident.at(5, (KITCHEN, 0.5), (sensor("headcount", "office"), 4))
    copy.state = load_state(FIVE_ROOMS, DEFAULT_POLICY, dump_state(incident.state))
    assert copy.state == incident.state
    assert copy.at(10, (KITCHEN, 0.0), A="store") == incident.at(10, (KITCHEN, 0.0), A="store")


def test_state_saved_in_format_1_still_goes_on():
    """Live records hold such states. In this one the smoke in the hall has been gone since 30 s."""
    incident = Incident()
    saved = Path(__file__).parent / "fixtures" / "state-1.json"
    incident.state = load_state(FIVE_ROOMS, DEFAULT_POLICY, saved.read_text())
    first, second = (decision.plan for decision in incident.state.standing().values())
    assert ([c.exit for c in first.candidates], second.refuge) == (["back"], "lounge")
    cleared = {time_s: issued(incident.at(time_s, (HALL, 0.0))) for time_s in range(40, 95, 5)}
    assert cleared.pop(90) == {"A": ("cleared", True, "front"), "B": ("cleared", True, "front")}
    assert not any(cleared.values())


def test_saved_state_cannot_smuggle_a_route_past_the_gate():
    incident = Incident()
    incident.at(0, A="office")
    text = dump_state(incident.state)
    with pytest.raises(InputError, match="gate refuses"):
        load_state(
            FIVE_ROOMS,
            DEFAULT_POLICY,
            text.replace('"Conditions":[{"set":[]', '"Conditions":[{"set":["hall"]'),
        )
    for broken in ("", "[]", json.dumps(json.loads(text) | {"format": 9})):
        with pytest.raises(InputError, match="not a saved state"):
            load_state(FIVE_ROOMS, DEFAULT_POLICY, broken)


def test_refused_observation_leaves_the_state_as_it_was():
    incident = Incident()
    incident.at(5, (HALL, 0.0), A="office")
    before = dump_state(incident.state)
    for time_s, items, message in (
        (5, [], "does not come after"),
        (10, [Position(Occupant("A"), "attic")], "not a space"),
        (10, [Position(Occupant("A"), "hall", 11_000)], "later than its cycle"),
    ):
        with pytest.raises(InputError, match=message):
            incident.at(time_s, (HALL, 0.9), *items)
    assert dump_state(incident.state) == before


def test_delayed_position_does_not_bring_back_someone_who_is_out():
    incident = Incident()
    incident.at(0, A="lounge")
    incident.at(20, A="outdoors")
    assert not incident.at(25, Position(Occupant("A"), "lounge", 10_000), (HALL, 0.5)).decisions
    assert issued(incident.at(30, A="office")) == {"A": ("first", True, "back")}


def test_unknown_space_that_turns_out_hot_is_avoided():
    heat, incident = sensor("temperature", "hall"), Incident()
    incident.at(0, action("start"), (heat, None), (KITCHEN, None), A="office")
    assert issued(incident.at(5, (heat, 58))) == {"A": ("risk", True, "back")}


def test_rescuers_are_told_of_new_hazards_and_better_access():
    place = building(
        ("a", "b", 40), ("a", "w", 1), ("w", "x", 1), ("x", "outdoors", 1), ("b", "e", 1), ("e", "y", 1),
        ("y", "outdoors", 1), b={"refuge": True},
    )  # fmt: skip
    incident = Incident(place)
    incident.at(0, (sensor("smoke", "w", "e"), 0.5), P="a")
    incident.at(5)
    (notice,) = incident.at(10, (sensor("smoke", "x", "y"), 0.5)).rescues
    assert (notice.access_point, notice.hazards_between) == ("x-outdoors", ("w", "x"))
    assert incident.at(15, P="b").rescues[0].access_point == "y-outdoors"


def test_certificate_is_renewed_when_one_hazard_clears_as_another_sets():
    place = building(
        ("a", "outdoors", 1), ("b", "outdoors", 1), ("a", "b", 1, {"locked": True}), ("b", "c", 1)
    )
    doors, incident = (
        [sensor("blocked", name) for name in ("a-outdoors", "b-outdoors", "b-c")],
        Incident(place),
    )
    incident.at(0, (doors[0], 1), (doors[1], 1), P="a")
    incident.at(5, (doors[1], 0))
    incident.at(20, (doors[2], 1))
    assert incident.plan("P").cut_off.spaces == ("a", "c")


def test_readings_given_as_an_iterator_are_not_ignored():
    state, _ = step(start(FIVE_ROOMS), Observation(0, iter([Reading(0, HALL, 500_000)])))
    assert state.conditions.smoke == {"hall"}


@pytest.mark.parametrize(
    "parts",
    [
        (5_000.0,),
        (5_000, (), [Position(Occupant("A"), "office", 1.5)]),
        (5_000, [Reading(3_000, HALL, 0.9)]),
        (5_000, [Reading(3_000, HALL, True)]),
    ],
)
def test_value_in_the_wrong_unit_is_refused_rather_than_read_as_clean_air(parts):
    with pytest.raises(InputError, match="an int of milli"):
        Observation(*parts)
