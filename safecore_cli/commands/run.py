"""`safecore run`: from a sensor log to routes and a record."""

from pathlib import Path
from typing import Annotated

import typer

from safecore_cli.options import (
    DEFAULT_DB,
    BuildingArgument,
    DbOption,
    MapOption,
    OccupantsOption,
    PolicyOption,
    TimezoneOption,
    WordsOption,
)
from safecore_cli.progress import progress
from safecore_cli.terminal import warn


def register(app: typer.Typer) -> None:
    app.command()(run)


def run(
    building: BuildingArgument,
    sensors: Annotated[
        list[Path], typer.Option("--sensors", metavar="LOG", help="A sensor log; repeatable.")
    ],
    sensor_map: MapOption = None,
    occupants: OccupantsOption = None,
    policy: PolicyOption = None,
    timezone: TimezoneOption = None,
    words: WordsOption = None,
    db: DbOption = DEFAULT_DB,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON event a line.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Also print warnings, confirmations and, in JSON, signs.")
    ] = False,
    sign: Annotated[bool, typer.Option("--sign/--no-sign", help="Sign checkpoints of the record.")] = True,
) -> None:
    """Plan routes through a sensor log, and record every decision."""
    from audit.write.logs import load_run
    from buildings.tables.zones import parse_zone
    from safecore_cli import run_output

    zone = parse_zone(timezone) if timezone else None
    with progress() as report:
        report("Reading the files", 0, 1)
        inputs = load_run(
            building, sensors, sensor_map, occupants, policy, words_path=words, zone=zone, progress=report
        )
    for note in inputs.notes:
        warn(f"warning: {note}")
    run_output.warn_of_raised_thresholds(inputs.policy)
    with inputs.recorder(db, sign) as recorder:
        outcomes = recorder.play(inputs.schedule)
        if as_json:
            run_output.say_events(outcomes, everything)
            return
        tally = run_output.follow(outcomes, inputs.schedule)
    run_output.say_run(db, recorder, tally, everything)
