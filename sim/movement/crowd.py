"""Where everyone is, and how each chooses a move. Both movement models use these rules.

People act on the hazards that are really there, sensed or not, but only on those next to them or that
they have already met.
"""

from array import array
from collections.abc import Container, Iterable
from functools import lru_cache
from typing import Final

import numpy as np

from safecore import Plan, Position, Sign
from sim.fire.truth import Span
from sim.movement.signposts import Signposts
from sim.topology import STAY, UNREACHABLE, Ints, Topology

# Equation 10.
EXIT_WEIGHT: Final = 2.0
DANGER_WEIGHT: Final = 3.0
CROWD_WEIGHT: Final = 1.0
FIRE: Final = 1.0
SMOKE: Final = 0.5
REVISIT_PENALTY: Final = 0.5


class UnsafeMoveError(RuntimeError):
    """The move rules chose a step that they forbid. It is a fault in the simulator."""


class Crowd:
    def __init__(self, topology: Topology, positions: tuple[Position, ...], greedy: bool = False) -> None:
        """Without advice people follow the fixed signs or, if `greedy`, Equation 10 of paper 3.8."""
        self.topology = topology
        # One buffer, seen as Python integers for single moves and as an array for whole steps.
        self.space = array("q", (topology.locate(position.space) for position in positions))
        self.spaces: Ints = np.frombuffer(self.space, np.int64)
        self.origins = self.spaces.copy()
        self.count: list[int] = np.bincount(self.spaces, minlength=len(topology.ids)).tolist()
        self.moves: list[tuple[float, int, int]] = []  # Time, person and arc.
        self.danger = [0.0] * len(topology.ids)
        self.closed: set[int] = set()  # The arcs that nobody takes from safety.
        self.sheltering = [False] * len(positions)
        self._shut: set[int] = set()  # The arcs that nobody takes at all.
        self._step_free = [position.occupant.step_free for position in positions]
        self._ways: list[dict[int, int]] = [{}] * len(positions)
        self._met: dict[int, frozenset[int]] = {}
        self._fled: dict[int, set[int]] = {}
        self._down: set[int] = set()
        self._signposts = None if greedy else Signposts(topology)
        self._signs: dict[int, int] = {}  # The arc that each space's changing sign shows, or would.
        self._signed: Container[int] = ()
        self._reads_signs = [False] * len(positions)
        self._turned: dict[int, frozenset[int]] = {}  # The arcs that go back against a sign once followed.
        self._hops = lru_cache(maxsize=256)(topology.hops)

    @property
    def inside(self) -> int:
        return len(self.space) - self.count[0]

    def advise(self, who: int, plan: Plan) -> None:
        self._ways[who] = self.topology.way(plan) if plan.shelter or not plan.cut_off else {}
        self.sheltering[who] = plan.shelter

    def put_up_signs(self, spaces: Container[int], heeded: list[bool]) -> None:
        # A sign may point to stairs, so it is not for those who can take none.
        self._reads_signs = [heeds and not flat for heeds, flat in zip(heeded, self._step_free, strict=True)]
        self._signed = spaces

    def show(self, sign: Sign) -> None:
        topology = self.topology
        here = topology.number[sign.space]
        self._signs.pop(here, None)
        self._signs.update(
            (here, arc) for arc in topology.leaving[here] if topology.link_ids[arc] == sign.link
        )

    def collapse(self, who: int) -> None:
        self._down.add(who)

    def halt(self, who: int) -> None:
        """Give up a refuge that is full."""
        self._ways[who] = {}

    def set_hazards(self, hazards: Iterable[Span]) -> None:
        topology = self.topology
        self.danger = [0.0] * len(topology.ids)
        self.closed, self._shut = set(), set()
        for hazard in hazards:
            self._shut.update(topology.arcs_of.get(hazard.place, ()))
            for space in topology.parts.get(hazard.place, ()):
                level = {"fire": FIRE, "smoke": SMOKE}.get(hazard.kind, 0.0)
                self.danger[space] = max(self.danger[space], level)
            (self.closed if hazard.kind == "smoke" else self._shut).update(topology.entering(hazard.place))
        self.closed |= self._shut
        self._met = {who: met & self.closed for who, met in self._met.items() if met & self.closed}

    def choose(self, who: int) -> int:
        """The next arc, or STAY: the advice, unless it leads where this person has seen untenable air."""
        if who in self._down:
            return STAY
        here = self.space[who]
        by_sign = self._reads_signs[who] and here in self._signed
        way = self._signs if by_sign else self._ways[who]
        planned = way.get(here, STAY)
        if self.closed and (met := self.closed.intersection(self.topology.leaving[here])):
            self._met[who] = self._met.get(who, frozenset()) | met
        if planned != STAY and not (who in self._met and self._doubts(who, here, way)):
            if by_sign:
                self._turned[who] = self._turned.get(who, frozenset()) - {planned} | {planned ^ 1}
            return planned
        if self.sheltering[who] and not self.danger[here]:
            return STAY
        if self._signposts:
            return self._find_own_way(who, here, self._signposts)
        return self._escape(who, here) if self.danger[here] else self._greedy(who, here)

    def _doubts(self, who: int, here: int, way: dict[int, int]) -> bool:
        """Whether the rest of the way runs into a hazard that this person has met."""
        met = self._met[who]
        while here in way:
            if way[here] in met:
                return True
            here = self.topology.head[way[here]]
        return False

    def _find_own_way(self, who: int, here: int, signposts: Signposts) -> int:
        """The shortest way clear of what they have met; or through smoke, if their own air is no better."""
        met, step_free = self._met.get(who, frozenset()), self._step_free[who]
        # Advice that has been given up is not taken again further on, which could lead round in a circle.
        self._ways[who], self.sheltering[who] = {}, False
        arc = STAY
        if who in self._turned:
            arc = signposts.next_arc(here, met | self._turned[who], step_free)
        if arc == STAY:
            arc = signposts.next_arc(here, met, step_free)
        if arc == STAY and self.danger[here]:
            arc = signposts.next_arc(here, met & self._shut, step_free)
            return self._escape(who, here) if arc == STAY else arc
        return arc

    def _options(self, who: int, here: int, avoid: set[int]) -> tuple[list[int], list[int]]:
        step_free, steps = self._step_free[who], self.topology.steps
        arcs = [a for a in self.topology.leaving[here] if a not in avoid and not (step_free and steps[a])]
        return arcs, self._hops(self._met.get(who, frozenset()) & avoid, step_free)

    def _greedy(self, who: int, here: int) -> int:
        """Equation 10, among the neighbours nearer an exit, so that nobody circles."""
        head, full = self.topology.head, self.topology.full
        arcs, hops = self._options(who, here, self.closed)
        return max(
            (arc for arc in arcs if hops[head[arc]] < hops[here] < UNREACHABLE),
            key=lambda arc: (
                self._attraction(head[arc], hops)
                - CROWD_WEIGHT * min(self.count[head[arc]] / full[head[arc]], 1)
            ),
            default=STAY,
        )

    def _escape(self, who: int, here: int) -> int:
        """Clear air before smoke, and never into another fire. Going back must gain something."""
        head, danger = self.topology.head, self.danger
        arcs, hops = self._options(who, here, self._shut)
        fled = self._fled.setdefault(who, set())
        fled.add(here)
        return max(
            (
                arc
                for arc in arcs
                if head[arc] not in fled or (danger[head[arc]], hops[head[arc]]) < (danger[here], hops[here])
            ),
            key=lambda arc: self._attraction(head[arc], hops) - REVISIT_PENALTY * (head[arc] in fled),
            default=STAY,
        )

    def _attraction(self, space: int, hops: list[int]) -> float:
        return EXIT_WEIGHT / (1 + hops[space]) - DANGER_WEIGHT * self.danger[space]

    def move(self, time_s: float, who: int, arc: int) -> None:
        """Apply a move, after the separate check that it is no step from safety into a hazard."""
        here, there = self.space[who], self.topology.head[arc]
        if self.topology.tail[arc] != here or (self.danger[there] and not self.danger[here]):
            names = self.topology.ids
            raise UnsafeMoveError(f"a move from {names[here]!r} to {names[there]!r} at {time_s:g} s")
        self.space[who] = there
        self.count[here] -= 1
        self.count[there] += 1
        self.moves.append((time_s, who, arc))
