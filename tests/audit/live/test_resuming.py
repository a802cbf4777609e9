import shutil
from dataclasses import replace

import pytest

import audit
from audit import Recorder, RecordError, list_runs
from safecore import DEFAULT_POLICY, OUTDOORS, Building, Link, Observation, Reading, Sensor, Space
from safecore.sample import FIVE_ROOMS
from tests.audit.live.staging import AT_ONCE, action, blocked, of_kind, query, smoke
from tests.test_manual import run_blocks


def burnt(stage, **settings):
    live = stage(**settings)
    live.send(smoke("hall", 0.3, time_s=100), blocked("store", 1, time_s=100))
    live.close()
    return live


@pytest.mark.parametrize("spool_is_lost", [False, True])
def test_restart_tells_every_hazard_before_any_route(stage, tmp_path, spool_is_lost):
    first = burnt(stage)
    if spool_is_lost:
        shutil.rmtree(tmp_path / "spool")
    live = stage()
    told = of_kind(live.events, "resumed", "hazard", "route")
    assert [event["event"] for event in told] == ["resumed", "hazard", "hazard", "route"]
    assert live.events[0]["hazards"] == [
        {"space": "hall", "kind": "smoke"},
        {"space": "store", "kind": "blocked"},
    ]
    assert (told[3]["exit"], len(of_kind(live.events, "sign"))) == ("back", 5)
    assert live.service.run_id == first.service.run_id
    live.close()
    assert audit.verify(live.db).ok
    assert audit.replay(live.db).ok


def test_library_example_in_the_manual_resumes(tmp_path):
    assert run_blocks("docs/live.md", "python", tmp_path) == "['hall']\n"


def test_late_reading_does_not_pass_as_fresh_after_a_restart(stage):
    burnt(stage, **AT_ONCE)
    live = stage(**AT_ONCE)
    live.cycle(blocked("store", 0, time_s=90))
    assert "store" in live.hazards
    live.cycle(blocked("store", 0, time_s=110))
    assert "store" not in live.hazards


def test_drill_simulation_and_other_building_are_never_resumed(stage, tmp_path):
    burnt(stage, drill=True)
    spaces = (Space("hall"), Space("store"), Space("yard"), Space("shed"), Space("loft"))
    links = tuple(Link(f"{space.id} exit", space.id, OUTDOORS) for space in spaces)
    burnt(stage, building=Building("Next door", spaces, links), positions=None)
    with Recorder(tmp_path / "live.db", FIVE_ROOMS, kind="simulated") as recorder:
        recorder.step(Observation(0, (Reading(0, Sensor("S", "smoke", ("hall",)), 900_000),)))
    live = stage()
    assert (live.hazards, of_kind(live.events, "resumed")) == (set(), [])
    assert "'Next door' had fire or smoke" in live.told[0]


def test_drill_neither_inherits_nor_hides_the_real_run(stage):
    burnt(stage)
    drill = stage(drill=True)
    drill.close()
    assert (drill.hazards, stage().hazards) == (set(), {"hall", "store"})


@pytest.mark.parametrize("change", [{"policy": replace(DEFAULT_POLICY, hold_ms=1_000)}, {"new_run": True}])
def test_new_run_keeps_the_last_one_s_hazards_closed(stage, change):
    first = burnt(stage)
    live = stage(**change)
    assert live.service.state.conditions.closed == {"hall", "store"}
    assert [(e["exit"], e["standby"]) for e in of_kind(live.events, "route")] == [("back", False)]
    assert list_runs(live.db)[-1].sources["follows"] == first.service.run_id
    live.send(action("reopen", "hall"))
    assert live.hazards == {"store"}


def test_second_service_for_one_building_and_record_is_refused(stage):
    stage()
    with pytest.raises(RecordError, match="another `safecore live`"):
        stage()


def test_mistyped_database_is_an_error_at_the_first_start(stage, tmp_path):
    with pytest.raises(RecordError, match="does not exist"):
        stage(db=tmp_path / "nowhere" / "live.db")


def test_database_removed_after_a_quiet_run_begins_afresh(stage):
    first = stage()
    first.close()
    first.db.unlink()
    assert stage().told == []


def test_database_removed_during_a_fire_forgets_no_hazard(stage):
    burnt(stage).db.unlink()
    assert stage().hazards == {"hall", "store"}


def test_database_put_back_from_an_old_copy_forgets_no_hazard(stage, tmp_path):
    first = stage()
    shutil.copy(first.db, tmp_path / "copy")
    first.send(smoke("hall", 0.3))
    first.close()
    shutil.copy(tmp_path / "copy", first.db)
    live = stage()
    assert live.hazards == {"hall"}
    assert of_kind(live.events, "status")[-1]["record"] == "recorded"
    assert list(live.settings.spool_folder().glob("set-aside-*/*.jsonl"))


@pytest.mark.parametrize(
    ("damage", "told"), [(lambda data: data + b'{"run":"li', False), (lambda data: data[:-9] + b"\n", True)]
)
def test_torn_or_damaged_spool_does_not_stop_a_restart(stage, damage, told):
    (segment,) = burnt(stage).settings.spool_folder().glob("*.jsonl")
    segment.write_bytes(damage(segment.read_bytes()))
    live = stage()
    assert live.service.state.conditions.smoke == {"hall"}
    assert any("the spool was moved" in news for news in live.told) == told
    assert query(live.db, "SELECT COUNT(*) FROM runs") == [(1,)]
