"""A person's corrections, kept in a file of their own so that they outlast each new export."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Final, NoReturn

from pydantic import Field

from buildings.documents.building_entries import Count, Text
from buildings.documents.building_file import WIDEST_DOOR_M
from buildings.documents.validation import ANY_CASE, NOT_BOOLEAN, Document, DocumentError, Format, opened
from buildings.geometry.figures import XY, nearest
from buildings.geometry.rooms import STAIR_PER_RISE
from buildings.ifc.draft import DraftLink, End, Notes, Room, name_ways, plain_id
from buildings.ifc.findings import ImportFinding
from buildings.ifc.rooms import meeting_point
from buildings.names import suggest
from safecore import OUTDOORS, InputError
from safecore.model.building import LinkKind, SpaceKind

_SUFFIXES: Final = (".overrides.yaml", ".overrides.yml", ".overrides.json")
_WIDTH_M: Final = 0.8
_ABOUT_USING_A_WAY: Final = (
    "exit-marked-internal",
    "outside-stair",
    "exit-through-service-room",
    "not-accessible",
    "blocked-stair",
    "blocked-door",
)
_SLIPPED_POINT: Final = 5  # A measured door is never this many times as wide as drawn, or as narrow.
_FARTHEST_M: Final = 50  # From an added link to its spaces.
_EVIDENCE: Final = "added by the overrides"

Metres = Annotated[float, Field(gt=0, le=1000), NOT_BOOLEAN]
Width = Annotated[float, Field(gt=0, le=WIDEST_DOOR_M), NOT_BOOLEAN]


class AddedLink(Document):
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    id: str = ""
    kind: Annotated[LinkKind, ANY_CASE] | None = None
    length_m: Metres | None = None
    width_m: Width = _WIDTH_M
    at_m: tuple[float, float] | None = None
    one_way: bool = False


class Overrides(Document):
    """Spaces and links are named by id or by GlobalId."""

    format: Format = 1
    name: str = ""
    ground_storeys: tuple[str, ...] = ()
    add_links: tuple[AddedLink, ...] = ()
    add_doors: tuple[str, ...] = ()
    remove_links: tuple[str, ...] = ()
    exits: tuple[str, ...] = ()
    lock: tuple[str, ...] = ()
    widths_m: dict[str, Width] = Field(default_factory=dict)
    exclude: tuple[str, ...] = ()
    refuges: tuple[str, ...] = ()
    unoccupied: tuple[str, ...] = ()
    kinds: dict[str, Annotated[SpaceKind, ANY_CASE]] = Field(default_factory=dict)
    uses: dict[str, Text] = Field(default_factory=dict)
    loads: dict[str, Count] = Field(default_factory=dict)
    sprinklered: bool | None = None


def is_overrides_name(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES)


def find_beside(model: Path) -> Path | None:
    """`plan.overrides.yaml` for `plan.ifc`, in any case of letters."""
    names = {(stem + suffix).lower() for stem in (model.stem, model.name) for suffix in _SUFFIXES}
    found = sorted(path for path in model.parent.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1].name} both correct {model.name}; keep one")
    return found[0] if found else None


def refuse_misnamed(model: Path) -> None:
    """Corrections that were passed over for a slip in their name would leave a door unlocked."""
    like = re.compile(rf"{re.escape(model.stem)}(\.ifc(zip)?)?[._ -]over+ides?\b", re.IGNORECASE)
    for path in sorted(model.parent.iterdir()):
        if like.match(path.name):
            cure = f"rename it {model.stem}{_SUFFIXES[0]} to apply it, or move it away"
            raise InputError(f"{path} looks like corrections to {model.name}; {cure}")


class Corrections:
    """A correction that no longer matches the model is an error: dropping it could unlock a door."""

    def __init__(self, overrides: Overrides, path: Path, rooms: Sequence[Room], notes: Notes) -> None:
        self._overrides, self._path, self._notes = overrides, path, notes
        self._rooms = {room.element.GlobalId: room for room in rooms} | {room.id: room for room in rooms}
        self._reviewed: set[str] = set()  # The GlobalIds of ways that were removed, locked or confirmed.
        self._measured: set[str] = set()

    def settles(self, finding: ImportFinding) -> bool:
        """Whether a correction answers the finding, so that nobody need review it again."""
        if finding.code == "no-way-out":
            return set(finding.spaces) <= {self._rooms[name].id for name in self._overrides.unoccupied}
        if finding.code == "fixed-leaf":
            return finding.global_id in self._measured
        return finding.code in _ABOUT_USING_A_WAY and finding.global_id in self._reviewed - {""}

    def to_rooms(self) -> None:
        for name, kind in self._overrides.kinds.items():
            room = self._room(name, "kinds")
            room.kind, room.kind_is_known, room.kind_is_corrected = kind, True, True
        for name in self._overrides.exclude:
            self._room(name, "exclude").excluded = True
        for name in self._overrides.refuges:
            self._room(name, "refuges").refuge = True
        for name in self._overrides.unoccupied:
            self._room(name, "unoccupied").unoccupied = True

    def to_occupancy(self) -> None:
        for name, use in self._overrides.uses.items():
            self._room(name, "uses").use = use.strip()
        for name, load in self._overrides.loads.items():
            self._room(name, "loads").load = load
        if self._overrides.sprinklered is not None:
            for room in self._rooms.values():
                room.sprinklered = None

    def check_ground_storeys(self, known: Sequence[str]) -> None:
        for name in self._overrides.ground_storeys:
            if name not in known:
                cause = f"{name!r} is not a storey of the model{suggest(name, known)}"
                self._refuse("ground_storeys", name, cause)

    def to_ways(
        self, ways: list[DraftLink], left_out: list[DraftLink], ground: Mapping[str, float]
    ) -> list[DraftLink]:
        """`ground` holds the level of each building's ground floor."""
        removed = {
            way for name in self._overrides.remove_links for way in self._ways(name, ways, "remove_links")
        }
        self._reviewed.update(way.global_id for way in removed)
        kept = [way for way in ways if way not in removed]
        doors = {way.global_id: way for way in left_out + kept if way.global_id}
        added = [self._added(link) for link in self._overrides.add_links]
        for name in dict.fromkeys(self._overrides.add_doors):
            if name not in doors or len(doors[name].rooms) < 2:
                self._refuse("add_doors", name, f"{name!r} is not the GlobalId of a door between two spaces")
            added += [] if doors[name] in kept else [replace(doors[name], evidence=_EVIDENCE)]
        for name in dict.fromkeys(self._overrides.exits):
            added += self._exit(name, kept, doors)
        taken = {room.id for room in self._rooms.values()} | {way.id for way in kept}
        for way in added:
            if way.kind == "stair" and len(way.rooms) == 1:
                way.length += STAIR_PER_RISE * abs(way.rooms[0].base - ground[way.rooms[0].building])
            if way.id and (way.id in taken or "/" in way.id or way.id == OUTDOORS):
                self._refuse("add_links", way.id, f"the id {way.id!r} is taken, or holds a '/'")
            taken.add(way.id)
        name_ways([way for way in added if not way.id], taken)
        for name in self._overrides.lock:
            for way in self._ways(name, kept + added, "lock"):
                way.locked = True
                self._reviewed.add(way.global_id)
        for name, width in self._overrides.widths_m.items():
            for way in self._ways(name, kept + added, "widths_m"):
                if (
                    way.kind == "door"
                    and way.global_id
                    and not 1 / _SLIPPED_POINT < width / way.width < _SLIPPED_POINT
                ):
                    cause = f"{width:g} m must be a slip: the door is drawn {way.width:.2f} m wide"
                    self._refuse("widths_m", name, cause)
                way.width, way.evidence = width, f"{way.evidence}; width corrected by the overrides"
                way.nominal = False
                self._measured.add(way.global_id)
        return kept + added

    def _exit(self, name: str, ways: list[DraftLink], doors: dict[str, DraftLink]) -> list[DraftLink]:
        if name in self._rooms:
            room = self._rooms[name]
            if any(way.rooms == [room] for way in ways):
                return []
            own = [door for door in doors.values() if door.rooms == [room]]
            if len(own) > 1:
                listed = ", ".join(door.global_id for door in own)
                self._refuse("exits", name, f"{name} has several outer doors; name one of {listed}")
            way = own[0] if own else DraftLink("door", End(room), End(None), _WIDTH_M, "")
        else:
            way = doors[name] if name in doors else self._ways(name, ways, "exits")[0]
            if len(way.rooms) == 2:
                between = " and ".join(room.id for room in way.rooms)
                self._refuse(
                    "exits", name, f"{name} is between {between}; name the space that is left outdoors"
                )
            if way in ways:
                self._reviewed.add(way.global_id)
                return []
        if way.rooms[0].floor != 0:
            # Off the ground floor there are steps, unless someone says otherwise.
            return [replace(way, kind="stair", evidence="marked as an exit by the overrides; steps assumed")]
        return [replace(way, evidence="marked as an exit by the overrides")]

    def _added(self, link: AddedLink) -> DraftLink:
        first, second = (
            None if name.lower() == OUTDOORS and name not in self._rooms else self._room(name, "add_links")
            for name in (link.source, link.target)
        )
        if first is second:
            self._refuse("add_links", link.source, f"a link leads from {link.source!r} to itself")
        point: XY | None = meeting_point(first, second) if first and second else None
        if link.at_m:
            point = (link.at_m[0] + self._notes.origin[0], link.at_m[1] + self._notes.origin[1])
        start, end = (
            End(room, point and nearest(room.plan, point) if room and room.plan is not None else point)
            for room in (first, second)
        )
        away = (
            min(math.dist(point, end.point) for end in (start, end) if end.room and end.point) if point else 0
        )
        if link.at_m and away > _FARTHEST_M:
            self._refuse(
                "add_links", link.id or link.source, f"'at_m' is {away:,.0f} m from its spaces; give metres"
            )
        rise = abs(first.base - second.base) if first and second else 0.0
        climbs = len({room.floor if room else 0 for room in (first, second)}) > 1
        return DraftLink(
            link.kind or ("stair" if climbs else "door"),
            start,
            end,
            link.width_m,
            _EVIDENCE,
            position=point,
            length=STAIR_PER_RISE * rise
            + (math.dist(start.point, end.point) if start.point and end.point else 0),
            total_length=link.length_m,
            id=link.id,
            one_way=link.one_way,
        )

    def _room(self, name: str, key: str) -> Room:
        if name not in self._rooms:
            ids = sorted(room.id for room in self._rooms.values())
            self._refuse(key, name, f"{name!r} is not a whole space of the model{suggest(name, ids)}")
        return self._rooms[name]

    def _ways(self, name: str, ways: list[DraftLink], key: str) -> list[DraftLink]:
        found = [way for way in ways if name and name in (way.id, way.global_id)]
        # Without a tag, an id names every open passage between the two spaces.
        found = found or [way for way in ways if way.kind == "opening" and plain_id(way) == name]
        if not found:
            self._refuse(
                key, name, f"{name!r} is not a link of the model{suggest(name, [way.id for way in ways])}"
            )
        return found

    def _refuse(self, key: str, name: str, cause: str) -> NoReturn:
        """The file is read again, to give the line on which the name stands."""
        stated = getattr(self._overrides, key)
        place: list[int | str] = [key, name]
        if isinstance(stated, tuple):
            names = [(e.id, e.source, e.target) if isinstance(e, AddedLink) else (e,) for e in stated]
            place[1] = next(index for index, each in enumerate(names) if name in each)
        with opened(self._path) as document:
            raise DocumentError(document, (place, cause))
