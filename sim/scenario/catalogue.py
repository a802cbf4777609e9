"""The scenarios that ship with the package, and the one building that they borrow."""

import os
from pathlib import Path
from typing import Final

from safecore import InputError

FOLDER: Final = Path(__file__).parents[1] / "scenarios"
CORPUS_PREFIX: Final = "corpus:"
_CORPUS_BESIDE_PROJECT: Final = Path(__file__).parents[3] / "shared" / "corpus"


class MissingModelError(InputError):
    """A scenario's building is someone else's file, and it is not here."""


def shipped() -> list[Path]:
    return sorted(FOLDER.glob("*.yaml"))


def is_shipped(path: Path) -> bool:
    return path.resolve().parent == FOLDER.resolve()


def find_scenario(name: str | os.PathLike[str]) -> Path:
    """A file, or a shipped scenario by its name or number."""
    if Path(name).exists():
        return Path(name)
    for number, path in enumerate(shipped(), 1):
        if str(name) in (path.stem, str(number), f"{number:02}"):
            return path
    raise InputError(f"{name}: no such file or shipped scenario; `safecore sim --list` shows those")


def find_in_corpus(name: str, published: str) -> Path:
    """A model in the folder that SAFECORE_CORPUS names, zipped or not."""
    path = Path(os.environ.get("SAFECORE_CORPUS", _CORPUS_BESIDE_PROJECT)) / name
    for found in (path, path.with_suffix(".ifczip")):
        if found.is_file():
            return found
    where = f"it is published at {published}; " if published else ""
    raise MissingModelError(
        f"the model {path.name} is not here; {where}save it as FOLDER/{name} and set SAFECORE_CORPUS=FOLDER"
    )
