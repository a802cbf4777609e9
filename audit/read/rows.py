"""A type for the rows of each view. The fields are the view's columns: seconds, and users' own units."""

from dataclasses import dataclass
from typing import Literal

from audit.format.entry import EntryKind
from safecore.model.observation import ActionKind, PointState
from safecore.model.outcome import ConditionKind, Health, Reason, ThreatRule
from safecore.model.quantities import Quantity

Names = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class RunRow:
    run: str
    kind: Literal["log", "live", "simulated"]
    drill: bool
    started: str  # ISO 8601, in UTC.
    origin: str | None  # The wall time of 0 on the run's clock, where the run had one.
    building: str
    policy: str
    software: str
    account: str  # The operating-system account that ran it.
    sources: dict[str, str]
    last_cycle: int
    last_time_s: float | None
    finished: bool
    hash: str
    format: int  # How its rows are stored and hashed.
    method: int  # Which version of the core decided.
    zone: str | None  # The time zone of the site, where it was known.
    damaged: bool = False  # Its own row is missing or unreadable, so the fields above are stand-ins.


@dataclass(frozen=True, slots=True)
class CycleRow:
    cycle: int
    kind: EntryKind
    time_s: float | None
    wall_time: str


@dataclass(frozen=True, slots=True)
class ThresholdRow:
    space: str | None  # None is everywhere.
    fire_on: float
    fire_off: float
    smoke_on: float
    smoke_off: float
    raised: bool
    reason: str


@dataclass(frozen=True, slots=True)
class ReadingRow:
    """A reading, once for each place that its sensor covers."""

    cycle: int
    time_s: float
    sensor: str
    space: str
    quantity: Quantity
    value: float | None  # In `unit`; None if `raw` is not a number.
    unit: str
    raw: str
    standard_value: float | None  # In the base unit of the quantity; None if the sensor gave no value.
    late: bool
    gateway_time_s: float | None
    part: str | None  # The part of `space` that the sensor is in.
    state: PointState


@dataclass(frozen=True, slots=True)
class PositionRow:
    cycle: int
    time_s: float
    occupant: str
    space: str
    step_free: bool
    tracked: bool
    gateway_time_s: float | None


@dataclass(frozen=True, slots=True)
class ActionRow:
    cycle: int
    time_s: float
    kind: ActionKind
    target: str
    operator: str
    reason: str
    refusal: str | None


@dataclass(frozen=True, slots=True)
class Sensed:
    """A place's condition and a reading behind it. An operator's action has no reading."""

    space: str  # A whole space or a link.
    kind: ConditionKind
    sensor: str | None
    quantity: Quantity | None
    reading_time_s: float | None
    value: float | None
    unit: str | None
    threshold: float | None  # In `unit`.
    risk: float | None
    risk_threshold: float | None
    part: str | None  # The part of `space` that the sensor is in.


@dataclass(frozen=True, slots=True)
class HazardRow(Sensed):
    """A spell in one condition, from `time_s` up to `cleared_s`, with the first reading that set it."""

    cycle: int
    time_s: float
    cleared_s: float | None

    def holds_at(self, time_s: float) -> bool:
        return self.time_s <= time_s and (self.cleared_s is None or time_s < self.cleared_s)


@dataclass(frozen=True, slots=True)
class ChangeRow(Sensed):
    """A place entered or left a condition; once for each reading behind that."""

    cycle: int
    time_s: float
    active: bool


@dataclass(frozen=True, slots=True)
class EvidenceRow(Sensed):
    """A hazard in force at a decision; once for each reading that set it."""

    decision: int
    since_s: float


@dataclass(frozen=True, slots=True)
class DetectionRow:
    """A sensor began to show its detector's own threshold. An isolated one is only announced."""

    cycle: int
    time_s: float
    space: str  # The first of `spaces`.
    spaces: Names  # The whole spaces or links that the sensor covers.
    part: str | None
    sensor: str
    quantity: Quantity
    reading_time_s: float
    value: float | None
    unit: str
    threshold: float | None  # In `unit`; None for an alarm point.
    isolated: bool


@dataclass(frozen=True, slots=True)
class ThreatRow:
    """An open place was expected to be a hazard at `lost_s`. If not `active`, that was withdrawn."""

    cycle: int
    time_s: float
    until_s: float | None  # When it was next revised or withdrawn.
    space: str
    active: bool
    lost_s: float | None
    rule: ThreatRule
    source: str | None  # Under `open_to`: where smoke was expected from, and by which link.
    link: str | None
    part: str | None
    sensor: str | None
    quantity: Quantity | None
    reading_time_s: float | None
    value: float | None
    unit: str | None
    earlier_time_s: float | None  # Under `rising`: the same sensor's earlier reading.
    earlier_value: float | None


@dataclass(frozen=True, slots=True)
class HealthRow:
    cycle: int
    time_s: float
    sensor: str
    health: Health


@dataclass(frozen=True, slots=True)
class DecisionRow:
    cycle: int
    id: int
    time_s: float
    occupant: str
    position: str
    event: Literal["route", "no_route"]
    route: Names  # Empty for `no_route`.
    exit: str | None
    links: Names  # From the position, to outdoors or to the refuge.
    refuge: str | None
    refuge_route: Names
    reason: Reason
    standby: bool
    changed: bool
    step_free: bool
    tracked: bool
    warning: Names
    unknown: Names
    unmonitored: Names
    reopened: Names
    in_the_way: Names
    fault: str | None
    shelter: bool  # With no route: told to wait at the refuge, and not only that none was confirmed clear.
    crossed: Names  # The parts of the hazard that they were caught in, on the way out of it.
    threatened: Names
    instruction: str | None  # The words, as issued. Format 1 had none.
    seq: int


@dataclass(frozen=True, slots=True)
class CandidateRow:
    decision: int
    rank: int  # From 1, in TWO_TIER order.
    chosen: bool
    route: Names
    exit: str
    links: Names
    risk: float
    cost: float
    queue_s: float
    queue_link: str | None


@dataclass(frozen=True, slots=True)
class SignRow:
    cycle: int
    time_s: float
    space: str
    link: str | None  # None is "no safe way".
    toward: str | None
    instruction: str | None
    direction_deg: int | None  # Clockwise from the top of the plan.
    vertical: Literal["up", "down"] | None


@dataclass(frozen=True, slots=True)
class RescueRow:
    cycle: int
    time_s: float
    decision: int
    occupant: str
    tracked: bool  # If not, the occupancy is unknown.
    position: str
    position_age_s: float
    duration_s: float
    refuge: str | None
    access_point: str | None
    hazards_between: Names
    standby: bool
    people: int | None  # Everyone known to be in that space; None if it may hold any number.
    step_free: int | None  # How many of them need a step-free way; None in format 1.
    lost_s: float | None  # When the space was or would be a hazard.


@dataclass(frozen=True, slots=True)
class FaultRow:
    cycle: int
    time_s: float
    decision: int | None  # None if it was the signs that the gate refused.
    fault: str


@dataclass(frozen=True, slots=True)
class NoteRow:
    cycle: int
    time_s: float | None
    kind: str
    detail: str
    message: str
    count: int
    gateway_time_s: float | None
    until_s: float | None  # When an outage ended.
