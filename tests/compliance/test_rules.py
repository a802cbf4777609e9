import json
from dataclasses import replace

import pytest

from compliance.egress.single_fire import single_fires
from compliance.rules import BUILT_IN, Range, assess, load_pack
from safecore import Building, InputError
from tests.compliance.staging import building, random_building

SMALL = {"area_cm2": 20_000}  # One metre from its middle to a corner.
CORRIDOR = SMALL | {"kind": "corridor"}
STAIR = SMALL | {"kind": "stair"}


def measured(plan, rule, subject, pack="adb", use="office"):
    (result,) = (r for r in assess(plan, load_pack(pack), use).rules if r.id == rule)
    (measurement,) = (m for m in result.measurements if m.subject == subject)
    return measurement


def two_floors(upper="hall-a1:4m", **spaces):
    """The stairs `a` and `b` each have an exit. The link to a stair is divided equally."""
    return building(
        f"room-hall:6m {upper} a1-a0:stair:10m:1.2w b1-b0:stair:10m:1.2w a0-outdoors:3m b0-outdoors:3m",
        **{"room": SMALL | {"floor": 1}, "hall": CORRIDOR | {"floor": 1}, "a0": STAIR, "b0": STAIR}
        | {"a1": STAIR | {"floor": 1}, "b1": STAIR | {"floor": 1}}
        | spaces,
    )


@pytest.mark.parametrize(
    ("length", "verdict"), [(44, "pass"), (44.1, "not assessable"), (45, "not assessable"), (45.1, "fail")]
)
def test_travel_that_only_the_far_corner_exceeds_is_neither_passed_nor_failed(length, verdict):
    found = measured(building(f"room-outdoors:{length}m", room=SMALL), "travel", "room")
    assert (found.verdict, found.value, found.limit) == (verdict, Range(length, length + 1), "at most 45 m")


def test_long_thin_room_is_measured_from_its_footprint():
    room = {"area_cm2": 480_000, "footprint_mm": ((0, 0), (24_000, 0), (24_000, 10_000), (0, 10_000))}
    assert measured(building("room-outdoors:5m", room=room), "travel", "room").measured == "5 to 18 m"


def test_travel_ends_at_a_protected_stair_but_goes_on_down_an_open_one():
    assert measured(two_floors("hall-a1:4m"), "travel", "room").value.low == 8
    assert measured(two_floors("hall-a1:4m:opening"), "travel", "room").value.low == 23


def test_stair_that_leads_nowhere_is_no_exit():
    plan = building("room-a0:2m a0-a1:stair room-outdoors:30m", room=SMALL, a0=STAIR, a1=STAIR | {"floor": 1})
    assert measured(plan, "travel", "room").value.low == 30
    assert measured(plan, "storey-exits", "floor 0").measured == "1 exit"


def test_passing_through_a_ground_floor_stair_is_still_a_way_out():
    plan = building("room-a0:2m a0-lobby:3m lobby-outdoors:4m", room=SMALL, a0=STAIR, lobby=CORRIDOR)
    assert measured(plan, "travel", "room").value.low == 9
    assert measured(plan, "storey-exits", "floor 0").measured == "1 exit"


@pytest.mark.parametrize(
    ("upper", "exits", "one_direction_m"),
    [
        ("hall-a1:4m", 1, 8),
        ("hall-a1:4m hall-a1:4m", 1, 8),
        ("hall-a1:4m hall-b1:4m:locked", 1, 8),
        ("hall-a1:4m b1-hall:4m:one_way", 1, 8),
        ("hall-a1:4m hall-b1:40m", 2, 6),
        ("hall-a1:4m room-b1:40m", 2, 0),
    ],
)
def test_only_a_second_usable_stair_gives_a_choice(upper, exits, one_direction_m):
    plan = two_floors(upper)
    assert measured(plan, "storey-exits", "floor 1").value.low == exits
    assert measured(plan, "single-direction", "room").value.low == one_direction_m


def test_ways_that_part_and_meet_again_are_one_direction():
    plan = building("room-x:5m room-y:5m x-hall:5m y-hall:5m hall-outdoors:3m hall-outdoors:9m", room=SMALL)
    assert measured(plan, "single-direction", "room").value.low == 10


