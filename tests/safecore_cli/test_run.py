import json
import os
import resource
import signal
import subprocess
import sys

import pytest

from audit import open_record, verify
from buildings import save_building
from safecore.sample import FIVE_ROOMS
from tests.audit.incident import BUILDING, sql
from tests.audit.postgres import PASSWORD, postgres_server, postgres_url  # noqa: F401

LOG = "time_s,space,quantity,value\n"
RUN = ("run", "annex.json", "--sensors", "log.csv")


@pytest.fixture
def annex(tmp_path):
    save_building(BUILDING, tmp_path / "annex.json")
    (tmp_path / "log.csv").write_text(f"{LOG}0,hall,smoke,0\n17,hall,smoke,0.3\n")
    return tmp_path


def events_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def nist(corpus, fire):
    folder = corpus / "fires"
    log, sensor_map = folder / f"NIST_Smoke_Alarms_{fire}.csv", folder / "nist-home-map.csv"
    return "run", folder / "nist-home-back-door.json", "--sensors", log, "--map", sensor_map


@pytest.mark.parametrize(
    ("fire", "times"),
    [
        ("SDC02", (125, 100, 65, 125, 160)),
        ("SDC05", (20, 130, 70, 140, 170)),
        ("SDC35", (190, 130, 95, 150, None)),
    ],
)
def test_measured_fire_closes_each_room_on_time_in_events_and_record(safecore, corpus, tmp_path, fire, times):
    hazards = [e for e in events_of(safecore(*nist(corpus, fire), "--json")) if e["event"] == "hazard"]
    first = {event["space"]: event["time_s"] for event in reversed(hazards)}
    assert tuple(map(first.get, ("bedroom1", "hallway", "living", "passage", "bedroom2"))) == times
    assert dict(sql(tmp_path / "safecore.db", "SELECT space, MIN(time_s) FROM hazards GROUP BY 1")) == first
    assert verify(tmp_path / "safecore.db").ok


def test_measured_fire_gives_a_timeline_and_an_explanation(safecore, corpus):
    timeline = safecore(*nist(corpus, "SDC05")).stdout
    assert "70 s  HAZARD    living closed by smoke" in timeline
    assert "NO ROUTE  bedroom3" in timeline
    assert "75 s  RESCUE" in timeline
    answer = safecore("audit", "why", "safecore.db", "--occupant", "bath", "--at", "75").stdout
    assert "bath > passage > outdoors, by exit back-door" in answer
    assert "passage, on the way, was threatened" in answer
    assert "living was closed by smoke from 70 s: SME_1 read 0.086 od/m at 67 s" in answer
    assert "threshold of 0.0782 od/m" in answer


def test_run_goes_on_past_the_last_reading_to_the_rescue_notice(safecore, annex):
    events = events_of(safecore(*RUN, "--json"))
    assert {"event": "hazard", "time_s": 20, "space": "hall", "kind": "smoke"} in events
    assert [events[-1][key] for key in ("event", "time_s", "occupancy")] == ["rescue", 25, "unknown"]


def test_people_are_planned_for_in_a_log_that_begins_before_zero(safecore, annex):
    (annex / "log.csv").write_text(f"{LOG}-60,hall,smoke,0.3\n")
    (annex / "people.csv").write_text("id,space\nann,office\n")
    events = events_of(safecore(*RUN, "--occupants", "people.csv", "--json"))
    (route,) = (event for event in events if event["event"] == "route")
    assert (route["time_s"], route["exit"]) == (-60, "back")


def test_sensors_are_not_silent_before_their_log_begins(safecore, annex):
    (annex / "log.csv").write_text(f"{LOG}5000,hall,smoke,0\n")
    (annex / "people.csv").write_text("id,space\nann,office\n")
    events = events_of(safecore(*RUN, "--occupants", "people.csv", "--json", "--all"))
    assert {event["event"] for event in events} == {"route", "sign"}


def test_bad_input_writes_nothing(safecore, annex):
    (annex / "log.csv").write_text(f"{LOG}0,hall,smoke,0\n5,hal,smoke,0.3\n")
    result = safecore(*RUN)
    assert (result.returncode, result.stdout) == (2, "")
    assert "did you mean 'hall'" in result.stderr
    assert not (annex / "safecore.db").exists()


