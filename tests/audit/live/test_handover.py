"""No change of name, plan, map, policy or release makes the service forget a hazard or a person."""

import shutil
import sqlite3
import tarfile
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import audit
from audit.live import resume, service
from audit.live.settings import Settings
from buildings import load_building, load_occupants
from buildings.logs.sensor_map import read_map
from safecore import DEFAULT_POLICY, OUTDOORS, Link, Occupant, Position, Sensor, Space
from safecore.sample import FIVE_ROOMS
from tests.audit.live.staging import action, mapped, of_kind, query, smoke
from tests.audit.live.test_outages import lock, recover

OTHER_POLICY = replace(DEFAULT_POLICY, hold_ms=1_000)
REVISED = replace(FIVE_ROOMS, name="Revision B")


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(resume, "_WAIT_S", 0.05)


def renamed(names, building=FIVE_ROOMS):
    def new(name):
        return names.get(name, name)

    spaces = tuple(replace(space, id=new(space.id)) for space in building.spaces)
    links = tuple(
        replace(k, id=new(k.id), source=new(k.source), target=new(k.target)) for k in building.links
    )
    return replace(building, spaces=spaces, links=links)


def zone(place):
    return mapped(Sensor("Z", "fire_alarm", (place,)))


def burn(live):
    live.send({"occupant": "V", "space": "hall", "step_free": True}, {"sensor": "Z", "value": 1})
    live.close()


def people(live):
    return {name: position.space for name, position in live.service.state.positions.items()}


def status(live):
    return of_kind(live.events, "status")[-1]


GONE = renamed({"hall": "lobby", "front": "x1", "office-door": "x2", "lounge-door": "x3"})
CHANGES = {
    "policy": (FIVE_ROOMS, zone("hall"), "hall"),
    "map emptied": (FIVE_ROOMS, {}, "hall"),
    "name": (REVISED, zone("hall"), "hall"),
    "name and space": (renamed({"hall": "lobby"}, REVISED), zone("lobby"), "lobby"),
    "known by its doors": (renamed({"hall": "lobby"}), {}, "lobby"),
    "known by its sensor": (GONE, zone("lobby"), "lobby"),
    "known by its spelling": (renamed({"lobby": "Hall"}, GONE), {}, "Hall"),
}


@pytest.mark.parametrize(("building", "sensor_map", "hall"), CHANGES.values(), ids=CHANGES)
def test_fire_and_people_outlive_a_change(stage, building, sensor_map, hall):
    burn(stage(sensor_map=zone("hall")))
    for policy in (OTHER_POLICY, DEFAULT_POLICY):  # And a second change.
        live = stage(building, sensor_map=sensor_map, policy=policy)
        assert live.events[0]["event"] == "resumed"
        assert (live.hazards, people(live)) == ({hall}, {"P1": "office", "V": hall})
        assert live.service.state.conditions.fire == ({hall} if sensor_map else set())
        assert live.service.state.positions["V"].occupant.step_free
        assert [e["exit"] for e in of_kind(live.events, "route") if e["occupant"] == "P1"] == ["back"]
        assert (status(live)["standby"], status(live)["carried"]) == (
            False,
            [{"space": hall, "kind": "fire"}],
        )
        live.close()
    assert audit.verify(live.db).ok
    assert audit.replay(live.db).ok


def test_ids_that_were_swapped_close_both(stage):
    burn(stage(sensor_map=zone("hall")))
    live = stage(renamed({"hall": "store", "store": "hall"}), sensor_map=zone("store"))
    assert live.hazards == {"hall", "store"}


def test_space_that_was_divided_closes_each_half(stage):
    burn(stage(sensor_map=zone("hall")))
    links = tuple(replace(k, source="porch") if k.id == "front" else k for k in FIVE_ROOMS.links)
    spaces = (*FIVE_ROOMS.spaces, Space("porch"))
    live = stage(replace(FIVE_ROOMS, spaces=spaces, links=(*links, Link("inner", "hall", "porch"))))
    assert live.hazards == {"hall", "porch"}


def test_renamed_link_stays_closed(stage):
    first = stage()
    first.send(action("close", "front"))
    first.close()
    live = stage(renamed({"front": "main"}))
    assert (live.hazards, status(live)["standby"]) == ({"main"}, True)


def test_what_cannot_be_placed_is_said_until_it_is_dealt_with(stage):
    burn(stage(sensor_map=zone("hall")))
    lost = [{"space": "hall", "kind": "fire"}, {"occupant": "V", "space": "hall", "step_free": True}]
    for policy in (DEFAULT_POLICY, DEFAULT_POLICY, OTHER_POLICY):
        live = stage(GONE, policy=policy)
        assert (status(live)["unplaced"], status(live)["standby"]) == (lost, False)
        assert [fault[:15] for fault in status(live)["faults"]] == ["UNPLACED HAZARD", "UNPLACED PEOPLE"]
        assert live.told[:2] == status(live)["faults"]
        assert [note.detail for note in live.notes() if note.kind == "unplaced"][-2:] == live.told[:2]
        live.close()
    live = stage(GONE, policy=OTHER_POLICY)
    live.send({"occupant": "V", "space": "lobby"}, action("close", "lobby"), action("reopen", "hall"))
    assert (status(live)["unplaced"], of_kind(live.events, "action")[-1]["refusal"]) == ([], None)
    live.close()
    assert status(stage(GONE, policy=OTHER_POLICY))["faults"] == []


