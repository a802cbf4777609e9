"""Running everything that the report shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from buildings import load_building, load_document
from buildings.ifc import ImportFinding, import_model
from buildings.loading import IFC_SUFFIXES
from safecore import Building, InputError
from sim import DesignFire, Result, Scenario, load_scenario, simulate
from sim.bound import least_harm
from sim.fire.design_fire import FireModel
from sim.risk.study import Bench, Outcome, Proposal, check_can_propose, with_baselines, with_fixed_signs
from sim.scenario.catalogue import find_scenario
from sim.scenario.scenario_file import ScenarioFile, model_path


@dataclass(frozen=True, slots=True)
class Model:
    path: Path
    building: Building
    imported: bool = False
    corrections: Path | None = None
    findings: tuple[ImportFinding, ...] = ()


@dataclass(frozen=True, slots=True)
class Case:
    """One scenario, run as it is stated."""

    path: Path
    file: ScenarioFile
    model: Model
    scenario: Scenario
    result: Result
    unguided: Result  # The same with fixed signs alone.
    least_harmed: int | None
    sampled: Scenario | None  # What its fires were drawn from, if they were.


@dataclass(frozen=True, slots=True)
class DesignStudy:
    cases: list[Case]
    outcomes: list[Outcome]
    proposal: Proposal | None  # For the first scenario that was sampled.
    asked: int  # For this many detectors.

    @property
    def models(self) -> list[Model]:
        return list({case.model.path: case.model for case in self.cases}.values())


def conduct(
    sources: Sequence[str],
    bench: Bench,
    fires: int,
    add: int = 0,
    policy: str | None = None,
    fire_model: FireModel | None = None,
) -> DesignStudy:
    models: dict[Path, Model] = {}
    loaded = []
    for path in dict.fromkeys(map(find_scenario, sources)):
        file = load_document(path, ScenarioFile)
        where = model_path(path, file).resolve()
        model = models[where] = models.get(where) or _read_model(where)
        scenario, sampled = (
            load_scenario(path, policy=policy, fire_model=fire_model, building=model.building, sampled=each)
            for each in (False, bool(fires) and file.sensors is None and file.cfast_output is None)
        )
        loaded.append((path, file, model, scenario, sampled if fires and _is_design(sampled) else None))
    bases = [sampled for *_, sampled in loaded if sampled]
    if len({scenario.name for *_, scenario, _ in loaded}) < len(loaded):
        raise InputError("two scenarios have the same name; give each its own 'name'")
    if add and not bases:
        raise InputError("detectors are proposed from sampled fires; give a design fire, and --fires above 0")
    if add:
        check_can_propose(bases[0], add)
    cases = []
    for path, file, model, scenario, base in loaded:
        result = simulate(scenario, progress=bench.progress)
        unguided = simulate(with_fixed_signs(scenario), progress=bench.progress)
        cases.append(Case(path, file, model, scenario, result, unguided, least_harm(result), base))
    outcomes = bench.compare(with_baselines(bases), fires) if bases else []
    return DesignStudy(cases, outcomes, bench.propose(bases[0], add, fires) if add else None, add)


def _is_design(scenario: Scenario) -> bool:
    return isinstance(scenario.fire.model, DesignFire) and not scenario.fire.logged


def _read_model(path: Path) -> Model:
    if path.suffix.lower() not in IFC_SUFFIXES:
        return Model(path, load_building(path))
    found = import_model(path)
    return Model(path, found.building, True, found.overrides, found.findings)
