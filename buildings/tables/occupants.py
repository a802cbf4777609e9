"""The occupants table: who is where, and when."""

from typing import Final, TypeVar

from buildings.files import AnyPath, collector_paused
from buildings.names import fold, quoted, space_names
from buildings.tables.clock import RunClock
from buildings.tables.numbers import NUMBER, YES_NO, Notation
from buildings.tables.table import Table, open_table
from buildings.tables.times import TIME_HEADINGS, TimeColumn, Times, find_time_column
from safecore import MILLI, Building, InputError, Occupant, Position

Value = TypeVar("Value")

_FASTEST: Final = 3
_REQUIRED: Final = ("id", "space")
_OPTIONAL: Final = ("mobility", "step_free")


@collector_paused()
def load_occupants(path: AnyPath, building: Building, clock: RunClock | None = None) -> tuple[Position, ...]:
    """Every position in the file, by time and then by occupant. `clock` is that of the run's log."""
    table = open_table(path, [["id"], ["space"]], (*_OPTIONAL, "time_s"), "the columns id, space")
    # A list of staff may have a date or a count of minutes that is not the time of a position.
    has_time = any(name in TIME_HEADINGS and "time" in name for name in table.keys)
    time = find_time_column(table) if has_time else None
    columns = table.find_columns(_REQUIRED, _OPTIONAL if time else (*_OPTIONAL, "time_s"))
    table.read([columns[name] for name in _REQUIRED], [*columns.values(), *(time.indexes if time else ())])
    if not table.lines:
        raise table.error(table.header_line, "there are no rows under the header")
    cells = {name: table.column(columns.get(name)) for name in (*_REQUIRED, *_OPTIONAL)}
    notation = table.notation(columns.get("mobility"), time.index if time else None)
    names = space_names(building)
    table.check_title(columns["space"], names)
    ids = table.convert(cells["id"], lambda text: table.new_name(text, "id"))
    spaces = table.convert(cells["space"], lambda text: table.lookup(names, text))
    times = _times(table, time, notation, ids, clock)
    mobility = table.convert(cells["mobility"], lambda text: _mobility(notation.plain(text)))
    mobilities = _by_occupant(table, ids, mobility, "mobility")
    step_free = _by_occupant(table, ids, table.convert(cells["step_free"], _yes_no), "step_free")

    positions: dict[tuple[int, str], Position] = {}
    for line, name, space, time_ms in zip(table.lines, ids, spaces, times, strict=True):
        if (time_ms, name) in positions:
            cause = f"{quoted(name)} is listed twice for one time"
            raise table.error(line, f"{cause}; give each person their own id, or each row its time_s")
        occupant = Occupant(name, step_free.get(name, False), mobilities.get(name, MILLI))
        positions[time_ms, name] = Position(occupant, space, time_ms)
    return tuple(positions[when] for when in sorted(positions))


def _times(
    table: Table, column: TimeColumn | None, notation: Notation, ids: list[str], run: RunClock | None
) -> list[int]:
    """Each row's time on the run's clock. Someone listed with no time is there from the start."""
    timed = [row for row, cell in enumerate(table.column(column.index if column else None)) if cell]
    times: dict[int, int] = {}
    is_dated = False
    if column and timed:
        reader = Times(table.only(timed), column, notation, run.zone if run else None)
        own = reader.read([ids[row] for row in timed])
        clock, first, last = reader.clock(), min(own), max(own)
        shift = (run or RunClock.of([(clock, first, last)], None)).shift_of_positions(clock, first, last)
        is_dated = clock.kind == "dates"
        times = {row: time + shift for row, time in zip(timed, own, strict=True)}
    start_ms = min(0, run.start_ms if run else 0, *(time - 1 for time in times.values() if time < 0))
    # A log may begin before its 0 s, and a column of noughts says no more than an empty one.
    is_roll = not any(times.values()) and not is_dated
    return [start_ms if is_roll else times.get(row, start_ms) for row in range(len(ids))]


def _by_occupant(table: Table, ids: list[str], values: list[Value | None], column: str) -> dict[str, Value]:
    """What is said of someone on any of their rows holds for all of them."""
    stated: dict[str, Value] = {}
    for line, name, value in zip(table.lines, ids, values, strict=True):
        if value is not None and stated.setdefault(name, value) != value:
            raise table.error(
                line, f"{quoted(name)} has a different {column} on an earlier row; give it once"
            )
    return stated


def _mobility(text: str) -> int | None:
    if not text:
        return None
    number = text.removesuffix("%").strip()
    share = float(number) / (1 if number == text else 100) if NUMBER.fullmatch(number) else 0
    if not 1 / MILLI <= share <= _FASTEST:
        raise InputError(
            f"the mobility {quoted(text)} is not a share of the usual walking speed; "
            f"give a number above 0 and at most {_FASTEST}, such as 0.5"
        )
    return round(share * MILLI)


def _yes_no(text: str) -> bool | None:
    if text and fold(text) not in YES_NO:
        raise InputError(f"step_free is {quoted(text)}; write yes or no")
    return YES_NO.get(fold(text))