@pytest.mark.parametrize(
    ("pack", "people", "needed"),
    [
        *(("ibc", people, n) for people, n in [(49, 1), (50, 2), (500, 2), (501, 3), (1000, 3), (1001, 4)]),
        *(("adb", people, n) for people, n in [(60, 1), (61, 2), (600, 2), (601, 3)]),
    ],
)
def test_one_person_more_needs_another_exit(pack, people, needed):
    plan = building("room-outdoors", room={"capacity": people})
    for rule, subject in (("room-exits", "room"), ("storey-exits", "floor 0")):
        found = measured(plan, rule, subject, pack)
        assert (found.bound, found.verdict) == (Range(needed, needed), "pass" if needed == 1 else "fail")


@pytest.mark.parametrize(("people", "room", "storey"), [(50, 1, 1), (51, 2, 1), (800, 2, 1), (801, 3, 3)])
def test_iz_1971_counts_exits_as_article_41_does(people, room, storey):
    plan = building("room-outdoors", room={"capacity": people})
    assert measured(plan, "room-exits", "room", "iz-1971").bound == Range(room, room)
    assert measured(plan, "storey-exits", "floor 0", "iz-1971").bound == Range(storey, storey)


@pytest.mark.parametrize(("use", "people"), [("office", 42), ("library", 30), ("storage", 7)])
def test_iz_1971_loads_rooms_as_table_8_does(use, people):
    plan = building("room-outdoors", room={"area_cm2": 2_100_000})
    assert measured(plan, "room-exits", "room", "iz-1971", use).note == f"occupant load {people} people"


@pytest.mark.parametrize(
    ("space", "length", "verdict"),
    [(SMALL, 39, "pass"), (SMALL, 41, "not assessable"), (SMALL, 81, "fail"), (CORRIDOR, 41, "fail")],
)
def test_limit_that_starts_again_at_the_door_does_not_fail_the_sum(space, length, verdict):
    found = measured(building(f"here-outdoors:{length}m", here=space), "travel", "here", "iz-1971")
    assert found.verdict == verdict
    assert ("again from its door" in found.note) == (verdict == "not assessable")


def test_door_to_a_store_room_is_not_a_second_exit():
    plan = building("room-hall room-store hall-outdoors", room={"capacity": 80})
    assert measured(plan, "room-exits", "room").measured == "1 exit"


def test_hall_in_parts_is_one_room_with_one_load():
    part = {"part_of": "hall", "area_cm2": 2_000_000}
    found = measured(building("west-east west-outdoors", west=part, east=part), "room-exits", "hall")
    assert (found.verdict, found.measured, found.note) == ("fail", "1 exit", "occupant load 67 people")


def test_unstated_use_is_never_guessed():
    def verdict(area_m2, use=""):
        plan = building("room-outdoors", room={"area_cm2": area_m2 * 10_000, "use": use})
        return measured(plan, "room-exits", "room", use=None).verdict

    assert [verdict(30), verdict(31), verdict(1801)] == ["pass", "not assessable", "fail"]
    assert [verdict(61, "Office"), verdict(61, "Meeting-Room")] == ["pass", "fail"]


def test_use_outside_the_pack_is_not_given_an_office_limit():
    found = measured(building("room-outdoors:2m", room={"use": "boiler"}), "travel", "room")
    assert (found.verdict, found.limit, found.note) == (
        "not assessable",
        "unknown",
        "the pack has no use 'boiler'",
    )


@pytest.mark.parametrize(
    ("use", "sprinklered", "feet"), [("office", False, 200), ("office", True, 300), ("classroom", True, 250)]
)
def test_sprinklers_lengthen_travel_by_use(use, sprinklered, feet):
    found = measured(building("room-outdoors", sprinklered), "travel", "room", "ibc", use)
    assert found.bound.low == pytest.approx(feet * 0.3048)


@pytest.mark.parametrize(
    ("pack", "widths", "people"),
    [
        ("adb", [0.749], 0),
        ("adb", [0.75], 60),
        ("adb", [1.0], 110),
        ("adb", [1.5], 300),
        ("adb", [0.85, 0.85, 2], 220),
        ("ibc", [1.016, 1.016], 400),
        ("iz-1971", [1.6], 266),
        ("iz-1971", [1.0], 125),
    ],
)
def test_exit_capacity_follows_each_pack(pack, widths, people):
    plan = building(" ".join(f"room-outdoors:{width}w" for width in widths))
    assert measured(plan, "exit-capacity", "floor 0", pack).value == Range(people, people)


