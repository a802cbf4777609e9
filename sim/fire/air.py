"""The air of a burning building: a hot layer over a cool one in each compartment, as time goes on."""

from dataclasses import dataclass, field
from typing import Final

import numpy as np
from numpy.typing import NDArray

from safecore import MICRO

Values = NDArray[np.float32]

# What is known of the air, in this order. More is always worse, so oxygen is held as what is missing.
HEAT: Final = 0  # °C.
SMOKE: Final = 1  # The extinction coefficient, per metre.
CO: Final = 2  # ppm, as are the next two.
CO2: Final = 3
HCN: Final = 4
O2_LACK: Final = 5  # Percentage points under `OXYGEN_PERCENT`.
MEASURED: Final = {"temperature": HEAT, "smoke": SMOKE, "co": CO, "co2": CO2, "hcn": HCN, "o2": O2_LACK}

AMBIENT_C: Final = 20.0
OXYGEN_PERCENT: Final = 20.9
CLEAN: Final[Values] = np.array([AMBIENT_C, 0, 0, 400, 0, 0], np.float32)
EXTINCTION_M2_PER_KG: Final = 8_700
MAX_VALUES: Final = 40_000_000
_JET_SHARE: Final = 0.1  # The depth of a ceiling jet, as a share of the height.
_THICKEST: Final = 0.999_999  # Of a smoke index; 1 would be an infinite extinction.


@dataclass(frozen=True, slots=True, eq=False)
class Air:
    """Rows are `step_s` apart from time 0. A space that is not among `places` has clean air."""

    places: tuple[str, ...]  # By compartment. A space that spans floors has one on each.
    step_s: float
    layer_m: Values  # By row and compartment: the height of the hot layer's underside.
    upper: Values  # By row, compartment and quantity, as is the next.
    lower: Values
    notes: tuple[str, ...] = ()  # What a reader of the results must know of how it was found.
    sprinkled_s: dict[str, float] = field(default_factory=dict)  # When a sprinkler opened in a space.

    @property
    def end_s(self) -> float:
        return (len(self.layer_m) - 1) * self.step_s

    def compartments(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number, place in enumerate(self.places):
            found.setdefault(place, []).append(number)
        return found

    def at(self, compartments: list[int], height_m: float | None) -> Values:
        """The worst air of some compartments, by row and quantity. No height is under the ceiling."""
        upper, lower, layer_m = (each[:, compartments] for each in (self.upper, self.lower, self.layer_m))
        if height_m is None:
            # A film of smoke is not yet all over the ceiling, however thick it is.
            jet_m = _JET_SHARE * layer_m[0]
            spread = np.clip((layer_m[0] - layer_m + 1e-6) / (jet_m + 1e-6), 0, 1)
            air = lower + (upper - lower) * spread[..., None]
        else:
            air = np.where(layer_m[..., None] < height_m, upper, lower)
        worst: Values = air.max(axis=1)
        return worst


def from_reading(column: int, micro: NDArray[np.float64]) -> NDArray[np.float64]:
    """Readings, in the core's millionths, as one quantity of the air."""
    value = micro / MICRO
    if column == SMOKE:
        return -np.log1p(-np.minimum(value, _THICKEST))
    return OXYGEN_PERCENT - value if column == O2_LACK else value


def to_reading(column: int, air: Values) -> NDArray[np.float64]:
    """The reverse of `from_reading`, for rows of every quantity."""
    value: NDArray[np.float64] = air[..., column].astype(np.float64)
    if column == SMOKE:
        return -np.expm1(-value) * MICRO
    return (OXYGEN_PERCENT - value if column == O2_LACK else value) * MICRO
