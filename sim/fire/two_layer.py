"""The built-in fire: a two-layer zone model, with CFAST's plume and vent flows and simpler heat loss.

At constant pressure a layer's heat is in step with its volume. So each layer is a volume, a lightness
(1 - ρ/ρ₀) and an amount of burnt fuel, and heating adds volume that weighs nothing.
"""

from math import ceil, inf, sqrt
from typing import Final

import numpy as np

from buildings.progress import Progress, quiet
from sim.fire.air import (
    AMBIENT_C,
    CLEAN,
    EXTINCTION_M2_PER_KG,
    HEAT,
    MAX_VALUES,
    O2_LACK,
    OXYGEN_PERCENT,
    SMOKE,
    Air,
    Values,
)
from sim.fire.burning import OXYGEN_KG_PER_KG, Burning
from sim.fire.design_fire import KJ_PER_KG_OXYGEN, RADIATED, DesignFire, Fuel
from sim.fire.enclosure import Enclosure, enclose
from sim.fire.vents import Streams, Vents
from sim.topology import Floats, Ints

STEP_S: Final = 2.0
AMBIENT_K: Final = AMBIENT_C + 273.15
AIR_KG_PER_M3: Final = 1.2
KJ_PER_M3: Final = AIR_KG_PER_M3 * 1.012 * AMBIENT_K  # The heat that swells air by a cubic metre.
LINING: Final = sqrt(0.16e-3 * 790 * 0.9)  # √(kρc) of gypsum board, in kW √s / (m² K).
STEFAN_BOLTZMANN: Final = 5.67e-11  # kW / (m² K⁴).
_LIGHTEST: Final = 1 - AMBIENT_K / 1_273.15  # Air at 1,000 °C.
_THINNEST: Final = 1e-4  # Of a layer, as a share of its compartment.
_INFRARED: Final = 0.13  # Soot absorbs this share as much heat as it does light.
_BEAM: Final = 1.8  # The mean path of radiation through a layer, in depths.
_AHEAD: Final = 150  # At least this many clear compartments are computed besides the smoky ones.
_SETTLING_ROUNDS: Final = 12  # For the pressures of a new enclosure.
_TRACE: Final = 0.02  # An extinction per metre that neither a detector nor a person notices.


def burn(design: DesignFire, progress: Progress = quiet) -> Air:
    return burn_in(enclose(design), design.fuel, design.burn_s, progress)


def burn_in(whole: Enclosure, fuel: Fuel, burn_s: float, progress: Progress = quiet) -> Air:
    """Compute the compartments near the fire, and take in more whenever smoke gets to their rim."""
    numbers = whole.nearest({where for where, _ in whole.fires}, _AHEAD)
    layers = _Layers(whole.part(numbers), fuel)
    every = ceil(burn_s / STEP_S * len(whole.compartments) * 5 / MAX_VALUES)
    rows, history = ceil(burn_s / STEP_S / every) + 1, []
    for row in range(rows):
        history.append(layers.state())
        for step in range(row * every, (row + 1) * every):
            layers.advance(step * STEP_S)
        if len(numbers) < len(whole.compartments) and layers.smoke_at_rim:
            beside = whole.with_neighbours({numbers[each] for each in layers.smoky().tolist()})
            numbers += sorted(set(whole.nearest(beside, 2 * len(beside) + _AHEAD)) - set(numbers))
            layers = layers.widened(whole.part(numbers))
        if row % 20 == 0:
            progress("Computing the fire", row, rows)
    return _gathered(history, STEP_S * every, layers, fuel)


def _gathered(history: list[Values], step_s: float, layers: "_Layers", fuel: Fuel) -> Air:
    """The air of the compartments that the fire reached."""
    compartments = layers.enclosure.compartments
    thickest = np.zeros(len(compartments), np.float32)
    for state in history:
        np.maximum(thickest[: state.shape[1]], state[4], out=thickest[: state.shape[1]])
    reached = np.flatnonzero(thickest * layers.extinction_m2_per_kg > _TRACE / 100)
    reached = np.union1d(reached, [where for where, _ in layers.fires])
    every = ceil(len(history) * len(reached) * 13 / MAX_VALUES)
    states = np.zeros((len(history[::every]), 5, len(reached)), np.float32)
    states[:, 0] = [compartments[number].height_m for number in reached]
    for row, state in zip(states, history[::every], strict=True):
        known = reached[: reached.searchsorted(state.shape[1])]
        row[:, : len(known)] = state[:, known]
    return Air(
        tuple(compartments[number].place for number in reached),
        step_s * every,
        layer_m=states[:, 0],
        upper=_as_air(states[:, [2, 4]], fuel),
        lower=_as_air(states[:, [1, 3]], fuel),
        sprinkled_s={
            compartments[where].place: fire.sprinkled_s
            for where, fire in layers.fires
            if fire.sprinkled_s < inf
        },
    )


