"""The units of each quantity, their spellings, and their conversion to the core's millionths."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from typing import Final

from buildings.names import key, quoted, suggest
from safecore import MICRO, InputError
from safecore.model.quantities import QUANTITIES, BaseUnit, Quantity

# Every step rounds up, whatever the caller's own decimal context is.
_UPWARD: Final = Context(prec=50, rounding=ROUND_CEILING)
_LN_10: Final = math.log(10)
_FOOT_M: Final = 0.3048
_EXTINCTION_M2_PER_MG: Final = 8_700e-6
_VISIBILITY_FACTOR: Final = 3  # For signs that reflect light.
_AIR_MG_PER_M3: Final = 1_200_000  # At room temperature. Hot air is thinner, so this overstates soot.
_AIR_MOLAR_MASS: Final = 2_897  # In hundredths of a gram.
_MOLAR_MASSES: Final = {"co2": 4_401, "co": 2_801, "hcn": 2_703, "o2": 3_200}


@dataclass(frozen=True, slots=True)
class Unit:
    to_micro: Callable[[Decimal], int]  # Rounding up, which is toward the hazard.
    from_base: Callable[[float], float]


def _linear(times: int = 1, over: int = 1, zero: str = "0") -> Unit:
    offset, factor = Decimal(zero), Decimal(times * MICRO)
    return Unit(
        lambda value: -(-math.ceil(_UPWARD.multiply(_UPWARD.subtract(value, offset), factor)) // over),
        lambda base: base * over / times + float(offset),
    )


def _smoke(to_extinction: Callable[[float], float], from_extinction: Callable[[float], float]) -> Unit:
    """A unit given by the extinction K per metre. The smoke index is 1 - exp(-K)."""
    return Unit(
        lambda value: math.ceil(-math.expm1(-max(to_extinction(float(value)), -10)) * MICRO),
        lambda index: from_extinction(-math.log1p(-index) if index < 1 else math.inf),
    )


def _soot(mg_per_m3: float) -> Unit:
    per_metre = mg_per_m3 * _EXTINCTION_M2_PER_MG
    return _smoke(lambda soot: soot * per_metre, lambda extinction: extinction / per_metre)


def _transmission(percent: Decimal) -> int:
    """The light that passes a metre. Less than none is a logger's error code."""
    return _linear(-1, 100, "100").to_micro(percent) if percent >= 0 else -MICRO


def _by_mass(quantity: Quantity, in_whole: int) -> dict[str, Unit]:
    mass = _MOLAR_MASSES.get(quantity)
    return {"kg/kg": _linear(in_whole * _AIR_MOLAR_MASS, mass)} if mass else {}


def _per_foot(percent: float) -> float:
    return -math.log1p(-percent / 100) / _FOOT_M if percent < 100 else math.inf


def _visibility(value: float) -> float:
    """Extinction from visibility, and the reverse. A negative visibility is impossible, not clear."""
    return math.inf if value == 0 else _VISIBILITY_FACTOR / value if value > 0 else -math.inf


