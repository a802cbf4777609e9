"""States that release 0.1.0 saved: the fields of their records, and what must be added to go on from one."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any, Final

from safecore.cycle import State
from safecore.guidance.guide import Memory
from safecore.hazards.coverage import coverage_of
from safecore.hazards.fuse import with_sensors
from safecore.hazards.fusion import Fusion, Setting
from safecore.hazards.ledger import BLANK, Ledger, confirm
from safecore.hazards.sensing import CONTACTS, level_of
from safecore.model.outcome import Advice
from safecore.proved.hold import take_level
from safecore.proved.latch import HAZARD

FIELDS: Final = MappingProxyType(
    {
        "State": "time_ms standby fusion zones positions rescues last_id left_ms",
        "Conditions": "fire smoke blocked closed warning unknown reopened monitored",
        "Crowd": "tracked counted observed projected tick",
        "CutOff": "spaces in_the_way access_point hazards_between",
        "Decision": "id time_ms plan reason standby changed",
        "Fusion": "conditions sensors covers sensors_at latest heard_ms failed isolated headcounts latches "
        "unsettled next_ms recovered_ms flickering",
        "Latch": "level above calm_ms",
        "Occupant": "id step_free mobility tracked",
        "Plan": "occupant position released graph ranked cut_off warning unknown unmonitored reopened fault",
        "Position": "occupant space time_ms",
        "Reading": "time_ms sensor value raw late",
        "RescueNotice": "occupant decision_id position position_age_ms duration_ms refuge access_point "
        "hazards_between standby",
        "Rescues": "since_ms notified due_ms",
        "Route": "position arcs start",
        "Score": "risk divisor cost",
        "Sensor": "id quantity places unit",
        "Zone": "world crowd values planned sign_arcs spaces standing diverted peak",
    }
)


def upgrade(
    state: State, saved: Mapping[str, Any], fusion: Mapping[str, Any], *zones: Mapping[str, Any]
) -> State:
    """`saved`, `fusion` and `zones` hold the fields as they were saved."""
    site, policy, now = state.site, state.policy, state.time_ms or 0
    coverages = {
        name: coverage_of(sensor, site, policy, state.thresholds)
        for name, sensor in state.fusion.sensors.items()
    }
    setting = Setting(site, policy, state.thresholds, coverages, now)
    ledger = _ledger(state.fusion, setting)
    unblocked = (
        name for (_, kind), held in state.fusion.latches.items() if kind == "blocked" for name in held
    )
    upgraded = replace(
        with_sensors(replace(state.fusion, sensors_at={}), state.fusion.sensors.values(), setting),
        silent_at_ms={name: heard_ms + policy.silence_ms for name, heard_ms in fusion["heard_ms"].items()},
        ruined=frozenset(
            key[0]
            for key, hold in ledger.holds.items()
            if hold.manual and coverages[key[0]].sensor.quantity not in CONTACTS
        ),
        steady_ms=dict.fromkeys(unblocked, now),
    )
    return replace(
        state,
        next_ms=now,
        ledger=ledger,
        fusion=upgraded,
        advice=tuple(Advice(zone["standing"], zone["sign_arcs"]) for zone in zones),
        guidance=Memory(zones=saved["zones"], rescues=saved["rescues"]),
    )


def _ledger(fusion: Fusion, setting: Setting) -> Ledger:
    """A hold for each latch that is a hazard, as if the sensor had tripped just before it grew calm."""
    holds = {}
    for name, coverage in setting.coverages.items():
        latest = fusion.latest.get(name)
        for channel, limits in coverage.limits.items():
            hold, latch = BLANK, fusion.latches.get(channel, {}).get(name)
            if latch and latch.level >= HAZARD:
                last_ms = latest.time_ms if latest else -1
                calm_from_ms = last_ms - max(latch.calm_ms, 0)
                hold = take_level(hold, limits, limits.on + 1, calm_from_ms - 1, False, False)
                for time_ms in () if latch.above else (calm_from_ms, last_ms):
                    hold = take_level(hold, limits, limits.off, time_ms, False, False)
            if latest and (level := level_of(latest)) is not None:
                hold = take_level(hold, limits, level, latest.time_ms, False, not hold.raised)
            holds[name, *channel] = replace(
                hold, lifted=bool(latch and latch.calm_ms >= setting.policy.hold_ms)
            )
    calm_ms = {
        name: r.time_ms for name, r in fusion.latest.items() if r.value == 0 and r.sensor.quantity in CONTACTS
    }
    ledger = Ledger(setting.coverages, holds, fusion.isolated, fusion.conditions.closed, calm_ms)
    return confirm(ledger, fusion.conditions, setting.policy.hold_ms)
