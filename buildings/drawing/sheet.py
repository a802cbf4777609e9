"""The page around a floor plan: its frame and scale, its title, its key and its list of marks."""

import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Final

from buildings.drawing import svg
from buildings.drawing.layout import PlanLayout
from buildings.drawing.layout.placed import bounds
from buildings.drawing.painter import Painter, View
from buildings.drawing.scene import Mark, Scene

CLASS: Final = "safecore-plan"


@dataclass(frozen=True, slots=True)
class Paper:
    """Sizes in the units of the picture, which are about pixels."""

    width: float
    most_height: float  # Of the plan alone.
    text: float
    grows: bool = False  # A large floor gets a larger page, not smaller rooms.


FIGURE: Final = Paper(680, 420, 8)  # In a report.
SHEET: Final = Paper(1200, 760, 11, grows=True)  # A page to itself.

_PER_METRE: Final = {True: (0.9, 1.3), False: (1.1, 5.0)}  # Least and most, in text sizes, by `schematic`.
_MOST_STRETCH: Final = 2


def draw_floor(
    layout: PlanLayout,
    floor: int,
    scene: Scene | None = None,
    *,
    paper: Paper = FIGURE,
    title: str = "",
    only: Collection[str] | None = None,
) -> str:
    """One floor as SVG. `only` names the wholes to draw, such as those of one building on a site."""
    scene = scene or Scene()
    view = _view(layout, floor, paper, only, top=3 * paper.text if title else 0)
    painter = Painter(layout, floor, scene, view, only)
    plan = painter.paint()
    key, bottom = svg.legend(painter.key, view.bottom + paper.text, view.width, paper.text + 0.5)
    listed, bottom = _listed(scene.marks, bottom, view.width, paper.text)
    size = view.width, bottom + 1.5 * paper.text
    page = svg.element(
        "rect", x=0.5, y=0.5, width=size[0] - 1, height=size[1] - 1, fill="#fff", stroke="#d5dae1"
    )
    heading = svg.title(title) + svg.text((12, 2.3 * paper.text), title, 1.45 * paper.text) if title else ""
    corner = 12, view.top + 2 * paper.text
    if layout.schematic:
        scale = svg.text(corner, "A diagram: only the connections are true", paper.text, fill=svg.GREY)
    else:
        scale = svg.scale_bar(corner, view.scale, paper.text)
    parts = (f"\n{part}" for part in (page, heading, scale, *plan, key, listed) if part)
    return svg.picture(size, parts, **{"class": CLASS}) + "\n"


def _view(layout: PlanLayout, floor: int, paper: Paper, only: Collection[str] | None, top: float) -> View:
    """Measured floors share one frame, so that they can be laid over each other."""
    shown = [
        outline
        for outline in layout.outlines
        if (only is None or outline.place in only) and (outline.floor == floor or not layout.schematic)
    ]
    points = [corner for outline in shown for corner in outline.ring]
    names = {(outline.place, outline.floor) for outline in shown}
    for name, spot in layout.outside.items():
        link = layout.links[name]
        ends = (layout.spaces[end] for end in (link.source, link.target) if end in layout.spaces)
        if any((space.whole, space.floor) in names for space in ends):
            points.append(spot)
    left, low, right, high = bounds(points)
    wide, deep = max(right - left, 1), max(high - low, 1)
    side, above = 5 * paper.text, 4 * paper.text
    least, most = (paper.text * share for share in _PER_METRE[layout.schematic])
    scale = min((paper.width - 2 * side) / wide, paper.most_height / deep, most)
    if paper.grows:
        scale = max(scale, least)
    width = max(paper.width, wide * scale + 2 * side)
    # A diagram has no true shape, so it may be stretched to give its names room.
    stretch = min((width - 2 * side) / wide / scale, _MOST_STRETCH) if layout.schematic else 1
    shift = width / 2 - (left + right) / 2 * scale * stretch, top + above + high * scale
    return View(scale, stretch, shift, width, top, top + deep * scale + 1.75 * above, paper.text)


def _listed(marks: Sequence[Mark], top: float, width: float, size: float) -> tuple[str, float]:
    """The marks with their words, and the y of the last line."""
    listed, y = [], top
    for mark in marks:
        y += 0.6 * size
        listed.append(svg.badge((2 * size, y + 1.4 * size), mark.label, mark.colour, 0.9 * size))
        letter = svg.text_width(mark.text, size) / max(len(mark.text), 1) or size
        for line in textwrap.wrap(mark.text, int((width - 6 * size) / letter)) or [""]:
            y += 1.4 * size
            listed.append(svg.text((3.8 * size, y + 0.36 * size), line, size))
    return "".join(listed), y
