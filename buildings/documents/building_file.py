"""The building file: JSON or YAML, in metres."""

import json
from pathlib import Path
from typing import Annotated, Any, Final

from pydantic import Field

from buildings.documents.validation import (
    ANY_CASE,
    AS_TYPED,
    NOT_BOOLEAN,
    Document,
    DocumentError,
    Format,
    opened,
    validate,
)
from buildings.files import AnyPath, write_atomically
from buildings.names import quoted, suggest
from safecore import OUTDOORS, Building, InputError, Link, Space
from safecore.model.building import MAX_LENGTH_MM, LinkKind, Point, SpaceKind

YAML_SUFFIXES: Final = (".yaml", ".yml")
WIDEST_DOOR_M: Final = 50  # A width in centimetres or millimetres would hide every queue.
# The importer names the source of a door's width in its evidence. These give no clear width.
NOMINAL_SOURCES: Final = ("nominal width", "width less lining", "width assumed")
_MM: Final = 1_000
_CM2: Final = 10_000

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
    area_m2: Annotated[float, Field(ge=1 / _CM2, le=1e9), NOT_BOOLEAN] = Field(description="The floor area.")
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
    elevation_m: Metres | None = Field(None, description="The level of its floor.")
    height_m: Metres | None = Field(None, description="From its floor to its ceiling.")
    global_id: Text = Field("", description="Its id in the IFC model.")
    load: Count | None = Field(None, description="The people that it is designed for.")
    sprinklered: bool | None = Field(None, description="Whether sprinklers protect it.")
    accessible: bool | None = Field(None, description="Whether it is made for wheelchair users.")


