import random
import re
from dataclasses import replace

import pytest

from buildings.instructions import Instructor, SignInstruction, load_words
from buildings.instructions.words import ENGLISH_FILE
from safecore import (
    Building,
    InputError,
    Link,
    Observation,
    Occupant,
    Position,
    Reading,
    Sensor,
    Sign,
    Space,
    start,
    step,
    untracked_positions,
)


def square(x, y):
    return ((x, y), (x + 4000, y), (x + 4000, y + 4000), (x, y + 4000))


def three_floors():
    spaces, links = [], []
    for n in range(3):
        spaces += [
            Space(f"{n}-hall/1", "corridor", n, name="Hall", part_of=f"{n}-hall", footprint_mm=square(0, 0)),
            Space(f"{n}-hall/2", "corridor", n, name="Hall", part_of=f"{n}-hall"),
            Space(f"W{n}", "stair", n, name="West stair"),
            Space(f"C{n}", "stair", n, name="Centre stair"),
            Space(f"{n}01", floor=n, name="Office"),
            Space(f"{n}02", floor=n, name="Office", refuge=True),
        ]
        links += [
            Link(f"seam{n}", f"{n}-hall/1", f"{n}-hall/2", "opening"),
            Link(f"w{n}", f"{n}-hall/1", f"W{n}", position_mm=(0, 2000)),
            Link(f"c{n}", f"{n}-hall/2", f"C{n}"),
            Link(f"a{n}", f"{n}01", f"{n}-hall/1"),
            Link(f"b{n}", f"{n}02", f"{n}-hall/2"),
        ]
        links += [Link(f"{s}-flight{n}", f"{s}{n}", f"{s}{n - 1}", "stair") for s in "WC" if n]
    links += [Link("x1", "W0", "outdoors", name="Door"), Link("x2", "C0", "outdoors", name="Main entrance")]
    links += [Link("x3", "001", "outdoors", name="Door", locked=True)]
    return Building("House", tuple(spaces), tuple(links), floor_names=((1, "First floor"),))


HOUSE = three_floors()


def decide(space, *smoke, fire=(), building=HOUSE, step_free=False):
    readings = [Reading(0, Sensor(place, "smoke", (place,)), 300_000) for place in smoke]
    readings += [Reading(0, Sensor(place, "temperature", (place,)), 400_000_000) for place in fire]
    people = [Position(Occupant("P", step_free), space)]
    state, outcome = step(start(building), Observation(0, readings, people))
    return outcome.decisions[0], state.conditions


def said(space, *smoke, building=HOUSE, words=None):
    decision, conditions = decide(space, *smoke, building=building)
    decision = replace(decision, plan=replace(decision.plan, threatened=()))
    return Instructor(building, words).decision(decision, conditions)


def test_a_route_names_its_stair_and_exit_and_the_stair_that_is_lost():
    assert said("201", "W1") == "Leave by the centre stair to the main entrance. Do not use the west stair."


def test_standby_advice_does_not_tell_anyone_to_leave_now():
    assert said("201") == "No alarm. In a fire: Leave by the west stair to the exit."


def test_a_stair_that_the_route_uses_is_never_forbidden():
    assert "Do not use the west stair" not in said("101", "W2", "C1")


def test_a_change_of_stair_names_the_floor():
    assert said("201", "W0", "C2").startswith(
        "Leave by the west stair as far as the first floor, then the centre stair to the main entrance."
    )


def test_someone_caught_in_smoke_is_told_to_get_out_first():
    assert said("2-hall/2", "2-hall").startswith("Get out of the hall now, into the centre stair. Leave by")


def test_shelter_says_where_to_wait_and_no_shelter_does_not_say_to_wait():
    stairs = "the centre stair and the west stair"
    assert Instructor(HOUSE).decision(*decide("202", fire=("W2", "C2"))) == (
        f"There is no safe way out. Fire was sensed at {stairs}. "
        "Stay in Office 202, shut the doors and wait for rescue."
    )
    assert Instructor(HOUSE).decision(*decide("201", "W2", "C2")) == (
        f"No route is confirmed clear. Smoke was sensed at {stairs}. "
        "Follow the fixed exit signs and your own eyes."
    )


def test_a_wheelchair_user_is_not_told_of_a_hazard_that_is_not_there():
    text = Instructor(HOUSE).decision(*decide("201", step_free=True))
    assert "There is no step-free way out." in text
    assert "Go to Office 202, shut the doors and wait there for rescue." in text
    assert "sensed" not in text


def test_one_instructor_follows_the_hazards():
    instructor = Instructor(HOUSE)
    texts = [instructor.decision(*decide("202", *smoke)) for smoke in (["101"], ["W0"], ["101"])]
    assert ["Do not use" in text for text in texts] == [False, True, False]


def test_signs_point_where_the_plan_has_positions():
    sign = Instructor(HOUSE).sign
    assert sign(Sign("2-hall/1", "w2", "W2")) == SignInstruction("Go to the west stair.", 270)
    assert sign(Sign("2-hall/2", "seam2", "2-hall/1")) == SignInstruction("Go on through the hall.")
    assert sign(Sign("W2", "W-flight2", "W1")) == SignInstruction("Go down the west stair.", None, "down")
    assert sign(Sign("C0", "x2", "outdoors")).text == "Leave by the main entrance."
    assert sign(Sign("201", None, None)).text == "No way out from here is confirmed clear."


def test_a_name_is_never_read_as_a_template():
    links = tuple(replace(link, name="{exit}\n<b>") if link.id == "x2" else link for link in HOUSE.links)
    assert "to the {exit} <b>." in said("202", "101", building=replace(HOUSE, links=links))


