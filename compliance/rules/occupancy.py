"""The use and the occupant load of spaces, and the limits that follow from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf

from buildings.names import key, quoted, suggest
from compliance.rules.pack import Case, Pack
from compliance.rules.results import UNKNOWN, Range, exactly
from safecore import Building, InputError, Space


@dataclass(frozen=True, slots=True)
class Occupancy:
    """Of a room or a storey. A space that states no use may have any of the pack's."""

    uses: frozenset[str | None]  # None is a use that the pack does not list.
    people: Range
    doubt: str  # What the building file leaves open.
    floors_up: int = 0
    exits: int = 0

    @property
    def note(self) -> str:
        return f"occupant load {self.people.text(('person', 'people'))}"


class Occupancies:
    def __init__(self, building: Building, pack: Pack, default_use: str | None) -> None:
        self._pack, self._spellings = pack, pack.spellings()
        self._default = default_use or ""
        if self._default and pack.uses and key(self._default) not in self._spellings:
            cause = f"the rule pack {quoted(pack.name)} has no use {quoted(self._default)}"
            raise InputError(cause + suggest(self._default, pack.uses))
        self._described = {space.id: space for space in building.spaces}
        self._area_of_whole: dict[str, int] = {}
        walkable = building.walkable_spaces()
        self._containers = self._described.keys() - {space.id for space in walkable}
        for space in walkable:
            self._area_of_whole[space.whole] = self._area_of_whole.get(space.whole, 0) + space.area_cm2
        # The codes ask for sprinklers throughout.
        said = [space.sprinklered for space in walkable if space.kind != "lift"]
        self._sprinklered = all(said) or (building.sprinklered and False not in said)
        self._own = {space.id: self._occupancy(space) for space in walkable}

    def load(self, space: str) -> Range:
        """Not rounded: a small office holds part of a person."""
        return self._own[space].people

    def of(self, spaces: Iterable[Space]) -> Occupancy:
        """A corridor or stair that states no use takes that of the rooms beside it."""
        listed = list(spaces)
        each = [self._own[space.id] for space in listed]
        telling = [self._own[s.id] for s in listed if s.kind == "room" or self._stated(s)] or each
        people = Range(sum(one.people.low for one in each), sum(one.people.high for one in each)).whole()
        uses = frozenset[str | None]().union(*{one.uses for one in telling})
        return Occupancy(uses, people, max((one.doubt for one in telling), default=""))

    def assumption(self, spaces: Iterable[Space]) -> str:
        """What was assumed of the spaces that state no use, as a sentence."""
        if not self._pack.uses or all(map(self._stated, spaces)):
            return ""
        taken = self._default or f"any of these: {', '.join(self._pack.uses)}"
        return f"Where a space states no use, its use is taken to be {taken}."

    def _stated(self, space: Space) -> str:
        return space.use.strip() or self._described.get(space.whole, space).use.strip()

    def _occupancy(self, space: Space) -> Occupancy:
        stated = self._stated(space) or self._default
        uses: list[str | None] = [self._spellings.get(key(stated))]
        if not stated and self._pack.uses:
            uses = [*self._pack.uses]
        known = [load for use in uses if (load := self._from_area(space, use)) != UNKNOWN] or [UNKNOWN]
        people = Range(min(load.low for load in known), max(load.high for load in known))
        if (own := self._stated_load(space)) is not None:
            people = self._with_stated(own, space, uses)
        doubt = ""
        if not stated:
            doubt = "no use is stated"
        elif uses == [None]:
            doubt = f"the pack has no use {quoted(stated)}"
        elif people.low != people.high:
            doubt = f"the load of the use {quoted(stated)} depends on its seating; state a `load`"
        return Occupancy(frozenset(uses), people, doubt)

    def _stated_load(self, space: Space) -> float | None:
        whole = self._described.get(space.whole, space)
        of_whole = whole.capacity if whole.load is None else whole.load
        if whole.id in self._containers and of_whole is not None:
            return of_whole * space.area_cm2 / self._area_of_whole[whole.id]
        return space.capacity if space.load is None else space.load

    def _with_stated(self, people: float, space: Space, uses: list[str | None]) -> Range:
        if not self._pack.area_is_least_load:
            return exactly(people)
        least = [self._from_area(space, use).low for use in uses]
        return Range(max(people, min(least)), max(people, *least))

    def _from_area(self, space: Space, use: str | None) -> Range:
        entry = self._pack.uses[use] if use else None
        counts = space.kind == "room" or (entry and entry.gross)
        # A foyer with a use of its own may be only a way through, or as full as a room.
        may_count = space.kind == "lobby" and entry and entry.m2_per_person and self._stated(space)
        if not (counts or may_count):
            return exactly(0)
        if entry is None or entry.m2_per_person is None:
            return UNKNOWN
        area_m2 = space.area_cm2 / 10_000
        fewest = area_m2 / entry.m2_per_person if counts else 0
        return Range(fewest, area_m2 / (entry.densest_m2_per_person or entry.m2_per_person))

    def cases(self, limits: Sequence[Case], use: str | None, occupancy: Occupancy) -> list[Case]:
        return [
            case
            for case in limits
            if (not case.uses or use in case.uses)
            and case.sprinklered in (None, self._sprinklered)
            and (case.from_floor is None or occupancy.floors_up >= case.from_floor)
            and (case.up_to_floor is None or occupancy.floors_up <= case.up_to_floor)
            and occupancy.exits >= case.from_exits
        ]

    def possible(self, limits: Sequence[Case], occupancy: Occupancy) -> list[Case] | None:
        """Every case that may be the one to apply; None if for some use or load the pack has none."""
        found = []
        for use in occupancy.uses:
            people = occupancy.people.low  # The least load that no case has yet covered.
            for case in self.cases(limits, use, occupancy):
                most = inf if case.up_to_people is None else case.up_to_people
                if people <= most:
                    found.append(case)
                    if occupancy.people.high <= most:
                        break
                    people = most + 1
            else:
                return None
        return found
