"""What every form of log has in common."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Final

from buildings.logs.headings import REMARKS
from buildings.logs.states import NO_VALUES, Values
from buildings.tables.stacked import is_influx_header
from buildings.tables.table import Table
from buildings.tables.times import TimeColumn
from safecore import Sensor

Label = tuple[str, ...]  # What a row says of its sensor.

_GRAFANA: Final = re.compile(rb'(\xef\xbb\xbf)?(sep=.\s+)?"Time"[,;]"')


@dataclass(frozen=True, slots=True)
class Series:
    """The readings of one sensor, under one name in one file."""

    sensor: Sensor
    values: Values = NO_VALUES
    is_named: bool = True  # Otherwise two sensors could hide behind it.
    has_unit: bool = True
    member: str = ""  # Which device it is, if the sensor is a zone of several.
    clear_from: float | None = None  # A model reports no greater visibility than this, even in clean air.


class LogForm(ABC):
    """Which columns of a table hold readings, and whose they are."""

    table: Table
    time: TimeColumn
    values: list[int]
    units: dict[int, str]  # From a row of the header.
    statuses: dict[int, list[int]]  # The columns that say whether each column of values can be trusted.
    labels: list[int]  # The columns that name a row's sensor.
    required: list[int]
    naming_cure = "give each its own name in the map, as FILE/COLUMN or DEVICE/COLUMN"

    @abstractmethod
    def series(self, label: Label, column: int) -> Series | None:
        """None is for a sensor that is not in the map."""

    def name(self, label: Label, column: int) -> str:
        """A name by which the map could know a sensor that is not in it."""
        return self.table.header[column]

    def gaps(self) -> set[str]:
        """Cells that are not readings, in the programs that give each series or event rows of its own."""
        table = self.table
        is_hobo = "endoffile" in table.keys or any("LGR S/N" in heading for heading in table.header)
        is_grafana = not self.labels and _GRAFANA.match(table.sheet.start)
        is_influx = is_influx_header(table.header) and "_value" not in table.header
        return {"", "undefined"} if is_hobo or is_grafana or is_influx else set()

    def last_filled(self) -> int:
        """The column that each row must reach. In a shorter one, nothing shows which cell is missing."""
        filled = (i for i, name in enumerate(self.table.keys) if name and not REMARKS.search(name))
        return max(filled, default=0)
