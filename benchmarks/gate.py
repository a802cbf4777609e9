"""The single-fire analysis and the whole gate, by size and on the shapes that are worst for them."""

import tempfile
import time
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path

import networkx

from benchmarks.shapes import grid, tower
from buildings import save_building
from compliance.egress.single_fire import single_fires
from compliance.gate import output
from compliance.gate.baseline import save_baseline
from compliance.gate.building import Request, gate_building
from safecore import OUTDOORS, Building, Link, Space, compile_site

SIZE = 5_000
ANALYSIS_TARGET_S = 2
GATE_TARGET_S = 10
GROWTH_TARGET = 20  # For ten times the spaces.


def chain(size, *, exits=1, one_way=False, parts=1):
    spaces = tuple(Space(f"r{n}", part_of=f"w{n // parts}" if parts > 1 else None) for n in range(size))
    links = [Link(f"d{n}", f"r{n}", f"r{n - 1}" if n else OUTDOORS, one_way=one_way) for n in range(size)]
    links += [Link("far", f"r{size - 1}", OUTDOORS)] * (exits - 1)
    return Building("Chain", spaces, tuple(links))


def tower_in_parts(size):
    """Each floor's corridor is one space, split in the middle by a locked door."""
    whole = tower(size // 124, bays=24)
    spaces = (replace(s, part_of=f"hall{s.floor}") if s.kind == "corridor" else s for s in whole.spaces)
    links = (replace(k, locked=k.kind == "opening" and k.id.endswith("-12")) for k in whole.links)
    return Building(whole.name, tuple(spaces), tuple(links))


SHAPES = {
    "tower": lambda size: tower(size // 124, bays=24),
    "tower, one stair": lambda size: tower(size // 121, bays=24, stairs=1),
    "tower, split corridors": tower_in_parts,
    "grid": lambda size: grid(round(size**0.5)),
    "chain": chain,
    "chain, exit at each end": partial(chain, exits=2),
    "one-way chain in parts": partial(chain, one_way=True, parts=2),
}


def cpu_s(work, *arguments, repeat=3):
    return min(
        timeit.repeat(partial(work, *arguments), "gc.enable()", time.process_time, repeat=repeat, number=1)
    )


def by_networkx(building):
    """The nearest peer. It gives the tree alone, and knows nothing of parts."""
    graph = networkx.Graph((link.source, link.target) for link in building.links).to_directed()
    networkx.immediate_dominators(graph, OUTDOORS)


def whole_gate(building):
    """Reading, three rule packs, a baseline after a door is locked, and every form of output."""
    with tempfile.TemporaryDirectory() as folder:
        path, baseline = Path(folder) / "building.json", Path(folder) / "baseline.json"
        save_building(building, path)
        save_baseline(gate_building(Request(path))[1], baseline)
        save_building(
            replace(building, links=(*building.links[:-1], replace(building.links[-1], locked=True))), path
        )

        def run():
            result, _ = gate_building(Request(path, rules=("adb", "ibc", "iz-1971"), baseline=baseline))
            return [*output.to_text(result)], output.to_markdown(result), output.to_junit(result)

        return cpu_s(run, repeat=1)


def main():
    print(f"CPU seconds, at about {SIZE:,} spaces and ten times that (analysis: best of 3)")
    print(f"{'shape':26}{'analysis':>9}{'x 10':>8}{'growth':>8}{'networkx':>10}{'whole gate':>12}  targets")
    for name, shape in SHAPES.items():
        building = shape(SIZE)
        small_s = cpu_s(single_fires, compile_site(building))
        large_s = cpu_s(single_fires, compile_site(shape(10 * SIZE)))
        peer = "-" if any(s.part_of for s in building.spaces) else f"{cpu_s(by_networkx, building):.2f}"
        gate_s = whole_gate(building)
        met = small_s <= ANALYSIS_TARGET_S and gate_s <= GATE_TARGET_S and large_s <= GROWTH_TARGET * small_s
        figures = f"{small_s:9.2f}{large_s:8.2f}{large_s / small_s:8.1f}{peer:>10}{gate_s:12.2f}"
        print(f"{name:26}{figures}  {'met' if met else 'NOT MET'}", flush=True)


if __name__ == "__main__":
    main()
