"""Which open places are threatened, and how soon. It only ever chooses among safe routes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Final

from safecore.guidance.briefing import Briefing
from safecore.guidance.signals import Signal, Watch, follow_sensors, signals_at
from safecore.guidance.spread import Spread
from safecore.hazards.sensing import CONTACTS
from safecore.model.observation import MILLI
from safecore.model.outcome import Change, Threat
from safecore.model.parameters import (
    CLOSING_MARGIN_MS,
    FIRST_SIGN_LEAVES_MS,
    FOUND_LATE_LEVEL,
    LATENESS_WEIGHT,
    LEAST_NOTICE_MS,
    TIME_TO_START_MS,
)
from safecore.routing.outlook import Outlook

_LEAST_REVISION_MS: Final = 5_000


@dataclass(frozen=True, slots=True)
class Forecast:
    threats: Mapping[str, Threat] = field(default_factory=dict)  # By place.
    hazard_ms: Mapping[str, int] = field(default_factory=dict)  # Since when each place has had fire or smoke.
    watches: Mapping[str, Watch] = field(default_factory=dict)  # By sensor.
    next_ms: int | None = None  # When a threat must be put off or withdrawn, or falls due.
    begun: frozenset[str] = frozenset()  # Threatened by their own sensors, or unwatched and overdue.
    is_found_late: bool = False
    insistent: frozenset[str] = frozenset()  # Threatened places with a sensor in pre-alarm, or that detects.
    failed_before: frozenset[str] = frozenset()  # Unknown places that were so before any sign of fire.

    def outlook(self, time_ms: int) -> Outlook:
        left_ms = {place: (threat.lost_ms or 0) - time_ms for place, threat in self.threats.items()}
        for place in self.insistent:  # However old the sign, the hazard may be next.
            left_ms[place] = min(left_ms[place], FIRST_SIGN_LEAVES_MS)
        start_ms = min(self.hazard_ms.values(), default=time_ms) + TIME_TO_START_MS - time_ms
        margin_ms = max(start_ms, 0 if self.is_found_late else CLOSING_MARGIN_MS)
        weight = LATENESS_WEIGHT["found_late" if self.is_found_late else "found_early"]
        return Outlook(left_ms, self.begun, margin_ms, weight, failed_before=self.failed_before)

    def lost_ms(self, place: str) -> int | None:
        """When a place became a hazard, or is expected to."""
        return self.threats[place].lost_ms if place in self.threats else self.hazard_ms.get(place)


def update_forecast(before: Forecast, briefing: Briefing, afresh: bool) -> tuple[Forecast, list[Threat]]:
    """The forecast now, and the threats that began, were revised or were withdrawn."""
    now, conditions = briefing.time_ms, briefing.conditions
    watches = follow_sensors(before.watches, briefing) if briefing.policy.foresight else before.watches
    is_due = afresh or briefing.changes or (before.next_ms is not None and before.next_ms <= now)
    if not is_due and (
        watches is before.watches or signals_at(watches, now) == signals_at(before.watches, now)
    ):
        return before if watches is before.watches else replace(before, watches=watches), []
    hazard_ms = {place: before.hazard_ms.get(place, now) for place in conditions.fire | conditions.smoke}
    is_found_late = before.is_found_late if before.hazard_ms else _is_found_late(briefing.changes)
    signals = signals_at(watches, now)
    threats: dict[str, Threat] = {}
    timers = [signal.ends_ms for signal in signals.values() if signal.ends_ms is not None]
    if briefing.policy.foresight and (hazard_ms or signals):
        spread = Spread(briefing.site, conditions, now, is_found_late)
        for place, threat in sorted(spread.threats(hazard_ms, _sensed(signals, briefing)).items()):
            old = before.threats.get(place)
            threats[place] = old if old and _still_serves(old, threat, now) else threat
            lost_ms = threats[place].lost_ms or 0
            due_ms = lost_ms if place in spread.certain else lost_ms - LEAST_NOTICE_MS + 1
            timers += [due_ms] if due_ms > now else []
    news = [threat for place, threat in threats.items() if threat is not before.threats.get(place)]
    news += [
        Threat(place, None, old.rule) for place, old in sorted(before.threats.items()) if place not in threats
    ]
    overdue = {place for place, threat in threats.items() if (threat.lost_ms or 0) <= now}
    lasting = [name for name in signals if (signal := watches[name].signal) and signal.ends_ms is None]
    forecast = Forecast(
        threats,
        hazard_ms,
        watches,
        next_ms=min(timers, default=None),
        begun=_covered(signals, threats, briefing) | overdue,
        is_found_late=is_found_late,
        insistent=_covered(lasting, threats, briefing),
        failed_before=conditions.unknown & before.failed_before
        if hazard_ms or signals
        else conditions.unknown,
    )
    return forecast, news


def _covered(sensors: Iterable[str], threats: Mapping[str, Threat], briefing: Briefing) -> frozenset[str]:
    return frozenset(place for name in sensors for place in briefing.fusion.covers[name] if place in threats)


def _is_found_late(changes: Iterable[Change]) -> bool:
    """Whether a fire is already far past the threshold when it is first sensed."""
    return any(
        evidence.risk * MILLI >= evidence.threshold * FOUND_LATE_LEVEL
        for change in changes
        if change.active and change.kind in ("fire", "smoke")
        for evidence in change.evidence
        if evidence.reading.sensor.quantity not in CONTACTS
    )


def _sensed(signals: Mapping[str, Signal], briefing: Briefing) -> Iterator[Threat]:
    for name, signal in sorted(signals.items()):
        for place in briefing.fusion.covers[name]:
            yield Threat(place, signal.expected_ms, signal.rule, signal.evidence)


def _still_serves(old: Threat, new: Threat, now: int) -> bool:
    """A small revision is not worth announcing."""
    if (old.rule, old.source) != (new.rule, new.source) or old.lost_ms is None or new.lost_ms is None:
        return False
    left_ms = old.lost_ms - now
    is_close = abs(new.lost_ms - old.lost_ms) <= max(left_ms // 4, _LEAST_REVISION_MS)
    return old.lost_ms == new.lost_ms or (left_ms >= LEAST_NOTICE_MS and is_close)
