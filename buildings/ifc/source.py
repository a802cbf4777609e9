"""Opening a model, and refusing quickly what is not one."""

import io
import re
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, Final

import ifcopenshell

from safecore import InputError

MAX_BYTES: Final = 1_000_000_000
MAX_PACKING: Final = 100  # Real models pack 4 to 15 times.
MAX_PLACEMENT_DEPTH: Final = 100
_START: Final = "ISO-10303-21"
_END: Final = "END-ISO-10303-21"
_GLANCE: Final = 4096
_CHUNK: Final = 1 << 22
_TEXT_OR_STAR: Final = re.compile(r"""('[^']*'|/\*.*?(?:\*/|$))|\*(?=\s*[,)])""")


def open_model(path: Path) -> Any:
    """The parsed model. The parser accepts half a file without complaint, so both ends are checked."""
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "model.ifc")
        _unpack(path, text)
        parse_errors()  # Empties the log.
        try:
            model = ifcopenshell.open(text, format=".ifc")
        except ifcopenshell.SchemaError as error:
            raise InputError(f"{path}: {error}; export as IFC2X3, IFC4 or IFC4X3") from None
        except ifcopenshell.Error as error:
            raise InputError(f"{path}: the model is damaged: {error}") from None
    if not model.by_type("IfcSpace"):
        raise InputError(f"{path}: the model has no spaces (IfcSpace); export it again with rooms included")
    if not model.by_type("IfcProject"):
        raise InputError(f"{path}: the model has no IfcProject, so its length unit is unknown")
    _check_placements(path, model)
    return model


def parse_errors() -> list[str]:
    """What the parser skipped in the model just opened."""
    log: str = ifcopenshell.get_log()  # type: ignore[no-untyped-call]
    return [line.rpartition("] ")[2] for line in log.splitlines() if "[error]" in line.lower()]


def _unpack(path: Path, target: Path) -> None:
    with path.open("rb") as file:
        packed = file.read(2) == b"PK"
        file.seek(0)
        if not packed:
            _check_size(path, path.stat().st_size)
            return _copy(path, file, target)
        try:
            with zipfile.ZipFile(file) as archive, archive.open(_only_model(path, archive)) as member:
                return _copy(path, member, target)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(f"{path}: the archive is truncated, damaged or encrypted ({error})") from None


def _copy(path: Path, stream: IO[bytes], target: Path) -> None:
    """A piece at a time, so that a bad file is refused without being held in memory."""
    source = io.TextIOWrapper(stream, encoding="utf-8", errors="replace", newline="")
    head = source.read(_GLANCE)
    if _START not in head:
        raise InputError(f"{path}: not an IFC file (it does not begin with {_START})")
    piece, tail = head[head.index(_START) :], ""
    with target.open("w", encoding="ascii", newline="") as copy:
        while piece:
            piece += source.readline(_CHUNK)  # So that no name is cut in two.
            copy.write(_escaped(_without_stars(piece)))
            tail = (tail + piece[-_GLANCE:])[-_GLANCE:]
            piece = source.read(_CHUNK)
    if _END not in tail:
        raise InputError(f"{path}: the model is truncated (it has no closing line); copy it again")


def _without_stars(text: str) -> str:
    """Some exporters write `*` for a value that is not set, and the mesher then drops the element."""
    if text.count("*") == 2 * text.count("EDGE(*,*"):  # The commonest stars are right, and are many.
        return text
    lines = text.split("\n")
    return "\n".join([_TEXT_OR_STAR.sub(_unset, line) if "*" in line else line for line in lines])


def _unset(found: re.Match[str]) -> str:
    return found[1] or "$"


def _escaped(text: str) -> str:
    """The standard allows UTF-8 in names, but the parser drops it, and a lift may be known only by name."""

    def escape(letters: re.Match[str]) -> str:
        return f"\\X2\\{letters[0].encode('utf-16-be').hex().upper()}\\X0\\"

    return text if text.isascii() else re.sub(r"[^\x00-\x7f]+", escape, text)


def _only_model(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    models = [
        member
        for member in archive.infolist()
        # macOS packs a "._" shadow beside each file.
        if member.filename.lower().endswith(".ifc") and not Path(member.filename).name.startswith("._")
    ]
    if len(models) != 1:
        raise InputError(f"{path}: the archive must hold one .ifc file, and it holds {len(models)}")
    (member,) = models
    _check_size(path, member.file_size)
    if member.file_size > max(MAX_PACKING * member.compress_size, 10_000_000):
        raise InputError(
            f"{path}: the archive is too large: it unpacks to {member.file_size / 1e6:,.0f} MB, "
            f"over the limit of {MAX_PACKING} times its size"
        )
    return member


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path}: the model is too large ({size / 1e6:,.0f} MB; the limit is {MAX_BYTES / 1e6:,.0f} MB); "
            "export it without furniture and services"
        )


def _check_placements(path: Path, model: Any) -> None:
    """A placement that is relative to itself would crash the mesher."""
    parents = {}
    for placement in model.by_type("IfcLocalPlacement"):
        if parent := placement.PlacementRelTo:
            parents[placement.id()] = parent.id()
    for start in parents:
        here = start
        for _ in range(MAX_PLACEMENT_DEPTH):
            if here not in parents:
                break
            here = parents[here]
        else:
            raise InputError(
                f"{path}: placement #{start} is relative to itself, or nested over {MAX_PLACEMENT_DEPTH} deep"
            )
