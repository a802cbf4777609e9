"""Copying a record to one SQLite file, for handing over."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from audit.database import Db
from audit.errors import DamagedRecordError, RecordError
from audit.format.entry import Entry
from audit.integrity.checkpoints import Checkpoint, checkpoint_folder
from audit.integrity.findings import RunCheck, Verification
from audit.integrity.keys import public_pem, signing_key
from audit.integrity.trust import sidecar
from audit.integrity.verification import verify
from audit.read.record import open_record
from audit.read.source import Source
from audit.write.store import Store, draft_beside
from buildings.files import AnyPath, write_atomically
from buildings.progress import Progress, quiet

_ROWS_PER_COMMIT: Final = 50_000


@dataclass(frozen=True, slots=True)
class Export:
    source: Verification  # Nothing is written unless this is ok.
    runs: tuple[str, ...] = ()
    checkpoints: Path | None = None  # None if no trusted checkpoint covered any run.
    key: Path | None = None


def export(
    db: Db,
    target: AnyPath,
    run: str | None = None,
    key: AnyPath | None = None,
    checkpoints: AnyPath | None = None,
    progress: Progress | None = None,
) -> Export:
    """Verify a record, then copy every run, or one, with its hashes unchanged.

    The copy is a record with its own id. This user signs for it only as far as a trusted checkpoint
    covered the original, so an export never lends trust that was not there.
    """
    target = Path(target)
    public = target.with_name(f"{target.name}.pub")
    _require_absent(target, sidecar(target), public)
    if not target.parent.is_dir():
        raise RecordError(f"cannot write {target}: the folder {target.parent} does not exist")
    if not os.access(target.parent, os.W_OK):
        raise RecordError(f"cannot write {target}: its folder is read-only")
    verified = verify(db, key, checkpoints, progress)
    if not verified.ok:
        return Export(verified)
    checks = verified.runs
    if run is not None:
        with open_record(db, run) as record:
            checks = [check for check in checks if check.run == record.run.run]
    draft = draft_beside(target)
    try:
        with Source(db) as source:
            # No newer a format than its runs need, so that the release which made them can replay them.
            needed = max((source.format_of_run(check.run) for check in checks), key=lambda its: its.number)
            with Store(draft, record_format=needed) as store:
                for check in checks:
                    _copy(source, store, check, progress or quiet)
        signed = _sign(store.record_id, target.name, checks)
        _require_absent(target, sidecar(target), public)  # Again, since the copy may have taken hours.
        draft.rename(target)
    finally:
        draft.unlink(missing_ok=True)
    runs = tuple(check.run for check in checks)
    if not signed:
        return Export(verified, runs)
    write_atomically(sidecar(target), b"".join(checkpoint.to_line() for checkpoint in signed))
    write_atomically(public, public_pem(signing_key().public_key()))
    return Export(verified, runs, sidecar(target), public)


def _require_absent(*paths: Path) -> None:
    for path in filter(os.path.lexists, paths):
        raise RecordError(f"{path} already exists; an export never overwrites")


def _copy(source: Source, store: Store, check: RunCheck, progress: Progress) -> None:
    batch: list[Entry] = []
    size, head = 0, None
    for entry in source.entries(check.run, 0, check.last_cycle):
        if entry.sealed().hash != entry.hash:
            break
        batch.append(entry)
        size, head = size + entry.size + 1, entry.hash
        if size >= _ROWS_PER_COMMIT:
            store.append(batch)
            batch, size = [], 0
            progress(f"Copying {check.run}", entry.cycle, check.last_cycle)
    if head != check.hash:
        raise DamagedRecordError(f"run {check.run} was changed while it was being copied")
    store.append(batch)


def _sign(record: str, address: str, checks: list[RunCheck]) -> list[Checkpoint]:
    signed = [
        Checkpoint.sign(signing_key(), record, address, check.run, (check.signed_cycle, check.signed_hash))
        for check in checks
        if check.signed_cycle is not None and check.signed_hash is not None
    ]
    for checkpoint in signed:
        checkpoint.save(checkpoint_folder())
    return signed
