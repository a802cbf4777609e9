"""The occupants table: who is where, and when."""

from typing import Final, TypeVar

from buildings.files import AnyPath, collector_paused
from buildings.names import fold, quoted, space_names
from buildings.tables.numbers import NUMBER, YES_NO
from buildings.tables.table import Table, open_records, split_heading
from buildings.tables.times import elapsed_ms, unit_ms
from safecore import MILLI, Building, InputError, Occupant, Position

Value = TypeVar("Value")

_FASTEST: Final = 3


@collector_paused()
def load_occupants(path: AnyPath, building: Building) -> tuple[Position, ...]:
    """Every position in the file, by time and then by occupant."""
    table, columns = open_records(path, ("id", "space"), ("mobility", "step_free", "time_s"))
    cells = {
        name: table.column(columns.get(name)) for name in ("id", "space", "mobility", "step_free", "time_s")
    }
    notation = table.notation(columns.get("mobility"), columns.get("time_s"))
    names = space_names(building)
    table.check_title(columns["space"], names)
    ids = table.convert(cells["id"], lambda text: table.new_name(text, "id"))
    spaces = table.convert(cells["space"], lambda text: table.lookup(names, text))
    with table.at(table.header_line):
        scale = unit_ms(split_heading(table.header[columns["time_s"]])[1]) if "time_s" in columns else MILLI
    times = table.convert(cells["time_s"], lambda text: elapsed_ms(notation.plain(text or "0"), scale))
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
