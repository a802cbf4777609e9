"""The loop: hazards change, the core decides, people move."""

from heapq import heapify, heappop
from math import inf
from typing import Protocol

import numpy as np

import safecore
from buildings.progress import Progress, quiet
from safecore import Action, Observation, Outcome, Position
from sim.doubts import doubts
from sim.fire.detectors import detects, installed
from sim.fire.dose import INCAPACITATING
from sim.fire.sensors import Sensors
from sim.fire.truth import Surroundings, truth_of
from sim.movement.automaton import Automaton
from sim.movement.crowd import Crowd
from sim.movement.flow import Flow
from sim.result import Advised, Result, Told, Trace, measure
from sim.scenario.chance import draw_delays, draw_followers, draw_mobility
from sim.scenario.definition import Scenario
from sim.topology import topology_of


class Guide(Protocol):
    """Whatever runs the core, such as an `audit.Recorder`."""

    def step(self, observation: Observation, /) -> Outcome: ...


class Unrecorded:
    """The core alone, for runs that can be made again from their seed."""

    def __init__(self, scenario: Scenario) -> None:
        self.state = safecore.start(topology_of(scenario.building).site, scenario.policy)

    def step(self, observation: Observation, /) -> Outcome:
        self.state, outcome = safecore.step(self.state, observation)
        return outcome


def simulate(scenario: Scenario, guide: Guide | None = None, progress: Progress | None = None) -> Result:
    """Run a scenario to its end. One seed gives one result.

    >>> from safecore import Building, Link, Occupant, Space
    >>> hall = Building("Hall", (Space("hall"),), (Link("door", "hall", "outdoors", length_mm=11_900),))
    >>> simulate(Scenario(hall, (Position(Occupant("Ada"), "hall"),))).max_time_s
    10.0
    """
    scenario.fire.air(progress or quiet)
    if guide is None and scenario.guidance.by != "none":
        guide = Unrecorded(scenario)
    return _Run(scenario, guide).finish(progress or quiet)


