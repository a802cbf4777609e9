import json
import time

import pytest

import audit
from audit.live.feed import play
from buildings import load_building, load_log
from safecore import DEFAULT_POLICY, InputError, untracked_positions
from tests.audit.live.staging import of_kind, query


def test_log_is_sent_as_logged_with_ticks_across_its_gaps(safecore, tmp_path):
    (tmp_path / "log.csv").write_text(
        "time_s,space,quantity,value,unit\n0,1.10,smoke,2.50,%/m\n12,1.10,smoke,,%/m\n"
    )
    sensor = '"sensor":"1.10/smoke","space":"1.10","quantity":"smoke"'
    assert safecore("feed", "log.csv").stdout.splitlines() == [
        f'{{"time_s":0,{sensor},"value":2.50,"unit":"%/m"}}',
        '{"time_s":5}',
        '{"time_s":10}',
        f'{{"time_s":12,{sensor},"value":null,"unit":"%/m"}}',
    ]


def test_panel_s_codes_and_resets_keep_their_meaning(safecore, tmp_path):
    (tmp_path / "map.csv").write_text("sensor,space,quantity,values\nZ,hall,fire_alarm,bacnet\n")
    (tmp_path / "a.csv").write_text("time_s,sensor,value\n0,Z,0\n1,Z,1\n2,Z,2\n")
    (tmp_path / "b.csv").write_text("time_s,sensor,value\n3,Z,3\n4,Z,0\n5,,System reset\n")
    sent = map(json.loads, safecore("feed", "a.csv", "b.csv", "--map", "map.csv").stdout.splitlines())
    said = [message.get("action") or message["value"] for message in sent]
    assert (said[:5], said[-1]) == ([0, "pre_alarm", "alarm", 3, 0], "reset")


def test_play_keeps_the_log_s_pace(monkeypatch):
    now_s, sent = [50.0], []
    monkeypatch.setattr(time, "monotonic", lambda: now_s[0])
    monkeypatch.setattr(time, "sleep", lambda wait_s: now_s.__setitem__(0, now_s[0] + wait_s))
    play([(-4_000, []), (0, []), (10_000, [])], lambda *_: sent.append(now_s[0]), speed=2)
    assert sent == [50, 52, 57]
    with pytest.raises(InputError, match="speed"):
        play([], print, speed=-1)


@pytest.mark.slow
def test_drill_of_a_real_fire_finds_the_log_s_hazards_no_later(safecore, corpus, tmp_path):
    home, log, mapped = (
        corpus / "fires" / n for n in ("nist-home.json", "NIST_Smoke_Alarms_SDC05.csv", "nist-home-map.csv")
    )
    fed = safecore("feed", log, "--map", mapped)
    done = safecore("live", home, "--map", mapped, "--drill", input=fed.stdout)
    assert (fed.returncode, done.returncode, done.stderr) == (0, 0, "")
    events = [json.loads(line) for line in done.stdout.splitlines()]

    building = load_building(home)
    logged = load_log(log, building, mapped)
    schedule = audit.Schedule(DEFAULT_POLICY, logged.readings, untracked_positions(building), logged.sensors)
    with audit.Recorder(tmp_path / "run.db", building) as recorder:
        expected = of_kind(
            [e for outcome in recorder.play(schedule) for e in audit.events(outcome)], "hazard"
        )
    found = {(e["space"], e["kind"]): e["time_s"] for e in reversed(of_kind(events, "hazard"))}
    wanted = {(e["space"], e["kind"]): e["time_s"] for e in reversed(expected)}
    assert found.keys() == wanted.keys() != set()
    assert all(wanted[hazard] - 5 < found[hazard] <= wanted[hazard] for hazard in wanted)
    assert of_kind(events, "note") == []
    count = "SELECT COUNT(*), SUM(late) FROM readings"
    assert query(tmp_path / "safecore.db", count) == [(len(logged.readings), 0)]
    assert audit.replay(tmp_path / "safecore.db").ok
