"""From a reading to a risk (Equations 1 and 2), and the latch that holds a hazard (paper 3.2).

A latch belongs to one sensor, one place and one kind of hazard. Readings only ever raise its level.
Only `settle` lowers it, and a hazard only together with every other latch of that place and kind.
"""

from dataclasses import dataclass

CLEAR = 0
WARNING = 1
HAZARD = 2


@dataclass(frozen=True)
class Latch:
    level: int
    above: bool  # The last believable reading was at or above the off threshold.
    calm_ms: int  # For how long it has read under the off threshold without a break; -1 if it has not.


def fused_risk(value: int, weight: int, full_scale: int) -> int:
    """One term of Equation 1, in millionths, rounded up and capped at 1."""
    if value <= 0 or weight <= 0 or full_scale <= 0:
        return 0
    return min((value * weight + full_scale - 1) // full_scale, 1000000)


def highest_under(threshold: int, weight: int, full_scale: int) -> int:
    """The highest value whose fused risk is under the threshold."""
    if weight <= 0 or full_scale <= 0:
        return 0
    return (threshold - 1) * full_scale // weight


def risk_score(hazards: int, passable: int) -> int:
    """Equation 2, in thousandths: what a space's hazards and its milder conditions add, capped at 1."""
    return max(0, min(hazards + passable, 1000))


def advance(latch: Latch, risk: int | None, elapsed_ms: int, on: int, off: int) -> Latch:
    """Take a reading that came `elapsed_ms` after the one before. None is a fault or a silence."""
    if risk is None:
        return Latch(latch.level, latch.above, -1)
    if risk >= on:
        return Latch(max(latch.level, HAZARD), True, -1)
    if risk >= off:
        return Latch(max(latch.level, WARNING), True, -1)
    if latch.calm_ms < 0:
        return Latch(latch.level, False, 0)
    return Latch(latch.level, False, latch.calm_ms + elapsed_ms)


def may_clear(latches: tuple[Latch, ...], hold_ms: int) -> bool:
    """Whether every sensor that raised the hazard has been calm for the hold, and none is above off."""
    index = 0
    while index < len(latches):
        if latches[index].above or (latches[index].level >= HAZARD and latches[index].calm_ms < hold_ms):
            return False
        index += 1
    return True


def settle(latch: Latch, hold_ms: int, hazard_may_clear: bool) -> Latch:
    """Lower a latch that has been calm for the hold."""
    if latch.calm_ms < hold_ms or (latch.level >= HAZARD and not hazard_may_clear):
        return latch
    return Latch(CLEAR, latch.above, latch.calm_ms)
