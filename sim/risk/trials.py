"""Running sampled fires on the workers, each with every variant of the scenario."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Final

from buildings.progress import Progress
from sim.engine import simulate
from sim.fire.cfast import CfastError
from sim.result import Result
from sim.risk.sampling import design_of, sample
from sim.scenario.definition import Scenario
from sim.studies.runs import Ledger, Row, complete, fingerprint, software_digest

_FIRES_IN_A_BATCH: Final = 5

Measure = Callable[[Scenario], Row]


def measured(scenario: Scenario) -> Row:
    return describe(scenario, simulate(scenario))


def describe(scenario: Scenario, result: Result) -> Row:
    ignition = design_of(scenario).ignitions[0]
    margins = [margin.margin_s for margin in result.margins if margin.margin_s is not None]
    return {
        "seed": scenario.seed,
        "space": ignition.space,
        "growth": ignition.growth,
        "occupants": result.occupants,
        "alarm_s": result.alarm_s,
        "rset_s": result.max_time_s if result.evacuated == result.occupants else None,
        "last_out_s": result.max_time_s,
        "margin_s": min(margins, default=None),
        "harmed": result.harmed,
        "incapacitated": result.incapacitated,
        "left_inside": result.occupants - result.evacuated,
        "max_fed": result.max_fed,
        "unsafe_routes": result.unsafe_routes,
        "notes": result.notes,
    }


@dataclass(frozen=True, slots=True)
class Trial:
    scenario: Scenario  # Before sampling.
    inputs: str  # A hash of it, and of what is measured.
    seed: int
    measure: Measure

    @property
    def id(self) -> str:
        return (
            "f" + hashlib.sha256(f"{software_digest()} {self.inputs} {self.seed}".encode()).hexdigest()[:14]
        )


def _work(batch: list[Trial]) -> list[Row]:
    rows = []
    for trial in batch:
        try:
            metrics = trial.measure(sample(trial.scenario, trial.seed))
        except CfastError as error:
            raise CfastError(f"{trial.scenario.name}, the fire of seed {trial.seed}: {error}") from None
        rows.append({"run": trial.id, "format": 1, "metrics": metrics})
    return rows


def run_fires(
    scenarios: Sequence[Scenario],
    seeds: Sequence[int],
    ledger: Ledger,
    executor: Executor,
    progress: Progress,
    measure: Measure = measured,
) -> list[list[Row]]:
    """For each scenario, a row for each seed. What the ledger holds is not run again."""
    trials = []
    for each in scenarios:
        inputs = repr(
            (measure.__name__, each.policy, each.movement, each.jitter, each.sensing, fingerprint(each))
        )
        trials.append([Trial(each, inputs, seed, measure) for seed in seeds])
    # One worker has all variants of a fire, and so computes it once. A run of CFAST is saved by itself.
    size = 1 if any(design_of(each).model == "cfast" for each in scenarios) else _FIRES_IN_A_BATCH
    batches = [
        [
            trial
            for of_seed in zip(*(own[first : first + size] for own in trials), strict=True)
            for trial in of_seed
        ]
        for first in range(0, len(seeds), size)
    ]
    complete(batches, _work, ledger, executor, progress)
    return [[ledger.rows[trial.id]["metrics"] for trial in own] for own in trials]
