"""Placing people by count or by load factor. Nothing here is random."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import ceil

from safecore import MILLI, Building, InputError, Occupant, Position, Space, untracked_positions
from sim.scenario.definition import MAX_OCCUPANTS


def occupiable(building: Building) -> list[Space]:
    """The spaces where people may be expected, in order of id."""
    used = {position.space for position in untracked_positions(building)}
    return sorted((space for space in building.spaces if space.id in used), key=lambda space: space.id)


def by_load_factor(spaces: Sequence[Space], m2_per_person: float) -> list[int]:
    """Each space's occupant load, rounded up as the codes do."""
    return [ceil(round(min(space.area_cm2 / 10_000 / m2_per_person, 1e9), 6)) for space in spaces]


def by_area(spaces: Sequence[Space], people: int) -> list[int]:
    """Share out people by area, carrying remainders along so that small spaces get their turn."""
    areas = list(accumulate((space.area_cm2 for space in spaces), initial=0))
    placed = [(2 * people * area + areas[-1]) // (2 * areas[-1]) for area in areas]
    return [after - before for before, after in pairwise(placed)]


def place(
    spaces: Sequence[Space],
    counts: Sequence[int],
    first: int = 1,
    mobility: float = 1,
    step_free: bool = False,
) -> list[Position]:
    """People named P1, P2 and so on from `first`."""
    if first - 1 + sum(counts) > MAX_OCCUPANTS:
        raise InputError(f"this places more than the limit of {MAX_OCCUPANTS:,} occupants")
    seats = (space.id for space, count in zip(spaces, counts, strict=True) for _ in range(count))
    return [
        Position(Occupant(f"P{number}", step_free, round(mobility * MILLI)), space)
        for number, space in enumerate(seats, first)
    ]
