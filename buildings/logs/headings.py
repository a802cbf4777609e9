"""What other programs call a log's columns, and the units that a header gives."""

import re
from collections.abc import Collection
from typing import Final

from buildings.logs.states import WORDS
from buildings.logs.units import is_unit
from buildings.names import fold, key
from buildings.tables.numbers import NUMBER, YES_NO
from buildings.tables.table import Table
from buildings.tables.times import TIME_HEADINGS, UNITS_MS

# Each is spelt as `heading_key` gives it, the most telling first.
OWN_LABELS: Final = ("sensor", "space", "quantity", "unit")
VALUES: Final = (
    *("value", "presentvalue", "reading", "event", "eventtype", "state", "condition", "status", "type"),
    "message",
)
DEVICES: Final = (
    *("sensor", "sensorid", "entityid", "point", "pointid", "pointname", "object", "objectname", "tag"),
    *("tagname", "device", "deviceid", "detector", "address"),
)
AREAS: Final = ("zone", "location", "room", "tags")
POINTS: Final = (*DEVICES, "series", "metric", "source", "name", *AREAS, "field", "measurement")
PARTS_OF_POINTS: Final = ("panel", "node", "loop")  # Never a point's whole name.
STATUSES: Final = ("status", "statusflags", "quality", "reliability")
_LOOSE_STATUSES: Final = (
    "state",
    "flag",
    "flags",
    "condition",
    "health",
    "validity",
    "qualitycode",
    "statuscode",
)
UNITS: Final = ("unit", "units", "unitofmeasurement")
OPERATORS: Final = ("operator", "user", "username")
COUNTERS: Final = ("", "no", "no.", "index", "row", "record", "id", "sample", "scan", "result", "table")
# Columns of words, which writers leave off the end of a row when they have none.
REMARKS: Final = re.compile(
    r"note|comment|remark|event|description|coupler|hostconnect|stopped|started|endoffile|button|badbattery"
)


def columns_named(table: Table, headings: Collection[str], taken: Collection[int] = ()) -> list[int]:
    """In the order of the headings."""
    found = (table.keys.index(heading) for heading in headings if heading in table.keys)
    return [index for index in found if index not in taken]


def status_columns(table: Table, taken: Collection[int]) -> list[int]:
    """Under a looser heading, a column is a status only if it begins with words such as `ok` or `fault`."""

    def holds_statuses(index: int) -> bool:
        cells = (row[index] for _, row in table.first_rows if len(row) > index)
        return any(key(cell).strip("{}") in ("ok", "good", "normal", "bad", "fault") for cell in cells)

    loose = filter(holds_statuses, columns_named(table, _LOOSE_STATUSES, taken))
    return [*columns_named(table, STATUSES, taken), *loose]


def take_units_row(
    table: Table, time: int, values: Collection[int], labels: Collection[int] = ()
) -> tuple[int, dict[int, str]]:
    """Take the rest of the header, and find the units in it: FDS puts them above the names, CFAST below."""
    rows = []
    while table.first_rows and _is_heading(_cells(table.first_rows[0][1]), time, values, labels):
        rows.append(table.take_heading())
    rows += [row for row in table.above[-1:] if len(row[1]) > max(values)]
    found = [(line, _cells(row)) for line, row in rows]
    # A row of room names may hold a C or a K too, so a row that gives the unit of time comes first.
    found.sort(key=lambda row: key(row[1].get(time, "")) not in UNITS_MS)
    for line, cells in found:
        when = key(cells.get(time, ""))
        if when in UNITS_MS or any(is_unit(cells.get(index, "")) for index in values):
            return line, cells | ({time: ""} if when.rstrip(":") in ("", "unit", "units") else {})
    return table.header_line, {}


def _cells(row: list[str]) -> dict[int, str]:
    return {index: cell.strip().strip("()[]") for index, cell in enumerate(row)}


def _is_heading(cells: dict[int, str], time: int, values: Collection[int], labels: Collection[int]) -> bool:
    """Whether a row under the header is more of it. A row of readings with a bad time is not."""
    when = cells.get(time, "")
    if key(when) in TIME_HEADINGS or key(when) in UNITS_MS:
        return True
    texts = [cells.get(index, "") for index in values]
    has_value = any(
        NUMBER.fullmatch(text.replace(",", ".")) or fold(text) in YES_NO or WORDS.get(key(text)) == "alarm"
        for text in texts
    )
    is_comment = cells[0].startswith("#") and not any(texts)
    return is_comment or not (re.search("[0-9]", when) or has_value or any(map(cells.get, labels)))
