"""The cycle (paper 3.1): a state and an observation in, a new state and an outcome out."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, replace

from safecore.guidance.briefing import Briefing
from safecore.guidance.guide import Memory, guide
from safecore.guidance.rescue import Rescues
from safecore.hazards.exclusion import world_of
from safecore.hazards.fusion import Fused, Fusion, FusionUpdate, thresholds_by_place
from safecore.hazards.operators import apply_in_order
from safecore.hazards.sensing import is_fault, on_and_off, risks
from safecore.model.building import OUTDOORS, Building
from safecore.model.errors import InputError
from safecore.model.graph import Site, compile_site
from safecore.model.observation import Observation, Position, Reading
from safecore.model.outcome import ActionResult, Advice, Conditions, Decision, Outcome, Sign
from safecore.model.parameters import REMEMBER_LEAVING_MS
from safecore.model.policy import DEFAULT_POLICY, Policy, Thresholds
from safecore.plain import guide_plainly
from safecore.proved.gate import World
from safecore.release import release, signs_of


@dataclass(frozen=True, slots=True)
class State:
    """Everything that one run remembers. Make the first with `start`."""

    site: Site = field(repr=False)
    policy: Policy
    thresholds: Mapping[str, Thresholds] = field(repr=False)  # The policy's, by place.
    worlds: tuple[World, ...] = field(repr=False)  # By zone, as is the advice.
    advice: tuple[Advice, ...] = field(repr=False)
    time_ms: int | None = None
    standby: bool = True
    fusion: Fusion = field(default_factory=Fusion, repr=False)
    guidance: Memory = field(default_factory=Memory, repr=False)
    positions: Mapping[str, Position] = field(default_factory=dict, repr=False)  # Of those indoors.
    left_ms: Mapping[str, int] = field(default_factory=dict, repr=False)  # Of those lately outdoors.
    last_id: int = 0
    next_ms: int | None = 0  # The next cycle at which anything can change without input.

    @property
    def conditions(self) -> Conditions:
        return self.fusion.conditions

    @property
    def rescues(self) -> Rescues:
        return self.guidance.rescues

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
    worlds = tuple(world_of(graph, Conditions()) for graph in site.graphs)
    return State(site, policy, thresholds_by_place(site, policy), worlds, (Advice(),) * len(worlds))


def cycle_at(time_ms: int, policy: Policy = DEFAULT_POLICY) -> int:
    """The first cycle at or after an instant.

    >>> cycle_at(17_000), cycle_at(20_000)
    (20000, 20000)
    """
    return -(-time_ms // policy.period_ms) * policy.period_ms


def would_trip(state: State, reading: Reading) -> bool:
    """Whether this reading sets a hazard that is not yet in force, and so should not wait for a cycle."""
    if reading.value is None or is_fault(reading) or reading.sensor.id in state.fusion.isolated:
        return False
    return any(
        risk >= on_and_off(state.thresholds.get(place, state.policy.thresholds), kind)[0]
        and place not in state.conditions.of(kind)
        for kind, risk in risks(reading.sensor.quantity, reading.value)
        for place in map(state.site.place, reading.sensor.places)
    )


def step(state: State, observation: Observation) -> tuple[State, Outcome]:
    """Run one cycle. The state given is left as it was, also when the observation is refused.

    >>> from safecore import Occupant, Sensor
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
    time_ms, site, policy = observation.time_ms, state.site, state.policy
    if state.time_ms is not None and time_ms <= state.time_ms:
        raise InputError(f"the cycle at {time_ms} ms does not come after the one at {state.time_ms} ms")
    due = state.time_ms is None or (state.next_ms is not None and cycle_at(time_ms, policy) >= state.next_ms)
    if not (
        due or observation.readings or observation.positions or observation.actions or observation.sensors
    ):
        idle = Outcome(time_ms, state.standby, state.next_ms, state.rescues.due_ms is not None)
        return replace(state, time_ms=time_ms), idle
    fused, actions = _fuse(state, observation)
    conditions = fused.fusion.conditions
    alarm = bool(conditions.fire or conditions.smoke) or any(r.action.kind == "start" for r in actions)
    standby = state.standby and not alarm
    altered = {site.zone_of(change.place) for change in fused.changes if change.is_hazard}
    worlds = list(state.worlds)
    for zone in altered:
        worlds[zone] = world_of(site.graphs[zone], conditions)
    positions, left_ms, moves = _place_people(state, observation)
    briefing = Briefing(
        site=site, policy=policy, thresholds=state.thresholds, time_ms=time_ms,
        standby=standby, was_standby=state.standby, conditions=conditions, worlds=tuple(worlds),
        fusion=fused.fusion, readings=observation.readings, changes=fused.changes, recounted=fused.recounted,
        positions=positions, moves=moves, advice=state.advice, last_id=state.last_id,
    )  # fmt: skip
    stale = range(len(worlds)) if state.time_ms is None or standby != state.standby else altered
    faults: tuple[str, ...] = ()
    try:
        memory, proposal = guide(state.guidance, briefing)
        advice, signs = release(briefing, proposal, stale)
    except Exception as error:  # Guidance is untrusted, and people still need a way out.
        faults = (f"guidance failed with {type(error).__name__}: {error}",)
        memory, proposal = guide_plainly(state.guidance, briefing, faults[0])
        advice, signs = release(briefing, proposal, stale)
    timers = [timer for timer in (fused.fusion.next_ms, proposal.next_ms) if timer is not None]
    next_ms = cycle_at(min(timers), policy) if timers else None
    outcome = Outcome(
        time_ms, standby, next_ms, rescue_pending=memory.rescues.due_ms is not None,
        changes=fused.changes, health=fused.health, actions=actions,
        decisions=proposal.decisions, signs=signs, rescues=proposal.rescues, threats=proposal.threats,
        evacuated=tuple(name for name in moves if name not in positions), faults=faults + proposal.faults,
    )  # fmt: skip
    after = State(
        site, policy, state.thresholds, briefing.worlds, advice, time_ms, standby,
        fusion=fused.fusion, guidance=memory, positions=positions, left_ms=left_ms,
        last_id=state.last_id + len(proposal.decisions), next_ms=next_ms,
    )  # fmt: skip
    return after, outcome


