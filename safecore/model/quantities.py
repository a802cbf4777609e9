"""Everything that a sensor can measure. A new quantity is one entry in `QUANTITIES`."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Final, Literal

MICRO: Final = 1_000_000  # Readings, fused risks and thresholds are in millionths.
UNREACHED: Final = 1 << 62  # Beyond any real value or time.

# When an "all clear" is not believed.
BURNT_ABOVE: Final = 200 * MICRO  # In °C. A sensor that has been this hot has been through a fire.
DENSE: Final = 2  # Air that has been at this many times its threshold...
COLLAPSE_MS: Final = 15_000  # ...cannot be clean this soon, nor at the very next reading.
STEADY_MS: Final = 15_000  # A contact must show its way clear for this long; for the hold, if it chatters.

Quantity = str  # A key of `QUANTITIES`.
SensedKind = Literal["fire", "smoke", "blocked"]
# What a value is in. `buildings` has the other units of each, and converts from them.
BaseUnit = Literal["C", "index", "ppm", "%", "m", "people", ""]


@dataclass(frozen=True, slots=True)
class Meaning:
    """What the values of one quantity mean, all in millionths."""

    unit: BaseUnit
    lowest: int = 0  # A value under this is a fault.
    full_scale: int = 1  # Equation 1 divides a level by this. A contact is there at any value above 0.
    weights: tuple[tuple[SensedKind, int], ...] = ()  # Its risk at full scale, for each hazard it shows.
    detects_at: int | None = None  # The level at which a detector of this kind sounds.
    falls_from: int | None = None  # Where less is worse: the value in clean air.
    needs_operator_above: int = UNREACHED  # A hazard raised above this level never clears by itself.

    @property
    def is_contact(self) -> bool:
        """A contact is on or off, and reports only changes."""
        return not self.unit

    @property
    def is_alarm(self) -> bool:
        """An alarm stays raised until an operator resets it."""
        return self.is_contact and self.detects_at is not None

    @property
    def watches(self) -> bool:
        """Whether it can show fire or smoke, and so monitors the places that it covers."""
        return any(kind != "blocked" for kind, _ in self.weights)

    def level(self, value: int) -> int:
        """A value on the scale of `full_scale` and `detects_at`, where more is always worse."""
        return value if self.falls_from is None else self.falls_from - value


def _alarm(*closes: SensedKind) -> Meaning:
    return Meaning("", weights=tuple((kind, MICRO) for kind in closes), detects_at=1, needs_operator_above=0)


def _shows(fire: int, smoke: int) -> tuple[tuple[SensedKind, int], ...]:
    return ("fire", fire), ("smoke", smoke)


_HEAT: Final = _shows(fire=950_000, smoke=300_000)
_TOXIC: Final = _shows(fire=20_000, smoke=850_000)

QUANTITIES: Final[Mapping[Quantity, Meaning]] = MappingProxyType(
    {
        "temperature": Meaning("C", -60 * MICRO, 400 * MICRO, _HEAT, 54 * MICRO, None, BURNT_ABOVE),
        "smoke": Meaning("index", -50_000, MICRO, _shows(100_000, 850_000), 40_000),
        "co2": Meaning("ppm", -990 * MICRO, 3_000 * MICRO, _shows(20_000, 40_000)),
        "co": Meaning("ppm", -50 * MICRO, 1_200 * MICRO, _TOXIC, 50 * MICRO),
        "hcn": Meaning("ppm", -5 * MICRO, 50 * MICRO, _TOXIC, 5 * MICRO),
        "o2": Meaning("%", 0, 17_600_000, _TOXIC, falls_from=20_900_000),
        "layer_height": Meaning("m"),
        "headcount": Meaning("people"),
        "blocked": Meaning("", weights=(("blocked", MICRO),)),
        "fire_alarm": _alarm("fire"),
        "heat_alarm": _alarm("fire"),
        "sprinkler_flow": _alarm("fire"),
        "smoke_alarm": _alarm("smoke"),
        "co_alarm": _alarm("smoke"),
        "call_point": _alarm(),  # Someone has seen a fire, which need not be where they stand.
    }
)
