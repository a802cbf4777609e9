"""Crowding, and its projection by diffusion toward the exits (Equation 4). All in thousandths."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from safecore.model.graph import Graph
from safecore.model.observation import MILLI
from safecore.model.parameters import (
    EVAPORATION,
    PROJECTION_SETTLES_AFTER,
    PROJECTION_TICK_MS,
    RETENTION,
    SMOOTHING,
    SPREAD,
)
from safecore.model.policy import Policy


@dataclass(frozen=True, slots=True)
class Crowd:
    """The people of one zone. The maps leave out zeros."""

    tracked: Mapping[str, int] = field(default_factory=dict)  # People, by place.
    counted: Mapping[str, int] = field(default_factory=dict)  # By headcount sensors, tracked or not.
    observed: Mapping[int, int] = field(default_factory=dict)  # Crowding, by space.
    projected: Mapping[int, int] = field(default_factory=dict)
    tick: int | None = None  # The last that the projection has taken.

    def untracked(self, place: str) -> int:
        return max(self.counted.get(place, 0) - self.tracked.get(place, 0), 0)


def crowding(graph: Graph, place: str, people: int) -> int:
    return min(people * MILLI * MILLI // graph.capacity[graph.parts[place][0]], MILLI)


def update_crowd(
    crowd: Crowd,
    graph: Graph,
    policy: Policy,
    time_ms: int,
    arrivals: Mapping[str, int],
    counts: Mapping[str, int],
) -> Crowd:
    """Bring the projection up to `time_ms`, where the net arrivals and the new counts take effect."""
    # People booked through the doors are priced by their queues, and need not be priced again as a crowd.
    booked = policy.coordination == "capacity" and policy.risk_model == "exposure"
    tick = time_ms // PROJECTION_TICK_MS
    if crowd.tick is not None and tick - crowd.tick > 1:
        missed = min(tick - crowd.tick - 1, PROJECTION_SETTLES_AFTER)
        crowd = replace(crowd, projected=_project(graph, crowd.observed, crowd.projected, missed))
    tracked, counted, observed = dict(crowd.tracked), dict(crowd.counted), dict(crowd.observed)
    for place in arrivals.keys() | counts.keys():
        _store(tracked, place, tracked.get(place, 0) + arrivals.get(place, 0))
        _store(counted, place, counts.get(place, counted.get(place, 0)))
        seen, everyone = tracked.get(place, 0), max(tracked.get(place, 0), counted.get(place, 0))
        level = crowding(graph, place, everyone - seen if booked else everyone)
        for part in graph.parts[place]:
            if level:
                observed[part] = level
            else:
                observed.pop(part, None)
    return Crowd(
        tracked, counted, observed, _project(graph, observed, crowd.projected, tick != crowd.tick), tick
    )


def _store(people: dict[str, int], place: str, count: int) -> None:
    if count:
        people[place] = count
    else:
        people.pop(place, None)


def _project(
    graph: Graph, observed: Mapping[int, int], projected: Mapping[int, int], ticks: int
) -> Mapping[int, int]:
    kept, spread = RETENTION * (MILLI - EVAPORATION), SPREAD * (MILLI - RETENTION)
    head, leaving, pull, pull_around = graph.head, graph.leaving, graph.pull, graph.pull_around
    for _ in range(ticks):
        # Nothing is scaled back down until the end of a tick, so that it rounds once.
        smoothed = {space: (MILLI - SMOOTHING) * level for space, level in projected.items()}
        for space, level in observed.items():
            smoothed[space] = smoothed.get(space, 0) + SMOOTHING * level
        around = dict.fromkeys(smoothed, 0)
        for space, level in smoothed.items():
            share = level * pull[space]
            for arc in leaving[space]:
                around[head[arc]] = around.get(head[arc], 0) + share
        around.pop(0, None)
        following = {
            space: level
            for space, total in around.items()
            if (level := (smoothed.get(space, 0) * kept + total * spread // pull_around[space]) // MILLI**3)
        }
        if following == projected:
            break
        projected = following
    return projected
