"""Fractional effective doses: 1 incapacitates half of a population, and 0.3 is the usual design limit."""

from typing import Final

import numpy as np

from sim.fire.air import CO, CO2, HCN, HEAT, O2_LACK, OXYGEN_PERCENT, Values
from sim.topology import Floats

INCAPACITATING: Final = 1.0
# Below these the formulas give a small dose in any ordinary room.
BREATHABLE_O2_PERCENT: Final = 19.5
BEARABLE_C: Final = 30.0
_MOST_EXPONENT: Final = 30  # Incapacitating at once, and far from overflow.


def toxic_per_s(air: Values) -> Floats:
    """Purser's dose from CO, HCN and want of oxygen, with the faster breathing of CO₂, as in FDS.

    >>> air = np.array([20, 0, 3241.86, 34306, 0, 20.9 - 9.7727], np.float32)
    >>> round(60 * float(toxic_per_s(air)), 4)
    0.3596
    """
    co, co2, hcn, lack = (np.maximum(air[..., n], 0).astype(float) for n in (CO, CO2, HCN, O2_LACK))
    cyanide = np.where(hcn > 0, np.exp(np.minimum(hcn / 43, _MOST_EXPONENT)) / 220 - 0.0045, 0)
    breathing = np.exp(np.minimum(0.1903 * co2 / 10_000 + 2.0004, _MOST_EXPONENT)) / 7.1
    hypoxia = np.where(lack > OXYGEN_PERCENT - BREATHABLE_O2_PERCENT, np.exp(0.54 * lack - 8.13), 0)
    per_minute: Floats = (2.764e-5 * co**1.036 + cyanide) * breathing + hypoxia
    return per_minute / 60


def heat_per_s(air: Values) -> Floats:
    """The dose of convected heat for someone fully clothed (ISO 13571)."""
    celsius = air[..., HEAT].astype(float)
    per_minute: Floats = np.where(celsius > BEARABLE_C, np.abs(celsius) ** 3.61 / 4.1e8, 0)
    return per_minute / 60