def _fuse(state: State, observation: Observation) -> tuple[Fused, tuple[ActionResult, ...]]:
    due = state.fusion.next_ms is not None and state.fusion.next_ms <= observation.time_ms
    if not (due or observation.readings or observation.actions or observation.sensors):
        return Fused(state.fusion), ()
    update = FusionUpdate(state.fusion, state.site, state.policy, state.thresholds, observation.time_ms)
    update.declare((*observation.sensors, *(reading.sensor for reading in observation.readings)))
    actions = apply_in_order(update, observation.readings, observation.actions)
    update.notice_silence()
    return update.finish(), actions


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
    for name, position in sorted(_latest(state.site, observation).items()):
        old = positions.get(name)
        if position.time_ms < (old.time_ms if old else left_ms.get(name, position.time_ms)):
            continue
        positions[name] = position
        if position.space == OUTDOORS:
            left_ms[name] = positions.pop(name).time_ms
        if position.space != (old.space if old else OUTDOORS) or (old and old.occupant != position.occupant):
            moves[name] = old
    return positions, left_ms, moves


def _latest(site: Site, observation: Observation) -> dict[str, Position]:
    def recency(position: Position) -> tuple[int, bool, str, tuple[object, ...]]:
        # Of two at one instant, indoors wins: it is the one that keeps the guidance going.
        return position.time_ms, position.space != OUTDOORS, position.space, astuple(position.occupant)

    latest: dict[str, Position] = {}
    for position in observation.positions:
        name = position.occupant.id
        if position.time_ms > observation.time_ms:
            raise InputError(f"a position of occupant {name!r} is later than its cycle")
        if position.space != OUTDOORS:
            site.locate(position.space)
        if name not in latest or recency(position) > recency(latest[name]):
            latest[name] = position
    return latest
