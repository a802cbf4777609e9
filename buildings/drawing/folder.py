"""A folder with a sheet for each floor of a building."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from buildings.drawing.layout import lay_out
from buildings.drawing.looks import Look
from buildings.drawing.scene import Mark, Scene
from buildings.drawing.sheet import CLASS, SHEET, draw_floor
from buildings.files import write_atomically
from buildings.ids import distinct, tidy
from safecore import Building, InputError

Level = tuple[str, int]  # A building of the site, and a floor.


def write_sheets(
    building: Building, folder: Path, looks: Mapping[str, Look], marks: Sequence[tuple[Mark, Sequence[str]]]
) -> list[Path]:
    """Each mark comes with the spaces that it is about, and goes on their floors. With none, on all."""
    levels_of: dict[str, set[Level]] = defaultdict(set)
    wholes: dict[str, set[str]] = defaultdict(set)
    for space in building.walkable_spaces():
        for name in (space.id, space.whole):
            levels_of[name].add((space.building, space.floor))
        wholes[space.building].add(space.whole)
    paths = _paths(folder, sorted(set().union(*levels_of.values())))
    listed: dict[Level, list[Mark]] = {level: [] for level in paths}
    for mark, spaces in marks:
        places = {level: name for name in reversed(spaces) for level in levels_of[name]}
        for level in places or listed:
            listed[level].append(replace(mark, space=places.get(level, "")))

    layout, floor_names = lay_out(building), dict(building.floor_names)
    folder.mkdir(parents=True, exist_ok=True)
    for (block, floor), path in paths.items():
        title = f"{block or building.name}, floor {floor}"
        title += f" ({floor_names[floor]})" if floor in floor_names else ""
        scene = Scene(looks, marks=listed[block, floor], every_link=True)
        write_atomically(path, draw_floor(layout, floor, scene, paper=SHEET, title=title, only=wholes[block]))
    # The plan of a floor that the building no longer has would mislead a reviewer.
    for old in set(folder.glob("*floor_*.svg")) - set(paths.values()):
        if _is_a_plan(old):
            old.unlink()
    return list(paths.values())


def _paths(folder: Path, levels: list[Level]) -> dict[Level, Path]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder for the plans")
    blocks = sorted({block for block, _ in levels})
    prefixes = dict(zip(blocks, distinct([(tidy(block).lower(), block) for block in blocks]), strict=True))
    paths = {(b, floor): folder / f"{prefixes[b]}_floor_{floor}.svg".lstrip("_.") for b, floor in levels}
    for path in paths.values():
        if path.exists() and not _is_a_plan(path):
            raise InputError(f"{path} exists and is not an earlier plan; choose another folder, or delete it")
    return paths


def _is_a_plan(path: Path) -> bool:
    with path.open("rb") as file:
        return f'class="{CLASS}"'.encode() in file.read(500)