def test_wide_door_to_a_narrow_stair_takes_only_what_the_stair_does():
    assert measured(two_floors("hall-a1:2w"), "exit-capacity", "floor 1", "ibc").measured == "157 people"


def test_narrow_final_exit_of_a_stair_is_not_overlooked():
    plan = two_floors()
    plan = replace(plan, links=tuple(replace(k, width_mm=700) if k.is_exit else k for k in plan.links))
    assert measured(plan, "exit-width", "a0-outdoors").verdict == "fail"


def test_floor_served_only_by_a_lift_fails():
    plan = building(
        "room-l1 l1-l0:lift l0-outdoors",
        room={"floor": 1},
        l1={"kind": "lift", "floor": 1},
        l0={"kind": "lift"},
    )
    found = measured(plan, "lifts", "the building")
    assert (found.verdict, found.measured, found.note) == ("fail", "1 space", "room")
    assert measured(plan, "travel", "room").measured == "no way out"
    assert measured(plan, "travel", "room").verdict == "fail"


def test_odd_buildings_give_the_same_results_in_any_order():
    pack = load_pack("ibc")
    for seed in range(80):
        plan = random_building(seed)
        result = assess(plan, pack)
        assert result == assess(Building(plan.name, plan.spaces[::-1], plan.links[::-1]), pack), seed
        rules = {rule.id: {m.subject: m.value for m in rule.measurements} for rule in result.rules}
        whole = {space.id: space.whole for space in plan.spaces}
        trapped = {whole[position.space] for position in single_fires(plan).no_way_out}
        assert {space for space, travel in rules["travel"].items() if travel is None} == trapped, seed
        for space, travel in rules["travel"].items():
            assert travel is None or 0 <= rules["single-direction"][space].low <= travel.low, seed


def test_rule_with_nothing_to_measure_has_not_passed():
    result = assess(building("hall-outdoors", hall=CORRIDOR), load_pack("adb"))
    assert (result.rules[0].verdict, result.verdict) == ("not assessable", "not assessable")


@pytest.mark.parametrize("name", BUILT_IN)
def test_only_limits_read_in_the_regulation_claim_to_be_confirmed(name):
    pack = load_pack(name.upper())
    assert pack.name == name
    assert {rule.confirmed for rule in pack.rules} == {name == "iz-1971"}
    assert pack.left_out
    assert not any("memory" in rule.source for rule in pack.rules)


def own_pack(tmp_path, name="House", **rule):
    rule = {"id": "t", "title": "Travel", "clause": 4.10, "source": "Ours", "measure": "travel"} | rule
    path = tmp_path / "pack.json"
    path.write_text(
        json.dumps({"name": name, "title": "House", "rules": [{"limits": [{"limit": 3}]} | rule]})
    )
    return path


def test_own_pack_is_applied(tmp_path):
    (rule,) = assess(building("room-outdoors"), load_pack(own_pack(tmp_path, confirmed=True))).rules
    assert (rule.verdict, rule.confirmed, rule.governing.limit) == ("fail", True, "at most 3 m")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"measure": "travle"}, "measure"),
        ({"source": " "}, "source"),
        ({"limits": []}, "limits"),
        ({"limits": [{"limit": 3, "uses": ["ofice"]}]}, "'ofice' is not under `uses`"),
        ({"discount_widest": True}, "are for exit_capacity"),
        ({"measure": "exit_capacity"}, "needs up_to_people or mm_per_person"),
        ({"name": "IBC"}, "built-in"),
    ],
)
def test_faulty_pack_is_refused_with_its_cause(tmp_path, fault, cause):
    with pytest.raises(InputError, match=rf"pack\.json.*{cause}"):
        load_pack(own_pack(tmp_path, **fault))


def test_misspelt_default_use_is_refused():
    with pytest.raises(InputError, match="did you mean 'office'"):
        assess(building("room-outdoors"), load_pack("adb"), "ofice")


def verdicts(plan, pack, use="office"):
    return {rule.id: rule.verdict for rule in assess(plan, load_pack(pack), use).rules}


