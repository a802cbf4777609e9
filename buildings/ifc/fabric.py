"""What stands in a walker's way, and what there is to stand on, at any level."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Final

import shapely

from buildings.geometry.figures import XY, Figure, grow, polygons
from buildings.ifc.draft import SAME_LEVEL_M
from buildings.ifc.model import Element, Model, Stock, openings_of, parent_of, parts_of
from buildings.ifc.properties import declared
from buildings.ifc.railings import Railings, is_barrier
from buildings.ifc.shapes import Solid

# Whatever lies between these heights above a floor is in the way.
KNEE_M: Final = 0.4
HEAD_M: Final = 1.7
BODY_RADIUS_M: Final = 0.25
_STOOPING_M: Final = 1.2
_PLASTER_M: Final = 0.07
_HAIR_M: Final = 0.002


class Fabric:
    def __init__(self, model: Model, treads: Sequence[tuple[float, Figure]]) -> None:
        self._model = model
        walls = model.all("IfcWall")
        # Some exporters give the shape to a wall's layers.
        layers = [part for wall in walls if not wall.Representation for part in parts_of(wall)]
        self.walls = Stock(model.solids(walls + layers, "walls"))
        cut = {wall for wall, solid in self.walls.items if wall.HasOpenings and not solid.is_prism}
        # One batch is much faster than a few at a time.
        model.solids([o for w in walls for o in openings_of(w) if w in cut or not o.HasFillings], "openings")
        self._treads = treads
        self._tread_tree = shapely.STRtree([plan for _, plan in treads])
        self._sections: dict[tuple[int, float], Figure] = {}
        self._gaps: dict[tuple[int, float], shapely.STRtree] = {}
        self._slab_plans: dict[int, Figure] = {}

    @cached_property
    def screens(self) -> Stock:
        """Glazing, and whatever else may close a side of a room without being a wall."""
        windows = [window for window in self._model.all("IfcWindow") if not window.FillsVoids]
        others = self._model.all("IfcCurtainWall", "IfcPlate", "IfcColumn")
        return Stock(self._model.solids(windows + others, "glazing and columns"))

    @cached_property
    def shapeless(self) -> list[Element]:
        """What may close a side of a room, and has nothing to show where. Mullions alone close nothing."""
        model = self._model
        elements = model.all("IfcWall", "IfcCurtainWall", "IfcPlate", "IfcRailing")
        elements += [window for window in model.all("IfcWindow") if not window.FillsVoids]
        return [
            element
            for element in elements
            if not element.Representation
            and not any(part.Representation for part in parts_of(element) if not part.is_a("IfcMember"))
        ]

    @cached_property
    def railings(self) -> Railings:
        return Railings(self._model)

    @cached_property
    def slabs(self) -> Stock:
        slabs = self._model.all("IfcSlab")
        self._model.solids([opening for slab in slabs for opening in openings_of(slab)], "openings")
        return Stock(self._model.solids(slabs, "slabs"))

    def walls_at(self, level: float, near: Figure) -> Figure:
        """The walls in plan, with their doors shut and their bare openings left open."""
        found = self.walls.near(near, level + KNEE_M, level + HEAD_M)
        return shapely.union_all([self._section(wall, solid, level) for wall, solid in found])

    def fittings_at(self, level: float, near: Figure) -> Figure:
        """Everything else in the way."""
        low, high = level + KNEE_M, level + HEAD_M
        found = [solid for _, solid in self.screens.near(near, low, high)] + self.railings.near(
            near, low, high
        )
        return shapely.union_all([solid.between(low, high, near) for solid in found])

    def wall_between(self, start: XY, end: XY, level: float, cut: Figure = None) -> Element | None:
        """A wall that stands between two points, other than within a cut."""
        line = shapely.LineString([start, end])
        line = line if cut is None else line.difference(grow(cut, 0.01))
        found = self.walls.near(line, level + KNEE_M, level + HEAD_M)
        return next(
            (wall for wall, solid in found if self._section(wall, solid, level).intersects(line)), None
        )

    def barring(self, line: Figure, level: float) -> Element | None:
        """A column or a railing that keeps a body's centre from every point of a line."""
        low, high = level + KNEE_M, level + HEAD_M
        near = line.buffer(BODY_RADIUS_M, quad_segs=2)
        found = [(e, solid) for e, solid in self.screens.near(near, low, high) if e.is_a("IfcColumn")]
        found += [(e, solid) for e, solid in self.railings.standing_on(line, low, high) if is_barrier(e)]
        for element, solid in found:
            shadow = solid.plan if solid.is_prism else solid.between(low, high, near)
            if shadow.buffer(BODY_RADIUS_M).covers(line):
                return element
        return None

    def uncut_across(self, line: Figure, level: float, opening: Element) -> list[tuple[Element, Solid]]:
        """Walls and glazing on a line through an opening, but for its own wall and mere plaster."""
        hosts = [relation.RelatingBuildingElement for relation in opening.VoidsElements]
        low, high = level + KNEE_M, level + HEAD_M
        found = []
        for element, solid in self.walls.near(line, low, high) + self.screens.near(line, low, high):
            if element in hosts or parent_of(element) in hosts or solid.base > low or solid.top < high:
                continue
            thickness = solid.plan.intersection(line).length
            if thickness > (_PLASTER_M if element.is_a("IfcWall") else 0):
                holes = self._model.solids(openings_of(element), "openings")
                if not any(hole.base < low < hole.top and hole.hull.intersects(line) for _, hole in holes):
                    found.append((element, solid))
        return found

    def slab_over(self, point: XY, level: float) -> Element | None:
        """A floor so low over a point that nobody can pass, even stooping."""
        spot = shapely.Point(point)
        for slab, solid in self.slabs.near(spot, level + KNEE_M, level + _STOOPING_M):
            if solid.is_prism and solid.base > level and self._slab_plan(slab, solid).contains(spot):
                return slab
        return None

    def doorways(self, level: float, near: Figure) -> Iterator[Figure]:
        """Where there is wall overhead and none in the way."""
        for wall, solid in self.walls.near(near, level + HEAD_M + 0.1, level + 2.5):
            if solid.base >= level + HEAD_M:
                yield solid.plan
            elif (section := self._section(wall, solid, level)) is not solid.plan:
                if (key := (wall.id(), round(level, 1))) not in self._gaps:
                    # In a turned model, rounding leaves hairs along the wall that would join all its gaps.
                    gaps = grow(grow(solid.plan.difference(section), -_HAIR_M), _HAIR_M)
                    self._gaps[key] = shapely.STRtree([gap for gap in polygons(gaps) if gap.length > 1])
                yield from self._gaps[key].geometries[self._gaps[key].query(near)]

    def slabs_at(self, level: float, near: Figure) -> Figure:
        found = self.slabs.near(near, level - 2 * SAME_LEVEL_M, level + SAME_LEVEL_M)
        return shapely.union_all([self._slab_plan(*slab) for slab in found if slab[1].top <= level + KNEE_M])

    def footing_at(self, level: float, near: Figure) -> Figure:
        """The slabs, landings and treads at a level."""
        treads = [self._treads[index] for index in sorted(self._tread_tree.query(near))]
        plans = [plan for height, plan in treads if abs(height - level) <= KNEE_M]
        return grow(shapely.union_all([self.slabs_at(level, near), *plans]), 0.1).intersection(near)

    def can_walk(self, start: XY, end: XY, level: float) -> bool:
        """Whether footing with nothing in the way joins two points that lie in no room."""
        near = shapely.LineString([start, end]).buffer(2.0, quad_segs=2)
        free = self.footing_at(level, near)
        if not _joins(free, start, end, 0.1):
            return False
        free = free.difference(self.walls_at(level, near)).difference(self.fittings_at(level, near))
        return _joins(free.buffer(-BODY_RADIUS_M), start, end, 2 * BODY_RADIUS_M)

    def _section(self, wall: Element, solid: Solid, level: float) -> Figure:
        key = (wall.id(), round(level, 1))
        if key not in self._sections:
            hosts = [wall, *(relation.RelatingObject for relation in wall.Decomposes)]
            openings = [opening for host in hosts if host.is_a("IfcElement") for opening in openings_of(host)]
            section = solid.plan
            if not solid.is_prism:
                # The mesh may come with its openings cut, so doors and windows are put back.
                faces = solid.between(level + KNEE_M, level + HEAD_M)
                filled = self._model.solids([o for o in openings if o.HasFillings], "openings")
                shut = [s.hull for _, s in filled if s.base < level + HEAD_M and s.top > level + KNEE_M]
                body = [shapely.Polygon(piece.exterior) for piece in polygons(faces)]
                section = shapely.union_all(body + shut).intersection(solid.plan)
            bare = [o for o in openings if not o.HasFillings and "RECESS" not in declared(o)]
            for _, gap in self._model.solids(bare, "openings"):
                # A niche leaves some wall behind it, which stays in the way.
                if gap.base <= level + SAME_LEVEL_M and gap.top >= level + HEAD_M + 0.1:
                    section = section.difference(grow(gap.plan, 0.005))
            self._sections[key] = section
        return self._sections[key]

    def _slab_plan(self, slab: Element, solid: Solid) -> Figure:
        if slab.id() not in self._slab_plans:
            holes = [
                s.plan
                for _, s in self._model.solids(openings_of(slab), "openings")
                if s.base < solid.base + 0.05
            ]
            self._slab_plans[slab.id()] = solid.plan.difference(shapely.union_all(holes))
        return self._slab_plans[slab.id()]


def _joins(free: Figure, start: XY, end: XY, within: float) -> bool:
    ends = shapely.points([start, end])
    return any(shapely.dwithin(piece, ends, within).all() for piece in polygons(free))