def test_hazard_is_placed_again_when_the_plan_is_put_back(stage):
    burn(stage(sensor_map=zone("hall")))
    stage(GONE).close()
    live = stage()
    assert (live.hazards, people(live)["V"], status(live)["unplaced"]) == ({"hall"}, "hall", [])


def test_name_that_is_changed_back_keeps_what_happened_under_the_other(stage):
    stage().close()
    burn(stage(REVISED, sensor_map=zone("hall")))
    assert stage().hazards == {"hall"}


def test_renamed_while_the_database_is_down_loses_no_hazard_and_no_cycle(stage):
    first = stage(sensor_map=zone("hall"))
    with closing(lock(first.db)):
        burn(first)
        live = stage(REVISED)
        assert (live.hazards, people(live)["V"]) == ({"hall"}, "hall")
    recover(live)
    assert query(live.db, "SELECT kind FROM hazards ORDER BY kind") == [("closed",), ("fire",)]


def test_twin_building_on_one_record_keeps_its_own_state(stage):
    first = stage(sensor_map=zone("hall"))
    first.send({"sensor": "Z", "value": 1})
    twin = stage(REVISED)
    first.close()
    twin.close()
    assert (twin.hazards, stage(REVISED).hazards) == (set(), set())


def test_occupants_file_does_not_undo_what_was_seen(stage):
    listed = tuple(Position(Occupant(name), "office") for name in ("P1", "P2", "P3"))
    settings = {"positions": listed, "sources": {"occupants": "people.csv"}}
    first = stage(**settings)
    first.cycle({"occupant": "P1", "space": "store"}, {"occupant": "P2", "space": OUTDOORS})
    first.close()
    assert people(stage(policy=OTHER_POLICY, **settings)) == {"P1": "store", "P3": "office"}


def test_alarm_with_no_hazard_and_a_lapsed_isolation_are_not_lost_in_silence(stage):
    first = stage()
    first.send(smoke("hall", 0), action("isolate", "hall/smoke"), action("start"))
    first.close()
    live = stage(policy=OTHER_POLICY)
    assert not live.service.state.standby
    assert "these sensors are no longer isolated: 'hall/smoke'" in live.told


@pytest.mark.parametrize("change", [{}, {"policy": OTHER_POLICY}, {"new_run": True}])
def test_outage_is_recorded_with_its_true_length(stage, monkeypatch, change):
    class Later(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.fromisoformat(origin) + timedelta(seconds=65)

    first = stage()
    first.cycle()
    first.cycle()
    first.close()
    origin, stopped_s = audit.list_runs(first.db)[0].origin, first.service.state.time_ms / 1000
    monkeypatch.setattr(service, "datetime", Later)
    live = stage(**change)
    (note,) = (note for note in live.notes() if note.kind == "outage")
    assert note.until_s - note.time_s == pytest.approx(65 - stopped_s, abs=0.002)
    assert f"was down for {round(65 - stopped_s, 1):g} s" in note.detail
    assert live.events[0]["down_s"] == pytest.approx(65 - stopped_s, abs=0.002)


@pytest.mark.parametrize("left", ["both", "database", "spool", "spool, with the database locked"])
def test_upgrade_from_0_1_0_during_a_fire(stage, tmp_path, left):
    """That release was stopped and started, and then killed with its last cycle only in the spool."""
    with tarfile.open(Path(__file__).parent / "fixtures" / "live-0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    old, db = tmp_path / "old", tmp_path / "live.db"
    building = load_building(old / "rooms.json")
    if left != "spool":
        shutil.copy(old / "record.db", db)
    if left != "database":
        shutil.copytree(old / "spool", Settings(building, db, spool=tmp_path / "spool").spool_folder())
    with closing(lock(db) if "locked" in left else sqlite3.connect(":memory:")):
        live = stage(
            building,
            sensor_map=read_map(old / "map.csv", building),
            positions=load_occupants(old / "people.csv", building),
            sources={"occupants": audit.describe_file(old / "people.csv")},
        )
    spooled = left != "database"
    assert live.hazards == {"lounge", "hall"} | ({"store"} if spooled else set())
    assert (live.service.state.conditions.fire, live.service.state.standby) == ({"lounge"}, False)
    assert people(live) == {"P1": "office", "P2": "kitchen", "V1": "store"} | (
        {"V2": "office"} if spooled else {}
    )
    assert live.service.state.positions["P2"].occupant.step_free
    assert {event["exit"] for event in of_kind(live.events, "route")} == {"back"}
    recover(live)
    live.close()
    stored = query(db, "SELECT COUNT(*) FROM actions WHERE reason = 'gas bottles'")
    assert stored == [(int(spooled and left != "spool"),)]
    assert audit.verify(db).ok
