"""Floor plans as SVG: one painter for imports, checks, reports and studies.

>>> from safecore import OUTDOORS, Building, Link, Space
>>> hut = Building("Hut", (Space("hall"),), (Link("front", "hall", OUTDOORS),))
>>> "front LOST" in draw_floor(lay_out(hut), 0, Scene(looks={"hall": LOOKS["smoke"]}))
True
"""

from buildings.drawing.layout import Outline, PlanLayout, Step, lay_out
from buildings.drawing.looks import LOOKS, TILE, Look, worst_look
from buildings.drawing.scene import Mark, Scene
from buildings.drawing.sheet import FIGURE, SHEET, Paper, draw_floor

__all__ = [
    "FIGURE",
    "LOOKS",
    "SHEET",
    "TILE",
    "Look",
    "Mark",
    "Outline",
    "Paper",
    "PlanLayout",
    "Scene",
    "Step",
    "draw_floor",
    "lay_out",
    "worst_look",
]
