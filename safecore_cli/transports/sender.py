"""A feed into a drill's topics."""

import secrets
from collections import deque
from contextlib import suppress
from typing import Final

from paho.mqtt.client import MQTTMessageInfo

from safecore import InputError
from safecore_cli.transports.broker import Broker
from safecore_cli.transports.connection import ANSWER_WAIT_S, Connection

_IN_FLIGHT: Final = 500


class Sender:
    """Sends a feed's messages, and makes sure that the broker has each."""

    def __init__(self, broker: Broker) -> None:
        self._broker, self._connection = broker, Connection(broker, f"safecorefeed{secrets.token_hex(5)}")
        self._unconfirmed: deque[MQTTMessageInfo] = deque()
        self._connection.open()

    def send(self, messages: list[bytes]) -> None:
        """The messages of an instant go as lists, which a broker's queue takes as one message each."""
        actions = [message for message in messages if b',"action":' in message]
        others = [message for message in messages if message not in actions]
        for topic, some in (("in", others), ("actions", actions)):
            for start in range(0, len(some), 50):
                batch = b"[" + b",".join(some[start : start + 50]) + b"]"
                sent = self._connection.client.publish(f"{self._broker.prefix}/{topic}", batch, qos=1)
                self._unconfirmed.append(sent)
                self._confirm(_IN_FLIGHT)

    def _confirm(self, leave: int) -> None:
        while len(self._unconfirmed) > leave:
            oldest = self._unconfirmed.popleft()
            with suppress(RuntimeError):
                oldest.wait_for_publish(ANSWER_WAIT_S)
                if oldest.is_published():
                    continue
            raise InputError(f"lost the broker {self._broker.name} before the end of the log")

    def close(self) -> None:
        self._confirm(0)
        self._connection.close()
