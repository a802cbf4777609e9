import math
from pathlib import Path

import networkx
import pytest

from buildings import load_building
from buildings.documents.building_file import save_building
from safecore import InputError

SCHOOL = Path(__file__).parents[2] / "examples" / "school" / "school.yaml"
TEXT = """\
spaces:
  - {id: room, rectangle: [0, 0, 6, 4]}
  - {id: hall, kind: stair, footprint: [[6, 0], [10, 0], [10, 4], [6, 4]]}
links:
  - {id: d, from: room, to: hall, width_m: 0.9, position: [6, 1]}
  - {id: out, from: hall, to: outdoors, width_m: 1, position: [10, 1]}
"""


@pytest.fixture
def read(tmp_path):
    def load(text):
        (tmp_path / "b.yaml").write_text(text)
        return load_building(tmp_path / "b.yaml")

    return load


def test_areas_and_lengths_follow_from_outlines_and_stated_ones_stand(read):
    building = read(TEXT)
    assert [space.area_cm2 for space in building.spaces] == [240_000, 160_000]
    assert [link.length_mm for link in building.links] == [round(math.hypot(3, 1) + 2, 2) * 1000, 2000]
    stated = read(
        TEXT.replace("id: room,", "id: room, area_m2: 20,").replace("id: d,", "id: d, length_m: 9,")
    )
    assert (stated.spaces[0].area_cm2, stated.links[0].length_mm) == (200_000, 9000)
    assert read(TEXT.replace(", position: [6, 1]", "")).links[0].position_mm == (6000, 2000)


def test_room_inside_another_is_taken_out_of_it_and_walked_round(read):
    building = read(TEXT.replace("links:", "  - {id: core, rectangle: [2, 1, 4, 3]}\nlinks:"))
    assert sum(space.area_cm2 for space in building.spaces if space.whole == "room") == pytest.approx(
        200_000, rel=0.01
    )


def test_room_by_the_exit_does_not_walk_to_the_middle_of_a_long_corridor(tmp_path):
    school = load_building(SCHOOL)
    graph = networkx.Graph((k.source, k.target, {"weight": k.length_mm}) for k in school.links)
    assert 10_000 < networkx.dijkstra_path_length(graph, "A", "outdoors") < 14_000
    assert sum(space.load or 0 for space in school.spaces) == 240
    save_building(school, tmp_path / "saved.json")
    assert load_building(tmp_path / "saved.json") == school


def test_parts_of_a_corridor_meet_on_its_centre_line(read):
    building = read(
        "spaces: [{id: c, kind: corridor, rectangle: [0, 0, 12, 2]}]\n"
        "links: [{id: out, from: c, to: outdoors, width_m: 1, position: [0, 1]},\n"
        "  {id: back, from: c, to: outdoors, width_m: 1, position: [12, 1]}]"
    )
    assert building.links[2].position_mm == pytest.approx((6000, 1000), abs=2)


def test_repeated_floor_copies_doors_and_stairs_but_no_exit(read):
    stair = "  - {id: up, from: hall, to: hall@1, kind: stair, width_m: 1}\n"
    extra = "  - {id: extra, from: room@2, to: hall@2, width_m: 1}\n"
    building = read(f"floor_height_m: 4\nrepeat: [{{floor: 0, copies: [1, 2, 3]}}]\n{TEXT}{stair}{extra}")
    links = {link.id: link for link in building.links}
    assert links.keys() == {"d", "d@1", "d@2", "d@3", "out", "up", "up@1", "up@2", "extra"}
    assert (links["up@2"].source, links["up@2"].target) == ("hall@2", "hall@3")
    assert 2.2 * 4000 < links["up@2"].length_mm < 14_000
    assert {space.id: space.floor for space in building.spaces}["room@3"] == 3


