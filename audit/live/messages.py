"""A message's bytes as checked fields. Nothing here knows the building."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Final, NamedTuple

from audit.format.inputs import NoteKind
from audit.live import limits
from buildings.names import quoted
from buildings.tables.numbers import NUMBER
from safecore import Action, InputError, Position, Reading, Sensor

Fields = Mapping[str, Any]
Doubt = tuple[NoteKind, str]

RETAINED: Final[Doubt] = ("late", "the broker retained it from earlier")

_UNSTORABLE: Final = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")
_FURTHEST_S: Final = 1e15
_UNIX_S_BELOW: Final = 1e11  # A larger Unix time is in milliseconds, or in something finer.
_DAY_S: Final = 86_400
# A key and a plain value, with any quotes or none; or the brace that starts the next object.
_PAIR: Final = re.compile(
    r"""\{|\b(\w{1,40})["']?\s{0,9}:\s{0,9}(?:["']([^"'{}]{0,200})|([^\s,{}\[\]"']{1,200}))"""
)


@dataclass(frozen=True, slots=True)
class Message:
    """A JSON object, a list of them or a device's own payload, and what the transport knows of it."""

    body: bytes
    retained: bool = False  # A broker kept it from some earlier time.
    no_actions: str | None = None  # Why an action that comes this way is refused.
    topic: str = ""  # Only for a device's own topic.
    queued: bool = False  # It waited at the broker while the service was away.


class Heartbeat(NamedTuple):
    """A contact's gateway is alive, and has no change to report."""

    sensor: Sensor


class Said(NamedTuple):
    """One thing that a message says, still without the time of its arrival."""

    item: Reading | Position | Action | Heartbeat | None  # None only tells the time, or cannot be used.
    sent_ms: int | None = None
    doubt: Doubt | None = None
    own_clock: bool = False  # Its time is a device's, which no other shares.


class UnusableError(InputError):
    """A message that cannot be used. Any other InputError counts as `malformed`."""

    def __init__(self, kind: NoteKind, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


def as_doubt(error: InputError) -> Doubt:
    return error.kind if isinstance(error, UnusableError) else "malformed", str(error)


class Damaged(dict[str, Any]):
    """What could be made out of an object that is not sound JSON. Each key has its last value."""

    def __init__(self, pairs: list[tuple[str, Any]], doubt: Doubt) -> None:
        super().__init__(pairs)
        self.pairs, self.doubt = pairs, doubt


def _object(pairs: list[tuple[str, Any]]) -> Fields:
    fields = dict(pairs)
    return fields if len(fields) == len(pairs) else Damaged(pairs, ("malformed", "a key is given twice"))


# Numbers stay as they were spelt: 1.10 may be an id, and a value is recorded as it was sent.
_DECODER: Final = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=str, parse_int=str, parse_constant=str
)


def text_in(body: bytes) -> str:
    if len(body) > limits.MESSAGE_BYTES:
        raise UnusableError("oversized", f"the message is over the limit of {limits.MESSAGE_BYTES:,} bytes")
    try:
        return body.decode().lstrip("\ufeff").strip()
    except UnicodeDecodeError:
        raise InputError("the message is not UTF-8") from None


def json_in(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}") from None
    except RecursionError:
        raise InputError("the message is nested too deeply") from None


def items_of(body: bytes) -> list[Any]:
    try:
        parsed = json_in(text) if (text := text_in(body)) else []
    except InputError as error:
        return salvaged(body, as_doubt(error))
    return parsed if isinstance(parsed, list) else [parsed]


def salvaged(body: bytes, doubt: Doubt) -> list[Damaged]:
    """The objects that can be made out in a broken message, since one may be an alarm. At least one."""
    objects: list[list[tuple[str, Any]]] = [[]]
    for key, in_quotes, bare in _PAIR.findall(body[: limits.MESSAGE_BYTES].decode(errors="replace")):
        if key:
            objects[-1].append((key, in_quotes or bare))
        elif objects[-1]:
            objects.append([])
    return [Damaged(pairs, doubt) for pairs in objects if pairs] or [Damaged([], doubt)]


def text_of(fields: Fields, key: str, longest: int = limits.NAME_CHARS) -> str:
    """A field's text; empty if it is absent."""
    return checked_text(fields.get(key), key, longest)


def checked_text(text: object, key: str, longest: int = limits.NAME_CHARS) -> str:
    if text is None:
        return ""
    if not isinstance(text, str):
        raise InputError(f"{key!r} must be text or a number")
    if len(text) > longest:
        raise InputError(f"{key!r} is longer than the limit of {longest:,} characters")
    if not text.isprintable() and _UNSTORABLE.search(text):
        raise InputError(f"{key!r} holds a control character")
    return text.strip()


def gateway_time(fields: Fields) -> int | None:
    """The sender's own time in milliseconds, if it gave one."""
    if text := text_of(fields, "time_s"):
        if not NUMBER.fullmatch(text):
            raise InputError(f"time_s is {quoted(text)}, not a number of seconds")
        return _milliseconds(float(text))
    text = text_of(fields, "timestamp")
    return instant(text, local=False) if text else None


def instant(text: str, local: bool) -> int:
    """ISO 8601, or Unix time in any unit, as Unix milliseconds. With `local`, the offset may be left out."""
    if NUMBER.fullmatch(text):
        seconds = max(-_FURTHEST_S, min(float(text), _UNIX_S_BELOW * 1e9))
        while seconds >= _UNIX_S_BELOW:
            seconds /= 1000
        return _milliseconds(seconds)
    try:
        stamp = datetime.fromisoformat(text)
        if stamp.tzinfo or local:
            return _milliseconds(stamp.timestamp())
    except (ValueError, OverflowError, OSError):
        pass
    raise InputError(f"the timestamp {quoted(text)} needs the form 2024-02-01T14:30:00+01:00")


def _milliseconds(seconds: float) -> int:
    return math.ceil(round(max(-_FURTHEST_S, min(seconds, _FURTHEST_S)) * 1000, 3))


def doubt_of_time(sent_ms: int | None, message: Message) -> Doubt | None:
    """Any reason to doubt that a message is fresh that needs no memory of others."""
    if message.retained:
        return RETAINED
    if sent_ms is not None and sent_ms / 1000 > max(time.time(), 2**31) + _DAY_S:
        return "future", "its time is years ahead; time_s is in seconds"
    return None
