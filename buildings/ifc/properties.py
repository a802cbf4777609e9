"""What a model says of an element, on the element itself or on its type."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import Any, Final

import ifcopenshell.util.element

from buildings.ifc import words
from buildings.ifc.model import Element, text

_ENUMERATED: Final = ("PredefinedType", "OperationType", "InteriorOrExteriorSpace", "ShapeType")
_NAMING: Final = ("LongName", "Name", "ObjectType", "ElementType", "UserDefinedOperationType")
_PHASE_SETS: Final = ("Phasing", "PSet_Revit_Phasing", "AC_Pset_RenovationAndPhasing")
_STATUSES: Final = ("Renovation Status", "Umbau-Status")
_FLAGS: Final = {"true": True, "yes": True, "false": False, "no": False}
_HOURS: Final = re.compile(r"(?<![\d.,/])(?:(\d)[ -])?(\d/[1-9]|\d(?:[.,]\d+)?) ?-?(?:h|hrs?|hours?)\b")
_MINUTES: Final = re.compile(r"(?<![\d.,])(?:15|20|30|45|60|90|120|180|240)(?![\d]|[.,]0*[1-9])")


@dataclass(frozen=True, slots=True)
class WayTraits:
    """None is "not stated"."""

    rating_min: int | None = None
    self_closing: bool | None = None
    fire_exit: bool | None = None
    accessible: bool | None = None


def with_type(element: Element) -> list[Element]:
    kind = ifcopenshell.util.element.get_type(element)
    return [element, kind] if kind else [element]


def _attributes(element: Element, keys: tuple[str, ...]) -> Iterator[Any]:
    """Those of these attributes that are set, on the element and then on its type."""
    for each in with_type(element):
        yield from filter(None, (each[index] for index in _indices(each.is_a(True), keys)))


@cache
def _indices(qualified_class: str, keys: tuple[str, ...]) -> list[int]:
    """Asking an entity for an attribute that its class lacks is slow."""
    schema, name = qualified_class.split(".")
    declaration: Any = ifcopenshell.schema_by_name(schema).declaration_by_name(name)
    return [index for key in keys if (index := declaration.attribute_index(key)) >= 0]


def declared(element: Element) -> set[str]:
    """Its enumerated values. Exporters leave a default on the one or the other, so both count."""
    return set(_attributes(element, _ENUMERATED))


def names(element: Element) -> list[str]:
    """All that it is called, its own names first."""
    return list(map(text, _attributes(element, _NAMING)))


def called(element: Element) -> str:
    return " ".join(names(element))


def own_definitions(holder: Element) -> Iterator[Element]:
    if holder.is_a("IfcTypeObject"):
        yield from holder.HasPropertySets or ()
        return
    for relation in holder.IsDefinedBy:
        if relation.is_a("IfcRelDefinesByProperties") and (found := relation.RelatingPropertyDefinition):
            yield from found.wrappedValue if found.is_a("IfcPropertySetDefinitionSet") else (found,)


def definitions(element: Element) -> Iterator[Element]:
    """The element's property sets, then its type's."""
    for holder in with_type(element):
        yield from own_definitions(holder)


def values_in(group: Element) -> dict[str, Any]:
    values = {}
    for entry in group.HasProperties or ():
        if entry.is_a("IfcPropertySingleValue") and (value := entry.NominalValue) is not None:
            values[entry.Name] = value.wrappedValue
        elif entry.is_a("IfcPropertyEnumeratedValue") and entry.EnumerationValues:
            values[entry.Name] = entry.EnumerationValues[0].wrappedValue
    return {name: value for name, value in values.items() if value != ""}


def standard_properties(element: Element) -> dict[str, Any]:
    """The values in the standard's own sets. Exporters add hundreds more, which are slow to read."""
    values: dict[str, Any] = {}
    for group in definitions(element):
        if group.is_a("IfcPropertySet") and (group.Name or "").startswith("Pset_"):
            values = values_in(group) | values
    return values


def flag(value: object) -> bool | None:
    return _FLAGS.get(str(value).strip().lower())


def amount(value: object) -> float | None:
    """A number above zero. Exporters write zero for a field that nobody filled in."""
    if isinstance(value, str) and re.fullmatch(r"\s*\d{1,9}(\.\d+)?\s*", value):
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 < value < 1e9 else None


def way_traits(properties: dict[str, Any]) -> WayTraits:
    return WayTraits(
        rating_minutes(str(properties.get("FireRating", ""))),
        flag(properties.get("SelfClosing")),
        flag(properties.get("FireExit")),
        flag(properties.get("HandicapAccessible")),
    )


def in_series(parts: Sequence[WayTraits]) -> WayTraits:
    """Of doors and flights that are passed in turn. The first door shuts the way, and one "no" decides."""

    def of_all(flags: list[bool | None]) -> bool | None:
        return min((each for each in flags if each is not None), default=None)

    return replace(
        parts[0],
        fire_exit=of_all([part.fire_exit for part in parts]),
        accessible=of_all([part.accessible for part in parts]),
    )


def is_demolished(element: Element, properties: dict[str, Any]) -> bool:
    """By the standard's status, or by the sets in which Revit and Archicad export a phase."""
    if str(properties.get("Status")).upper() == "DEMOLISH":
        return True
    for group in own_definitions(element):
        if group.Name in _PHASE_SETS and group.is_a("IfcPropertySet"):
            values = values_in(group)
            phase = text(values.get("Phase Demolished"))
            if phase not in words.UNSTATED or any(
                text(values.get(key)) in words.DEMOLISHED for key in _STATUSES
            ):
                return True
    return False


def rating_minutes(rating: str) -> int | None:
    """The least time that a fire rating names.

    >>> [rating_minutes(each) for each in ("EI2 30-C5", "FD60S", "1-1/2 HR", "Not rated", "Fire Rating")]
    [30, 60, 90, 0, None]
    """
    rating = re.sub(r"\bei[12](?=[ -]?(?:[369]0|45|120|180|240)\b)", "ei ", rating.lower().strip())
    if re.fullmatch(r"0|none|nr|(non|not|un)[ -]?rated", rating):
        return 0
    times = [int(minutes) for minutes in _MINUTES.findall(rating)]
    for whole, rest in _HOURS.findall(rating):
        times.append(round(60 * (int(whole or 0) + Fraction(rest.replace(",", ".")))))
    return min(times, default=None)
