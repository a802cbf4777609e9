import errno
import sqlite3
import threading
import time

import pytest

import audit
from audit import Store
from audit.live import keeper, limits, spool
from tests.audit.live.staging import of_kind, query, smoke


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(keeper, "_RETRY_S", 0.05)


def lock(db):
    connection = sqlite3.connect(db, isolation_level=None)
    connection.execute("BEGIN EXCLUSIVE")
    return connection


def fill_disk(patch):
    def full(segment, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    patch.setattr(spool, "_extend", full)


def recover(live):
    for _ in range(200):
        if of_kind(live.cycle(), "status")[-1]["record"] == "recorded":
            live.cycle()
            return
        time.sleep(0.05)
    raise AssertionError("the record never caught up")


def test_hung_database_holds_up_one_cycle_and_loses_none(stage, monkeypatch):
    live, awake, append = stage(), threading.Event(), Store.append
    monkeypatch.setattr(keeper, "COMMIT_WAIT_S", 0.1)
    monkeypatch.setattr(Store, "append", lambda store, entries: awake.wait() and append(store, entries))
    assert all(event["spooled"] for event in of_kind(live.send(smoke("hall", 0.3)), "hazard", "route"))
    monkeypatch.setattr(keeper, "COMMIT_WAIT_S", 1_000)
    assert of_kind(live.send(smoke("kitchen", 0.3)), "no_route")[0]["spooled"]
    awake.set()
    recover(live)
    assert query(live.db, "SELECT id, event FROM decisions") == [(1, "route"), (2, "route"), (3, "no_route")]


def test_service_that_was_suspended_records_for_how_long(stage):
    live = stage()

    def suspended():
        live.now_s += 55
        live.service.stop("it was told to stop")

    live.service.tick, live.now_s = suspended, 5
    live.service.run()
    live.close()
    assert [round(n.until_s - n.time_s) for n in live.notes() if n.kind == "outage"] == [55]


def test_full_spool_alone_loses_nothing_and_is_whole_again_afterwards(stage, monkeypatch):
    live = stage()
    with monkeypatch.context() as patch:
        fill_disk(patch)
        assert of_kind(live.send(smoke("hall", 0.3)), "route")[0].keys().isdisjoint({"spooled", "unrecorded"})
    live.cycle()
    (segment,) = live.settings.spool_folder().glob("*.jsonl")
    assert audit.Journal.restore(spool.Segment(segment).entries()).state.conditions.smoke == {"hall"}
    assert "No space left" in live.told[0]


@pytest.mark.parametrize(("held_rows", "decisions"), [(limits.HELD_ROWS, [1, 2, 3]), (1, [1, 2])])
def test_guidance_goes_on_unrecorded_and_the_gap_is_noted(stage, monkeypatch, held_rows, decisions):
    monkeypatch.setattr(limits, "HELD_ROWS", held_rows)
    live = stage()
    locked = lock(live.db)
    with monkeypatch.context() as patch:
        fill_disk(patch)
        events = live.send(smoke("hall", 0.3)) + live.send(smoke("kitchen", 0.3))
        assert [event["unrecorded"] for event in of_kind(events, "route", "no_route")] == [True, True]
        assert of_kind(live.cycle(), "status")[-1]["record"] == "unrecorded"
    locked.close()
    recover(live)
    restated = []
    live.service.restate(restated.extend)
    assert of_kind(restated, "no_route")[0].get("unrecorded", False) == (3 not in decisions)
    live.close()
    assert [number for (number,) in query(live.db, "SELECT id FROM decisions")] == decisions
    assert query(live.db, "SELECT space FROM hazards") == [("hall",), ("kitchen",)]
    assert sum(note.count for note in live.notes() if note.kind == "gap") == 3
    assert audit.verify(live.db).ok
    assert stage().hazards == {"hall", "kitchen"}


def test_backlog_of_an_old_run_is_stored_before_the_new_run(stage, monkeypatch):
    monkeypatch.setattr("audit.live.resume._WAIT_S", 0.05)
    first = stage()
    locked = lock(first.db)
    first.send(smoke("hall", 0.3))
    first.close()
    assert "the next start will store them" in first.told[-1]
    live = stage(new_run=True)
    assert live.hazards == {"hall"}
    locked.close()
    recover(live)
    assert query(live.db, "SELECT kind FROM hazards ORDER BY kind") == [("closed",), ("smoke",)]
    assert audit.verify(live.db).ok
