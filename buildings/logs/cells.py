"""A log's cells as the core's values. An unreadable one is a fault, or is refused if it could be a fire."""

import re
from typing import Final

from buildings.logs.forms import Series
from buildings.logs.sensors import BACNET_FAULT, UnreadableError, interpret
from buildings.logs.states import WORDS, Values, could_be_alarm
from buildings.logs.units import is_unit, possible_units
from buildings.names import closest, fold, key, quoted
from buildings.tables.numbers import NUMBER, YES_NO, Notation
from safecore import MICRO, InputError
from safecore.model.observation import PointState
from safecore.model.quantities import QUANTITIES

# Its place among one sensor's readings of one instant, the worst last; then its raw text, value and state.
Cell = tuple[int, str, int | None, PointState]

_MOST_REMEMBERED: Final = 50_000
_WITH_UNIT: Final = re.compile(r"(.{0,40}?[0-9])\s?([^0-9\s.,].{0,20})")
_MEASURED: Final = re.compile(r"\W*[0-9]")
_HIGH: Final = re.compile(
    r"\b(hi|high|hot|ol|over\w*|max|smoke|heat|flame|\w*flow|evac\w*|activ\w*|open|closed)\b"
)
# BACnet's four status flags are in alarm, fault, overridden and out of service.
_FLAGS: Final = re.compile(r"\W*" + r"\W*".join([r"(0|1|f|t|false|true)"] * 4) + r"\W*")
_SOUND: Final = frozenset(
    ("", "good", "valid", "online", "reliable", "nofaultdetected", "unackedalarm", "offnormal", "192")
)
_UNSOUND: Final = re.compile(
    r"bad.*|uncertain.*|unreliable.*|overridden|questionable|nosensor|nooutput|openloop|shortedloop|underrange"
    r"|.*(fault|failure|error)"
)


class Cells(dict[str, Cell]):
    """The cells of sensors of one kind. Each is converted once, unless they are nearly all different."""

    def __init__(self, series: Series, is_mapped: bool, notation: Notation) -> None:
        self._quantity, self._unit, self._values = series.sensor.quantity, series.sensor.unit, series.values
        self._clear_from, self._is_mapped, self._notation = series.clear_from, is_mapped, notation
        self.unreadable: set[str] = set()  # Met since the reader last emptied it.

    def __missing__(self, text: str) -> Cell:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        cell = self[text] = self._convert(text)
        return cell

    def _convert(self, text: str) -> Cell:
        raw = self._notation.plain(text)
        is_number = NUMBER.fullmatch(raw)
        if not is_number and (typed := _WITH_UNIT.fullmatch(text)) and is_unit(typed[2]):
            if self._unit not in possible_units(self._quantity, typed[2]):
                cause = f"the units disagree: {quoted(text)} is not in {self._unit!r}"
                raise InputError(f"{cause}; state the sensor's unit in a 'unit' column or in the map")
            return self._convert(typed[1])
        try:
            value, state = interpret(self._quantity, self._unit, raw, self._values)
        except UnreadableError:
            if not self._is_mapped or self._could_be_hazard(raw):
                raise
            self.unreadable.add(text)
            value, state = None, ""
        if is_number and not self._values.get(raw):
            self._check_number(raw)
            if self._clear_from is not None and float(raw) >= self._clear_from:
                value = 0
        return 1 if value is None else value, raw, value, state

    def _could_be_hazard(self, raw: str) -> bool:
        """Whether to take an unreadable value as a fault might lose a fire, as with `Feuer` or `>150`."""
        if could_be_alarm(raw, self._values) or _HIGH.search(fold(raw)):
            return True
        if QUANTITIES[self._quantity].is_alarm:
            # A word in another alphabet, or one of ours that is misspelt or has stray marks.
            word = re.sub(r"[\W_]", "", fold(raw))
            is_on = YES_NO.get(word) or self._values.get(word) == "alarm"
            return bool(
                is_on or not word.isascii() or "fire" in word or closest(word, ("fire", "alarm"), 0.75)
            )
        return self._quantity == "blocked" or _MEASURED.match(raw) is not None

    def _check_number(self, raw: str) -> None:
        if self._unit == "index" and float(raw) > 1:
            raise InputError(
                f"a smoke index of {raw[:30]} is impossible, since it runs from 0 to 1; "
                "if this is a percentage, give the unit as %/m or %/ft"
            )
        if (
            QUANTITIES[self._quantity].is_alarm
            and float(raw) == BACNET_FAULT
            and not self._values.has_numbers
        ):
            raise InputError(
                f"{raw[:30]} is a fault in BACnet and an alarm elsewhere; explain the numbers in the map's "
                "'values' column, as 'bacnet' or '0=normal; 3=alarm'"
            )


def flagged_state(status: str, words: Values) -> PointState | None:
    """What a status column makes of the value beside it: None if it stands, else a fault or `disabled`."""
    if flags := _FLAGS.fullmatch(fold(status)):
        _, fault, overridden, out_of_service = (flag[0] in "1t" for flag in flags.groups())
        return "disabled" if out_of_service else "" if fault or overridden else None
    stated = words.get(f"status {status}")
    found = {stated} if stated else set()
    for word in () if stated else map(key, re.split(r"[,;|]", status.strip("{}[]()").partition("@")[0])):
        if word not in _SOUND and not (word in WORDS or _UNSOUND.fullmatch(word)):
            raise InputError(
                f"the status {quoted(status)} does not say whether the value can be trusted; say so in the "
                f"map's 'values' column, as {quoted(f'status {status[:30]}=normal')} or with 'fault'"
            )
        found.add("normal" if word in _SOUND else WORDS.get(word, "fault"))
    return "disabled" if "disabled" in found else "" if "fault" in found else None


def flagged(cell: Cell, status: str, state: PointState, is_contact: bool) -> Cell:
    """An alarm counts whatever else its row says."""
    _, raw, value, _ = cell
    return cell if is_contact and (value or 0) >= MICRO else (1, f"{raw} {status}".strip(), None, state)
