"""What a plan shows besides the building. A place is a space, a whole or a link."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from buildings.drawing.layout import Step
from buildings.drawing.looks import Look
from safecore.model.building import Point


@dataclass(frozen=True, slots=True)
class Mark:
    """A numbered disc in a space, and its line in the list under the plan."""

    label: str
    text: str
    space: str = ""  # With none, it is only listed.
    position_mm: Point | None = None  # What it points at, such as a door.
    colour: str = "#9a4200"


@dataclass(frozen=True, slots=True)
class Scene:
    looks: Mapping[str, Look] = field(default_factory=dict)  # By place; otherwise as its kind looks.
    texts: Mapping[str, str] = field(default_factory=dict)  # By space or whole. It follows the look's word.
    routes: Mapping[Step, int] = field(default_factory=dict)  # How many routes take each step.
    to_refuge: Collection[Step] = ()  # Those of the steps that lead to a refuge, not out.
    people: Mapping[str, int] = field(default_factory=dict)  # By space.
    cut_off: Collection[str] = ()  # Spaces in which someone has no safe route.
    lost_exits: Collection[str] = ()  # Besides those that are locked, or shut by their look or their space's.
    marks: Sequence[Mark] = ()
    every_link: bool = False  # For reviewing a building: show each link and part, with its figures on hover.
