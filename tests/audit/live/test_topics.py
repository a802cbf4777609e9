"""Devices' own topics. Each gateway's shape goes through a real broker in the command's tests."""

import orjson
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from audit.live.messages import Message, instant
from audit.live.survey import Survey
from buildings.logs.sensor_map import read_map
from safecore import DEFAULT_POLICY
from safecore.sample import FIVE_ROOMS
from tests.audit.live.staging import encoded, of_kind, query
from tests.conftest import ROOT

HALL, CO = "zigbee2mqtt/hall smoke", "homeassistant/binary_sensor/lounge_co/state"
KITCHEN = "v3/annex@ttn/devices/kitchen-smoke/up"


@pytest.fixture
def live(stage):
    return stage(sensor_map=read_map(ROOT / "examples/live/gateways.csv", FIVE_ROOMS))


def health(live, sensor):
    return live.service.state.fusion.health(sensor)


def zones(*states):
    return {"zones": [{"state": state} for state in states]}


@pytest.mark.parametrize(
    "text",
    [
        "1700000000.5",
        "1700000000500",
        "1700000000500000",
        "1.7000000005e18",
        "2023-11-14T22:13:20.500000000Z",
    ],
)
def test_time_is_read_in_any_unit(text):
    assert instant(text, local=False) == 1_700_000_000_500


def test_message_with_one_channel_leaves_the_other_as_it_was(live):
    live.cycle({"smoke": False, "temperature": 21}, topic=HALL)
    live.cycle({"temperature": 22}, topic=HALL)
    assert (health(live, "hall-smoke"), live.notes()) == ("ok", [])


@pytest.mark.parametrize("payload", [{"uplink_message": {"frm_payload": "AQ=="}}, b"\x08\x96\x01", b""])
def test_message_with_no_value_is_a_fault_and_a_note(live, payload):
    (note,) = of_kind(live.cycle(payload, topic=KITCHEN), "note")
    assert (health(live, "kitchen-smoke"), note["message"].startswith(KITCHEN)) == ("faulty", True)


def test_alarm_in_a_payload_that_was_cut_short_counts(live):
    live.send(b'{"battery":90,"smoke":true,"linkqua', topic=HALL)
    assert live.hazards == {"hall"}


def test_devices_whose_clocks_disagree_are_both_believed(live):
    live.cycle({"smoke": False, "last_seen": "2031-05-01T10:00:00"}, topic=HALL)
    uplink = {"uplink_message": {"decoded_payload": {"status": "normal"}}, "received_at": 1_500_000_000}
    live.cycle(uplink, topic=KITCHEN)
    assert query(live.db, "SELECT late, gateway_time_s > 1e9 FROM readings") == [(0, 1), (0, 1)]


@pytest.mark.parametrize("offline", [b"offline", b"Offline", {"state": "offline"}, b"false", b"0", b""])
def test_offline_sensor_stays_failed_until_it_reports(live, offline):
    live.cycle(b"off", topic=CO)
    live.cycle(offline, topic="homeassistant/status", retained=True)
    live.cycle(b"off", topic=CO, retained=True)
    live.cycle(b"online", topic="homeassistant/status")
    assert health(live, "lounge-co") == "faulty"
    live.cycle(b"off", topic=CO)
    assert health(live, "lounge-co") == "ok"


def test_retained_state_is_believed_only_of_a_contact_that_was_never_heard(live):
    live.cycle(b"off", topic=CO, retained=True)
    live.cycle(b"on", topic=CO)
    live.cycle(b"off", topic=CO, retained=True)
    assert query(live.db, "SELECT late FROM readings") == [(0,), (0,), (1,)]


def test_heartbeat_keeps_quiet_points_alive_and_its_end_fails_them(live):
    live.cycle(zones(2, 0), topic="panel/points")
    for uptime in range(4):
        live.send({"uptime": uptime}, topic="panel/alive", after_s=60)
    assert (health(live, "zone-1"), health(live, "call-point-1")) == ("ok", "ok")
    live.send(after_s=100)
    assert (health(live, "zone-1"), live.hazards) == ("silent", {"office"})


def test_line_from_mosquitto_sub_is_the_device_s_message(live):
    live.send({"tst": "2027-01-04T16:00:00", "topic": HALL, "retain": 0, "payload": '{"smoke":true}'})
    live.send({"topic": "panel/points", "payload": zones(2)})
    assert live.hazards == {"hall", "office"}


def test_relayed_message_that_the_broker_retained_is_late(live):
    live.cycle(b"on", topic=CO)
    live.cycle({"topic": CO, "payload": "off"}, retained=True)
    assert query(live.db, "SELECT late FROM readings") == [(0,), (1,)]


def test_topic_with_one_sensor_s_value_can_say_that_another_is_offline(stage, tmp_path):
    (tmp_path / "map.csv").write_text(
        "sensor,space,quantity,topic,value_path,availability\n"
        "general,hall,fire_alarm,panel,fire,\nzone,store,fire_alarm,panel/zone,,panel\n"
    )
    live = stage(sensor_map=read_map(tmp_path / "map.csv", FIVE_ROOMS))
    live.cycle(b"normal", topic="panel/zone")
    live.cycle({"online": False, "fire": False}, topic="panel")
    assert health(live, "zone") == "faulty"


def test_no_payload_stops_the_service_or_is_dropped(live):
    keys = st.sampled_from(["smoke", "temperature", "last_seen", "state", "zones", "value", "a.b", "\ud800"])
    plain = st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters(), max_size=4)
    payloads = st.recursive(
        plain,
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3),
        max_leaves=5,
    )
    survey = Survey(FIVE_ROOMS, DEFAULT_POLICY, live.settings.sensor_map)

    @settings(max_examples=80, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from([HALL, CO, "panel/points"]), payloads | st.binary(max_size=8))
    def survives(topic, payload):
        ((before,),) = query(live.db, "SELECT COUNT(*) FROM readings")
        events = live.cycle(payload, topic=topic)
        events += live.cycle({"topic": topic, "payload": None if isinstance(payload, bytes) else payload})
        orjson.dumps([*events, *survey.hear(Message(encoded(payload), topic="elsewhere"))])
        assert query(live.db, "SELECT COUNT(*) FROM readings")[0][0] > before

    survives()
