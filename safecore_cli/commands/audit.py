"""`safecore audit`: verifying, replaying and questioning a record."""

from pathlib import Path
from typing import Annotated

import typer

from safecore_cli.options import CheckpointsOption, DbArgument, JsonOption, KeyOption, PolicyOption, RunOption
from safecore_cli.progress import progress
from safecore_cli.terminal import say_json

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
    from safecore_cli import record_output as out
    from safecore_cli.answer_format import Format

    with progress() as report:
        result = audit.verify(db, key, checkpoints, report)
    rows = [
        *(("finding", found.run, found.cycle, found.problem) for found in result.findings),
        *(("chain holds to", run.run, run.last_cycle, run.hash) for run in result.runs),
        *(("not checked", None, None, text) for text in result.unchecked),
    ]
    table = (("result", "run", "cycle", "detail"), rows)
    value = {"ok": result.ok} | asdict(result)
    Format(as_json, as_csv, output).give(value, table, lambda: out.say_verification(result))
    raise typer.Exit(0 if result.ok else 1)


@commands.command()
def replay(
    db: DbArgument,
    run: RunOption = None,
    policy: PolicyOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    output: OutputOption = None,
) -> None:
    """Does the core reach the same decisions? Exits 1 if not.

    With --policy, shows what that policy would have decided instead.
    """
    from dataclasses import asdict

    import audit
    from audit.read.comparing import AdviceDifference
    from buildings import load_policy
    from safecore_cli import record_output as out
    from safecore_cli.answer_format import Format, table_of

    form = Format(as_json, as_csv, output)
    if policy is not None:
        with out.open_run(db, run) as record, progress() as report:
            answer = audit.compare_policy(record, load_policy(policy, record.building), report)
        form.give(answer, table_of(AdviceDifference, answer.advice), lambda: out.say_comparison(answer))
        return
    with out.open_run(db, run) as record, progress() as report:
        result = audit.replay(db, record.run.run, report)
    value = {"ok": result.ok} | asdict(result)
    form.give(value, (list(value), [list(value.values())]), lambda: out.say_replay(result))
    raise typer.Exit(0 if result.ok else 1)


@commands.command()
def why(
    db: DbArgument,
    occupant: OccupantOption = None,
    at: AtOption = None,
    decision: Annotated[int | None, typer.Option("--decision", metavar="ID", help="One decision.")] = None,
    run: RunOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    output: OutputOption = None,
) -> None:
    """What was someone issued, on which readings, and why?"""
    from audit import questions
    from safecore_cli import record_output as out
    from safecore_cli.answer_format import Format

    with out.open_run(db, run) as record:
        at_s = None if at is None else questions.parse_time(record, at)
        answer = questions.why(record, occupant, at_s, decision_id=decision)
    Format(as_json, as_csv, output).give(
        answer, out.explanation_table(answer), lambda: out.say_explanation(answer)
    )


@commands.command()
def timeline(
    db: DbArgument,
    occupant: OccupantOption = None,
    everything: Annotated[bool, typer.Option("--all", help="Leave nothing out, and sum nothing up.")] = False,
    run: RunOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    output: OutputOption = None,
) -> None:
    """What happened, in order?"""
    from audit import questions
    from safecore_cli import record_output as out
    from safecore_cli.answer_format import Format, table_of

    with out.open_run(db, run) as record:
        if occupant is not None:
            record.decision_at(occupant)  # Refuses a misspelt name.
        moments = list(questions.timeline(record, occupant, everything))
    table = table_of(questions.Moment, moments)
    Format(as_json, as_csv, output).give(moments, table, lambda: out.say_timeline(moments))


def _question(name: str, summary: str) -> None:
    """Add a command that takes only a run, and is answered by the function of its name in `answers`."""

    def ask(
        db: DbArgument,
        run: RunOption = None,
        as_json: JsonOption = False,
        as_csv: CsvOption = False,
        output: OutputOption = None,
    ) -> None:
        from safecore_cli import record_answers
        from safecore_cli.answer_format import Format
        from safecore_cli.record_output import open_run

        with open_run(db, run) as record:
            record_answers.ANSWERS[name](record, Format(as_json, as_csv, output))

    commands.command(name, help=summary)(ask)


_question("first-alarm", "When was fire first sensed, and first advice issued?")
_question("routes", "Was anyone sent into a known hazard? Exits 1 if so.")
_question("exposure", "Who was exposed: routed in, overtaken or off route?")
_question("closures", "When was each stair and exit lost, and advice changed?")
_question("cut-off", "Who had no route, and when was a rescue notice issued?")
_question("sensors", "Which sensors were out, and what was assumed?")
_question("provenance", "Which building, policy and software were in force?")
_question("clock", "How does the run's clock relate to wall time?")


@commands.command()
def exits(
    db: DbArgument,
    at: AtOption = None,
    run: RunOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    output: OutputOption = None,
) -> None:
    """How many were sent to each exit, against its capacity?"""
    from audit import questions
    from safecore_cli.answer_format import Format
    from safecore_cli.record_output import open_run

    with open_run(db, run) as record:
        loads = questions.exit_loads(record, None if at is None else questions.parse_time(record, at))
    footnote = "Counted by the last decision issued. An untracked space may hold any number of people."
    Format(as_json, as_csv, output).give_rows(
        questions.ExitLoad, loads, "The building has no exit.", footnote
    )


@commands.command()
def runs(
    db: DbArgument, as_json: JsonOption = False, as_csv: CsvOption = False, output: OutputOption = None
) -> None:
    """Which runs does the record hold?"""
    from audit import list_runs
    from audit.read.rows import RunRow
    from safecore_cli.answer_format import Format, say_rows, table_of

    found = list_runs(db)
    hide = ("drill",) * (not any(run.drill for run in found))
    hide += ("origin", "software", "account", "sources", "hash", "last_cycle", "format", "method", "zone")
    Format(as_json, as_csv, output).give(
        found,
        table_of(RunRow, found),
        lambda: say_rows(RunRow, found, "It holds no run.", hide=hide, numbered=True),
    )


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
    from safecore_cli import record_output as out

    with progress() as report:
        result = audit.export(db, output, run, key, checkpoints, report)
    if as_json:
        files = {"record": output, "checkpoints": result.checkpoints, "key": result.key}
        written = {name: str(path) for name, path in files.items() if path and result.source.ok}
        say_json(
            {"ok": result.source.ok, "runs": result.runs, "files": written, "source": asdict(result.source)}
        )
    else:
        out.say_export(result, output)
    raise typer.Exit(0 if result.source.ok else 1)
