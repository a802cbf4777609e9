"""An answer in the form that was asked for: a table for people, JSON, CSV or a file."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Final

from audit.read.times import MOMENTS, RunClock
from audit.read.wording import route_text
from safecore import InputError
from safecore_cli import table_files
from safecore_cli.terminal import say, say_json, say_table

MOST_ROWS: Final = 200


def one_line(text: str) -> None:
    """A line break in a name must not pass for a line of ours."""
    say(text.replace("\n", "\\n"))


def columns_of(kind: Any) -> list[str]:
    return [column.name for column in fields(kind)]


def cells_of(row: Any) -> Mapping[str, Any]:
    return row if isinstance(row, Mapping) else {name: getattr(row, name) for name in columns_of(row)}


def table_of(kind: Any, rows: Iterable[Any], extra: Sequence[str] = ()) -> table_files.Table:
    columns = [*columns_of(kind), *extra]
    return columns, ([cells[column] for column in columns] for cells in map(cells_of, rows))


def _local_name(column: str) -> str:
    return column.removesuffix("_s") + "_local"


@dataclass(frozen=True, slots=True)
class Format:
    """How the user asked for an answer. Where the run has dates, each time is also given as a local one."""

    as_json: bool
    as_csv: bool
    output: Path | None
    clock: RunClock = field(default_factory=RunClock)

    def give(self, value: object, table: table_files.Table, for_people: Callable[[], None]) -> None:
        if self.as_json + self.as_csv + bool(self.output) > 1:
            raise InputError("choose one of --json, --csv and --output")
        if self.output:
            table_files.write_file(self.output, self._dated(table), self._data(value))
            say(f"Wrote {self.output}.")
        elif self.as_json:
            say_json(self._data(value))
        elif self.as_csv:
            table_files.write_csv(sys.stdout, self._dated(table))
        else:
            for_people()
            if legend := self.clock.legend():
                say(legend)

    def give_rows(
        self, kind: Any, rows: Sequence[Any], if_none: str, footnote: str = "", extra: Sequence[str] = ()
    ) -> None:
        self.give(
            rows, table_of(kind, rows, extra), lambda: say_rows(rows, if_none, footnote, clock=self.clock)
        )

    def _local(self, time_s: Any) -> str | None:
        return None if time_s is None else self.clock.iso(time_s)

    def _data(self, value: Any) -> Any:
        """Plain values, for JSON."""
        if isinstance(value, list | tuple):
            return [part if isinstance(part, str) else self._data(part) for part in value]
        if not is_dataclass(value) and not isinstance(value, dict):
            return value
        cells = {name: cell for name, cell in cells_of(value).items() if not isinstance(cell, RunClock)}
        dated = [name for name in cells if name in MOMENTS and not isinstance(cells[name], str)]
        local = {_local_name(name): self._local(cells[name]) for name in dated if self.clock.origin}
        return {name: self._data(cell) for name, cell in cells.items()} | local

    def _dated(self, table: table_files.Table) -> table_files.Table:
        columns, rows = table
        dated = [at for at, column in enumerate(columns) if column in MOMENTS and self.clock.origin]
        return (
            [*columns, *(_local_name(columns[at]) for at in dated)],
            ([*row, *(self._local(row[at]) for at in dated)] for row in rows),
        )


def _shown(column: str, value: object, clock: RunClock | None) -> object:
    if isinstance(value, tuple) and column.endswith("route"):
        return route_text(value) or (None if column == "refuge_route" else "no route")
    if isinstance(value, tuple):
        return ", ".join(str(_shown(column, item, clock)) for item in value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if clock and column in MOMENTS and isinstance(value, int | float):
        return clock.text(value)
    return f"{value:.12g}" if isinstance(value, float) else value


def say_rows(
    rows: Sequence[Any],
    if_none: str = "",
    footnote: str = "",
    hide: Sequence[str] = (),
    numbered: bool = False,
    clock: RunClock | None = None,
) -> None:
    """A table for people, less the columns that are empty throughout."""
    if not rows:
        say(if_none)
        return
    clock = clock if clock and clock.origin else None
    listed = list(map(cells_of, rows[:MOST_ROWS]))
    cells = {
        name: [_shown(name, row[name], clock) for row in listed] for name in listed[0] if name not in hide
    }
    cells = {name: column for name, column in cells.items() if any(c not in (None, "") for c in column)}
    if numbered:
        cells = {"number": list(range(1, len(listed) + 1)), **cells}
    say_table([_heading(name, clock) for name in cells], zip(*cells.values(), strict=True))
    if len(rows) > MOST_ROWS:
        say(f"... and {len(rows) - MOST_ROWS:,} more; --csv, --json and --output give them all.")
    if footnote:
        say(footnote)


def _heading(column: str, clock: RunClock | None) -> str:
    if column.endswith(("_s", "_m")):
        column = column[:-2] if clock and column in MOMENTS else f"{column[:-2]} ({column[-1]})"
    return column.replace("_", " ")
