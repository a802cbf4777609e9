"""The live service: from a tripping reading to guidance, readings a second, and memory over a week.

Name any of `latency`, `throughput`, `screening`, `restart` and `week` to run only those.
"""

import gc
import json
import math
import os
import queue
import random
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import orjson
from paho.mqtt.client import CallbackAPIVersion, Client

from audit import open_record
from audit.live import Message, Service, Settings
from benchmarks.shapes import crowd, tower
from buildings import save_building
from buildings.logs.sensor_map import MapEntry
from safecore import Sensor
from safecore_cli.transports.serving import tune_interpreter

BUILDING = tower(10)
SPACES = [space.id for space in BUILDING.spaces]
LATENCY_S, RATE = 0.25, 5_000
STARTS, TRIPS_A_START = 10, 20


def reading(space, value, quantity="smoke", **more):
    return orjson.dumps({"space": space, "quantity": quantity, "value": value, **more})


def calm_readings(count):
    """Both channels of every space in turn, each with the gateway's time."""
    for number in range(count):
        space, warm = SPACES[number // 2 % len(SPACES)], number % 2
        value = 20 + number % 97 / 100 if warm else number % 89 / 10_000
        yield reading(space, value, "temperature" if warm else "smoke", time_s=round(time.time(), 3))


class Live:
    """The real command, with 1,000 occupants, on its pipes or on a broker."""

    def __init__(self, folder, port=None, options=()):
        save_building(BUILDING, folder / "tower.json")
        people = "".join(f"{p.occupant.id},{p.space}\n" for p in crowd(BUILDING, 1_000))
        (folder / "people.csv").write_text("id,space\n" + people)
        (folder / "policy.yaml").write_text("hold_s: 0.001\n")  # So that each trip can be undone.
        self.db, self.statuses, self.client = folder / "live.db", queue.Queue(), None
        command = [sys.executable, "-m", "safecore_cli.main", "live", "tower.json", "--db", self.db]
        command += ["--occupants", "people.csv", "--policy", "policy.yaml", *options]
        if port:
            command += ["--mqtt", f"mqtt://127.0.0.1:{port}"]
            self.client = Client(CallbackAPIVersion.VERSION2)
            self.client.on_message = lambda client, data, message: self._heard(message.payload)
            self.client.max_inflight_messages_set(1_000)
            self.client.connect("127.0.0.1", port)
            self.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.client.subscribe("safecore/status")
            self.client.loop_start()
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | {"SAFECORE_HOME": str(folder / "home")},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL if port else subprocess.PIPE,
        )
        if not port:
            threading.Thread(target=lambda: list(map(self._heard, self.process.stdout)), daemon=True).start()
        self.wait(lambda status: True)
        time.sleep(0.3)

    def _heard(self, line):
        if line.startswith(b'{"event":"status"'):
            self.statuses.put((time.perf_counter(), json.loads(line)))

    def send(self, lines):
        if self.client:
            for line in lines:
                sent = self.client.publish("safecore/in", line, qos=1)
            sent.wait_for_publish(120)
        else:
            self.process.stdin.write(b"".join(line + b"\n" for line in lines))
            self.process.stdin.flush()

    def wait(self, wanted):
        """When a status came. It is published after all the routes and signs of its cycle."""
        while True:
            at, status = self.statuses.get(timeout=120)
            if wanted(status):
                if status["record"] != "recorded":
                    raise RuntimeError(f"the guidance was only {status['record']}")
                return at

    def trip(self, space):
        began = time.perf_counter()
        self.send([reading(space, 0.3, sensor=f"trip {space}")])
        return self.wait(lambda status: {"space": space, "kind": "smoke"} in status["hazards"]) - began

    def clear(self, space):
        calm = reading(space, 0, sensor=f"trip {space}")
        # The action changes nothing, but starts a cycle.
        nudge = orjson.dumps({"action": "start", "operator": "benchmark", "reason": "clearing"})
        self.send([calm, calm, calm, *([] if self.client else [nudge])])
        self.wait(lambda status: not status["hazards"])

    def close(self):
        self.process.terminate()
        self.process.wait()
        if self.client:
            self.client.disconnect()


