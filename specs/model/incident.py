"""A whole incident, played through the real `step`, with chosen claims checked after every cycle."""

from collections.abc import Callable, Collection
from dataclasses import replace
from random import Random
from typing import Final, TypeVar

from safecore import (
    DEFAULT_POLICY,
    MICRO,
    OUTDOORS,
    Action,
    Conditions,
    Observation,
    Occupant,
    Outcome,
    Position,
    Reading,
    Sensor,
    Sign,
    State,
    dump_state,
    load_state,
    start,
    step,
    untracked_positions,
    would_trip,
)
from safecore.model.observation import ActionKind
from specs.model.counterexample import require, same, showing
from specs.model.generate import (
    CALM,
    RAISED,
    any_building,
    any_policy,
    any_sensors,
    rarely,
    with_long_corridor,
)
from specs.model.kinds import check_least_exposure, check_steady, directions
from specs.model.lying import check_no_early_opening
from specs.model.promise import Promise
from specs.model.rules import Rules
from specs.model.sensors import SensorModel

Item = TypeVar("Item")

CLAIMS: Final = (
    *("conditions", "standing_routes", "signs", "rescue_notices", "idle_cycles"),
    *("advice_leads_outdoors", "input_order", "no_fallback", "early_opening"),
    *("steady_advice", "least_exposure"),
)
_ACTIONS: Final[tuple[ActionKind, ...]] = (
    "close",
    "reopen",
    "reset",
    "isolate",
    "isolate",
    "restore",
    "start",
    "stand_down",
)


