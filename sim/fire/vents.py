"""The flow of air through every vent in one step, from the weight of the layers on either side."""

from dataclasses import dataclass
from typing import Final

import numpy as np
from scipy.linalg.lapack import dpbsv
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from sim.fire.enclosure import OUTSIDE, Enclosure
from sim.topology import Floats, Ints

GRAVITY: Final = 9.81
DISCHARGE: Final = 0.7
_HOLE_M: Final = 0.02  # A hole in a ceiling is taken as a slot of this height, just under it.
_CREEPING: Final = 1e-3  # Pressure over density, in m²/s², under which flow is in step with pressure.
_JET: Final = 3.0  # Times Poreh's entrainment. About 1.5 matches CFAST; this much makes the errors early.
_WARMER: Final = 0.003  # Air this much lighter than a lower layer, by about 1 K, rises out of it.
# Each vent is cut at the two layers into three bands, and each band is sampled at two heights.
_BAND: Final = np.array([0, 0, 1, 1, 2, 2])
_WITHIN: Final = np.array([0.21, 0.79] * 3)[:, None]


@dataclass(frozen=True, slots=True)
class Streams:
    """Cubic metres a second, each from one layer to another."""

    source: Ints
    target: Ints
    volume: Floats


class Vents:
    """Layer `n` is compartment `n`'s lower one, and `n + size` its upper. The last of each is outside.

    A layer's lightness is 1 - ρ/ρ₀. Pressures are at the floor, less that outside, over ρ₀. They are
    found at once for the whole building, with each vent's resistance taken from the step before.
    """

    def __init__(self, enclosure: Enclosure) -> None:
        vents, self.size = enclosure.vents, len(enclosure.compartments) + 1
        self._ends = np.array([(vent.first, vent.second) for vent in vents]).T % self.size
        self._floor_m = np.array([*(each.floor_m for each in enclosure.compartments), 0])[self._ends]
        holes = np.array([vent.in_ceiling for vent in vents])
        self._top_m = np.array([vent.top_m for vent in vents])
        self._bottom_m = np.array([vent.bottom_m for vent in vents]) - holes * _HOLE_M
        area_m2 = np.array([vent.area_m2 for vent in vents])
        width_m = area_m2 / (self._top_m - self._bottom_m)
        self._passing = DISCHARGE * np.sqrt(2) * width_m / 2
        self._edges = np.array([self._bottom_m] * 3 + [self._top_m])
        self._difference = np.zeros(len(vents))

        indoors = np.array([vent.second != OUTSIDE for vent in vents])
        self._doors = np.flatnonzero(indoors & ~holes)
        self._spilling = _JET * 0.44 * GRAVITY ** (1 / 3) * width_m[self._doors] ** (2 / 3)
        self._holes = np.flatnonzero(holes)
        self._hole_m2 = area_m2[self._holes]
        self._under_hole_m = (self._top_m - self._floor_m[0])[self._holes]

        # Numbered so that neighbours are close, the equations for pressure form a narrow band.
        self._inner = np.flatnonzero(indoors)
        first, second = self._ends[:, self._inner].astype(np.int32)
        joined = csr_array((np.ones(len(first)), (first, second)), (self.size - 1,) * 2)
        self._order = reverse_cuthill_mckee(joined)
        rank = np.argsort(self._order)
        apart = np.abs(rank[first] - rank[second])
        self._bands = int(apart.max(initial=0)) + 1
        self._cell = np.minimum(rank[first], rank[second]) * self._bands + apart

    def flow(self, layer_m: Floats, lightness: Floats, swelling: Floats) -> Streams:
        """`swelling` is the volume that each compartment must be rid of in a second."""
        size, ends, edges = self.size, self._ends, self._edges
        level_m = layer_m[ends] + self._floor_m
        within = np.minimum(np.maximum(level_m, self._bottom_m), self._top_m)
        edges[1], edges[2] = np.minimum(within[0], within[1]), np.maximum(within[0], within[1])
        band_m = (edges[1:] - edges[:-1])[_BAND]
        height_m = edges[_BAND] + band_m * _WITHIN
        lower, upper = lightness[ends], lightness[ends + size]
        depth_m = height_m - level_m[:, None]
        lifted = lower[:, None] * (height_m - self._floor_m[:, None])
        lifted += (upper - lower)[:, None] * np.maximum(depth_m, 0)
        drive = GRAVITY * (lifted[0] - lifted[1])
        layers = ends[:, None] + size * (depth_m > 0)

        expected = drive + self._difference
        density = 1 - lightness[np.where(expected > 0, layers[0], layers[1])]
        conductance = self._passing * band_m / np.sqrt((np.abs(expected) + _CREEPING) * density)
        self._difference = self._balance(conductance.sum(axis=0), (conductance * drive).sum(axis=0), swelling)
        volume = conductance * (drive + self._difference)

        rising = volume[:, self._holes].sum(axis=0)
        volume[:, self._holes] = 0
        onward = volume > 0
        source = np.where(onward, layers[0], layers[1])
        target = np.where(onward, ends[1], ends[0]) + size * (source >= size)
        streams = (
            (source.ravel(), target.ravel(), np.abs(volume).ravel()),
            *self._door_jets(volume[2] + volume[3], level_m, lightness),
            *self._through_holes(rising, drive[-1] + self._difference, layer_m, lightness),
        )
        return Streams(*map(np.concatenate, zip(*streams, strict=True)))

    def _balance(self, conductance: Floats, driven: Floats, swelling: Floats) -> Floats:
        """The difference of pressure across each vent at which every compartment keeps its volume."""
        (first, second), size, order = self._ends, self.size, self._order
        matrix = np.bincount(self._cell, -conductance[self._inner], (size - 1) * self._bands)
        matrix = matrix.astype(float, copy=False).reshape(size - 1, self._bands)
        matrix[:, 0] = (np.bincount(first, conductance, size) + np.bincount(second, conductance, size))[order]
        surplus = swelling - np.bincount(first, driven, size) + np.bincount(second, driven, size)
        pressure = np.zeros(size)
        _, pressure[order], failed = dpbsv(matrix.T, surplus[order], lower=1)
        if failed:
            raise ArithmeticError("the built-in fire found no balance of pressure")
        difference: Floats = pressure[first] - pressure[second]
        return difference

    def _door_jets(
        self, between: Floats, level_m: Floats, lightness: Floats
    ) -> tuple[tuple[Ints, Ints, Floats], ...]:
        """Smoke that spills out of a door draws clean air up with it (Poreh's plume).

        Cool air that comes in above the layer's edge draws a quarter as much smoke down.
        """
        doors, size = self._doors, self.size
        (first, second), (first_m, second_m) = self._ends[:, doors], level_m[:, doors]
        first_deeper = first_m < second_m
        smoky, clear = np.where(first_deeper, first, second), np.where(first_deeper, second, first)
        outward = np.where(first_deeper, between[doors], -between[doors])
        spills = outward > 0
        hot = lightness[smoky + size]
        buoyancy = np.abs(outward) * np.maximum(hot - lightness[clear], 0) * (1 - hot) ** 2
        high_m = np.maximum(first_m, second_m)
        rise_m = np.where(spills, high_m, np.minimum(high_m, self._top_m[doors])) - self._edges[1, doors]
        drawn = self._spilling * np.cbrt(buoyancy) * np.maximum(rise_m, 0)
        source, target = np.where(spills, clear, smoky + size), np.where(spills, clear + size, smoky)
        return ((source, target, np.where(spills, drawn, drawn / 4)),)

    def _through_holes(
        self, rising: Floats, pressure: Floats, layer_m: Floats, lightness: Floats
    ) -> tuple[tuple[Ints, Ints, Floats], ...]:
        """Light air under a hole also changes places with the heavier air over it (Cooper's exchange).

        A flow that is fast for the depth of the layer next to the hole draws on the far layer too.
        """
        if not len(self._holes):
            return ()
        ends, size, area_m2 = self._ends[:, self._holes], self.size, self._hole_m2
        (below, above), to = ends, ends[::-1].ravel()
        near, far = np.concatenate([below + size, above]), np.concatenate([below, above + size])
        unstable = GRAVITY * np.maximum(lightness[below + size] - lightness[above], 1e-12)
        flooding = 0.444 * unstable * np.sqrt(area_m2)
        share = np.maximum(1 - np.abs(pressure[self._holes]) / flooding, 0)
        traded = 0.1 * np.sqrt(unstable) * area_m2**1.25 * share
        volume = np.concatenate([traded + np.maximum(rising, 0), traded + np.maximum(-rising, 0)])
        depth_m = np.concatenate([self._under_hole_m - layer_m[below], layer_m[above]])
        froude_squared = volume**2 / (GRAVITY * depth_m**5 * lightness[near] + 1e-12)
        from_near = np.exp(-froude_squared / 4)
        mixed = lightness[far] + from_near * (lightness[near] - lightness[far])
        target = to + size * (mixed > lightness[to] + _WARMER)
        return (near, target, volume * from_near), (far, target, volume * (1 - from_near))
