"""What the model knows besides its shapes, and the files that carry it on."""

import json
import zipfile
from xml.etree import ElementTree

import pytest

from buildings import load_building, load_sensor_map
from buildings.ifc import import_model
from safecore import InputError
from tests.buildings.ifc.cases import bungalow, codes, house, link, named, space, typed


def load(result, name):
    loads = [each.load for each in result.building.spaces if each.whole == name]
    return None if None in loads else sum(loads)


@pytest.mark.parametrize("schema", ["IFC2X3", "IFC4", "IFC4X3"])
def test_use_load_and_access_are_read_from_a_space_or_its_type(imported, schema):
    sketch = house(schema=schema)
    wanted = "Pset_SpaceOccupancyRequirements"
    sketch.properties(
        named(sketch, "room"), wanted, OccupancyType="Büro", OccupancyNumber=4, OccupancyNumberPeak=9
    )
    sketch.properties(named(sketch, "room"), "Pset_SpaceCommon", HandicapAccessible=True)
    kind = typed(sketch, named(sketch, "bed"), "IfcSpaceType", PredefinedType="NOTDEFINED")
    area = sketch.file.create_entity("IfcAreaMeasure", 10.0)
    sketch.properties(kind, wanted, OccupancyType="Ward", AreaPerOccupant=area)
    sketch.properties(named(sketch, "hall"), wanted, OccupancyType="n/a", OccupancyNumber=0)
    result = imported(sketch)
    found = [
        (space(result, n).use, load(result, n), space(result, n).accessible) for n in ("room", "bed", "hall")
    ]
    assert found == [("office", 9, True), ("Ward", 5, None), ("", None, None)]


def test_fire_exit_and_access_are_read_from_spaces_doors_and_stairs(imported):
    sketch = house()
    sketch.properties(named(sketch, "hall"), "Pset_SpaceFireSafetyRequirements", FireExit=True)
    sketch.properties(named(sketch, "Front door"), "Pset_DoorCommon", HandicapAccessible=False)
    assert codes(imported(sketch)) == []
    sketch.properties(
        named(sketch, "Stair"), "Pset_StairCommon", FireExit=True, HandicapAccessible=True, FireRating="R60"
    )
    result = imported(sketch)
    stair = link(result, "stair_hall_landing")
    assert (stair.fire_exit, stair.accessible, stair.fire_rating_min) == (True, True, None)
    assert [space(result, name).fire_exit for name in ("hall", "room")] == [True, None]
    assert (link(result, "exit_hall").accessible, codes(result)) == (False, ["not-accessible"])
    assert codes(imported(sketch, "exits: [exit_hall]")) == []


def test_escape_window_is_reported_at_its_room(imported):
    sketch = house()
    sketch.properties(sketch.door((12, 4), 1, 1.2, 0.9, kind="IfcWindow"), "Pset_WindowCommon", FireExit=True)
    assert [(f.code, f.spaces) for f in imported(sketch).findings] == [("unused-fire-exit", ("bed",))]


def test_zones_count_is_shared_among_its_rooms(imported):
    sketch = house()
    zone = sketch.relate("IfcZone", Name="Tenant")
    sketch.relate(
        "IfcRelAssignsToGroup",
        RelatingGroup=zone,
        RelatedObjects=[named(sketch, n) for n in ("room", "bed", "hall")],
    )
    sketch.properties(zone, "Pset_SpaceOccupancyRequirements", OccupancyNumber=20, OccupancyType="B")
    result = imported(sketch)
    assert [load(result, name) for name in ("room", "bed", "hall")] == [10, 10, None]
    assert space(result, "bed").use == "office"


def test_building_is_sprinklered_only_if_every_space_is(imported):
    sketch = house()
    sketch.properties(sketch.current_building, "Pset_BuildingCommon", SprinklerProtection=True)
    assert imported(sketch).building.sprinklered
    sketch.properties(named(sketch, "bed"), "Pset_SpaceFireSafetyRequirements", SprinklerProtection=False)
    result = imported(sketch)
    assert [result.building.sprinklered, *(space(result, n).sprinklered for n in ("bed", "room"))] == [
        False,
        False,
        True,
    ]
    corrected = imported(sketch, "sprinklered: false").building
    assert not any(each.sprinklered for each in (corrected, *corrected.spaces))


