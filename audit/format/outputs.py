"""What the core answered, as rows."""

import math
from collections.abc import Sequence
from dataclasses import astuple
from typing import Final

import orjson

from audit.format.entry import Row
from audit.format.inputs import shown
from buildings import threshold_in_unit
from safecore import Change, Conditions, Decision, Evidence, Outcome, Plan, RescueNotice
from safecore.model.graph import Graph
from safecore.model.outcome import HAZARD_KINDS
from safecore.model.quantities import QUANTITIES

# The tables that a replay must reproduce, and that a run's digest covers.
OUTPUT_TABLES: Final = (
    "sc_changes", "sc_evidence", "sc_health", "sc_actions", "sc_decisions", "sc_tails", "sc_candidates",
    "sc_lists", "sc_signs", "sc_rescues", "sc_faults",
)  # fmt: skip

Way = tuple[str, str, int]  # The heads of its spaces and links, and the number of its tail.


def json_text(value: object) -> str:
    return orjson.dumps(value).decode()


def change_rows(time_ms: int, changes: Sequence[Change]) -> dict[str, list[Row]]:
    return {
        "sc_changes": [(time_ms, change.place, change.kind, +change.active) for change in changes],
        "sc_evidence": [_evidence_row(time_ms, c, evidence) for c in changes for evidence in c.evidence],
    }


def _evidence_row(time_ms: int, change: Change, evidence: Evidence) -> Row:
    reading, sensor = evidence.reading, evidence.reading.sensor
    return (
        *(time_ms, change.place, change.kind, sensor.id, sensor.quantity, sensor.unit, reading.time_ms),
        *(*shown(reading), evidence.risk, evidence.threshold, _threshold_text(evidence)),
    )


def _threshold_text(evidence: Evidence) -> str | None:
    """The threshold in the sensor's own unit; None for a contact, which has none."""
    sensor = evidence.reading.sensor
    if QUANTITIES[sensor.quantity].is_contact:
        return None
    threshold = threshold_in_unit(sensor, evidence.kind, evidence.threshold)
    return f"{threshold:.6g}" if math.isfinite(threshold) else None


class OutcomeEncoder:
    """Turns the outcomes of one site into rows."""

    def __init__(self) -> None:
        self._quoted: dict[Graph, tuple[list[str], list[str]]] = {}

    def rows(self, outcome: Outcome, conditions: Conditions) -> dict[str, list[Row]]:
        now = outcome.time_ms
        rows = change_rows(now, outcome.changes)
        rows |= {
            "sc_health": [(now, change.sensor, change.health) for change in outcome.health],
            "sc_actions": [(*astuple(result.action), result.refusal) for result in outcome.actions],
            "sc_signs": [(now, sign.space, sign.link, sign.toward) for sign in outcome.signs],
            "sc_rescues": [_rescue_row(now, notice) for notice in outcome.rescues],
            "sc_faults": [(now, fault) for fault in outcome.faults],
        }
        if outcome.decisions:
            table = _DecisionTables(self._quoted, conditions)
            rows |= {
                "sc_decisions": list(map(table.add, outcome.decisions)),
                "sc_candidates": table.candidates,
                "sc_tails": table.tails,
                "sc_lists": [(names,) for names in table.lists],
            }
        return rows


def _rescue_row(time_ms: int, notice: RescueNotice) -> Row:
    return (
        *(time_ms, notice.decision_id, notice.occupant.id, +notice.occupant.tracked, notice.position),
        *(notice.position_age_ms, notice.duration_ms, notice.refuge, notice.access_point),
        *(json_text(notice.hazards_between), +notice.standby),
    )


class _DecisionTables:
    """The decisions of one cycle, with what they share stored once."""

    def __init__(self, quoted: dict[Graph, tuple[list[str], list[str]]], conditions: Conditions) -> None:
        self.candidates: list[Row] = []
        self.tails: list[Row] = []
        self.lists: dict[str, int] = {}
        self._quoted = quoted
        self._hazards = frozenset[str]().union(*map(conditions.of, HAZARD_KINDS))
        self._tail_numbers: dict[tuple[int, int, tuple[int, ...]], int] = {}
        self._lists_by_identity: dict[int, int] = {}

    def add(self, decision: Decision) -> Row:
        plan, cut = decision.plan, decision.plan.cut_off
        graph, released = plan.graph, plan.released
        if graph not in self._quoted:
            self._quoted[graph] = list(map(json_text, graph.ids)), list(map(json_text, graph.link_ids))
        if released and released.arcs:
            way = self._way(graph, released.arcs, released.start)
        else:
            way = (json_text(plan.path)[:-1], "[", self._tail(graph, -1, ()))
        first = len(self.candidates)
        escaping = released is not None and released.start > 0
        for score, arcs, queue_ms, queue_link in plan.ranked:
            self.candidates.append(
                (
                    decision.id,
                    *self._way(graph, arcs, self._caught_for(graph, arcs) if escaping else 0),
                    *(graph.link_ids[arcs[-1]], score.risk, score.divisor, score.cost, queue_ms, queue_link),
                )
            )
        return (
            *(decision.id, decision.time_ms, plan.occupant.id, plan.position, "no_route" if cut else "route"),
            *(decision.reason, +decision.standby, +decision.changed),
            *(+plan.occupant.step_free, +plan.occupant.tracked, *way, plan.exit, plan.refuge),
            *(first, len(plan.ranked), *_marks(plan)),
            *((self._list(cut.spaces), self._list(cut.in_the_way)) if cut else (None, None)),
            plan.fault,
        )

    def _caught_for(self, graph: Graph, arcs: tuple[int, ...]) -> int:
        """How many spaces of a way out of an unsafe position are that position or its other parts."""
        place = graph.places[graph.tail[arcs[0]]]
        count = 1
        while place in self._hazards and graph.places[graph.head[arcs[count - 1]]] == place:
            count += 1
        return count

    def _way(self, graph: Graph, arcs: tuple[int, ...], start: int) -> Way:
        spaces, links = self._quoted[graph]
        first = arcs[0]
        split = start or 1
        tail = self._tail(graph, graph.head[arcs[split - 1]], arcs[split:])
        if start == 0:
            return f"[{spaces[graph.tail[first]]},", f"[{links[first]}", tail
        return "[", "[" + ",".join([links[arc] for arc in arcs[:split]]), tail

    def _tail(self, graph: Graph, space: int, arcs: tuple[int, ...]) -> int:
        """The number of the row that ends both arrays: `space` and all after it. -1 is no space."""
        key = (graph.zone, space, arcs)
        number = self._tail_numbers.get(key)
        if number is None:
            number = self._tail_numbers[key] = len(self.tails)
            spaces, links = self._quoted[graph]
            head = graph.head
            names = [spaces[space], *[spaces[head[arc]] for arc in arcs]] if space >= 0 else []
            self.tails.append((",".join(names) + "]", ",".join(["", *[links[arc] for arc in arcs]]) + "]"))
        return number

    def _list(self, names: tuple[str, ...]) -> int:
        # The outcome keeps each tuple alive, and hashing a building's worth of names for everyone is slow.
        if id(names) not in self._lists_by_identity:
            self._lists_by_identity[id(names)] = self.lists.setdefault(json_text(names), len(self.lists))
        return self._lists_by_identity[id(names)]


def _marks(plan: Plan) -> list[str]:
    marks = (plan.warning, plan.unknown, plan.unmonitored, plan.reopened)
    return [json_text(places) if places else "[]" for places in marks]