class LinkEntry(Document):
    """A way between two spaces. A link to `outdoors` is an exit."""

    id: Id = Field(description="Unique among spaces and links.")
    source: Id = Field(alias="from", description="A space.")
    target: Id = Field(alias="to", description="Another space, or `outdoors`.")
    kind: Annotated[LinkKind, ANY_CASE] = Field("door", description="Only a ramp changes floor step-free.")
    length_m: Annotated[float, Field(ge=0, le=MAX_LENGTH_MM // _MM), NOT_BOOLEAN] = Field(
        description="The walk from the middle of one space to the middle of the other."
    )
    width_m: Annotated[float, Field(ge=1 / _MM, le=10_000), NOT_BOOLEAN] = Field(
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


class BuildingFile(Document):
    """A building as spaces and the links between them."""

    schema_url: Text = Field("", alias="$schema", description="For editors; safecore ignores it.")
    format: Format = Field(1, description="The version of this format.")
    name: Text = Field("Unnamed building", description="The name in output and reports.")
    sprinklered: bool = Field(False, description="Whether it has sprinklers throughout; for egress rules.")
    floor_names: dict[Floor, str] = Field(default_factory=dict, description="Names, by floor number.")
    spaces: list[SpaceEntry] = Field(fail_fast=True, description="The spaces.")
    links: list[LinkEntry] = Field(fail_fast=True, description="The links.")


def read_building_file(path: AnyPath) -> Building:
    with opened(path) as document:
        building = building_from_document(document)
        if not building.spaces:
            raise DocumentError(document, (["spaces"], "a building needs at least one space"))
        for link in building.links:
            if link.kind == "door" and link.width_mm > WIDEST_DOOR_M * _MM:
                index = [str(entry["id"]) for entry in document["links"]].index(link.id)
                cause = f"no door is over {WIDEST_DOOR_M} m wide; give metres, or make its kind 'opening'"
                raise DocumentError(document, (("links", index, "width_m"), cause))
        return building


def building_from_document(document: dict[str, Any]) -> Building:
    """The building that a file's plain values describe."""
    file = validate(document, BuildingFile)
    _check_ids(file, document)
    return Building(
        name=file.name,
        spaces=tuple(map(_space, file.spaces)),
        links=tuple(map(_link, file.links)),
        sprinklered=file.sprinklered,
        floor_names=tuple(file.floor_names.items()),
    )


def _check_ids(file: BuildingFile, document: object) -> None:
    """The core refuses these too, but cannot say where they are in the file."""
    used = {OUTDOORS: "reserved: link to it, but do not list it"}
    for section, ids in (("spaces", [s.id for s in file.spaces]), ("links", [k.id for k in file.links])):
        for index, name in enumerate(ids):
            if name in used:
                raise DocumentError(document, ((section, index, "id"), f"{quoted(name)} is {used[name]}"))
            used[name] = "used twice; spaces and links share one set of ids"
    ends = dict.fromkeys([OUTDOORS, *(space.id for space in file.spaces)])
    for index, link in enumerate(file.links):
        for side, end in (("from", link.source), ("to", link.target)):
            if end not in ends:
                cause = f"{quoted(end)} is not a space{suggest(end, ends)}"
                raise DocumentError(document, (("links", index, side), cause))


def _space(entry: SpaceEntry) -> Space:
    return Space(
        id=entry.id,
        kind=entry.kind,
        floor=entry.floor,
        area_cm2=round(entry.area_m2 * _CM2),
        name=entry.name,
        building=entry.building,
        wing=entry.wing,
        part_of=entry.part_of,
        refuge=entry.refuge,
        excluded=entry.excluded,
        unoccupied=entry.unoccupied,
        capacity=entry.capacity,
        use=entry.use,
        footprint_mm=tuple(map(_point_mm, entry.footprint)),
        elevation_mm=None if entry.elevation_m is None else round(entry.elevation_m * _MM),
        height_mm=None if entry.height_m is None else round(entry.height_m * _MM),
        global_id=entry.global_id,
        load=entry.load,
        sprinklered=entry.sprinklered,
        accessible=entry.accessible,
    )


def _link(entry: LinkEntry) -> Link:
    return Link(
        id=entry.id,
        source=entry.source,
        target=entry.target,
        kind=entry.kind,
        length_mm=round(entry.length_m * _MM),
        width_mm=round(entry.width_m * _MM),
        one_way=entry.one_way,
        locked=entry.locked,
        name=entry.name,
        position_mm=entry.position and _point_mm(entry.position),
        global_id=entry.global_id,
        evidence=entry.evidence,
        nominal=_says_nominal(entry.evidence, entry.global_id) if entry.nominal is None else entry.nominal,
        fire_rating_min=entry.fire_rating_min,
        self_closing=entry.self_closing,
        fire_exit=entry.fire_exit,
    )


def _says_nominal(evidence: str, global_id: str) -> bool:
    clauses = set(evidence.split("; "))
    if clauses & {"width corrected by the overrides", "clear width as stated"}:
        return False
    # Where a correction restored a door of the model, the first release kept no word of its width.
    return bool(clauses.intersection(NOMINAL_SOURCES) or (global_id and "by the overrides" in evidence))


def _point_mm(point: tuple[float, float]) -> Point:
    return round(point[0] * _MM), round(point[1] * _MM)


def building_to_document(building: Building) -> dict[str, Any]:
    """The plain values of the building's file. Optional keys that say nothing are left out."""
    return {
        "format": 1,
        "name": building.name,
        **_stated(building, "sprinklered"),
        **(
            {"floor_names": {str(n): name for n, name in building.floor_names}}
            if building.floor_names
            else {}
        ),
        "spaces": [_space_document(space) for space in building.spaces],
        "links": [_link_document(link) for link in building.links],
    }


def _space_document(space: Space) -> dict[str, Any]:
    document = {"id": space.id, "kind": space.kind, "floor": space.floor, "area_m2": space.area_cm2 / _CM2}
    document |= _stated(space, "name", "building", "wing", "part_of", "refuge", "excluded", "unoccupied")
    document |= _stated(space, "capacity", "use", "global_id")
    document |= _known(space, "load", "sprinklered", "accessible")
    if space.elevation_mm is not None:
        document["elevation_m"] = space.elevation_mm / _MM
    if space.height_mm is not None:
        document["height_m"] = space.height_mm / _MM
    if space.footprint_mm:
        document["footprint"] = [[x / _MM, y / _MM] for x, y in space.footprint_mm]
    return document


def _link_document(link: Link) -> dict[str, Any]:
    document: dict[str, Any] = {"id": link.id, "from": link.source, "to": link.target, "kind": link.kind}
    document |= {"length_m": link.length_mm / _MM, "width_m": link.width_mm / _MM}
    document |= _stated(link, "one_way", "locked", "name", "global_id", "evidence")
    if link.nominal != _says_nominal(link.evidence, link.global_id):
        document["nominal"] = link.nominal
    document |= _known(link, "fire_rating_min", "self_closing", "fire_exit")
    if link.position_mm:
        document["position"] = [length / _MM for length in link.position_mm]
    return document


def _stated(item: object, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(item, name))}


def _known(item: object, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(item, name)) is not None}


def check_destination(path: AnyPath) -> None:
    if Path(path).suffix.lower() not in (".json", *YAML_SUFFIXES):
        raise InputError(f"{path}: the name of a building file must end in .json, .yaml or .yml")
    if not Path(path).parent.is_dir():
        raise InputError(f"{path}: cannot be written: the folder {Path(path).parent} does not exist")


def save_building(building: Building, path: AnyPath) -> None:
    """Write YAML or JSON, as the name says. A failure leaves any earlier file as it was."""
    check_destination(path)
    document = building_to_document(building)
    if Path(path).suffix.lower() in YAML_SUFFIXES:
        import yaml

        dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
        text = yaml.dump(document, None, dumper, sort_keys=False, allow_unicode=True, default_flow_style=None)
    else:
        members = (f' "{name}": {_json_lines(value)}' for name, value in document.items())
        text = "{\n" + ",\n".join(members) + "\n}\n"
    write_atomically(path, text)


def _json_lines(value: object) -> str:
    """A line for each space or link, so that a correction is a one-line change."""
    if isinstance(value, list):
        return "[" + ",".join(f"\n  {_json_lines(item)}" for item in value) + "\n ]"
    return json.dumps(value, ensure_ascii=False)
