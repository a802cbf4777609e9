import json
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from audit.live import limits
from audit.live.messages import Message
from safecore import OUTDOORS, Building, Link, Sensor, Space
from tests.audit.live.staging import AT_ONCE, action, blocked, encoded, mapped, of_kind, query, smoke

UNUSABLE = [
    (b"smoke!", "malformed", "not valid JSON at column 1"),
    (b"\xff\xfe{", "malformed", "not UTF-8"),
    (b"[" * 60_000, "malformed", "nested too deeply"),
    (b"17", "malformed", "JSON object"),
    (b'{"space": "hall", "quantity": "blocked", "value": 1, "value": 0}', "malformed", "twice"),
    (blocked("hall", 0, pad="x" * 70_000), "oversized", "65,536"),
    ({"space": "hall", "quantity": "blocked"}, "malformed", "needs a 'value'"),
    (blocked("hall", [0]), "malformed", "text or a number"),
    (smoke("hall", "thick"), "malformed", "not a number"),
    (smoke("hall", 0, unit="%"), "malformed", "per metre or per foot"),
    (smoke("hall", 0, sensor="a\0b"), "malformed", "control character"),
    ({"occupant": "\ud800", "space": "hall"}, "malformed", "control character"),
    ({"space": "front", "quantity": "headcount", "value": 3}, "malformed", "is a link"),
    (smoke("attic", 0), "unknown", "'attic' is not a space"),
    (smoke("outdoors", 0), "unknown", "exit link"),
    ({"sensor": "S9", "value": 0}, "unknown", "not in the map"),
    ({"occupant": "P1", "space": "front"}, "unknown", "not a space"),
    (action("clear", "hall"), "unknown", "no such action"),
    (action("reopen", "hall", operator=" "), "malformed", "name and a reason"),
    (action("close"), "malformed", "needs a 'target'"),
    (blocked("hall", 1, time_s=100), "duplicate", "repeats"),
    (blocked("hall", 0, time_s=100), "late", "not after"),
    (blocked("hall", 0, time_s=99), "late", "not after"),
    (blocked("hall", 0, time_s=5_000), "future", "ahead"),
    (b'{"space": "hall", "quantity": "blocked", "value": 0, "time_s": 1e999}', "future", "ahead"),
    (blocked("hall", 0, time_s="noon"), "malformed", "not a number of seconds"),
    (blocked("hall", 0, timestamp="2024-02-01 14:30"), "malformed", "+01:00"),
]


@pytest.mark.parametrize("drill", [False, True])
def test_bad_message_is_noted_and_neither_clears_nor_moves_the_clock(stage, drill):
    live = stage(drill=drill, **AT_ONCE)
    live.send(blocked("hall", 1, time_s=100))
    live.send(*(message for message, _, _ in UNUSABLE))
    live.close()
    notes = [note for note in live.notes() if note.kind != "service"]
    assert [note.kind for note in notes] == [kind for _, kind, _ in UNUSABLE]
    assert all(words in note.detail for note, (_, _, words) in zip(notes, UNUSABLE, strict=True))
    assert live.hazards == {"hall"}
    assert live.service.state.time_ms <= (105_000 if drill else 1_000)


def test_unusable_message_with_a_plausible_time_does_not_move_a_drill(stage):
    live = stage(drill=True)
    live.send(smoke("hall", 0, time_s=10), smoke("attic", 0, time_s=500), smoke("hall", 0, time_s=11))
    live.close()
    assert [note.kind for note in live.notes()] == ["unknown", "service"]
    assert live.service.state.time_ms == 15_000


@pytest.mark.parametrize(
    ("fields", "retained"),
    [({"time_s": 3}, False), ({"time_s": 1e12}, False), ({"time_s": "?"}, False), ({}, True)],
)
def test_doubtful_reading_still_sets_a_hazard_at_once(stage, fields, retained):
    live = stage()
    live.send(smoke("hall", 0, time_s=100))
    events = live.send(smoke("hall", 0.5, **fields), retained=retained)
    assert [(e["space"], e["kind"]) for e in of_kind(events, "hazard")] == [("hall", "smoke")]


def test_old_calm_readings_replayed_at_their_own_pace_never_clear(stage):
    live = stage()
    live.send(smoke("hall", 0.5, time_s=1_000))
    for time_s in range(0, 200, 5):
        live.cycle(smoke("hall", 0, time_s=time_s))
    assert live.hazards == {"hall"}

    live.send(action("isolate", "hall/smoke"), action("restore", "hall/smoke"))
    for time_s in range(200, 270, 5):
        live.cycle(smoke("hall", 0, time_s=time_s))
    assert live.hazards == set()


def test_backlog_that_comes_in_order_but_long_after_is_late(stage):
    live = stage(**AT_ONCE)
    live.send(blocked("hall", 1, time_s=10))
    assert of_kind(live.send(blocked("hall", 0, time_s=12), after_s=60), "note")[0]["kind"] == "late"
    assert live.hazards == {"hall"}
    live.cycle(blocked("hall", 0, time_s=75))
    assert live.hazards == set()


def test_gateway_that_restarts_its_clock_is_believed_again(stage):
    live = stage()
    live.cycle(smoke("hall", 0, time_s=90_000))
    for time_s in range(0, 50, 5):
        live.cycle(smoke("hall", 0, time_s=time_s))
    assert [late for (late,) in query(live.db, "SELECT late FROM readings")] == [0] + [1] * 6 + [0] * 4


def test_slow_gateway_clock_never_adds_up_to_late(stage):
    live = stage()
    for hour in range(30):
        live.send(blocked("hall", hour % 2, time_s=hour * 3_598), after_s=3_600)
    assert query(live.db, "SELECT SUM(late), COUNT(*) FROM readings") == [(0, 30)]


