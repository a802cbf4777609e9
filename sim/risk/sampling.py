"""One fire of a study, drawn from a scenario by a seed.

Each kind of draw has its own stream, and a sensor's failure hangs on its id alone. So two scenarios of
one building meet the same fires, whatever else differs.
"""

import hashlib
from dataclasses import replace
from math import ceil
from typing import Final

import numpy as np

from safecore import InputError, Space
from sim.fire.design_fire import DOOR_SHARES, GROWTH_KW_PER_S2, LONGEST_BURN_S, DesignFire, Growth
from sim.fire.detectors import sensors_of
from sim.fire.enclosure import lifts_of
from sim.scenario.chance import stream
from sim.scenario.definition import Scenario
from sim.scenario.placing import occupiable

MAX_FIRES: Final = 100_000
_SEEDS_APART: Final = 1_000_000  # So that studies with different seeds share no fire.


def seeds_for(scenario: Scenario, fires: int, after: int = 0) -> range:
    if not 0 < fires <= MAX_FIRES:
        raise InputError(f"a study has 1 to {MAX_FIRES:,} fires")
    first = scenario.seed * _SEEDS_APART + after + 1
    return range(first, first + fires)


def design_of(scenario: Scenario) -> DesignFire:
    if not isinstance(scenario.fire.model, DesignFire):
        raise InputError(f"{scenario.name}: this needs a design fire; add 'fire'")
    return scenario.fire.model


def fire_spaces(scenario: Scenario) -> list[Space]:
    """Where a fire may start."""
    if scenario.vary.fire_in:
        return [space for space in scenario.building.spaces if space.id in scenario.vary.fire_in]
    used = occupiable(scenario.building)
    return [space for space in used if space.kind == "room"] or used


def growth_shares(scenario: Scenario) -> dict[Growth, float]:
    """By default half are of the stated class, and a quarter each of those on either side."""
    shares, classes = dict(scenario.vary.growth), list(GROWTH_KW_PER_S2)
    if not shares:
        stated = classes.index(design_of(scenario).ignitions[0].growth)
        for step in (-1, 0, 0, 1):
            growth = classes[min(max(stated + step, 0), len(classes) - 1)]
            shares[growth] = shares.get(growth, 0) + 1
    return {growth: shares[growth] / sum(shares.values()) for growth in classes if shares.get(growth)}


def sample(scenario: Scenario, seed: int) -> Scenario:
    vary, delay, draw = scenario.vary, scenario.pre_movement, stream(seed, "crowd")
    present = max(round(draw.uniform(*vary.occupancy) * len(scenario.positions)), 1)
    factor = draw.uniform(*vary.pre_movement)
    there = np.sort(draw.permutation(len(scenario.positions))[:present]).tolist()
    design = _draw_fire(scenario, seed)
    # Slower people need a longer fire, unless the scenario ends sooner.
    burn_s = min(design.burn_s + max(factor - 1, 0) * delay.high_s, scenario.duration_s, LONGEST_BURN_S)
    sensors = sensors_of(scenario.fire, scenario.building)
    failed = (sensor.id for sensor in sensors if _draw_for(sensor.id, seed) < vary.sensors_fail)
    return replace(
        scenario,
        positions=tuple(scenario.positions[who] for who in there),
        fire=replace(scenario.fire, model=replace(design, burn_s=ceil(burn_s))),
        pre_movement=replace(delay, low_s=delay.low_s * factor, high_s=delay.high_s * factor),
        sensing=replace(scenario.sensing, failed=(*scenario.sensing.failed, *failed)),
        seed=seed,
    )


def _draw_for(name: str, seed: int) -> float:
    digest = hashlib.sha256(f"{seed}:{name}".encode(errors="replace")).digest()
    return int.from_bytes(digest[:6]) / 2**48


def _draw_fire(scenario: Scenario, seed: int) -> DesignFire:
    design, vary, draw = design_of(scenario), scenario.vary, stream(seed, "fire")
    spaces = sorted(fire_spaces(scenario), key=lambda space: space.id)
    if not spaces:
        raise InputError(f"{scenario.name}: no space is in use; say where fires start with 'vary: fire_in'")
    areas, shares = np.array([space.area_cm2 for space in spaces]), growth_shares(scenario)
    space = spaces[draw.choice(len(spaces), p=areas / areas.sum())]
    growth = list(shares)[draw.choice(len(shares), p=list(shares.values()))]
    lifts, doors = lifts_of(design.building), {}
    for link in design.building.links:
        if link.kind == "door" and not link.locked and lifts.isdisjoint((link.source, link.target)):
            stands_open = _draw_for(link.id, seed) < (
                vary.closers_fail if link.self_closing else vary.doors_open
            )
            doors[link.id] = DOOR_SHARES["open" if stands_open else "leaking"]
    return replace(
        design,
        ignitions=(replace(design.ignitions[0], space=space.id, growth=growth, start_s=0),),
        doors=tuple(sorted((doors | dict(design.doors)).items())),
        sprinklers=False if draw.random() < vary.sprinklers_fail else design.sprinklers,
    )
