import pytest

from buildings import load_building
from buildings.ifc import import_model
from safecore import InputError
from tests.buildings.ifc.cases import bungalow, codes, exits, house, joins, link, space, upstairs
from tests.buildings.samples import refusal
from tests.conftest import ROOT


def test_corrections_are_applied(imported):
    result = imported(
        house(),
        """
        remove_links: [door_hall_room]
        add_links: [{from: room, to: bed, id: back-stair, length_m: 9, width_m: 1.1}]
        exits: [room]
        lock: [exit_hall]
        exclude: [landing]
        refuges: [bed]
        kinds: {room: corridor}
        sprinklered: true
        """,
    )
    assert "door hall room" not in joins(result)
    added = link(result, "back-stair")
    assert (added.kind, added.length_mm, added.width_mm) == ("stair", 9000, 1100)
    assert "overrides" in added.evidence and "overrides" in link(result, "exit_room").evidence
    assert link(result, "exit_hall").locked
    assert space(result, "landing").excluded and space(result, "bed").refuge
    assert space(result, "room").kind == "corridor" and result.building.sprinklered
    assert [(finding.code, finding.spaces) for finding in result.findings] == [("no-way-out", ("hall",))]


def test_name_and_width_are_corrected_and_the_door_keeps_its_place(imported):
    before = link(imported(house()), "exit_hall")
    result = imported(house(), "{name: Lodge, widths_m: {exit_hall: 0.75}, kinds: {room: Lobby}}")
    after = link(result, "exit_hall")
    assert (result.building.name, space(result, "room").kind, after.width_mm) == ("Lodge", "lobby", 750)
    assert (after.position_mm, after.length_mm) == (before.position_mm, before.length_mm)
    assert after.evidence.endswith("width corrected by the overrides")
    with pytest.raises(InputError, match=r"widths_m\.exit_hal: 'exit_hal' is not a link"):
        imported(house(), "widths_m: {exit_hal: 0.75}")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("lock: exit_hall", "line 1: lock: expected a list in [brackets], not 'exit_hall'"),
        ("widths_m: {exit_hall: 850}", "widths_m.exit_hall: expected less than or equal to 50, not '850'"),
        ("exclude: [xyz]", "choose from 'bed', 'hall', 'landing', 'room'"),
    ],
)
def test_slip_in_a_correction_is_explained(imported, overrides, message):
    assert refusal(imported, house(), overrides).endswith(message)


def test_outdoors_is_known_in_any_case(imported):
    assert link(imported(house(), "add_links: [{from: room, to: Outdoors}]"), "exit_room").is_exit


def test_added_stair_mends_the_findings(imported):
    sketch = bungalow()
    sketch.door((6, 2))
    result = imported(upstairs(sketch, stair=False), "add_links: [{from: hall, to: landing}]")
    assert link(result, "stair_hall_landing").length_mm == 7040
    assert result.findings == ()


def test_door_that_was_left_out_can_be_marked_as_an_exit(imported):
    sketch = house()
    sketch.door((12, 4), 1.2)
    (finding,) = imported(sketch).findings
    result = imported(sketch, f"exits: ['{finding.global_id}']")
    assert exits(result) == ["door hall outdoors", "stair bed outdoors"]
    assert (link(result, "exit_bed").width_mm, link(result, "exit_bed").position_mm) == (1200, (12000, 4000))
    assert result.findings == ()


def test_shutter_that_was_left_out_can_be_added(imported):
    sketch = bungalow()
    sketch.door((6, 4), 2.4, name="Roller shutter")
    finding = imported(sketch).findings[-1]
    assert "door hall room" in joins(imported(sketch, f"add_doors: ['{finding.global_id}']"))


def test_lock_survives_a_new_export_with_more_rooms(imported):
    sketch = house()
    assert link(imported(sketch, "lock: [door_hall_room]"), "door_hall_room").locked
    sketch.room("annex", "Annex", (12, 0, 16, 8))
    sketch.door((12, 4))
    assert [k.id for k in imported(sketch).building.links if k.locked] == ["door_hall_room"]


def test_ground_storey_can_be_named(imported):
    sketch = house()
    sketch.door((12, 4))
    assert exits(imported(sketch, "ground_storeys: [First floor]")) == ["door bed outdoors"]


