import random
import shutil
from dataclasses import replace

import pytest

from audit import (
    Journal,
    NoRecordError,
    Note,
    RecordError,
    Store,
    compare_policy,
    export,
    list_runs,
    open_record,
    replay,
    verify,
)
from audit.format.ddl import identity_hash
from audit.format.schema import latest_format
from audit.format.views import VIEWS
from audit.questions import exposures
from audit.read.source import Source
from benchmarks.shapes import grid
from buildings import make_sensor
from safecore import DEFAULT_POLICY, PAPER_POLICY, Action, Detection, Occupant, Position, Threat, start, step
from tests.audit.incident import (
    BUILDING,
    OBSERVATIONS,
    POLICY,
    at,
    on_postgresql,
    read,
    record_incident,
    sql,
    tamper,
)

TABLES, CHAINED = latest_format().tables, latest_format().chained


def first_bad_cycle(db, **options):
    return verify(db, **options).findings[0].cycle


def cut_after(db, cycle, run="run"):
    tamper(db, *(f"DELETE FROM {t} WHERE cycle > {cycle} AND run = {run}" for t in (*CHAINED, "sc_cycles")))


def record_everything(db):
    """A run with a row in every table."""
    journal = Journal(BUILDING, POLICY)
    entries = [journal.opening]
    for observation in OBSERVATIONS:
        state, outcome = step(journal.state, observation)
        reading = OBSERVATIONS[1].readings[0]
        threats = (Threat("office", 60_000, "rising", OBSERVATIONS[1].readings),)
        outcome = replace(outcome, faults=("planted",), detections=(Detection(reading, 1),), threats=threats)
        entries.append(journal.enter(observation, state, outcome))
    entries.append(journal.note([Note(0, "late", "too late")], snapshot=True))
    with Store(db) as store:
        store.append(entries)


def test_sound_record_verifies_with_nothing_left_unchecked(incident):
    result = verify(incident)
    (run,) = result.runs
    assert (result.findings, result.unchecked) == ([], [])
    assert (run.finished, run.last_cycle, run.signed_cycle) == (True, 8, 8)
    assert run.routes == sql(incident, "SELECT COUNT(*) FROM decisions")[0][0]


@pytest.mark.slow
def test_edit_to_any_column_of_any_table_names_its_cycle(db):
    record_everything(db)
    missed = []
    for table in (*CHAINED, "sc_cycles"):
        keys = [column.name for column in TABLES[table].key]
        ((*key,),) = sql(db, f"SELECT {', '.join(keys)} FROM {table} ORDER BY cycle DESC LIMIT 1")
        row = " AND ".join(f"{name} = {value!r}" for name, value in zip(keys, key, strict=True))
        columns = TABLES[table].values
        # A server takes longer, and shares the code that hashes each column.
        for column in columns[-1:] if on_postgresql(db) else columns:
            ((old,),) = sql(db, f"SELECT {column.name} FROM {table} WHERE {row}")
            new = (old or 0) + 1 if column.is_number else "'x'"
            tamper(db, f"UPDATE {table} SET {column.name} = {new} WHERE {row}")
            if [finding.cycle for finding in verify(db).findings][:1] != [key[1]]:
                missed.append((table, column.name))
            old = (
                "'" + old.replace("'", "''") + "'" if isinstance(old, str) else "NULL" if old is None else old
            )
            tamper(db, f"UPDATE {table} SET {column.name} = {old} WHERE {row}")
    assert not missed
    assert verify(db).ok


READING = "time_ms, sensor, value, raw, 1, 0, NULL, NULL FROM sc_readings WHERE cycle = 2 AND seq = 0"


