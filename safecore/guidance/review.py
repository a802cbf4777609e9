"""When threats call for a zone's routes to be looked at again, and who is spared that."""

from collections.abc import Iterable, Mapping

from safecore.model.capacity import speed_mm_per_s
from safecore.model.graph import Graph
from safecore.model.observation import MILLI
from safecore.model.parameters import NEARLY_THROUGH_MS, REVIEW_CROWD, REVIEW_MS


def next_review_ms(time_ms: int, people: int) -> int:
    """A larger crowd is slower to change, and dearer to plan for."""
    return time_ms + REVIEW_MS * max(people, REVIEW_CROWD) ** 2 // REVIEW_CROWD**2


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
