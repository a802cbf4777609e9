"""Whether people can escape through a door, and through how much of its width."""

import re
from dataclasses import dataclass
from typing import Any, Final, Literal

import ifcopenshell.util.unit

from buildings.geometry.rooms import MIN_WIDTH_M
from buildings.ifc import words
from buildings.ifc.model import Element, Model
from buildings.ifc.properties import amount, definitions, own_definitions, values_in, with_type

Action = Literal["opens", "part-fixed", "fixed", "revolves", "gate", "lifts", "barrier", "hatch"]

_OPENING: Final = """
    DOOR USERDEFINED NOTDEFINED OTHER NOTKNOWN UNSET SWINGING DOUBLE_ACTING SLIDING FOLDING
    SINGLE_SWING_LEFT SINGLE_SWING_RIGHT DOUBLE_SWING_LEFT DOUBLE_SWING_RIGHT DOUBLE_DOOR_DOUBLE_SWING
    DOUBLE_DOOR_SINGLE_SWING DOUBLE_DOOR_SINGLE_SWING_OPPOSITE_LEFT DOUBLE_DOOR_SINGLE_SWING_OPPOSITE_RIGHT
    SLIDING_TO_LEFT SLIDING_TO_RIGHT DOUBLE_DOOR_SLIDING FOLDING_TO_LEFT FOLDING_TO_RIGHT DOUBLE_DOOR_FOLDING
"""
# Every value of a door's type, operation and panel operation in IFC2X3, IFC4 and IFC4X3.
ACTIONS: Final[dict[str, Action]] = {
    **dict.fromkeys(_OPENING.split(), "opens"),
    "SWING_FIXED_LEFT": "part-fixed",
    "SWING_FIXED_RIGHT": "part-fixed",
    "FIXEDPANEL": "fixed",
    "REVOLVING": "revolves",
    "GATE": "gate",
    "ROLLINGUP": "lifts",
    "LIFTING_HORIZONTAL": "lifts",
    "LIFTING_VERTICAL_LEFT": "lifts",
    "LIFTING_VERTICAL_RIGHT": "lifts",
    "DOUBLE_DOOR_LIFTING_VERTICAL": "lifts",
    "REVOLVING_VERTICAL": "barrier",
    "TURNSTILE": "barrier",
    "BOOM_BARRIER": "barrier",
    "TRAPDOOR": "hatch",
}
_THICKEST_LINING_M: Final = 0.1
_ASSUMED_WIDTH_M: Final = 0.8
_FOLDED_WINGS_M: Final = 0.9  # What the IBC asks of a revolving door whose wings are folded: 36 inches.
_METRIC: Final = re.compile(r"(\d{1,9}(?:[.,]\d+)?) ?(mm|cm|m)?")
_IMPERIAL: Final = re.compile(
    r"""(?:(\d{1,2}) ?(?:'|ft)[ -]*)?(?:(\d{1,3}(?:\.\d+)?)(?: (\d\d?)/([1-9]\d?))? ?(?:"|in))?"""
)
_SCALES: Final = {"mm": (0.001,), "cm": (0.01,), "m": (1,), None: (1, 0.001)}
_INCH_M: Final = 0.0254


@dataclass(frozen=True, slots=True)
class Panel:
    action: Action
    share: float | None  # Of the door's width.


@dataclass(frozen=True, slots=True)
class Width:
    metres: float
    source: str
    nominal: bool = True  # The clear width is no more than this, and may be less.
    leaf_assumed: bool = False  # Part of the door is fixed, and the model does not say how much.


def read_panels(door: Element) -> list[Panel]:
    """The door's own, else its type's. IFC4X3 moved them from an entity to a property set."""
    for holder in with_type(door):
        found = []
        for group in own_definitions(holder):
            if group.is_a("IfcDoorPanelProperties"):
                found.append((group.PanelOperation, group.PanelWidth))
            elif group.Name == "Pset_DoorPanelProperties":
                values = values_in(group)
                found.append((values.get("PanelOperation"), values.get("PanelWidth")))
        if found:
            return [Panel(ACTIONS.get(str(how).upper(), "opens"), amount(share)) for how, share in found]
    return []


