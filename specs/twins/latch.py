"""From a reading to a risk (Equations 1 and 2), and the latch that holds a hazard (paper 3.2).

A latch belongs to one sensor, one place and one kind of hazard. Readings only ever raise its level.
Only `settle` lowers it, and a hazard only together with every other latch of that place and kind.
"""

from dataclasses import dataclass

from nagini_contracts.contracts import *
from nagini_contracts.obligations import MustTerminate

CLEAR = 0
WARNING = 1
HAZARD = 2


@dataclass(frozen=True)
class Latch:
    level: int
    above: bool  # The last believable reading was at or above the off threshold.
    calm_ms: int  # For how long it has read under the off threshold without a break; -1 if it has not.


@Pure
def fused_risk(value: int, weight: int, full_scale: int) -> int:
    """One term of Equation 1, in millionths, rounded up and capped at 1."""
    Decreases(None)
    if value <= 0 or weight <= 0 or full_scale <= 0:
        return 0
    return min((value * weight + full_scale - 1) // full_scale, 1000000)


@Pure
def highest_under(threshold: int, weight: int, full_scale: int) -> int:
    """The highest value whose fused risk is under the threshold."""
    Decreases(None)
    if weight <= 0 or full_scale <= 0:
        return 0
    return (threshold - 1) * full_scale // weight


@Pure
def risk_score(hazards: int, passable: int) -> int:
    """Equation 2, in thousandths: what a space's hazards and its milder conditions add, capped at 1."""
    Decreases(None)
    return max(0, min(hazards + passable, 1000))


def advance(latch: Latch, risk: int | None, elapsed_ms: int, on: int, off: int) -> Latch:
    """Take a reading that came `elapsed_ms` after the one before. None is a fault or a silence."""
    Ensures(
        Implies(
            risk is None,
            Result().level == latch.level and Result().above == latch.above and Result().calm_ms == -1,
        )
    )
    Ensures(
        Implies(
            risk is not None and risk >= on,
            Result().level == max(latch.level, HAZARD) and Result().above and Result().calm_ms == -1,
        )
    )
    Ensures(
        Implies(
            risk is not None and risk < on and risk >= off,
            Result().level == max(latch.level, WARNING) and Result().above and Result().calm_ms == -1,
        )
    )
    Ensures(
        Implies(
            risk is not None and risk < on and risk < off,
            Result().level == latch.level
            and not Result().above
            and Result().calm_ms == (0 if latch.calm_ms < 0 else latch.calm_ms + elapsed_ms),
        )
    )
    if risk is None:
        return Latch(latch.level, latch.above, -1)
    if risk >= on:
        return Latch(max(latch.level, HAZARD), True, -1)
    if risk >= off:
        return Latch(max(latch.level, WARNING), True, -1)
    if latch.calm_ms < 0:
        return Latch(latch.level, False, 0)
    return Latch(latch.level, False, latch.calm_ms + elapsed_ms)


@Ghost
@Pure
def objects(latch: Latch, hold_ms: int) -> bool:
    """The sensor is above the off threshold, or raised the hazard and has not been calm for the hold."""
    Decreases(None)
    return latch.above or (latch.level >= HAZARD and latch.calm_ms < hold_ms)


def may_clear(latches: tuple[Latch, ...], hold_ms: int) -> bool:
    """Whether every sensor that raised the hazard has been calm for the hold, and none is above off."""
    Ensures(
        Result()
        == Forall(
            int,
            lambda k: (
                Implies(0 <= k and k < len(latches), not objects(latches[k], hold_ms)),
                [[latches[k]]],
            ),
        )
    )
    index = 0
    while index < len(latches):
        Invariant(0 <= index and index <= len(latches))
        Invariant(
            Forall(
                int,
                lambda k: (Implies(0 <= k and k < index, not objects(latches[k], hold_ms)), [[latches[k]]]),
            )
        )
        Invariant(MustTerminate(len(latches) - index + 1))
        if latches[index].above or (latches[index].level >= HAZARD and latches[index].calm_ms < hold_ms):
            return False
        index += 1
    return True


def settle(latch: Latch, hold_ms: int, hazard_may_clear: bool) -> Latch:
    """Lower a latch that has been calm for the hold."""
    Ensures(Result().above == latch.above and Result().calm_ms == latch.calm_ms)
    Ensures(
        Result().level
        == (CLEAR if latch.calm_ms >= hold_ms and (latch.level < HAZARD or hazard_may_clear) else latch.level)
    )
    if latch.calm_ms < hold_ms or (latch.level >= HAZARD and not hazard_may_clear):
        return latch
    return Latch(CLEAR, latch.above, latch.calm_ms)


# The theorems. Each takes any input at all, calls the code above, and asserts what then holds.


@Ghost
def lemma_product_grows(low: int, high: int, factor: int) -> None:
    Requires(low <= high and factor > 0)
    Ensures(low * factor <= high * factor)


@Ghost
def lemma_quotient(dividend: int, divisor: int, bound: int) -> None:
    Requires(divisor > 0)
    Ensures((dividend // divisor >= bound) == (dividend >= bound * divisor))
    quotient = dividend // divisor
    Assert(quotient * divisor <= dividend and dividend < quotient * divisor + divisor)
    if quotient >= bound:
        lemma_product_grows(bound, quotient, divisor)
    else:
        lemma_product_grows(quotient + 1, bound, divisor)


@Ghost
def theorem_threshold_sets_hazard(
    latch: Latch,
    value: int,
    weight: int,
    full_scale: int,
    elapsed_ms: int,
    on: int,
    off: int,
    hold_ms: int,
    others_agree: bool,
) -> None:
    """A reading whose exact weighted value reaches the threshold sets the hazard: rounding never hides it."""
    if (
        weight > 0
        and full_scale > 0
        and 0 < on
        and on <= 1000000
        and hold_ms >= 0
        and value * weight >= on * full_scale
    ):
        lemma_quotient(value * weight + full_scale - 1, full_scale, on)
        after = settle(
            advance(latch, fused_risk(value, weight, full_scale), elapsed_ms, on, off), hold_ms, others_agree
        )
        Assert(after.level >= HAZARD)
        Refute(False)


@Ghost
def theorem_threshold_passes_the_limit(value: int, weight: int, full_scale: int, threshold: int) -> None:
    """A reading whose exact weighted value reaches a threshold is above the limit that its hold is given."""
    if weight > 0 and full_scale > 0 and value * weight >= threshold * full_scale:
        lemma_quotient((threshold - 1) * full_scale, weight, value)
        Assert(value > highest_under(threshold, weight, full_scale))
        Refute(False)


@Ghost
def theorem_missing_reading_clears_nothing(
    latch: Latch, elapsed_ms: int, on: int, off: int, hold_ms: int, others_agree: bool
) -> None:
    """A fault or a silence, however long, leaves the level as it was and starts the hold again."""
    if hold_ms >= 0:
        after = settle(advance(latch, None, elapsed_ms, on, off), hold_ms, others_agree)
        Assert(after.level == latch.level and after.above == latch.above and after.calm_ms < 0)
        Refute(False)


@Ghost
def theorem_short_dip_clears_nothing(
    first: Latch,
    risks: tuple[int, ...],
    missing: tuple[bool, ...],
    times_ms: tuple[int, ...],
    others_agree: tuple[bool, ...],
    on: int,
    off: int,
    hold_ms: int,
    k: int,
) -> None:
    """In any history, a level falls only after unbroken readings under the off threshold that span the hold."""
    if (
        len(missing) == len(risks)
        and len(times_ms) == len(risks)
        and len(others_agree) == len(risks)
        and first.calm_ms < 0
        and hold_ms >= 0
    ):
        latch = first
        calm_from = 0  # The first reading of the present dip.
        now = 0
        while now < len(risks):
            Invariant(0 <= calm_from and calm_from <= now and now <= len(risks))
            Invariant(
                calm_from == now
                if latch.calm_ms < 0
                else calm_from < now and latch.calm_ms == times_ms[now - 1] - times_ms[calm_from]
            )
            Invariant(Implies(calm_from <= k and k < now, not missing[k] and risks[k] < off))
            level = latch.level
            elapsed_ms = times_ms[now] - times_ms[now - 1] if now > 0 else 0
            if missing[now]:
                latch = advance(latch, None, elapsed_ms, on, off)
            else:
                latch = advance(latch, risks[now], elapsed_ms, on, off)
            if latch.calm_ms < 0:
                calm_from = now + 1
            latch = settle(latch, hold_ms, others_agree[now])
            if latch.level < level:
                Assert(calm_from <= now and times_ms[now] - times_ms[calm_from] >= hold_ms)
                Assert(
                    Implies(calm_from <= k and k <= now, not missing[k] and risks[k] < off)
                )  # For every k.
                Refute(False)
            now += 1


@Ghost
def theorem_one_sensor_holds_the_hazard(
    latches: tuple[Latch, ...], hold_ms: int, held: int, other: int
) -> None:
    """No hazard of a place clears while any of its sensors is above off, or raised it and is not yet calm."""
    if (
        0 <= held
        and held < len(latches)
        and 0 <= other
        and other < len(latches)
        and latches[held].level >= HAZARD
        and objects(latches[other], hold_ms)
    ):
        after = settle(latches[held], hold_ms, may_clear(latches, hold_ms))
        Assert(after.level >= HAZARD)
        Refute(False)


@Ghost
@Pure
def no_milder(worse: Latch, milder: Latch) -> bool:
    Decreases(None)
    return (
        worse.level >= milder.level
        and (worse.above or not milder.above)
        and -1 <= worse.calm_ms
        and worse.calm_ms <= milder.calm_ms
    )


@Ghost
def theorem_worse_value_is_no_less_risk(low: int, high: int, weight: int, full_scale: int) -> None:
    """A higher value never gives a lower fused risk."""
    if low <= high:
        if low > 0 and weight > 0 and full_scale > 0:
            lemma_quotient(low * weight + full_scale - 1, full_scale, fused_risk(low, weight, full_scale))
            lemma_quotient(high * weight + full_scale - 1, full_scale, fused_risk(low, weight, full_scale))
        Assert(fused_risk(low, weight, full_scale) <= fused_risk(high, weight, full_scale))
        Refute(False)


@Ghost
def theorem_worse_risk_is_never_milder(
    worse: Latch,
    milder: Latch,
    high: int,
    low: int,
    elapsed_ms: int,
    on: int,
    off: int,
    hold_ms: int,
    worse_may_clear: bool,
    milder_may_clear: bool,
) -> None:
    """Of two sensors, the one that was no milder and reads no lower stays no milder, and objects no less."""
    if (
        no_milder(worse, milder)
        and worse.level >= CLEAR
        and high >= low
        and elapsed_ms >= 0
        and (milder_may_clear or not worse_may_clear)
    ):
        worse_read = advance(worse, high, elapsed_ms, on, off)
        milder_read = advance(milder, low, elapsed_ms, on, off)
        Assert(objects(worse_read, hold_ms) or not objects(milder_read, hold_ms))
        worse_settled = settle(worse_read, hold_ms, worse_may_clear)
        milder_settled = settle(milder_read, hold_ms, milder_may_clear)
        Assert(no_milder(worse_settled, milder_settled) and worse_settled.level >= CLEAR)
        Refute(False)


@Ghost
def theorem_risk_stays_in_range(
    value: int, weight: int, full_scale: int, hazards: int, passable: int
) -> None:
    """A fused risk and a risk score lie between 0 and 1, whatever the value and the weights."""
    Assert(0 <= fused_risk(value, weight, full_scale) and fused_risk(value, weight, full_scale) <= 1000000)
    Assert(0 <= risk_score(hazards, passable) and risk_score(hazards, passable) <= 1000)
    Refute(False)
