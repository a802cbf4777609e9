"""One link of a run's hash chain: the rows of a cycle, and the hash that covers them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal, NamedTuple, TypeVar

import orjson

from audit.errors import DamagedRecordError
from audit.format.stored import TABLE_OF

NO_HASH: Final = "0" * 64
_NUL: Final = b"\\u0000"

# A row holds only text, whole numbers and nulls, which every database gives back unchanged. It leaves
# out the run, the cycle and its own number, which follow from where it stands.
Row = Sequence[Any]
Rows = Mapping[str, Sequence[Row]]
EntryKind = Literal["start", "step", "note", "end"]
Stored = TypeVar("Stored", bound=NamedTuple)


def json_text(value: object) -> str:
    return orjson.dumps(value).decode()


def sha256_of(value: object) -> str:
    """The SHA-256 of a value's canonical JSON: UTF-8, no spaces, and only the escapes that JSON needs."""
    return hashlib.sha256(orjson.dumps(value)).hexdigest()


def table_hashes(rows: Rows) -> list[tuple[str, str]]:
    return [(table, sha256_of(rows[table])) for table in sorted(rows)]


def storable(rows: Rows) -> tuple[dict[str, Sequence[Row]], list[tuple[str, str]]]:
    """The rows as plain tuples, with any text that a database would refuse spelt out, and their hashes."""
    kept: dict[str, Sequence[Row]] = {
        table: list(map(tuple, found)) for table, found in rows.items() if found
    }
    hashes = []
    for table in sorted(kept):
        try:
            encoded = orjson.dumps(kept[table])
        except orjson.JSONEncodeError:  # Half of a surrogate pair.
            encoded = _NUL
        if _NUL in encoded:
            kept[table] = [tuple(map(_spelt_out, row)) for row in kept[table]]
            encoded = orjson.dumps(kept[table])
        hashes.append((table, hashlib.sha256(encoded).hexdigest()))
    return kept, hashes


def _spelt_out(value: object) -> object:
    if not isinstance(value, str):
        return value
    return value.replace("\0", "\\x00").encode(errors="backslashreplace").decode()


@dataclass(frozen=True, slots=True)
class Entry:
    """What is committed as a unit. Cycle 0 opens a run; only a `step` entry ran the core."""

    run: str
    cycle: int
    kind: EntryKind
    time_ms: int | None  # On the run's clock; None before the first step.
    wall_time: str  # UTC, by the clock of the machine that made the entry.
    previous: str
    rows: Rows  # By table. A table with no rows is left out.
    hash: str = ""
    format: int = 1  # That of its run. The spool of format 1 does not name it.

    def of(self, kind: type[Stored]) -> list[Stored]:
        """The rows of one table, by their type."""
        make: Any = kind
        return [make(*row) for row in self.rows.get(TABLE_OF[kind], ())]

    @property
    def size(self) -> int:
        return sum(map(len, self.rows.values()))

    def sealed(self, hashes: list[tuple[str, str]] | None = None) -> "Entry":
        """The entry with its hash computed afresh."""
        about = (self.run, self.cycle, self.kind, self.time_ms, self.wall_time, self.previous)
        sealed = sha256_of([self.format, *about, hashes or table_hashes(self.rows)])
        return Entry(*about, self.rows, sealed, self.format)

    def to_bytes(self) -> bytes:
        """One line of JSON, without its newline."""
        return orjson.dumps(self)

    @staticmethod
    def from_bytes(line: bytes) -> "Entry":
        try:
            entry = Entry(**orjson.loads(line))
            intact = entry.sealed().hash == entry.hash
        except (TypeError, ValueError) as error:
            raise DamagedRecordError(f"a saved cycle cannot be read: {error}") from error
        if not intact:
            raise DamagedRecordError(f"the saved cycle {entry.cycle} does not match its hash")
        return entry
