"""The ledger of holds. It takes the same input as the fusion, and refuses any opening that comes too soon."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final

from safecore.hazards.coverage import Coverage
from safecore.hazards.sensing import ALARMS, CONTACTS, in_order, level_of
from safecore.model.errors import GateError
from safecore.model.graph import Site
from safecore.model.observation import Action, Observation
from safecore.model.outcome import Conditions
from safecore.model.quantities import UNREACHED, SensedKind
from safecore.proved.hold import Hold, review, take_action, take_fault, take_level

BLANK: Final = Hold(False, False, False, -UNREACHED, -UNREACHED, -UNREACHED, False)


@dataclass(frozen=True, slots=True)
class Ledger:
    coverages: Mapping[str, Coverage] = field(default_factory=dict)  # By sensor.
    holds: Mapping[tuple[str, str, SensedKind], Hold] = field(default_factory=dict)  # By sensor and channel.
    isolated: frozenset[str] = frozenset()
    closed: frozenset[str] = frozenset()  # By an operator.


def enter(
    before: Ledger, coverages: Mapping[str, Coverage], loud: set[str], observation: Observation, site: Site
) -> Ledger:
    """The ledger with a cycle's input. Quiet readings matter only to a sensor that has a hold."""
    heeded = loud.union(sensor for sensor, _, _ in before.holds)
    readings = [reading for reading in observation.readings if reading.sensor.id in heeded] if heeded else []
    holds, isolated, closed = dict(before.holds), before.isolated, before.closed
    for event in in_order((*readings, *observation.actions)):
        if not isinstance(event, Action):
            name, level = event.sensor.id, level_of(event)
            for channel, limits in coverages[name].limits.items():
                hold = holds.get((name, *channel), BLANK)
                if level is None:
                    holds[name, *channel] = take_fault(hold, event.time_ms, event.late)
                else:
                    holds[name, *channel] = take_level(
                        hold, limits, level, event.time_ms, event.late, name in isolated
                    )
        elif event.kind in ("isolate", "restore") and event.target in coverages:
            isolated = isolated | {event.target} if event.kind == "isolate" else isolated - {event.target}
        elif event.kind in ("close", "reopen") and event.target in site.places:
            place = site.place(event.target)
            closed = closed | {place} if event.kind == "close" else closed - {place}
            for key in [key for key in holds if event.kind == "reopen" and key[1] == place]:
                holds[key] = take_action(holds[key], key[0] in isolated)
        elif event.kind == "reset":
            place = site.places.get(event.target, (0, event.target))[1]
            reset = {
                name
                for name, at, _ in holds
                if place in (at, "") and coverages[name].sensor.quantity in ALARMS
            }
            holds.update({key: take_action(hold, False) for key, hold in holds.items() if key[0] in reset})
    return Ledger(coverages, holds, isolated, closed)


def confirm(ledger: Ledger, conditions: Conditions, hold_ms: int) -> Ledger:
    """The ledger after a cycle that ends in these conditions. It raises if they open anything too soon."""
    if not ledger.closed <= conditions.closed:
        raise GateError(f"{min(ledger.closed - conditions.closed)!r} was closed by an operator")
    holds = {}
    for (name, place, kind), hold in ledger.holds.items():
        reviewed = review(hold, place in conditions.of(kind), 0 if kind == "blocked" else hold_ms)
        if reviewed is None:
            raise GateError(f"{name!r} still holds {place!r} closed")
        # A contact does not repeat itself, so its last word is kept in case an older one comes late.
        if reviewed.raised or ledger.coverages[name].sensor.quantity in CONTACTS:
            holds[name, place, kind] = reviewed
    return Ledger(ledger.coverages, holds, ledger.isolated, ledger.closed)
