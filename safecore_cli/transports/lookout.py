"""A look at a prefix before taking it: is another service there, and what does the broker retain?

It has a connection of its own, because to connect under the service's own id would evict the other.
"""

import secrets
import threading
from contextlib import closing
from datetime import UTC, datetime
from typing import Final

import orjson
from paho.mqtt.client import MQTTMessage

from audit.errors import UNREADABLE
from safecore import InputError
from safecore_cli.transports.broker import Broker
from safecore_cli.transports.connection import BrokerRefusedError, BrokerSilentError, Connection
from safecore_cli.transports.outlet import RETAINED_BRANCHES

_SLACK_S: Final = 2.0
_LONGEST_WAIT_S: Final = 30.0


class RivalError(InputError):
    """Another service is publishing under the prefix."""


class Lookout:
    def __init__(self, broker: Broker) -> None:
        self.instance = secrets.token_hex(5)  # Of this process, since a run can outlive one.
        self._broker = broker
        self._harmless: set[object] = {self.instance}

    def look(self) -> set[str]:
        """The topics under the prefix that hold guidance. It raises if the broker is away, or for a rival."""
        prefix, found = self._broker.prefix, set[str]()
        retained: list[bytes] = []
        fresh: list[bytes] = []
        spoke = threading.Event()

        def receive(message: MQTTMessage) -> bool:
            if message.topic != f"{prefix}/status":
                found.update([message.topic.removeprefix(f"{prefix}/")] if message.retain else [])
            elif message.retain:
                retained.append(bytes(message.payload))
            else:
                fresh.append(bytes(message.payload))
                spoke.set()
            return True

        with closing(Connection(self._broker, f"safecorelook{self.instance}")) as connection:
            try:
                connection.open(receive)
            except (BrokerRefusedError, BrokerSilentError):
                return found  # It may admit only the service's own id. If not, that connection will tell.
            connection.subscribe([f"{prefix}/{branch}/+" for branch in RETAINED_BRANCHES], 0)
            for _ in range(2):  # What is retained comes after the first answer, and before the second.
                connection.subscribe([f"{prefix}/status"], 0)
                connection.await_subscriptions()
            # A broker that was cut off may retain the status of one that is long gone.
            if claim := next(filter(None, map(self._claim, retained)), None):
                spoke.wait(claim[1])
                self._harmless.add(claim[0])
                if fresh and self._claim(fresh[-1], fresh=True):
                    raise RivalError(
                        f"another `safecore live` is publishing under {prefix!r} on {self._broker.name}; "
                        "stop it, or give each building its own prefix: mqtts://HOST/PREFIX"
                    )
        return set(found)

    def _claim(self, payload: bytes, fresh: bool = False) -> tuple[object, float] | None:
        """Who says that they are running, if it is another, and how soon they should say so again."""
        try:
            status = orjson.loads(payload)
            who, valid_s = status.get("instance", status["run"]), status["valid_for_s"]
            age_s = (datetime.now(UTC) - datetime.fromisoformat(status["timestamp"])).total_seconds()
            current = who != self.instance if fresh else who not in self._harmless and age_s < valid_s
            if status["state"] in ("running", "deaf") and current:
                return who, min(valid_s / 3 + _SLACK_S, _LONGEST_WAIT_S)
        except UNREADABLE:
            pass
        return None
