"""Readings to conditions, with hysteresis and sensor health (paper 3.2).

Each sensor has its own latch for each place that it covers and each kind of hazard, so several sensors
combine by maximum and none can clear what another raised. A latch that is clear is not stored.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from safecore.hazards.sensing import (
    ALARMS,
    CONTACTS,
    MONITORS,
    SENSED_KINDS,
    is_fault,
    on_and_off,
    risks,
)
from safecore.model.errors import InputError
from safecore.model.graph import Site
from safecore.model.observation import Reading, Sensor
from safecore.model.outcome import Change, ConditionKind, Conditions, Evidence, Health, HealthChange
from safecore.model.policy import Policy, Thresholds
from safecore.model.quantities import MICRO, QUANTITIES, SensedKind
from safecore.proved.latch import CLEAR, HAZARD, Latch, advance, may_clear, settle

Channel = tuple[str, SensedKind]  # A place, and a kind of hazard there.


@dataclass(frozen=True, slots=True)
class Fusion:
    """All that is remembered of the sensors. Most maps are by sensor id."""

    conditions: Conditions = field(default_factory=Conditions)
    sensors: Mapping[str, Sensor] = field(default_factory=dict)
    covers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    sensors_at: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    latest: Mapping[str, Reading] = field(default_factory=dict)
    heard_ms: Mapping[str, int] = field(default_factory=dict)  # Of those that could still fall silent.
    failed: Mapping[str, Health] = field(default_factory=dict)
    isolated: frozenset[str] = frozenset()
    headcounts: Mapping[str, int] = field(default_factory=dict)
    latches: Mapping[Channel, Mapping[str, Latch]] = field(default_factory=dict)
    unsettled: frozenset[str] = frozenset()  # Places that tripped and recovered within the last cycle.
    next_ms: int | None = None  # When something changes without a reading.
    recovered_ms: Mapping[str, int] = field(default_factory=dict)  # Since when it has read well again.
    flickering: frozenset[str] = frozenset()  # These count as failed until they have read well for the hold.

    def health(self, sensor: str) -> Health:
        return "isolated" if sensor in self.isolated else self.failed.get(sensor, "ok")

    def headcount(self, place: str) -> int:
        """The most people that any sensor last counted there; a shared count is split evenly."""
        counted = (
            -(-self.headcounts[sensor] // (MICRO * len(self.covers[sensor])))
            for sensor in self.sensors_at.get(place, ())
            if sensor in self.headcounts and sensor not in self.isolated
        )
        return max(counted, default=0)


@dataclass(frozen=True, slots=True)
class Fused:
    fusion: Fusion
    changes: tuple[Change, ...] = ()
    health: tuple[HealthChange, ...] = ()
    recounted: frozenset[str] = frozenset()  # Places whose headcount may have changed.


def thresholds_by_place(site: Site, policy: Policy) -> dict[str, Thresholds]:
    by_place: dict[str, Thresholds] = {}
    for name, thresholds in policy.place_thresholds:
        if by_place.setdefault(site.place(name), thresholds) != thresholds:
            raise InputError(f"the policy gives {site.place(name)!r} two different sets of thresholds")
    return by_place


def _worst_first(reading: Reading) -> tuple[int, str, bool, bool, int, str]:
    value = reading.value
    return reading.time_ms, reading.sensor.id, reading.late, not is_fault(reading), -(value or 0), reading.raw


class FusionUpdate:
    """One cycle's working copy. The `Fusion` that it starts from is never changed."""

    def __init__(
        self, before: Fusion, site: Site, policy: Policy, thresholds: Mapping[str, Thresholds], time_ms: int
    ) -> None:
        self.before, self.site, self.policy, self.time_ms = before, site, policy, time_ms
        self.thresholds = thresholds
        self.sensors, self.covers, self.sensors_at = before.sensors, before.covers, before.sensors_at
        self.latest = dict(before.latest)
        self.heard_ms = dict(before.heard_ms)
        self.failed = dict(before.failed)
        self.headcounts = dict(before.headcounts)
        self.latches = dict(before.latches)
        self.isolated = set(before.isolated)
        self.recovered_ms = dict(before.recovered_ms)
        self.flickering = set(before.flickering)
        self.closed = set(before.conditions.closed)
        self.reopened = set(before.conditions.reopened)
        self.touched = set(before.unsettled)
        self.recounted: set[str] = set()
        self.rechecked: set[str] = set()
        self.evidence: dict[tuple[str, ConditionKind], dict[str, Evidence]] = {}

    def declare(self, sensors: Iterable[Sensor]) -> None:
        new: dict[str, Sensor] = {}
        for sensor in sensors:
            known = self.sensors.get(sensor.id) or new.setdefault(sensor.id, sensor)
            if known is not sensor and known != sensor:
                raise InputError(f"sensor {sensor.id!r} is described in two different ways")
        if not new:
            return
        covers, sensors_at = dict(self.covers), dict(self.sensors_at)
        for name, sensor in sorted(new.items()):
            covers[name] = self._places_of(sensor)
            for place in covers[name]:
                sensors_at[place] = (*sensors_at.get(place, ()), name)
            if sensor.quantity not in CONTACTS:
                self.heard_ms[name] = self.time_ms
            self.touched.update(covers[name])
        self.sensors, self.covers, self.sensors_at = {**self.sensors, **new}, covers, sensors_at

    def _places_of(self, sensor: Sensor) -> tuple[str, ...]:
        if sensor.quantity not in QUANTITIES:
            raise InputError(f"sensor {sensor.id!r} has the unknown quantity {sensor.quantity!r}")
        if not sensor.places:
            raise InputError(f"sensor {sensor.id!r} covers no space or link")
        places = tuple(sorted({self.site.place(name) for name in sensor.places}))
        if sensor.quantity == "headcount" and any(place not in self.site.spaces for place in places):
            raise InputError(f"sensor {sensor.id!r} counts people on a link; put it in a space")
        return places

    def read(self, readings: Iterable[Reading]) -> None:
        for reading in sorted(readings, key=_worst_first):
            name = reading.sensor.id
            if reading.time_ms > self.time_ms:
                raise InputError(f"a reading of sensor {name!r} is later than its cycle")
            previous = self.latest.get(name)
            if reading.late or (previous is not None and reading.time_ms <= previous.time_ms):
                self.latch(reading, None)
                if reading.sensor.quantity in CONTACTS:  # It will not repeat its newest word.
                    if previous and reading.time_ms < previous.time_ms:
                        self.latch(previous, 0)
                    elif (reading.value or 0) > 0:
                        self.latest[name] = reading
                continue
            self.latest[name] = reading
            if reading.sensor.quantity not in CONTACTS:
                self.heard_ms[name] = reading.time_ms
            if is_fault(reading):
                self._fail(name, "faulty")
                continue
            if name in self.failed:
                self._recover(reading)
            elapsed_ms = reading.time_ms - previous.time_ms if previous else 0
            if elapsed_ms >= self.policy.silence_ms and reading.sensor.quantity not in CONTACTS:
                self.interrupt(name)
            self.latch(reading, elapsed_ms)

    def latch(self, reading: Reading, elapsed_ms: int | None) -> None:
        """Pass a reading to its sensor's latches. With no elapsed time it is late, and can only raise."""
        name, quantity = reading.sensor.id, reading.sensor.quantity
        if reading.value is None or is_fault(reading) or name in self.isolated:
            return
        if quantity == "headcount" and elapsed_ms is not None and self.headcounts.get(name) != reading.value:
            self.headcounts[name] = reading.value
            self.recounted.update(self.covers[name])
        # An alarm never gathers calm, so only a reset can complete its hold.
        calm_ms = 0 if quantity in ALARMS else elapsed_ms or 0
        for kind, risk in risks(quantity, reading.value):
            for place in self.covers[name]:
                on, off = self.on_and_off(place, kind)
                held = self.latches.get((place, kind))
                latch = held.get(name) if held else None
                if risk < off and (latch is None or elapsed_ms is None):
                    continue
                self.set_latch(
                    (place, kind), name, advance(latch or Latch(CLEAR, False, -1), risk, calm_ms, on, off)
                )
                if risk >= off:
                    shown = self.evidence.setdefault((place, kind if risk >= on else "warning"), {})
                    shown.setdefault(name, Evidence(reading, risk, on if risk >= on else off, kind))

    def on_and_off(self, place: str, kind: SensedKind) -> tuple[int, int]:
        return on_and_off(self.thresholds.get(place, self.policy.thresholds), kind)

    def hold_ms(self, kind: SensedKind) -> int:
        return 0 if kind == "blocked" else self.policy.hold_ms

    def set_latch(self, channel: Channel, sensor: str, latch: Latch) -> None:
        self.latches[channel] = {**self.latches.get(channel, {}), sensor: latch}
        self.touched.add(channel[0])

    def latches_at(self, places: Iterable[str]) -> list[tuple[Channel, str, Latch]]:
        return [
            ((place, kind), sensor, latch)
            for place in places
            for kind in SENSED_KINDS
            for sensor, latch in sorted(self.latches.get((place, kind), {}).items())
        ]

    def interrupt(self, sensor: str) -> None:
        """Restart the hold: a sensor that cannot be heard is not calm."""
        for channel, name, latch in self.latches_at(self.covers[sensor]):
            if name == sensor and name not in self.isolated:  # Or its failing would undo a reopening.
                self.set_latch(channel, name, advance(latch, None, 0, *self.on_and_off(*channel)))

    def recheck(self, sensor: str) -> None:
        self.rechecked.add(sensor)
        self.touched.update(self.covers[sensor])

    def _fail(self, sensor: str, health: Health) -> None:
        recovered_ms = self.recovered_ms.pop(sensor, None)
        if (
            recovered_ms is not None
            and self.time_ms - recovered_ms <= self.policy.hold_ms + self.policy.silence_ms
        ):
            self.flickering.add(sensor)
        self.failed[sensor] = health
        self.interrupt(sensor)
        self.recheck(sensor)

    def _recover(self, reading: Reading) -> None:
        """A sensor that keeps failing would otherwise send people one way and then the other."""
        sensor = reading.sensor
        good_ms = reading.time_ms - self.recovered_ms.setdefault(sensor.id, reading.time_ms)
        if sensor.id not in self.flickering or sensor.quantity in CONTACTS or good_ms >= self.policy.hold_ms:
            del self.failed[sensor.id]
            self.flickering.discard(sensor.id)
            self.recheck(sensor.id)

    def notice_silence(self) -> None:
        limit_ms = self.time_ms - self.policy.silence_ms
        if min(self.heard_ms.values(), default=self.time_ms) <= limit_ms:
            for sensor in [name for name, heard_ms in self.heard_ms.items() if heard_ms <= limit_ms]:
                del self.heard_ms[sensor]
                self._fail(sensor, "silent")

    def finish(self) -> Fused:
        unsettled: set[str] = set()
        changes = [
            Change(place, kind, active, self._evidence_for(place, kind, active))
            for place in sorted(self.touched)
            for kind, active in self._settle_place(place, unsettled)
            if active != (place in self.before.conditions.of(kind))
        ]
        timers = [self.time_ms + 1] if unsettled else []
        if self.heard_ms:
            timers.append(min(self.heard_ms.values()) + self.policy.silence_ms)
        fusion = Fusion(
            self._conditions_after(changes),
            self.sensors,
            self.covers,
            self.sensors_at,
            self.latest,
            self.heard_ms,
            self.failed,
            frozenset(self.isolated),
            self.headcounts,
            self.latches,
            frozenset(unsettled),
            min(timers, default=None),
            self.recovered_ms,
            frozenset(self.flickering),
        )
        health = tuple(
            HealthChange(sensor, fusion.health(sensor))
            for sensor in sorted(self.rechecked)
            if fusion.health(sensor) != self.before.health(sensor)
        )
        return Fused(fusion, tuple(changes), health, frozenset(self.recounted))

    def _settle_place(self, place: str, unsettled: set[str]) -> list[tuple[ConditionKind, bool]]:
        levels = {kind: self._settle((place, kind), unsettled) for kind in SENSED_KINDS}
        return [
            *((kind, level >= HAZARD) for kind, level in levels.items()),
            ("closed", place in self.closed),
            ("warning", CLEAR < max(levels["fire"], levels["smoke"]) < HAZARD),
            ("unknown", self._is_unknown(place)),
            ("reopened", place in self.reopened and not self.isolated.isdisjoint(self.sensors_at[place])),
        ]

    def _settle(self, channel: Channel, unsettled: set[str]) -> int:
        """Lower the latches that may be lowered, and give the highest level that is left."""
        held = self.latches.pop(channel, None)
        if held is None:
            return CLEAR
        place, kind = channel
        calm = may_clear(tuple(held.values()), self.hold_ms(kind))
        # A hazard stands for at least the cycle that raised it, however brief its cause.
        standing = place in self.before.conditions.of(kind)
        kept = {}
        for sensor, latch in held.items():
            if settle(latch, self.hold_ms(kind), calm and standing).level > CLEAR:
                kept[sensor] = latch
            elif latch.level >= HAZARD:
                self._show_calm(channel, sensor)
        level = max((latch.level for latch in kept.values()), default=CLEAR)
        if kept:
            self.latches[channel] = kept
        if calm and level >= HAZARD:
            unsettled.add(place)
        return level

    def _show_calm(self, channel: Channel, sensor: str) -> None:
        reading = self.latest.get(sensor)
        if reading and reading.value is not None and sensor not in self.isolated:
            risk = dict(risks(reading.sensor.quantity, reading.value))[channel[1]]
            shown = self.evidence.setdefault(channel, {})
            shown[sensor] = Evidence(reading, risk, self.on_and_off(*channel)[1], channel[1])

    def _evidence_for(self, place: str, kind: ConditionKind, active: bool) -> tuple[Evidence, ...]:
        shown = self.evidence.get((place, kind), {}) if active or kind != "warning" else {}
        return tuple(shown[sensor] for sensor in sorted(shown))

    def _monitors(self, place: str) -> list[Sensor]:
        sensors = map(self.sensors.__getitem__, self.sensors_at.get(place, ()))
        return [sensor for sensor in sensors if sensor.quantity in MONITORS]

    def _is_unknown(self, place: str) -> bool:
        monitors = self._monitors(place)
        working = {s.quantity for s in monitors if s.id not in self.failed and s.id not in self.isolated}
        lost = {sensor.quantity for sensor in monitors} - working
        return bool(lost) and (not working or not lost.isdisjoint(("temperature", "smoke")))

    def _conditions_after(self, changes: list[Change]) -> Conditions:
        conditions = self.before.conditions
        flipped: dict[ConditionKind, set[str]] = {}
        for change in changes:
            flipped.setdefault(change.kind, set()).add(change.place)
        updates = {str(kind): conditions.of(kind) ^ places for kind, places in flipped.items()}
        monitored = {place for place in self.touched - conditions.monitored if self._monitors(place)}
        if monitored:
            updates["monitored"] = conditions.monitored | monitored
        return replace(conditions, **updates) if updates else conditions
