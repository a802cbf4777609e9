"""The measures of how many people the exits, the ways to them and the stairs can take."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from math import floor, inf
from typing import Final

from audit.read.wording import count_text, names_text
from compliance.egress.flow import held_back
from compliance.egress.storeys import Passage, Storey, StoreyExit
from compliance.rules.occupancy import Occupancy
from compliance.rules.pack import Case, Rule
from compliance.rules.results import UNKNOWN, WORST_FIRST, Measurement, Range, exactly
from compliance.rules.subjects import NOMINAL, Area, Subjects, clear_mm, judge

_PEOPLE: Final = ("person", "people")
_NOBODY: Final = exactly(0)


def _takes(cases: Iterable[Case], width_mm: float, floors: int) -> int:
    """The most people that any row of the table allows at this width."""
    most = 0.0
    for case in cases:
        if width_mm >= round((case.limit or 0) * 1000):
            people = inf if case.up_to_people is None else case.up_to_people
            people = min(people, width_mm / case.mm_per_person if case.mm_per_person else inf)
            if further := case.further_floors:
                by_width = (
                    (width_mm - further.less_mm) / further.mm_per_person if further.mm_per_person else 0
                )
                people += (further.people + by_width) * (floors - 1)
            most = max(most, people)
    return floor(round(most, 6))


def _least(ranges: Sequence[Range]) -> Range:
    return Range(min(each.low for each in ranges), min(each.high for each in ranges))


def _total(ranges: Iterable[Range], less_largest: bool = False) -> Range:
    listed = list(ranges)
    lows, highs = sorted(each.low for each in listed), sorted(each.high for each in listed)
    kept = len(listed) - (less_largest and len(listed) > 1)
    return Range(sum(lows[:kept]), sum(highs[:kept]))


class _Tables:
    """A rule's tables of widths, as they apply to one occupancy."""

    def __init__(self, subjects: Subjects, rule: Rule, occupancy: Occupancy) -> None:
        self._subjects = subjects
        self._cases = {
            steps: [subjects.occupancies.cases(limits, use, occupancy) for use in occupancy.uses]
            for steps, limits in ((False, rule.limits), (True, rule.flights))
        }
        self.known = all(self._cases[False])
        self.at_width = cache(self._at_width)

    def _at_width(self, width_mm: Range, steps: bool, from_room: bool = False, floors: int = 1) -> Range:
        tables = [[case for case in cases if from_room or not case.from_room] for cases in self._cases[steps]]
        return Range(
            min(_takes(cases, width_mm.low, floors) for cases in tables),
            max(_takes(cases, width_mm.high, floors) for cases in tables),
        )

    def passage(self, way: Passage) -> Range:
        start = self._subjects.used.get(way.start)
        return self.at_width(clear_mm(way.link), way.steps, start is not None and start.kind == "room")

    def exit(self, way: StoreyExit) -> Range:
        limits = [_total(map(self.passage, way.doors))] if way.doors else []
        if way.stair_mm is not None:
            limits.append(self.at_width(exactly(way.stair_mm), True))
        return _least(limits)


def _alike(occupancy: Occupancy) -> Occupancy:
    """All that a table depends on."""
    return replace(occupancy, people=_NOBODY, doubt="")


def _doubt(ways: Iterable[Passage], occupancy: Occupancy) -> str:
    nominal = NOMINAL if any(way.link.nominal for way in ways) else ""
    return ", and ".join(filter(None, (occupancy.doubt, nominal)))


def exit_capacity(subjects: Subjects, rule: Rule) -> Iterator[Measurement]:
    tables_for = cache(lambda occupancy: _Tables(subjects, rule, occupancy))
    for area in subjects.rooms if rule.measure == "room_capacity" else subjects.storeys.values():
        several = len(area.exits) > 1
        if rule.share < 1 and not several:
            continue
        tables, people = tables_for(_alike(area.occupancy)), area.occupancy.people
        value = _total(map(tables.exit, area.exits), rule.discount_widest) if tables.known else UNKNOWN
        bound = Range(people.low * rule.share, people.high * rule.share).whole() if tables.known else None
        note = "without its largest exit" if rule.discount_widest and several else ""
        doubt = _doubt((door for way in area.exits for door in way.doors), area.occupancy)
        yield judge(
            area.name, value if area.exits else None, bound, _PEOPLE, area.occupancy, note=note, doubt=doubt
        )


