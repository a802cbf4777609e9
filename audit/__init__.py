"""Driving the core so that everything is recorded; verifying, replaying and questioning the record."""

from typing import TYPE_CHECKING

from audit.lazy import import_on_use

if TYPE_CHECKING:
    from audit.errors import DamagedRecordError, NoRecordError, RecordError
    from audit.format.entry import Entry
    from audit.format.inputs import Note
    from audit.format.opening import About, describe_file
    from audit.integrity.checkpoints import Signer
    from audit.integrity.exporting import export
    from audit.integrity.findings import RecordFinding, Verification
    from audit.integrity.replaying import Replay, replay
    from audit.integrity.verification import verify
    from audit.questions import Explanation, why
    from audit.read.comparing import Comparison, compare_policy, what_if
    from audit.read.incident import Incident, open_incident
    from audit.read.record import Record, open_record
    from audit.read.runs import list_runs
    from audit.read.supposing import Supposition
    from audit.stream import events
    from audit.write.journal import Journal
    from audit.write.recorder import Recorder
    from audit.write.schedule import Schedule
    from audit.write.store import Store

_MODULES = {
    "integrity.checkpoints": "Signer",
    "read.comparing": "Comparison compare_policy what_if",
    "read.supposing": "Supposition",
    "format.entry": "Entry",
    "errors": "DamagedRecordError NoRecordError RecordError",
    "integrity.exporting": "export",
    "format.inputs": "Note",
    "write.journal": "Journal",
    "format.opening": "About describe_file",
    "questions": "Explanation why",
    "read.record": "Record open_record",
    "read.runs": "list_runs",
    "read.incident": "Incident open_incident",
    "write.recorder": "Recorder",
    "integrity.replaying": "Replay replay",
    "write.schedule": "Schedule",
    "write.store": "Store",
    "stream": "events",
    "integrity.verification": "verify",
    "integrity.findings": "RecordFinding Verification",
}

__all__ = [
    "About", "Comparison", "DamagedRecordError", "Entry", "Explanation", "Incident", "Journal",
    "NoRecordError", "Note", "Record", "RecordError", "RecordFinding", "Recorder", "Replay", "Schedule",
    "Signer", "Store", "Supposition", "Verification", "compare_policy", "describe_file", "events", "export",
    "list_runs", "open_incident", "open_record", "replay", "verify", "what_if", "why",
]  # fmt: skip

if not TYPE_CHECKING:
    __getattr__ = import_on_use(__name__, _MODULES)