class _Run:
    def __init__(self, scenario: Scenario, guide: Guide | None) -> None:
        self.scenario, self.guide, self.air = scenario, guide, scenario.fire.air()
        self.topology = topology = topology_of(scenario.building)
        self.crowd = Crowd(topology, scenario.positions, greedy=scenario.movement == "paper")
        self.sensors = Sensors(scenario, topology)
        self.truth = truth_of(scenario.fire, topology, scenario.tenability)
        self.spans, self.surroundings = self.truth.spans, Surroundings(self.truth, len(topology.ids))
        self.mobility, self.delays = draw_mobility(scenario), draw_delays(scenario)
        self.model = (
            Flow(self.crowd, self.mobility, self.surroundings, scenario.step_s)
            if scenario.movement == "flow"
            else Automaton(self.crowd, self.mobility)
        )
        self.heeding = draw_followers(scenario)
        if scenario.guidance.by == "signs":
            places = topology.parts if scenario.guidance.signs is None else scenario.guidance.signs
            signed = {
                space for place in places for space in topology.parts.get(place) or [topology.locate(place)]
            }
            self.crowd.put_up_signs(signed, self.heeding)
        people = len(scenario.positions)
        self.number = {position.occupant.id: who for who, position in enumerate(scenario.positions)}
        self.started_s, self.collapsed_s = np.full(people, inf), np.full(people, inf)
        self.doses = np.zeros((2, people))
        self.starts = self._cues()
        cued_s, call_s = min(self.starts, default=(inf, 0))[0], scenario.pre_movement.call_s
        self.called_s = inf if call_s is None else cued_s + call_s
        self.reported = np.full(people, -1)
        self.told = Told([[] for _ in range(people)])
        self.outcome: Outcome | None = None
        self.known: set[tuple[str, str]] = set()  # The hazards that the core has announced.

    def _cues(self) -> list[tuple[float, int]]:
        """When each person who is awake notices the fire in the space where they begin."""
        if not self.scenario.pre_movement.awake:
            return []
        noticed_s = dict(self.truth.noticed_s)
        for span in self.spans:
            if span.kind != "blocked":
                noticed_s[span.place] = min(span.start_s, noticed_s.get(span.place, inf))
        return sorted(
            (noticed_s[place], who)
            for name, who in self.number.items()
            if (place := self.topology.places[self.crowd.space[who]]) in noticed_s
            and name not in self.scenario.asleep
        )

    def finish(self, progress: Progress) -> Result:
        scenario, crowd, people = self.scenario, self.crowd, len(self.scenario.positions)
        period_ms, step_ms = scenario.policy.period_ms, round(self.model.step_s * 1000)
        end_ms = round(min(scenario.duration_s, scenario.fire.end_s) * 1000)
        changes = sorted({round(s * 1000) for h in self.spans for s in (h.start_s, h.end_s) if s < inf})
        quiet_ms = self._quiet_ms(changes, end_ms)
        if not scenario.alarm_follows_detection:
            self._raise_alarm(0.0)
        now_ms = 0
        while True:
            stirred = set(self._collapse(now_ms / 1000))
            if changes and changes[0] == now_ms:
                stirred.update(self._change_hazards(changes.pop(0) / 1000))
            if now_ms % period_ms == 0:
                if scenario.advice != "once" or not now_ms or self.told.alarm_s is None:
                    stirred.update(self._cycle(now_ms))
                progress("Evacuating", people - crowd.inside, people)
                if not crowd.inside or (now_ms >= quiet_ms and not stirred and self._settled()):
                    break
            if now_ms >= end_ms:
                break
            if stirred:
                moving = [who for who in sorted(stirred) if crowd.space[who] and self.started_s[who] < inf]
                self.model.reconsider(moving, now_ms / 1000)
            next_ms = min(
                now_ms + step_ms - now_ms % step_ms,
                now_ms + period_ms - now_ms % period_ms,
                end_ms,
                *changes[:1],
            )
            self._advance(now_ms / 1000, next_ms / 1000)
            now_ms = next_ms
        trace = Trace.of(
            crowd,
            self.started_s,
            mobility=self.mobility,
            doses=self.doses,
            collapsed_s=self.collapsed_s,
            spans=self.spans,
            end_s=now_ms / 1000,
            allowed_s=end_ms / 1000,
        )
        return measure(scenario, trace, self.told, self._notes(trace))

    def _quiet_ms(self, changes: list[int], end_ms: int) -> int:
        """After this the air stays as it is, and no news of it is still on its way to the core."""
        if self.air:
            return end_ms
        fire, policy = self.scenario.fire, self.scenario.policy
        inputs = (fire.logged, fire.probed, fire.scripted, fire.resets)
        last_ms = max([0, *changes[-1:], *(each[-1].time_ms for each in inputs if each)])
        clearing_ms = policy.hold_ms if fire.logged else 0
        return last_ms + clearing_ms + round(self.scenario.sensing.delay_s * 1000) + policy.period_ms

    def _notes(self, trace: Trace) -> tuple[str, ...]:
        fire, end_s = self.scenario.fire, trace.end_s
        notes = [*fire.notes, *(self.air.notes if self.air else ()), *installed(fire, self.topology).notes]
        if unknown := len(fire.unmeasured(self.scenario.building)):
            notes.append(
                f"The fire's data leaves out {unknown:,} of the spaces, which are taken to stay clear."
            )
        if self.told.alarm_s is None:
            notes.append("No sensor detected the fire, so no alarm was raised.")
        if end_s >= fire.end_s and not self._settled():
            notes.append(
                f"The modelled fire ends at {end_s:,.0f} s, and the run with it, before all had moved."
            )
        last_out_s = None if self.crowd.inside else trace.enter_s.max().item()
        return (*notes, *doubts(self.scenario, last_out_s))

    def _advance(self, start_s: float, end_s: float) -> None:
        while self.starts and self.starts[0][0] < end_s:
            time_s, who = heappop(self.starts)
            if self.started_s[who] == inf:
                self.started_s[who] = time_s
                self.model.set_off(who, time_s)
        if (air := self.surroundings.at(start_s)) is not None:
            self.doses += air[1:, self.crowd.spaces] * ((end_s - start_s) * (self.collapsed_s == inf))
        self.model.advance(start_s, end_s)

    def _collapse(self, time_s: float) -> list[int]:
        """Return those who have just been incapacitated. They stay where they are."""
        if not len(self.truth.times_s) or self.doses.max() < INCAPACITATING:
            return []
        overcome = (self.doses.max(axis=0) >= INCAPACITATING) & (self.crowd.spaces > 0)
        people: list[int] = np.flatnonzero(overcome & (self.collapsed_s == inf)).tolist()
        self.collapsed_s[people] = time_s
        for who in people:
            self.crowd.collapse(who)
        return people

    def _settled(self) -> bool:
        owed = self.scenario.advice != "once" and self.outcome is not None and self.outcome.rescue_pending
        calling = self.told.alarm_s is None and self.called_s < inf
        waiting = any(self.started_s[who] == inf for _, who in self.starts)
        return not owed and not calling and not waiting and self.model.at_rest

    def _raise_alarm(self, time_s: float) -> None:
        self.told.alarm_s = time_s
        self.starts += [(time_s + delay, who) for who, delay in enumerate(self.delays.tolist())]
        heapify(self.starts)

    def _change_hazards(self, time_s: float) -> list[int]:
        """Return the people who can see the change, or who may have been waiting for it."""
        crowd, tail = self.crowd, self.topology.tail
        before, danger_before = crowd.closed, np.array(crowd.danger)
        crowd.set_hazards(span for span in self.spans if span.start_s <= time_s < span.end_s)
        danger = np.array(crowd.danger)
        in_sight = danger != danger_before
        in_sight[
            [tail[arc] for span in self.spans if span.start_s == time_s for arc in self._arcs(span.place)]
        ] = True
        if before - crowd.closed or (danger < danger_before).any():
            in_sight[:] = True
        people: list[int] = np.flatnonzero(in_sight[crowd.spaces]).tolist()
        return people

    def _arcs(self, place: str) -> list[int]:
        return self.topology.arcs_of.get(place) or self.topology.entering(place)

    def _observe(self, time_ms: int) -> Observation:
        spaces, positions, told = self.crowd.spaces, self.scenario.positions, self.told
        readings = self.sensors.read(time_ms)
        if told.detected_s is None and any(map(detects, readings)):
            told.detected_s = time_ms / 1000
        by_hand = not time_ms and told.alarm_s is not None
        if told.alarm_s is None and (told.detected_s is not None or time_ms >= self.called_s * 1000):
            by_hand = told.detected_s is None
            self._raise_alarm(time_ms / 1000)
        # Only personal guidance knows where people are.
        moved = np.flatnonzero(spaces != self.reported).tolist() * (self.scenario.guidance.by == "personal")
        self.reported = spaces.copy()
        start = (Action(time_ms, "start", "", "simulator", "the alarm is raised"),) if by_hand else ()
        return Observation(
            time_ms,
            (*readings, *self.sensors.count(time_ms, spaces)),
            tuple(
                Position(positions[who].occupant, self.topology.ids[self.crowd.space[who]], time_ms)
                for who in moved
            ),
            (*self.sensors.resets(time_ms), *start),
            () if time_ms else self.sensors.all,
        )

    def _cycle(self, time_ms: int) -> list[int]:
        """Return the people who were given a new way."""
        if self.guide is None and self.told.alarm_s is not None and self.told.detected_s is not None:
            return []
        observation = self._observe(time_ms)
        if self.guide is None or (time_ms and self.scenario.advice == "once"):
            return []
        if self.outcome and not (observation.readings or observation.positions or observation.actions):
            next_ms = self.outcome.next_ms
            if next_ms is None or time_ms < next_ms:
                return []
        self.outcome = outcome = self.guide.step(observation)
        for change in outcome.changes:
            if change.is_hazard:
                (self.known.add if change.active else self.known.discard)((change.place, change.kind))
        heeded = self.scenario.advice == "all" or not time_ms
        if self.scenario.guidance.by == "signs" and heeded and outcome.signs:
            for sign in outcome.signs:
                self.crowd.show(sign)
            return list(range(len(self.heeding)))
        return self._pass_on(outcome, heeded)

    def _pass_on(self, outcome: Outcome, heeded: bool) -> list[int]:
        topology, told, turned = self.topology, self.told, []
        hazardous = {
            topology.ids[space] for place, _ in self.known for space in topology.parts.get(place, ())
        }
        hazardous.update(place for place, _ in self.known)
        told.decisions += len(outcome.decisions)
        for decision in outcome.decisions:
            plan, who = decision.plan, self.number[decision.plan.occupant.id]
            if hazardous and not hazardous.isdisjoint(plan.path + plan.links):
                told.unsafe_routes += 1
            if not told.advised[who] or told.advised[who][-1].exit != plan.exit:
                told.advised[who].append(Advised(outcome.time_ms / 1000, plan.exit))
            if heeded and self.heeding[who]:
                self.crowd.advise(who, plan)
                turned.append(who)
        return turned
