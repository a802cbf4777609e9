"""Running the core again on a run's recorded inputs, and finding the first difference."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Final

from audit.database import Db
from audit.errors import UNREADABLE, DamagedRecordError, RecordError
from audit.format.entry import Rows, storable
from audit.format.gaps import ends_gap
from audit.format.inputs import SensorRegister
from audit.format.opening import software
from audit.format.outputs import OUTPUT_TABLES, OutcomeEncoder
from audit.format.schema import CHAINED
from audit.read.record import Record, open_record
from buildings.progress import Progress, quiet
from safecore import load_state, start, step

_SUBJECTS: Final = {
    "sc_changes": "the {kind} condition of {place}",
    "sc_evidence": "the reading behind the {kind} condition of {place}",
    "sc_health": "the health of {sensor}",
    "sc_actions": "the action {kind} {target}",
    "sc_decisions": "decision {id}, for {occupant}",
    "sc_candidates": "a candidate of decision {decision}, by exit {exit}",
    "sc_signs": "the sign in {space}",
    "sc_rescues": "the rescue notice for {occupant}",
    "sc_faults": "a fault of the search",
}


@dataclass(frozen=True, slots=True)
class Difference:
    cycle: int
    time_s: float | None
    subject: str
    recorded: dict[str, object] | None  # The values that differ; None if that side has no such row.
    replayed: dict[str, object] | None


@dataclass(frozen=True, slots=True)
class Replay:
    run: str
    cycles: int  # How many came out the same.
    decisions: int
    gaps: int  # After each, the replay went on from the recorded state, and one cycle was not compared.
    recorded_by: str
    replayed_by: str
    difference: Difference | None

    @property
    def ok(self) -> bool:
        return self.difference is None


def replay(db: Db, run: str | None = None, progress: Progress | None = None) -> Replay:
    """Run the core again from the database alone, under the recorded policy. See also `compare_policy`."""
    with open_record(db, run) as record:
        replayer = _Replayer(record)
        try:
            difference = replayer.first_difference(progress or quiet)
        except UNREADABLE as error:
            if isinstance(error, RecordError) and not isinstance(error, DamagedRecordError):
                raise
            difference = Difference(replayer.next_cycle, None, f"it cannot be replayed: {error}", None, None)
        counts = (replayer.cycles, replayer.decisions, replayer.gaps)
        return Replay(record.run.run, *counts, record.run.software, software(), difference)


class _Replayer:
    def __init__(self, record: Record) -> None:
        self._record = record
        self.cycles = self.decisions = self.gaps = self.next_cycle = 0

    def first_difference(self, progress: Progress) -> Difference | None:
        record = self._record
        state = start(record.site, record.policy)
        sensors, encoder = SensorRegister(), OutcomeEncoder()
        for entry in record.entries():
            if entry.cycle != self.next_cycle:
                raise DamagedRecordError("it is missing")
            if ends_gap(entry):
                sensors.learn(entry.rows)
                state = load_state(record.site, record.policy, entry.rows["sc_snapshots"][0][0])
                self.gaps += 1
            elif entry.kind == "step" and entry.time_ms is not None:
                state, outcome = step(state, sensors.observation(entry.time_ms, entry.rows))
                rows: Rows = encoder.rows(outcome, state.conditions)
                if _differ(entry.rows, rows) and _differ(entry.rows, rows := storable(rows)[0]):
                    return Difference(entry.cycle, entry.time_ms / 1000, *_describe(entry.rows, rows))
                self.cycles += 1
                self.decisions += len(outcome.decisions)
            self.next_cycle += 1
            progress("Replaying", entry.cycle, record.run.last_cycle)
        return None


def _differ(recorded: Rows, replayed: Rows) -> bool:
    return any(
        list(recorded.get(table, ())) != list(map(tuple, replayed.get(table, ()))) for table in OUTPUT_TABLES
    )


def _describe(
    recorded: Rows, replayed: Rows
) -> tuple[str, dict[str, object] | None, dict[str, object] | None]:
    for table, subject in _SUBJECTS.items():
        for old, new in zip_longest(_spelt_out(recorded, table), _spelt_out(replayed, table)):
            if old != new:
                about = subject.format_map(old or new)
                if old is None or new is None:
                    return about, old, new
                differing = [column for column in old if old[column] != new[column]]
                return about, {c: old[c] for c in differing}, {c: new[c] for c in differing}
    return "how the ways are stored", None, None


def _spelt_out(rows: Rows, table: str) -> list[dict[str, object]]:
    """A table's rows by column, with the ways and lists that they share written in."""
    columns = [column.name for column in CHAINED[table].columns][3:]
    found = [dict(zip(columns, row, strict=True)) for row in rows.get(table, ())]
    for row in found:
        if "tail" in row:
            spaces, links = rows["sc_tails"][row.pop("tail")]
            row["route"], row["links"] = row.pop("spaces_head") + spaces, row.pop("links_head") + links
        for shared in ("cut_off", "in_the_way"):
            if row.get(shared) is not None:
                row[shared] = rows["sc_lists"][row[shared]][0]
    return found
