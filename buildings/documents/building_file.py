"""The building file: JSON or YAML, in metres."""

import json
from pathlib import Path
from typing import Any, Final

from buildings.documents.building_entries import CM2, MM, BuildingFile, EntryError, LinkEntry, SpaceEntry
from buildings.documents.repeats import repeat_floors
from buildings.documents.validation import DocumentError, Location, opened, validate
from buildings.files import AnyPath, write_atomically
from buildings.names import quoted, suggest
from safecore import OUTDOORS, Building, InputError, Link, Space
from safecore.model.building import Point

YAML_SUFFIXES: Final = (".yaml", ".yml")
WIDEST_DOOR_M: Final = 50  # A width in centimetres or millimetres would hide every queue.
# The importer names the source of a door's width in its evidence. These give no clear width.
NOMINAL_SOURCES: Final = ("nominal width", "width less lining", "width assumed")


def read_building_file(path: AnyPath) -> Building:
    with opened(path) as document:
        building = building_from_document(document)
        if not building.spaces:
            raise DocumentError(document, (["spaces"], "a building needs at least one space"))
        for link in building.links:
            if link.kind == "door" and link.width_mm > WIDEST_DOOR_M * MM:
                index = [str(entry["id"]) for entry in document["links"]].index(link.id)
                cause = f"no door is over {WIDEST_DOOR_M} m wide; give metres, or make its kind 'opening'"
                raise DocumentError(document, (("links", index, "width_m"), cause))
        return building


def building_from_document(document: dict[str, Any]) -> Building:
    """The building that a file's plain values describe."""
    file = validate(document, BuildingFile)
    places, originals = _places(file, document), {}
    try:
        originals = repeat_floors(file) if file.repeat else {}
        _check_ends(file)
        _complete(file)
    except EntryError as error:
        at = places[originals.get(error.entry, error.entry)] if isinstance(error.entry, str) else error.entry
        raise DocumentError(document, ((*at, error.key), error.cause)) from None
    return Building(
        name=file.name,
        spaces=tuple(map(_space, file.spaces)),
        links=tuple(map(_link, file.links)),
        sprinklered=file.sprinklered,
        floor_names=tuple(file.floor_names.items()),
    )


def _places(file: BuildingFile, document: object) -> dict[str, Location]:
    """Where each id stands. The core refuses a repeated one too, but cannot say where it is."""
    places: dict[str, Location] = {}
    for section, ids in (("spaces", [s.id for s in file.spaces]), ("links", [k.id for k in file.links])):
        for index, name in enumerate(ids):
            if name == OUTDOORS or name in places:
                twice = "used twice; spaces and links share one set of ids"
                cause = twice if name in places else "reserved: link to it, but do not list it"
                raise DocumentError(document, ((section, index, "id"), f"{quoted(name)} is {cause}"))
            places[name] = section, index
    return places


def _check_ends(file: BuildingFile) -> None:
    ends = dict.fromkeys([OUTDOORS, *(space.id for space in file.spaces)])
    for link in file.links:
        for side, end in (("from", link.source), ("to", link.target)):
            if end not in ends:
                raise EntryError(link.id, side, f"{quoted(end)} is not a space{suggest(end, ends)}")
        if link.source == link.target:
            raise EntryError(link.id, "to", f"it leads from {quoted(link.source)} to itself")


def _complete(file: BuildingFile) -> None:
    for space in file.spaces:
        if space.rectangle:
            west, south, east, north = space.rectangle
            if space.footprint:
                raise EntryError(space.id, "rectangle", "give a 'rectangle' or a 'footprint', not both")
            if west >= east or south >= north:
                cause = "give [west, south, east, north]: two corners, not a corner and a size"
                raise EntryError(space.id, "rectangle", cause)
            space.footprint = [(west, south), (east, south), (east, north), (west, north)]
    if any(space.area_m2 is None for space in file.spaces) or any(k.length_m is None for k in file.links):
        from buildings.documents.outlines import measure  # The geometry library is slow to load.

        measure(file)


def _space(entry: SpaceEntry) -> Space:
    return Space(
        id=entry.id,
        kind=entry.kind,
        floor=entry.floor,
        area_cm2=round((entry.area_m2 or 0) * CM2),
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
        elevation_mm=None if entry.elevation_m is None else round(entry.elevation_m * MM),
        height_mm=None if entry.height_m is None else round(entry.height_m * MM),
        global_id=entry.global_id,
        load=entry.load,
        sprinklered=entry.sprinklered,
        accessible=entry.accessible,
        fire_exit=entry.fire_exit,
    )


def _link(entry: LinkEntry) -> Link:
    return Link(
        id=entry.id,
        source=entry.source,
        target=entry.target,
        kind=entry.kind,
        length_mm=round((entry.length_m or 0) * MM),
        width_mm=round(entry.width_m * MM),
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
        accessible=entry.accessible,
    )


def _says_nominal(evidence: str, global_id: str) -> bool:
    clauses = set(evidence.split("; "))
    if clauses & {"width corrected by the overrides", "clear width as stated"}:
        return False
    # Where a correction restored a door of the model, the first release kept no word of its width.
    return bool(clauses.intersection(NOMINAL_SOURCES) or (global_id and "by the overrides" in evidence))


def _point_mm(point: tuple[float, float]) -> Point:
    return round(point[0] * MM), round(point[1] * MM)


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
    document = {"id": space.id, "kind": space.kind, "floor": space.floor, "area_m2": space.area_cm2 / CM2}
    document |= _stated(space, "name", "building", "wing", "part_of", "refuge", "excluded", "unoccupied")
    document |= _stated(space, "capacity", "use", "global_id")
    document |= _known(space, "load", "sprinklered", "accessible", "fire_exit")
    if space.elevation_mm is not None:
        document["elevation_m"] = space.elevation_mm / MM
    if space.height_mm is not None:
        document["height_m"] = space.height_mm / MM
    if space.footprint_mm:
        document["footprint"] = [[x / MM, y / MM] for x, y in space.footprint_mm]
    return document


def _link_document(link: Link) -> dict[str, Any]:
    document: dict[str, Any] = {"id": link.id, "from": link.source, "to": link.target, "kind": link.kind}
    document |= {"length_m": link.length_mm / MM, "width_m": link.width_mm / MM}
    document |= _stated(link, "one_way", "locked", "name", "global_id", "evidence")
    if link.nominal != _says_nominal(link.evidence, link.global_id):
        document["nominal"] = link.nominal
    document |= _known(link, "fire_rating_min", "self_closing", "fire_exit", "accessible")
    if link.position_mm:
        document["position"] = [length / MM for length in link.position_mm]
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
