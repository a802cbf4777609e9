"""What each space is for, who is expected in it, and which wing it is in."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from buildings.ifc import words
from buildings.ifc.draft import DraftLink, Room
from buildings.ifc.kinds import neighbours
from buildings.ifc.model import Element, Model, ancestors, text
from buildings.ifc.properties import amount, declared, flag, standard_properties

Properties = dict[str, Any]


def read_occupancy(model: Model, rooms: Sequence[Room]) -> None:
    """Each value comes from the space, else from its smallest zone, its storey or its building."""
    said = cache(standard_properties)
    holders = {room: [*_zones(room.element), *ancestors(room.element)] for room in rooms}
    used_m2: defaultdict[Element, float] = defaultdict(float)
    for room in filter(_is_used, rooms):
        for holder in holders[room]:
            used_m2[holder] += room.plan.area
    for room in rooms:
        own, inherited = standard_properties(room.element), list(map(said, holders[room]))
        room.sprinklered = _first(map(_sprinklered, [own, *inherited]))
        room.accessible = _first(flag(each.get("HandicapAccessible")) for each in [own, *inherited])
        room.fire_exit = flag(own.get("FireExit"))
        room.use = (
            words.use_named(_use(own)) or _use(own) or "parking" * ("PARKING" in declared(room.element))
        )
        area = room.plan.area if room.plan else 0
        people = _people(own, 1, area / model.square_metres)
        if _is_used(room):
            # A building's own label is often a code of the exporter's, so only a known use is handed down.
            room.use = room.use or words.use_named(next(filter(None, map(_use, inherited)), ""))
            for holder in holders[room]:
                people = people or _people(said(holder), area / used_m2[holder], area / model.square_metres)
        room.load = math.ceil(round(people, 3)) or None


def _is_used(room: Room) -> bool:
    """Whether it shares in what is said of a zone or a storey."""
    empty = room.overlay or any(room.name in named for named in (words.SHAFT, words.VOID))
    return room.kind == "room" and room.plan is not None and not empty


def _first(values: Iterable[bool | None]) -> bool | None:
    return next((value for value in values if value is not None), None)


def _use(properties: Properties) -> str:
    use = text(properties.get("OccupancyType") or properties.get("MainFireUse"))
    return "" if use in words.UNSTATED else use


def _sprinklered(properties: Properties) -> bool | None:
    """Codes give credit only for sprinklers that start by themselves."""
    fitted, automatic = (flag(properties.get(f"SprinklerProtection{end}")) for end in ("", "Automatic"))
    return automatic if fitted is None else fitted and automatic is not False


def _people(properties: Properties, share: float, area: float) -> float:
    """`share` is the space's part of a count, and `area` is in the model's unit."""
    count = max(amount(properties.get(key)) or 0 for key in ("OccupancyNumber", "OccupancyNumberPeak"))
    each = amount(properties.get("AreaPerOccupant"))
    return count * share or (min(area / each, 10**6) if each else 0)


def _zones(space: Element) -> list[Element]:
    """The smallest first."""
    zones = [
        (len(relation.RelatedObjects), relation.RelatingGroup)
        for relation in space.HasAssignments
        if relation.is_a("IfcRelAssignsToGroup")
        and relation.RelatingGroup
        and relation.RelatingGroup.is_a("IfcZone")
    ]
    zones += [
        (len(relation.RelatedElements), relation.RelatingStructure)
        for relation in getattr(space, "ReferencedInStructures", ())
        if relation.RelatingStructure.is_a("IfcSpatialZone")
    ]
    return [zone for _, zone in sorted(zones, key=lambda pair: (-pair[0], text(pair[1].Name)), reverse=True)]


def mark_unoccupied(rooms: Sequence[Room], ways: Sequence[DraftLink]) -> None:
    linked = {room for way in ways for room in way.rooms}
    for room in rooms:
        if room not in linked and not room.load:
            room.unoccupied |= any(room.name in named for named in (words.SHAFT, words.LOFT, words.VOID))


def name_wings(rooms: Sequence[Room], ways: Sequence[DraftLink]) -> None:
    around = neighbours(rooms, ways)
    named = {room: words.wing_named(room.name) for room in rooms}
    for room in rooms:
        served_by = {named[other] for other in around[room] if other.kind == "corridor"}
        inherited = served_by.pop() if len(served_by) == 1 and room.kind == "room" else ""
        room.wing = _wing(room.element) or named[room] or inherited


def _wing(space: Element) -> str:
    """The part of the building that holds the space, else the largest zone that it belongs to."""
    parts = [e for e in ancestors(space) if e.is_a("IfcBuilding") and e.CompositionType == "PARTIAL"]
    return next((text(holder.Name) for holder in parts or _zones(space)[::-1]), "")
