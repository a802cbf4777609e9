"""The actual route of an occupant, as spaces and doors, from the spaces in which they were seen."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from audit import Record
from audit.read.playback import Playback
from audit.read.rows import DecisionRow, PositionRow


@dataclass(frozen=True, slots=True)
class Stop:
    space: str
    time_s: float | None  # None if they passed through between two sightings.
    link: str | None  # The way in; None if nothing tells which it was.


@dataclass(slots=True)
class Walk:
    last_seen: PositionRow
    stops: list[Stop]


def read_walks(record: Record, decided: Callable[[DecisionRow], None] = lambda row: None) -> dict[str, Walk]:
    """The record holds spaces, not doors. A door is named only if the advice or the building implies it.

    `decided` is given each decision on the way, so that they need not be read twice.
    """
    between = defaultdict(list)
    for link in record.building.links:
        if not link.locked:
            between[frozenset((link.source, link.target))].append(link.id)
    state = Playback(record)
    walks: dict[str, Walk] = {}
    for cycle in state.cycles():
        latest = state.moves(cycle)
        for seen in cycle.positions:
            if seen.occupant not in latest or state.is_stale(seen):
                continue
            if seen.time_s == latest[seen.occupant].time_s:  # Of two at one instant, the core took this.
                seen = latest[seen.occupant]
            walk = walks.setdefault(seen.occupant, Walk(seen, [Stop(seen.space, seen.time_s, None)]))
            start, walk.last_seen = walk.last_seen.space, seen
            if start != seen.space:
                links = between.get(frozenset((start, seen.space)), ())
                direct = Stop(seen.space, seen.time_s, links[0] if len(links) == 1 else None)
                walk.stops += list(_as_advised(state, start, seen)) or [direct]
        state.apply(cycle)
        for decision in cycle.decisions:
            decided(decision)
    return dict(sorted(walks.items()))


def _as_advised(state: Playback, start: str, seen: PositionRow) -> Iterator[Stop]:
    """The stops from one sighting to the next, if both lie in that order on the standing way."""
    standing = state.standing.get(seen.occupant)
    if standing and start in (advised := state.walk(standing)) and seen.space in advised:
        last = advised.index(seen.space)
        for step in range(advised.index(start) + 1, last + 1):
            yield Stop(advised[step], seen.time_s if step == last else None, standing.links[step - 1])
