"""What rules are applied to: a building's rooms and storeys, each with its people and its exits."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from math import inf
from typing import Final

import numpy as np
from numpy.typing import NDArray

from compliance.egress.single_fire import SingleFires, single_fires
from compliance.egress.storeys import Passage, Storey, StoreyExit, survey
from compliance.egress.ways import open_zones
from compliance.rules.occupancy import Occupancies, Occupancy
from compliance.rules.pack import Pack, Rule
from compliance.rules.results import UNKNOWN, Measurement, Range, Verdict, exactly
from safecore import OUTDOORS, Link, Occupant, Position, Site, Space, untracked_positions

Unit = tuple[str, str]  # Singular and plural.
METRES: Final = ("m", "m")
# The most that a frame and an open leaf are taken to cost a door, or this share of a wide one.
FRAME_MM: Final = 200
FRAME_SHARE: Final = 0.15
NOMINAL: Final = "a door's width is nominal; state the clear width"


def clear_mm(link: Link) -> Range:
    if not link.nominal:
        return exactly(link.width_mm)
    return Range(max(link.width_mm - max(FRAME_MM, round(link.width_mm * FRAME_SHARE)), 0), link.width_mm)


@dataclass(frozen=True, slots=True)
class Area:
    """A storey, or a whole space with all its parts."""

    name: str
    spaces: tuple[Space, ...]
    occupancy: Occupancy
    exits: tuple[StoreyExit, ...]


@lru_cache(maxsize=1)  # Each rule pack asks again.
def _ways_out(site: Site) -> tuple[SingleFires, list[Passage]]:
    """Who depends on which space, and the links that lead outdoors without returning through the one left."""
    fires = single_fires(site, (Position(Occupant(s.id), s.id) for s in site.building.walkable_spaces()))
    index = {position.space: number for number, position in enumerate(fires.order)}
    links = {link.id: link for link in site.building.links}
    found = []
    for graph, usable in open_zones(site):
        for arc in filter(usable.__getitem__, range(len(usable))):
            here, there = graph.tail[arc], graph.head[arc]
            whole, beyond = graph.places[here], graph.ids[there]
            leads_on = beyond in index and not fires.cuts_off(whole, index[beyond])
            if here and (beyond == OUTDOORS or (leads_on and graph.places[there] != whole)):
                found.append(Passage(links[graph.link_ids[arc]], graph.ids[here], beyond, graph.steps[arc]))
    return fires, found


class Subjects:
    def __init__(self, site: Site, pack: Pack, use: str | None) -> None:
        self.site, self.building = site, site.building
        self.occupancies = Occupancies(site.building, pack, use)
        used = {position.space for position in untracked_positions(site.building)}
        # A stated load outweighs `unoccupied`.
        used |= {s.id for s in site.building.walkable_spaces() if s.unoccupied and s.load and not s.excluded}
        self.used = {space.id: space for space in site.building.spaces if space.id in used}
        self.overall = self.occupancies.of(self.used.values())
        self.all_storeys, self.travel = survey(site)
        self._fires, self._ways_out = _ways_out(site)
        self.storey_of = {space.id: storey for storey in self.all_storeys for space in storey.spaces}
        self._loads_before = cache(self._running_loads)
        limits = {rule.id: rule.limits for rule in pack.rules}
        self._possible = cache(lambda rule, occupancy: self.occupancies.possible(limits[rule], occupancy))

    @cached_property
    def storeys(self) -> dict[Storey, Area]:
        """Those with anyone on them. A landing by itself is no storey."""
        floor_names = dict(self.building.floor_names)
        found = []
        for storey in self.all_storeys:
            spaces = tuple(space for space in storey.spaces if space.id in self.used)
            if any(space.kind != "stair" for space in spaces):
                name = floor_names.get(spaces[0].floor) or f"floor {spaces[0].floor}"
                found.append((f"{spaces[0].building} {name}".strip(), storey, spaces))
        times = Counter(name for name, _, _ in found)
        return {
            storey: Area(
                name if times[name] == 1 else f"{name}, around {spaces[0].whole}",
                spaces,
                replace(self.occupancies.of(spaces), floors_up=storey.floors_up, exits=len(storey.exits)),
                storey.exits,
            )
            for name, storey, spaces in found
        }

    @cached_property
    def wholes(self) -> dict[str, Area]:
        """Each space's people include those of its floor who have no way out but through it."""
        parts: dict[str, list[Space]] = {}
        for space in sorted(self.used.values(), key=lambda space: space.id):
            parts.setdefault(space.whole, []).append(space)
        exits: dict[str, list[StoreyExit]] = {}
        for way in self._ways_out:
            flight_mm, doors = (way.link.width_mm, ()) if way.link.kind == "stair" else (None, (way,))
            exit_ = StoreyExit((way,), doors, flight_mm, stair=None, discharge=(), protected=False)
            exits.setdefault(self.site.place(way.start), []).append(exit_)
        found = {}
        for whole, spaces in parts.items():
            own, ways = self.occupancies.of(spaces), tuple(exits.get(whole, ()))
            people = sum(
                (self.occupancies.load(space.id) for space in spaces), self._behind(whole, spaces[0].floor)
            )
            storey = self.storey_of.get(spaces[0].id)
            floors_up = storey.floors_up if storey else spaces[0].floor
            own = replace(own, people=people.whole(), floors_up=floors_up, exits=len(ways))
            found[whole] = Area(whole, tuple(spaces), own, ways)
        return found

    @cached_property
    def rooms(self) -> list[Area]:
        return [area for area in self.wholes.values() if any(part.kind == "room" for part in area.spaces)]

    def _behind(self, whole: str, floor: int) -> Range:
        if whole not in self._fires.spans:
            return exactly(0)
        before = self._loads_before(floor)
        spans = self._fires.spans[whole]
        low, high, unknown = np.sum([before[span.stop] - before[span.start] for span in spans], axis=0)
        return Range(float(low), inf if unknown else float(high))

    def _running_loads(self, floor: int) -> NDArray[np.float64]:
        """In the order of the single fires: the least and greatest load so far, and the unknown ones."""
        rows = np.zeros((len(self._fires.order) + 1, 3))
        for number, space in self._by_floor[floor]:
            load = self.occupancies.load(space)
            rows[number + 1] = (load.low, 0, 1) if load.high == inf else (load.low, load.high, 0)
        return rows.cumsum(axis=0)

    @cached_property
    def _by_floor(self) -> dict[int, list[tuple[int, str]]]:
        found: dict[int, list[tuple[int, str]]] = {space.floor: [] for space in self.used.values()}
        for number, position in enumerate(self._fires.order):
            if position.space in self.used:
                found[self.used[position.space].floor].append((number, position.space))
        return found

    def held_to(
        self,
        rule: Rule,
        subject: str,
        value: Range | None,
        unit: Unit,
        occupancy: Occupancy,
        *,
        at_most: bool = False,
        times: Range | None = None,
        note: str = "",
        doubt: str = "",
    ) -> Iterator[Measurement]:
        """The value against the rule's limit, `times` something. Nothing, if the rule does not apply."""
        cases = self._possible(rule.id, occupancy)
        bound = None
        if cases is not None:
            if all(case.limit is None for case in cases):
                return
            lenient = inf if at_most else 0
            limits = [lenient if case.limit is None else case.limit for case in cases]
            excuses = sorted(case.or_else for case in cases if case.or_else)
            limits += [lenient] if excuses else []
            bound = Range(min(limits), max(limits))
            if times:
                bound = Range(
                    round(bound.low * times.low, 1), bound.high and round(bound.high * times.high, 1)
                )
            doubt = doubt or "".join(excuses[:1])
        elif at_most and value and None in occupancy.uses:
            most = max(inf if case.limit is None or case.or_else else case.limit for case in rule.limits)
            most *= times.high if times else 1
            if value.low > most:
                bound, note = exactly(most), f"{occupancy.doubt}; this is its most lenient limit"
        yield judge(subject, value, bound, unit, occupancy, at_most=at_most, note=note, doubt=doubt)


def judge(
    subject: str,
    value: Range | None,
    bound: Range | None,
    unit: Unit,
    occupancy: Occupancy,
    *,
    at_most: bool = False,
    note: str = "",
    doubt: str = "",
) -> Measurement:
    """It passes only if it would whatever the file leaves open, and fails only if it would too."""
    verdict: Verdict = "not assessable"
    if value is None:
        verdict = "fail"
    elif bound is not None:
        smaller, larger = (value, bound) if at_most else (bound, value)
        verdict = "pass" if smaller.high <= larger.low else "fail" if smaller.low > larger.high else verdict
    if verdict == "not assessable":
        if bound is None or (bound == UNKNOWN and not doubt):
            cause = occupancy.doubt or "the pack has no limit for this case"
        elif doubt:
            cause = doubt
        elif bound.low == bound.high and at_most:
            cause = "too close to call from the model; measure it on the drawing"
        else:
            cause = occupancy.doubt or "the limit depends on how people share the ways out"
        note = f"{note}; {cause}" if note else cause
    return Measurement(subject, verdict, value, bound, unit, at_most, note)
