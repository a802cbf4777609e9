"""Copying the floors that a building file repeats."""

from collections import defaultdict
from typing import Final

from buildings.documents.building_entries import BuildingFile, EntryError, LinkEntry, SpaceEntry
from buildings.names import quoted

MOST_COPIES: Final = 200_000  # Of spaces and links together.


def repeat_floors(file: BuildingFile) -> dict[str, str]:
    """Add the copies to the file. Returns the id of each one's original."""
    copier = _Copier(file)
    copier.copy_spaces()
    copier.copy_links()
    return copier.originals


class _Copier:
    def __init__(self, file: BuildingFile) -> None:
        self._file = file
        self._taken = {space.id for space in file.spaces} | {link.id for link in file.links}
        self._stacks: dict[str, dict[int, str]] = defaultdict(dict)  # A space and its copies, by floor.
        self.originals: dict[str, str] = {}

    def copy_spaces(self) -> None:
        on_floor = defaultdict(list)
        for space in self._file.spaces:
            on_floor[space.floor].append(space)
        for index, repeat in enumerate(self._file.repeat):
            spaces = [space for space in on_floor[repeat.floor] if repeat.building in (None, space.building)]
            if not spaces:
                where = "" if repeat.building is None else f" of {quoted(repeat.building)}"
                raise EntryError(
                    ("repeat", index), "floor", f"no space is listed on floor {repeat.floor}{where}"
                )
            for space in spaces:
                stack = self._stacks[space.id]
                stack[space.floor] = space.id
                for floor in repeat.copies:
                    if floor in stack:
                        cause = (
                            f"floor {floor} would get {quoted(space.id)} twice; list each other floor once"
                        )
                        raise EntryError(("repeat", index), "copies", cause)
                    self._file.spaces.append(self._space(space, floor))
                    stack[floor] = self._file.spaces[-1].id

    def _space(self, space: SpaceEntry, floor: int) -> SpaceEntry:
        rise = (floor - space.floor) * self._file.floor_height_m
        changes = {
            "id": self._new_id(space.id, floor),
            "floor": floor,
            "part_of": space.part_of and f"{space.part_of}@{floor}",
            "elevation_m": None if space.elevation_m is None else space.elevation_m + rise,
            "global_id": "",
        }
        return space.model_copy(update=changes)

    def copy_links(self) -> None:
        """A link is copied wherever both its spaces are, so stairs go on up and exits never do."""
        floors = {space.id: space.floor for space in self._file.spaces}
        listed = list(self._file.links)
        # A stair that the file lists on several floors must not be doubled. Doors on a copy are extra ones.
        climbs = {
            frozenset((k.source, k.target)) for k in listed if floors.get(k.source) != floors.get(k.target)
        }
        for link in listed:
            anchor = link.source if link.source in self._stacks else link.target
            for floor in self._stacks.get(anchor, ()):
                shift = floor - floors[anchor]
                source, target = (self._moved(end, floors, shift) for end in (link.source, link.target))
                if shift and source and target and frozenset((source, target)) not in climbs:
                    self._file.links.append(self._link(link, floor, source, target))

    def _moved(self, space: str, floors: dict[str, int], shift: int) -> str | None:
        stack = self._stacks.get(self.originals.get(space, space))
        return stack.get(floors[space] + shift) if stack and space in floors else None

    def _link(self, link: LinkEntry, floor: int, source: str, target: str) -> LinkEntry:
        changes = {"id": self._new_id(link.id, floor), "source": source, "target": target, "global_id": ""}
        return link.model_copy(update=changes)

    def _new_id(self, original: str, floor: int) -> str:
        name = f"{original}@{floor}"
        if name in self._taken:
            raise EntryError(name, "id", f"{quoted(name)} is also the id of a copy; rename it")
        if len(self.originals) >= MOST_COPIES:
            raise EntryError(("repeat",), "", f"this makes over {MOST_COPIES:,} spaces and links")
        self.originals[name] = original
        return name
