"""A design fire: what burns, where and how fast, and how the doors stand. Either fire model takes one."""

from dataclasses import dataclass
from math import sqrt
from typing import Final, Literal

from safecore import Building, InputError

Growth = Literal["slow", "medium", "fast", "ultra-fast"]
GROWTH_KW_PER_S2: Final[dict[Growth, float]] = {
    "slow": 0.00293,
    "medium": 0.01172,
    "fast": 0.0469,
    "ultra-fast": 0.1876,
}
FireModel = Literal["built-in", "cfast"]
DoorState = Literal["open", "leaking", "shut"]
# The share of a door's width that passes smoke. A leaking door is closed, with gaps round its leaf.
DOOR_SHARES: Final[dict[DoorState, float]] = {"open": 1.0, "leaking": 0.03, "shut": 0.0}

DEFAULT_BURN_S: Final = 1_200
LONGEST_BURN_S: Final = 7_200
USUAL_CFAST_COMPARTMENTS: Final = 30  # Its time grows steeply with their number, and it begins to stall.
MOST_CFAST_COMPARTMENTS: Final = 100
BASE_M: Final = 0.3  # Of the flames, above the floor.
KW_PER_M2: Final = 500.0
RADIATED: Final = 0.35
KJ_PER_KG_OXYGEN: Final = 13_100.0

# One standard-response head, as far from the fire as a 3.5 m grid allows.
SPRINKLER_C: Final = 68.0
SPRINKLER_RTI: Final = 100.0  # √(m s).
SPRINKLER_RADIUS_M: Final = 2.5
SPRAY_MM_PER_S: Final = 0.07
SUPPRESSION_S: Final = 3 * SPRAY_MM_PER_S**-1.85  # Evans's time for the heat release to fall by 1/e.


@dataclass(frozen=True, slots=True)
class Ignition:
    space: str
    growth: Growth = "medium"
    start_s: float = 0
    peak_kw: float = 5_000

    def heat_release_kw(self, time_s: float) -> float:
        return min(GROWTH_KW_PER_S2[self.growth] * max(time_s - self.start_s, 0) ** 2, self.peak_kw)

    @property
    def peak_s(self) -> float:
        return self.start_s + sqrt(self.peak_kw / GROWTH_KW_PER_S2[self.growth])


@dataclass(frozen=True, slots=True)
class Fuel:
    """Yields are kilograms for each kilogram burnt. The fuel is taken to be CH₂O₀.₅."""

    soot_yield: float = 0.07
    co_yield: float = 0.04
    hcn_yield: float = 0.0
    kj_per_kg: float = 20_000

    @property
    def co2_yield(self) -> float:
        """From the carbon that the other products leave."""
        return 44 * (1 / 22 - self.soot_yield / 12 - self.co_yield / 28 - self.hcn_yield / 27)

    def __post_init__(self) -> None:
        if self.co2_yield < 0:
            raise InputError("these yields need more carbon than the fuel has; give each in kg per kg burnt")


@dataclass(frozen=True, slots=True)
class DesignFire:
    building: Building
    ignitions: tuple[Ignition, ...]
    burn_s: int = DEFAULT_BURN_S
    doors_open: float = 0.5  # The share for a door that is not in `doors`, self-closing or locked.
    doors: tuple[tuple[str, float], ...] = ()
    fuel: Fuel = Fuel()
    sprinklers: bool | None = None  # None leaves it to the building.
    model: FireModel = "built-in"
    cfast_compartments: int = USUAL_CFAST_COMPARTMENTS

    def __post_init__(self) -> None:
        if not self.ignitions:
            raise InputError("a design fire needs a space to start in")
        if not 0 < self.burn_s <= LONGEST_BURN_S:
            raise InputError(f"a design fire lasts at most {LONGEST_BURN_S:,} s; set duration_s lower")


def ceiling_jet(heat_release_kw: float, radius_m: float, height_m: float) -> tuple[float, float]:
    """Alpert's rise in temperature, in kelvin, and speed, in m/s, under an open ceiling."""
    if radius_m / height_m <= 0.18:
        rise = 16.9 * heat_release_kw ** (2 / 3) / height_m ** (5 / 3)
        return rise, 0.96 * (heat_release_kw / height_m) ** (1 / 3)
    rise = 5.38 * (heat_release_kw / radius_m) ** (2 / 3) / height_m
    return rise, 0.195 * heat_release_kw ** (1 / 3) * sqrt(height_m) / radius_m ** (5 / 6)
