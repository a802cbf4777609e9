"""The metrics of paper 4.2 and the margins, worked out from the moves that people really made."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from sim.fire.truth import Span
from sim.movement.crowd import Crowd
from sim.scenario.definition import Scenario
from sim.topology import Floats, Ints, Topology

Contact = Literal["walked in", "overtaken"]


class Advised(NamedTuple):
    time_s: float
    exit: str | None  # None is "no safe route".


@dataclass(frozen=True, slots=True, eq=False)
class Trace:
    """Every stay of a person in a space, ordered by person and then time. Outdoors is the last."""

    topology: Topology
    who: Ints
    space: Ints
    arc: Ints  # By which they came; -1 where they began.
    enter_s: Floats
    leave_s: Floats  # Infinite if they never left.
    started_s: Floats  # By person, as is the next.
    mobility: Floats
    doses: Floats  # Toxic and then heat, by person.
    collapsed_s: Floats  # By person; infinite for those who were not incapacitated.
    spans: tuple[Span, ...]
    end_s: float
    allowed_s: float  # When the run would have been ended.

    @staticmethod
    def of(crowd: Crowd, started_s: Floats, **rest: Any) -> "Trace":
        people = len(started_s)
        moves = np.fromiter(crowd.moves, [("time_s", float), ("who", np.int64), ("arc", np.int64)])
        who = np.concatenate([np.arange(people), moves["who"]])
        order = np.argsort(who, kind="stable")
        who = who[order]
        space = np.concatenate([crowd.origins, np.array(crowd.topology.head, np.int64)[moves["arc"]]])[order]
        arc = np.concatenate([np.full(people, -1), moves["arc"]])[order]
        enter_s = np.concatenate([np.zeros(people), moves["time_s"]])[order]
        leave_s = np.where(np.diff(who, append=-1) == 0, np.roll(enter_s, -1), np.inf)
        return Trace(crowd.topology, who, space, arc, enter_s, leave_s, started_s, **rest)

    def contacts(self, kind: str) -> Iterator[tuple[int, float, float, Contact]]:
        """Each time that someone was in a hazard: who, from when, until when, and how it came about."""
        order = np.argsort(self.space, kind="stable") if self.spans else self.space[:0]
        first = np.searchsorted(self.space[order], np.arange(len(self.topology.ids) + 1))
        for span in self.spans:
            for space in self.topology.parts.get(span.place, ()) if span.kind == kind else ():
                stays = order[first[space] : first[space + 1]]
                stays = stays[(self.leave_s[stays] > span.start_s) & (self.enter_s[stays] < span.end_s)]
                for stay in stays.tolist():
                    enter_s, until_s = self.enter_s.item(stay), min(self.leave_s.item(stay), span.end_s)
                    how: Contact = "walked in" if enter_s > span.start_s else "overtaken"
                    yield self.who.item(stay), max(enter_s, span.start_s), until_s, how


@dataclass(frozen=True, slots=True)
class Journey:
    occupant: str
    start: str
    started_s: float | None
    out_s: float | None
    exit: str | None
    advised: tuple[Advised, ...]  # Each change of the advised exit.
    fire: Contact | None  # How they first came into contact, if they did.
    smoke: Contact | None
    toxic_fed: float
    heat_fed: float
    incapacitated_s: float | None
    harmed: bool


@dataclass(frozen=True, slots=True)
class Margin:
    """ASET against RSET for one space."""

    space: str
    aset_s: float | None  # When its air first became untenable; None if it never did.
    rset_s: float | None  # When the last person left; None if nobody came or someone is still there.
    margin_s: float | None  # If people remain, the true margin is lower still.
    remaining: int


@dataclass(frozen=True, slots=True)
class Result:
    """Everyone is counted once, as evacuated, blocked or stranded."""

    scenario: str
    seed: int
    movement: str
    policy: str
    coordination: str
    occupants: int
    evacuated: int
    blocked: int  # Inside, and told that there is no safe route.
    stranded: int  # Inside with a route: an unsensed hazard, no alarm, or the end of the time allowed.
    mean_time_s: float | None
    max_time_s: float | None
    exits_used: int
    gini: float
    agents_fire: int
    agents_smoke: int
    walked_into_fire: int
    overtaken_by_fire: int
    walked_into_smoke: int
    overtaken_by_smoke: int
    exposed: int  # To either.
    harmed: int  # Exposed, past the limit of dose, or still inside at the end.
    max_fed: float  # The highest toxic or heat dose that anyone had.
    incapacitated: int
    guidance: str
    detected_s: float | None
    alarm_s: float | None
    decisions: int
    unsafe_routes: int  # Decisions whose way held a hazard that the core had announced.
    exits: dict[str, int]
    notes: tuple[str, ...]  # What was assumed or left out, which a reader must be told.
    margins: tuple[Margin, ...]
    journeys: tuple[Journey, ...] = field(repr=False)
    trace: Trace = field(compare=False, repr=False)

    def metrics(self) -> dict[str, Any]:
        """The single values."""
        nested = ("exits", "notes", "margins", "journeys", "trace")
        return {name: getattr(self, name) for name in self.__dataclass_fields__ if name not in nested}

    def to_document(self) -> dict[str, Any]:
        margins = [asdict(each) for each in self.margins]
        return self.metrics() | {"exits": self.exits, "notes": list(self.notes), "margins": margins}


def gini(loads: Iterable[int]) -> float:
    """Equation 11 over the exits used, or over all of them if only one was.

    >>> gini([10, 10, 0]), gini([20, 0, 0, 0]), gini([20])
    (0.0, 0.75, 0.0)
    """
    every = sorted(loads)
    used = [load for load in every if load]
    if not used:
        return 0.0
    counted = every if len(used) == 1 else used
    ranked = sum(rank * load for rank, load in enumerate(counted, 1))
    return (2 * ranked - (len(counted) + 1) * sum(counted)) / (len(counted) * sum(counted))


def _seconds(value: float) -> float | None:
    return round(value, 3) if abs(value) < np.inf else None


def _first_contacts(trace: Trace, kind: str) -> dict[int, Contact]:
    return {who: how for who, _, _, how in sorted(trace.contacts(kind), reverse=True)}


def _margins(trace: Trace) -> tuple[Margin, ...]:
    topology = trace.topology
    wholes = np.array(topology.whole)[trace.space]
    # Whoever never left needed at least until they collapsed or would have set off, or until the end.
    needed_s = np.minimum(np.maximum(trace.collapsed_s, trace.started_s), trace.end_s)[trace.who]
    last_s = np.full(len(topology.ids), -np.inf)
    np.maximum.at(last_s, wholes, np.where(trace.leave_s < np.inf, trace.leave_s, needed_s))
    remaining = np.bincount(wholes[trace.leave_s == np.inf], minlength=len(last_s))
    first_s = {span.place: span.start_s for span in reversed(trace.spans) if span.kind in ("fire", "smoke")}
    margins = []
    for place, (space, *_) in sorted(topology.parts.items()):
        if space:
            aset_s, rset_s = first_s.get(place), _seconds(last_s.item(space))
            margin_s = None if aset_s is None or rset_s is None else round(aset_s - rset_s, 3)
            inside = remaining.item(space)
            if inside and margin_s is not None:
                margin_s = min(margin_s, 0)
            margins.append(Margin(place, aset_s, None if inside else rset_s, margin_s, inside))
    return tuple(margins)


@dataclass(slots=True)
class Told:
    """What the alarm and the core did in a run."""

    advised: list[list[Advised]]  # By person.
    decisions: int = 0
    unsafe_routes: int = 0
    detected_s: float | None = None
    alarm_s: float | None = None


def measure(scenario: Scenario, trace: Trace, told: Told, notes: tuple[str, ...]) -> Result:
    doses, limit = trace.doses.round(5).T.tolist(), scenario.tenability.dose
    last = trace.leave_s == np.inf
    fire, smoke = _first_contacts(trace, "fire"), _first_contacts(trace, "smoke")
    ends = zip(
        trace.space[last].tolist(), trace.arc[last].tolist(), trace.enter_s[last].tolist(), strict=True
    )
    journeys = tuple(
        Journey(
            position.occupant.id,
            position.space,
            _seconds(trace.started_s.item(who)),
            None if space else _seconds(time_s),
            None if space else trace.topology.link_ids[arc],
            tuple(told.advised[who]),
            fire.get(who),
            smoke.get(who),
            toxic_fed=doses[who][0],
            heat_fed=doses[who][1],
            incapacitated_s=_seconds(trace.collapsed_s.item(who)),
            harmed=bool(space) or who in fire or who in smoke or max(doses[who]) >= limit,
        )
        for who, (position, (space, arc, time_s)) in enumerate(zip(scenario.positions, ends, strict=True))
    )
    times = [journey.out_s for journey in journeys if journey.out_s is not None]
    used = Counter(journey.exit for journey in journeys)
    exits = {name: used[name] for name in trace.topology.exits}
    blocked = sum(not j.exit and bool(j.advised) and j.advised[-1].exit is None for j in journeys)
    by_fire, by_smoke = Counter(fire.values()), Counter(smoke.values())
    return Result(
        scenario=scenario.name or scenario.building.name,
        seed=scenario.seed,
        movement=scenario.movement,
        policy=scenario.policy.name,
        coordination=scenario.policy.coordination,
        occupants=len(journeys),
        evacuated=len(times),
        blocked=blocked,
        stranded=used[None] - blocked,
        mean_time_s=round(sum(times) / len(times), 3) if times else None,
        max_time_s=max(times, default=None),
        exits_used=sum(map(bool, exits.values())),
        gini=round(gini(exits.values()), 6),
        agents_fire=len(fire),
        agents_smoke=len(smoke),
        walked_into_fire=by_fire["walked in"],
        overtaken_by_fire=by_fire["overtaken"],
        walked_into_smoke=by_smoke["walked in"],
        overtaken_by_smoke=by_smoke["overtaken"],
        exposed=len(fire.keys() | smoke.keys()),
        harmed=sum(journey.harmed for journey in journeys),
        max_fed=max(map(max, doses)),
        incapacitated=int(np.isfinite(trace.collapsed_s).sum()),
        guidance=scenario.guidance.by,
        detected_s=told.detected_s,
        alarm_s=told.alarm_s,
        decisions=told.decisions,
        unsafe_routes=told.unsafe_routes,
        exits=exits,
        notes=notes,
        margins=_margins(trace),
        journeys=journeys,
        trace=trace,
    )
