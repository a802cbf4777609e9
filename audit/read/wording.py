"""The phrases that answers share. They say "issued", since nobody can know what was heard."""

import re
from collections.abc import Callable, Sequence
from typing import Final

from audit.read.rows import DecisionRow, DetectionRow, RescueRow, Sensed, ThreatRow
from safecore.model.quantities import QUANTITIES

When = Callable[[float], str]  # `record.clock.text` gives local times.
Label = Callable[[str], str]

CONDITION: Final = {
    "fire": "fire",
    "smoke": "smoke",
    "blocked": "a blockage",
    "closed": "an operator's order",
}
STATES: Final = {  # What a place in each condition is.
    **{kind: f"closed by {cause}" for kind, cause in CONDITION.items()},
    "warning": "in warning",
    "unknown": "without working sensors",
    "reopened": "open on an operator's word",
}
_UNITS: Final = {"C": " °C", "F": " °F", "index": "", "visibility_m": " m of visibility", "mg/m3": " mg/m³"}


def time_text(time_s: float) -> str:
    return f"{time_s:.3f}".rstrip("0").rstrip(".") + " s"


def count_text(count: int, thing: str, things: str = "") -> str:
    return f"{count:,} {thing if count == 1 else things or thing + 's'}"


def names_text(names: Sequence[str], most: int = 8) -> str:
    if len(names) > most:
        return f"{', '.join(names[: most - 1])} and {len(names) - most + 1:,} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def unit_text(unit: str) -> str:
    """What follows a number."""
    return _UNITS.get(unit, f" {unit}").rstrip()


def route_text(route: Sequence[str]) -> str:
    return " > ".join(route)


def _value_text(value: float, unit: str | None) -> str:
    return f"{value:.12g}{' (smoke index)' if unit == 'index' else unit_text(unit or '')}"


def _sensor_text(row: Sensed | DetectionRow | ThreatRow) -> str:
    return f"{row.sensor}, in {row.part}," if row.part else str(row.sensor)


def reading_text(row: Sensed | DetectionRow, when: When = time_text) -> str:
    """Which sensor read what, when, against which threshold; empty if no reading is behind it."""
    if row.sensor is None or row.reading_time_s is None:
        return ""
    sensor, at = _sensor_text(row), when(row.reading_time_s)
    if (meaning := QUANTITIES.get(row.quantity or "")) and meaning.is_contact:
        if not isinstance(row, DetectionRow) and row.value is None and row.risk == 0:
            return f"{sensor} was back to normal at {at}"
        return f"{sensor} signalled {'' if row.value is None else f'{row.value:g} '}at {at}"
    no_number = "a value off its scale" if isinstance(row, DetectionRow) or row.risk else "no number"
    value = no_number if row.value is None else _value_text(row.value, row.unit)
    against = (
        "" if row.threshold is None else f", against a threshold of {threshold_text(row.threshold, row)}"
    )
    return f"{sensor} read {value} at {at}{against}"


def detection_text(row: DetectionRow, label: Label = str, when: When = time_text) -> str:
    where, reading = names_text([label(space) for space in row.spaces], 4), reading_text(row, when)
    if row.isolated:
        return f"An isolated detector in {where} went into alarm, and was not acted on: {reading}."
    return f"{where} had a detection: {reading}."


def threat_text(row: ThreatRow, label: Label = str, when: When = time_text, where: str = "") -> str:
    """A threat and its evidence, in a sentence. `where` may say how the place lay, as "on the way"."""
    place = f"{label(row.space)}, {where}," if where else label(row.space)
    if row.lost_s is None:
        return f"{place} was no longer threatened from {when(row.time_s)}."
    lost = "taken as lost from" if row.lost_s <= row.time_s else "expected to be lost at"
    lost_at = to_the_second(when(row.lost_s))
    return f"{place} was threatened, and {lost} {lost_at}: {_grounds(row, label, when)}."


def to_the_second(time: str) -> str:
    """A forecast is no finer than that."""
    return re.sub(r"\.\d+", "", time)


def _grounds(row: ThreatRow, label: Label, when: When) -> str:
    if row.sensor is None or row.reading_time_s is None:
        by = f", by way of {label(row.link)}" if row.link else ""
        return f"smoke was expected from {label(row.source)}{by}" if row.source else "it was open to smoke"
    sensor, at = _sensor_text(row), when(row.reading_time_s)
    if row.rule == "pre_alarm":
        return f"{sensor} was in pre-alarm at {at}"
    if row.value is None or not row.unit:
        return f"{sensor} signalled at {at}"
    value = _value_text(row.value, row.unit)
    if row.earlier_value is None or row.earlier_time_s is None:
        return f"{sensor} read a first trace, {value}, at {at}"
    went = "rose" if row.value >= row.earlier_value else "fell"
    return f"{sensor} {went} from {row.earlier_value:.12g} at {when(row.earlier_time_s)} to {value} at {at}"


def threshold_text(exact: float, row: Sensed | DetectionRow | ThreatRow) -> str:
    """With as few digits as still show the reading on the side of it where it was."""
    value = row.value or 0.0
    rounded = (float(f"{exact:.{digits}g}") for digits in range(3 if exact < 1000 else 5, 7))
    shown = next((r for r in rounded if (value > r) == (value > exact) and value != r), exact)
    return f"{shown:.12g}{unit_text(row.unit or '')}"


def advice_text(decision: DecisionRow) -> str:
    if decision.event == "route":
        leaving = route_text(decision.crossed) or decision.position
        caught = "" if decision.route[:1] == (decision.position,) else f"leave {leaving} for "
        return f"{caught}{route_text(decision.route)}, by exit {decision.exit}"
    if decision.in_the_way:
        text = f"no safe route (in the way: {names_text(decision.in_the_way)})"
    else:
        text = f"no route (the building has no {'step-free ' * decision.step_free}way out from there)"
    if not decision.shelter:
        return f"{text}; not told to wait"
    if decision.refuge is None:
        return f"{text}; no refuge"
    if decision.refuge == decision.position:
        return f"{text}; stay in {decision.refuge}"
    way = f" ({route_text(decision.refuge_route)})" if len(decision.refuge_route) > 1 else ""
    return f"{text}; take refuge in {decision.refuge}{way}"


def rescue_text(notice: RescueRow, when: When = time_text) -> str:
    if notice.tracked:
        who = f"{notice.occupant}, seen in {notice.position} {time_text(notice.position_age_s)} before,"
    else:
        who = f"{notice.position} (occupancy unknown)"
    text = f"{who} has had no route for {time_text(notice.duration_s)}"
    if notice.people:
        text += f"; {count_text(notice.people, 'person', 'people')} there"
    if notice.step_free:
        text += f"; {notice.step_free:,} in need of a step-free way"
    if notice.lost_s is not None:
        lost = "was lost" if notice.lost_s <= notice.time_s else "was expected to be lost"
        text += f"; the place {lost} at {to_the_second(when(notice.lost_s))}"
    if notice.refuge not in (None, notice.position):
        text += f"; refuge in {notice.refuge}"
    standby = " (standby)" if notice.standby else ""
    if notice.access_point is None:
        return f"{text}; no exit connects to it{standby}"
    past = f", past {names_text(notice.hazards_between)}" if notice.hazards_between else ""
    return f"{text}; access by {notice.access_point}{past}{standby}"
