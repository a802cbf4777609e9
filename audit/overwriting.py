"""A slip in an output's name must not destroy a record, a checkpoint, a key or an input.

The one rule: an output carries a seal, which names its command and holds a hash of the file. That command
may replace it for as long as the seal is whole.
"""

from hashlib import sha256
from pathlib import Path
from typing import Final

from buildings.files import write_atomically
from safecore import InputError

_MOST_READ: Final = 1_000_000_000
_BLANK: Final = b"0" * 16
# Release 0.1.0 sealed nothing. Its outputs begin with the first of a pair, and hold the second.
_UNSEALED: Final[dict[str, tuple[tuple[bytes | tuple[bytes, ...], bytes], ...]]] = {
    "gate": (
        (b"<?xml", b'name="safecore gate: '),
        (("## ✅ safecore gate: ".encode(), "## ❌ safecore gate: ".encode()), b""),
    ),
    "prove": ((b"<?xml", b'name="safecore prove'), (b"{", b'"source_digest"')),
    "report": ((b"<!doctype", b"<title>Evacuation routing report"), (b"%PDF", b">Evacuation routing report")),
    "view": ((b"<!doctype", b"<title>Route audit: "),),
}


def write_output(path: Path, command: str, content: str | bytes) -> None:
    """Write a page, a PDF, XML, Markdown or a JSON object, in place of nothing but an earlier one."""
    check_output(path, command)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, sealed(content, command))


def sealed(content: str | bytes, command: str) -> bytes:
    """The content with a seal near its end, where the readers of its format pass over it."""
    data = (content.encode() if isinstance(content, str) else content).rstrip()
    if data.startswith(b"{"):
        before, after = data.removesuffix(b"}").rstrip() + b',\n  "seal": "', b'"\n}\n'
    elif data.startswith(b"%PDF"):
        body, keyword, offset = data.rpartition(b"startxref")
        before, after = body + b"% ", b"\n" + keyword + offset + b"\n"
    else:
        before, after = data + b"\n\n<!-- ", b" -->\n"
    before += _label(command)
    return before + _hash(before + _BLANK + after) + after


def _label(command: str) -> bytes:
    return f"Written by safecore {command}, sealed ".encode()


def _hash(data: bytes) -> bytes:
    """A checkout that converts line ends leaves a seal whole."""
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()[: len(_BLANK)].encode()


def check_output(path: Path, command: str | None = None) -> None:
    """Refuse a path that holds anything but an empty file, or an earlier output of the command."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    if not path.is_file() or not (size := path.stat().st_size):
        return
    if command is None:
        raise InputError(f"{path} already exists; choose another name, or delete it")
    if size > _MOST_READ or not _is_output(path.read_bytes(), command):
        raise InputError(
            f"{path} exists and is not an earlier result of this kind, or has been edited; "
            "choose another name, or delete it"
        )


def _is_output(data: bytes, command: str) -> bool:
    before, label, rest = data.rpartition(_label(command))
    if label:
        return rest.startswith(_hash(before + label + _BLANK + rest[len(_BLANK) :]))
    head = data if data.startswith(b"%PDF") else data[:700]
    return any(data.startswith(start) and title in head for start, title in _UNSEALED.get(command, ()))
