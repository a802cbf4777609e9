"""Moved to `buildings.drawing`."""

from buildings.drawing.layout import Outline, lay_out
from buildings.drawing.layout import PlanLayout as Layout
from buildings.geometry.figures import XY as Point

__all__ = ["Layout", "Outline", "Point", "lay_out"]
