import ipaddress
import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from safecore import InputError
from safecore_cli.transports.broker import find_broker
from safecore_cli.transports.outlet import level
from tests.audit.live.staging import action, blocked, of_kind, query, smoke
from tests.safecore_cli.serving import broker, program, start  # noqa: F401

# ruff: noqa: F811

PASSWORD = "correct-horse-42"


def signs_of(client):
    return {event["topic"]: event["link"] for event in of_kind(client.events, "sign")}


@pytest.mark.slow
def test_late_client_gets_the_signs_and_sees_the_service_die(broker, start):
    broker.start()
    gateway = broker.subscribe()
    live = start("--mqtt", broker.url)
    gateway.until("status", state="running")
    gateway.send(smoke("hall", 0.3), "safecore/in/gateway-1")
    assert gateway.until("route", exit="back")["topic"] == "safecore/routes/P1"
    gateway.until("status", standby=False)
    assert live.until("hazard")["space"] == "hall"

    late = broker.subscribe()
    live.kill()
    late.until("status", state="dead")
    assert len(signs_of(late)) == 5
    assert (
        signs_of(late).items()
        >= {"safecore/signs/office": "kitchen-door", "safecore/signs/lounge": None}.items()
    )

    gateway.send(blocked("back", 1))  # A contact says it once, and the service is not there.
    start("--mqtt", broker.url)
    assert late.until("hazard")["space"] == "hall"
    late.until("sign", space="office", link=None)


@pytest.mark.slow
def test_broker_that_is_late_or_restarts_gets_everything_again(broker, start):
    live = start("--mqtt", broker.url)
    live.until("status")
    broker.start()
    gateway = broker.subscribe()
    gateway.until("status", state="running")
    gateway.send(smoke("hall", 0.3))
    gateway.until("hazard")
    broker.stop()
    broker.start()
    client = broker.subscribe()
    assert client.until("status", state="running")["hazards"] == [{"space": "hall", "kind": "smoke"}]
    client.send({"occupant": "P1", "space": "outdoors"})
    assert client.until("withdrawn")["topic"] == "safecore/routes/P1"
    assert signs_of(client)["safecore/signs/office"] == "kitchen-door"
    assert [event["exit"] for event in of_kind(client.events, "route")] == ["back"]
    live.process.terminate()
    client.until("status", state="stopped")
    status, errors = live.ended()
    assert status == 0
    assert "lost the broker" in errors
    assert query(live.db, "SELECT COUNT(*) FROM notes WHERE kind = 'outage'") == [(2,)]


@pytest.mark.slow
@pytest.mark.parametrize("enabled", [False, True])
def test_actions_need_the_option_and_their_own_topic_and_are_never_retained(broker, start, enabled):
    broker.start()
    console = broker.subscribe()
    console.send(action("close", "back"), "safecore/actions", retain=True)
    console.send(smoke("store", 0.3), retain=True)
    live = start("--mqtt", broker.url, *["--mqtt-actions"] * enabled)
    console.until("hazard", space="store")
    console.send(action("close", "kitchen"))
    console.send(action("close", "front"), "safecore/actions")
    console.send(smoke("lounge", 0.3))
    console.until("hazard", space="lounge")
    assert query(live.db, "SELECT target FROM actions") == [("front",)] * enabled
    counts = dict(query(live.db, "SELECT kind, COUNT(*) FROM notes GROUP BY kind"))
    assert counts == {"late": 1, "refused": 3 - enabled}


@pytest.mark.slow
def test_output_that_nobody_reads_does_not_stop_the_broker_s_guidance(broker, start):
    broker.start()
    gateway = broker.subscribe()
    start("--mqtt", broker.url, read=False)
    for _ in range(5):  # Each round prints 30 kB, and a pipe holds 64.
        gateway.until("status")
        gateway.send([smoke("x" * 150, 0)] * 100)
    gateway.send(smoke("hall", 0.3))
    assert gateway.until("route", exit="back")


def certify(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test broker")])
    address = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / "broker.crt").write_bytes(certificate.public_bytes(pem))
    (folder / "broker.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return str(folder / "broker.crt"), str(folder / "broker.key")


@pytest.mark.slow
def test_tls_is_verified_and_credentials_reach_no_output_or_record(broker, start, tmp_path):
    certificate, key = certify(tmp_path)
    subprocess.run(
        [program("mosquitto_passwd"), "-c", "-b", tmp_path / "users", "guide7", PASSWORD], check=True
    )
    files = f"cafile {certificate}\ncertfile {certificate}\nkeyfile {key}\npassword_file {tmp_path / 'users'}"
    broker.start(f"require_certificate true\n{files}")
    url = broker.url.replace("mqtt:", "mqtts:")
    right = {"USERNAME": "guide7", "PASSWORD": PASSWORD, "CA": certificate, "CERT": certificate, "KEY": key}

    def connect(**changes):
        env = {f"SAFECORE_MQTT_{name}": value for name, value in (right | changes).items()}
        return start("--mqtt", url, env=env | {"SAFECORE_HOME": str(tmp_path / "home")})

    def log_in(client):
        client.tls_set(certificate, certificate, key)
        client.username_pw_set("guide7", PASSWORD)

    said = []
    for changes, words in (
        ({"CA": ""}, "cannot trust"),
        ({"PASSWORD": PASSWORD + "!"}, "refused the connection"),
    ):
        live = connect(**changes)
        status, errors = live.ended()
        assert (status, words in errors) == (2, True)
        said += [errors, live.events]
    gateway, live = broker.subscribe(prepare=log_in), connect()
    gateway.until("status", state="running")
    gateway.send(smoke("hall", 0.3))
    gateway.until("route", exit="back")
    live.process.terminate()
    said += [live.ended(), live.events, gateway.events]
    written = b"".join(path.read_bytes() for path in (live.db, *tmp_path.glob("home/**/*.json*")))
    assert not any(secret in json.dumps(said).encode() + written for secret in (PASSWORD.encode(), b"guide7"))


@pytest.mark.parametrize(
    ("url", "words"),
    [
        (f"mqtts://guide:{PASSWORD}@127.0.0.1", "no credentials"),
        (f"mqtts://127.0.0.1?password={PASSWORD}", "cannot be read"),
        (f"mqtts://guide:{PASSWORD}", "cannot be read"),
        ("http://127.0.0.1:80", "cannot be read"),
        ("mqtts://127.0.0.1/site/+", "cannot be read"),
        ("mqtt://broker.invalid", "unencrypted"),
    ],
)
def test_unsafe_url_is_refused_without_being_repeated(url, words):
    with pytest.raises(InputError, match=words) as refusal:
        find_broker(url, False, {"SAFECORE_MQTT_USERNAME": "guide", "SAFECORE_MQTT_PASSWORD": PASSWORD})
    assert PASSWORD not in str(refusal.value)


def test_name_stays_one_level_of_a_topic():
    assert level("b1/#2+ 50% é\x85") == "b1%2F%232%2B 50%25 é%C2%85"


@pytest.mark.slow
def test_drill_over_a_broker_never_touches_the_real_topics(broker, start, safecore, tmp_path):
    broker.start()
    everything = broker.subscribe("#")
    start("--mqtt", broker.url, "--drill")
    everything.until("status", state="running")
    (tmp_path / "log.csv").write_text("time_s,space,quantity,value\n0,hall,smoke,0\n17,hall,smoke,0.3\n")
    assert safecore("feed", "log.csv", "--mqtt", broker.url, "--speed", 100).returncode == 0
    assert everything.until("hazard")["time_s"] == 17
    assert {event["topic"].split("/")[0] for event in everything.events} == {"safecore-drill"}
