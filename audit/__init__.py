"""Driving the core so that everything is recorded; verifying, replaying and questioning the record."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from audit.errors import DamagedRecordError, NoRecordError, RecordError
    from audit.format.entry import Entry
    from audit.format.inputs import Note
    from audit.format.opening import About, describe_file
    from audit.integrity.checkpoints import Signer
    from audit.integrity.exporting import export
    from audit.integrity.replaying import Replay, replay
    from audit.integrity.verification import Finding, Verification, verify
    from audit.questions import Explanation, why
    from audit.read.comparing import Comparison, compare_policy
    from audit.read.record import Record, list_runs, open_record
    from audit.stream import events
    from audit.write.journal import Journal
    from audit.write.recorder import Recorder
    from audit.write.schedule import Schedule
    from audit.write.store import Store

# Each name is imported on first use, so that a command loads only what it needs.
_MODULES = {
    "integrity.checkpoints": "Signer",
    "read.comparing": "Comparison compare_policy",
    "format.entry": "Entry",
    "errors": "DamagedRecordError NoRecordError RecordError",
    "integrity.exporting": "export",
    "format.inputs": "Note",
    "write.journal": "Journal",
    "format.opening": "About describe_file",
    "questions": "Explanation why",
    "read.record": "Record list_runs open_record",
    "write.recorder": "Recorder",
    "integrity.replaying": "Replay replay",
    "write.schedule": "Schedule",
    "write.store": "Store",
    "stream": "events",
    "integrity.verification": "Finding Verification verify",
}

__all__ = [
    "About", "Comparison", "DamagedRecordError", "Entry", "Explanation", "Finding", "Journal",
    "NoRecordError", "Note", "Record", "RecordError", "Recorder", "Replay", "Schedule", "Signer", "Store",
    "Verification", "compare_policy", "describe_file", "events", "export", "list_runs", "open_record",
    "replay", "verify", "why",
]  # fmt: skip


if not TYPE_CHECKING:  # Or a type checker would accept any misspelt name.

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names.split():
                return getattr(import_module(f"audit.{module}"), name)
        raise AttributeError(f"module 'audit' has no attribute {name!r}")
