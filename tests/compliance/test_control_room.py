import http.client
import json
import re
import socket
import ssl
import subprocess
import sys
import time
from base64 import b64encode
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.sync_api import expect

from audit import open_record
from benchmarks.shapes import crowd, tower
from buildings import make_reading, make_sensor, save_building
from compliance.control_room import ControlRoom
from compliance.control_room.course import Course
from compliance.control_room.listening import plan_listening
from compliance.control_room.situation import Describer
from safecore import Action, InputError, Observation, Occupant, Position, start, step
from tests.compliance import pages
from tests.compliance.pages import ANNEX, HOSTILE, record

browser = pages.browser
expect.set_options(timeout=60_000)
TOKEN = "0123456789abcdef0123"


def status(time_s=0, **changes):
    return {
        "state": "running",
        "run": "live-1",
        "drill": True,
        "time_s": time_s,
        "timestamp": datetime.now(UTC).isoformat(),
        "record": "recorded",
        "faults": [],
        "valid_for_s": 600,
    } | changes


class Incident:
    """Steps the core, and tells a course or a room of each cycle."""

    def __init__(self, building=ANNEX, room=None):
        self.state, self.course, self.room, self.time_s = start(building), Course(), room, 0

    def cycle(self, *readings, people=(), actions=()):
        self.time_s += 5
        now = self.time_s * 1000
        observation = Observation(
            now,
            [make_reading(make_sensor(place, quantity), now, value) for place, quantity, value in readings],
            [Position(Occupant(name, name == "Wheel"), space, now) for name, space in people],
            [Action(now, kind, target, "Kim", "works") for kind, target in actions],
        )
        self.state, outcome = step(self.state, observation)
        self.course.follow(outcome)
        if self.room:
            self.room.cycle(self.state, outcome)
            self.room.status(status(self.time_s))

    def described(self, **changes):
        return Describer(self.state.site.building).describe(self.state, status(**changes), self.course)


def fetch(url, path="/state.json", method="GET", context=None, **headers):
    port = urlsplit(url).port
    if context:
        connection = http.client.HTTPSConnection("localhost", port, timeout=120, context=context)
    else:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request(method, path, headers=headers)
    answer = connection.getresponse()
    body = answer.read()
    connection.close()
    return answer.status, body


def state_when(url, condition):
    deadline = time.monotonic() + 120
    while not condition(state := json.loads(fetch(url)[1])):
        assert time.monotonic() < deadline, state
        time.sleep(0.05)
    return state


@pytest.fixture
def secrets(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "localhost")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    names = x509.SubjectAlternativeName([x509.DNSName("localhost"), x509.DNSName("*.fire.example")])
    cert = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    contents = {
        "cert": cert.public_bytes(pem),
        "key": key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
        "token": f"\ufeff{TOKEN}\r\n".encode(),
    }
    return [tmp_path / name for name, content in contents.items() if (tmp_path / name).write_bytes(content)]


def test_people_cut_off_are_listed_at_once_and_those_in_a_hazard_first():
    incident = Incident()
    incident.cycle(("hall", "smoke", 0), people=[("Ann", "store"), ("Bob", "store"), ("Wheel", "loft")])
    incident.cycle(("hall", "smoke", 0.3), ("store", "smoke", 0.3))
    first, second = incident.described()["rescues"]
    assert (first["space"], first["people"], first["in_hazard"]) == ("store", 2, True)
    assert (first["access_point"], first["hazards_between"]) == ("front", ("hall",))
    assert (second["space"], second["step_free"]) == ("loft", 1)


def test_lost_exits_failed_sensors_and_the_order_of_hazards_are_described():
    incident = Incident()
    incident.cycle(("store", "temperature", 200), ("lobby", "smoke", None), ("loft", "smoke", 0))
    incident.cycle(("hall", "smoke", 0.3), actions=[("isolate", "loft/smoke")])
    state = incident.described()
    assert [(h["place"], h["kind"], h["since_s"]) for h in state["hazards"]] == [
        ("store", "fire", 5),
        ("store", "smoke", 5),
        ("hall", "smoke", 10),
    ]
    front, back = state["exits"]
    assert (front["state"], front["at"]) == ("lost", ["hall"])
    assert back["state"] in ("threatened", "unknown")
    assert {s["sensor"]: s["health"] for s in state["sensors"]} == {
        "lobby/smoke": "faulty",
        "loft/smoke": "isolated",
    }


