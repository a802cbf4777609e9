"""A design fire: t² growth, Alpert's ceiling jet, and smoke that spreads along links.

Each space is one well-mixed volume. This is enough to give a scenario a plausible order of events; for
a design calculation, replay the output of FDS or CFAST.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal

import numpy as np
from numpy.typing import NDArray

from safecore import MICRO, Building, InputError, Sensor
from sim.fire.truth import Fire
from sim.layout import Floats, Layout, layout_of

Growth = Literal["slow", "medium", "fast", "ultra-fast"]
GROWTH_KW_PER_S2: Final[dict[Growth, float]] = {
    "slow": 0.00293,
    "medium": 0.01172,
    "fast": 0.0469,
    "ultra-fast": 0.1876,
}
AMBIENT_C: Final = 20.0
HOTTEST_C: Final = 1_000.0
CEILING_M: Final = 3.0  # Where the building gives no height.
MEAN_RADIUS: Final = 0.38  # From the middle of a square to a point in it, in sides.
SOOT_KG_PER_KJ: Final = 0.07 / 20_000  # A soot yield of 0.07 at 20 MJ/kg.
EXTINCTION_M2_PER_KG: Final = 8_700
EXCHANGE_M2_PER_S: Final = 0.5  # Cubic metres a second through each metre of an opening's width.
UPWARD: Final = 2.0
DOWNWARD: Final = 0.1
# What the sensors resolve, in millionths.
TEMPERATURE_STEP: Final = 500_000
SMOKE_STEP: Final = 2_000
MAX_VALUES: Final = 50_000_000


@dataclass(frozen=True, slots=True)
class Ignition:
    space: str
    growth: Growth = "medium"
    start_s: float = 0
    peak_kw: float = 5_000

    def heat_release_kw(self, time_s: float) -> float:
        return min(GROWTH_KW_PER_S2[self.growth] * max(time_s - self.start_s, 0) ** 2, self.peak_kw)


def ceiling_jet(heat_release_kw: float, radius_m: Floats, height_m: float) -> Floats:
    """Alpert's rise in temperature under an open ceiling, in kelvin."""
    in_plume = 16.9 * heat_release_kw ** (2 / 3) / height_m ** (5 / 3)
    in_jet = 5.38 * (heat_release_kw / np.maximum(radius_m, 1e-9)) ** (2 / 3) / height_m
    return np.where(radius_m / height_m <= 0.18, in_plume, in_jet)


def design_fire(
    building: Building, ignitions: Sequence[Ignition], burn_s: int = 1_200, doors_open: float = 0.5
) -> Fire:
    """A temperature and a smoke sensor in every space, for `burn_s` seconds; then the values hold."""
    layout = layout_of(building)
    wholes, whole_of = np.unique(layout.whole, return_inverse=True)
    places = [layout.places[space] for space in wholes[1:]]
    if 2 * len(places) * burn_s > MAX_VALUES:
        raise InputError(f"a design fire of {burn_s:,} s in {len(places):,} spaces is too large; shorten it")
    heights = {space.id: space.height_mm / 1000 for space in building.spaces if space.height_mm}
    height_m = np.array([heights.get(name, CEILING_M) for name in layout.ids])
    volume_m3 = layout.area_m2 * height_m
    tail, head = np.array(layout.tail, np.int64), np.array(layout.head, np.int64)
    exchange = _exchange(building, layout, volume_m3, doors_open)
    origins = [layout.locate(ignition.space) for ignition in ignitions]
    radii = [_radii(building, layout, origin) for origin in origins]

    values = np.zeros((burn_s + 1, 2, len(wholes)), np.int32)
    soot = np.zeros((len(ignitions), len(layout.ids)))  # kg/m³, from each fire.
    for second in range(burn_s + 1):
        rise = np.zeros(len(layout.ids))
        for ignition, origin, radius_m, density in zip(ignitions, origins, radii, soot, strict=True):
            heat_kw = ignition.heat_release_kw(second)
            moved = exchange * np.maximum(density[tail] - density[head], 0)
            density += (np.bincount(head, moved, len(rise)) - np.bincount(tail, moved, len(rise))) / volume_m3
            density[origin] += heat_kw * SOOT_KG_PER_KJ / volume_m3[origin]
            if heat_kw:
                # Beyond a door the correlation does not hold, so heat is diluted along with the smoke.
                jet = ceiling_jet(heat_kw, radius_m, height_m.item(origin))
                rise = np.maximum(rise, np.maximum(jet, jet[origin] * density / density[origin]))
        temperature = np.minimum(AMBIENT_C + rise, HOTTEST_C)
        smoke = -np.expm1(-EXTINCTION_M2_PER_KG * soot.sum(axis=0))
        np.maximum.at(values[second, 0], whole_of, _resolved(temperature, TEMPERATURE_STEP))
        np.maximum.at(values[second, 1], whole_of, _resolved(smoke, SMOKE_STEP))
    sensors = (
        *(Sensor(f"{place}:modelled temperature", "temperature", (place,), "C") for place in places),
        *(Sensor(f"{place}:modelled smoke", "smoke", (place,), "index") for place in places),
    )
    return Fire((), sensors, np.maximum.accumulate(values[:, :, 1:].reshape(burn_s + 1, -1)))


def _resolved(values: Floats, step: int) -> NDArray[np.int32]:
    return (values * MICRO / step).round().astype(np.int32) * step


def _exchange(building: Building, layout: Layout, volume_m3: Floats, doors_open: float) -> Floats:
    """For each arc, the cubic metres a second that carry smoke along it."""
    shut = {link.id for link in building.links if link.kind in ("door", "lift")}
    floors = {space.id: space.floor for space in building.spaces}
    floor = np.array([floors.get(name, 0) for name in layout.ids])
    tail, head = np.array(layout.tail, np.int64), np.array(layout.head, np.int64)
    climb = np.where(head > 0, floor[head] - floor[tail], 0)
    exchange = (
        np.array(layout.width_m)
        * EXCHANGE_M2_PER_S
        * np.array([doors_open if link in shut else 1 for link in layout.link_ids])
        * np.select([climb > 0, climb < 0], [UPWARD, DOWNWARD], 1)
    )
    # No space trades more than half its air in a second, or the steps would overshoot.
    most = volume_m3 / 2 / np.maximum(np.bincount(tail, minlength=len(floor)), 1)
    limited: Floats = np.minimum(exchange, np.minimum(most[tail], most[head]))
    return limited


def _radii(building: Building, layout: Layout, origin: int) -> Floats:
    """The distance from the fire to each space under the same open ceiling; infinite for the others."""
    import networkx as nx  # Slow to import, and most scenarios have no design fire.

    floors = {space.id: space.floor for space in building.spaces}
    ceiling = nx.MultiGraph()
    ceiling.add_node(layout.ids[origin])
    ceiling.add_weighted_edges_from(
        (link.source, link.target, link.length_mm / 1000)
        for link in building.links
        if link.kind == "opening" and not link.is_exit and floors[link.source] == floors[link.target]
    )
    reach = nx.single_source_dijkstra_path_length(ceiling, layout.ids[origin])
    nearest_m = MEAN_RADIUS * np.sqrt(layout.area_m2[origin])
    radii: Floats = np.maximum([reach.get(name, np.inf) for name in layout.ids], nearest_m)
    return radii
