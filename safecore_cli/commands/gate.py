"""`safecore gate`: one command for a user's CI."""

from pathlib import Path
from typing import Annotated, Any

import typer

from safecore_cli.commands.prove import run_proofs
from safecore_cli.options import JsonOption, MapOption, PolicyOption, RulesOption, UseOption
from safecore_cli.progress import progress
from safecore_cli.terminal import fail, say, say_json, warn


def register(app: typer.Typer) -> None:
    app.command()(gate)


def _option(name: str, metavar: str, words: str, **settings: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=words, **settings)


def _share(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a share; write it as 0.05 or 5%") from None


def gate(
    building: Annotated[
        Path | None, typer.Argument(metavar="[BUILDING]", help="A building file or an IFC model.")
    ] = None,
    policy: PolicyOption = None,
    map_path: MapOption = None,
    occupants: Annotated[Path | None, _option("--occupants", "FILE", "Check these people too.")] = None,
    rules: RulesOption = None,
    use: UseOption = None,
    scenarios: Annotated[
        list[str] | None, _option("--scenario", "FILE", "Simulate this scenario of the building; repeatable.")
    ] = None,
    clearance_s: Annotated[
        float | None, _option("--max-clearance-s", "SECONDS", "Fail unless everyone is out by then.")
    ] = None,
    exposed: Annotated[
        int | None, _option("--max-exposed", "PEOPLE", "Fail if more meet untenable air.", min=0)
    ] = None,
    harmed: Annotated[
        int | None,
        _option("--max-harmed", "PEOPLE", "Fail if more are exposed, poisoned or left inside.", min=0),
    ] = None,
    chance: Annotated[
        float | None,
        _option(
            "--max-chance-of-harm",
            "SHARE",
            "Sample fires; fail unless at most this share harm anyone.",
            parser=_share,
        ),
    ] = None,
    fires: Annotated[
        int | None, _option("--fires", "N", "How many to sample; 200 or more by default.", min=1)
    ] = None,
    baseline: Annotated[
        Path | None, _option("--baseline", "FILE", "Fail on anything worse than this.")
    ] = None,
    new_baseline: Annotated[Path | None, _option("--save-baseline", "FILE", "Save a baseline.")] = None,
    strict: Annotated[
        bool,
        typer.Option("--strict", help="Fail on unmonitored escape routes and on what is not assessable."),
    ] = False,
    proof: Annotated[
        Path | None, _option("--proof", "FILE", "Gate on saved `safecore prove -o` results.")
    ] = None,
    junit: Annotated[Path | None, _option("--junit", "FILE", "Write JUnit XML.")] = None,
    markdown: Annotated[Path | None, _option("--markdown", "FILE", "Write a Markdown summary.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Pass or fail a building in CI; with no building, the proofs.

    A building fails if a space that people use has no way out, or if the policy raises a threshold without
    a reason. Single points of failure and unmonitored escape routes are shown.
    """
    from dataclasses import replace

    from audit.overwriting import check_output, write_output
    from compliance.gate import output

    inputs = [building, policy, map_path, occupants, *(rules or ()), *(scenarios or ()), proof]
    taken = {Path(path).resolve() for path in inputs if path}
    for target, also_taken in ((new_baseline, None), (junit, baseline), (markdown, baseline)):
        if target and (
            target.resolve() in taken or (also_taken and target.resolve() == also_taken.resolve())
        ):
            fail(f"{target} is named twice, and writing it would overwrite the other; choose another name")
        taken.update([target.resolve()] if target else [])
    for target in filter(None, (junit, markdown)):
        check_output(target, "gate")
    settings = (
        policy,
        map_path,
        occupants,
        rules,
        use,
        scenarios,
        clearance_s,
        exposed,
        harmed,
        chance,
        fires,
    )
    if building is None and any(setting is not None for setting in (*settings, baseline, new_baseline)):
        fail("these options are about a building; name one: safecore gate BUILDING ...")

    results = []
    if building:
        from compliance.gate.baseline import save_baseline
        from compliance.gate.building import Request, gate_building
        from compliance.gate.scenarios import Limits

        limits = Limits(clearance_s, exposed, harmed, chance, fires)
        asked = (policy, map_path, occupants, rules or (), use, scenarios or (), limits, baseline, strict)
        with progress() as report:
            result, state = gate_building(Request(building, *asked), report)
        results.append(result)
    if proof or not building:
        from compliance.gate.proofs import current_proof, gate_proof

        results.append(gate_proof(current_proof(proof) if proof else run_proofs()))
    result = replace(results[0], checks=tuple(check for part in results for check in part.checks))

    for path, write in ((junit, output.to_junit), (markdown, output.to_markdown)):
        if path:
            write_output(path, "gate", write(result))
    if new_baseline and any(check.group == "baseline" for check in filter(result.fails, result.checks)):
        warn(f"{new_baseline} was not saved. To accept what is worse, save it without --baseline.")
    elif new_baseline:
        save_baseline(state, new_baseline)
        warn(f"Saved the baseline {new_baseline}")
    if as_json:
        say_json(output.to_json(result))
    else:
        say("\n".join(output.to_text(result)))
    raise typer.Exit(0 if result.passed else 1)
