"""The symbols on a plan. Each differs from the others in shape, and is drawn about a point."""

import math
import zlib
from collections.abc import Sequence
from itertools import pairwise

from buildings.drawing.looks import GREEN, PURPLE, RED, TILE, Look
from buildings.drawing.svg import GREY, INK, XY, box, element, path, text


def pattern(look: Look) -> str:
    tile = element("rect", width=TILE, height=TILE, fill=look.fill)
    tile += element("path", d=look.hatch, fill="none", stroke=look.ink, stroke_width=0.7)
    return element(
        "pattern", tile, id=_pattern_id(look), width=TILE, height=TILE, patternUnits="userSpaceOnUse"
    )


def _pattern_id(look: Look) -> str:
    """Plans on one web page share their ids, so an id stands for one pattern only."""
    return f"hatch-{zlib.crc32(ascii((look.fill, look.ink, look.hatch)).encode()):x}"


def area(rings: Sequence[Sequence[XY]], look: Look) -> str:
    fill = f"url(#{_pattern_id(look)})" if look.hatch else look.fill
    dashes = "2 2" if look.dashed else "none"
    return path(
        rings, True, fill, fill_rule="evenodd", stroke=GREY, stroke_width=0.9, stroke_dasharray=dashes
    )


def door(at: XY, size: float) -> str:
    return path([box(at, size / 2, size / 2)], True, "#ffffff", stroke=INK, stroke_width=0.7)


def opening(at: XY, size: float) -> str:
    return element("circle", cx=at[0], cy=at[1], r=size / 3.5, fill="#ffffff", stroke=INK, stroke_width=0.7)


def way_out(at: XY, size: float) -> str:
    return path([box(at, size, size)], True, GREEN)


def lost(at: XY, size: float) -> str:
    """A crossed box."""
    a, b, c, d = corners = box(at, 1.25 * size, 1.25 * size)
    return path([corners], True, "#ffffff") + path(
        [corners, (a, c), (b, d)], True, stroke=RED, stroke_width=1.5
    )


def padlock(at: XY, size: float) -> str:
    x, y = at
    ground = path([box(at, 1.3 * size, 1.4 * size)], True, "#ffffff")
    shackle = element(
        "circle", cx=x, cy=y - 0.25 * size, r=0.32 * size, fill="none", stroke=RED, stroke_width=size / 6
    )
    return ground + shackle + path([box((x, y + 0.25 * size), size, 0.75 * size)], True, RED)


def flight(at: XY, size: float, up: bool, ink: str) -> str:
    """A stair or ramp that leaves the floor: a triangle that points up or down."""
    x, y = at
    reach = 0.6 * size * (-1 if up else 1)
    corners = [(x, y + reach), (x + 0.6 * size, y - reach), (x - 0.6 * size, y - reach)]
    return path([corners], True, ink, stroke="#ffffff", stroke_width=0.7)


def no_route(at: XY, size: float) -> str:
    """An exclamation mark on a diamond."""
    (x, y), reach = at, 0.9 * size
    corners = [(x, y - reach), (x + reach, y), (x, y + reach), (x - reach, y)]
    sign = text((x, y + 0.36 * size), "!", size, "middle", "#ffffff", bold=True)
    return path([corners], True, RED, stroke="#ffffff", stroke_width=0.7) + sign


def arrow(points: Sequence[XY], width: float, to_refuge: bool) -> str:
    """A line with a head in the middle of its longest stretch."""
    ink, dashes = (PURPLE, "4 3") if to_refuge else (GREEN, "none")
    line = path([points], stroke=ink, stroke_width=width, stroke_dasharray=dashes, stroke_linecap="round")
    stretch = max(pairwise(points), key=lambda ends: math.dist(*ends), default=None)
    if stretch is None or (length := math.dist(*stretch)) < 6:
        return line
    (x0, y0), (x1, y1) = stretch
    (x, y), size = ((x0 + x1) / 2, (y0 + y1) / 2), 1.8 + 0.7 * width
    dx, dy = (x1 - x0) / length * size, (y1 - y0) / length * size
    head = [(x + dx, y + dy), (x - dx - dy, y - dy + dx), (x - dx + dy, y - dy - dx)]
    return line + path([head], True, ink)
