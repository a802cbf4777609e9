"""Every value of the method, with its source and the reason for it. The docs are generated from this."""

# ruff: noqa: E501 - a table

from dataclasses import dataclass
from typing import Final, Literal

from safecore.model import parameters as fixed
from safecore.model.observation import MILLI
from safecore.model.policy import DEFAULT_POLICY
from safecore.model.quantities import BURNT_ABOVE, COLLAPSE_MS, DENSE, MICRO, QUANTITIES, STEADY_MS

Source = Literal["from the paper", "chosen"]
_PAPER: Final = "from the paper"
_CHOSEN: Final = "chosen"


@dataclass(frozen=True, slots=True)
class Value:
    topic: str
    name: str
    value: str
    source: Source
    reason: str


def _decimal(value: int, scale: int, unit: str = "") -> str:
    whole, fraction = divmod(abs(value), scale)
    digits = f"{whole:,}.{fraction:0{len(str(scale)) - 1}}".rstrip("0").rstrip(".")
    return f"{'-' * (value < 0)}{digits} {unit}".strip()


def _milli(value: int, unit: str = "") -> str:
    return _decimal(value, MILLI, unit)


def _micro(value: int, unit: str = "") -> str:
    return _decimal(value, MICRO, unit)


def _share(level: int) -> str:
    return f"{_decimal(level, 10)} % of the threshold"


def _topic(topic: str, *rows: tuple[str, str, Source, str]) -> tuple[Value, ...]:
    return tuple(Value(topic, *row) for row in rows)


_POLICY, _WEIGHTS, _EVENTS = DEFAULT_POLICY, DEFAULT_POLICY.weights, fixed.VALUE_EVENTS
_SMOKE, _FITTED = fixed.SMOKE_MS, "Fitted to CFAST fires in three invented buildings."
_FUSION = {name: dict(meaning.weights) for name, meaning in QUANTITIES.items()}
_LOWEST = {name: meaning.lowest for name, meaning in QUANTITIES.items()}

