"""The cycle (paper 3.1): a state and an observation in, a new state and an outcome out.

It has three stages: the hazards, the world that they make, and the advice. In each, untrusted code
answers, and a check accepts the answer or has a plain one made instead.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from safecore.guidance.briefing import Briefing, Proposal
from safecore.guidance.guide import Memory, guide
from safecore.guidance.rescue import Rescues
from safecore.hazards.coverage import coverage_of, screen, thresholds_by_place
from safecore.hazards.exclusion import world_of
from safecore.hazards.fuse import fuse
from safecore.hazards.fusion import Fused, Fusion, Setting
from safecore.hazards.ledger import Ledger, confirm, enter
from safecore.model.building import OUTDOORS, Building
from safecore.model.errors import GateError, InputError
from safecore.model.graph import Graph, Site, compile_site
from safecore.model.observation import Observation, Position
from safecore.model.outcome import HAZARD_KINDS, Advice, Conditions, Decision, Outcome, Sign, Threat
from safecore.model.parameters import REMEMBER_LEAVING_MS
from safecore.model.policy import DEFAULT_POLICY, Policy, Thresholds
from safecore.plain import fuse_plainly, guide_plainly, plain_world
from safecore.proved.gate import World
from safecore.release import confirm_world, release, signs_of

Answer = TypeVar("Answer")
Accepted = TypeVar("Accepted")


@dataclass(frozen=True, slots=True, repr=False)
class State:
    """Everything that one run remembers. Make the first with `start`."""

    site: Site
    policy: Policy
    thresholds: Mapping[str, Thresholds]  # The policy's, by place.
    advice: tuple[Advice, ...]  # By zone, as are the worlds from the first cycle on.
    worlds: tuple[World, ...] = ()
    time_ms: int | None = None
    next_ms: int | None = None  # The next cycle at which anything can change without input.
    standby: bool = True
    ledger: Ledger = field(default_factory=Ledger)
    fusion: Fusion = field(default_factory=Fusion)
    guidance: Memory = field(default_factory=Memory)
    positions: Mapping[str, Position] = field(default_factory=dict)  # Of those indoors.
    left_ms: Mapping[str, int] = field(default_factory=dict)  # Of those lately outdoors.
    last_id: int = 0

    @property
    def conditions(self) -> Conditions:
        return self.fusion.conditions

    @property
    def rescues(self) -> Rescues:
        return self.guidance.rescues

    @property
    def threats(self) -> Mapping[str, Threat]:
        return self.guidance.forecast.threats

    def standing(self) -> dict[str, Decision]:
        """The decision in force for each occupant who is indoors."""
        return dict(sorted(pair for advice in self.advice for pair in advice.standing.items()))

    def signs(self) -> tuple[Sign, ...]:
        """The sign in force in every space."""
        zones = zip(self.site.graphs, self.advice, strict=True)
        return tuple(sign for graph, advice in zones for sign in signs_of(graph, advice.sign_arcs))


def start(building: Building | Site, policy: Policy = DEFAULT_POLICY) -> State:
    """The state before the first cycle: no sensor, no occupant and no hazard is known."""
    site = compile_site(building)
    return State(site, policy, thresholds_by_place(site, policy), (Advice(),) * len(site.graphs))


def cycle_at(time_ms: int, policy: Policy = DEFAULT_POLICY) -> int:
    """The first cycle at or after an instant.

    >>> cycle_at(17_000), cycle_at(20_000)
    (20000, 20000)
    """
    return -(-time_ms // policy.period_ms) * policy.period_ms


def step(state: State, observation: Observation) -> tuple[State, Outcome]:
    """Run one cycle. The state given is left as it was, also when the observation is refused.

    >>> from safecore import Occupant, Reading, Sensor
    >>> from safecore.sample import FIVE_ROOMS
    >>> people = (Position(Occupant("P1"), "office"),)
    >>> state, outcome = step(start(FIVE_ROOMS), Observation(0, positions=people))
    >>> outcome.decisions[0].plan.exit, outcome.standby
    ('front', True)
    >>> smoke = Reading(3_000, Sensor("S1", "smoke", ("hall",)), 300_000)
    >>> state, outcome = step(state, Observation(5_000, readings=(smoke,)))
    >>> outcome.decisions[0].plan.exit, outcome.standby
    ('back', False)
    """
    now, site, policy, faults = observation.time_ms, state.site, state.policy, list[str]()
    if state.time_ms is not None and now <= state.time_ms:
        raise InputError(f"the cycle at {now} ms does not come after the one at {state.time_ms} ms")
    due = state.time_ms is None or (state.next_ms is not None and cycle_at(now, policy) >= state.next_ms)
    news = observation.readings or observation.positions or observation.actions or observation.sensors
    if not (due or news):
        idle = Outcome(now, state.standby, state.next_ms, state.rescues.due_ms is not None)
        return replace(state, time_ms=now), idle
    positions, left_ms, moves = _place_people(state, observation)
    fused, ledger, altered = _hazards(state, observation, faults)
    conditions, worlds = fused.fusion.conditions, state.worlds
    if altered:
        worlds = tuple(
            checked_world(graph, conditions, faults) if graph.zone in altered else worlds[graph.zone]
            for graph in site.graphs
        )
    briefing = Briefing(
        site, policy, state.thresholds, now, fused.standby, state.standby, conditions, worlds, fused.fusion,
        observation.readings, fused.changes, fused.recounted, positions, moves, state.advice, state.last_id,
    )  # fmt: skip

    def conclude(answer: tuple[Memory, Proposal]) -> tuple[State, Outcome]:
        memory, proposal = answer
        advice, signs = release(briefing, proposal, altered)
        timers = [cycle_at(timer, policy) for timer in (fused.next_ms, proposal.next_ms) if timer is not None]
        after = State(
            site, policy, state.thresholds, advice, worlds, now, min(timers, default=None), fused.standby,
            ledger, fused.fusion, memory, positions, left_ms, state.last_id + len(proposal.decisions),
        )  # fmt: skip
        return after, Outcome(
            now, after.standby, after.next_ms, rescue_pending=memory.rescues.due_ms is not None,
            changes=fused.changes, health=fused.health, detections=fused.detections, actions=fused.actions,
            decisions=proposal.decisions, signs=signs, rescues=proposal.rescues, threats=proposal.threats,
            evacuated=tuple(name for name in moves if name not in positions),
            faults=(*faults, *proposal.faults),
        )  # fmt: skip

    untrusted = partial(guide, state.guidance, briefing)
    plain = partial(guide_plainly, state.guidance, briefing)
    return checked("guidance", untrusted, lambda: plain(faults[-1]), conclude, faults)


def checked(
    what: str,
    untrusted: Callable[[], Answer],
    plain: Callable[[], Answer],
    check: Callable[[Answer], Accepted],
    faults: list[str],
) -> Accepted:
    """What the check makes of the untrusted answer or, if either raises, of the plain one."""
    try:
        return check(untrusted())
    except Exception as error:  # Whatever went wrong, people still need a way out.
        faults.append(f"{what} failed with {type(error).__name__}: {error}")
    return check(plain())


def checked_world(graph: Graph, conditions: Conditions, faults: list[str]) -> World:
    untrusted, plain = partial(world_of, graph, conditions), partial(plain_world, graph, conditions)
    return checked("exclusion", untrusted, plain, partial(confirm_world, graph, conditions), faults)


def _hazards(state: State, observation: Observation, faults: list[str]) -> tuple[Fused, Ledger, set[int]]:
    """The fusion's answer, the ledger that confirms it, and the zones whose advice is all checked again."""
    site, before = state.site, state.conditions
    cover = partial(coverage_of, site=site, policy=state.policy, thresholds=state.thresholds)
    coverages, loud = screen(state.ledger.coverages, observation, cover)
    ledger = enter(state.ledger, coverages, loud, observation, site)

    def check(fused: Fused) -> tuple[Fused, Ledger, set[int]]:
        after = fused.fusion.conditions
        turned = {(place, kind) for kind in HAZARD_KINDS for place in before.of(kind) ^ after.of(kind)}
        flips = {(place, kind, place in after.of(kind)) for place, kind in turned}
        if flips != {(c.place, c.kind, c.active) for c in fused.changes if c.kind in HAZARD_KINDS}:
            raise GateError("the changes are not those of the conditions")
        held = {(place, kind, True) for (_, place, kind), hold in ledger.holds.items() if hold.raised}
        if not observation.actions and any(active for _, _, active in flips - held):
            raise GateError("a place is closed with no cause")
        if fused.standby and (after.fire or after.smoke):
            raise GateError("there is fire or smoke on standby")
        everywhere = state.time_ms is None or fused.standby != state.standby
        altered = set(range(len(site.graphs))) if everywhere else {site.zone_of(place) for place, _ in turned}
        return fused, confirm(ledger, after, state.policy.hold_ms), altered

    setting = Setting(site, state.policy, state.thresholds, coverages, observation.time_ms)
    untrusted = partial(fuse, state.fusion, state.ledger, state.standby, setting, observation, loud)
    plain = partial(fuse_plainly, state.fusion, ledger, state.standby, observation)
    return checked("fusion", untrusted, plain, check, faults)