def test_an_isolated_detector_that_goes_into_alarm_is_shown():
    incident = Incident()
    incident.cycle(("hall", "smoke", 0), actions=[("isolate", "hall/smoke")])
    incident.cycle(("hall", "smoke", 0.3))
    incident.cycle(("hall", "smoke", 0.3))
    assert [sensor["detected_s"] for sensor in incident.described()["sensors"]] == [10]


@pytest.mark.parametrize("service", ["stopped", "deaf"])
def test_a_service_that_is_not_running_is_not_live(service):
    assert Incident().described(state=service)["live"] is False


def test_a_resumed_run_remembers_where_the_fire_began(tmp_path):
    course = Course()
    with open_record(record(tmp_path / "record.db")) as run:
        course.recall(run.hazards())
    assert course.hazards["hall", "smoke"].since_ms == 20_000


def test_a_place_closed_for_an_earlier_fire_is_shown_as_fire():
    incident = Incident()
    incident.cycle(actions=[("close", "hall")])
    hazards = incident.described(carried=[{"space": "hall", "kind": "fire"}])["hazards"]
    assert hazards == [{"place": "hall", "kind": "fire", "since_s": None, "cleared_s": None}]


def test_someone_in_a_fire_from_the_run_before_is_the_first_rescue():
    incident = Incident()
    incident.cycle(
        ("hall", "smoke", 0.3),
        ("office", "smoke", 0.3),
        actions=[("close", "loft")],
        people=[("Ann", "store"), ("Bob", "loft")],
    )
    state = incident.described(carried=[{"space": "loft", "kind": "fire"}])
    assert [(r["space"], r["in_hazard"]) for r in state["rescues"]] == [("loft", True), ("store", False)]
    assert "loft" not in [threat["place"] for threat in state["threats"]]


def test_a_hazard_from_the_run_before_is_not_dated_at_the_restart():
    incident = Incident()
    incident.cycle(("hall", "smoke", 0.3), actions=[("close", "hall"), ("close", "loft")])
    incident.course.inherit([{"space": "hall", "kind": "smoke"}, {"space": "loft", "kind": "fire"}])
    incident.cycle(actions=[("reopen", "loft")])
    incident.cycle()
    spells = {
        (h["place"], h["kind"]): (h["since_s"], h["cleared_s"]) for h in incident.described()["hazards"]
    }
    assert (spells["hall", "smoke"], spells["loft", "fire"]) == ((None, None), (None, 10))


def test_a_call_point_and_an_isolated_alarm_are_still_shown_after_a_restart():
    incident = Incident()
    incident.cycle(("loft", "smoke", 0), actions=[("isolate", "loft/smoke")])
    incident.cycle(("hall", "call_point", 1), ("loft", "smoke", 0.3))
    incident.course = Course()
    state = incident.described()
    assert state["detections"] == [{"sensor": "hall/call_point", "time_s": 10, "places": ("hall",)}]
    assert [sensor["detected_s"] for sensor in state["sensors"]] == [10]


def test_a_refused_action_is_shown_with_its_cause():
    incident = Incident()
    incident.cycle(("hall", "smoke", 0.3))
    incident.cycle(actions=[("reopen", "hall")])
    (action,) = incident.described()["actions"]
    assert "still shows smoke" in action["refusal"]


def test_the_plan_for_anyone_in_a_space_is_not_a_sighting():
    incident = Incident()
    incident.cycle(people=[("Ann", "store")])
    anyone = Position(Occupant("store", tracked=False), "store", 7000)
    incident.state, _ = step(incident.state, Observation(7000, positions=[anyone]))
    incident.cycle(("hall", "temperature", 300))
    (rescue,) = incident.described()["rescues"]
    assert (rescue["seen_s"], rescue["refuges"]) == (5, ["store"])


@pytest.mark.parametrize("address", ["0.0.0.0:8080", "[::]:8080", "192.0.2.1:443", "fire.example:443"])
def test_another_address_than_loopback_needs_tls_and_a_token(address, secrets):
    cert, key, token = secrets
    for files in ((None, None, None), (cert, key, None), (None, None, token)):
        with pytest.raises(InputError, match="needs TLS and a token"):
            plan_listening(address, *files)
    assert plan_listening(address, *secrets).names == ("localhost", "*.fire.example")


