"""The loop: hazards change, the core decides, people move."""

from heapq import heapify, heappop, heappush
from math import inf
from typing import Protocol

import numpy as np

import safecore
from buildings.progress import Progress
from safecore import Action, Observation, Outcome, Position
from sim.fire.sensors import Sensors, Visibility
from sim.fire.truth import hazard_spans
from sim.layout import layout_of
from sim.movement.automaton import Automaton
from sim.movement.crowd import Crowd
from sim.movement.flow import Flow
from sim.result import Advised, Result, Trace, measure
from sim.scenario.chance import draw_delays, draw_mobility
from sim.scenario.definition import Scenario


class Guide(Protocol):
    """Whatever runs the core, such as an `audit.Recorder`."""

    def step(self, observation: Observation, /) -> Outcome: ...


class Unrecorded:
    """The core alone, for runs that can be made again from their seed."""

    def __init__(self, scenario: Scenario) -> None:
        self.state = safecore.start(layout_of(scenario.building).site, scenario.policy)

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
    return _Run(scenario, guide or Unrecorded(scenario)).finish(progress)


class _Run:
    def __init__(self, scenario: Scenario, guide: Guide) -> None:
        self.scenario, self.guide = scenario, guide
        self.layout = layout = layout_of(scenario.building)
        self.crowd = Crowd(layout, scenario.positions)
        self.sensors = Sensors(scenario, layout)
        self.spans = hazard_spans(scenario.fire, layout, scenario.policy)
        self.mobility, self.delays = draw_mobility(scenario), draw_delays(scenario)
        self.model = (
            Flow(self.crowd, self.mobility, Visibility(scenario, layout), scenario.step_s)
            if scenario.movement == "flow"
            else Automaton(self.crowd, self.mobility)
        )
        people = len(scenario.positions)
        self.number = {position.occupant.id: who for who, position in enumerate(scenario.positions)}
        self.started_s = np.full(people, inf)
        self.starts: list[tuple[float, int]] = []
        self.reported = np.full(people, -1)
        self.advised: list[list[Advised]] = [[] for _ in range(people)]
        self.outcome: Outcome | None = None
        self.detected_s: float | None = None
        self.known: set[tuple[str, str]] = set()  # The hazards that the core has announced.
        self.decisions = self.unsafe_routes = 0

    def finish(self, progress: Progress | None) -> Result:
        scenario, crowd, people = self.scenario, self.crowd, len(self.scenario.positions)
        period_ms, step_ms = scenario.policy.period_ms, round(self.model.step_s * 1000)
        end_ms = round(scenario.duration_s * 1000)
        changes = sorted({round(s * 1000) for h in self.spans for s in (h.start_s, h.end_s) if s < inf})
        # After this, no news of a hazard is still on its way to the core.
        quiet_ms = max(changes, default=0) + round(scenario.sensing.delay_s * 1000) + period_ms
        if scenario.pre_movement.after == "start":
            self._raise_alarm(0.0)
        now_ms = 0
        while True:
            stirred: set[int] = set()
            if changes and changes[0] == now_ms:
                stirred.update(self._change_hazards(changes.pop(0) / 1000))
            if now_ms % period_ms == 0:
                if scenario.advice != "once" or not now_ms:
                    stirred.update(self._cycle(now_ms))
                if progress:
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
            while self.starts and self.starts[0][0] < next_ms / 1000:
                start_s, who = heappop(self.starts)
                if self.started_s[who] == inf:
                    self.started_s[who] = start_s
                    self.model.set_off(who, start_s)
            self.model.advance(now_ms / 1000, next_ms / 1000)
            now_ms = next_ms
        trace = Trace.of(crowd, self.started_s, self.mobility, self.spans, now_ms / 1000)
        return measure(scenario, trace, self.advised, self.decisions, self.unsafe_routes, self.detected_s)

    def _settled(self) -> bool:
        owed = self.scenario.advice != "once" and self.outcome is not None and self.outcome.rescue_pending
        return not owed and not self.starts and self.model.at_rest

    def _raise_alarm(self, time_s: float) -> None:
        self.starts += [(time_s + delay, who) for who, delay in enumerate(self.delays.tolist())]
        heapify(self.starts)

    def _change_hazards(self, time_s: float) -> list[int]:
        """Return the people who can see the change, or who may have been waiting for it."""
        crowd, tail = self.crowd, self.layout.tail
        before, danger_before = crowd.closed, np.array(crowd.danger)
        crowd.set_hazards(span for span in self.spans if span.start_s <= time_s < span.end_s)
        danger = np.array(crowd.danger)
        for who in np.flatnonzero((danger[crowd.spaces] > 0) & (self.started_s == inf)).tolist():
            heappush(self.starts, (time_s, who))
        in_sight = danger != danger_before
        in_sight[
            [tail[arc] for span in self.spans if span.start_s == time_s for arc in self._arcs(span.place)]
        ] = True
        if before - crowd.closed or (danger < danger_before).any():
            in_sight[:] = True
        people: list[int] = np.flatnonzero(in_sight[crowd.spaces]).tolist()
        return people

    def _arcs(self, place: str) -> list[int]:
        return self.layout.arcs_of.get(place) or self.layout.entering(place)

    def _observe(self, time_ms: int) -> Observation:
        spaces, positions = self.crowd.spaces, self.scenario.positions
        moved = np.flatnonzero(spaces != self.reported).tolist()
        self.reported = spaces.copy()
        drill = not time_ms and self.scenario.pre_movement.after == "start"
        return Observation(
            time_ms,
            (*self.sensors.read(time_ms), *self.sensors.count(time_ms, spaces)),
            tuple(
                Position(positions[who].occupant, self.layout.ids[self.crowd.space[who]], time_ms)
                for who in moved
            ),
            (Action(0, "start", "", "simulator", "the scenario begins"),) if drill else (),
            () if time_ms else self.sensors.all,
        )

    def _cycle(self, time_ms: int) -> list[int]:
        """Return the people who were given a new way."""
        observation = self._observe(time_ms)
        if self.outcome and not observation.readings and not observation.positions:
            next_ms = self.outcome.next_ms
            if next_ms is None or time_ms < next_ms:
                return []
        self.outcome = outcome = self.guide.step(observation)
        for change in outcome.changes:
            if change.is_hazard:
                (self.known.add if change.active else self.known.discard)((change.place, change.kind))
        if self.detected_s is None and any(kind in ("fire", "smoke") for _, kind in self.known):
            self.detected_s = time_ms / 1000
            if self.scenario.pre_movement.after == "detection":
                self._raise_alarm(self.detected_s)
        return self._pass_on(outcome)

    def _pass_on(self, outcome: Outcome) -> list[int]:
        heeded = self.scenario.advice == "all" or not outcome.time_ms
        layout, told = self.layout, []
        hazardous = {layout.ids[space] for place, _ in self.known for space in layout.parts.get(place, ())}
        hazardous.update(place for place, _ in self.known)
        self.decisions += len(outcome.decisions)
        for decision in outcome.decisions:
            plan, who = decision.plan, self.number[decision.plan.occupant.id]
            if hazardous and not hazardous.isdisjoint(plan.path + plan.links):
                self.unsafe_routes += 1
            if not self.advised[who] or self.advised[who][-1].exit != plan.exit:
                self.advised[who].append(Advised(outcome.time_ms / 1000, plan.exit))
            if heeded:
                self.crowd.advise(who, plan)
                told.append(who)
        return told
