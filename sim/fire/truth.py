"""What is really burning, whatever the sensors make of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from typing import Final, Literal

import numpy as np
from numpy.typing import NDArray

import safecore
from safecore import MICRO, Observation, Policy, Reading, Sensor, State
from safecore.hazards.sensing import on_and_off, value_at
from safecore.model.outcome import ConditionKind
from safecore.model.quantities import QUANTITIES, Quantity
from sim.layout import Layout

ScriptedKind = Literal["fire", "smoke", "blocked"]
_CONTACTS: Final[dict[ScriptedKind, Quantity]] = {
    "fire": "fire_alarm",
    "smoke": "smoke_alarm",
    "blocked": "blocked",
}


@dataclass(frozen=True, slots=True, eq=False)
class Fire:
    """Logged readings in order of time, and modelled sensors with a row of `values` for each second.

    Modelled values never fall, and the last row holds for ever.
    """

    logged: tuple[Reading, ...] = ()
    modelled: tuple[Sensor, ...] = ()
    values: NDArray[np.int32] = field(default_factory=lambda: np.zeros((1, 0), np.int32))

    def row(self, time_ms: int) -> NDArray[np.int32]:
        row: NDArray[np.int32] = self.values[min(max(time_ms // 1000, 0), len(self.values) - 1)]
        return row

    def with_log(self, readings: Iterable[Reading]) -> "Fire":
        return replace(self, logged=tuple(sorted((*self.logged, *readings), key=lambda r: r.time_ms)))


NO_FIRE: Final = Fire()


def scripted(*hazards: tuple[float, str, ScriptedKind]) -> Fire:
    """Hazards that begin at stated times and stay, each as (seconds, space or link, kind)."""
    return NO_FIRE.with_log(
        Reading(
            round(time_s * 1000), Sensor(f"{place}:scripted {kind}", _CONTACTS[kind], (place,)), MICRO, "1"
        )
        for time_s, place, kind in hazards
    )


@dataclass(frozen=True, slots=True)
class Span:
    """A place was a hazard from `start_s` until `end_s`, which may be infinite."""

    place: str
    kind: ConditionKind
    start_s: float
    end_s: float = np.inf


def hazard_spans(fire: Fire, layout: Layout, policy: Policy) -> tuple[Span, ...]:
    """When each place is a hazard: the core's own judgement, on perfect sensors with no delay."""
    judge = Policy(
        thresholds=policy.thresholds,
        place_thresholds=policy.place_thresholds,
        hold_ms=policy.hold_ms,
        silence_ms=policy.silence_ms,
        coordination="none",
    )
    return _spans(fire, layout, judge) if fire.logged or fire.modelled else ()


@lru_cache(maxsize=32)
def _spans(fire: Fire, layout: Layout, policy: Policy) -> tuple[Span, ...]:
    state = safecore.start(layout.site, policy)
    readings = sorted((*fire.logged, *_first_trips(fire, state)), key=lambda reading: reading.time_ms)
    ended: list[Span] = []
    lasting: dict[tuple[str, ConditionKind], Span] = {}
    for time_ms, batch in groupby(readings, lambda r: safecore.cycle_at(max(r.time_ms, 0), policy)):
        state, outcome = safecore.step(state, Observation(time_ms, tuple(batch)))
        for change in outcome.changes:
            key = (change.place, change.kind)
            if change.is_hazard and change.active:
                start_ms = min((evidence.reading.time_ms for evidence in change.evidence), default=time_ms)
                lasting[key] = Span(*key, max(start_ms, 0) / 1000)
            elif change.is_hazard:
                ended.append(replace(lasting.pop(key), end_s=time_ms / 1000))
    return tuple(sorted((*ended, *lasting.values()), key=lambda span: (span.start_s, span.place, span.kind)))


def _first_trips(fire: Fire, state: State) -> Iterator[Reading]:
    """For each modelled sensor, its first reading that is smoke and its first that is fire."""
    for sensor, values in zip(fire.modelled, fire.values.T, strict=True):
        place = state.site.place(sensor.places[0])
        limits = state.thresholds.get(place, state.policy.thresholds)
        for kind, _ in QUANTITIES[sensor.quantity].weights:
            trips_at = value_at(sensor.quantity, kind, on_and_off(limits, kind)[0]) or 0
            second = int(np.searchsorted(values, trips_at))
            if second < len(values):
                yield Reading(second * 1000, sensor, int(values[second]))
