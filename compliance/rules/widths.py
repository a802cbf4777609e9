"""The measures of single doors and flights."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from compliance.egress.storeys import Passage, Storey
from compliance.rules.occupancy import Occupancy
from compliance.rules.pack import Rule
from compliance.rules.results import WORST_FIRST, Measurement, Range
from compliance.rules.subjects import METRES, NOMINAL, Area, Subjects, clear_mm
from safecore import OUTDOORS, Link


def _widths(
    subjects: Subjects, rule: Rule, links: Iterable[tuple[Link, Occupancy]], at_most: bool = False
) -> Iterable[Measurement]:
    """A link that serves both its sides is held to the stricter."""
    found: dict[str, list[Measurement]] = {}
    for link, occupancy in links:
        width_mm, doubt = clear_mm(link), NOMINAL if link.nominal else ""
        value = Range(width_mm.low / 1000, width_mm.high / 1000)
        for each in subjects.held_to(rule, link.id, value, METRES, occupancy, at_most=at_most, doubt=doubt):
            found.setdefault(link.id, []).append(each)
    return (
        min(each, key=lambda m: (WORST_FIRST.index(m.verdict), m.margin, m.note)) for each in found.values()
    )


def exit_width(subjects: Subjects, rule: Rule) -> Iterable[Measurement]:
    doors = {
        link.id: (link, subjects.overall)
        for link in subjects.building.links
        if link.is_exit and not link.locked and not (link.one_way and link.source == OUTDOORS)
    }
    for area in subjects.storeys.values():
        doors |= {door.link.id: (door.link, area.occupancy) for way in area.exits for door in way.doors}
    return _widths(subjects, rule, doors.values())


def _doors(subjects: Subjects, wholes: Iterable[Area]) -> Iterator[tuple[Link, Occupancy]]:
    for whole in wholes:
        occupancy = whole.occupancy
        if whole.spaces[0].kind != "room":  # Anyone on the storey may pass, or in a stair, anyone at all.
            storey = subjects.storey_of.get(whole.spaces[0].id)
            passing = subjects.storeys[storey].occupancy if storey in subjects.storeys else subjects.overall
            most = max(passing.people.high, occupancy.people.high)
            occupancy = replace(occupancy, people=Range(occupancy.people.low, most))
        ways = (door.link for way in whole.exits for door in way.doors)
        yield from ((link, occupancy) for link in ways if link.kind != "lift")


def door_width(subjects: Subjects, rule: Rule) -> Iterable[Measurement]:
    doors = [*_doors(subjects, subjects.wholes.values())]
    for link in subjects.building.links:  # A door across a corridor joins two parts of one space.
        one, other = (subjects.used.get(end) for end in (link.source, link.target))
        if link.kind == "door" and not link.locked and one and other and one.whole == other.whole:
            occupancy = subjects.wholes[one.whole].occupancy
            doors.append((link, replace(occupancy, people=Range(0, subjects.overall.people.high))))
    return _widths(subjects, rule, doors)


def widest_door(subjects: Subjects, rule: Rule) -> Iterable[Measurement]:
    doors = (pair for pair in _doors(subjects, subjects.rooms) if pair[0].kind == "door")
    return _widths(subjects, rule, doors, at_most=True)


def stair_width(subjects: Subjects, rule: Rule) -> Iterable[Measurement]:
    """A flight serves at least its share of one storey, and at most everyone who can come to it."""
    served: dict[Link, Occupancy] = {}
    for storey, area in subjects.storeys.items():
        onward = storey.onward()
        below = _off_the_storey(storey, onward)
        for link in {way.link for way in onward if way.steps}:
            own = area.occupancy
            share = own.people.low / max(len(area.exits), 1) if link.id in below else 0
            people = Range(share, own.people.high).whole()
            if other := served.get(link):
                people = Range(max(people.low, other.people.low), people.high + other.people.high)
                own = replace(own, uses=own.uses | other.uses, doubt=max(own.doubt, other.doubt))
            served[link] = replace(own, people=people)
    return _widths(subjects, rule, served.items())


def _off_the_storey(storey: Storey, onward: list[Passage]) -> set[str]:
    """The links of the stairs that are its exits, as against a few steps that its people may never meet."""
    stairs = {way.stair for way in storey.exits}
    zone = storey.zone
    in_shafts = (way for way in onward if zone.graph.ids[zone.shaft[zone.number[way.start]]] in stairs)
    return {way.link.id for way in in_shafts} | {
        way.link.id for each in storey.exits for way in each.passages
    }
