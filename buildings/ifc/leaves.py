"""Where each door stands, which way it faces and how wide it is."""

from dataclasses import dataclass, field, replace
from typing import Final

import shapely

from buildings.geometry.figures import XY, Figure, axes, extent, moved, rectangle, size
from buildings.geometry.rooms import MIN_WIDTH_M
from buildings.ifc import words
from buildings.ifc.model import Element, Model, openings_of
from buildings.ifc.operation import ACTIONS, Action, Width, Widths, between_wings, opening_share, read_panels
from buildings.ifc.properties import (
    WayTraits,
    called,
    declared,
    flag,
    is_demolished,
    standard_properties,
    way_traits,
)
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
    cut: Figure = None  # The whole opening in plan, which may pass through more than its own wall.

    @property
    def plan(self) -> Figure:
        return rectangle(self.centre, self.along, self.width, self.depth)

    def out(self, side: int, distance: float, aside: float = 0.0) -> XY:
        """The point at a distance from one face of the wall; `side` is 1 or -1."""
        across = (-self.along[1] * side, self.along[0] * side)
        return moved(moved(self.centre, across, self.depth / 2 + distance), self.along, aside * self.width)


@dataclass(frozen=True, slots=True)
class Unfit:
    """Why nobody escapes through a door."""

    code: str
    what: str


@dataclass(frozen=True, slots=True, eq=False)
class Door:
    element: Element
    frame: Frame | None
    width: Width
    flagged_external: bool | None = None
    revolving: bool = False
    of_a_lift: bool = False
    unfit: Unfit | None = None
    traits: WayTraits = field(default_factory=WayTraits)


def read_doors(model: Model) -> list[Door]:
    """An opening is a box and a door has hinges and handles, so a door is meshed only if it must be."""
    elements = model.all("IfcDoor")
    model.solids([opening for door in elements if (opening := opening_of(door))], "door openings")
    frames = {door.id(): _from_opening(model, door) for door in elements}
    for mesh in (model.rough_solids, model.solids):
        for door, body in mesh([door for door in elements if not frames[door.id()]], "doors"):
            frame = _frame(body.hull, _along(model, door, body.hull), body, "body")
            whole = frame.height >= _MIN_HEIGHT_M and frame.width >= 0.9 * (_nominal_width(model, door) or 99)
            if whole or mesh == model.solids:
                frames[door.id()] = frame
    widths = Widths(model)
    return [
        _describe(model, door, frames[door.id()] or _from_placement(model, door), widths) for door in elements
    ]


def read_doorways(model: Model, doors: list[Door]) -> list[Door]:
    """The openings in walls that are of a door's size, and hold nothing."""
    frames = [door.frame for door in doors if door.frame]
    hung = shapely.STRtree([frame.plan for frame in frames])
    doorways = []
    for wall in model.all("IfcWall"):
        for opening, hole in model.solids([o for o in openings_of(wall) if not o.HasFillings], "openings"):
            # Some exporters do not say which opening a door fills.
            filled = any(abs(frames[n].sill - hole.base) < 1 for n in hung.query(hole.hull, "dwithin", 0.3))
            if filled or hole.top - hole.base < _MIN_HEIGHT_M:
                continue
            if (frame := _in_wall(model, opening, opening, hole)).width >= MIN_WIDTH_M:
                width = Width(frame.width, "width of the opening", nominal=False)
                doorways.append(Door(opening, frame, width, traits=way_traits(standard_properties(opening))))
    return doorways


def opening_of(door: Element) -> Element | None:
    return next((relation.RelatingOpeningElement for relation in door.FillsVoids), None)


def _nominal_width(model: Model, door: Element) -> float | None:
    width = (door.OverallWidth or 0) * model.metres
    return width if 0.2 < width < 20 else None


def _from_opening(model: Model, door: Element) -> Frame | None:
    opening = opening_of(door)
    if opening is None or (hole := model.solid(opening)) is None:
        return None
    frame = _in_wall(model, door, opening, hole)
    shared = frame.width > (_nominal_width(model, door) or frame.width) + 0.6
    return None if shared and door.Representation else frame


def _in_wall(model: Model, door: Element, opening: Element, hole: Solid) -> Frame:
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
    return replace(_frame(plan, along or _along(model, door, plan), hole, "opening"), cut=hole.hull)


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


def _describe(model: Model, door: Element, frame: Frame | None, widths: Widths) -> Door:
    properties, name, panels = standard_properties(door), called(door), read_panels(door)
    actions = {ACTIONS.get(mark, "opens") for mark in declared(door)}
    if len(alike := {panel.action for panel in panels}) == 1:
        actions |= alike
    share = opening_share(panels, "part-fixed" in actions or name in words.FIXED_LEAF)
    known = [width for width in (_nominal_width(model, door), frame.width if frame else None) if width]
    shuts_whole = bool(actions & {"lifts", "barrier", "hatch"})
    width = widths.of(door, known, 1.0 if shuts_whole else share, properties)
    unfit = _unfit(actions, name, frame, width.metres)
    if is_demolished(door, properties):
        unfit = Unfit("doubtful-door", "marked for demolition")
    if revolving := "revolves" in actions or name in words.REVOLVING:
        width = between_wings(width, min(known, default=width.metres))
    return Door(
        door,
        frame,
        width,
        flagged_external=flag(properties.get("IsExternal")),
        revolving=revolving,
        of_a_lift=words.names_a_lift(name),
        unfit=unfit,
        traits=way_traits(properties),
    )


def _unfit(actions: set[Action], name: str, frame: Frame | None, width: float) -> Unfit | None:
    if "barrier" in actions or name in words.BARRIER_GATE:
        return Unfit("barrier", "a turnstile or a barrier")
    low = frame is not None and frame.height < _MIN_HEIGHT_M
    if "hatch" in actions or name in words.HATCH or low or width < MIN_WIDTH_M:
        return Unfit("hatch", "a hatch")
    if (
        "lifts" in actions
        or name in words.SHUTTER
        or (width >= _VEHICLE_WIDTH_M and ("gate" in actions or name in words.VEHICLE_DOOR))
    ):
        return Unfit("vehicle-door", "a vehicle door or shutter")
    if name in words.SEALED:
        return Unfit("doubtful-door", "named as one that does not open")
    if "fixed" in actions and "part-fixed" not in actions:
        return Unfit("doubtful-door", "a fixed panel")
    return None
