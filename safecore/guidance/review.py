"""When threats call for a zone's routes to be looked at again, and who is spared that."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from safecore.model.capacity import speed_mm_per_s
from safecore.model.graph import Graph
from safecore.model.observation import MILLI
from safecore.model.parameters import NEARLY_THROUGH_MS, REVIEW_MS, REVIEW_MS_PER_PERSON


@dataclass(frozen=True, slots=True)
class Review:
    """Threats shift in nearly every cycle of a fire, so their news is gathered between reviews."""

    next_ms: int = 0  # The earliest that the next may be.
    is_wanted: bool = False
    news: frozenset[str] = frozenset()  # The places whose threat has begun or ended since the last.

    def told(self, news: Iterable[str], is_wanted: bool) -> "Review":
        return Review(self.next_ms, self.is_wanted or is_wanted, self.news.union(news))

    def is_due(self, time_ms: int) -> bool:
        return self.is_wanted and self.next_ms <= time_ms


def reviewed(time_ms: int, people: int) -> Review:
    """A larger crowd changes more slowly, and takes longer to plan for."""
    return Review(time_ms + max(REVIEW_MS, people * REVIEW_MS_PER_PERSON))


def is_nearly_through(graph: Graph, arcs: Iterable[int], left_ms: Mapping[str, int]) -> bool:
    """Whether someone on these arcs will be past every threat within a few seconds."""
    walk_ms, is_threatened = 0, False
    for arc in arcs:
        walk_ms += graph.length_mm[arc] * MILLI // speed_mm_per_s(graph.steps[arc])
        for place in (graph.places[graph.tail[arc]], graph.link_ids[arc]):
            if place in left_ms:
                if walk_ms > NEARLY_THROUGH_MS:
                    return False
                is_threatened = True
    return is_threatened
