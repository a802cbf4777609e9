"""The report on one run, for someone who is not a programmer. It is computed from the record alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final

from audit import Record, open_record, replay, verify
from audit.database import Db
from audit.errors import UNREADABLE
from audit.overwriting import refuse_to_overwrite
from audit.questions import exposures, route_audit
from audit.read.rows import RunRow
from buildings.files import write_atomically
from buildings.progress import Progress, quiet
from compliance.document import Document, Status, to_html, to_pdf
from compliance.naming import run_kind
from compliance.report.audits import cut_off_part, movement_part, routes_part
from compliance.report.front import concerns, front_page, verdict
from compliance.report.integrity import integrity_part
from compliance.report.narrative import decisions_part, exits_part, timeline_part
from compliance.report.parts import Answer, Part
from compliance.report.plans import plans_part
from compliance.report.sensors import sensors_part
from compliance.report.setting import policy_part, rules_part
from compliance.rules import Pack, load_pack

__all__ = ["Answer", "Report", "build_report", "report_files", "write_report"]

_KIND: Final = "Evacuation routing report"
_OWN_FILE: Final = rb"(<!doctype html>.{,500}<title>|%PDF-.*<dc:title>.{,100})" + _KIND.encode()


@dataclass(frozen=True, slots=True)
class Report:
    run: RunRow
    status: Status  # That of the verdict on page one.
    headline: str
    concerns: tuple[str, ...]
    answers: tuple[Answer, ...]
    document: Document


def build_report(
    db: Db,
    run: str | None = None,
    rules: Iterable[str | Path] = (),
    *,
    use: str | None = None,
    key: Path | None = None,
    checkpoints: Path | None = None,
    progress: Progress | None = None,
) -> Report:
    """Verify, replay and audit one run, by default the latest. `rules` are packs' names or files."""
    packs = [load_pack(source) for source in rules]
    with open_record(db, run) as record:
        verification = verify(db, key, checkpoints, progress)
        replayed = replay(db, record.run.run, progress)
        try:
            audit = route_audit(record)
            routes = routes_part(record, audit)
            others = _other_parts(record, packs, use, progress or quiet)
            parts, violations = [routes, *others], audit.violations
        except UNREADABLE:
            if verification.ok:
                raise
            parts, violations = [], ()
        integrity = integrity_part(record.run, verification, replayed, violations)
        whole, same = integrity.answers
        if whole.status == "fail":
            parts = [replace(part, answers=list(map(_in_doubt, part.answers))) for part in parts]
        answers = (whole, same, *(answer for part in parts for answer in part.answers))
        box = verdict(record if parts else None, answers)
        front = front_page(record if parts else None, box, [integrity, *parts])
    row = record.run
    recorded = f"recorded on {str(row.started)[:10]} under the policy “{row.policy}”"
    document = Document(
        _KIND,
        row.building,
        f"{run_kind(row)}. Run {row.run}, {recorded}.",
        f"Run {row.run}. Last hash {str(row.hash)[:16]}. This report is not a certificate.",
        front,
        [part.section for part in (integrity, *parts)],
    )
    return Report(row, box.status, box.title, concerns(answers), answers, document)


def report_files(report: Report) -> dict[str, bytes]:
    """Each file by its name. The same record, keys and software give the same bytes."""
    return {"report.html": to_html(report.document).encode(), "report.pdf": to_pdf(report.document)}


def write_report(report: Report, folder: Path) -> list[Path]:
    """Write the files into a folder. They replace an earlier report, and nothing else."""
    files = {folder / name: content for name, content in report_files(report).items()}
    for path in files:
        refuse_to_overwrite(path, _OWN_FILE)
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        write_atomically(path, content)
    return list(files)


def _other_parts(record: Record, packs: Sequence[Pack], use: str | None, progress: Progress) -> list[Part]:
    exposed = exposures(record)
    makers: list[Callable[[], Part]] = [
        lambda: movement_part(record, exposed),
        lambda: timeline_part(record),
        lambda: plans_part(record),
        lambda: sensors_part(record),
        lambda: exits_part(record),
        lambda: cut_off_part(record),
        lambda: decisions_part(record, exposed),
        lambda: policy_part(record),
        lambda: rules_part(record, packs, use),
    ]
    parts = []
    for done, make in enumerate(makers):
        progress("Writing the report", done, len(makers))
        parts.append(make())
    return parts


def _in_doubt(answer: Answer) -> Answer:
    """Nothing passes on the word of a record that has been altered."""
    return replace(answer, status="open", word="In doubt") if answer.status == "pass" else answer
