"""A fusion that opens a place too soon, to see that the ledger refuses it."""

from dataclasses import replace
from random import Random
from typing import Any
from unittest.mock import patch

from safecore import Change, Observation, State, step
from safecore.hazards.fusion import Fused
from specs.model.counterexample import require


def check_no_early_opening(state: State, promised: set[tuple[str, str]], dice: Random) -> None:
    """Whatever the history promises is closed, and stays closed if the fusion tries to open it."""
    for place, kind in sorted(promised):
        require(place in getattr(state.conditions, kind), f"{place!r} is open, though it was shown as {kind}")
    if not promised:
        return
    place, kind = dice.choice(sorted(promised))
    hazard: Any = kind
    opened = replace(state.conditions, **{kind: state.conditions.of(hazard) - {place}})
    lie = Fused(replace(state.fusion, conditions=opened), state.standby, (Change(place, hazard, False),))
    now = (state.time_ms or 0) + 1
    with patch("safecore.cycle.fuse", lambda *_: lie):
        after, outcome = step(replace(state, next_ms=now), Observation(now))
    require(place in after.conditions.of(hazard), f"the {kind} in {place!r} can be ended too soon")
    require(outcome.faults, f"no fault is recorded when the {kind} in {place!r} is ended too soon")
