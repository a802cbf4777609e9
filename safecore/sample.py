"""A five-room building for examples.

store -- kitchen -- office -- hall -- lounge
            |                  |
          back               front
"""

from typing import Final

from safecore.model.building import OUTDOORS, Building, Link, Space

FIVE_ROOMS: Final = Building(
    "Five rooms",
    (Space("office"), Space("hall", "corridor"), Space("lounge"), Space("kitchen"), Space("store")),
    (
        Link("office-door", "office", "hall", length_mm=4_000),
        Link("lounge-door", "lounge", "hall", length_mm=4_000),
        Link("kitchen-door", "office", "kitchen", length_mm=6_000),
        Link("store-door", "store", "kitchen", length_mm=3_000),
        Link("front", "hall", OUTDOORS, length_mm=5_000),
        Link("back", "kitchen", OUTDOORS, length_mm=7_000),
    ),
)