def tower(floors, stairs="ab", flight_m=1.2, people=40, door="", **storey):
    links, spaces = ["o0-outdoors:1.2w o0-outdoors:1.2w"], {}
    for n in range(floors):
        spaces[f"o{n}"] = {"floor": n, "load": people} | {key: value * n for key, value in storey.items()}
        for stair in stairs:
            spaces[f"{stair}{n}"] = STAIR | {"floor": n}
            if n:
                links.append(f"o{n}-{stair}{n}:1.2w{door} {stair}{n}-{stair}{n - 1}:stair:{flight_m}w")
    links += [f"{stair}0-outdoors:1.2w" for stair in stairs]
    return building(" ".join(links), **spaces)


@pytest.mark.parametrize("pack", BUILT_IN)
def test_hall_behind_narrow_doors_fails_though_the_final_exits_are_wide(pack):
    plan = building("hall-c:0.6w hall-c:0.6w c-outdoors:2.1w c-outdoors:2.1w", hall={"load": 400}, c=CORRIDOR)
    found = verdicts(plan, pack)
    assert (found["exit-width"], found["route-capacity"]) == ("fail", "fail")


def test_door_in_a_corridor_carries_everyone_behind_it():
    def found(people):
        rooms = {name: {"load": people} for name in "abc"}
        plan = building("a-x b-x c-x x-y:0.82w y-outdoors:3w", x=CORRIDOR, y=CORRIDOR, **rooms)
        return measured(plan, "route-capacity", "floor 0", "ibc")

    assert found(53).verdict == "pass"
    assert (found(54).verdict, found(54).measured, found(54).note) == ("fail", "161 people", "through x-y")


def test_people_are_shared_between_ways_before_any_is_called_too_narrow():
    plan = building("a-outdoors:1m:0.85w a-x:9m:0.85w x-outdoors:0.85w", a={"load": 220}, x=CORRIDOR)
    assert measured(plan, "route-capacity", "floor 0").verdict == "pass"


def test_final_exit_of_a_stair_carries_the_storey():
    plan = two_floors(room={"floor": 1, "load": 100})
    plan = replace(plan, links=tuple(replace(k, width_mm=760) if k.is_exit else k for k in plan.links))
    assert measured(plan, "route-capacity", "floor 1").note == "through a0-outdoors"


def test_room_counts_those_who_can_only_leave_through_it():
    plan = building("inner-outer outer-outdoors", inner={"load": 40}, outer={"load": 30})
    found = measured(plan, "room-exits", "outer")
    assert (found.verdict, found.note) == ("fail", "occupant load 70 people")


@pytest.mark.parametrize(
    ("pack", "people", "flight_m", "verdict"),
    [
        *((pack, 40, 0.4, "fail") for pack in BUILT_IN),
        ("ibc", 49, 0.914, "pass"),
        ("ibc", 49, 0.913, "fail"),
        ("ibc", 100, 1.117, "fail"),
        ("ibc", 100, 1.118, "pass"),
        ("iz-1971", 10, 0.4, "not assessable"),
    ],
)
def test_stair_has_a_least_width(pack, people, flight_m, verdict):
    assert verdicts(tower(2, flight_m=flight_m, people=people), pack)["stair-width"] == verdict


@pytest.mark.parametrize(
    ("floors", "flight_m", "people"),
    [(2, 0.85, 50), (4, 1.0, 230), (2, 1.1, 220), (11, 1.1, 580), (4, 1.2, 330)],
)
def test_stair_takes_what_table_3_2_gives_for_the_floors_that_it_serves(floors, flight_m, people):
    found = measured(tower(floors, flight_m=flight_m), "stair-capacity", "floor 1")
    assert (found.value, found.bound) == (Range(people, people), Range(*[40 * (floors - 1)] * 2))


@pytest.mark.parametrize("pack", BUILT_IN)
@pytest.mark.parametrize(("way", "storey_mm"), [(1, None), (1, 3_000), (-1, None)])
def test_ten_storeys_on_one_stair_fail(pack, way, storey_mm):
    plan = tower(10, "a", people=10)
    spaces = (
        replace(s, floor=way * s.floor, elevation_mm=storey_mm and storey_mm * s.floor) for s in plan.spaces
    )
    assert assess(replace(plan, spaces=tuple(spaces)), load_pack(pack), "office").verdict == "fail"
    assert assess(tower(10, people=10), load_pack(pack), "office").verdict == "pass"


@pytest.mark.parametrize(("storey_mm", "verdict"), [(2_750, "pass"), (2_751, "fail")])
def test_single_stair_serves_floors_up_to_eleven_metres(storey_mm, verdict):
    plan = tower(5, "a", elevation_mm=storey_mm)
    plan = replace(plan, spaces=tuple(replace(s, elevation_mm=s.floor * storey_mm) for s in plan.spaces))
    assert verdicts(plan, "adb")["single-stair"] == verdict


