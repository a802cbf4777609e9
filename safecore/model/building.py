"""A building as spaces and the links between them (paper 3.3)."""

from collections import Counter
from dataclasses import dataclass
from typing import Final, Literal

from safecore.model.errors import InputError

OUTDOORS: Final = "outdoors"
MAX_LENGTH_MM: Final = 10_000_000

SpaceKind = Literal["room", "corridor", "lobby", "stair", "lift"]
LinkKind = Literal["door", "opening", "stair", "ramp", "lift"]
Point = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Space:
    """A room, corridor, stair or lift, or one part of it.

    `part_of` names the whole: another space, or a name that only the parts share. A whole that is
    listed as a space but has no links of its own only describes its parts.
    """

    id: str
    kind: SpaceKind = "room"
    floor: int = 0
    area_cm2: int = 200_000
    name: str = ""
    building: str = ""
    wing: str = ""
    part_of: str | None = None
    refuge: bool = False
    excluded: bool = False
    unoccupied: bool = False  # A shaft or an attic: nobody is expected there.
    capacity: int | None = None  # People at full crowding; by default it follows from the area.
    # No decision depends on the fields below.
    use: str = ""
    footprint_mm: tuple[Point, ...] = ()
    elevation_mm: int | None = None
    height_mm: int | None = None
    global_id: str = ""
    load: int | None = None  # The people that it is designed for. Here and below, None is "not stated".
    sprinklered: bool | None = None
    accessible: bool | None = None
    fire_exit: bool | None = None

    @property
    def whole(self) -> str:
        """The id under which this space's readings and hazards are known."""
        return self.part_of or self.id


@dataclass(frozen=True, slots=True)
class Link:
    """A way between two spaces; `length_mm` is the walk from the middle of one to the other."""

    id: str
    source: str
    target: str
    kind: LinkKind = "door"
    length_mm: int = 5_000
    width_mm: int = 900
    one_way: bool = False
    locked: bool = False
    # No decision depends on the fields below.
    name: str = ""
    position_mm: Point | None = None
    global_id: str = ""
    evidence: str = ""
    nominal: bool = False  # The width is that of the frame or the opening, and the clear one is less.
    fire_rating_min: int | None = None  # Here and below, None is "not stated".
    self_closing: bool | None = None  # The one exception: the forecast counts on it to hold smoke.
    fire_exit: bool | None = None
    accessible: bool | None = None

    @property
    def is_exit(self) -> bool:
        return OUTDOORS in (self.source, self.target)


@dataclass(frozen=True, slots=True)
class Building:
    """Spaces and links, which share one set of ids. An exit is a link to `outdoors`."""

    name: str
    spaces: tuple[Space, ...]
    links: tuple[Link, ...]
    sprinklered: bool = False
    floor_names: tuple[tuple[int, str], ...] = ()

    def __post_init__(self) -> None:
        _check_ids(self)
        _check_spaces(self.spaces)
        _check_links(self)

    def walkable_spaces(self) -> tuple[Space, ...]:
        """Every space but the wholes that only describe their parts."""
        linked = {end for link in self.links for end in (link.source, link.target)}
        containers = {space.part_of for space in self.spaces} - linked
        return tuple(space for space in self.spaces if space.id not in containers)

    def hierarchy(self) -> dict[str, dict[str, dict[int, list[Space]]]]:
        """The spaces by building, wing and floor, each level in order."""
        tree: dict[str, dict[str, dict[int, list[Space]]]] = {}
        for space in sorted(self.walkable_spaces(), key=lambda s: (s.building, s.wing, s.floor, s.id)):
            wing = tree.setdefault(space.building, {}).setdefault(space.wing, {})
            wing.setdefault(space.floor, []).append(space)
        return tree


def _check_ids(building: Building) -> None:
    ids = Counter(space.id for space in building.spaces)
    ids.update({space.whole for space in building.spaces} - ids.keys())
    ids.update(link.id for link in building.links)
    if OUTDOORS in ids:
        raise InputError(f"the id {OUTDOORS!r} is reserved: link to it, but do not list it")
    if "" in ids:
        raise InputError("a space or link has an empty id")
    repeated = sorted(name for name, count in ids.items() if count > 1)
    if repeated:
        raise InputError(f"the id {repeated[0]!r} is used twice; spaces and links share one set of ids")


def _check_spaces(spaces: tuple[Space, ...]) -> None:
    parts = {space.id for space in spaces if space.part_of}
    for space in spaces:
        if space.area_cm2 <= 0 or (space.capacity is not None and space.capacity <= 0):
            raise InputError(f"space {space.id!r}: the area and the capacity must be above zero")
        if space.part_of in parts:
            raise InputError(f"space {space.id!r} is part of {space.part_of!r}, which is itself a part")


def _check_links(building: Building) -> None:
    ends = {space.id for space in building.spaces} | {OUTDOORS}
    for link in building.links:
        for end in (link.source, link.target):
            if end not in ends:
                raise InputError(f"link {link.id!r} leads to {end!r}, which is not a space")
        if link.source == link.target:
            raise InputError(f"link {link.id!r} leads from {link.source!r} to itself")
        if not 0 <= link.length_mm <= MAX_LENGTH_MM or link.width_mm <= 0:
            raise InputError(f"link {link.id!r}: the length must be 0 to 10 km and the width above zero")