@pytest.mark.parametrize("address", ["", "http", "65536", ":8080", "::1:80", "http://localhost:80"])
def test_a_mistyped_address_is_refused(address):
    with pytest.raises(InputError, match=r"expected \[HOST:\]PORT"):
        plan_listening(address, None, None, None)


def test_faulty_secrets_are_refused_with_their_cause(secrets, tmp_path):
    cert, key, token = secrets
    (tmp_path / "short").write_text("secret")
    for files, cause in (
        ((key, key, token), "not a certificate"),
        ((cert, None, token), "give it with --serve-key"),
        ((cert, tmp_path / "absent", token), "No such file"),
        ((cert, key, tmp_path / "short"), "a token is one line of 16"),
    ):
        with pytest.raises(InputError, match=cause):
            plan_listening("0", *files)


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="already in use"):
        ControlRoom(ANNEX, str(taken.getsockname()[1]))


@pytest.mark.slow
def test_the_server_only_reads_checks_the_host_and_tells_of_silence():
    with ControlRoom(ANNEX, "0") as room, socket.create_connection(("127.0.0.1", urlsplit(room.url).port)):
        assert room.url.startswith("http://127.0.0.1:")
        Incident(room=room).cycle(("hall", "smoke", 0.3))
        assert state_when(room.url, lambda state: state["live"])["hazards"][0]["place"] == "hall"
        assert fetch(room.url, "/", Host="localhost:9000")[0] == 200
        for host in ("other.example", "localhost.other.example", "other.example@localhost", "[", ""):
            assert fetch(room.url, Host=host)[0] == 400
        assert {fetch(room.url, method=method)[0] for method in ("POST", "PUT", "DELETE")} == {405}
        room.status(status(valid_for_s=0))
        assert (
            state_when(room.url, lambda state: not state["live"])["problem"] == "the service has gone silent"
        )


@pytest.mark.slow
def test_a_server_that_dies_is_reported_and_started_again(monkeypatch):
    monkeypatch.setattr("compliance.control_room.room._RESTART_S", 0)
    told = []
    with ControlRoom(ANNEX, "0", tell=told.append) as room:
        room.status(status(1))
        state_when(room.url, lambda state: state["live"])
        room._server.kill()
        room._server.wait()
        room.status(status(2))
        assert state_when(room.url, lambda state: state["live"])["time_s"] == 2
    assert "will be started again" in told[0]


@pytest.mark.slow
def test_a_browser_that_gives_the_token_follows_the_state(browser, secrets):
    with ControlRoom(ANNEX, "0", *secrets) as room:
        Incident(room=room).cycle(("hall", "smoke", 0.3))
        page = browser.new_page(
            ignore_https_errors=True, http_credentials={"username": "a", "password": TOKEN}
        )
        page.goto(room.url, timeout=120_000)
        expect(page.locator("#headline")).to_have_text("DRILL · SMOKE")
        page.close()


@pytest.mark.slow
def test_with_tls_and_a_token_nothing_is_shown_without_the_token(secrets):
    context = ssl.create_default_context(cafile=secrets[0])
    basic = b64encode(f"anyone:{TOKEN}".encode()).decode()
    with ControlRoom(ANNEX, "0", *secrets) as room:
        for path in ("/", "/state.json"):
            for offered in ("", "Bearer wrong", "Basic é", f"Other {TOKEN}"):
                assert fetch(room.url, path, context=context, Authorization=offered)[0] == 401
            for offered in (f"Bearer {TOKEN}", f"Basic {basic}"):
                assert fetch(room.url, path, context=context, Authorization=offered)[0] == 200


@contextmanager
def watching(browser, url):
    """A page which fails the test if it throws, or asks anything of another address."""
    page, complaints = browser.new_page(), []
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: request.url.startswith(url) or complaints.append(request.url))
    page.goto(url, timeout=120_000)
    yield page
    page.close()
    assert complaints == []


