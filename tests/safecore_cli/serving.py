"""`safecore live` and Mosquitto as real processes."""

import json
import os
import queue
import shutil
import socket
import subprocess
import sys
import threading
import time

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from buildings import save_building
from safecore.sample import FIVE_ROOMS
from tests.audit.live.staging import encoded

PATIENCE_S = 60


class Heard:
    def __init__(self):
        self.events, self._queue = [], queue.Queue()

    def until(self, kind, /, **fields):
        """The next event of a kind with these fields."""
        deadline = time.monotonic() + PATIENCE_S
        while event := self._queue.get(timeout=max(0, deadline - time.monotonic())):
            self.events.append(event)
            if event["event"] == kind and fields.items() <= event.items():
                return event
        raise AssertionError(f"the output ended with no {kind} event")


class Live(Heard):
    def __init__(self, folder, *options, env=None, read=True, people="P1,office"):
        super().__init__()
        save_building(FIVE_ROOMS, folder / "rooms.json")
        (folder / "people.csv").write_text(f"id,space\n{people}\n")
        (folder / "policy.yaml").write_text("period_s: 0.5\n")
        self.db = folder / "safecore.db"
        command = [sys.executable, "-m", "safecore_cli.main", "live", "rooms.json", "--policy", "policy.yaml"]
        self.process = subprocess.Popen(
            [*command, "--occupants", "people.csv", *options],
            cwd=folder,
            env=os.environ | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._reader = threading.Thread(target=self._read if read else None, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self._queue.put(json.loads(line))
        self._queue.put(None)

    def send(self, *messages):
        self.process.stdin.write(b"".join(encoded(message) + b"\n" for message in messages))
        self.process.stdin.flush()

    def ended(self):
        """The exit status, and standard error."""
        self.process.stdin.close()
        status = self.process.wait(PATIENCE_S)
        self._reader.join()
        self.events += filter(None, self._queue.queue)
        return status, self.process.stderr.read().decode()

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*options, **more):
        started.append(Live(tmp_path, *options, **more))
        return started[-1]

    yield start
    for live in started:
        live.kill()


def program(name):
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    if not found:
        (pytest.fail if os.environ.get("SAFECORE_REQUIRE_ALL") else pytest.skip)(f"{name} is not installed")
    return found


class Subscriber(Heard):
    def __init__(self, port, topic, prepare):
        super().__init__()
        subscribed = threading.Event()
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        prepare(client)
        client.on_message = self._heard
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", port)
        client.subscribe(topic)
        client.loop_start()
        assert subscribed.wait(PATIENCE_S)

    def _heard(self, client, data, message):
        prefix, branch, *_ = message.topic.split("/")
        if prefix.startswith("safecore") and branch not in ("in", "actions"):
            event = json.loads(message.payload or b'{"event": "withdrawn"}')
            self._queue.put(event | {"topic": message.topic, "retained": bool(message.retain)})

    def send(self, message, topic="safecore/in", retain=False):
        self.client.publish(topic, encoded(message), qos=1, retain=retain).wait_for_publish(PATIENCE_S)


class Mosquitto:
    def __init__(self, folder):
        self._config, self._process, self._subscribers = folder / "mosquitto.conf", None, []
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"

    def start(self, settings="allow_anonymous true"):
        # Run by root, it would otherwise become a user who cannot read the test's files.
        user = "user root\n" if os.getuid() == 0 else ""
        self._config.write_text(f"{user}listener {self.port} 127.0.0.1\n{settings}\n")
        self._process = subprocess.Popen([program("mosquitto"), "-c", self._config], stderr=subprocess.PIPE)
        assert any(b" running" in line for line in self._process.stderr)

    def subscribe(self, topic="safecore/#", prepare=lambda client: None):
        self._subscribers.append(Subscriber(self.port, topic, prepare))
        return self._subscribers[-1]

    def retained(self, branch):
        """What a newcomer is given, by topic."""
        client = self.subscribe([(f"safecore/{branch}/#", 0), ("safecore/end", 0)])
        client.send({"event": "end"}, "safecore/end")
        client.until("end")
        return {event["topic"]: event for event in client.events if event["retained"]}

    def stop(self):
        while self._subscribers:
            self._subscribers.pop().client.disconnect()
        if self._process:
            self._process.kill()
            self._process.wait()


@pytest.fixture
def broker(tmp_path):
    mosquitto = Mosquitto(tmp_path)
    yield mosquitto
    mosquitto.stop()
