"""Any JSON or YAML file, checked against a pydantic model, with errors that say where and why."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Final, Literal, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from buildings import limits
from buildings.documents.syntax import ParseError, parse_json
from buildings.files import AnyPath, collector_paused, read_bytes
from buildings.names import closest, quoted, suggest
from safecore import InputError

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[int | str]

_ERRORS_SHOWN: Final = 5
_ERRORS_READ: Final = 200_000
_LONGEST_WITH_LINES: Final = 2 * limits.MEGABYTE  # Past this, finding a line would take seconds.


def _refuse_boolean(value: object) -> object:
    if value is True or value is False:
        raise ValueError("expected a number, not true or false")
    return value


def _as_typed(value: object) -> object:
    if isinstance(value, int | float):
        return str(value).lower() if isinstance(value, bool) else str(value)
    return "" if value is None else value


NOT_BOOLEAN: Final = BeforeValidator(_refuse_boolean)
# A plain `str` field gets the same text, but by validating again, which a list that fails fast cannot afford.
AS_TYPED: Final = BeforeValidator(_as_typed)
ANY_CASE: Final = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
Format = Annotated[Literal[1], BeforeValidator(lambda number: 1 if number == "1" else number)]


class Document(BaseModel):
    """A base for the models of files: unknown keys, NaN and infinity are errors."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class DocumentError(InputError):
    """Faults at places in a document. `opened` adds the file and the lines."""

    def __init__(self, document: object, *faults: tuple[Location, str], more: int = 0) -> None:
        self.faults = [(location, _describe(document, location) + cause) for location, cause in faults]
        self.rest = [f"and {more:,} more"] if more else []
        super().__init__("\n".join([message for _, message in self.faults] + self.rest))


def load_document(path: AnyPath, model: type[Model]) -> Model:
    """Read a JSON or YAML file. A field of type `str` gets 1.10, 007 or no exactly as it was typed."""
    with opened(path) as document:
        return validate(document, model)


@contextmanager
def opened(path: AnyPath) -> Iterator[Any]:
    """The file's plain values. Any `InputError` raised meanwhile is given the file's name."""
    if Path(path).suffix.lower() in (".csv", ".tsv", ".xlsx", ".ifc", ".ifczip", ".db"):
        raise InputError(f"{path}: a JSON or YAML file is needed here; is this the right file?")
    text = _decode(read_bytes(path, limits.DOCUMENT_BYTES), path)
    try:
        with collector_paused():
            if not text.strip():
                raise ParseError("the file is empty")
            yield parse_json(text) if Path(path).suffix.lower() == ".json" else _parse_yaml(text)
    except DocumentError as error:
        lines = _lines(text, [location for location, _ in error.faults])
        messages = [_at(path, line) + fault[1] for line, fault in zip(lines, error.faults, strict=True)]
        raise InputError("\n".join(messages + error.rest)) from None
    except InputError as error:
        raise InputError(_at(path, getattr(error, "line", None)) + str(error)) from None


def _parse_yaml(text: str) -> Any:
    from buildings.documents.yaml_loader import parse_yaml  # A JSON file need not pay for the import.

    return parse_yaml(text)


def _decode(data: bytes, path: AnyPath) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not Unicode text; save the file as UTF-8") from None


def validate(document: Any, model: type[Model]) -> Model:
    while True:
        try:
            return model.model_validate(document)
        except ValidationError as error:
            if (count := error.error_count()) > _ERRORS_READ:
                raise InputError(f"{count:,} values are wrong; is this the right kind of file?") from None
            faults = error.errors(include_url=False)
        if not sum(_restore_text(document, fault) for fault in faults):
            break
    _refuse_other_kind(document, faults, model)
    # A misspelt key is also a missing one, and its suggestion is the better message.
    misspelt = {fault["loc"][:-1] for fault in faults if fault["type"] == "extra_forbidden"}
    faults = [fault for fault in faults if fault["type"] != "missing" or fault["loc"][:-1] not in misspelt]
    shown = [_explain(fault, model) for fault in faults[:_ERRORS_SHOWN]]
    raise DocumentError(document, *shown, more=len(faults) - len(shown))


