import json
import random
import resource
import sqlite3
import time
import urllib.request
from pathlib import Path

import pytest

import audit
from audit.live import limits
from buildings import save_building
from safecore.sample import FIVE_ROOMS
from safecore_cli.transports.stdio import encode, lines_of
from tests.audit.live.staging import action, of_kind, query, smoke
from tests.audit.postgres import PASSWORD, postgres_server, postgres_url  # noqa: F401
from tests.safecore_cli.serving import start  # noqa: F401

# ruff: noqa: F811


@pytest.mark.slow
def test_one_piped_line_with_no_options_gives_the_hazard_and_routes(safecore, tmp_path):
    save_building(FIVE_ROOMS, tmp_path / "rooms.json")
    done = safecore("live", "rooms.json", input=json.dumps(smoke("hall", 0.3, time_s=17)))
    assert (done.returncode, done.stderr) == (0, "")
    events = [json.loads(line) for line in done.stdout.splitlines()]
    (hazard,) = of_kind(events, "hazard")
    after = of_kind(events[events.index(hazard) :], "route", "no_route")
    exits = {event["occupant"]: event.get("exit") for event in after}
    assert exits == {"hall": "front", "office": "back", "kitchen": "back", "store": "back", "lounge": None}
    assert not any("hall" in event.get("route", ()) for event in after)
    assert [event["occupant"] for event in of_kind(events, "rescue")] == ["lounge"]
    recorded = query(tmp_path / "safecore.db", "SELECT id FROM decisions ORDER BY id")
    assert recorded == [(event["id"],) for event in of_kind(events, "route", "no_route")]


def test_cycles_go_on_in_silence_and_a_signal_ends_the_run_in_order(start):
    live = start()
    live.send(smoke("hall", 0.3), smoke("kitchen", 0.3), action("close", "store"))
    assert live.until("rescue")["occupant"] == "P1"
    live.process.terminate()
    assert live.until("status", state="stopped")["record"] == "recorded"
    assert live.ended() == (0, "")
    assert audit.list_runs(live.db)[0].finished


@pytest.mark.slow
def test_kill_at_any_moment_forgets_no_published_hazard(start):
    rng, known = random.Random(9), set()
    for space in ("hall", "store", "lounge", None):
        live = start()
        live.until("route")
        assert {event["space"] for event in of_kind(live.events, "hazard")} == known
        if space:
            live.send(smoke(space, 0.3))
            known.add(live.until("hazard", space=space)["space"])
            live.send(*[smoke("office", 0)] * 3_000)
            time.sleep(rng.uniform(0, 0.05))
            live.kill()
    assert live.ended()[0] == 0
    assert len(audit.list_runs(live.db)) == 1
    assert audit.verify(live.db).ok
    assert audit.replay(live.db).ok


@pytest.mark.slow
def test_spool_outlives_a_kill_while_the_database_is_locked(start):
    live = start()
    live.until("status")
    lock = sqlite3.connect(live.db, isolation_level=None, timeout=30)
    lock.execute("BEGIN EXCLUSIVE")
    live.send(smoke("hall", 0.3))
    assert live.until("route", exit="back")["spooled"]
    live.kill()

    live = start()
    assert live.until("resumed")["hazards"] == [{"space": "hall", "kind": "smoke"}]
    live.send(smoke("kitchen", 0.3))
    assert live.until("no_route")["spooled"]
    lock.close()
    live.until("status", record="recorded")
    status, errors = live.ended()
    assert status == 0
    assert "locked" in errors
    assert query(live.db, "SELECT id, exit FROM decisions") == [(1, "front"), (2, "back"), (3, None)]
    assert audit.verify(live.db).ok


