"""How large the record is where routes are long, and how much memory it takes to write and to verify.

`--growth` runs the towers of 10 and 100 storeys instead, with every space planned for.
"""

import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from audit import Recorder, Schedule, verify
from benchmarks.shapes import crowd, tower
from buildings import make_reading, make_sensor
from safecore import DEFAULT_POLICY, OUTDOORS, Building, Link, Space, untracked_positions


def spreading_smoke(places, others=()):
    """Smoke reaches one more of the places in each cycle. The other sensors read clear throughout."""
    sensors = [make_sensor(place, "smoke") for place in (*places, *others)]
    return [
        make_reading(sensor, cycle * 5_000, 0.5 * (at < min(cycle, len(places))))
        for cycle in range(len(places) + 1)
        for at, sensor in enumerate(sensors)
    ]


def climbing(floors, people=None):
    """Smoke climbs one of four stairs, a storey in each cycle."""
    building = tower(floors)
    positions = crowd(building, people) if people else untracked_positions(building)
    return building, spreading_smoke([f"s0-{floor}" for floor in range(floors)]), positions


def twin_tunnel(spaces):
    """Two tubes with a cross passage at every tenth space. Smoke spreads from two seats."""
    length = spaces // 2
    rooms = [Space(f"{tube}{at}", "corridor", area_cm2=2_000_000) for tube in "ab" for at in range(length)]
    links = [
        Link(f"{tube}{at}+", f"{tube}{at}", f"{tube}{at + 1}", "opening", 25_000, 8_000)
        for tube in "ab"
        for at in range(length - 1)
    ]
    links += [Link(f"cross{at}", f"a{at}", f"b{at}", "door", 15_000, 1_400) for at in range(5, length, 10)]
    links += [
        Link(f"portal-{tube}{at}", f"{tube}{at}", OUTDOORS, "opening", 12_000, 8_000)
        for tube in "ab"
        for at in (0, length - 1)
    ]
    building = Building("Twin tunnel", tuple(rooms), tuple(links))
    seats = (("a", length // 3), ("b", 20))
    smoke = spreading_smoke([f"{tube}{seat + at}" for tube, seat in seats for at in range(5)])
    return building, smoke, untracked_positions(building)


SHAPES = {
    "tower": lambda: climbing(80, 4_000),
    "tunnel": lambda: twin_tunnel(2_000),
    "10 storeys": lambda: climbing(10),
    "100 storeys": lambda: climbing(100),
}


def child(task, db):
    """Runs in a process of its own, so that the peak memory is its own."""
    if task == "verify":
        if not verify(db).ok:
            sys.exit("the record does not verify")
    else:
        building, readings, positions = SHAPES[task]()
        with Recorder(db, building) as recorder:
            for _ in recorder.play(Schedule(DEFAULT_POLICY, readings, positions)):
                pass
    peak_kb = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    print(json.dumps([time.process_time(), int(peak_kb) / 1024]))


def measured(task, db):
    command = [sys.executable, "-m", "benchmarks.record_size", "--child", task, db]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def recorded(name, folder):
    """Prints the figures; gives the record's megabytes, the peak memory's, and how often advice changed."""
    db = folder / f"{name}.db"
    seconds, memory_mb = measured(name, db)
    with closing(sqlite3.connect(db)) as connection:
        decisions, changed = connection.execute("SELECT COUNT(*), SUM(changed) FROM decisions").fetchone()
    size_mb = db.stat().st_size / 1e6
    print(
        f"{name}: a record of {size_mb:.1f} MB, in {seconds:.1f} s of processor time and {memory_mb:.0f} MB; "
        f"{decisions:,} decisions, of which {changed:,} changed the advice",
        flush=True,
    )
    return size_mb, memory_mb, changed


def judge(target, met):
    print(f"  {target}: {'met' if met else 'NOT MET'}", flush=True)


def main():
    with tempfile.TemporaryDirectory() as name:
        os.environ["SAFECORE_HOME"] = name
        folder = Path(name)
        if "--growth" in sys.argv:
            (low_mb, _, few), (high_mb, _, many) = (
                recorded(n, folder) for n in ("10 storeys", "100 storeys")
            )
            growth = f"the record grows {high_mb / low_mb:.1f} times, changed advice {many / few:.1f} times"
            judge(f"{growth}; at most twice as fast", high_mb / low_mb <= 2 * many / few)
            return
        judge("at most 30 MB", recorded("tower", folder)[0] <= 30)
        size_mb, memory_mb, _ = recorded("tunnel", folder)
        judge("at most 30 MB, in 200 MB", size_mb <= 30 and memory_mb <= 200)
        seconds, memory_mb = measured("verify", folder / "tunnel.db")
        print(f"verifying the tunnel: {seconds:.1f} s of processor time and {memory_mb:.0f} MB")


if __name__ == "__main__":
    child(*sys.argv[2:]) if "--child" in sys.argv else main()
