"""The report, the viewer and the control room. Name any of these to run only those:

`growth`   how long the report and the viewer take to make
`frames`   how smoothly the viewer plays; it needs the corpus (for DigitalHub), and chromium on PATH
`tower`    the memory of `view`, when smoke climbs one stair of 80 storeys with 4,000 people
`room`     guidance, and the control room's state, with fifty pages open and one stalled
`words`    instructions a second
"""

import json
import os
import random
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path

from playwright.sync_api import sync_playwright

from audit import Recorder, Schedule
from benchmarks.live import BUILDING, LATENCY_S, live
from benchmarks.record_size import measured
from benchmarks.shapes import crowd, tower
from buildings import make_reading, make_sensor
from buildings.instructions import Instructor
from compliance.report import build_report, report_files
from compliance.viewer import build_viewer
from safecore import DEFAULT_POLICY, Observation, start, step
from sim import load_scenario
from sim.recording import simulate_recorded
from sim.scenario.catalogue import find_in_corpus
from tests.compliance.pages import QUIET_CHROMIUM

MOST_GROWTH = 15  # For ten times the input.
LEAST_FPS = 30
MOST_VIEW_MB = 300
ASK_EVERY_S, TRIPS = 0.4, 25
FRAMES = """async (turning) => {
  const gaps = [];
  update({ time: data.start + 30, playing: true });
  for (let last = await new Promise(requestAnimationFrame); gaps.length < 240; ) {
    if (turning) drag(3, 0, false);
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}"""


def record_digital_hub(folder):
    scenario = {
        "building": str(find_in_corpus("ifc/DigitalHub.ifc", "")),
        "occupants": [{"count": 500}],
        "fire": [{"space": "1-5", "growth": "fast"}],
        "pre_movement": {"low_s": 30, "high_s": 150},
        "duration_s": 600,
    }
    (folder / "hub.json").write_text(json.dumps(scenario))
    simulate_recorded(load_scenario(folder / "hub.json"), folder / "hub.db")
    return folder / "hub.db"


def record_tower(db, floors, seconds):
    """A smoke sensor in each corridor bay of a tower, with 100 people a floor and one bay filling."""
    building = tower(floors)
    sensors = [make_sensor(space.id, "smoke") for space in building.spaces if space.kind == "corridor"]
    readings = [
        make_reading(sensor, time_s * 1000, time_s / seconds if number == 9 else time_s % 7 / 1000)
        for time_s in range(0, seconds, 5)
        for number, sensor in enumerate(sensors)
    ]
    with Recorder(db, building) as recorder:
        for _ in recorder.play(Schedule(DEFAULT_POLICY, readings, crowd(building, 100 * floors))):
            pass
    return db


def make_pages(name, db):
    began = time.process_time()
    files = report_files(build_report(db))
    between = time.process_time()
    size = db.with_suffix(".html").write_bytes(build_viewer(db).html.encode())
    report_s, viewer_s = between - began, time.process_time() - between
    print(
        f"{name:<34} report {report_s:5.2f} s ({len(files['report.pdf']) / 1e6:.1f} MB PDF)   "
        f"viewer {viewer_s:5.2f} s ({size / 1e6:.1f} MB)"
    )
    return report_s, viewer_s


def judge(text, met):
    print(f"{text}: {'met' if met else 'MISSED'}")
    return met


def play(page_path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM)
        page = browser.new_page(offline=True, viewport={"width": 1440, "height": 900})
        page.goto(page_path.as_uri())
        for doing, turning in (("playing", False), ("playing and turning", True)):
            gaps = page.evaluate(FRAMES, turning)
            fps, slow_ms = 1000 / statistics.mean(gaps), statistics.quantiles(gaps, n=20)[-1]
            figures = f"{fps:.0f} frames/s, 95 % within {slow_ms:.0f} ms, with no GPU"
            yield judge(f"DigitalHub, {doing}: {figures}; target {LEAST_FPS}", fps >= LEAST_FPS)


def growth(folder):
    small = record_tower(folder / "small.db", 4, 600)
    make_pages("First call, with its imports", small)
    print("CPU time, with verification and (for the report) replay:")
    usual = make_pages("416 spaces, 400 people, 10 min", small)
    larger = {
        "building": make_pages(
            "4,160 spaces, 4,000 people, 10 min", record_tower(folder / "tall.db", 40, 600)
        ),
        "run": make_pages("416 spaces, 400 people, 100 min", record_tower(folder / "long.db", 4, 6000)),
    }
    for what, times in larger.items():
        for page, base, large in zip(("Report", "Viewer"), usual, times, strict=True):
            figures = f"{page} at ten times the {what}: {large / base:.1f}×; target {MOST_GROWTH}×"
            yield judge(figures, large <= MOST_GROWTH * base)


