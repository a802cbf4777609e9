import http.client
import json
import socket
import ssl
import time
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from audit import open_record
from buildings import make_reading, make_sensor
from compliance.control_room import ControlRoom
from compliance.control_room.course import Course
from compliance.control_room.listening import plan_listening
from compliance.control_room.situation import Describer
from safecore import Action, InputError, Observation, Occupant, Position, start, step
from tests.compliance.pages import ANNEX, record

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
    assert {way["exit"]: way["state"] for way in state["exits"]} == {"front": "lost", "back": "unknown"}
    assert {s["sensor"]: s["health"] for s in state["sensors"]} == {
        "lobby/smoke": "faulty",
        "loft/smoke": "isolated",
    }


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
def test_with_tls_and_a_token_nothing_is_shown_without_the_token(secrets):
    context = ssl.create_default_context(cafile=secrets[0])
    basic = b64encode(f"anyone:{TOKEN}".encode()).decode()
    with ControlRoom(ANNEX, "0", *secrets) as room:
        for path in ("/", "/state.json"):
            for offered in ("", "Bearer wrong", "Basic é", f"Other {TOKEN}"):
                assert fetch(room.url, path, context=context, Authorization=offered)[0] == 401
            for offered in (f"Bearer {TOKEN}", f"Basic {basic}"):
                assert fetch(room.url, path, context=context, Authorization=offered)[0] == 200
