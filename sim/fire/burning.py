"""One fire in its compartment: its plume, the oxygen that it can get, and the sprinkler over it."""

from math import exp, inf, pi, sqrt
from typing import Final

from sim.fire import design_fire as design
from sim.fire.air import AMBIENT_C
from sim.fire.design_fire import BASE_M, KJ_PER_KG_OXYGEN, KW_PER_M2, RADIATED, Ignition, ceiling_jet
from sim.fire.enclosure import Compartment

OXYGEN_KG_PER_KG: Final = 0.23
# Flames fail as the oxygen in the air that they draw falls between these shares of its mass.
_FULL_FLAME: Final = 0.16
_NO_FLAME: Final = 0.14
_SETTLING: Final = 0.25


def plume_kg_per_s(heat_kw: float, rise_m: float) -> float:
    """Heskestad's entrainment up to a height above the fire's base."""
    if heat_kw <= 0 or rise_m <= 0:
        return 0.0
    convected_kw, diameter_m = heat_kw * (1 - RADIATED), sqrt(4 * heat_kw / KW_PER_M2 / pi)
    origin_m = 0.083 * heat_kw**0.4 - 1.02 * diameter_m
    flame_m = max(0.235 * heat_kw**0.4 - 1.02 * diameter_m, 0.01)
    above_m = max(rise_m, flame_m)
    entrained: float = 0.071 * convected_kw ** (1 / 3) * (above_m - origin_m) ** (5 / 3)
    return (entrained + 0.0018 * convected_kw) * rise_m / above_m


class Burning:
    def __init__(self, ignition: Ignition, compartment: Compartment) -> None:
        self._ignition, self._compartment = ignition, compartment
        self._bulb_c = AMBIENT_C
        self._fed = 1.0  # The share of its fuel that it has oxygen for.
        self.sprinkled_s = inf

    def burn(self, time_s: float, layer_m: float, oxygen: tuple[float, float]) -> tuple[float, float]:
        """The heat released, in kW, and the kg/s drawn from the lower layer. Oxygen is lower, upper."""
        heat_kw = self._ignition.heat_release_kw(min(time_s, self.sprinkled_s))
        heat_kw *= exp(min(self.sprinkled_s - time_s, 0) / design.SUPPRESSION_S)
        below = plume_kg_per_s(heat_kw, layer_m - BASE_M)
        above = plume_kg_per_s(heat_kw, self._compartment.height_m - max(layer_m, BASE_M))
        usable = sum(
            drawn * share * min(max((share - _NO_FLAME) / (_FULL_FLAME - _NO_FLAME), 0), 1)
            for drawn, share in zip((below, above), oxygen, strict=True)
        )
        # A starved fire settles over some steps, where it would otherwise flare and die by turns.
        self._fed += (
            (min(usable * KJ_PER_KG_OXYGEN / max(heat_kw, 1e-9), 1) - self._fed) * _SETTLING * (heat_kw > 0)
        )
        return heat_kw * self._fed, below

    def warm_sprinkler(self, time_s: float, step_s: float, heat_kw: float, layer_c: float) -> None:
        if not self._compartment.sprinklered or self.sprinkled_s < inf:
            return
        rise, speed = ceiling_jet(heat_kw, design.SPRINKLER_RADIUS_M, self._compartment.height_m - BASE_M)
        gas_c = max(AMBIENT_C + rise, layer_c)
        self._bulb_c += (gas_c - self._bulb_c) * (1 - exp(-sqrt(speed) * step_s / design.SPRINKLER_RTI))
        if self._bulb_c >= design.SPRINKLER_C:
            self.sprinkled_s = time_s
