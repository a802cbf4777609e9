"""A hold: one sensor's claim that one place stays closed. It checks the fusion, and shares nothing with it.

Levels are readings on a scale where more is worse. Readings may come in any order.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """The highest levels that are still under each threshold."""

    on: int
    off: int
    manual: int  # Beyond this only an operator ends the hold: an alarm, or a sensor in the flames.


@dataclass(frozen=True)
class Hold:
    raised: bool
    manual: bool
    lifted: bool  # By an operator, since it was last raised.
    above_ms: int  # The newest reading at or above the off threshold.
    calm_from_ms: int  # The newest run of readings under it.
    calm_to_ms: int
    broken: bool  # A fault has come since.


def _is_calm(hold: Hold) -> bool:
    return hold.calm_to_ms > hold.above_ms


def _take_high(hold: Hold, time_ms: int, trips: bool, manual: bool) -> Hold:
    return Hold(
        hold.raised or trips,
        hold.manual or (trips and manual),
        hold.lifted and not trips,
        max(hold.above_ms, time_ms),
        hold.calm_from_ms if hold.calm_from_ms > time_ms else hold.calm_to_ms,
        hold.calm_to_ms,
        hold.broken,
    )


def take_level(hold: Hold, limits: Limits, level: int, time_ms: int, late: bool, isolated: bool) -> Hold:
    """Take a believable reading. A late one can raise the hold, but never helps to end it."""
    if level > limits.on or level > limits.off:
        return _take_high(hold, time_ms, level > limits.on and not isolated, level > limits.manual)
    if late or time_ms <= hold.calm_to_ms or time_ms <= hold.above_ms:
        return hold
    calm_from_ms = hold.calm_from_ms if _is_calm(hold) and not hold.broken else time_ms
    return Hold(hold.raised, hold.manual, hold.lifted, hold.above_ms, calm_from_ms, time_ms, False)


def take_fault(hold: Hold, time_ms: int, late: bool) -> Hold:
    """A fault ends the run of calm readings, unless newer word has come."""
    if late or time_ms <= hold.calm_to_ms:
        return hold
    return Hold(
        hold.raised, hold.manual, hold.lifted, hold.above_ms, hold.calm_from_ms, hold.calm_to_ms, True
    )


def take_action(hold: Hold, isolated: bool) -> Hold:
    """An operator's reset or reopening counts only if the sensor is isolated, or reads calm."""
    lifted = hold.lifted or isolated or _is_calm(hold)
    return Hold(
        hold.raised, hold.manual, lifted, hold.above_ms, hold.calm_from_ms, hold.calm_to_ms, hold.broken
    )


def review(hold: Hold, closed: bool, hold_ms: int) -> Hold | None:
    """The hold after a cycle that leaves its place closed or open; None if it may not be open."""
    if closed or not hold.raised:
        return hold
    cleared = _is_calm(hold) and not hold.broken and hold.calm_to_ms - hold.calm_from_ms >= hold_ms
    if not hold.lifted and (hold.manual or not cleared):
        return None
    return Hold(False, False, False, hold.above_ms, hold.calm_from_ms, hold.calm_to_ms, hold.broken)
