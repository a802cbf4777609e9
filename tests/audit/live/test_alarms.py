"""A message from a known sensor is a reading, an alarm or a fault, whatever is wrong with it."""

from dataclasses import replace

import pytest

from audit.live import limits
from buildings.logs.states import parse_values
from safecore import Sensor
from tests.audit.live.staging import action, mapped, of_kind, query

HEAT, ZONE = Sensor("T", "temperature", ("hall",), "C"), Sensor("Z", "fire_alarm", ("hall",))
CALL = Sensor("C", "call_point", ("hall",))
MAP = mapped(HEAT, ZONE, CALL) | mapped(replace(ZONE, id="B"), values=parse_values("bacnet"))


def heat(value, **more):
    return {"sensor": "T", "value": value, **more}


ALARMS = [
    heat(600, occupant=None, action=None),
    heat(600, action="update"),
    heat(600, occupant="P1"),
    heat("600,5"),
    heat("1,100"),
    heat("600 °C"),
    heat("600 and rising"),
    heat([20, 600]),
    heat({"value": 600}),
    heat(1100, unit="F"),
    heat(600, unit="grad"),
    heat(600, unit=["C"]),
    heat(600, quantity="temprature"),
    heat(600, space="Hall A east"),
    heat(600, space="store", quantity="temperature"),
    heat(600, space={"id": 4}),
    heat(600, timestamp="2027-01-04 14:30:00"),
    heat(600, time_s=[1]),
    {"Sensor": "T", "Value": 600},
    {"sensor": "Z", "value": "ALARM"},
    {"sensor": "Z", "state": "alarm"},
    {"sensor": "B", "value": 2},
    {"sensor": "B", "value": True},
    heat("ON"),
    b'{"sensor": "T", "value": 600, "value": 20}',
    b'{"sensor": "T", "value": 600,}',
    b"{'sensor': 'Z', 'value': True}",
    b'{"sensor": "T", "note": "B\xfcro", "value": 600}',
    b'[{"sensor": "Z", "value": 0}, {"sensor": "T", "value": 600, "uni',
    b'{"sensor": "Z", "state": "alarm",',
    {"gateway": "G1", "readings": [heat(600)]},
    {"data": {"space": "hall", "quantity": "temperature", "value": 600}},
    [[heat(600)]],
    {"Z": "alarm", "uptime": 5},
    {"points": {"B": {"state": 2}}},
    {"id": "T", "value": 600},
    {"topic": "T", "payload": 600},
    {"sensor": "T", "topic": "site/heat", "payload": 600},
    {"topic": "safecore/in/panel", "payload": '{"sensor": "T", "value": 600}'},
    heat(600, photo="x" * limits.MESSAGE_BYTES),
]
FAULTS = [
    heat("warm"),
    heat(20, unit="grad"),
    heat("x" * 500),
    {"sensor": "T"},
    {"readings": [heat(20)]},
    b'{"sensor": "T", "value": 6',
    {"sensor": "Z", "value": -1},
    {"sensor": "Z", "value": "Feuer"},
    {"sensor": "Z", "value": "trouble", "timestamp": "noon"},
    {"sensor": "B", "value": 3},
    {"sensor": "B", "value": 99},
]


def short(message):
    return ascii(message)[:60]


@pytest.mark.parametrize("message", ALARMS, ids=short)
def test_alarm_counts_at_once_whatever_else_is_wrong(stage, message):
    live = stage(sensor_map=MAP)
    assert ("hall", "fire") in {(e["space"], e["kind"]) for e in of_kind(live.send(message), "hazard")}


@pytest.mark.parametrize("message", FAULTS, ids=short)
def test_value_that_cannot_be_read_fails_its_sensor(stage, message):
    live = stage(sensor_map=MAP)
    live.cycle(heat(20), {"sensor": "Z", "value": 0}, {"sensor": "B", "value": 0})
    assert [event["health"] for event in of_kind(live.cycle(message), "sensor")] == ["faulty"]
    assert live.hazards == set()


def test_decimal_comma_and_unit_in_the_value_are_plain_readings(stage):
    live = stage(sensor_map=MAP)
    assert of_kind(live.cycle(heat("21,5"), heat("22°C"), heat("77 F")), "note") == []
    assert query(live.db, "SELECT value, late FROM readings") == [(21.5, 0), (22, 0), (25, 0)]


def test_wrong_field_is_in_the_record_with_its_message(stage):
    live = stage(sensor_map=MAP)
    live.send(heat(600, space="Hall A east"))
    (note,) = live.notes()
    assert (note.kind, "Hall A east" in note.message) == ("unknown", True)


def test_person_is_placed_though_step_free_cannot_be_read(stage):
    live = stage()
    assert of_kind(live.cycle({"occupant": "V", "space": "store", "step_free": "?"}), "note")
    assert live.service.state.positions["V"].space == "store"


def test_call_point_raises_the_alarm_at_once_and_closes_nothing(stage):
    live = stage(sensor_map=MAP)
    events = live.send({"sensor": "C", "value": "operated"})
    assert [event["sensor"] for event in of_kind(events, "detection")] == ["C"]
    assert [(e["exit"], e["standby"]) for e in of_kind(events, "route")] == [("front", False)]


@pytest.mark.parametrize("transport", [{}, {"retained": True}], ids=["in the same second", "retained"])
def test_doubtful_pre_alarm_is_a_threat_and_never_ends_an_alarm(stage, transport):
    live = stage(sensor_map=MAP)
    live.cycle({"sensor": "Z", "value": "normal", "time_s": 5})
    events = live.cycle({"sensor": "Z", "value": "pre-alarm", "time_s": 5}, **transport)
    assert ("hall", "pre_alarm") in {(e["space"], e["rule"]) for e in of_kind(events, "threat")}
    live.cycle({"sensor": "Z", "value": "alarm", "time_s": 15})
    live.cycle({"sensor": "Z", "value": "pre-alarm", "time_s": 15}, **transport)
    assert "still in alarm" in of_kind(live.send(action("reset")), "action")[0]["refusal"]


@pytest.mark.parametrize(
    "message",
    [
        {"topic": "safecore-drill/in", "payload": heat(600)},
        {"topic": "safecore/in", "payload": action("close", "hall")},
        {"readings": [action("close", "hall")]},
    ],
    ids=short,
)
def test_wrapping_lets_in_neither_a_drill_nor_an_action(stage, message):
    live = stage(sensor_map=MAP)
    assert (len(of_kind(live.cycle(message), "note")), live.hazards) == (1, set())


def test_disabled_point_is_not_shown_as_working(stage):
    live = stage(sensor_map=MAP)
    live.cycle({"sensor": "Z", "value": "normal"})
    assert of_kind(live.cycle({"sensor": "Z", "value": "disabled"}), "sensor")[0]["health"] == "disabled"


def test_panel_is_reset_and_building_stood_down_without_a_restart(stage):
    zones = [replace(ZONE, id=place, places=(place,)) for place in ("hall", "store")]
    live = stage(sensor_map=mapped(*zones))
    live.send(*({"sensor": zone.id, "value": 1} for zone in zones))
    assert of_kind(live.send(action("stand down")), "action")[0]["refusal"]
    live.send(*({"sensor": zone.id, "value": 0} for zone in zones))
    live.send(action("reset", sensor="hall"))
    assert live.hazards == {"hall", "store"}
    live.send(action("reset"))
    assert (live.hazards, live.service.state.standby) == (set(), False)
    assert of_kind(live.send(action("stand_down")), "status")[-1]["standby"]
    live.close()
    assert stage(sensor_map=mapped(*zones, HEAT)).service.state.standby
