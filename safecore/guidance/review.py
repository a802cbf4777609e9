"""When threats call for a zone's routes to be looked at again, and who is spared that."""

from collections.abc import Iterable

from safecore.model.capacity import speed_mm_per_s
from safecore.model.observation import MILLI
from safecore.model.parameters import CROWD_REFRESH_MS, NEARLY_THROUGH_MS, REVIEW_CROWD, REVIEW_MS
from safecore.model.quantities import UNREACHED
from safecore.routing.setting import Setting


def next_review_ms(time_ms: int, people: int) -> int:
    """A larger crowd is slower to change, and dearer to plan for."""
    return time_ms + REVIEW_MS * max(people, REVIEW_CROWD) ** 2 // REVIEW_CROWD**2


def refresh_ms(people: int) -> int:
    """For how long the details of a "no route" may stand. Thousands on the move would flood every channel."""
    return CROWD_REFRESH_MS if people > REVIEW_CROWD else 0


def is_nearly_through(setting: Setting, arcs: Iterable[int]) -> bool:
    """Whether there are places about to be lost on these arcs, and a few seconds' walk passes them all."""
    graph, outlook = setting.graph, setting.outlook
    walk_ms, is_pressed = 0, False
    for arc in arcs:
        walk_ms += graph.length_mm[arc] * MILLI // speed_mm_per_s(graph.steps[arc])
        for place in (graph.places[graph.tail[arc]], graph.link_ids[arc]):
            is_near = outlook.left_ms.get(place, UNREACHED) < walk_ms + NEARLY_THROUGH_MS
            if is_near or place in outlook.begun or place in setting.conditions.warning:
                if walk_ms > NEARLY_THROUGH_MS:
                    return False
                is_pressed = True
    return is_pressed
