"""The floor plans that go with an import, with each finding marked by its number."""

from pathlib import Path
from typing import Final

from buildings.drawing import LOOKS, SHEET, Mark, Scene, draw_floor, lay_out
from buildings.drawing.sheet import CLASS
from buildings.files import write_atomically
from buildings.ifc.ids import distinct, tidy
from buildings.ifc.importer import ImportResult
from buildings.ifc.review import reaching_exit

_COLOURS: Final = {"problem": "#cf222e", "review": "#bc4c00", "note": "#6e7781"}


def write_plans(result: ImportResult, folder: Path) -> list[Path]:
    building = result.building
    reached = reaching_exit(building)
    shut_in = [s for s in building.spaces if s.whole not in reached and not s.excluded and s.kind != "lift"]
    looks = {space.whole: LOOKS["no_way_out"] for space in shut_in}
    rooms = {space.global_id for space in building.spaces}
    layout = lay_out(building)
    floors = sorted({(space.building, space.floor) for space in building.spaces})
    blocks = sorted({block for block, _ in floors})
    prefixes = dict(zip(blocks, distinct([(tidy(block).lower(), block) for block in blocks]), strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for block, floor in floors:
        marks = [
            Mark(
                str(number),
                finding.message,
                finding.spaces[0],
                None if finding.global_id in rooms else finding.position_mm,
                _COLOURS[finding.severity],
            )
            for number, finding in enumerate(result.findings, 1)
            if finding.position_mm and (finding.building, finding.floor) == (block, floor)
        ]
        paths.append(folder / f"{prefixes[block]}_floor_{floor}.svg".lstrip("_."))
        only = {space.whole for space in building.spaces if space.building == block}
        scene, title = Scene(looks, marks=marks, every_link=True), f"{block or building.name}, floor {floor}"
        write_atomically(paths[-1], draw_floor(layout, floor, scene, paper=SHEET, title=title, only=only))
    # The plan of a floor that the model no longer has would mislead a reviewer.
    for old in set(folder.glob("*floor_*.svg")) - set(paths):
        if CLASS.encode() in old.read_bytes()[:500]:
            old.unlink()
    return paths
