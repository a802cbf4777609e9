"""Whether a point that lies in no room is somewhere to escape to."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Final

import shapely

from buildings.geometry.figures import XY, Figure, grow, moved, polygons
from buildings.ifc import words
from buildings.ifc.draft import Room
from buildings.ifc.fabric import BODY_RADIUS_M, HEAD_M, KNEE_M, Fabric
from buildings.ifc.model import Model, Stock
from buildings.ifc.properties import called, declared
from buildings.ifc.rooms import Rooms
from buildings.ifc.storeys import Floors

_AT_GRADE_M: Final = 1.0
_ON_TERRAIN_M: Final = 0.5
_A_DROP_M: Final = 1.5
_PACES_M: Final = 3.0


class Outdoors:
    def __init__(
        self,
        model: Model,
        rooms: Rooms,
        fabric: Fabric,
        floors: Mapping[str, Floors],
        doors: Sequence[tuple[float, Figure]],
    ) -> None:
        self._model, self._rooms, self._fabric, self._floors, self._doors = (
            model,
            rooms,
            fabric,
            floors,
            doors,
        )
        self._shells: dict[float, shapely.STRtree] = {}

    def ground(self, point: XY, level: float, building: str) -> tuple[bool, str]:
        """Whether a level is that of the ground at a point, and how that is known."""
        drop = self._above_terrain(point, level)
        floors = self._floors[building]
        above = level - floors.ground.level
        if drop is not None and abs(drop) <= _ON_TERRAIN_M:
            return True, "level with the terrain"
        # Terrain is often cut away around a basement, so a drop must also be there a few paces off.
        around = (moved(point, way, _PACES_M) for way in ((1, 0), (0, 1), (-1, 0), (0, -1)))
        drops = (self._above_terrain(each, level) for each in around)
        if drop is not None and drop > _A_DROP_M and all(d is None or d > _A_DROP_M for d in drops):
            return False, f"{drop:.1f} m above the terrain"
        if abs(above) <= _AT_GRADE_M:
            return True, f"on the ground floor ({floors.why_ground})"
        return False, f"{abs(above):.1f} m {'above' if above > 0 else 'below'} the ground floor"

    def is_open(self, point: XY, level: float, beside: Figure) -> bool:
        """Whether one can walk away from here. A courtyard, a railed terrace or a missing room is shut in.

        Only what is joined to `beside` counts, so a fence around the whole site shuts in nothing.
        """
        tree = self._shell(round(level * 2) / 2)
        around = tree.geometries[tree.query(shapely.Point(point))]
        return not any(
            piece.intersects(beside) and shapely.Polygon(piece.exterior).contains(shapely.Point(point))
            for piece in around
        )

    def is_safe(self, point: XY, level: float, room: Room) -> bool:
        at_grade, _ = self.ground(point, level, room.building)
        # With no walls, a room that has no space looks like open ground.
        return at_grade and bool(self._fabric.walls.items) and self.is_open(point, level, room.plan)

    def _above_terrain(self, point: XY, level: float) -> float | None:
        lands = self._terrain.near(shapely.Point(point), -1e9, 1e9)
        heights = [float(height) for _, land in lands for height in land.heights_at(point)]
        return level - max(heights) if heights else None

    @cached_property
    def _terrain(self) -> Stock:
        land = [e for e in self._model.all("IfcGeographicElement") if "TERRAIN" in declared(e)]
        land += [e for e in self._model.all("IfcBuildingElementProxy") if called(e) in words.TERRAIN]
        return Stock(self._model.solids(self._model.all("IfcSite") + land, "terrain"))

    def _shell(self, level: float) -> shapely.STRtree:
        if level not in self._shells:
            low, high = level + KNEE_M + 0.25, level + HEAD_M
            everywhere = shapely.box(-1e9, -1e9, 1e9, 1e9)
            rooms = [r for r in self._rooms.all if r.solid and r.base < high and r.solid.top > low]
            pieces = [room.plan for room in rooms if not room.open_air]
            pieces += [solid.plan for _, solid in self._fabric.walls.near(everywhere, low, high)]
            pieces += [plan for sill, plan in self._doors if abs(sill - level) < 1]
            indoors = shapely.union_all(grow(pieces, BODY_RADIUS_M)) if pieces else shapely.Polygon()
            shapely.prepare(indoors)
            fittings = [
                s for _, s in self._fabric.screens.near(everywhere, low, high) if not indoors.contains(s.hull)
            ]
            fittings += self._fabric.railings.near(everywhere, low, high, unless_in=indoors)
            outside = [solid.between(low, high) for solid in fittings]
            shell = shapely.union_all([indoors, *(grow(piece, BODY_RADIUS_M) for piece in outside)])
            self._shells[level] = shapely.STRtree(polygons(shell))
        return self._shells[level]
