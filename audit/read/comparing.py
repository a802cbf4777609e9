"""What another policy, or another state of the detectors, would have decided on a run's recorded inputs."""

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
from audit.read.supposing import SupposedInputs, Supposition
from buildings.progress import Progress, quiet
from safecore import Observation, Outcome, Policy, cycle_at, start, step
from safecore.model import parameters


@dataclass(frozen=True, slots=True)
class HazardDifference:
    """When a place was set as a hazard, and cleared, in turn, under each policy."""

    space: str
    kind: str
    recorded_s: tuple[float, ...]
    other_s: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class AdviceDifference:
    """From this time the two advise differently. An empty route is "no route"."""

    time_s: float
    occupant: str
    recorded_route: Names
    recorded_exit: str | None
    other_route: Names
    other_exit: str | None
    recorded_decision: int | None  # The one that stood then; None if the comparison is `recomputed`.


@dataclass(frozen=True, slots=True)
class Comparison:
    """People are taken to have moved as recorded, though other advice might have moved them otherwise."""

    run: str
    recorded_policy: str
    other_policy: str
    hazards: tuple[HazardDifference, ...]
    advice: tuple[AdviceDifference, ...]
    gaps: int  # The readings lost in these are missing from the other policy's run.
    recorded_alarm_s: float | None  # When standby first ended.
    other_alarm_s: float | None
    # The run is from another method, so "recorded" is what this release decides on the recorded inputs.
    recomputed: bool


@dataclass(frozen=True, slots=True)
class _Advice:
    time_s: float
    side: int
    occupant: str
    position: str
    route: Names
    links: Names
    decision: int | None

    def onward(self, position: str) -> tuple[Names, Names]:
        if position not in self.route:
            return self.route, self.links
        rest = self.route[self.route.index(position) :]
        return rest, self.links[len(self.links) + 1 - len(rest) :]


class _Side:
    """What was, or would have been, sensed and advised. It fills as its advice is read."""

    def __init__(self, number: int) -> None:
        self._number = number
        self.hazards_s: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
        self.alarm_s: float | None = None

    def recorded(self, record: Record) -> Iterator[_Advice]:
        for spell in record.hazards():
            self.hazards_s[spell.space, spell.kind] += [
                t for t in (spell.time_s, spell.cleared_s) if t is not None
            ]
        for d in record.decisions():
            yield self._advice(d.time_s, d.standby, d.occupant, d.position, d.route, d.links, d.id)

    def computed(self, outcomes: Iterator[Outcome]) -> Iterator[_Advice]:
        for outcome in outcomes:
            now = outcome.time_ms / 1000
            for change in outcome.changes:
                if change.is_hazard:
                    self.hazards_s[change.place, change.kind].append(now)
            for d in outcome.decisions:
                plan = d.plan
                yield self._advice(
                    now, d.standby, plan.occupant.id, plan.position, plan.route, plan.links, None
                )

    def _advice(self, time_s: float, standby: bool, *about: Any) -> _Advice:
        if not standby and self.alarm_s is None:
            self.alarm_s = time_s
        return _Advice(time_s, self._number, *about)


def compare_policy(record: Record, policy: Policy, progress: Progress | None = None) -> Comparison:
    return what_if(record, Supposition(), policy, progress)


def what_if(
    record: Record, supposition: Supposition, policy: Policy | None = None, progress: Progress | None = None
) -> Comparison:
    """Decide again with a detector working or not isolated, or under another policy, or both."""
    policy, progress = policy or record.policy, progress or quiet
    inputs = SupposedInputs(record, supposition, policy.period_ms)
    old, new = _Side(0), _Side(1)
    recomputed = record.run.method != parameters.METHOD
    if recomputed:
        unchanged = SupposedInputs(record, Supposition(), record.policy.period_ms)
        before = old.computed(_outcomes(record, record.policy, unchanged, quiet))
    else:
        before = old.recorded(record)
    after = new.computed(_outcomes(record, policy, inputs, progress))
    advice = tuple(_differences(merge(before, after, key=attrgetter("time_s"))))
    hazards = [
        HazardDifference(*key, tuple(old.hazards_s[key]), tuple(new.hazards_s[key]))
        for key in sorted({*old.hazards_s, *new.hazards_s})
        if old.hazards_s[key] != new.hazards_s[key]
    ]
    return Comparison(
        run=record.run.run,
        recorded_policy=record.policy.name,
        other_policy=policy.name,
        hazards=tuple(sorted(hazards, key=lambda hazard: min(hazard.recorded_s + hazard.other_s))),
        advice=advice,
        gaps=sum(1 for _ in record.notes("gap")),
        recorded_alarm_s=old.alarm_s,
        other_alarm_s=new.alarm_s,
        recomputed=recomputed,
    )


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
                    stood = standing[0][occupant].decision
                    yield AdviceDifference(time_s, occupant, old[0], exits[0], new[0], exits[1], stood)
                told[occupant] = pair


def _outcomes(
    record: Record, policy: Policy, inputs: SupposedInputs, progress: Progress
) -> Iterator[Outcome]:
    """Timers that the recorded run did not have add cycles, up to its end."""
    state = start(record.site, policy)
    next_ms = None
    for observation in _observations(record, policy, progress):
        now = None
        while now != observation.time_ms:
            now = min(at for at in (observation.time_ms, next_ms, inputs.due_ms) if at is not None)
            given = observation if now == observation.time_ms else Observation(now)
            state, outcome = step(state, inputs.rewrite(given))
            next_ms = outcome.next_ms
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
