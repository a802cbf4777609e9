"""What a point's word or number means. A map's `values` column adds to these tables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Final, Literal, get_args

from buildings.names import fold, key, quoted, suggest
from buildings.tables.numbers import NUMBER, YES_NO
from safecore import InputError

# The last two are for a panel's event log: the panel was reset, or the row says nothing of a point's state.
State = Literal["normal", "pre-alarm", "alarm", "fault", "disabled", "reset", "ignore"]

_USUAL: Final[Mapping[State, str]] = {
    "normal": "normal, ok, quiet, quiescent, clear, cleared, inactive, idle, healthy, restore, restored, "
    "return to normal, no alarm, enabled, re-enabled, enablement, de-isolated, unbypassed, not detected",
    "pre-alarm": "pre-alarm, pre-alert, alert, early warning",
    "alarm": "alarm, in alarm, fire, fire alarm, smoke, smoke alarm, heat alarm, co alarm, active, "
    "activated, detected, triggered, tripped, operated, waterflow, local alarm, general alarm, fault alarm, "
    "heat, manual alarm, call point, pull station",
    "fault": "fault, faulty, trouble, fail, failed, failure, err, error, bad, null, none, na, n/a, nan, "
    "+nan, unavailable, unknown, undefined, invalid, offline, missing, removed, no data, no response, "
    "no answer, timeout, comm fail, comms fail, comm error, open circuit, short circuit, tamper, "
    "supervisory, not ready, fault pre-alarm, stale, down",
    "disabled": "disabled, disable, disablement, isolated, isolate, bypass, bypassed, inhibited, "
    "out of service",
    "reset": "reset, panel reset, system reset, alarm reset, fire reset",
    "ignore": "silence, silenced, signal silence, alarm silence, alarms silenced, silence alarms, "
    "sounders silenced, buzzer silenced, mute, muted, ack, acknowledge, acknowledged, login, logout",
}
WORDS: Final[Mapping[str, State]] = {
    key(word): state for state, words in _USUAL.items() for word in words.split(",")
}

# A word after another: `Fire cleared`, `Trouble active`.
_ENDED: Final = (
    "off",
    "0",
    "false",
    "cleared",
    "clear",
    "restored",
    "restore",
    "ended",
    "normal",
    "inactive",
)
_BEGUN: Final = ("on", "1", "true", "active", "activated", "raised", "detected", "alarm", "new")
_OF_ANYTHING: Final = ("fault", "trouble", "missing", "removed", "disabled", "isolated")  # `Loop fault`.

# BACnetLifeSafetyState. A point under test does not guard its place, but its alarm may be real.
_NAMED: Final = {
    "bacnet": "0=normal; 1=pre-alarm; 2=alarm; 3=fault; 4=fault; 5=alarm; 6=fault; 7=alarm; 8=fault; "
    "9=alarm; 10=alarm; 11=fault; 12=alarm; 13=fault; 14=fault; 15=alarm; 16=fault; 17=fault; "
    "18=pre-alarm; 19=disabled; 20=alarm; 21=alarm; 22=fault; 23=fault; on=alarm; true=alarm",
    "inverted": "0=alarm; 1=normal",
}
_STATES: Final[Mapping[str, State]] = {key(state): state for state in get_args(State)}
_ALARMING: Final = re.compile(r"\b(fire|feuer\w*|brand|feu|fuego|fuoco|incendi\w|\w*alarm\w*)\b")
ANY_OTHER: Final = "*"


def usual_state(text: str) -> State | None:
    """What panels and loggers mean by these words.

    >>> [usual_state(text) for text in ("PRE ALARM", "Trouble active", "Fire alarm restored", "Test")]
    ['pre-alarm', 'fault', 'normal', None]
    """
    if state := WORDS.get(key(text).strip("{}")):
        return state
    subject, _, last = fold(text).rpartition(" ")
    subject = subject.rstrip(":,")
    if last in _OF_ANYTHING and subject != "no":
        return WORDS[last]
    state = WORDS.get(key(subject)) or (
        WORDS[word] if (word := subject.rpartition(" ")[2]) in _OF_ANYTHING else None
    )
    if state in ("reset", "ignore") and last in _ENDED:
        return "ignore"
    return "normal" if state and last in _ENDED else state if last in _BEGUN else None


def event_of(kind: str, phase: str) -> str:
    """One text for a kind of event and its phase, as `Fire` and `Restored`. Either may say it all."""
    both = f"{kind} {phase}".strip()
    if usual_state(both) or not phase:
        return both
    if usual_state(kind):
        return kind
    # That some unknown thing is active does not make it an alarm.
    return kind if kind and fold(phase) in _BEGUN and fold(phase) != "alarm" else phase


def could_be_alarm(text: str, values: "Values") -> bool:
    state = values.get(text) or usual_state(text)
    return state == "alarm" or (state is None and _ALARMING.search(fold(text)) is not None)


def _spelling(text: str) -> str:
    return repr(float(text) + 0) if NUMBER.fullmatch(text) else key(text)


@dataclass(frozen=True)
class Values:
    """What one sensor's own words and numbers mean."""

    pairs: tuple[tuple[str, State], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.pairs)

    def get(self, text: str) -> State | None:
        if not self.pairs:
            return None
        spelling = _spelling(text)
        if spelling in self._states:
            return self._states[spelling]
        is_on = YES_NO.get(spelling)
        return None if is_on is None else self._on_and_off.get(is_on)

    @cached_property
    def has_numbers(self) -> bool:
        return any(NUMBER.fullmatch(spelling) for spelling in self._states)

    @cached_property
    def _states(self) -> dict[str, State]:
        return dict(self.pairs)

    @cached_property
    def _on_and_off(self) -> dict[bool, State]:
        """A table that explains 0 and 1 explains off and on too, unless they are two of several codes."""
        if any(NUMBER.fullmatch(spelling) and spelling not in YES_NO for spelling in self._states):
            return {}
        return {YES_NO[spelling]: state for spelling, state in self.pairs if spelling in YES_NO}


NO_VALUES: Final = Values()


def parse_values(text: str) -> Values:
    """A table such as `0=normal; 2=alarm`, or one by its name with additions, as `bacnet; 256=alarm`.

    >>> parse_values("bacnet").get("3"), parse_values("Feuer=alarm; *=fault").get("FEUER")
    ('fault', 'alarm')
    """
    named: dict[str, State] = {}
    own: dict[str, State] = {}
    for item in filter(str.strip, re.split(r"[;|\n]" if re.search(r"[;|\n]", text) else ",", text)):
        value, equals, meaning = map(str.strip, item.rpartition("="))
        if not equals and key(meaning) in _NAMED:
            named.update(parse_values(_NAMED[key(meaning)]).pairs)
        elif not value or "=" in value:
            raise InputError(
                f"{quoted(item.strip())} is not a table of values; write one as '0=normal; 2=alarm', "
                f"or name {' or '.join(_NAMED)}"
            )
        elif not (state := _STATES.get(key(meaning))):
            raise InputError(f"{quoted(meaning)} is not a state{suggest(meaning, _STATES.values())}")
        elif own.setdefault(_spelling(value), state) != state:
            raise InputError(f"the table of values gives {quoted(value)} two meanings; keep one")
    return Values(tuple(sorted((named | own).items())))
