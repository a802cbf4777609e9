"""Many fires, sampled from one scenario: the risk of harm, and what sensors and signs do about it."""

from buildings.progress import Progress, quiet
from sim.risk.sampling import sample, seeds_for
from sim.risk.summary import Risk, summarise
from sim.risk.trials import run_fires
from sim.scenario.definition import Scenario
from sim.studies.runs import Ledger
from sim.studies.workers import open_executor

__all__ = ["Risk", "chance_of_harm", "sample"]

_WORTH_WORKERS = 40  # Fewer fires are done before processes could start.


def chance_of_harm(
    scenario: Scenario, fires: int = 200, progress: Progress = quiet, workers: int | None = None
) -> Risk:
    """Sample the fires of a scenario with a design fire, and write nothing. It is the same every time."""
    with open_executor(workers or (1 if fires < _WORTH_WORKERS else None)) as executor:
        (rows,) = run_fires([scenario], seeds_for(scenario, fires), Ledger(None), executor, progress)
    return summarise(scenario.name, rows)
