"""How bad each hazard is known to be: whether it has come down to head height, and in which of its parts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Final

from safecore.guidance.briefing import Briefing
from safecore.guidance.signals import level_of
from safecore.hazards.sensing import is_fault
from safecore.model.observation import MILLI, Reading
from safecore.model.parameters import HEAD_HEIGHT_MM, PASSABLE_CEILING_C
from safecore.model.quantities import MICRO, QUANTITIES

_UNREAD_PART: Final = MILLI - 1  # Worse than any part that reads clear, and better than any that does not.


@dataclass(frozen=True, slots=True)
class Severity:
    """For as long as a hazard lasts, it is never thought milder than it once was."""

    overhead: frozenset[str] = frozenset()  # Hazards that nothing shows to be at head height.
    impassable: frozenset[str] = frozenset()  # All the others.
    exposure: Mapping[str, int] = field(default_factory=dict)  # By part; 1,000 is the threshold.


def update_severity(before: Severity, briefing: Briefing) -> tuple[Severity, set[str]]:
    """The severity now, and the standing hazards that have become worse."""
    burning = briefing.conditions.fire | briefing.conditions.smoke
    if not briefing.policy.foresight or not (burning or before.overhead or before.impassable):
        return before, set()
    site, known = briefing.site, before.overhead | before.impassable
    impassable = set(before.impassable & burning)
    read = {part: level for part, level in before.exposure.items() if site.place(part) in burning}
    for reading in _fresh_readings(briefing, burning - known):
        for name in reading.sensor.places:
            if (place := site.place(name)) in burning:
                if place not in impassable and _bars_the_way(reading, briefing):
                    impassable.add(place)
                if name != place or len(site.graphs[site.zone_of(place)].parts.get(place, ())) > 1:
                    _note_exposure(read, name, reading, briefing)
    worse = {site.place(part) for part, level in read.items() if level != before.exposure.get(part)}
    severity = Severity(burning - impassable, frozenset(impassable), read)
    return severity, (worse | (impassable - before.impassable)) & known


def exposure_by_part(severity: Severity, briefing: Briefing) -> dict[str, int]:
    """The level in every part of each hazard that has a sensor in some part."""
    site, levels = briefing.site, {}
    for place in set(map(site.place, severity.exposure)):
        graph = site.graphs[site.zone_of(place)]
        for part in map(graph.ids.__getitem__, graph.parts[place]):
            levels[part] = severity.exposure.get(part, _UNREAD_PART)
    return levels


def _fresh_readings(briefing: Briefing, new_hazards: frozenset[str]) -> Iterator[Reading]:
    fusion = briefing.fusion
    earlier = (fusion.latest.get(name) for place in new_hazards for name in fusion.sensors_at.get(place, ()))
    for reading in (*filter(None, earlier), *briefing.readings):
        if reading.sensor.id not in fusion.isolated and not is_fault(reading):
            yield reading


def _note_exposure(levels: dict[str, int], part: str, reading: Reading, briefing: Briefing) -> None:
    """Levels go up by steps, so that a part that is slowly warming does not replan people in every cycle."""
    level, step = level_of(reading, briefing), MILLI // 8
    if QUANTITIES[reading.sensor.quantity].is_contact and level:
        level = MILLI  # An alarm shows that the threshold is passed, and no more.
    while step * 2 <= level:
        step *= 2
    if QUANTITIES[reading.sensor.quantity].watches:
        levels[part] = max(levels.get(part, 0), step)


def _bars_the_way(reading: Reading, briefing: Briefing) -> bool:
    """Smoke and warm gas under a ceiling can be seen and walked under. Flames and poisons cannot."""
    sensor, value = reading.sensor, reading.value or 0
    if sensor.quantity == "layer_height":
        return value < HEAD_HEIGHT_MM * MILLI
    if level_of(reading, briefing) < MILLI:
        return False
    if sensor.height_mm is not None and sensor.height_mm <= HEAD_HEIGHT_MM:
        return True
    if sensor.quantity == "temperature":
        return value >= PASSABLE_CEILING_C * MICRO
    return sensor.quantity not in ("smoke", "smoke_alarm")
