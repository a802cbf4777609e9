"""Numbers as people and spreadsheets write them. Where 1,234 could mean two things, neither is guessed."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Final

from buildings.names import quoted
from safecore import InputError

NUMBER: Final = re.compile(r"[-+]?(?:[0-9]{1,400}(?:\.[0-9]{0,400})?|\.[0-9]{1,400})(?:[eE][-+]?[0-9]{1,4})?")
YES_NO: Final = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y", "on"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", "off"), False),
    # Excel saves TRUE and FALSE in its own language: German, French, Dutch, Spanish, Italian, Portuguese.
    **dict.fromkeys(("wahr", "vrai", "waar", "verdadero", "vero", "verdadeiro"), True),
    **dict.fromkeys(("falsch", "faux", "onwaar", "falso"), False),
    "ja": True,
    "nein": False,
}

_FORTRAN: Final = re.compile(r"([-+]?[0-9]?\.[0-9]+)([-+][0-9]{3})")  # A long exponent displaces its E.
_EITHER: Final = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_GROUPED: Final = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)([.,])[0-9]+)?")
_TYPOGRAPHY: Final = str.maketrans("\u2212\u2013\u00a0\u202f\u2009\u2019", "--   '")
_OTHER: Final = {".": ",", ",": "."}


class Notation:
    """How one file writes its numbers. `cells` gives them all, and is called only if there is doubt."""

    def __init__(self, cells: Callable[[], Iterable[str]], semicolons: bool = False) -> None:
        self._cells = cells
        self._semicolons = semicolons  # Such files come from where 1.234 may be over a thousand.

    def plain(self, text: str) -> str:
        """The number with a decimal point and no grouping. Any other text comes back as it is."""
        if len(text) < 9 and (either := _EITHER.fullmatch(text)):
            return self._settle(text, either[1])
        if NUMBER.fullmatch(text):
            return text
        typed = text.translate(_TYPOGRAPHY)
        if typed != text:
            number = self.plain(typed)
        elif fortran := _FORTRAN.fullmatch(text):
            number = f"{fortran[1]}E{fortran[2]}"
        elif grouped := _GROUPED.fullmatch(text):
            number = text.replace(grouped[1], "").replace(",", ".")
        else:
            number = text.replace(",", ".")
        return number if NUMBER.fullmatch(number) else text

    def _settle(self, text: str, mark: str) -> str:
        decimal, grouping = self._marks
        as_decimal, as_thousands = text.replace(",", "."), text.replace(mark, "")
        if decimal == {mark} or (mark == "." and not decimal and not self._semicolons):
            return as_decimal
        if decimal == {_OTHER[mark]} and mark in grouping:
            return as_thousands
        raise InputError(
            f"{quoted(text)} is ambiguous: its {mark!r} could be a decimal mark or a thousands separator; "
            f"write {as_decimal}0 or {as_thousands}"
        )

    @cached_property
    def _marks(self) -> tuple[set[str], set[str]]:
        """The decimal marks and the thousands separators that the file's other numbers prove."""
        decimal, grouping = set(), set()
        for cell in self._cells():
            text = cell.translate(_TYPOGRAPHY)
            if _EITHER.fullmatch(text):
                continue
            if grouped := _GROUPED.fullmatch(text):
                grouping.add(grouped[1])
                decimal.add(grouped[2] or _OTHER.get(grouped[1], ""))
            elif NUMBER.fullmatch(text.replace(",", ".")):
                decimal.update(mark for mark in ".," if mark in text)
        return decimal - {""}, grouping
