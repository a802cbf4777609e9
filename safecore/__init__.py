"""Every decision, as pure functions of frozen values: no I/O, clock, randomness or global state."""

from safecore.cycle import State, cycle_at, start, step
from safecore.guidance.rescue import urgency
from safecore.guidance.routes import plan_routes
from safecore.hazards.exclusion import Exclusions, check_route, exclude_hazards
from safecore.model.building import OUTDOORS, Building, Link, Space
from safecore.model.errors import GateError, InputError
from safecore.model.graph import Site, compile_site
from safecore.model.observation import (
    MILLI,
    Action,
    Observation,
    Occupant,
    Position,
    Reading,
    Sensor,
    untracked_positions,
)
from safecore.model.outcome import (
    ActionResult,
    Candidate,
    Change,
    Conditions,
    CutOff,
    Decision,
    Detection,
    Evidence,
    HealthChange,
    Outcome,
    Plan,
    RescueNotice,
    Sign,
    Threat,
)
from safecore.model.policy import DEFAULT_POLICY, PAPER_POLICY, Policy, Thresholds, Weights
from safecore.model.quantities import MICRO
from safecore.proved.two_tier import Score
from safecore.routing.ranking import sort_two_tier
from safecore.snapshot import dump_state, load_state
from safecore.tripping import would_trip

__all__ = [
    "DEFAULT_POLICY",
    "MICRO",
    "MILLI",
    "OUTDOORS",
    "PAPER_POLICY",
    "Action",
    "ActionResult",
    "Building",
    "Candidate",
    "Change",
    "Conditions",
    "CutOff",
    "Decision",
    "Detection",
    "Evidence",
    "Exclusions",
    "GateError",
    "HealthChange",
    "InputError",
    "Link",
    "Observation",
    "Occupant",
    "Outcome",
    "Plan",
    "Policy",
    "Position",
    "Reading",
    "RescueNotice",
    "Score",
    "Sensor",
    "Sign",
    "Site",
    "Space",
    "State",
    "Threat",
    "Thresholds",
    "Weights",
    "check_route",
    "compile_site",
    "cycle_at",
    "dump_state",
    "exclude_hazards",
    "load_state",
    "plan_routes",
    "sort_two_tier",
    "start",
    "step",
    "untracked_positions",
    "urgency",
    "would_trip",
]
