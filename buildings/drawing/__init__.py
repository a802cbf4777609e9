"""Floor plans as SVG. The plans in reports are drawn with `svg` and `geometry` too."""

from buildings.drawing.sheet import SIGNATURE, Mark, Style, draw_floor, drawable_floors

__all__ = ["SIGNATURE", "Mark", "Style", "draw_floor", "drawable_floors"]
