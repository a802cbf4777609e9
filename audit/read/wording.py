"""The phrases that answers share. They say "issued", since nobody can know what was heard."""

from collections.abc import Sequence
from typing import Final

from audit.read.rows import DecisionRow, RescueRow, Sensed

CONDITION: Final = {
    "fire": "fire",
    "smoke": "smoke",
    "blocked": "a blockage",
    "closed": "an operator's order",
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


def reading_text(row: Sensed) -> str:
    """Which sensor read what, when, against which threshold; empty if no reading is behind it."""
    if row.sensor is None or row.reading_time_s is None:
        return ""
    unit = " (smoke index)" if row.unit == "index" else unit_text(row.unit or "")
    no_number = "a value off its scale" if row.risk else "no number"
    value = no_number if row.value is None else f"{row.value:.12g}{unit}"
    when = time_text(row.reading_time_s)
    if row.quantity in ("blocked", "fire_alarm", "smoke_alarm"):
        return f"{row.sensor} signalled {'' if row.value is None else f'{row.value:g} '}at {when}"
    against = "" if row.threshold is None else f", against a threshold of {_threshold(row)}"
    return f"{row.sensor} read {value} at {when}{against}"


def _threshold(row: Sensed) -> str:
    """With as few digits as still show the reading on the side of it where it was."""
    exact, value = row.threshold or 0.0, row.value or 0.0
    rounded = (float(f"{exact:.{digits}g}") for digits in range(3 if exact < 1000 else 5, 7))
    shown = next((r for r in rounded if (value > r) == (value > exact) and value != r), exact)
    return f"{shown:.12g}{unit_text(row.unit or '')}"


def advice_text(decision: DecisionRow) -> str:
    if decision.event == "route":
        caught = "" if decision.route[0] == decision.position else f"leave {decision.position} for "
        return f"{caught}{route_text(decision.route)}, by exit {decision.exit}"
    if decision.in_the_way:
        text = f"no safe route (in the way: {names_text(decision.in_the_way)})"
    else:
        text = f"no route (the building has no {'step-free ' * decision.step_free}way out from there)"
    if decision.refuge is None:
        return f"{text}; no refuge"
    if decision.refuge == decision.position:
        return f"{text}; stay in {decision.refuge}"
    way = f" ({route_text(decision.refuge_route)})" if len(decision.refuge_route) > 1 else ""
    return f"{text}; take refuge in {decision.refuge}{way}"


def rescue_text(notice: RescueRow) -> str:
    if notice.tracked:
        who = f"{notice.occupant}, seen in {notice.position} {time_text(notice.position_age_s)} before,"
    else:
        who = f"{notice.position} (occupancy unknown)"
    text = f"{who} has had no route for {time_text(notice.duration_s)}"
    if notice.refuge not in (None, notice.position):
        text += f"; refuge in {notice.refuge}"
    standby = " (standby)" if notice.standby else ""
    if notice.access_point is None:
        return f"{text}; no exit connects to it{standby}"
    past = f", past {names_text(notice.hazards_between)}" if notice.hazards_between else ""
    return f"{text}; access by {notice.access_point}{past}{standby}"
