"""What a reading shows, in exact fractions of each quantity's own unit. It shares nothing with the core."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Final

from safecore import MICRO, Policy, Reading, Sensor, Site

Key = tuple[str, str, str]  # A place, a kind of hazard and a sensor.

# The risk of each hazard for one unit of each quantity; for oxygen, for each unit that is missing.
_PER_UNIT: Final = {
    "temperature": {"fire": Fraction("0.95") / 400, "smoke": Fraction("0.30") / 400},
    "smoke": {"fire": Fraction("0.10"), "smoke": Fraction("0.85")},
    "co2": {"fire": Fraction("0.02") / 3_000, "smoke": Fraction("0.04") / 3_000},
    "co": {"fire": Fraction("0.02") / 1_200, "smoke": Fraction("0.85") / 1_200},
    "o2": {"fire": Fraction("0.02") / Fraction("17.6"), "smoke": Fraction("0.85") / Fraction("17.6")},
}
_LOWEST: Final = {"temperature": -60 * MICRO, "smoke": -50_000, "co2": -990 * MICRO, "co": -50 * MICRO}
_DETECTS_AT: Final = {"temperature": 54 * MICRO, "smoke": 40_000, "co": 50 * MICRO}
_CLOSES: Final = {"fire_alarm": "fire", "smoke_alarm": "smoke", "blocked": "blocked"}
ALARMS: Final = ("fire_alarm", "smoke_alarm", "call_point")
CONTACTS: Final = (*ALARMS, "blocked")


@dataclass(frozen=True, slots=True)
class Shown:
    key: Key
    hazard: bool  # At the on threshold.
    above: bool  # At the off threshold.
    dense: bool = False  # At twice the value of the on threshold.


def believed(reading: Reading) -> bool:
    return reading.value is not None and reading.value >= _LOWEST.get(reading.sensor.quantity, 0)


def badness(reading: Reading) -> int:
    value = reading.value or 0
    return 20_900_000 - value if reading.sensor.quantity == "o2" else value


def is_burning(reading: Reading) -> bool:
    return reading.sensor.quantity == "temperature" and badness(reading) > 200 * MICRO


class Meanings:
    def __init__(self, site: Site, policy: Policy) -> None:
        self.site, self.policy = site, policy
        self._own = {site.place(name): limits for name, limits in policy.place_thresholds}

    def places(self, sensor: Sensor) -> set[str]:
        return set(map(self.site.place, sensor.places))

    def shown(self, reading: Reading) -> list[Shown]:
        sensor, value, shown = reading.sensor, badness(reading), []
        for place in self.places(sensor) if believed(reading) else ():
            if sensor.quantity in _CLOSES:
                shown.append(Shown((place, _CLOSES[sensor.quantity], sensor.id), value > 0, value > 0))
            for kind in _PER_UNIT.get(sensor.quantity, ()):
                on, off = (self._least(sensor, place, kind, edge) for edge in ("on", "off"))
                shown.append(Shown((place, kind, sensor.id), value >= on, value >= off, value > 2 * (on - 1)))
        return shown

    def detects_at(self, sensor: Sensor) -> int | None:
        if sensor.quantity in ALARMS:
            return 1
        kinds = _PER_UNIT.get(sensor.quantity, ())
        levels = [self._least(sensor, place, kind, "on") for place in self.places(sensor) for kind in kinds]
        if self.policy.foresight and sensor.quantity in _DETECTS_AT:
            levels.append(_DETECTS_AT[sensor.quantity])
        return min(levels, default=None)

    def _least(self, sensor: Sensor, place: str, kind: str, edge: str) -> int:
        """The least value whose risk, rounded up to a millionth, is at the threshold."""
        threshold: int = getattr(self._own.get(place, self.policy.thresholds), f"{kind}_{edge}")
        per_unit = _PER_UNIT[sensor.quantity][kind]
        return (threshold - 1) * per_unit.denominator // per_unit.numerator + 1
