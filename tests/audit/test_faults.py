"""Faults in real processes. Set SAFECORE_KILLS=200 for the full number of kills."""

import itertools
import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sqlite3
import tempfile
import time
from contextlib import closing, nullcontext
from pathlib import Path

import pytest

from audit import Journal, Recorder, RecordError, Store, open_record, replay, verify, why
from tests.audit.incident import (
    BUILDING,
    OBSERVATIONS,
    POLICY,
    SMOKE,
    at,
    on_postgresql,
    read,
    record_incident,
    seen,
    sql,
)

KILLS = int(os.environ.get("SAFECORE_KILLS", "9"))
NOBODY = 65_534


def spawn(function, *arguments):
    process = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    process.start()
    return process


def exit_code(process):
    process.join(120)
    return process.exitcode


def guide(db, log, cycles=None, pause_s=0):
    """Write each decision's id to `log` as soon as it is handed out."""
    with log.open("ab", buffering=0) as file, Recorder(db, BUILDING, POLICY) as recorder:
        for number in itertools.islice(itertools.count(), cycles):
            people = (seen(f"p{n}", ("lounge", "store")[(n + number) % 2], number * 5) for n in range(10))
            outcome = recorder.step(at(number * 5, read(SMOKE, number * 5, number % 40), *people))
            file.write(json.dumps([decision.id for decision in outcome.decisions]).encode() + b"\n")
            time.sleep(pause_s)


def handed_out(log):
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return {number for line in lines for number in json.loads(line)}


def recorded(db, run=None):
    with open_record(db, run) as record:
        return {decision.id for decision in record.decisions()}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def wait_for(log):
    deadline = time.monotonic() + 60
    while not handed_out(log) and time.monotonic() < deadline:
        time.sleep(0.002)


@pytest.mark.slow
def test_kill_at_a_random_moment_loses_nothing_that_was_handed_out(db, tmp_path, request):
    rng, with_decisions = random.Random(0), 0
    server = request.getfixturevalue("postgres_server") if on_postgresql(db) else None
    for number in range(KILLS):
        log = tmp_path / f"{number}.log"
        with server.database() if server else nullcontext(tmp_path / f"{number}.db") as target:
            process = spawn(guide, target, log)
            if server or number % 3:  # The others may be killed while the file is being made.
                wait_for(log)
            time.sleep(rng.uniform(0, 0.1))
            os.kill(process.pid, signal.SIGKILL)
            assert exit_code(process) == -signal.SIGKILL
            if server or target.exists() or handed_out(log):
                result = verify(target)
                assert (result.findings, [run.finished for run in result.runs]) == ([], [False])
                assert handed_out(log) <= recorded(target)
        with_decisions += bool(handed_out(log))
    assert with_decisions >= KILLS // 2


def die_in_mid_commit(path):
    connection = sqlite3.connect(path, isolation_level=None)
    connection.execute("PRAGMA cache_size = 1")  # So that the unfinished write reaches the file.
    connection.execute("BEGIN")
    connection.executemany(
        "INSERT INTO sc_lists VALUES ('x', 1, ?, ?, NULL)", [(n, "x" * 999) for n in range(999)]
    )
    os.kill(os.getpid(), signal.SIGKILL)


def test_database_left_in_mid_commit_is_read_from_a_copy_and_can_be_added_to(file):
    record_incident(file)
    exit_code(spawn(die_in_mid_commit, file))
    before = contents(file.parent)
    assert set(before) == {"record.db", "record.db-journal"}
    result = verify(file)
    assert (result.ok, result.recovered, replay(file).ok) == (True, True, True)
    assert contents(file.parent) == before
    record_incident(file)
    assert len(verify(file).runs) == 2


def test_finished_run_is_one_file_that_reading_does_not_change(file, tmp_path):
    guide(file, Path(os.devnull), 3)
    before = contents(tmp_path)
    assert set(before) == {"record.db"}
    assert verify(file).ok
    assert replay(file).ok
    assert contents(tmp_path) == before


def test_record_switched_to_a_write_ahead_log_is_read_untouched_and_switched_back_by_a_writer(file):
    record_incident(file)
    sql(file, "PRAGMA journal_mode = WAL")
    before = contents(file.parent)
    assert verify(file).ok
    assert contents(file.parent) == before
    record_incident(file)
    assert sql(file, "PRAGMA journal_mode") == [("delete",)]


def question_without_privilege(path):
    if os.geteuid() == 0:
        os.setuid(NOBODY)
    os.environ["SAFECORE_HOME"] = str(path.parent)
    with pytest.raises(RecordError, match="read-only"):
        Recorder(path, BUILDING, sign=False)
    with open_record(path) as record:
        assert why(record, "ann").decision.exit == "back"
    assert verify(path).ok


def test_record_in_a_read_only_folder_can_be_read_and_says_why_it_cannot_be_written(file):
    record_incident(file)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(shutil.copy(file, folder))
        path.chmod(0o444)
        path.parent.chmod(0o555)
        assert exit_code(spawn(question_without_privilege, path)) == 0


def guide_until_full(db, log):
    resource.setrlimit(resource.RLIMIT_FSIZE, (450_000, 450_000))
    with pytest.raises(RecordError, match="full"):
        guide(db, log)


