import math

import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from buildings import building_from_document, building_to_document
from buildings.geometry.parts import cut, without_columns
from buildings.geometry.walks import Walks
from buildings.ifc.words import kind_named
from examples.office.sketch import STOREY_M, Sketch
from tests.buildings.ifc.cases import bungalow, codes, exits, house, joins, link, named, space, walk_m


@pytest.mark.parametrize(
    "options",
    [
        {"unit": "foot"},
        {"unit": "mm", "schema": "IFC2X3"},
        {"schema": "IFC4X3"},
        {"turn_degrees": 31.7},
        {"turn_degrees": -128, "unit": "mm", "shift": (691_234.5, 5_336_789.1, 517.3)},
    ],
    ids=str,
)
def test_unit_schema_and_placement_change_nothing(imported, options):
    plain, other = (imported(house(**chosen)) for chosen in ({}, options))
    assert [(s.id, s.kind, s.floor, s.area_cm2, s.height_mm) for s in other.building.spaces] == [
        (s.id, s.kind, s.floor, s.area_cm2, s.height_mm) for s in plain.building.spaces
    ]
    assert joins(other) == joins(plain)
    for expected in plain.building.links:
        found = link(other, expected.id)
        assert (found.length_mm, found.width_mm) == pytest.approx(
            (expected.length_mm, expected.width_mm), abs=20
        )
    assert max(abs(c) for s in other.building.spaces for corner in s.footprint_mm for c in corner) < 200_000


def test_space_has_its_measures_and_survives_the_building_file(imported):
    result = imported(house())
    bed = space(result, "bed")
    assert (bed.name, bed.floor, bed.area_cm2) == ("Bedroom", 1, 58 * 78 * 100)
    assert (bed.elevation_mm, bed.height_mm) == (3200, 3000)
    assert set(bed.footprint_mm) == {(6100, 100), (11900, 100), (11900, 7900), (6100, 7900)}
    assert dict(result.building.floor_names) == {0: "Ground floor", 1: "First floor"}
    assert building_from_document(building_to_document(result.building)) == result.building


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *[
            (name, "lift")
            for name in ("Lift 2", "ELEVATOR", "Lastenaufzug", "Fahrstuhl", "Ascenseur", "Liftschacht")
        ],
        *[(name, "lift") for name in ("Personenlift", "Асансьор", "Асансьорна шахта", "Gaine d'ascenseur")],
        *[(name, "room") for name in ("Lift machine room", "Aufzugsmaschinenraum", "Machinerie ascenseur")],
        *[
            (name, "room")
            for name in ("Liftmachinekamer", "Машинно асансьор", "Lift motor room", "Forklift store")
        ],
        *[
            (name, "room")
            for name in ("Under stair cupboard", "Upstairs office", "Weightlifting", "Sporthal")
        ],
        *[
            (name, "lobby")
            for name in ("Lift lobby", "Aufzugsvorraum", "Palier ascenseur", "Lifthal", "Фоайе")
        ],
        *[(name, "stair") for name in ("Treppenhaus/Aufzug", "Cage d'escalier", "Trappenhuis", "Стълбище")],
        *[(name, "corridor") for name in ("Flur Keller Treppe", "Fluchtflur", "Dégagement", "Коридор")],
    ],
)
def test_name_gives_the_kind(name, kind):
    assert (kind_named(name) or "room") == kind


def test_lift_is_known_by_its_car_and_its_outer_door_is_no_exit(imported):
    sketch = bungalow()
    sketch.room("L", "Room", (12, 0, 14, 2))
    sketch.element(
        "IfcTransportElement", "Car", sketch.prism((12.3, 0.3, 13.7, 1.7), 0, 2.2)
    ).PredefinedType = "ELEVATOR"
    sketch.door((14, 1))
    result = imported(sketch)
    assert space(result, "L").kind == "lift"
    assert exits(result) == ["door hall outdoors"]


def test_duplicate_numbers_get_ids_that_do_not_depend_on_the_other_rooms(imported):
    def ids(count):
        sketch = Sketch()
        sketch.storey("Ground floor", 0)
        for index in range(count):
            sketch.room("1.10", "Office", (4 * index, 0, 4 * index + 4, 4))
        return {space.global_id: space.id for space in imported(sketch).building.spaces}

    two, three = ids(2), ids(3)
    assert two.items() < three.items()
    assert len(set(three.values())) == 3
    assert all(name.startswith("1.10-") for name in three.values())


def test_space_named_like_outdoors_or_a_link_takes_neither_id(imported):
    sketch = bungalow()
    named(sketch, "room").Name = "outdoors"
    sketch.room("exit_hall", "", (12, 0, 16, 8))
    result = imported(sketch)
    assert result.counts()["spaces"] == 3
    assert exits(result) == ["door hall outdoors"]


