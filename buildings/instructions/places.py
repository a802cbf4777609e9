"""What a building's spaces, stairs and exits are called in a sentence."""

import re
from collections import Counter, defaultdict
from collections.abc import Container
from functools import cache
from typing import Final

from buildings.instructions.words import Words
from buildings.names import fold
from safecore import OUTDOORS, Building, Link, Space

_FLOOR_PART: Final = re.compile(r"( [-–/] |, | \()[^,(]*$| [0-9]+$")
_TOOL_TEXT: Final = re.compile(
    r"""
    [^\W\d]:\S | :\d{4,}$ | _.*:             # Family:Type:Number
    | \d{3}\s*(mm)?\s*[x×]\s*\d{3}           # A size, as in 900 x 2100
    | ^[0-3][0-9A-Za-z_$]{21}$               # An IFC id
    | ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-         # A UUID
    """,
    re.VERBOSE,
)
_CODE: Final = re.compile(r"(?=.*\d)\S+[-_.]\S+")  # As in a door schedule: D-0.14.
_DEFAULT_NAMES: Final = ("room", "space")  # What a tool calls a stair or corridor that nobody named.
_ORDINAL: Final = re.compile(r"((lower|upper) )?ground|first|second|third|fourth|fifth|top", re.IGNORECASE)


def is_tool_text(text: str) -> bool:
    """Whether a modelling tool made it up, so that it means nothing to an occupant."""
    return bool(_TOOL_TEXT.search(text))


class Places:
    """Names that tell places apart, and never the id of a part."""

    def __init__(self, building: Building, words: Words) -> None:
        self._words = words
        self._floor_names = dict(building.floor_names)
        self.links = {link.id: link for link in building.links}
        self.spaces = _spaces_and_wholes(building)
        self.stair_of = _stairs_of(building)
        wholes = {space.whole for space in building.spaces}
        self.given = cache(self._given)
        self._namesakes = Counter((fold(self.given(whole)), self.spaces[whole].floor) for whole in wholes)
        self._kinds = Counter((self.spaces[whole].kind, self.spaces[whole].floor) for whole in wholes)
        self._landings: defaultdict[str, list[Space]] = defaultdict(list)
        for landing, stair in self.stair_of.items():
            self._landings[stair].append(self.spaces[landing])
        self._stair_names = {
            stair: _shared_name([self.given(landing.whole) for landing in landings])
            for stair, landings in self._landings.items()
        }
        self._stair_namesakes = Counter(map(fold, self._stair_names.values()))
        exits = [link for link in building.links if link.is_exit]
        self._exit_namesakes = Counter(fold(link.name) for link in exits)
        self._exits: defaultdict[str, list[Link]] = defaultdict(list)  # By whole space, or by whole stair.
        for link in exits:
            self._exits[self._served(link)].append(link)
        self._is_one_exit = len(exits) == 1
        flights = (link.id for link in building.links if link.kind == "stair")
        self._is_one_stair = len({*self._landings, *map(self.stair_at, flights)} - {None}) == 1
        self.place, self.stair = cache(self._place), cache(self._stair)

    def _place(self, place: str, seen_from: int) -> str:
        """A space or a link, as it is named to someone on the floor `seen_from`."""
        if link := self.links.get(place):
            return self._link(link, seen_from)
        space = self.spaces[place]
        stair = self.stair_of.get(space.whole)
        name = self.stair(stair, space.floor) if stair else self._space(space)
        if space.floor == seen_from:
            return name
        return self._words.say("on_floor", place=name, floor=self.floor(space.floor))

    def _stair(self, stair: str, floor: int) -> str:
        """A whole stair, as it is named to someone on a floor."""
        if link := self.links.get(stair):
            ends = (self.spaces[link.source], self.spaces[link.target])
            near = min(ends, key=lambda end: abs(end.floor - floor))
            key = "ramp_from" if link.kind == "ramp" else "stair_from"
            return self._words.say(key, place=self.place(near.whole, near.floor))
        name = self._stair_names[stair]
        is_distinct = name and self._stair_namesakes[fold(name)] == 1
        if is_distinct and not self._is_code(name, "stair"):
            return self._named(name)
        landing = min(self._landings[stair], key=lambda landing: abs(landing.floor - floor))
        if self._is_one_stair:
            return self._words.say("the_stair", id=name or landing.whole)
        return self._unnamed("stair", name) if is_distinct else self._space(landing)

    def exit(self, exit_id: str, lost: Container[str] = (), by_stair: str | None = None) -> str:
        """An exit to someone who is on the way to it, which needs less to tell it from the others."""
        link = self.links[exit_id]
        inside = self.spaces[indoor_end(link)]
        others = [other for other in self._exits[self._served(link)] if other is not link]
        if not self._has_name(link):
            if by_stair == self._served(link) and not others:
                return self._words.say("the_exit", id=link.id)
            any_will_do = all(
                other.kind == link.kind and not other.locked and other.id not in lost for other in others
            )
            if any_will_do and self.given(inside.whole):
                return self._words.say("exit_from", place=self.place(inside.whole, inside.floor))
        return self.place(exit_id, inside.floor)

    def stair_at(self, place: str) -> str | None:
        """The stair of a landing or a flight. A flight or ramp with no landing is a stair by itself."""
        link = self.links.get(place)
        if link is None:
            return self.stair_of.get(place)
        if link.is_exit:
            return None
        here, there = self.spaces[link.source], self.spaces[link.target]
        if link.kind != "stair" and (here.floor == there.floor or link.kind == "lift"):
            return None
        return self.stair_of.get(here.whole) or self.stair_of.get(there.whole) or link.id

    def floor(self, number: int) -> str:
        name = _one_line(self._floor_names.get(number, ""))
        if _ORDINAL.fullmatch(name) and self._words.language.startswith("en"):
            name += " floor"
        return self._named(name) if name else self._words.say("floor", number=number)

    def _space(self, space: Space) -> str:
        name = self.given(space.whole)
        if not name:
            if space.kind in ("corridor", "lobby") and self._kinds[space.kind, space.floor] == 1:
                return self._words.say(f"the_{space.kind}", id=space.whole)
            return self._unnamed(space.kind, space.whole)
        if self._namesakes[fold(name), space.floor] > 1:
            return self._words.say(
                "numbered", name=f"{name} {space.whole}", lower_name=f"{name} {space.whole}"
            )
        return self._named(name)

    def _link(self, link: Link, seen_from: int) -> str:
        if stair := self.stair_at(link.id):
            return self.stair(stair, seen_from)
        if not link.is_exit:
            here, there = self.spaces[link.source].whole, self.spaces[link.target].whole
            if here == there:
                return self.place(here, seen_from)
            ends = {"place": self.place(here, seen_from), "other": self.place(there, seen_from)}
            return self._words.say("door_between", **ends)
        if self._has_name(link):
            return self._named(_one_line(link.name))
        inside = self.spaces[indoor_end(link)]
        is_coded = _CODE.fullmatch(link.name) and not is_tool_text(link.name)
        code = link.name if is_coded and self._exit_namesakes[fold(link.name)] == 1 else _one_line(link.id)
        if not self.given(inside.whole):
            return self._words.say("the_exit", id=code) if self._is_one_exit else self._unnamed("exit", code)
        name = self._words.say("exit_from", place=self.place(inside.whole, inside.floor))
        return name if len(self._exits[self._served(link)]) == 1 else f"{name} ({code})"

    def _served(self, way_out: Link) -> str:
        whole = self.spaces[indoor_end(way_out)].whole
        return self.stair_of.get(whole, whole)

    def _has_name(self, way_out: Link) -> bool:
        name = _one_line(way_out.name)
        is_distinct = name and self._exit_namesakes[fold(way_out.name)] == 1
        return bool(is_distinct) and not is_tool_text(name) and not self._is_code(name, "exit")

    def _given(self, whole: str) -> str:
        """The name that a person gave a space, or nothing."""
        space = self.spaces[whole]
        name = _one_line(space.name)
        return "" if is_tool_text(name) or (space.kind != "room" and fold(name) in _DEFAULT_NAMES) else name

    def _is_code(self, name: str, kind: str) -> bool:
        return bool(_CODE.fullmatch(name)) and not self._says_its_kind(name, kind)

    def _says_its_kind(self, name: str, kind: str) -> bool:
        return fold(self._words.say(kind, id="")) in fold(name)

    def _named(self, name: str) -> str:
        words = name.split()
        is_label = any(map(str.isdigit, name)) or len(words[-1]) == 1 or words[0].lower() == "the"
        # Other capitals suggest a proper name, which keeps its first.
        lower_name = name[0].lower() + name[1:] if name[1:].islower() else name
        return self._words.say("numbered" if is_label else "named", name=name, lower_name=lower_name)

    def _unnamed(self, kind: str, place: str) -> str:
        return _one_line(place if self._says_its_kind(place, kind) else self._words.say(kind, id=place))


