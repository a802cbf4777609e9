import pytest
from ifcopenshell import ifcopenshell_wrapper

from buildings.ifc.operation import ACTIONS
from buildings.ifc.properties import rating_minutes
from tests.buildings.ifc.cases import bungalow, codes, exits, joins, link, named, typed

ENUMERATIONS = {
    "IFC2X3": ["IfcDoorStyleOperationEnum", "IfcDoorPanelOperationEnum"],
    "IFC4": [
        "IfcDoorTypeEnum",
        "IfcDoorStyleOperationEnum",
        "IfcDoorTypeOperationEnum",
        "IfcDoorPanelOperationEnum",
    ],
    "IFC4X3_ADD2": ["IfcDoorTypeEnum", "IfcDoorTypeOperationEnum", "IfcDoorPanelOperationEnum"],
}


def with_back_door(width=1.6, name="Door", **options):
    sketch = bungalow(**options)
    sketch.door((6, 2))
    return sketch, sketch.door((12, 4), width, name=name)


def panel(sketch, operation, share):
    return sketch.relate(
        "IfcDoorPanelProperties", PanelOperation=operation, PanelWidth=share, PanelPosition="LEFT"
    )


@pytest.mark.parametrize("schema", ENUMERATIONS)
def test_every_value_of_the_schemas_is_decided(schema):
    declared = ifcopenshell_wrapper.schema_by_name(schema).declaration_by_name
    assert {
        value for name in ENUMERATIONS[schema] for value in declared(name).enumeration_items()
    } <= ACTIONS.keys()


@pytest.mark.parametrize("on_type", [False, True])
@pytest.mark.parametrize(
    ("key", "value", "code"),
    [
        ("PredefinedType", "TURNSTILE", "barrier"),
        ("PredefinedType", "BOOM_BARRIER", "barrier"),
        ("OperationType", "REVOLVING_VERTICAL", "barrier"),
        ("OperationType", "LIFTING_HORIZONTAL", "vehicle-door"),
        ("OperationType", "DOUBLE_DOOR_LIFTING_VERTICAL", "vehicle-door"),
        ("Name", "Drehkreuz", "barrier"),
        ("Name", "Roller shutter", "vehicle-door"),
        ("Name", "Door, bricked up", "doubtful-door"),
        ("Name", "Elevator door", "doubtful-exit"),
    ],
)
def test_what_nobody_escapes_through_is_no_exit(imported, key, value, code, on_type):
    sketch, door = with_back_door(schema="IFC4X3")
    setattr(typed(sketch, door, "IfcDoorType") if on_type else door, key, value)
    result = imported(sketch)
    assert (exits(result), codes(result)) == (["door hall outdoors"], [code])


@pytest.mark.parametrize(
    "name", ["Lift & slide door", "Smoke barrier door", "Lift lobby door", "Elevator machine room door"]
)
def test_ordinary_door_is_not_taken_for_a_barrier_or_a_lifts(imported, name):
    assert len(exits(imported(with_back_door(name=name)[0]))) == 2


@pytest.mark.parametrize(
    ("name", "kept"), [("Garden door", True), ("M_Single-Flush:0915 x 2134mm:204034", False)]
)
def test_catalogue_name_is_not_what_people_call_a_door(imported, name, kept):
    assert link(imported(with_back_door(name=name)[0]), "exit_room").name == name * kept


@pytest.mark.parametrize(
    ("group", "key", "value", "count"),
    [
        ("Pset_DoorCommon", "Status", ["DEMOLISH"], 1),
        ("Phasing", "Phase Demolished", "New Construction", 1),
        ("Phasing", "Phase Demolished", "None", 2),
        ("AC_Pset_RenovationAndPhasing", "Renovation Status", "To Be Demolished", 1),
        ("AC_Pset_RenovationAndPhasing", "Renovation Status", "Existing", 2),
    ],
)
def test_door_marked_for_demolition_is_left_out(imported, group, key, value, count):
    sketch, door = with_back_door()
    sketch.properties(door, group, **{key: value})
    assert len(exits(imported(sketch))) == count


@pytest.mark.parametrize(
    ("drum", "stated", "width_mm"), [(3, 0, 900), (1.6, 0, 800), (3, 2.9, 900), (3, 1.2, 1200)]
)
def test_revolving_door_counts_for_one_side_of_its_drum(imported, drum, stated, width_mm):
    sketch, door = with_back_door(drum, "Porte tournante")
    sketch.properties(door, "Dimensions", ClearWidth=float(stated))
    result = imported(sketch)
    found = link(result, "exit_room")
    assert (found.width_mm, found.nominal, codes(result)) == (width_mm, stated != 1.2, ["revolving-door"])


@pytest.mark.parametrize(("column", "linked"), [((5.5, 1.4, 5.9, 2.6), False), ((5.5, 1, 5.9, 1.6), True)])
def test_column_against_a_door_shuts_it_and_one_at_its_jamb_does_not(imported, column, linked):
    sketch, _ = with_back_door()
    sketch.element("IfcColumn", "C1", sketch.prism(column, 0, 3))
    result = imported(sketch)
    assert ("door hall room" in joins(result), codes(result)) == (linked, [] if linked else ["doubtful-door"])


def test_fixed_leaf_of_unknown_size_counts_for_half_until_it_is_measured(imported):
    sketch, door = with_back_door()
    door.OperationType = "SWING_FIXED_LEFT"
    result = imported(sketch)
    assert (link(result, "exit_room").width_mm, codes(result)) == (800, ["fixed-leaf"])
    result = imported(sketch, "widths_m: {exit_room: 1.05}")
    assert (link(result, "exit_room").width_mm, link(result, "exit_room").nominal, codes(result)) == (
        1050,
        False,
        [],
    )