def test_each_building_in_a_file_has_its_own_ground_floor(imported):
    sketch = bungalow()
    sketch.building("Uphill")
    for name, level in (("Keller", 3.0), ("EG", 6.0)):
        sketch.storey(name, level)
        sketch.room(name, "Office", (30, 0, 36, 8))
        sketch.door((30, 2))
    result = imported(sketch)
    assert [(s.id, s.building, s.floor) for s in result.building.spaces] == [
        ("EG", "Uphill", 0),
        ("Keller", "Uphill", -1),
        ("hall", "Sketch", 0),
        ("room", "Sketch", 0),
    ]
    assert exits(result) == ["door EG outdoors", "door hall outdoors"]


@pytest.mark.parametrize(
    ("storeys", "ground", "assumed"),
    [
        ({"Level 1": -3.2, "Level 2": 0, "Level 3": 3.2}, "Level 2", False),
        ({"Basement": 0, "Ground floor": 3.2}, "Ground floor", False),
        ({"-1": 310, "00": 313.2, "01": 316.4}, "00", False),
        ({"Sous-sol": 310, "A": 313.2, "B": 316.4}, "A", True),
    ],
)
def test_only_the_ground_floor_has_exits(imported, storeys, ground, assumed):
    sketch = Sketch()
    for name, level in storeys.items():
        sketch.storey(name, level)
        sketch.room("here" if name == ground else f"at{level}", "Office", (0, 0, 6, 6))
        sketch.door((0, 2), external=True)
    result = imported(sketch)
    assert exits(result) == ["door here outdoors"]
    assert ("ground-assumed" in codes(result)) == assumed


def test_model_with_spaces_only_upstairs_has_no_exit(imported):
    sketch = Sketch()
    sketch.storey("Ground floor", 0)
    sketch.storey("First floor", STOREY_M)
    sketch.room("flat", "Flat", (0, 0, 6, 6))
    sketch.door((0, 2), external=True)
    assert "no-exit" in codes(imported(sketch))


def test_area_drawn_over_rooms_is_no_short_cut(imported):
    sketch = bungalow()
    sketch.space("flat", "Flat 1", (-0.1, -0.1, 12.1, 8.1))
    result = imported(sketch)
    assert joins(result) == ["door hall outdoors"]
    assert space(result, "flat").excluded


def test_room_drawn_inside_another_is_reached_by_its_door(imported):
    sketch = bungalow()
    sketch.room("booth", "Booth", (8, 3, 10, 5))
    sketch.door((8, 4))
    assert "door booth room" in joins(imported(sketch))


def test_room_beside_one_exit_is_not_as_far_from_it_as_from_the_other(imported):
    sketch = Sketch(turn_degrees=20)
    sketch.storey("Ground floor", 0)
    sketch.room("corridor", "Corridor", [(0, 0), (40, 0), (40, 30), (38, 30), (38, 2), (0, 2)])
    for name, shape, door in (
        ("near", (0, -4, 4, 0), (2, 0)),
        ("west", (-4, 0, 0, 2), (0, 1)),
        ("north", (38, 30, 40, 34), (39, 30)),
    ):
        sketch.room(name, "Office", shape)
        sketch.door(door)
    result = imported(sketch)
    # By ruler: 2 + 2.2 + 2, and 2 + 36.1 + 28 + 2.
    assert 6.2 <= walk_m(result, "near", "west") <= 9
    assert 68 <= walk_m(result, "near", "north") <= 71.5
    parts = [s for s in result.building.spaces if s.part_of == "corridor"]
    assert sum(part.area_cm2 for part in parts) / 10_000 == pytest.approx(1.8 * (39.8 + 28), rel=0.005)
    assert result.counts()["spaces"] == 4


def test_walk_goes_round_a_corner_not_through_it():
    walks = Walks(shapely.Polygon([(0, 0), (10, 0), (10, 10), (8, 10), (8, 2), (0, 2)]))
    assert walks.length((1, 1), (9, 9)) == pytest.approx(2 * math.hypot(7, 1))


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 20), st.integers(0, 20), st.integers(1, 25), st.integers(1, 4), st.booleans()
        ),
        min_size=1,
        max_size=6,
    ),
    st.integers(0, 89),
)
def test_parts_cover_the_room_once_and_have_no_holes(strips, turn):
    boxes = [shapely.box(x, y, x + (a if flat else b), y + (b if flat else a)) for x, y, a, b, flat in strips]
    plan = max(shapely.get_parts(shapely.union_all(boxes)), key=lambda piece: piece.area)
    plan = shapely.affinity.rotate(without_columns(plan), turn)
    parts = cut(plan, 6)
    assert sum(part.area for part in parts) == pytest.approx(plan.area, rel=0.01)
    assert shapely.union_all(parts).symmetric_difference(plan).area < 0.01 * plan.area
    assert not any(part.interiors for part in parts)


def test_space_exported_as_a_flat_outline_keeps_its_doors(imported):
    sketch = house(unit="mm")
    shape = named(sketch, "room").Representation.Representations[0]
    shape.Items = [shape.Items[0].SweptArea.OuterCurve]
    shape.RepresentationIdentifier, shape.RepresentationType = "FootPrint", "Curve2D"
    result = imported(sketch)
    assert joins(result) == joins(imported(house()))
    assert space(result, "room").area_cm2 == 58 * 78 * 100
