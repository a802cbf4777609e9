"""A message's bytes as checked fields. Nothing here knows the building."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Final

from audit.format.inputs import NoteKind
from audit.live import limits
from buildings.names import quoted
from buildings.tables.numbers import NUMBER
from safecore import InputError

Fields = Mapping[str, Any]

_UNSTORABLE: Final = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")
_FURTHEST_S: Final = 1e15


@dataclass(frozen=True, slots=True)
class Message:
    """A JSON object or a list of them, and what the transport knows of it."""

    body: bytes
    retained: bool = False  # A broker kept it from some earlier time.
    no_actions: str | None = None  # Why an action that comes this way is refused.


class UnusableError(InputError):
    """A message that cannot be used. Any other InputError counts as `malformed`."""

    def __init__(self, kind: NoteKind, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


def _without_repeats(pairs: list[tuple[str, Any]]) -> Fields:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise InputError("a key is given twice")
    return fields


# Numbers stay as they were spelt: 1.10 may be an id, and a value is recorded as it was sent.
_DECODER: Final = json.JSONDecoder(
    object_pairs_hook=_without_repeats, parse_float=str, parse_int=str, parse_constant=str
)


def items_of(body: bytes) -> list[Any]:
    if len(body) > limits.MESSAGE_BYTES:
        raise UnusableError("oversized", f"the message is over the limit of {limits.MESSAGE_BYTES:,} bytes")
    try:
        text = body.decode().lstrip("\ufeff").strip()
        parsed = _DECODER.decode(text) if text else []
    except UnicodeDecodeError:
        raise InputError("the message is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}") from None
    except RecursionError:
        raise InputError("the message is nested too deeply") from None
    return parsed if isinstance(parsed, list) else [parsed]


def text_of(fields: Fields, key: str, longest: int = limits.NAME_CHARS) -> str:
    """A field's text; empty if it is absent."""
    text = fields.get(key)
    if text is None:
        return ""
    if not isinstance(text, str):
        raise InputError(f"{key!r} must be text or a number")
    if len(text) > longest:
        raise InputError(f"{key!r} is longer than the limit of {longest:,} characters")
    if not text.isprintable() and _UNSTORABLE.search(text):
        raise InputError(f"{key!r} holds a control character")
    return text.strip()


def value_of(fields: Fields) -> str:
    if "value" not in fields:
        raise InputError("a reading needs a 'value'; for a failed sensor, send null")
    return str(int(fields["value"])) if isinstance(fields["value"], bool) else text_of(fields, "value")


def gateway_time(fields: Fields) -> int | None:
    """The sender's own time in milliseconds, if it gave one."""
    if text := text_of(fields, "time_s"):
        if not NUMBER.fullmatch(text):
            raise InputError(f"time_s is {quoted(text)}, not a number of seconds")
        seconds = float(text)
    elif text := text_of(fields, "timestamp"):
        seconds = _since_1970(text)
    else:
        return None
    return math.ceil(round(max(-_FURTHEST_S, min(seconds, _FURTHEST_S)) * 1000, 3))


def _since_1970(text: str) -> float:
    try:
        stamp = datetime.fromisoformat(text)
        if stamp.tzinfo:
            return stamp.timestamp()
    except (ValueError, OverflowError):
        pass
    raise InputError(f"the timestamp {quoted(text)} needs the form 2024-02-01T14:30:00+01:00")
