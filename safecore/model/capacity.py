"""How fast people walk, and how many a link passes (the SFPE flow method)."""

from safecore.model.parameters import (
    BOUNDARY_LAYER_MM,
    FLOW_PER_M_PER_KS,
    MIN_EFFECTIVE_WIDTH_MM,
    SPEED_MM_PER_S,
)


def speed_mm_per_s(steps: bool) -> int:
    return SPEED_MM_PER_S["stairs" if steps else "level"]


def link_flow(width_mm: int, steps: bool) -> int:
    """Millionths of a person each second.

    >>> link_flow(1_000, steps=False)
    910000
    """
    effective_mm = max(width_mm - BOUNDARY_LAYER_MM, MIN_EFFECTIVE_WIDTH_MM)
    return effective_mm * FLOW_PER_M_PER_KS["stairs" if steps else "level"]
