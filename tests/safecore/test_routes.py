from dataclasses import replace
from itertools import pairwise

import pytest

from safecore import (
    DEFAULT_POLICY,
    PAPER_POLICY,
    InputError,
    Occupant,
    Position,
    Score,
    Weights,
    check_route,
    exclude_hazards,
    plan_routes,
    sort_two_tier,
)  # fmt: skip
from safecore.routing import planner
from safecore.routing.paths import Tree
from safecore.routing.search import Search
from safecore.sample import FIVE_ROOMS
from tests.safecore.staging import Incident, building, plan

POLICIES = pytest.mark.parametrize("policy", [DEFAULT_POLICY, PAPER_POLICY])
PART = {"part_of": "corridor"}
CORRIDOR = building(
    ("a", "b", 10), ("b", "c", 10), ("a", "closet", 1), ("c", "stair", 3), ("stair", "outdoors", 3),
    a=PART, b=PART, c=PART,
)  # fmt: skip
UPSTAIRS = building(
    ("up", "down", 5, {"kind": "stair"}), ("up", "wait", 9), ("up", "lift", 1), ("lift", "down", 1),
    ("down", "outdoors", 5),
    up={"floor": 1}, wait={"floor": 1, "refuge": True}, lift={"kind": "lift", "floor": 1},
)  # fmt: skip


def people(count, space):
    return [Position(Occupant(f"{space}{n:03}"), space) for n in range(count)]


@POLICIES
def test_lone_occupant_of_a_clear_building_takes_the_cheapest_route(policy):
    found = plan(FIVE_ROOMS, "office", policy)
    assert (found.route, found.links) == (("office", "hall", "outdoors"), ("office-door", "front"))
    assert [(c.exit, c.score.cost) for c in found.candidates] == [("front", 9_300), ("back", 13_300)]
    assert found.candidates[1].spaces == ("office", "kitchen", "outdoors")
    assert found.candidates[1].links == ("kitchen-door", "back")
    assert (found.unmonitored, found.refuge) == (("office", "hall"), None)


@pytest.mark.parametrize("hazard", [{"fire": ["hall"]}, {"smoke": ["front"]}, {"blocked": ["office-door"]}])
def test_no_weight_buys_a_way_through_a_hazard(hazard):
    hostile = replace(PAPER_POLICY, weights=Weights(*[-(10**9)] * 8))
    assert [c.exit for c in plan(FIVE_ROOMS, "office", hostile, **hazard).candidates] == ["back"]


def test_default_policy_finds_the_safe_route_beyond_the_k_cheapest():
    doors = [("room", "hot", 1, {"id": f"d{n}"}) for n in range(8)]
    place = building(*doors, ("hot", "outdoors", 1), ("room", "cool", 90), ("cool", "outdoors", 90))
    assert plan(place, "room", warning=["hot"]).exit == "cool-outdoors"
    assert plan(place, "room", unknown=["hot-outdoors"]).exit == "cool-outdoors"
    assert plan(place, "room", PAPER_POLICY, warning=["hot"]).warning == ("hot",)


def test_one_person_in_the_way_causes_a_detour_only_under_the_paper_policy():
    place = building(("a", "near", 1), ("near", "outdoors", 2), ("a", "far", 40), ("far", "outdoors", 40))
    positions = people(1, "a") + people(1, "near")
    exits = [
        plan_routes(exclude_hazards(place), positions, p)[0].exit for p in (DEFAULT_POLICY, PAPER_POLICY)
    ]
    assert exits == ["near-outdoors", "far-outdoors"]


def test_climbing_and_passing_a_fire_cost_what_the_equations_say():
    place = building(("a", "b", 10), ("b", "outdoors", 10), ("b", "fire", 1), b={"floor": 1})
    assert plan(place, "a", fire=["fire"]).candidates[0].score == Score(0, 1, 20_200 + 100 + 12_000 + 4_000)


@POLICIES
def test_escape_is_not_into_a_closet(policy):
    found = plan(CORRIDOR, "a", policy, smoke=["corridor"])
    assert (found.position, found.route) == ("a", ("stair", "outdoors"))
    assert found.links == ("a-b", "b-c", "c-stair", "stair-outdoors")
    assert plan(CORRIDOR, "closet", policy, smoke=["b"]).cut_off.in_the_way == ("corridor",)


def test_whole_that_is_only_described_passes_its_traits_to_its_parts():
    parts = {"a": PART, "b": PART}
    links = ("a", "b", 1), ("b", "outdoors", 1), ("room", "a", 1)
    assert plan(building(*links, **parts, corridor={"capacity": 9}), "corridor").position == "a"
    assert plan(building(*links, **parts, corridor={"excluded": True}), "room").cut_off


def test_step_free_occupant_waits_in_the_refuge_and_never_takes_the_lift():
    assert plan(UPSTAIRS, "up").route == ("up", "down", "outdoors")
    assert plan(UPSTAIRS, "lift").route == ("up", "down", "outdoors")
    found = plan(UPSTAIRS, "up", step_free=True)
    assert (found.route, found.exit, found.refuge, found.path) == ((), None, "wait", ("up", "wait"))
    assert (found.cut_off.spaces, found.cut_off.access_point) == (("lift", "up", "wait"), "down-outdoors")


def test_refuge_is_otherwise_the_nearest_space_that_is_not_open_to_the_fire():
    found = plan(FIVE_ROOMS, "office", fire=["hall"], blocked=["back"])
    assert (found.path, found.cut_off.in_the_way) == (("office", "kitchen"), ("back", "hall"))
    assert (found.cut_off.access_point, found.cut_off.hazards_between) == ("front", ("hall",))


