"""The mutants that no check kills, by file and change, each with the reason why it is harmless."""

# ruff: noqa: E501 - a table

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
    "safecore/hazards/exclusion.py": {
        **_because(
            "An unknown goal is refused for its zone, which is still negative.",
            "check_route: `1` -> `2` in `(-1, 0)`",
            "check_route: `0` -> `1` in `(-1, 0)`",
            "check_route: `0` -> `-1` in `(-1, 0)`",
        ),
        "world_of: `1` -> `0` in `1:`": "The first set is merely added twice.",
        "usable_arcs: without `closed[here]`": "The parts of a whole share their hazards.",
        "usable_arcs: `True` -> `False` in `zip(world.tail, world.head, world.shut, world.steps, strict=True)`": "The lists always have the same length.",
    },
    "safecore/hazards/operators.py": {
        **_because(
            "The hold has just been restarted, so the elapsed time is not used.",
            "_switch: `0` -> `1` in `0 if counts else None`",
            "_switch: `0` -> `-1` in `0 if counts else None`",
        ),
        "_switch: without `sensor not in update.failed`": "A failed contact's last reading is a fault, or raises.",
    },
    "safecore/hazards/fusion.py": {
        **_because(
            "It only saves work that would change nothing.",
            "declare: without `known is not sensor`",
            "declare: `if not new:` -> `if False:`",
            "latch: without `self.headcounts.get(name) != reading.value`",
            "latch: without `latch is None`",
            "notice_silence: `if min(self.heard_ms.values(), default=self.time_ms) <= limit_ms:` -> `if True:`",
            "_conditions_after: `if monitored:` -> `if True:`",
            "_conditions_after: `replace(conditions, **updates) if updates else conditions` -> `replace(conditions, **updates)`",
        ),
        **_because(
            "The elapsed time is not used unless the latch was calm before and the reading is calm too.",
            "read: `0` -> `1` in `reading.time_ms - previous.time_ms if previous else 0`",
            "read: `0` -> `-1` in `reading.time_ms - previous.time_ms if previous else 0`",
            "latch: without `0`",
            "latch: `0` -> `1` in `elapsed_ms or 0`",
            "interrupt: `0` -> `1` in `advance(latch, None, 0, *self.on_and_off(*channel))`",
            "interrupt: `0` -> `-1` in `advance(latch, None, 0, *self.on_and_off(*channel))`",
        ),
        **_because(
            "A new latch is made only for a raised reading, which overwrites both fields.",
            "latch: `-1` -> `1`",
            "latch: `False` -> `True` in `Latch(CLEAR, False, -1)`",
            "latch: `1` -> `2` in `Latch(CLEAR, False, -1)`",
            "latch: `1` -> `0` in `Latch(CLEAR, False, -1)`",
        ),
        **_because(
            "A contact needs no time of calm, so a millisecond more changes nothing.",
            "read: `0` -> `1` in `self.latch(previous, 0)`",
        ),
        **_because("Neither 0 nor -1 is above 0.", "read: `0` -> `-1` in `reading.value or 0`"),
        "latch: without `reading.value is None`": "`is_fault` covers None; this is for the type checker.",
        "latch: without `is_fault(reading)`": "A value too low to believe comes here only as late.",
    },
}
