"""The import's working picture: whole rooms and the ways between them, in metres.

A `Room` becomes one space or several parts, and a `DraftLink` becomes a link.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final

from buildings.geometry.figures import XY, Figure, middle, nearest
from buildings.ids import distinct
from buildings.ifc.findings import ImportFinding, Severity
from buildings.ifc.model import Element
from buildings.ifc.properties import WayTraits
from buildings.ifc.shapes import Solid
from safecore.model.building import OUTDOORS, LinkKind, Point, SpaceKind

# Models draw a room from the bare slab or from the finished floor, so levels differ by this much.
SAME_LEVEL_M: Final = 0.25


@dataclass(frozen=True, slots=True, eq=False)
class Landing:
    """Somewhere to stand, above the floor of a tall room."""

    level: float
    plan: Figure


@dataclass(slots=True, eq=False)
class Room:
    element: Element
    id: str
    name: str
    solid: Solid | None
    plan: Figure  # None if the room has no shape.
    base: float
    kind: SpaceKind = "room"
    kind_is_known: bool = False
    kind_is_corrected: bool = False
    guess: str = ""  # Why its kind was chosen, if that is not certain.
    use: str = ""
    load: int | None = None
    sprinklered: bool | None = None
    accessible: bool | None = None
    fire_exit: bool | None = None
    building: str = ""
    wing: str = ""
    floor: int = 0
    open_air: bool = False
    overlay: bool = False  # An area drawn over other rooms, such as a flat or a gross floor area.
    excluded: bool = False
    refuge: bool = False
    unoccupied: bool = False
    landings: list[Landing] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.id} ({self.name})" if self.name and self.name != self.id else self.id

    def span_at(self, point: XY) -> tuple[float, float]:
        """The heights of the floor and the ceiling at or near a point."""
        if self.solid is None:
            return self.base, self.base
        if not self.solid.is_prism:
            heights = self.solid.heights_at(nearest(self.plan, point))
            if len(heights) > 1:
                return float(heights.min()), float(heights.max())
        return self.base, self.solid.top


@dataclass(frozen=True, slots=True)
class End:
    """Where a way meets a room, or outdoors if `room` is None."""

    room: Room | None
    point: XY | None = None
    landing: Landing | None = None

    @property
    def id(self) -> str:
        return self.room.id if self.room else OUTDOORS


@dataclass(slots=True, eq=False)
class DraftLink:
    kind: LinkKind
    start: End
    end: End
    width: float
    evidence: str
    position: XY | None = None
    length: float = 0.0  # From one end's point to the other's.
    total_length: float | None = None  # From middle to middle, where someone has stated it.
    global_id: str = ""
    name: str = ""
    id: str = ""
    revolving: bool = False
    nominal: bool = False
    traits: WayTraits = field(default_factory=WayTraits)
    locked: bool = False
    one_way: bool = False

    @property
    def rooms(self) -> list[Room]:
        return [end.room for end in (self.start, self.end) if end.room]


def plain_id(way: DraftLink) -> str:
    ends = sorted(room.id for room in way.rooms)
    return "_".join([way.kind if len(ends) == 2 else "exit", *ends])


def _whereabouts(way: DraftLink) -> str:
    """An open passage is no element of the model, so its place tells it from its twins."""
    return "{:.0f} {:.0f}".format(*way.position) if way.position and way.kind == "opening" else ""


def name_ways(ways: Sequence[DraftLink], taken: Iterable[str]) -> None:
    """Name each way for what it joins: `door_101_116`, `stair_016_117`, `exit_117`."""
    wishes = [(plain_id(way), way.global_id or _whereabouts(way)) for way in ways]
    for way, granted in zip(ways, distinct(wishes, taken), strict=True):
        way.id = granted


class Notes:
    """Gathers findings, each placed on a floor plan where it can be."""

    def __init__(self) -> None:
        self.findings: list[ImportFinding] = []
        self.origin: XY = (0.0, 0.0)

    def millimetres(self, point: XY) -> Point:
        return (round((point[0] - self.origin[0]) * 1000), round((point[1] - self.origin[1]) * 1000))

    def add(
        self,
        severity: Severity,
        code: str,
        message: str,
        *rooms: Room,
        global_id: str = "",
        at: XY | None = None,
    ) -> None:
        if at is None and len(rooms) == 1 and rooms[0].plan is not None:
            at = middle(rooms[0].plan)
        self.findings.append(
            ImportFinding(
                severity,
                code,
                message,
                tuple(room.id for room in rooms),
                global_id or (rooms[0].element.GlobalId or "" if len(rooms) == 1 else ""),
                rooms[0].building if rooms else "",
                rooms[0].floor if rooms else None,
                self.millimetres(at) if at and rooms else None,
            )
        )