def test_burning_cupboard_is_not_in_the_way():
    found = plan(FIVE_ROOMS, "office", fire=["store", "hall", "back"])
    assert found.cut_off.in_the_way == ("back", "hall")


def test_surrounded_occupant_has_no_refuge():
    found = plan(FIVE_ROOMS, "lounge", fire=["lounge", "hall"])
    assert (found.released, found.path, found.links, found.refuge) == (None, (), (), None)


def test_one_way_and_locked_doors_stop_occupants_but_not_rescuers():
    place = building(
        ("a", "b", 1, {"one_way": True}),
        ("a", "outdoors", 1),
        ("b", "outdoors", 1, {"locked": True}),
        cell={},
    )
    assert plan(place, "b").cut_off.access_point == "a-outdoors"
    assert plan(place, "cell").cut_off.access_point is None


@POLICIES
def test_crowd_is_shared_between_exits(policy):
    place = building(("hall", "x", 5), ("x", "outdoors", 5), ("hall", "y", 6), ("y", "outdoors", 5))
    exclusions = exclude_hazards(place)
    assert len({p.exit for p in plan_routes(exclusions, people(6, "hall"), policy)}) == 2
    alone = replace(policy, coordination="none")
    assert len({p.exit for p in plan_routes(exclusions, people(6, "hall"), alone)}) == 1


def test_person_in_the_fire_is_planned_for_first():
    place = building(
        ("a", "x", 5), ("a", "y", 6), ("z", "x", 5), ("z", "y", 6), ("x", "outdoors", 5), ("y", "outdoors", 5)
    )
    for hazard in ({"smoke": ["z"]}, {"warning": ["z"]}):
        plans = plan_routes(exclude_hazards(place, **hazard), people(1, "a") + people(1, "z"), PAPER_POLICY)
        assert [p.exit for p in plans] == ["y-outdoors", "x-outdoors"]


def through_the_fire(search, space):
    return [(1, (search.graph.arcs_at["office-door"][0], search.graph.arcs_at["front"][0]))]


@pytest.mark.parametrize(
    ("broken", "fault"),
    [
        (through_the_fire, "gate refused"),
        (lambda *_: [], "found no route"),
        (lambda *_: 1 // 0, "failed with"),
    ],
)
@POLICIES
def test_broken_search_gives_the_plain_route_and_a_fault(monkeypatch, broken, fault, policy):
    monkeypatch.setattr(Search, "best", broken)
    for found in plan_routes(exclude_hazards(FIVE_ROOMS, fire=["hall"]), people(2, "office"), policy):
        assert found.route == ("office", "kitchen", "outdoors")
        assert fault in found.fault


def test_broken_signs_give_way_to_plain_ones(monkeypatch):
    monkeypatch.setattr(planner, "cheapest_ways", lambda graph, *_: Tree(graph))
    outcome = Incident().at(0)
    assert outcome.faults == ("the gate refused the cheapest signs",)
    assert all(sign.link for sign in outcome.signs)


@pytest.mark.parametrize("check", ["router.release_route", "planner.release_signs", "cut_off.release_cut"])
def test_plain_route_is_given_if_the_planner_can_release_nothing(monkeypatch, check):
    monkeypatch.setattr(f"safecore.routing.{check}", lambda *_: None)
    outcome = Incident().at(0, P="office")
    assert outcome.decisions[0].plan.exit
    assert "GateError" in outcome.faults[0]


def test_two_tier_puts_risk_before_cost_and_compares_exactly():
    template = plan(FIVE_ROOMS, "office").candidates[0]
    scores = [Score(1, 3, 1), Score(333_333, 1_000_000, 9), Score(2, 6, 0), Score(0, 1, 99)]
    ranked = sort_two_tier(replace(template, score=score) for score in scores)
    assert [c.score.cost for c in ranked] == [99, 9, 0, 1]
    assert sort_two_tier([]) == ()
    with pytest.raises(InputError):
        sort_two_tier([replace(template, score=Score(0, 0, 0))])


@pytest.mark.parametrize(
    ("position", "links", "goal", "accepted"),
    [
        ("office", ["kitchen-door", "back"], "outdoors", True),
        ("kitchen", ["store-door"], "store", True),
        ("office", ["office-door", "front"], "outdoors", False),
        ("office", ["back"], "outdoors", False),
        ("office", ["kitchen"], "kitchen", False),
        ("office", ["kitchen-door", "back"], "nowhere", False),
        ("nowhere", [], "outdoors", False),
    ],
)
def test_check_route_by_names(position, links, goal, accepted):
    assert check_route(exclude_hazards(FIVE_ROOMS, fire=["hall"]), position, links, goal=goal) is accepted


def test_mistakes_in_a_call_are_named():
    with pytest.raises(InputError, match="list of ids"):
        exclude_hazards(FIVE_ROOMS, fire="hall")
    with pytest.raises(InputError, match="two positions"):
        plan_routes(exclude_hazards(FIVE_ROOMS), people(1, "hall") * 2)
    assert plan_routes(exclude_hazards(FIVE_ROOMS), people(1, "outdoors")) == ()


def test_nobody_crosses_more_fire_to_avoid_unknown_spaces():
    doubtful = [f"u{n}" for n in range(6)]
    near = [(here, there, 1) for here, there in pairwise(["a", *doubtful, "outdoors"])]
    place = building(*near, ("a", "b", 20), ("b", "outdoors", 20), a=PART, b=PART)
    assert plan(place, "a", smoke=["corridor"], unknown=doubtful).exit == "u5-outdoors"


def test_rescuers_may_use_an_entrance_that_is_no_exit():
    place = building(("outdoors", "room", 1, {"one_way": True}), ("room", "hall", 1), ("hall", "outdoors", 1))
    assert plan(place, "room", fire=["hall"]).cut_off.access_point == "outdoors-room"
