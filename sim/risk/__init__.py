"""Many fires, sampled from one scenario: the risk of harm, and what sensors and signs do about it."""

from buildings.files import AnyPath
from buildings.progress import Progress, quiet
from safecore import Building
from sim.risk.sampling import sample, seeds_for
from sim.risk.summary import Risk, summarise
from sim.risk.trials import run_fires
from sim.scenario.scenario_file import load_scenario
from sim.studies.runs import Ledger
from sim.studies.workers import open_executor

__all__ = ["Risk", "chance_of_harm", "sample"]

_WORTH_WORKERS = 40  # Fewer fires are done before processes could start.


def chance_of_harm(
    source: AnyPath,
    fires: int = 200,
    policy: AnyPath | None = None,
    building: Building | None = None,
    progress: Progress = quiet,
    workers: int | None = None,
) -> Risk:
    """Sample a scenario's fires, and write nothing. The same arguments give the same answer."""
    scenario = load_scenario(source, policy=policy, building=building, sampled=True)
    with open_executor(workers or (1 if fires < _WORTH_WORKERS else None)) as executor:
        (rows,) = run_fires([scenario], seeds_for(scenario, fires), Ledger(None), executor, progress)
    return summarise(scenario.name, rows)
