"""What one reading means: whether to believe it, and the risk that it shows (Equation 1)."""

from collections.abc import Iterable
from typing import Final, get_args

from safecore.model.observation import Action, ActionKind, Reading
from safecore.model.policy import Thresholds
from safecore.model.quantities import MICRO, QUANTITIES, Quantity, SensedKind
from safecore.proved.latch import fused_risk

SENSED_KINDS: Final[tuple[SensedKind, ...]] = ("fire", "smoke", "blocked")
ALARMS: Final = frozenset(name for name, meaning in QUANTITIES.items() if meaning.is_alarm)
CONTACTS: Final = frozenset(name for name, meaning in QUANTITIES.items() if meaning.is_contact)
MONITORS: Final = frozenset(name for name, meaning in QUANTITIES.items() if meaning.watches)


def level_of(reading: Reading) -> int | None:
    """The value on a scale where more is worse; None if it is not to be believed."""
    meaning = QUANTITIES[reading.sensor.quantity]
    return None if reading.value is None or reading.value < meaning.lowest else meaning.level(reading.value)


def is_fault(reading: Reading) -> bool:
    return level_of(reading) is None


def in_order(events: Iterable[Reading | Action]) -> list[Reading | Action]:
    """By time, so that no action can undo a later reading."""
    return sorted(events, key=turn_of)


def turn_of(event: Reading | Action) -> tuple[object, ...]:
    """Within an instant come the readings, worst first, and then the actions, most cautious last."""
    if isinstance(event, Action):
        return event.time_ms, 1, get_args(ActionKind).index(event.kind), repr(event)
    level = level_of(event)
    severity = level is not None, -(level or 0)
    return event.time_ms, 0, event.sensor.id, event.late, severity, event.state, event.raw


def risks(quantity: Quantity, value: int) -> list[tuple[SensedKind, int]]:
    """The risk that a believable value shows, in millionths, for each hazard that it bears on."""
    meaning = QUANTITIES[quantity]
    level = meaning.level(value)
    return [(kind, fused_risk(level, weight, meaning.full_scale)) for kind, weight in meaning.weights]


def value_at(quantity: Quantity, kind: SensedKind, risk: int) -> int | None:
    """The value that shows this risk of a hazard; None if the quantity does not bear on it.

    >>> value_at("temperature", "fire", 140_000), value_at("headcount", "fire", 140_000)
    (58947369, None)
    """
    meaning = QUANTITIES[quantity]
    weight = dict(meaning.weights).get(kind, 0)
    if not weight:
        return None
    return meaning.level(-(-risk * meaning.full_scale // weight))


def on_and_off(thresholds: Thresholds, kind: SensedKind) -> tuple[int, int]:
    if kind == "fire":
        return thresholds.fire_on, thresholds.fire_off
    if kind == "smoke":
        return thresholds.smoke_on, thresholds.smoke_off
    return MICRO, MICRO
