"""A building as the pages' script draws it. Floors, places, spaces and links are known by their number."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, Final

from buildings.drawing import LOOKS, TILE, lay_out
from buildings.instructions.places import Places, is_tool_text
from buildings.instructions.words import Words, english
from compliance.naming import floor_name
from safecore import OUTDOORS, Link, Site

Json = dict[str, Any]

_AS_LABELS: Final = {
    **{key: "{id}" for kind in ("corridor", "lobby", "stair", "exit") for key in (kind, f"the_{kind}")},
    "room": "{id}",
    "named": "{name}",
    "exit_from": "Exit from {place}",
    "stair_from": "Stair from {place}",
}


def numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


def _rounded(point: tuple[float, float]) -> list[float]:
    return [round(point[0], 2), round(point[1], 2)]


class DrawnPlan:
    def __init__(self, site: Site) -> None:
        self._site, self._building = site, site.building
        self._layout = layout = lay_out(site.building)
        levels = {*layout.floors.values(), *(outline.floor for outline in layout.outlines)}
        self._floors = {floor: number for number, floor in enumerate(sorted(levels))}
        self.spaces = numbered(layout.centres) | {OUTDOORS: -1}
        self.links = numbered(layout.links)
        self._places = numbered(map(site.place, [*layout.centres, *self.links]))

    def place(self, name: str) -> int:
        """The number of a link, or of the whole that a space is part of."""
        return self._places[self._site.place(name)]

    def data(self) -> Json:
        layout = self._layout
        return {
            "schematic": layout.schematic,
            "looks": {kind: asdict(look) for kind, look in LOOKS.items()},
            "tile": TILE,
            "floors": [floor_name(self._building, floor) for floor in self._floors],
            "places": self._described_places(),
            "spaces": [
                {
                    "place": self.place(name),
                    "floor": self._floors[layout.floors[name]],
                    "at": _rounded(centre),
                }
                | {"clearance": round(layout.clearances.get(name, 0), 2), "loose": name in layout.unplaced}
                for name, centre in layout.centres.items()
            ],
            "outlines": [
                {"place": self.place(outline.place), "at": _rounded(outline.label_at)}
                | {"floor": self._floors[outline.floor], "ring": list(map(_rounded, outline.ring))}
                for outline in layout.outlines
            ],
            "links": list(map(self._link, self._building.links)),
        }

    def _described_places(self) -> list[Json]:
        layout, names = self._layout, Places(self._building, Words({**english().templates, **_AS_LABELS}))
        places: list[Json] = []
        for name in self._places:
            if link := layout.links.get(name):
                floor = layout.floor_of(link)
                place: Json = {
                    "name": names.place(name, floor) if link.is_exit or link.kind == "stair" else ""
                }
            else:
                space, floor = names.spaces[name], layout.floors[name]
                label = names.given(name) or (space.kind.capitalize() if is_tool_text(name) else "")
                place = {"name": label, "excluded": space.excluded or space.kind == "lift"}
                if stair := names.stair_of.get(name):
                    place |= {"stair": self.place(stair), "stairName": names.stair(stair, floor)}
            places.append({"id": name, "floor": self._floors[floor]} | place)
        return places

    def _link(self, link: Link) -> Json:
        layout, ends = self._layout, (link.source, link.target)
        drawn: Json = {
            "place": self.place(link.id),
            "kind": link.kind,
            "ends": [self.spaces[end] for end in ends],
            "floor": self._floors[layout.floor_of(link)],
            "at": _rounded(layout.doors[link.id]),
        }
        # From the middle of each end to the door, the corners that keep a line inside the walls.
        bends = [list(map(_rounded, layout.way_to(end, link.id)[1:-1])) for end in ends]
        if any(bends):
            drawn["bends"] = bends
        if link.is_exit:
            drawn["outside"] = _rounded(layout.outside[link.id])
        if link.locked:
            drawn["locked"] = True
        return drawn
