"""Running the core and turning each cycle into a chained entry, with no database."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Final, Self

import orjson

from audit.errors import DamagedRecordError, EarlierRunError
from audit.format.entry import NO_HASH, Entry, EntryKind, Rows, json_text, sha256_of, storable
from audit.format.gaps import Gap
from audit.format.inputs import Note, SensorRegister
from audit.format.issued import IssuedOutcome
from audit.format.opening import About, opened_with, opening_rows, wall_time
from audit.format.outputs import OutcomeEncoder
from audit.format.schema import latest_format
from audit.format.stored import StoredRun, StoredSnapshot
from buildings.instructions import Instructions, Instructor, Words
from safecore import (
    Building,
    Decision,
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
from safecore.model import parameters

# A live run saves its state after this much work, which bounds what a restart must run again.
_SNAPSHOT_AFTER_ROWS: Final = 100_000
_SNAPSHOT_WANTED_ROWS: Final = 80_000
_ROWS_PER_CYCLE: Final = 100
# Decisions join the digest by themselves, since their rows depend on what happened to be shared.
_DIGESTED: Final = (
    "sc_changes", "sc_evidence", "sc_health", "sc_actions", "sc_detections", "sc_threats", "sc_rescues",
    "sc_faults",
)  # fmt: skip


class Journal:
    """One run's chain. Each entry that it gives out must be kept, in order, or handed to `drop`."""

    def __init__(
        self,
        building: Building | Site,
        policy: Policy,
        about: About | None = None,
        words: Words | None = None,
    ) -> None:
        about = about or About()
        self._begin(building, policy, words, f"{about.kind}-{secrets.token_hex(5)}", about.kind == "live")
        rows = opening_rows(self.state.site.building, policy, about, self.instructor.words, self._format)
        self.opening = self._entry("start", rows)

    def _begin(
        self, building: Building | Site, policy: Policy, words: Words | None, run_id: str, snapshots: bool
    ) -> None:
        self.run_id = run_id
        self.state = start(compile_site(building), policy)
        self.instructor = Instructor(self.state.site.building, words)
        self.digest = NO_HASH  # Of all that the core sensed and advised. Equal inputs give an equal digest.
        self._format = latest_format().number
        self._instructions = Instructions()
        self._sensors = SensorRegister()
        self._encoder = OutcomeEncoder(self.state.site)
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
    ) -> tuple[IssuedOutcome, Entry]:
        """Run a cycle. The gateway's times, if given, go one for one with the readings and positions."""
        state, outcome = step(self.state, observation)
        entry = self.enter(observation, state, outcome, notes, gateway_ms, position_gateway_ms)
        return IssuedOutcome.of(outcome, self._instructions), entry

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
        self._instructions = self.instructor.cycle(outcome, state.conditions)
        rows |= self._encoder.rows(self._cycle + 1, outcome, state.conditions, self._instructions)
        self._encoder.shared.trim()
        self._add_to_digest(rows, outcome)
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
        self._encoder.shared.forget()
        self._cycle, self._hash = entry.cycle - 1, entry.previous

    def _entry(self, kind: EntryKind, own: Rows, snapshot: bool = False) -> Entry:
        rows, hashes = storable(own)
        self._work += _ROWS_PER_CYCLE + sum(map(len, rows.values())) if kind == "step" else 0
        self._closing, self._gap = self._gap, None
        if self._closing:
            rows, hashes = storable(self._closing.made_up(rows, self._time_ms))
            self._encoder.shared.forget()  # A replay skips this entry, so nothing may point into it.
        if snapshot or self._closing or (self._snapshots and self._work >= _SNAPSHOT_AFTER_ROWS):
            saved = {"sensors": self._sensors.sensors, "digest": self.digest}
            rows["sc_snapshots"] = [tuple(StoredSnapshot(dump_state(self.state), json_text(saved)))]
            hashes = sorted([*hashes, ("sc_snapshots", sha256_of(rows["sc_snapshots"]))])
            self._work = 0
        entry = Entry(
            self.run_id,
            self._cycle + 1,
            kind,
            self._time_ms,
            wall_time(),
            self._hash,
            rows,
            format=self._format,
        ).sealed(hashes)
        self._cycle, self._hash = entry.cycle, entry.hash
        return entry

    def _add_to_digest(self, rows: Rows, outcome: Outcome) -> None:
        sensed = {table: rows[table] for table in _DIGESTED if rows.get(table)}
        if sensed or outcome.decisions or outcome.signs:
            advised = list(map(_advice_in, outcome.decisions))
            signs = [(outcome.time_ms, sign.space, sign.link) for sign in outcome.signs]
            _, hashes = storable({**sensed, "decisions": advised, "signs": signs})
            self.digest = sha256_of([self.digest, hashes])

    @classmethod
    def restore(cls, entries: Iterable[Entry]) -> Self:
        """Carry on a run from its opening and its entries, which may begin at any that has a snapshot."""
        opening, *later = entries
        runs = opening.of(StoredRun)
        if not runs or opening.sealed().hash != opening.hash:
            raise DamagedRecordError(f"the opening of run {opening.run} does not match its hash")
        if (opening.format, runs[0].method) != (latest_format().number, parameters.METHOD):
            raise EarlierRunError(f"run {opening.run} was recorded by another release, {runs[0].software}")
        journal = cls.__new__(cls)
        journal._begin(*opened_with(opening), opening.run, snapshots=True)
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
        if snapshots := entry.of(StoredSnapshot):
            saved = orjson.loads(snapshots[0].journal)
            self.state = load_state(self.state.site, self.state.policy, snapshots[0].state)
            sensors = (Sensor(**fields | {"places": tuple(fields["places"])}) for fields in saved["sensors"])
            self._sensors, self.digest = SensorRegister(sensors), saved["digest"]
        elif entry.previous != self._hash:
            raise DamagedRecordError(f"run {entry.run} has lost the cycles before cycle {entry.cycle}")
        elif entry.kind == "step" and entry.time_ms is not None:
            self.state, outcome = step(self.state, self._sensors.observation(entry.time_ms, entry))
            self._add_to_digest(entry.rows, outcome)
            self._work += _ROWS_PER_CYCLE + entry.size
        self._cycle, self._hash, self._time_ms = entry.cycle, entry.hash, entry.time_ms


def _advice_in(decision: Decision) -> tuple[object, ...]:
    plan = decision.plan
    occasion = (decision.id, decision.time_ms, decision.reason, decision.changed, decision.standby)
    way = plan.released.arcs if plan.released else None
    costs = [ranked[0].cost for ranked in plan.ranked]
    return occasion, plan.occupant.id, plan.position, way, plan.shelter, costs
