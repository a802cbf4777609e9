"""What every form of log has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from buildings.logs.headings import REMARKS
from buildings.logs.states import NO_VALUES, Values
from buildings.tables.table import Table
from buildings.tables.times import TimeColumn
from safecore import Sensor

Label = tuple[str, ...]  # What a row says of its sensor.


@dataclass(frozen=True, slots=True)
class Series:
    """The readings of one sensor, under one name in one file."""

    sensor: Sensor
    values: Values = NO_VALUES
    is_named: bool = True  # Otherwise two sensors could hide behind it.
    has_unit: bool = True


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

    def last_filled(self) -> int:
        """The column that each row must reach. In a shorter one, nothing shows which cell is missing."""
        filled = (i for i, name in enumerate(self.table.keys) if name and not REMARKS.search(name))
        return max(filled, default=0)
