"""What each sensor covers, and the limits at which its readings begin to matter."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from safecore.hazards.sensing import on_and_off
from safecore.model.errors import InputError
from safecore.model.graph import Site
from safecore.model.observation import Observation, Sensor
from safecore.model.policy import Policy, Thresholds
from safecore.model.quantities import QUANTITIES, UNREACHED, SensedKind
from safecore.proved.hold import Limits
from safecore.proved.latch import highest_under

Channel = tuple[str, SensedKind]  # A place, and a kind of hazard there.


@dataclass(frozen=True, slots=True)
class Coverage:
    sensor: Sensor
    limits: Mapping[Channel, Limits]
    quiet: tuple[int, int]  # The lowest and highest value that is believable, and under every threshold.


def thresholds_by_place(site: Site, policy: Policy) -> dict[str, Thresholds]:
    by_place: dict[str, Thresholds] = {}
    for name, thresholds in policy.place_thresholds:
        if by_place.setdefault(site.place(name), thresholds) != thresholds:
            raise InputError(f"the policy gives {site.place(name)!r} two different sets of thresholds")
    return by_place


def coverage_of(sensor: Sensor, site: Site, policy: Policy, thresholds: Mapping[str, Thresholds]) -> Coverage:
    _check(sensor, site)
    meaning, limits = QUANTITIES[sensor.quantity], {}
    for place in sorted(set(map(site.place, sensor.places))):
        for kind, weight in meaning.weights:
            risks = on_and_off(thresholds.get(place, policy.thresholds), kind)
            on, off = (highest_under(risk, weight, meaning.full_scale) for risk in risks)
            limits[place, kind] = Limits(on, off, meaning.needs_operator_above)
    calm = min([limit.off for limit in limits.values()] + [(meaning.detects_at or UNREACHED) - 1])
    quiet = (meaning.level(calm), UNREACHED) if meaning.falls_from else (meaning.lowest, calm)
    return Coverage(sensor, limits, quiet)


def _check(sensor: Sensor, site: Site) -> None:
    if sensor.quantity not in QUANTITIES:
        raise InputError(f"sensor {sensor.id!r} has the unknown quantity {sensor.quantity!r}")
    if not sensor.places:
        raise InputError(f"sensor {sensor.id!r} covers no space or link")
    if sensor.quantity == "headcount" and any(site.place(name) not in site.spaces for name in sensor.places):
        raise InputError(f"sensor {sensor.id!r} counts people on a link; put it in a space")
    if sensor.heartbeat_ms is not None and sensor.heartbeat_ms <= 0:
        raise InputError(f"sensor {sensor.id!r} has a heartbeat that is not above zero")


def screen(
    coverages: Mapping[str, Coverage], observation: Observation, cover: Callable[[Sensor], Coverage]
) -> tuple[Mapping[str, Coverage], set[str]]:
    """The coverages with those of any new sensors, and the sensors that read anything but quiet."""
    new: dict[str, Coverage] = {}
    for sensor in (*observation.sensors, *[reading.sensor for reading in observation.readings]):
        coverage = coverages.get(sensor.id) or new.get(sensor.id)
        if coverage is None:
            new[sensor.id] = cover(sensor)
        elif coverage.sensor is not sensor and coverage.sensor != sensor:
            raise InputError(f"sensor {sensor.id!r} is described in two different ways")
    coverages, loud = {**coverages, **new} if new else coverages, set()
    for reading in observation.readings:
        low, high = coverages[reading.sensor.id].quiet
        if reading.value is None or not low <= reading.value <= high:
            loud.add(reading.sensor.id)
    return coverages, loud
