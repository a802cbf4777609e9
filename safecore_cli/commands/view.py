"""`safecore view`: the 3D route audit."""

from pathlib import Path
from typing import Annotated

import typer

from safecore_cli.options import DbArgument, JsonOption, RunOption
from safecore_cli.progress import progress
from safecore_cli.terminal import fail, say, say_json, warn


def register(app: typer.Typer) -> None:
    app.command("view")(view)


def view(
    db: DbArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.html", help="The page to write.")],
    run: RunOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a 3D replay of a run, as one page that works offline."""

    if output.suffix.lower() not in (".html", ".htm"):  # A slip of the hand must not replace the record.
        fail(f"{output}: the name of the page must end in .html")

    from audit.overwriting import check_output
    from compliance.viewer import build_viewer, write_viewer

    check_output(output, "view")
    with progress() as report:
        viewer = build_viewer(db, run, report)
    write_viewer(viewer, output)
    if as_json:
        say_json({"run": viewer.run, "files": [str(output)], "findings": viewer.findings})
    else:
        say(f"Wrote {output}, for run {viewer.run}. Open it in a browser.")
    if viewer.findings:
        warn(f"The record fails verification, and the page says so: {viewer.findings[0]}")
        raise typer.Exit(1)
