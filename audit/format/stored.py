"""A type for the rows of each table, whose fields are its columns. Users query the views instead.

A field with a default was added by format 2, and is null in the rows of earlier runs.
"""

from typing import Final, Literal, NamedTuple

from safecore.model.observation import ActionKind, PointState
from safecore.model.outcome import ConditionKind, Health, Reason, ThreatRule

Flag = int  # 0 or 1. A bool would be hashed as `true`, and come back as 1.
Json = str
# Where a shared row is: its `seq`, less `CYCLE_SPAN` for each cycle by which it is earlier.
Offset = int
CYCLE_SPAN: Final = 100_000_000

RunKind = Literal["log", "live", "simulated"]
NoteKind = Literal[
    "malformed", "unknown", "oversized", "duplicate", "late", "future", "flood", "refused",  # A message.
    "gap", "resumed", "service", "outage", "unplaced",
]  # fmt: skip


class StoredRun(NamedTuple):
    kind: RunKind
    drill: Flag
    started: str
    origin: str | None
    building: str
    policy: str
    software: str
    account: str
    sources: Json
    format: int | None = None
    method: int | None = None
    zone: str | None = None


class StoredDocument(NamedTuple):
    name: str
    document: Json


class StoredPlace(NamedTuple):
    id: str
    name: str
    type: Literal["space", "link"]
    kind: str
    whole: str
    floor: int | None
    source: str | None
    target: str | None
    width_mm: int | None
    is_exit: Flag


class StoredThresholds(NamedTuple):
    place: str | None
    fire_on: int
    fire_off: int
    smoke_on: int
    smoke_off: int
    raised: Flag
    reason: str


class StoredSensor(NamedTuple):
    number: int
    id: str
    quantity: str
    unit: str
    place: str
    whole: str
    declared: Flag
    heartbeat_ms: int | None = None
    height_mm: int | None = None


class StoredReading(NamedTuple):
    time_ms: int
    sensor: int  # The `number` of a stored sensor.
    value: int | None
    raw: str
    is_number: Flag
    late: Flag
    gateway_ms: int | None
    state: PointState | None = None


class StoredPosition(NamedTuple):
    time_ms: int
    occupant: str
    space: str
    step_free: Flag
    mobility: int
    tracked: Flag
    gateway_ms: int | None


class StoredAction(NamedTuple):
    time_ms: int
    kind: ActionKind
    target: str
    operator: str
    reason: str
    refusal: str | None


class StoredChange(NamedTuple):
    time_ms: int
    place: str
    kind: ConditionKind
    active: Flag


class StoredEvidence(NamedTuple):
    time_ms: int
    place: str
    kind: ConditionKind
    sensor: str
    quantity: str
    unit: str
    reading_ms: int
    raw: str
    is_number: Flag
    risk: int
    threshold: int
    threshold_in_unit: str | None
    part: str | None = None


class StoredHealth(NamedTuple):
    time_ms: int
    sensor: str
    health: Health


class StoredDetection(NamedTuple):
    time_ms: int
    place: str  # The first of `places`.
    places: Json
    part: str | None
    sensor: str
    quantity: str
    unit: str
    reading_ms: int
    raw: str
    is_number: Flag
    threshold: int
    threshold_in_unit: str | None
    isolated: Flag


class StoredThreat(NamedTuple):
    time_ms: int
    place: str
    lost_ms: int | None
    rule: ThreatRule
    source: str | None
    link: str | None
    # The latest reading behind it, and the same sensor's earlier one.
    part: str | None
    sensor: str | None
    quantity: str | None
    unit: str | None
    reading_ms: int | None
    raw: str | None
    is_number: Flag | None
    earlier_ms: int | None
    earlier_raw: str | None
    earlier_is_number: Flag | None


class StoredTail(NamedTuple):
    """A piece of the two JSON arrays of a way. Its `rest` follows it."""

    spaces: str
    links: str
    rest: Offset | None = None


class StoredList(NamedTuple):
    """A JSON array, or a piece of one."""

    names: str
    rest: Offset | None = None


class StoredText(NamedTuple):
    text: str


class StoredDecision(NamedTuple):
    id: int
    time_ms: int
    occupant: str
    position: str
    event: Literal["route", "no_route"]
    reason: Reason
    standby: Flag
    changed: Flag
    step_free: Flag
    tracked: Flag
    spaces_head: str  # The way's two arrays begin with these, and go on in its tail.
    links_head: str
    tail: Offset
    exit: str | None
    refuge: str | None
    first_candidate: Offset
    candidates: int
    warning: str  # An array or, if `warning_rest` is a stored list, the beginning of one.
    unknown: str
    unmonitored: str
    reopened: Json
    cut_off: Offset | None
    in_the_way: Offset | None
    fault: str | None
    shelter: Flag | None = None
    crossed: Json | None = None
    threatened: str | None = None
    warning_rest: Offset | None = None
    unknown_rest: Offset | None = None
    unmonitored_rest: Offset | None = None
    threatened_rest: Offset | None = None
    afresh: Flag | None = None  # From this cycle on, nothing stored before it is shared.
    instruction: Offset | None = None


class StoredCandidate(NamedTuple):
    decision: int  # The first that had it.
    spaces_head: str
    links_head: str
    tail: Offset
    exit: str
    risk: int
    divisor: int
    cost: int
    queue_ms: int
    queue_link: str | None


class StoredSign(NamedTuple):
    time_ms: int
    space: str
    link: str | None
    toward: str | None
    instruction: str | None = None
    direction_deg: int | None = None
    vertical: str | None = None


class StoredRescue(NamedTuple):
    time_ms: int
    decision: int
    occupant: str
    tracked: Flag
    position: str
    position_age_ms: int
    duration_ms: int
    refuge: str | None
    access_point: str | None
    hazards_between: Json
    standby: Flag
    people: int | None = None
    step_free: int | None = None
    lost_ms: int | None = None


class StoredFault(NamedTuple):
    time_ms: int
    fault: str


class StoredNote(NamedTuple):
    time_ms: int | None
    kind: NoteKind
    detail: str
    message: str
    count: int  # type: ignore[assignment]  # It hides the method of a tuple.
    gateway_ms: int | None
    until_ms: int | None = None


class StoredSnapshot(NamedTuple):
    state: Json
    journal: Json


TABLE_OF: Final[dict[type[NamedTuple], str]] = {
    # What a run starts with.
    StoredRun: "sc_runs", StoredDocument: "sc_documents", StoredPlace: "sc_places",
    StoredThresholds: "sc_thresholds",
    # What the core was told.
    StoredSensor: "sc_sensors", StoredReading: "sc_readings", StoredPosition: "sc_positions",
    StoredAction: "sc_actions",
    # What it answered.
    StoredChange: "sc_changes", StoredEvidence: "sc_evidence", StoredHealth: "sc_health",
    StoredDetection: "sc_detections", StoredThreat: "sc_threats", StoredTail: "sc_tails",
    StoredList: "sc_lists", StoredDecision: "sc_decisions", StoredCandidate: "sc_candidates",
    StoredSign: "sc_signs", StoredRescue: "sc_rescues", StoredFault: "sc_faults",
    # What happened around the core.
    StoredText: "sc_texts", StoredNote: "sc_notes", StoredSnapshot: "sc_snapshots",
}  # fmt: skip
