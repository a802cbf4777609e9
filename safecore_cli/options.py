"""The arguments and options that several commands share, so that each is spelt one way."""

from pathlib import Path
from typing import Annotated, Final

import typer

DEFAULT_DB: Final = "safecore.db"

BuildingArgument = Annotated[
    Path, typer.Argument(metavar="BUILDING", help="A building file (JSON or YAML) or an IFC model.")
]
DbArgument = Annotated[str, typer.Argument(metavar="DB", help="The record: a path or a SQLAlchemy URL.")]
DbOption = Annotated[
    str, typer.Option("--db", metavar="DB", help="The record to add to: a path or a SQLAlchemy URL.")
]
RunOption = Annotated[
    str | None, typer.Option("--run", metavar="RUN", help="The run; by default the latest.")
]
PolicyOption = Annotated[
    str | None, typer.Option("--policy", metavar="POLICY", help="'default', 'paper' or a policy file.")
]
MapOption = Annotated[Path | None, typer.Option("--map", metavar="FILE", help="Where each sensor is.")]
OccupantsOption = Annotated[
    Path | None,
    typer.Option("--occupants", metavar="FILE", help="Who is where; without it, each space is planned for."),
]
TimezoneOption = Annotated[
    str | None,
    typer.Option("--timezone", metavar="ZONE", help="The zone of the files' local times, as Europe/Berlin."),
]
WordsOption = Annotated[
    Path | None, typer.Option("--words", metavar="FILE", help="The wording of instructions and signs.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AlwaysJsonOption = Annotated[bool, typer.Option("--json", hidden=True)]  # So that every command takes it.
KeyOption = Annotated[
    Path | None, typer.Option("--key", metavar="FILE", help="The public key to trust; by default your own.")
]
CheckpointsOption = Annotated[
    Path | None,
    typer.Option(
        "--checkpoints", metavar="PATH", help="A file or folder of checkpoints; by default your own."
    ),
]
RulesOption = Annotated[
    list[str] | None,
    typer.Option("--rules", metavar="PACK", help="adb, ibc, iz-1971 or a pack file; repeatable."),
]
UseOption = Annotated[
    str | None, typer.Option("--use", metavar="USE", help="For rules: the use of spaces that state none.")
]
