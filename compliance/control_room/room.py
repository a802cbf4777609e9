"""The service's side of the control room.

The web server is another process, so that no number of pages can hold up a cycle. A thread describes the
latest state to it; a state that is overtaken before its turn is never described.
"""

import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Final, Self

import orjson

from audit.read.rows import HazardRow
from audit.stream import Event
from compliance.control_room.course import Course
from compliance.control_room.listening import plan_listening
from compliance.control_room.situation import Describer
from safecore import Building, Outcome, State

_PAUSE_S: Final = 0.15  # Between descriptions, which compete with cycles for the interpreter.
_RESTART_S: Final = 5.0
_LAST_WAIT_S: Final = 3.0


class ControlRoom:
    """Making one binds the address, or raises `InputError`. `cycle` and `status` never wait for a page."""

    def __init__(
        self,
        building: Building,
        address: str,
        cert: Path | None = None,
        key: Path | None = None,
        token_file: Path | None = None,
        tell: Callable[[str], None] = lambda news: None,
    ) -> None:
        self._building, self._tell = building, tell
        self._listening = plan_listening(address, cert, key, token_file)
        self._socket = self._listening.bind()
        self.url = self._listening.url(self._socket.getsockname()[1])
        self._changed = threading.Condition()
        self._course = Course()
        self._state: State | None = None
        self._status: Event | None = None
        self._is_news = self._closed = False
        self._server: subprocess.Popen[bytes] | None = None
        self._thread = threading.Thread(target=self._feed, name="control room", daemon=True)
        self._thread.start()

    def recall(self, hazards: Iterable[HazardRow]) -> None:
        """Learn how the fire began from the record of a run that is being resumed."""
        with self._changed:
            self._course.recall(hazards)

    def cycle(self, state: State, outcome: Outcome) -> None:
        with self._changed:
            self._course.follow(outcome)
            self._state, self._is_news = state, True
            self._changed.notify()

    def status(self, event: Event) -> None:
        with self._changed:
            self._course.inherit(event.get("carried", ()))
            self._status, self._is_news = event, True
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join(_LAST_WAIT_S)
        self._end_server(_LAST_WAIT_S)
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _feed(self) -> None:
        describer, last_fault = Describer(self._building), ""
        while True:
            try:
                self._server = self._server or self._start_server()
                with self._changed:
                    self._changed.wait_for(lambda: self._closed or (self._is_news and self._status))
                    state, status, course = self._state, self._status, self._course.copy()
                    self._is_news, closed = False, self._closed
                if status:
                    _send(self._server, orjson.dumps(describer.describe(state, status, course)))
                if closed:
                    return
                time.sleep(_PAUSE_S)
            except Exception as error:
                # Whatever it is, guidance goes on, and the pages say that they are not live.
                if self._closed:
                    return
                if repr(error) != last_fault:
                    last_fault = repr(error)
                    self._tell(f"the control-room page has failed, and will be started again: {last_fault}")
                self._end_server(0)
                with self._changed:
                    if self._changed.wait_for(lambda: self._closed, _RESTART_S):
                        return
                    self._is_news = True

    def _start_server(self) -> subprocess.Popen[bytes]:
        descriptor = self._socket.fileno()
        # In a session of its own, Ctrl-C leaves it running for long enough to say that the service stopped.
        self._server = subprocess.Popen(
            [sys.executable, "-P", "-m", "compliance.control_room.server", str(descriptor)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[descriptor],
            start_new_session=True,
        )
        _send(self._server, (self._building, self._listening))
        return self._server

    def _end_server(self, wait_s: float) -> None:
        server, self._server = self._server, None
        if server is None:
            return
        if self._thread.is_alive():  # It may be held in a write, which only the server's end will end.
            server.kill()
        with suppress(OSError, subprocess.TimeoutExpired, ValueError):
            server.communicate(timeout=wait_s)
        server.kill()
        server.wait()


def _send(server: subprocess.Popen[bytes], message: object) -> None:
    if server.stdin:
        server.stdin.write(pickle.dumps(message))
        server.stdin.flush()
