"""Findings about the building as a whole: who has no way out, and whose way out is a poor one."""

from collections.abc import Iterable, Sequence

from buildings.ifc import words
from buildings.ifc.draft import DraftLink, Notes, Room
from buildings.ifc.model import Model, label
from buildings.ifc.properties import flag, standard_properties
from buildings.ifc.rooms import Rooms
from safecore import OUTDOORS, Building


def reaching_exit(building: Building, without: Iterable[str] = ()) -> set[str]:
    """The whole spaces that can be walked out of from every part, not using the given links or spaces."""
    spaces = building.walkable_spaces()
    closed = set(without)
    closed |= {
        space.id for space in spaces if space.excluded or space.kind == "lift" or space.whole in closed
    }
    entrances: dict[str, list[str]] = {}
    for link in building.links:
        if not link.locked and link.kind != "lift" and link.id not in closed:
            entrances.setdefault(link.target, []).append(link.source)
            if not link.one_way:
                entrances.setdefault(link.source, []).append(link.target)
    found, seen = [OUTDOORS], {OUTDOORS} | closed
    for here in found:
        new = set(entrances.get(here, ())) - seen
        seen |= new
        found += new
    reached = set(found)
    return {space.whole for space in spaces} - {space.whole for space in spaces if space.id not in reached}


def review(building: Building, rooms: Sequence[Room], ways: Sequence[DraftLink], notes: Notes) -> None:
    reached = reaching_exit(building)
    exits = [way for way in ways if len(way.rooms) == 1 and not way.locked]
    if not exits:
        doubtful = any(finding.code == "doubtful-exit" for finding in notes.findings)
        cure = (
            "Mark one under `exits`, or correct `ground_storeys`." if doubtful else "No outer door was found."
        )
        notes.add("problem", "no-exit", f"The building has no exit, so nobody can be routed. {cure}")
    _report_shut_in([room for room in rooms if room.id not in reached], ways, notes)
    _report_floors(rooms, ways, notes)
    _report_access(ways, notes)
    revolving = [way for way in ways if way.revolving]
    stranded = reached - reaching_exit(building, [way.id for way in revolving]) if revolving else set()
    for way in revolving:
        only = any(room.id in stranded for room in way.rooms)
        role = f" and is the only way out for {len(stranded)} spaces" if only else ""
        message = f"{way.id} is a revolving door{role}. Most codes do not count one as an exit."
        code = "revolving-only-exit" if only else "revolving-door"
        notes.add("review", code, message, *way.rooms, global_id=way.global_id, at=way.position)
    for way in exits:
        (room,) = way.rooms
        inner = (
            [other for other in ways if room in other.rooms and len(other.rooms) == 2]
            if room.name in words.SERVICE_ROOM
            else []
        )
        if inner:
            message = (
                f"Routes may leave by {way.id}, through {room.title}. Exclude it if that is no escape route."
            )
            notes.add(
                "review", "exit-through-service-room", message, room, global_id=way.global_id, at=way.position
            )


def report_unused_exits(model: Model, rooms: Rooms, notes: Notes) -> None:
    """The standard lets a window or a lift be marked as a fire exit, and no route uses either."""
    for element in model.all("IfcWindow", "IfcTransportElement"):
        if flag(standard_properties(element).get("FireExit")):
            shape = model.solid(element)
            near = rooms.near(shape.hull, 0.6) if shape else []
            beside = [room for room in near if shape and -0.5 < shape.base - room.base < 2]
            where = f" at {beside[0].id}" if beside else ""
            message = (
                f"{element.is_a()} {label(element)}{where} is marked as a fire exit, but no route uses it."
            )
            notes.add("review", "unused-fire-exit", message, *beside[:1], global_id=element.GlobalId)


def _report_access(ways: Sequence[DraftLink], notes: Notes) -> None:
    """Some exporters write "no" for every door, so it counts only in a model that also says "yes"."""
    if any(way.traits.accessible for way in ways):
        for way in ways:
            leads_on = len(way.rooms) == 1 or way.kind == "ramp"
            if way.traits.accessible is False and leads_on and way.kind != "stair" and not way.locked:
                message = f"{way.id} is marked as not accessible, but routes without steps may use it."
                notes.add(
                    "review", "not-accessible", message, *way.rooms, global_id=way.global_id, at=way.position
                )


def _report_shut_in(rooms: list[Room], ways: Sequence[DraftLink], notes: Notes) -> None:
    """One finding for each group that is joined together, since one link would mend it."""
    groups = {room: [room] for room in rooms if not room.excluded and room.kind != "lift"}
    for way in ways:
        ends = [groups[room] for room in way.rooms if room in groups]
        if len(ends) == 2 and ends[0] is not ends[1] and not way.locked:
            smaller, larger = sorted(ends, key=len)
            larger += smaller
            groups.update(dict.fromkeys(smaller, larger))
    for group in {id(group): sorted(group, key=lambda room: room.id) for group in groups.values()}.values():
        if all(room.unoccupied for room in group):
            titles = ", ".join(room.title for room in group)
            notes.add("review", "no-way-out", f"No way out of {titles}. Nobody is expected there.", *group)
        else:
            titles = ", ".join(room.title for room in group[:8])
            more = f" and {len(group) - 8} more" if len(group) > 8 else ""
            notes.add("problem", "no-way-out", f"No way out of {titles}{more}.", *group)


def _report_floors(rooms: Sequence[Room], ways: Sequence[DraftLink], notes: Notes) -> None:
    served = {
        (room.building, room.floor)
        for way in ways
        if way.kind in ("stair", "ramp") or len(way.rooms) == 1 or way.start.landing or way.end.landing
        for room in way.rooms
    }
    floors: dict[tuple[str, int], list[Room]] = {}
    for room in rooms:
        if room.floor and not room.unoccupied and (room.building, room.floor) not in served:
            floors.setdefault((room.building, room.floor), []).append(room)
    for (building, floor), housed in sorted(floors.items()):
        stairwells = [room for room in housed if room.kind == "stair"]
        cure = f" If {stairwells[0].id} holds one, add it under `add_links`." if stairwells else ""
        message = f"No stair or ramp serves floor {floor}{f' of {building}' if building else ''}.{cure}"
        notes.add("review", "no-stair", message, *stairwells or housed)
