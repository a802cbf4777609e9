"""The `&DEVC` lines with which a user's own FDS run comes back as a sensor log, and their map."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Final

from shapely import Polygon

from buildings.names import quoted
from safecore import Building, InputError, Sensor, Space
from sim.fire.cfast_input import safe_id
from sim.fire.detectors import SOUNDED_BY
from sim.fire.enclosure import CEILING_M

PROBE_PREFIX: Final = "AIR-"
UNDER_CEILING_M: Final = 0.1
# For each quantity, what FDS calls it and the unit that it writes.
_QUANTITIES: Final = {
    "temperature": ("QUANTITY='TEMPERATURE'", "C"),
    "smoke": ("QUANTITY='EXTINCTION COEFFICIENT'", "k/m"),
    "co": ("QUANTITY='VOLUME FRACTION', SPEC_ID='CARBON MONOXIDE'", "mol/mol"),
    "co2": ("QUANTITY='VOLUME FRACTION', SPEC_ID='CARBON DIOXIDE'", "mol/mol"),
    "o2": ("QUANTITY='VOLUME FRACTION', SPEC_ID='OXYGEN'", "mol/mol"),
    "hcn": ("QUANTITY='VOLUME FRACTION', SPEC_ID='HYDROGEN CYANIDE'", "mol/mol"),
}


@dataclass(frozen=True, slots=True)
class Device:
    id: str
    space: Space
    quantity: str
    height_m: float | None  # None is under the ceiling.

    def line(self) -> str:
        space = self.space
        inside = Polygon(space.footprint_mm).buffer(0).representative_point()
        above_m = self.height_m or (space.height_mm or CEILING_M * 1000) / 1000 - UNDER_CEILING_M
        floor_m = space.floor * CEILING_M if space.elevation_mm is None else space.elevation_mm / 1000
        position = f"{inside.x / 1000:.2f},{inside.y / 1000:.2f},{floor_m + above_m:.2f}"
        return f"&DEVC ID='{self.id}', XYZ={position}, {_QUANTITIES[self.quantity][0]} /"

    def map_row(self) -> dict[str, object]:
        return {
            "sensor": self.id,
            "space": self.space.id,
            "quantity": self.quantity,
            "unit": _QUANTITIES[self.quantity][1],
            "height_m": self.height_m,
        }


def devices(building: Building, sensors: Iterable[Sensor], head_height_m: float, hcn: bool) -> list[Device]:
    """Probes of the air at head height in every space, and then the building's own sensors."""
    spaces = building.walkable_spaces()
    for space in spaces:
        if Polygon(space.footprint_mm).buffer(0).is_empty:
            raise InputError(
                f"space {quoted(space.id)} has no footprint, so FDS's devices cannot be placed; "
                "import the building from IFC, or give each space its footprint"
            )
    probes = (
        Device(f"{PROBE_PREFIX}{safe_id(space.id)}-{quantity}", space, quantity, head_height_m)
        for space in spaces
        for quantity in _QUANTITIES
        if hcn or quantity != "hcn"
    )
    return [*probes, *_installed(spaces, sensors)]


def _installed(spaces: Iterable[Space], sensors: Iterable[Sensor]) -> Iterator[Device]:
    """An alarm becomes a device of what sets it off. One for a whole space stands in its largest part."""
    by_size = sorted(spaces, key=lambda space: space.area_cm2)
    named = {space.whole: space for space in by_size} | {space.id: space for space in by_size}
    for sensor in sensors:
        quantity = SOUNDED_BY.get(sensor.quantity, sensor.quantity)
        places = [place for place in sensor.places if place in named and quantity in _QUANTITIES]
        for place in places:
            name = safe_id(sensor.id if len(places) == 1 else f"{sensor.id}-{place}")
            height_m = None if sensor.height_mm is None else sensor.height_mm / 1000
            yield Device(
                f"S-{name}" if name.startswith(PROBE_PREFIX) else name, named[place], quantity, height_m
            )
