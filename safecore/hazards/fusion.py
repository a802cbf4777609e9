"""What is remembered of the sensors from cycle to cycle, and what a cycle makes of their readings."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from safecore.hazards.coverage import Channel, Coverage
from safecore.model.graph import Site
from safecore.model.observation import Reading, Sensor
from safecore.model.outcome import ActionResult, Change, Conditions, Detection, Health, HealthChange
from safecore.model.policy import Policy, Thresholds
from safecore.model.quantities import MICRO
from safecore.proved.latch import Latch


@dataclass(frozen=True, slots=True)
class Swing:
    """A headcount that has lately fallen. If it then rose again, it is swinging, and stands at its peak."""

    until_ms: int
    peak: int | None = None  # None if it has only fallen.
    since_peak: int = 0  # The most that it has counted since.


@dataclass(frozen=True, slots=True)
class Fusion:
    """Most maps are by sensor id. Each group of fields is kept by the module that is named."""

    conditions: Conditions = field(default_factory=Conditions)
    next_ms: int | None = None  # When something changes without a reading, silence apart.
    behind: bool = False  # It failed in the last cycle, and must catch up with the ledger.
    sensors: Mapping[str, Sensor] = field(default_factory=dict)
    covers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    sensors_at: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # By place.
    latest: Mapping[str, Reading] = field(default_factory=dict)
    # health.py
    silent_at_ms: Mapping[str, int] = field(default_factory=dict)  # Of those that could still fall silent.
    failed: Mapping[str, Health] = field(default_factory=dict)
    isolated: frozenset[str] = frozenset()
    recovered_ms: Mapping[str, int] = field(default_factory=dict)  # Since when it has read well again.
    flickering: frozenset[str] = frozenset()  # These count as failed until they have read well for the hold.
    # latches.py
    latches: Mapping[Channel, Mapping[str, Latch]] = field(default_factory=dict)
    unsettled: frozenset[str] = frozenset()  # Places that tripped and recovered within the last cycle.
    # doubts.py
    ruined: frozenset[str] = frozenset()  # Burnt or collapsed: only an operator ends what these raised.
    dense_ms: Mapping[str, int] = field(default_factory=dict)  # When it last read twice its threshold.
    steady_ms: Mapping[str, int] = field(default_factory=dict)  # When an unblocked contact counts as clear.
    chattering: frozenset[str] = frozenset()
    # detection.py
    detecting: Mapping[str, Reading] = field(default_factory=dict)
    # headcounts.py
    headcounts: Mapping[str, int] = field(default_factory=dict)
    swings: Mapping[str, Swing] = field(default_factory=dict)

    def health(self, sensor: str) -> Health:
        return "isolated" if sensor in self.isolated else self.failed.get(sensor, "ok")

    def headcount(self, place: str) -> int:
        """The most people that any sensor counts there; a shared count is split evenly."""
        counted = (
            -(-self.headcounts[sensor] // (MICRO * len(self.covers[sensor])))
            for sensor in self.sensors_at.get(place, ())
            if sensor in self.headcounts and sensor not in self.isolated
        )
        return max(counted, default=0)


@dataclass(slots=True)
class Setting:
    """What the fusion works with in one cycle, and never changes."""

    site: Site
    policy: Policy
    thresholds: Mapping[str, Thresholds]
    coverages: Mapping[str, Coverage]
    time_ms: int


@dataclass(slots=True)
class Fused:
    fusion: Fusion
    standby: bool
    changes: tuple[Change, ...] = ()
    health: tuple[HealthChange, ...] = ()
    detections: tuple[Detection, ...] = ()
    actions: tuple[ActionResult, ...] = ()
    recounted: frozenset[str] = frozenset()  # Places whose headcount may have changed.
    next_ms: int | None = None  # When something changes without a reading.
