"""A cycle's decisions and their candidates, as rows."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import repeat
from typing import Final

import orjson

from audit.format.entry import Row, json_text
from audit.format.sharing import SharedRows, StoredWay
from audit.format.stored import Offset, StoredCandidate, StoredDecision
from safecore import Conditions, Decision, Plan
from safecore.model.graph import Graph
from safecore.model.outcome import HAZARD_KINDS

_NOWHERE: Final = ("[]", None)


class DecisionEncoder:
    """The decisions of one cycle."""

    def __init__(self, shared: SharedRows, cycle: int, conditions: Conditions) -> None:
        self._shared = shared
        self._afresh = shared.begin(cycle)
        self._hazards = frozenset[str]().union(*map(conditions.of, HAZARD_KINDS))
        # By identity: the outcome keeps each object alive, and hashing long ones for everyone is slow.
        self._lists: dict[int, Offset] = {}
        self._ways: dict[int, StoredWay] = {}
        self._marks: dict[int, tuple[str, Offset | None]] = {}
        self._rankings: dict[int, Offset] = {}

    def rows(self, decisions: Sequence[Decision], instructions: Sequence[str]) -> dict[str, Sequence[Row]]:
        stored = list(map(self._decision, decisions, instructions or repeat(None)))
        return {"sc_decisions": stored, **self._shared.rows}

    def _decision(self, decision: Decision, instruction: str | None) -> StoredDecision:
        shared, plan = self._shared, decision.plan
        released, cut = plan.released, plan.cut_off
        if (way := self._ways.get(id(released))) is None:
            way = self._ways[id(released)] = self._way(plan)
        spaces, links, tail = way
        warning, warning_rest = self._along(plan.warning) if plan.warning else _NOWHERE
        unknown, unknown_rest = self._along(plan.unknown) if plan.unknown else _NOWHERE
        unmonitored, unmonitored_rest = self._along(plan.unmonitored) if plan.unmonitored else _NOWHERE
        threatened, threatened_rest = self._along(plan.threatened) if plan.threatened else _NOWHERE
        return StoredDecision(
            id=decision.id,
            time_ms=decision.time_ms,
            occupant=plan.occupant.id,
            position=plan.position,
            event="no_route" if cut else "route",
            reason=decision.reason,
            standby=+decision.standby,
            changed=+decision.changed,
            step_free=+plan.occupant.step_free,
            tracked=+plan.occupant.tracked,
            spaces_head=spaces,
            links_head=links,
            tail=shared.offset(tail),
            exit=plan.exit,
            refuge=plan.refuge,
            first_candidate=self._ranking(decision) if plan.ranked else 0,
            candidates=len(plan.ranked),
            warning=warning,
            unknown=unknown,
            unmonitored=unmonitored,
            reopened=json_text(plan.reopened) if plan.reopened else "[]",
            cut_off=self._list(cut.spaces) if cut else None,
            in_the_way=self._list(cut.in_the_way) if cut else None,
            fault=plan.fault,
            shelter=+plan.shelter,
            crossed=json_text(plan.crossed) if released and released.start else None,
            threatened=threatened,
            warning_rest=warning_rest,
            unknown_rest=unknown_rest,
            unmonitored_rest=unmonitored_rest,
            threatened_rest=threatened_rest,
            afresh=+self._afresh,
            instruction=None if instruction is None else shared.text(instruction),
        )

    def _way(self, plan: Plan) -> StoredWay:
        if released := plan.released:
            return self._shared.way(plan.graph, released.position, released.arcs, released.start)
        return self._shared.no_way()

    def _along(self, names: tuple[str, ...]) -> tuple[str, Offset | None]:
        if (stored := self._marks.get(id(names))) is None:
            stored = self._marks[id(names)] = self._shared.list_along(names)
        return stored

    def _list(self, names: tuple[str, ...]) -> Offset:
        if id(names) not in self._lists:
            self._lists[id(names)] = self._shared.whole_list(names)
        return self._lists[id(names)]

    def _ranking(self, decision: Decision) -> Offset:
        """Where a decision's candidates are. Others with the same ones share them."""
        shared, plan = self._shared, decision.plan
        if (offset := self._rankings.get(id(plan.ranked))) is not None:
            return offset
        graph, ranked = plan.graph, plan.ranked
        escaping = plan.released is not None and plan.released.start > 0
        position = graph.tail[ranked[0][1][0]]
        found = [
            (
                shared.way(graph, position, arcs, self._caught_for(graph, arcs) if escaping else 0),
                graph.link_ids[arcs[-1]],
                (score.risk, score.divisor, score.cost, queue_ms, queue_link),
            )
            for score, arcs, queue_ms, queue_link in ranked
        ]

        def candidates() -> list[Row]:
            return [
                StoredCandidate(decision.id, spaces, links, shared.offset(tail), last_link, *scores)
                for (spaces, links, tail), last_link, scores in found
            ]

        key = blake2b(orjson.dumps(found), digest_size=16).digest()  # Far smaller to remember.
        offset = self._rankings[id(ranked)] = shared.once("sc_candidates", key, candidates)
        return offset

    def _caught_for(self, graph: Graph, arcs: tuple[int, ...]) -> int:
        """How many spaces of a way out of an unsafe position are that position or its other parts."""
        place = graph.places[graph.tail[arcs[0]]]
        count = 1
        while place in self._hazards and graph.places[graph.head[arcs[count - 1]]] == place:
            count += 1
        return count
