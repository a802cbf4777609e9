"""What a building file may hold."""

from typing import Annotated, Final

from pydantic import Field

from buildings.documents.validation import ANY_CASE, AS_TYPED, NOT_BOOLEAN, Document, Format, Location
from safecore.model.building import MAX_LENGTH_MM, LinkKind, SpaceKind

MM: Final = 1_000  # In a metre.
CM2: Final = 10_000  # In a square metre.

Text = Annotated[str, AS_TYPED]
Id = Annotated[str, Field(min_length=1), AS_TYPED]
Floor = Annotated[int, Field(ge=-10_000, le=10_000), NOT_BOOLEAN]
Metres = Annotated[float, Field(ge=-1e9, le=1e9), NOT_BOOLEAN]
Count = Annotated[int, Field(ge=0, le=10**9), NOT_BOOLEAN]


class SpaceEntry(Document):
    """A room, corridor, lobby, stair or lift, or one part of it."""

    id: Id = Field(description="Unique among spaces and links. `outdoors` is reserved.")
    kind: Annotated[SpaceKind, ANY_CASE] = Field("room", description="No route enters a lift.")
    floor: Floor = Field(0, description="The storey, counted upwards.")
    area_m2: Annotated[float, Field(ge=1 / CM2, le=1e9), NOT_BOOLEAN] | None = Field(
        None, description="The floor area; by default that of the outline."
    )
    name: Text = Field("", description="What people call it.")
    building: Text = Field("", description="The building, on a site that has several.")
    wing: Text = Field("", description="The wing of the building.")
    part_of: Id | None = Field(None, description="The whole, whose readings all its parts share.")
    refuge: bool = Field(False, description="A place to wait for rescue.")
    excluded: bool = Field(False, description="No route ever enters it.")
    unoccupied: bool = Field(False, description="Nobody is expected there, as in a shaft.")
    capacity: Annotated[int, Field(gt=0, le=10**9), NOT_BOOLEAN] | None = Field(
        None, description="People at full crowding; by default it follows from the area."
    )
    use: Text = Field("", description="What it is used for, such as `office`; for egress rules.")
    footprint: list[tuple[Metres, Metres]] = Field(
        default_factory=list, fail_fast=True, description="The outline, as [x, y] points in metres."
    )
    rectangle: tuple[Metres, Metres, Metres, Metres] | None = Field(
        None, description="The outline as [west, south, east, north] in metres, in place of `footprint`."
    )
    elevation_m: Metres | None = Field(None, description="The level of its floor.")
    height_m: Metres | None = Field(None, description="From its floor to its ceiling.")
    global_id: Text = Field("", description="Its id in the IFC model.")
    load: Count | None = Field(None, description="The people that it is designed for.")
    sprinklered: bool | None = Field(None, description="Whether sprinklers protect it.")
    accessible: bool | None = Field(None, description="Whether it is made for wheelchair users.")
    fire_exit: bool | None = Field(None, description="Whether it is meant for escape.")


class LinkEntry(Document):
    """A way between two spaces. A link to `outdoors` is an exit."""

    id: Id = Field(description="Unique among spaces and links.")
    source: Id = Field(alias="from", description="A space.")
    target: Id = Field(alias="to", description="Another space, or `outdoors`.")
    kind: Annotated[LinkKind, ANY_CASE] = Field("door", description="Only a ramp changes floor step-free.")
    length_m: Annotated[float, Field(ge=0, le=MAX_LENGTH_MM // MM), NOT_BOOLEAN] | None = Field(
        None,
        description="The walk from the middle of one space to that of the other; by default as outlined.",
    )
    width_m: Annotated[float, Field(ge=1 / MM, le=10_000), NOT_BOOLEAN] = Field(
        description="The clear width."
    )
    one_way: bool = Field(False, description="Passable only from `from` to `to`.")
    locked: bool = Field(False, description="No route ever uses it.")
    name: Text = Field("", description="What people call it.")
    position: tuple[Metres, Metres] | None = Field(None, description="Where it is, as [x, y] in metres.")
    global_id: Text = Field("", description="Its id in the IFC model.")
    evidence: Text = Field("", description="Why the importer believes that it exists.")
    nominal: bool | None = Field(
        None,
        description="The width is the frame's, and the clear one is less. By default, from `evidence`.",
    )
    fire_rating_min: Count | None = Field(None, description="The minutes for which it resists fire.")
    self_closing: bool | None = Field(None, description="Whether the door shuts by itself.")
    fire_exit: bool | None = Field(None, description="Whether it is meant for escape.")
    accessible: bool | None = Field(None, description="Whether it is made for wheelchair users.")


class RepeatEntry(Document):
    """A floor that is the same on other storeys."""

    floor: Floor = Field(description="The floor that the file describes.")
    copies: list[Floor] = Field(
        fail_fast=True, description="The floors like it. Their ids end in `@` and the floor."
    )
    building: Text | None = Field(
        None, description="The building, on a site that has several; by default all."
    )


class BuildingFile(Document):
    """A building as spaces and the links between them."""

    schema_url: Text = Field("", alias="$schema", description="For editors; safecore ignores it.")
    format: Format = Field(1, description="The version of this format.")
    name: Text = Field("Unnamed building", description="The name in output and reports.")
    sprinklered: bool = Field(False, description="Whether it has sprinklers throughout; for egress rules.")
    floor_names: dict[Floor, str] = Field(default_factory=dict, description="Names, by floor number.")
    floor_height_m: Annotated[float, Field(ge=1, le=50), NOT_BOOLEAN] = Field(
        3.2, description="From one floor to the next, for stairs whose spaces have no `elevation_m`."
    )
    repeat: list[RepeatEntry] = Field(default_factory=list, fail_fast=True, description="Floors to copy.")
    spaces: list[SpaceEntry] = Field(fail_fast=True, description="The spaces.")
    links: list[LinkEntry] = Field(fail_fast=True, description="The links.")


class EntryError(Exception):
    """A fault in the entry with an id, or in one of its keys. The reader finds where that stands."""

    def __init__(self, entry: str | Location, key: str, cause: str) -> None:
        super().__init__(cause)
        self.entry, self.key, self.cause = entry, key, cause
