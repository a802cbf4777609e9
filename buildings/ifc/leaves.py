"""Where each door stands, which way it faces and how wide it is."""

from dataclasses import dataclass
from typing import Final

from buildings.geometry.figures import XY, Figure, axes, extent, moved, rectangle, size
from buildings.ifc import words
from buildings.ifc.layout import MIN_WIDTH_M
from buildings.ifc.model import Element, Model, definitions, standard_properties, text, type_of
from buildings.ifc.shapes import Solid

_MIN_HEIGHT_M: Final = 1.6
_VEHICLE_WIDTH_M: Final = 1.8


@dataclass(frozen=True, slots=True)
class Frame:
    centre: XY
    along: XY
    width: float
    depth: float
    sill: float
    height: float
    source: str  # "opening", "body" or "placement".

    @property
    def plan(self) -> Figure:
        return rectangle(self.centre, self.along, self.width, self.depth)

    def out(self, side: int, distance: float, aside: float = 0.0) -> XY:
        """The point at a distance from one face of the wall; `side` is 1 or -1."""
        across = (-self.along[1] * side, self.along[0] * side)
        return moved(moved(self.centre, across, self.depth / 2 + distance), self.along, aside * self.width)


@dataclass(frozen=True, slots=True, eq=False)
class Door:
    element: Element
    frame: Frame | None
    width: float
    width_source: str
    flagged_external: bool | None
    revolving: bool
    unfit: str  # Why nobody escapes through it; empty for an ordinary door.


def read_doors(model: Model) -> list[Door]:
    """An opening is a box and a door has hinges and handles, so a door is meshed only if it must be."""
    elements = model.all("IfcDoor")
    model.solids([opening for door in elements if (opening := _opening(door))], "door openings")
    frames = {door.id(): _from_opening(model, door) for door in elements}
    for mesh in (model.rough_solids, model.solids):
        for door, body in mesh([door for door in elements if not frames[door.id()]], "doors"):
            frame = _frame(body.hull, _along(model, door, body.hull), body, "body")
            whole = frame.height >= _MIN_HEIGHT_M and frame.width >= 0.9 * (_nominal_width(model, door) or 99)
            if whole or mesh == model.solids:
                frames[door.id()] = frame
    return [_describe(model, door, frames[door.id()] or _from_placement(model, door)) for door in elements]


def _opening(door: Element) -> Element | None:
    return next((relation.RelatingOpeningElement for relation in door.FillsVoids), None)


def _nominal_width(model: Model, door: Element) -> float | None:
    width = (door.OverallWidth or 0) * model.metres
    return width if 0.2 < width < 20 else None


def _from_opening(model: Model, door: Element) -> Frame | None:
    opening = _opening(door)
    if opening is None or (hole := model.solid(opening)) is None:
        return None
    plan, along = hole.hull, None
    for _, wall in model.solids([r.RelatingBuildingElement for r in opening.VoidsElements], "walls"):
        # An opening may be deeper than it is wide. The door runs the way in which the wall goes on.
        inside = plan.intersection(wall.plan)
        if inside.area > 1e-3:
            first, second = axes(plan)
            gains = [
                rectangle(_centre(inside, one), one, size(inside, one) + 2, size(inside, other))
                .intersection(wall.plan)
                .area
                for one, other in ((first, second), (second, first))
            ]
            if abs(gains[0] - gains[1]) > inside.area / 20:
                along = first if gains[0] > gains[1] else second
            plan = inside
    frame = _frame(plan, along or _along(model, door, plan), hole, "opening")
    shared = frame.width > (_nominal_width(model, door) or frame.width) + 0.6
    return None if shared and door.Representation else frame


def _along(model: Model, door: Element, plan: Figure) -> XY:
    long, short = axes(plan)
    placement = model.placement(door)
    if size(plan, long) > 2 * size(plan, short) or placement is None:
        return long
    # The standard has a door's own x axis run along its width.
    return max(long, short, key=lambda axis: abs(float(placement[:2, 0] @ axis)))


def _centre(plan: Figure, along: XY) -> XY:
    across = (-along[1], along[0])
    return moved(
        moved((0.0, 0.0), along, sum(extent(plan, along)) / 2), across, sum(extent(plan, across)) / 2
    )


def _frame(plan: Figure, along: XY, solid: Solid, source: str) -> Frame:
    depth = max(size(plan, (-along[1], along[0])), 0.02)
    return Frame(
        _centre(plan, along), along, size(plan, along), depth, solid.base, solid.top - solid.base, source
    )


def _from_placement(model: Model, door: Element) -> Frame | None:
    placement, width = model.placement(door), _nominal_width(model, door)
    if placement is None or width is None or abs(placement[2, 2]) < 0.9:
        return None
    x, y, sill = map(float, placement[:3, 3])
    along = (float(placement[0, 0]), float(placement[1, 0]))
    height = (door.OverallHeight or 0) * model.metres or 2.0
    return Frame(moved((x, y), along, width / 2), along, width, 0.1, sill, height, "placement")


def _describe(model: Model, door: Element, frame: Frame | None) -> Door:
    kind, properties = type_of(door), standard_properties(door)
    named = [door, kind] if kind else [door]
    name = " ".join(text(each.Name) for each in named) + " " + text(door.ObjectType)
    marks = {getattr(each, key, None) for each in named for key in ("OperationType", "PredefinedType")}
    width, source = _clear_width(model, door, frame, properties.get("ClearWidth"))
    unfit = ""
    low = frame is not None and frame.height < _MIN_HEIGHT_M
    if "TRAPDOOR" in marks or name in words.HATCH or low or width < MIN_WIDTH_M:
        unfit = "a hatch"
    elif "ROLLINGUP" in marks or (
        width >= _VEHICLE_WIDTH_M and ("GATE" in marks or name in words.VEHICLE_DOOR)
    ):
        unfit = "a vehicle door or shutter"
    external = properties.get("IsExternal")
    revolving = "REVOLVING" in marks or name in words.REVOLVING
    return Door(
        door, frame, width, source, external if isinstance(external, bool) else None, revolving, unfit
    )


def _clear_width(model: Model, door: Element, frame: Frame | None, stated: object) -> tuple[float, str]:
    known = [width for width in (_nominal_width(model, door), frame.width if frame else None) if width]
    if not known:
        return 0.8, "width assumed"
    width = min(known)
    if isinstance(stated, float) and MIN_WIDTH_M <= stated * model.metres <= width:
        return stated * model.metres, "clear width as stated"
    for group in definitions(door):
        if group.is_a("IfcDoorLiningProperties") and 0 < (group.LiningThickness or 0) * model.metres <= 0.1:
            return min(width, max(known) - 2 * group.LiningThickness * model.metres), "width less lining"
    return width, "nominal width"
