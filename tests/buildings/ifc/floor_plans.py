"""Random floor plans whose ways are known, written as different exporters write them."""

import random
from dataclasses import dataclass, field
from itertools import accumulate, product

import shapely
import shapely.ops

from examples.office.sketch import STOREY_M, Sketch
from tests.buildings.ifc.cases import typed

INNER = ["wall", "door", "door", "two doors", "gap", "two gaps", "open", "open ends", "glazed", "turnstile"]
OUTER = ["wall", "wall", "window", "door", "shutter"]
# What each side gives: the kind of link, and where along the side each is.
WAYS = {
    "door": ("door", [0.5]),
    "two doors": ("door", [0.25, 0.75]),
    "gap": ("opening", [0.5]),
    "two gaps": ("opening", [0.25, 0.75]),
    "open": ("opening", [0.5]),
    "open ends": ("opening", [0.15, 0.85]),
}
HABITS = {
    "schema": ["IFC2X3", "IFC4", "IFC4X3"],
    "unit": ["m", "mm", "foot"],
    "turn": [0, 0, 31, 90, 217],
    "shift": [(0, 0, 0), (0, 0, 0), (412_345, 5_612_345, 87)],
    "spaces": ["to the wall's face", "to the wall's middle"],
    "walls": ["whole", "whole", "in parts", "in layers", "in layers, one cut", "in pieces"],
    "doors": ["filling", "filling", "unrelated", "shapeless"],
    "glazing": ["shaped", "plates", "shapeless"],
    "boundaries": [False, True],
    "on_type": [False, True],
    "stars": [False, True],
}


@dataclass
class Plan:
    habits: dict
    sketch: Sketch
    ways: list = field(default_factory=list)  # As `cases.joins` gives them.

    @property
    def is_complete(self):
        """Whether the file holds all that it takes to find every way."""
        return self.habits["walls"] != "in layers, one cut" and self.habits["glazing"] != "shapeless"

    def save(self, path):
        text = self.sketch.save(path).read_text()
        if self.habits["stars"]:
            head, data = text.split("DATA;")
            path.write_text(f"{head}DATA;{data.replace(',$,', ',*,')}")
        return path


def floor_plan(seed):
    chance = random.Random(seed)
    habits = {name: chance.choice(choices) for name, choices in HABITS.items()}
    plan = Plan(habits, Sketch("Plan", habits["schema"], habits["unit"], habits["turn"], habits["shift"]))
    xs, ys = (
        list(accumulate((chance.uniform(6.5, 9) for _ in range(count)), initial=0.0))
        for count in (chance.randint(2, 3), chance.randint(1, 2))
    )
    floors = chance.randint(1, 3)
    for floor in range(floors):
        plan.sketch.storey("Ground floor" if floor == 0 else f"Level {floor}", floor * STOREY_M)
        plan.sketch.slab((0, 0, xs[-1], ys[-1]), holes=[(1.9, 1.9, 4.7, 5.9)] if floor else [])
        _Floor(plan, chance, floor, xs, ys).draw()
        if floor < floors - 1:
            plan.sketch.dogleg(1.9, 1.9)
            plan.ways.append(f"stair {floor}-0-0 {floor + 1}-0-0")
    return plan


