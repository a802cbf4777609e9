"""The built-in fire against CFAST, in buildings that it was not fitted to, and both against measured fires.

Both models get the same compartments, vents and fire. The measured fires need the NIST files of the corpus.
"""

import argparse
import json
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.shapes import grid, tower
from buildings import load_building
from sim import DesignFire, Fire, Ignition, Tenability, load_scenario
from sim.fire.cfast import run_in
from sim.fire.enclosure import enclose
from sim.fire.truth import Truth
from sim.fire.two_layer import burn_in
from sim.scenario.catalogue import FOLDER, MissingModelError, find_in_corpus
from sim.topology import topology_of

ROOT = Path(__file__).parents[1]
BURN_S = 360
COMPARTMENTS = 30
TARGET_ERROR = 0.25
UNSAFE = 1.1  # Later than CFAST by more than this factor.
TARGET_UNSAFE = 0.1
TARGET_RATIO = 100
# NIST's home smoke alarm tests: where each fire was.
MEASURED = {"SDC02": "living", "SDC05": "bedroom1", "SDC35": "living"}


def cases(every):
    office = load_building(ROOT / "examples/office/office.ifczip")
    library = load_building(FOLDER / "buildings/library.yaml")
    rectorate = load_building(FOLDER / "buildings/rectorate.yaml")
    yield office, "102", "fast", 0.5
    yield tower(3, bays=3, rooms_per_bay=2, stairs=2), "r0-1-0", "fast", 0.5
    yield grid(5), "r1-2", "fast", 1
    if every:
        yield office, "G05", "medium", 1
        yield office, "215", "fast", 0.03
        yield rectorate, "office-103", "medium", 1
        yield rectorate, "office-002", "ultra-fast", 0.5
        yield library, "east-stacks-1", "fast", 1


def untenable_s(fire, building):
    spans = Truth(fire, topology_of(building), Tenability()).spans
    return {span.place: span.start_s for span in reversed(spans)}


def processor_s():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work, *arguments):
    began = processor_s()
    return work(*arguments), processor_s() - began


def compare(every):
    ratios, early_only, speeds = [], 0, []
    for building, space, growth, doors_open in cases(every):
        design = DesignFire(building, (Ignition(space, growth, peak_kw=2_500),), BURN_S, doors_open)
        near = enclose(design).near_fire(COMPARTMENTS)
        theirs, theirs_s = timed(run_in, design, near)
        ours, ours_s = timed(burn_in, near, design.fuel, BURN_S)
        slow, quick = (untenable_s(Fire(model=air), building) for air in (theirs, ours))
        # A space that only CFAST loses is counted as lost at the end, which is too soon, so it is also named.
        own = [quick.get(place, BURN_S) / time_s for place, time_s in slow.items()]
        ratios += own
        early_only += len(quick.keys() - slow.keys())
        speeds.append((theirs_s, ours_s))
        print(
            f"  {building.name}, {space}, {growth}, doors {doors_open:.0%} open: {len(own)} spaces, "
            f"{len(slow.keys() - quick.keys())} missed, median {np.median(own) - 1:+.0%}; "
            f"peak {ours.upper[..., 0].max():.0f} °C against {theirs.upper[..., 0].max():.0f}; "
            f"{ours_s:.3f} s against {theirs_s:.1f} s",
            flush=True,
        )
    ratios, (theirs_s, ours_s) = np.array(ratios), np.sum(speeds, axis=0)
    error, unsafe, ratio = np.median(np.abs(ratios - 1)), np.mean(ratios > UNSAFE), theirs_s / ours_s
    results = [
        (
            error <= TARGET_ERROR,
            f"Median error {error:.0%} in {len(ratios)} spaces (target: {TARGET_ERROR:.0%})",
        ),
        (unsafe <= TARGET_UNSAFE, f"Over a tenth late in {unsafe:.0%} of them (target: {TARGET_UNSAFE:.0%})"),
        (ratio >= TARGET_RATIO, f"{ratio:.0f} times as fast (target: {TARGET_RATIO})"),
    ]
    for met, text in results:
        print(f"{text}  {'met' if met else 'MISSED'}")
    print(
        f"Late at all in {np.mean(ratios > 1):.0%}. {early_only} spaces are lost in the built-in fire alone."
    )
    return all(met for met, _ in results)


def measured():
    """The measured fires' heat release is not among the files, so both models burn a slow design fire."""
    files = {
        key: str(find_in_corpus(f"fires/nist-home{end}", ""))
        for key, end in (("building", ".json"), ("map", "-map.csv"))
    }
    home = load_building(files["building"])
    print("Time to untenable, in s: measured (the worst sensor of each room) / CFAST / built-in")
    for test, space in MEASURED.items():
        log = str(find_in_corpus(f"fires/NIST_Smoke_Alarms_{test}.csv", ""))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "home.json"
            path.write_text(json.dumps(files | {"sensors": log, "occupants": {"count": 1}}))
            real = untenable_s(load_scenario(path).fire, home)
        design = DesignFire(home, (Ignition(space, "slow", peak_kw=500),), 300, 1, (("front-door", 0.03),))
        whole = enclose(design)
        models = (run_in(design, whole), burn_in(whole, design.fuel, design.burn_s))
        found = [real, *(untenable_s(Fire(model=air), home) for air in models)]
        rooms = (f"{room} {' / '.join(f'{each.get(room, np.inf):.0f}' for each in found)}" for room in real)
        print(f"  {test}: {'; '.join(sorted(rooms))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="eight fires in place of three")
    print(f"Time to untenable, against CFAST in the {COMPARTMENTS} compartments nearest the fire")
    met = compare(parser.parse_args().all)
    try:
        measured()
    except MissingModelError:
        print("The measured fires are left out: SAFECORE_CORPUS does not name a folder that has them.")
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
