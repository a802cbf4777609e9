"""`safecore audit`: verifying, replaying and questioning a record."""

from pathlib import Path
from typing import Annotated

import typer

from safecore_cli.options import (
    CheckpointsOption,
    DbArgument,
    JsonOption,
    KeyOption,
    MapOption,
    PolicyOption,
    RunOption,
)
from safecore_cli.progress import progress
from safecore_cli.terminal import say_json, warn

CsvOption = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write a .csv, .xlsx or .json file.")
]
OccupantOption = Annotated[str | None, typer.Option("--occupant", metavar="ID", help="One occupant.")]
AtOption = Annotated[
    str | None,
    typer.Option(
        "--at", metavar="TIME", help="Seconds, a time of day, or a date and time; by default the end."
    ),
]
ZoneOption = Annotated[
    str | None,
    typer.Option(
        "--timezone", metavar="ZONE", help="Of local times, as Europe/London; by default the site's."
    ),
]

commands = typer.Typer(
    help="Verify, replay and question a record.", no_args_is_help=True, rich_markup_mode=None
)


def register(app: typer.Typer) -> None:
    app.add_typer(commands, name="audit")


@commands.command()
def verify(
    db: DbArgument,
    key: KeyOption = None,
    checkpoints: CheckpointsOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    output: OutputOption = None,
) -> None:
    """Is the record whole and unaltered? Exits 1 if not."""
    from dataclasses import asdict

    import audit
    from safecore_cli.answer_format import Format
    from safecore_cli.record_integrity import say_verification

    with progress() as report:
        result = audit.verify(db, key, checkpoints, report)
    rows = [
        *(("finding", found.run, found.cycle, found.problem) for found in result.findings),
        *(("chain holds to", run.run, run.last_cycle, run.hash) for run in result.runs),
        *(("not checked", None, None, text) for text in result.unchecked),
    ]
    table = (("result", "run", "cycle", "detail"), rows)
    value = {"ok": result.ok} | asdict(result) | {"unchecked": result.unchecked}
    Format(as_json, as_csv, output).give(value, table, lambda: say_verification(result))
    raise typer.Exit(0 if result.ok else 1)


@commands.command()
def replay(
    db: DbArgument,
    run: RunOption = None,
    policy: PolicyOption = None,
    not_isolated: Annotated[
        list[str] | None,
        typer.Option(
            "--not-isolated", metavar="SENSOR", help="What if it had not been isolated? Repeatable."
        ),
    ] = None,
    working: Annotated[
        str | None, typer.Option("--working", metavar="SENSOR", help="What if it had worked?")
    ] = None,
    alarm_at: Annotated[
        str | None,
        typer.Option("--alarm-at", metavar="TIME", help="When the working sensor would have sounded."),
    ] = None,
    like: Annotated[
        str | None,
        typer.Option("--like", metavar="SENSOR", help="Or: the sensor that it would have read like."),
    ] = None,
    zone: ZoneOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    output: OutputOption = None,
) -> None:
    """Does the core reach the same decisions? Exits 1 if not.

    With --policy, --not-isolated or --working, shows what would have been decided instead.
    """
    from dataclasses import asdict

    import audit
    from audit.read.comparing import AdviceDifference
    from buildings import load_policy
    from safecore_cli.answer_format import Format, table_of
    from safecore_cli.record_integrity import say_comparison, say_replay
    from safecore_cli.record_output import open_runs

    with open_runs(db, run, zone, alone=True) as incident:
        record = incident.latest
        form = Format(as_json, as_csv, output, record.clock)
        alarm_s = None if alarm_at is None else record.clock.parse(alarm_at)
        supposition = audit.Supposition(tuple(not_isolated or ()), working, alarm_s, like)
        if policy is not None or supposition != audit.Supposition():
            other = None if policy is None else load_policy(policy, record.building)
            with progress() as report:
                answer = audit.what_if(record, supposition, other, report)
            supposed, table = supposition.sentences(record), table_of(AdviceDifference, answer.advice)
            form.give(answer, table, lambda: say_comparison(answer, supposed, form.clock))
            return
    with progress() as report:
        result = audit.replay(db, record.run.run, report)
    value = {"ok": result.ok} | asdict(result)
    table = (list(value), [list(value.values())])
    Format(as_json, as_csv, output).give(
        value, table, lambda: say_replay(result, form.clock, record.run.finished)
    )
    raise typer.Exit(0 if result.ok else 1)


@commands.command()
def why(
    db: DbArgument,
    occupant: OccupantOption = None,
    at: AtOption = None,
    decision: Annotated[int | None, typer.Option("--decision", metavar="ID", help="One decision.")] = None,
    run: RunOption = None,
    zone: ZoneOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    output: OutputOption = None,
) -> None:
    """What was someone issued, on which readings, and why?"""
    from audit import questions
    from safecore_cli import record_output as out
    from safecore_cli.answer_format import Format

    with out.open_runs(db, run, zone, alone=occupant is None) as incident:
        at_s = None if at is None else incident.clock.parse(at)
        record, at_s = (incident.latest, at_s) if occupant is None else incident.record_of(occupant, at_s)
        answer = questions.why(record, occupant, at_s, decision_id=decision)
    form = Format(as_json, as_csv, output, record.clock)
    form.give(answer, out.explanation_table(answer), lambda: out.say_explanation(answer))


