"""Everything that settles one simulated evacuation."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Final, Literal

from safecore import DEFAULT_POLICY, OUTDOORS, Building, InputError, Policy, Position
from sim.fire.truth import NO_FIRE, Fire

MAX_OCCUPANTS: Final = 200_000
MAX_DURATION_S: Final = 86_400
_AMENDED: Final = " (amended)"

Movement = Literal["flow", "paper"]
# `first`: the core keeps deciding but nobody listens. `once`: the core runs its first cycle only.
Advice = Literal["all", "first", "once"]


@dataclass(frozen=True, slots=True)
class PreMovement:
    """The delay before someone sets off. Whoever is caught by a hazard sets off at once."""

    low_s: float = 0
    high_s: float = 0
    # For `lognormal`, the two values are the 1st and 99th percentiles.
    distribution: Literal["lognormal", "uniform"] = "lognormal"
    after: Literal["start", "detection"] = "start"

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
