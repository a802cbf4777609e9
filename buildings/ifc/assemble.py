"""Turning rooms and ways into the core's spaces and links."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

from buildings.geometry.figures import Figure, middle, polygons
from buildings.geometry.rooms import Part, divide, nearest_part, seams, shared_out
from buildings.ifc import words
from buildings.ifc.draft import DraftLink, End, Landing, Notes, Room
from buildings.ifc.model import Model
from buildings.ifc.properties import definitions
from buildings.ifc.storeys import Floors
from safecore import OUTDOORS, Link, Space

_ASSUMED_AREA_M2: Final = 20.0
# Revit names an element for its family, type and number, which is nothing that people call it.
_CATALOGUE_NAME: Final = re.compile(r"[^:]+:.+:\d{4,}( .*)?")


@dataclass(frozen=True, slots=True)
class _Part(Part):
    landing: Landing | None


class Assembly:
    def __init__(self, model: Model, floors: Mapping[str, Floors], notes: Notes) -> None:
        self._model, self._floors, self._notes = model, floors, notes
        self._parts: dict[Room, dict[str, _Part]] = {}
        self._areas: dict[Room, float] = {}
        self.spaces: list[Space] = []
        self.links: list[Link] = []

    def build(self, rooms: list[Room], ways: list[DraftLink]) -> None:
        ends: dict[Room, list[End]] = {room: [] for room in rooms}
        for way in ways:
            for end in (way.start, way.end):
                if end.room:
                    ends[end.room].append(end)
        for done, room in enumerate(rooms, 1):
            self._model.progress("Measuring walks", done, len(rooms))
            parts = _parts(room, ends[room])
            self._parts[room] = {
                room.id if len(parts) == 1 else f"{room.id}/{n}": p for n, p in enumerate(parts, 1)
            }
            loads = [room.load] * len(parts) if room.load is None else shared_out(room.load, parts)
            for (name, part), load in zip(self._parts[room].items(), loads, strict=True):
                self.spaces.append(self._space(room, name, part, load))
            if not parts:
                self._areas[room] = self._stated_area(room)
                self.spaces.append(self._space(room, room.id, None, room.load))
            self._join_parts(room)
        self.links += map(self._link, ways)

    def _space(self, room: Room, name: str, part: _Part | None, load: int | None) -> Space:
        landing = part.landing if part else None
        level = landing.level if landing else room.base
        outline = part.plan.simplify(0.005).normalize().exterior.coords[:0:-1] if part else []
        return Space(
            name,
            room.kind,
            self._floors[room.building].number(level) if landing else room.floor,
            max(round((part.plan.area if part else self._areas[room]) * 100) * 100, 100),
            name=room.name,
            building=room.building,
            wing=room.wing,
            part_of=None if name == room.id else room.id,
            refuge=room.refuge,
            excluded=room.excluded,
            unoccupied=room.unoccupied,
            footprint_mm=tuple(map(self._notes.millimetres, outline)),
            elevation_mm=round(level * 1000),
            height_mm=(
                round((room.solid.top - level) * 1000)
                if room.solid and room.solid.top > level + 0.1
                else None
            ),
            global_id=room.element.GlobalId or "",
            use=room.use,
            load=load,
            sprinklered=room.sprinklered,
            accessible=room.accessible,
            fire_exit=room.fire_exit,
        )

    def _stated_area(self, room: Room) -> float:
        for group in definitions(room.element):
            for quantity in group.Quantities if group.is_a("IfcElementQuantity") else ():
                if quantity.Name in ("NetFloorArea", "GrossFloorArea") and (quantity.AreaValue or 0) > 0:
                    return float(quantity.AreaValue * self._model.square_metres)
        return _ASSUMED_AREA_M2

    def _join_parts(self, room: Room) -> None:
        names = list(self._parts[room])
        self.links += [
            Link(
                f"{names[seam.first]}-{seam.second + 1}",
                names[seam.first],
                names[seam.second],
                "opening",
                _millimetres(seam.length),
                _millimetres(seam.width),
                position_mm=self._notes.millimetres(seam.at),
                evidence="two parts of one space",
            )
            for seam in seams(list(self._parts[room].values()))
        ]

    def _link(self, way: DraftLink) -> Link:
        (source, before), (target, after) = self._reach(way.start), self._reach(way.end)
        return Link(
            way.id,
            source,
            target,
            way.kind,
            _millimetres(before + way.length + after if way.total_length is None else way.total_length),
            _millimetres(way.width),
            one_way=way.one_way,
            locked=way.locked,
            name="" if _CATALOGUE_NAME.fullmatch(way.name) else way.name,
            position_mm=self._notes.millimetres(way.position) if way.position else None,
            global_id=way.global_id,
            evidence=way.evidence,
            nominal=way.nominal,
            fire_rating_min=way.traits.rating_min,
            self_closing=way.traits.self_closing,
            fire_exit=way.traits.fire_exit,
            accessible=way.traits.accessible,
        )

    def _reach(self, end: End) -> tuple[str, float]:
        """The space at an end of a way, and the walk from its middle."""
        if end.room is None:
            return OUTDOORS, 0.0
        parts = {name: part for name, part in self._parts[end.room].items() if part.landing is end.landing}
        if not parts:
            return end.room.id, math.sqrt(self._areas[end.room]) / 2
        name = list(parts)[nearest_part(list(parts.values()), end.point or middle(end.room.plan))]
        part = parts[name]
        return name, part.walks.length(part.middle, end.point) if end.point else math.sqrt(part.plan.area) / 2


def _parts(room: Room, ends: list[End]) -> list[_Part]:
    if room.plan is None:
        return []
    pieces = sorted(polygons(room.plan), key=lambda piece: (-round(piece.area, 2), piece.bounds))
    levels: list[tuple[Figure, Landing | None]] = [
        (p, None) for p in pieces if p is pieces[0] or p.area > 0.5
    ]
    used = {end.landing for end in ends}
    if room.name in words.VOID and used and None not in used:
        levels = []  # Only its galleries are walked on.
    levels += [
        (each.plan, each) for each in sorted(room.landings, key=lambda each: each.level) if each in used
    ]
    parts = []
    for whole, landing in levels:
        points = [end.point for end in ends if end.landing is landing and end.point]
        parts += [_Part(p.plan, p.middle, p.walks, landing) for p in divide(whole, room.kind, points)]
    return parts


def _millimetres(metres: float) -> int:
    """To the nearest centimetre, which is all that a model can vouch for."""
    return max(round(metres * 100 + 1e-4), 1) * 10
