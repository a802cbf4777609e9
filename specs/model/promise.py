"""The promise, read straight off the history: the hazards that nothing has yet allowed to end."""

from dataclasses import dataclass
from typing import get_args

from safecore import Action, Conditions, Observation, Policy, Reading, Sensor, Site
from safecore.model.observation import ActionKind
from safecore.model.outcome import HAZARD_KINDS
from specs.model.meaning import ALARMS, Key, Meanings, believed, is_burning
from specs.model.sensors import in_turn


@dataclass
class _Claim:
    """One sensor's, from the reading that raised it."""

    high_ms: int  # Its newest reading at or above the off threshold.
    needs_operator: bool = False
    lifted: bool = False
    calm_before_fault: int = 0  # So many of its calm readings came before its last fault.


class Promise:
    def __init__(self, site: Site, policy: Policy) -> None:
        self._site, self._policy, self._meanings = site, policy, Meanings(site, policy)
        self._sensors: dict[str, Sensor] = {}
        self._isolated: set[str] = set()
        self._closed: set[str] = set()
        self._claims: dict[Key, _Claim] = {}
        self._calm_ms: dict[Key, list[int]] = {}

    def cycle(self, observation: Observation, after: Conditions) -> set[tuple[str, str]]:
        """The places that must be closed after this cycle, each with its kind of hazard."""
        self._sensors |= {s.id: s for s in (*observation.sensors, *(r.sensor for r in observation.readings))}
        actions = sorted(observation.actions, key=lambda action: get_args(ActionKind).index(action.kind))
        for event in in_turn(observation.readings, actions):
            if isinstance(event, Reading):
                self._read(event)
            else:
                self._act(event)
        standing = {key[:2] for key in self._claims if self._stands(key)}
        hazards = {(place, kind) for kind in HAZARD_KINDS for place in after.of(kind)}
        self._claims = {key: claim for key, claim in self._claims.items() if key[:2] in hazards}
        return standing | {(place, "closed") for place in self._closed}

    def _read(self, reading: Reading) -> None:
        name, time_ms = reading.sensor.id, reading.time_ms
        for key, claim in self._claims.items() if not (believed(reading) or reading.late) else ():
            if key[2] == name and all(calm_ms < time_ms for calm_ms in self._calm_ms.get(key, ())):
                claim.calm_before_fault = len(self._calm_ms.get(key, ()))
        for shown in self._meanings.shown(reading):
            if shown.hazard and name not in self._isolated:
                claim = self._claims.setdefault(shown.key, _Claim(time_ms))
                claim.needs_operator |= reading.sensor.quantity in ALARMS or is_burning(reading)
                claim.lifted = False
            if shown.above and shown.key in self._claims:
                self._claims[shown.key].high_ms = max(self._claims[shown.key].high_ms, time_ms)
            elif not shown.above and not reading.late:
                self._calm_ms.setdefault(shown.key, []).append(time_ms)

    def _act(self, action: Action) -> None:
        place = self._site.places.get(action.target, (0, action.target))[1]
        if action.kind == "isolate" and action.target in self._sensors:
            self._isolated.add(action.target)
        elif action.kind == "restore":
            self._isolated.discard(action.target)
        elif action.kind == "close" and action.target in self._site.places:
            self._closed.add(place)
        elif action.kind == "reopen":
            self._closed.discard(place)
        for key, claim in self._claims.items():
            sensor, is_calm = self._sensors[key[2]], bool(self._calm_since_high(key, 0))
            if action.kind == "reopen" and key[0] == place:
                claim.lifted |= is_calm or sensor.id in self._isolated
            elif action.kind == "reset" and sensor.quantity in ALARMS:
                claim.lifted |= is_calm and (not place or place in self._meanings.places(sensor))

    def _calm_since_high(self, key: Key, first: int) -> list[int]:
        return [ms for ms in self._calm_ms.get(key, [])[first:] if ms > self._claims[key].high_ms]

    def _stands(self, key: Key) -> bool:
        claim = self._claims[key]
        calm_ms = self._calm_since_high(key, claim.calm_before_fault)
        cleared = calm_ms and (key[1] == "blocked" or max(calm_ms) - min(calm_ms) >= self._policy.hold_ms)
        return not claim.lifted and (claim.needs_operator or not cleared)
