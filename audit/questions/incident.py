"""When was fire first sensed, who had no route, and which sensors were out?"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from heapq import merge
from operator import attrgetter

from audit.read.record import Record
from audit.read.rows import DecisionRow, HazardRow, Names, PositionRow
from audit.read.wording import time_text
from safecore import OUTDOORS
from safecore.model.outcome import HAZARD_KINDS, Health


@dataclass(frozen=True, slots=True)
class FirstAlarm:
    hazard: HazardRow  # Of all fire and smoke hazards, the one with the earliest reading.
    sensed_s: float
    first_instruction_s: float | None  # The first decision, not on standby, that knew of it.
    delay_s: float | None
    first_warning: HazardRow | None  # If any came before it.


def first_alarm(record: Record) -> FirstAlarm | None:
    """None if no fire or smoke was ever sensed."""
    spells = record.conditions()
    hazard = min((s for s in spells if s.kind in ("fire", "smoke")), key=_sensed, default=None)
    if hazard is None:
        return None
    issued = next((d.time_s for d in record.decisions(first=hazard.cycle) if not d.standby), None)
    sensed = _sensed(hazard)
    warning = min(
        (s for s in spells if s.kind == "warning" and _sensed(s) < sensed), key=_sensed, default=None
    )
    return FirstAlarm(hazard, sensed, issued, None if issued is None else round(issued - sensed, 3), warning)


def _sensed(spell: HazardRow) -> float:
    return spell.time_s if spell.reading_time_s is None else spell.reading_time_s


@dataclass(frozen=True, slots=True)
class NoRouteSpell:
    """An occupant without a route, from `time_s` until they were issued one or were seen outdoors."""

    occupant: str
    tracked: bool  # If not, the occupancy is unknown.
    position: str
    time_s: float
    until_s: float | None
    decision: int
    in_the_way: Names
    refuge: str | None
    rescue_notice_s: float | None  # When the first was issued.
    access_point: str | None


def cut_offs(record: Record) -> list[NoRouteSpell]:
    spells: list[NoRouteSpell] = []
    current: dict[str, int] = {}
    spell_of: dict[int, int] = {}
    outdoors = (position for position in record.positions() if position.space == OUTDOORS)
    rows: Iterable[PositionRow | DecisionRow] = merge(outdoors, record.decisions(), key=attrgetter("cycle"))
    for row in rows:
        if isinstance(row, DecisionRow) and row.event == "no_route":
            if row.occupant not in current:
                current[row.occupant] = len(spells)
                about = (row.occupant, row.tracked, row.position, row.time_s, None, row.id)
                spells.append(NoRouteSpell(*about, row.in_the_way, row.refuge, None, None))
            spell_of[row.id] = current[row.occupant]
        elif row.occupant in current:
            index = current.pop(row.occupant)
            spells[index] = replace(spells[index], until_s=row.time_s)
    for notice in reversed(record.rescues()):
        if (at := spell_of.get(notice.decision)) is not None:
            spells[at] = replace(spells[at], rescue_notice_s=notice.time_s, access_point=notice.access_point)
    return spells


@dataclass(frozen=True, slots=True)
class Outage:
    """A spell in which a sensor was silent, faulty or isolated."""

    sensor: str
    spaces: Names
    health: Health
    time_s: float
    until_s: float | None
    assumed: str
    operator: str | None  # Who isolated it, and why.
    reason: str | None


def sensor_outages(record: Record) -> list[Outage]:
    places = {sensor.id: tuple(map(record.site.place, sensor.places)) for sensor in record.sensors}
    conditions: dict[str, list[HazardRow]] = {}
    for spell in record.conditions():
        conditions.setdefault(spell.space, []).append(spell)
    isolations = {(a.target, a.cycle): a for a in record.actions() if a.kind == "isolate" and not a.refusal}
    outages = []
    next_s: dict[str, float] = {}
    for change in reversed(record.health()):
        until_s, spaces = next_s.get(change.sensor), places.get(change.sensor, ())
        next_s[change.sensor] = change.time_s
        if change.health != "ok":
            assumed = "; ".join(_assumed(p, conditions.get(p, []), change.time_s, until_s) for p in spaces)
            action = isolations.get((change.sensor, change.cycle))
            by = (action.operator, action.reason) if action else (None, None)
            outages.append(Outage(change.sensor, spaces, change.health, change.time_s, until_s, assumed, *by))
    return outages[::-1]


def _assumed(place: str, spells: list[HazardRow], from_s: float, until_s: float | None) -> str:
    during = [
        s
        for s in spells
        if s.holds_at(from_s) or from_s < s.time_s < (math.inf if until_s is None else until_s)
    ]
    said = []
    for spell in during:
        if spell.kind != "warning":
            state = f"closed ({spell.kind})" if spell.kind in HAZARD_KINDS else spell.kind
            end = "on" if spell.cleared_s is None else f"to {time_text(spell.cleared_s)}"
            said.append(f"{state} from {time_text(spell.time_s)} {end}")
    return f"{place} was {', '.join(said)}" if said else f"{place} stayed open, on any other sensors there"
