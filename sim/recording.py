"""Running a scenario so that its decisions are kept: in a record, or only as a digest."""

from audit import About, Journal
from audit.database import Db
from buildings.progress import Progress, quiet
from safecore import Observation, Outcome
from sim.engine import simulate
from sim.result import Result
from sim.scenario.definition import Scenario
from sim.topology import topology_of


def simulate_recorded(
    scenario: Scenario, db: Db, sources: dict[str, str] | None = None, progress: Progress | None = None
) -> tuple[Result, str, str]:
    """Add a simulated run to a record; return its result, the run's id and its decision digest."""
    from audit import Recorder

    air = scenario.fire.air(progress or quiet)  # A fire that cannot be computed leaves no record.
    about = {"seed": str(scenario.seed), "movement": scenario.movement, "advice": scenario.advice}
    about |= {"scenario name": scenario.name or scenario.building.name, "guidance": scenario.guidance.by}
    if air is not None:
        about["modelled sensors"] = "assumed" if scenario.fire.sensors is None else "as the scenario states"
    site = topology_of(scenario.building).site
    with Recorder(db, site, scenario.policy, "simulated", sources=about | (sources or {})) as recorder:
        return simulate(scenario, recorder, progress), recorder.run_id, recorder.digest


class _Digester:
    def __init__(self, scenario: Scenario) -> None:
        self.journal = Journal(topology_of(scenario.building).site, scenario.policy, About("simulated"))

    def step(self, observation: Observation, /) -> Outcome:
        return self.journal.step(observation)[0]


def simulate_digested(scenario: Scenario) -> tuple[Result, str]:
    """The result, and the decision digest that a recorded run of the same scenario has."""
    digester = _Digester(scenario)
    return simulate(scenario, digester), digester.journal.digest
