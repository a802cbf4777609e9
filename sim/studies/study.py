"""Running a study from end to end: scenarios, runs, statistics and files."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, replace
from math import isfinite
from pathlib import Path
from typing import Final

from buildings import load_policy, policy_to_document
from buildings.files import AnyPath, write_atomically
from buildings.progress import Progress, quiet
from safecore import MILLI, InputError
from sim.scenario.catalogue import MissingModelError, find_scenario, is_shipped, shipped
from sim.scenario.definition import Movement, Scenario
from sim.scenario.scenario_file import load_scenario
from sim.studies import calibration, plots, statistics
from sim.studies.designs import DESIGNS, StudyName, Variant, ablation
from sim.studies.files import open_ledger, write_csv
from sim.studies.runs import Row, Run, execute, fingerprint
from sim.studies.workers import as_finished, open_executor

# The paper does not give its values. A scenario that states its own keeps them.
JITTER: Final = 0.1
DENSITY_NOISE: Final = 0.1
MAX_RUNS: Final = 200_000


@dataclass(frozen=True, slots=True)
class Setup:
    folder: Path
    scenarios: Sequence[AnyPath] = ()  # By default, all that are shipped.
    policy: str | None = None
    movement: Movement | None = None
    workers: int | None = None
    scheduler: str | None = None


@dataclass(frozen=True, slots=True)
class Study:
    runs: list[Row]
    summary: list[Row]
    comparisons: list[Row]
    differing: list[Row]  # In how many scenarios each variant differs from the first.
    reused: int
    skipped: list[str]
    files: list[Path]


@dataclass(frozen=True, slots=True)
class Calibration:
    fit: calibration.Fit
    weights: list[Row]
    skipped: list[str]
    files: list[Path]


def run_study(
    name: StudyName,
    setup: Setup,
    replicates: int | None = None,
    values: Sequence[float] = (),
    progress: Progress = quiet,
) -> Study:
    """Run what the folder's ledger lacks, and write the tables and plots there."""
    design = DESIGNS[name]
    replicates = design.replicates if replicates is None else replicates
    if not all(isfinite(value) and abs(value) <= 1e6 for value in values) or (values and not design.vary):
        raise InputError(f"the {name} study cannot take the values {', '.join(f'{v:g}' for v in values)}")
    values = tuple(dict.fromkeys(values or design.values))
    scenarios, skipped = _load(setup, progress)
    variants = {source: design.vary(s.policy, values) for source, s in scenarios.items() if design.vary}
    if not 0 < replicates * (sum(map(len, variants.values())) or 5 * len(scenarios)) <= MAX_RUNS:
        raise InputError(f"a study has 1 to {MAX_RUNS:,} runs; change the number of replicates")
    with open_executor(setup.workers, setup.scheduler) as executor:
        ledger = open_ledger(setup.folder, name)
        if not design.vary:
            weights = _fit(list(scenarios.values()), executor, progress).weights
            variants = {source: ablation(scenario.policy, weights) for source, scenario in scenarios.items()}
        planned = [
            run for source, s in scenarios.items() for run in _plan(source, s, variants[source], replicates)
        ]
        runs, reused = execute(planned, ledger, executor, progress)

    summary, comparisons = statistics.summarise(runs), statistics.compare(runs)
    tables = {"runs": runs, "summary": summary, "comparisons": comparisons}
    files = [write_csv(setup.folder / f"{name}-{part}.csv", rows) for part, rows in tables.items() if rows]
    labels = [variant.label for variant in next(iter(variants.values()))]
    axis = dict(zip(labels, values, strict=True)) if design.numeric else None
    for done, metric in enumerate(plots.PLOTTED):
        progress("Drawing", done, len(plots.PLOTTED))
        files.append(setup.folder / f"{name}-{metric}.png")
        plots.plot_metric(files[-1], design.title, runs, metric, axis)
    differing = statistics.tally(comparisons, by_weight=name == "sensitivity")
    return Study(runs, summary, comparisons, differing, reused, skipped, files)


def run_calibration(setup: Setup, progress: Progress = quiet) -> Calibration:
    """Fit the eight weights, and write them into a copy of the first scenario's policy."""
    scenarios, skipped = _load(setup, progress)
    files = [setup.folder / f"calibration-{part}" for part in ("policy.json", "weights.csv", "loss.png")]
    if _is_policy_of(files[0], scenarios.values()):
        raise InputError(
            f"{files[0]} is the policy being calibrated and would be lost; choose another folder"
        )
    with open_executor(setup.workers, setup.scheduler) as executor:
        open_ledger(setup.folder, "calibration").tidy()
        fit = _fit(list(scenarios.values()), executor, progress)
    policy = next(iter(scenarios.values())).policy
    before, after = asdict(policy.weights), asdict(fit.weights)
    weights = [
        {"weight": name, "before": before[name] / MILLI, "after": after[name] / MILLI, "moves": moves}
        for name, moves in zip(before, fit.seen, strict=True)
    ]
    document = policy_to_document(replace(policy, name="calibrated", weights=fit.weights))
    write_atomically(files[0], json.dumps(document, indent=2) + "\n")
    write_csv(files[1], weights)
    plots.plot_loss(files[2], fit.losses)
    return Calibration(fit, weights, skipped, files)


def _is_policy_of(path: Path, scenarios: Iterable[Scenario]) -> bool:
    try:
        saved = load_policy(path)
    except InputError:
        return False
    return any((s.policy.name, s.policy.weights) == (saved.name, saved.weights) for s in scenarios)


def _load(setup: Setup, progress: Progress) -> tuple[dict[str, Scenario], list[str]]:
    paths = list(dict.fromkeys(find_scenario(source).resolve() for source in setup.scenarios)) or shipped()
    scenarios, skipped = {}, []
    for done, path in enumerate(paths):
        progress("Reading scenarios", done, len(paths))
        try:
            scenario = load_scenario(path, policy=setup.policy, movement=setup.movement, as_paper=True)
        except MissingModelError as error:
            skipped.append(str(error))
        else:
            scenarios[path.stem if is_shipped(path) else str(path)] = scenario
    if not scenarios:
        raise InputError("\n".join(skipped))
    name, times = Counter(scenario.name for scenario in scenarios.values()).most_common(1)[0]
    if times > 1:
        raise InputError(f"two scenarios are called {name!r}; give each its own 'name'")
    return scenarios, skipped


def _fit(scenarios: list[Scenario], executor: Executor, progress: Progress) -> calibration.Fit:
    samples = {}
    progress("Calibrating", 0, len(scenarios))
    for scenario, found in as_finished(executor, calibration.observe, scenarios):
        samples[scenario.name] = found
        progress("Calibrating", len(samples), len(scenarios))
    return calibration.descend([samples[s.name] for s in scenarios], scenarios[0].policy.weights)


def _plan(source: str, scenario: Scenario, variants: list[Variant], replicates: int) -> list[Run]:
    """Variants share each replicate's seed, which pairs their jitter and noise."""
    if replicates > 1:
        sensing = replace(scenario.sensing, density_noise=scenario.sensing.density_noise or DENSITY_NOISE)
        scenario = replace(scenario, jitter=scenario.jitter or JITTER, sensing=sensing)
    inputs = fingerprint(scenario)
    return [
        Run(
            source,
            inputs,
            v.label,
            n + 1,
            replace(scenario, policy=v.policy, advice=v.advice, seed=scenario.seed + n),
        )
        for v in variants
        for n in range(replicates)
    ]
