"""The ledger of holds. It takes the same input as the fusion, and refuses any opening that comes too soon."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final

from safecore.hazards.coverage import Coverage
from safecore.hazards.sensing import ALARMS, CONTACTS, in_order, level_of
from safecore.model.errors import GateError
from safecore.model.graph import Site
from safecore.model.observation import Observation, Reading
from safecore.model.outcome import Conditions
from safecore.model.quantities import UNREACHED, SensedKind
from safecore.proved.hold import Hold, review, take_action, take_fault, take_level

Key = tuple[str, str, SensedKind]  # A sensor, a place and a kind of hazard.
BLANK: Final = Hold(False, False, False, -UNREACHED, -UNREACHED, -UNREACHED, False)


@dataclass(frozen=True, slots=True)
class Ledger:
    coverages: Mapping[str, Coverage] = field(default_factory=dict)  # By sensor.
    holds: Mapping[Key, Hold] = field(default_factory=dict)
    isolated: frozenset[str] = frozenset()
    closed: frozenset[str] = frozenset()  # By an operator.
    # When each contact last read 0. It will not say so again, and an older alarm may yet come late.
    calm_ms: Mapping[str, int] = field(default_factory=dict)


def enter(
    before: Ledger, coverages: Mapping[str, Coverage], loud: set[str], observation: Observation, site: Site
) -> Ledger:
    """The ledger with a cycle's input. Quiet readings matter only to a sensor that has a hold."""
    heeded = loud.union(sensor for sensor, _, _ in before.holds)
    readings = [reading for reading in observation.readings if reading.sensor.id in heeded] if heeded else []
    holds, isolated, closed = dict(before.holds), before.isolated, before.closed
    for event in in_order((*readings, *observation.actions)):
        if isinstance(event, Reading):
            name = event.sensor.id
            _take_reading(
                holds, coverages[name], event, name in isolated, before.calm_ms.get(name, -UNREACHED)
            )
            continue
        _, place = site.places.get(event.target, (0, event.target))
        if event.kind == "isolate" and event.target in coverages:
            isolated |= {event.target}
        elif event.kind == "restore":
            isolated -= {event.target}
        elif event.kind == "close" and place in site.places:
            closed |= {place}
        elif event.kind == "reopen":
            closed -= {place}
            holds |= {key: take_action(holds[key], key[0] in isolated) for key in holds if key[1] == place}
        elif event.kind == "reset":  # With no place it is of the whole panel.
            there = {name for name, covered, _ in holds if place in (covered, "")}
            alarms = {name for name in there if coverages[name].sensor.quantity in ALARMS}
            holds |= {key: take_action(holds[key], False) for key in holds if key[0] in alarms}
    return Ledger(coverages, holds, isolated, closed, _note_calm(before.calm_ms, observation.readings))


def _take_reading(
    holds: dict[Key, Hold], coverage: Coverage, reading: Reading, isolated: bool, calm_ms: int
) -> None:
    level = level_of(reading)
    for (place, kind), limits in coverage.limits.items():
        key = reading.sensor.id, place, kind
        hold = holds.get(key) or take_level(BLANK, limits, 0, calm_ms, False, isolated)
        if level is None:
            holds[key] = take_fault(hold, reading.time_ms, reading.late)
        else:
            holds[key] = take_level(hold, limits, level, reading.time_ms, reading.late, isolated)


def _note_calm(before: Mapping[str, int], readings: tuple[Reading, ...]) -> Mapping[str, int]:
    calm_ms = dict(before)
    for word in [r for r in readings if r.value == 0 and r.sensor.quantity in CONTACTS and not r.late]:
        calm_ms[word.sensor.id] = max(word.time_ms, calm_ms.get(word.sensor.id, word.time_ms))
    return calm_ms


def confirm(ledger: Ledger, conditions: Conditions, hold_ms: int) -> Ledger:
    """The ledger after a cycle that ends in these conditions. It raises if they open anything too soon."""
    if not ledger.closed <= conditions.closed:
        raise GateError(f"{min(ledger.closed - conditions.closed)!r} was closed by an operator")
    holds = {}
    for (name, place, kind), hold in ledger.holds.items():
        reviewed = review(hold, place in conditions.of(kind), 0 if kind == "blocked" else hold_ms)
        if reviewed is None:
            raise GateError(f"{name!r} still holds {place!r} closed")
        if reviewed.raised:
            holds[name, place, kind] = reviewed
    return Ledger(ledger.coverages, holds, ledger.isolated, ledger.closed, ledger.calm_ms)
