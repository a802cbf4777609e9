"""Who had no route, and which sensors were out?"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from heapq import merge
from operator import attrgetter

from audit.read.record import Record
from audit.read.rows import DecisionRow, HazardRow, Names, PositionRow
from audit.read.wording import When
from safecore import OUTDOORS
from safecore.model.outcome import HAZARD_KINDS, Health


@dataclass(frozen=True, slots=True)
class NoRouteSpell:
    """An occupant without a route, from `time_s` until they were issued one or were seen outdoors.

    The place, the refuge and the access are the last that were known.
    """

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
    shelter: bool  # They were told to wait at the refuge.
    step_free: bool

    def continued_by(self, later: "NoRouteSpell") -> "NoRouteSpell":
        notice_s = later.rescue_notice_s if self.rescue_notice_s is None else self.rescue_notice_s
        access = later.access_point or self.access_point
        return replace(later, time_s=self.time_s, rescue_notice_s=notice_s, access_point=access)


def cut_offs(record: Record) -> list[NoRouteSpell]:
    spells: list[NoRouteSpell] = []
    current: dict[str, int] = {}
    spell_of: dict[int, int] = {}
    seen_s: dict[str, float] = {}
    rows: Iterable[PositionRow | DecisionRow] = merge(
        record.positions(), record.decisions(), key=attrgetter("cycle")
    )
    for row in rows:
        at = current.get(row.occupant)
        if isinstance(row, PositionRow):
            if row.time_s < seen_s.get(row.occupant, -math.inf):
                continue  # It arrived late, and the core took no notice of it.
            seen_s[row.occupant] = row.time_s
        if isinstance(row, DecisionRow) and row.event == "no_route":
            if at is None:
                at = current[row.occupant] = len(spells)
                spells.append(_spell_from(row))
            else:
                spells[at] = spells[at].continued_by(_spell_from(row))
            spell_of[row.id] = at
        elif at is not None and isinstance(row, PositionRow) and row.space != OUTDOORS:
            spells[at] = replace(spells[at], position=row.space)
        elif at is not None:
            spells[current.pop(row.occupant)] = replace(spells[at], until_s=row.time_s)
    for notice in record.rescues():
        if (at := spell_of.get(notice.decision)) is not None:
            first_s = notice.time_s if spells[at].rescue_notice_s is None else spells[at].rescue_notice_s
            spells[at] = replace(spells[at], rescue_notice_s=first_s, access_point=notice.access_point)
    return spells


def _spell_from(decision: DecisionRow) -> NoRouteSpell:
    return NoRouteSpell(
        occupant=decision.occupant,
        tracked=decision.tracked,
        position=decision.position,
        time_s=decision.time_s,
        until_s=None,
        decision=decision.id,
        in_the_way=decision.in_the_way,
        refuge=decision.refuge,
        rescue_notice_s=None,
        access_point=None,
        shelter=decision.shelter,
        step_free=decision.step_free,
    )


@dataclass(frozen=True, slots=True)
class Outage:
    """A spell in which a sensor was silent, faulty, isolated, disabled or not yet heard."""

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
            span, when = (change.time_s, until_s), record.clock.text
            assumed = "; ".join(_assumed(p, conditions.get(p, []), *span, when) for p in spaces)
            action = isolations.get((change.sensor, change.cycle))
            by = (action.operator, action.reason) if action else (None, None)
            outages.append(Outage(change.sensor, spaces, change.health, change.time_s, until_s, assumed, *by))
    return outages[::-1]


def _assumed(place: str, spells: list[HazardRow], from_s: float, until_s: float | None, when: When) -> str:
    during = [
        s
        for s in spells
        if s.holds_at(from_s) or from_s < s.time_s < (math.inf if until_s is None else until_s)
    ]
    said = []
    for spell in during:
        if spell.kind != "warning":
            state = f"closed ({spell.kind})" if spell.kind in HAZARD_KINDS else spell.kind
            end = "on" if spell.cleared_s is None else f"to {when(spell.cleared_s)}"
            said.append(f"{state} from {when(spell.time_s)} {end}")
    return f"{place} was {', '.join(said)}" if said else f"{place} stayed open, on any other sensors there"
