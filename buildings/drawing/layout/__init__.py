"""Where to draw each space, door and exit: from the building's geometry, or as a schematic."""

from buildings.drawing.layout.measured import measured_layout
from buildings.drawing.layout.placed import Outline, PlanLayout, Step
from buildings.drawing.layout.schematic import schematic_layout
from safecore import Building

__all__ = ["Outline", "PlanLayout", "Step", "lay_out"]


def lay_out(building: Building) -> PlanLayout:
    spaces = building.walkable_spaces()
    measured = 2 * sum(len(space.footprint_mm) >= 3 for space in spaces) > len(spaces)
    return measured_layout(building) if measured else schematic_layout(building)
