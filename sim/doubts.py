"""What in a scenario can make a run look safer than it is."""

from collections.abc import Iterator
from typing import Final

from sim.fire.air import MEASURED
from sim.scenario.definition import Scenario

THIN_S: Final = 60  # A margin under this is marked.


def doubts(scenario: Scenario, last_out_s: float | None, sampled: bool = False) -> Iterator[str]:
    """`last_out_s` is None unless all got out. A `sampled` scenario burns even if it states no fire."""
    fire = scenario.fire
    burns = sampled or fire.model or fire.probed
    if burns and scenario.movement == "flow" and not scenario.pre_movement.high_s:
        yield "Everyone sets off the moment the alarm sounds, so RSET is too short. Give 'pre_movement'."
    if last_out_s is None:
        return
    if fire.end_s < last_out_s + THIN_S:
        yield (
            f"The modelled fire ends less than {THIN_S} s after the last person is out. "
            "A space that is tenable until then may have almost no margin."
        )
    elif any(reading.sensor.quantity in MEASURED for reading in fire.logged) and not fire.probed:
        logged_s = fire.logged[-1].time_ms / 1000
        if logged_s < last_out_s:
            yield (
                f"The log ends at {logged_s:,.0f} s, before everyone is out. "
                "What it shows of the air is taken to get no worse."
            )
