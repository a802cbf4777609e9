"""Events to topics, and the care of what the broker retains."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Final

from paho.mqtt.client import Client

from audit.stream import Event
from safecore_cli.transports.stdio import encode

RETAINED_BRANCHES: Final = ("routes", "signs", "rescues")

# What a topic's level cannot hold, and % itself.
_UNFIT: Final = re.compile(r"[%/+#\x00-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffe\uffff\U00010000-\U0010ffff]")


@lru_cache(maxsize=65_536)
def level(name: str) -> str:
    return _UNFIT.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), name)


def _retained_under(event: Event) -> str | None:
    kind = event["event"]
    if kind == "sign":
        return f"signs/{level(event['space'])}"
    if kind in ("route", "no_route", "rescue"):
        return f"{'rescues' if kind == 'rescue' else 'routes'}/{level(event['occupant'])}"
    return None


class Outlet:
    """Events go out at QoS 0, and all that is in force goes out again at each connection.

    At QoS 1 the client would resend an old sign after a reconnection, and the broker would retain it.
    """

    def __init__(self, prefix: str, run: str, instance: str, former_names: Iterable[str]) -> None:
        self.client: Client | None = None
        self._prefix, self._run, self._instance = prefix, {"run": run}, {"instance": instance}
        # The topics under the prefix on which the broker may retain guidance.
        self._retained = {f"{branch}/{level(name)}" for name in former_names for branch in RETAINED_BRANCHES}

    def begin(self, client: Client, in_force: list[Event], found: Iterable[str]) -> None:
        """Replace whatever the broker retains, some of which was `found` there, with what is in force."""
        self._retained.update(found)
        self._withdraw(client, self._retained - set(map(_retained_under, in_force)))
        self.client = client
        self.publish(in_force)

    def _withdraw(self, client: Client, topics: Iterable[str]) -> None:
        for topic in self._retained.intersection(topics):
            self._retained.remove(topic)
            client.publish(f"{self._prefix}/{topic}", None, retain=True)

    def publish(self, events: list[Event]) -> None:
        if (client := self.client) is None:
            return
        for event in events:
            kind, topic = event["event"], _retained_under(event)
            if kind == "status":
                if event["state"] == "stopped":  # Nothing will withdraw a route when its way is lost.
                    self._withdraw(client, [t for t in self._retained if t.startswith("routes/")])
                client.publish(f"{self._prefix}/status", encode(event | self._instance), retain=True)
                continue
            if kind in ("route", "evacuated") or (kind == "no_route" and event["standby"]):
                branches = ("rescues", "routes") if kind == "evacuated" else ("rescues",)
                self._withdraw(client, [f"{branch}/{level(event['occupant'])}" for branch in branches])
            payload = encode(event | self._run)
            if topic:
                self._retained.add(topic)
                client.publish(f"{self._prefix}/{topic}", payload, retain=True)
            if not topic or kind == "rescue":
                client.publish(f"{self._prefix}/events", payload)
