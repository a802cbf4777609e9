"""The Ed25519 key that signs checkpoints, and the folder that holds it."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from audit.errors import RecordError
from buildings.files import write_atomically
from safecore import InputError


def home() -> Path:
    """$SAFECORE_HOME, or `safecore` in the user's configuration folder."""
    if chosen := os.environ.get("SAFECORE_HOME"):
        return Path(chosen)
    folder = os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA") or Path.home() / ".config"
    return Path(folder) / "safecore"


def private_key_path() -> Path:
    return home() / "keys" / "signing.key"


def public_key_path() -> Path:
    return home() / "keys" / "signing.pub"


def _create_private(path: Path, content: bytes) -> None:
    """Make a file whole, for its owner alone. If another process is first, that one's stays."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", suffix=".draft") as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)


def signing_key() -> Ed25519PrivateKey:
    """This user's key. It is made on first use, and only its owner can read it."""
    path = private_key_path()
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            pem = Ed25519PrivateKey.generate().private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            )
            _create_private(path, pem)
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
        if not isinstance(key, Ed25519PrivateKey):
            raise ValueError("not Ed25519")
    except OSError as error:
        raise RecordError(
            f"cannot use the signing key {path}: {error.strerror}; set SAFECORE_HOME to a writable folder"
        ) from error
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        raise RecordError(f"{path} is not an unencrypted Ed25519 private key in PEM form") from error
    if not public_key_path().exists():
        try:
            write_atomically(public_key_path(), public_pem(key.public_key()))
        except InputError as error:
            raise RecordError(f"{error}; set SAFECORE_HOME to a writable folder") from error
    return key


def public_pem(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


def load_public_key(path: Path) -> Ed25519PublicKey:
    try:
        with path.open("rb") as file:
            key = serialization.load_pem_public_key(file.read(65_536))
        if not isinstance(key, Ed25519PublicKey):
            raise ValueError("not Ed25519")
    except OSError as error:
        raise RecordError(f"cannot read the key {path}: {error.strerror}") from error
    except (ValueError, UnsupportedAlgorithm) as error:
        raise RecordError(f"{path} is not an Ed25519 public key in PEM form, such as signing.pub") from error
    return key


def fingerprint(key: Ed25519PublicKey) -> str:
    """A short name for a key, to compare with one received another way."""
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()[:32]
