"""Readings and actions to conditions, written plainly: every place is looked at in every cycle."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from typing import Final

from safecore import Action, ActionResult, Conditions, Observation, Policy, Reading, Sensor, Site
from safecore.model.quantities import QUANTITIES
from specs.model.counterexample import require

# The risk of each hazard for one unit of each quantity.
_PER_UNIT: Final = {
    "temperature": {"fire": Fraction("0.95") / 400, "smoke": Fraction("0.30") / 400},
    "smoke": {"fire": Fraction("0.10"), "smoke": Fraction("0.85")},
    "co2": {"fire": Fraction("0.02") / 3_000, "smoke": Fraction("0.04") / 3_000},
}
_CONTACTS: Final = {"fire_alarm": "fire", "smoke_alarm": "smoke", "blocked": "blocked"}


@dataclass
class _Raised:
    """What one sensor has shown of one hazard in one place."""

    hazard: bool = False  # If not, a warning.
    above: bool = True
    calm_ms: int | None = None


class SensorModel:
    def __init__(self, site: Site, policy: Policy) -> None:
        self.site, self.policy = site, policy
        self.sensors: dict[str, Sensor] = {}
        self.latest: dict[str, Reading] = {}
        self.heard_ms: dict[str, int] = {}
        self.failed: dict[str, str] = {}
        self.now_ms = 0
        self.well_since_ms: dict[str, int] = {}
        self.flickering: set[str] = set()  # These failed again soon after they recovered.
        self.isolated: set[str] = set()
        self.closed: set[str] = set()
        self.raised: dict[tuple[str, str, str], _Raised] = {}  # By place, kind and sensor.
        self.hazards: set[tuple[str, str]] = set()

    def health(self) -> dict[str, str]:
        return {s: "isolated" if s in self.isolated else self.failed.get(s, "ok") for s in self.sensors}

    def trips(self, reading: Reading) -> bool:
        return any(hazard and key[:2] not in self.hazards for key, hazard, _ in self._shown(reading))

    def cycle(self, observation: Observation, actions: tuple[ActionResult, ...]) -> None:
        """Take a cycle's input. Of the actions, the core says which it accepted, and that is checked."""
        for sensor in (*observation.sensors, *(reading.sensor for reading in observation.readings)):
            if sensor.id not in self.sensors:
                self.sensors[sensor.id], self.heard_ms[sensor.id] = sensor, observation.time_ms
        self.now_ms = observation.time_ms
        # Of one sensor's readings at one instant the worst counts, and the others can only raise.
        readings = sorted(observation.readings, key=lambda r: (r.late, _believed(r), -(r.value or 0)))
        events: list[Reading | Action] = [*readings, *(r.action for r in actions if r.refusal is None)]
        for event in sorted(events, key=lambda event: event.time_ms):
            if isinstance(event, Reading):
                self._read(event)
            else:
                self._act(event.kind, event.target)
        for name, heard_ms in list(self.heard_ms.items()):
            if (
                self.sensors[name].quantity not in _CONTACTS
                and self.now_ms - heard_ms >= self.policy.silence_ms
            ):
                del self.heard_ms[name]  # It falls silent once.
                self._fail(name, "silent")
        self._settle()

    def conditions(self) -> Conditions:
        def having(kind: str) -> frozenset[str]:
            return frozenset(place for place, other in self.hazards if other == kind)

        watching: dict[str, list[Sensor]] = {}
        for sensor in self.sensors.values():
            for place in self._places(sensor) if sensor.quantity not in ("blocked", "headcount") else ():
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

    def _places(self, sensor: Sensor) -> set[str]:
        return set(map(self.site.place, sensor.places))

    def _shown(self, reading: Reading) -> list[tuple[tuple[str, str, str], bool, bool]]:
        """For each place and kind, whether the reading is at the on threshold, and at the off."""
        sensor, value = reading.sensor, reading.value or 0
        if not _believed(reading) or sensor.id in self.isolated:
            return []
        shown = []
        for place in self._places(sensor):
            if sensor.quantity in _CONTACTS:
                shown.append(((place, _CONTACTS[sensor.quantity], sensor.id), value > 0, value > 0))
            own = {self.site.place(name): limits for name, limits in self.policy.place_thresholds}
            limits = own.get(place, self.policy.thresholds)
            for kind, per_unit in _PER_UNIT.get(sensor.quantity, {}).items():
                on, off = (getattr(limits, f"{kind}_{edge}") for edge in ("on", "off"))
                risk = ceil(value * per_unit)
                shown.append(((place, kind, sensor.id), risk >= on, risk >= off))
        return shown

    def _read(self, reading: Reading) -> None:
        name, before = reading.sensor.id, self.latest.get(reading.sensor.id)
        is_contact = reading.sensor.quantity in _CONTACTS
        if reading.late or (before and reading.time_ms <= before.time_ms):
            self._latch(reading, None)
            # A contact stays as the newest word on it says, unless that word is a late "all clear".
            if is_contact and before and reading.time_ms < before.time_ms:
                self._latch(before, 0)
            elif is_contact and (reading.value or 0) > 0:
                self.latest[name] = reading
            return
        gap_ms = reading.time_ms - before.time_ms if before else 0
        self.latest[name], self.heard_ms[name] = reading, reading.time_ms
        if not _believed(reading):
            self._fail(name, "faulty")
        elif name in self.failed:
            well_ms = reading.time_ms - self.well_since_ms.setdefault(name, reading.time_ms)
            if is_contact or name not in self.flickering or well_ms >= self.policy.hold_ms:
                del self.failed[name]
                self.flickering.discard(name)
        if gap_ms >= self.policy.silence_ms and not is_contact:
            self._restart_hold(name)
        self._latch(reading, gap_ms)

    def _fail(self, sensor: str, health: str) -> None:
        since_ms = self.well_since_ms.pop(sensor, None)
        if since_ms is not None and self.now_ms - since_ms <= self.policy.hold_ms + self.policy.silence_ms:
            self.flickering.add(sensor)
        self.failed[sensor] = health
        self._restart_hold(sensor)

    def _latch(self, reading: Reading, gap_ms: int | None) -> None:
        for key, hazard, above in self._shown(reading):
            raised = self.raised.get(key)
            if above:
                self.raised[key] = _Raised(hazard or bool(raised and raised.hazard))
            elif raised and gap_ms is not None:
                gathered_ms = 0 if reading.sensor.quantity.endswith("alarm") else gap_ms
                raised.above = False
                raised.calm_ms = 0 if raised.calm_ms is None else raised.calm_ms + gathered_ms

    def _restart_hold(self, sensor: str) -> None:
        for key, raised in self.raised.items():
            if key[2] == sensor and sensor not in self.isolated:
                raised.calm_ms = None

    def _act(self, kind: str, target: str) -> None:
        if kind in ("isolate", "restore"):
            self.isolated.discard(target)
            self._restart_hold(target)
            if kind == "isolate":
                self.isolated.add(target)
            if target in self.latest:
                counts = self.sensors[target].quantity in _CONTACTS and target not in self.failed
                self._latch(self.latest[target], 0 if counts else None)
        elif kind == "close":
            self.closed.add(self.site.place(target))
        elif kind == "reset":
            alarms = {name for name, sensor in self.sensors.items() if sensor.quantity.endswith("alarm")}
            here = {key: r for key, r in self.raised.items() if key[0] == self.site.place(target)}
            reset = (alarms - self.isolated) & {key[2] for key in here}
            still_on = any(raised.above for key, raised in here.items() if key[2] in reset)
            require(not still_on, f"the alarm in {target!r} was reset while it was still on")
            self._serve_hold([key for key in self.raised if key[2] in reset])
        elif kind == "reopen":
            here = {key: r for key, r in self.raised.items() if key[0] == self.site.place(target)}
            shows = any(r.hazard and r.above for key, r in here.items() if key[2] not in self.isolated)
            require(not shows, f"{target!r} was reopened while a sensor showed a hazard")
            self.closed.discard(self.site.place(target))
            self._serve_hold([key for key in here if key[2] in self.isolated])

    def _serve_hold(self, keys: list[tuple[str, str, str]]) -> None:
        for key in keys:
            self.raised[key] = _Raised(self.raised[key].hazard, False, self.policy.hold_ms)

    def _settle(self) -> None:
        calm = {
            key
            for key, raised in self.raised.items()
            if raised.calm_ms is not None and (key[1] == "blocked" or raised.calm_ms >= self.policy.hold_ms)
        }
        held = {key[:2] for key, r in self.raised.items() if r.above or (r.hazard and key not in calm)}
        for key in calm:
            if not self.raised[key].hazard or key[:2] in self.hazards - held:
                del self.raised[key]
        self.hazards = {key[:2] for key, raised in self.raised.items() if raised.hazard}


def _believed(reading: Reading) -> bool:
    return reading.value is not None and reading.value >= QUANTITIES[reading.sensor.quantity].lowest
