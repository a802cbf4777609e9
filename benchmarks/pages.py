"""The report and the viewer: how long each takes to make, and how smoothly the viewer plays.

Run with `python -m benchmarks.pages`. It needs the corpus (for DigitalHub) and chromium on PATH.
"""

import json
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from audit import Recorder, Schedule
from benchmarks.shapes import crowd, tower
from buildings import make_reading, make_sensor
from compliance.report import build_report, report_files
from compliance.viewer import build_viewer
from safecore import DEFAULT_POLICY
from sim import load_scenario
from sim.recording import simulate_recorded
from sim.scenario.catalogue import find_in_corpus
from tests.compliance.pages import QUIET_CHROMIUM

MOST_GROWTH = 15  # For ten times the input.
LEAST_FPS = 30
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


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["SAFECORE_HOME"] = name
        small = record_tower(folder / "small.db", 4, 600)
        make_pages("First call, with its imports", small)
        print("CPU time, with verification and (for the report) replay:")
        hub = record_digital_hub(folder)
        make_pages("DigitalHub, 500 people", hub)
        usual = make_pages("416 spaces, 400 people, 10 min", small)
        larger = {
            "building": make_pages(
                "4,160 spaces, 4,000 people, 10 min", record_tower(folder / "tall.db", 40, 600)
            ),
            "run": make_pages("416 spaces, 400 people, 100 min", record_tower(folder / "long.db", 4, 6000)),
        }
        results = [
            judge(
                f"{page} at ten times the {what}: {large / base:.1f}×; target {MOST_GROWTH}×",
                large <= MOST_GROWTH * base,
            )
            for what, times in larger.items()
            for page, base, large in zip(("Report", "Viewer"), usual, times, strict=True)
        ]
        results += play(hub.with_suffix(".html"))
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
