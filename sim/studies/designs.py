"""What each study varies. A variant changes the policy or who listens; none touches exclusion."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Final, Literal

from safecore import MILLI, InputError, Policy, Weights
from sim.scenario.definition import Advice, amend

FACTORS: Final = (0.25, 0.5, 1.5, 2, 3)
BASE_CASE: Final = "base"

StudyName = Literal["ablation", "sensitivity", "candidates", "lambda", "interval", "risk"]


@dataclass(frozen=True, slots=True)
class Variant:
    label: str
    policy: Policy
    advice: Advice = "all"


def ablation(policy: Policy, calibrated: Weights) -> list[Variant]:
    """The five configurations of paper 4.3. The paper counts STATIC_PLAN among the uncoordinated."""
    coordination = "virtual-load" if policy.coordination == "none" else policy.coordination
    proposed = amend(policy, weights=calibrated, adapt_values=True, coordination=coordination)
    static = amend(proposed, weights=policy.weights, adapt_values=False)
    baseline = amend(static, coordination="none")
    return [
        Variant("PROPOSED", proposed),
        Variant("STATIC_WEIGHTS", static),
        Variant("NO_AGENTS_COORD", amend(proposed, coordination="none")),
        Variant("KSP_BASELINE", baseline),
        Variant("STATIC_PLAN", baseline, "first"),
    ]


def sensitivity(policy: Policy, factors: Sequence[float]) -> list[Variant]:
    """Paper 4.4: each weight scaled in turn, and the shared base case."""
    return [Variant(BASE_CASE, policy)] + [
        Variant(
            f"{name} ×{factor:g}",
            amend(policy, weights=replace(policy.weights, **{name: round(weight * factor)})),
        )
        for name, weight in asdict(policy.weights).items()
        for factor in factors
        if factor != 1
    ]


def risk(policy: Policy, values: Sequence[float]) -> list[Variant]:
    if values:
        raise InputError("the risk study takes no --value")
    return [
        Variant("paper's mean", amend(policy, risk_model="crowding")),
        Variant("default sum", amend(policy, risk_model="exposure")),
    ]


def _whole(value: float) -> int:
    if value != int(value):
        raise InputError(f"the number of candidates must be whole, not {value:g}")
    return int(value)


Vary = Callable[[Policy, Sequence[float]], list[Variant]]


def _sweep(label: str, changes: Callable[[float], dict[str, Any]]) -> Vary:
    return lambda policy, values: [Variant(label.format(v), amend(policy, **changes(v))) for v in values]


@dataclass(frozen=True, slots=True)
class Design:
    """The first variant is the reference, with which the others are compared."""

    title: str
    replicates: int
    vary: Vary | None = None  # The ablation needs calibrated weights instead of values.
    values: tuple[float, ...] = ()
    numeric: bool = False  # Its variants are its values, which lie along an axis.


DESIGNS: Final[dict[StudyName, Design]] = {
    "ablation": Design("Ablation", 20),
    "sensitivity": Design("Weight sensitivity", 1, sensitivity, FACTORS),
    "candidates": Design(
        "Number of candidates", 1, _sweep("K = {:g}", lambda k: {"candidates": _whole(k)}), (5, 200), True
    ),
    "lambda": Design(
        "Virtual load λ",
        10,
        _sweep(
            "λ = {:g}", lambda load: {"coordination": "virtual-load", "virtual_load": round(load * MILLI)}
        ),
        (0.35, 0, 0.05, 0.1, 0.2, 0.5, 1),
        True,
    ),
    "interval": Design(
        "Sensor interval",
        10,
        _sweep("{:g} s", lambda seconds: {"period_ms": round(seconds * 1000)}),
        (5, 1, 2, 10, 20),
        True,
    ),
    "risk": Design("Risk level", 20, risk),
}
