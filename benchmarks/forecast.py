"""How early the forecast warns in NIST's measured fires, and how often it warns of nothing.

A warning is a space's first threat. It is false if the space is still open when the log ends.
"""

import statistics
import tempfile
from itertools import groupby
from pathlib import Path

import safecore
from benchmarks.clearance import CORPUS
from buildings import load_building, load_log

FIRES = CORPUS / "fires"
OFFICE_MAP = "sensor,space,quantity,unit\nTemperature,living,temperature,C\nCO2,living,co2,ppm\n"


def play(building, log):
    """When each watched space was first threatened and first closed, and how many threats were announced."""
    state, warned, closed, announced = safecore.start(building), {}, {}, 0
    for time_ms, readings in groupby(log.readings, lambda reading: safecore.cycle_at(reading.time_ms)):
        state, outcome = safecore.step(state, safecore.Observation(time_ms, tuple(readings)))
        announced += len(outcome.threats) + len(outcome.detections)
        for space in state.conditions.fire | state.conditions.smoke:
            closed.setdefault(space, time_ms / 1000)
        for space in state.threats.keys() & state.conditions.monitored - closed.keys():
            warned.setdefault(space, time_ms / 1000)
    return warned, closed, announced


def main():
    home = load_building(FIRES / "nist-home.json")
    leads, false = [], 0
    for path in sorted(FIRES.glob("NIST_Smoke_Alarms_*.csv")):
        warned, closed, _ = play(home, load_log(path, home, FIRES / "nist-home-map.csv"))
        lead = {space: time_s - warned.get(space, time_s) for space, time_s in closed.items()}
        never = sorted(warned.keys() - closed.keys())
        print(path.stem, "warned by", ", ".join(f"{space} {s:.0f} s" for space, s in lead.items()))
        print("  warned and never closed:", ", ".join(never) or "none")
        leads += lead.values()
        false += len(never)
    print(
        f"{sum(lead > 0 for lead in leads)} of {len(leads)} closings were warned of; {false} false warnings"
    )
    print(f"the lead: {min(leads):.0f} to {max(leads):.0f} s, median {statistics.median(leads):.0f} s")
    with tempfile.TemporaryDirectory() as folder:
        (office_map := Path(folder, "map.csv")).write_text(OFFICE_MAP)
        *_, announced = play(home, load_log(FIRES / "datatest2.txt", home, office_map))
    print(f"a week in an office: {announced} threats or detections")


if __name__ == "__main__":
    main()
