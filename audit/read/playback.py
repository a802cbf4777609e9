"""Going through a recorded run cycle by cycle, keeping who is where and what stands."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from heapq import merge
from itertools import groupby
from operator import attrgetter

from audit.read.record import Record
from audit.read.rows import ChangeRow, DecisionRow, Names, PositionRow, SignRow
from safecore import OUTDOORS
from safecore.model.outcome import HAZARD_KINDS


@dataclass(slots=True)
class Cycle:
    """What one cycle recorded. Only cycles with something of this kind are given out."""

    cycle: int
    hazards: list[ChangeRow] = field(default_factory=list)  # Set or cleared, once each.
    positions: list[PositionRow] = field(default_factory=list)
    decisions: list[DecisionRow] = field(default_factory=list)
    signs: list[SignRow] = field(default_factory=list)
    after_gap: bool = False

    @property
    def time_s(self) -> float | None:
        """The latest time in it."""
        last = (*self.hazards[-1:], *self.positions[-1:], *self.decisions[-1:], *self.signs[-1:])
        return max((row.time_s for row in last), default=None)  # type: ignore[attr-defined]


class Playback:
    """The state before a cycle; `apply` makes it the state after."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._links = {link.id: link for link in record.building.links}
        self._wholes = {space.id: space.whole for space in record.building.spaces}
        self._parts: dict[str, list[str]] = {}
        for space in record.building.spaces:
            if space.part_of:
                self._parts.setdefault(space.part_of, []).append(space.id)
        self.hazards: dict[str, dict[str, float]] = {}  # By place and kind: since when.
        self.positions: dict[str, PositionRow] = {}
        self.standing: dict[str, DecisionRow] = {}
        self.signs: dict[str, SignRow] = {}

    def cycles(self, signs: bool = False) -> Iterator[Cycle]:
        record = self._record
        changes = {
            (c.time_s, c.space, c.kind): c for c in reversed(record.changes()) if c.kind in HAZARD_KINDS
        }
        streams = (
            reversed(changes.values()),
            record.positions(),
            record.decisions(),
            record.signs() if signs else (),
            record.notes("gap"),
        )
        for number, rows in groupby(merge(*streams, key=attrgetter("cycle")), attrgetter("cycle")):
            cycle = Cycle(number)
            for row in rows:
                match row:
                    case DecisionRow():
                        cycle.decisions.append(row)
                    case PositionRow():
                        cycle.positions.append(row)
                    case SignRow():
                        cycle.signs.append(row)
                    case ChangeRow():
                        cycle.hazards.append(row)
                    case _:
                        cycle.after_gap = True
            yield cycle

    def apply(self, cycle: Cycle) -> None:
        for change in cycle.hazards:
            kinds = self.hazards.setdefault(change.space, {})
            if change.active:
                kinds[change.kind] = change.time_s
            else:
                kinds.pop(change.kind, None)
            if not kinds:
                del self.hazards[change.space]
        if cycle.after_gap:  # Newer decisions may have been issued and lost.
            self.standing.clear()
        for name, position in self.moves(cycle).items():
            self.positions[name] = position
            if position.space == OUTDOORS:
                self.standing.pop(name, None)
        self.standing.update((decision.occupant, decision) for decision in cycle.decisions)
        self.signs.update((sign.space, sign) for sign in cycle.signs)

    def moves(self, cycle: Cycle) -> dict[str, PositionRow]:
        """The positions that a cycle took as the latest, by the core's rule."""
        moved = {}
        for seen in sorted(cycle.positions, key=lambda p: (p.time_s, p.space != OUTDOORS, p.space)):
            if not self.is_stale(seen):
                site = self._record.site
                if seen.space in site.spaces:  # A whole stands for its first part.
                    zone, number = site.spaces[seen.space]
                    part = site.graphs[zone].ids[number]
                    seen = seen if part == seen.space else replace(seen, space=part)
                moved[seen.occupant] = seen
        return moved

    def is_stale(self, seen: PositionRow) -> bool:
        known = self.positions.get(seen.occupant)
        return known is not None and known.space != OUTDOORS and seen.time_s < known.time_s

    def whole(self, space: str) -> str:
        return self._wholes.get(space, space)

    def walk(self, decision: DecisionRow) -> list[str]:
        """The position and each space that the decision's links lead to; short if they do not connect."""
        spaces = [decision.position]
        for name in decision.links:
            link = self._links.get(name)
            if link is None or spaces[-1] not in (link.source, link.target):
                break
            spaces.append(link.target if spaces[-1] == link.source else link.source)
        return spaces

    def still_to_pass(
        self, places: Collection[str], decisions: Iterable[DecisionRow]
    ) -> Iterator[tuple[DecisionRow, set[str]]]:
        """Each of the standing ways that has some of these wholes and links ahead, with those that it has."""
        names = {*places, *(part for place in places for part in self._parts.get(place, ()))}
        for decision in decisions if names else ():
            # Nearly all are ruled out here, which is far quicker than following them.
            if names.isdisjoint(decision.route or decision.refuge_route) and names.isdisjoint(decision.links):
                continue
            if ahead := {place for place in self.ahead(decision) if place in places}:
                yield decision, ahead

    def ahead(self, decision: DecisionRow) -> Names:
        """The whole spaces and the links of a standing way that its occupant has not yet left behind."""
        walk, seen = self.walk(decision), self.positions.get(decision.occupant)
        passed = walk.index(seen.space) if seen and seen.space in walk else 0
        caught = len(walk) - len(decision.route or decision.refuge_route)  # In the hazard they are leaving.
        return (*map(self.whole, walk[max(passed, caught) :]), *decision.links[passed:])
