"""A design fire as input for NIST's CFAST."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import Final, Literal

import numpy as np

from sim.fire import design_fire as fires
from sim.fire.air import AMBIENT_C
from sim.fire.design_fire import BASE_M, KW_PER_M2, RADIATED, DesignFire, Ignition
from sim.fire.enclosure import OUTSIDE, Compartment, Enclosure

OUTPUT_EVERY_S: Final = 5
Easing = Literal["none", "floors", "shafts"]
# In the order in which they are tried, each with what a reader is told of it.
EASINGS: Final[dict[Easing, str]] = {
    "none": "",
    "floors": " It stalled, and was run again with floors that take up heat.",
    "shafts": " It stalled, and was run again with a single layer in each space over a stair.",
}
_PLAIN: Final = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,40}")
_GROWTH_ROWS: Final = 30
_GYPSUM: Final = (
    "&MATL ID = 'GYPSUM' MATERIAL = 'Gypsum board' CONDUCTIVITY = 0.16 DENSITY = 790 SPECIFIC_HEAT = 0.9 "
    "THICKNESS = 0.016 EMISSIVITY = 0.9 /"
)


def safe_id(name: str) -> str:
    """A name that a Fortran namelist and a CSV header both keep whole."""
    if _PLAIN.fullmatch(name) and name.upper() not in ("OUTSIDE", "NULL"):
        return name
    kept = re.sub(r"[^A-Za-z0-9]+", "-", name)[:24].strip("-")
    return f"{kept or 'space'}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}"


def compartment_ids(enclosure: Enclosure) -> list[str]:
    """A space's further floors are marked `@2`, `@3` and so on."""
    seen: Counter[str] = Counter()
    ids = []
    for each in enclosure.compartments:
        seen[each.place] += 1
        ids.append(safe_id(each.place) + (f"@{seen[each.place]}" if seen[each.place] > 1 else ""))
    return ids


def cfast_input(design: DesignFire, enclosure: Enclosure, easing: Easing = "none") -> str:
    # CFAST may leave out the row for its very last moment, so it runs a little longer.
    ids, end_s = compartment_ids(enclosure), design.burn_s + 2 * OUTPUT_EVERY_S
    lines = [
        f"&HEAD VERSION = 7700 TITLE = '{safe_id(design.building.name)}' /",
        f"&TIME SIMULATION = {end_s} PRINT = {end_s} SMOKEVIEW = 0 SPREADSHEET = {OUTPUT_EVERY_S} /",
        f"&INIT PRESSURE = 101325 RELATIVE_HUMIDITY = 50 INTERIOR_TEMPERATURE = {AMBIENT_C:g} "
        f"EXTERIOR_TEMPERATURE = {AMBIENT_C:g} /",
        _GYPSUM,
        *_compartments(enclosure, ids, easing),
        *_vents(enclosure, ids),
    ]
    for number, (where, ignition) in enumerate(enclosure.fires, 1):
        lines += _fire(f"FIRE{number}", design, ignition, enclosure.compartments[where], ids[where])
    return "\n".join([*lines, "&TAIL /", ""])


def _compartments(enclosure: Enclosure, ids: list[str], easing: Easing) -> Iterator[str]:
    """They are set out in rows, since a zone model needs only their sizes and levels."""
    row_m: dict[float, float] = {}
    floor = "GYPSUM" if easing == "floors" else "OFF"
    shafts = {ids[vent.second] for vent in enclosure.vents if vent.in_ceiling and easing == "shafts"}
    for name, each in zip(ids, enclosure.compartments, strict=True):
        shaft = " SHAFT = .TRUE." if name in shafts else ""
        x_m = row_m.get(each.floor_m, 0)
        row_m[each.floor_m] = x_m + each.width_m + 1
        yield (
            f"&COMP ID = '{name}' DEPTH = {each.depth_m:.3f} HEIGHT = {each.height_m:.3f} "
            f"WIDTH = {each.width_m:.3f} CEILING_MATL_ID = 'GYPSUM' WALL_MATL_ID = 'GYPSUM' "
            f"FLOOR_MATL_ID = '{floor}' ORIGIN = {x_m:.2f}, 0, {each.floor_m:.3f}{shaft} /"
        )


