"""Whatever is stored once and shared comes back whole."""

import json
import random
from dataclasses import replace

import pytest

from audit import Journal, Recorder, Schedule, Store, open_record, replay, verify
from audit.format import sharing
from audit.format.ddl import sqlite_guards
from benchmarks.record_size import climbing, twin_tunnel
from buildings import make_reading, make_sensor
from buildings.instructions import Words, load_words
from safecore import DEFAULT_POLICY, Observation, Reading, Threat, step
from tests.audit.incident import BUILDING, OBSERVATIONS, POLICY, SMOKE, at, read, seen, sql, tamper


def play(db, building, readings, positions):
    with Recorder(db, building) as recorder:
        return list(recorder.play(Schedule(DEFAULT_POLICY, readings, positions)))


@pytest.mark.parametrize("remembered", [200_000, 50])
@pytest.mark.parametrize("shape", [lambda: twin_tunnel(90), lambda: climbing(3, 40)], ids=("tunnel", "tower"))
def test_record_gives_back_every_decision_as_it_was_issued(db, shape, remembered, monkeypatch):
    monkeypatch.setattr(sharing, "_MOST_REMEMBERED", remembered)
    outcomes = play(db, *shape())
    monkeypatch.undo()
    decisions = [decision for outcome in outcomes for decision in outcome.decisions]
    words = [text for outcome in outcomes for text in outcome.instructions.decisions]
    fields = ("route", "links", "exit", "refuge", "shelter", "crossed")
    fields += ("warning", "unknown", "unmonitored", "threatened")
    with open_record(db) as record:
        rows = list(record.decisions())
        candidates = [(c.decision, c.links, c.cost, c.chosen) for c in record.all_candidates()]
    assert [[getattr(row, name) for name in fields] for row in rows] == [
        [getattr(decision.plan, name) for name in fields] for decision in decisions
    ]
    assert [row.instruction for row in rows] == words
    assert candidates == [
        (d.id, c.links, c.score.cost / 1000, c.links == d.plan.links)
        for d in decisions
        for c in d.plan.candidates
    ]
    assert sql(db, "SELECT MIN(tail) FROM sc_decisions")[0][0] < 0 or remembered == 50
    assert replay(db).difference is None


def test_record_grows_with_a_tunnels_length_and_not_with_its_square(tmp_path):
    stored = []
    for spaces in (100, 400):
        play(tmp_path / f"{spaces}.db", *twin_tunnel(spaces))
        ways = "SELECT SUM(LENGTH(spaces)) + (SELECT SUM(LENGTH(names)) FROM sc_lists) FROM sc_tails"
        stored.append(sql(tmp_path / f"{spaces}.db", ways)[0][0])
    assert stored[1] < 7 * stored[0]


def test_way_edited_into_a_loop_is_a_finding_and_no_query_hangs(db):
    play(db, *twin_tunnel(90))
    tamper(db, "UPDATE sc_tails SET rest = seq WHERE rest IS NOT NULL")
    assert sql(db, "SELECT COUNT(*) FROM decisions WHERE links IS NULL")[0][0] > 0
    assert (verify(db).ok, replay(db).ok) == (False, False)


@pytest.mark.parametrize("seed", range(4))
def test_lost_entries_and_restarts_leave_nothing_pointing_nowhere(file, seed):
    rng, (building, readings, positions) = random.Random(seed), twin_tunnel(60)
    journal, schedule, outcome = (
        Journal(building, DEFAULT_POLICY),
        Schedule(DEFAULT_POLICY, readings, positions),
        None,
    )
    issued = {}
    with Store(file) as store:
        store.append([journal.opening])
        while observation := schedule.after(outcome):
            outcome, entry = journal.step(observation)
            if rng.random() < 0.3:
                journal.drop(entry, "the disk is full")
                continue
            store.append([entry])
            issued |= {decision.id: decision.plan.links for decision in outcome.decisions}
            if rng.random() < 0.3:
                with open_record(file) as record:
                    journal = Journal.restore(record.restore_point())
    assert {
        n: tuple(json.loads(links)) for n, links in sql(file, "SELECT id, links FROM decisions")
    } == issued
    assert replay(file).difference is None


def test_sites_own_words_are_recorded_as_issued_and_outlast_a_restart(db):
    words = Words({**load_words().templates, "leave": "Sortez par {exit}."})
    with pytest.raises(KeyError), Recorder(db, BUILDING, POLICY, words=words) as recorder:
        signs = recorder.step(OBSERVATIONS[0]).instructions.signs
        raise KeyError
    with Recorder.resume(db) as recorder:
        said = recorder.step(at(5, seen("eve", "hall", 5))).instructions.decisions
    assert "Sortez par" in said[-1]
    assert sql(db, "SELECT instruction FROM decisions WHERE occupant = 'eve'") == [said[-1:]]
    assert sql(db, "SELECT instruction FROM signs WHERE cycle = 1 ORDER BY seq") == [(s.text,) for s in signs]
    assert (verify(db).findings, replay(db).difference) == ([], None)


def test_points_state_and_a_sensors_heartbeat_reach_the_replay(db):
    point = replace(make_sensor("hall", "smoke_alarm"), heartbeat_ms=8_000, height_mm=1_800)
    with Recorder(db, BUILDING) as recorder:
        recorder.step(at(0, Reading(0, point, 0, "pre-alarm", state="pre_alarm"), seen("ann", "office", 0)))
        recorder.step(Observation(20_000))
    assert sql(db, "SELECT state FROM readings") == [("pre_alarm",)]
    assert sql(db, "SELECT heartbeat_s, height_m FROM sensors") == [(8, 1.8)]
    assert sql(db, "SELECT time_s, health FROM sensor_health") == [(20, "silent")]
    assert sql(db, "SELECT sensor FROM threats WHERE rule = 'pre_alarm' AND active = 1")[0] == (point.id,)
    assert replay(db).cycles == 2


def test_threat_is_stored_with_both_its_readings_and_ends_when_withdrawn(db):
    journal = Journal(BUILDING, POLICY)
    rising = Threat("hall", 42_000, "rising", (read(SMOKE, 1, 2), read(SMOKE, 4, 5)))
    entries = [journal.opening]
    for now, threat in ((5, rising), (10, Threat("hall", None, "rising"))):
        state, outcome = step(journal.state, at(now))
        entries.append(journal.enter(at(now), state, replace(outcome, threats=(threat,))))
    with Store(db) as store:
        store.append(entries)
    with open_record(db) as record:
        (row,) = record.threats_at(9)
        assert record.threats_at(4) == record.threats_at(10) == []
    assert (row.until_s, row.lost_s, row.earlier_value, row.value, row.unit) == (10, 42, 2, 5, "%/m")


def test_large_commit_leaves_the_record_guarded(file):
    readings = [make_reading(SMOKE, time_ms, time_ms % 7) for time_ms in range(12_000)]
    with Recorder(file, BUILDING) as recorder:
        recorder.step(Observation(12_000, readings))
    assert sql(file, "SELECT COUNT(*), SUM(value) FROM readings") == [
        (12_000, sum(n % 7 for n in range(12_000)))
    ]
    triggers = dict(
        sql(file, "SELECT name, sql FROM sqlite_master WHERE tbl_name = 'sc_readings' AND type = 'trigger'")
    )
    assert triggers == sqlite_guards("sc_readings")
    assert verify(file).ok