def test_fixed_panel_is_taken_off_the_width(imported):
    sketch, door = with_back_door()
    panels = [panel(sketch, "SWINGING", 0.625), panel(sketch, "FIXEDPANEL", 0.375)]
    typed(sketch, door, "IfcDoorType", HasPropertySets=panels)
    result = imported(sketch)
    assert (link(result, "exit_room").width_mm, codes(result)) == (1000, [])


def test_door_that_is_all_fixed_is_left_out(imported):
    sketch, door = with_back_door()
    typed(sketch, door, "IfcDoorType", HasPropertySets=[panel(sketch, "FIXEDPANEL", 1.0)])
    result = imported(sketch)
    assert (exits(result), codes(result)) == (["door hall outdoors"], ["doubtful-door"])


def test_lining_and_panels_of_ifc4x3_are_property_sets(imported):
    sketch, door = with_back_door(schema="IFC4X3", unit="mm")
    kind = typed(sketch, door, "IfcDoorType")
    sketch.properties(kind, "Pset_DoorLiningProperties", LiningThickness=50.0)
    assert link(imported(sketch), "exit_room").width_mm == 1500
    door.OperationType = "SWING_FIXED_RIGHT"
    sketch.properties(kind, "Pset_DoorPanelProperties", PanelOperation=["SWINGING"], PanelWidth=0.6)
    found = link(imported(sketch), "exit_room")
    assert (found.width_mm, found.nominal) == (900, True)


@pytest.mark.parametrize(
    ("name", "kind", "value", "width_mm"),
    [
        ("Clear Width", "IfcLengthMeasure", 1420.0, 1420),
        ("Durchgangslichte Breite", "IfcReal", 1.42, 1420),
        ("ClearWidth", "IfcLabel", "1420", 1420),
        ("Clear Width", "IfcText", "142 cm", 1420),
        ("Clear Width", "IfcText", "1,42", 1420),
        ("Clear Width", "IfcText", "4' - 8\"", 1420),
        ("Clear Width", "IfcLengthMeasure", 0.0, 1600),
        ("Clear Width", "IfcLengthMeasure", 1900.0, 1600),
        ("Clear Width Required", "IfcLengthMeasure", 850.0, 1600),
    ],
)
def test_clear_width_is_read_from_an_exporters_own_set(imported, name, kind, value, width_mm):
    sketch, door = with_back_door(unit="mm")
    sketch.properties(
        typed(sketch, door, "IfcDoorType"), "Dimensions", **{name: sketch.file.create_entity(kind, value)}
    )
    found = link(imported(sketch), "exit_room")
    assert (found.width_mm, found.nominal) == (width_mm, width_mm == 1600)


def test_fire_properties_come_from_the_door_before_its_type(imported):
    sketch, door = with_back_door()
    sketch.properties(
        typed(sketch, door, "IfcDoorType"), "Pset_DoorCommon", FireRating="EI 60", SelfClosing=True
    )
    sketch.properties(door, "Pset_DoorCommon", SelfClosing=False, FireExit=True)
    result = imported(sketch)
    back, front = link(result, "exit_room"), link(result, "exit_hall")
    assert (back.fire_rating_min, back.self_closing, back.fire_exit) == (60, False, True)
    assert (front.fire_rating_min, front.self_closing, front.fire_exit) == (None, None, None)


@pytest.mark.parametrize(
    ("minutes", "ratings"),
    [
        (
            30,
            [
                "30",
                "EI30",
                "EI2 30-C5 Sa",
                "EI230-C",
                "T30-RS",
                "FD30S",
                "-/60/30",
                "30.0",
                "1/2 hour",
                "E60/EI30",
            ],
        ),
        (45, ["45 MIN", "3/4 HR", "0.75h"]),
        (90, ["1.5 hr", "1,5 h", "1 1/2 HR", "1-1/2 Hour", "F90"]),
        (120, ["EI120", "EI 120", "2HR", "2-hour"]),
        (0, ["0", "NR", "Non-rated"]),
        (None, ["", "Fire Rating", "RS", "1", "Type 300", "EN 1634"]),
    ],
)
def test_ratings_as_people_write_them(minutes, ratings):
    assert list(map(rating_minutes, ratings)) == [minutes] * len(ratings)


def test_opening_in_one_layer_of_a_wall_names_the_other_and_can_be_confirmed(imported):
    sketch = bungalow()
    door = sketch.door((6, 2))
    named(sketch, "room").Representation.Representations[0].Items = [
        sketch.prism((6.4, 0.1, 11.9, 7.9), 0, 3)
    ]
    sketch.wall((6.25, 0), (6.25, 8), thickness=0.3).Name = "Lining"
    result = imported(sketch)
    assert joins(result) == ["door hall outdoors"]
    assert any("the wall 'Lining'" in finding.message for finding in result.findings)
    assert "door hall room" in joins(imported(sketch, f"add_doors: ['{door.GlobalId}']"))


def test_bare_opening_to_open_ground_is_reported_and_is_an_exit_if_marked(imported):
    sketch = bungalow()
    sketch.door((6, 2))
    opening = sketch.opening((12, 4), 1.5)
    result = imported(sketch)
    assert (exits(result), codes(result)) == (["door hall outdoors"], ["doubtful-exit"])
    sketch.properties(opening, "Pset_OpeningElementCommon", FireExit=True)
    assert exits(imported(sketch)) == ["door hall outdoors", "opening outdoors room"]
