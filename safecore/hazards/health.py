"""Which sensors are working. Silence is a failure, and a contact that never spoke does not count."""

from collections.abc import Iterable
from typing import Final

from safecore.hazards.fusion import Fusion, Setting
from safecore.hazards.sensing import CONTACTS, MONITORS
from safecore.model.observation import Sensor
from safecore.model.outcome import Health
from safecore.model.policy import Policy

_ESSENTIAL: Final = ("temperature", "smoke")  # No other sensor makes up for losing one of these.


def silence_ms(sensor: Sensor, policy: Policy) -> int | None:
    """For how long it may say nothing. A contact with no heartbeat speaks only when it changes."""
    return sensor.heartbeat_ms or (None if sensor.quantity in CONTACTS else policy.silence_ms)


class SensorHealth:
    """One cycle's working copy."""

    def __init__(self, before: Fusion, setting: Setting) -> None:
        self._setting, self._policy = setting, setting.policy
        self.silent_at_ms = dict(before.silent_at_ms)
        self.failed = dict(before.failed)
        self.isolated = set(before.isolated)
        self.recovered_ms = dict(before.recovered_ms)
        self.flickering = set(before.flickering)
        self.rechecked: set[str] = set()  # Those whose health may have changed.

    def declare(self, sensor: Sensor) -> None:
        self.hear(sensor, self._setting.time_ms)
        self.rechecked.add(sensor.id)
        if sensor.quantity in CONTACTS:
            self.failed[sensor.id] = "unheard"

    def hear(self, sensor: Sensor, time_ms: int) -> None:
        if (limit_ms := silence_ms(sensor, self._policy)) is not None:
            self.silent_at_ms[sensor.id] = time_ms + limit_ms

    def fail(self, sensor: Sensor, health: Health) -> None:
        recovered_ms = self.recovered_ms.pop(sensor.id, None)
        lately_ms = self._policy.hold_ms + (sensor.heartbeat_ms or self._policy.silence_ms)
        if recovered_ms is not None and self._setting.time_ms - recovered_ms <= lately_ms:
            self.flickering.add(sensor.id)
        self.failed[sensor.id] = health
        self.rechecked.add(sensor.id)

    def recover(self, name: str, time_ms: int) -> None:
        """A sensor that keeps failing would otherwise send people one way and then the other."""
        if self.failed[name] != "unheard":
            well_ms = time_ms - self.recovered_ms.setdefault(name, time_ms)
            if name in self.flickering and well_ms < self._policy.hold_ms:
                return
        del self.failed[name]
        self.flickering.discard(name)
        self.rechecked.add(name)

    def fallen_silent(self) -> list[str]:
        silent = sorted(name for name, due_ms in self.silent_at_ms.items() if due_ms <= self._setting.time_ms)
        for name in silent:
            del self.silent_at_ms[name]
        return silent

    def recover_contacts(self) -> list[int]:
        """A contact does not repeat itself, so it recovers by the clock. Gives when the others will."""
        timers = []
        for name in sorted(self.flickering & self.recovered_ms.keys()):
            if self._setting.coverages[name].sensor.quantity in CONTACTS:
                self.recover(name, self._setting.time_ms)
                timers += [self.recovered_ms[name] + self._policy.hold_ms] if name in self.failed else []
        return timers

    def monitors(self, names: Iterable[str]) -> list[Sensor]:
        """Those that can show fire or smoke. A contact that was never heard may not be there at all."""
        sensors = (
            self._setting.coverages[name].sensor for name in names if self.failed.get(name) != "unheard"
        )
        return [sensor for sensor in sensors if sensor.quantity in MONITORS]

    def is_blind(self, monitors: list[Sensor]) -> bool:
        working = {s.quantity for s in monitors if s.id not in self.failed and s.id not in self.isolated}
        lost = {sensor.quantity for sensor in monitors} - working
        return bool(lost) and (not working or not lost.isdisjoint(_ESSENTIAL))
