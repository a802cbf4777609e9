"""Finding the checkpoints that speak of a record, and the key to trust them by."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Final

import orjson
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from audit.database import Location
from audit.errors import RecordError
from audit.integrity.checkpoints import Checkpoint, checkpoint_folder
from audit.integrity.keys import fingerprint, load_public_key, public_key_path

_MAX_FILE_BYTES: Final = 64 * 2**20


def sidecar(path: Path) -> Path:
    """Where an exported record's checkpoints are."""
    return path.with_name(f"{path.name}.checkpoints")


@dataclass(slots=True)
class Trust:
    """The checkpoints of one record, and what was wrong with any that could not be used."""

    key: Ed25519PublicKey | None
    checkpoints: list[Checkpoint] = field(default_factory=list)
    trusted: set[Checkpoint] = field(default_factory=set)
    faults: list[str] = field(default_factory=list)
    strangers: list[str] = field(default_factory=list)  # Other keys that checkpoints name.


def load_trust(
    location: Location, record: str, runs: list[str], key: Path | None, where: Path | None
) -> Trust:
    """Without `key` and `where`, this user's own key and checkpoints, and any that came with the file."""
    if where and not where.exists():
        raise RecordError(f"there are no checkpoints at {where}")
    own = public_key_path()
    own_key = load_public_key(own) if os.access(own, os.R_OK) else None
    trust = Trust(load_public_key(key) if key else own_key)
    # The home may be another account's, as under `su`. What cannot be read there is listed as not checked.
    usual = [checkpoint_folder(), *([sidecar(location.path)] if location.path else [])]
    places = [where] if where else [place for place in usual if os.access(place, os.R_OK)]
    found = [c for path in _files(places, record, runs) for c in _read(path, trust.faults)]
    # If none names this record, its id may have been changed to hide from them; its runs still tell.
    records = {c.record for c in found if c.record == record} or {c.record for c in found if c.run in runs}
    if record not in records:
        found += [c for other in records for path in _files(places, other, []) for c in _read(path, [])]
    strangers = set()
    for checkpoint in dict.fromkeys(c for c in found if c.record in records):
        if trust.key and checkpoint.is_signed_by(trust.key):
            trust.trusted.add(checkpoint)
        elif own_key and not where and checkpoint.is_signed_by(own_key):
            continue  # Left by this user's own export, while someone else's key is the one to trust.
        elif trust.key and (key or checkpoint.key == fingerprint(trust.key)):
            trust.faults.append(f"the checkpoint of run {checkpoint.run} was not signed by the trusted key")
            continue
        else:
            strangers.add(checkpoint.key)
        trust.checkpoints.append(checkpoint)
    trust.strangers = sorted(strangers)
    return trust


def _files(places: Iterable[Path], record: str, runs: list[str]) -> Iterator[Path]:
    """The names come from the database, so only plain ones are looked for."""
    for place in places:
        if place.is_file():
            yield place
        elif place.is_dir():
            own = sorted((place / record).glob("*.json")) if record.isalnum() else []
            yield from (*own, *sorted(place.glob("*.json")))
            if not own and runs:
                wanted = {f"{run}.json" for run in runs}
                yield from sorted(path for path in place.glob("*/*.json") if path.name in wanted)


def _read(path: Path, faults: list[str]) -> list[Checkpoint]:
    try:
        with path.open("rb") as file:
            lines = file.read(_MAX_FILE_BYTES).splitlines()
    except OSError as error:
        raise RecordError(f"cannot read the checkpoint {path}: {error.strerror}") from error
    try:
        found = [Checkpoint(**orjson.loads(line)) for line in lines if line.strip()]
    except (TypeError, ValueError):
        found = []
    if not found or any(type(getattr(c, f.name)) is not f.type for c in found for f in fields(c)):
        faults.append(f"the checkpoint {path} cannot be read")
        return []
    return found
