"""Was each exposed person routed in, overtaken in place, or off their route?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final, Literal

from audit.read.playback import Cycle, Playback
from audit.read.record import Record
from audit.read.rows import PositionRow

_HARMFUL: Final = ("fire", "smoke")

Cause = Literal["routed_in", "overtaken", "off_route"]


@dataclass(frozen=True, slots=True)
class Exposure:
    """A tracked person was in a space while the record shows it as a hazard.

    `overtaken`: they were there, or on their way in, before it was known, or were first seen there.
    `off_route`: they entered it once it was known, though their standing way did not lead there.
    `routed_in`: they entered it once it was known, and their standing way did.
    """

    time_s: float
    occupant: str
    space: str
    kind: str
    cause: Cause
    hazard_since_s: float
    decision: int | None  # The one that stood until then.


def exposures(record: Record) -> list[Exposure]:
    state = Playback(record)
    found: list[Exposure] = []
    for cycle in state.cycles():
        found += _entered(state, cycle)
        new: dict[str, list[tuple[str, float]]] = {}
        for change in cycle.hazards:
            if change.active and change.kind in _HARMFUL:
                new.setdefault(change.space, []).append((change.kind, change.time_s))
        for seen in (state.positions | state.moves(cycle)).values() if new else ():
            for kind, time_s in new.get(state.whole(seen.space), ()) if seen.tracked else ():
                found.append(_exposure(state, seen, kind, "overtaken", time_s, time_s))
        state.apply(cycle)
    return found


def _entered(state: Playback, cycle: Cycle) -> Iterator[Exposure]:
    latest: dict[str, PositionRow] = {}
    for seen in (seen for seen in cycle.positions if not state.is_stale(seen)):
        before = latest.get(seen.occupant) or state.positions.get(seen.occupant)
        latest[seen.occupant] = seen
        place = state.whole(seen.space)
        if not seen.tracked or place not in state.hazards or (before and state.whole(before.space) == place):
            continue
        standing = state.standing.get(seen.occupant)
        led_there = standing is not None and place in state.ahead(standing)
        for kind, since_s in sorted(state.hazards[place].items()):
            if kind in _HARMFUL:
                unaware = before is None or seen.time_s < since_s
                cause: Cause = "overtaken" if unaware else "routed_in" if led_there else "off_route"
                yield _exposure(state, seen, kind, cause, max(seen.time_s, since_s), since_s)


def _exposure(
    state: Playback, seen: PositionRow, kind: str, cause: Cause, time_s: float, since_s: float
) -> Exposure:
    standing = state.standing.get(seen.occupant)
    return Exposure(
        time_s, seen.occupant, seen.space, kind, cause, since_s, standing.id if standing else None
    )
