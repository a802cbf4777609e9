"""Readings and actions to conditions, written plainly: every place is looked at in every cycle."""

from dataclasses import dataclass
from typing import Final

from safecore import Action, ActionResult, Conditions, Observation, Policy, Reading, Sensor, Site
from specs.model.counterexample import require
from specs.model.meaning import ALARMS, CONTACTS, Key, Meanings, badness, believed, is_burning

_SOON_MS: Final = 15_000  # Too soon for dense smoke to be gone, and for a contact to be steady.


@dataclass
class _Raised:
    """What one sensor has shown of one hazard in one place."""

    hazard: bool = False  # If not, a warning.
    above: bool = True
    calm_ms: int | None = None


def in_turn(readings: tuple[Reading, ...], actions: list[Action]) -> list[Reading | Action]:
    """Of one sensor's readings at one instant the worst counts, and the others can only raise."""
    worst_first = sorted(readings, key=lambda r: (r.late, believed(r), -badness(r) * believed(r), r.state))
    events: list[Reading | Action] = [*worst_first, *actions]
    return sorted(events, key=lambda event: event.time_ms)


class SensorModel:
    def __init__(self, site: Site, policy: Policy) -> None:
        self.site, self.policy, self.meanings = site, policy, Meanings(site, policy)
        self.now_ms = 0
        self.sensors: dict[str, Sensor] = {}
        self.latest: dict[str, Reading] = {}
        self.heard_ms: dict[str, int] = {}
        self.failed: dict[str, str] = {}
        self.well_since_ms: dict[str, int] = {}
        self.flickering: set[str] = set()  # These failed again soon after they recovered.
        self.isolated: set[str] = set()
        self.closed: set[str] = set()
        self.raised: dict[Key, _Raised] = {}
        self.hazards: set[tuple[str, str]] = set()
        self.ruined: set[str] = set()
        self.dense_ms: dict[str, int] = {}
        self.steady_ms: dict[str, int] = {}
        self.chattering: set[str] = set()
        self.detecting: dict[str, Reading] = {}
        self.detections: list[tuple[Reading, bool]] = []  # Of this cycle, and whether each was isolated.

    def health(self) -> dict[str, str]:
        return {s: "isolated" if s in self.isolated else self.failed.get(s, "ok") for s in self.sensors}

    def trips(self, reading: Reading) -> bool:
        shown = () if reading.sensor.id in self.isolated else self.meanings.shown(reading)
        return self._detects(reading) or any(s.hazard and s.key[:2] not in self.hazards for s in shown)

    def cycle(self, observation: Observation, actions: tuple[ActionResult, ...]) -> None:
        """Take a cycle's input. Of the actions, the core says which it accepted, and that is checked."""
        self.now_ms, self.detections = observation.time_ms, []
        for sensor in (*observation.sensors, *(reading.sensor for reading in observation.readings)):
            if sensor.id not in self.sensors:
                self.sensors[sensor.id], self.heard_ms[sensor.id] = sensor, self.now_ms
                self.failed |= {sensor.id: "unheard"} if sensor.quantity in CONTACTS else {}
        for event in in_turn(observation.readings, [r.action for r in actions if r.refusal is None]):
            if isinstance(event, Reading):
                self._read(event)
            else:
                self._act(event.kind, event.target)
        self._let_time_pass()
        self._settle()

    def conditions(self) -> Conditions:
        def having(kind: str) -> frozenset[str]:
            return frozenset(place for place, other in self.hazards if other == kind)

        watching: dict[str, list[Sensor]] = {}
        for name, sensor in self.sensors.items():
            if (
                sensor.quantity not in ("blocked", "headcount", "call_point", "layer_height")
                and self.failed.get(name) != "unheard"
            ):
                for place in self.meanings.places(sensor):
                    watching.setdefault(place, []).append(sensor)
        warned = frozenset(place for place, kind, _ in self.raised if kind != "blocked")
        return Conditions(
            having("fire"),
            having("smoke"),
            having("blocked"),
            frozenset(self.closed),
            warning=warned - having("fire") - having("smoke"),
            unknown=frozenset(place for place, sensors in watching.items() if self._is_blind(sensors)),
            monitored=frozenset(watching),
        )

    def _is_blind(self, sensors: list[Sensor]) -> bool:
        groups = [sensors, *([s for s in sensors if s.quantity == q] for q in ("temperature", "smoke"))]
        return any(g and all(s.id in self.failed or s.id in self.isolated for s in g) for g in groups)

    def _of(self, sensor: str) -> list[_Raised]:
        return [raised for key, raised in self.raised.items() if key[2] == sensor]

    def _is_calm(self, reading: Reading) -> bool:
        if reading.sensor.quantity in CONTACTS:
            return badness(reading) == 0
        return not any(shown.above for shown in self.meanings.shown(reading))

    # Readings.

    def _read(self, reading: Reading) -> None:
        sensor, name, before = reading.sensor, reading.sensor.id, self.latest.get(reading.sensor.id)
        if reading.late or (before and reading.time_ms <= before.time_ms):
            if believed(reading):
                self._read_late(reading, before)
            return
        gap_ms = reading.time_ms - before.time_ms if before else 0
        self.latest[name], self.heard_ms[name] = reading, reading.time_ms
        if not believed(reading):
            if before and self.dense_ms.get(name) == before.time_ms:
                self.dense_ms[name] = reading.time_ms
            self._fail(name, "disabled" if reading.state == "disabled" else "faulty")
            self._restart_hold(name)
            return
        was_silent = gap_ms > sensor.heartbeat_ms if sensor.heartbeat_ms else gap_ms >= self.policy.silence_ms
        if was_silent and sensor.quantity not in CONTACTS:
            self._restart_hold(name)
        self._believe(reading, gap_ms)
        if name in self.ruined and name not in self.failed and self._is_calm(reading):
            self._fail(name, "faulty")
        elif name in self.failed and name not in self.ruined:
            self._recover(name, reading.time_ms)

    def _read_late(self, reading: Reading, before: Reading | None) -> None:
        name = reading.sensor.id
        self._believe(reading, None)
        if self.failed.get(name) == "unheard":
            del self.failed[name]
        if before and reading.time_ms < before.time_ms:
            # A contact stays as the newest word on it says.
            if reading.sensor.quantity in CONTACTS and believed(before):
                self._believe(before, 0)
        elif not self._is_calm(reading):
            milder = before and believed(before) and badness(reading) <= badness(before)
            if not (before and reading.time_ms == before.time_ms and milder):
                self.latest[name] = reading

    def _detects(self, reading: Reading) -> bool:
        level = self.meanings.detects_at(reading.sensor)
        is_new = believed(reading) and reading.sensor.id not in self.detecting
        return is_new and level is not None and badness(reading) >= level

    def _believe(self, reading: Reading, gap_ms: int | None) -> None:
        name, quantity = reading.sensor.id, reading.sensor.quantity
        if self._detects(reading):
            self.detecting[name] = reading
            self.detections.append((reading, name in self.isolated))
        elif (
            gap_ms is not None and badness(reading) * 4 < (self.meanings.detects_at(reading.sensor) or 0) * 3
        ):
            self.detecting.pop(name, None)
        if name in self.isolated:
            return
        if quantity == "blocked":
            self._debounce(reading, gap_ms)
        elif quantity not in CONTACTS:
            self._doubt(reading, gap_ms)
        for shown in self.meanings.shown(reading):
            raised = self.raised.get(shown.key)
            if shown.above:
                self.raised[shown.key] = _Raised(shown.hazard or bool(raised and raised.hazard))
            elif raised and gap_ms is not None:
                gathered_ms = 0 if quantity in CONTACTS or name in self.ruined else gap_ms
                raised.above = False
                raised.calm_ms = 0 if raised.calm_ms is None else raised.calm_ms + gathered_ms
        if reading.state == "pre_alarm" and quantity not in CONTACTS:
            self._restart_hold(name)

    def _doubt(self, reading: Reading, gap_ms: int | None) -> None:
        name, shown = reading.sensor.id, self.meanings.shown(reading)
        if is_burning(reading) and any(s.hazard for s in shown):
            self.ruined.add(name)
        if gap_ms is None or reading.state == "pre_alarm":
            return
        if any(s.dense for s in shown) and any(r.hazard and r.above for r in self._of(name)):
            self.dense_ms[name] = reading.time_ms
        elif name in self.dense_ms and self._is_calm(reading):
            took_ms = reading.time_ms - self.dense_ms.pop(name)
            if took_ms <= _SOON_MS or took_ms == gap_ms < self.policy.silence_ms:
                self.ruined.add(name)

    def _debounce(self, reading: Reading, gap_ms: int | None) -> None:
        name, hold_ms = reading.sensor.id, self.policy.hold_ms
        if badness(reading) and name in self.steady_ms and reading.time_ms - self.steady_ms[name] <= hold_ms:
            self.chattering.add(name)
        if not badness(reading) and gap_ms is not None and any(r.calm_ms is None for r in self._of(name)):
            wait_ms = hold_ms if name in self.chattering else min(hold_ms, _SOON_MS)
            self.steady_ms[name] = reading.time_ms + wait_ms * self.policy.steady

    # Health.

    def _fail(self, name: str, health: str) -> None:
        since_ms = self.well_since_ms.pop(name, None)
        lately_ms = self.policy.hold_ms + (self.sensors[name].heartbeat_ms or self.policy.silence_ms)
        if since_ms is not None and self.now_ms - since_ms <= lately_ms:
            self.flickering.add(name)
        self.failed[name] = health

    def _recover(self, name: str, time_ms: int) -> None:
        if self.failed[name] != "unheard":
            self.well_since_ms.setdefault(name, time_ms)
        if name not in self.flickering or time_ms - self.well_since_ms[name] >= self.policy.hold_ms:
            del self.failed[name]
            self.flickering.discard(name)

    def _restart_hold(self, name: str) -> None:
        for raised in () if name in self.isolated else self._of(name):
            raised.calm_ms = None

    def _let_time_pass(self) -> None:
        for name, sensor in self.sensors.items():
            is_contact = sensor.quantity in CONTACTS
            limit_ms = sensor.heartbeat_ms or (None if is_contact else self.policy.silence_ms)
            if limit_ms and name in self.heard_ms and self.now_ms - self.heard_ms[name] >= limit_ms:
                del self.heard_ms[name]  # It falls silent once.
                self._fail(name, "silent")
                self._restart_hold(name)
            if is_contact and name in self.flickering and name in self.well_since_ms:
                self._recover(name, self.now_ms)
            for raised in self._of(name) if self.steady_ms.get(name, self.now_ms + 1) <= self.now_ms else ():
                if raised.calm_ms == 0:
                    raised.calm_ms = self.policy.hold_ms
                    self.chattering.discard(name)

    # Operators.

    def _act(self, kind: str, target: str) -> None:
        if kind == "isolate":
            self._restart_hold(target)
            self.isolated.add(target)
        elif kind == "restore":
            self._restore(target)
        elif kind == "close":
            self.closed.add(self.site.place(target))
        elif kind == "reset":
            self._reset(target and self.site.place(target))
        elif kind == "reopen":
            here = {key: r for key, r in self.raised.items() if key[0] == self.site.place(target)}
            shows = any(r.hazard and r.above for key, r in here.items() if key[2] not in self.isolated)
            require(not shows, f"{target!r} was reopened while a sensor showed a hazard")
            self.closed.discard(self.site.place(target))
            overruled = [
                k for k, r in here.items() if k[2] in self.isolated or (k[2] in self.ruined and not r.above)
            ]
            self._serve_hold(overruled)

    def _restore(self, name: str) -> None:
        self.isolated.remove(name)
        for raised in self._of(name):
            raised.above, raised.calm_ms = True, None
        if not self._of(name):
            self.ruined.discard(name)
        detected, latest = self.detecting.pop(name, None), self.latest.get(name)
        if last_word := latest if latest and believed(latest) else detected:
            self._believe(last_word, 0 if last_word.sensor.quantity in CONTACTS else None)

    def _reset(self, place: str) -> None:
        alarms = {name for name, sensor in self.sensors.items() if sensor.quantity in ALARMS} - self.isolated
        here = {key[2]: r for key, r in self.raised.items() if key[2] in alarms and place in ("", key[0])}
        require(not place or not any(r.above for r in here.values()), f"{place!r} was reset while in alarm")
        self._serve_hold([key for key in self.raised if key[2] in here and not here[key[2]].above])

    def _serve_hold(self, keys: list[Key]) -> None:
        for key in keys:
            self.raised[key] = _Raised(self.raised[key].hazard, False, self.policy.hold_ms)

    def _settle(self) -> None:
        calm = {
            key
            for key, r in self.raised.items()
            if r.calm_ms is not None and r.calm_ms >= self.policy.hold_ms
        }
        held = {key[:2] for key, r in self.raised.items() if r.above or (r.hazard and key not in calm)}
        for key in calm:
            if not self.raised[key].hazard or key[:2] in self.hazards - held:
                del self.raised[key]
        self.hazards = {key[:2] for key, raised in self.raised.items() if raised.hazard}
        self.dense_ms = {name: time_ms for name, time_ms in self.dense_ms.items() if self._of(name)}
