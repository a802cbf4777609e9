"""One cycle's readings, passed to each part of the fusion, and the conditions that follow from them."""

from dataclasses import replace

from safecore.hazards.detection import Detector
from safecore.hazards.doubts import Doubts, is_calm
from safecore.hazards.fusion import Fused, Fusion, Setting
from safecore.hazards.headcounts import Headcounts
from safecore.hazards.health import SensorHealth
from safecore.hazards.latches import Latches
from safecore.hazards.sensing import CONTACTS, SENSED_KINDS, is_fault, level_of
from safecore.model.observation import Reading, Sensor
from safecore.model.outcome import Change, ConditionKind, Conditions, Health, HealthChange
from safecore.proved.latch import CLEAR, HAZARD


class FusionUpdate:
    """The `Fusion` that it starts from is never changed."""

    def __init__(self, before: Fusion, setting: Setting) -> None:
        self.before, self.setting = before, setting
        self.latest = dict(before.latest)
        self.closed, self.reopened = set(before.conditions.closed), set(before.conditions.reopened)
        self.health = SensorHealth(before, setting)
        self.latches = Latches(before, setting)
        self.doubts = Doubts(before, setting, self.latches)
        self.detector = Detector(before, setting)
        self.headcounts = Headcounts(before, setting)

    def read(self, reading: Reading) -> None:
        sensor, level = reading.sensor, level_of(reading)
        previous = self.latest.get(sensor.id)
        if reading.late or (previous is not None and reading.time_ms <= previous.time_ms):
            self._read_late(reading, level, previous)
            return
        self.latest[sensor.id] = reading
        self.health.hear(sensor, reading.time_ms)
        if level is None:
            self.doubts.take_fault(reading, previous)
            self.fail(sensor, "disabled" if reading.state == "disabled" else "faulty")
            return
        elapsed_ms = reading.time_ms - previous.time_ms if previous else 0
        if sensor.quantity not in CONTACTS and elapsed_ms > self._longest_gap_ms(sensor):
            self.interrupt(sensor.id)
        self.believe(reading, level, elapsed_ms)
        if sensor.id in self.doubts.ruined:
            if sensor.id not in self.health.failed and is_calm(self.setting.coverages[sensor.id], level):
                self.health.fail(sensor, "faulty")
        elif sensor.id in self.health.failed:
            self.health.recover(sensor.id, reading.time_ms)

    def _longest_gap_ms(self, sensor: Sensor) -> int:
        return sensor.heartbeat_ms or self.setting.policy.silence_ms - 1

    def _read_late(self, reading: Reading, level: int | None, previous: Reading | None) -> None:
        """A late reading can raise, and never helps to clear."""
        if level is None:
            return
        sensor = reading.sensor
        self.believe(reading, level, None)
        if self.health.failed.get(sensor.id) == "unheard":
            self.health.recover(sensor.id, reading.time_ms)
        previous_level = level_of(previous) if previous else None
        if previous and reading.time_ms < previous.time_ms:
            # A contact reports only changes, so its newer word must be applied again.
            if sensor.quantity in CONTACTS and previous_level is not None:
                self.believe(previous, previous_level, 0)
        elif (
            level > 0
            if sensor.quantity in CONTACTS
            else not is_calm(self.setting.coverages[sensor.id], level)
        ):
            newer = previous is None or reading.time_ms > previous.time_ms
            if newer or previous_level is None or level > previous_level:
                self.latest[sensor.id] = reading

    def believe(self, reading: Reading, level: int, elapsed_ms: int | None) -> None:
        """`elapsed_ms` is the time since the reading before, and None if this one can only raise."""
        name, quantity = reading.sensor.id, reading.sensor.quantity
        isolated = name in self.health.isolated
        self.detector.take(reading, level, elapsed_ms is not None, isolated)
        if isolated:
            return
        if quantity == "headcount" and elapsed_ms is not None:
            self.headcounts.take(name, level, reading.time_ms)
        self.doubts.take(reading, level, elapsed_ms)
        # These gather no calm: an operator ends their hold or, for a blockage, the clock.
        if elapsed_ms is not None and (quantity in CONTACTS or name in self.doubts.ruined):
            elapsed_ms = 0
        self.latches.take(reading, elapsed_ms)
        if reading.state == "pre_alarm" and quantity not in CONTACTS:
            self.latches.interrupt(name)

    def fail(self, sensor: Sensor, health: Health) -> None:
        self.health.fail(sensor, health)
        self.interrupt(sensor.id)

    def interrupt(self, name: str) -> None:
        if name not in self.health.isolated:  # Or its failing would undo a reopening.
            self.latches.interrupt(name)

    def finish(self, standby: bool) -> Fused:
        health, latches, doubts, before = self.health, self.latches, self.doubts, self.before
        for name in health.fallen_silent():
            self.fail(before.sensors[name], "silent")
        counts = {
            name: r.value or 0 for name in self.headcounts.swings if not is_fault(r := self.latest[name])
        }
        timers = (
            health.recover_contacts()
            + doubts.unblock_steady_contacts()
            + self.headcounts.let_peaks_lapse(counts)
        )
        latches.touched.update(place for name in health.rechecked for place in before.covers[name])
        changes = tuple(
            Change(place, kind, active, latches.evidence(place, kind, active))
            for place in sorted(latches.touched)
            for kind, active in self._settle(place)
            if active != (place in before.conditions.of(kind))
        )
        doubts.forget_cleared()
        timers += [self.setting.time_ms + 1] if latches.unsettled else []
        fusion = replace(
            before,
            conditions=self._conditions_after(changes),
            next_ms=min(timers, default=None),
            behind=False,
            latest=self.latest,
            silent_at_ms=health.silent_at_ms,
            failed=health.failed,
            isolated=frozenset(health.isolated),
            recovered_ms=health.recovered_ms,
            flickering=frozenset(health.flickering),
            latches=latches.by_channel,
            unsettled=frozenset(latches.unsettled),
            ruined=frozenset(doubts.ruined),
            dense_ms=doubts.dense_ms,
            steady_ms=doubts.steady_ms,
            chattering=frozenset(doubts.chattering),
            detecting=self.detector.detecting,
            headcounts=self.headcounts.counts,
            swings=self.headcounts.swings,
        )
        health_changes = tuple(
            HealthChange(name, fusion.health(name))
            for name in sorted(health.rechecked)
            if fusion.health(name) != before.health(name)
        )
        counters = {
            *self.headcounts.changed(),
            *(fusion.isolated ^ before.isolated) & fusion.headcounts.keys(),
        }
        recounted = frozenset(place for name in counters for place in before.covers[name])
        return Fused(fusion, standby, changes, health_changes, tuple(self.detector.detections), (), recounted)

    def _settle(self, place: str) -> list[tuple[ConditionKind, bool]]:
        levels = {kind: self.latches.settle((place, kind), self._last_believed) for kind in SENSED_KINDS}
        sensors = self.before.sensors_at.get(place, ())
        overruled = any(
            name in self.health.isolated or (name in self.doubts.ruined and name in self.health.failed)
            for name in sensors
        )
        return [
            *((kind, level >= HAZARD) for kind, level in levels.items()),
            ("closed", place in self.closed),
            ("warning", CLEAR < max(levels["fire"], levels["smoke"]) < HAZARD),
            ("unknown", self.health.is_blind(self.health.monitors(sensors))),
            ("reopened", place in self.reopened and overruled),
        ]

    def _last_believed(self, name: str) -> Reading | None:
        reading = self.latest.get(name)
        doubted = name in self.health.isolated or name in self.doubts.ruined
        return None if reading is None or is_fault(reading) or doubted else reading

    def _conditions_after(self, changes: tuple[Change, ...]) -> Conditions:
        conditions, sensors_at = self.before.conditions, self.before.sensors_at
        flipped: dict[ConditionKind, set[str]] = {}
        for change in changes:
            flipped.setdefault(change.kind, set()).add(change.place)
        updates = {str(kind): conditions.of(kind) ^ places for kind, places in flipped.items()}
        unwatched = self.latches.touched - conditions.monitored
        if monitored := {place for place in unwatched if self.health.monitors(sensors_at.get(place, ()))}:
            updates["monitored"] = conditions.monitored | monitored
        return replace(conditions, **updates) if updates else conditions
