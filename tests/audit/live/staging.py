"""A live service in this process, on a clock that the test moves."""

import json
import sqlite3
from contextlib import closing

from audit import open_record
from audit.live.messages import Message
from audit.live.service import Service
from audit.live.settings import Settings
from buildings.logs.sensor_map import MapEntry
from safecore import PAPER_POLICY, Occupant, Position
from safecore.sample import FIVE_ROOMS

PEOPLE = (Position(Occupant("P1"), "office"),)
AT_ONCE = {"policy": PAPER_POLICY}  # Under it a blocked place clears at its first all-clear.


def smoke(space, value, **more):
    return {"space": space, "quantity": "smoke", "value": value, **more}


def blocked(place, value, **more):
    return {"space": place, "quantity": "blocked", "value": value, **more}


def action(kind, target="", **more):
    return {"action": kind, "target": target, "operator": "Warden", "reason": "seen on site", **more}


def mapped(*sensors, **columns):
    return {sensor.id: MapEntry(sensor, True, "the map", **columns) for sensor in sensors}


def encoded(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode()


def of_kind(events, *kinds):
    return [event for event in events if event["event"] in kinds]


def query(db, sql, *parameters):
    with closing(sqlite3.connect(db, timeout=30)) as connection:
        return connection.execute(sql, parameters).fetchall()


class Staged:
    def __init__(self, folder, building=FIVE_ROOMS, **settings):
        self.db, self.now_s, self.events, self.told = folder / "live.db", 0.0, [], []
        settings = {"db": self.db, "positions": PEOPLE, "spool": folder / "spool"} | settings
        self.settings = Settings(building, **settings)
        self.service = Service(self.settings, self.events.extend, self.told.append, lambda: self.now_s)

    def send(self, *messages, after_s=0.2, **transport):
        """Let time pass, send, and give the events that follow."""
        self.now_s += after_s
        before = len(self.events)
        self.service.receive([Message(encoded(message), **transport) for message in messages])
        self.service.tick()
        return self.events[before:]

    def cycle(self, *messages, **transport):
        return self.send(*messages, after_s=5, **transport)

    @property
    def hazards(self):
        conditions = self.service.state.conditions
        return set(conditions.fire | conditions.smoke | conditions.blocked | conditions.closed)

    def close(self):
        self.service.close("it was told to stop")

    def notes(self):
        with open_record(self.db) as record:
            return list(record.notes())