def test_room_numbers_are_read_as_typed(imported):
    sketch = bungalow()
    sketch.room("1.10", "", (12, 0, 16, 8))
    sketch.room("007", "", (16, 0, 20, 8))
    result = imported(sketch, "exclude: [1.10, 007]\nkinds: {1.10: lobby, 007: lift}")
    assert [(s.id, s.kind) for s in result.building.spaces if s.excluded] == [
        ("007", "lift"),
        ("1.10", "lobby"),
    ]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (
            "lock: [door_hall_rom]",
            "line 1: lock.0.: 'door_hall_rom' is not a link.*did you mean 'door_hall_room'",
        ),
        ("exclude: [attic]", "line 1: exclude.0.: 'attic' is not a whole space"),
        ("exits: [door_hall_room]", "between hall and room"),
        ("add_links: [{from: hall, to: hall}]", "to itself"),
        ("add_links: [{from: hall, to: room, id: bed}]", "'bed' is taken"),
        ("add_links: [{from: hall, to: room, width_m: -1}]", "width_m"),
        ("ground_storeys: [Ground]", "did you mean 'Ground floor'"),
        ("locks: [exit_hall]", "did you mean 'lock'"),
    ],
)
def test_correction_that_does_not_fit_is_an_error(imported, overrides, message):
    with pytest.raises(InputError, match=f"model.overrides.yaml.*{message}"):
        imported(house(), overrides)


def test_other_commands_apply_the_file_beside_the_model(imported, tmp_path):
    imported(house(), "lock: [exit_hall]")
    assert [k.id for k in load_building(tmp_path / "model.ifc").links if k.locked] == ["exit_hall"]


def test_file_beside_the_model_is_never_passed_over_in_silence(imported, tmp_path):
    imported(house(), "lock: [exit_hall]")
    (tmp_path / "other.json").write_text("{}")
    assert codes(import_model(tmp_path / "model.ifc", tmp_path / "other.json")) == ["overrides-replaced"]
    (tmp_path / "other.json").rename(tmp_path / "Model.ifc.overrides.json")
    with pytest.raises(InputError, match="keep one"):
        import_model(tmp_path / "model.ifc")


@pytest.mark.parametrize("name", ["model.override.yaml", "Model-overrides.yml", "model.overrides.yaml.txt"])
def test_misnamed_overrides_do_not_leave_a_door_unlocked(imported, tmp_path, name):
    (tmp_path / name).write_text("lock: [exit_hall]")
    with pytest.raises(InputError, match=r"looks like corrections to model\.ifc; rename it model\.overrides"):
        imported(house())
    assert link(import_model(tmp_path / "model.ifc", tmp_path / name), "exit_hall").locked
    assert link(imported(house(), "lock: [exit_hall]"), "exit_hall").locked


def test_overrides_of_another_model_are_passed_over(imported, tmp_path):
    (tmp_path / "model-2.overrides.yaml").write_text("lock: [exit_hall]")
    assert not link(imported(house()), "exit_hall").locked


def test_overrides_shown_in_the_manual_fit_the_example(tmp_path):
    manual = (ROOT / "docs" / "import.md").read_text(encoding="utf-8")
    (tmp_path / "shown.yaml").write_text(manual.split("```yaml")[1].split("```")[0])
    result = import_model(ROOT / "examples" / "office" / "office.ifczip", tmp_path / "shown.yaml")
    assert result.counts()["exits"] == 7  # Six, with two added and one locked.
    assert link(result, "door_G11_G12").position_mm == (18000, 3000)


@pytest.mark.parametrize("correction", ["exits: [bed]", "add_links: [{from: bed, to: outdoors}]"])
def test_added_fire_escape_includes_the_way_down(imported, correction):
    assert link(imported(house(), correction), "exit_bed").length_mm == pytest.approx(
        3360 + 2.2 * 3200, abs=10
    )


@pytest.mark.parametrize(
    ("correction", "message"),
    [
        ("widths_m: {exit_hall: 8.5}", "8.5 m must be a slip: the door is drawn 1.00 m wide"),
        ("widths_m: {exit_hall: 0.085}", "must be a slip"),
        ("add_links: [{from: room, to: outdoors, at_m: [12, 2000]}]", "1,992 m from its spaces"),
    ],
)
def test_slipped_unit_is_refused(imported, correction, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        imported(house(), correction)
