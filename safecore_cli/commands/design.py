"""The commands of `safecore study` for a design: many fires, sensors, the report, and other fire models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from safecore_cli.commands.sim import FireModelOption, MovementOption
from safecore_cli.commands.study_options import (
    DEFAULT_FOLDER,
    Folder,
    Scheduler,
    Workers,
    show_files,
    watched,
)
from safecore_cli.options import JsonOption, PolicyOption
from safecore_cli.terminal import fail, say, say_json, say_table

if TYPE_CHECKING:
    from sim import Scenario
    from sim.risk.study import Outcome

Source = Annotated[str, typer.Argument(metavar="SCENARIO", help="A file, or a shipped scenario.")]
Sources = Annotated[list[str], typer.Argument(metavar="SCENARIO...", help="Several are set side by side.")]
Fires = Annotated[int, typer.Option(min=1, help="How many fires to sample.")]
Added = Annotated[int, typer.Option("--add", min=0, help="Propose where this many more smoke detectors go.")]
Baseline = Annotated[bool, typer.Option(help="Run the same fires with fixed signs alone, too.")]


def register(study: typer.Typer) -> None:
    for command in (fires, sensors, report, cfast, fds):
        study.command(rich_help_panel="A design")(command)


def fires(
    scenarios: Sources,
    fires: Fires = 1_000,
    output: Folder = DEFAULT_FOLDER,
    baseline: Baseline = False,
    policy: PolicyOption = None,
    movement: MovementOption = None,
    fire_model: FireModelOption = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: JsonOption = False,
) -> None:
    """Sample many fires for the chance of harm."""
    from sim import load_scenario
    from sim.risk.study import open_bench, with_baselines

    settings: dict[str, Any] = {"policy": policy, "movement": movement, "fire_model": fire_model}
    loaded = [load_scenario(source, sampled=True, **settings) for source in scenarios]
    with watched() as progress, open_bench(output, "fires", workers, scheduler, progress) as bench:
        outcomes = bench.compare(with_baselines(loaded) if baseline else loaded, fires)
    files = _write(output, "fires", outcomes)
    if as_json:
        say_json({"scenarios": _documents(outcomes)})
    else:
        _show(outcomes)
        if seeds := outcomes[0].risk.worst_seeds:
            say(
                f"\nThe worst fire, with its record: safecore sim {scenarios[0]} --sample {seeds[0]}",
            )
        show_files(files)
    _stop_if_unsafe(outcomes)


def sensors(
    scenario: Source,
    layout: Annotated[
        list[Path] | None, typer.Option(metavar="MAP", help="A sensor map to compare; repeat it for each.")
    ] = None,
    add: Added = 0,
    fires: Fires = 200,
    output: Folder = DEFAULT_FOLDER,
    policy: PolicyOption = None,
    fire_model: FireModelOption = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: JsonOption = False,
) -> None:
    """Compare layouts of sensors, or propose where to add more."""
    if not layout and not add:
        fail("give --layout MAP to compare layouts, or --add N for a proposal")
    from dataclasses import replace

    from sim import load_scenario
    from sim.risk import charts, wording
    from sim.risk.study import check_can_propose, open_bench, write_map

    settings: dict[str, Any] = {"policy": policy, "fire_model": fire_model, "sampled": True}
    base = load_scenario(scenario, **settings)
    others = [
        replace(load_scenario(scenario, sensor_map=path, building=base.building, **settings), name=str(path))
        for path in dict.fromkeys(layout or ())
    ]
    if add:
        check_can_propose(base, add)
    with watched() as progress, open_bench(output, "sensors", workers, scheduler, progress) as bench:
        compared = bench.compare([base, *others], fires) if others else []
        proposal = bench.propose(base, add, fires) if add else None
    files = _write(output, "sensors", compared) if compared else []
    curve = list(proposal.curve.values()) if proposal else []
    if proposal:
        files += _write(output, "sensors-added", curve)
        files.append(
            charts.write_png(
                output / "sensors-added-harm.png",
                "What more detectors buy",
                *charts.harm_against_detectors(proposal),
            )
        )
        if placed := curve[-1].scenario.fire.sensors:
            files.append(write_map(output / "sensors-added-map.csv", placed))
    if as_json:
        places = proposal.places if proposal else []
        say_json({"layouts": _documents(compared), "proposed": places, "curve": _documents(curve)})
    else:
        if compared:
            _show(compared)
            say()
        if proposal:
            say(f"{wording.proposal_text(proposal, add)}\n")
            say_table(*wording.proposal_table(proposal))
        say()
        show_files(files)
    _stop_if_unsafe([*compared, *curve])


def report(
    scenarios: Sources,
    fires: Annotated[int, typer.Option(min=0, help="How many fires to sample; 0 for none.")] = 200,
    add: Added = 0,
    output: Folder = DEFAULT_FOLDER,
    policy: PolicyOption = None,
    fire_model: FireModelOption = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Write the study in HTML and PDF, for signing."""
    from audit.overwriting import check_output, write_output
    from compliance.document import to_html, to_pdf
    from compliance.study import compose, conduct, verdict
    from sim.risk.study import open_bench

    pages = [output / "report.html", output / "report.pdf"]
    for page in pages:
        check_output(page, "study")
    with watched() as progress, open_bench(output, "report", workers, scheduler, progress) as bench:
        study = conduct(scenarios, bench, fires, add, policy, fire_model)
        progress("Writing the report", 0, 1)
        document = compose(study)
        write_output(pages[0], "study", to_html(document))
        write_output(pages[1], "study", to_pdf(document))
    found = verdict(study)
    say(f"{found.title}. {found.text}\n")
    show_files([*pages, *(_write(output, "report", study.outcomes) if study.outcomes else ())])
    _stop_if_unsafe(study.outcomes)


