"""An answer in the form that was asked for: a table for people, JSON, CSV or a file."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Final

from audit.read.wording import route_text
from safecore import InputError
from safecore_cli import table_files
from safecore_cli.terminal import say, say_json, say_table

MOST_ROWS: Final = 200


def table_of(kind: Any, rows: Iterable[Any]) -> table_files.Table:
    columns = [field.name for field in fields(kind)]
    return columns, ([getattr(row, column) for column in columns] for row in rows)


@dataclass(frozen=True, slots=True)
class Format:
    """How the user asked for an answer."""

    as_json: bool
    as_csv: bool
    output: Path | None

    def give(self, value: object, table: table_files.Table, for_people: Callable[[], None]) -> None:
        if self.as_json + self.as_csv + bool(self.output) > 1:
            raise InputError("choose one of --json, --csv and --output")
        if self.output:
            table_files.write_file(self.output, table, value)
            say(f"Wrote {self.output}.")
        elif self.as_json:
            say_json(table_files.plain_data(value))
        elif self.as_csv:
            table_files.write_csv(sys.stdout, table)
        else:
            for_people()

    def give_rows(self, kind: Any, rows: Iterable[Any], if_none: str, footnote: str = "") -> None:
        found = list(rows)
        self.give(found, table_of(kind, found), lambda: say_rows(kind, found, if_none, footnote))


def _shown(column: str, value: object) -> object:
    if isinstance(value, tuple) and column.endswith("route"):
        return route_text(value) or (None if column == "refuge_route" else "no route")
    if isinstance(value, tuple):
        return ", ".join(str(_shown("", item)) for item in value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.12g}" if isinstance(value, float) else value


def say_rows(
    kind: Any,
    rows: Sequence[Any],
    if_none: str,
    footnote: str = "",
    hide: Sequence[str] = (),
    numbered: bool = False,
) -> None:
    """A table for people, less the columns that are empty throughout."""
    if not rows:
        say(if_none)
        return
    names = [field.name for field in fields(kind) if field.name not in hide]
    cells = {name: [_shown(name, getattr(row, name)) for row in rows[:MOST_ROWS]] for name in names}
    cells = {name: column for name, column in cells.items() if any(c not in (None, "") for c in column)}
    if numbered:
        cells = {"number": list(range(1, min(len(rows), MOST_ROWS) + 1)), **cells}
    headings = [f"{name[:-2]} ({name[-1]})" if name.endswith(("_s", "_m")) else name for name in cells]
    say_table([heading.replace("_", " ") for heading in headings], zip(*cells.values(), strict=True))
    if len(rows) > MOST_ROWS:
        say(f"... and {len(rows) - MOST_ROWS:,} more; --csv, --json and --output give them all.")
    if footnote:
        say(footnote)
