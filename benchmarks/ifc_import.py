"""How long an IFC import takes: against merely opening the model, and at ten times the spaces."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import ifcopenshell

from buildings import load_building
from buildings.drawing.folder import write_sheets
from buildings.ifc import ImportResult, import_model
from examples.office.sketch import STOREY_M, Sketch

CORPUS = Path(os.environ.get("SAFECORE_CORPUS", Path(__file__).parents[2] / "shared" / "corpus")) / "ifc"
TARGET_RATIO = 5
TARGET_GROWTH = 13  # For ten times the spaces.
_REPEATS = 3
_SIZES = (("small", 3, 20), ("ten times as tall", 30, 20), ("ten times as long", 3, 205))  # Floors, bays.


def block(path: Path, floors: int, bays: int) -> Path:
    """Floors of offices on both sides of one corridor, with a stair and an exit every ten bays."""
    sketch = Sketch("Block")
    for floor in range(floors):
        sketch.storey(f"Level {floor}", floor * STOREY_M)
        wells = [(3 * bay + 0.1, 10.5, 3 * bay + 2.9, 14.5) for bay in range(0, bays, 10)]
        sketch.slab((0, 0, 3 * bays, 14.6), holes=wells if floor else [])
        sketch.room(f"{floor}-C", "Corridor", (0, 6, 3 * bays, 8.4))
        for bay in range(bays):
            west, is_stair = 3 * bay, bay % 10 == 0
            sketch.room(f"{floor}-S{bay}", "Office", (west, 0, west + 3, 6))
            sketch.room(f"{floor}-N{bay}", "Stair" if is_stair else "Office", (west, 8.4, west + 3, 14.6))
            sketch.door((west + 1.5, 6))
            (sketch.opening if bay % 10 == 5 else sketch.door)((west + 1.5, 8.4))
            if is_stair and floor < floors - 1:
                sketch.dogleg(west + 0.1, 10.5)
            if is_stair and floor == 0:
                sketch.door((west + 1.5, 0))
    return sketch.save(path)


def cpu_s(work: Callable[[], object], repeats: int = _REPEATS) -> float:
    """The least processor time of a few runs, child processes included."""

    def now() -> float:
        return time.process_time() + os.times().children_user + os.times().children_system

    times = []
    for _ in range(repeats):
        start = now()
        work()
        times.append(now() - start)
    return min(times)


def python(*arguments: object) -> None:
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)


def verdict(ratio: float, target: float) -> str:
    return f"{ratio:.1f} times (target {target}: {'met' if ratio <= target else 'MISSED'})"


def real_models(folder: Path) -> None:
    for path in sorted(CORPUS.glob("*.ifc*")):
        repeats = _REPEATS if path.stem == "DigitalHub" else 1
        opened, imported = (cpu_s(partial(read, path), repeats) for read in (ifcopenshell.open, import_model))
        print(f"{path.name}: open {opened:.2f} s, import {imported:.2f} s")
        if path.stem == "DigitalHub":
            print(f"  as a library call: {verdict(imported / opened, TARGET_RATIO)}")
            opened = cpu_s(
                partial(python, "-c", "import sys, ifcopenshell; ifcopenshell.open(sys.argv[1])", path)
            )
            command = cpu_s(
                partial(python, "-m", "safecore_cli.main", "import", path, "-o", folder / "b.json")
            )
            judged = verdict(command / opened, TARGET_RATIO)
            print(f"  as a command, {command:.2f} s against {opened:.2f} s: {judged}")


def _import_into(found: list[ImportResult], path: Path) -> None:
    found.append(import_model(path))


def growth(folder: Path) -> None:
    per_space: list[float] = []
    for name, floors, bays in _SIZES:
        path = block(folder / "block.ifc", floors, bays)
        found: list[ImportResult] = []
        # A large block takes long enough for one run to tell.
        seconds = cpu_s(partial(_import_into, found, path), 1 if per_space else _REPEATS)
        counts = found[0].counts()
        if counts["reach_an_exit"] != counts["spaces"]:
            raise SystemExit(f"the {name} block was imported wrongly: {counts}")
        per_space.append(seconds / counts["spaces"])
        grown = f", {verdict(10 * per_space[-1] / per_space[0], TARGET_GROWTH)}" if len(per_space) > 1 else ""
        print(f"{name}, {counts['spaces']:,} spaces: {seconds:.2f} s{grown}")


def outlined(folder: Path) -> None:
    """A building file with one floor given as outlines, and repeated."""
    for name, floors, bays in _SIZES:
        spaces = [{"id": "hall", "kind": "corridor", "rectangle": [0, 6, 3 * bays, 8.4]}]
        links = [{"id": "out", "from": "hall", "to": "outdoors", "width_m": 2, "position": [0, 7]}]
        for bay, (side, low) in product(range(bays), (("S", 0), ("N", 8.4))):
            spaces.append({"id": f"{side}{bay}", "rectangle": [3 * bay, low, 3 * bay + 3, low + 6]})
            links.append({"id": f"d{side}{bay}", "from": f"{side}{bay}", "to": "hall", "width_m": 0.9})
        repeat = [{"floor": 0, "copies": list(range(1, floors))}]
        (folder / "b.json").write_text(json.dumps({"repeat": repeat, "spaces": spaces, "links": links}))
        read = cpu_s(partial(load_building, folder / "b.json"), 1)
        drawn = cpu_s(partial(write_sheets, load_building(folder / "b.json"), folder / "plans", {}, []), 1)
        print(f"outlines, {name}, {floors * len(spaces):,} spaces: read {read:.2f} s, drawn {drawn:.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        if not CORPUS.is_dir():
            print(f"No real models at {CORPUS}; set SAFECORE_CORPUS.")
        real_models(Path(folder))
        growth(Path(folder))
        outlined(Path(folder))


if __name__ == "__main__":
    main()
