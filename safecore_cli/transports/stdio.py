"""JSON lines on standard input and output."""

import json
import os
import queue
import threading
from collections.abc import Callable, Iterator
from typing import Final

import orjson

from audit.live import limits
from audit.live.messages import Message
from audit.live.service import Service
from audit.stream import Event

_BACKLOG: Final = 64
_LAST_WAIT_S: Final = 2.0


def lines_of(read: Callable[[int], bytes]) -> Iterator[list[bytes]]:
    """The lines of each read. One that is too long is cut just past the limit, so that it is refused."""
    rest, longest = b"", limits.MESSAGE_BYTES + 1
    while chunk := read(65_536):
        *lines, rest = (rest + chunk.replace(b"\r", b"\n")).split(b"\n")
        rest = rest[:longest]
        yield [line for line in lines if line]
    yield [rest]


def read_input(service: Service) -> None:
    """Feed standard input to the service, from a thread of its own."""

    def read() -> None:
        try:
            for lines in lines_of(lambda size: os.read(0, size)):
                service.receive(map(Message, lines), wait=True)
            service.stop("its input ended")
        except BaseException as error:
            service.stop(error)

    threading.Thread(target=read, name="input", daemon=True).start()


def encode(event: Event) -> bytes:
    """ASCII, so that no name can hold a terminal's control characters."""
    line = orjson.dumps(event)
    return line if line.isascii() else json.dumps(event, separators=(",", ":")).encode()


def write_all(data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(1, view) :]


class Printer:
    """Prints events. If they also go elsewhere, a reader that stalls or leaves holds nothing up."""

    def __init__(self, only_outlet: bool) -> None:
        self.trouble: str | None = None
        self._told = False
        self._backlog: queue.Queue[bytes | None] = queue.Queue(_BACKLOG)
        self._thread = (
            None if only_outlet else threading.Thread(target=self._drain, name="output", daemon=True)
        )
        if self._thread:
            self._thread.start()

    def publish(self, events: list[Event]) -> None:
        data = b"\n".join(map(encode, events)) + b"\n"
        if self._thread is None:
            self._write(data)
        elif not self._backlog.full():
            self._backlog.put(data)
        else:
            self.trouble = self.trouble or "standard output is not being read, and lacks some events"

    def new_trouble(self) -> str | None:
        told, self._told = self._told, bool(self.trouble)
        return None if told else self.trouble

    def _write(self, data: bytes) -> None:
        try:
            write_all(data)
        except OSError as error:
            cause = "its reader has gone" if isinstance(error, BrokenPipeError) else error.strerror
            self.trouble = f"cannot write to standard output: {cause}"

    def _drain(self) -> None:
        while data := self._backlog.get():
            self._write(data)

    def close(self) -> None:
        if self._thread and not self._backlog.full():
            self._backlog.put(None)
        if self._thread:
            self._thread.join(_LAST_WAIT_S)
