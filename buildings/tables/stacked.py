"""InfluxDB writes several tables to one file, each under its own header. They are read as one."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from buildings import limits
from buildings.tables.sheets import Row, Sheet
from safecore import InputError

_HEADER_STARTS: Final = (["", "result", "table"], ["name", "time"], ["name", "tags", "time"])
_ANNOTATIONS: Final = ("#group", "#datatype", "#default")


def is_influx_header(cells: list[str]) -> bool:
    return cells[:3] in _HEADER_STARTS or cells[:2] in _HEADER_STARTS


def unstacked(sheet: Sheet, header_line: int) -> Sheet:
    """The sheet from its first header on, with the columns of all its headers."""
    columns = list(dict.fromkeys(name for _, row in sheet.rows() if is_influx_header(row) for name in row))
    if len(columns) * sheet.lines > limits.READINGS or len(columns) > limits.COLUMNS:
        raise InputError(f"{sheet.source}: its tables have too many different columns; export fewer")

    def rows() -> Iterator[Row]:
        header: list[str] = []
        for line, cells in sheet.rows():
            if line < header_line or not any(cells) or cells[0] in _ANNOTATIONS:
                continue
            if is_influx_header(cells):
                header = cells
                if line == header_line:
                    yield line, list(columns)
            elif header == columns:
                yield line, cells
            elif len(cells) == len(header) or not sheet.delimiter:
                named = dict(zip(header, cells, strict=False))
                yield line, [named.get(name, "") for name in columns]
            else:
                cause = f"the row has {len(cells)} cells but its header has {len(header)}"
                raise InputError(f"{sheet.source}, line {line}: {cause}; complete it or delete it")

    return replace(sheet, rows=rows)
