import pytest

from examples.office.sketch import STOREY_M
from tests.buildings.ifc.cases import bungalow, codes, house, joins, link, named

STAIR = "stair_hall_landing"


def straight_stair(add=lambda sketch: None, hole=True):
    """A flight 2 m wide, from x = 2 to x = 4, that climbs north from y = 1."""
    sketch = bungalow()
    sketch.door((6, 2))
    sketch.flight((3, 1), (3, 6), width=2)
    add(sketch)
    sketch.storey("First floor", STOREY_M)
    sketch.slab((0, 0, 6, 8), holes=[(2, 1, 4, 6)] if hole else [])
    sketch.room("landing", "Landing", (0, 0, 6, 8))
    return sketch


def test_stair_under_a_floor_with_no_hole_is_reported(imported):
    result = imported(straight_stair(hole=False))
    assert (codes(result), link(result, STAIR).width_mm) == (["blocked-stair"], 2000)


def test_wall_across_a_stair_is_reported_and_one_under_it_is_not(imported):
    assert codes(imported(straight_stair(lambda s: s.wall((2, 3), (4, 3))))) == ["blocked-stair"]
    assert codes(imported(straight_stair(lambda s: s.wall((2, 5), (4, 5), height=2.3)))) == []


@pytest.mark.parametrize(
    ("kind", "x", "width_mm"),
    [("IfcRailing", 2.05, 2000), ("IfcRailing", 3, 2000), ("IfcRailing", 2.4, 1550), ("IfcWall", 2.4, 1550)],
)
def test_stair_is_as_wide_as_walls_and_railings_leave_it(imported, kind, x, width_mm):
    result = imported(straight_stair(lambda s: s.wall((x, 1), (x, 6), kind, height=4, thickness=0.1)))
    assert link(result, STAIR).width_mm == pytest.approx(width_mm, abs=15)


def test_balusters_narrow_a_stair_too(imported):
    def balustrade(sketch):
        rail = sketch.wall((2.4, 1), (2.4, 6), "IfcRailing", height=4, thickness=0.02)
        square = [(0, 0), (0.02, 0), (0.02, 0.02), (0, 0.02)]
        rail.Representation.Representations[0].Items += tuple(
            sketch.extrude(square, sketch.axes((2.39, 1 + n / 5, n * STOREY_M / 25)), 1) for n in range(25)
        )

    assert link(imported(straight_stair(balustrade)), STAIR).width_mm == 1580


def test_stair_marked_for_demolition_links_nothing(imported):
    sketch = house()
    sketch.properties(named(sketch, "Stair"), "Pset_StairCommon", Status=["DEMOLISH"])
    result = imported(sketch)
    assert "stair hall landing" not in joins(result)
    assert "doubtful-stair" in codes(result)


@pytest.mark.parametrize(
    ("kind", "plan", "kept", "found"),
    [
        ("IfcRailing", (12.15, 3.4, 12.2, 4.6), False, ["doubtful-exit"]),
        ("IfcRailing", (12.1, 3.55, 14, 3.6), True, []),
        ("IfcRailing", (13.3, 3, 13.35, 5), True, []),
        ("IfcWall", (11.9, 3.55, 12.1, 4.45), False, ["doubtful-exit"]),
        ("IfcWall", (12.1, 0, 12.2, 8), True, ["blocked-door"]),
        ("IfcCurtainWall", (12.15, 0, 12.2, 8), True, ["blocked-door"]),
        ("IfcWall", (12.1, 0, 12.12, 8), True, []),
    ],
    ids=["French window", "handrail", "landing", "infill", "outer leaf", "glazing", "render"],
)
def test_what_stands_across_an_exit_shuts_it_or_is_reported(imported, kind, plan, kept, found):
    sketch = bungalow()
    sketch.door((6, 2))
    sketch.door((12, 4))
    sketch.element(kind, "Obstacle", sketch.prism(plan, 0, 1.1 if kind == "IfcRailing" else 2.1))
    result = imported(sketch)
    assert ("door outdoors room" in joins(result), codes(result)) == (kept, found)
