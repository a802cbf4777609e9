"""Awkward buildings, policies and sensors. The dice are Hypothesis's, or a seeded `Random`."""

from dataclasses import fields, replace
from itertools import pairwise
from random import Random
from typing import Final

from safecore import (
    DEFAULT_POLICY,
    MICRO,
    OUTDOORS,
    PAPER_POLICY,
    Building,
    Link,
    Policy,
    Sensor,
    Space,
    Thresholds,
    Weights,
)
from safecore.model.building import LinkKind
from safecore.model.policy import MAX_WEIGHT
from safecore.model.quantities import Quantity

MOST_SPACES: Final = 10

# For each quantity: calm values, and values on both sides of each threshold and far beyond.
CALM: Final[dict[Quantity, tuple[int, ...]]] = {
    "temperature": (20 * MICRO, -60 * MICRO, 42_104_842),
    "smoke": (0, -50_000, 117_645),
    "co2": (400 * MICRO, 7_000 * MICRO),
    "co": (0, -50 * MICRO, 49_999_999, 50 * MICRO),
    "o2": (20_900_000, 25 * MICRO, 18_829_433),
    "layer_height": (2_500_000,),
    "call_point": (0,),
    "blocked": (0,),
    "fire_alarm": (0,),
    "smoke_alarm": (0,),
    "headcount": (0, MICRO),
}
RAISED: Final[dict[Quantity, tuple[int, ...]]] = {
    "temperature": (90 * MICRO, 42_104_843, 58_946_947, 58_946_948, 200 * MICRO, 10**15),
    "smoke": (300_000, 117_646, 164_704, 164_705, 1_400_000),
    "co2": (10_500 * MICRO, 8_000 * MICRO, 30_000 * MICRO),
    "co": (300 * MICRO, 150 * MICRO, 5_000 * MICRO),
    "o2": (17 * MICRO, 18_829_432, 0),
    "layer_height": (MICRO,),
    "call_point": (MICRO,),
    "blocked": (MICRO, 1),
    "fire_alarm": (MICRO,),
    "smoke_alarm": (MICRO,),
    "headcount": (40 * MICRO, 3 * MICRO, 400 * MICRO),
}
_QUANTITIES: Final[tuple[Quantity, ...]] = ("smoke", "temperature", "smoke", "temperature", *CALM)
_LINK_KINDS: Final[tuple[LinkKind, ...]] = ("door", "door", "opening", "stair", "ramp", "lift")


def rarely(dice: Random, one_in: int) -> bool:
    """Hypothesis shrinks toward False, and so toward the plain case."""
    return dice.randint(1, one_in) == one_in


def any_building(dice: Random) -> Building:
    spaces = [_any_space(dice, f"s{number}") for number in range(dice.randint(1, MOST_SPACES))]
    names = [space.id for space in spaces]
    if rarely(dice, 2):
        # The whole is one of its own parts, only a name, or a listed space with no links.
        whole = dice.choice(("s0", "hall", "listed"))
        for index in range(whole == "s0", min(3, len(names))):
            spaces[index] = replace(spaces[index], part_of=whole)
        spaces += [_any_space(dice, whole)] if whole == "listed" else []
    ends = [(name, dice.choice(names[:n])) for n, name in enumerate(names) if n and not rarely(dice, 12)]
    ends += [(dice.choice(names), OUTDOORS) for _ in range(dice.choice((1, 2, 2, 3, 3, 0)))]
    ends += [(dice.choice(names), dice.choice(names)) for _ in range(dice.randint(0, len(names)))]
    links = [_any_link(dice, f"d{number}", *pair) for number, pair in enumerate(ends) if pair[0] != pair[1]]
    return Building("Generated", tuple(spaces), tuple(links))


def with_long_corridor(dice: Random, building: Building) -> Building:
    """The building with a corridor in four parts, which has an exit at each end."""
    parts = [f"c{number}" for number in range(4)]
    ends = [*pairwise((OUTDOORS, *parts, OUTDOORS)), (dice.choice(parts), "s0")]
    lengths_mm = (5_000, 1_000, 40_000)
    links = (Link(f"e{n}", *pair, length_mm=dice.choice(lengths_mm)) for n, pair in enumerate(ends))
    spaces = (Space(part, "corridor", part_of="corridor") for part in parts)
    return replace(building, spaces=(*spaces, *building.spaces), links=(*building.links, *links))


def _any_space(dice: Random, name: str) -> Space:
    plain = Space(name, area_cm2=dice.choice((200_000, 20_000)))
    if not rarely(dice, 3):
        return plain
    return dice.choice(
        (
            replace(plain, floor=1),
            replace(plain, floor=2, kind="stair"),
            replace(plain, refuge=True),
            replace(plain, capacity=1),
            replace(plain, kind="lift"),
            replace(plain, excluded=True),
        )
    )


def _any_link(dice: Random, name: str, source: str, target: str) -> Link:
    length_mm = dice.choice((5_000, 5_000, 1_000, 0, 12_345, 40_000))
    if not rarely(dice, 3):
        return Link(name, source, target, length_mm=length_mm)
    if rarely(dice, 3):
        source, target = target, source
    width_mm = dice.choice((900, 400, 2_400))
    return Link(
        name, source, target, dice.choice(_LINK_KINDS), length_mm, width_mm, rarely(dice, 3), rarely(dice, 6)
    )


def any_policy(dice: Random, building: Building) -> Policy:
    """A built-in policy with short timers, and often with hostile weights."""
    policy = replace(
        dice.choice((DEFAULT_POLICY, PAPER_POLICY)),
        hold_ms=dice.choice((10_000, 5_000, 1, 20_000)),
        silence_ms=dice.choice((100_000, 20_000, 7_500)),
    )
    if rarely(dice, 2):
        hostile = (0, -MAX_WEIGHT, MAX_WEIGHT, -1_000, 1_000)
        policy = replace(policy, weights=Weights(*(dice.choice(hostile) for _ in fields(Weights))))
    if rarely(dice, 3):
        policy = replace(
            policy,
            candidates=dice.choice((1, 2, 12)),
            coordination=dice.choice(("none", "virtual-load", "capacity")),
            adapt_values=rarely(dice, 2),
        )
    if rarely(dice, 4):
        kitchen = Thresholds(400_000, 150_000, 300_000, 120_000)
        policy = replace(policy, place_thresholds=((dice.choice(building.spaces).id, kitchen),))
    return policy


def any_sensors(dice: Random, building: Building) -> tuple[Sensor, ...]:
    spaces = [space.id for space in building.spaces]
    sensors: list[Sensor] = []
    for number in range(dice.randint(1, 8)):
        quantity = dice.choice(_QUANTITIES)
        on_a_link = quantity != "headcount" and building.links and rarely(dice, 5)
        places: tuple[str, ...] = (dice.choice(building.links).id if on_a_link else dice.choice(spaces),)
        if sensors and quantity != "headcount" and rarely(dice, 3):
            places = sensors[-1].places
        shared = (dice.choice(spaces),) if rarely(dice, 6) else ()
        height_mm = 1_500 if rarely(dice, 6) else None
        heartbeat_ms = dice.choice((10_000, 30_000)) if rarely(dice, 6) else None
        sensors.append(Sensor(f"S{number}", quantity, places + shared, "", heartbeat_ms, height_mm))
    return tuple(sensors)
