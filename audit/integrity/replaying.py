"""Running the core again on a run's recorded inputs, and finding the first difference."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from operator import itemgetter
from typing import Any, Final

from audit.database import Db
from audit.errors import UNREADABLE, DamagedRecordError, RecordError
from audit.format.entry import Entry, Rows, storable
from audit.format.gaps import ends_gap
from audit.format.inputs import SensorRegister
from audit.format.opening import software
from audit.format.outputs import OUTPUT_TABLES, WORDING_COLUMNS, OutcomeEncoder
from audit.format.schema import RELEASE_OF_METHOD
from audit.format.stored import CYCLE_SPAN, StoredDecision, StoredSensor, StoredSnapshot
from audit.questions.routes import route_audit
from audit.read.record import Record, open_record
from buildings.progress import Progress, quiet
from safecore import load_state, start, step
from safecore.model import parameters

Values = dict[str, Any]

_SUBJECTS: Final = {
    "sc_changes": "the {kind} condition of {place}",
    "sc_evidence": "the reading behind the {kind} condition of {place}",
    "sc_health": "the health of {sensor}",
    "sc_actions": "the action {kind} {target}",
    "sc_detections": "the detection by {sensor}",
    "sc_threats": "the threat to {place}",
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
class OtherMethod:
    """The run was decided by another version of the core, so its routes were checked and not repeated."""

    method: int
    release: str  # The one that repeats it exactly.
    routes: int  # How many were checked against the recorded hazards.


@dataclass(frozen=True, slots=True)
class Replay:
    run: str
    cycles: int  # How many came out the same.
    decisions: int
    gaps: int  # After each, the replay went on from the recorded state, and one cycle was not compared.
    recorded_by: str
    replayed_by: str
    difference: Difference | None
    other_method: OtherMethod | None = None

    @property
    def ok(self) -> bool:
        return self.difference is None


def replay(db: Db, run: str | None = None, progress: Progress | None = None) -> Replay:
    """Run the core again from the database alone, under the recorded policy. See also `compare_policy`."""
    with open_record(db, run) as record:
        replayer = _Replayer(record, progress or quiet)
        try:
            same_method = record.run.method == parameters.METHOD
            difference = replayer.first_difference() if same_method else replayer.first_unsafe_route()
        except UNREADABLE as error:
            if isinstance(error, RecordError) and not isinstance(error, DamagedRecordError):
                raise
            difference = Difference(replayer.next_cycle, None, f"it cannot be replayed: {error}", None, None)
        counts = (replayer.cycles, replayer.decisions, replayer.gaps)
        return Replay(
            record.run.run, *counts, record.run.software, software(), difference, replayer.other_method
        )


class _Replayer:
    def __init__(self, record: Record, progress: Progress) -> None:
        self._record, self._progress = record, progress
        self.cycles = self.decisions = self.gaps = self.next_cycle = 0
        self.other_method: OtherMethod | None = None

    def _entries(self) -> Iterator[Entry]:
        for entry in self._record.entries():
            if entry.cycle != self.next_cycle:
                raise DamagedRecordError("it is missing")
            yield entry
            # Afterwards, since a difference says more. An edited input may well give the same decisions.
            if entry.sealed().hash != entry.hash:
                raise DamagedRecordError("it does not match its hash")
            self.next_cycle += 1
            self._progress("Replaying", entry.cycle, self._record.run.last_cycle)

    def first_unsafe_route(self) -> Difference | None:
        run = self._record.run
        for _ in self._entries():  # Or an edit to the run's method would pass for an earlier release.
            pass
        audit = route_audit(self._record)
        release = RELEASE_OF_METHOD.get(run.method) or run.software.split()[1]
        self.other_method = OtherMethod(run.method, release, audit.routes)
        return next((Difference(v.cycle, v.time_s, v.problem, None, None) for v in audit.violations), None)

    def first_difference(self) -> Difference | None:
        record = self._record
        state = start(record.site, record.policy)
        sensors, encoder = SensorRegister(), OutcomeEncoder(record.site)
        comparer = _RowComparer(record)
        for entry in self._entries():
            if ends_gap(entry):
                sensors.learn(entry.of(StoredSensor))
                state = load_state(record.site, record.policy, entry.of(StoredSnapshot)[0].state)
                self.gaps += 1
            elif entry.kind == "step" and entry.time_ms is not None:
                state, outcome = step(state, sensors.observation(entry.time_ms, entry))
                if any(StoredDecision(*row).afresh for row in entry.rows.get("sc_decisions", ())[:1]):
                    encoder.shared.forget()
                rows: Rows = encoder.rows(entry.cycle, outcome, state.conditions)
                if comparer.differ(entry.rows, rows) and comparer.differ(
                    entry.rows, rows := storable(rows)[0]
                ):
                    return Difference(entry.cycle, entry.time_ms / 1000, *comparer.describe(entry, rows))
                self.cycles += 1
                self.decisions += len(outcome.decisions)
        return None


class _RowComparer:
    """Compares the columns that the core filled, of those that the run's format had."""

    def __init__(self, record: Record) -> None:
        self._record = record
        chained = record.source.format_of_run(record.run.run).chained
        self._columns = {
            table: {c.name: at for at, c in enumerate(chained[table]) if c.name not in WORDING_COLUMNS}
            for table in OUTPUT_TABLES
            if table in chained
        }
        self._compared = {table: itemgetter(*found.values()) for table, found in self._columns.items()}

    def differ(self, recorded: Rows, replayed: Rows) -> bool:
        return any(
            list(map(compared, recorded.get(table, ()))) != list(map(compared, replayed.get(table, ())))
            for table, compared in self._compared.items()
        )

    def describe(self, entry: Entry, replayed: Rows) -> tuple[str, Values | None, Values | None]:
        for table, subject in _SUBJECTS.items():
            sides = (self._spelt_out(entry.cycle, rows, table) for rows in (entry.rows, replayed))
            for old, new in zip_longest(*sides):
                if old != new:
                    about = subject.format_map(old or new)
                    if old is None or new is None:
                        return about, old, new
                    differing = [column for column in old if old[column] != new[column]]
                    return about, {c: old[c] for c in differing}, {c: new[c] for c in differing}
        return "how the ways are stored", None, None

    def _spelt_out(self, cycle: int, rows: Rows, table: str) -> Iterator[Values]:
        """A table's rows by column, with the ways and lists that they share written in."""
        for stored in rows.get(table, ()):
            row = {name: stored[at] for name, at in self._columns[table].items()}
            if "tail" in row:
                spaces, links = self._joined(cycle, rows, "sc_tails", row.pop("tail"))
                row["route"], row["links"] = row.pop("spaces_head") + spaces, row.pop("links_head") + links
            for name in [name for name in row if name.endswith("_rest")]:
                row[name.removesuffix("_rest")] += "".join(
                    self._joined(cycle, rows, "sc_lists", row.pop(name))
                )
            for name in row.keys() & {"cut_off", "in_the_way"}:
                row[name] = "".join(self._joined(cycle, rows, "sc_lists", row[name]))
            row.pop("first_candidate", None)
            yield row

    def _joined(self, cycle: int, rows: Rows, table: str, offset: int | None) -> list[str]:
        """Each text column of a shared row and the pieces after it. Earlier cycles came out the same."""
        pieces, at = [], cycle
        while offset is not None:
            at, seq = divmod(at * CYCLE_SPAN + offset, CYCLE_SPAN)
            query = f"SELECT * FROM {table} WHERE run = ? AND cycle = ? AND seq = ?"
            run = self._record.run.run
            piece = rows[table][seq] if at == cycle else self._record.source.rows(query, run, at, seq)[0][3:]
            pieces.append([value for value in piece if isinstance(value, str)])
            offset = piece[self._columns[table]["rest"]]
            if offset is not None and offset >= seq:
                raise DamagedRecordError("a stored way leads back into itself")
        return ["".join(column) for column in zip(*pieces, strict=True)]
