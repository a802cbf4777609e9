"""The measures of how far people walk, and of how far apart their exits are."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from math import atan2, degrees, dist, inf, pi, sqrt
from typing import Final

from compliance.egress.storeys import Travel, reach_mm, widest_span
from compliance.rules.pack import Rule
from compliance.rules.results import Measurement, Range, exactly
from compliance.rules.subjects import METRES, Area, Subjects
from safecore import Space
from safecore.model.building import Point

_TWO_LEGS: Final = "the limit holds inside the room and again from its door; measure both on the drawing"
_NO_GEOMETRY: Final = "the building file has no footprints or door positions here; measure it on the drawing"
_TOO_CLOSE: Final = "too close to call from the model; measure it on the drawing"


def _metres(parts_mm: Iterable[Range]) -> Range:
    """That of the worst part, to a tenth of a metre, rounded outwards."""
    parts = list(parts_mm)
    low_mm, high_mm = max(part.low for part in parts), max(part.high for part in parts)
    return Range(low_mm // 100 / 10, inf if high_mm == inf else -(-high_mm // 100) / 10)


def _on_storeys(subjects: Subjects) -> Iterator[tuple[Area, list[tuple[Space, Travel]] | None]]:
    """Each whole space outside the protected stairs, with its parts' travel if they all have a way out."""
    for whole in subjects.wholes.values():
        if parts := [space for space in whole.spaces if space.id in subjects.storey_of]:
            can_leave = all(space.id in subjects.travel for space in parts)
            yield whole, [(space, subjects.travel[space.id]) for space in parts] if can_leave else None


def travel(subjects: Subjects, rule: Rule) -> Iterator[Measurement]:
    for whole, parts in _on_storeys(subjects):
        value = None
        if parts:
            one_way = rule.measure == "single_direction"
            walks = ((way.one_direction_mm if one_way else way.to_exit_mm, space) for space, way in parts)
            value = _metres(Range(walk_mm, walk_mm + reach_mm(space)) for walk_mm, space in walks)
        # The model does not say how much of the way lies inside the room.
        apart = rule.room_apart and whole.spaces[0].kind == "room"
        times, doubt = (Range(1, 2), _TWO_LEGS) if apart else (None, "")
        yield from subjects.held_to(
            rule, whole.name, value, METRES, whole.occupancy, at_most=True, times=times, doubt=doubt
        )


def dead_end(subjects: Subjects, rule: Rule) -> Iterator[Measurement]:
    for whole, parts in _on_storeys(subjects):
        if parts and whole.spaces[0].kind == "corridor":
            storey = subjects.storeys[subjects.storey_of[parts[0][0].id]]
            value = _metres(_dead_end_mm(subjects, space, way) for space, way in parts)
            yield from subjects.held_to(rule, whole.name, value, METRES, storey.occupancy, at_most=True)


def _dead_end_mm(subjects: Subjects, space: Space, way: Travel) -> Range:
    if way.choice_at != space:
        # The choice may begin anywhere in the space that offers it.
        sooner_mm = reach_mm(way.choice_at) if way.choice_at else 0
        return Range(max(way.one_direction_mm - sooner_mm, 0), way.one_direction_mm + reach_mm(space))
    # It leads on both ways, so only a stub beyond the last way out can be a dead end.
    zone = subjects.storey_of[space.id].zone
    onward = [
        passage.link.position_mm
        for passage in zone.passages.get(zone.number[space.id], ())
        if passage.end not in subjects.travel or subjects.travel[passage.end].choice_at != space
    ]
    doors = [door for door in onward if door]
    if space.footprint_mm and doors:
        stub_mm = max(min(dist(corner, door) for door in doors) for corner in space.footprint_mm)
        return Range(0, min(stub_mm, reach_mm(space)))
    return Range(0, reach_mm(space))


def _corners(area: Area) -> list[Point]:
    if not all(space.footprint_mm for space in area.spaces):
        return []
    return [corner for space in area.spaces for corner in space.footprint_mm]


def _doors(area: Area) -> list[Point]:
    """One position for each exit, if they all have one."""
    doors = [door for way in area.exits if (door := way.passages[0].link.position_mm)]
    return doors if len(doors) == len(area.exits) else []


def exit_separation(subjects: Subjects, rule: Rule) -> Iterator[Measurement]:
    storeys = [area for area in subjects.storeys.values() if len({s.whole for s in area.spaces}) > 1]
    for area in (*subjects.rooms, *storeys):
        if len(area.exits) < 2:
            continue
        ways = [way.passages[0] for way in area.exits]
        # It is measured to any point of a doorway.
        half_widths_mm = sum(sorted(way.link.width_mm for way in ways)[-2:]) / 2
        corners, doors = _corners(area), _doors(area)
        apart = Range(0, inf)
        if doors:
            apart = Range(span_mm := widest_span(doors), span_mm + half_widths_mm)
        elif len({way.start for way in ways}) == 1:
            apart = Range(0, sum(sorted(way.link.length_mm for way in ways)[-2:]) + half_widths_mm)
        # No shape of a given area is less across than a circle.
        diagonal = Range(sqrt(4 / pi * sum(space.area_cm2 for space in area.spaces) / 10_000), inf)
        if corners:
            diagonal = exactly(widest_span(corners) / 1000)
        doubt = area.occupancy.doubt or _TOO_CLOSE if corners and doors else _NO_GEOMETRY
        yield from subjects.held_to(
            rule, area.name, _metres([apart]), METRES, area.occupancy, times=diagonal, doubt=doubt
        )


def exit_angle(subjects: Subjects, rule: Rule) -> Iterator[Measurement]:
    for room in subjects.rooms:
        if len(room.exits) < 2:
            continue
        corners, doors = _corners(room), _doors(room)
        value, doubt = Range(0, 180), _NO_GEOMETRY
        if corners and doors:
            x, y = max(corners, key=lambda corner: sum(dist(corner, door) for door in doors))
            bearings = [degrees(atan2(door_y - y, door_x - x)) for door_x, door_y in doors]
            turns = (abs(one - other) for one, other in combinations(bearings, 2))
            value, doubt = exactly(round(max(min(turn, 360 - turn) for turn in turns), 1)), ""
        yield from subjects.held_to(
            rule, room.name, value, ("degree", "degrees"), room.occupancy, doubt=doubt
        )
