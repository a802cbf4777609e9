"""Where everyone is, and how each chooses a move (paper 3.8). Both movement models use these rules.

People act on the hazards that are really there, sensed or not, but only on those next to them or that
they have already met.
"""

from array import array
from collections.abc import Iterable
from functools import lru_cache
from typing import Final

import numpy as np

from safecore import Plan, Position
from sim.fire.truth import Span
from sim.layout import STAY, UNREACHABLE, Ints, Layout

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
    def __init__(self, layout: Layout, positions: tuple[Position, ...]) -> None:
        self.layout = layout
        # One buffer, seen as Python integers for single moves and as an array for whole steps.
        self.space = array("q", (layout.locate(position.space) for position in positions))
        self.spaces: Ints = np.frombuffer(self.space, np.int64)
        self.origins = self.spaces.copy()
        self.count: list[int] = np.bincount(self.spaces, minlength=len(layout.ids)).tolist()
        self.moves: list[tuple[float, int, int]] = []  # Time, person and arc.
        self.danger = [0.0] * len(layout.ids)
        self.closed: set[int] = set()  # The arcs that nobody takes from safety.
        self.sheltering = [False] * len(positions)
        self._shut: set[int] = set()  # The arcs that nobody takes at all.
        self._step_free = [position.occupant.step_free for position in positions]
        self._ways: list[dict[int, int]] = [{}] * len(positions)
        self._met: dict[int, frozenset[int]] = {}
        self._fled: dict[int, set[int]] = {}
        self._hops = lru_cache(maxsize=256)(layout.hops)

    @property
    def inside(self) -> int:
        return len(self.space) - self.count[0]

    def advise(self, who: int, plan: Plan) -> None:
        self._ways[who] = self.layout.way(plan)
        self.sheltering[who] = plan.cut_off is not None

    def halt(self, who: int) -> None:
        """Give up a refuge that is full."""
        self._ways[who] = {}

    def set_hazards(self, hazards: Iterable[Span]) -> None:
        layout = self.layout
        self.danger = [0.0] * len(layout.ids)
        self.closed, self._shut = set(), set()
        for hazard in hazards:
            self._shut.update(layout.arcs_of.get(hazard.place, ()))
            for space in layout.parts.get(hazard.place, ()):
                level = {"fire": FIRE, "smoke": SMOKE}.get(hazard.kind, 0.0)
                self.danger[space] = max(self.danger[space], level)
            (self.closed if hazard.kind == "smoke" else self._shut).update(layout.entering(hazard.place))
        self.closed |= self._shut
        self._met = {who: met & self.closed for who, met in self._met.items() if met & self.closed}

    def choose(self, who: int) -> int:
        """The next arc, or STAY: escape if in a hazard, else follow the plan, else choose greedily."""
        here = self.space[who]
        planned = self._ways[who].get(here, STAY)
        if not self.closed and planned != STAY:
            return planned
        if met := self.closed.intersection(self.layout.leaving[here]):
            self._met[who] = self._met.get(who, frozenset()) | met
        if planned != STAY and not self._doubts(who, here):
            return planned
        if self.danger[here]:
            return self._escape(who, here)
        return STAY if self.sheltering[who] else self._greedy(who, here)

    def _doubts(self, who: int, here: int) -> bool:
        """Whether the rest of the plan runs into a hazard that this person has met."""
        way, met = self._ways[who], self._met.get(who)
        while met and here in way:
            if way[here] in met:
                return True
            here = self.layout.head[way[here]]
        return False

    def _options(self, who: int, here: int, avoid: set[int]) -> tuple[list[int], list[int]]:
        step_free, steps = self._step_free[who], self.layout.steps
        arcs = [a for a in self.layout.leaving[here] if a not in avoid and not (step_free and steps[a])]
        return arcs, self._hops(self._met.get(who, frozenset()) & avoid, step_free)

    def _greedy(self, who: int, here: int) -> int:
        """Equation 10, among the neighbours nearer an exit, so that nobody circles."""
        head, full = self.layout.head, self.layout.full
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
        head, danger = self.layout.head, self.danger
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
        here, there = self.space[who], self.layout.head[arc]
        if self.layout.tail[arc] != here or (self.danger[there] and not self.danger[here]):
            names = self.layout.ids
            raise UnsafeMoveError(f"a move from {names[here]!r} to {names[there]!r} at {time_s:g} s")
        self.space[who] = there
        self.count[here] -= 1
        self.count[there] += 1
        self.moves.append((time_s, who, arc))
