"""Hysteresis (paper 3.2): which hazards and warnings the readings have raised, and when they may fall.

Each sensor has its own latch for each place that it covers and each kind of hazard, so several sensors
combine by maximum and none can clear what another raised. A latch that is clear is not stored.
"""

from collections.abc import Callable, Iterable
from typing import Final

from safecore.hazards.coverage import Channel
from safecore.hazards.fusion import Fusion, Setting
from safecore.hazards.sensing import SENSED_KINDS, on_and_off, risks
from safecore.model.observation import Reading
from safecore.model.outcome import ConditionKind, Evidence
from safecore.proved.latch import CLEAR, HAZARD, Latch, advance, may_clear, settle

_UNRAISED: Final = Latch(CLEAR, False, -1)


class Latches:
    """One cycle's working copy."""

    def __init__(self, before: Fusion, setting: Setting) -> None:
        self._before, self._setting, self._hold_ms = before, setting, setting.policy.hold_ms
        self.by_channel = dict(before.latches)
        self.touched = set(before.unsettled)  # The places to settle at the end of the cycle.
        self.unsettled: set[str] = set()
        self._evidence: dict[tuple[str, ConditionKind], dict[str, Evidence]] = {}

    def of_sensor(self, name: str) -> list[tuple[Channel, Latch]]:
        channels = self._setting.coverages[name].limits
        return [(c, latch) for c in channels if (latch := self.by_channel.get(c, {}).get(name))]

    def at(self, places: Iterable[str]) -> list[tuple[Channel, str, Latch]]:
        return [
            ((place, kind), name, latch)
            for place in places
            for kind in SENSED_KINDS
            for name, latch in sorted(self.by_channel.get((place, kind), {}).items())
        ]

    def put(self, channel: Channel, name: str, latch: Latch) -> None:
        self.by_channel[channel] = {**self.by_channel.get(channel, {}), name: latch}
        self.touched.add(channel[0])

    def take(self, reading: Reading, calm_ms: int | None) -> None:
        """Take a believable reading, which adds `calm_ms` if it is calm. With None it can only raise."""
        name = reading.sensor.id
        risk_of = dict(risks(reading.sensor.quantity, reading.value or 0))
        for channel in self._setting.coverages[name].limits:
            (place, kind), (on, off) = channel, self._on_and_off(channel)
            risk, latch = risk_of[kind], self.by_channel.get(channel, {}).get(name)
            if risk < off and (latch is None or calm_ms is None):
                continue
            self.put(channel, name, advance(latch or _UNRAISED, risk, calm_ms or 0, on, off))
            if risk >= off:
                shown = self._evidence.setdefault((place, kind if risk >= on else "warning"), {})
                shown.setdefault(name, Evidence(reading, risk, on if risk >= on else off, kind))

    def interrupt(self, name: str) -> None:
        """Restart the hold: a sensor that cannot be heard is not calm."""
        for channel, latch in self.of_sensor(name):
            self.put(channel, name, advance(latch, None, 0, *self._on_and_off(channel)))

    def serve(self, channel: Channel, name: str) -> None:
        """Count a sensor's hold as served. The usual rule still decides whether the hazard clears."""
        self.put(channel, name, Latch(self.by_channel[channel][name].level, False, self._hold_ms))

    def settle(self, channel: Channel, last_reading: Callable[[str], Reading | None]) -> int:
        """Lower the latches that may be lowered, and give the highest level that is left."""
        held = self.by_channel.pop(channel, None)
        if held is None:
            return CLEAR
        place, kind = channel
        calm = may_clear(tuple(held.values()), self._hold_ms)
        # A hazard stands for at least the cycle that raised it, however brief its cause.
        standing = place in self._before.conditions.of(kind)
        kept = {}
        for name, latch in held.items():
            if settle(latch, self._hold_ms, calm and standing).level > CLEAR:
                kept[name] = latch
            elif latch.level >= HAZARD and (reading := last_reading(name)):
                risk = dict(risks(reading.sensor.quantity, reading.value or 0))[kind]
                calm_evidence = Evidence(reading, risk, self._on_and_off(channel)[1], kind)
                self._evidence.setdefault(channel, {})[name] = calm_evidence
        level = max((latch.level for latch in kept.values()), default=CLEAR)
        if kept:
            self.by_channel[channel] = kept
        if calm and level >= HAZARD:
            self.unsettled.add(place)
        return level

    def evidence(self, place: str, kind: ConditionKind, active: bool) -> tuple[Evidence, ...]:
        shown = self._evidence.get((place, kind), {}) if active or kind != "warning" else {}
        return tuple(shown[name] for name in sorted(shown))

    def _on_and_off(self, channel: Channel) -> tuple[int, int]:
        place, kind = channel
        return on_and_off(self._setting.thresholds.get(place, self._setting.policy.thresholds), kind)