def _refuse_other_kind(document: object, faults: list[ErrorDetails], model: type[BaseModel]) -> None:
    """Several top-level keys that are like none of ours mean a file of another kind."""
    unknown = [str(f["loc"][0]) for f in faults if f["type"] == "extra_forbidden" and len(f["loc"]) == 1]
    known = _keys(model, ())
    if len(unknown) > 2 and not any(closest(name, known, 0.75) for name in unknown[:_ERRORS_SHOWN]):
        cause = f"unknown keys {', '.join(map(quoted, unknown[:_ERRORS_SHOWN]))}; is this the right file?"
        raise DocumentError(document, ((), f"{cause} One of this kind has {', '.join(known)}"))


def _restore_text(document: object, fault: ErrorDetails) -> bool:
    """Where the model wants text and the syntax gave a number or a boolean, put back what was typed."""
    value = fault["input"]
    if fault["type"] not in ("string_type", "path_type") or not isinstance(value, int | float):
        return False
    for container, step in list(_walk(document, fault["loc"]))[-1:]:
        if container[step] is value:
            container[step] = _as_typed(value)
            return True
    return False


def _walk(value: Any, location: Location) -> Iterator[tuple[Any, Any]]:
    """Each container on the way, with the step taken in it. pydantic's names for union members are not."""
    for step in location:
        in_list = isinstance(value, list) and isinstance(step, int) and step < len(value)
        if in_list or (isinstance(value, dict) and step in value):
            yield value, step
            value = value[step]


def _explain(fault: ErrorDetails, model: type[BaseModel]) -> tuple[Location, str]:
    location, value, kind = fault["loc"], fault["input"], fault["type"]
    if kind == "extra_forbidden":
        return location, "unknown key" + suggest(str(location[-1]), _keys(model, location[:-1]))
    if kind == "missing":
        what = quoted(location[-1]) if isinstance(location[-1], str) else f"item {location[-1] + 1}"
        return location[:-1], f"{what} is missing"
    if kind == "value_error":
        return location, fault["msg"].removeprefix("Value error, ")
    wanted = fault["msg"].replace("Input should be", "expected").split(", unable to")[0]
    if kind in ("model_type", "dict_type"):
        wanted = "expected keys with values"
    if kind in ("list_type", "tuple_type"):
        wanted = "expected a list in [brackets]"
    if isinstance(value, dict | list):
        return location, wanted
    if value is None:
        return location, f"{wanted}, but it is empty"
    comma = kind in ("float_parsing", "int_parsing") and "," in value
    cure = "; write a decimal point and no thousands separator" if comma else ""
    return location, f"{wanted}, not {quoted(value)}{cure}"


def _keys(model: type[BaseModel], location: Location) -> list[str]:
    """The keys that the model allows at a place."""
    models = [model]
    for step in location:
        fields = [f for m in models for name, f in m.model_fields.items() if step == (f.alias or name)]
        if fields:
            models = [inner for field in fields for inner in _models_in(field.annotation)]
    return [field.alias or name for m in models for name, field in m.model_fields.items()]


def _models_in(annotation: object) -> list[type[BaseModel]]:
    if inner := get_args(annotation):
        return [model for argument in inner for model in _models_in(argument)]
    return [annotation] if isinstance(annotation, type) and issubclass(annotation, BaseModel) else []


def _describe(document: object, location: Location) -> str:
    """A place as its author knows it: `links['d1'].width_m`, by id where the item has one."""
    text = ""
    for container, step in _walk(document, location):
        if isinstance(container, dict):
            text += f".{str(step)[:60]}"
        elif isinstance(container[step], dict) and isinstance(container[step].get("id"), str | int | float):
            text += f"[{quoted(container[step]['id'])}]"
        else:
            text += f"[{step}]"
    return f"{text.removeprefix('.')}: " if text else ""


def _lines(text: str, locations: list[Location]) -> list[int | None]:
    """Lines are found only after a fault."""
    from buildings.documents.yaml_loader import lines_of

    return lines_of(text if len(text) <= _LONGEST_WITH_LINES else "", locations)


def _at(path: AnyPath, line: int | None) -> str:
    return f"{path}, line {line}: " if line else f"{path}: "