class Incident:
    def __init__(self, dice: Random, claims: Collection[str] = CLAIMS) -> None:
        self.claims = claims
        self.building = any_building(dice)
        if list(claims) == ["least_exposure"]:
            self.building = with_long_corridor(dice, self.building)
        self.policy = any_policy(dice, self.building)
        if list(claims) == ["steady_advice"]:
            self.policy = DEFAULT_POLICY
        if "advice_leads_outdoors" in claims and (len(claims) == 1 or rarely(dice, 3)):
            self.policy = DEFAULT_POLICY
        self.sensors = any_sensors(dice, self.building)
        self.values: dict[Sensor, int | None] = {sensor: CALM[sensor.quantity][0] for sensor in self.sensors}
        self.history: list[Observation] = []
        self.outcomes: list[Outcome] = []
        self.people: dict[str, Position] = {}
        self._signs: dict[str, Sign] = {}
        self._cut_off_since_ms: dict[str, int] = {}
        self._shuffler = Random(dice.randint(0, 99))
        spaces, links = self._shuffled(self.building.spaces), self._shuffled(self.building.links)
        with showing(self.building, self.policy, ()):
            self.state = self._lazy = start(self.building, self.policy)
            self._mirror = start(replace(self.building, spaces=spaces, links=links), self.policy)
        self.model = SensorModel(self.state.site, self.policy)
        self.promise = Promise(self.state.site, self.policy)
        self.promised: set[tuple[str, str]] = set()
        self.rules = Rules(self.building, ())
        people = [self._someone(dice, number, 0) for number in range(dice.randint(0, 6))]
        people += untracked_positions(self.building) if not people or rarely(dice, 3) else ()
        self._cycle(Observation(0, positions=tuple(people), sensors=self.sensors[: dice.randint(0, 8)]))

    # What can happen.

    def fire_spreads(self, dice: Random) -> None:
        sensor = dice.choice(self.sensors)
        self.values[sensor] = dice.choice(RAISED[sensor.quantity])
        self._report(dice, [sensor])

    def fire_dies_down(self, dice: Random) -> None:
        for sensor in self.sensors if rarely(dice, 2) else [dice.choice(self.sensors)]:
            self.values[sensor] = dice.choice(CALM[sensor.quantity])
        for _ in range(dice.randint(1, 3)):
            self._report(dice, self.sensors)

    def sensor_fails(self, dice: Random) -> None:
        sensor = dice.choice(self.sensors)
        self.values[sensor] = dice.choice((None, -(10**12)))
        self._report(dice, [sensor])

    def sensor_burns_out(self, dice: Random) -> None:
        """It reads far beyond its threshold, and then at once as if all were well."""
        sensor = dice.choice(self.sensors)
        for value in (*[RAISED[sensor.quantity][-1]] * dice.randint(1, 2), *[CALM[sensor.quantity][0]] * 3):
            self.values[sensor] = value
            self._report(dice, [sensor])

    def panel_reports(self, dice: Random) -> None:
        sensor, now = dice.choice(self.sensors), self._next_ms()
        pre_alarm = Reading(now, sensor, CALM[sensor.quantity][0], state="pre_alarm")
        self._cycle(
            Observation(now, (dice.choice((pre_alarm, Reading(now, sensor, None, state="disabled"))),))
        )

    def input_swings(self, dice: Random) -> None:
        """A new contact chatters, an alarm fails on and off, or two headcounts rise and fall in turn."""
        quantity, high = dice.choice((("blocked", MICRO), ("smoke_alarm", None), ("headcount", 90 * MICRO)))
        places = [dice.choice(list(self.rules.spaces)) for _ in range(2 if quantity == "headcount" else 1)]
        sensors = [Sensor(f"W{len(self.history)}-{n}", quantity, (place,)) for n, place in enumerate(places)]
        advice = []
        for turn in range(10):
            now = self._next_ms()
            readings = (Reading(now, s, high if (turn + n) % 2 else 0) for n, s in enumerate(sensors))
            self._cycle(Observation(now, tuple(readings)))
            advice.append(directions(self.state))
        can_tell = self.policy.steady and self.policy.hold_ms > self.policy.period_ms
        if "steady_advice" in self.claims and can_tell:
            with showing(self.building, self.policy, self.history):
                check_steady(advice[3:])

    def part_burns(self, dice: Random) -> None:
        """Each part of a whole gets a sensor of its own, and one of them is in the flames."""
        parts = [name for name, space in self.rules.spaces.items() if space.whole != name]
        if not parts:
            return
        whole = self.rules.spaces[parts[0]].whole
        parts = [name for name, space in self.rules.spaces.items() if space.whole == whole]
        now, hot, was_clear = self._next_ms(), dice.choice(parts), whole not in self.rules.hazards
        sensors = [Sensor(f"T{len(self.history)}-{part}", "temperature", (part,)) for part in parts]
        readings = (Reading(now, s, (600 if s.places == (hot,) else 20) * MICRO) for s in sensors)
        caught = Position(Occupant("caught"), dice.choice(parts), now)
        self._cycle(Observation(now, tuple(readings), (caught,)))
        unread = not any(whole in self.model.meanings.places(sensor) for sensor in self.sensors)
        if "least_exposure" in self.claims and self.policy.foresight and was_clear and unread:
            with showing(self.building, self.policy, self.history):
                check_least_exposure(self.state, self.rules, hot)

    def sensor_babbles(self, dice: Random) -> None:
        """Spikes between cycles, and readings that are late, repeated or out of order."""
        sensor, now = dice.choice(self.sensors), self._next_ms()
        values = (*CALM[sensor.quantity], *CALM[sensor.quantity], *RAISED[sensor.quantity], None)
        readings = (
            Reading(
                now - dice.choice((0, 1, 2_500, 5_000, 30_000)),
                sensor,
                dice.choice(values),
                "",
                rarely(dice, 4),
            )
            for _ in range(dice.randint(1, 3))
        )
        self._cycle(Observation(now, tuple(readings)))

    def people_follow_advice(self, dice: Random) -> None:
        self._cycle(
            Observation(self._next_ms(), positions=self._followers(self.state, self._next_ms(), dice))
        )

    def people_stray(self, dice: Random) -> None:
        now = self._next_ms()
        seen = (self._someone(dice, dice.randint(0, 6), now) for _ in range(dice.randint(1, 3)))
        self._cycle(Observation(now, positions=tuple({p.occupant.id: p for p in seen}.values())))

    def operator_acts(self, dice: Random) -> None:
        now, sensor, actions = self._next_ms(), dice.choice(self.sensors), []
        for kind in (dice.choice(_ACTIONS) for _ in range(dice.randint(1, 2))):
            target = sensor.id if kind in ("isolate", "restore") else sensor.places[0]
            if kind in ("start", "stand_down") or (kind == "reset" and rarely(dice, 2)):
                target = ""
            actions.append(Action(now - dice.choice((0, 2_500)), kind, target, "operator", "a test"))
        value = dice.choice((*CALM[sensor.quantity], *RAISED[sensor.quantity]))
        readings = (Reading(now - dice.choice((0, 2_500, 4_000)), sensor, value),) if rarely(dice, 3) else ()
        self._cycle(Observation(now, readings, actions=tuple(actions)))

    def time_passes(self, dice: Random) -> None:
        for _ in range(dice.randint(1, 5)):
            self._cycle(Observation(self._next_ms()))

    def finish(self) -> None:
        if "advice_leads_outdoors" in self.claims and self.policy == DEFAULT_POLICY:
            with showing(self.building, self.policy, self.history):
                self._walk_out()

    def _next_ms(self) -> int:
        return self.history[-1].time_ms + self.policy.period_ms

    def _shuffled(self, items: tuple[Item, ...]) -> tuple[Item, ...]:
        return tuple(self._shuffler.sample(items, len(items)))

    def _someone(self, dice: Random, number: int, time_ms: int) -> Position:
        space = dice.choice([*self.rules.spaces, OUTDOORS])
        return Position(Occupant(f"P{number}", step_free=rarely(dice, 4)), space, time_ms)

    def _report(self, dice: Random, sensors: Collection[Sensor]) -> None:
        now = self._next_ms()
        read_ms = now - dice.choice((0, 0, 2_500))
        self._cycle(Observation(now, tuple(Reading(read_ms, s, self.values[s]) for s in sensors)))

    def _followers(self, state: State, time_ms: int, dice: Random) -> tuple[Position, ...]:
        """Most of the tracked people, each one link further along their standing way."""
        moved = []
        for name, decision in state.standing().items():
            plan, here = decision.plan, state.positions[name].space
            if plan.occupant.tracked and plan.released and not rarely(dice, 5):
                walk = plan.graph.spaces_along(plan.released.position, plan.released.arcs)
                require(here in walk, f"{name} is in {here!r}, which is not on their standing way")
                moved += [
                    Position(plan.occupant, there, time_ms) for there in walk[walk.index(here) + 1 :][:1]
                ]
        return tuple(moved)

    def _cycle(self, observation: Observation) -> None:
        self.history.append(observation)
        with showing(self.building, self.policy, self.history):
            before = self.state
            self.state, outcome = step(before, observation)
            self.outcomes.append(outcome)
            self.people |= {position.occupant.id: position for position in observation.positions}
            self.people = {name: p for name, p in self.people.items() if p.space != OUTDOORS}
            was_healthy = self.model.health()
            trips = [self.model.trips(reading) for reading in observation.readings]
            self.model.cycle(observation, outcome.actions)
            self.promised = self.promise.cycle(observation, self.state.conditions)
            self.rules = Rules(self.building, {place for place, _ in self.model.hazards} | self.model.closed)
            checks: dict[str, Callable[[], None]] = {
                "conditions": lambda: self._check_conditions(before, outcome, was_healthy, trips),
                "standing_routes": self._check_standing_routes,
                "signs": lambda: self._check_signs(outcome),
                "rescue_notices": lambda: self._check_rescue_notices(outcome),
                "idle_cycles": lambda: self._check_idle_cycles(observation, outcome),
                "input_order": lambda: self._check_input_order(observation, outcome),
                "early_opening": lambda: check_no_early_opening(self.state, self.promised, self._shuffler),
                "no_fallback": lambda: self._check_no_fallback(outcome),
            }
            for claim in filter(checks.__contains__, self.claims):
                checks[claim]()

    # What must hold.

    def _check_conditions(
        self, before: State, outcome: Outcome, was: dict[str, str], trips: list[bool]
    ) -> None:
        expected, now = self.model.conditions(), self.state.conditions
        for kind in ("fire", "smoke", "blocked", "closed", "warning", "unknown", "monitored"):
            same(f"the {kind} places", sorted(getattr(now, kind)), sorted(getattr(expected, kind)))
        same(
            "the changes",
            {(c.place, c.kind, c.active) for c in outcome.changes},
            _changes(before.conditions, now),
        )
        health = {(name, new) for name, new in self.model.health().items() if new != was.get(name, "ok")}
        same("the changes of health", {(change.sensor, change.health) for change in outcome.health}, health)
        same("which readings trip", [would_trip(before, r) for r in self.history[-1].readings], trips)
        detections = [(detection.reading, detection.isolated) for detection in outcome.detections]
        same("the detections", sorted(map(repr, detections)), sorted(map(repr, self.model.detections)))
        self._check_standby(before, outcome)

    def _check_standby(self, before: State, outcome: Outcome) -> None:
        burning = any(kind != "blocked" for _, kind in self.model.hazards)
        standby = before.standby and not burning and all(isolated for _, isolated in self.model.detections)
        for action in (result.action for result in outcome.actions if result.refusal is None):
            if action.kind == "stand_down":
                detecting = self.model.detecting.keys() - self.model.isolated
                require(
                    not (burning or detecting), "the building was stood down while a sensor showed a fire"
                )
            standby = {"start": False, "stand_down": True}.get(action.kind, standby)
        same("standby", outcome.standby, standby)

    def _check_standing_routes(self) -> None:
        standing = self.state.standing()
        self.rules.check_advice(self.state, self.people)
        for decision in standing.values():
            self.rules.check_choice(decision.plan)
        issued = {d.plan.occupant.id: d for outcome in self.outcomes for d in outcome.decisions}
        require(standing.items() <= issued.items(), "a standing decision is not the last that was issued")

    def _check_signs(self, outcome: Outcome) -> None:
        self._signs |= {sign.space: sign for sign in outcome.signs}
        same("the signs published so far", set(self._signs.values()), set(self.state.signs()))
        self.rules.check_signs(self._signs.values())

    def _check_rescue_notices(self, outcome: Outcome) -> None:
        now, period_ms = outcome.time_ms, self.policy.period_ms
        self._cut_off_since_ms = {
            name: self._cut_off_since_ms.get(name, now)
            for name, position in self.people.items()
            if not outcome.standby and not self.rules.can_get_out(position.space, position.occupant.step_free)
        }
        waited_ms = {name: now - since_ms for name, since_ms in self._cut_off_since_ms.items()}
        for notice in outcome.rescues:
            name = notice.occupant.id
            require(waited_ms.get(name, 0) >= period_ms, f"the notice for {name} is early or needless")
            facts = (waited_ms[name], now - self.people[name].time_ms)
            same(f"the durations for {name}", (notice.duration_ms, notice.position_age_ms), facts)
        latest = {n.occupant.id: (o.time_ms, n.position) for o in self.outcomes for n in o.rescues}
        for name in (name for name, time_ms in waited_ms.items() if time_ms >= period_ms):
            given_ms, position = latest.get(name, (-1, ""))
            require(given_ms > self._cut_off_since_ms[name], f"the rescue notice for {name} is overdue")
            same(f"the position in the last notice for {name}", position, self.people[name].space)
        same("whether a notice is pending", outcome.rescue_pending, 0 in waited_ms.values())

    def _check_idle_cycles(self, observation: Observation, outcome: Outcome) -> None:
        if len(self.outcomes) > 1 and observation == Observation(observation.time_ms):
            last = self.outcomes[-2]
            if last.next_ms is None or observation.time_ms < last.next_ms:
                quiet = Outcome(observation.time_ms, last.standby, last.next_ms, last.rescue_pending)
                same("a cycle that was said to be idle", outcome, quiet)
                return
        self._lazy, skipping = step(self._lazy, observation)
        same("the outcome after skipping idle cycles", skipping, outcome)
        require(self._lazy == self.state, "skipping idle cycles left a different state")

    def _check_input_order(self, given: Observation, outcome: Outcome) -> None:
        shuffle = self._shuffled
        parts = (
            shuffle(given.readings),
            shuffle(given.positions),
            shuffle(given.actions),
            shuffle(given.sensors),
        )
        self._mirror, mirrored = step(self._mirror, Observation(given.time_ms, *parts))
        same("the outcome with the input in another order", mirrored, outcome)
        if len(self.history) % 4 == 0:
            text = dump_state(self._mirror)
            require(text == dump_state(self.state), "the order of the input changed the saved state")
            self._mirror = load_state(self._mirror.site, self.policy, text)

    def _check_no_fallback(self, outcome: Outcome) -> None:
        same("the faults", [*outcome.faults, *filter(None, (d.plan.fault for d in outcome.decisions))], [])

    def _walk_out(self) -> None:
        """With no more readings no hazard can change, so everyone who can must get out by the advice."""
        state, tracked = self.state, {n: p for n, p in self.people.items() if p.occupant.tracked}
        able = {n for n, p in tracked.items() if self.rules.can_get_out(p.space, p.occupant.step_free)}
        links_walked = dict.fromkeys(tracked, 0)
        while able & state.positions.keys():
            moved = self._followers(state, self._next_ms(), self._shuffler)
            self.history.append(Observation(self._next_ms(), positions=moved))
            state, _ = step(state, self.history[-1])
            for name in able & state.positions.keys():
                require(state.standing()[name].plan.route, f"{name} followed the advice and has no route")
            for name in (position.occupant.id for position in moved):
                links_walked[name] += 1
                require(
                    links_walked[name] <= 3 * len(self.rules.spaces), f"{name} is kept walking in circles"
                )


EVENTS: Final = (
    *(Incident.fire_spreads, Incident.fire_dies_down, Incident.sensor_fails, Incident.sensor_babbles),
    *(Incident.people_follow_advice, Incident.people_stray, Incident.operator_acts, Incident.time_passes),
    *(Incident.sensor_burns_out, Incident.panel_reports, Incident.input_swings, Incident.part_burns),
)


def play(dice: Random, claims: Collection[str] = CLAIMS, events: int = 20) -> Incident:
    incident = Incident(dice, claims)
    for _ in range(events):
        dice.choice((Incident.fire_spreads, *EVENTS[:8], *EVENTS))(incident, dice)
    incident.finish()
    return incident


def _changes(before: Conditions, after: Conditions) -> set[tuple[str, str, bool]]:
    return {
        (place, kind, place in after.of(kind))
        for kind in ("fire", "smoke", "blocked", "closed", "warning", "unknown", "reopened")
        for place in before.of(kind) ^ after.of(kind)
    }
