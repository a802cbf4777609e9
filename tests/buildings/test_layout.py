import math
from dataclasses import replace

import pytest
import shapely

from benchmarks.shapes import campus, grid, tower
from buildings.drawing import lay_out
from safecore import OUTDOORS, Building, Link, Space
from tests.compliance.pages import ANNEX, square

STAR = Building(
    "Star",
    (Space("hall"), *(Space(f"r{n}") for n in range(40)), Space("alone"), Space("above", floor=3)),
    (Link("out", OUTDOORS, "hall"), *(Link(f"d{n}", "hall", f"r{n}") for n in range(40))),
)


@pytest.mark.parametrize(
    "building", [STAR, tower(3, 6), grid(5), grid(24), campus(tower(2, 3), 5)], ids=lambda b: b.name
)
def test_schematic_boxes_never_overlap(building):
    layout = lay_out(building)
    assert layout.schematic
    assert {outline.space for outline in layout.outlines} == {space.id for space in building.spaces}
    for floor in set(layout.floors.values()):
        boxes = [shapely.Polygon(outline.ring) for outline in layout.outlines if outline.floor == floor]
        assert shapely.union_all(boxes).area == pytest.approx(sum(box.area for box in boxes))


def test_schematic_stacks_stairs_and_ignores_the_order_of_the_file():
    building = tower(3, 8, 2, stairs=2)
    centres = lay_out(building).centres
    apart = math.dist(centres["s0-0"], centres["s1-0"])
    assert all(math.dist(centres[f"s{n}-0"], centres[f"s{n}-2"]) < apart / 3 for n in (0, 1))
    assert (
        lay_out(replace(building, spaces=building.spaces[::-1], links=building.links[::-1])).centres
        == centres
    )


def test_doors_without_a_position_land_on_the_wall_and_exits_lead_outside():
    layout = lay_out(ANNEX)
    assert not layout.schematic
    assert layout.doors["d1"] == pytest.approx((12, 3), abs=0.1)
    assert all(not 0 <= y <= 6 for _, y in layout.outside.values())


def test_space_without_a_usable_footprint_is_still_drawn():
    odd = (Space("shaft"), Space("line", footprint_mm=((0, 0), (1000, 0), (2000, 0))))
    layout = lay_out(replace(ANNEX, spaces=(*ANNEX.spaces, *odd)))
    assert layout.unplaced == {"shaft", "line"}
    assert len(layout.outlines) == 7


def test_hall_in_parts_is_one_outline_that_does_not_hide_the_room_within_it():
    core = ((4000, 2000), (8000, 2000), (8000, 4000), (4000, 4000))
    parts = (Space(f"hall/{n}", part_of="hall", footprint_mm=square(6 * n, 6 * n + 6)) for n in (0, 1))
    layout = lay_out(Building("Hall", (Space("core", footprint_mm=core), *parts), ()))
    assert [outline.place for outline in layout.outlines] == ["hall", "core"]
