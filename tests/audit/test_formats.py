"""What earlier releases stored still works, and will after the next change of format or method."""

import hashlib
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from audit import Entry, Journal, Recorder, Store, export, list_runs, open_record, replay, verify, why
from audit.errors import EarlierRunError, UnfitDatabaseError
from audit.format.released.format_1 import FORMAT_1
from audit.format.schema import FORMATS, latest_format
from audit.format.tables import columns_of
from audit.read.source import Source
from compliance.report import build_report
from safecore.model import parameters
from safecore_cli.main import app
from tests.audit.incident import BUILDING, OBSERVATIONS, POLICY, record_incident, sql, tamper

FIXTURE = Path(__file__).parent / "fixtures" / "format-1.db"
RELEASED = Path(__file__).parents[3] / "shared" / "released" / "0.1.0" / "record.db"
QUESTIONS = ("timeline --all", "first-alarm", "routes", "exposure", "closures", "cut-off", "changes", "exits")
QUESTIONS += ("sensors", "provenance", "clock", "why --decision 1", "replay", "replay --policy paper")


def copy_of(original, folder):
    if not original.exists():
        pytest.skip("the released files are not here")
    for suffix in ("", ".checkpoints", ".pub"):
        shutil.copyfile(f"{original}{suffix}", folder / f"old.db{suffix}")
    return folder / "old.db"


def old_entries():
    with open_record(FIXTURE) as record:
        return list(record.entries())


def raise_the_schema(monkeypatch):
    """As a later release would: a new table, a new index and a new view."""
    present = latest_format()
    later = replace(
        present,
        number=present.number + 1,
        chained={**present.chained, "sc_weather": columns_of("#time_ms wind")},
        indexes={**present.indexes, "sc_weather_by_time": ("sc_weather", "run time_ms")},
        views={**present.views, "weather": "\nSELECT run, wind FROM sc_weather t"},
    )
    monkeypatch.setitem(FORMATS, later.number, later)


def raise_the_hash_format(monkeypatch):
    later = replace(latest_format(), number=latest_format().number + 1)
    monkeypatch.setitem(FORMATS, later.number, later)


def change_a_cost(monkeypatch):
    monkeypatch.setattr("safecore.routing.costs.MIN_STEP_COST", 50_000)
    monkeypatch.setattr(parameters, "METHOD", parameters.METHOD + 1)


CHANGES = (lambda monkeypatch: None, raise_the_schema, raise_the_hash_format, change_a_cost)
each_change = pytest.mark.parametrize("change", CHANGES, ids=("today", "schema", "hash", "cost"))


def check_every_answer(db, run):
    for question in QUESTIONS:
        arguments = ["audit", *question.split(), str(db), "--run", run]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert (question, result.exit_code, bool(result.stdout)) == (question, 0, True)


@each_change
@pytest.mark.parametrize("original", [FIXTURE, RELEASED], ids=("fixture", "released"))
def test_old_record_verifies_answers_replays_and_takes_a_new_run(tmp_path, monkeypatch, change, original):
    db, key = copy_of(original, tmp_path), tmp_path / "old.db.pub"
    change(monkeypatch)
    before = hashlib.sha256(db.read_bytes()).digest()
    old = verify(db, key=key)
    assert (old.findings, old.unchecked) == ([], [])
    check_every_answer(db, old.runs[0].run)
    for check in old.runs:
        result = replay(db, check.run)
        assert (result.ok, result.other_method.release, result.other_method.routes) == (
            True,
            "0.1.0",
            check.routes,
        )
    assert hashlib.sha256(db.read_bytes()).digest() == before

    decisions = (
        "SELECT run, id, route, links, refuge_route, unmonitored, in_the_way FROM decisions ORDER BY 1, 2"
    )
    candidates = "SELECT * FROM candidates ORDER BY run, decision, rank"
    issued, compared = sql(db, decisions), sql(db, candidates)
    added = record_incident(db)
    assert [row for row in sql(db, decisions) if row[0] != added] == issued
    assert [row for row in sql(db, candidates) if row[0] != added] == compared
    assert (verify(db).findings, replay(db, added).cycles) == ([], len(OBSERVATIONS))
    assert [check for check in verify(db, key=key).runs if check.run != added] == old.runs
    check_every_answer(db, old.runs[-1].run)


@pytest.mark.parametrize("change", CHANGES[1:], ids=("schema", "hash", "cost"))
def test_released_record_is_still_reported_as_whole(tmp_path, monkeypatch, change):
    db = copy_of(RELEASED, tmp_path)
    change(monkeypatch)
    report = build_report(db, "4", key=tmp_path / "old.db.pub")
    statuses = {answer.question: answer.status for answer in report.answers}
    assert statuses["Is the record whole and unaltered?"] == "pass"
    assert "fail" not in statuses.values()


@each_change
def test_todays_record_survives_the_next_release(incident, monkeypatch, change):
    (first,) = list_runs(incident)
    change(monkeypatch)
    for _ in ("as it is", "after a new run"):
        result = replay(incident, first.run)
        assert (verify(incident).findings, result.difference) == ([], None)
        assert result.cycles == (0 if change is change_a_cost else len(OBSERVATIONS))
        with open_record(incident, first.run) as record:
            assert why(record, "ann", 12).decision.instruction.startswith("Leave by")
        record_incident(incident)


