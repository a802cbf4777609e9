from pytest import approx

import audit
from audit.live import limits
from audit.live.messages import Message
from audit.write import journal
from safecore import Occupant, Position, Sensor
from tests.audit.live.staging import AT_ONCE, PEOPLE, action, blocked, mapped, of_kind, query, smoke


def test_tripping_reading_does_not_wait_for_the_period(stage):
    live = stage()
    assert live.send(smoke("hall", 0.01, time_s=16), after_s=1) == []
    events = live.send(smoke("hall", 0.3, time_s=17), after_s=1)
    assert events[0]["event"] == "detection"
    assert events[1] == {"event": "hazard", "time_s": approx(2, abs=0.9), "space": "hall", "kind": "smoke"}
    assert [event["exit"] for event in of_kind(events, "route")] == ["back"]
    assert {(e["space"], e["link"]) for e in of_kind(events, "sign")} >= {
        ("office", "kitchen-door"),
        ("lounge", None),
    }
    assert query(live.db, "SELECT CAST(time_s AS INTEGER), gateway_time_s FROM readings") == [
        (1, 16),
        (2, 17),
    ]


def test_nothing_is_published_before_it_is_committed(stage):
    live = stage()
    seen = []
    live.service._publisher._publish = lambda events: seen.append(
        query(live.db, "SELECT id, exit FROM decisions")
    )
    live.send(smoke("hall", 0.3))
    assert seen == [[(1, "front"), (2, "back")]]


def test_quiet_stream_still_gives_rescue_notices_and_silences(stage):
    live = stage(sensor_map=mapped(Sensor("S", "smoke", ("store",), "index")))
    live.send(smoke("hall", 0.3), smoke("kitchen", 0.3), after_s=2)
    assert of_kind(live.send(after_s=4), "rescue") == []
    assert [event["time_s"] for event in of_kind(live.send(after_s=1), "rescue")] == [approx(7, abs=0.9)]
    events = [event for _ in range(20) for event in live.cycle()]
    assert {event["sensor"] for event in of_kind(events, "sensor")} == {"S", "hall/smoke", "kitchen/smoke"}
    assert live.hazards == {"hall", "kitchen"}


def test_gateway_cannot_hurry_the_hold(stage):
    live = stage()
    live.send(smoke("hall", 0.3, time_s=0), *(smoke("hall", 0, time_s=time_s) for time_s in range(5, 200, 5)))
    live.cycle()
    assert live.hazards == {"hall"}


def test_hot_reading_that_arrives_while_its_hazard_clears_is_not_left_waiting(stage):
    live = stage(**AT_ONCE)
    live.send(blocked("hall", 1))
    publish = live.service._publisher._publish

    def interrupt(events):
        live.service._publisher._publish = publish
        live.service.receive([Message(b'{"space":"hall","quantity":"blocked","value":1}')])

    live.service._publisher._publish = interrupt
    live.cycle(blocked("hall", 0))
    assert of_kind(live.send(after_s=0.01), "hazard")


def test_many_waiting_readings_start_a_cycle(stage):
    live = stage()
    live.send(*[smoke("hall", 0)] * limits.BATCH)
    assert query(live.db, "SELECT COUNT(*) FROM readings") == [(limits.BATCH,)]


def test_state_is_saved_after_a_quiet_cycle_and_not_in_one_that_trips(stage, monkeypatch):
    assert journal._SNAPSHOT_WANTED_ROWS < journal._SNAPSHOT_AFTER_ROWS
    monkeypatch.setattr(journal, "_SNAPSHOT_WANTED_ROWS", 1)
    live = stage()
    live.send(smoke("hall", 0.3))
    assert query(live.db, "SELECT COUNT(*) FROM sc_snapshots") == [(0,)]
    live.cycle()
    assert query(live.db, "SELECT COUNT(*) FROM sc_snapshots") == [(1,)]
    assert len(list(live.settings.spool_folder().glob("*.jsonl"))) == 1


def test_later_positions_in_the_occupants_file_come_at_their_time(stage):
    live = stage(positions=(*PEOPLE, Position(Occupant("P1"), "outdoors", 8_000)))
    assert of_kind(live.cycle(), "evacuated") == []
    assert of_kind(live.cycle(), "evacuated") == [{"event": "evacuated", "time_s": 10, "occupant": "P1"}]


def test_stuck_sensor_is_isolated_and_only_then_reopened(stage):
    live = stage(positions=(Position(Occupant("P1"), "lounge"),))
    stuck = {"sensor": "TC", "space": "hall", "quantity": "temperature", "value": 1260}
    live.send(stuck)
    assert "still shows fire" in of_kind(live.send(action("reopen", "hall")), "action")[0]["refusal"]
    live.send(action("isolate", "TC"), stuck)
    assert live.hazards == {"hall"}
    events = live.send(action("reopen", "Hall"), stuck)
    assert [(e["exit"], e["reopened"]) for e in of_kind(events, "route")] == [("front", ["hall"])]
    live.close()
    assert query(live.db, "SELECT kind, operator, refusal IS NULL FROM actions") == [
        ("reopen", "Warden", 0),
        ("isolate", "Warden", 1),
        ("reopen", "Warden", 1),
    ]
    assert audit.replay(live.db).ok


def test_actions_sent_together_are_taken_in_order(stage):
    live = stage()
    live.send(action("close", "front"), action("reopen", "front"), action("close", "back"), action("start"))
    assert (live.hazards, live.service.state.standby) == ({"back"}, False)


def test_stale_or_unauthorised_action_opens_nothing(stage):
    live = stage()
    live.send(action("close", "front", time_s=100))
    live.send(action("reopen", "front", time_s=50), action("close", "back", time_s=1))
    live.send(action("reopen", "front"), retained=True)
    live.cycle(action("reopen", "front"), no_actions="not this way")
    assert live.hazards == {"front", "back"}
    assert [note.kind for note in live.notes()] == ["late", "late", "refused", "refused"]


def test_drill_follows_the_gateway_and_skips_nothing(stage):
    live = stage(drill=True, positions=None)
    live.send(smoke("hall", 0, time_s=-12), smoke("hall", 0.3, time_s=17), smoke("kitchen", 0.3, time_s=17))
    live.send(*(smoke("hall", 0, time_s=time_s) for time_s in range(21, 90, 10)), {"time_s": 300})
    live.close()
    events = of_kind(live.events, "hazard", "clear", "sensor")
    assert [(e["event"], e["time_s"]) for e in events] == [
        *[("hazard", 17)] * 2, ("clear", 85), ("sensor", 120), ("sensor", 185)
    ]  # fmt: skip
    assert of_kind(live.events, "route")[0]["time_s"] == -10
    assert {event["time_s"] for event in of_kind(live.events, "rescue")} >= {22}
    assert all(event["drill"] for event in live.events)
