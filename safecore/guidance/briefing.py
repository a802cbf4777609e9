"""What guidance is told in a cycle, and what it answers. Only `safecore.release` puts an answer in force."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from safecore.hazards.fusion import Fusion
from safecore.model.graph import Site
from safecore.model.observation import Position, Reading
from safecore.model.outcome import Advice, Change, Conditions, Decision, RescueNotice, Threat
from safecore.model.policy import Policy, Thresholds
from safecore.proved.gate import World


@dataclass(slots=True)
class Briefing:
    site: Site
    policy: Policy
    thresholds: Mapping[str, Thresholds]  # By place, where they are not the policy's general ones.
    time_ms: int
    standby: bool
    was_standby: bool
    conditions: Conditions
    worlds: tuple[World, ...]  # By zone.
    fusion: Fusion
    readings: tuple[Reading, ...]  # This cycle's, in any order, those late, faulty or isolated too.
    changes: tuple[Change, ...]
    recounted: frozenset[str]  # Places whose headcount may have changed.
    positions: Mapping[str, Position]  # Of everyone indoors.
    moves: Mapping[str, Position | None]  # Where those who came, moved, changed or left were before.
    advice: tuple[Advice, ...]  # By zone, as the last cycle left it.
    last_id: int  # Of the last decision.


@dataclass(slots=True)
class Proposal:
    """Whatever it does not replace stays in force, and must still be safe."""

    decisions: tuple[Decision, ...] = ()
    signs: Mapping[int, tuple[int, ...]] = field(default_factory=dict)  # By zone: the arc of every space.
    threats: tuple[Threat, ...] = ()
    rescues: tuple[RescueNotice, ...] = ()
    faults: tuple[str, ...] = ()
    next_ms: int | None = None  # When it wants a cycle, if no input comes first.