def _vents(enclosure: Enclosure, ids: list[str]) -> Iterator[str]:
    for number, vent in enumerate(enclosure.vents, 1):
        first, second = ids[vent.first], "OUTSIDE" if vent.second == OUTSIDE else ids[vent.second]
        if vent.in_ceiling:
            yield (
                f"&VENT TYPE = 'CEILING' ID = 'V{number}' COMP_IDS = '{second}', '{first}' "
                f"AREA = {vent.area_m2:.4g} SHAPE = 'SQUARE' OFFSETS = 0.5, 0.5 /"
            )
            continue
        height_m, bottom_m = (
            vent.top_m - vent.bottom_m,
            vent.bottom_m - enclosure.compartments[vent.first].floor_m,
        )
        yield (
            f"&VENT TYPE = 'WALL' ID = 'V{number}' COMP_IDS = '{first}', '{second}' BOTTOM = {bottom_m:.3f} "
            f"HEIGHT = {height_m:.3f} WIDTH = {vent.area_m2 / height_m:.4g} FACE = 'FRONT' OFFSET = 0 /"
        )


def _fire(name: str, design: DesignFire, ignition: Ignition, room: Compartment, where: str) -> Iterator[str]:
    fuel, x_m, y_m = design.fuel, room.width_m / 2, room.depth_m / 2
    yield f"&FIRE ID = '{name}' COMP_ID = '{where}' FIRE_ID = '{name}' LOCATION = {x_m:.2f}, {y_m:.2f} /"
    # CFAST makes no more cyanide than the fuel has nitrogen for.
    yield (
        f"&CHEM ID = '{name}' CARBON = 1 HYDROGEN = 2 OXYGEN = 0.5 NITROGEN = {fuel.hcn_yield * 1.2:.4g} "
        f"CHLORINE = 0 HEAT_OF_COMBUSTION = {fuel.kj_per_kg:g} RADIATIVE_FRACTION = {RADIATED:g} /"
    )
    yield (
        f"&TABL ID = '{name}' LABELS = 'TIME', 'HRR', 'HEIGHT', 'AREA', 'CO_YIELD', 'SOOT_YIELD', "
        "'HCN_YIELD', 'HCL_YIELD', 'TRACE_YIELD' /"
    )
    growing = np.linspace(ignition.start_s, ignition.peak_s, _GROWTH_ROWS).round(2).tolist()
    for time_s in sorted({0, *growing, design.burn_s + 3 * OUTPUT_EVERY_S}):
        heat_kw = ignition.heat_release_kw(time_s)
        yield (
            f"&TABL ID = '{name}' DATA = {time_s:g}, {heat_kw:.2f}, {BASE_M:g}, "
            f"{max(heat_kw / KW_PER_M2, 0.001):.3f}, {fuel.co_yield:g}, {fuel.soot_yield:g}, "
            f"{fuel.hcn_yield:g}, 0, 0 /"
        )
    if room.sprinklered:
        head_m = min(x_m + fires.SPRINKLER_RADIUS_M, room.width_m - 0.01)
        yield (
            f"&DEVC ID = 'SPRINKLER-{name}' COMP_ID = '{where}' TYPE = 'SPRINKLER' "
            f"LOCATION = {head_m:.2f}, {y_m:.2f}, {room.height_m - 0.05:.2f} "
            f"SETPOINT = {fires.SPRINKLER_C:g} "
            f"RTI = {fires.SPRINKLER_RTI:g} SPRAY_DENSITY = {fires.SPRAY_MM_PER_S / 1000:g} /"
        )
