"""Reading a file within a limit, and writing one without ever leaving half of it."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from buildings.limits import MEGABYTE
from safecore import InputError

AnyPath = str | os.PathLike[str]


@contextmanager
def opened(path: AnyPath, limit: int) -> Iterator[BinaryIO]:
    """The file, unless it is known to be over the limit. The size of a pipe is not known."""
    try:
        with Path(path).open("rb") as file:
            check_size(path, os.fstat(file.fileno()).st_size, limit)
            yield file
    except IsADirectoryError:
        cause = f"{path}: this is a folder" if os.fspath(path) else "the file's name is empty"
        raise InputError(f"{cause}; name a file") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def check_size(path: AnyPath, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{path}: the file is larger than the limit of {limit // MEGABYTE:,} MB")


def read_bytes(path: AnyPath, limit: int) -> bytes:
    with opened(path, limit) as file:
        data = file.read(os.fstat(file.fileno()).st_size or limit + 1)
    check_size(path, len(data), limit)
    return data


def write_atomically(path: AnyPath, content: str | bytes) -> None:
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        cause = error.strerror if target.parent.is_dir() else f"the folder {Path(path).parent} does not exist"
        raise InputError(f"{path}: cannot be written: {cause}") from None
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes millions of objects and no cycles: looking for cycles would double its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
