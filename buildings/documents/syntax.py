"""JSON text as plain values, and the limits and spelling of numbers that YAML shares with it."""

import json
from typing import Any, Final, Self

from buildings import limits
from buildings.names import quoted
from safecore import InputError

TOO_DEEP: Final = f"nested more deeply than the limit of {limits.DOCUMENT_DEPTH} levels"
TOO_MANY: Final = f"more values than the limit of {limits.DOCUMENT_VALUES:,}"


class ParseError(InputError):
    """A fault in the text, at a line if that is known."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


class _Spelt(float):
    """A number such as 1.10 or 007, which may turn out to be an id."""

    __slots__ = ("_text",)
    _text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number._text = text
        return number

    def __str__(self) -> str:
        return self._text


def spelt_number(text: str) -> int | float:
    """A number whose `str` is the text again."""
    number = int(text) if len(text) < 40 and text.lstrip("-").isdigit() else float(text)
    return number if str(number) == text else _Spelt(text)


def check_marks(text: str, *marks: str) -> None:
    """Count the marks that start a value, to refuse a flood before anything is built."""
    if sum(map(text.count, marks)) > limits.DOCUMENT_VALUES:
        raise ParseError(TOO_MANY)


def parse_json(text: str) -> Any:
    check_marks(text, ",", "[", "{")
    try:
        value = json.loads(text, object_pairs_hook=_mapping, parse_float=spelt_number, parse_int=spelt_number)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
        if text[error.pos : error.pos + 1] in ("]", "}") and text[: error.pos].rstrip().endswith(","):
            cause += "; remove the comma before it"
        raise ParseError(cause, error.lineno) from None
    except RecursionError:
        raise ParseError(TOO_DEEP) from None
    return check_shape(value)


def check_shape(value: Any, has_aliases: bool = False) -> Any:
    """The value, if it is within the limits with each YAML alias written out."""
    level, size = [value] if type(value) in (dict, list) else [], 0
    for _ in range(limits.DOCUMENT_DEPTH):
        groups = [parent.values() if type(parent) is dict else parent for parent in level]
        for group in groups if has_aliases else ():
            size += len(group) + sum(len(child) // 100 for child in group if type(child) is str)
            if size > limits.DOCUMENT_VALUES:
                raise ParseError(f"{TOO_MANY}, with each alias written out")
        level = [child for group in groups for child in group if type(child) is dict or type(child) is list]
    if level:
        raise ParseError(TOO_DEEP)
    return value


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        seen = set()
        for name, _ in pairs:
            if name in seen:
                owner = f" for {quoted(mapping['id'])}" if "id" in mapping else ""
                raise ParseError(f"the key {quoted(name)} is given twice{owner}; keep one")
            seen.add(name)
    return mapping
