"""Running the core and turning each cycle into a chained entry, with no database."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Final, Self

import orjson

from audit.errors import DamagedRecordError
from audit.format.entry import NO_HASH, Entry, EntryKind, Row, sha256_of, storable, table_hashes
from audit.format.gaps import Gap
from audit.format.inputs import Note, SensorRegister
from audit.format.opening import About, opened_with, opening_rows, wall_time
from audit.format.outputs import OUTPUT_TABLES, OutcomeEncoder, json_text
from safecore import (
    Building,
    Observation,
    Outcome,
    Policy,
    Sensor,
    Site,
    State,
    compile_site,
    dump_state,
    load_state,
    start,
    step,
)

# A live run saves its state after this much work, which bounds what a restart must run again.
_SNAPSHOT_AFTER_ROWS: Final = 100_000
_SNAPSHOT_WANTED_ROWS: Final = 80_000
_ROWS_PER_CYCLE: Final = 100


class Journal:
    """One run's chain. Each entry that it gives out must be kept, in order, or handed to `drop`."""

    def __init__(self, building: Building | Site, policy: Policy, about: About | None = None) -> None:
        about = about or About()
        self._begin(building, policy, f"{about.kind}-{secrets.token_hex(5)}", about.kind == "live")
        self.opening = self._entry("start", opening_rows(self.state.site.building, policy, about))

    def _begin(self, building: Building | Site, policy: Policy, run_id: str, snapshots: bool) -> None:
        self.run_id = run_id
        self.state = start(compile_site(building), policy)
        self.digest = NO_HASH  # Of all that the core answered. Equal inputs give an equal digest.
        self._sensors = SensorRegister()
        self._encoder = OutcomeEncoder()
        self._cycle, self._hash = -1, NO_HASH
        self._time_ms: int | None = None
        self._snapshots = snapshots
        self._work = 0
        self._gap: Gap | None = None
        self._closing: Gap | None = None  # The gap that the latest entry makes up.

    def step(
        self,
        observation: Observation,
        notes: Iterable[Note] = (),
        gateway_ms: Sequence[int | None] = (),
        position_gateway_ms: Sequence[int | None] = (),
    ) -> tuple[Outcome, Entry]:
        """Run a cycle. The gateway's times, if given, go one for one with the readings and positions."""
        state, outcome = step(self.state, observation)
        return outcome, self.enter(observation, state, outcome, notes, gateway_ms, position_gateway_ms)

    def enter(
        self,
        observation: Observation,
        state: State,
        outcome: Outcome,
        notes: Iterable[Note] = (),
        gateway_ms: Sequence[int | None] = (),
        position_gateway_ms: Sequence[int | None] = (),
    ) -> Entry:
        """The second half of `step`, for a cycle that the caller ran on `self.state`."""
        rows = self._sensors.rows(state.site, observation, gateway_ms, position_gateway_ms)
        rows |= self._encoder.rows(outcome, state.conditions)
        rows["sc_notes"] = [note.row() for note in notes]
        self.state, self._time_ms = state, observation.time_ms
        return self._entry("step", rows)

    @property
    def wants_snapshot(self) -> bool:
        """One will soon be forced. Taking it after a quiet cycle keeps that work out of a hazard's way."""
        return self._work >= _SNAPSHOT_WANTED_ROWS

    def note(self, notes: Iterable[Note] = (), snapshot: bool = False) -> Entry:
        """An entry between cycles. One with a snapshot spares `restore` every entry before it."""
        return self._entry("note", {"sc_notes": [note.row() for note in notes]}, snapshot)

    def finish(self, notes: Iterable[Note] = ()) -> Entry:
        """The entry that marks the run as finished. A live run can still be restored after it."""
        return self._entry("end", {"sc_notes": [note.row() for note in notes]}, self._snapshots)

    def drop(self, entry: Entry, cause: str) -> None:
        """Take back the latest entry, which could not be kept anywhere. The state goes on.

        The next entry notes the gap, and makes up the hazards, actions, signs and positions lost in it.
        """
        if entry.hash != self._hash or entry.kind == "start":
            raise ValueError("only the latest entry can be dropped, and never the opening")
        self._gap = self._closing or Gap(cause)
        self._gap.lose(entry)
        self._cycle, self._hash = entry.cycle - 1, entry.previous

    def _entry(self, kind: EntryKind, own: dict[str, list[Row]], snapshot: bool = False) -> Entry:
        rows, hashes = storable({table: found for table, found in own.items() if found})
        self._add_to_digest(hashes)
        self._work += _ROWS_PER_CYCLE + sum(map(len, rows.values())) if kind == "step" else 0
        self._closing, self._gap = self._gap, None
        if self._closing:
            rows, hashes = storable(self._closing.made_up(rows, self._time_ms))
        if snapshot or self._closing or (self._snapshots and self._work >= _SNAPSHOT_AFTER_ROWS):
            saved = {"sensors": self._sensors.sensors, "digest": self.digest}
            rows["sc_snapshots"] = [(dump_state(self.state), json_text(saved))]
            hashes = sorted([*hashes, ("sc_snapshots", sha256_of(rows["sc_snapshots"]))])
            self._work = 0
        entry = Entry(self.run_id, self._cycle + 1, kind, self._time_ms, wall_time(), self._hash, rows)
        entry = entry.sealed(hashes)
        self._cycle, self._hash = entry.cycle, entry.hash
        return entry

    def _add_to_digest(self, hashes: list[tuple[str, str]]) -> None:
        if answered := [pair for pair in hashes if pair[0] in OUTPUT_TABLES]:
            self.digest = sha256_of([self.digest, answered])

    @classmethod
    def restore(cls, entries: Iterable[Entry]) -> Self:
        """Carry on a run from its opening and its entries, which may begin at any that has a snapshot."""
        opening, *later = entries
        journal = cls.__new__(cls)
        journal._begin(*opened_with(opening.rows), opening.run, snapshots=True)
        journal.opening = opening
        journal._cycle, journal._hash = opening.cycle, opening.hash
        saved = [index for index, entry in enumerate(later) if "sc_snapshots" in entry.rows]
        for entry in later[max(saved, default=0) :]:
            if entry.cycle > journal._cycle:  # A spool may repeat what the database already holds.
                journal._catch_up(entry)
        return journal

    def _catch_up(self, entry: Entry) -> None:
        if entry.run != self.run_id or entry.sealed().hash != entry.hash:
            raise DamagedRecordError(f"cycle {entry.cycle} of run {entry.run} does not match its hash")
        if "sc_snapshots" in entry.rows:
            state, text = entry.rows["sc_snapshots"][0]
            saved = orjson.loads(text)
            self.state = load_state(self.state.site, self.state.policy, state)
            sensors = (Sensor(**fields | {"places": tuple(fields["places"])}) for fields in saved["sensors"])
            self._sensors, self.digest = SensorRegister(sensors), saved["digest"]
        elif entry.previous != self._hash:
            raise DamagedRecordError(f"run {entry.run} has lost the cycles before cycle {entry.cycle}")
        elif entry.kind == "step" and entry.time_ms is not None:
            self.state, _ = step(self.state, self._sensors.observation(entry.time_ms, entry.rows))
            self._add_to_digest(table_hashes(entry.rows))
            self._work += _ROWS_PER_CYCLE + entry.size
        self._cycle, self._hash, self._time_ms = entry.cycle, entry.hash, entry.time_ms