@contextmanager
def live(mqtt=False, options=()):
    with tempfile.TemporaryDirectory() as name:
        folder, broker, port = Path(name), None, None
        if mqtt:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port = probe.getsockname()[1]
            settings = "allow_anonymous true\nmax_queued_messages 100000\nmax_inflight_messages 1000\n"
            (folder / "broker.conf").write_text(
                f"listener {port} 127.0.0.1\nset_tcp_nodelay true\n{settings}"
            )
            path = os.environ["PATH"] + ":/usr/sbin"
            broker = subprocess.Popen(
                ["mosquitto", "-c", folder / "broker.conf"], stderr=subprocess.DEVNULL, env={"PATH": path}
            )
            time.sleep(0.5)
        service = None
        try:
            service = Live(folder, port, options)
            yield service
        finally:
            if service:
                service.close()
            if broker:
                broker.terminate()
                broker.wait()


def send_steadily(service, rate, stop, count=10**9):
    lines, began, sent = calm_readings(count), time.perf_counter(), 0
    while sent < count and not stop.is_set():
        service.send([next(lines) for _ in range(min(rate // 50, count - sent))])
        sent += rate // 50
        time.sleep(max(0, began + sent / rate - time.perf_counter()))


def show(name, figure, met):
    print(f"{name:<58} {figure}  {'met' if met else 'NOT MET'}", flush=True)


def show_latency(name, times):
    times = sorted(times)
    median, p99 = times[len(times) // 2], times[math.ceil(len(times) * 0.99) - 1]
    show(name, f"median {median * 1000:.0f} ms, p99 {p99 * 1000:.0f} ms, n={len(times)}", p99 <= LATENCY_S)


def latency():
    print(f"From a tripping reading to recorded, published guidance: {len(SPACES):,} spaces, 1,000 occupants")
    rng = random.Random(1)
    # Corridors and stairs change the most routes, so they are drawn more often than their share.
    ways = [space.id for space in BUILDING.spaces if space.kind != "room"]
    for name, rate in (("each sensor every 5 s", 400), (f"{RATE:,} readings a second", RATE)):
        times = []
        for _ in range(STARTS):
            with live() as service:
                stop = threading.Event()
                sender = threading.Thread(target=send_steadily, args=(service, rate, stop))
                sender.start()
                for trip in range(TRIPS_A_START):
                    time.sleep(rng.uniform(0.2, 0.6))
                    space = rng.choice(ways if trip % 2 else SPACES)
                    times.append(service.trip(space))
                    service.clear(space)
                stop.set()
                sender.join()
        show_latency(f"  standard input, {name}", times)
        show_latency("    of which first alarms, which decide for everyone", times[::TRIPS_A_START])
    times = []
    for _ in range(STARTS):
        with live(mqtt=True) as service:
            times.append(service.trip(rng.choice(ways)))
    show_latency("  MQTT, first alarms", times)


def throughput():
    print(f"Readings a second, all recorded (target {RATE:,})")
    for mqtt, count in ((False, 400_000), (True, 200_000)):
        with live(mqtt) as service:
            began = time.perf_counter()
            # A pipe holds its sender back. A broker does not, so it is sent a little over the target.
            send_steadily(service, RATE * 11 // 10 if mqtt else 100_000, threading.Event(), count)
            service.trip(SPACES[0])
            rate = count / (time.perf_counter() - began)
            service.close()
            with open_record(service.db) as record:
                ((stored,),) = record.source.rows("SELECT COUNT(*) FROM readings")
        name = "  MQTT, one reading a message" if mqtt else "  standard input, as fast as it will take them"
        show(name, f"{rate:,.0f}, {stored - 1:,} of {count:,} stored", rate >= RATE and stored == count + 1)


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as name:
        os.environ["SAFECORE_HOME"] = name
        yield Path(name) / "live.db"


def uplink(number):
    """As The Things Stack sends one, with three gateways in range."""
    heard_by = {"gateway_ids": {"gateway_id": "roof", "eui": "9C5C8E00001A05C4"}, "rssi": -35, "snr": 5.2}
    message = {"f_cnt": number, "decoded_payload": {"temperature": 20 + number % 97 / 100}}
    return orjson.dumps(
        {
            "received_at": 1_700_000_000 + number / 1000,
            "uplink_message": message | {"rx_metadata": [heard_by] * 3},
        }
    )


def screening():
    print(f"Messages a processor second, screened, decided and recorded (target {RATE:,})")
    paths = {"value_path": "uplink_message.decoded_payload.temperature", "time_path": "received_at"}
    devices = {
        space: MapEntry(Sensor(space, "temperature", (space,), "C"), True, "", topic=f"up/{space}", **paths)
        for space in SPACES
    }
    count = 40_000
    for name, sensor_map, messages in (
        ("safecore's own", {}, map(Message, calm_readings(count))),
        (
            "LoRaWAN uplinks",
            devices,
            (Message(uplink(n), topic=f"up/{SPACES[n % len(SPACES)]}") for n in range(count)),
        ),
    ):
        with scratch() as db:
            sent, service = list(messages), Service(Settings(BUILDING, db, sensor_map=sensor_map), len)
            began = time.process_time()
            service.receive(sent, wait=True)
            rate = count / (time.process_time() - began)
            service.close("it was told to stop")
        show(f"  {name}", f"{rate:,.0f}", rate >= RATE)


def restart():
    print("Processor time from a start to guidance, during a fire (target: one period, 5 s)")
    for building, people in ((BUILDING, 1_000), (tower(100), 10_000)):
        with scratch() as db:
            settings = Settings(building, db, positions=tuple(crowd(building, people)))
            service = Service(settings, len)
            service.receive([Message(reading(building.spaces[0].id, 0.3))], wait=True)
            service.close("it was told to stop")
            renamed = replace(settings, building=replace(building, name="Renamed"))
            for name, changed in (("resumed", settings), ("handed over", renamed)):
                gc.disable()  # As the command does.
                began = time.process_time()
                service = Service(changed, len)
                taken_s = time.process_time() - began
                service.close("it was told to stop")
                gc.enable()
                size = f"{len(building.spaces):,} spaces, {people:,} people"
                show(f"  {size}, {name}", f"{taken_s:.2f} s", taken_s <= 5 and not service.state.standby)


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def week():
    print("Memory over a simulated week: a cycle every 5 s, visitors, bad messages and a fire each day")
    building, now_s, rng = tower(1, bays=6), [0.0], random.Random(2)
    spaces, daily = [space.id for space in building.spaces], []
    # In memory where possible, since a week of syncs to a disk takes an hour.
    with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as name:
        os.environ["SAFECORE_HOME"] = name
        service = Service(
            Settings(building, Path(name) / "week.db"), lambda events: None, print, lambda: now_s[0]
        )
        tune_interpreter()
        for cycle in range(7 * 17_280):
            now_s[0] += 5
            burning = spaces[cycle // 17_280] if 1_000 < cycle % 17_280 < 1_100 else None
            lines = [reading(s, 0.3 * (s == burning), time_s=now_s[0]) for s in spaces[cycle % 12 :: 12]]
            if cycle % 60 == 0:
                for visitor, space in ((cycle, rng.choice(spaces)), (cycle - 600, "outdoors")):
                    lines.append(
                        orjson.dumps({"occupant": f"v{visitor}", "space": space, "time_s": now_s[0]})
                    )
                lines += [b"noise %d" % cycle, reading(f"nowhere {cycle}", 1)]
            service.receive(map(Message, lines))
            service.tick()
            if cycle % 17_280 == 17_279:
                daily.append(resident_mb())
                print(f"  day {len(daily)}: {daily[-1]:.1f} MB", flush=True)
        service.close("its input ended")
    show(
        "  growth from day 2 to day 7 (flat is under 2 MB)",
        f"{daily[-1] - daily[1]:.1f} MB",
        daily[-1] - daily[1] < 2,
    )


if __name__ == "__main__":
    for part in (latency, throughput, screening, restart, week):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
