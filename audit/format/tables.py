"""What a format is made of.

Every table but `sc_record` and `sc_cycles` is keyed by run, cycle and a number from 0, so nothing
depends on a sequence. Columns are text or 64-bit integers: floats, dates and JSON types come back
from a database changed, which would break the hashes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final, NamedTuple


class Column(NamedTuple):
    name: str
    is_number: bool
    nullable: bool = False


def columns_of(spec: str) -> tuple[Column, ...]:
    """Columns from their names: `#` in front marks a number, and `?` behind allows null."""
    return tuple(Column(name.strip("#?"), name.startswith("#"), name.endswith("?")) for name in spec.split())


class Table(NamedTuple):
    key: tuple[Column, ...]
    values: tuple[Column, ...]

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.key + self.values


CHAIN_KEY: Final = columns_of("run #cycle #seq")
_FRAME: Final = {
    "sc_record": Table(columns_of("id"), columns_of("#format hash")),
    "sc_cycles": Table(columns_of("run #cycle"), columns_of("kind #time_ms? wall_time previous #size hash")),
}


@dataclass(frozen=True, slots=True)
class RecordFormat:
    """How rows are stored and hashed.

    A later format only adds: tables, indexes, and nullable columns at the end of a table or a view. So
    an upgrade touches no stored row, and each run is still hashed as it was written.
    """

    number: int
    chained: Mapping[str, tuple[Column, ...]]  # The tables that hold a cycle's rows, less their key.
    indexes: Mapping[str, tuple[str, str]]  # Each a table, and its columns with spaces between.
    views: Mapping[str, str]

    @property
    def revision(self) -> str:
        return f"format_{self.number}"

    @property
    def tables(self) -> dict[str, Table]:
        return _FRAME | {name: Table(CHAIN_KEY, values) for name, values in self.chained.items()}
