"""`live --commission`: listening to a site beside any service that runs there, and publishing nothing."""

import json
import os
import queue
import secrets
import signal
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Final

from paho.mqtt.client import MQTTMessage

from audit.live.messages import Message
from audit.live.settings import Settings
from audit.live.survey import Survey
from audit.stream import Event
from safecore import InputError
from safecore_cli.terminal import plain, warn
from safecore_cli.transports.broker import Broker
from safecore_cli.transports.connection import Connection
from safecore_cli.transports.mqtt import PROBE, is_input
from safecore_cli.transports.outlet import RETAINED_BRANCHES
from safecore_cli.transports.stdio import lines_of

_WAITING: Final = 1_000


def listen(settings: Settings, broker: Broker | None, as_json: bool) -> None:
    survey = Survey(settings.building, settings.policy, settings.sensor_map)

    def show(event: Event) -> None:
        print(json.dumps(event) if as_json else plain(_in_words(event)), flush=True)

    for number in (signal.SIGINT, signal.SIGTERM):  # A shell's background job begins with SIGINT ignored.
        signal.signal(number, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            for message in _from_broker(broker, survey.topics) if broker else _from_input():
                for event in survey.hear(message):
                    show(event)
    finally:
        show(survey.summary())


def _from_input() -> Iterator[Message]:
    for lines in lines_of(lambda size: os.read(0, size)):
        yield from map(Message, lines)


def _from_broker(broker: Broker, mapped: frozenset[str]) -> Iterator[Message]:
    heard: queue.Queue[Message] = queue.Queue(_WAITING)
    published = tuple(f"{broker.prefix}/{end}/" for end in ("status", "events", PROBE, *RETAINED_BRANCHES))

    def receive(message: MQTTMessage) -> bool:
        topic = message.topic
        if not f"{topic}/".startswith(published):
            ours = topic not in mapped and (is_input(broker, topic) or topic == f"{broker.prefix}/actions")
            heard.put(Message(bytes(message.payload), message.retain, topic="" if ours else topic))
        return True

    with closing(Connection(broker, f"safecoresite{secrets.token_hex(5)}")) as connection:
        connection.open(receive)
        connection.subscribe(["#"], 0)
        connection.await_subscriptions()
        if connection.denied:
            warn("the broker does not let this user read every topic, so only the map's own are heard")
            connection.subscribe([f"{broker.prefix}/in/#", *sorted(mapped)], 0)
        warn(f"listening to {broker.name}, and guiding nobody; Ctrl-C ends it")
        while not (connection.lost.is_set() and heard.empty()):
            with suppress(queue.Empty):
                yield heard.get(timeout=0.25)
    raise InputError(f"lost the broker {broker.name}")


def _in_words(event: Event) -> str:
    if event["event"] == "heard":
        where = f"{event['quantity']} in {', '.join(event['spaces'])}"
        value = f"{event['raw']} {event['unit']}".strip() or "no value"
        return f"{event['means']:<10}{event['sensor']} ({where}): {value}"
    if event["event"] == "seen":
        return f"{'seen':<10}{event['occupant']} in {event['space']}"
    if event["event"] == "unplaced":
        paths = [f"{path} = {_value(value)}" for path, value in event["paths"].items()]
        about = f"{event['topic']}: {event['detail']}" if event["topic"] else event["detail"]
        about = event["detail"] if repr(event["topic"]) in event["detail"] else about
        return f"\n{'':<12}".join([f"{'unplaced':<10}{about}", *(paths or [event["message"]])])
    lines = ["", f"Sensors heard: {event['heard']:,}. Kinds of message not placed: {event['unplaced']:,}."]
    for title, names in (
        ("Failed or disabled", event["failed"]),
        ("In the map, never heard", event["unheard"]),
    ):
        lines += [f"{title} ({len(names):,}): {', '.join(names)}"] if names else []
    return "\n".join(lines)


def _value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
