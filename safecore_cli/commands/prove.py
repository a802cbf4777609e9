"""`safecore prove`: run the proofs and checks of the core."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from safecore_cli.options import JsonOption
from safecore_cli.progress import progress
from safecore_cli.terminal import say, warn

if TYPE_CHECKING:
    from specs import Proof


def register(app: typer.Typer) -> None:
    app.command()(prove)


def prove(
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Also save the JSON here.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="WHAT", help="A requirement (R1), a level (proved) or a check; repeatable."),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Leave out Nagini and CrossHair.")] = False,
    mutants: Annotated[
        bool, typer.Option("--mutants", help="Add mutation testing and every planted bug; slow.")
    ] = False,
    allow_no_prover: Annotated[
        bool, typer.Option("--allow-no-prover", help="Warn, not fail, if there is no Python 3.12 or later.")
    ] = False,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Checks to run at once.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Prove the safety properties of the installed core.

    The first run installs the prover, Nagini, in a cache folder. Exit status 1 means that a check
    failed or could not be run.
    """
    from audit.overwriting import check_output, write_output
    from specs.results import LEFT_OUT

    for path in filter(None, (junit, output)):
        check_output(path, "prove")  # Found out now, not after minutes of work.
    proof = run_proofs(only=only or (), quick=quick, mutants=mutants, jobs=jobs)
    if junit:
        write_output(junit, "prove", proof.to_junit())
    if output:
        write_output(output, "prove", proof.to_json() + "\n")
    if as_json:
        print(proof.to_json())
    else:
        _show(proof)
    missed = {check.detail for check in proof.checks if check.result == "not run"} - {LEFT_OUT}
    for reason in missed:
        warn(f"{'warning' if allow_no_prover else 'error'}: {reason}")
    if any(check.result == "fail" for check in proof.checks) or (missed and not allow_no_prover):
        raise typer.Exit(1)


def run_proofs(**choices: Any) -> "Proof":
    """Takes the choices of `specs.prove`."""
    import specs

    if not (choices.get("only") or choices.get("quick")):
        warn("Running every proof and check of the core. This takes some minutes; the longest come first.")
    with progress(log_each_step=True) as report:
        return specs.prove(**choices, progress=report)


def _show(proof: "Proof") -> None:
    from collections import Counter
    from textwrap import fill, indent

    from specs import REQUIREMENTS
    from specs.results import LEFT_OUT

    for requirement in REQUIREMENTS:
        checks = [check for check in proof.of(requirement.id) if check.detail != LEFT_OUT]
        if checks:
            say(fill(f"{requirement.id:4} {requirement.text}", 100, subsequent_indent=" " * 5))
        for check in checks:
            result = "FAIL" if check.result == "fail" else check.result
            line = f"     {result:8}{check.level:8} {check.check}{': ' if check.bound else ''}{check.bound}"
            say(fill(line, 100, subsequent_indent=" " * 22))
    failures: dict[tuple[str, str | None], list[str]] = {}
    for check in proof.checks:
        if check.result == "fail":
            failures.setdefault((check.detail, check.counterexample), []).append(check.check)
    for (detail, counterexample), names in failures.items():
        say("\n" + fill(f"FAILED {', '.join(names)}", 100, subsequent_indent=" " * 7))
        say(indent(f"{detail}\n{counterexample or ''}".strip(), "  "))
    passed = Counter(check.level for check in proof.checks if check.result == "pass")
    results = Counter(check.result for check in proof.checks)
    say(f"\nSource  sha256:{proof.source_digest}")
    tools = ", ".join(f"{name} {version}" for name, version in proof.tools.items())
    say(fill(f"Tools   {tools}", 100, subsequent_indent=" " * 8, break_on_hyphens=False))
    say(
        f"{results['pass']} passed ({passed['proved']} proved, {passed['bounded']} bounded, "
        f"{passed['tested']} tested), {results['fail']} failed, {results['not run']} not run."
    )
    if not proof.mutants:
        say("Mutation testing was not part of this run; --mutants adds it.")