@pytest.mark.parametrize(
    ("statements", "cycle"),
    [
        (["DELETE FROM sc_readings WHERE cycle = 2 AND seq = 0"], 2),
        (["DELETE FROM sc_readings WHERE cycle = 2 AND seq = 1"], 2),
        (["DELETE FROM sc_rescues"], 3),
        ([f"INSERT INTO sc_readings SELECT run, 3, 0, {READING}"], 3),
        ([f"INSERT INTO sc_readings SELECT run, 50, 0, {READING}"], 50),
        ([f"INSERT INTO sc_readings SELECT 'other', 2, 0, {READING}"], 2),
        ([f"INSERT INTO sc_readings SELECT run, 2, -1, {READING}"], 2),
        (
            [
                "UPDATE sc_readings SET seq = 9 - seq WHERE cycle = 2",
                "UPDATE sc_readings SET seq = seq - 8 WHERE cycle = 2",
            ],
            2,
        ),
        (["UPDATE sc_readings SET cycle = 3 WHERE cycle = 4"], 3),
        ([f"DELETE FROM {table} WHERE cycle = 4" for table in (*CHAINED, "sc_cycles")], 4),
        ([f"DELETE FROM {table} WHERE cycle = 0" for table in (*CHAINED, "sc_cycles")], 0),
        (["UPDATE sc_cycles SET cycle = -1 WHERE cycle = 8"], 8),
        (["UPDATE sc_documents SET document = '{'"], 0),
    ],
)
def test_inserted_deleted_or_reordered_row_names_the_first_bad_cycle(incident, statements, cycle):
    tamper(incident, *statements)
    assert first_bad_cycle(incident) == cycle


@pytest.mark.parametrize(
    "change",
    ["raw = x'00'", "raw = CAST(x'ff' AS TEXT)", "value = 'much'", "value = 1.5", "seq = 'a' || seq"],
)
def test_value_that_cannot_be_parsed_is_a_finding(file, change):
    record_incident(file)
    tamper(file, f"UPDATE sc_readings SET {change} WHERE cycle = 4")
    assert first_bad_cycle(file) == 4


@pytest.mark.parametrize(
    "change", ["cycle = 'four'", "cycle = 4.5", "run = x'00'", "size = 'x'", "time_ms = 'x'"]
)
def test_cycle_row_of_the_wrong_type_is_a_finding(file, change):
    record_incident(file)
    tamper(file, f"UPDATE sc_cycles SET {change} WHERE cycle = 4")
    assert first_bad_cycle(file) in (0, 4)


@pytest.mark.parametrize(
    ("statements", "problem"),
    [
        (
            ["DROP VIEW hazards", f"CREATE VIEW hazards AS {VIEWS['hazards']} AND c.place <> 'hall'"],
            "view hazards",
        ),
        (["DROP VIEW evidence"], "view evidence"),
        (
            ["CREATE TABLE t AS SELECT * FROM signs", "DROP VIEW signs", "ALTER TABLE t RENAME TO signs"],
            "view signs",
        ),
        (["ALTER TABLE sc_snapshots RENAME COLUMN state TO other"], "table sc_snapshots"),
        (["DROP TABLE sc_snapshots"], "sc_snapshots"),
        (["UPDATE sc_record SET id = 'abc'"], "id or format"),
        (["DROP TABLE sc_version"], "schema version"),
    ],
)
def test_redefined_view_or_table_is_a_finding(incident, statements, problem):
    (tamper if "UPDATE" in statements[0] else sql)(incident, *statements)
    assert any(problem in finding.problem for finding in verify(incident).findings)


def test_removed_trigger_is_a_finding(incident):
    on_server = "ALTER TABLE sc_signs DISABLE TRIGGER sc_signs_no_change"
    sql(incident, on_server if on_postgresql(incident) else "DROP TRIGGER sc_signs_no_update")
    (finding,) = verify(incident).findings
    assert "append-only" in finding.problem


def test_index_that_hides_rows_from_the_views_is_a_finding(file):
    record_incident(file)
    ((text,),) = sql(file, "SELECT sql FROM sqlite_master WHERE name = 'sc_decisions_by_occupant'")
    sql(file, "DROP INDEX sc_decisions_by_occupant", f"{text} WHERE occupant <> 'bob'")
    hide = f"UPDATE sqlite_master SET sql = '{text}' WHERE name = 'sc_decisions_by_occupant'"
    sql(file, "PRAGMA writable_schema = ON", hide)
    assert sql(file, "SELECT COUNT(*) FROM sc_decisions WHERE occupant = 'bob'") == [(0,)]
    assert not verify(file).ok


