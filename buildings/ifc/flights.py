"""The line that a person walks up each stair and ramp, read from its shape."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median_low
from typing import Final, Literal

import numpy as np
import shapely

from buildings.geometry.figures import XY, Array, Figure, axes, heading, polygons, size, xy
from buildings.geometry.rooms import MIN_WIDTH_M
from buildings.ifc import words
from buildings.ifc.draft import Notes
from buildings.ifc.model import Element, Model, ancestors, label, parts_of
from buildings.ifc.properties import amount, called, declared, is_demolished, standard_properties
from buildings.ifc.shapes import Solid, cover

_MAX_RISER_M: Final = 0.45
_MAX_RAMP_SLOPE: Final = 1 / 8  # Anything steeper is no way for a wheelchair.
_MAX_STAIR_SLOPE: Final = 1.8  # Anything steeper is a ladder.


@dataclass(frozen=True, slots=True)
class Tread:
    """A step, a landing, or an end of a slope."""

    point: XY
    level: float
    plan: Figure


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    element: Element
    kind: Literal["stair", "ramp"]
    treads: tuple[Tread, ...]  # From the lowest.
    width: float
    form: Literal["treads", "slope", "outline"]

    def beyond(self, top: bool) -> XY:
        """The direction in which one steps off at an end."""
        last, before = (self.treads[-1], self.treads[-2]) if top else (self.treads[0], self.treads[1])
        return heading(before.point, last.point)


def walked(treads: tuple[Tread, ...]) -> float:
    return sum(math.hypot(math.dist(a.point, b.point), b.level - a.level) for a, b in pairwise(treads))


def read_runs(model: Model, notes: Notes) -> list[Run]:
    groups: dict[Element, list[Element]] = {}
    for element in model.all("IfcStair", "IfcStairFlight", "IfcRamp", "IfcRampFlight", "IfcSlab"):
        wholes = [e for e in (element, *ancestors(element)) if e.is_a("IfcStair") or e.is_a("IfcRamp")]
        if wholes or not element.is_a("IfcSlab"):
            groups.setdefault(wholes[0] if wholes else element, []).append(element)
    model.solids([part for parts in groups.values() for part in parts], "stairs")
    runs = []
    for element, parts in groups.items():
        solids = [solid for _, solid in model.solids(parts, "stairs")]
        nested = any(part in groups for part in parts_of(element))
        if not solids:
            if not nested:
                message = f"{element.is_a()} {label(element)} has no usable shape, so it links nothing."
                notes.add("review", "doubtful-stair", message, global_id=element.GlobalId)
            continue
        is_ramp = element.is_a().startswith("IfcRamp")
        run = (None if is_ramp else _by_treads(element, solids)) or _by_slope(element, solids, is_ramp)
        run = run or _by_outline(element, solids)
        if run and (called(element) in words.LADDER or _is_ladder(run)):
            message = f"{element.is_a()} {label(element)} is a ladder, so it links nothing."
            notes.add("note", "ladder", message, global_id=element.GlobalId)
        elif run and called(element) in words.ESCALATOR:
            message = f"{element.is_a()} {label(element)} is an escalator, so it links nothing."
            notes.add("review", "doubtful-stair", message, global_id=element.GlobalId)
        elif run and is_demolished(element, standard_properties(element)):
            message = f"{element.is_a()} {label(element)} is marked for demolition, so it links nothing."
            notes.add("review", "doubtful-stair", message, global_id=element.GlobalId)
        elif run:
            stated = (amount(standard_properties(part).get("ClearWidth")) for part in parts if is_ramp)
            widths = [
                width * model.metres for width in stated if width and width * model.metres >= MIN_WIDTH_M
            ]
            runs.append(replace(run, width=min([run.width, *widths])))
    return runs


def _slope(treads: tuple[Tread, ...]) -> float:
    going = sum(math.dist(a.point, b.point) for a, b in pairwise(treads))
    return (treads[-1].level - treads[0].level) / max(going, 1e-6)


def _is_ladder(run: Run) -> bool:
    marked = "LADDER" in declared(run.element)
    return marked or (run.form != "outline" and _slope(run.treads) > _MAX_STAIR_SLOPE)


def _facing_up(solid: Solid, least: float, most: float) -> Array:
    """The triangles whose normals have an upward share in this range."""
    areas = np.linalg.norm(solid.normals, axis=1)
    upward = solid.normals[:, 2] / np.maximum(areas, 1e-12)
    volume = np.einsum("ij,ij", solid.triangles[:, 0] - solid.corners[0], solid.normals)
    upward *= -1 if volume < -1e-6 else 1  # The mesh is inside out.
    return np.asarray(solid.triangles[(upward >= least) & (upward <= most) & (areas > 1e-4)])


def _by_treads(element: Element, solids: list[Solid]) -> Run | None:
    flat = np.concatenate([_facing_up(solid, 0.999, 2) for solid in solids])
    flat = flat[flat[:, 0, 2].argsort(kind="stable")]
    treads: list[Tread] = []
    for faces in np.split(flat, np.flatnonzero(np.diff(flat[:, 0, 2]) > 0.06) + 1) if len(flat) else ():
        # The tops of handrails, posts and stringers are too narrow to stand on.
        plans = [
            plan for plan in polygons(cover(faces)) if plan.area > 0.05 and plan.area / plan.length > 0.05
        ]
        if plans:
            last = shapely.Point(treads[-1].point) if treads else None
            plan = min(
                plans, key=lambda p: (round(p.distance(last), 1) if last else 0, -round(p.area, 3), p.bounds)
            )
            treads.append(Tread(xy(plan.centroid), float(faces[:, 0, 2].max()), plan))
    # The longest climb without a missing step; a stair with a flight missing must not bridge the gap.
    climbs: list[list[Tread]] = []
    for tread in treads:
        if not climbs or tread.level - climbs[-1][-1].level > _MAX_RISER_M:
            climbs.append([])
        climbs[-1].append(tread)
    climb = max(climbs, key=len, default=[])
    if len(climb) < 2:
        return None
    width = median_low(size(tread.plan, axes(tread.plan)[0]) for tread in climb)
    return Run(element, "stair", tuple(climb), width, "treads")


def _by_slope(element: Element, solids: list[Solid], is_ramp: bool) -> Run | None:
    slopes = []
    for solid in solids:
        faces = _facing_up(solid, 0.45, 0.99999)
        if len(faces) and (plan := cover(faces)).area > 0.3:
            slopes.append((_contours(faces, plan), plan))
    if not slopes:
        return None
    slopes.sort(key=lambda slope: slope[0][0].level)
    if any(upper[0].level - lower[-1].level > _MAX_RISER_M for (lower, _), (upper, _) in pairwise(slopes)):
        return None
    width = min(plan.area / max(walked(line) / math.hypot(1, _slope(line)), 0.1) for line, plan in slopes)
    gentle = is_ramp and all(_slope(line) <= _MAX_RAMP_SLOPE + 1e-3 for line, _ in slopes)
    treads = tuple(tread for line, _ in slopes for tread in line)
    return Run(element, "ramp" if gentle else "stair", treads, width, "slope")


def _contours(faces: Array, plan: Figure) -> tuple[Tread, ...]:
    """The middle of a sloping surface at a few heights."""
    surface = Solid(faces)
    count = max(math.ceil((surface.top - surface.base) / 0.2), 2)
    margin = (surface.top - surface.base) / 200
    treads = []
    for level in np.linspace(surface.base, surface.top, count + 1):
        band = surface.between(level - margin, level + margin)
        if not band.is_empty:
            treads.append(Tread(xy(band.centroid), float(level), band.buffer(0.4).intersection(plan)))
    return tuple(treads)


def _by_outline(element: Element, solids: list[Solid]) -> Run | None:
    """A stair drawn as a plain block says where it is, but not which way it climbs."""
    if len(solids) > 1 or not solids[0].is_prism or solids[0].top - solids[0].base < _MAX_RISER_M:
        return None
    block = solids[0]
    ends = tuple(Tread(xy(block.plan.centroid), level, block.plan) for level in (block.base, block.top))
    return Run(element, "stair", ends, min(size(block.plan, axes(block.plan)[1]), 1.2), "outline")
