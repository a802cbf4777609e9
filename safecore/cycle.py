"""The cycle (paper 3.1): a state and an observation in, a new state and an outcome out."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field

from safecore.guidance.rescue import Rescues, step_rescues
from safecore.guidance.zone import Issued, Moment, News, Zone, sign_at, step_zone
from safecore.hazards.exclusion import world_of
from safecore.hazards.fusion import Fused, Fusion, FusionUpdate, thresholds_by_place
from safecore.hazards.operators import apply_in_order
from safecore.hazards.sensing import is_fault, on_and_off, risks
from safecore.model.building import OUTDOORS, Building
from safecore.model.errors import InputError
from safecore.model.graph import Site, compile_site
from safecore.model.observation import Observation, Position, Reading
from safecore.model.outcome import ActionResult, Conditions, Decision, Outcome, Sign
from safecore.model.parameters import REMEMBER_LEAVING_MS
from safecore.model.policy import DEFAULT_POLICY, Policy, Thresholds


@dataclass(frozen=True, slots=True)
class State:
    """Everything that one run remembers. Make the first with `start`."""

    site: Site = field(repr=False)
    policy: Policy
    thresholds: Mapping[str, Thresholds] = field(repr=False)  # The policy's, by place.
    zones: tuple[Zone, ...] = field(repr=False)
    time_ms: int | None = None
    standby: bool = True
    fusion: Fusion = field(default_factory=Fusion, repr=False)
    positions: Mapping[str, Position] = field(default_factory=dict, repr=False)  # Of those indoors.
    rescues: Rescues = field(default_factory=Rescues, repr=False)
    last_id: int = 0
    left_ms: Mapping[str, int] = field(default_factory=dict, repr=False)  # Of those lately outdoors.

    @property
    def conditions(self) -> Conditions:
        return self.fusion.conditions

    def standing(self) -> dict[str, Decision]:
        """The decision in force for each occupant who is indoors."""
        return dict(sorted(pair for zone in self.zones for pair in zone.standing.items()))

    def signs(self) -> tuple[Sign, ...]:
        """The sign in force in every space."""
        return tuple(
            sign_at(graph, space, arc)
            for graph, zone in zip(self.site.graphs, self.zones, strict=True)
            for space, arc in enumerate(zone.sign_arcs)
            if space
        )


def start(building: Building | Site, policy: Policy = DEFAULT_POLICY) -> State:
    """The state before the first cycle: no sensor, no occupant and no hazard is known."""
    site = compile_site(building)
    zones = tuple(Zone(world_of(graph, Conditions())) for graph in site.graphs)
    return State(site, policy, thresholds_by_place(site, policy), zones)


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
    fused, actions = _fuse(state, observation)
    fusion = fused.fusion
    alarm = bool(fusion.conditions.fire or fusion.conditions.smoke) or any(
        r.action.kind == "start" for r in actions
    )
    standby = state.standby and not alarm

    news: defaultdict[int, News] = defaultdict(News)
    if state.time_ms is None or standby != state.standby:
        news.update((zone, News("alarm" if alarm else "first")) for zone in range(len(state.zones)))
    for change in fused.changes:
        news[site.zone_of(change.place)].changes.append(change)
    for place in fused.recounted:
        news[site.zone_of(place)].counts[place] = fusion.headcount(place)
    positions, left_ms, moved = _place_people(state, observation, news)

    zones, issued = state.zones, Issued(state.last_id)
    if news:
        moment, changing = Moment(time_ms, standby, policy, fusion.conditions), list(zones)
        for zone in sorted(news):
            changing[zone] = step_zone(zones[zone], site.graphs[zone], news[zone], moment, issued)
        zones = tuple(changing)

    def whereabouts(name: str) -> tuple[Position, Decision] | None:
        position = positions.get(name)
        return (position, zones[site.locate(position.space)[0]].standing[name]) if position else None

    concerned = [name for name in moved if name in state.rescues.since_ms] + [
        plan.occupant.id
        for plan in (decision.plan for decision in issued.decisions)
        if plan.cut_off or plan.occupant.id in state.rescues.since_ms
    ]
    rescues, notices = step_rescues(state.rescues, time_ms, policy.period_ms, concerned, whereabouts)
    timers = [timer for timer in (fusion.next_ms, rescues.due_ms) if timer is not None]
    outcome = Outcome(
        time_ms,
        standby,
        next_ms=cycle_at(min(timers), policy) if timers else None,
        rescue_pending=rescues.due_ms is not None,
        changes=fused.changes,
        health=fused.health,
        actions=actions,
        decisions=tuple(issued.decisions),
        signs=tuple(issued.signs),
        rescues=notices,
        evacuated=tuple(name for name in moved if name not in positions),
        faults=tuple(issued.faults),
    )
    after = State(
        site,
        policy,
        state.thresholds,
        zones,
        time_ms,
        standby,
        fusion,
        positions,
        rescues,
        issued.last_id,
        left_ms,
    )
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
    state: State, observation: Observation, news: defaultdict[int, News]
) -> tuple[Mapping[str, Position], Mapping[str, int], list[str]]:
    """Everyone's position or time of leaving, and who moved. Each move becomes news to its zones."""
    if not observation.positions:
        return state.positions, state.left_ms, []
    positions, moved = dict(state.positions), []
    # Long enough to recognise a position that arrives after its occupant is out, and no longer.
    forget_ms = observation.time_ms - REMEMBER_LEAVING_MS
    left_ms = {name: time_ms for name, time_ms in state.left_ms.items() if time_ms >= forget_ms}
    for name, position in sorted(_latest(state.site, observation).items()):
        old = positions.get(name)
        if position.time_ms < (old.time_ms if old else left_ms.get(name, position.time_ms)):
            continue
        old_zone = state.site.locate(old.space)[0] if old else None
        if position.space == OUTDOORS:
            left_ms[name] = position.time_ms
            if old_zone is not None:
                del positions[name]
                news[old_zone].left.append(name)
                news[old_zone].evacuated.append(name)
                moved.append(name)
            continue
        positions[name] = position
        if old and old.space == position.space and old.occupant == position.occupant:
            continue
        zone, space = state.site.locate(position.space)
        if old_zone is not None and old_zone != zone:
            news[old_zone].left.append(name)
        news[zone].seen.append((position.occupant, space))
        moved.append(name)
    return positions, left_ms, moved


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