@pytest.mark.slow
def test_postgresql_that_stops_gets_every_cycle_when_it_is_back(start, postgres_server, postgres_url):
    first = start("--db", postgres_url)
    first.until("status", record="recorded")
    postgres_server.stop()
    first.send(smoke("hall", 0.3))
    assert first.until("route", exit="back")["spooled"]
    first.kill()
    live = start("--db", postgres_url)
    live.until("hazard", space="hall")
    assert live.until("route", exit="back")["spooled"]
    postgres_server.start()
    live.until("status", record="recorded")
    assert PASSWORD not in json.dumps([first.ended(), first.events, live.ended(), live.events])
    with audit.open_record(postgres_url) as record:
        assert [decision.exit for decision in record.decisions()] == ["front", "back"]
        assert not any(PASSWORD in note.detail for note in record.notes())
    assert audit.verify(postgres_url).ok


@pytest.mark.slow
def test_guidance_goes_on_when_no_file_can_be_written(start):
    live = start()
    live.until("status")
    usual = resource.prlimit(live.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(live.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    live.send(smoke("hall", 0.3))
    assert live.until("route", exit="back")["unrecorded"]
    resource.prlimit(live.process.pid, resource.RLIMIT_FSIZE, usual)
    live.until("status", record="recorded")
    assert live.ended()[0] == 0
    assert query(live.db, "SELECT COUNT(*) FROM notes WHERE kind = 'gap'") == [(1,)]
    assert query(live.db, "SELECT exit FROM decisions") == [("front",), ("back",)]
    assert audit.verify(live.db).ok


@pytest.mark.slow
def test_flood_and_endless_line_stay_within_bounded_memory(start):
    def peak_mb():
        return int(Path(f"/proc/{live.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000

    live = start()
    live.until("status")
    before = peak_mb()
    calm = [json.dumps(smoke("office", 0)).encode(), b"noise"] * 10_000
    live.send(b"x" * 100_000_000, *calm, smoke("hall", 0.3), smoke("hall", 0), *calm, smoke("store", 0.3))
    live.until("hazard", space="hall")
    live.until("hazard", space="store")
    assert peak_mb() - before < 40
    live.ended()
    counts = dict(query(live.db, "SELECT kind, SUM(count) FROM notes WHERE kind != 'service' GROUP BY kind"))
    assert counts == {"oversized": 1, "malformed": 20_000}
    assert query(live.db, "SELECT COUNT(*) FROM readings") == [(20_003,)]


@pytest.mark.slow
def test_control_room_follows_the_service_and_events_have_words(start):
    live = start("--serve", "0")
    url = live.process.stderr.readline().decode().split()[-1]
    live.send(smoke("hall", 0.3))
    assert "back" in live.until("route", exit="back")["instruction"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while True:
        status = live.until("status")
        with opener.open(f"{url.rstrip('/')}/state.json", timeout=60) as answer:
            if json.load(answer).get("standby") is False:
                break
        assert status["time_s"] < 60
    assert live.ended() == (0, "")


def test_reader_that_leaves_ends_the_run_in_order_and_with_an_error(start):
    live = start(read=False)
    live.process.stdout.readline()
    live.process.stdout.close()
    assert live.process.wait(60) == 2
    assert b"its reader has gone, so guidance has stopped" in live.process.stderr.read()
    assert audit.list_runs(live.db)[0].finished


def test_lines_split_across_reads_or_ended_as_on_windows_are_whole():
    chunks = iter([b"one\r\ntw", b"o\n" + b"x" * 65_000, b"x" * 65_000, b"x" * 65_000, b"x\nlast", b""])
    one, two, long, last = (line for lines in lines_of(lambda size: next(chunks)) for line in lines)
    assert (one, two, last) == (b"one", b"two", b"last")
    assert limits.MESSAGE_BYTES < len(long) < 2 * limits.MESSAGE_BYTES


def test_names_cannot_send_control_characters_to_a_terminal():
    event = {"space": "Büro \x1b[2J\x9b\u202e"}
    assert encode(event).isascii()
    assert json.loads(encode(event)) == event