def test_corrections_set_use_and_load_and_a_slip_names_its_line(imported):
    sketch = bungalow()
    sketch.room("long", "Hall of records", (0, 8, 40, 14))
    sketch.door((3, 8))
    result = imported(sketch, "uses: {long: library}\nloads: {long: 101}")
    assert (space(result, "long").use, load(result, "long"), space(result, "long").part_of) == (
        "library",
        101,
        "long",
    )
    with pytest.raises(InputError, match=r"overrides.yaml, line 4: loads.lnog: .*did you mean 'long'"):
        imported(sketch, "name: A\nloads:\n  room: 3\n  lnog: 4")
    with pytest.raises(InputError, match=r"line 3: add_links\[1\]: 'attic' is not"):
        imported(sketch, "add_links:\n- {from: room, to: hall}\n- {from: room, to: attic}")


def with_sensors(schema):
    sketch = house(schema=schema)
    for kind, value, name, (x, y), up in [
        ("IfcSensor", "SMOKESENSOR", "SD 1", (9, 4), 2.9),
        ("IfcSensor", "HEATSENSOR", "=HD", (9, 4), -0.19),  # In the ceiling of the floor below.
        ("IfcAlarm", "BREAKGLASSBUTTON", "MCP", (-0.05, 3), 1.2),  # In the wall.
        ("IfcAlarm", "NOTDEFINED", "Rauchmelder", (3, 2), 2.9),
        ("IfcAlarm", "BELL", "Smoke bell", (3, 2), 2.5),
        ("IfcSensor", "TEMPERATURESENSOR", "Duct sensor", (3, 2), 2.5),
        ("IfcSensor", "COSENSOR" if schema != "IFC2X3" else "CO2SENSOR", "Far", (40, 2), 2.5),
    ]:
        made = "IfcDistributionControlElement" if schema == "IFC2X3" else kind
        element = sketch.element(made, name, sketch.prism((x, y, x + 0.1, y + 0.1), up, 0.05))
        typed(sketch, element, f"{kind}Type", PredefinedType=value)
    return sketch


@pytest.mark.parametrize("schema", ["IFC2X3", "IFC4X3"])
def test_sensors_and_call_points_are_placed_in_their_spaces(imported, schema):
    result = imported(with_sensors(schema))
    assert [(sensor.id, sensor.quantity, *sensor.places) for sensor in result.sensors] == [
        ("HD", "heat_alarm", "room"),
        ("MCP", "call_point", "landing"),
        ("Rauchmelder", "smoke_alarm", "landing"),
        ("SD-1", "smoke_alarm", "bed"),
    ]
    assert codes(result) == ["sensor-unplaced"]


def test_draft_map_reads_as_a_map_and_an_edited_one_is_kept(safecore, tmp_path):
    with_sensors("IFC4").save(tmp_path / "a.ifc")
    summary = json.loads(safecore("import", "a.ifc", "-o", "b.json", "--json").stdout)
    draft = tmp_path / summary["sensor_map"]
    assert len(load_sensor_map(draft, load_building(tmp_path / "b.json"))) == summary["sensors"] == 4
    draft.write_text(edited := draft.read_text().replace("SD-1", "L1D001"))
    assert "Kept b-sensors.csv" in safecore("import", "a.ifc", "-o", "b.json").stdout
    assert draft.read_text() == edited


def test_bcf_has_a_topic_for_each_finding_and_replaces_only_itself(safecore, tmp_path):
    sketch = bungalow(shift=(500_000, 0, 0))
    named(sketch, "room").LongName = "<b>&"
    sketch.save(tmp_path / "a.ifc")
    command = ("import", "a.ifc", "-o", "b.json", "--bcf", "b.bcf")
    assert safecore(*command).returncode == 1
    with zipfile.ZipFile(tmp_path / "b.bcf") as archive:
        files = {name: ElementTree.fromstring(archive.read(name)) for name in archive.namelist()}
    titles = {
        root.findtext("Topic/Title"): name for name, root in files.items() if name.endswith("markup.bcf")
    }
    assert len(titles) == 2
    view = files[titles["No way out of room (<b>&)."].replace("markup.bcf", "viewpoint.bcfv")]
    assert [each.get("IfcGuid") for each in view.iter("Component")] == [named(sketch, "room").GlobalId]
    assert float(view.findtext("PerspectiveCamera/CameraViewPoint/X")) == pytest.approx(500_009)
    assert safecore(*command).returncode == 1
    with zipfile.ZipFile(tmp_path / "b.bcf", "a") as archive:
        assert archive.namelist() == list(files)
        archive.writestr("reply.txt", "The architect's answer.")
    assert safecore(*command).returncode == 2


def test_star_for_an_unset_value_reads_as_unset_and_stays_in_names(imported, tmp_path):
    sketch = house()
    named(sketch, "room").LongName = "It's a,*,b"
    clean = imported(sketch)
    path = tmp_path / "model.ifc"
    path.write_text(path.read_text().replace("DATA;", "DATA; /* don't */").replace(",$,$", ",*,*"))
    assert import_model(path, isolate=False) == clean