# The first unit of each kind is its default.
_UNITS_BY_BASE: Final[Mapping[BaseUnit, Mapping[str, Unit]]] = {
    "C": {"C": _linear(), "F": _linear(5, 9, "32"), "K": _linear(zero="273.15")},
    "index": {
        "index": _linear(),
        "%/m": _linear(over=100),
        "%/ft": _smoke(_per_foot, lambda k: -100 * math.expm1(-k * _FOOT_M)),
        "od/m": _smoke(lambda density: density * _LN_10, lambda k: k / _LN_10),
        "k/m": _smoke(float, float),
        "visibility_m": _smoke(_visibility, _visibility),
        "mg/m3": _soot(1),
        "kg/m3": _soot(1_000_000),
        "kg/kg": _soot(_AIR_MG_PER_M3),
        "transmission": Unit(_transmission, lambda index: 100 * (1 - index)),
    },
    "ppm": {"ppm": _linear(), "%": _linear(10_000), "mol/mol": _linear(1_000_000)},
    "%": {"%": _linear(), "mol/mol": _linear(100), "ppm": _linear(over=10_000)},
    "m": {"m": _linear(), "ft": _linear(3_048, 10_000)},
    "people": {"people": _linear()},
    # An FDS control's status is -1 while it is false.
    "": {"": _linear(), "status": Unit(lambda value: 0 if value == -1 else _linear().to_micro(value), float)},
}
UNITS: Final = {
    name: {**_UNITS_BY_BASE[meaning.unit], **_by_mass(name, 100 if meaning.unit == "%" else 1_000_000)}
    for name, meaning in QUANTITIES.items()
}
CONTACTS: Final = frozenset(name for name, meaning in QUANTITIES.items() if meaning.is_contact)
# Less is worse, so these round down.
FALLING: Final = frozenset(
    name for name, meaning in QUANTITIES.items() if meaning.falls_from is not None or meaning.unit == "m"
)

# Other spellings, after `_spelling`. A bare 1/m may be either of two units; the first is the cautious one.
_SPELLINGS: Final = {
    "C": ("celsius", "centigrade"),
    "F": ("fahrenheit",),
    "K": ("kelvin",),
    "index": ("fraction",),
    "%/m": ("%obs/m", "%obscuration/m", "%"),
    "%/ft": ("%obs/ft", "%obscuration/ft", "%"),
    "od/m": ("od", "1/m", "/m", "m1"),
    "k/m": ("1/m", "/m", "m1"),
    "visibility_m": ("m", "visibility"),
    "transmission": ("%/m", "%transmission/m"),
    "ppm": ("ppmv",),
    "%": ("vol%", "%vol", "mol%", "percent"),
    "mol/mol": ("molfrac", "molefraction"),
    "people": ("persons", "count"),
    "": ("0/1", "0or1", "1=yes", "bool", "boolean", "state"),
}
_QUANTITIES: Final[Mapping[str, Quantity]] = {key(name): name for name in QUANTITIES} | {
    "temp": "temperature",
    "carbonmonoxide": "co",
    "carbondioxide": "co2",
    "oxygen": "o2",
    "waterflow": "sprinkler_flow",
    "manualcallpoint": "call_point",
    "pullstation": "call_point",
}


def _spelling(text: str) -> str:
    plain = key(text.replace("º", "°").replace("⁻", "-")).strip("()[]")
    return plain.replace("^", "").replace("°", "").lstrip("*").removeprefix("degrees").removeprefix("deg")


def parse_quantity(text: str) -> Quantity:
    if key(text) not in _QUANTITIES:
        raise InputError(f"{quoted(text)} is not a quantity{suggest(text, UNITS)}")
    return _QUANTITIES[key(text)]


def possible_units(quantity: Quantity, text: str) -> list[str]:
    """The units of the quantity that the text may mean."""
    spelling = _spelling(text)
    return [unit for unit in UNITS[quantity] if spelling in (key(unit), *_SPELLINGS.get(unit, ()))]


def is_stated(text: str | None) -> bool:
    """Whether the text says anything: loggers write a dash for no unit."""
    return bool(text and _spelling(text))


def is_unit(text: str) -> bool:
    return is_stated(text) and any(possible_units(quantity, text) for quantity in UNITS)


def parse_unit(quantity: Quantity, text: str | None) -> str:
    """Our name for a unit; for none, the quantity's default."""
    if not text or not is_stated(text):
        return next(iter(UNITS[quantity]))
    units = possible_units(quantity, text)
    if not units:
        choices = "it takes none" if quantity in CONTACTS else "use " + ", ".join(UNITS[quantity])
        raise InputError(f"{quoted(text)} is not a unit of {quantity}; {choices}")
    if units == ["%/m", "%/ft"]:
        raise InputError("smoke in '%' could be per metre or per foot; give the unit as %/m or %/ft")
    return units[0]
