"""The 3D route audit (paper 5.6), as one HTML file that works offline."""

from dataclasses import dataclass
from pathlib import Path
from typing import Final

from audit import DamagedRecordError, open_record, verify
from audit.database import Db
from audit.errors import UNREADABLE
from audit.overwriting import write_output
from audit.read.runs import FOLLOWS
from buildings.progress import Progress
from compliance.naming import run_kind
from compliance.screen import render_page
from compliance.viewer.data import viewer_data

_SCRIPTS: Final = (
    "clock.js",
    "incident.js",
    "people.js",
    "facts.js",
    "occupant.js",
    "lists.js",
    "controls.js",
)


@dataclass(frozen=True, slots=True)
class Viewer:
    run: str
    html: str
    findings: tuple[str, ...]  # What verifying the record found. The page shows the first as a banner.


def build_viewer(db: Db, run: str | None = None, progress: Progress | None = None) -> Viewer:
    """The page for one run of a record, by default the latest."""
    with open_record(db, run) as record:
        findings = tuple(map(str, verify(db, progress=progress).findings))
        if progress:
            progress("Drawing the run", 0, 1)
        try:
            data = viewer_data(record)
        except UNREADABLE as error:
            if not findings:
                raise
            raise DamagedRecordError(f"the record is too damaged to draw: {findings[0]}") from error
    follows = record.run.sources.get(FOLLOWS)
    fields = {"run": record.run, "kind": run_kind(record.run), "follows": follows, "findings": findings}
    return Viewer(record.run.run, render_page("viewer", _SCRIPTS, data, "'none'", **fields).html, findings)


def write_viewer(viewer: Viewer, path: Path) -> None:
    """Write the page. It replaces an earlier one, and nothing else."""
    write_output(path, "view", viewer.html)