def test_raised_threshold_is_warned_of_and_its_file_recorded(safecore, annex):
    (annex / "lax.yaml").write_text("thresholds: {smoke_on: 0.5, reason: steam}\n")
    assert "raises a threshold everywhere: steam" in safecore(*RUN, "--policy", "lax.yaml").stderr
    with open_record(annex / "safecore.db") as record:
        assert record.run.sources["policy"].startswith("lax.yaml sha256:")


def long_log(folder):
    rows = (
        f"{n * 100},hall,smoke,0.3\n{n * 100 + 5},hall,smoke,0\n{n * 100 + 70},hall,smoke,0\n"
        for n in range(3_000)
    )
    (folder / "log.csv").write_text(LOG + "".join(rows))


def printed_ids(text):
    return {json.loads(line).get("id") for line in text.split("\n")[:-1]} - {None}


def recorded_ids(folder):
    with open_record(folder / "safecore.db") as record:
        return {decision.id for decision in record.decisions()}


@pytest.mark.slow
def test_failed_write_stops_the_run_and_nothing_unrecorded_is_printed(safecore, annex):
    long_log(annex)
    result = safecore(
        *RUN, "--json", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**21,) * 2)
    )
    assert result.returncode == 2
    assert "cannot write the record safecore.db" in result.stderr
    assert printed_ids(result.stdout) == recorded_ids(annex)


@pytest.mark.slow
def test_killed_command_leaves_a_record_that_verifies_as_unfinished(safecore, annex):
    long_log(annex)
    command = [sys.executable, "-m", "safecore_cli.main", *RUN, "--json"]
    with subprocess.Popen(command, cwd=annex, stdout=subprocess.PIPE, text=True) as process:
        printed = "".join(process.stdout.readline() for _ in range(5))
        os.kill(process.pid, signal.SIGKILL)
        printed += process.stdout.read()
    assert set() < printed_ids(printed) <= recorded_ids(annex)
    result = safecore("audit", "verify", "safecore.db")
    assert result.returncode == 0
    assert "unfinished" in result.stdout


@pytest.mark.slow
def test_password_in_a_url_is_not_printed(safecore, annex, postgres_url):  # noqa: F811
    results = [safecore(*RUN, "--db", postgres_url), safecore(*RUN, "--db", postgres_url + "x")]
    assert [result.returncode for result in results] == [0, 2]
    assert "Recorded in postgresql://tester@127.0.0.1" in results[0].stdout
    assert not any(PASSWORD in result.stdout + result.stderr for result in results)


def test_every_log_is_read_and_a_panels_reset_reopens_its_space(safecore, tmp_path):
    save_building(FIVE_ROOMS, tmp_path / "rooms.json")
    files = {
        "map.csv": "sensor,space,quantity,unit\nD1,hall,smoke_alarm,\nT,kitchen,temperature,C\n",
        "panel.csv": "Date,Time,Device,Event\n14/01/2027,14:30:10,D1,Fire\n14/01/2027,14:31:00,,Reset\n",
        "heat.csv": "time,T,U\n2027-01-14T13:30:00Z,20,600\n2027-01-14T13:31:30Z,90,20\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    logs = ("--sensors", "panel.csv", "--sensors", "heat.csv", "--map", "map.csv")
    done = safecore("run", "rooms.json", *logs, "--timezone", "Europe/Berlin", "--json")
    events = [json.loads(line) for line in done.stdout.splitlines()]
    changes = [(e["time_s"], e["event"], e["space"]) for e in events if e["event"] in ("hazard", "clear")]
    assert changes == [(10, "hazard", "hall"), (60, "clear", "hall"), (90, "hazard", "kitchen")]
    assert "warning: heat.csv: not in the map, so not read: 'U' (up to 600)" in done.stderr
    with open_record(tmp_path / "safecore.db") as record:
        assert {"sensors", "sensors 2", "not read"} <= record.run.sources.keys()
        assert record.run.zone == "Europe/Berlin"
