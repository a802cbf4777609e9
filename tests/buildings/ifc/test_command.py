import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from buildings import load_building
from buildings.drawing import Look, Mark, Scene, draw_floor, lay_out
from buildings.ifc import import_model
from buildings.ifc.plans import write_plans
from examples.office import make_fire, make_model
from tests.buildings.ifc.cases import bungalow, house, named

OFFICE = Path(make_model.__file__).parent


def test_file_and_plans_are_written_despite_findings(safecore, tmp_path):
    bungalow().save(tmp_path / "a.ifc")
    done = safecore("import", "a.ifc", "-o", "b.json")
    assert done.returncode == 1
    assert "1. problem: No way out of room (Study)." in done.stdout
    assert load_building(tmp_path / "b.json") == load_building(tmp_path / "a.ifc")
    assert "No way out" in (tmp_path / "b-plans" / "floor_0.svg").read_text()


def test_sound_model_exits_zero_with_json(safecore, tmp_path):
    house().save(tmp_path / "a.ifczip")
    done = safecore("import", "a.ifczip", "-o", "b.yaml", "--json")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["reach_an_exit"], summary["findings"], len(summary["plans"])) == (
        0,
        4,
        [],
        2,
    )


@pytest.mark.parametrize("output", ["b.json", "a.overrides.json"])
def test_bad_input_leaves_the_output_untouched(safecore, tmp_path, output):
    (tmp_path / "a.ifc").write_text("ISO-10303-21;\nHEADER;")
    (tmp_path / output).write_text("{}")
    done = safecore("import", "a.ifc", "-o", output)
    assert done.returncode == 2
    assert ("truncated" if output == "b.json" else "overrides file") in done.stderr
    assert (tmp_path / output).read_text() == "{}"
    assert len(list(tmp_path.iterdir())) == 2


def test_new_import_leaves_no_plan_of_a_floor_that_is_gone(imported, tmp_path):
    folder = tmp_path / "plans"
    write_plans(imported(house()), folder)
    (folder / "floor_7.svg").write_text("<svg>someone's own drawing</svg>")
    write_plans(imported(bungalow()), folder)
    assert sorted(path.name for path in folder.iterdir()) == ["floor_0.svg", "floor_7.svg"]


def test_progress_is_reported(tmp_path):
    steps = []
    import_model(house().save(tmp_path / "a.ifc"), progress=lambda *step: steps.append(step))
    assert ("Meshing spaces", 4, 4) in steps and ("Placing doors", 3, 3) in steps


def test_names_stay_text_in_a_plan(imported):
    sketch, name = bungalow(), '</title><script>"&'
    named(sketch, "room").LongName = name
    scene = Scene(
        {"room": Look(name, 'red" onload="x')},
        {"room": name},
        marks=[Mark(name, name, "room", (0, 0), "#123456")],
    )
    drawing = draw_floor(lay_out(imported(sketch).building), 0, scene, title=name)
    nodes = list(ElementTree.fromstring(drawing).iter())
    assert not [node for node in nodes if "script" in node.tag or "onload" in node.attrib]
    assert any(name in (node.text or "") for node in nodes)
    assert any(node.get("stroke") == "#123456" for node in nodes)


def test_example_files_are_what_their_scripts_make(tmp_path):
    made = import_model(make_model.draw().save(tmp_path / "office.ifczip"), OFFICE / "office.overrides.yaml")
    assert made.building == load_building(OFFICE / "office.ifczip")
    assert (made.counts()["exits"], made.counts()["stairs"], made.findings) == (6, 6, ())
    assert list(made.building.hierarchy()[""]) == ["Centre", "East wing", "West wing"]
    make_fire.write(tmp_path)
    for name in ("fire.csv", "sensors.csv"):
        assert (tmp_path / name).read_text() == (OFFICE / name).read_text()


@pytest.mark.slow
def test_example_fire_reroutes_one_person_and_cuts_off_another(safecore):
    files = {"--sensors": "fire.csv", "--map": "sensors.csv", "--occupants": "occupants.csv"}
    options = [word for option, name in files.items() for word in (option, OFFICE / name)]
    done = safecore("run", OFFICE / "office.ifczip", *options, "--json")
    events = [json.loads(line) for line in done.stdout.splitlines()]

    def about(occupant, event):
        return [each for each in events if each["event"] == event and each.get("occupant") == occupant]

    assert about("P4", "route")[0]["exit"] == "exit_G-stair-W" != about("P4", "route")[-1]["exit"]
    assert (about("P3", "no_route")[0]["time_s"], about("P3", "rescue")[0]["time_s"]) == (105, 110)
    assert about("P5", "no_route") and not about("P5", "route")


def test_model_given_to_another_command_does_not_hide_its_findings(safecore, tmp_path):
    bungalow().save(tmp_path / "a.ifc")
    house().save(tmp_path / "b.ifc")
    assert "the import of 'a.ifc' has 1 finding to review" in safecore("check", "a.ifc").stderr
    assert safecore("check", "b.ifc").stderr == ""


@pytest.mark.parametrize(("output", "cause"), [("out/b.json", "folder out does not"), ("b.txt", "must end")])
def test_bad_output_name_is_refused_before_the_model_is_read(safecore, output, cause):
    assert cause in safecore("import", "missing.ifc", "-o", output).stderr


@pytest.mark.parametrize("key", ["exits", "lock", "remove_links"])
def test_finding_names_its_link_and_a_correction_settles_it(imported, key):
    sketch = bungalow()
    sketch.door((12, 4), external=False)
    (finding,) = imported(sketch).findings
    assert finding.message.endswith("Its link is exit_room.")
    left = imported(sketch, f"{key}: [exit_room]").findings
    assert [finding.code for finding in left] == ([] if key == "exits" else ["no-way-out"])


def test_space_marked_unoccupied_needs_no_further_review(imported):
    assert imported(bungalow(), "unoccupied: [room]").findings == ()
