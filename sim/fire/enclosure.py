"""A building as a zone model sees it: compartments, and the vents between them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from itertools import accumulate
from math import sqrt
from statistics import median
from typing import Final

from safecore import OUTDOORS, Building, InputError, Link, Space
from sim.fire.design_fire import DOOR_SHARES, DesignFire, Ignition

OUTSIDE: Final = -1
CEILING_M: Final = 3.0  # Where the building gives no height.
LOWEST_CEILING_M: Final = 1.0
DOOR_M: Final = 2.1
DOWNSTAND_M: Final = 0.1  # Over an opening.
CORRIDOR_M: Final = 2.4  # The width of a corridor; other compartments are square.
WELL_M: Final = 5.0  # A flight opens the floor above over its width and this length.
LEAK_M2_PER_M2: Final = 5e-4  # To the outside, for each square metre of floor.
LEAK_FROM_M: Final = 0.5
LEAK_TO_M: Final = 2.0
_DOWNWARD: Final = 20  # Smoke is this much less ready to go down a stair than up.


@dataclass(frozen=True, slots=True)
class Compartment:
    place: str
    area_m2: float
    depth_m: float
    floor_m: float
    height_m: float
    sprinklered: bool = False

    @property
    def width_m(self) -> float:
        return self.area_m2 / self.depth_m


@dataclass(frozen=True, slots=True)
class Vent:
    """Heights are above the lowest floor. With no height, it is in the ceiling of `first`."""

    first: int
    second: int
    bottom_m: float
    top_m: float
    area_m2: float

    @property
    def in_ceiling(self) -> bool:
        return self.top_m == self.bottom_m


@dataclass(frozen=True, slots=True)
class Enclosure:
    compartments: tuple[Compartment, ...]
    vents: tuple[Vent, ...]
    fires: tuple[tuple[int, Ignition], ...]
    rim: tuple[int, ...] = ()  # The compartments that open onto ones that were left out.

    def near_fire(self, most: int) -> "Enclosure":
        return self.part(self.nearest({where for where, _ in self.fires}, most))

    def part(self, numbers: Iterable[int]) -> "Enclosure":
        """Some compartments, in the order given. What lies beyond them counts as outside."""
        kept = {old: new for new, old in enumerate(numbers)}
        vents, rim = [], set()
        for vent in self.vents:
            first, second = kept.get(vent.first, OUTSIDE), kept.get(vent.second, OUTSIDE)
            if first == second:
                continue
            if OUTSIDE in (first, second) and vent.second != OUTSIDE:
                rim.add(max(first, second))
                vents.append(_as_leak(vent, max(first, second), first == OUTSIDE))
            else:
                vents.append(replace(vent, first=first, second=second))
        return Enclosure(
            tuple(self.compartments[old] for old in kept),
            tuple(vents),
            tuple((kept[where], ignition) for where, ignition in self.fires),
            tuple(sorted(rim)),
        )

    def with_neighbours(self, numbers: set[int]) -> set[int]:
        touching = (vent for vent in self.vents if vent.first in numbers or vent.second in numbers)
        return numbers | {end for vent in touching for end in (vent.first, vent.second)} - {OUTSIDE}

    def nearest(self, origins: Collection[int], most: int) -> list[int]:
        """The compartments that smoke reaches most readily from some, which are among them."""
        beside: list[list[tuple[float, int]]] = [[] for _ in self.compartments]
        for vent in self.vents:
            if vent.second != OUTSIDE:
                resistance = 1 / vent.area_m2
                beside[vent.first].append((resistance, vent.second))
                beside[vent.second].append((resistance * (_DOWNWARD if vent.in_ceiling else 1), vent.first))
        heap, found = [(0.0, where) for where in sorted(origins)], set[int]()
        while heap and len(found) < max(most, len(origins)):
            far, here = heappop(heap)
            if here not in found:
                found.add(here)
                for resistance, there in beside[here]:
                    heappush(heap, (far + resistance, there))
        return sorted(found)


def _as_leak(vent: Vent, inside: int, from_above: bool) -> Vent:
    """The building beyond the rim is closed too, so a wide opening there would vent smoke that stays in."""
    area_m2 = min(vent.area_m2, DOOR_M * DOOR_SHARES["leaking"])
    if not vent.in_ceiling:
        return Vent(inside, OUTSIDE, vent.bottom_m, vent.top_m, area_m2)
    bottom_m = vent.bottom_m if from_above else vent.bottom_m - LOWEST_CEILING_M
    return Vent(inside, OUTSIDE, bottom_m, bottom_m + LOWEST_CEILING_M, area_m2)


def door_share(link: Link, design: DesignFire, lifts: set[str]) -> float:
    """How far a link stands open, unless the design fire names it."""
    if link.kind != "door":
        return 1.0
    if link.self_closing or link.locked or not lifts.isdisjoint((link.source, link.target)):
        return min(DOOR_SHARES["leaking"], design.doors_open)
    return design.doors_open


def lifts_of(building: Building) -> set[str]:
    return {space.id for space in building.spaces if space.kind == "lift"}


def enclose(design: DesignFire) -> Enclosure:
    """A compartment for each whole space on each floor."""
    building = design.building
    groups: dict[tuple[str, int], list[Space]] = {}
    for space in sorted(building.walkable_spaces(), key=lambda space: space.id):
        groups.setdefault((space.whole, space.floor), []).append(space)
    number = {space.id: n for n, parts in enumerate(groups.values()) for space in parts}
    number = {whole: n for n, (whole, _) in reversed(list(enumerate(groups)))} | number
    number[OUTDOORS] = OUTSIDE
    floors_m, described = _floor_levels(building), {space.id: space for space in building.spaces}
    compartments = [
        _compartment(parts, described.get(whole, parts[0]), floors_m[floor], design)
        for (whole, floor), parts in groups.items()
    ]
    stated, lifts = dict(design.doors), lifts_of(building)
    links = [
        (number[link.source], number[link.target], link, share)
        for link in sorted(building.links, key=lambda link: link.id)
        if (share := stated.get(link.id, door_share(link, design, lifts))) > 0
    ]
    for ignition in design.ignitions:
        if number.get(ignition.space, OUTSIDE) == OUTSIDE:
            raise InputError(f"{ignition.space!r} is not a space of {building.name!r}")
    vents = [_vent(compartments, *each) for each in links if each[0] != each[1]]
    for vent in vents:
        if vent.in_ceiling:
            below = compartments[vent.first]
            compartments[vent.first] = replace(below, height_m=vent.top_m - below.floor_m)
    fires = tuple((number[ignition.space], ignition) for ignition in design.ignitions)
    return Enclosure(
        tuple(compartments), (*_under_ceilings(vents, compartments), *_leaks(compartments)), fires
    )


def _height_m(space: Space) -> float:
    return max(space.height_mm / 1000, LOWEST_CEILING_M) if space.height_mm else CEILING_M


def _floor_levels(building: Building) -> dict[int, float]:
    heights: dict[int, list[float]] = {}
    for space in sorted(building.walkable_spaces(), key=lambda space: space.floor):
        heights.setdefault(space.floor, []).append(_height_m(space))
    levels = accumulate((round(median(each), 2) for each in heights.values()), initial=0.0)
    return dict(zip(heights, levels, strict=False))


def _compartment(parts: list[Space], whole: Space, floor_m: float, design: DesignFire) -> Compartment:
    area_m2 = sum(part.area_cm2 for part in parts) / 10_000
    heights = [_height_m(part if part.height_mm else whole) * part.area_cm2 / 10_000 for part in parts]
    depth_m = min(sqrt(area_m2), CORRIDOR_M) if parts[0].kind == "corridor" else sqrt(area_m2)
    said = (design.sprinklers, parts[0].sprinklered, whole.sprinklered, design.building.sprinklered)
    sprinklered = next(each for each in said if each is not None)
    return Compartment(parts[0].whole, area_m2, depth_m, floor_m, sum(heights) / area_m2, sprinklered)


def _vent(compartments: list[Compartment], first: int, second: int, link: Link, share: float) -> Vent:
    if first == OUTSIDE or (second != OUTSIDE and compartments[first].floor_m > compartments[second].floor_m):
        first, second = second, first
    below = compartments[first]
    above = below if second == OUTSIDE else compartments[second]
    width_m = link.width_mm / 1000
    headroom_m = min(below.floor_m + below.height_m - above.floor_m, above.height_m) - DOWNSTAND_M
    if above.floor_m > below.floor_m and headroom_m < DOOR_M:
        area_m2 = min(width_m * WELL_M, below.area_m2 / 2, above.area_m2 / 2)
        return Vent(first, second, above.floor_m, above.floor_m, area_m2 * share)
    height_m = min(headroom_m, DOOR_M) if link.kind == "door" else headroom_m
    return Vent(first, second, above.floor_m, above.floor_m + height_m, width_m * share * height_m)


def _under_ceilings(vents: list[Vent], compartments: list[Compartment]) -> Iterator[Vent]:
    """A ceiling that was moved to meet the floor above may now cut an opening short."""
    for vent in vents:
        ends = [compartments[end] for end in (vent.first, vent.second) if end != OUTSIDE]
        top_m = min(vent.top_m, *(end.floor_m + end.height_m - DOWNSTAND_M for end in ends))
        if vent.in_ceiling or top_m <= vent.bottom_m:
            yield replace(vent, top_m=vent.bottom_m)
        else:
            kept = (top_m - vent.bottom_m) / (vent.top_m - vent.bottom_m)
            yield replace(vent, top_m=top_m, area_m2=vent.area_m2 * kept)


def _leaks(compartments: list[Compartment]) -> Iterator[Vent]:
    for number, each in enumerate(compartments):
        top_m = each.floor_m + min(LEAK_TO_M, each.height_m - DOWNSTAND_M)
        yield Vent(number, OUTSIDE, each.floor_m + LEAK_FROM_M, top_m, each.area_m2 * LEAK_M2_PER_M2)