def route_capacity(subjects: Subjects, rule: Rule) -> Iterator[Measurement]:
    for storey, area in subjects.storeys.items():
        tables = _Tables(subjects, rule, area.occupancy)
        if tables.known:
            yield _narrowest_cut(subjects, storey, area, tables)
        else:
            yield judge(area.name, UNKNOWN, None, _PEOPLE, area.occupancy)


def _narrowest_cut(subjects: Subjects, storey: Storey, area: Area, tables: _Tables) -> Measurement:
    ways = storey.onward()
    takes = [tables.passage(way) for way in ways]
    loads = {space.id: subjects.occupancies.load(space.id) for space in area.spaces}
    at_worst = held_back({space: load.high for space, load in loads.items()}, ways, [t.low for t in takes])
    if not at_worst:
        everyone = area.occupancy.people
        return judge(
            area.name, exactly(everyone.high), everyone, _PEOPLE, area.occupancy, note="all can pass"
        )
    at_best = held_back({space: load.low for space, load in loads.items()}, ways, [t.high for t in takes])
    behind = at_best or at_worst
    cut = {
        way: taken
        for way, taken in zip(ways, takes, strict=True)
        if way.start in behind and way.end not in behind
    }
    people = _total(loads[space] for space in sorted(behind & loads.keys())).whole()
    note = f"through {names_text(sorted({way.link.id for way in cut}))}" if cut else ""
    value = _total(cut.values()) if cut else None
    return judge(
        area.name, value, people, _PEOPLE, area.occupancy, note=note, doubt=_doubt(cut, area.occupancy)
    )


def stair_capacity(subjects: Subjects, rule: Rule) -> Iterator[Measurement]:
    """From each storey down, the stairs take its people and those from beyond it."""
    stairs = {storey: {way.stair for way in storey.exits} for storey in subjects.storeys}
    by_stair: dict[str | None, list[Storey]] = {}
    for storey in (storey for storey, own in stairs.items() if own and None not in own):
        for stair in stairs[storey]:
            by_stair.setdefault(stair, []).append(storey)
    for storey in dict.fromkeys(storey for served in by_stair.values() for storey in served):
        sharing = dict.fromkeys(
            other
            for stair in sorted(map(str, stairs[storey]))
            for other in by_stair[stair]
            if other.floors_up * storey.floors_up >= storey.floors_up**2  # As far from the ground, that way.
        )
        confined = [other for other in sharing if stairs[other] <= stairs[storey]]
        found = (_shared_stairs(subjects, rule, storey, group) for group in (confined, list(sharing)))
        yield min(found, key=lambda each: (WORST_FIRST.index(each.verdict), each.margin))


def _shared_stairs(subjects: Subjects, rule: Rule, storey: Storey, group: list[Storey]) -> Measurement:
    area = subjects.storeys[storey]
    tables = _Tables(subjects, rule, area.occupancy)
    entries: dict[str | None, list[StoreyExit]] = {}
    for other in sorted(group, key=lambda other: abs(other.floors_up)):
        for way in other.exits:
            entries.setdefault(way.stair, []).append(way)
    takes, lobbied = [], []
    for ways in entries.values():
        # The doors at its foot are part of the stair.
        widths = [exactly(ways[0].stair_mm or 0)]
        widths += [_total(map(clear_mm, ways[0].discharge))] if ways[0].discharge else []
        takes.append(tables.at_width(_least(widths), True, False, len(ways)))
        starts = (subjects.used.get(passage.start) for way in ways for passage in way.passages)
        lobbied.append(all(start and start.kind == "lobby" for start in starts))
    value, doubt = _total(takes, rule.discount_widest), area.occupancy.doubt
    note = f"{count_text(len(takes), 'stair')} for {count_text(len(group), 'storey')}"
    if rule.discount_widest and len(takes) > 1:
        note += ", without the largest"
        if all(lobbied):
            value, doubt = (
                Range(value.low, _total(takes).high),
                "no stair is lost if their lobbies are protected",
            )
    if any(link.nominal for ways in entries.values() for link in ways[0].discharge):
        doubt = doubt or NOMINAL
    people = _total(subjects.storeys[other].occupancy.people for other in group)
    return judge(
        area.name, value, people if tables.known else None, _PEOPLE, area.occupancy, note=note, doubt=doubt
    )
