"""The floor plans that go with a check of a building."""

from collections.abc import Collection
from pathlib import Path

from buildings.drawing.folder import write_sheets
from buildings.drawing.looks import LOOKS, RED
from buildings.drawing.scene import Mark
from buildings.summary import Summary
from safecore import Building


def write_checked_plans(
    building: Building, folder: Path, summary: Summary, unmonitored: Collection[str]
) -> list[Path]:
    unused = {space.whole for space in building.spaces if space.kind == "lift" or space.excluded}
    looks = {name: LOOKS["unmonitored"] for name in unmonitored if name not in unused}
    looks |= dict.fromkeys(summary.no_way_out, LOOKS["no_way_out"])
    marks = [
        (Mark(str(number), f"No way out of {name}.", colour=RED), [name])
        for number, name in enumerate(summary.no_way_out, 1)
    ]
    return write_sheets(building, folder, looks, marks)
