"""`safecore import`: an IFC model to a building file, with floor plans and a list to review."""

from pathlib import Path
from typing import Annotated

import typer

from safecore_cli.options import JsonOption
from safecore_cli.progress import progress
from safecore_cli.terminal import fail, say, say_json

_SHOWN_OF_A_KIND = 10


def register(app: typer.Typer) -> None:
    app.command("import")(import_)


def import_(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="An IFC model: .ifc or .ifczip.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="BUILDING", help="The building file: .json or .yaml.")
    ],
    overrides: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Corrections; by default MODEL.overrides.yaml, if it is there."),
    ] = None,
    plans: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="For the floor plans; by default BUILDING-plans.")
    ] = None,
    show_all: Annotated[bool, typer.Option("--all", help="List every finding, however many.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Turn an IFC model into a building file and floor plans.

    It lists what to review, and writes the file whatever is found. The exit status is 1 if someone may have
    no way out.
    """
    from collections import Counter
    from dataclasses import asdict

    from buildings.documents.building_file import check_destination, save_building
    from buildings.ifc import import_model
    from buildings.ifc.overrides import is_overrides_name
    from buildings.ifc.plans import write_plans

    if is_overrides_name(output) or output.resolve() in (model.resolve(), overrides and overrides.resolve()):
        fail(f"{output}: that is the model or an overrides file; give the building file another name")
    check_destination(output)
    with progress() as report:
        result = import_model(model, overrides, report)
    save_building(result.building, output)
    folder = plans or output.with_name(f"{output.stem}-plans")
    drawn = write_plans(result, folder)
    counts = result.counts()
    locked = [link.id for link in result.building.links if link.locked]
    if as_json:
        say_json(
            {
                "building": str(output),
                "schema": result.schema,
                "overrides": str(result.overrides) if result.overrides else None,
                **counts,
                "locked": locked,
                "plans": list(map(str, drawn)),
                "findings": list(map(asdict, result.findings)),
            }
        )
    else:
        say(f"{result.building.name} ({result.schema})")
        for name, count in counts.items():
            say(f"  {name.replace('_', ' '):<14}{count:>6}")
        if result.overrides:
            say(f"Applied {result.overrides}.")
        if locked:
            say(f"Locked, and not counted: {', '.join(locked)}.")
        say(f"Wrote {output}, and {len(drawn)} floor plan{'s' * (len(drawn) != 1)} in {folder}.")
        say("\nFindings, numbered as on the plans:" if result.findings else "No findings.")
        seen: Counter[str] = Counter()
        for number, finding in enumerate(result.findings, 1):
            seen[finding.code] += 1
            if show_all or finding.severity == "problem" or seen[finding.code] <= _SHOWN_OF_A_KIND:
                say(f"{number:>4}. {finding.severity}: {finding.message}")
            elif seen[finding.code] == _SHOWN_OF_A_KIND + 1:
                say(f"      … and more of the kind {finding.code}; --all lists them.")
    if any(finding.severity == "problem" for finding in result.findings):
        raise typer.Exit(1)
