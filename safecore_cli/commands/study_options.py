"""What the commands of `safecore study` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Final

import typer

from safecore_cli.progress import Report, progress
from safecore_cli.terminal import say, warn

Folder = Annotated[
    Path, typer.Option("--output", "-o", metavar="FOLDER", help="For the results. A study resumes from it.")
]
Workers = Annotated[int | None, typer.Option(min=1, help="Local processes; by default one for each core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")]
DEFAULT_FOLDER: Final = Path("study")


@contextmanager
def watched() -> Iterator[Report]:
    try:
        with progress() as report:
            yield report
    except KeyboardInterrupt:
        warn("Interrupted. The same command carries on from here.")
        raise typer.Exit(130) from None


def show_files(files: list[Path]) -> None:
    say(f"Wrote to {files[0].parent}: {', '.join(path.name for path in files)}")
