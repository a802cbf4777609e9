"""One floor for the review of a model: its spaces and their parts, every link, and numbered marks."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Final

import shapely

from buildings.drawing import svg
from buildings.drawing.geometry import footprints, heart, is_seam, joined
from buildings.drawing.svg import GREY, INK, XY
from safecore import OUTDOORS, Building, Link, Space
from safecore.model.building import Point


@dataclass(frozen=True, slots=True)
class Style:
    """A colour for a space, and what the legend says it means."""

    fill: str
    meaning: str = ""


@dataclass(frozen=True, slots=True)
class Mark:
    position_mm: Point
    label: str
    tooltip: str = ""
    colour: str = "#bc4c00"


_CLASS: Final = "safecore-plan"
SIGNATURE: Final = f'class="{_CLASS}"'
_LINK_COLOURS: Final = {
    "door": "#57606a",
    "opening": "#0b7fab",
    "stair or ramp": "#8250df",
    "exit": "#1a7f37",
    "locked": "#cf222e",
}
_STYLES: Final = {
    "room": Style("#fafafa"),
    "corridor": Style("#e4eefa", "circulation"),
    "lobby": Style("#e4eefa", "circulation"),
    "stair": Style("#ece4fb", "stairwell"),
    "lift": Style("#d0d4d9", "lift"),
    "excluded": Style("#b6bcc4", "excluded"),
    "refuge": Style("#d3f2dc", "refuge"),
}
_MARGIN: Final = 44
_WIDTH: Final = 1200
_GAP: Final = 0.3


def drawable_floors(building: Building) -> list[tuple[str, int]]:
    """Each (building, floor) that has a space with a footprint."""
    return sorted({(space.building, space.floor) for space in building.spaces if space.footprint_mm})


def draw_floor(
    building: Building,
    floor: int,
    block: str = "",
    *,
    styles: Mapping[str, Style] | None = None,
    marks: Sequence[Mark] = (),
) -> str:
    """The floor of the building named `block`. `styles` is by the id of a space or of its whole."""
    sheet = _Sheet(building, floor, block)
    shapes = [*sheet.spaces(styles or {}), *sheet.links(), *sheet.labels(), *map(sheet.mark, marks)]
    name = dict(building.floor_names).get(floor)
    return sheet.page(f"{block or building.name}, floor {floor}" + (f" ({name})" if name else ""), shapes)


class _Sheet:
    def __init__(self, building: Building, floor: int, block: str) -> None:
        self._all = {space.id: space for space in building.spaces}
        drawn = [s for s in building.walkable_spaces() if s.building == block and len(s.footprint_mm) > 2]
        # All floors share one frame, so that they can be laid over each other.
        corners = [corner for space in drawn for corner in space.footprint_mm] or [(0, 0)]
        self._west, south, east, self._north = shapely.MultiPoint(corners).bounds
        wide, deep = max(east - self._west, 1000), max(self._north - south, 1000)
        self._scale = min(max((_WIDTH - 2 * _MARGIN) / max(wide, 1.3 * deep), 0.012), 0.07)
        self._size = (max(wide * self._scale + 2 * _MARGIN, 760), deep * self._scale + 2 * _MARGIN + 60)
        self._left = (self._size[0] - wide * self._scale) / 2
        here = [s for s in drawn if s.floor == floor]
        # A lift shaft is one space that stands on its lowest floor, but it has doors on this one too.
        ids = {space.id for space in here}
        beside = {end for k in building.links if ids & {k.source, k.target} for end in (k.source, k.target)}
        here += [s for s in drawn if s.kind == "lift" and s.floor < floor and s.id in beside]
        self._plans = footprints(here, self._place)
        self._middles = {name: heart(plan) for name, plan in self._plans.items()}
        walked = {space.id for space in here if space.kind != "lift"} & self._plans.keys()
        self._links = [link for link in building.links if walked & {link.source, link.target}]
        self._wholes: dict[str, list[Space]] = {}
        for name in sorted(self._plans, key=lambda name: -self._plans[name].area):
            self._wholes.setdefault(self._all[name].whole, []).append(self._all[name])
        self._walls = {
            whole: joined([self._plans[part.id] for part in parts], _GAP)
            for whole, parts in self._wholes.items()
        }
        self._legend: dict[str, str] = {}
        self._stair_words: list[XY] = []

    def _place(self, point: XY) -> XY:
        return (
            self._left + (point[0] - self._west) * self._scale,
            _MARGIN + 30 + (self._north - point[1]) * self._scale,
        )

    def _key(self, meaning: str, colour: str) -> None:
        if meaning:
            self._legend[meaning] = svg.path([svg.box((0, 0), 12, 12)], True, colour, stroke="#8c959f")

    def spaces(self, styles: Mapping[str, Style]) -> Iterator[str]:
        for whole, parts in self._wholes.items():
            for part in parts:
                plain = _STYLES["excluded" if part.excluded else "refuge" if part.refuge else part.kind]
                style = styles.get(part.id) or styles.get(whole) or plain
                self._key(style.meaning, style.fill)
                rings = _rings(self._plans[part.id])
                shape = svg.path(rings, True, style.fill, stroke="#aab4c0", stroke_dasharray="3 3")
                tip = f"{part.id} {part.name}: {part.kind}, {part.area_cm2 / 10_000:.1f} m²"
                yield svg.element("g", svg.title(tip) + shape)
            yield svg.path(_rings(self._walls[whole]), True, stroke=INK, stroke_width=1.2)

    def links(self) -> Iterator[str]:
        for k in self._links:
            tip = f"{k.id}: {k.length_mm / 1000:g} m long, {k.width_mm / 1000:g} m wide. {k.evidence}"
            yield svg.element("g", svg.title(tip) + "".join(self._link(k)))

    def _link(self, link: Link) -> Iterator[str]:
        """From middle to middle by way of the door; an exit or a stair ends where it leaves the floor."""
        ends = (link.source, link.target)
        way = [self._middles[end] for end in ends if end in self._middles]
        if is_seam(link, self._all):
            yield svg.path([way], stroke="#9db4cf", stroke_width=1.3)
            return
        if link.position_mm:
            way.insert(1, self._place(link.position_mm))
        kind: str = "stair or ramp" if link.kind in ("stair", "ramp", "lift") else link.kind
        kind = "locked" if link.locked else "exit" if link.is_exit else kind
        colour, (x, y) = _LINK_COLOURS[kind], way[min(1, len(way) - 1)]
        self._key(kind, colour)
        yield svg.path([way], stroke=colour, stroke_width=1.3, opacity=0.7)
        yield svg.element("circle", cx=x, cy=y, r=6 if link.is_exit else 3.2, fill=colour)
        if away := [self._all[end] for end in ends if end != OUTDOORS and end not in self._middles]:
            up = away[0].floor > self._all[link.source if away[0].id == link.target else link.target].floor
            words = f"{'up' if up else 'down'} to {away[0].floor}"
            self._stair_words.append((x, y + (-11 if up else 11)))
            yield svg.label(self._stair_words[-1], words, 10, colour)
        elif link.is_exit:
            pace = 22 / (math.dist(way[0], (x, y)) or 1)
            yield svg.label((x + (x - way[0][0]) * pace, y + (y - way[0][1]) * pace), "EXIT", 10, colour)

    def labels(self) -> Iterator[str]:
        for whole, parts in self._wholes.items():
            plan = self._walls[whole]
            centre = plan.centroid
            x, y = min(
                (self._middles[part.id] for part in parts),
                key=lambda at: round(math.dist(at, (centre.x, centre.y))),
            )
            for other_x, other_y in sorted(self._stair_words, key=lambda at: -at[1]):
                if abs(x - other_x) < 40 and abs(y - other_y) < 18:
                    y = other_y - 18
            _, top, _, bottom = plan.bounds
            # The name must fit the room where it is written, which in an L is less than the whole width.
            across = shapely.LineString([(0, y + 5), (self._size[0], y + 5)])
            spans = [chord.bounds[::2] for chord in shapely.get_parts(plan & across) if chord.length]
            left, right = next((span for span in spans if span[0] <= x <= span[1]), plan.bounds[::2])
            x = (left + right) / 2 if len(parts) == 1 else x
            yield svg.label((x, y - 7), whole, max(min(12.0, (right - left) / svg.text_width(whole, 1)), 7))
            name, room = parts[0].name, int((right - left) / 5.8)
            if name and name != whole and room > 4 and bottom - top > 30:
                yield svg.label((x, y + 6), svg.shortened(name, room), 9, GREY)

    def mark(self, mark: Mark) -> str:
        spot = self._place(mark.position_mm)
        at = spot[0] + 16, spot[1] - 23  # Clear of the label and the door that it is about.
        line = svg.path([[spot, at]], stroke=mark.colour, stroke_width=1.5)
        return svg.element("g", svg.title(mark.tooltip) + line + svg.badge(at, mark.label, mark.colour, 11))

    def page(self, title: str, shapes: list[str]) -> str:
        width = self._size[0]
        legend, last = svg.legend(self._legend, self._size[1], width, 11)
        drawn = [
            svg.title(title),
            svg.element("rect", width="100%", height="100%", fill="#ffffff"),
            svg.text((16, 28), title, 16),
            svg.scale_bar((width - 136, 30), self._scale * 1000, 11),
            *shapes,
            legend,
        ]
        size = {"class": _CLASS, "width": f"{width:.0f}", "height": f"{last + 24:.0f}"}
        return svg.picture((width, last + 24), (f"\n{part}" for part in drawn), **size) + "\n"


def _rings(plan: shapely.Geometry) -> list[list[XY]]:
    return [ring.coords[:-1] for ring in shapely.get_rings(shapely.get_parts(plan))]
