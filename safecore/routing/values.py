"""The node-value table: a long memory of which spaces have served well (paper 3.6)."""

from collections.abc import Iterable, Mapping

from safecore.model.parameters import VALUE_EVENTS, VALUE_RANGE


def adapt_values(values: Mapping[str, int], events: Iterable[tuple[str, str]]) -> Mapping[str, int]:
    """Add each event's correction to its place. A cycle's corrections are summed before the limits apply."""
    corrections: dict[str, int] = {}
    for place, event in events:
        corrections[place] = corrections.get(place, 0) + VALUE_EVENTS[event]
    if not corrections:
        return values
    lowest, highest = VALUE_RANGE
    return {**values} | {
        place: max(lowest, min(values.get(place, 0) + correction, highest))
        for place, correction in corrections.items()
    }