def _place_people(
    state: State, observation: Observation
) -> tuple[Mapping[str, Position], Mapping[str, int], Mapping[str, Position | None]]:
    """Everyone's position or time of leaving, and where those who moved were before."""
    if not observation.positions:
        return state.positions, state.left_ms, {}
    positions, moves = dict(state.positions), {}
    # Long enough to recognise a position that arrives after its occupant is out, and no longer.
    forget_ms = observation.time_ms - REMEMBER_LEAVING_MS
    left_ms = {name: time_ms for name, time_ms in state.left_ms.items() if time_ms >= forget_ms}
    for position in observation.positions:
        if position.space != OUTDOORS:
            state.site.locate(position.space)
    for name, position in {p.occupant.id: p for p in sorted(observation.positions, key=_recency)}.items():
        old = positions.get(name)
        if position.time_ms < (old.time_ms if old else left_ms.get(name, position.time_ms)):
            continue
        positions[name] = position
        if position.space == OUTDOORS:
            left_ms[name] = positions.pop(name).time_ms
        if position.space != (old.space if old else OUTDOORS) or (old and old.occupant != position.occupant):
            moves[name] = old
    return positions, left_ms, moves


def _recency(position: Position) -> tuple[object, ...]:
    """Of two at one instant, indoors wins: it is the one that keeps the guidance going."""
    who, indoors = position.occupant, position.space != OUTDOORS
    return who.id, position.time_ms, indoors, position.space, who.step_free, who.mobility, who.tracked