def _as_air(state: Values, fuel: Fuel) -> Values:
    density, burnt = 1 - state[:, 0], state[:, 1]
    moles = 29 / AIR_KG_PER_M3 * burnt / density  # For each mole of air, if a product's molar mass were 1.
    oxygen = fuel.kj_per_kg / KJ_PER_KG_OXYGEN / 32
    made = [
        0,
        0,
        1e6 * fuel.co_yield / 28,
        1e6 * fuel.co2_yield / 44,
        1e6 * fuel.hcn_yield / 27,
        100 * oxygen,
    ]
    air: Values = CLEAN + moles[..., None] * np.array(made, np.float32)
    air[..., HEAT] = AMBIENT_K / density - 273.15
    air[..., SMOKE] = burnt * fuel.soot_yield * EXTINCTION_M2_PER_KG
    air[..., O2_LACK] = np.minimum(air[..., O2_LACK], OXYGEN_PERCENT)  # A closet's fire dies a step late.
    return air


class _Layers:
    """Arrays by layer hold the lower ones and then the upper, as `Vents` numbers them."""

    def __init__(self, enclosure: Enclosure, fuel: Fuel) -> None:
        self.enclosure, compartments = enclosure, enclosure.compartments
        self._vents, self._fuel = Vents(enclosure), fuel
        self.size = size = self._vents.size
        self.extinction_m2_per_kg = fuel.soot_yield * EXTINCTION_M2_PER_KG
        self.fires = [(where, Burning(ignition, compartments[where])) for where, ignition in enclosure.fires]
        self._lit_s = min(ignition.start_s for _, ignition in enclosure.fires)
        self._area_m2 = np.array([*(each.area_m2 for each in compartments), 1e6])
        self._height_m = np.array([*(each.height_m for each in compartments), 1e6])
        self._round_m = np.array([*(2 * (each.width_m + each.depth_m) for each in compartments), 0])
        self._room_m3 = self._area_m2 * self._height_m
        self._least_m3 = self._room_m3 * _THINNEST
        self._volume = np.concatenate([self._room_m3 - self._least_m3, self._least_m3])
        self._soaked = np.zeros(size)  # kJ in each square metre of the lining.
        self.layer_m: Floats = self._volume[:size] / self._area_m2
        self.lightness, self.burnt = np.zeros(2 * size), np.zeros(2 * size)  # The second in kg/m³.

    def state(self) -> Values:
        """By compartment: the layer's height, each layer's lightness, and each layer's burnt fuel."""
        rows = np.concatenate([self.layer_m, self.lightness, self.burnt], dtype=np.float32)
        return rows.reshape(5, -1)[:, :-1]

    def smoky(self) -> Ints:
        return np.flatnonzero(self.burnt[self.size :] * self.extinction_m2_per_kg > _TRACE)

    @property
    def smoke_at_rim(self) -> bool:
        return bool(self.enclosure.rim) and not set(self.enclosure.rim).isdisjoint(self.smoky().tolist())

    def widened(self, enclosure: Enclosure) -> "_Layers":
        """The same air in an enclosure that begins with these compartments."""
        wider, kept = _Layers(enclosure, self._fuel), self.size - 1
        for name in ("_volume", "lightness", "burnt", "_soaked", "layer_m"):
            getattr(wider, name).reshape(-1, wider.size)[:, :kept] = getattr(self, name).reshape(
                -1, self.size
            )[:, :kept]
        wider.fires = self.fires
        for _ in range(_SETTLING_ROUNDS):
            wider._vents.flow(wider.layer_m, wider.lightness, np.zeros(wider.size))
        return wider

    def advance(self, time_s: float) -> None:
        size, time_s = self.size, time_s + STEP_S / 2
        if time_s < self._lit_s:
            return
        hot_k = AMBIENT_K / (1 - self.lightness[size:])
        depth_m = self._height_m - self.layer_m
        absorbing = self.burnt[size:] * (_INFRARED * self.extinction_m2_per_kg)
        opacity = -np.expm1(-_BEAM * depth_m * absorbing)
        heat_kw = -self._lose_heat(time_s, hot_k, depth_m, opacity)
        burnt, plume = np.zeros(size), np.zeros(size)
        for where, fire in self.fires:
            oxygen = (self._oxygen(where), self._oxygen(where + size))
            released_kw, drawn = fire.burn(time_s, self.layer_m.item(where), oxygen)
            fire.warm_sprinkler(time_s, STEP_S, released_kw, hot_k.item(where) - 273.15)
            heat_kw[where] += released_kw * (1 - RADIATED * (1 - opacity.item(where) / 2))
            burnt[where] += released_kw / self._fuel.kj_per_kg
            plume[where] += drawn / AIR_KG_PER_M3 / (1 - self.lightness.item(where))
        swelling = heat_kw / KJ_PER_M3
        self._move(self._vents.flow(self.layer_m, self.lightness, swelling), swelling, burnt, plume)

    def _oxygen(self, layer: int) -> float:
        used = self.burnt.item(layer) * self._fuel.kj_per_kg / KJ_PER_KG_OXYGEN
        return OXYGEN_KG_PER_KG - used / AIR_KG_PER_M3 / (1 - self.lightness.item(layer))

    def _lose_heat(self, time_s: float, hot_k: Floats, depth_m: Floats, opacity: Floats) -> Floats:
        """The kW that each upper layer gives to its ceiling and walls."""
        lining_k = AMBIENT_K + self._soaked / (0.7 * LINING * sqrt(time_s - self._lit_s + STEP_S))
        excess_k, glow = hot_k - lining_k, STEFAN_BOLTZMANN * opacity
        convecting = 1.4e-3 * np.cbrt(np.abs(excess_k))
        transfer = convecting + glow * (hot_k**2 + lining_k**2) * (hot_k + lining_k)  # kW / (m² K).
        lined_m2 = self._area_m2 + self._round_m * depth_m
        kj_per_k = self._volume[self.size :] * KJ_PER_M3 / hot_k
        # Over a step a thin or very hot layer cools toward its lining, and never past it.
        flux = np.maximum(excess_k, 0) * transfer / (1 + transfer * lined_m2 * STEP_S / kj_per_k)
        self._soaked += flux * STEP_S
        lost: Floats = flux * lined_m2
        return lost

    def _move(self, streams: Streams, swelling: Floats, burnt: Floats, plume: Floats) -> None:
        size, held = self.size, self._volume
        source, target, volume = streams.source, streams.target, streams.volume * STEP_S
        leaving = np.bincount(source, volume, 2 * size).astype(float, copy=False)
        leaving[:size] += plume * STEP_S
        # No layer gives more in a step than it holds.
        share = held / np.maximum(leaving, held)
        volume *= share[source]
        lifted, kept = plume * STEP_S * share[:size], held - leaving * share
        after = kept + np.bincount(target, volume, 2 * size)
        light = kept * self.lightness + np.bincount(target, volume * self.lightness[source], 2 * size)
        smoke = kept * self.burnt + np.bincount(target, volume * self.burnt[source], 2 * size)
        after[size:] += lifted + swelling * STEP_S
        light[size:] += lifted * self.lightness[:size] + swelling * STEP_S
        smoke[size:] += lifted * self.burnt[:size] + burnt * STEP_S
        upper = np.minimum(np.maximum(after[size:], self._least_m3), self._room_m3 - self._least_m3)
        held[:size], held[size:] = self._room_m3 - upper, upper
        spread = np.maximum(after, held)
        self.lightness = np.minimum(np.maximum(light / spread, 0), _LIGHTEST)
        self.burnt = smoke / spread
        self.lightness[size - 1 :: size] = self.burnt[size - 1 :: size] = 0
        self.layer_m = held[:size] / self._area_m2
