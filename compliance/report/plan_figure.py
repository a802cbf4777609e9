"""One floor at one moment. Each condition has a pattern and a word, so that it survives a grey photocopy."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Final

from audit.read.wording import time_text
from buildings.drawing import svg
from buildings.drawing.svg import GREY, INK, badge, box, element, path, shortened, text, text_width
from compliance.document.blocks import FIGURE_WIDTH as WIDTH
from compliance.layout import Layout, Outline, Point
from compliance.layout.shapes import bounds
from safecore import OUTDOORS, Link, Site

Step = tuple[str, str, str]  # From a space, by a link, to a space.

_MOST_HEIGHT: Final = 400
_MARGIN: Final = (46, 22)
_LEGIBLE_SPACES: Final = 250  # A floor with more is cropped to the buildings that have a hazard.
_GREEN: Final = "#17663a"
_BLUE: Final = "#14509e"
_PURPLE: Final = "#6f42c1"


@dataclass(frozen=True, slots=True)
class _Look:
    legend: str
    fill: str
    ink: str
    hatch: str = ""  # A path on an 8 by 8 tile.


_LOOKS: Final = {
    "fire": _Look("Fire", "#f7b3a9", "#b01818", "M0 8L8 0M0 0L8 8"),
    "smoke": _Look("Smoke", "#c9ced6", "#3d4653", "M0 8L8 0"),
    "blocked": _Look("Blocked", "#e3d6f8", _PURPLE, "M0 4H8M4 0V8"),
    "closed": _Look("Closed by an operator", "#e3d6f8", _PURPLE, "M0 4H8"),
    "unknown": _Look("Sensors failed", "#ffffff", "#8893a2", "M4 0V8"),
    "warning": _Look("Warning", "#fff0c7", "#855200", "M3 4H5"),
    "clear": _Look("No hazard sensed", "#e8f0fa", INK),
    "unmonitored": _Look("No sensor", "#ffffff", INK),
}


@dataclass(slots=True)
class Snapshot:
    time_s: float
    hazards: dict[str, dict[str, float]]  # By place and kind: since when.
    cautions: dict[str, str]
    monitored: set[str]
    steps: Counter[Step] = field(default_factory=Counter)  # How many routes take each.
    to_refuge: set[Step] = field(default_factory=set)
    people: Counter[str] = field(default_factory=Counter)
    cut_off: set[str] = field(default_factory=set)

    def look(self, place: str) -> str:
        usual = self.cautions.get(place, "clear" if place in self.monitored else "unmonitored")
        return next((kind for kind in _LOOKS if kind in self.hazards.get(place, ())), usual)


def draw_plan(site: Site, layout: Layout, floor: int, snapshot: Snapshot) -> str:
    outlines = [outline for outline in layout.outlines if outline.floor == floor]
    if len(outlines) > _LEGIBLE_SPACES:
        zones = {site.zone_of(place) for place in snapshot.hazards}
        outlines = [outline for outline in outlines if site.zone_of(outline.place) in zones] or outlines
    zones = {site.zone_of(outline.place) for outline in outlines}
    links = [k for k in site.building.links if layout.floor_of(k) == floor and site.zone_of(k.id) in zones]
    spaces = {name for name, level in layout.floors.items() if level == floor and site.zone_of(name) in zones}
    return _Plan(layout, floor, snapshot, outlines, links, spaces).draw()


@dataclass
class _Plan:
    layout: Layout
    floor: int
    snapshot: Snapshot
    outlines: list[Outline]
    links: list[Link]
    spaces_shown: set[str]

    def __post_init__(self) -> None:
        layout, outlines, links = self.layout, self.outlines, self.links
        corners = [corner for outline in outlines for corner in outline.ring]
        left, low, right, self.top = bounds(corners + [layout.outside[k.id] for k in links if k.is_exit])
        self.middle, wide, deep = (left + right) / 2, max(right - left, 1), max(self.top - low, 1)
        self.scale = min((WIDTH - 2 * _MARGIN[0]) / wide, _MOST_HEIGHT / deep, 9 if layout.schematic else 30)
        # A diagram has no true shape, so it may be stretched to give its names room.
        self.stretch = min((WIDTH - 2 * _MARGIN[0]) / wide / self.scale, 2) if layout.schematic else 1
        self.height = deep * self.scale + 2 * _MARGIN[1]
        self.taken: list[tuple[float, float, float]] = []
        self.keys: dict[str, str] = {}  # The legend: each meaning, and its sample drawn about the origin.

    def at(self, point: Point) -> Point:
        across = (point[0] - self.middle) * self.scale * self.stretch
        return WIDTH / 2 + across, _MARGIN[1] + (self.top - point[1]) * self.scale

    def draw(self) -> str:
        patterns = (_pattern(kind, look) for kind, look in _LOOKS.items() if look.hatch)
        drawn = [
            element("defs", "".join(patterns)),
            *self.spaces(),
            *self.routes(),
            *self.doors(),
            *self.people(),
        ]
        drawn += self.labels()
        legend, y = svg.legend(self.keys, self.height + 8, WIDTH, 8.5)
        frame = element("rect", x=0.5, y=0.5, width=WIDTH - 1, height=y + 11, fill="none", stroke="#d5dae1")
        return svg.picture((WIDTH, y + 12), [frame, *drawn, legend])

    def spaces(self) -> Iterator[str]:
        layout = self.layout
        for link in self.links:
            ends = (link.source, link.target)
            loose = layout.schematic or not layout.unplaced.isdisjoint(ends)
            if link.is_exit and not loose:
                yield path([[self.at(layout.doors[link.id]), self.end(link.id, OUTDOORS)]], stroke="#8893a2")
            if loose and all(layout.floors.get(end, self.floor) == self.floor for end in ends):
                yield path([[self.end(link.id, end) for end in ends]], stroke="#8893a2")
        for outline in self.outlines:
            kind = self.snapshot.look(outline.place)
            self.keys[_LOOKS[kind].legend] = _space(box((0, 0), 18, 10), kind)
            yield _space(list(map(self.at, outline.ring)), kind)
        if not layout.schematic:
            yield svg.scale_bar((8, 16), self.scale, 8)

    def end(self, link: str, space: str) -> Point:
        return self.at(self.layout.outside[link] if space == OUTDOORS else self.layout.centres[space])

    def routes(self) -> Iterator[str]:
        floors, busiest = self.layout.floors, max(self.snapshot.steps.values(), default=1)
        for (start, link, to), count in sorted(self.snapshot.steps.items()):
            if start not in self.spaces_shown:
                continue
            shelters = (start, link, to) in self.snapshot.to_refuge
            meaning = "Way to a refuge" if shelters else "Route; wider for more"
            self.keys[meaning] = _arrow([(-9, 0), (9, 0)], 1.5, shelters)
            here = self.end(link, start)
            if floors.get(to, self.floor) == self.floor:
                door = self.at(self.layout.doors[link])
                yield _arrow([here, door, self.end(link, to)], 1 + 2.5 * count / max(busiest, 8), shelters)
            else:
                sign, way = ("↓", "down") if floors[to] < self.floor else ("↑", "up")
                self.keys[f"Route goes {way}"] = badge((0, 0), sign, _GREEN)
                yield badge((here[0] - 7, here[1]), sign, _GREEN)

    def doors(self) -> Iterator[str]:
        for link in self.links:
            x, y = self.at(self.layout.outside[link.id] if link.is_exit else self.layout.doors[link.id])
            if link.locked or link.id in self.snapshot.hazards:
                self.keys["Door locked or closed"] = badge((0, 0), "✗", _PURPLE)
                yield badge((x, y), "✗", _PURPLE)
            elif link.is_exit:
                self.keys["Exit"] = path([box((0, 0), 8, 8)], True, _GREEN)
                yield path([box((x, y), 8, 8)], True, _GREEN)
            elif link.kind == "door" and not self.layout.schematic:
                yield path([box((x, y), 3, 3)], True, "#ffffff", stroke=INK, stroke_width=0.5)

    def people(self) -> Iterator[str]:
        snapshot = self.snapshot
        for space in sorted(self.spaces_shown & (snapshot.people.keys() | snapshot.cut_off)):
            x, y = self.at(self.layout.centres[space])
            if space in snapshot.people:
                self.keys["People"] = badge((0, 0), "n", _BLUE)
                yield badge((x + 5, y), str(snapshot.people[space]), _BLUE)
            if space in snapshot.cut_off:
                self.keys["No safe route"] = _triangle((0, 0))
                yield _triangle((x + 17, y))

    def labels(self) -> Iterator[str]:
        """The most important first. One that would cover another is left out."""
        for outline in self.outlines:
            if kinds := self.snapshot.hazards.get(outline.place):
                kind, (x, y) = self.snapshot.look(outline.place), self.at(outline.label_at)
                words = f"{kind.upper()} {time_text(kinds[kind])}"
                yield self.label((x, y + 11), words, 8, _LOOKS[kind].ink, bold=True)
        for link in self.links:
            if link.is_exit:
                (x, y), (_, door_y) = self.end(link.id, OUTDOORS), self.at(self.layout.doors[link.id])
                yield self.label((x, y - 11 if y < door_y - 1 else y + 11), link.id, 7.5, _GREEN, bold=True)
        for outline in self.outlines:
            left, _, right, _ = bounds(list(map(self.at, outline.ring)))
            size = min(8.0, (right - left) * 1.15 / text_width(shortened(outline.space, 24), 1))
            if size >= 5.5 or outline.place in self.snapshot.hazards:
                x, y = self.at(outline.label_at)
                yield self.label((x, y - 9), outline.space, max(size, 5.5), INK)

    def label(self, at: Point, words: str, size: float, ink: str, bold: bool = False) -> str:
        words = shortened(words, 24)
        half = text_width(words, size, bold) / 2
        x, y = min(max(at[0], half + 2), WIDTH - half - 2), at[1]
        if any(
            abs(x - other_x) < half + other - 2 and abs(y - other_y) < 8
            for other_x, other_y, other in self.taken
        ):
            return ""
        self.taken.append((x, y, half))
        return svg.label((x, y), words, size, ink, bold)


def _pattern(kind: str, look: _Look) -> str:
    tile = element("rect", width=8, height=8, fill=look.fill)
    tile += element("path", d=look.hatch, stroke=look.ink, stroke_width=0.7)
    return element("pattern", tile, id=f"hatch-{kind}", width=8, height=8, patternUnits="userSpaceOnUse")


def _space(ring: Sequence[Point], kind: str) -> str:
    look = _LOOKS[kind]
    fill, dashes = (
        f"url(#hatch-{kind})" if look.hatch else look.fill,
        "2 2" if kind == "unmonitored" else "none",
    )
    return path([ring], True, fill, stroke=GREY, stroke_width=0.8, stroke_dasharray=dashes)


def _arrow(points: Sequence[Point], width: float, to_refuge: bool) -> str:
    """A line with a head in the middle of its last stretch."""
    (x0, y0), (x1, y1) = points[-2:]
    length = math.dist((x0, y0), (x1, y1))
    ink, dashes = (_PURPLE, "4 3") if to_refuge else (_GREEN, "none")
    line = path([points], stroke=ink, stroke_width=width, stroke_dasharray=dashes)
    if length < 5:
        return line
    (x, y), size = ((x0 + x1) / 2, (y0 + y1) / 2), 2 + 0.8 * width
    dx, dy = (x1 - x0) / length * size, (y1 - y0) / length * size
    return line + path(
        [[(x + dx, y + dy), (x - dx - dy, y - dy + dx), (x - dx + dy, y - dy - dx)]], True, ink
    )


def _triangle(at: Point) -> str:
    x, y = at
    shape = path(
        [[(x, y - 7), (x + 7, y + 5), (x - 7, y + 5)]], True, "#b01818", stroke="#ffffff", stroke_width=0.7
    )
    return shape + text((x, y + 4), "!", 8, "middle", "#ffffff", bold=True)
