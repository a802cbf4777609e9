"""The floor plans that go with an import, with each finding marked by its number."""

from pathlib import Path
from typing import Final

from buildings.drawing import SIGNATURE, Mark, Style, draw_floor, drawable_floors
from buildings.files import write_atomically
from buildings.ifc.ids import distinct, tidy
from buildings.ifc.importer import ImportResult
from buildings.ifc.review import reaching_exit

_COLOURS: Final = {"problem": "#cf222e", "review": "#bc4c00", "note": "#6e7781"}


def write_plans(result: ImportResult, folder: Path) -> list[Path]:
    building = result.building
    reached = reaching_exit(building)
    shut_in = [s for s in building.spaces if s.whole not in reached and not s.excluded and s.kind != "lift"]
    styles = {space.id: Style("#ffd8d3", "no way out") for space in shut_in}
    floors = drawable_floors(building)
    blocks = sorted({block for block, _ in floors})
    prefixes = dict(zip(blocks, distinct([(tidy(block).lower(), block) for block in blocks]), strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for block, floor in floors:
        marks = [
            Mark(finding.position_mm, str(number), finding.message, _COLOURS[finding.severity])
            for number, finding in enumerate(result.findings, 1)
            if finding.position_mm and (finding.building, finding.floor) == (block, floor)
        ]
        paths.append(folder / f"{prefixes[block]}_floor_{floor}.svg".lstrip("_."))
        write_atomically(paths[-1], draw_floor(building, floor, block, styles=styles, marks=marks))
    # The plan of a floor that the model no longer has would mislead a reviewer.
    for old in set(folder.glob("*floor_*.svg")) - set(paths):
        if SIGNATURE.encode() in old.read_bytes()[:500]:
            old.unlink()
    return paths