def opening_share(panels: list[Panel], part_fixed: bool) -> float | None:
    """How much of the width opens; None if some does not, and the model does not say how much."""
    moving = [panel.share for panel in panels if panel.action in ("opens", "revolves")]
    shut = [panel.share for panel in panels if panel.action not in ("opens", "revolves")]
    if not shut and not part_fixed:
        return 1.0
    if moving and all(moving) and (share := sum(filter(None, moving))) < 1:
        return share
    if shut and all(shut) and (share := sum(filter(None, shut))) < 1:
        return 1 - share
    return None


def between_wings(width: Width, overall: float) -> Width:
    """People leave by one side of a revolving door's drum, whatever its diameter."""
    if not width.nominal and width.metres <= overall / 2:
        return width
    metres = min(max(overall / 2, MIN_WIDTH_M), _FOLDED_WINGS_M, width.metres)
    return Width(metres, "one side of a revolving door; nominal width")


def written_metres(written: str) -> list[float]:
    """Each length that a text may mean.

    >>> [[round(m, 3) for m in written_metres(each)] for each in ("85 cm", "2' - 10 1/2\\"", "850", "wide")]
    [[0.85], [0.876], [850.0, 0.85], []]
    """
    written = written.strip().lower()
    if metric := _METRIC.fullmatch(written):
        return [float(metric[1].replace(",", ".")) * scale for scale in _SCALES[metric[2]]]
    if imperial := _IMPERIAL.fullmatch(written):
        feet, inches, above, below = (float(number or 0) for number in imperial.groups())
        return [(12 * feet + inches + above / (below or 1)) * _INCH_M]
    return []


class Widths:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._stated: dict[int, list[float]] = {}  # By property set, since doors share their types'.

    def of(self, door: Element, known: list[float], share: float | None, properties: dict[str, Any]) -> Width:
        """`known` holds the door's overall width and that of its shape, where the model has them."""
        stated = self._clear(door, min(known, default=_ASSUMED_WIDTH_M * 10))
        if not known:
            width = Width(_ASSUMED_WIDTH_M, "width assumed")
        elif lining := self._lining(door, properties):
            width = Width(min(*known, max(known) - 2 * lining), "width less lining")
        else:
            width = Width(min(known), "nominal width")
        # A stated width may span the fixed leaf too.
        if stated and (share == 1 or stated <= (share or 0.8) * max(known, default=stated)):
            return Width(stated, "clear width as stated", nominal=False)
        if share == 1:
            return width
        if share is None:
            metres = max(width.metres / 2, min(width.metres, MIN_WIDTH_M))
            return Width(metres, f"half taken as fixed; {width.source}", leaf_assumed=True)
        return Width(width.metres * share, f"without its fixed leaf; {width.source}")

    def _lining(self, door: Element, properties: dict[str, Any]) -> float:
        groups = (group for group in definitions(door) if group.is_a("IfcDoorLiningProperties"))
        for thickness in (properties.get("LiningThickness"), *(group.LiningThickness for group in groups)):
            if 0 < (metres := (amount(thickness) or 0) * self._model.metres) <= _THICKEST_LINING_M:
                return metres
        return 0

    def _clear(self, door: Element, overall: float) -> float | None:
        """No standard set holds a door's clear width, so it is looked for by name in all of them."""
        for holder in with_type(door):
            found = [width for group in own_definitions(holder) for width in self._stated_in(group)]
            if fitting := [width for width in found if overall / 10 <= width <= overall + 0.005]:
                return min(fitting)
        return None

    def _stated_in(self, group: Element) -> list[float]:
        """Each width in each unit that it may be in. Only one of those will fit the door."""
        if group.id() not in self._stated:
            entries = getattr(group, "HasProperties" if group.is_a("IfcPropertySet") else "Quantities", None)
            named = [entry for entry in entries or () if words.is_clear_width(entry[0])]
            self._stated[group.id()] = [width for entry in named for width in self._in_metres(entry)]
        return self._stated[group.id()]

    def _in_metres(self, entry: Element) -> list[float]:
        value = getattr(entry, "NominalValue", None)
        if value and isinstance(value.wrappedValue, str):
            return written_metres(value.wrappedValue)
        number = amount(value.wrappedValue if value else getattr(entry, "LengthValue", None)) or 0
        if unit := getattr(entry, "Unit", None):
            return [number * ifcopenshell.util.unit.get_unit_scale(unit)]
        is_length = value is None or "LengthMeasure" in value.is_a()
        return [number * scale for scale in ((self._model.metres,) if is_length else _SCALES[None])]
