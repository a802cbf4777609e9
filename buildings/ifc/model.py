"""The IFC file as the rest of the import sees it: elements and their meshes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Final, TypeAlias

import ifcopenshell.geom
import ifcopenshell.util.placement
import ifcopenshell.util.unit
import numpy as np
import shapely

from buildings.geometry.figures import Array, Figure
from buildings.ifc.shapes import Solid, prism
from buildings.progress import Progress

Element: TypeAlias = Any  # An IFC entity, whose attributes depend on the schema.

# Several times as fast as Open CASCADE alone, to which it falls back.
_KERNEL: Final = "hybrid-cgal-simple-opencascade"
_FLAT_FACES_KERNEL: Final = "cgal-simple"
_ASSUMED_HEIGHT_M: Final = 2.4
_FARTHEST_M: Final = 1e8


class Model:
    """Meshing is most of the work, so an element is meshed only when asked for, and only once."""

    def __init__(self, file: Any, progress: Progress) -> None:
        self.file = file
        self.progress = progress
        self.metres = _scale(file, "LENGTHUNIT")
        self.square_metres = _scale(file, "AREAUNIT")
        self.has_gaps = False  # Whether the file refers to entries that it does not hold.
        self.failed: list[Element] = []
        self._solids: dict[int, Solid | None] = {}
        self._settings = _settings()

    def all(self, *classes: str) -> list[Element]:
        """The elements of these classes, in an order that does not depend on the file's."""
        found: list[Element] = []
        for name in classes:
            try:
                found += self.file.by_type(name)
            except RuntimeError:  # The class is not in this schema.
                continue
        return sorted(found, key=lambda element: element.GlobalId or "")

    def solids(self, elements: Iterable[Element], what: str) -> list[tuple[Element, Solid]]:
        """Those of the elements that have a shape, each with it."""
        elements = [element for element in elements if element is not None]  # A damaged file has gaps.
        new = {e.id(): e for e in elements if e.id() not in self._solids and e.Representation}
        if new:
            self.progress(f"Meshing {what}", 0, len(new))
            for done, shape in enumerate(self._shapes(list(new.values()), _KERNEL), 1):
                self._solids[shape.id] = _placed(shape)
                self.progress(f"Meshing {what}", done, len(new))
        for number, element in new.items():
            if self._solids.get(number) is None:
                self._solids[number] = self._from_any_representation(element)
        return [(element, solid) for element in elements if (solid := self._solids.get(element.id()))]

    def rough_solids(self, elements: Iterable[Element], what: str) -> list[tuple[Element, Solid]]:
        """Only the flat-faced pieces of each, which takes a small share of the time. Not kept."""
        wanted = [element for element in elements if element.Representation]
        found = {}
        for shape in self._shapes(wanted, _FLAT_FACES_KERNEL) if wanted else ():
            found[shape.id] = _placed(shape)
            self.progress(f"Meshing {what}", len(found), len(wanted))
        return [(element, solid) for element in wanted if (solid := found.get(element.id()))]

    def solid(self, element: Element) -> Solid | None:
        found = self.solids([element], "elements")
        return found[0][1] if found else None

    def placement(self, element: Element) -> Array | None:
        """The element's own axes and origin, as a 4 × 4 matrix."""
        if not element.ObjectPlacement or not element.ObjectPlacement.is_a("IfcLocalPlacement"):
            return None
        try:
            matrix = np.array(ifcopenshell.util.placement.get_local_placement(element.ObjectPlacement))
        except (AttributeError, TypeError, ValueError):  # Part of the placement is missing.
            return None
        matrix[:3, 3] *= self.metres
        return matrix if np.isfinite(matrix).all() else None

    def own_placement(self, element: Element) -> Array | None:
        """None if it shares a placement or stands at the origin, which says nothing of where it is."""
        own = element.ObjectPlacement and len(element.ObjectPlacement.PlacesObject) == 1
        placement = self.placement(element) if own else None
        return placement if placement is not None and placement[:2, 3].any() else None

    def _shapes(self, elements: list[Element], kernel: ifcopenshell.geom.GEOMETRY_LIBRARY) -> Iterator[Any]:
        shapes: Any = ifcopenshell.geom.iterator(
            self._settings, self.file, 1, include=elements, geometry_library=kernel
        )
        try:
            more = shapes.initialize()
            while more:
                yield shapes.get()
                more = shapes.next()
        except RuntimeError:  # The rest are then tried one by one.
            return

    def _from_any_representation(self, element: Element) -> Solid | None:
        """The iterator reads only bodies, and a Reference View opening, for one, has none."""
        shapes = [
            shape
            for shape in element.Representation.Representations or ()
            if shape.RepresentationIdentifier not in ("Axis", "FootPrint", "Annotation", "Box", "Clearance")
        ]
        for shape in shapes:
            try:
                if solid := _placed(ifcopenshell.geom.create_shape(self._settings, element, shape)):
                    return solid
            except RuntimeError:
                continue
        if element.is_a("IfcSpace") and (solid := self._from_footprint(element)):
            return solid
        self.failed.append(element)
        return None

    def _from_footprint(self, space: Element) -> Solid | None:
        """Some exports give a room only as an outline on its floor."""
        settings = _settings()
        settings.set("dimensionality", ifcopenshell.ifcopenshell_wrapper.CURVES_SURFACES_AND_SOLIDS)
        for outline in space.Representation.Representations or ():
            if outline.RepresentationIdentifier == "FootPrint":
                with suppress(RuntimeError):
                    shape: Any = ifcopenshell.geom.create_shape(settings, space, outline)
                    edges = _corners(shape)[np.reshape(shape.geometry.edges, (-1, 2)).astype(int)]
                    plan = shapely.build_area(shapely.multilinestrings(shapely.linestrings(edges[:, :, :2])))
                    if plan is not None and plan.area:
                        return prism(plan, float(edges[0, 0, 2]), _ASSUMED_HEIGHT_M)
        return None


