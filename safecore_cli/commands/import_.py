"""`safecore import`: an IFC model to a building file, with floor plans and a list to review."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from safecore_cli.options import JsonOption
from safecore_cli.progress import progress
from safecore_cli.terminal import fail, say, say_json

if TYPE_CHECKING:
    from buildings.ifc import ImportResult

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
    map_path: Annotated[
        Path | None,
        typer.Option(
            "--map",
            metavar="FILE",
            help="For a draft map of the model's sensors; by default BUILDING-sensors.csv.",
        ),
    ] = None,
    bcf: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also save the findings as BCF, for a modelling tool.")
    ] = None,
    show_all: Annotated[bool, typer.Option("--all", help="List every finding, however many.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Turn an IFC model into a building file and floor plans.

    It lists what to review, and writes the file whatever is found. The exit status is 1 if someone may have
    no way out.
    """
    from dataclasses import asdict

    from audit.overwriting import check_output, sealed, write_output
    from buildings.documents.building_file import check_destination, save_building
    from buildings.ifc import import_model
    from buildings.ifc.bcf import bcf_archive
    from buildings.ifc.overrides import is_overrides_name
    from buildings.ifc.plans import write_plans

    if is_overrides_name(output) or output.resolve() in (model.resolve(), overrides and overrides.resolve()):
        fail(f"{output}: that is the model or an overrides file; give the building file another name")
    check_destination(output)
    if bcf and bcf.suffix.lower() not in (".bcf", ".bcfzip"):
        fail(f"{bcf}: the name of a BCF file must end in .bcf or .bcfzip")
    if map_path and map_path.suffix.lower() != ".csv":
        fail(f"{map_path}: the name of a draft sensor map must end in .csv")
    if bcf:
        check_output(bcf, "import")
    folder = plans or output.with_name(f"{output.stem}-plans")
    with progress() as report:
        result = import_model(model, overrides, report)
        save_building(result.building, output)
        report("Drawing the plans", 0, 1)
        drawn = write_plans(result, folder)
    if bcf:  # The seal becomes the archive's comment.
        write_output(bcf, "import", bcf_archive(result, model.name, len(sealed(b"", "import"))))
    draft = map_path or output.with_name(f"{output.stem}-sensors.csv")
    drafted = bool(result.sensors) and _write_draft(result, draft)
    if as_json:
        say_json(
            {
                "building": str(output),
                "schema": result.schema,
                "overrides": str(result.overrides) if result.overrides else None,
                **result.counts(),
                "locked": _locked(result),
                "plans": list(map(str, drawn)),
                "sensors": len(result.sensors),
                "sensor_map": str(draft) if drafted else None,
                "bcf": str(bcf) if bcf else None,
                "findings": list(map(asdict, result.findings)),
            }
        )
    else:
        _show_counts(result)
        say(f"Wrote {output}, and {len(drawn)} floor plan{'s' * (len(drawn) != 1)} in {folder}.")
        if drafted:
            say(f"Wrote a draft sensor map to {draft}. Give its sensors the names that your logs use.")
        elif result.sensors:
            say(f"Kept {draft}, which differs from the model's sensors. For a new draft, use --map FILE.")
        elif map_path:
            say(f"The model has no sensors that routing can use, so {draft} was not written.")
        if bcf:
            say(f"Wrote the findings to {bcf}.")
        _show_findings(result, show_all)
    if any(finding.severity == "problem" for finding in result.findings):
        raise typer.Exit(1)


def _write_draft(result: "ImportResult", path: Path) -> bool:
    """A draft is there to be edited, so one that differs is never replaced."""
    from buildings.files import write_atomically
    from buildings.ifc.sensors import sensor_map_text

    draft = sensor_map_text(result.sensors).encode()
    if not path.exists():
        write_atomically(path, draft)
    return path.read_bytes() == draft


def _locked(result: "ImportResult") -> list[str]:
    return [link.id for link in result.building.links if link.locked]


def _show_counts(result: "ImportResult") -> None:
    say(f"{result.building.name} ({result.schema})")
    for name, count in (
        result.counts() | ({"sensors": len(result.sensors)} if result.sensors else {})
    ).items():
        say(f"  {name.replace('_', ' '):<14}{count:>6}")
    if result.overrides:
        say(f"Applied {result.overrides}.")
    if locked := _locked(result):
        say(f"Locked, and not counted: {', '.join(locked)}.")


def _show_findings(result: "ImportResult", show_all: bool) -> None:
    say("\nFindings, numbered as on the plans:" if result.findings else "No findings.")
    seen: Counter[str] = Counter()
    for number, finding in enumerate(result.findings, 1):
        seen[finding.code] += 1
        if show_all or finding.severity == "problem" or seen[finding.code] <= _SHOWN_OF_A_KIND:
            say(f"{number:>4}. {finding.severity}: {finding.message}")
        elif seen[finding.code] == _SHOWN_OF_A_KIND + 1:
            say(f"      … and more of the kind {finding.code}; --all lists them.")
