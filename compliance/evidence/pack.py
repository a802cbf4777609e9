"""Making a pack's files. Nothing here reads a clock, so equal inputs give equal bytes."""

import csv
import hashlib
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Final

from audit import list_runs, open_record, verify
from audit.integrity.keys import fingerprint, load_public_key, signing_key
from buildings.progress import Progress, quiet
from compliance.document import to_html, to_pdf
from compliance.evidence import outer
from compliance.evidence.findings import CLAIMS, Findings, RecordSummary
from compliance.evidence.manifest import signed
from compliance.evidence.pages import document
from compliance.evidence.register import libraries
from compliance.evidence.trace import Trace
from compliance.gate.proofs import require_current
from safecore import InputError
from sim.validation import validate
from specs import REQUIREMENTS, CheckResult, Proof
from specs.source import ROOT, source_files
from specs.trusted import trusted_code, trusted_lines

Reported = tuple[RecordSummary, dict[str, bytes]]
_PACKAGES: Final = ("safecore", "specs", "buildings", "audit", "sim", "compliance", "safecore_cli")


def report_records(
    dbs: Sequence[str],
    runs: Sequence[str] = (),
    rules: Sequence[str] = (),
    use: str | None = None,
    progress: Progress = quiet,
    keys: Sequence[Path] = (),
    checkpoints: Path | None = None,
) -> list[Reported]:
    """The report of every run, or of those named, in an order that does not depend on the order given."""
    if runs and len(dbs) != 1:
        raise InputError("--run needs exactly one record")
    if (rules or use) and not dbs:
        raise InputError("rule packs are applied to the building of a record; give one")
    if (keys or checkpoints) and not dbs:
        raise InputError("--key and --checkpoints are for another person's record, or --key for --verify")
    signers = {key: fingerprint(load_public_key(key)) for key in keys}
    held = {db: [row.run for row in list_runs(db)] for db in dbs}
    # A record with no run is opened too, so that it is refused.
    chosen = {db: {_run_id(db, run) for run in runs} or set(held[db]) or {_run_id(db, None)} for db in dbs}
    wanted = [(db, run) for db in chosen for run in sorted(chosen[db])]
    trusted = {db: _key_of(db, keys, checkpoints, alone=len(dbs) == 1) for db in chosen}
    reported: dict[str, Reported] = {}
    for done, (db, run) in enumerate(wanted):
        from compliance.report import build_report, report_files

        progress("Reporting the runs", done, len(wanted))
        key = trusted[db]
        report = build_report(db, run=run, rules=rules, use=use, key=key, checkpoints=checkpoints)
        row, files = report.run, report_files(report)
        # The folder is named by the report's digest, since a run's id is text from the record.
        folder = f"records/{hashlib.sha256(files['report.html']).hexdigest()[:12]}"
        others = len(held[db]) - len(chosen[db])
        summary = RecordSummary(
            folder=folder,
            building=row.building,
            kind=row.kind,
            run=row.run,
            other_runs=others,
            status=report.status,
            headline=report.headline,
            concerns=report.concerns,
            scenario=_scenario(row.sources) if row.kind == "simulated" else "",
            key=signers[key] if key else "",
        )
        reported[folder] = summary, files
    return sorted(reported.values(), key=lambda pair: (pair[0].building, pair[0].run, pair[0].folder))


def _key_of(db: str, keys: Sequence[Path], checkpoints: Path | None, alone: bool) -> Path | None:
    """Of several records, each is checked against the key that signed it, which may be the user's own."""
    for key in keys:
        if (alone and len(keys) == 1) or verify(db, key, checkpoints).ok:
            return key
    if keys and (alone or not (own := verify(db, None, checkpoints)).ok or own.omissions):
        return keys[0]
    return None


def _scenario(sources: Mapping[str, str]) -> str:
    """Release 0.1.0 recorded only the scenario's file, or its number."""
    name = sources.get("scenario name") or sources.get("scenario", "not named").partition(" sha256:")[0]
    return f"“{name}”" + (f" (seed {sources['seed']})" if "seed" in sources else "")


def _run_id(db: str, run: str | None) -> str:
    with open_record(db, run) as record:
        return record.run.run


def build_pack(proof: Proof, records: Sequence[Reported] = ()) -> tuple[Findings, dict[str, bytes]]:
    """What the pack says, and its signed files by path."""
    require_current(proof)
    proof = replace(proof, checks=tuple(replace(check, seconds=0.0) for check in proof.checks))
    results = (*proof.checks, *outer.run_checks())
    source = source_files(packages=("safecore", "specs", outer.ACCEPTANCE))
    named = sorted(
        {name.partition(":")[0] for requirement in outer.REQUIREMENTS for name in requirement.code}
    )
    source |= {path: (ROOT / path).read_text("utf-8") for path in named}
    findings = Findings(
        version=version("safecore"),
        signer=fingerprint(signing_key().public_key()),
        proof=proof,
        trace=Trace((*REQUIREMENTS, *outer.REQUIREMENTS), source, results),
        validation=validate(),
        records=[summary for summary, _ in records],
        libraries=libraries(),
        package_digests={name: _digest(name) for name in _PACKAGES},
        trusted=trusted_code(),
    )
    pages = document(findings)
    texts = {
        "evidence.html": to_html(pages),
        "proof.json": proof.to_json(),
        "trace.csv": _trace_table(findings),
        "trusted.txt": _listing(trusted_lines()),
        "trusted-fields.txt": _listing(trusted_lines(fields=True)),
        ".gitattributes": "* -text\n",
    }
    texts |= {f"source/{path}": text for path, text in source.items()} | dict(_logs(findings.trace, results))
    files = {name: text.encode() for name, text in texts.items()} | {"evidence.pdf": to_pdf(pages)}
    for summary, report in records:
        files |= {f"{summary.folder}/{name}": content for name, content in report.items()}
    return findings, signed(files, proof.source_digest)


def _listing(lines: Sequence[tuple[str, int, str]]) -> str:
    return "".join(f"{file}:{number}: {text}\n" for file, number, text in lines)


def _digest(package: str) -> str:
    texts = source_files(packages=(package,))
    listing = (f"{hashlib.sha256(text.encode()).hexdigest()}  {path}\n" for path, text in texts.items())
    return hashlib.sha256("".join(listing).encode()).hexdigest()


def _logs(trace: Trace, results: Sequence[CheckResult]) -> Iterator[tuple[str, str]]:
    paths = {traced.check.id: traced.log for traced in trace.checks if traced.log}
    for result in results:
        if result.check in paths and result.result != "not run":  # Only our own names become paths.
            head = f"{result.requirement} {result.check}: {result.result} ({result.tool})"
            parts = (head, result.bound, result.detail, result.counterexample, result.log)
            yield paths[result.check], "\n\n".join(filter(None, parts)) + "\n"


def _trace_table(findings: Findings) -> str:
    trace, text = findings.trace, io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(("requirement", "text", "link", "item", "place", "result", "log"))
    for requirement in trace.requirements:
        links = [("claim", claim.id, "", "", "") for claim in CLAIMS if requirement.id in claim.requirements]
        for name in requirement.code:
            found = trace.definitions.get(name)
            links.append(("code", name, found.place if found else "missing", "", ""))
        links += [
            (c.check.level, c.check.id, c.definition.place if c.definition else "missing", c.result, c.log)
            for c in trace.checks
            if c.requirement == requirement.id
        ]
        table.writerows((requirement.id, requirement.text, *link) for link in links)
    return text.getvalue()