def _stairs_of(building: Building) -> dict[str, str]:
    """The stair that each landing is on. A stair is all that flights join, and has the id of its lowest."""
    spaces = _spaces_and_wholes(building)
    landings = sorted(
        {space.whole for space in building.spaces if space.kind == "stair"},
        key=lambda whole: (spaces[whole].floor, whole),
    )
    joined: dict[str, list[str]] = {whole: [] for whole in landings}
    for link in building.links:
        if not link.is_exit:
            here, there = spaces[link.source], spaces[link.target]
            is_flight = link.kind == "stair" or here.floor != there.floor
            if is_flight and here.whole in joined and there.whole in joined:
                joined[here.whole].append(there.whole)
                joined[there.whole].append(here.whole)
    stair_of: dict[str, str] = {}
    for lowest in landings:
        found = [lowest]
        for landing in found:
            if landing not in stair_of:
                stair_of[landing] = lowest
                found += joined[landing]
    return stair_of


def _spaces_and_wholes(building: Building) -> dict[str, Space]:
    """A whole that is not listed is described by its first part."""
    return {space.whole: space for space in reversed(building.spaces)} | {s.id: s for s in building.spaces}


def indoor_end(link: Link) -> str:
    return link.target if link.source == OUTDOORS else link.source


def _shared_name(landing_names: list[str]) -> str:
    """What a stair's landings are all called, but for a last part that tells the floor; else nothing."""
    names = set(landing_names) - {""}
    stems = names if len(names) == 1 else {_FLOOR_PART.sub("", name) for name in names}
    return stems.pop() if len(stems) == 1 else ""


def _one_line(name: str) -> str:
    return " ".join(name.split())
