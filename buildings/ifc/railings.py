"""Railings, and the elements of no class as which a partition or a fence is often exported.

Balusters take longer to mesh than all of a model's walls. A railing of many pieces is therefore
located by one point of each piece, and meshed only if a way passes near it.
"""

from typing import Final

import numpy as np
import shapely

from buildings.geometry.figures import Array, Figure
from buildings.ifc import words
from buildings.ifc.model import Element, Model, Stock
from buildings.ifc.properties import called
from buildings.ifc.shapes import Solid

_MANY_PIECES: Final = 20
_BROAD_M2: Final = 60
_LONGEST_PIECE_M: Final = 2.0  # How far a railing may reach beyond the last of its posts.


class Railings:
    def __init__(self, model: Model) -> None:
        self._model = model
        others = model.all("IfcBuildingElementProxy")
        barriers = {element.id() for element in others if is_barrier(element)}
        simple = [element for element in others if element.id() in barriers]
        self._elaborate: list[tuple[Element, Array]] = []
        for railing in model.all("IfcRailing"):
            points = _landmarks(model, railing)
            if points is None:
                simple.append(railing)
            else:
                self._elaborate.append((railing, points))
        rest = [element for element in others if element.id() not in barriers]
        # What covers much ground is terrain or a massing block, and would seem to wall everything in.
        rough = model.rough_solids(rest, "other elements")
        upright = [
            (element, solid) for element, solid in rough if np.abs(solid.normals[:, 2]).sum() < _BROAD_M2
        ]
        self._simple = Stock(model.solids(simple, "railings") + upright)
        self._hulls = shapely.STRtree([shapely.multipoints(p[:, :2]).convex_hull for _, p in self._elaborate])

    def near(self, figure: Figure, low: float, high: float, unless_in: Figure = None) -> list[Solid]:
        """Those that may reach a figure between two heights, but for those wholly within another figure."""
        wanted = []
        for index in sorted(self._hulls.query(figure, predicate="dwithin", distance=_LONGEST_PIECE_M)):
            railing, points = self._elaborate[index]
            level = (
                points[:, 2].min() - _LONGEST_PIECE_M < high and points[:, 2].max() + _LONGEST_PIECE_M > low
            )
            if level and not shapely.contains(unless_in, self._hulls.geometries[index]):
                wanted.append(railing)
        found = self._simple.near(figure, low, high) + self._model.solids(wanted, "railings")
        return [solid for _, solid in found if not shapely.contains(unless_in, solid.hull)]

    def standing_on(self, line: Figure, low: float, high: float) -> list[tuple[Element, Solid]]:
        """Those that may cross a line. One whose posts all stand beyond its ends is not meshed."""
        strip = line.buffer(_LONGEST_PIECE_M / 2, cap_style="flat")
        wanted = []
        for index in sorted(self._hulls.query(strip)):
            railing, points = self._elaborate[index]
            level = points[(points[:, 2] > low - 1) & (points[:, 2] < high)]
            if shapely.contains_xy(strip, level[:, :2]).any():
                wanted.append(railing)
        return self._simple.near(strip, low, high) + self._model.solids(wanted, "railings")


def is_barrier(element: Element) -> bool:
    return bool(element.is_a("IfcRailing")) or called(element) in words.BARRIER


def _landmarks(model: Model, railing: Element) -> Array | None:
    """A point of each piece, or None unless there are many and each is easily placed."""
    shapes = railing.Representation.Representations if railing.Representation else ()
    pieces = [
        item for shape in shapes or () if shape.RepresentationIdentifier == "Body" for item in shape.Items
    ]
    if len(pieces) < _MANY_PIECES or (placement := model.placement(railing)) is None:
        return None
    try:
        points = np.array([_point_of(piece) for piece in pieces], dtype=float) * model.metres
    except (AttributeError, IndexError, TypeError, ValueError):  # Some other kind of piece.
        return None
    # Pieces that share one origin are placed by their profiles, so their origins say nothing.
    if len(np.unique(points[:, :2].round(2), axis=0)) < len(points) / 4:
        return None
    return np.asarray(points @ placement[:3, :3].T + placement[:3, 3])


def _point_of(piece: Element) -> object:
    if piece.is_a("IfcExtrudedAreaSolid"):
        return piece.Position.Location.Coordinates
    if piece.is_a("IfcTessellatedFaceSet"):
        return piece.Coordinates.CoordList[0]
    loop = piece.Outer.CfsFaces[0].Bounds[0].Bound
    if loop.is_a("IfcPolyLoop"):
        return loop.Polygon[0].Coordinates
    return loop.EdgeList[0].EdgeElement.EdgeStart.VertexGeometry.Coordinates