class Stock:
    """Elements with their shapes, indexed by place."""

    def __init__(self, items: Sequence[tuple[Element, Solid]]) -> None:
        self.items = items
        self._tree = shapely.STRtree([shapely.box(*solid.bounds) for _, solid in items])
        self._spans = np.array([(solid.base, solid.top) for _, solid in items]).reshape(-1, 2)

    def near(self, figure: Figure, low: float, high: float) -> list[tuple[Element, Solid]]:
        found = np.sort(self._tree.query(figure))
        found = found[(self._spans[found, 0] < high) & (self._spans[found, 1] > low)]
        return [self.items[index] for index in found]


def _settings() -> Any:
    settings = ifcopenshell.geom.settings()  # type: ignore[no-untyped-call]
    settings.set("disable-opening-subtractions", True)  # Openings are taken out in plan.
    settings.set("no-normals", True)
    settings.set("no-wire-intersection-check", True)
    settings.set("mesher-linear-deflection", 0.02)
    settings.set("mesher-angular-deflection", 1.5)
    return settings


def _scale(file: Any, measure: str) -> float:
    unit = ifcopenshell.util.unit.get_project_unit(file, measure)
    return float(ifcopenshell.util.unit.get_unit_scale(unit)) if unit else 1.0


def _corners(shape: Any) -> Array:
    matrix = np.reshape(shape.transformation.matrix, (4, 4))
    return np.asarray(
        np.frombuffer(shape.geometry.verts_buffer).reshape(-1, 3) @ matrix[:3, :3] + matrix[3, :3]
    )


def _placed(shape: Any) -> Solid | None:
    corners, faces = (
        _corners(shape),
        np.frombuffer(shape.geometry.faces_buffer, dtype=np.int32).reshape(-1, 3),
    )
    return Solid(corners[faces]) if len(faces) and (np.abs(corners) < _FARTHEST_M).all() else None


def parent_of(element: Element) -> Element | None:
    for relation in element.Decomposes:
        return relation.RelatingObject
    for relation in getattr(element, "ContainedInStructure", ()):
        return relation.RelatingStructure
    return None


def ancestors(element: Element) -> list[Element]:
    """From the parent upward."""
    found: list[Element] = []
    while (parent := parent_of(found[-1] if found else element)) and parent not in found:
        found.append(parent)
    return found


def storey_of(element: Element) -> Element | None:
    return next((parent for parent in ancestors(element) if parent.is_a("IfcBuildingStorey")), None)


def parts_of(element: Element) -> list[Element]:
    return [part for relation in element.IsDecomposedBy for part in relation.RelatedObjects]


def openings_of(element: Element) -> list[Element]:
    return [
        relation.RelatedOpeningElement for relation in element.HasOpenings if relation.RelatedOpeningElement
    ]


def text(value: object) -> str:
    """A name on one line, without characters that cannot be printed."""
    name = str(value or "")
    return " ".join(
        (name if name.isprintable() else "".join(c if c.isprintable() else " " for c in name)).split()
    )


def label(element: Element) -> str:
    """How a message names an element, so that it can be found in any viewer."""
    name = text(element.Name)
    return f"{name!r} ({element.GlobalId})" if name else str(element.GlobalId)
