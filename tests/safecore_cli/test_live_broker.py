"""What goes wrong between the service and its broker, and what the broker retains."""

import socket
import threading

import pytest

from tests.audit.live.staging import action, of_kind, query, smoke
from tests.safecore_cli.serving import PATIENCE_S, broker, start  # noqa: F401
from tests.safecore_cli.test_live_mqtt import certify

# ruff: noqa: F811

pytestmark = pytest.mark.slow

OUTPUTS = "".join(f"topic readwrite safecore/{end}\n" for end in ("status", "events", "routes/#", "signs/#"))


def stop(live):
    live.process.terminate()
    return live.ended()


def until_fault(live, words):
    for _ in range(2 * PATIENCE_S):
        status = live.until("status")
        if words in " ".join(status["faults"]):
            return status
    raise AssertionError(f"no fault says {words!r}")


def restrict(broker, tmp_path, rules):
    """The service is anonymous, and the user `gateway` may do anything."""
    (tmp_path / "acl").write_text(f"{rules}\nuser gateway\ntopic readwrite #\n")
    broker.start(f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    return broker.subscribe(prepare=lambda client: client.username_pw_set("gateway"))


@pytest.mark.parametrize("may_probe", [True, False])
def test_action_sent_while_the_service_was_down_isolates_nothing(broker, start, tmp_path, may_probe):
    inputs = "topic read safecore/in/#\ntopic read safecore/actions"
    console = restrict(broker, tmp_path, "topic readwrite #" if may_probe else OUTPUTS + inputs)
    first = start("--mqtt", broker.url, "--mqtt-actions")
    console.until("status", state="running")
    console.send([smoke("hall", 0), smoke("store", 0.3)])
    console.until("hazard")
    stop(first)
    console.send([smoke("lounge", 0)] * 30)
    console.send(action("isolate", "hall/smoke"), "safecore/actions", retain=True)
    console.send(action("close", "lounge"), "safecore/actions")
    live = start("--mqtt", broker.url, "--mqtt-actions")
    assert console.until("resumed")["down_s"] > 0
    console.send(smoke("hall", 0.3))
    console.until("hazard", space="hall")
    assert query(live.db, "SELECT kind FROM actions") == [("close",)]
    if may_probe:
        console.send(action("reopen", "lounge"), "safecore/actions")
        assert console.until("action", action="reopen")["refusal"] is None


def test_service_that_may_not_read_says_that_it_is_deaf(broker, start, tmp_path):
    gateway = restrict(broker, tmp_path, "topic write safecore/#\ntopic read safecore/actions")
    gateway.send(action("start"), "safecore/actions", retain=True)  # To hear this is not to hear a fire.
    live = start("--mqtt", broker.url)
    assert "access list" in gateway.until("status", state="deaf")["faults"][0]
    assert "read safecore/in/#" in stop(live)[1]
    assert query(live.db, "SELECT until_s - time_s > 4 FROM notes WHERE kind = 'outage'") == [(1,)]


def test_service_that_may_not_probe_runs_from_the_first_message_on(broker, start, tmp_path):
    gateway = restrict(broker, tmp_path, OUTPUTS.replace("readwrite", "write") + "topic read safecore/in/#")
    start("--mqtt", broker.url)
    gateway.until("status", state="deaf")
    gateway.send(smoke("hall", 0.3))
    gateway.until("hazard")
    status = of_kind(gateway.events, "status")[-1]
    assert (status["state"], status["faults"]) == ("running", [])


def test_service_that_hears_only_devices_runs_and_says_what_it_misses(broker, start, tmp_path):
    gateway = restrict(broker, tmp_path, "topic write safecore/#\ntopic read panel")
    (tmp_path / "map.csv").write_text("sensor,space,quantity,topic\nZ,hall,fire_alarm,panel\n")
    gateway.send(b"normal", "panel", retain=True)
    assert until_fault(start("--mqtt", broker.url, "--map", "map.csv"), "safecore/in/#")["state"] == "running"


def test_second_service_on_a_prefix_is_refused_and_the_first_is_undisturbed(broker, start, tmp_path):
    broker.start()
    gateway = broker.subscribe()
    first = start("--mqtt", broker.url)
    gateway.until("status", state="running")
    status, errors = start("--mqtt", broker.url, "--db", "other.db").ended()
    assert (status, "another `safecore live` is publishing under 'safecore'" in errors) == (2, True)
    assert not (tmp_path / "other.db").exists()
    assert stop(first) == (0, "")


def test_services_that_cannot_see_each_other_stop_saying_that_they_run(broker, start, tmp_path):
    restrict(broker, tmp_path, "topic write safecore/#\ntopic readwrite safecore/in/#")
    both = [start("--mqtt", broker.url, "--db", db) for db in ("one.db", "two.db")]
    assert [until_fault(live, "another service")["state"] for live in both] == ["deaf", "deaf"]


def test_retained_guidance_does_not_outlive_its_run(broker, start):
    broker.start()
    gateway = broker.subscribe()
    gateway.send({"event": "route", "run": "long ago"}, "safecore/routes/ghost", retain=True)
    first = start("--mqtt", broker.url, people="P1,office\nP2,lounge")
    gateway.until("status", state="running")
    assert broker.retained("routes").keys() == {"safecore/routes/P1", "safecore/routes/P2"}
    gateway.send(smoke("hall", 0.3))
    gateway.until("rescue", topic="safecore/events")
    assert broker.retained("rescues")["safecore/rescues/P2"]["position"] == "lounge"
    first.kill()

    live = start("--mqtt", broker.url, "--new-run", people="P3,office")
    run = gateway.until("resumed")["run"]
    gateway.until("status", run=run)
    assert {event["run"] for event in broker.retained("routes").values()} == {run}
    gateway.send({"occupant": "P2", "space": "kitchen"})
    gateway.until("route", occupant="P2")
    assert broker.retained("rescues") == {}
    assert stop(live)[0] == 0
    gateway.until("status", state="stopped")
    assert broker.retained("routes") == {}


def test_broker_that_is_unavailable_is_tried_again_and_the_password_is_not_blamed(start):
    def turn_away():
        while True:
            try:
                with server.accept()[0] as connection:
                    connection.recv(1_000)
                    connection.sendall(b"\x20\x02\x00\x03")  # CONNACK: server unavailable.
            except OSError:
                return

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE_S)
        threading.Thread(target=turn_away, daemon=True).start()
        live = start("--mqtt", f"mqtt://127.0.0.1:{server.getsockname()[1]}")
        assert until_fault(live, "unavailable; trying again")["state"] == "deaf"
        status, errors = stop(live)
    assert (status, "PASSWORD" in errors) == (0, False)


def test_bad_certificate_of_a_broker_that_comes_up_late_is_reported(broker, start, tmp_path):
    live = start("--mqtt", broker.url.replace("mqtt:", "mqtts:"))
    until_fault(live, "cannot reach")
    certificate, key = certify(tmp_path)
    broker.start(f"allow_anonymous true\ncertfile {certificate}\nkeyfile {key}")
    assert until_fault(live, "cannot trust")["state"] == "deaf"
    assert "SAFECORE_MQTT_CA" in stop(live)[1]
    assert len(of_kind(live.events, "route")) == 1