class _Floor:
    def __init__(self, plan, chance, floor, xs, ys):
        self.plan, self.sketch, self.habits = plan, plan.sketch, plan.habits
        self.chance, self.floor, self.xs, self.ys = chance, floor, xs, ys
        self.cells = list(product(range(len(xs) - 1), range(len(ys) - 1)))
        self.spaces = {}

    def name(self, cell):
        return f"{self.floor}-{cell[0]}-{cell[1]}" if cell in self.cells else "outdoors"

    def draw(self):
        xs, ys, sides = self.xs, self.ys, []
        for i, j in product(range(len(xs)), range(len(ys) - 1)):
            sides.append(((i - 1, j), (i, j), shapely.LineString([(xs[i], ys[j]), (xs[i], ys[j + 1])])))
        for i, j in product(range(len(xs) - 1), range(len(ys))):
            sides.append(((i, j - 1), (i, j), shapely.LineString([(xs[i], ys[j]), (xs[i + 1], ys[j])])))
        kinds = [self.chance.choice(INNER if {a, b} <= set(self.cells) else OUTER) for a, b, _ in sides]
        thick = [line for (_, _, line), kind in zip(sides, kinds, strict=True) if kind not in THIN]
        half = 0.3 if "layers" in self.habits["walls"] else 0.1
        walls = shapely.union_all(shapely.buffer(thick, half, cap_style="square"))
        for i, j in self.cells:
            shape = shapely.box(xs[i], ys[j], xs[i + 1], ys[j + 1])
            shape = shape.difference(walls) if "face" in self.habits["spaces"] else shape
            self.spaces[i, j] = self.sketch.space(self.name((i, j)), "Office", shape)
        for (one, other, line), kind in zip(sides, kinds, strict=True):
            self.side(line, kind, [self.spaces[cell] for cell in (one, other) if cell in self.spaces])
            ends = sorted(map(self.name, (one, other)))
            if kind in WAYS and (self.floor == 0 or "outdoors" not in ends):
                self.plan.ways += [" ".join([WAYS[kind][0], *ends])] * len(WAYS[kind][1])

    def side(self, line, kind, spaces):
        made = []
        if kind == "glazed":
            made = [self.glazing(line)]
        elif kind == "open ends":
            self.solid("IfcWall", shapely.ops.substring(line, 0.3, 0.7, normalized=True), 0.2)
        elif kind != "open":
            made = self.wall(line, kind)
        for element, space in product(made if self.habits["boundaries"] else [], spaces):
            self.sketch.relate("IfcRelSpaceBoundary", RelatingSpace=space, RelatedBuildingElement=element)

    def solid(self, kind, line, thickness, up=0.0, height=3.0, parent=None):
        plan = line.buffer(thickness / 2, cap_style="flat")
        return self.sketch.element(kind, "", self.sketch.prism(plan, up, height), parent=parent)

    def glazing(self, line):
        if self.habits["glazing"] == "shaped":
            return self.solid("IfcCurtainWall", line, 0.05)
        wall = self.sketch.element("IfcCurtainWall", "")
        if self.habits["glazing"] == "plates":
            self.solid("IfcPlate", line, 0.03, parent=wall)
        return wall

    def wall(self, line, kind):
        """A wall with its openings. Returns the doors."""
        style, width = self.habits["walls"], self.chance.uniform(0.8, 1.6)
        spots = [] if kind == "wall" else WAYS.get(kind, ("", [0.5]))[1]
        spans = [
            shapely.ops.substring(line, *(at * line.length + s * width / 2 for s in (-1, 1))) for at in spots
        ]
        sill, height = (1.0, 1.2) if kind == "window" else (0.0, 2.1)
        if style == "in pieces":
            rest = (
                line.difference(shapely.union_all(shapely.buffer(spans, 0.5, cap_style="flat")))
                if spans
                else line
            )
            for piece in shapely.get_parts(rest):
                self.solid("IfcWall", piece, 0.2)
            for span in spans:
                self.solid("IfcWall", span, 0.2, sill + height, 3 - sill - height)
                if sill:
                    self.solid("IfcWall", span, 0.2, 0, sill)
            hosts = []
        elif style == "in parts":
            hosts = [self.sketch.element("IfcWall", "")]
            for offset in (-0.05, 0.05):
                self.solid("IfcBuildingElementPart", line.offset_curve(offset), 0.1, parent=hosts[0])
        else:
            offsets = (0, -0.2, 0.2) if "layers" in style else (0,)
            hosts = [self.solid("IfcWall", line.offset_curve(offset), 0.2) for offset in offsets]
        doors = []
        for span in spans:
            depth = 0.8 if style == "in layers" else 0.3
            cut = span.buffer(depth / 2, cap_style="flat")
            voided = hosts if style == "in layers" else hosts[:1]
            openings = [self.sketch.cut(host, self.sketch.prism(cut, sill, height)) for host in voided]
            if "gap" not in kind:
                doors.append(self.filling(kind, span, sill, height, openings[:1]))
        return doors

    def filling(self, kind, span, sill, height, openings):
        sketch, style = self.sketch, self.habits["doors"]
        element = self.solid("IfcWindow" if kind == "window" else "IfcDoor", span, 0.1, sill, height)
        element.OverallWidth, element.OverallHeight = span.length * sketch.scale, height * sketch.scale
        if openings and style != "unrelated":
            sketch.relate(
                "IfcRelFillsElement", RelatingOpeningElement=openings[0], RelatedBuildingElement=element
            )
            element.Representation = None if style == "shapeless" else element.Representation
        if kind in ("shutter", "turnstile"):
            old = sketch.file.schema == "IFC2X3"
            holder = element
            if old or self.habits["on_type"]:
                holder = typed(sketch, element, "IfcDoorStyle" if old else "IfcDoorType")
            if kind == "shutter":
                holder.OperationType = "ROLLINGUP"
            elif sketch.file.schema == "IFC4X3":
                holder.PredefinedType = "TURNSTILE"
            else:
                holder.Name = "Turnstile"
        return element


THIN = ("open", "open ends", "glazed")
