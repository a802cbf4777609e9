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
    unmonitored: Counter[str] = field(default_factory=Counter)

    @property
    def percent(self) -> int:
        """Rounded down, so that 100 means all."""
        passes = self.watched.total() + self.failed.total() + self.unmonitored.total()
        return 100 * self.watched.total() // passes if passes else 100


def route_coverage(record: Record) -> Coverage:
    coverage = Coverage(standby=True)
    for decision in record.decisions():
        if coverage.standby and not decision.standby:
            coverage = Coverage(standby=False)
        way = decision.route or decision.refuge_route
        if places := {record.site.place(space) for space in way if space != OUTDOORS}:
            failed = places.intersection(decision.unknown)
            unmonitored = places.intersection(decision.unmonitored) - failed
            coverage.routes += 1
            coverage.fully_watched += not (failed or unmonitored)
            coverage.failed.update(failed)
            coverage.unmonitored.update(unmonitored)
            coverage.watched.update(places - failed - unmonitored)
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
    times, values, limit = series.times[good], series.standard[good], series.limit.standard_on
    for hazard in hazards:
        until_s = end_s if hazard.cleared_s is None else hazard.cleared_s
        by_then = times <= until_s
        if hazard.kind in felt and (times[by_then] >= hazard.time_s + FLAT_FOR_S).any():
            during = values[by_then & (times >= hazard.time_s - FLAT_FOR_S)]
            if during.max() < limit and np.ptp(during) < FLAT_SHARE * limit:
                return hazard
    return None
