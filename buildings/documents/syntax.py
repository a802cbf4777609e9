"""JSON and YAML text as plain values, within limits and without losing how anything was spelt."""

import json
import re
from dataclasses import dataclass
from typing import Any, Final, Self

from buildings import limits
from buildings.names import quoted
from safecore import InputError

Lines = dict[tuple[int, object], int]  # By the id of a container, and a key or index in it.

_NUMBER: Final = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
# Other spellings of yes and no stay text, which a field that wants a boolean accepts.
_WORDS: Final = {"": None, "~": None, "null": None, "true": True, "false": False}
# What pasting from a page or a chat leaves, which the parser's own message does not name.
_YAML_CURES: Final = (
    (r"^ *\t", "; indent with spaces, not tabs"),
    (r"^```", "; remove the lines of backticks"),
    (r"(^ *|[:-])\xa0", "; replace the non-breaking spaces with plain ones"),
)
_TOO_DEEP: Final = f"nested more deeply than the limit of {limits.DOCUMENT_DEPTH} levels"
_TOO_MANY: Final = f"more values than the limit of {limits.DOCUMENT_VALUES:,}"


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


def _number(text: str) -> int | float:
    """A number whose `str` is the text again."""
    number = int(text) if len(text) < 40 and text.lstrip("-").isdigit() else float(text)
    return number if str(number) == text else _Spelt(text)


def _check_size(text: str, *marks: str) -> None:
    """Count the marks that start a value, to refuse a flood before anything is built."""
    if sum(map(text.count, marks)) > limits.DOCUMENT_VALUES:
        raise ParseError(_TOO_MANY)


def parse_json(text: str) -> Any:
    _check_size(text, ",", "[", "{")
    try:
        value = json.loads(text, object_pairs_hook=_mapping, parse_float=_number, parse_int=_number)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
        if text[error.pos : error.pos + 1] in ("]", "}") and text[: error.pos].rstrip().endswith(","):
            cause += "; remove the comma before it"
        raise ParseError(cause, error.lineno) from None
    except RecursionError:
        raise ParseError(_TOO_DEEP) from None
    level = [value] if type(value) in (dict, list) else []
    for _ in range(limits.DOCUMENT_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    if level:
        raise ParseError(_TOO_DEEP)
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


@dataclass(slots=True)
class _Open:
    """A mapping or list whose end has not been read yet."""

    value: Any
    anchor: str | None = None
    values_before: int = 0
    height: int = 0
    key: str | None = None


def parse_yaml(text: str, lines: Lines | None = None) -> Any:
    """Build from the parser's events: PyYAML's loaders have no limits, and let a key repeat."""
    import yaml

    _check_size(text, ",", "[", "{", "\n")
    builder = _Builder(lines)
    handlers = {
        yaml.ScalarEvent: builder.scalar,
        yaml.AliasEvent: builder.alias,
        yaml.MappingStartEvent: lambda event: builder.open(event, {}),
        yaml.SequenceStartEvent: lambda event: builder.open(event, []),
        yaml.MappingEndEvent: builder.close,
        yaml.SequenceEndEvent: builder.close,
    }
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if handler := handlers.get(type(event)):
                handler(event)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        cure = next((cure for sign, cure in _YAML_CURES if re.search(sign, text, re.MULTILINE)), "")
        too_deep = "nesting depth" in str(error.problem)  # The scanner looks ahead, and has its own limit.
        raise ParseError(_TOO_DEEP if too_deep else f"not valid YAML: {error.problem}{cure}", line) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise ParseError(f"not valid YAML: {str(error).splitlines()[0]}") from None
    except ParseError as error:
        raise ParseError(str(error), _line(event)) from None
    documents = [value for value in builder.stack[0].value if value is not None]
    if len(documents) > 1:
        raise ParseError("the file holds several YAML documents; keep one")
    return documents[0] if documents else None


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Builder:
    def __init__(self, lines: Lines | None) -> None:
        self.stack = [_Open([])]
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # The value, its size and its height.
        self.values = 0
        self.lines = lines

    def scalar(self, event: Any) -> None:
        parent = self.stack[-1]
        value = text = event.value
        if parent.key is None and type(parent.value) is dict:
            if text in parent.value:
                raise ParseError(f"the key {quoted(text)} is given twice; keep one")
            parent.key = text
            return
        if event.implicit[0]:  # Neither quoted nor tagged.
            value = _number(text) if _NUMBER.fullmatch(text) else _WORDS.get(text, text)
        size = 1 + len(text) // 100  # Or aliases of one long text could fill the memory.
        if event.anchor:
            self.anchors[event.anchor] = (value, size, 0)
        self._add(event, value, size)

    def alias(self, event: Any) -> None:
        if event.anchor not in self.anchors:
            raise ParseError(f"the alias {quoted(event.anchor)} has no complete anchor before it")
        value, size, height = self.anchors[event.anchor]
        self._nest(height)
        self._add(event, value, size)

    def open(self, event: Any, value: object) -> None:
        self._nest(1)
        self._add(event, value, 1)
        self.stack.append(_Open(value, event.anchor, self.values - 1))

    def close(self, _: object) -> None:
        done = self.stack.pop()
        if type(done.value) is dict and "<<" in done.value:
            merged = done.value.pop("<<")
            for source in merged if type(merged) is list else [merged]:
                if type(source) is not dict:
                    raise ParseError("'<<' can merge only mappings")
                done.value.update(source | done.value)
        self._nest(done.height + 1)
        if done.anchor:
            self.anchors[done.anchor] = (done.value, self.values - done.values_before, done.height + 1)

    def _nest(self, height: int) -> None:
        if len(self.stack) - 1 + height > limits.DOCUMENT_DEPTH:
            raise ParseError(_TOO_DEEP)
        self.stack[-1].height = max(self.stack[-1].height, height)

    def _add(self, event: Any, value: object, size: int) -> None:
        self.values += size
        if self.values > limits.DOCUMENT_VALUES:
            raise ParseError(f"{_TOO_MANY}, with each alias written out")
        parent = self.stack[-1]
        place: int | str
        if type(parent.value) is list:
            place = len(parent.value)
            parent.value.append(value)
        elif parent.key is None:
            raise ParseError("a key must be plain text")
        else:
            place, parent.key = parent.key, None
            parent.value[place] = value
        if self.lines is not None:
            self.lines[id(parent.value), place] = _line(event)
