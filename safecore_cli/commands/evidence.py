"""`safecore evidence`: write the certification pack, or verify one."""

from pathlib import Path
from typing import Annotated

import typer

from safecore_cli.commands.prove import run_proofs
from safecore_cli.options import CheckpointsOption, JsonOption, RulesOption, UseOption
from safecore_cli.progress import progress
from safecore_cli.terminal import fail, say, say_json


def register(app: typer.Typer) -> None:
    app.command()(evidence)


def evidence(
    dbs: Annotated[
        list[str] | None, typer.Argument(metavar="[DB]...", help="Records whose reports go into the pack.")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="A new folder; by default `evidence`."),
    ] = None,
    proof: Annotated[
        Path | None,
        typer.Option("--proof", metavar="FILE", help="Saved `safecore prove -o` results; else it is run."),
    ] = None,
    runs: Annotated[
        list[str] | None,
        typer.Option("--run", metavar="RUN", help="A run to report; repeatable. By default, every run."),
    ] = None,
    rules: RulesOption = None,
    use: UseOption = None,
    verify: Annotated[
        Path | None, typer.Option("--verify", metavar="FOLDER", help="Check a pack instead of writing one.")
    ] = None,
    keys: Annotated[
        list[str] | None,
        typer.Option(
            "--key",
            metavar="KEY",
            help="The public key of another person's record; repeatable. With --verify, the key or "
            "fingerprint of the pack's maker. By default, your own.",
        ),
    ] = None,
    checkpoints: CheckpointsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a signed pack for a certifier, or verify one."""
    from compliance.evidence.manifest import require_empty, write_pack

    if verify:
        if dbs or folder or proof or runs or rules or use or checkpoints or len(keys or ()) > 1:
            fail("--verify takes only one --key, and --json")
        raise typer.Exit(_verify(verify, keys[0] if keys else None, as_json))

    from audit.integrity.keys import signing_key
    from compliance.evidence.pack import build_pack, report_records
    from compliance.evidence.pages import HEADLINES
    from compliance.gate.proofs import current_proof

    # Whatever can be refused is refused before the proofs take their minutes.
    folder = folder or Path("evidence")
    require_empty(folder)
    signing_key()
    results = current_proof(proof) if proof else None
    with progress() as report:
        records = report_records(
            dbs or (), runs or (), rules or (), use, report, [*map(Path, keys or ())], checkpoints
        )
    results = results or run_proofs()
    with progress() as report:
        report("Writing the pack", 0, 1)
        findings, files = build_pack(results, records)
    write_pack(files, folder)
    gaps = [{"kind": word, "text": text} for _, word, text in findings.gaps()]
    if as_json:
        said = {"folder": str(folder), "files": len(files), "signer": findings.signer}
        say_json(said | {"status": findings.status, "gaps": gaps})
    else:
        say(f"{HEADLINES[findings.status]}. The gaps:")
        for gap in gaps:
            say(f"  {gap['kind']}: {gap['text']}")
        say(f"\nWrote the pack. Start with {folder / 'evidence.pdf'}")
        say(f"Send this fingerprint of your key separately from the pack: {findings.signer}")
    raise typer.Exit(1 if findings.status in ("fail", "open") else 0)


def _verify(folder: Path, key: str | None, as_json: bool) -> int:
    from dataclasses import asdict

    from compliance.evidence.manifest import verify_pack

    found = verify_pack(folder, key)
    if as_json:
        say_json({"ok": found.ok, **asdict(found)})
    elif found.ok:
        say(
            f"The pack is intact: {found.files:,} files and their manifest, signed by the key {found.signer}."
        )
    else:
        say("The pack does not verify:")
        for finding in found.findings:
            say(f"  {finding if finding.isprintable() else ascii(finding)}")
    return 0 if found.ok else 1
