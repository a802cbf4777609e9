"""The steps of an import, in order."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import get_args

from buildings.documents.validation import load_document
from buildings.geometry.figures import XY
from buildings.ifc.assemble import Assembly
from buildings.ifc.doors import Doors
from buildings.ifc.draft import DraftLink, Notes, Room, name_ways
from buildings.ifc.fabric import Fabric
from buildings.ifc.findings import ImportFinding, Severity
from buildings.ifc.flights import read_runs
from buildings.ifc.isolation import in_child
from buildings.ifc.kinds import find_corridors, find_lifts, kind_by_name, report_guesses
from buildings.ifc.leaves import read_doors, read_doorways
from buildings.ifc.model import Model, label, text
from buildings.ifc.occupancy import mark_unoccupied, name_wings, read_occupancy
from buildings.ifc.outdoors import Outdoors
from buildings.ifc.overrides import Corrections, Overrides, find_beside, refuse_misnamed
from buildings.ifc.passages import Passages
from buildings.ifc.review import reaching_exit, report_unused_exits, review
from buildings.ifc.rooms import Rooms, read_rooms, separate_overlaps
from buildings.ifc.sensors import read_sensors
from buildings.ifc.source import open_model, parse_errors
from buildings.ifc.stairs import Stairs
from buildings.ifc.storeys import Floors, assign_floors
from buildings.progress import Progress, quiet
from buildings.summary import usable_exits
from safecore import Building, InputError, Sensor


@dataclass(frozen=True, slots=True)
class ImportResult:
    building: Building
    findings: tuple[ImportFinding, ...]  # The gravest first.
    schema: str
    overrides: Path | None
    sensors: tuple[Sensor, ...] = ()  # Those that the model holds, as a draft.
    origin_m: XY = (0.0, 0.0)  # The point of the model from which the building's positions are measured.

    def counts(self) -> dict[str, int]:
        """Of whole spaces, and of the unlocked links between them."""
        whole = {space.id: space.whole for space in self.building.spaces}
        # A stair inside one tall space counts; a seam between its parts has no GlobalId.
        inner = [
            link.kind
            for link in self.building.links
            if not (link.locked or link.is_exit)
            and (whole[link.source] != whole[link.target] or link.global_id)
        ]
        return {
            "spaces": len(set(whole.values())),
            "exits": len(usable_exits(self.building)),
            "inner_doors": inner.count("door"),
            "open_passages": inner.count("opening"),
            "stairs": inner.count("stair"),
            "ramps": inner.count("ramp"),
            "reach_an_exit": len(reaching_exit(self.building)),
        }


def import_model(
    path: Path | str,
    overrides: Path | str | None = None,
    progress: Progress | None = None,
    *,
    isolate: bool = True,
) -> ImportResult:
    """Read an IFC model. Without `overrides`, a file such as `MODEL.overrides.yaml` beside it is applied.

    With `isolate`, the work is done in a child process, so that a crash becomes an `InputError`.
    """
    work, report = partial(_read, Path(path), overrides), progress or quiet
    return in_child(work, Path(path), report) if isolate else work(report)


def _read(path: Path, overrides: Path | str | None, progress: Progress) -> ImportResult:
    notes = Notes()
    beside = find_beside(path) if path.exists() else None
    overrides_path = beside if overrides is None else Path(overrides)
    if overrides_path is None and path.exists():
        refuse_misnamed(path)
    corrected = load_document(overrides_path, Overrides) if overrides_path else Overrides()
    if beside and overrides_path and not beside.samefile(overrides_path):
        message = f"{beside.name} lies beside the model, but {overrides_path} was applied instead."
        notes.add("review", "overrides-replaced", message)

    progress("Reading the model", 0, 1)
    model = Model(open_model(path), progress)
    errors = parse_errors()
    model.has_gaps = any("not found" in error for error in errors)
    if errors:
        notes.add(
            "review", "damaged", f"The file has {len(errors)} faulty entries. The first: {errors[0][:200]}"
        )
    try:
        return _import(model, path, corrected, overrides_path, notes)
    except (AttributeError, TypeError, IndexError, RuntimeError) as error:
        # The parser does not check entries against the schema, so a wrong one fails where it is used.
        cause = errors[0][:200] if errors else f"an entry does not follow {model.file.schema} ({error})"
        raise InputError(f"{path}: the model is damaged: {cause}") from error


def _import(
    model: Model, path: Path, corrected: Overrides, overrides_path: Path | None, notes: Notes
) -> ImportResult:
    rooms = read_rooms(model, notes)
    corrections = Corrections(corrected, overrides_path or path, rooms, notes)
    storeys = model.all("IfcBuildingStorey")
    corrections.check_ground_storeys([name for each in storeys for name in (text(each.Name), each.GlobalId)])
    floors = assign_floors(model, rooms, corrected.ground_storeys, notes)
    separate_overlaps(rooms, notes)
    for room in rooms:
        kind_by_name(room)
    corrections.to_rooms()
    index = Rooms(rooms)
    found, left_out = _find_ways(model, index, floors, notes)
    name_ways(found, (room.id for room in rooms))
    ground = {building: each.ground.level for building, each in floors.items()}
    ways = sorted(corrections.to_ways(found, left_out, ground), key=lambda way: way.id)
    read_occupancy(model, rooms)
    corrections.to_occupancy()
    find_corridors(rooms, ways)
    report_guesses(rooms, notes)
    mark_unoccupied(rooms, ways)
    name_wings(rooms, ways)
    sensors = read_sensors(model, index, notes)
    report_unused_exits(model, index, notes)

    assembly = Assembly(model, floors, notes)
    assembly.build(rooms, ways)
    building = Building(
        corrected.name or _name(model, path),
        tuple(assembly.spaces),
        tuple(assembly.links),
        _is_sprinklered(rooms) if corrected.sprinklered is None else corrected.sprinklered,
        _floor_names(floors),
    )
    restored = {way.global_id for way in set(ways) - set(found)} - {""}
    notes.findings = [finding for finding in notes.findings if finding.global_id not in restored]
    review(building, rooms, ways, notes)
    notes.findings = [_with_link(f, ways) for f in notes.findings if not corrections.settles(f)]
    _report_failures(model, notes)
    order = get_args(Severity)
    findings = sorted(notes.findings, key=lambda f: (order.index(f.severity), f.code, f.spaces, f.message))
    return ImportResult(building, tuple(findings), model.file.schema, overrides_path, sensors, notes.origin)


def _with_link(finding: ImportFinding, ways: list[DraftLink]) -> ImportFinding:
    """A finding about a door is made before links have ids, and a correction needs the id."""
    ids = [way.id for way in ways if way.global_id and way.global_id == finding.global_id]
    if len(ids) != 1 or ids[0] in finding.message:
        return finding
    return replace(finding, message=f"{finding.message} Its link is {ids[0]}.")


def _find_ways(
    model: Model, rooms: Rooms, floors: dict[str, Floors], notes: Notes
) -> tuple[list[DraftLink], list[DraftLink]]:
    """The ways that the model shows, and the doors that were left out."""
    runs = read_runs(model, notes)
    fabric = Fabric(model, [(t.level, t.plan) for run in runs if run.form != "outline" for t in run.treads])
    leaves = read_doors(model)
    find_lifts(model, rooms, fabric, leaves)
    shut = [(door.frame.sill, door.frame.plan) for door in leaves if door.frame]
    outdoors = Outdoors(model, rooms, fabric, floors, shut)
    doors = Doors(rooms, fabric, outdoors, notes)
    for done, door in enumerate(leaves, 1):
        model.progress("Placing doors", done, len(leaves))
        doors.add(door)
    for doorway in read_doorways(model, leaves):
        doors.add_doorway(doorway)
    stairs = Stairs(rooms, fabric, outdoors, doors.outer, notes)
    stairs.link(runs)
    doors.settle(stairs.claimed)
    passages = Passages(model, rooms, fabric, shut, [run.treads[0].point for run in runs], notes)
    ways = [*doors.ways, *stairs.ways, *passages.between_rooms(), *passages.to_outdoors(outdoors)]
    doors.report_doubts(leaves, ways)
    return ways, doors.left_out


def _is_sprinklered(rooms: list[Room]) -> bool:
    """Throughout, but for shafts and the open air."""
    indoors = [room for room in rooms if not (room.unoccupied or room.open_air or room.kind == "lift")]
    return bool(indoors) and all(room.sprinklered for room in indoors)


def _report_failures(model: Model, notes: Notes) -> None:
    for element in model.failed:
        # Spaces and stairs have findings of their own.
        if not element.is_a("IfcSpace") and not element.is_a().startswith(("IfcStair", "IfcRamp", "IfcSite")):
            message = (
                f"The shape of {element.is_a()} {label(element)} could not be read. Check the links near it."
            )
            notes.add("review", "geometry-failed", message, global_id=element.GlobalId)


def _name(model: Model, path: Path) -> str:
    buildings = model.all("IfcBuilding")
    named = buildings if len(buildings) == 1 else model.all("IfcProject")
    return text(named[0].Name or named[0].LongName) or path.stem


def _floor_names(floors: dict[str, Floors]) -> tuple[tuple[int, str], ...]:
    """The names on which all the buildings agree."""
    names: dict[int, set[str]] = {}
    for building in floors.values():
        for number, name in building.names().items():
            names.setdefault(number, set()).add(name)
    return tuple((number, agreed.pop()) for number, agreed in sorted(names.items()) if len(agreed) == 1)