def cfast(
    scenario: Source,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.in")] = Path("fire.in"),
) -> None:
    """Write a design fire as CFAST's input."""
    from audit.overwriting import check_output
    from buildings.files import write_atomically
    from sim import load_scenario
    from sim.fire.cfast_input import cfast_input
    from sim.fire.enclosure import enclose
    from sim.risk.sampling import design_of

    check_output(output)
    design = design_of(load_scenario(scenario))
    whole = enclose(design)
    near = whole.near_fire(design.cfast_compartments)
    output.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(output, cfast_input(design, near))
    kept, every = len(near.compartments), len(whole.compartments)
    say(f"Wrote {output}, with the {kept:,} compartments nearest the fire, of {every:,}.")
    say("After the run, put this in the scenario, in place of 'fire':\n")
    say(f"cfast_output: {output.stem}_compartments.csv")


def fds(
    scenario: Source,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER")] = Path("fds"),
) -> None:
    """Write FDS's &DEVC lines for a building, and their map."""
    from audit.overwriting import check_output
    from buildings.files import write_atomically
    from sim import DesignFire, load_scenario
    from sim.fire.detectors import USUAL, detectors_in, whole_spaces
    from sim.fire.fds import PROBE_PREFIX, devices
    from sim.studies.files import write_csv

    files = [output / "devices.fds", output / "map.csv"]
    for path in files:
        check_output(path)
    loaded: Scenario = load_scenario(scenario, sampled=True)
    stated, model = loaded.fire.sensors, loaded.fire.model
    placed = detectors_in(whole_spaces(loaded.building), USUAL) if stated is None else stated
    hcn = isinstance(model, DesignFire) and model.fuel.hcn_yield > 0
    found = devices(loaded.building, placed, loaded.tenability.head_height_m, hcn)
    output.mkdir(parents=True, exist_ok=True)
    write_atomically(files[0], "".join(f"{device.line()}\n" for device in found))
    write_csv(files[1], [device.map_row() for device in found])
    show_files(files)
    if stated is None:
        say("The scenario places no sensors, so each space has a smoke and a heat sensor under its ceiling.")
    say(f"Put the {len(found):,} devices in your FDS input.")
    say("After the run, put this in the scenario, in place of 'fire', 'map' and 'detectors':\n")
    say(f"sensors: CHID_devc.csv\nmap: {files[1]}\nprobes: {PROBE_PREFIX}*")


def _write(folder: Path, name: str, outcomes: "list[Outcome]") -> list[Path]:
    from sim.risk import charts
    from sim.risk.study import write_outcomes

    return [
        *write_outcomes(folder, name, outcomes),
        charts.write_png(
            folder / f"{name}-f-n.png", "F-N curves", charts.f_n(outcomes), charts.f_n(outcomes, True)
        ),
        charts.write_png(
            folder / f"{name}-times.png",
            "RSET and margin",
            *(charts.cumulative(outcomes, key) for key in ("rset_s", "margin_s")),
        ),
    ]


def _documents(outcomes: "list[Outcome]") -> list[dict[str, Any]]:
    from sim.risk.study import summary_row

    return [
        summary_row(each) | {key: getattr(each.risk, key) for key in ("f_n", "worst_seeds", "notes")}
        for each in outcomes
    ]


def _show(outcomes: "list[Outcome]") -> None:
    from sim.risk import wording

    seeds = [row["seed"] for row in outcomes[0].rows]
    say(f"{len(seeds):,} fires, of seeds {seeds[0]} to {seeds[-1]}\n")
    say_table(*wording.harm_table(outcomes))
    say()
    say_table(*wording.times_table(outcomes))
    for note in wording.notes_of(outcomes):
        say(f"\nNote: {note}")


def _stop_if_unsafe(outcomes: "list[Outcome]") -> None:
    if unsafe := sum(each.risk.unsafe_routes for each in outcomes):
        say(f"{unsafe:,} routes held a known hazard. That is a fault in safecore.")
        raise typer.Exit(1)
