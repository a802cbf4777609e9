"""Detection: a sensor has noticed something. It ends standby long before a place is closed."""

from safecore.hazards.coverage import Coverage
from safecore.hazards.fusion import Fusion, Setting
from safecore.model.observation import Reading
from safecore.model.outcome import Detection
from safecore.model.policy import Policy
from safecore.model.quantities import QUANTITIES


def detection_level(coverage: Coverage, policy: Policy) -> int | None:
    """Its detector's own threshold, or that of a hazard if it has none or the policy has no foresight."""
    meaning = QUANTITIES[coverage.sensor.quantity]
    levels = [limits.on + 1 for (_, kind), limits in coverage.limits.items() if kind != "blocked"]
    if meaning.detects_at is not None and (policy.foresight or meaning.is_alarm):
        levels.append(meaning.detects_at)
    return min(levels, default=None)


class Detector:
    """One cycle's working copy."""

    def __init__(self, before: Fusion, setting: Setting) -> None:
        self._setting = setting
        self.detecting = dict(before.detecting)
        self.detections: list[Detection] = []

    def take(self, reading: Reading, level: int, newest: bool, isolated: bool) -> None:
        name = reading.sensor.id
        threshold = detection_level(self._setting.coverages[name], self._setting.policy)
        if threshold is None:
            return
        if level >= threshold and name not in self.detecting:
            self.detecting[name] = reading
            self.detections.append(
                Detection(reading, QUANTITIES[reading.sensor.quantity].level(threshold), isolated)
            )
        elif newest and 4 * level < 3 * threshold:  # So that a reading which hovers there is announced once.
            self.detecting.pop(name, None)