def test_changed_cost_shows_in_a_replay_unless_the_method_was_raised(file, monkeypatch):
    record_incident(file)
    monkeypatch.setattr("safecore.routing.costs.MIN_STEP_COST", 50_000)
    assert not replay(file).ok


def test_replay_of_an_earlier_method_still_finds_a_route_into_a_hazard(db):
    entries, previous = [], "0" * 64
    for entry in old_entries():
        rows = dict(entry.rows)
        if entry.cycle == 2:
            del rows["sc_decisions"]  # Everyone's route through the hall is left standing.
        entries.append(replace(entry, rows=rows, previous=previous).sealed())
        previous = entries[-1].hash
    with Store(db) as store:
        store.append(entries)
    assert "leads into hall" in replay(db).difference.subject


def test_edited_method_does_not_pass_for_an_earlier_release(incident):
    tamper(incident, "UPDATE sc_runs SET method = 1")
    assert not replay(incident).ok


def test_what_if_on_an_earlier_method_cites_no_decision_of_the_record(tmp_path):
    arguments = ["audit", "replay", str(copy_of(RELEASED, tmp_path)), "--policy", "paper"]
    said = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    assert ("The recorded inputs gave" in said, "Decision " in said) == (True, False)


def test_frozen_format_1_makes_what_its_release_made(file):
    Store(file, record_format=FORMAT_1).close()

    def schema(path):
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as connection:
            found = connection.execute("SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'")
            return {name: "".join(text.split()) for name, text in found}

    assert schema(file) == schema(FIXTURE)


def test_format_2_only_adds_to_format_1():
    for table, columns in FORMAT_1.chained.items():
        present = latest_format().chained[table]
        assert present[: len(columns)] == columns
        assert all(column.nullable for column in present[len(columns) :])


def test_upgrade_keeps_each_views_columns_and_a_users_own_view(db):
    with Store(db, record_format=FORMAT_1) as store:
        store.append(old_entries())
    sql(db, "CREATE VIEW mine AS SELECT occupant, route FROM decisions")
    before = {view: sql(db, f"SELECT * FROM {view}") for view in (*FORMAT_1.views, "mine")}
    with open_record(db) as record:
        assert (record.detections(), why(record, "bob", 20).decision.shelter) == ([], True)
    assert verify(db).ok
    Store(db).close()
    for view, rows in before.items():
        kept = [row[: len(rows[0])] for row in sql(db, f"SELECT * FROM {view}")]
        assert sorted(kept, key=repr) == sorted(rows, key=repr)
    assert verify(db).ok


def test_value_put_in_a_column_that_an_old_run_lacked_is_a_finding(db):
    with Store(db) as store:
        store.append(old_entries())
    tamper(db, "UPDATE sc_decisions SET shelter = 0 WHERE cycle = 2")
    assert [finding.cycle for finding in verify(db).findings] == [2]


def test_spooled_lines_of_format_1_are_stored_but_never_run_again(db):
    lines = [entry.to_bytes().replace(b',"format":1}', b"}") for entry in old_entries()]
    assert not any(line.endswith(b'"format":1}') for line in lines)
    entries = list(map(Entry.from_bytes, lines))
    with Store(db) as store:
        store.append(entries)
    assert verify(db).runs[0].hash == entries[-1].hash
    with pytest.raises(EarlierRunError, match="another release"):
        Journal.restore(entries)


def test_export_of_an_old_run_is_in_the_format_that_its_release_opens(tmp_path):
    db = copy_of(FIXTURE, tmp_path)
    (old,) = list_runs(db)
    record_incident(db)
    export(db, tmp_path / "copy.db", old.run)
    with Source(tmp_path / "copy.db") as source:
        assert source.format is FORMAT_1
    assert verify(tmp_path / "copy.db").ok


_TRY_TO_WRITE = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"


@pytest.mark.parametrize("journal_mode", ["DELETE", "WAL"])
def test_opening_a_reader_leaves_a_writers_lock_in_place(file, journal_mode):
    record_incident(file)
    with closing(sqlite3.connect(file, isolation_level=None)) as writer:
        writer.execute(f"PRAGMA journal_mode = {journal_mode}")
        writer.execute("BEGIN IMMEDIATE")
        assert verify(file).ok
        other = subprocess.run([sys.executable, "-c", _TRY_TO_WRITE, file], capture_output=True, text=True)
    assert "database is locked" in other.stderr


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_server_database_that_is_not_utf_8_is_refused_before_anything_is_made(postgres_server, encoding):
    with postgres_server.database(f"ENCODING {encoding} TEMPLATE template0") as url:
        with pytest.raises(UnfitDatabaseError, match=f"{encoding}.*--encoding UTF8"):
            Recorder(url, BUILDING, POLICY)
        assert sql(url, "SELECT to_regclass('sc_cycles')") == [(None,)]
