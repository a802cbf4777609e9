"""A hold: one sensor's claim that one place stays closed. It checks the fusion, and shares nothing with it.

Levels are readings on a scale where more is worse. Readings may come in any order.
"""

from dataclasses import dataclass

from nagini_contracts.contracts import *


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


@Ghost
@Pure
def same_claim(after: Hold, before: Hold) -> bool:
    Decreases(None)
    return after.raised == before.raised and after.manual == before.manual and after.lifted == before.lifted


@Ghost
@Pure
def same_readings(after: Hold, before: Hold) -> bool:
    Decreases(None)
    return (
        after.above_ms == before.above_ms
        and after.calm_from_ms == before.calm_from_ms
        and after.calm_to_ms == before.calm_to_ms
        and after.broken == before.broken
    )


@Pure
def _is_calm(hold: Hold) -> bool:
    Decreases(None)
    return hold.calm_to_ms > hold.above_ms


def _take_high(hold: Hold, time_ms: int, trips: bool, manual: bool) -> Hold:
    Ensures(Result().raised == (hold.raised or trips))
    Ensures(Result().manual == (hold.manual or (trips and manual)))
    Ensures(Result().lifted == (hold.lifted and not trips))
    Ensures(Result().above_ms == (time_ms if time_ms > hold.above_ms else hold.above_ms))
    Ensures(Result().calm_from_ms == (hold.calm_from_ms if hold.calm_from_ms > time_ms else hold.calm_to_ms))
    Ensures(Result().calm_to_ms == hold.calm_to_ms and Result().broken == hold.broken)
    return Hold(
        hold.raised or trips,
        hold.manual or (trips and manual),
        hold.lifted and not trips,
        max(hold.above_ms, time_ms),
        hold.calm_from_ms if hold.calm_from_ms > time_ms else hold.calm_to_ms,
        hold.calm_to_ms,
        hold.broken,
    )


@Ghost
@Pure
def took_high(after: Hold, hold: Hold, time_ms: int, trips: bool, manual: bool) -> bool:
    Decreases(None)
    return (
        after.raised == (hold.raised or trips)
        and after.manual == (hold.manual or (trips and manual))
        and after.lifted == (hold.lifted and not trips)
        and after.above_ms == (time_ms if time_ms > hold.above_ms else hold.above_ms)
        and after.calm_from_ms == (hold.calm_from_ms if hold.calm_from_ms > time_ms else hold.calm_to_ms)
        and after.calm_to_ms == hold.calm_to_ms
        and after.broken == hold.broken
    )


@Ghost
@Pure
def took_calm(after: Hold, hold: Hold, time_ms: int, late: bool) -> bool:
    Decreases(None)
    if late or time_ms <= hold.calm_to_ms or time_ms <= hold.above_ms:
        return same_claim(after, hold) and same_readings(after, hold)
    return (
        same_claim(after, hold)
        and after.above_ms == hold.above_ms
        and after.calm_from_ms == (hold.calm_from_ms if _is_calm(hold) and not hold.broken else time_ms)
        and after.calm_to_ms == time_ms
        and not after.broken
    )


def take_level(hold: Hold, limits: Limits, level: int, time_ms: int, late: bool, isolated: bool) -> Hold:
    """Take a believable reading. A late one can raise the hold, but never helps to end it."""
    Ensures(
        took_high(Result(), hold, time_ms, level > limits.on and not isolated, level > limits.manual)
        if level > limits.on or level > limits.off
        else took_calm(Result(), hold, time_ms, late)
    )
    if level > limits.on or level > limits.off:
        return _take_high(hold, time_ms, level > limits.on and not isolated, level > limits.manual)
    if late or time_ms <= hold.calm_to_ms or time_ms <= hold.above_ms:
        return hold
    calm_from_ms = hold.calm_from_ms if _is_calm(hold) and not hold.broken else time_ms
    return Hold(hold.raised, hold.manual, hold.lifted, hold.above_ms, calm_from_ms, time_ms, False)


