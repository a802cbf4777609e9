"""The floor plans that go with an import, with each finding marked by its number and listed."""

from pathlib import Path
from typing import Final

from buildings.drawing import LOOKS, Mark
from buildings.drawing.folder import write_sheets
from buildings.ifc.importer import ImportResult
from buildings.ifc.review import reaching_exit

_COLOURS: Final = {"problem": "#b01818", "review": "#9a4200", "note": "#5f6b7a"}


def write_plans(result: ImportResult, folder: Path) -> list[Path]:
    building = result.building
    reached = reaching_exit(building)
    shut_in = [s for s in building.spaces if s.whole not in reached and not s.excluded and s.kind != "lift"]
    spaces = {space.global_id for space in building.spaces}
    marks = []
    for number, finding in enumerate(result.findings, 1):
        points_at = None if finding.global_id in spaces else finding.position_mm
        text = f"{finding.severity.title()}: {finding.message}"
        marks.append((Mark(str(number), text, "", points_at, _COLOURS[finding.severity]), finding.spaces))
    return write_sheets(building, folder, {space.whole: LOOKS["no_way_out"] for space in shut_in}, marks)