def test_file_that_cannot_grow_stops_the_run_and_keeps_what_was_handed_out(file, tmp_path):
    assert exit_code(spawn(guide_until_full, file, tmp_path / "log")) == 0
    assert set() < handed_out(tmp_path / "log") == recorded(file)
    result = verify(file)
    assert (result.findings, result.runs[0].finished) == ([], False)


def test_full_disk_is_named_and_no_outcome_is_handed_out(file):
    with Recorder(file, BUILDING) as recorder:
        recorder._store._database.execute("PRAGMA max_page_count = 1")
        with pytest.raises(RecordError, match="the disk is full"):
            recorder.step(at(0, *(seen(f"p{n}", "office", 0) for n in range(500))))
    assert verify(file).ok
    assert not recorded(file)


def test_two_writers_that_start_together_both_keep_everything(db, tmp_path):
    logs = [tmp_path / "a.log", tmp_path / "b.log"]
    assert [exit_code(process) for process in [spawn(guide, db, log, 30) for log in logs]] == [0, 0]
    result = verify(db)
    assert (result.findings, result.unchecked) == ([], [])
    assert [recorded(db, run.run) for run in result.runs] == [handed_out(log) for log in logs]


def test_reader_during_a_write_sees_whole_cycles_and_raises_no_alarm(db, tmp_path):
    process = spawn(guide, db, tmp_path / "log", None, 0.02)
    try:
        wait_for(tmp_path / "log")
        for _ in range(3):
            given = handed_out(tmp_path / "log")
            assert verify(db).findings == []
            assert given <= recorded(db)
        assert process.is_alive()
    finally:
        process.kill()
        process.join()


def test_lock_held_too_long_is_named(file):
    record_incident(file)
    with closing(sqlite3.connect(file, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(RecordError, match="locked"):
            Store(file, timeout_s=0.05)


def test_server_that_goes_down_stops_the_run_and_keeps_what_was_handed_out(postgres_server, postgres_url):
    with Recorder(postgres_url, BUILDING, POLICY) as recorder:
        given = {decision.id for decision in recorder.step(OBSERVATIONS[0]).decisions}
        postgres_server.stop()
        try:
            with pytest.raises(RecordError, match="cannot write the record"):
                recorder.step(OBSERVATIONS[1])
        finally:
            postgres_server.start()
    assert recorded(postgres_url) == given
    assert verify(postgres_url).ok


@pytest.mark.parametrize("kept", [0, 50, 8_192, 100_000, -8_192, -3_000, -1])
def test_truncated_file_never_verifies(file, kept):
    record_incident(file)
    file.write_bytes(file.read_bytes()[:kept])
    if kept == 0:
        with pytest.raises(RecordError, match="holds no safecore record"):
            verify(file)
    else:
        assert not verify(file).ok


def test_checkpoint_folder_that_cannot_be_made_stops_the_run_before_it_starts(file, home):
    home.mkdir()
    (home / "checkpoints").touch()
    with pytest.raises(RecordError, match="signed checkpoint"):
        Recorder(file, BUILDING)
    assert not file.exists()


def test_restored_run_goes_on_exactly_as_if_it_had_not_stopped(db):
    unbroken, journal = Journal(BUILDING, POLICY), Journal(BUILDING, POLICY)
    with Store(db) as store:
        store.append([journal.opening])
        for number, observation in enumerate(OBSERVATIONS):
            outcome, entry = journal.step(observation)
            assert outcome == unbroken.step(observation)[0]
            store.append([entry, journal.note(snapshot=number == 3)])
            with open_record(db) as record:
                entries = record.restore_point()
            assert len(entries) == (3 + 2 * number if number < 3 else 2 + 2 * (number - 3))
            journal = Journal.restore(entries)
    assert journal.digest == unbroken.digest
    assert replay(db).ok


def test_restoring_from_an_edited_or_incomplete_record_is_refused():
    journal = Journal(BUILDING, POLICY)
    entries = [journal.opening, *(journal.step(observation)[1] for observation in OBSERVATIONS)]
    with pytest.raises(RecordError, match="lost the cycles"):
        Journal.restore(entries[:2] + entries[3:])
    entries[2].rows.pop("sc_readings")
    with pytest.raises(RecordError, match="does not match"):
        Journal.restore(entries)


def test_hazard_set_while_nothing_could_be_recorded_reaches_the_record_with_the_gap(db):
    journal = Journal(BUILDING, POLICY)
    with Store(db) as store:
        store.append([journal.opening])
        for number, observation in enumerate(OBSERVATIONS):
            _, entry = journal.step(observation)
            if number in (1, 2, 3):
                journal.drop(entry, "the disk is full")
            else:
                store.append([entry])
    with open_record(db) as record:
        assert [(h.space, h.time_s, h.cleared_s) for h in record.hazards()] == [
            ("hall", 10, 90),
            ("store", 25, None),
        ]
        (gap,) = record.notes("gap")
        assert (gap.count, "from 10 s to 20 s: the disk is full" in gap.detail) == (3, True)
        assert "may have been issued and lost" in " ".join(why(record, "ann", 12).caveats)
    result = verify(db)
    assert (result.findings, result.runs[0].gaps) == ([], 1)
    assert (replay(db).ok, replay(db).gaps) == (True, 1)