def test_burst_within_one_millisecond_keeps_its_order(stage):
    live = stage(**AT_ONCE)
    moves = ({"occupant": "P1", "space": space} for space in ("store", "lounge", "kitchen"))
    live.send(blocked("hall", 1), blocked("hall", 0), *moves)
    live.cycle()
    assert live.hazards == set()
    assert live.service.state.positions["P1"].space == "kitchen"


def test_late_position_places_a_newcomer_but_moves_nobody(stage):
    live = stage()
    live.cycle({"occupant": "P1", "space": "kitchen", "time_s": 500, "step_free": True})
    live.cycle(
        {"occupant": "P1", "space": "outdoors", "time_s": 9}, {"occupant": "P2", "space": "hall", "time_s": 9}
    )
    assert {name: p.space for name, p in live.service.state.positions.items()} == {
        "P1": "kitchen",
        "P2": "hall",
    }
    live.cycle({"occupant": "P1", "space": "store"})
    assert live.service.state.positions["P1"].occupant.step_free


def test_position_cannot_take_away_the_guidance_of_a_space(stage):
    live = stage(positions=None)
    assert of_kind(live.cycle({"occupant": "hall", "space": "outdoors"}), "note")[0]["kind"] == "refused"
    assert "hall" in live.service.state.standing()


def test_messages_as_gateways_write_them_mean_the_same(stage):
    spaces = (Space("1.1"), Space("1.10"), Space("Hall"))
    links = tuple(Link(f"door {space.id}", space.id, OUTDOORS) for space in spaces)
    live = stage(
        Building("Numbers", spaces, links),
        positions=None,
        sensor_map=mapped(Sensor("T1", "temperature", ("1.1",), "C")),
    )
    live.cycle(
        b'\xef\xbb\xbf {"space": 1.10, "quantity": "Smoke", "value": "20", "unit": "%/m", "battery": 80}\r',
        [
            {"sensor": "t1", "value": 122, "unit": "F"},
            {"link": "door hall", "quantity": "blocked", "value": True},
        ],
        {"sensor": "D", "space": "hall", "quantity": "smoke", "value": float("nan")},
        {"sensor": "D", "space": "hall", "quantity": "temperature", "value": None},
    )
    assert live.hazards == {"1.10", "door Hall"}
    assert query(live.db, "SELECT sensor, value, unit, fault FROM readings") == [
        ("1.10/smoke", 20, "%/m", 0),
        ("T1", 50, "C", 0),
        ("door Hall/blocked", 1, "", 0),
        ("D", None, "index", 1),
        ("D/temperature/Hall", None, "C", 1),
    ]


def test_flood_is_bounded_and_loses_no_hazard(stage, monkeypatch):
    monkeypatch.setattr(limits, "WAITING", 200)
    live = stage()
    calm = [smoke("lounge", 0), {"occupant": "P1", "space": "hall"}, b"noise"] * 1_000
    live.send(*calm, smoke("store", 0.9), smoke("store", 0), *calm, {"occupant": "P1", "space": "kitchen"})
    assert live.hazards == {"store"}
    assert live.service.state.positions["P1"].space == "kitchen"
    ((kept,),) = query(
        live.db, "SELECT (SELECT COUNT(*) FROM readings) + (SELECT COUNT(*) - 1 FROM positions)"
    )
    counts = dict(query(live.db, "SELECT kind, SUM(count) FROM notes GROUP BY kind"))
    assert (kept, counts) == (204, {"flood": 4_003 - 204, "malformed": 2_000})
    assert len(live.notes()) == limits.NOTES_OF_A_KIND + 2


def test_flood_of_new_names_is_bounded_and_loses_no_hazard(stage, monkeypatch):
    monkeypatch.setattr(limits, "NEW_SENSORS", 10)
    monkeypatch.setattr(limits, "OCCUPANTS", 10)
    live = stage()
    live.send(
        *({"occupant": f"V{n}", "space": "hall"} for n in range(50)),
        *(smoke("store", 0.9 * (n == 49), sensor=f"S{n}") for n in range(50)),
    )
    state = live.service.state
    assert (live.hazards, len(state.fusion.sensors), len(state.positions)) == ({"store"}, 11, 10)


def test_no_message_stops_the_service(stage):
    live = stage()
    words = [
        "hall",
        "front",
        "outdoors",
        "smoke",
        "blocked",
        "headcount",
        "fire_alarm",
        "close",
        "isolate",
        "k/m",
    ]
    values = (
        st.sampled_from(words)
        | st.text(st.characters(), max_size=3)
        | st.floats()
        | st.integers()
        | st.none()
    )
    names = "time_s timestamp space sensor quantity value unit occupant step_free target"
    keys = st.sampled_from(names.split())
    bases = st.sampled_from(
        [smoke("hall", 0), {"occupant": "P1", "space": "hall"}, action("close", "hall"), {}]
    )
    messages = st.builds(
        dict.__or__, bases, st.dictionaries(keys, values | st.lists(values, max_size=1), max_size=3)
    )

    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    @given(st.lists(messages | st.binary(max_size=8), min_size=8, max_size=8))
    def survives(sent):
        before_ms = live.service.state.time_ms
        json.dumps(live.cycle(*sent), allow_nan=False)
        assert before_ms < live.service.state.time_ms <= before_ms + 5_200

    survives()
    assert of_kind(live.cycle(), "status")[0]["record"] == "recorded"


def test_message_that_comes_as_the_service_closes_is_not_taken(stage):
    live = stage()
    message = Message(encoded(smoke("hall", 0)))
    assert live.service.receive([message])
    live.close()
    assert not live.service.receive([replace(message, body=encoded(smoke("hall", 1)))])
    assert query(live.db, "SELECT value FROM readings") == [(0,)]
