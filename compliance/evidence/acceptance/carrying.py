"""Carrying advice, live."""

import json
from pathlib import Path
from typing import Self

from audit import open_record
from audit.live import Message, Service, Settings
from audit.stream import Event
from compliance.evidence.acceptance import Observations
from safecore import Occupant, Position
from safecore.sample import FIVE_ROOMS

_ALARM = {"sensor": "D1", "space": "hall", "quantity": "smoke_alarm", "value": 1}


class _Staged:
    """A service on a clock that moves only when a message is sent."""

    def __init__(self, folder: Path) -> None:
        self._db, self._now_s = folder / "live.db", 0.0
        self.exits: list[str] = []  # As they were published.
        self.unrecorded = 0
        people = (Position(Occupant("P1"), "office"),)
        settings = Settings(FIVE_ROOMS, self._db, positions=people, spool=folder / "spool")
        self._service = Service(settings, self._publish, monotonic=lambda: self._now_s)

    def _publish(self, events: list[Event]) -> None:
        for route in (event for event in events if event["event"] == "route"):
            self.exits.append(route["exit"])
            with open_record(self._db) as record:
                self.unrecorded += route["id"] not in {decision.id for decision in record.decisions()}

    def send(self, message: object, after_s: float = 0.2) -> None:
        self._now_s += after_s
        self._service.receive(
            [Message(message if isinstance(message, bytes) else json.dumps(message).encode())]
        )
        self._service.tick()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._service.close("it was told to stop")


def check_alarm_changes_advice(folder: Path, seen: Observations) -> None:
    """An alarm 0.2 s into a period is answered at once, with a route that is already in the record."""
    with _Staged(folder) as live:
        live.send(_ALARM)
        seen.expect("The exits published", live.exits, ["front", "back"])
        seen.expect("Routes published before they were recorded", live.unrecorded, 0)


def check_flawed_alarm_counts(folder: Path, seen: Observations) -> None:
    """Alarms whose messages have another field wrong."""
    for number, flaw in enumerate(({"time_s": "soon"}, {"unit": "furlongs"}, {"value": "ALARM"})):
        (folder / str(number)).mkdir()
        with _Staged(folder / str(number)) as live:
            live.send(_ALARM | {"value": 0})
            live.send(_ALARM | flaw)
            seen.expect(f"The exit after an alarm with {flaw}", live.exits[-1], "back")


def check_rubbish_clears_nothing(folder: Path, seen: Observations) -> None:
    """After an alarm come ten minutes of broken messages, faults and calm readings, with no reset."""
    with _Staged(folder) as live:
        live.send(_ALARM)
        unsound = [_ALARM | {"value": value} for value in ("???", None, 0)]
        for message in 2 * [b"\xff{", b"[[]]", *unsound]:
            live.send(message, after_s=60)
        seen.expect("The exits published since the alarm", set(live.exits[1:]), {"back"})


def check_restart_remembers(folder: Path, seen: Observations) -> None:
    """The service is stopped during an alarm, and started again with no message."""
    with _Staged(folder) as live:
        live.send(_ALARM)
    with _Staged(folder) as live:
        seen.expect("The exits published after the restart", set(live.exits), {"back"})
