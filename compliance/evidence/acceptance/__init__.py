"""Tests of the installed packages round the core. They ship, so that every pack holds their results.

A check `m.x` is `check_x` in `m.py`. It is given an empty folder, and passes unless it raises.
"""

from typing import TypeVar

Value = TypeVar("Value")


class Observations:
    """What one check saw, for its log."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def expect(self, what: str, found: Value, wanted: Value) -> None:
        self.lines.append(f"{what}: {found!r}")
        if found != wanted:
            raise AssertionError(f"{what}: found {found!r}, and expected {wanted!r}")
