import pytest
import shapely

from examples.office.sketch import Sketch
from safecore import untracked_positions
from tests.buildings.ifc.cases import bungalow, codes, joins, named, open_plan, space, typed


def with_cell(name, through=False, **options):
    """A hall with a small space to its east, and an office that is reached only through that, if asked."""
    sketch = Sketch(**options)
    sketch.storey("Ground floor", 0)
    sketch.room("hall", "Hall", (0, 0, 6, 3))
    sketch.room("cell", name, (6, 0, 8.5, 3))
    sketch.door((0, 1.5))
    sketch.door((6, 1.5), name="Cell door")
    if through:
        sketch.room("office", "Office", (8.5, 0, 14, 3))
        sketch.door((8.5, 1.5))
    return sketch


@pytest.mark.parametrize(
    "name",
    ["ELEV. EQ. RM", "Elev Mach Rm", "Lift M/C", "LIFT MR", "Elevator Eqpt.", "Aufzug TWR", "ELEV CTRL"],
)
def test_lifts_equipment_room_is_a_room(imported, name):
    result = imported(with_cell(name))
    assert (space(result, "cell").kind, codes(result)) == ("room", [])


@pytest.mark.parametrize(
    "name", ["Lift", "ELEV. 2", "Goods lift B", "Aufzugsschacht West", "Elevator shaft L-03"]
)
def test_plainly_named_lift_needs_no_review(imported, name):
    result = imported(with_cell(name))
    assert (space(result, "cell").kind, codes(result)) == ("lift", [])


@pytest.mark.parametrize(("through", "kind"), [(False, "room"), (True, "lift")])
@pytest.mark.parametrize("name", ["Elev. Srvc. Rm.", "Aufzugsraum"])
def test_name_that_only_mentions_a_lift_is_a_guess_that_a_correction_settles(imported, name, through, kind):
    sketch = with_cell(name, through)
    result = imported(sketch)
    assert space(result, "cell").kind == kind and "kind-guessed" in codes(result)
    assert codes(imported(sketch, "kinds: {cell: room}")) == []


@pytest.mark.parametrize("schema", ["IFC2X3", "IFC4", "IFC4X3"])
def test_lift_declared_on_its_type_is_no_way_out(imported, schema):
    sketch = with_cell("Space", through=True, schema=schema)
    car = sketch.element("IfcTransportElement", "K2000", sketch.prism((6.4, 0.5, 8.1, 2.5), 0, 2.3))
    typed(sketch, car, "IfcTransportElementType", PredefinedType="ELEVATOR")
    result = imported(sketch)
    assert (space(result, "cell").kind, codes(result)) == ("lift", ["no-way-out"])


def test_lift_is_known_by_its_space_type_or_its_door_or_a_car_with_no_shape(imported):
    by_type, by_door, by_car = (with_cell("Space") for _ in range(3))
    typed(
        by_type, named(by_type, "cell"), "IfcSpaceType", PredefinedType="USERDEFINED", ElementType="Elevator"
    )
    named(by_door, "Cell door").Name = "Aufzugstür"
    by_car.element("IfcTransportElement", "", parent=named(by_car, "cell")).PredefinedType = "ELEVATOR"
    results = [imported(sketch) for sketch in (by_type, by_door, by_car)]
    assert [space(result, "cell").kind for result in results] == ["lift"] * 3
    assert list(map(codes, results)) == [[], ["kind-guessed"], ["kind-guessed"]]


def test_gross_area_declared_on_its_type_is_excluded(imported):
    sketch = with_cell("Space")
    typed(sketch, named(sketch, "cell"), "IfcSpaceType", PredefinedType="GFA")
    assert space(imported(sketch), "cell").excluded


def hub(name, depth):
    """A space 20 m long, with five rooms along it. If it is deep, columns stand in it."""
    sketch = Sketch()
    sketch.storey("Ground floor", 0)
    sketch.enclose((0, 0, 20, depth))
    screens = [shapely.box(x, 1, x + 0.1, depth - 2) for x in range(2, 19, 2)] if depth > 4 else []
    plan = shapely.box(0.1, 0.1, 19.9, depth - 0.1)
    for screen in screens:
        plan = plan.difference(screen.union(shapely.box(screen.bounds[0], 0, screen.bounds[2], 1)))
    sketch.space("hub", name, plan)
    sketch.door((0, 1))
    for n in range(5):
        sketch.room(f"r{n}", "Store", (4 * n, depth, 4 * n + 4, depth + 4))
        sketch.door((4 * n + 1, depth))
    return sketch


@pytest.mark.parametrize(
    ("name", "depth", "kind", "guessed"),
    [
        ("Zone 4", 2, "corridor", True),
        ("Zone 4", 9, "room", False),
        ("Open office", 2.8, "room", False),
        ("Open office / circulation", 9, "room", True),
        ("Office corridor", 2, "corridor", False),
    ],
)
def test_open_plan_office_keeps_its_occupants_and_a_guess_is_reported(imported, name, depth, kind, guessed):
    result = imported(hub(name, depth))
    assert (space(result, "hub").kind, codes(result)) == (kind, ["kind-guessed"] * guessed)
    assert kind != "room" or any(p.space.startswith("hub") for p in untracked_positions(result.building))


def test_corridor_that_opens_at_both_ends_keeps_both_and_one_name_locks_both(imported):
    sketch = Sketch()
    sketch.storey("Ground floor", 0)
    sketch.enclose((0, 0, 30, 10))
    sketch.wall((2, 2), (28, 2))
    sketch.space("way", "Corridor", (0.1, 0.1, 29.9, 2))
    sketch.space("work", "Office", (0.1, 2, 29.9, 9.9))
    sketch.door((15, 0))
    result = imported(sketch)
    assert joins(result).count("opening way work") == 2
    locked = imported(sketch, "lock: [opening_way_work]").building.links
    assert sum(link.locked for link in locked) == 2


def test_column_does_not_make_two_openings_of_one(imported):
    sketch = open_plan()
    sketch.element("IfcColumn", "", sketch.prism((5.8, 1.8, 6.2, 2.2), 0, 3))
    (link,) = imported(sketch).building.links
    assert link.width_mm == pytest.approx(3400, abs=60)


def test_mullions_without_panes_are_no_passage(imported):
    sketch = open_plan()
    wall = sketch.element("IfcCurtainWall", "Glazing")
    for y in (0.1, 2, 3.85):
        sketch.element("IfcMember", "", sketch.prism((5.97, y, 6.03, y + 0.05), 0, 3), parent=wall)
    result = imported(sketch)
    assert joins(result) == [] and "doubtful-passage" in codes(result)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("Corridor store 2", "room"), ("Stair cupboard", "room"), ("Store corridor", "corridor")],
)
def test_store_off_a_corridor_is_a_room(imported, name, kind):
    sketch = bungalow()
    named(sketch, "room").LongName = name
    assert space(imported(sketch), "room").kind == kind


def test_void_with_a_floor_and_a_door_is_counted_once(imported):
    sketch = bungalow()
    sketch.door((6, 2))
    named(sketch, "room").LongName = "Open to below"
    result = imported(sketch)
    assert (len(result.building.spaces), codes(result)) == (2, [])
