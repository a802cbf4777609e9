"""Devices' own topics and payloads, as the sensor map describes them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, Final

from audit.live.messages import (
    Damaged,
    Doubt,
    Heartbeat,
    Message,
    Said,
    as_doubt,
    checked_text,
    doubt_of_time,
    gateway_time,
    instant,
    json_in,
    salvaged,
    text_in,
)
from audit.live.values import failed, guess_value, read_value
from buildings.logs.sensor_map import MapEntry
from buildings.logs.states import WORDS
from buildings.logs.units import CONTACTS
from buildings.names import key, quoted
from buildings.tables.numbers import YES_NO
from safecore import InputError, Reading

ABSENT: Final = object()

_STEP: Final = re.compile(r"""\[["']([^"']*)["']\]|([^.\[\]]+)""")
_ROOTS: Final = ("$", "value_json")  # As JSONPath and Home Assistant's templates begin.
_AVAILABILITY_KEYS: Final = ("state", "status", "availability", "available", "online", "connected")
_OFFLINE: Final = frozenset(("", "dead", "lost", "disconnected", "connectionlost", "stopped"))


@cache
def _steps(path: str) -> tuple[str, ...]:
    steps = tuple(in_quotes or bare for in_quotes, bare in _STEP.findall(path))
    return steps[1:] if steps and steps[0] in _ROOTS else steps


def at_path(payload: Any, path: str) -> Any:
    """What is at a path such as `object.sensors[0].value`; `ABSENT` if nothing is.

    >>> at_path({"a": [{"b.c": "7"}]}, "a[0]['b.c']"), at_path({"objectJSON": '{"t": 21}'}, "objectJSON.t")
    ('7', '21')
    """
    for step in _steps(path):
        if isinstance(payload, str):  # Some gateways put JSON within a string.
            with suppress(InputError):
                payload = json_in(payload)
        if isinstance(payload, dict) and step in payload:
            payload = payload[step]
        elif isinstance(payload, list) and step.isdecimal() and int(step[:9]) < len(payload):
            payload = payload[int(step[:9])]
        else:
            return ABSENT
    return payload


def payload_of(body: bytes) -> Any:
    """JSON, or else bare text such as `ON`."""
    text = text_in(body)
    try:
        return json_in(text)
    except InputError:
        if text.startswith(("{", "[")):
            raise
        return text


def value_in(payload: Any, entry: MapEntry) -> Any:
    return at_path(payload, entry.value_path or ("value" if isinstance(payload, dict) else ""))


def _is_offline(payload: Any) -> bool:
    """Anything that does not say so, such as an uptime, shows that the gateway is alive."""
    if isinstance(payload, dict):
        payload = next((payload[name] for name in _AVAILABILITY_KEYS if name in payload), "online")
    word = key(str(payload))
    return word in _OFFLINE or YES_NO.get(word) is False or WORDS.get(word) == "fault"


class Topics:
    def __init__(self, entries: Iterable[MapEntry]) -> None:
        self._reporting: defaultdict[str, list[MapEntry]] = defaultdict(list)
        self._depending: defaultdict[str, list[MapEntry]] = defaultdict(list)
        for entry in entries:
            if entry.topic:
                self._reporting[entry.topic].append(entry)
            for topic in filter(None, map(str.strip, entry.availability.split(";"))):
                self._depending[topic].append(entry)
        self.names = frozenset({*self._reporting, *self._depending})

    def read(self, message: Message) -> Iterator[Said]:
        reporting, depending = (found.get(message.topic, []) for found in (self._reporting, self._depending))
        if not (reporting or depending):
            yield Said(None, None, ("unknown", f"no sensor of the map has the topic {quoted(message.topic)}"))
            return
        try:
            payload = payload_of(message.body)
        except InputError as error:
            yield from _from_broken(reporting, message, as_doubt(error))
            return
        if isinstance(payload, Damaged):
            yield from _from_broken(reporting, message, payload.doubt)
            return
        values = [(entry, value_in(payload, entry)) for entry in reporting]
        silent = [entry for entry, value in values if value is ABSENT]
        if len(silent) < len(reporting):
            for entry, value in values:
                if value is not ABSENT:
                    yield from _readings(entry, value, payload, message)
            yield from _heartbeats(silent, message)
            # The topic's own sensors are left out, since an `off` is then their value.
            others = [entry for entry in depending if entry.topic != message.topic]
            yield from _availability(others, payload, message)
        elif not depending:  # Its decoder may have failed on the very alarm.
            for entry in silent:
                cause = (
                    f"the message has no {quoted(entry.value_path or 'value')}; the sensor counts as failed"
                )
                yield Said(Reading(0, entry.sensor, None), None, ("malformed", cause))
        else:
            yield from _availability(depending, payload, message)


def _availability(entries: list[MapEntry], payload: Any, message: Message) -> Iterator[Said]:
    if entries and _is_offline(payload):
        yield from (Said(Reading(0, entry.sensor, None, "offline")) for entry in entries)
    else:
        yield from _heartbeats(entries, message)


def _heartbeats(entries: list[MapEntry], message: Message) -> Iterator[Said]:
    """Only for contacts: to repeat a measurement would be to invent calm."""
    for entry in entries:
        if entry.sensor.heartbeat_ms and entry.sensor.quantity in CONTACTS and not message.retained:
            yield Said(Heartbeat(entry.sensor))


def _readings(entry: MapEntry, value: Any, payload: Any, message: Message) -> Iterator[Said]:
    readings, doubt = read_value(entry.sensor, value, entry.sensor.unit, entry.values)
    sent_ms = None
    try:
        sent_ms = _time_in(payload, entry)
    except InputError as error:
        doubt = doubt or as_doubt(error)
    for reading in readings:
        yield Said(reading, sent_ms, doubt or doubt_of_time(sent_ms, message), own_clock=True)


def _time_in(payload: Any, entry: MapEntry) -> int | None:
    if not entry.time_path:
        return gateway_time(payload) if isinstance(payload, dict) and not entry.value_path else None
    stamp = at_path(payload, entry.time_path)
    text = "" if stamp is ABSENT else checked_text(stamp, entry.time_path)
    return instant(text, local=True) if text else None


def _from_broken(reporting: list[MapEntry], message: Message, doubt: Doubt) -> Iterator[Said]:
    pairs = [pair for found in salvaged(message.body, doubt) for pair in found.pairs]
    for entry in reporting:
        last_step = (_steps(entry.value_path) or ("value",))[-1]
        values = [value for name, value in pairs if name == last_step]
        for reading in guess_value(entry.sensor, values, [entry.sensor.unit], entry.values):
            yield Said(reading, None, failed(doubt))
    if not reporting:
        yield Said(None, None, doubt)
