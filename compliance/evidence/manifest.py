"""The signed list of a pack's files."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from cryptography.exceptions import InvalidSignature

from audit.integrity.keys import fingerprint, load_public_key, public_key_path, public_pem, signing_key
from buildings.files import read_bytes
from safecore import InputError

MANIFEST: Final = "manifest.json"
SIGNATURE: Final = "manifest.sig"
PUBLIC_KEY: Final = "signing.pub"
_KIND: Final = "safecore evidence pack"  # The same key signs records, so a signature says what it is for.
_TEXT: Final = (".html", ".json", ".csv", ".txt", ".py", ".pub", ".gitattributes")
_MOST_BYTES: Final = 20_000_000


@dataclass(frozen=True, slots=True)
class Verification:
    files: int
    signer: str | None  # The fingerprint of the key that signed the manifest.
    findings: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return not self.findings


def signed(files: Mapping[str, bytes], source_digest: str) -> dict[str, bytes]:
    """The files, with this user's public key, the manifest and its signature. Ed25519 uses no randomness."""
    key = signing_key()
    listed = {**files, PUBLIC_KEY: public_pem(key.public_key())}
    digests = {name: hashlib.sha256(listed[name]).hexdigest() for name in sorted(listed)}
    document = {"kind": _KIND, "format": 1, "source_digest": source_digest, "sha256": digests}
    manifest = (json.dumps(document, indent=1) + "\n").encode()
    return listed | {MANIFEST: manifest, SIGNATURE: key.sign(manifest)}


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder; a pack never overwrites, so choose a new one")


def write_pack(files: Mapping[str, bytes], folder: Path) -> None:
    """Write all of the files or none."""
    require_empty(folder)
    target = folder.resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        if target.exists():
            target.rmdir()
        draft.rename(target)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def verify_pack(folder: Path, key: str | None = None) -> Verification:
    """Compare a pack with its manifest.

    `key` is the maker's public key file or its fingerprint; by default it is this user's own. The key in
    the pack is never trusted, since whoever changes a pack can sign it again.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    trusted = _trusted(key, folder)
    present = _entries(folder)
    if not present.keys() & {MANIFEST, SIGNATURE, "evidence.html"}:
        raise InputError(f"{folder} is not an evidence pack: it has no {MANIFEST}")
    if lost := [name for name in (MANIFEST, SIGNATURE, PUBLIC_KEY) if not present.get(name)]:
        return Verification(0, None, tuple(f"missing: {name}" for name in lost))
    try:
        manifest, public_key = (
            _as_written(read_bytes(folder / MANIFEST, _MOST_BYTES)),
            load_public_key(folder / PUBLIC_KEY),
        )
        public_key.verify(read_bytes(folder / SIGNATURE, _MOST_BYTES), manifest)
    except (InvalidSignature, InputError):
        finding = f"changed: {MANIFEST}, {SIGNATURE} or {PUBLIC_KEY}; the signature does not match"
        return Verification(0, None, (finding,))
    signer, digests = fingerprint(public_key), _digests(manifest, folder)
    findings = []
    if signer != trusted:
        cure = f"expected {trusted}" if key else "get the maker's key or fingerprint, and give it with --key"
        findings.append(f"signed by an untrusted key: {signer}; {cure}")
    for name in sorted((digests.keys() | present.keys()) - {MANIFEST, SIGNATURE}):
        if name not in present or name not in digests:
            findings.append(f"{'added' if name in present else 'missing'}: {name}")
        elif not present[name] or not _matches(folder / name, digests[name]):
            findings.append(f"changed: {name}")
    return Verification(len(digests), signer, tuple(findings))


def _trusted(key: str | None, folder: Path) -> str | None:
    if key is None:
        return fingerprint(load_public_key(public_key_path())) if public_key_path().exists() else None
    if re.fullmatch("[0-9a-fA-F]{32}", key):
        return key.lower()
    if Path(key).resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{key} is inside the pack, so it shows nothing; get the key from the pack's maker")
    return fingerprint(load_public_key(Path(key)))


def _entries(folder: Path) -> dict[str, bool]:
    """Everything but real folders, and whether it is a plain file. No link is followed."""
    found = {}
    pending = [folder]
    while pending:
        for path in pending.pop().iterdir():
            if path == folder / ".git":  # The pack is a repository of its own.
                continue
            if path.is_dir() and not path.is_symlink():
                pending.append(path)
            else:
                found[path.relative_to(folder).as_posix()] = path.is_file() and not path.is_symlink()
    return found


def _digests(manifest: bytes, folder: Path) -> dict[str, str]:
    try:
        document = json.loads(manifest)
        if (document["kind"], document["format"]) == (_KIND, 1):
            return dict(document["sha256"].items())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise InputError(f"{folder / MANIFEST} is not the manifest of an evidence pack in format 1")


def _matches(path: Path, digest: str) -> bool:
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() == digest:
            return True
    is_text = path.name.endswith(_TEXT) and path.stat().st_size < 10 * _MOST_BYTES
    return is_text and hashlib.sha256(_as_written(path.read_bytes())).hexdigest() == digest


def _as_written(text: bytes) -> bytes:
    """A checkout on Windows may have converted its line ends."""
    return text.replace(b"\r\n", b"\n")
