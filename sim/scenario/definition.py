"""Everything that settles one simulated evacuation."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Final, Literal

from safecore import DEFAULT_POLICY, OUTDOORS, Building, InputError, Policy, Position
from sim.fire.design_fire import Growth
from sim.fire.detectors import detects
from sim.fire.truth import NO_FIRE, USUAL_LIMITS, Fire, Tenability

MAX_OCCUPANTS: Final = 200_000
MAX_DURATION_S: Final = 86_400
_AMENDED: Final = " (amended)"

Movement = Literal["flow", "paper"]
# `first`: the core keeps deciding but nobody listens. `once`: the core runs its first cycle only.
Advice = Literal["all", "first", "once"]
GuidedBy = Literal["personal", "signs", "none"]


@dataclass(frozen=True, slots=True)
class PreMovement:
    """The delay between the alarm and setting off."""

    low_s: float = 0
    high_s: float = 0
    # For `lognormal`, the two values are the 1st and 99th percentiles.
    distribution: Literal["lognormal", "uniform"] = "lognormal"
    after: Literal["start", "detection"] | None = None  # By default detection, if there is a fire to detect.
    awake: bool = False  # Whoever notices smoke or a hazard in their own space sets off at once.
    call_s: float | None = None  # The first of them raises the alarm this much later.

    def __post_init__(self) -> None:
        if not 0 <= self.low_s <= self.high_s <= MAX_DURATION_S:
            raise InputError("low_s must be from 0 to high_s, and high_s at most a day")
        if self.distribution == "lognormal" and self.low_s == 0 < self.high_s:
            raise InputError("a log-normal delay needs low_s above 0; or make it uniform")


@dataclass(frozen=True, slots=True)
class Sensing:
    """How far the sensors fall short of the truth. Each noise is a standard deviation."""

    noise: float = 0  # As a share of the value.
    delay_s: float = 0
    failure_share: float = 0  # These sensors, chosen by the seed, go silent at `failure_time_s`.
    failure_time_s: float = 0
    density_noise: float = 0  # Of each space's headcount, as a share of it.
    failed: tuple[str, ...] = ()  # These go silent then too.


@dataclass(frozen=True, slots=True)
class Guidance:
    """How advice reaches people. Whoever gets or heeds none follows the fixed signs and their own eyes."""

    by: GuidedBy = "personal"
    signs: tuple[str, ...] | None = None  # The spaces that have a changing sign; None is all.
    followed: float = 1  # The share of people who heed it.


@dataclass(frozen=True, slots=True)
class Variation:
    """What differs between the fires of a study. Each chance is drawn anew for each door or sensor."""

    fire_in: tuple[str, ...] = ()  # By area. With none, every room that people use.
    growth: tuple[tuple[Growth, float], ...] = ()  # With none, the stated class and those next to it.
    doors_open: float = 0.5  # The chance that a door stands open. Otherwise it leaks.
    closers_fail: float = 0.1  # The same for a self-closing door.
    sprinklers_fail: float = 0.1
    sensors_fail: float = 0.05
    occupancy: tuple[float, float] = (0.7, 1.0)  # The share of the occupants who are there.
    pre_movement: tuple[float, float] = (0.75, 1.5)  # A factor on everyone's delay.

    def __post_init__(self) -> None:
        if self.occupancy[0] > self.occupancy[1] or self.pre_movement[0] > self.pre_movement[1]:
            raise InputError("give each range with its lower end first")
        if self.growth and not sum(weight for _, weight in self.growth):
            raise InputError("give some growth class a share above 0")


@dataclass(frozen=True, slots=True)
class Scenario:
    building: Building
    positions: tuple[Position, ...]
    policy: Policy = DEFAULT_POLICY
    fire: Fire = NO_FIRE
    movement: Movement = "flow"
    seed: int = 0
    name: str = ""
    advice: Advice = "all"
    pre_movement: PreMovement = PreMovement()
    sensing: Sensing = Sensing()
    jitter: float = 0  # Each mobility is scaled by a factor drawn from 1 ± this.
    step_s: float = 1  # Of `flow` movement.
    duration_s: float = MAX_DURATION_S  # The run ends sooner once nothing more can happen.
    guidance: Guidance = Guidance()
    tenability: Tenability = USUAL_LIMITS
    asleep: frozenset[str] = frozenset()  # Occupants who notice nothing, even if the others are awake.
    vary: Variation = Variation()

    @property
    def alarm_follows_detection(self) -> bool:
        if self.pre_movement.after:
            return self.pre_movement.after == "detection"
        return self.fire.model is not None or any(map(detects, (*self.fire.logged, *self.fire.probed)))

    def __post_init__(self) -> None:
        if not 0 < len(self.positions) <= MAX_OCCUPANTS:
            raise InputError(f"a scenario needs 1 to {MAX_OCCUPANTS:,} occupants")
        name, times = Counter(position.occupant.id for position in self.positions).most_common(1)[0]
        if times > 1:
            raise InputError(f"occupant {name!r} has several positions; give only where they start")
        for position in self.positions:
            if position.space == OUTDOORS or position.time_ms > 0 or position.occupant.mobility <= 0:
                raise InputError(
                    f"occupant {position.occupant.id!r} must start indoors at time 0, with a mobility above 0"
                )
        if not 0.01 <= self.step_s <= 1 or not 0 <= self.jitter < 1 or self.seed < 0:
            raise InputError("the step must be 0.01 to 1 s, the jitter 0 to under 1, and the seed 0 or more")
        if not 0 < self.duration_s <= MAX_DURATION_S:
            raise InputError("the duration must be above zero and at most a day")


def amend(policy: Policy, **changes: Any) -> Policy:
    """A policy with some settings changed, and a name that no longer claims to be the original."""
    changed = replace(policy, **changes)
    if changed == policy or policy.name.endswith(_AMENDED):
        return changed
    return replace(changed, name=policy.name + _AMENDED)
