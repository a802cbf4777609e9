"""Decisions for the viewer. Routes share their tails, so each link of a tail is kept once."""

from array import array
from collections import defaultdict
from itertools import groupby
from operator import attrgetter
from typing import Final

import orjson

from audit import Record
from audit.questions import exit_changes
from audit.read.rows import DecisionRow, Names
from compliance.screen import packed
from compliance.screen.plan import DrawnPlan, Json
from compliance.viewer.events import naming_threshold
from safecore import Occupant, Policy, Position, exclude_hazards, plan_routes

_ANY_WAY: Final = Policy(candidates=1, coordination="none")


class DecisionTable:
    """Give it every decision of the record, in order."""

    def __init__(self, record: Record, plan: DrawnPlan) -> None:
        self._site, self._plan = record.site, plan
        self._cut_off: set[tuple[str, bool]] = set()  # Each a position, and the need for a step-free way.
        self._candidates = groupby(record.all_candidates(), attrgetter("decision"))
        self._next_candidates = next(self._candidates, None)
        # A route is the number of its first step: a link, and the step that follows, or -1.
        self._steps: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._links, self._nexts = array("i"), array("i")
        self._phrases: dict[str, int] = {}
        self._turns = {
            change.decision: self.phrase(
                naming_threshold(change.text, change.condition.kind if change.condition else "")
            )
            for change in exit_changes(record)
        }
        self.by_occupant: defaultdict[str, list[orjson.Fragment]] = defaultdict(list)

    def add(self, row: DecisionRow) -> None:
        plan = self._plan
        decision: Json = {"id": row.id, "time": row.time_s, "reason": row.reason}
        decision |= {"space": plan.spaces[row.position], "route": self._route(row.links)}
        optional = {
            "standby": row.standby,
            "changed": row.changed,
            "cutOff": row.event == "no_route",
            "shelter": row.shelter,
            "fault": row.fault,
            "words": self.phrase(row.instruction),
            "turn": self._turns.get(row.id),
            "inTheWay": list(map(plan.place, row.in_the_way)),
            "crossed": [plan.spaces[space] for space in row.crossed],
            "candidates": self._candidates_of(row.id),
        }
        if row.event == "no_route":
            self._cut_off.add((row.position, row.step_free))
        decision.update(pair for pair in optional.items() if pair[1])
        self.by_occupant[row.occupant].append(packed(decision))

    def phrase(self, text: str | None) -> int:
        """The number of a sentence, from 1."""
        return self._phrases.setdefault(text, len(self._phrases) + 1) if text else 0

    def shared(self) -> Json:
        return {
            "steps": {"link": self._links.tolist(), "next": self._nexts.tolist()},
            "phrases": ["", *self._phrases],
            "noWayOut": [self._never_had_a_way(step_free) for step_free in (False, True)],
        }

    def _never_had_a_way(self, step_free: bool) -> list[int]:
        """The spaces in which someone was cut off, and would have been with no hazard at all."""
        spaces = sorted(space for space, needs in self._cut_off if needs == step_free)
        positions = [Position(Occupant(space, step_free), space) for space in spaces]
        plans = plan_routes(exclude_hazards(self._site), positions, _ANY_WAY)
        return [self._plan.spaces[plan.position] for plan in plans if plan.cut_off]

    def _candidates_of(self, decision_id: int) -> list[list[object]]:
        if self._next_candidates is None or self._next_candidates[0] != decision_id:
            return []
        found: list[list[object]] = [
            [
                self._route(row.links),
                row.risk,
                row.cost,
                row.queue_s,
                self._plan.links.get(row.queue_link or ""),
            ]
            for row in self._next_candidates[1]
        ]
        self._next_candidates = next(self._candidates, None)
        return found

    def _route(self, links: Names) -> int:
        step = -1
        for link in reversed(links):
            onward, known = step, self._steps[link]
            if (step := known.get(onward, -1)) < 0:
                step = known[onward] = len(self._links)
                self._links.append(self._plan.links[link])
                self._nexts.append(onward)
        return step
