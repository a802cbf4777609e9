"""The mutants that no check kills, by file and change, each with the reason why it is harmless."""

from typing import Final


def _because(reason: str, *changes: str) -> dict[str, str]:
    return dict.fromkeys(changes, reason)


SURVIVORS: Final[dict[str, dict[str, str]]] = {
    "safecore/proved/gate.py": _because(
        "Space 0 has already been shown not to be trapped.",
        "release_cut: `0 <= here` -> `0 < here`",
        "release_cut: `0` -> `1` in `0 <= here`",
    ),
    "safecore/proved/latch.py": _because(
        "For a value or a weight of 0 the formula also gives 0.",
        "fused_risk: `value <= 0` -> `value < 0`",
        "fused_risk: `0` -> `-1` in `value <= 0`",
        "fused_risk: `weight <= 0` -> `weight < 0`",
        "fused_risk: `0` -> `-1` in `weight <= 0`",
    ),
    "safecore/routing/ranking.py": _because(
        "The first is no worse than any other, so the insertion stops behind it anyway.",
        "two_tier_order: without `index > 1`",
        "two_tier_order: `index > 1` -> `index >= 1`",
        "two_tier_order: `1` -> `0` in `index > 1`",
    ),
}