def take_fault(hold: Hold, time_ms: int, late: bool) -> Hold:
    """A fault ends the run of calm readings, unless newer word has come."""
    Ensures(same_claim(Result(), hold) and Result().above_ms == hold.above_ms)
    Ensures(Result().calm_from_ms == hold.calm_from_ms and Result().calm_to_ms == hold.calm_to_ms)
    Ensures(Result().broken == (hold.broken or (not late and time_ms > hold.calm_to_ms)))
    if late or time_ms <= hold.calm_to_ms:
        return hold
    return Hold(
        hold.raised, hold.manual, hold.lifted, hold.above_ms, hold.calm_from_ms, hold.calm_to_ms, True
    )


def take_action(hold: Hold, isolated: bool) -> Hold:
    """An operator's reset or reopening counts only if the sensor is isolated, or reads calm."""
    Ensures(
        same_readings(Result(), hold) and Result().raised == hold.raised and Result().manual == hold.manual
    )
    Ensures(Result().lifted == (hold.lifted or isolated or _is_calm(hold)))
    lifted = hold.lifted or isolated or _is_calm(hold)
    return Hold(
        hold.raised, hold.manual, lifted, hold.above_ms, hold.calm_from_ms, hold.calm_to_ms, hold.broken
    )


@Ghost
@Pure
def stands(hold: Hold, hold_ms: int) -> bool:
    """It is raised, and neither an operator nor a calm run of `hold_ms` has ended it."""
    Decreases(None)
    return (
        hold.raised
        and not hold.lifted
        and (
            hold.manual or hold.broken or not _is_calm(hold) or hold.calm_to_ms - hold.calm_from_ms < hold_ms
        )
    )


def review(hold: Hold, closed: bool, hold_ms: int) -> Hold | None:
    """The hold after a cycle that leaves its place closed or open; None if it may not be open."""
    Ensures((Result() is None) == (not closed and stands(hold, hold_ms)))
    Ensures(Implies(Result() is not None, same_readings(Result(), hold)))
    Ensures(Implies(Result() is not None and (closed or not hold.raised), same_claim(Result(), hold)))
    Ensures(Implies(Result() is not None and not closed, not Result().raised))
    if closed or not hold.raised:
        return hold
    cleared = _is_calm(hold) and not hold.broken and hold.calm_to_ms - hold.calm_from_ms >= hold_ms
    if not hold.lifted and (hold.manual or not cleared):
        return None
    return Hold(False, False, False, hold.above_ms, hold.calm_from_ms, hold.calm_to_ms, hold.broken)


# The theorem. A history is a list of events, each of one kind: 0 a believable reading, 1 a fault, 2 an
# operator's reset or reopening, 3 a cycle that left the place closed, and any other a cycle that left it open.


@Ghost
@Pure
def calm_reading(
    limits: Limits,
    kinds: tuple[int, ...],
    levels: tuple[int, ...],
    times_ms: tuple[int, ...],
    k: int,
    at_ms: int,
) -> bool:
    """Event `k` is a reading under both thresholds, taken at that time."""
    Decreases(None)
    return (
        0 <= k
        and k < len(kinds)
        and k < len(levels)
        and k < len(times_ms)
        and kinds[k] == 0
        and levels[k] <= limits.on
        and levels[k] <= limits.off
        and times_ms[k] == at_ms
    )


