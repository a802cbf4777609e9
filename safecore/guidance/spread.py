"""Where smoke goes next, and how soon: quickly through openings and up stairs, slowly past doors."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from heapq import heapify, heappop, heappush
from itertools import count
from typing import NamedTuple

from safecore.model.building import Link
from safecore.model.graph import Graph, Site
from safecore.model.observation import MILLI
from safecore.model.outcome import Conditions, Threat
from safecore.model.parameters import (
    FILLING_MS_PER_M2,
    HORIZON_MS,
    LEAST_DEFERRAL_MS,
    LEAST_NOTICE_MS,
    MOST_FILLING_MS,
    SMOKE_MM_PER_S,
    SMOKE_MS,
)


class _Front(NamedTuple):
    """Smoke reaching a place. The earliest comes first."""

    lost_ms: int
    place: str
    order: int
    since_ms: int  # When the evidence came.
    is_certain: bool  # No working sensor and no further door lies between it and a hazard.
    threat: Threat | None = None  # A hazard has none.


class Spread:
    """The forecast for one instant."""

    def __init__(self, site: Site, conditions: Conditions, time_ms: int, is_found_late: bool) -> None:
        self._site, self._conditions, self._time_ms = site, conditions, time_ms
        self._down_ms = SMOKE_MS["forced_down" if is_found_late else "down"]
        self._links = {link.id: link for link in site.building.links}
        self._area_cm2 = dict.fromkeys((space.whole for space in site.building.spaces), 0)
        for space in site.building.walkable_spaces():
            self._area_cm2[space.whole] += space.area_cm2
        self.certain: set[str] = set()  # The threatened places whose time is never put off.

    def threats(self, hazard_ms: Mapping[str, int], sensed: Iterable[Threat]) -> dict[str, Threat]:
        """By place, the earliest threat from the hazards and from what sensors show in open places."""
        fronts = [_Front(since_ms, place, 0, since_ms, True) for place, since_ms in hazard_ms.items()]
        for threat in sensed:
            since_ms = threat.evidence[-1].time_ms
            lost_ms = self._deferred(threat.lost_ms or 0, since_ms)
            deferred = replace(threat, lost_ms=lost_ms)
            fronts.append(_Front(lost_ms, threat.place, len(fronts), since_ms, False, deferred))
        order, found = count(len(fronts)), dict[str, Threat]()
        heapify(fronts)
        while fronts:
            front = heappop(fronts)
            if front.threat:
                if front.place in found or front.place in hazard_ms:
                    continue
                found[front.place] = front.threat
                self.certain.update([front.place] if front.is_certain else [])
            for there, link, delay_ms in self._open_to(front.place):
                onward = self._onward(front, there, link, delay_ms, next(order))
                if front.threat is None or onward.lost_ms <= self._time_ms + HORIZON_MS:
                    heappush(fronts, onward)
        return found

    def _onward(self, front: _Front, there: str, link: Link, delay_ms: int, order: int) -> _Front:
        is_watched = there in self._conditions.monitored and there not in self._conditions.unknown
        is_held = _is_shut(link) if front.threat is None else link.kind == "door"
        is_certain = front.is_certain and not is_watched and not is_held
        if not is_certain:
            lost_ms = self._deferred(front.lost_ms + delay_ms, front.since_ms)
        else:  # No sensor will say when a hazard reaches the place beside it, so it is taken to be there.
            lost_ms = front.lost_ms + (delay_ms if front.threat else 0)
        threat = Threat(there, lost_ms, "open_to", source=front.place, link=link.id)
        return _Front(lost_ms, there, order, front.since_ms, is_certain, threat)

    def _deferred(self, lost_ms: int, since_ms: int) -> int:
        """A place that is not seen to be lost when it was expected to be is given half as long again."""
        while lost_ms < self._time_ms + LEAST_NOTICE_MS:
            lost_ms += max((lost_ms - since_ms) // 2, LEAST_DEFERRAL_MS)
        return lost_ms

    def _open_to(self, place: str) -> Iterator[tuple[str, Link, int]]:
        graph = self._site.graphs[self._site.zone_of(place)]
        for arc in graph.arcs_at[place]:
            there, link = graph.places[graph.head[arc]], self._links[graph.link_ids[arc]]
            if graph.head[arc] and there != place:
                yield there, link, self._delay_ms(graph, arc, link, self._area_cm2.get(place, 0))

    def _delay_ms(self, graph: Graph, arc: int, link: Link, area_cm2: int) -> int:
        if link.kind == "door":
            filling_ms = min(FILLING_MS_PER_M2 * area_cm2 // 10_000, MOST_FILLING_MS)
            return filling_ms + SMOKE_MS["shut_door" if _is_shut(link) else "door"]
        if graph.storeys_up[arc] or graph.storeys_up[arc ^ 1]:
            return SMOKE_MS["up"] * graph.storeys_up[arc] + self._down_ms * graph.storeys_up[arc ^ 1]
        return link.length_mm * MILLI // SMOKE_MM_PER_S


def _is_shut(link: Link) -> bool:
    return link.kind == "door" and (link.locked or bool(link.self_closing))
