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
_VALUE_KEYS: Final = ("value", "state", "status", "val", "payload")
_NAME_KEYS: Final = ("id", "name", "point", "zone", "device", "address", "topic", "sensor_id", "entity_id")
_RELAYED_INPUT: Final = "safecore/in/"
_NO_OBJECT: Final[Doubt] = ("malformed", "a message must be a JSON object, or a list of them")
_NO_READING: Final[Doubt] = ("malformed", "send each reading as an object with a 'sensor' and a 'value'")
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
                yield message, self._buried(fields) or [Said(None, None, _NO_OBJECT)]
            elif isinstance(fields, Damaged):
                said = self._damaged(fields)
                if said or fields.doubt is not broken:
                    yield message, said or [Said(None, None, fields.doubt)]
                broken = fields.doubt
            elif self._is_relayed(fields):
                yield from self.read(self._relayed(fields, message))
            else:
                yield message, self._object(fields, message)

    def _is_relayed(self, fields: Fields) -> bool:
        """Whether it is a broker's message, in the form that `mosquitto_sub -F %j` prints."""
        topic = fields.get("topic")
        if not (topic and isinstance(topic, str) and "payload" in fields) or "value" in fields:
            return False
        return topic in self.topics.names or not (self._roster.known(topic) or any(_label(fields)[0][:2]))

    def _relayed(self, fields: Fields, carrier: Message) -> Message:
        payload, topic = fields["payload"], fields["topic"].encode(errors="replace").decode()
        try:
            body = payload.encode(errors="replace") if isinstance(payload, str) else orjson.dumps(payload)
        except orjson.JSONEncodeError:
            body = b"{"  # It counts as broken.
        retained = carrier.retained or fields.get("retain") in (True, "1")
        if topic not in self.topics.names and f"{topic}/".startswith(_RELAYED_INPUT):
            return Message(body, retained, no_actions="a relayed action is never taken")
        return Message(body, retained, topic=topic)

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
            try:
                return self._readings(fields, sent_ms, doubt)
            except InputError as error:
                return self._buried(fields) or [Said(None, sent_ms, as_doubt(error))]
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
                readings = guess_value(sensor, _values(list(fields.items())), units, table)
                trouble = failed(unreadable or wrong or _NO_VALUE)
            said += [Said(reading, sent_ms, trouble or wrong or doubt) for reading in readings]
        return said

    def _damaged(self, fields: Damaged) -> list[Said]:
        """Only readings are taken from it: those of the first and the last sensor that it names."""
        values = _values(fields.pairs)
        said: list[Said] = []
        for label in dict.fromkeys((_label(fields)[0], _label(dict(reversed(fields.pairs)))[0])):
            with suppress(InputError):
                for sensor, units, table, _, _ in (
                    self._roster.senders(label) if "occupant" not in fields else ()
                ):
                    readings = guess_value(sensor, values, units, table)
                    said += [Said(reading, None, failed(fields.doubt)) for reading in readings]
        return said if values or "action" not in fields else []

    def _buried(self, message: object) -> list[Said]:
        """The readings that can be made out within sound JSON of some other shape."""
        said: list[Said] = []
        pending = [message]
        while pending:
            part = pending.pop()
            if isinstance(part, list):
                pending += part
            elif isinstance(part, dict):
                fields = {name.lower(): value for name, value in part.items()}
                said += self._in_object(fields)
                for name, value in part.items():
                    if name not in _NAME_KEYS and self._roster.known(name):
                        inner = value if isinstance(value, dict) else {"value": value}
                        said += self._in_object({**inner, "sensor": name})
                    else:
                        pending.append(value)
        return said

    def _in_object(self, fields: Fields) -> list[Said]:
        if not any(_label(fields)[0][:2]):
            names = (name for name in map(fields.get, _NAME_KEYS) if isinstance(name, str))
            fields = {**fields, "sensor": next(filter(self._roster.known, names), None)}
        return self._damaged(Damaged(list(fields.items()), _NO_READING))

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


def _values(pairs: list[tuple[str, object]]) -> list[object]:
    """What is given under the first key that may hold a reading's value."""
    names = {name for name, _ in pairs}
    first = next((name for name in _VALUE_KEYS if name in names), None)
    return [value for name, value in pairs if name == first]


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