def test_storeys_of_no_stated_height_are_not_taken_to_be_low():
    found = [verdicts(tower(floors, "a"), "adb")["single-stair"] for floors in (3, 4, 5)]
    assert found == ["pass", "not assessable", "fail"]
    assert "`elevation_m`" in measured(tower(5, "a"), "single-stair", "floor 4").note


def test_tower_whose_floors_are_left_out_is_not_measured_as_one_storey():
    plan = tower(3, "a")
    with pytest.raises(InputError, match="every space is on one floor"):
        verdicts(replace(plan, spaces=tuple(replace(s, floor=0) for s in plan.spaces)), "adb")


@pytest.mark.parametrize(("pack", "limit"), [("adb", "at most 45 m"), ("ibc", "at most 91.44 m")])
def test_use_outside_the_pack_fails_past_the_most_lenient_limit(pack, limit):
    found = measured(building("room-outdoors:100m", room={"use": "hotel"}), "travel", "room", pack)
    assert (found.verdict, found.limit) == ("fail", limit)


def test_foyer_with_a_use_is_not_taken_to_be_empty():
    plan = building("foyer-outdoors", foyer={"kind": "lobby", "use": "assembly", "area_cm2": 6_000_000})
    found = measured(plan, "exit-capacity", "floor 0")
    assert (found.verdict, found.bound) == ("not assessable", Range(0, 1_200))


def test_stated_load_counts_in_a_space_marked_unoccupied():
    plan = building("hall-outdoors office-outdoors", hall={"load": 900, "unoccupied": True})
    assert verdicts(plan, "adb")["room-exits"] == "fail"


@pytest.mark.parametrize(
    ("floor", "people", "use", "verdict"),
    [
        (1, 29, "office", "pass"),
        (1, 30, "office", "fail"),
        (1, 15, "dining", "fail"),
        (2, 5, "office", "fail"),
    ],
)
def test_one_exit_serves_fewer_people_upstairs_and_none_higher(floor, people, use, verdict):
    found = measured(tower(floor + 1, "a", people=people), "storey-exits", f"floor {floor}", "ibc", use)
    assert found.verdict == verdict


def test_two_stairs_that_meet_in_one_are_one():
    up, mid = {"floor": 2}, {"floor": 1}
    plan = building(
        "top-a2 top-b2 a2-a1:stair b2-b1:stair a1-x b1-x x-c1 c1-c0:stair c0-outdoors",
        **{"top": up, "a2": STAIR | up, "b2": STAIR | up, "x": CORRIDOR | mid, "c0": STAIR},
        **dict.fromkeys(("a1", "b1", "c1"), STAIR | mid),
    )
    assert measured(plan, "storey-exits", "floor 2", "ibc").measured == "1 exit"


@pytest.mark.parametrize(("floors", "verdict"), [(2, "pass"), (3, "fail")])
def test_stairs_are_enclosed_above_two_storeys(floors, verdict):
    assert verdicts(tower(floors, door=":opening"), "iz-1971")["open-stairs"] == verdict
    assert verdicts(tower(floors), "iz-1971")["open-stairs"] == "not applicable"


def test_stair_behind_a_door_that_does_not_close_itself_is_not_protected():
    plan = tower(3)
    plan = replace(plan, links=tuple(replace(link, self_closing=False) for link in plan.links))
    assert verdicts(plan, "iz-1971")["open-stairs"] == "fail"


@pytest.mark.parametrize(("narrow_m", "verdict"), [(1.016, "pass"), (1.0, "fail")])
def test_losing_the_largest_exit_leaves_half_the_capacity(narrow_m, verdict):
    found = verdicts(building(f"hall-outdoors:3w hall-outdoors:{narrow_m}w", hall={"load": 400}), "ibc")
    assert (found["room-exit-lost"], found["storey-exit-lost"], found["route-capacity"]) == (
        verdict,
        verdict,
        "pass",
    )


def hall_with_doors(apart_m, sprinklered=False):
    corners = ((0, 0), (40_000, 0), (40_000, 30_000), (0, 30_000))
    plan = building("hall-outdoors hall-outdoors", sprinklered, hall={"load": 100, "footprint_mm": corners})
    links = (replace(link, position_mm=(n * apart_m * 1000, 0)) for n, link in enumerate(plan.links))
    return replace(plan, links=tuple(links))