def test_floor_with_no_outlines_repeats_too(read):
    building = read("repeat: [{floor: 1, copies: [2]}]\nspaces: [{id: 101, floor: 1, area_m2: 9}]\nlinks: []")
    assert [(space.id, space.floor, space.area_cm2) for space in building.spaces][1] == ("101@2", 2, 90_000)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[6, 1]", "[3, 1]", r"line 5: links\['d'\].position: this is 1.0 m from the walls of 'room'"),
        ("[0, 0, 6, 4]", "[0, 0, 8, 4]", "line 3: .* overlaps that of 'room'"),
        ("[0, 0, 6, 4]", "[6, 0, 6, 4]", "line 2: .*two corners, not a corner and a size"),
        ("[0, 0, 6, 4]", "[0, 0, 6000, 4000]", "line 2: .*give metres"),
        ("[10, 0], [10, 4]", "[10, 4], [10, 0]", "line 3: .*crosses itself"),
        (", rectangle: [0, 0, 6, 4]", "", "line 2: .*'area_m2' is missing"),
        ("rectangle: [0, 0, 6, 4]", "area_m2: 9", "line 5: .*give 'room' an outline"),
        (", position: [10, 1]", "", "line 6: .*the exit's 'position'"),
        ("id: room,", "id: room, floor: 1,", "line 5: .*different floors"),
        ("spaces:", "repeat: [{floor: 2, copies: [3]}]\nspaces:", "line 1: .*no space is listed on floor 2"),
        (
            "spaces:",
            "repeat: [{floor: 0, copies: [0, 1]}]\nspaces:",
            "line 1: .*floor 0 would get 'room' twice",
        ),
        ("[10, 1]", "[6, 2]", "line 6: .*another space or a closed yard lies beyond this exit"),
        ("width_m: 0.9", "width_m: 9", "line 5: .*share only 4.0 m of wall"),
        ("width_m: 1,", "width_m: 12,", "line 6: .*only 8.0 m; give metres"),
        ("to: hall,", "to: hall@1,", "line 5: .*'hall@1' is not a space"),
    ],
)
def test_slip_is_refused_with_its_line_and_cause(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(TEXT.replace(old, new))


@pytest.mark.parametrize("outline", ["[0, 0, 4, 4]", "[2, 4, 6, 8]"], ids=["apart", "at a corner"])
def test_door_needs_a_wall_that_both_spaces_share(read, outline):
    with pytest.raises(InputError, match="share no wall"):
        read(TEXT.replace("[0, 0, 6, 4]", outline).replace(", position: [6, 1]", ""))


def test_position_at_a_corner_makes_no_shared_wall(read):
    with pytest.raises(InputError, match="share no wall"):
        read(TEXT.replace("[0, 0, 6, 4]", "[2, 4, 6, 8]").replace("[6, 1]", "[6, 4]"))


def test_opening_may_fill_a_thick_wall(read):
    text = TEXT.replace("[0, 0, 6, 4]", "[0, 0, 5.5, 4]").replace("width_m: 0.9", "width_m: 4")
    assert read(text).links[0].width_mm == 4000


def test_exit_into_a_closed_yard_is_refused_and_one_into_an_open_yard_stands(read):
    def with_wing(south):
        wing = f"[[10, {south}], [20, {south}], [20, 4], [10, 4], [10, 3], [18, 3], [18, 0.5], [10, 0.5]]"
        return TEXT.replace("links:", f"  - {{id: wing, footprint: {wing}}}\nlinks:").replace(
            "[10, 1]}", "[10, 2]}"
        )

    with pytest.raises(InputError, match="closed yard"):
        read(with_wing(-1))
    assert (
        read(with_wing(-1).replace("[10, -1]", "[13, -1]").replace("[10, 0.5]", "[13, 0.5]")).links[1].is_exit
    )


def test_floors_drawn_side_by_side_are_not_joined_by_a_long_stair(read):
    text = TEXT.replace("links:", "  - {id: top, floor: 1, rectangle: [46, 0, 50, 4]}\nlinks:")
    with pytest.raises(InputError, match=r"line 8: .*36 m apart in plan"):
        read(text + "  - {id: up, from: hall, to: top, kind: stair, width_m: 1}")


def test_repeats_past_the_limit_are_refused(read):
    spaces = ", ".join(f"{{id: r{n}, area_m2: 9}}" for n in range(30))
    with pytest.raises(InputError, match="over 200,000 spaces and links"):
        read(f"repeat: [{{floor: 0, copies: {list(range(1, 9000))}}}]\nspaces: [{spaces}]\nlinks: []")


def test_check_draws_a_building_with_no_outlines_and_spares_other_files(safecore, tmp_path):
    (tmp_path / "b.yaml").write_text(
        "spaces: [{id: a, area_m2: 9}, {id: b, area_m2: 9, floor: 1}]\nlinks: []"
    )
    assert safecore("check", "b.yaml", "--plans", "plans").returncode == 1
    assert "No way out of b." in (tmp_path / "plans" / "floor_1.svg").read_text()
    (tmp_path / "plans" / "floor_0.svg").write_text("<svg>mine</svg>")
    assert safecore("check", "b.yaml", "--plans", "plans").returncode == 2
    assert (tmp_path / "plans" / "floor_0.svg").read_text() == "<svg>mine</svg>"
