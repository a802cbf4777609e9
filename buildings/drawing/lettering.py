"""Finding room on a plan for words and discs: each in its own space, and over nothing placed before."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Final

import numpy as np
import shapely

from buildings.drawing import svg
from buildings.geometry.figures import XY, Figure, nearest

_Box = tuple[float, float, float, float]  # Left, top, right and bottom.

SMALLEST: Final = 5.5  # The least size of text that can be read in print.
_CELL: Final = 48
_MOST_SPOTS_A_SIDE: Final = 17
_RINGS: Final = 36


@dataclass(frozen=True, slots=True)
class Line:
    words: str
    ink: str = svg.INK
    bold: bool = False
    share: float = 1.0  # Of the size of the other lines.


class Lettering:
    def __init__(self, frame: _Box) -> None:
        self._frame = frame
        self._taken: defaultdict[tuple[int, int], list[_Box]] = defaultdict(list)

    def take(self, at: XY, width: float, height: float) -> None:
        box = _box(at, width, height)
        for cell in _cells(box):
            self._taken[cell].append(box)

    def _is_free(self, box: _Box) -> bool:
        left, top, right, bottom = box
        return not any(
            left < other[2] and other[0] < right and top < other[3] and other[1] < bottom
            for cell in _cells(box)
            for other in self._taken.get(cell, ())
        )

    def inside(self, room: Figure, near: XY, width: float, height: float) -> XY | None:
        """Take the free spot that is nearest to a point and wholly in the room."""
        left, top, right, bottom = room.bounds
        if width > right - left or height > bottom - top:
            return None
        close = (max(left, near[0] - _CELL), min(right, near[0] + _CELL))
        level = (max(top, near[1] - _CELL), min(bottom, near[1] + _CELL))
        nearby = product(_spread(*close, width), _spread(*level, height))
        spots = np.array([near, *nearby, *product(_spread(left, right, width), _spread(top, bottom, height))])
        spots = spots[np.hypot(*(spots - near).T).argsort(kind="stable")]
        half = np.array([width, height]) / 2 - 0.01
        shapely.prepare(room)
        for batch in (spots[:1], spots[1:]):  # The first spot mostly does.
            fits = shapely.covers(room, shapely.box(*(batch - half).T, *(batch + half).T))
            for x, y in batch[fits].tolist():
                if self._is_free(_box((x, y), width, height)):
                    self.take((x, y), width, height)
                    return x, y
        return None

    def around(self, near: XY, width: float, height: float, avoid: Figure = None) -> XY:
        """Take the nearest free spot on the page; if there is one, that is also clear of a figure."""
        left, top, right, bottom = self._frame
        free = []
        for across, down in _rings(width, height):
            x = min(max(near[0] + across, left + width / 2), right - width / 2)
            y = min(max(near[1] + down, top + height / 2), bottom - height / 2)
            if self._is_free(box := _box((x, y), width, height)):
                free.append((x, y))
                if avoid is None or not avoid.intersects(shapely.box(*box)):
                    free = [(x, y)]
                    break
        spot = free[0] if free else near
        self.take(spot, width, height)
        return spot

    def write_inside(self, room: Figure, near: XY, lines: Sequence[Line], size: float) -> str:
        """Smaller or upright if need be. Empty if the lines do not fit."""
        for shrunk, upright in product(dict.fromkeys((size, max(0.8 * size, SMALLEST), SMALLEST)), (0, 1)):
            width, height = _extent(lines, shrunk)
            if at := self.inside(room, near, *((height, width) if upright else (width, height))):
                written = _written(at, lines, shrunk)
                return svg.turned(written, at) if upright else written
        return ""

    def write_beside(self, point: XY, lines: Sequence[Line], size: float, avoid: Figure) -> tuple[str, str]:
        """The words, and the line that leads from them to the point."""
        width, height = _extent(lines, size)
        at = self.around(point, width, height, avoid)
        return _written(at, lines, size), leader(
            nearest(shapely.box(*_box(at, width, height)), point), point, lines[0].ink
        )


def leader(start: XY, to: XY, ink: str) -> str:
    dot = svg.element("circle", cx=to[0], cy=to[1], r=1.2, fill=ink)
    return svg.path([[start, to]], stroke=ink, stroke_width=0.7) + dot


def _extent(lines: Sequence[Line], size: float) -> XY:
    sizes = [max(size * line.share, SMALLEST) for line in lines]
    widths = (svg.text_width(line.words, own, line.bold) for line, own in zip(lines, sizes, strict=True))
    return max(widths), sum(own + 1.5 for own in sizes)


def _written(at: XY, lines: Sequence[Line], size: float) -> str:
    top, written = at[1] - _extent(lines, size)[1] / 2, []
    for line in lines:
        own = max(size * line.share, SMALLEST)
        written.append(svg.label((at[0], top + (own + 1.5) / 2), line.words, own, line.ink, line.bold))
        top += own + 1.5
    return "".join(written)


def _box(at: XY, width: float, height: float) -> _Box:
    return at[0] - width / 2, at[1] - height / 2, at[0] + width / 2, at[1] + height / 2


def _cells(box: _Box) -> Iterator[tuple[int, int]]:
    left, top, right, bottom = (int(side // _CELL) for side in box)
    return product(range(left, right + 1), range(top, bottom + 1))


def _spread(low: float, high: float, size: float) -> list[float]:
    """Where the middle of a thing may go between two bounds. An odd count keeps the very middle."""
    count = min(2 * math.ceil(max(high - low - size, 0) / 8) + 1, _MOST_SPOTS_A_SIDE)
    return [float(at) for at in np.linspace(low + size / 2, high - size / 2, count)]


def _rings(width: float, height: float) -> Iterator[XY]:
    yield 0.0, 0.0
    for ring in range(1, _RINGS):
        across, down = width / 2 + 6 * ring, height / 2 + 6 * ring
        for x, y in ((0, 1), (0, -1), (1, 0), (-1, 0), (0.5, 1), (-0.5, 1), (0.5, -1), (-0.5, -1)):
            yield x * across, y * down