@commands.command()
def timeline(
    db: DbArgument,
    occupant: OccupantOption = None,
    everything: Annotated[bool, typer.Option("--all", help="Leave nothing out, and sum nothing up.")] = False,
    run: RunOption = None,
    zone: ZoneOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    output: OutputOption = None,
) -> None:
    """What happened, in order?"""
    from safecore_cli import record_answers
    from safecore_cli.answer_format import Format
    from safecore_cli.record_output import open_runs

    with open_runs(db, run, zone) as incident:
        record_answers.timeline(
            incident, Format(as_json, as_csv, output, incident.clock), occupant, everything
        )


@commands.command()
def panel(
    db: DbArgument,
    log: Annotated[Path, typer.Argument(metavar="LOG", help="The panel's own event log.")],
    sensor_map: MapOption = None,
    within: Annotated[
        float | None,
        typer.Option(
            "--within", metavar="SECONDS", help="How close two events must be to be one; by default 10."
        ),
    ] = None,
    offset: Annotated[
        float | None,
        typer.Option("--offset", metavar="SECONDS", help="How far the panel's clock is ahead, if you know."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="List the events that both have, too.")] = False,
    run: RunOption = None,
    zone: ZoneOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    output: OutputOption = None,
) -> None:
    """Where do a fire panel's log and the record differ?"""
    from audit import questions
    from buildings import load_log
    from safecore_cli import record_output as out
    from safecore_cli.answer_format import Format, table_of

    with out.open_runs(db, run, zone) as incident:
        logged = load_log(log, incident.latest.building, sensor_map, incident.clock.zone)
        for note in logged.notes:
            warn(note)
        answer = questions.compare_panel(incident, logged, within, offset)
    form = Format(as_json, as_csv, output, incident.clock)
    table = table_of(questions.PanelLine, answer.lines)
    form.give(answer, table, lambda: out.say_panel(answer, form.clock, everything))


def _question(name: str, summary: str) -> None:
    """Add a command that takes only a run, and is answered by the function of its name in `answers`."""

    def ask(
        db: DbArgument,
        run: RunOption = None,
        zone: ZoneOption = None,
        as_json: JsonOption = False,
        as_csv: CsvOption = False,
        output: OutputOption = None,
    ) -> None:
        from safecore_cli import record_answers
        from safecore_cli.answer_format import Format
        from safecore_cli.record_output import open_runs

        with open_runs(db, run, zone) as incident:
            record_answers.ANSWERS[name](incident, Format(as_json, as_csv, output, incident.clock))

    commands.command(name, help=summary)(ask)


_question("first-alarm", "When was fire first sensed, and first advice issued?")
_question("routes", "Was anyone sent into a known hazard? Exits 1 if so.")
_question("exposure", "Who was exposed: routed in, overtaken or off route?")
_question("closures", "When was each stair and exit lost, and advice changed?")
_question("cut-off", "Who had no route, and when was a rescue notice issued?")
_question("changes", "Whose exit changed, and why?")
_question("sensors", "Which sensors were out, and what was assumed?")
_question("provenance", "Which building, policy and software were in force?")
_question("clock", "How does the run's clock relate to wall time?")


@commands.command()
def exits(
    db: DbArgument,
    at: AtOption = None,
    run: RunOption = None,
    zone: ZoneOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    output: OutputOption = None,
) -> None:
    """How many were sent to each exit, against its capacity?"""
    from audit import questions
    from safecore_cli.answer_format import Format
    from safecore_cli.record_output import open_runs

    with open_runs(db, run, zone) as incident:
        loads = questions.exit_loads(incident, None if at is None else incident.clock.parse(at))
    footnote = "Counted by the last decision issued. An untracked space may hold any number of people."
    Format(as_json, as_csv, output).give_rows(
        questions.ExitLoad, loads, "The building has no exit.", footnote
    )


@commands.command()
def runs(
    db: DbArgument,
    zone: ZoneOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    output: OutputOption = None,
) -> None:
    """Which runs does the record hold?"""
    from audit.read.record import Record
    from audit.read.rows import RunRow
    from audit.read.runs import runs_in
    from audit.read.source import Source
    from safecore_cli.answer_format import Format, table_of
    from safecore_cli.record_output import say_runs

    with Source(db) as source:
        found = runs_in(source)
        records = [Record(source, run, zone) for run in found]
        Format(as_json, as_csv, output).give(found, table_of(RunRow, found), lambda: say_runs(records))


@commands.command()
def export(
    db: DbArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The new SQLite file.")],
    run: Annotated[str | None, typer.Option("--run", metavar="RUN", help="One run; by default all.")] = None,
    key: KeyOption = None,
    checkpoints: CheckpointsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy a record to one SQLite file that still verifies."""
    from dataclasses import asdict

    import audit
    from safecore_cli.record_integrity import say_export

    with progress() as report:
        result = audit.export(db, output, run, key, checkpoints, report)
    if as_json:
        files = {"record": output, "checkpoints": result.checkpoints, "key": result.key}
        written = {name: str(path) for name, path in files.items() if path and result.source.ok}
        source = asdict(result.source) | {"unchecked": result.source.unchecked}
        say_json({"ok": result.source.ok, "runs": result.runs, "files": written, "source": source})
    else:
        say_export(result, output)
    raise typer.Exit(0 if result.source.ok else 1)
