"""Columns and points that look like sensors and are not in the map, so that none is passed over unsaid."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Final

from buildings.logs import headings
from buildings.logs.forms import LogForm
from buildings.logs.states import usual_state
from buildings.logs.units import is_stated, is_unit, possible_units
from buildings.names import fold, quoted
from buildings.tables.numbers import NUMBER, YES_NO
from buildings.tables.table import split_heading
from buildings.tables.times import TIME_HEADINGS

_MOST_WITH_PEAKS: Final = 8
_MOST_NAMED: Final = 300


def spare_columns(form: LogForm) -> dict[int, str]:
    """The columns of a wide log that are not read and could be of a sensor, each with its unit."""
    table = form.table
    used = {*form.time.indexes, *form.values, *(i for columns in form.statuses.values() for i in columns)}
    spare = {}
    for index, name in enumerate(table.keys):
        is_bookkeeping = (
            name in headings.COUNTERS
            or (name in TIME_HEADINGS and name != "t")
            or name.endswith(headings.STATUSES)
        )
        if index not in used and not is_bookkeeping:
            stated = form.units.get(index, "")
            if not is_stated(stated) or is_unit(stated):
                spare[index] = stated or split_heading(table.header[index])[1]
    return spare


class Unmapped:
    def __init__(self) -> None:
        self._peaks: dict[tuple[str, str], float] = {}  # By name and unit.

    def see(self, name: str, unit: str, cells: Iterable[str]) -> None:
        peak = _peak(set(cells))
        if peak is not None:
            self._peaks[name, unit] = max(peak, self._peaks.get((name, unit), peak))

    def __bool__(self) -> bool:
        return bool(self._peaks)

    def names(self) -> str:
        """Temperatures come first, the highest leading."""

        def concern(found: tuple[str, str]) -> tuple[bool, bool, float]:
            return bool(possible_units("temperature", found[1])), is_unit(found[1]), self._peaks[found]

        ranked = sorted(self._peaks, key=concern, reverse=True)
        leading, others = ranked[:_MOST_WITH_PEAKS], ranked[_MOST_WITH_PEAKS:_MOST_NAMED]
        said = [f"{quoted(name)} (up to {self._peaks[name, unit]:.4g})" for name, unit in leading]
        said += [quoted(name) for name, _ in others]
        rest = f", and {len(ranked) - len(said):,} more" if len(ranked) > len(said) else ""
        return ", ".join(said) + rest


def _peak(cells: set[str]) -> float | None:
    with suppress(ValueError):
        if math.isfinite(peak := max(map(float, cells - {""}))):
            return peak
    return max((number for number in map(_number, cells) if number is not None), default=None)


def _number(cell: str) -> float | None:
    if found := NUMBER.fullmatch(cell.replace(",", ".").partition(" ")[0]):
        return float(found[0])
    return YES_NO.get(
        fold(cell), {"alarm": True, "normal": False, "reset": False}.get(usual_state(cell) or "")
    )