def test_cut_off_tail_is_found_by_the_checkpoint_and_admitted_without_it(incident, home):
    cut_after(incident, 5)
    assert first_bad_cycle(incident) == 6
    shutil.rmtree(home)
    result = verify(incident)
    assert result.ok
    assert "cut short or rewritten" in result.unchecked[0]


def test_changing_the_records_id_does_not_hide_from_its_checkpoints(incident):
    cut_after(incident, 5)
    tamper(incident, f"UPDATE sc_record SET id = 'abc', hash = '{identity_hash(2, 'abc')}'")
    assert first_bad_cycle(incident) == 6


def test_history_rewritten_with_fresh_hashes_is_found_by_the_checkpoint(incident):
    with Source(incident) as source:
        entries = list(source.entries(list_runs(incident)[0].run, 0, 8))
    cut_after(incident, 3)
    forged, previous = [], entries[3].hash
    for entry in entries[4:]:
        rows = {table: found for table, found in entry.rows.items() if table != "sc_health"}
        forged.append(replace(entry, rows=rows, previous=previous).sealed())
        previous = forged[-1].hash
    with Store(incident) as store:
        store.append(forged)
    (finding,) = verify(incident).findings
    assert "rewritten" in finding.problem


def test_removed_run_is_found_and_an_emptied_record_never_passes(incident, home):
    second = record_incident(incident)
    cut_after(incident, -1, repr(second))
    assert [finding.run for finding in verify(incident).findings] == [second]
    cut_after(incident, -1)
    assert not verify(incident).ok
    shutil.rmtree(home)
    with pytest.raises(NoRecordError):
        verify(incident)


def test_new_record_at_an_old_path_and_a_run_added_to_a_copy_raise_no_alarm(file, tmp_path):
    record_incident(file)
    file.unlink()
    record_incident(file)
    record_incident(shutil.copy(file, tmp_path / "copy.db"))
    assert verify(file).ok
    assert verify(tmp_path / "copy.db").ok


@pytest.mark.parametrize(
    "edit", [lambda text: text.replace('"cycle":8', '"cycle":5'), lambda text: text[:40]]
)
def test_edited_checkpoint_is_a_finding(file, home, edit):
    record_incident(file)
    (path,) = home.rglob("*.json")
    path.write_text(edit(path.read_text()))
    assert "checkpoint" in verify(file).findings[0].problem


def test_strangers_checkpoint_is_not_trusted_until_their_key_is_given(file, home, tmp_path, monkeypatch):
    record_incident(file)
    monkeypatch.setenv("SAFECORE_HOME", str(tmp_path / "mine"))
    record_incident(tmp_path / "mine.db")
    theirs = {"checkpoints": home / "checkpoints"}
    untrusted = verify(file, **theirs)
    assert untrusted.runs[0].signed_cycle is None
    assert "who signed" in untrusted.unchecked[0]
    assert verify(file, key=home / "keys" / "signing.pub", **theirs).runs[0].signed_cycle == 8
    assert not verify(file, key=tmp_path / "mine" / "keys" / "signing.pub", **theirs).ok
    assert "no checkpoint" in verify(file, key=home / "keys" / "signing.pub").findings[0].problem


@pytest.mark.parametrize("fault", ["issued", "left standing", "sign"])
def test_unsafe_way_with_honest_hashes_is_a_finding(db, fault):
    journal = Journal(BUILDING, POLICY)
    calm, entry = journal.step(OBSERVATIONS[0])
    state, outcome = step(journal.state, OBSERVATIONS[1])
    stale = replace(next(d for d in calm.decisions if d.plan.occupant.id == "bob"), id=99, time_ms=10_000)
    others = tuple(d for d in outcome.decisions if d.plan.occupant != stale.plan.occupant)
    wrong = {
        "issued": {"decisions": (*others, stale)},
        "left standing": {"decisions": others},
        "sign": {"signs": ()},
    }
    with Store(db) as store:
        store.append(
            [journal.opening, entry, journal.enter(OBSERVATIONS[1], state, replace(outcome, **wrong[fault]))]
        )
    findings = verify(db).findings
    assert {finding.cycle for finding in findings} == {2}
    assert "leads into hall" in findings[0].problem
    assert not replay(db).ok


