import json
import os
from dataclasses import fields

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buildings import building_from_document, building_to_document, load_building, save_building
from safecore import Building, Link, Space
from tests.buildings.samples import ANNEX, refusal, write

TEXT = """\
format: 1
name: Annex
spaces:
  - {id: 1.10, kind: Room, floor: 0, area_m2: 24}
  - {id: no, kind: corridor, floor: 0, area_m2: 30.5}
links:
  - {id: 007, from: 1.10, to: no, kind: door, length_m: 5, width_m: 0.9}
  - {id: front, from: no, to: outdoors, kind: door, length_m: 8, width_m: 1.2}
"""


def test_metres_become_millimetres_and_ids_stay_text(tmp_path):
    assert load_building(write(tmp_path, "b.yaml", TEXT)) == Building(
        "Annex",
        (Space("1.10", "room", 0, 240_000), Space("no", "corridor", 0, 305_000)),
        (
            Link("007", "1.10", "no", "door", 5_000, 900),
            Link("front", "no", "outdoors", "door", 8_000, 1_200),
        ),
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("from: 1.10", "from: 1.1", "line 7: links['007'].from: '1.1' is not a space; did you mean '1.10'?"),
        ("to: outdoors", "to: Outdoor", "did you mean 'outdoors'?"),
        ("id: front", "id: no", "line 8: links['no'].id: 'no' is used twice"),
        ("id: 1.10", "id: outdoors", "'outdoors' is reserved"),
        ("width_m: 1.2", "width_m: 1.2, lockd: true", "did you mean 'locked'?"),
        ("width_m: 1.2", "width_m: 0", "line 8: links['front'].width_m: expected greater than"),
        ("length_m: 8, ", "", "links['front']: 'length_m' is missing"),
        ("length_m: 8", "length_m: true", "expected a number"),
        ("area_m2: 24", "area_m2: 1e999", "expected a finite number"),
        ("kind: Room", "kind: elevator", "'stair' or 'lift', not 'elevator'"),
        ("format: 1", "format: 2", "line 1: format: expected 1"),
        ("to: outdoors", "to: no", "line 8: links['front'].to: it leads from 'no' to itself"),
        (TEXT, "{spaces: [], links: []}", "at least one space"),
    ],
)
def test_faulty_building_is_refused_with_place_and_cause(tmp_path, old, new, message):
    assert message in refusal(load_building, write(tmp_path, "b.yaml", TEXT.replace(old, new)))


def test_no_field_of_the_core_is_lost():
    space = Space(
        "a",
        "stair",
        -1,
        123,
        "A",
        "B",
        "W",
        "whole",
        True,
        True,
        True,
        7,
        "office",
        ((1, -2),),
        0,
        2_501,
        "g",
        0,
        False,
        True,
        False,
    )
    link = Link(
        "l", "a", "outdoors", "ramp", 0, 1, True, True, "L", (0, 0), "h", "seen", True, 30, False, True, False
    )
    building = Building("N", (space,), (link,), True, ((-1, "Cellar"),))
    for item in (space, link, building):
        assert [field.name for field in fields(item) if getattr(item, field.name) == field.default] == []
    assert building_from_document(json.loads(json.dumps(building_to_document(building)))) == building


IDS = st.text(min_size=1, max_size=6) | st.sampled_from(
    ["1.10", "1e3", "007", "08", "no", "null", "~", "<<", " a", "+1"]
)
LENGTHS = st.integers(-(10**12), 10**12)


@st.composite
def any_building(draw):
    first, second, door = draw(st.lists(IDS, min_size=3, max_size=3, unique=True))
    footprint = tuple(draw(st.lists(st.tuples(LENGTHS, LENGTHS), max_size=3)))
    spaces = (
        Space(first, area_cm2=draw(st.integers(1, 10**13)), footprint_mm=footprint),
        Space(second, name=draw(IDS)),
    )
    kind, widest_mm = draw(st.sampled_from([("door", 50_000), ("opening", 10**7)]))
    length_mm, width_mm = draw(st.integers(0, 10**7)), draw(st.integers(1, widest_mm))
    link = Link(door, first, second, kind, length_mm=length_mm, width_mm=width_mm)
    return Building(draw(IDS), spaces, (link,), floor_names=((draw(st.integers(-5, 5)), draw(IDS)),))


@settings(max_examples=40)
@given(building=any_building(), name=st.sampled_from(["b.json", "b.yaml"]))
def test_saved_building_loads_exactly(tmp_path_factory, building, name):
    path = tmp_path_factory.getbasetemp() / name
    save_building(building, path)
    assert load_building(path) == building


def test_failed_save_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = write(tmp_path, "b.json", "old")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in refusal(save_building, ANNEX, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_save_never_overwrites_a_model(tmp_path):
    path = write(tmp_path, "model.ifc", "ISO-10303-21;")
    assert "must end in .json" in refusal(save_building, ANNEX, path)
    assert path.read_text() == "ISO-10303-21;"


def test_door_width_in_centimetres_is_refused(tmp_path):
    text = (
        "spaces: [{id: a, area_m2: 9}]\nlinks:\n- {id: 1.10, from: a, to: outdoors, length_m: 2, width_m: 90"
    )
    assert "line 3: links['1.10'].width_m: no door is over 50 m wide" in refusal(
        load_building, write(tmp_path, "b.yaml", text + "}")
    )
    assert load_building(write(tmp_path, "b.yaml", text + ", kind: opening}")).links[0].width_mm == 90_000
