"""What has changed in the sensors and the policy, unless it is plainly for the better."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import Final

from audit.read.wording import count_text
from buildings import policy_to_document
from buildings.files import AnyPath
from buildings.logs.sensor_map import read_map
from compliance.gate.checks import Labels, listed
from compliance.gate.comparison import Comparison, Worse
from safecore import MICRO, Building, Policy, Sensor, Site, Thresholds
from safecore.model.quantities import QUANTITIES

_RANKED: Final = {"name", "thresholds", "spaces", "hold_s", "period_s", "silence_s"}


def sensors_as_read(path: AnyPath, building: Building) -> tuple[Sensor, ...]:
    """A map's sensors. Each `unit` includes the table of values, as both settle what a reading means."""
    found = []
    for _, entry in sorted(read_map(path, building).items()):
        table = (f"{value}={state}" for value, state in entry.values.pairs)
        found.append(replace(entry.sensor, unit="; ".join(filter(None, (entry.sensor.unit, *table)))))
    return tuple(found)


def detectors(sensors: Iterable[Sensor]) -> list[Sensor]:
    """Those that notice a fire early. CO₂ and oxygen show one only once it is large."""
    meanings = ((sensor, QUANTITIES[sensor.quantity]) for sensor in sensors)
    return [sensor for sensor, meaning in meanings if meaning.watches and meaning.detects_at is not None]


def zone(sensor: Sensor, site: Site) -> frozenset[str]:
    """All that the sensor closes when it trips."""
    return frozenset(site.places[place][1] if place in site.places else place for place in sensor.places)


def sensor_changes(before: Sequence[Sensor], now: Sequence[Sensor], both: Comparison) -> Iterator[Worse]:
    """Each sensor of each place needs one of its own now: of its kind, and no coarser, lower or slower."""
    label = both.label
    old_zones = {sensor: zone(sensor, both.old.site) for sensor in before}
    new_zones = {sensor: zone(sensor, both.new.site) for sensor in now}
    free = _by_place(new_zones, both)
    was_at = _by_place(old_zones, both)
    for (place, quantity), sensors in was_at.items():
        here = free.get((place, quantity), [])
        for was in sensors:
            as_good = (s for s in here if _as_alert(s, was) and new_zones[s] <= old_zones[was])
            if successor := next(as_good, None):
                here.remove(successor)
            elif not here:
                yield place, f"{label(place)} has lost its {quantity.replace('_', ' ')} sensor {was.id}"
            elif here[0].unit != was.unit:
                yield place, f"{here[0].id} in {label(place)} is read as {here[0].unit!r}, was {was.unit!r}"
            elif new_zones[here[0]] <= old_zones[was]:
                yield place, f"{here[0].id} in {label(place)} is lower than it was, or may be silent longer"
    for (place, quantity), sensors in free.items():
        for sensor in sensors:
            covered = new_zones[sensor]
            known = any(covered <= old_zones[was] for was in was_at.get((place, quantity), ()))
            if len(covered) > 1 and not known and QUANTITIES[quantity].weights:
                yield place, wide_zone(sensor, covered, label)


def wide_zone(sensor: Sensor, covered: frozenset[str], label: Labels) -> str:
    spaces = listed(map(label, covered), len(covered))
    return f"{sensor.id} cannot tell {count_text(len(covered), 'space')} apart, and closes them all: {spaces}"


def _by_place(zones: dict[Sensor, frozenset[str]], both: Comparison) -> dict[tuple[str, str], list[Sensor]]:
    found: dict[tuple[str, str], list[Sensor]] = {}
    for sensor in sorted(zones, key=lambda sensor: (len(zones[sensor]), sensor.id)):
        for place in sorted(set(map(both.place, sensor.places))):
            found.setdefault((place, sensor.quantity), []).append(sensor)
    return found


def _as_alert(now: Sensor, was: Sensor) -> bool:
    now_mm, was_mm = (inf if each.height_mm is None else each.height_mm for each in (now, was))
    as_often = (now.heartbeat_ms or inf) <= (was.heartbeat_ms or inf)
    return now.unit == was.unit and now_mm >= was_mm and as_often


def policy_changes(before: Policy, now: Policy, label: Labels) -> Iterator[str]:
    old, new = dict(before.place_thresholds), dict(now.place_thresholds)

    def higher(where: str, was: Thresholds, levels: Thresholds) -> Iterator[str]:
        for level in ("fire_on", "fire_off", "smoke_on", "smoke_off"):
            if (value := getattr(levels, level)) > getattr(was, level):
                yield f"{where}: {level} is {value / MICRO:g}, was {getattr(was, level) / MICRO:g}"

    yield from higher("Everywhere", before.thresholds, now.thresholds)
    for place in sorted(old.keys() | new.keys()):
        yield from higher(label(place), old.get(place, before.thresholds), new.get(place, now.thresholds))
    if now.hold_ms < before.hold_ms:
        yield f"A hazard clears after {now.hold_ms / 1000:g} s, was {before.hold_ms / 1000:g} s"
    for what, was_ms, now_ms in (
        ("A cycle runs every", before.period_ms, now.period_ms),
        ("A sensor counts as silent after", before.silence_ms, now.silence_ms),
    ):
        if now_ms > was_ms:
            yield f"{what} {now_ms / 1000:g} s, was {was_ms / 1000:g} s"
    # The other settings choose among safe routes, and have no safer direction.
    was_set, now_set = _unranked(before), _unranked(now)
    for key, value in now_set.items():
        if value != was_set.get(key):
            yield f"{key} is {value}, was {was_set.get(key)}"


def _unranked(policy: Policy) -> dict[str, object]:
    settings = {key: value for key, value in policy_to_document(policy).items() if key not in _RANKED}
    weights = settings.pop("weights")
    return settings | {f"The weight {name}": weight for name, weight in weights.items()}
