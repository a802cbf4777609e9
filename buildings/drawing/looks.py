"""How each condition of a space looks, on paper and on screen.

Each has its own hatching and its own word, so that it survives a grey photocopy and colour blindness.
"""

from collections.abc import Container
from dataclasses import dataclass
from typing import Final

from buildings.drawing.svg import GREY, INK

TILE: Final = 8  # The side of the square that a hatching repeats.

GREEN: Final = "#17663a"
RED: Final = "#b01818"
BLUE: Final = "#14509e"
PURPLE: Final = "#6f42c1"


@dataclass(frozen=True, slots=True)
class Look:
    meaning: str  # What the key says. One with none is left out of the key.
    fill: str
    ink: str = INK  # For the hatching and the word.
    hatch: str = ""  # An SVG path on the tile.
    word: str = ""  # Written in the space.
    shuts: bool = False  # No route enters the place, so an exit from it is lost.
    dashed: bool = False  # Its outline.


# The gravest first.
LOOKS: Final = {
    "fire": Look("Fire", "#f7b3a9", RED, "M0 8L8 0M0 0L8 8", "FIRE", shuts=True),
    "smoke": Look("Smoke", "#c9ced6", "#3d4653", "M0 8L8 0", "SMOKE", shuts=True),
    "blocked": Look("Blocked", "#e3d6f8", PURPLE, "M0 4H8M4 0V8", "BLOCKED", shuts=True),
    "closed": Look("Closed by an operator", "#e3d6f8", PURPLE, "M0 4H8", "CLOSED", shuts=True),
    "threatened": Look("Threatened, still open", "#ffdfc2", "#9a4200", "M1 6L4 2L7 6", "THREAT"),
    "unknown": Look("Sensors failed", "#ffffff", "#5f6b7a", "M4 0V8", "UNKNOWN"),
    "warning": Look("Warning", "#fff0c7", "#855200", "M3 4H5", "WARNING"),
    "detected": Look("Detector in alarm", "#fff8e1", "#855200", "M3 4H5M4 3V5", "ALARM"),
    "no_way_out": Look("No way out", "#ffe3df", RED, "M0 0L8 8", "NO WAY OUT"),
    "clear": Look("No hazard sensed", "#e8f0fa"),
    "unmonitored": Look("No sensor", "#ffffff", dashed=True),
}

# For a space that the scene says nothing about.
KIND_LOOKS: Final = {
    "room": Look("", "#fafafa"),
    "corridor": Look("Corridor or lobby", "#dfeaf8"),
    "lobby": Look("Corridor or lobby", "#dfeaf8"),
    "stair": Look("Stair", "#f1ebfc", "#b9a6e0", "M0 2H8M0 6H8"),
    "lift": Look("Lift: never on a route", "#dde0e4", "#9aa3ae", "M2 2H6V6H2Z"),
    "excluded": Look("Excluded from routes", "#b6bcc4", GREY, "M2 2L6 6M2 6L6 2", "EXCLUDED", shuts=True),
    "refuge": Look("Refuge", "#d3f2dc", GREEN, word="REFUGE"),
}


def worst_look(conditions: Container[str], otherwise: str = "clear") -> Look:
    """The look of a place that has these conditions, which are keys of `LOOKS`."""
    return LOOKS[next((name for name in LOOKS if name in conditions), otherwise)]
