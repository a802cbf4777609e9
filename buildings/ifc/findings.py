"""What the import could not settle, for a person to review."""

from dataclasses import dataclass
from typing import Literal

from safecore.model.building import Point

Severity = Literal["problem", "review", "note"]


@dataclass(frozen=True, slots=True)
class ImportFinding:
    """A `problem` may leave someone with no route; `review` needs a look; a `note` only informs."""

    severity: Severity
    code: str
    message: str
    spaces: tuple[str, ...] = ()
    global_id: str = ""
    building: str = ""
    floor: int | None = None
    position_mm: Point | None = None
