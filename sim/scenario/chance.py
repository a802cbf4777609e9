"""Every random draw. Each purpose has its own stream, so runs that share a seed are paired."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal, get_args

import numpy as np

from safecore import MILLI, Sensor
from sim.scenario.definition import Scenario
from sim.topology import Floats

Purpose = Literal[
    "placing", "jitter", "pre-movement", "failure", "noise", "density", "following", "fire", "doors", "crowd"
]


def stream(seed: int, purpose: Purpose) -> np.random.Generator:
    return np.random.default_rng([seed, get_args(Purpose).index(purpose)])


def draw_mobility(scenario: Scenario) -> Floats:
    stated: Floats = np.array([position.occupant.mobility / MILLI for position in scenario.positions])
    return stated * stream(scenario.seed, "jitter").uniform(
        1 - scenario.jitter, 1 + scenario.jitter, len(stated)
    )


def draw_delays(scenario: Scenario) -> Floats:
    delay, people = scenario.pre_movement, len(scenario.positions)
    draw = stream(scenario.seed, "pre-movement")
    if delay.distribution == "uniform" or delay.low_s == delay.high_s:
        return draw.uniform(delay.low_s, delay.high_s, people)
    low, high = np.log([delay.low_s, delay.high_s])
    return draw.lognormal((low + high) / 2, (high - low) / 2 / NormalDist().inv_cdf(0.99), people).round(3)


def draw_followers(scenario: Scenario) -> list[bool]:
    """Who heeds the guidance."""
    draws = stream(scenario.seed, "following").random(len(scenario.positions))
    heeding: list[bool] = (draws < scenario.guidance.followed).tolist()
    return heeding


def failing(scenario: Scenario, sensors: Sequence[Sensor]) -> set[str]:
    """The sensors that go silent: those named, and a share of all."""
    order = stream(scenario.seed, "failure").permutation(len(sensors))
    drawn = {sensors[n].id for n in order[: round(scenario.sensing.failure_share * len(order))]}
    return drawn.union(scenario.sensing.failed)
