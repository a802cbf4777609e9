"""Which building and floor each room is on, and which floor is the ground."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Final

from buildings.ids import distinct
from buildings.ifc import words
from buildings.ifc.draft import Notes, Room
from buildings.ifc.model import Element, Model, ancestors, storey_of, text
from buildings.ifc.properties import standard_properties

_SAME_FLOOR_M: Final = 0.8
_OWN_FLOOR_M: Final = 1.5


@dataclass(frozen=True, slots=True)
class Storey:
    name: str
    level: float  # Where its rooms really stand.
    elevation: float  # What the model says, above the building's own zero.
    has_rooms: bool
    element: Element | None = None

    @property
    def is_basement(self) -> bool:
        return self.name in words.BASEMENT or re.search(r"(^|\s)[-−]\s?0?[1-9]", self.name) is not None


@dataclass(frozen=True, slots=True)
class Floors:
    """One building's floors, from the lowest."""

    storeys: tuple[Storey, ...]
    ground: Storey
    why_ground: str

    def number(self, level: float) -> int:
        levels = [storey.level for storey in self.storeys]
        here, ground = (max(bisect_right(levels, z + _SAME_FLOOR_M), 1) for z in (level, self.ground.level))
        return here - ground

    def names(self) -> dict[int, str]:
        return {self.number(storey.level): storey.name for storey in self.storeys if storey.name}


def assign_floors(
    model: Model, rooms: list[Room], ground_names: Sequence[str], notes: Notes
) -> dict[str, Floors]:
    """Set each room's building and floor; return each building's floors."""
    homes: dict[Element | None, dict[Element | None, list[Room]]] = {}
    for room in rooms:
        homes.setdefault(_building_of(room.element), {}).setdefault(storey_of(room.element), []).append(room)
    for storey in model.all("IfcBuildingStorey"):
        if (building := _building_of(storey)) in homes:
            homes[building].setdefault(storey, [])
    names = distinct(
        [(text(b.Name or b.LongName) or "building", b.GlobalId) if b else ("site", "") for b in homes]
    )
    floors = {}
    for name, members in zip(names if len(homes) > 1 else [""], homes.values(), strict=True):
        floors[name] = _floors(model, members, ground_names)
        for storey, housed in members.items():
            level = _level(model, storey, housed)
            for room in housed:
                if room.solid is None:
                    room.base = level
                # A room a few steps down still belongs to the storey that the model puts it on.
                at_home = storey is not None and abs(room.base - level) <= _OWN_FLOOR_M
                room.building, room.floor = name, floors[name].number(level if at_home else room.base)
        if floors[name].why_ground == "it is the lowest" and len(floors[name].storeys) > 1:
            notes.add(
                "review",
                "ground-assumed",
                f"Nothing says which storey{f' of {name}' if name else ''} is the ground floor, so "
                f"{floors[name].ground.name!r} was taken. If that is wrong, set `ground_storeys`.",
            )
    return floors


def _building_of(element: Element) -> Element | None:
    buildings = [parent for parent in ancestors(element) if parent.is_a("IfcBuilding")]
    return next(
        (b for b in buildings if b.CompositionType != "PARTIAL"), buildings[-1] if buildings else None
    )


def _level(model: Model, storey: Element | None, rooms: list[Room]) -> float:
    if bases := [room.base for room in rooms if room.solid]:
        return median_low(bases)
    placement = model.placement(storey) if storey else None
    return 0.0 if placement is None else float(placement[2, 3])


def _floors(model: Model, members: dict[Element | None, list[Room]], ground_names: Sequence[str]) -> Floors:
    storeys = []
    for element, rooms in members.items():
        level = _level(model, element, rooms)
        if element is not None:
            elevation = level if element.Elevation is None else element.Elevation * model.metres
            storeys.append(
                Storey(text(element.Name or element.LongName), level, elevation, bool(rooms), element)
            )
    # Rooms that stand on no storey make floors of their own.
    for base in sorted(room.base for rooms in members.values() for room in rooms if room.solid):
        if not any(s.has_rooms and abs(base - s.level) <= _OWN_FLOOR_M for s in storeys):
            storeys.append(Storey("", base, base, True))
    storeys = sorted(storeys, key=lambda storey: storey.level) or [Storey("", 0.0, 0.0, True)]
    ground, why = _ground(storeys, ground_names)
    distinct_levels: list[Storey] = []
    for storey in storeys:
        apart = not distinct_levels or storey.level - distinct_levels[-1].level > _SAME_FLOOR_M
        if apart and (storey.has_rooms or storey is ground):
            distinct_levels.append(storey)
    return Floors(tuple(distinct_levels), ground, why)


def _ground(storeys: list[Storey], chosen: Sequence[str]) -> tuple[Storey, str]:
    above = [storey for storey in storeys if not storey.is_basement]
    clues = {
        "the overrides say so": [
            s for s in storeys if s.element and (s.name in chosen or s.element.GlobalId in chosen)
        ],
        "it is named so": [s for s in above if s.name in words.GROUND_STOREY],
        "it is the entrance level": [
            s for s in storeys if s.element and standard_properties(s.element).get("EntranceLevel") is True
        ],
        "its elevation is zero": [s for s in above if abs(s.elevation) <= _OWN_FLOOR_M],
        "it is numbered zero": [s for s in above if s.name in words.STOREY_ZERO],
    }
    for why, found in clues.items():
        if found:
            return min(found, key=lambda s: (not s.has_rooms, round(abs(s.elevation), 1), s.level)), why
    return next((storey for storey in above if storey.has_rooms), storeys[-1]), "it is the lowest"
