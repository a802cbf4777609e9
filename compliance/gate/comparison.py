"""An accepted building beside the present one, both under the present names."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Final

from compliance.gate.checks import GateCheck, Labels
from compliance.gate.layout import EgressAnalysis
from safecore import Building, Space

GROUP: Final = "baseline"
Worse = tuple[str, str]  # The space that a change concerns, and the change in words.


class Comparison:
    def __init__(self, old: EgressAnalysis, new: EgressAnalysis, first_format: bool) -> None:
        self.old, self.new = old, new
        self.first_format = first_format  # The baseline is from before `load` and `nominal` were known.
        self.label = Labels(old.building, new.building)

    @cached_property
    def _recut(self) -> dict[str, str]:
        """The whole of each part, for the spaces that are cut into other parts than they were."""
        was, now = (_parts(each.building) for each in (self.old, self.new))
        recut = (whole for whole in was.keys() & now.keys() if was[whole] != now[whole])
        return {part: whole for whole in recut for part in was[whole] | now[whole]}

    def place(self, space: str) -> str:
        """What is compared with what: a part with itself where it still exists, and otherwise its whole."""
        return self._recut.get(space, space)

    def spaces(self, building: Building) -> dict[str, list[Space]]:
        found: dict[str, list[Space]] = {}
        for space in building.spaces:
            found.setdefault(self.place(space.id), []).append(space)
        return found


def _parts(building: Building) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for space in building.walkable_spaces():
        found.setdefault(space.whole, set()).add(space.id)
    return found


def compared(
    name: str, same: str, worse: str, details: Sequence[str], spaces: Iterable[str] | None = None
) -> GateCheck:
    data = {} if spaces is None else {"spaces": sorted(spaces)}
    return GateCheck(GROUP, name, "fail" if details else "pass", worse if details else same, details, data)


def listing(name: str, same: str, worse: str, changes: Iterable[Worse]) -> GateCheck:
    found = list(changes)
    lines = list(dict.fromkeys(line for _, line in found))
    return compared(name, same, worse, lines, {space for space, _ in found if space})


def not_compared(name: str, cure: str) -> GateCheck:
    """Leaving out an option must not be a way past the baseline."""
    return GateCheck(GROUP, name, "fail", f"Not compared. {cure}, or save the baseline again.")