@Ghost
def theorem_place_stays_closed(
    limits: Limits,
    hold_ms: int,
    never_ms: int,
    kinds: tuple[int, ...],
    levels: tuple[int, ...],
    times_ms: tuple[int, ...],
    late: tuple[bool, ...],
    isolated: tuple[bool, ...],
    trip: int,
    k: int,
) -> None:
    """After an unisolated sensor reads at its threshold, its place opens only by an operator or a clearing."""
    count = len(kinds)
    if (
        len(levels) == count
        and len(times_ms) == count
        and len(late) == count
        and len(isolated) == count
        and 0 <= trip
        and trip < count
        and 0 <= k
        and k < count
        and kinds[trip] == 0
        and levels[trip] > limits.on
        and not isolated[trip]
    ):
        k_is_high = kinds[k] == 0 and levels[k] > limits.off  # For every k.
        hold = Hold(False, False, False, never_ms, never_ms, never_ms, False)
        first = -1  # The readings that begin and end the calm run.
        last = -1
        action = -1
        opened = False  # Since the trip.
        now = 0
        while now < len(kinds):
            Invariant(0 <= now and now <= count and first < now and last < now and action < now)
            Invariant(Implies(trip < now, hold.above_ms >= times_ms[trip]))
            Invariant(Implies(k < now and k_is_high, hold.above_ms >= times_ms[k]))
            Invariant(
                Implies(
                    _is_calm(hold),
                    hold.calm_from_ms > hold.above_ms
                    and calm_reading(limits, kinds, levels, times_ms, first, hold.calm_from_ms)
                    and calm_reading(limits, kinds, levels, times_ms, last, hold.calm_to_ms),
                )
            )
            Invariant(
                Implies(
                    trip < now and not opened,
                    hold.raised
                    and (hold.manual or levels[trip] <= limits.manual)
                    and (not hold.lifted or (trip < action and kinds[action] == 2)),
                )
            )
            if kinds[now] == 0:
                hold = take_level(hold, limits, levels[now], times_ms[now], late[now], isolated[now])
                if calm_reading(limits, kinds, levels, times_ms, now, hold.calm_to_ms):
                    last = now
                if hold.calm_from_ms == hold.calm_to_ms:
                    first = last
            elif kinds[now] == 1:
                hold = take_fault(hold, times_ms[now], late[now])
            elif kinds[now] == 2:
                hold = take_action(hold, isolated[now])
                action = now
            else:
                reviewed = review(hold, kinds[now] == 3, hold_ms)
                if reviewed is not None:
                    if kinds[now] != 3 and trip < now and not opened:
                        opened = True
                        if not (trip < action and kinds[action] == 2):
                            # No operator has acted. So it was no alarm, and no reading from the flames.
                            Assert(levels[trip] <= limits.manual)
                            # Two calm readings, both later than the trip, lie a whole hold apart.
                            Assert(calm_reading(limits, kinds, levels, times_ms, first, hold.calm_from_ms))
                            Assert(calm_reading(limits, kinds, levels, times_ms, last, hold.calm_to_ms))
                            Assert(times_ms[first] > times_ms[trip])
                            Assert(times_ms[last] - times_ms[first] >= hold_ms)
                            # Every reading at or above the off threshold is older than the first of them.
                            Assert(Implies(k < now and k_is_high, times_ms[k] < times_ms[first]))
                            Refute(False)
                    hold = reviewed
            now += 1


@Ghost
def theorem_fault_is_not_calm(
    hold: Hold, limits: Limits, hold_ms: int, fault_ms: int, level: int, time_ms: int, isolated: bool
) -> None:
    """After a fault the place may not open, and the next calm reading starts the hold from nothing."""
    if hold.raised and not hold.lifted and fault_ms > hold.calm_to_ms and hold_ms > 0:
        failed = take_fault(hold, fault_ms, False)
        at_once = review(failed, False, hold_ms)
        later = review(take_level(failed, limits, level, time_ms, False, isolated), False, hold_ms)
        Assert(at_once is None and later is None)
        Refute(False)


@Ghost
def theorem_operator_cannot_overrule_a_working_sensor(
    hold: Hold, limits: Limits, hold_ms: int, level: int, time_ms: int, late: bool
) -> None:
    """While the newest reading of an unisolated sensor is at its threshold, no action opens its place."""
    if level > limits.on and time_ms >= hold.calm_to_ms:
        acted = take_action(take_level(hold, limits, level, time_ms, late, False), False)
        reviewed = review(acted, False, hold_ms)
        Assert(reviewed is None)
        Refute(False)