@contextmanager
def serving(folder, port=0):
    """`safecore live --serve`, and what sends it a message."""
    command = ["live", folder / "annex.json", "--db", folder / "live.db", "--serve", str(port)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-m", "safecore_cli.main", *command], text=True, **pipes
    ) as service:
        try:
            url = next(found[0] for line in service.stderr if (found := re.search(r"http://\S+/", line)))
            yield url, lambda **message: print(json.dumps(message), file=service.stdin, flush=True)
        finally:
            service.kill()


@pytest.mark.slow
def test_the_page_follows_a_live_run_through_a_crash_and_never_shows_stale_safety(browser, tmp_path):
    save_building(ANNEX, tmp_path / "annex.json")
    page = browser.new_page()
    with serving(tmp_path) as (url, send):
        page.goto(url, timeout=120_000)
        expect(page.locator("#headline")).to_have_text("Standby: no alarm")
        expect(page.locator("#detail")).to_contain_text("No sensor is being heard")
        send(occupant="Bob", space="store")
        send(space="lobby", quantity="smoke", value=0)
        send(space="hall", quantity="temperature", value=300)
        expect(page.locator("#detail")).to_contain_text("Began in hall, Floor 0, at ")
        expect(page.locator("#rescues")).to_contain_text("store, Floor 0: 1 person")
        expect(page.locator("#rescues")).to_contain_text("Way in: front, past hall")
        expect(page.locator("#ways li").first).to_have_text("LOSTfront at hall")
        send(action="isolate", target="lobby/smoke", operator="Kim", reason="dust")
        expect(page.locator("#sensors")).to_contain_text("ISOLATEDlobby/smoke")
        page.goto("about:blank")
        page.go_back()
        expect(page.locator("#actions")).to_contain_text("Kim: isolate lobby/smoke")
        expect(page.locator("#record")).to_contain_text("The record is being kept")
        began = page.inner_text("#detail")
    expect(page.locator("#headline")).to_contain_text("NOT LIVE")
    expect(page.locator("#rescues")).to_contain_text("last known")
    assert not re.search("being kept|No hazard sensed|has a route|None ", page.inner_text("body"))
    with serving(tmp_path, urlsplit(url).port):
        expect(page.locator("#headline")).to_have_text("FIRE")
        assert page.inner_text("#detail")[:-4] == began[:-4]
    page.close()


@pytest.mark.slow
def test_a_dropped_connection_and_a_lost_record_are_shown_and_names_stay_text(browser):
    named = tuple(replace(space, name=HOSTILE[space.id]) for space in ANNEX.spaces)
    building = replace(ANNEX, name="</title><body><b>", spaces=named)
    with ControlRoom(building, "0") as room, watching(browser, room.url) as page:
        Incident(building, room).cycle(("hall", "smoke", 0.3), people=[("<b>Bob</b>", "store")])
        expect(page.locator("#hazards")).to_contain_text(HOSTILE["hall"])
        expect(page.locator("#rescues")).to_contain_text("<b>Bob</b>")
        assert page.locator("img, b").count() == 0
        room.status(status(record="unrecorded", faults=["the disk is full"]))
        expect(page.locator("#record")).to_have_text("✗ THE RECORD IS NOT BEING KEPT. the disk is full")
        page.route("**/state.json", lambda route: None)  # No answer ever comes.
        expect(page.locator("#headline")).to_have_text("NOT LIVE: the connection to the service is lost")
        expect(page.locator("#detail")).to_contain_text("Nothing is known after 5 s.")
        page.unroute_all(behavior="ignoreErrors")
        expect(page.locator("#headline")).to_have_text("DRILL · SMOKE")


@pytest.mark.slow
def test_the_handover_of_a_large_fire_is_one_page(browser):
    building = tower(9, bays=6, rooms_per_bay=2)
    corridors = [space.id for space in building.spaces if space.kind != "room" and space.floor]
    with ControlRoom(building, "0") as room, watching(browser, room.url) as page:
        people = [(position.occupant.id, position.space) for position in crowd(building, 100)]
        failed = [(f"r0-{bay}-0", "smoke", None) for bay in range(6)]
        Incident(building, room).cycle(*((c, "smoke", 0.3) for c in corridors), *failed, people=people)
        expect(page.locator("#hazards")).to_contain_text("80 places")
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
