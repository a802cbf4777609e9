"""The plan of one floor: spaces, doors, routes, people, marks and names, painted in that order."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Final

import shapely

from buildings.drawing import svg, symbols
from buildings.drawing.layout import Outline, PlanLayout
from buildings.drawing.lettering import SMALLEST, Lettering, Line, leader
from buildings.drawing.looks import BLUE, GREEN, KIND_LOOKS, PURPLE, RED, Look
from buildings.drawing.scene import Mark, Scene
from buildings.geometry.figures import XY, Figure, grow, nearest
from safecore import OUTDOORS, Link

_Symbol = Callable[[XY, float], str]

_LINK_INK: Final = "#8893a2"
_MOST_LETTERS: Final = 32


@dataclass(frozen=True, slots=True)
class View:
    """From a layout's metres to the page."""

    scale: float
    stretch: float
    shift: XY
    width: float
    top: float
    bottom: float
    text: float

    def at(self, point: XY) -> XY:
        return self.shift[0] + point[0] * self.scale * self.stretch, self.shift[1] - point[1] * self.scale

    def figure(self, figure: Figure) -> Figure:
        factors = self.scale * self.stretch, -self.scale
        return shapely.transform(figure, lambda points: points * factors + self.shift)


class Painter:
    def __init__(
        self, layout: PlanLayout, floor: int, scene: Scene, view: View, only: Collection[str] | None
    ) -> None:
        self._layout, self._floor, self._scene, self._view = layout, floor, scene, view
        self._outlines = [
            o for o in layout.outlines if o.floor == floor and (only is None or o.place in only)
        ]
        self._rooms = [view.figure(outline.floor_area) for outline in self._outlines]
        self._rooms_of: dict[str, list[Figure]] = {}
        for outline, room in zip(self._outlines, self._rooms, strict=True):
            self._rooms_of.setdefault(outline.space, []).append(room)
        wholes = {outline.place for outline in self._outlines}
        spaces = (layout.spaces[name] for name in layout.shapes)
        self._here = {space.id: space for space in spaces if space.floor == floor and space.whole in wholes}
        self._first_parts = {space.whole: space for space in reversed(layout.building.spaces)}
        self._links = [link for link in layout.building.links if self._shows(link)]
        self._lettering = Lettering((2, view.top + 2.5 * view.text, view.width - 2, view.bottom))
        self._built = shapely.union_all(grow(self._rooms, view.text / 3))
        shapely.prepare(self._built)
        self._leaders: list[str] = []
        self._patterns: dict[str, None] = {}
        self.key: dict[str, str] = {}  # Each meaning, and its sample drawn about the origin.

    def paint(self) -> list[str]:
        ground = [*self._connections(), *self._spaces(), *self._review_lines(), *self._routes()]
        signs = [*map(self._door, self._links), *self._people()]
        # Whatever is placed first gets the best spot.
        words = [*self._exit_names(), *map(self._mark, self._scene.marks), *self._names()]
        return [svg.element("defs", "".join(self._patterns)), *ground, *self._leaders, *signs, *words]

    def _shows(self, link: Link) -> bool:
        ends = [self._here[end] for end in (link.source, link.target) if end in self._here]
        return any(space.kind != "lift" for space in ends) or (link.is_exit and bool(ends))

    def _leads_to_floor(self, link: Link) -> int | None:
        """The other floor, for a link that leaves this one."""
        ends = (self._layout.spaces[end] for end in (link.source, link.target) if end != OUTDOORS)
        return next((end.floor for end in ends if end.floor != self._floor and end.kind != "lift"), None)

    def _look(self, name: str) -> Look:
        space = self._layout.spaces.get(name) or self._first_parts[name]
        kind = "excluded" if space.excluded else "refuge" if space.refuge else space.kind
        return self._scene.looks.get(name) or self._scene.looks.get(space.whole) or KIND_LOOKS[kind]

    def _area(self, figure: Figure, look: Look) -> str:
        if look.hatch:
            self._patterns[symbols.pattern(look)] = None
        if look.meaning:
            self.key[look.meaning] = symbols.area([svg.box((0, 0), 18, 11)], look)
        return symbols.area(_rings(figure), look)

    def _connections(self) -> Iterator[str]:
        """Where spaces do not touch, a line joins them."""
        layout = self._layout
        for link in self._links:
            ends = (link.source, link.target)
            loose = layout.schematic or not layout.unplaced.isdisjoint(ends)
            if loose and all(layout.floors.get(end, self._floor) == self._floor for end in ends):
                line = layout.step_line(link.source, link.id, link.target)
            elif link.is_exit:
                line = layout.way_to(OUTDOORS, link.id)
            else:
                continue
            if link.is_exit:
                (x, y), (door_x, door_y) = map(self._view.at, layout.way_to(OUTDOORS, link.id))
                self._lettering.take(((x + door_x) / 2, (y + door_y) / 2), abs(x - door_x), abs(y - door_y))
            yield svg.path([map(self._view.at, line)], stroke=_LINK_INK)

    def _spaces(self) -> Iterator[str]:
        for outline, room in zip(self._outlines, self._rooms, strict=True):
            space = self._first_parts[outline.place]
            tip = f"{outline.space} {space.name}: {space.kind}"
            yield svg.element("g", svg.title(tip) + self._area(room, self._look(outline.space)))
        for name, part in self._here.items():
            if part.part_of and not self._layout.schematic and self._look(name) != self._look(part.whole):
                yield self._area(self._view.figure(self._layout.shapes[name]), self._look(name))

    def _review_lines(self) -> Iterator[str]:
        if not self._scene.every_link or self._layout.schematic:
            return
        self.key["Link"] = svg.path([[(-9, 0), (9, 0)]], stroke=_LINK_INK)
        parts = [self._layout.shapes[name] for name, space in self._here.items() if space.part_of]
        rings = [ring for part in parts for ring in _rings(self._view.figure(part))]
        yield svg.path(rings, True, stroke=_LINK_INK, stroke_width=0.4, stroke_dasharray="3 3")
        for link in self._links:
            ends = (end for end in (link.source, link.target) if end in self._here)
            lines = [map(self._view.at, self._layout.way_to(end, link.id)) for end in ends]
            yield svg.path(lines, stroke=_LINK_INK, stroke_width=0.8)

    def _routes(self) -> Iterator[str]:
        layout, routes = self._layout, self._scene.routes
        busiest = max(8, *routes.values()) if routes else 1
        for step, count in sorted(routes.items()):
            start, link, to = step
            if start in self._here and (to == OUTDOORS or to in self._here):
                line = layout.step_line(*step)
                line = [line[0], line[-1]] if layout.schematic else line  # So that the head is between boxes.
            elif start in self._here and not layout.schematic:
                line = layout.way_to(start, link)
            elif to in self._here and not layout.schematic:
                line = layout.way_to(to, link)[::-1]
            else:
                continue
            shelters = step in self._scene.to_refuge
            meaning = "Way to a refuge" if shelters else "Route; wider for more"
            self.key[meaning] = symbols.arrow([(-9, 0), (9, 0)], 1.5, shelters)
            yield symbols.arrow(list(map(self._view.at, line)), 1 + 2.2 * count / busiest, shelters)

    def _is_lost(self, link: Link) -> bool:
        own = self._scene.looks.get(link.id)
        if link.id in self._scene.lost_exits or (own and own.shuts):
            return True
        return link.is_exit and self._look(link.target if link.source == OUTDOORS else link.source).shuts

    def _door(self, link: Link) -> str:
        """Its symbol, which nothing is written over."""
        layout, size = self._layout, self._view.text
        at = self._view.at(layout.outside[link.id] if link.is_exit else layout.doors[link.id])
        other_floor = self._leads_to_floor(link)
        meaning, symbol = self._symbol(link, other_floor)
        if not symbol:
            return ""
        if symbol in (symbols.door, symbols.opening):
            self._lettering.take(at, size / 2, size / 2)
        elif other_floor is None:
            self._lettering.take(at, 1.3 * size, 1.3 * size)
        else:
            space = link.source if link.source in self._here else link.target
            near = self._view.at(layout.centres[space]) if layout.schematic else at
            at = self._spot(space, near, 1.2 * size, corner=True)
        self.key[meaning] = symbol((0, 0), size)
        width = f"{link.width_mm / 1000:g} m wide{' (nominal)' * link.nominal}"
        tip = f"{link.id}: {link.length_mm / 1000:g} m long, {width}. {link.evidence}"
        return svg.element("g", svg.title(tip) * self._scene.every_link + symbol(at, size))

    def _symbol(self, link: Link, other_floor: int | None) -> tuple[str, _Symbol | None]:
        if link.locked:
            return "Locked", symbols.padlock
        if self._is_lost(link):
            return "Exit lost" if link.is_exit else "Way shut", symbols.lost
        if link.is_exit:
            return "Exit", symbols.way_out
        if other_floor is not None:
            start, to = (link.source, link.target)[:: 1 if link.source in self._here else -1]
            way = "up" if other_floor > self._floor else "down"
            taken = (start, link.id, to) in self._scene.routes
            symbol = partial(symbols.flight, up=way == "up", ink=GREEN if taken else PURPLE)
            if taken or self._scene.every_link:
                return f"Route goes {way}" if taken else f"Stair or ramp {way}", symbol
            return "", None
        if self._layout.schematic or self._layout.is_seam(link):
            return "", None
        return ("Door", symbols.door) if link.kind == "door" else ("Open way", symbols.opening)

    def _spot(self, space: str, near: XY, size: float, corner: bool = False) -> XY:
        """For a disc: in the space if there is room, and otherwise beside it, on a line that ends in it."""
        whole = self._layout.spaces[space].whole if space in self._layout.spaces else space
        rooms = self._rooms_of.get(space) or self._rooms_of[whole]
        room = min(rooms, key=shapely.Point(near).distance)
        if corner and self._layout.schematic:
            near = room.bounds[0], near[1]
        if at := self._lettering.inside(room, near, size, size):
            return at
        at = self._lettering.around(near, size, size)
        if not shapely.contains_xy(room, *at):
            self._leaders.append(leader(at, nearest(room, near), svg.INK))
        return at

    def _people(self) -> Iterator[str]:
        scene, size = self._scene, self._view.text
        for space in sorted(self._here.keys() & {*scene.people, *scene.cut_off}):
            centre = self._view.at(self._layout.centres[space])
            if count := scene.people.get(space):
                self.key["People"] = svg.badge((0, 0), "n", BLUE, size)
                at = self._spot(space, centre, _disc(str(count), size), corner=True)
                yield svg.badge(at, str(count), BLUE, size)
            if space in scene.cut_off:
                self.key["No safe route"] = symbols.no_route((0, 0), size)
                yield symbols.no_route(self._spot(space, centre, 1.8 * size, corner=True), size)

    def _exit_names(self) -> Iterator[str]:
        for link in self._links:
            if link.is_exit:
                state = " LOCKED" if link.locked else " LOST" if self._is_lost(link) else ""
                line = Line(svg.shortened(link.id, _MOST_LETTERS) + state, RED if state else GREEN, bold=True)
                yield self._beside(self._view.at(self._layout.outside[link.id]), [line])

    def _beside(self, point: XY, lines: list[Line]) -> str:
        """Outside every room if it can be, so that it is not taken for another room's."""
        size = max(0.9 * self._view.text, SMALLEST)
        words, line = self._lettering.write_beside(point, lines, size, self._built)
        self._leaders.append(line)
        return words

    def _mark(self, mark: Mark) -> str:
        layout, size = self._layout, 0.9 * self._view.text
        if mark.space not in self._here and mark.space not in self._rooms_of:
            return ""
        x, y = self._view.at(layout.centres[mark.space])
        near = x, y - 2.8 * size  # Above the name.
        pointing = mark.position_mm and not layout.schematic and mark.space not in layout.unplaced
        if mark.position_mm and pointing:
            (x, y), (left, bottom) = mark.position_mm, layout.origin_m
            near = self._view.at((x / 1000 - left, y / 1000 - bottom))
            self._lettering.take(near, size, size)
        at = self._spot(mark.space, near, _disc(mark.label, size), corner=True)
        if pointing:
            self._leaders.append(leader(at, near, mark.colour))
        return svg.element("g", svg.title(mark.text) + svg.badge(at, mark.label, mark.colour, size))

    def _names(self) -> Iterator[str]:
        """A hazard is always written, if need be beside its space. A bare name may be left out."""
        named: set[str] = set()
        for outline, room in zip(self._outlines, self._rooms, strict=True):
            near, size = self._view.at(outline.label_at), self._view.text
            choices, needed = self._wordings(outline)
            tries = (self._lettering.write_inside(room, near, lines, size) for lines in choices)
            if written := next(filter(None, tries), ""):
                yield written
            elif needed and outline.space not in named:
                yield self._beside(near, choices[-1])
            named.add(outline.space)

    def _wordings(self, outline: Outline) -> tuple[list[list[Line]], bool]:
        """What to write in a space, the fullest first, and whether the last may not be left out."""
        look, texts = self._look(outline.space), self._scene.texts
        said = f"{look.word} {texts.get(outline.space) or texts.get(outline.place, '')}".strip()
        state = [Line(said, look.ink, bold=True)] if said else []
        own = Line(svg.shortened(outline.space, _MOST_LETTERS))
        name = self._first_parts[outline.place].name
        described = [[own, Line(svg.shortened(name, _MOST_LETTERS), svg.GREY, share=0.8), *state]]
        choices = (described if name not in ("", outline.space) else []) + [[own, *state]]
        if look.shuts or said != look.word:
            return choices, True
        return choices + [[own]] * bool(said), self._scene.every_link


def _disc(sign: str, size: float) -> float:
    return 2 * svg.badge_radius(sign, size) + 1


def _rings(figure: Figure) -> list[list[XY]]:
    return [ring.coords[:-1] for ring in shapely.get_rings(shapely.get_parts(figure))]
