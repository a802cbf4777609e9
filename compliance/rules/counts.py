"""The measures that count exits, stairs and storeys."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from compliance.egress.single_fire import single_fires
from compliance.rules.pack import Rule
from compliance.rules.results import Measurement, Range, exactly
from compliance.rules.subjects import METRES, NOMINAL, Subjects, clear_mm
from safecore import OUTDOORS

_EXITS: Final = ("exit", "exits")
# From floor to floor, where the file gives no elevations. Lower storeys have to be shown.
STOREY_M: Final = Range(3.2, 5)
_NO_ELEVATIONS: Final = (
    f"a storey is taken to be {STOREY_M.text(METRES)} high; state the spaces' `elevation_m`"
)


def room_exits(subjects: Subjects, rule: Rule) -> Iterator[Measurement]:
    least_mm = round((rule.least_width_m or 0) * 1000)
    for room in subjects.rooms:
        widths = [clear_mm(way.passages[0].link) for way in room.exits]
        count = Range(sum(w.low >= least_mm for w in widths), sum(w.high >= least_mm for w in widths))
        value, people, doubt = count if widths else None, room.occupancy, NOMINAL * (count.low < count.high)
        yield from subjects.held_to(rule, room.name, value, _EXITS, people, note=people.note, doubt=doubt)


def storey_exits(subjects: Subjects, rule: Rule) -> Iterator[Measurement]:
    for storey, area in subjects.storeys.items():
        count, note = len(area.exits), area.occupancy.note
        if storey.one_stair and storey.floors_up and count > 1:
            count, note = 1, f"{note}; its {count} ways meet in one stair"
        value = exactly(count) if count else None
        yield from subjects.held_to(rule, area.name, value, _EXITS, area.occupancy, note=note)


def single_stair(subjects: Subjects, rule: Rule) -> Iterator[Measurement]:
    for storey, area in subjects.storeys.items():
        floors = abs(storey.floors_up)
        if floors and (storey.one_stair or len(area.exits) == 1):
            height, note = Range(round(floors * STOREY_M.low, 1), floors * STOREY_M.high), _NO_ELEVATIONS
            if storey.height_mm is not None:
                height, note = exactly(abs(storey.height_mm) / 1000), ""
            for found in subjects.held_to(rule, area.name, height, METRES, area.occupancy, at_most=True):
                yield replace(found, note=note) if note and found.bound else found


def open_stair(subjects: Subjects, rule: Rule) -> Iterator[Measurement]:
    for storey, area in subjects.storeys.items():
        enclosed = [way.protected for way in area.exits]
        if storey.floors_up and not all(enclosed):
            joined = abs(storey.floors_up) + 1
            yield from subjects.held_to(
                rule,
                area.name,
                Range(0 if any(enclosed) else joined, joined),
                ("storey", "storeys"),
                area.occupancy,
                at_most=True,
                doubt="it has an enclosed stair too; check that the open one is not needed for escape",
            )


def lift_reliance(subjects: Subjects, rule: Rule) -> Iterator[Measurement]:
    building = subjects.building
    barred = {space.id for space in building.spaces if space.excluded and space.kind != "lift"}
    barred |= {space.id for space in building.spaces if space.whole in barred}
    leading_to: dict[str, list[str]] = {}
    for link in building.links:
        if not link.locked:
            leading_to.setdefault(link.target, []).append(link.source)
            leading_to.setdefault(link.source, []).extend(() if link.one_way else (link.target,))
    reached, pending = set(barred), [OUTDOORS]
    while pending:
        if (space := pending.pop()) not in reached:
            reached.add(space)
            pending += leading_to.get(space, ())
    trapped = (position.space for position in single_fires(subjects.site).no_way_out)
    reliant = sorted({subjects.site.place(space) for space in trapped if space in reached})
    note = ", ".join(reliant[:10]) + (f" and {len(reliant) - 10:,} more" if len(reliant) > 10 else "")
    value, unit = exactly(len(reliant)), ("space", "spaces")
    yield from subjects.held_to(rule, "the building", value, unit, subjects.overall, at_most=True, note=note)
