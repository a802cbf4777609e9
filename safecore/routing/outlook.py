"""What planning knows beyond the conditions. None of it opens or closes anything."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final


@dataclass(frozen=True, slots=True)
class Outlook:
    left_ms: Mapping[str, int] = field(default_factory=dict)  # Until each threatened place is lost.
    begun: frozenset[str] = frozenset()  # Threatened by their own sensors, or unwatched and overdue.
    margin_ms: int = 0  # By which people should be past a threat, since they may not have started.
    lateness_weight: int = 1
    overhead: frozenset[str] = frozenset()  # Hazards that may still be under the ceiling.
    exposure: Mapping[str, int] = field(default_factory=dict)  # By part of a hazard; 1,000 is the threshold.
    failed_before: frozenset[str] = frozenset()  # Unknown places that were so before any sign of fire.


NO_OUTLOOK: Final = Outlook()
