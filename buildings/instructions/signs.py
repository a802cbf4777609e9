"""What a sign says, and which way it points."""

import math
from dataclasses import dataclass
from typing import Literal

from buildings.instructions.places import Places
from buildings.instructions.words import Words
from safecore import Sign
from safecore.model.building import Point

_SAME_POINT_MM = 100


@dataclass(frozen=True, slots=True)
class SignInstruction:
    text: str
    # From the middle of the space to the link, in degrees clockwise from the top of the plan (its +y).
    direction_deg: int | None = None
    vertical: Literal["up", "down"] | None = None  # Where the link changes floor.


def sign_instruction(sign: Sign, places: Places, words: Words) -> SignInstruction:
    """It names only the next step, because a sign is issued again only when that changes."""
    if sign.link is None or sign.toward is None:
        return SignInstruction(words.say("sign_none"))
    here, link = places.spaces[sign.space], places.links[sign.link]
    there = None if link.is_exit else places.spaces[sign.toward]
    level = there is None or there.floor == here.floor
    target = link.position_mm or (_middle(there.footprint_mm) if there and level else None)
    direction = _bearing(_middle(here.footprint_mm), target)
    if there is None:
        # An arrow tells the exit from others of its space. With none, the words must.
        name = places.place(link.id, here.floor) if direction is None else places.exit(link.id)
        return SignInstruction(words.say("leave", exit=name), direction)
    if level:
        key = "sign_along" if there.whole == here.whole else "sign_to"
        return SignInstruction(words.say(key, place=places.place(there.whole, here.floor)), direction)
    vertical: Literal["up", "down"] = "up" if there.floor > here.floor else "down"
    text = words.say(f"sign_{vertical}", stair=places.place(link.id, here.floor))
    return SignInstruction(text, direction, vertical)


def _middle(outline: tuple[Point, ...]) -> tuple[float, float] | None:
    """The centroid, without the geometry library, whose import would slow every run."""
    area = x = y = 0
    for (x1, y1), (x2, y2) in zip(outline, outline[1:] + outline[:1], strict=True):
        cross = x1 * y2 - x2 * y1
        area, x, y = area + cross, x + (x1 + x2) * cross, y + (y1 + y2) * cross
    return (x / (3 * area), y / (3 * area)) if area else None


def _bearing(start: tuple[float, float] | None, end: tuple[float, float] | None) -> int | None:
    if start is None or end is None or math.dist(start, end) < _SAME_POINT_MM:
        return None
    return round(math.degrees(math.atan2(end[0] - start[0], end[1] - start[1]))) % 360
