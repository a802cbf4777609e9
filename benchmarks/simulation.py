"""`flow` movement with fixed routes against jupedsim-network, on the same buildings and crowds.

Each side is timed from a building and its crowd to a result, routing included, with its own default step.
A design fire in a tall tower is timed too.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import jupedsim_network as peer

from benchmarks.shapes import crowd, tower
from buildings import save_building
from safecore import DEFAULT_POLICY, OUTDOORS, Building, Link, Space
from safecore.model.parameters import SPEED_MM_PER_S
from sim import Scenario, simulate, validation
from sim.bound import lower_bound
from sim.topology import topology_of

TARGET_RATIO = 2
TARGET_FIRE_S = 20
# Storeys, people and the burning floor. Low down, smoke takes every stair and cuts nearly everyone off.
FIRES = ((10, 500, 2), (100, 5_000, 90), (100, 5_000, 2), (100, 5_000, 2, "none"))
NEAREST_EXIT = replace(DEFAULT_POLICY, name="nearest exit", coordination="none", candidates=1)


def open_tower(floors):
    """One open floor and two stairs on each storey: the coarse graph that the peer is made for."""
    spaces, links = [], []
    for floor in range(floors):
        spaces += [Space(f"{side}{floor}", "room", floor, 6_000_000) for side in "ab"]
        for side in "ab":
            stair = f"stair-{side}{floor}"
            spaces.append(Space(stair, "stair", floor, 150_000))
            links.append(Link(f"door-{side}{floor}", f"{side}{floor}", stair, "door", 20_000, 900))
            below, kind = (f"stair-{side}{floor - 1}", "stair") if floor else (OUTDOORS, "door")
            links.append(Link(f"flight-{side}{floor}", stair, below, kind, 9_000, 1_200))
    return Building(f"Open tower of {floors}", tuple(spaces), tuple(links))


def run_peer(scenario):
    network = peer.Network()
    network.add_safe(OUTDOORS)
    for space in scenario.building.spaces:
        if space.kind == "stair":
            network.add_stair(space.id, riser=0.178, tread=0.279, area=space.area_cm2 / 10_000)
        else:
            network.add_room(space.id, area=space.area_cm2 / 10_000)
    for link in scenario.building.links:
        size = {"width": link.width_mm / 1000, "length": link.length_mm / 1000}
        network.connect(link.source, link.target, kind=link.kind, bidirectional=not link.is_exit, **size)
    counts = Counter(position.space for position in scenario.positions)
    groups = [peer.Population(space, n, speed=SPEED_MM_PER_S["level"] / 1000) for space, n in counts.items()]
    return peer.NetworkSimulation(network, groups, t_max=20_000).run(seed=0, record=False).evacuation_time


def run_ours(scenario):
    topology_of.cache_clear()
    return simulate(scenario)


def best_of(repeats, work, argument):
    times = []
    for _ in range(repeats):
        began = time.process_time()
        answer = work(argument)
        times.append(time.process_time() - began)
    return min(times), answer


def limit_processor():
    resource.setrlimit(resource.RLIMIT_CPU, (2 * TARGET_FIRE_S, 2 * TARGET_FIRE_S))


def design_fire(floors, people, burning, guidance="personal"):
    """`safecore sim` as a user runs it, with its record and its bounds, on a fire in a tower."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_building(tower(floors, bays=6), folder / "tower.json")
        scenario = {
            "building": "tower.json",
            "occupants": {"count": people},
            "fire": {"space": f"r{burning}-1-0", "growth": "fast"},
            "guidance": guidance,
            "pre_movement": {"low_s": 30, "high_s": 90},
        }
        (folder / "fire.json").write_text(json.dumps(scenario))
        command = [sys.executable, "-m", "safecore_cli.main", "sim", folder / "fire.json", "--json"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(
            [*command, "--db", folder / "run.db"], stdout=subprocess.PIPE, preexec_fn=limit_processor
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    met, found = not done.returncode and cpu_s < TARGET_FIRE_S, "it was stopped"
    if not done.returncode:
        result = json.loads(done.stdout)
        found = f"{result['decisions']:,} decisions, {result['evacuated']:,} out"
    print(
        f"  {floors} storeys, {people:,} people, fire on floor {burning}, guidance {guidance}: "
        f"{cpu_s:.1f} s; {found}  {'met' if met else 'MISSED'}"
    )
    return met


def main():
    print(f"CPU time of `safecore sim` with a design fire (target: under {TARGET_FIRE_S} s)")
    met = sum(design_fire(*case) for case in FIRES) == len(FIRES)
    print("Clearance, against the peer (target: within 15%)")
    rooms = {
        "IMO 4": validation.small_room(),
        "IMO 9, four exits": validation.large_room(4),
        "IMO 9, two exits": validation.large_room(2),
    }
    for name, scenario in rooms.items():
        ours_s, theirs_s = run_ours(scenario).max_time_s, run_peer(scenario)
        close = abs(ours_s / theirs_s - 1) <= validation.PEER_TOLERANCE
        met &= close
        print(f"  {name:<20}{ours_s:6.0f} s, peer {theirs_s:4.0f} s  {'met' if close else 'MISSED'}")

    print(f"CPU time with fixed routes (target: {TARGET_RATIO} times as fast)")
    for building, people in (
        (open_tower(12), 1_000),
        (open_tower(40), 10_000),
        (tower(12, bays=6), 1_000),
        (tower(40, bays=6), 10_000),
    ):
        scenario = Scenario(building, crowd(building, people), NEAREST_EXIT, advice="once")
        repeats = 5 if people <= 1_000 else 1
        ours_s, result = best_of(repeats, run_ours, scenario)
        theirs_s, cleared_s = best_of(repeats, run_peer, scenario)
        bound_cpu_s, bound_s = best_of(1, lower_bound, result)
        fast = theirs_s / ours_s >= TARGET_RATIO and result.evacuated == people
        met &= fast
        print(
            f"  {building.name}, {len(building.spaces):,} spaces, {people:,} people: {ours_s:.2f} s, "
            f"peer {theirs_s:.2f} s, {theirs_s / ours_s:.1f} times  {'met' if fast else 'MISSED'}\n"
            f"    cleared in {result.max_time_s:.0f} s, peer {cleared_s:.0f} s; "
            f"lower bound {bound_s:.0f} s, found in {bound_cpu_s:.1f} s"
        )
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