def test_route_through_a_locked_door_is_refused_by_the_gate(file):
    locked = replace(BUILDING, links=tuple(replace(k, locked=k.id == "front") for k in BUILDING.links))
    journal = Journal(locked, POLICY)
    with Store(file) as store:
        store.append(
            [journal.opening, journal.enter(OBSERVATIONS[0], *step(start(BUILDING), OBSERVATIONS[0]))]
        )
    assert "refused by the gate" in verify(file).findings[0].problem


@pytest.mark.parametrize("seed", range(12))
def test_honest_run_raises_no_false_alarm(file, seed):
    """Wholes in parts, blocked doors, closures, people who wander, and positions that come late."""
    rng, plain = random.Random(seed), grid(4, seed=seed)
    spaces = tuple(replace(s, part_of=f"w{s.id[1]}" if s.id[1] in "01" else None) for s in plain.spaces)
    building = replace(plain, spaces=spaces)
    rooms = sorted({name for space in spaces for name in (space.id, space.whole)})
    sensors = [make_sensor(room, "smoke") for room in rng.sample(rooms, 5)]
    sensors += [make_sensor(link.id, "blocked") for link in rng.sample(building.links, 6)]
    people = [Occupant(f"p{n}", step_free=n == 0) for n in range(8)]
    journal = Journal(building, replace((DEFAULT_POLICY, PAPER_POLICY)[seed % 2], hold_ms=5_000))
    entries = [journal.opening]
    for now in range(0, 200, 5):
        inputs = [read(sensor, now, int(rng.random() < 0.08)) for sensor in sensors]
        standing = journal.state.standing()
        for person in rng.sample(people, 4):
            plan = standing[person.id].plan if person.id in standing else None
            onward = (
                plan and plan.released and plan.graph.spaces_along(plan.released.position, plan.released.arcs)
            )
            place = rng.choice(onward if onward and rng.random() < 0.8 else rooms)
            inputs.append(Position(person, place, (now - rng.choice((0, 0, 1, 12))) * 1000))
        if rng.random() < 0.2:
            inputs.append(Action(now * 1000, rng.choice(("close", "reopen")), rooms[3], "Warden", "test"))
        entries.append(journal.step(at(now, *inputs))[1])
    with Store(file) as store:
        store.append(entries)
    assert verify(file).findings == []
    assert replay(file).difference is None
    with open_record(file) as record:
        assert "routed_in" not in {exposure.cause for exposure in exposures(record)}
        same = compare_policy(record, record.policy)
        assert (same.hazards, same.advice) == ((), ())


def test_export_verifies_for_a_stranger_who_has_only_the_public_key(incident, tmp_path, monkeypatch):
    record_incident(incident)
    target = tmp_path / "handed-over.db"
    result = export(incident, target)
    assert sql(target, "SELECT * FROM decisions ORDER BY 1, 3") == sql(
        incident, "SELECT * FROM decisions ORDER BY 1, 3"
    )
    record_incident(incident)  # The original goes on, which is no fault in the copy.
    assert verify(target).ok
    monkeypatch.setenv("SAFECORE_HOME", str(tmp_path / "stranger"))
    checked = verify(target, key=result.key)
    assert (checked.findings, checked.unchecked, len(checked.runs)) == ([], [], 2)
    cut_after(target, 6)
    assert first_bad_cycle(target, key=result.key) == 7
    with pytest.raises(RecordError, match="never overwrites"):
        export(incident, target)


def test_export_neither_launders_a_damaged_record_nor_signs_an_unsigned_one(file, home, tmp_path):
    record_incident(file)
    cut_after(file, 5)
    assert not export(file, tmp_path / "out.db").source.ok
    assert not (tmp_path / "out.db").exists()
    shutil.rmtree(home / "checkpoints")
    assert export(file, tmp_path / "out.db").checkpoints is None
    assert verify(tmp_path / "out.db").runs[0].signed_cycle is None


def test_own_export_is_not_blamed_on_the_original(file, home, tmp_path, monkeypatch):
    record_incident(file)
    monkeypatch.setenv("SAFECORE_HOME", str(tmp_path / "mine"))
    theirs = home / "keys" / "signing.pub"
    before = verify(file, key=theirs).findings
    export(file, tmp_path / "copy.db")
    assert verify(file, key=theirs).findings == before