def test_the_english_file_reads_the_same_as_a_sites_own():
    assert load_words(ENGLISH_FILE) == load_words()


def test_a_translation_is_used_throughout(tmp_path):
    text = ENGLISH_FILE.read_text().replace('"en"', "de")
    text = text.replace("Leave by {way} to {exit}.", "Zu {exit} über {way}.").replace(
        "the {lower_name}", "{name}"
    )
    (tmp_path / "de.yaml").write_text(text, encoding="utf-16")
    assert said("202", "101", words=load_words(tmp_path / "de.yaml")) == "Zu Main entrance über Centre stair."


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('leav: "Go {exit}"', "line 1: leav: unknown key; did you mean 'leave'"),
        ('leave: "Go."', "{exit} must be in the text once"),
        ('leave: "Go {exit.__class__}"', "is not a field here; this text takes {exit}"),
        ('leave: "Go {exit:>999999}"', "is not a field here"),
        ('leave: "Go {exit"', "a brace has no partner"),
        ("leave: {exit}", "expected text in quotes"),
        ('leave: "Go\\e[2J {exit}"', "no control characters"),
        ('language: de\nleave: "Zu {exit}"', "a translation needs every key.*add leave_by_way"),
        ("- leave", "expected keys with text"),
    ],
)
def test_a_faulty_template_is_refused_with_its_place_and_cause(tmp_path, text, cause):
    (tmp_path / "words.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_words(tmp_path / "words.yaml")


def test_names_from_a_modelling_tool_become_names_that_people_know():
    spaces = [
        replace(s, name=f"Centre stair - {'GFS'[s.floor]}") if s.id[0] == "C" else s for s in HOUSE.spaces
    ]
    links = [
        replace(link, name="Single-Flush:900 x 2100:4711") if link.id == "x2" else link
        for link in HOUSE.links
    ]
    text = said("202", "101", building=replace(HOUSE, spaces=tuple(spaces), links=tuple(links)))
    assert text.startswith("Leave by the centre stair to the exit.")


def cottage(stair="", hall="", door="", *other_doors):
    spaces = (
        Space("bed", floor=1),
        Space("s1", "stair", 1, name=stair),
        Space("s0", "stair", name=stair),
        Space("3vB2YO$MX4xv5uCqZZG05x", "corridor", name=hall),
    )
    links = (
        Link("a", "bed", "s1"),
        Link("b", "s1", "s0", "stair"),
        Link("c", "s0", spaces[3].id),
        Link("x", spaces[3].id, "outdoors", name=door, length_mm=100),
        *(Link(name, spaces[3].id, "outdoors") for name in other_doors),
    )
    return Building("Cottage", spaces, links, floor_names=((0, "Ground"),))


@pytest.mark.parametrize(
    "name",
    [
        "",
        "Assembled Stair:Stair:318842",
        "Doors_IntSgl : Type 1",
        "Flush 810x2110mm",
        "0K7w7JN4X3VvkXqWJ0$Zb1",
        "ST-02_B1",
        "Tür-019",
    ],
)
def test_a_plain_word_stands_for_a_tools_text_or_a_code(name):
    assert said("bed", building=cottage(name, "Room", name)).endswith(": Leave by the stair to the exit.")


@pytest.mark.parametrize("name", ["Exit 3: North", "E1", "Exit-3", "Gate B"])
def test_a_name_that_could_be_on_a_sign_is_kept(name):
    assert said("bed", building=cottage(door=name)).endswith(f"to {name}.")


def test_an_exits_id_is_said_only_if_another_exit_of_its_space_is_lost():
    building = cottage("", "Hall", "", "y")
    assert said("s0", building=building).endswith("Leave by the exit from the hall.")
    assert said("s0", "y", building=building) == (
        "Leave by the exit from the hall (x). Do not use the exit from the hall (y)."
    )


def test_a_floor_called_ground_is_the_ground_floor():
    text = said("bed", "3vB2YO$MX4xv5uCqZZG05x", building=cottage())
    assert "Smoke was sensed at the corridor on the ground floor." in text


def test_two_stairs_with_no_names_are_still_told_apart():
    spaces = tuple(
        replace(s, name=f"Stair:Stair:471{s.floor}") if s.kind == "stair" else s for s in HOUSE.spaces
    )
    assert said("201", "W1", building=replace(HOUSE, spaces=spaces)) == (
        "Leave by stair C2 to the main entrance. Do not use stair W2."
    )


def test_a_stair_that_is_open_to_a_hall_is_named_too():
    open_stair = Link("open", "1-hall/1", "0-hall/2", "stair", length_mm=100)
    building = replace(HOUSE, links=(*HOUSE.links, open_stair))
    assert said("101", "W1", "C1", building=building).startswith("Leave by the stair from the hall to ")
    assert said("101", "open", building=building).endswith("Do not use the stair from the hall.")


@pytest.mark.parametrize("seed", range(20))
def test_no_instruction_names_a_part_or_forbids_what_it_recommends(seed):
    rng = random.Random(seed)
    places = sorted({space.whole for space in HOUSE.spaces} | {link.id for link in HOUSE.links})
    readings = [Reading(0, Sensor(p, "smoke", (p,)), 300_000) for p in rng.sample(places, 4)]
    state, outcome = step(start(HOUSE), Observation(0, readings, untracked_positions(HOUSE)))
    said = Instructor(HOUSE).cycle(outcome, state.conditions)
    for text in (*said.decisions, *(sign.text for sign in said.signs)):
        assert "/" not in text
        if found := re.search(r"Leave by (.*?)\. Do not use (.*?)\.", text):
            assert not set(re.split(", | or ", found[2])) & set(
                re.split(", then | to | as far as | upwards", found[1])
            )