@pytest.mark.parametrize(
    ("apart_m", "sprinklered", "verdict"),
    [(25, False, "pass"), (24, False, "fail"), (17, True, "pass"), (15, True, "fail")],
)
def test_exits_are_half_the_diagonal_apart_or_a_third_with_sprinklers(apart_m, sprinklered, verdict):
    assert verdicts(hall_with_doors(apart_m, sprinklered), "ibc")["exit-separation"] == verdict


def test_exits_without_positions_are_never_shown_to_be_apart():
    def verdict(length_m):
        links = f"hall-outdoors:{length_m}m " * 2
        return verdicts(building(links, hall={"load": 100, "area_cm2": 4_000_000}), "ibc")["exit-separation"]

    assert (verdict(20), verdict(4)) == ("not assessable", "fail")


def test_exits_are_over_45_degrees_apart():
    assert [verdicts(hall_with_doors(m), "iz-1971")["exit-angle"] for m in (40, 10)] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("length_m", "people", "verdict"), [(5, 60, "pass"), (8, 60, "fail"), (8, 20, "not applicable")]
)
def test_dead_end_is_limited_where_two_exits_are_needed(length_m, people, verdict):
    links = f"room-end end-hub:{length_m}m hub-outdoors hub-outdoors"
    plan = building(links, room={"load": people}, end=CORRIDOR, hub=CORRIDOR)
    assert verdicts(plan, "ibc")["dead-ends"] == verdict


@pytest.mark.parametrize(("width_m", "verdict"), [(0.8, "fail"), (0.9, "not assessable"), (1.1, "pass")])
def test_nominal_width_does_not_pass_as_a_clear_one(width_m, verdict):
    plan = building(f"room-outdoors:{width_m}w")
    plan = replace(plan, links=(replace(plan.links[0], nominal=True),))
    assert verdicts(plan, "ibc")["exit-width"] == verdict


def test_stated_load_cannot_lower_the_ibc_s_own():
    def load(pack, use, **stated):
        plan = building("hall-outdoors", hall={"area_cm2": 4_000_000} | stated)
        return measured(plan, "exit-capacity", "floor 0", pack, use).bound

    assert load("ibc", "dining", capacity=10) == Range(287, 287)
    assert load("ibc", "dining", load=300, capacity=10) == Range(300, 300)
    assert load("ibc", "assembly") == Range(287, 861)
    assert load("adb", "assembly") == Range(800, 800)


def test_one_unsprinklered_room_ends_the_allowance_for_sprinklers():
    plan = building("a-outdoors b-outdoors", sprinklered=True, b={"sprinklered": False})
    assert measured(plan, "travel", "a", "ibc").limit == "at most 60.96 m"


@pytest.mark.parametrize(
    ("people", "widths", "verdict"),
    [
        (100, [0.9, 0.9], "pass"),
        (101, [0.9, 0.9], "fail"),
        (200, [0.9, 0.9, 0.9], "pass"),
        (200, [1.2, 1.2], "pass"),
        (400, [1.2, 1.2], "pass"),
        (401, [1.2, 1.2], "fail"),
        (400, [1.2, 2.5], "fail"),
    ],
)
def test_iz_1971_sizes_a_ground_floor_hall_as_article_41_does(people, widths, verdict):
    found = verdicts(
        building(" ".join(f"hall-outdoors:{w}w" for w in widths), hall={"load": people}), "iz-1971"
    )
    assert ("fail" if "fail" in found.values() else "pass") == verdict


def test_space_in_parts_is_measured_once_at_its_worst():
    part = SMALL | {"part_of": "hall"}
    plan = building("far-near:10m near-outdoors:5m", far=part, near=part)
    (travel,) = (rule for rule in assess(plan, load_pack("adb"), "office").rules if rule.id == "travel")
    assert [(m.subject, m.measured) for m in travel.measurements] == [("hall", "15 to 16 m")]


def test_door_across_a_corridor_has_a_least_width_too():
    part = CORRIDOR | {"part_of": "hall"}
    plan = building("room-far far-near:0.6w near-outdoors", far=part, near=part)
    assert measured(plan, "exit-width", "far-near", "ibc").verdict == "fail"
