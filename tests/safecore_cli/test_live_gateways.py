"""The example map, with each gateway's payloads, through a real broker and in commissioning."""

import json
import signal

import pytest

from tests.audit.live.staging import query
from tests.conftest import ROOT
from tests.safecore_cli.serving import broker, start  # noqa: F401

# ruff: noqa: F811

BUILDING, MAP = ROOT / "examples/live/annex.yaml", ROOT / "examples/live/gateways.csv"
HALL = "zigbee2mqtt/hall smoke"
STORE = "application/17c82e96-be03-4f38-aef3-f83d48582d97/device/0101010101010101/event/up"
KITCHEN = "v3/annex@ttn/devices/kitchen-smoke/up"


def zigbee(smoke, second):
    seen = f"2026-03-01T10:00:{second:02}+01:00"
    return {"battery": 100, "last_seen": seen, "linkquality": 87, "smoke": smoke, "temperature": 21.5}


def chirpstack(temperature, second):
    return {
        "deduplicationId": "3ac7e3c4-4401-4b8d-9386-a5c902f9202d",
        "time": f"2026-03-01T09:00:{second:02}.775023242+00:00",
        "deviceInfo": {"deviceName": "store", "devEui": "0101010101010101", "tags": {}},
        "fPort": 1,
        "data": "qg==",
        "object": {"temperature": temperature, "battery": 3.6},
        "rxInfo": [{"gatewayId": "0016c001f153a14c", "rssi": -36, "snr": 10.5}],
    }


def things_stack(status, second):
    return {
        "end_device_ids": {"device_id": "kitchen-smoke", "application_ids": {"application_id": "annex"}},
        "received_at": f"2026-03-01T09:00:{second:02}.668892406Z",
        "uplink_message": {"f_port": 1, "frm_payload": "AQ==", "decoded_payload": {"status": status}},
    }


@pytest.mark.slow
def test_each_gateway_works_with_no_glue(broker, start):
    broker.start()
    site = broker.subscribe()
    site.send(b"off", "homeassistant/binary_sensor/lounge_co/state", retain=True)
    site.send({"state": "online"}, f"{HALL}/availability", retain=True)
    live = start("--mqtt", broker.url, "--map", MAP)
    site.until("status", state="running")
    site.send(zigbee(False, 0), HALL)
    site.send(chirpstack(19.5, 0), STORE)
    site.send(things_stack("normal", 0), KITCHEN)
    site.send(b"70.5", "homeassistant/sensor/lounge_temperature/state")
    failures = [
        ({"state": "offline"}, f"{HALL}/availability", "hall-smoke"),
        (b"unavailable", "homeassistant/sensor/lounge_temperature/state", "lounge-heat"),
        (b"offline", "homeassistant/status", "lounge-co"),
        (chirpstack(327.67, 1), STORE, "store-heat"),
    ]
    for payload, topic, sensor in failures:
        site.send(payload, topic)
        assert site.until("sensor", sensor=sensor, health="faulty")
    assert query(live.db, "SELECT COUNT(*) FROM hazards") == [(0,)]
    alarms = [
        (zigbee(True, 2), HALL, "hall", "smoke"),
        (b"on", "homeassistant/binary_sensor/lounge_co/state", "lounge", "smoke"),
        (chirpstack(120, 2), STORE, "store", "fire"),
        (things_stack("alarm", 2), KITCHEN, "kitchen", "smoke"),
        ({"zones": [{"state": 2}, {"state": 0}]}, "panel/points", "office", "fire"),
    ]
    for payload, topic, space, kind in alarms:
        site.send(payload, topic)
        assert site.until("hazard", space=space, kind=kind)
    assert query(live.db, "SELECT kind, detail FROM notes") == []
    times = query(live.db, "SELECT gateway_time_s FROM readings WHERE sensor = 'kitchen-smoke'")
    assert times == [(1772355600.669,), (1772355602.669,)]


@pytest.mark.slow
def test_commissioning_listens_beside_the_service_and_leaves_it_alone(broker, start):
    broker.start()
    site = broker.subscribe()
    start("--mqtt", broker.url)
    site.until("status", state="running")
    site.send(zigbee(False, 0), HALL, retain=True)
    survey = start("--mqtt", broker.url, "--map", MAP, "--commission", "--json")
    assert survey.until("heard", sensor="hall-smoke")["means"] == "normal"
    site.send(chirpstack(20, 0), "application/1/device/02/event/up")
    assert next(iter(survey.until("unplaced")["paths"].items())) == ("object.temperature", "20")
    site.send(zigbee(True, 1), HALL)
    assert survey.until("heard", sensor="hall-smoke")["means"] == "alarm"
    survey.process.send_signal(signal.SIGINT)
    summary = survey.until("summary")
    assert (summary["heard"], summary["unplaced"], len(summary["unheard"])) == (2, 1, 6)
    assert survey.ended()[0] == 0
    assert broker.retained("status")["safecore/status"]["hazards"] == []


def test_commissioning_names_what_is_wrong_and_records_nothing(safecore, tmp_path):
    lines = [
        {"topic": KITCHEN, "payload": things_stack("Rauch", 0)},
        {"topic": HALL, "payload": {"smoke": False}},
        {"sensor": "S9", "value": 1},
    ]
    done = safecore("live", BUILDING, "--map", MAP, "--commission", input="\n".join(map(json.dumps, lines)))
    assert done.returncode == 0
    for words in ("'Rauch=alarm'", "no time at 'last_seen'", "'S9' is not in the map", "never heard (6)"):
        assert words in done.stdout
    assert list(tmp_path.iterdir()) == []
