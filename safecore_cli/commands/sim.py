"""`safecore sim`: simulate an evacuation and record it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from safecore_cli.options import DEFAULT_DB, DbOption, JsonOption, PolicyOption
from safecore_cli.progress import progress
from safecore_cli.terminal import fail, say, say_json, say_table

if TYPE_CHECKING:
    from sim import Result

MovementOption = Annotated[
    Literal["flow", "paper"] | None, typer.Option(help="Real distances and queues, or the paper's automaton.")
]
GuidanceOption = Annotated[
    Literal["personal", "signs", "none"] | None, typer.Option(help="With none, people follow fixed signs.")
]
FireModelOption = Annotated[
    Literal["built-in", "cfast"] | None, typer.Option(help="What computes a design fire.")
]
_MARGINS_SHOWN = 15


def register(app: typer.Typer) -> None:
    app.command("sim")(sim)


def sim(
    scenario: Annotated[
        str | None, typer.Argument(metavar="SCENARIO", help="A file, or a shipped scenario's name or number.")
    ] = None,
    db: DbOption = DEFAULT_DB,
    policy: PolicyOption = None,
    movement: MovementOption = None,
    coordination: Annotated[
        Literal["none", "virtual-load", "capacity"] | None, typer.Option(help="How people share the exits.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="In place of the scenario's seed.")] = None,
    guidance: GuidanceOption = None,
    fire_model: FireModelOption = None,
    sensor_map: Annotated[
        Path | None, typer.Option("--map", metavar="FILE", help="In place of the scenario's sensors.")
    ] = None,
    sample: Annotated[
        int | None, typer.Option(min=0, metavar="SEED", help="Run the fire of this seed in a study.")
    ] = None,
    bound: Annotated[bool, typer.Option(help="Work out the quickest clearance and the least harm.")] = True,
    all_spaces: Annotated[bool, typer.Option("--all-spaces", help="Show the margin of every space.")] = False,
    list_shipped: Annotated[bool, typer.Option("--list", help="List the shipped scenarios.")] = False,
    validate: Annotated[bool, typer.Option("--validate", help="Run the IMO and RiMEA tests.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Simulate an evacuation, and record it."""

    if (scenario is not None) + list_shipped + validate != 1:
        fail("give one of SCENARIO, --list and --validate")
    if scenario is None:
        (_list if list_shipped else _validate)(as_json)
        return

    from audit import describe_file
    from audit.database import locate
    from sim import load_scenario
    from sim.recording import simulate_recorded
    from sim.scenario.catalogue import find_scenario

    path = find_scenario(scenario)
    loaded = load_scenario(
        path,
        policy=policy,
        movement=movement,
        coordination=coordination,
        seed=seed,
        guidance=guidance,
        fire_model=fire_model,
        sensor_map=sensor_map,
        sampled=sample is not None,
    )
    sources = {"scenario": describe_file(path)}
    if sample is not None:
        from sim.risk import sampling

        loaded, sources = sampling.sample(loaded, sample), sources | {"sample": str(sample)}
    bound_s = least = None
    with progress() as report:
        result, run, digest = simulate_recorded(loaded, db, sources, report)
        if bound and loaded.movement == "flow":
            from sim.bound import least_harm, lower_bound

            report("Finding the lower bound", 0, 1)
            bound_s, least = lower_bound(result), least_harm(result)
    if as_json:
        # The run's id is left out, so that one seed prints the same bytes each time.
        say_json(result.to_document() | {"lower_bound_s": bound_s, "least_harmed": least, "digest": digest})
    else:
        if sample is not None:
            fire = sampling.design_of(loaded).ignitions[0]
            say(f"Sample {sample}: a fire in {fire.space}, of {fire.growth} growth")
        show_result(result, bound_s, all_spaces, least)
        say(f"\nRecorded in {locate(db).name} as run {run}.")


def _time(seconds: float | None, otherwise: str = "none") -> str:
    return otherwise if seconds is None else f"{seconds:,.1f} s"


def show_result(
    result: "Result", bound_s: float | None = None, all_spaces: bool = False, least: int | None = None
) -> None:
    r = result
    loads = ", ".join(f"{name} {people:,}" for name, people in r.exits.items() if people)
    lines = {
        "Evacuated": f"{r.evacuated:,} of {r.occupants:,}",
        "Blocked": f"{r.blocked:,}",
        "Stranded": f"{r.stranded:,} (inside at the end, though not told of no route)" if r.stranded else "",
        "Harmed": f"{r.harmed:,}"
        + (f" (the least possible is {least:,})" if r.harmed and least is not None else ""),
        "Highest dose": f"{r.max_fed:.3f}, with {r.incapacitated:,} incapacitated",
        "Mean time": _time(r.mean_time_s),
        "Maximum time": _time(r.max_time_s),
        "Lower bound": _time(bound_s, ""),
        "Exits used": f"{r.exits_used} of {len(r.exits)}" + (f": {loads}" if loads else ""),
        "Gini": f"{r.gini:.3f}",
        "First detection": _time(r.detected_s),
        "Alarm": _time(r.alarm_s),
        "Touched fire": f"{r.agents_fire:,} ({r.walked_into_fire:,} walked in, "
        f"{r.overtaken_by_fire:,} overtaken)",
        "Touched smoke": f"{r.agents_smoke:,} ({r.walked_into_smoke:,} walked in, "
        f"{r.overtaken_by_smoke:,} overtaken)",
        "Unsafe routes": f"{r.unsafe_routes:,} of {r.decisions:,} decisions",
    }
    say(
        f"{r.scenario}: {r.movement} movement, {r.policy} policy, guidance {r.guidance}, "
        f"coordination {r.coordination}, seed {r.seed}\n"
    )
    for label, text in lines.items():
        if text:
            say(f"{label:<17}{text}")
    _show_margins(result, all_spaces)
    for note in r.notes:
        say(f"\nNote: {note}")


def _show_margins(result: "Result", all_spaces: bool) -> None:

    ranked = sorted(
        (m for m in result.margins if all_spaces or m.remaining or m.margin_s is not None),
        key=lambda m: (not m.remaining, m.margin_s is None, m.margin_s or 0),
    )
    shown = ranked if all_spaces else ranked[:_MARGINS_SHOWN]
    say()
    if shown:
        say_table(
            ("Space", "Untenable from (ASET)", "Last left (RSET)", "Margin"),
            (
                (
                    m.space,
                    _time(m.aset_s, "never"),
                    f"{m.remaining:,} still there" if m.remaining else _time(m.rset_s, "not used"),
                    _time(m.margin_s, "") + (" or less" if m.remaining and m.margin_s is not None else ""),
                )
                for m in shown
            ),
        )
    else:
        say("No space that people used became untenable.")
    if len(shown) < len(result.margins):
        say(f"--all-spaces shows all {len(result.margins):,} spaces.")


def _list(as_json: bool) -> None:
    from buildings import load_document
    from sim.scenario.catalogue import shipped
    from sim.scenario.scenario_file import ScenarioFile

    described = {path.stem: load_document(path, ScenarioFile).description for path in shipped()}
    if as_json:
        say_json(described)
    else:
        say_table(("Scenario", "Description"), described.items())


def _validate(as_json: bool) -> None:
    from dataclasses import asdict

    from sim.validation import validate

    checks = validate()
    if as_json:
        say_json([asdict(check) for check in checks])
    else:
        rows = ((c.test, c.set_up, c.expected, c.measured, "pass" if c.passed else "FAIL") for c in checks)
        say_table(("Test", "Set-up", "Expected", "Measured", "Result"), rows)
    if not all(check.passed for check in checks):
        raise typer.Exit(1)
