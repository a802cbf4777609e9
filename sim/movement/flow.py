"""`flow` movement: the SFPE hydraulic model, person by person.

A link's length runs from the middle of one space to the middle of the next. Its door divides it in
proportion to the two spaces' sizes, and an exit's door is at the far end. Distances are held as seconds of
unhindered walking. Speeds are updated each step; people reach and pass doors at any time between.
"""

from collections.abc import Iterable
from typing import Final

import numpy as np

from sim.fire.truth import Surroundings
from sim.movement.crowd import Crowd
from sim.movement.doors import Doors
from sim.topology import STAY, Floats, Topology

# Speed is k (1 - 0.266 ρ). Past the density of greatest flow people are queueing, which doors model.
SLOWING_PER_DENSITY: Final = 0.266
FREE_DENSITY: Final = 0.54
PEAK_DENSITY: Final = 1 / (2 * SLOWING_PER_DENSITY)
# Frantzich and Nilsson's fit, 0.706 - 0.057 K m/s for an extinction K, as a share, as FDS+Evac takes it.
SLOWING_PER_EXTINCTION: Final = 0.057 / 0.706
SLOWEST_IN_SMOKE: Final = 0.1  # As in FDS+Evac.
UNJAM_EVERY_S: Final = 2.0


def pace(density: Floats, extinction: Floats | None = None) -> Floats:
    """Walking speed as a share of the unhindered speed."""
    felt = np.minimum(np.maximum(density, FREE_DENSITY), PEAK_DENSITY)
    share = (1 - SLOWING_PER_DENSITY * felt) / (1 - SLOWING_PER_DENSITY * FREE_DENSITY)
    if extinction is None:
        return share
    return share * np.maximum(1 - SLOWING_PER_EXTINCTION * extinction, SLOWEST_IN_SMOKE)


def walks_to_doors(topology: Topology) -> Floats:
    """For each arc, the part of its walk that lies before the door."""
    across = np.sqrt(topology.area_m2)
    across[0] = 0
    near, far = across[topology.tail], across[topology.head]
    walks: Floats = np.array(topology.walk_s) * (near / (near + far))
    return walks


class Flow:
    def __init__(self, crowd: Crowd, mobility: Floats, surroundings: Surroundings, step_s: float) -> None:
        topology, people = crowd.topology, len(mobility)
        self.step_s = step_s
        self._crowd, self._mobility, self._surroundings = crowd, mobility, surroundings
        self._doors = Doors(crowd)
        self._to_door = [*walks_to_doors(topology).tolist(), 0.0]  # The last is for STAY.
        self._heading = [STAY] * people
        self._came_from = [STAY] * people  # The arc whose door is behind someone walking to the middle.
        self._staying = np.zeros(people, np.bool_)
        self._walking = np.zeros(people, np.bool_)
        self._left = np.zeros(people)
        self._since_s = np.zeros(people)
        self._unjammed_s = 0.0

    @property
    def at_rest(self) -> bool:
        return not self._walking.any() and self._doors.empty

    def set_off(self, who: int, time_s: float) -> None:
        self._aim(who, self._crowd.choose(who), STAY, 0.0, time_s)

    def reconsider(self, people: Iterable[int], time_s: float) -> None:
        """Whoever now prefers another door gives up their place and walks to it."""
        for who in people:
            old, new = self._heading[who], self._crowd.choose(who)
            if new == old:
                continue
            self._doors.leave(who, old)
            past_middle = self._to_door[old] - (self._left.item(who) if self._walking[who] else 0.0)
            self._aim(who, new, old if past_middle > 0 else self._came_from[who], abs(past_middle), time_s)

    def _aim(self, who: int, arc: int, side: int, from_middle: float, time_s: float) -> None:
        """Send someone who stands `from_middle` toward the door of `side` to the door of `arc`."""
        self._heading[who], self._came_from[who] = arc, side
        self._left[who] = abs(self._to_door[arc] + (-from_middle if arc == side else from_middle))
        self._since_s[who] = time_s
        self._walking[who] = True
        self._staying[who] = arc == STAY

    def advance(self, start_s: float, end_s: float) -> None:
        crowd, head = self._crowd, self._crowd.topology.head
        self._walk(start_s, end_s)
        for time_s, who, arc in self._doors.let_through(end_s):
            if head[arc]:
                self._aim(who, crowd.choose(who), arc ^ 1, self._to_door[arc ^ 1], time_s)
        if self._doors.holding and end_s >= self._unjammed_s + UNJAM_EVERY_S:
            self._unjammed_s = end_s
            staying = np.bincount(crowd.spaces[self._staying], minlength=len(crowd.count))
            giving_up = self._doors.unjam(staying, end_s)
            for who in giving_up:
                crowd.halt(who)
            self.reconsider(giving_up, end_s)

    def _walk(self, start_s: float, end_s: float) -> None:
        walkers = self._walking.nonzero()[0]
        if not len(walkers):
            return
        crowd = self._crowd
        others = np.bincount(crowd.spaces, minlength=len(crowd.count)) - 1
        air, where = self._surroundings.at(start_s), crowd.spaces[walkers]
        density = others[where] / crowd.topology.area_m2[where]
        speed = self._mobility[walkers] * pace(density, None if air is None else air[0, where])
        left = self._left[walkers] - speed * (end_s - self._since_s[walkers])
        self._left[walkers], self._since_s[walkers] = left, end_s
        there = (left <= 0).nonzero()[0]
        if len(there):
            arrived = walkers[there]
            self._walking[arrived] = False
            times = np.maximum(end_s + left[there] / speed[there], start_s)
            for time_s, who in sorted(zip(times.tolist(), arrived.tolist(), strict=True)):
                if self._heading[who] != STAY:
                    self._doors.join(who, self._heading[who], time_s)
