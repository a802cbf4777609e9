"""What a message says. A wrong field costs only what rests on it, and never an alarm."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Final, get_args

import orjson

from audit.live import limits
from audit.live.messages import (
    Damaged,
    Doubt,
    Fields,
    Message,
    Said,
    UnusableError,
    as_doubt,
    doubt_of_time,
    gateway_time,
    items_of,
    text_of,
)
from audit.live.roster import Label, Roster, find
from audit.live.topics import Topics
from audit.live.values import failed, guess_value, read_value
from buildings.logs.sensor_map import MapEntry
from buildings.names import PlaceNames, fold, key, quoted, space_names
from buildings.tables.numbers import YES_NO
from safecore import Action, Building, InputError, Occupant, Position, Sensor
from safecore.model.observation import ActionKind

_ACTIONS: Final[dict[str, ActionKind]] = {key(kind): kind for kind in get_args(ActionKind)}
_TIME_KEYS: Final = frozenset(("time_s", "timestamp"))
_VALUE_KEYS: Final = ("value", "state", "status", "val")
_NO_OBJECT: Final[Doubt] = ("malformed", "a message must be a JSON object, or a list of them")
_NO_VALUE: Final[Doubt] = ("malformed", "a reading needs a 'value'; for a failed sensor, send null")


class Interpreter:
    """`occupant_named` gives whom a position's id stands for, or raises."""

    def __init__(
        self,
        building: Building,
        sensor_map: Mapping[str, MapEntry],
        heard: Iterable[Sensor] = (),
        occupant_named: Callable[[str], Occupant] = Occupant,
    ) -> None:
        self.topics = Topics(sensor_map.values())
        self._roster = Roster(building, sensor_map, heard)
        self._spaces, self._places = space_names(building), PlaceNames(building)
        self._occupant_named = occupant_named

    def read(self, message: Message) -> Iterator[tuple[Message, list[Said]]]:
        """What each object of a message says, with the message to quote. Each is read when asked for."""
        if message.topic:
            yield message, list(self.topics.read(message))
            return
        broken: Doubt | None = None
        for fields in items_of(message.body):
            if not isinstance(fields, dict):
                yield message, [Said(None, None, _NO_OBJECT)]
            elif isinstance(fields, Damaged):
                said = self._damaged(fields)
                if said or fields.doubt is not broken:
                    yield message, said or [Said(None, None, fields.doubt)]
                broken = fields.doubt
            elif (
                "payload" in fields and "value" not in fields and isinstance(fields.get("topic") or None, str)
            ):
                yield from self.read(_relayed(fields))
            else:
                yield message, self._object(fields, message)

    def _object(self, fields: Fields, message: Message) -> list[Said]:
        if "value" not in fields:
            fields = {name.lower(): value for name, value in fields.items()} | dict(fields)
        try:
            sent_ms = gateway_time(fields)
            doubt = doubt_of_time(sent_ms, message)
        except InputError as error:
            sent_ms, doubt = None, as_doubt(error)
        is_action, is_position = fields.get("action") is not None, fields.get("occupant") is not None
        if not (is_action or is_position):
            if fields and fields.keys() <= _TIME_KEYS:
                return [Said(None, sent_ms, doubt)]
            return self._attempt(self._readings, fields, sent_ms, doubt)
        # Gateways have their own uses for these two keys, so a reading may come with either.
        said: list[Said] = []
        if "value" in fields:
            with suppress(InputError):
                said = self._readings(fields, sent_ms, doubt)
        if is_action and (not said or key(str(fields["action"])) in _ACTIONS):
            if message.no_actions or message.retained:
                refusal = message.no_actions or "a retained action is never taken"
                return [*said, Said(None, sent_ms, ("refused", refusal))]
            if message.queued:
                doubt = "late", "it waited at the broker while the service was away"
            return said + self._attempt(self._action, fields, sent_ms, doubt)
        if is_position and (not said or "space" in fields or "position" in fields):
            return said + self._attempt(self._position, fields, sent_ms, doubt)
        return said

    @staticmethod
    def _attempt(
        read: Callable[[Fields, int | None, Doubt | None], list[Said]],
        fields: Fields,
        sent_ms: int | None,
        doubt: Doubt | None,
    ) -> list[Said]:
        try:
            return read(fields, sent_ms, doubt)
        except InputError as error:
            return [Said(None, sent_ms, as_doubt(error))]

    def _readings(self, fields: Fields, sent_ms: int | None, doubt: Doubt | None) -> list[Said]:
        label, unreadable = _label(fields)
        try:
            senders = self._roster.senders(label)
        except InputError:
            if unreadable:
                raise UnusableError(*unreadable) from None
            raise
        said: list[Said] = []
        for sensor, units, table, wrong, sure in senders:
            if sure and not unreadable and "value" in fields:
                readings, trouble = read_value(sensor, fields["value"], units[0], table)
            else:
                values = [fields[name] for name in _VALUE_KEYS if name in fields][:1]
                readings = guess_value(sensor, values, units, table)
                trouble = failed(unreadable or wrong or _NO_VALUE)
            said += [Said(reading, sent_ms, trouble or wrong or doubt) for reading in readings]
        return said

    def _damaged(self, fields: Damaged) -> list[Said]:
        """Only readings are taken from it: those of the first and the last sensor that it names."""
        values = [value for name, value in fields.pairs if name == "value"]
        said: list[Said] = []
        for label in dict.fromkeys((_label(fields)[0], _label(dict(reversed(fields.pairs)))[0])):
            with suppress(InputError):
                for sensor, units, table, _, _ in (
                    self._roster.senders(label) if "occupant" not in fields else ()
                ):
                    readings = guess_value(sensor, values, units, table)
                    said += [Said(reading, None, failed(fields.doubt)) for reading in readings]
        return said if values or "action" not in fields else []

    def _position(self, fields: Fields, sent_ms: int | None, doubt: Doubt | None) -> list[Said]:
        name, space = text_of(fields, "occupant"), text_of(fields, "space") or text_of(fields, "position")
        if not name or not space:
            raise InputError("a position needs an 'occupant' and a 'space'")
        space = find(self._spaces, space, "a space of the building")
        occupant, notes = self._occupant_named(name), []
        if fields.get("step_free") is not None:
            if (word := fold(str(fields["step_free"]))) in YES_NO:
                occupant = replace(occupant, step_free=YES_NO[word])
            else:
                cause = f"step_free is {quoted(word)}, and was left out; send true or false"
                notes.append(Said(None, sent_ms, ("malformed", cause)))
        return [Said(Position(occupant, space), sent_ms, doubt), *notes]

    def _action(self, fields: Fields, sent_ms: int | None, doubt: Doubt | None) -> list[Said]:
        kind = _ACTIONS.get(key(text_of(fields, "action")))
        if kind is None:
            choices = ", ".join(_ACTIONS.values())
            raise UnusableError("unknown", f"there is no such action; choose from {choices}")
        if kind in ("start", "stand_down"):
            target = ""
        elif kind in ("isolate", "restore"):
            target = text_of(fields, "target") or text_of(fields, "sensor")
            target = sensor.id if (sensor := self._roster.known(target)) else target
        else:
            target = text_of(fields, "target") or text_of(fields, "space") or text_of(fields, "link")
            target = found[0] if len(found := self._places.matches(target)) == 1 else target
        # A reset that was meant for one sensor must not reset the whole panel.
        if not target and (
            kind not in ("start", "stand_down", "reset") or (kind == "reset" and "sensor" in fields)
        ):
            raise InputError(f"the action {kind!r} needs a 'target'")
        operator, reason = text_of(fields, "operator"), text_of(fields, "reason", limits.REASON_CHARS)
        return [Said(Action(0, kind, target, operator, reason), sent_ms, doubt)]


def _relayed(fields: Fields) -> Message:
    """A device's message in the form that `mosquitto_sub -F %j` prints."""
    payload = fields["payload"]
    try:
        body = payload.encode(errors="replace") if isinstance(payload, str) else orjson.dumps(payload)
    except orjson.JSONEncodeError:
        body = b"{"  # It counts as broken.
    topic = fields["topic"].encode(errors="replace").decode()
    return Message(body, retained=fields.get("retain") in (True, "1"), topic=topic)


def _label(fields: Fields) -> tuple[Label, Doubt | None]:
    """What a message says of its sensor, without any part that cannot be read."""
    parts, doubt = [], None
    for name in ("sensor", "space" if fields.get("space") else "link", "quantity", "unit"):
        try:
            parts.append(text_of(fields, name))
        except InputError as error:
            parts.append("")
            doubt = as_doubt(error)
    return (parts[0], parts[1], parts[2], parts[3]), doubt
