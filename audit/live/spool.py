"""The latest entries of a run, on the local disk.

Every entry is synced here before it is published, so the spool holds both what the database still lacks
and all that a restart needs while the database is down. It is a folder of segments. Each is the run's
opening and then consecutive entries, one a line, and a new one starts at each snapshot.
"""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

import orjson

from audit.errors import RecordError
from audit.format.entry import Entry

_READ_BYTES: Final = 1_000_000
_SEGMENTS: Final = "[0-9]*-*.jsonl"


class SpoolInUseError(RecordError):
    """Its service is running."""


@dataclass(slots=True)
class Segment:
    """The file NUMBER-CYCLE.jsonl, where the cycle is that of its first entry."""

    path: Path
    size: int = 0
    stored: int = 0  # How many of its bytes the database is known to hold.

    @property
    def opens_run(self) -> bool:
        """If not, its first line is only a copy of the opening."""
        return self.path.stem.endswith("-0")

    def entries(self) -> Iterator[Entry]:
        """The opening, and then the rest."""
        with self.path.open("rb") as file:
            yield from map(Entry.from_bytes, file)

    def unstored(self) -> tuple[list[Entry], int]:
        """The next entries for the database, and where they end."""
        lines: list[bytes] = []
        end, size = self.stored, self.size
        with self.path.open("rb") as file:
            if not end and not self.opens_run:
                end = len(file.readline())
            file.seek(end)
            while end < min(size, self.stored + _READ_BYTES) or not lines:
                lines.append(file.readline())
                end += len(lines[-1])
        return [Entry.from_bytes(line) for line in lines], end


class Spool:
    """One service's spool. Failures of the disk are raised as OSError, and may be tried again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.segments: list[Segment] = []
        self.restorable = False  # The last segment is enough to restore the run from.
        self._lock: int | None = None
        self._last_hash: str | None = None

    def open(self) -> None:
        """Take the folder for this process alone, and find what an earlier one left."""
        if self._lock is not None:
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(self.folder / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.segments = list(filter(None, map(_mended, sorted(self.folder.glob(_SEGMENTS)))))
        except OSError as error:
            os.close(lock)
            if isinstance(error, BlockingIOError):
                raise SpoolInUseError(
                    f"another `safecore live` has this building and record; it holds {self.folder}"
                ) from None
            raise
        self._lock = lock

    def append(self, entry: Entry, opening: Entry) -> int:
        """Add an entry to the last segment, or to a new one. Gives that segment's size before."""
        self.open()
        before = 0
        line = entry.to_bytes() + b"\n"
        begins = entry.kind == "start" or "sc_snapshots" in entry.rows
        if begins or entry.previous != self._last_hash:
            segment = Segment(self._next_path(str(entry.cycle)))
            _extend(segment, line if entry.kind == "start" else opening.to_bytes() + b"\n" + line)
            self.segments.append(segment)
            self.restorable = begins
        else:
            before = self.segments[-1].size
            _extend(self.segments[-1], line)
        self._last_hash = entry.hash
        return before

    def _next_path(self, cycle: str) -> Path:
        number = int(self.segments[-1].path.stem.partition("-")[0]) + 1 if self.segments else 1
        return self.folder / f"{number:012}-{cycle}.jsonl"

    def adopt(self, folder: Path) -> None:
        """Copy the segments of another spool, so that they are stored before whatever comes next."""
        for path in sorted(folder.glob(_SEGMENTS)):
            copy = Path(shutil.copy(path, self._next_path(path.stem.partition("-")[2])))
            self.segments.append(Segment(copy, copy.stat().st_size))

    def write_aside(self, name: str, run: str, value: object) -> None:
        """Keep something small beside the entries. It may be lost, so losing it must be safe."""
        with suppress(OSError):  # The spool's own fault tells of a failing disk.
            draft = self.folder / f"{name}.draft"
            draft.write_bytes(orjson.dumps({run: value}, default=tuple))
            draft.replace(draft.with_suffix(".json"))

    def read_aside(self, name: str, run: str) -> Any:
        try:
            return orjson.loads((self.folder / f"{name}.json").read_bytes())[run]
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def behind(self) -> Segment | None:
        """The oldest segment that the database lacks some of. Those before it are deleted."""
        while len(self.segments) > 1 and self.segments[0].stored == self.segments[0].size:
            with suppress(OSError):
                self.segments[0].path.unlink()
            del self.segments[0]
        return self.segments[0] if self.segments and self.segments[0].stored < self.segments[0].size else None

    def set_aside(self) -> Path:
        """Move every segment to a folder where nothing will touch it."""
        aside = self.folder / f"set-aside-{time.time_ns()}"
        aside.mkdir()
        for segment in self.segments:
            segment.path.rename(aside / segment.path.name)
        self.segments = []
        return aside

    def clear(self) -> None:
        while self.segments:
            self.segments.pop(0).path.unlink(missing_ok=True)

    def close(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None


def last_opening(folder: Path) -> Entry | None:
    """The opening of the run that a spool was last written for, if it can be read."""
    with suppress(OSError, RecordError, ValueError), max(folder.glob(_SEGMENTS)).open("rb") as file:
        return Entry.from_bytes(file.readline())
    return None


def _extend(segment: Segment, data: bytes) -> None:
    """Add to a segment durably, or leave it as it was."""
    try:
        with segment.path.open("r+b" if segment.size else "wb") as file:
            file.seek(segment.size)
            file.write(data)
            file.truncate()
            file.flush()
            os.fsync(file.fileno())
        if not segment.size:
            folder = os.open(segment.path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
    except OSError:
        with suppress(OSError):
            os.truncate(segment.path, segment.size) if segment.size else segment.path.unlink()
        raise
    segment.size += len(data)


def _mended(path: Path) -> Segment | None:
    """A segment without the half line that a crash may have left. That entry was never published."""
    size = lines = 0
    with path.open("rb") as file:
        for line in file:
            if line.endswith(b"\n"):
                size, lines = size + len(line), lines + 1
    if lines < (1 if Segment(path).opens_run else 2):
        path.unlink()
        return None
    if size < path.stat().st_size:
        os.truncate(path, size)
    return Segment(path, size)
