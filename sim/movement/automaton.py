"""`paper` movement: the cellular automaton of paper 3.8, where every link is one step."""

from collections.abc import Iterable
from typing import Final

import numpy as np

from sim.movement.crowd import Crowd
from sim.topology import STAY, Floats

STEP_S: Final = 5.0
FREE_CONGESTION: Final = 0.3
SLOWING: Final = 3.0


def speed(mobility: Floats, congestion: Floats) -> Floats:
    """Equation 9, in spaces a step."""
    return mobility / (1 + np.maximum(congestion - FREE_CONGESTION, 0) * SLOWING)


class Automaton:
    def __init__(self, crowd: Crowd, mobility: Floats) -> None:
        self.step_s = STEP_S
        self._crowd, self._mobility = crowd, mobility
        self._whole = np.array(crowd.topology.whole)
        self._credit = np.zeros(len(mobility))
        self._started_s = np.full(len(mobility), np.inf)
        self._staying = np.ones(len(mobility), np.bool_)

    @property
    def at_rest(self) -> bool:
        return bool((self._staying | (self._crowd.spaces == 0)).all())

    def set_off(self, who: int, time_s: float) -> None:
        self._started_s[who] = time_s
        self._staying[who] = False

    def reconsider(self, people: Iterable[int], time_s: float) -> None:
        self._staying[list(people)] = False

    def advance(self, start_s: float, end_s: float) -> None:
        if end_s % STEP_S:
            return
        crowd = self._crowd
        wholes = self._whole[crowd.spaces]
        congestion = np.minimum(np.bincount(wholes)[wholes] / crowd.topology.full[wholes], 1)
        # Someone who sets off during a step earns that share of it.
        share = np.clip((end_s - self._started_s) / STEP_S, 0, 1)
        self._credit += speed(self._mobility, congestion) * share
        ready = np.flatnonzero((self._credit >= 1 - 1e-9) & (crowd.spaces != 0)).tolist()
        # All choose before any moves, so the order of people does not matter.
        for who, arc in [(who, crowd.choose(who)) for who in ready]:
            self._staying[who] = arc == STAY
            if arc != STAY:
                crowd.move(end_s, who, arc)
                self._credit[who] -= 1
        np.minimum(self._credit, 1, out=self._credit)
