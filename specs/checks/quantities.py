"""The table of quantities, stated a second time: as the readings at which something happens."""

from typing import Final

from safecore import MICRO, Sensor
from safecore.hazards.sensing import value_at
from safecore.model.quantities import QUANTITIES
from specs.model.counterexample import same
from specs.model.drill import Drill
from specs.results import CheckOutcome

# For each quantity, in millionths: the lowest value that is believed, and the first that is a detection,
# smoke and fire. For oxygen, less is worse.
_LIMITS: Final[dict[str, tuple[int, int | None, int | None, int | None]]] = {
    "temperature": (-60_000_000, 54_000_000, 186_665_334, 58_946_948),
    "smoke": (-50_000, 40_000, 164_705, 1_399_991),
    "co2": (-990_000_000, 10_499_925_001, 10_499_925_001, 20_999_850_001),
    "co": (-50_000_000, 50_000_000, 197_645_648, 8_399_940_001),
    "hcn": (-5_000_000, 5_000_000, 8_235_236, 349_997_501),
    "o2": (0, 18_001_197, 18_001_197, None),
    "layer_height": (0, None, None, None),
    "headcount": (0, None, None, None),
    "blocked": (0, None, None, None),
    "fire_alarm": (0, 1, None, 1),
    "heat_alarm": (0, 1, None, 1),
    "sprinkler_flow": (0, 1, None, 1),
    "smoke_alarm": (0, 1, 1, None),
    "co_alarm": (0, 1, 1, None),
    "call_point": (0, 1, None, None),
}


def _effects(quantity: str, value: int) -> tuple[bool, ...]:
    drill, sensor = Drill(), Sensor("S", quantity, ("hall",))
    drill.at(0, (sensor, 20_900_000 if quantity == "o2" else 0))
    outcome = drill.at(5, (sensor, value))
    conditions = drill.state.conditions
    drill.expect("the faults", outcome.faults, ())
    return not outcome.health, bool(outcome.detections), bool(conditions.smoke), bool(conditions.fire)


def check_limits() -> CheckOutcome:
    """Each quantity is believed, detects, and closes its place from exactly the value that is stated."""
    same("the quantities", _LIMITS.keys(), QUANTITIES.keys())
    for quantity, limits in _LIMITS.items():
        for index, limit in enumerate(limits):
            what = f"{quantity} {('is believed', 'detects', 'is smoke', 'is fire')[index]}"
            falls = quantity == "o2" and index > 0
            if limit is None:
                same(f"whether {what}", _effects(quantity, 0 if falls else MICRO**2)[index], False)
            else:
                either_side = [
                    _effects(quantity, value)[index] for value in (limit + (1 if falls else -1), limit)
                ]
                same(f"whether {what} just short of {limit}, and at it", either_side, [False, True])
    at_threshold = [value_at("temperature", "fire", 140_000), value_at("headcount", "fire", 140_000)]
    same("the values at a risk of 0.14", at_threshold, [58_947_369, None])
    return CheckOutcome(f"{len(_LIMITS)} quantities, on both sides of each limit", len(_LIMITS))
