"""Planting a crash or a wrong answer in any function of the core, and seeing which a cycle runs."""

import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass, replace
from functools import cache
from random import Random
from types import CodeType, FrameType, FunctionType, GeneratorType
from typing import Any, Final

from safecore import Policy, Site
from safecore.model.graph import Graph
from specs.source import source_files

Name = tuple[str, str]  # A file, and a function or `Class.method` in it.

_GIVEN: Final = (Graph, Site, Policy)  # Code only passes these on.


@cache
def core_functions() -> dict[Name, FunctionType]:
    found = {}
    for file in source_files(packages=("safecore",)):
        module = importlib.import_module(file.removesuffix(".py").removesuffix("/__init__").replace("/", "."))
        members = list(vars(module).values())
        members += [member for owner in members if isinstance(owner, type) for member in vars(owner).values()]
        for member in members:
            unwrapped = (member, *(getattr(member, inner, None) for inner in ("fget", "func", "__func__")))
            for function in unwrapped:
                if isinstance(function, FunctionType) and function.__code__.co_filename == module.__file__:
                    found[file, function.__qualname__] = function
    return found


def calls_in(work: Callable[[], object], stop_at: frozenset[CodeType] = frozenset()) -> set[CodeType]:
    """The code that the work runs, leaving out `stop_at` and whatever that calls."""
    ran: set[CodeType] = set()
    stopped: list[FrameType] = []

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and frame.f_code in stop_at:
            stopped.append(frame)
        elif event == "call" and not stopped:
            ran.add(frame.f_code)
        elif event == "return" and stopped and stopped[-1] is frame:
            stopped.pop()

    sys.setprofile(watch)
    try:
        work()
    finally:
        sys.setprofile(None)
    return ran


def _trampoline(*arguments: Any, **keywords: Any) -> Any:
    return globals()["_planted"](*arguments, **keywords)


@contextmanager
def planted(function: FunctionType, instead: Callable[[Callable[[], Any]], Any]) -> Iterator[None]:
    """Every call, under whatever name, goes to `instead`, which is given the real call."""
    code, scope = function.__code__, function.__globals__
    real = FunctionType(code, scope, None, function.__defaults__)
    real.__kwdefaults__ = function.__kwdefaults__
    scope["_planted"] = lambda *arguments, **keywords: instead(lambda: real(*arguments, **keywords))
    function.__code__ = _trampoline.__code__
    try:
        yield
    finally:
        function.__code__ = code
        del scope["_planted"]


def spoil(value: Any, dice: Random) -> Any:
    """Another value of the same type, where there is one."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return dice.choice((value + 1, value - 1, 0, -1, value ^ 1))
    if isinstance(value, GeneratorType):
        return iter(spoil(list(value), dice))
    if isinstance(value, set | frozenset):
        return type(value)(sorted(value)[dice.randint(1, max(len(value), 1)) :])
    if isinstance(value, dict) and value:
        return {**value, (key := dice.choice(list(value))): spoil(value[key], dice)}
    if type(value) in (tuple, list) and value:
        return type(value)(_spoil_items(list(value), dice))
    if is_dataclass(value) and not isinstance(value, (type, *_GIVEN)):
        names = [field.name for field in fields(value) if field.init and getattr(value, field.name)]
        return replace(
            value, **{name: spoil(getattr(value, name), dice) for name in dice.sample(names, bool(names))}
        )
    return value


def _spoil_items(items: list[Any], dice: Random) -> list[Any]:
    index = dice.randrange(len(items))
    changed = [*items[:index], spoil(items[index], dice), *items[index + 1 :]]
    if len(set(map(type, items))) > 1:  # Its length and order are part of its type.
        return changed
    return dice.choice((changed, changed, items[:index] + items[index + 1 :], items[::-1], []))
