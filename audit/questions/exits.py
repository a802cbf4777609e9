"""When did each stair and exit become unusable, and how many were sent to each exit?"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

from audit.read.incident import Incident
from audit.read.playback import Playback
from audit.read.record import Record
from safecore import MICRO, MILLI, OUTDOORS
from safecore.model.capacity import link_flow


@dataclass(frozen=True, slots=True)
class Closure:
    """A spell in which a stair or an exit, or a space at its end, was a hazard."""

    place: str
    type: Literal["exit", "stair"]
    time_s: float
    reopened_s: float | None
    hazard_in: str
    kind: str
    ways_affected: int  # The standing ways that still had to pass it.
    advice_changed_s: float | None  # When the last of those was replaced or ended.


def closures(record: Record) -> list[Closure]:
    state = Playback(record)
    watched = _watched(record, state)
    found: list[Closure] = []
    closed: dict[str, int] = {}
    waiting: dict[int, dict[str, int]] = {}  # For each closure, the decisions not yet replaced.
    for cycle in state.cycles():
        before = dict(state.standing) if cycle.hazards else {}
        state.apply(cycle)
        now = cycle.time_s
        newly: dict[str, int] = {}
        for place, (kind, depends_on) in watched.items() if cycle.hazards else ():
            causes = [end for end in depends_on if end in state.hazards]
            if causes and place not in closed:
                since_s, hazard, cause = min(
                    (t, k, end) for end in causes for k, t in state.hazards[end].items()
                )
                closed[place] = newly[place] = len(found)
                found.append(Closure(place, kind, since_s, None, cause, hazard, 0, None))
            elif not causes and place in closed:
                index = closed.pop(place)
                found[index] = replace(found[index], reopened_s=cycle.hazards[-1].time_s)
        indoors = (decision for occupant, decision in before.items() if occupant in state.standing)
        for decision, ahead in state.still_to_pass(newly, indoors):
            for place in ahead:
                waiting.setdefault(newly[place], {})[decision.occupant] = decision.id
        for index, ways in list(waiting.items()):
            count = found[index].ways_affected or len(ways)
            left = {o: d for o, d in ways.items() if o in state.standing and state.standing[o].id == d}
            found[index] = replace(found[index], ways_affected=count, advice_changed_s=None if left else now)
            waiting[index] = left
            if not left:
                del waiting[index]
    return found


def _watched(record: Record, state: Playback) -> dict[str, tuple[Literal["exit", "stair"], list[str]]]:
    """Each stair and exit, and the places whose hazards make it unusable."""
    watched: dict[str, tuple[Literal["exit", "stair"], list[str]]] = {}
    for link in record.building.links:
        if not link.locked and (link.is_exit or link.kind == "stair"):
            ends = [state.whole(end) for end in (link.source, link.target) if end != OUTDOORS]
            watched[link.id] = ("exit" if link.is_exit else "stair", [link.id, *ends])
    watched |= {s.whole: ("stair", [s.whole]) for s in record.building.spaces if s.kind == "stair"}
    return dict(sorted(watched.items()))


@dataclass(frozen=True, slots=True)
class ExitLoad:
    """Who was sent to an exit by their last decision. Untracked spaces may hold any number of people."""

    exit: str
    people: int
    untracked_spaces: int
    ever_sent: int  # Occupants of either kind who were issued a route to it at any time.
    width_m: float
    capacity_per_min: float
    time_to_pass_s: float  # For `people`, at that capacity.


def exit_loads(record: Record | Incident, at_s: float | None = None) -> list[ExitLoad]:
    incident = record if isinstance(record, Incident) else Incident([record])
    building = incident.record_at(at_s)[0].building
    last: dict[str, tuple[str | None, bool]] = {}
    ever: set[tuple[str | None, str]] = set()
    for _, decision in incident.gather(Record.decisions):
        if at_s is not None and decision.time_s > at_s:
            break
        last[decision.occupant] = (decision.exit, decision.tracked)
        ever.add((decision.exit, decision.occupant))
    sent, ever_sent = Counter(last.values()), Counter(name for name, _ in ever)
    loads = []
    for link in sorted(building.links, key=lambda link: link.id):
        if link.is_exit and not link.locked:
            per_s = link_flow(link.width_mm, link.kind == "stair") / MICRO
            people, spaces = sent[link.id, True], sent[link.id, False]
            figures = (link.width_mm / MILLI, round(per_s * 60, 1), round(people / per_s, 1))
            loads.append(ExitLoad(link.id, people, spaces, ever_sent[link.id], *figures))
    return loads
