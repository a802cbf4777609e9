"""The report on one run, for someone who is not a programmer. It is computed from the record alone."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final

from audit import Record, open_record, replay, verify
from audit.database import Db
from audit.errors import UNREADABLE
from audit.integrity.findings import Verification
from audit.overwriting import check_output, write_output
from audit.questions import exposures, route_audit
from audit.read.rows import RunRow
from buildings.progress import Progress, quiet
from compliance.document import Document, Status, to_html, to_pdf
from compliance.naming import run_kind
from compliance.report.audits import cut_off_part, movement_part, routes_part
from compliance.report.foresight import foresight_part
from compliance.report.front import ALTERED, altered_page, concerns, front_page, verdict
from compliance.report.integrity import damage, damage_part, integrity_part
from compliance.report.messages import messages_part
from compliance.report.narrative import decisions_part, exit_changes_part, exits_part, timeline_part
from compliance.report.parts import Answer, Part
from compliance.report.plans import plans_part
from compliance.report.sensors import sensors_part
from compliance.report.setting import policy_part, rules_part
from compliance.rules import Pack, load_pack
from compliance.series import read_series

__all__ = ["Answer", "Report", "build_report", "report_files", "write_report"]

_KIND: Final = "Evacuation routing report"
_UNKNOWN_RUN: Final = RunRow(
    run="unknown", kind="log", drill=False, started="", origin=None, building="Unknown building", policy="",
    software="", account="", sources={}, last_cycle=0, last_time_s=None, finished=False, hash="", format=0,
    method=0, zone=None, damaged=True,
)  # fmt: skip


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
    verification = verify(db, key, checkpoints, progress)
    if damage(verification):
        return _report_on_damage(db, run, verification)
    with open_record(db, run) as record:
        integrity = integrity_part(record.run, verification, replay(db, record.run.run, progress))
        parts = [integrity, *_parts(record, packs, use, progress or quiet)]
        answers = tuple(answer for part in parts for answer in part.answers)
        box = verdict(record, answers)
        row = record.run
        document = Document(
            _KIND,
            row.building,
            _subtitle(record),
            f"Run {row.run}. Last hash {row.hash[:16]}. This report is not a certificate.",
            front_page(record, box, parts),
            [part.section for part in parts],
        )
    return Report(row, box.status, box.title, concerns(answers), answers, document)


def _subtitle(record: Record) -> str:
    row = record.run
    # Release 0.1.0 recorded only the scenario's file.
    scenario = row.sources.get("scenario name") or row.sources.get("scenario")
    named = f" Scenario “{scenario}”." if scenario and row.kind == "simulated" else ""
    recorded = f"Run {row.run}, recorded on {row.started[:10]} under the policy “{row.policy}”."
    return f"{run_kind(row)}.{named} {recorded} {record.clock.legend()}".strip()


def _report_on_damage(db: Db, run: str | None, verification: Verification) -> Report:
    """No question is answered, since any answer would rest on the word of this copy."""
    row, sections = _UNKNOWN_RUN, []
    with suppress(*UNREADABLE), open_record(db, run) as record:
        row = record.run
        sections.append(replace(timeline_part(record).section, title="Timeline, as this copy gives it"))
    integrity = damage_part(verification)
    document = Document(
        _KIND,
        row.building,
        f"Run {row.run}, as this copy names it.",
        "This report is not a certificate.",
        altered_page(integrity),
        [integrity.section, *sections],
        warning=ALTERED,
    )
    answers = tuple(integrity.answers)
    return Report(row, "fail", ALTERED, concerns(answers), answers, document)


def report_files(report: Report) -> dict[str, bytes]:
    """Each file by its name. The same record, keys and software give the same bytes."""
    return {"report.html": to_html(report.document).encode(), "report.pdf": to_pdf(report.document)}


def write_report(report: Report, folder: Path) -> list[Path]:
    """Write the files into a folder. They replace an earlier report, and nothing else."""
    files = {folder / name: content for name, content in report_files(report).items()}
    for path in files:
        check_output(path, "report")
    for path, content in files.items():
        write_output(path, "report", content)
    return list(files)


def _parts(record: Record, packs: Sequence[Pack], use: str | None, progress: Progress) -> list[Part]:
    exposed, series = exposures(record), read_series(record)
    makers: list[Callable[[], Part]] = [
        lambda: routes_part(record, route_audit(record)),
        lambda: movement_part(record, exposed),
        lambda: timeline_part(record),
        lambda: plans_part(record, series),
        lambda: sensors_part(record, series),
        *([lambda: messages_part(record)] if record.run.kind == "live" else []),
        lambda: foresight_part(record),
        lambda: exit_changes_part(record),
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
