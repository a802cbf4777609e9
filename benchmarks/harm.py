"""How many people are harmed with guidance, beside fixed signs, the paper's policy and the least possible.

Each fire is the simulator's own, in a room drawn from a seed. Nothing in the forecast was tuned on these
buildings, on these fires or on this fire model.
"""

import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

from benchmarks.shapes import crowd, open_plan, tower
from safecore import PAPER_POLICY
from sim import DesignFire, Fire, Guidance, Ignition, PreMovement, Scenario, simulate
from sim.bound import least_harm
from sim.fire.detectors import detectors_in, whole_spaces

BUILDINGS = {
    "two-storey office": (lambda: tower(2, 12, 2, stairs=2, seed=31), 350),
    "four-storey block": (lambda: tower(4, 8, 2, stairs=3, seed=32), 500),
    "nine-storey tower": (lambda: tower(9, 5, 2, stairs=2, seed=33), 400),
    "open plan": (lambda: open_plan(7, exit_mm=1_000), 350),
}
SENSORS = {
    "ceiling": (("smoke", "temperature"), None),
    "alarms": (("smoke_alarm",), None),
    "head": (("smoke", "temperature"), 2_000),
}
FIRES = 3 if "--quick" in sys.argv else 9
BURN_S = 600


def harmed(name, seed):
    make, people = BUILDINGS[name]
    building, dice = make(), random.Random(f"{name} {seed}")
    room = dice.choice([space.id for space in building.spaces if space.kind == "room"])
    growth = dice.choice(("medium", "fast", "fast"))
    doors = tuple(
        (link.id, 1 if room in (link.source, link.target) else dice.choice((0.03, 0.25, 0.5, 1)))
        for link in building.links
        if link.kind == "door"
    )
    model = DesignFire(building, (Ignition(room, growth, peak_kw=2_000),), BURN_S, doors=doors)
    places = whole_spaces(building)
    counts = {}
    for kind, (quantities, height_mm) in SENSORS.items():
        fire = Fire(model=model, sensors=detectors_in(places, quantities, height_mm))
        positions = crowd(building, people, seed=seed)
        scenario = Scenario(building, positions, fire=fire, seed=seed, pre_movement=PreMovement(60, 180))
        unguided = simulate(replace(scenario, guidance=Guidance("none")))
        counts[kind] = {
            "least": least_harm(unguided),
            "fixed signs": unguided.harmed,
            "paper": simulate(replace(scenario, policy=PAPER_POLICY)).harmed,
            "default": simulate(scenario).harmed,
        }
    return name, counts


def show(label, fires):
    for kind in SENSORS:
        total = sum((Counter(counts[kind]) for counts in fires), Counter())
        avoidable = total["fixed signs"] - total["least"]
        share = f"{(total['default'] - total['least']) / avoidable:.0%}" if avoidable else "-"
        worse = sum(counts[kind]["default"] > counts[kind]["fixed signs"] + 1 for counts in fires)
        columns = "".join(f"{total[column]:12,}" for column in ("least", "fixed signs", "paper", "default"))
        print(f"{label:20}{kind:9}{columns}{share:>11}{worse:5} of {len(fires)}", flush=True)


def main():
    print(f"{'':29}       least fixed signs       paper     default  avoidable   worse in")
    every = []
    with ProcessPoolExecutor(2) as pool:
        for name in BUILDINGS:
            fires = [counts for _, counts in pool.map(harmed, [name] * FIRES, range(FIRES))]
            show(name, fires)
            every += fires
    show("all", every)
    print("The targets: at most 50% of the avoidable harm, and worse in at most one fire in six.")


if __name__ == "__main__":
    main()
