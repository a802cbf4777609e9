"""How far the sensors can be believed: what they watched of the routes, and which stayed flat."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final

import numpy as np

from audit import Record
from audit.read.rows import HazardRow
from compliance.series import Series
from safecore import OUTDOORS
from safecore.model.quantities import QUANTITIES

FLAT_FOR_S: Final = 60
FLAT_SHARE: Final = 0.02  # Of the threshold: about 1 °C.


@dataclass(slots=True)
class Coverage:
    """For each whole space, how many routes were given through it while it was in each state."""

    standby: bool  # There was no alarm, so these are the routes prepared on standby.
    routes: int = 0
    fully_watched: int = 0
    watched: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    unheard: Counter[str] = field(default_factory=Counter)
    unmonitored: Counter[str] = field(default_factory=Counter)

    @property
    def percent(self) -> int:
        """Rounded down, so that 100 means all."""
        passes = (self.watched + self.failed + self.unheard + self.unmonitored).total()
        return 100 * self.watched.total() // passes if passes else 100


def first_cycle(series: Series) -> float:
    """That of its first message, good or bad; infinite if it never sent one."""
    return float(series.cycles.min(initial=np.inf))


def first_heard(all_series: Sequence[Series]) -> dict[str, float]:
    """For each place with a sensor of fire or smoke, the first cycle in which one was heard."""
    found: dict[str, float] = {}
    for series in (series for series in all_series if QUANTITIES[series.sensor.quantity].watches):
        cycle = first_cycle(series)
        found |= {place: min(cycle, found.get(place, cycle)) for place in series.places}
    return found


def route_coverage(record: Record, all_series: Sequence[Series]) -> Coverage:
    coverage, heard = Coverage(standby=True), first_heard(all_series)
    for decision in record.decisions():
        if coverage.standby and not decision.standby:
            coverage = Coverage(standby=False)
        way = decision.route or decision.refuge_route
        if places := {record.site.place(space) for space in way if space != OUTDOORS}:
            unheard = {place for place in places if heard.get(place, 0) > decision.cycle}
            failed = places.intersection(decision.unknown) - unheard
            unmonitored = places.intersection(decision.unmonitored) - failed - unheard
            coverage.routes += 1
            coverage.fully_watched += not (failed or unmonitored or unheard)
            coverage.failed.update(failed)
            coverage.unheard.update(unheard)
            coverage.unmonitored.update(unmonitored)
            coverage.watched.update(places - failed - unmonitored - unheard)
    return coverage


@dataclass(frozen=True, slots=True)
class Flat:
    series: Series
    beside: HazardRow


def flat_sensors(record: Record, all_series: Sequence[Series]) -> list[Flat]:
    """Sensors that went on reporting low and unchanged, in or next to a hazard that they should feel."""
    near: defaultdict[str, set[str]] = defaultdict(set)
    for link in record.building.links:
        places = {record.site.place(name) for name in (link.source, link.target) if name != OUTDOORS}
        for place in places:
            near[place] |= places
        near[link.id] |= places
    hazards = defaultdict(list)
    for hazard in record.hazards():
        hazards[hazard.space].append(hazard)
    found = []
    for series in all_series:
        around = {other for place in series.places for other in (place, *near[place])}
        spells = sorted((h for place in around for h in hazards[place]), key=lambda h: (h.time_s, h.space))
        if beside := _flat_beside(series, spells, record.run.last_time_s or 0):
            found.append(Flat(series, beside))
    return found


def _flat_beside(series: Series, hazards: Iterable[HazardRow], end_s: float) -> HazardRow | None:
    if series.limit is None:
        return None
    felt = ("fire", "smoke") if series.sensor.quantity == "smoke" else ("fire",)  # Smoke may be cold.
    good = ~np.isnan(series.standard)
    times, shares = series.times[good], series.shares()[good]
    for hazard in hazards:
        until_s = end_s if hazard.cleared_s is None else hazard.cleared_s
        by_then = times <= until_s
        if hazard.kind in felt and (times[by_then] >= hazard.time_s + FLAT_FOR_S).any():
            during = shares[by_then & (times >= hazard.time_s - FLAT_FOR_S)]
            if during.max() < 1 and np.ptp(during) < FLAT_SHARE:
                return hazard
    return None
