"""The studies of many fires, from scenarios to files. Each resumes from its folder."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final

import numpy as np

from buildings.progress import Progress
from safecore import InputError, Sensor
from sim.risk import siting
from sim.risk.sampling import seeds_for
from sim.risk.summary import Difference, Risk, change_in_harm, summarise
from sim.risk.trials import Measure, measured, run_fires
from sim.scenario.definition import Guidance, Scenario
from sim.studies.files import open_ledger, write_csv
from sim.studies.runs import Ledger, Row
from sim.studies.workers import open_executor

MOST_ADDED: Final = 200
_POINTS_CHECKED: Final = 5


@dataclass(frozen=True, slots=True)
class Outcome:
    """One variant over all its fires."""

    scenario: Scenario
    rows: list[Row]
    risk: Risk
    change: Difference | None  # In people harmed, from the first variant, if they met the same fires.


@dataclass(frozen=True, slots=True)
class Proposal:
    places: list[str]  # The best first.
    chosen_on: int  # The number of fires.
    curve: dict[int, Outcome]  # By the number of detectors added, on fresh fires.


@dataclass(frozen=True, slots=True)
class Bench:
    """Where a study's fires are run and kept."""

    ledger: Ledger
    executor: Executor
    progress: Progress

    def compare(self, scenarios: Sequence[Scenario], fires: int, after: int = 0) -> list[Outcome]:
        """Every scenario meets the fires of the first one's seed."""
        if len({scenario.name for scenario in scenarios}) < len(scenarios):
            raise InputError("two scenarios have the same name; give each its own 'name'")
        found = self._run(scenarios, seeds_for(scenarios[0], fires, after), measured)
        fires_met = [[(row["space"], row["growth"]) for row in rows] for rows in found]
        return [
            Outcome(
                scenario,
                rows,
                summarise(scenario.name, rows),
                change_in_harm(found[0], rows) if rows is not found[0] and met == fires_met[0] else None,
            )
            for scenario, rows, met in zip(scenarios, found, fires_met, strict=True)
        ]

    def propose(self, scenario: Scenario, count: int, fires: int) -> Proposal:
        check_can_propose(scenario, count)
        places = siting.choose(self._run([scenario], seeds_for(scenario, fires), siting.worth)[0], count)
        counts = np.unique(np.linspace(0, len(places), _POINTS_CHECKED + 1).round().astype(int)).tolist()
        layouts = [
            replace(siting.with_detectors(scenario, places[:added]), name=f"{added} more") for added in counts
        ]
        return Proposal(places, fires, dict(zip(counts, self.compare(layouts, fires, fires), strict=True)))

    def _run(self, scenarios: Sequence[Scenario], seeds: range, measure: Measure) -> list[list[Row]]:
        return run_fires(scenarios, seeds, self.ledger, self.executor, self.progress, measure)


def with_fixed_signs(scenario: Scenario) -> Scenario:
    return replace(scenario, guidance=Guidance("none"), name=f"{scenario.name}, fixed signs alone")


def with_baselines(scenarios: Sequence[Scenario]) -> list[Scenario]:
    """Each scenario, and after it the same with no guidance."""
    pairs = ([each] if each.guidance.by == "none" else [each, with_fixed_signs(each)] for each in scenarios)
    return [each for pair in pairs for each in pair]


def check_can_propose(scenario: Scenario, count: int) -> None:
    if scenario.fire.sensors is None:
        raise InputError(
            f"{scenario.name}: say which sensors the building has, with 'map' or 'detectors'; "
            "'detectors: []' is none"
        )
    if not 0 < count <= MOST_ADDED:
        raise InputError(f"propose 1 to {MOST_ADDED} detectors")


@contextmanager
def open_bench(
    folder: Path, name: str, workers: int | None, scheduler: str | None, progress: Progress
) -> Iterator[Bench]:
    with open_executor(workers, scheduler) as executor:
        yield Bench(open_ledger(folder, name), executor, progress)


def write_outcomes(folder: Path, name: str, outcomes: Sequence[Outcome]) -> list[Path]:
    runs = [
        {"scenario": each.risk.name} | {key: value for key, value in row.items() if key != "notes"}
        for each in outcomes
        for row in each.rows
    ]
    curves = [
        {"scenario": each.risk.name, "harmed_at_least": people, "chance": chance}
        for each in outcomes
        for people, chance in each.risk.f_n
    ]
    tables = {"runs": runs, "summary": list(map(summary_row, outcomes)), "f-n": curves}
    (folder / f"{name}-f-n.csv").unlink(missing_ok=True)  # An earlier curve must not outlive its study.
    return [write_csv(folder / f"{name}-{part}.csv", rows) for part, rows in tables.items() if rows]


def summary_row(outcome: Outcome) -> Row:
    risk, change = outcome.risk, outcome.change
    plain = ("fires", "harmful", "chance", "low", "high", "mean_harmed", "mean_incapacitated")
    return (
        {"scenario": risk.name}
        | {name: round(getattr(risk, name), 6) for name in plain}
        | {f"rset_p{rank}_s": value for rank, value in risk.rset_s.items()}
        | {f"last_out_p{rank}_s": value for rank, value in risk.last_out_s.items()}
        | {f"margin_p{rank}_s": value for rank, value in risk.margin_s.items()}
        | {f"change_{end}": getattr(change, end, None) for end in ("mean", "low", "high")}
    )


def write_map(path: Path, sensors: Sequence[Sensor]) -> Path:
    rows = [
        {
            "sensor": sensor.id,
            "space": place,
            "quantity": sensor.quantity,
            "unit": sensor.unit,
            "height_m": None if sensor.height_mm is None else sensor.height_mm / 1000,
            "heartbeat_s": None if sensor.heartbeat_ms is None else sensor.heartbeat_ms / 1000,
        }
        for sensor in sensors
        for place in sensor.places
    ]
    return write_csv(path, rows)
