"""Signed statements of how far a run had got, kept outside the database."""

import time
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Final

import orjson
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from audit.errors import RecordError
from audit.format.entry import Entry
from audit.integrity.keys import fingerprint, home, signing_key
from buildings.files import write_atomically
from safecore import InputError

_FORMAT: Final = 1  # Of the checkpoint itself. The hash that it signs covers that of the run.
_SIGN_EVERY_S: Final = 1.0


def checkpoint_folder() -> Path:
    return home() / "checkpoints"


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """At `signed`, this record held this run up to this cycle, whose hash covers all before it."""

    format: int
    record: str
    address: str
    run: str
    cycle: int
    hash: str
    signed: str
    key: str
    signature: str = ""

    @staticmethod
    def sign(
        key: Ed25519PrivateKey, record: str, address: str, run: str, head: tuple[int, str]
    ) -> "Checkpoint":
        now = datetime.now(UTC).isoformat(timespec="seconds")
        shown = address.encode(errors="backslashreplace").decode()
        draft = Checkpoint(_FORMAT, record, shown, run, *head, now, fingerprint(key.public_key()))
        return replace(draft, signature=key.sign(draft._statement()).hex())

    def _statement(self) -> bytes:
        return orjson.dumps(["safecore checkpoint", *astuple(self)[:-1]])

    def is_signed_by(self, key: Ed25519PublicKey) -> bool:
        try:
            key.verify(bytes.fromhex(self.signature), self._statement())
        except (InvalidSignature, ValueError, TypeError):
            return False
        return True

    def to_line(self) -> bytes:
        return orjson.dumps(self) + b"\n"

    def save(self, folder: Path) -> None:
        (folder / self.record).mkdir(parents=True, exist_ok=True)
        write_atomically(folder / self.record / f"{self.run}.json", self.to_line())


class Signer:
    """Keeps a run's checkpoint up with its commits: at its start and end, and once a second between."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or checkpoint_folder()
        self._key = signing_key()
        self._pending: tuple[str, str, Entry] | None = None
        self._due = 0.0
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self._unwritable(error) from error

    def committed(self, record: str, address: str, entry: Entry) -> None:
        """Take note of a commit. It never raises, since the commit stands; `flush` tells of a failure."""
        self._pending = (record, address, entry)
        if entry.kind in ("start", "end") or time.monotonic() >= self._due:
            with suppress(RecordError):
                self.flush()

    def flush(self) -> None:
        if self._pending is None:
            return
        record, address, entry = self._pending
        self._due = time.monotonic() + _SIGN_EVERY_S
        if not record.isalnum():  # It names a folder, and comes from a database that others may have edited.
            raise RecordError("the record's id is damaged; run `safecore audit verify` on it")
        try:
            Checkpoint.sign(self._key, record, address, entry.run, (entry.cycle, entry.hash)).save(
                self.folder
            )
        except (OSError, InputError) as error:
            raise self._unwritable(error) from error
        self._pending = None

    def _unwritable(self, error: OSError | InputError) -> RecordError:
        cause = error.strerror if isinstance(error, OSError) else error
        return RecordError(f"cannot write a signed checkpoint in {self.folder}: {cause}")