def frames(folder):
    hub = record_digital_hub(folder)
    make_pages("DigitalHub, 500 people", hub)
    yield from play(hub.with_suffix(".html"))


def tall_tower(folder):
    db, page = folder / "tower.db", folder / "tower.html"
    measured("tower", db)
    script = (
        "import atexit, sys; from safecore_cli.main import main; "
        "atexit.register(lambda: print(open('/proc/self/status').read())); main()"
    )
    before = os.times()
    status = subprocess.run(
        [sys.executable, "-c", script, "view", db, "-o", page], capture_output=True, check=True
    )
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    memory_mb = int(re.search(rb"VmHWM:\s*(\d+)", status.stdout)[1]) / 1024
    figures = f"{memory_mb:.0f} MB and {seconds:.0f} s, for a page of {page.stat().st_size / 1e6:.0f} MB"
    yield judge(f"view of the tower: {figures}; target {MOST_VIEW_MB} MB", memory_mb <= MOST_VIEW_MB)


def ask_for_state(connection, tag=""):
    connection.request("GET", "/state.json", headers={"If-None-Match": tag})
    answer = connection.getresponse()
    return answer.read(), answer.getheader("ETag")


def open_pages(port, count):
    """Runs in a process of its own, and asks as that many pages do."""
    stalled = socket.create_connection(("127.0.0.1", port))
    stalled.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n" * 200)  # It never reads the answers.
    tags = {HTTPConnection("127.0.0.1", port): "" for _ in range(count)}
    while True:
        for connection, tag in tags.items():
            began = time.perf_counter()
            _, tags[connection] = ask_for_state(connection, tag)
            time.sleep(max(0, began + ASK_EVERY_S / count - time.perf_counter()))


def trips(service, port):
    """From a tripping reading: the time to guidance, and to the hazard's being in the state."""
    watcher = HTTPConnection("127.0.0.1", port)
    ways = [space.id for space in BUILDING.spaces if space.kind != "room"]
    for space in random.Random(1).sample(ways, TRIPS):
        began, guidance_s = time.perf_counter(), service.trip(space)
        while not any(
            hazard["place"] == space and hazard["cleared_s"] is None
            for hazard in json.loads(ask_for_state(watcher)[0])["hazards"]
        ):
            time.sleep(0.02)
        yield guidance_s, time.perf_counter() - began - guidance_s
        service.clear(space)


def room(folder):
    print(f"{len(BUILDING.spaces):,} spaces, 1,000 occupants, {TRIPS} trips; wall time, so run it alone")
    for count in (0, 50):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        with live(options=["--serve", str(port)]) as service:
            ask_for_state(HTTPConnection("127.0.0.1", port))
            pages = get_context("spawn").Process(target=open_pages, args=(port, count), daemon=True)
            if count:
                pages.start()
                time.sleep(3)
            guidance, shown = zip(*trips(service, port), strict=True)
            if count:
                if not pages.is_alive():
                    raise RuntimeError("the pages stopped asking")
                pages.kill()
        figures = f"median {statistics.median(guidance) * 1000:.0f} ms, worst {max(guidance) * 1000:.0f} ms"
        yield judge(f"Guidance, {count} pages: {figures}; target 250 ms", max(guidance) <= LATENCY_S)
        on_page_s = max(shown) + ASK_EVERY_S
        yield judge(f"  on a page, at worst {on_page_s:.2f} s later; target 1 s", on_page_s <= 1)


def words(folder):
    building = tower(40)
    smoke = [make_reading(make_sensor(place, "smoke"), 0, 0.5) for place in ("s0-7", "c7-1")]
    began = time.process_time()
    state, outcome = step(start(building), Observation(0, smoke, crowd(building, 10_000)))
    between = time.process_time()
    Instructor(building).cycle(outcome, state.conditions)
    deciding_s, wording_s = between - began, time.process_time() - between
    figures = f"{len(outcome.decisions):,} decisions and {len(outcome.signs):,} signs in {wording_s:.2f} s"
    yield judge(
        f"Words for {figures}; target half of the {deciding_s:.2f} s to decide", wording_s <= deciding_s / 2
    )


def main():
    parts = {"growth": growth, "frames": frames, "tower": tall_tower, "room": room, "words": words}
    with tempfile.TemporaryDirectory() as name:
        os.environ["SAFECORE_HOME"] = name
        results = [met for part in sys.argv[1:] or parts for met in parts[part](Path(name))]
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
