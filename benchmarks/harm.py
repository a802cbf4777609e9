"""How many people are harmed with guidance, beside fixed signs, the paper's policy and the least possible.

Each fire is the simulator's own, in a room drawn from a seed. These buildings and fires were made
after the guidance was last tuned.
"""

import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from benchmarks.shapes import crowd, open_plan, tower
from buildings import load_building
from safecore import PAPER_POLICY
from sim import DesignFire, Fire, Guidance, Ignition, PreMovement, Scenario, simulate
from sim.bound import least_harm
from sim.fire.detectors import detectors_in, whole_spaces

OFFICE = Path(__file__).parents[1] / "examples" / "office" / "office.ifczip"


def with_fire_doors(building, every):
    """A tower whose corridors have a door across them after every few bays."""

    def is_divided(link):
        return link.kind == "opening" and int(link.id.rpartition("-")[2]) % every == 0

    links = (
        replace(link, kind="door", width_mm=1_600) if is_divided(link) else link for link in building.links
    )
    return replace(building, links=tuple(links))


BUILDINGS = {
    "example office": (lambda: load_building(OFFICE), 300),
    "two storeys": (lambda: tower(2, 14, 2, stairs=2, seed=51), 350),
    "three, fire doors": (lambda: with_fire_doors(tower(3, 15, 2, stairs=3, seed=52), 3), 450),
    "ten storeys": (lambda: tower(10, 5, 2, stairs=2, seed=53), 400),
    "ten, fire doors": (lambda: with_fire_doors(tower(10, 6, 2, stairs=2, seed=54), 2), 400),
    "open plan": (lambda: open_plan(8, exit_mm=1_100), 400),
}
SENSORS = {
    "ceiling": (("smoke", "temperature"), None),
    "alarms": (("smoke_alarm",), None),
    "head": (("smoke", "temperature"), 2_000),
}
FIRES = 2 if "--quick" in sys.argv else 4
BURN_S = 600


def harmed(name, seed):
    make, people = BUILDINGS[name]
    building, dice = make(), random.Random(f"{name} {seed}")
    room = dice.choice([space.id for space in building.walkable_spaces() if space.kind == "room"])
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
            fires = [counts for _, counts in pool.map(harmed, [name] * FIRES, range(200, 200 + FIRES))]
            show(name, fires)
            every += fires
    show("all", every)
    print("The targets: at most 50% of the avoidable harm, and worse in at most one fire in six.")


if __name__ == "__main__":
    main()
