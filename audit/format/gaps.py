"""Making up for cycles that could not be recorded anywhere."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Final

from audit.format.entry import Entry, Row, Rows
from audit.format.inputs import Note
from audit.format.stored import StoredNote

# Without these the record would be wrong after the gap, too. Readings and decisions are simply lost.
_KEPT_IN_FULL: Final = ("sc_sensors", "sc_changes", "sc_evidence", "sc_health", "sc_actions", "sc_detections")
_KEPT_LATEST: Final = ("sc_positions", "sc_signs", "sc_threats")  # By occupant or place: the second column.


class Gap:
    """What must reach the record once it can be written again."""

    def __init__(self, cause: str) -> None:
        self._cause = cause
        self._cycles = self._decisions = 0
        self._first_ms: int | None = None
        self._last_ms: int | None = None
        self._kept: dict[str, Sequence[Row]] = {}

    def lose(self, entry: Entry) -> None:
        """Take in an entry, which already holds whatever this gap had kept before it."""
        if entry.kind == "step":
            self._cycles += 1
            self._decisions += len(entry.rows.get("sc_decisions", ()))
            self._first_ms = entry.time_ms if self._first_ms is None else self._first_ms
            self._last_ms = entry.time_ms
        self._kept = {table: entry.rows.get(table, ()) for table in _KEPT_IN_FULL} | {
            table: sorted({row[1]: row for row in entry.rows.get(table, ())}.values(), key=itemgetter(0))
            for table in _KEPT_LATEST
        }

    def made_up(self, rows: Rows, time_ms: int | None) -> Rows:
        """An entry's own rows, after those kept from the gap and a note of it."""
        detail = f"{self._cycles} cycles with {self._decisions} decisions were not recorded"
        if self._first_ms is not None and self._last_ms is not None:
            detail += f", from {self._first_ms / 1000:.12g} s to {self._last_ms / 1000:.12g} s"
            time_ms = self._first_ms
        note = Note(time_ms, "gap", f"{detail}: {self._cause}", count=self._cycles)
        before = self._kept | {"sc_notes": [note.row()]}
        merged = {table: [*before.get(table, ()), *rows.get(table, ())] for table in {*before, *rows}}
        return {table: found for table, found in merged.items() if found}


def ends_gap(entry: Entry) -> bool:
    return "sc_snapshots" in entry.rows and any(note.kind == "gap" for note in entry.of(StoredNote))
