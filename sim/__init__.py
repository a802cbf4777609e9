"""Fire, people who move, and studies. It drives the core through its public API."""

import os
from typing import Any

from sim.engine import simulate
from sim.fire.design_fire import DesignFire, Ignition
from sim.fire.truth import Fire, Tenability, scripted
from sim.result import Result
from sim.scenario.definition import Guidance, PreMovement, Scenario, Sensing

__all__ = [
    "DesignFire",
    "Fire",
    "Guidance",
    "Ignition",
    "PreMovement",
    "Result",
    "Scenario",
    "Sensing",
    "Tenability",
    "load_scenario",
    "scripted",
    "simulate",
]


def load_scenario(source: str | os.PathLike[str], **overrides: Any) -> Scenario:
    """Read a scenario file or a shipped scenario; its namesake in `scenario_file` lists the overrides."""
    from sim.scenario import scenario_file  # Only those who read files pay for pydantic.

    return scenario_file.load_scenario(source, **overrides)