# fmt: off
VALUES: Final = (
    *_topic(
        "Readings to hazards",
        ("period", _milli(_POLICY.period_ms, "s"), _PAPER, "Section 3.1."),
        ("temperature, full scale", _micro(QUANTITIES["temperature"].full_scale, "°C"), _PAPER, "Section 3.2."),
        ("CO₂, full scale", _micro(QUANTITIES["co2"].full_scale, "ppm"), _PAPER, "Section 3.2."),
        ("temperature in fire risk", _micro(_FUSION["temperature"]["fire"]), _PAPER, "Section 3.2."),
        ("smoke in smoke risk", _micro(_FUSION["smoke"]["smoke"]), _PAPER, "Section 3.2."),
        ("smoke in fire risk", _micro(_FUSION["smoke"]["fire"]), _CHOSEN, "Smoke alone never shows a fire."),
        ("temperature in smoke risk", _micro(_FUSION["temperature"]["smoke"]), _CHOSEN,
         "Gas above 187 °C is taken to carry smoke."),
        ("CO₂ in smoke risk", _micro(_FUSION["co2"]["smoke"]), _CHOSEN,
         "Trips at 10,500 ppm, and never for the stale air of a full classroom."),
        ("CO₂ in fire risk", _micro(_FUSION["co2"]["fire"]), _CHOSEN, "Half of its weight for smoke."),
        ("fire on threshold", _micro(_POLICY.thresholds.fire_on), _CHOSEN, "59 °C, about the tenable limit."),
        ("smoke on threshold", _micro(_POLICY.thresholds.smoke_on), _CHOSEN,
         "An optical density of 0.08/m, or about 10 m of visibility."),
        ("off thresholds", _micro(_POLICY.thresholds.fire_off), _CHOSEN,
         "42 °C, or an optical density of 0.054/m: above ordinary conditions."),
        ("hold", _milli(_POLICY.hold_ms, "s"), _CHOSEN,
         "With hysteresis alone, measured fires reopen a burning room."),
        ("silence", _milli(_POLICY.silence_ms, "s"), _CHOSEN, "A sensor that reports each minute is not silent."),
        ("lowest believable temperature", _micro(_LOWEST["temperature"], "°C"), _CHOSEN,
         "Anything lower is an error code or a broken wire."),
        ("lowest believable smoke index", _micro(_LOWEST["smoke"]), _CHOSEN, "Up to zero it is drift."),
        ("lowest believable CO₂", _micro(_LOWEST["co2"], "ppm"), _CHOSEN,
         "Analysers scaled for fire gases drift by hundreds of ppm, and -999 is an error code."),
    ),
    *_topic(
        "Other sensors",
        ("smoke detector", _micro(QUANTITIES["smoke"].detects_at or 0), _CHOSEN, "4 %/m ends standby."),
        ("heat detector", _micro(QUANTITIES["temperature"].detects_at or 0, "°C"), _CHOSEN, "Just under the hazard, and above any weather."),
        ("CO detector", _micro(QUANTITIES["co"].detects_at or 0, "ppm"), _CHOSEN, "A quarter of what closes a place."),
        ("HCN detector", _micro(QUANTITIES["hcn"].detects_at or 0, "ppm"), _CHOSEN, "Under what closes a place."),
        ("CO, full scale", _micro(QUANTITIES["co"].full_scale, "ppm"), _CHOSEN, "It closes a place at 198 ppm, half of what impairs escape in ten minutes."),
        ("HCN, full scale", _micro(QUANTITIES["hcn"].full_scale, "ppm"), _CHOSEN, "It closes a place at 8 ppm."),
        ("O₂, full scale of its fall", _micro(QUANTITIES["o2"].full_scale, "%"), _CHOSEN, "It closes a place at 18 %."),
        ("burnt above", _micro(BURNT_ABOVE, "°C"), _CHOSEN, "A sensor that has been this hot is not believed again."),
        ("a collapse", f"from {DENSE} times the threshold to clear in {_milli(COLLAPSE_MS, 's')}", _CHOSEN, "Air does not clear so fast."),
        ("a contact is steady after", _milli(STEADY_MS, "s"), _CHOSEN, "Or after the hold, if it chatters."),
    ),
    *_topic(
        "The forecast (`default` policy)",
        ("a trace", _share(fixed.TRACE_LEVEL), _CHOSEN, "About 1 %/m of smoke, a quarter of a detector's threshold."),
        ("a trace or a pre-alarm leaves", _milli(fixed.FIRST_SIGN_LEAVES_MS, "s"), _CHOSEN, _FITTED),
        ("heat, CO₂ and O₂ are followed from", _share(fixed.RISING_FROM), _CHOSEN, "29 °C, or 5,250 ppm: clean air has them too."),
        ("the least rise", f"{_share(fixed.LEAST_RISE)} in {_milli(fixed.RISE_WITHIN_MS, 's')}", _CHOSEN, "5 °C: more than noise or weather."),
        ("a trace or a rise is kept for", _milli(fixed.SIGN_LASTS_MS, "s"), _CHOSEN, "One that comes to nothing is dust or drift."),
        ("horizon", _milli(fixed.HORIZON_MS, "s"), _CHOSEN, "Beyond it the rules say little. A hazard's neighbours are always forecast."),
        ("smoke through an opening", _milli(fixed.SMOKE_MM_PER_S, "m/s"), _CHOSEN, _FITTED),
        ("smoke past a door", _milli(_SMOKE["door"], "s"), _CHOSEN, _FITTED),
        ("past a locked or self-closing door", _milli(_SMOKE["shut_door"], "s"), _CHOSEN, "It leaks, and people open it."),
        ("and first, to fill down to the door", f"{_milli(fixed.FILLING_MS_PER_M2, 's/m²')}, at most {_milli(fixed.MOST_FILLING_MS, 's')}", _CHOSEN, _FITTED),
        ("up a storey", _milli(_SMOKE["up"], "s"), _CHOSEN, _FITTED),
        ("down a storey", _milli(_SMOKE["down"], "s"), _CHOSEN, _FITTED),
        ("down a storey, from a fire found late", _milli(_SMOKE["forced_down"], "s"), _CHOSEN, _FITTED),
        ("found late", _share(fixed.FOUND_LATE_LEVEL), _CHOSEN, "The first hazard's first reading. Such sensors give no time to spare."),
        ("a threat is put off when it is within", _milli(fixed.LEAST_NOTICE_MS, "s"), _CHOSEN, "Nothing has been sensed there yet."),
        ("by half its age, and at least", _milli(fixed.LEAST_DEFERRAL_MS, "s"), _CHOSEN, "A door that has held is likely to go on holding."),
    ),
    *_topic(
        "Deadlines (`default` policy)",
        ("a second too late, in seconds of walking", str(fixed.LATENESS_WEIGHT["found_early"]), _CHOSEN, _FITTED),
        ("the same, in a fire found late", str(fixed.LATENESS_WEIGHT["found_late"]), _CHOSEN, _FITTED),
        ("margin, in a fire found early", _milli(fixed.CLOSING_MARGIN_MS, "s"), _CHOSEN, _FITTED),
        ("the longest detour round one place", _milli(fixed.MOST_DETOUR_MS, "s"), _CHOSEN, "Past that, it is simply lost."),
        ("time to start, from the first hazard", _milli(fixed.TIME_TO_START_MS, "s"), _CHOSEN, "Few people move sooner."),
        ("nearly through", _milli(fixed.NEARLY_THROUGH_MS, "s"), _CHOSEN, "Turning round takes about as long."),
        ("time between reviews", _milli(fixed.REVIEW_MS, "s"), _CHOSEN, "Two cycles. New smoke on a route does not wait for it."),
        ("for a crowd of up to", str(fixed.REVIEW_CROWD), _CHOSEN, "It grows as the square of a larger one, which is slower to change."),
    ),
    *_topic(
        "Shelter and refuges",
        ("head height", _milli(fixed.HEAD_HEIGHT_MM, "m"), _CHOSEN, "Smoke sensed this low cannot be walked under."),
        ("the hottest ceiling to walk under", f"{fixed.PASSABLE_CEILING_C} °C", _CHOSEN, "Above it, waiting is advised."),
        ("a large crowd's notices are refreshed every", _milli(fixed.CROWD_REFRESH_MS, "s"), _CHOSEN, "Thousands on the move would flood every channel."),
        ("a refuge is within", _milli(fixed.REFUGE_WITHIN_MM, "m"), _CHOSEN, "About a minute's walk."),
        ("and is at least", _decimal(fixed.SMALLEST_REFUGE_CM2, 10_000, "m²"), _CHOSEN, "Anything smaller is a riser or a cupboard."),
        ("a burning part's multiplier", f"{fixed.PART_OVER_THRESHOLD:,}", _CHOSEN, "Many cooler parts of a hazard are better than one that reads as a hazard."),
    ),
    *_topic(
        "Risk and replanning",
        ("fire", _milli(fixed.RISK["fire"]), _PAPER, "Equation 2."),
        ("smoke", _milli(fixed.RISK["smoke"]), _PAPER, "Equation 2."),
        ("blocked", _milli(fixed.RISK["blocked"]), _PAPER, "Equation 2."),
        ("crowding (`paper` policy)", _milli(fixed.RISK["crowding"]), _PAPER, "Equation 2."),
        ("warning (`default` policy)", _milli(fixed.RISK["warning"]), _CHOSEN, "Half of smoke."),
        ("unknown (`default` policy)", _milli(fixed.RISK["unknown"]), _CHOSEN,
         "Less than a known warning."),
        ("a hazard's multiplier (`default` policy)", f"{fixed.HAZARD_OVER_DOUBT:,}", _CHOSEN,
         "Nobody crosses more of a burning space to avoid spaces that are only in doubt."),
        ("leaving is remembered for", _milli(fixed.REMEMBER_LEAVING_MS, "s"), _CHOSEN,
         "A delayed position must not bring back someone who is out."),
        ("risk trigger", _milli(_POLICY.risk_trigger), _PAPER, "Section 3.2. Any change of warning or unknown also triggers."),
        ("crowding trigger", _milli(_POLICY.crowd_trigger), _PAPER, "Section 3.2."),
        ("candidates, K", str(_POLICY.candidates), _PAPER, "Section 3.5."),
    ),
    *_topic(
        "The cost of a step",
        ("distance, for each metre", _milli(_WEIGHTS.distance), _CHOSEN, "Costs then read as metres."),
        ("fire", _milli(_WEIGHTS.fire), _PAPER, "Section 4.4.3. Paid only in leaving a space cut into parts."),
        ("smoke", _milli(_WEIGHTS.smoke), _CHOSEN, "Half of fire; paid likewise."),
        ("blocked", _milli(_WEIGHTS.blocked), _CHOSEN, "Twice fire; paid likewise."),
        ("crowd", _milli(_WEIGHTS.crowd), _CHOSEN, "A full space is worth a few metres' detour."),
        ("exit distance", _milli(_WEIGHTS.exit_distance), _CHOSEN, "Only settles near ties."),
        ("fire proximity", _milli(_WEIGHTS.fire_proximity), _CHOSEN, "A short detour avoids passing a fire."),
        ("proximity, one and two spaces away", " and ".join(map(_milli, fixed.FIRE_PROXIMITY)), _CHOSEN,
         "Local, so that a fire replans only those near it."),
        ("bias", _milli(_WEIGHTS.bias), _CHOSEN, "Fewer doors win a tie."),
        ("least cost", _milli(fixed.MIN_STEP_COST), _PAPER, "Equation 3."),
        ("node value", _milli(-fixed.VALUE_WEIGHT), _PAPER, "Equation 5."),
        ("risk (`paper` policy)", str(fixed.PAPER_RISK_WEIGHT), _PAPER, "Equation 5."),
        ("crowding", _milli(fixed.CROWDING_WEIGHT), _PAPER, "Equation 5."),
        ("each storey climbed", _milli(fixed.CLIMB_COST), _PAPER, "Equation 5."),
    ),
    *_topic(
        "Crowds",
        ("a room's capacity", _milli(fixed.PEOPLE_PER_M2["room"], "people/m²"), _CHOSEN, "Rooms hold furniture."),
        ("any other space's capacity", _milli(fixed.PEOPLE_PER_M2["corridor"], "people/m²"), _CHOSEN,
         "About the density of greatest flow."),
        ("retention, δ", _milli(fixed.RETENTION), _PAPER, "Equation 4."),
        ("spread, σ", _milli(fixed.SPREAD), _PAPER, "Equation 4."),
        ("evaporation, ε", _milli(fixed.EVAPORATION), _PAPER, "Equation 4."),
        ("smoothing, α", _milli(fixed.SMOOTHING), _PAPER, "Section 3.4."),
        ("projection tick", _milli(fixed.PROJECTION_TICK_MS, "s"), _PAPER, "Section 3.1, whatever the period."),
        ("ticks to settle", str(fixed.PROJECTION_SETTLES_AFTER), _CHOSEN,
         "By then what is left of a change is under 0.001."),
        ("virtual load, λ", _milli(_POLICY.virtual_load), _PAPER, "Equation 8."),
        ("level walking speed", _milli(fixed.SPEED_MM_PER_S["level"], "m/s"), _CHOSEN, "The SFPE flow method."),
        ("speed on stairs", _milli(fixed.SPEED_MM_PER_S["stairs"], "m/s"), _CHOSEN, "The SFPE flow method."),
        ("level flow", _milli(fixed.FLOW_PER_M_PER_KS["level"], "people/s/m"), _CHOSEN, "The SFPE flow method."),
        ("flow on stairs", _milli(fixed.FLOW_PER_M_PER_KS["stairs"], "people/s/m"), _CHOSEN,
         "The SFPE flow method."),
        ("unused width", _milli(fixed.BOUNDARY_LAYER_MM, "m"), _CHOSEN, "The SFPE flow method."),
        ("least effective width", _milli(fixed.MIN_EFFECTIVE_WIDTH_MM, "m"), _CHOSEN,
         "A narrow door still passes a single file."),
        ("smallest crowd booked again", str(fixed.SMALLEST_CROWD), _CHOSEN, "Fewer are out before new advice could help."),
    ),
    *_topic(
        "The node-value table",
        ("a space catches fire", _milli(_EVENTS["fire"]), _CHOSEN, "Once cleared, it costs a metre more."),
        ("a space fills with smoke", _milli(_EVENTS["smoke"]), _CHOSEN, "Half of fire."),
        ("a space is blocked", _milli(_EVENTS["blocked"]), _CHOSEN, "Half of fire."),
        ("a space becomes congested", _milli(_EVENTS["congested"]), _CHOSEN, "Small, since it can recur."),
        ("congested from", _milli(fixed.CONGESTED), _CHOSEN, "Crowding at which Equation 9 more than halves speed."),
        ("someone gets out through it", _milli(_EVENTS["evacuated"]), _CHOSEN, "Ten people earn the most."),
        ("range", " to ".join(map(_milli, fixed.VALUE_RANGE)), _CHOSEN, "Memory never outweighs a few metres."),
    ),
)
# fmt: on
