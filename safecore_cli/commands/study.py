"""`safecore study`: a design's fires and sensors, and the paper's experiments."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from safecore_cli.commands import design
from safecore_cli.commands.sim import MovementOption, show_result
from safecore_cli.commands.study_options import (
    DEFAULT_FOLDER,
    Folder,
    Scheduler,
    Workers,
    show_files,
    watched,
)
from safecore_cli.options import DEFAULT_DB, DbOption, JsonOption, PolicyOption
from safecore_cli.progress import progress
from safecore_cli.terminal import say, say_json, say_table, warn

if TYPE_CHECKING:
    from sim.studies.designs import StudyName
    from sim.studies.study import Study

Scenarios = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SCENARIO]...", help="Files or shipped scenarios; by default all thirteen."),
]

_HELP: "dict[StudyName, str]" = {
    "ablation": "Compare the paper's five configurations.",
    "sensitivity": "Scale each of the eight weights in turn: 41 runs a scenario.",
    "candidates": "Compare K = 5 candidates with K = 200.",
    "lambda": "Sweep the virtual load λ.",
    "interval": "Sweep the seconds between sensor cycles.",
    "risk": "Compare the paper's mean risk level with the default sum.",
}


def register(app: typer.Typer) -> None:
    study = typer.Typer(
        help="Study a design, or run the paper's experiments.\n\nThose use its policy, and its movement in "
        "the shipped scenarios, unless told otherwise.",
        no_args_is_help=True,
    )
    design.register(study)
    panel = "The paper's experiments"
    for name, text in _HELP.items():
        study.command(name, help=text, rich_help_panel=panel)(_command(name))
    study.command(rich_help_panel=panel)(calibration)
    study.command(rich_help_panel=panel)(repeat)
    app.add_typer(study, name="study")


def _command(name: "StudyName") -> Callable[..., None]:
    def command(
        scenarios: Scenarios = None,
        output: Folder = DEFAULT_FOLDER,
        replicates: Annotated[int | None, typer.Option(min=1, help="Paired runs of each variant.")] = None,
        value: Annotated[
            list[float] | None,
            typer.Option(
                help="A value to try; repeat it for each. The first of a sweep is the reference.",
                hidden=name in ("ablation", "risk"),
            ),
        ] = None,
        policy: PolicyOption = None,
        movement: MovementOption = None,
        workers: Workers = None,
        scheduler: Scheduler = None,
        as_json: JsonOption = False,
    ) -> None:
        from sim.studies.study import Setup, run_study

        setup = Setup(output, scenarios or (), policy, movement, workers, scheduler)
        with watched() as report:
            study = run_study(name, setup, replicates, value or (), report)
        _warn_skipped(study.skipped)
        if as_json:
            say_json({key: getattr(study, key) for key in ("summary", "comparisons", "differing", "skipped")})
        else:
            _show(name, study)
        if any(run["unsafe_routes"] for run in study.runs):
            raise typer.Exit(1)

    return command


def _warn_skipped(reasons: list[str]) -> None:

    for reason in reasons:
        warn(f"Left out {reason}")


def _cell(row: dict[str, Any], metric: str) -> str:
    digits = 3 if metric == "gini" else 1
    mean, spread = row[metric], row[f"{metric}_sd"]
    return "" if mean is None else f"{mean:.{digits}f}" + (f" ± {spread:.{digits}f}" if spread else "")


def _show(name: "StudyName", study: "Study") -> None:
    from sim.studies.plots import LABELS

    first, scenarios = study.summary[0], {row["scenario"] for row in study.summary}
    shown = [row for row in study.summary if name != "sensitivity" or row["variant"] == first["variant"]]
    say_table(
        ("Scenario", "Variant", *LABELS.values()),
        (
            (
                row["scenario"] if row["variant"] == first["variant"] else "",
                row["variant"],
                *(_cell(row, metric) for metric in LABELS),
            )
            for row in shown
        ),
    )
    if study.differing:
        how = " (Mann–Whitney, p < 0.05)" if first["runs"] > 1 else ""
        say(f"\nScenarios, of {len(scenarios)}, that differ from {first['variant']}{how}:\n")
        say_table(("Variant", *LABELS.values()), (tuple(row.values()) for row in study.differing))
    unsafe, decisions = (sum(run[key] for run in study.runs) for key in ("unsafe_routes", "decisions"))
    earlier = f", {study.reused:,} of them made earlier" if study.reused else ""
    say(f"\n{len(study.runs):,} runs{earlier}. {unsafe:,} of {decisions:,} decisions held a hazard.")
    show_files(study.files)


def calibration(
    scenarios: Scenarios = None,
    output: Folder = DEFAULT_FOLDER,
    policy: PolicyOption = None,
    movement: MovementOption = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: JsonOption = False,
) -> None:
    """Fit the eight weights, and write a policy file."""
    from sim.studies.study import Setup, run_calibration

    with watched() as report:
        found = run_calibration(Setup(output, scenarios or (), policy, movement, workers, scheduler), report)
    _warn_skipped(found.skipped)
    before, after = found.fit.losses[0], found.fit.losses[-1]
    if as_json:
        say_json(
            {"weights": found.weights, "error_before": before, "error_after": after, "skipped": found.skipped}
        )
        return
    say_table(("Weight", "Before", "After", "Moves that had it"), (tuple(r.values()) for r in found.weights))
    say(f"\nThe mean squared error fell from {before:.2f} to {after:.2f}.")
    show_files(found.files)


def repeat(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A study's folder.")],
    run: Annotated[str, typer.Argument(metavar="RUN", help="From the first column of its runs table.")],
    db: DbOption = DEFAULT_DB,
    as_json: JsonOption = False,
) -> None:
    """Make a study's run again, with its full record."""
    from sim.recording import simulate_recorded
    from sim.studies.runs import recall

    scenario, expected = recall(folder, run)
    with progress() as report:
        result, recorded, digest = simulate_recorded(scenario, db, {"study run": run}, report)
    if as_json:
        say_json(result.to_document() | {"digest": digest, "same_decisions": digest == expected})
    else:
        show_result(result)
        verdict = "the same as" if digest == expected else "NOT the same as"
        say(f"\nRecorded as run {recorded}. Its decisions are {verdict} the study's.")
    if digest != expected:
        raise typer.Exit(1)
