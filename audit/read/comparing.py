"""What another policy would have decided on a run's recorded inputs."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import merge
from itertools import groupby
from operator import attrgetter
from typing import Any

from audit.format.inputs import SensorRegister
from audit.format.stored import StoredSensor
from audit.read.record import Record
from audit.read.rows import Names
from buildings.progress import Progress, quiet
from safecore import Observation, Outcome, Policy, cycle_at, start, step


@dataclass(frozen=True, slots=True)
class HazardDifference:
    """When a place was set as a hazard, and cleared, in turn, under each policy."""

    space: str
    kind: str
    recorded_s: tuple[float, ...]
    other_s: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class AdviceDifference:
    """From this time the two policies advise differently. An empty route is "no route"."""

    time_s: float
    occupant: str
    recorded_route: Names
    recorded_exit: str | None
    other_route: Names
    other_exit: str | None


@dataclass(frozen=True, slots=True)
class Comparison:
    """People are taken to have moved as recorded, though other advice might have moved them otherwise."""

    run: str
    recorded_policy: str
    other_policy: str
    hazards: tuple[HazardDifference, ...]
    advice: tuple[AdviceDifference, ...]
    gaps: int  # The readings lost in these are missing from the other policy's run.


@dataclass(frozen=True, slots=True)
class _Advice:
    time_s: float
    side: int
    occupant: str
    position: str
    route: Names
    links: Names

    def onward(self, position: str) -> tuple[Names, Names]:
        if position not in self.route:
            return self.route, self.links
        rest = self.route[self.route.index(position) :]
        return rest, self.links[len(self.links) + 1 - len(rest) :]


def compare_policy(record: Record, policy: Policy, progress: Progress | None = None) -> Comparison:
    times: defaultdict[tuple[str, str], tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for spell in record.hazards():
        times[spell.space, spell.kind][0].extend(t for t in (spell.time_s, spell.cleared_s) if t is not None)

    def others() -> Iterator[_Advice]:
        for outcome in _outcomes(record, policy, progress or quiet):
            now = outcome.time_ms / 1000
            for change in outcome.changes:
                if change.is_hazard:
                    times[change.place, change.kind][1].append(now)
            for plan in (decision.plan for decision in outcome.decisions):
                yield _Advice(now, 1, plan.occupant.id, plan.position, plan.route, plan.links)

    recorded = (_Advice(d.time_s, 0, d.occupant, d.position, d.route, d.links) for d in record.decisions())
    advice = tuple(_differences(merge(recorded, others(), key=attrgetter("time_s"))))
    hazards = tuple(
        HazardDifference(*key, tuple(old), tuple(new))
        for key, (old, new) in sorted(times.items(), key=lambda item: min(item[1][0] + item[1][1]))
        if old != new
    )
    gaps = sum(1 for _ in record.notes("gap"))
    return Comparison(record.run.run, record.policy.name, policy.name, hazards, advice, gaps)


def _differences(issued: Iterator[_Advice]) -> Iterator[AdviceDifference]:
    standing: tuple[dict[str, _Advice], dict[str, _Advice]] = ({}, {})
    told: dict[str, object] = {}
    for time_s, group in groupby(issued, attrgetter("time_s")):
        positions = {}
        for advice in group:
            standing[advice.side][advice.occupant] = advice
            positions[advice.occupant] = advice.position
        for occupant, position in sorted(positions.items()):
            if occupant in standing[0] and occupant in standing[1]:
                old, new = pair = [side[occupant].onward(position) for side in standing]
                if old != new and (old[0] or new[0]) and told.get(occupant) != pair:
                    exits = [links[-1] if route else None for route, links in pair]
                    yield AdviceDifference(time_s, occupant, old[0], exits[0], new[0], exits[1])
                told[occupant] = pair


def _outcomes(record: Record, policy: Policy, progress: Progress) -> Iterator[Outcome]:
    """The other policy's own timers add cycles, up to the end of the recorded run."""
    state = start(record.site, policy)
    due = None
    for observation in _observations(record, policy, progress):
        while due is not None and due < observation.time_ms:
            state, outcome = step(state, Observation(due))
            due = outcome.next_ms
            yield outcome
        state, outcome = step(state, observation)
        due = outcome.next_ms
        yield outcome


def _observations(record: Record, policy: Policy, progress: Progress) -> Iterator[Observation]:
    """The recorded inputs, cut again at the other policy's period. A cycle begun early stays early."""
    sensors = SensorRegister()
    waiting: defaultdict[int, defaultdict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    before = -(2**63)

    def take(up_to_ms: float) -> Iterator[Observation]:
        for time_ms in sorted(at for at in waiting if at <= up_to_ms):
            yield Observation(time_ms, **{name: tuple(items) for name, items in waiting.pop(time_ms).items()})

    for entry in record.entries():
        progress("Replaying", entry.cycle, record.run.last_cycle)
        if entry.kind != "step" or entry.time_ms is None:
            sensors.learn(entry.of(StoredSensor))
            continue
        now = entry.time_ms
        recorded = sensors.observation(now, entry)
        latest = cycle_at(now, policy) if now == cycle_at(now, record.policy) else now
        earliest = max(now - record.policy.period_ms, before) + 1
        for name in ("readings", "positions", "actions"):
            for item in getattr(recorded, name):
                waiting[min(cycle_at(max(item.time_ms, earliest), policy), latest)][name].append(item)
        waiting[min([*waiting, latest])]["sensors"] += recorded.sensors
        yield from take(now)
        before = now
    yield from take(math.inf)
