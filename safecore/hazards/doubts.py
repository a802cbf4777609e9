"""When an "all clear" is not believed: from a burnt sensor, a collapsed one, or a chattering contact."""

from safecore.hazards.coverage import Coverage
from safecore.hazards.fusion import Fusion, Setting
from safecore.hazards.latches import Latches
from safecore.hazards.sensing import CONTACTS
from safecore.model.observation import Reading
from safecore.model.quantities import COLLAPSE_MS, DENSE, STEADY_MS
from safecore.proved.latch import HAZARD


def is_calm(coverage: Coverage, level: int) -> bool:
    return all(level <= limits.off for limits in coverage.limits.values())


class Doubts:
    """One cycle's working copy. It sees an unisolated sensor's believable readings before the latches do."""

    def __init__(self, before: Fusion, setting: Setting, latches: Latches) -> None:
        self._setting, self._policy, self._latches = setting, setting.policy, latches
        self.ruined = set(before.ruined)
        self.dense_ms = dict(before.dense_ms)
        self.steady_ms = dict(before.steady_ms)
        self.chattering = set(before.chattering)

    def take(self, reading: Reading, level: int, elapsed_ms: int | None) -> None:
        """`elapsed_ms` is the time since the reading before, and None if this one is not the newest."""
        coverage = self._setting.coverages[reading.sensor.id]
        if not coverage.limits:
            return
        if reading.sensor.quantity == "blocked":
            self._notice_chatter(reading, level, elapsed_ms is not None)
        elif reading.sensor.quantity not in CONTACTS:
            self._notice_ruin(coverage, reading, level, elapsed_ms)

    def take_fault(self, fault: Reading, previous: Reading | None) -> None:
        """A sensor that fails in dense smoke is taken to be in it still, so a fault hides no collapse."""
        if previous and self.dense_ms.get(fault.sensor.id) == previous.time_ms:
            self.dense_ms[fault.sensor.id] = fault.time_ms

    def _notice_ruin(self, coverage: Coverage, reading: Reading, level: int, elapsed_ms: int | None) -> None:
        name, limits = reading.sensor.id, coverage.limits.values()
        if any(level > limit.on and level > limit.manual for limit in limits):
            self.ruined.add(name)
        if elapsed_ms is None or reading.state == "pre_alarm":
            return
        # One high reading alone is a spike, such as a puff of steam, and may end as fast as it came.
        sustained = any(latch.level >= HAZARD and latch.above for _, latch in self._latches.of_sensor(name))
        if sustained and any(level > DENSE * limit.on for limit in limits):
            self.dense_ms[name] = reading.time_ms
        elif name in self.dense_ms and is_calm(coverage, level):
            falling_ms = reading.time_ms - self.dense_ms.pop(name)
            in_one_step = falling_ms == elapsed_ms and elapsed_ms < self._policy.silence_ms
            if in_one_step or falling_ms <= COLLAPSE_MS:
                self.ruined.add(name)

    def _notice_chatter(self, reading: Reading, level: int, newest: bool) -> None:
        name, policy = reading.sensor.id, self._policy
        if level > 0:
            if name in self.steady_ms and reading.time_ms <= self.steady_ms[name] + policy.hold_ms:
                self.chattering.add(name)
        elif newest and any(latch.calm_ms < 0 for _, latch in self._latches.of_sensor(name)):
            wait_ms = policy.hold_ms if name in self.chattering else min(STEADY_MS, policy.hold_ms)
            self.steady_ms[name] = reading.time_ms + (wait_ms if policy.steady else 0)

    def unblock_steady_contacts(self) -> list[int]:
        """A contact does not repeat itself, so it is steady by the clock. Gives when the others will be."""
        timers = []
        for name, steady_ms in self.steady_ms.items():
            for channel, latch in self._latches.of_sensor(name):
                if not 0 <= latch.calm_ms < self._policy.hold_ms:
                    continue
                if steady_ms > self._setting.time_ms:
                    timers.append(steady_ms)
                else:
                    self._latches.serve(channel, name)
                    self.chattering.discard(name)
        return timers

    def forget_cleared(self) -> None:
        self.dense_ms = {
            name: time_ms for name, time_ms in self.dense_ms.items() if self._latches.of_sensor(name)
        }
