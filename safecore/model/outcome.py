"""What the core gives back: plans, decisions, and everything else that a cycle changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final, Literal

from safecore.model.errors import GateError
from safecore.model.graph import Graph
from safecore.model.observation import Action, Occupant, Reading
from safecore.model.quantities import SensedKind
from safecore.proved.gate import Route
from safecore.proved.two_tier import Score

# `blocked` comes from a contact and `closed` from an operator.
HazardKind = Literal["fire", "smoke", "blocked", "closed"]
ConditionKind = Literal[HazardKind, "warning", "unknown", "reopened"]
Health = Literal["ok", "faulty", "silent", "isolated", "disabled", "unheard"]
ThreatRule = Literal["rising", "trace", "pre_alarm", "open_to"]
# Why someone was planned for; where several hold, the first of these.
Reason = Literal["first", "alarm", "cleared", "hazard", "moved", "threat", "risk", "crowd"]

# A candidate's score, arcs, expected wait and its link. Plans keep these, which are far quicker to make.
Ranked = tuple[Score, tuple[int, ...], int, str | None]

HAZARD_KINDS: Final[tuple[HazardKind, ...]] = ("fire", "smoke", "blocked", "closed")


@dataclass(frozen=True, slots=True)
class Conditions:
    """The places (whole spaces and links) in each condition."""

    fire: frozenset[str] = frozenset()
    smoke: frozenset[str] = frozenset()
    blocked: frozenset[str] = frozenset()
    closed: frozenset[str] = frozenset()
    warning: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()
    reopened: frozenset[str] = frozenset()  # By an operator, against an isolated sensor.
    monitored: frozenset[str] = frozenset()

    def of(self, kind: ConditionKind) -> frozenset[str]:
        places: frozenset[str] = getattr(self, kind)
        return places


@dataclass(frozen=True, slots=True)
class Candidate:
    """One of the K cheapest ways out, with its TWO_TIER score in thousandths. It is not released."""

    score: Score
    arcs: tuple[int, ...]
    graph: Graph = field(compare=False, repr=False)
    queue_ms: int = 0  # The wait expected on the way, under capacity coordination.
    queue_link: str | None = None  # Where most of that wait arises.

    @property
    def spaces(self) -> tuple[str, ...]:
        """The position, safe or not, and every space after it."""
        return self.graph.spaces_along(self.graph.tail[self.arcs[0]], self.arcs)

    @property
    def links(self) -> tuple[str, ...]:
        return self.graph.links_along(self.arcs)

    @property
    def exit(self) -> str:
        return self.graph.link_ids[self.arcs[-1]]


@dataclass(frozen=True, slots=True)
class CutOff:
    """Why there is no safe route, and how rescuers can best get in."""

    # The certificate: every space of the zone with no way out. It holds no usable exit and no safe
    # link leaves it. The plans of one cycle share the one tuple.
    spaces: tuple[str, ...]
    in_the_way: tuple[str, ...]  # Hazardous spaces and links around what can still be reached.
    access_point: str | None  # The exit with the fewest hazards between; None if nothing connects.
    hazards_between: tuple[str, ...]
    shelter: bool = True


@dataclass(frozen=True, slots=True)
class Plan:
    """What one occupant should do. There is a route exactly when `cut_off` is None."""

    occupant: Occupant
    position: str
    released: Route | None  # From the gate: the way out or, if cut off, the way to a refuge.
    graph: Graph = field(compare=False, repr=False)
    ranked: tuple[Ranked, ...] = ()
    cut_off: CutOff | None = None
    # The places on the released way that are in each of these conditions.
    warning: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
    unmonitored: tuple[str, ...] = ()
    reopened: tuple[str, ...] = ()
    fault: str | None = None  # Why the search's answer gave way to the plain fallback.
    threatened: tuple[str, ...] = ()  # The places on the released way that are under threat.

    def given_to(self, occupant: Occupant) -> "Plan":
        """The same plan for someone else in the same place, with the same need for step-free routes."""
        if occupant.step_free != self.occupant.step_free:
            raise GateError(f"the plan of {self.occupant.id!r} does not fit {occupant.id!r}")
        return Plan(
            occupant, self.position, self.released, self.graph, self.ranked, self.cut_off,
            self.warning, self.unknown, self.unmonitored, self.reopened, self.fault, self.threatened,
        )  # fmt: skip

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        """In TWO_TIER order. Without a fault the first is the route."""
        return tuple([Candidate(score, arcs, self.graph, ms, link) for score, arcs, ms, link in self.ranked])

    @property
    def path(self) -> tuple[str, ...]:
        """The safe spaces of the released way, whether it leads outdoors or to a refuge."""
        if self.released is None:
            return ()
        return self.graph.spaces_along(self.released.position, self.released.arcs)[self.released.start :]

    @property
    def crossed(self) -> tuple[str, ...]:
        """The parts of the hazard that someone is caught in, which they pass to leave it; theirs first."""
        if self.released is None:
            return ()
        return self.graph.spaces_along(self.released.position, self.released.arcs)[: self.released.start]

    @property
    def shelter(self) -> bool:
        """With no route, True says to wait at the refuge. False says only that none is confirmed clear."""
        return self.cut_off is not None and self.cut_off.shelter

    @property
    def links(self) -> tuple[str, ...]:
        """Every link to take from the position, to outdoors or to a refuge."""
        return self.graph.links_along(self.released.arcs) if self.released else ()

    @property
    def route(self) -> tuple[str, ...]:
        """The safe spaces from the position, or from the first safe one, to outdoors; empty if cut off."""
        return () if self.cut_off else self.path

    @property
    def exit(self) -> str | None:
        return None if self.cut_off or not self.released else self.graph.link_ids[self.released.arcs[-1]]

    @property
    def refuge(self) -> str | None:
        return self.path[-1] if self.cut_off and self.released else None


@dataclass(frozen=True, slots=True)
class Decision:
    """A plan as issued. It stands until the next one, or until its occupant is outdoors."""

    id: int  # 1, 2, 3... within a run.
    time_ms: int
    plan: Plan
    reason: Reason
    standby: bool  # There has been no fire, smoke or operator's start yet.
    changed: bool  # False if it only confirms what was left of the standing way.


@dataclass(frozen=True, slots=True)
class Advice:
    """What is in force in one zone."""

    standing: Mapping[str, Decision] = field(default_factory=dict)  # By occupant id.
    sign_arcs: tuple[int, ...] = ()  # By space; -1 is "no safe way".


@dataclass(frozen=True, slots=True)
class Evidence:
    """A reading, its fused risk, and the threshold that it was held against, in millionths."""

    reading: Reading
    risk: int
    threshold: int
    kind: SensedKind  # The hazard that the risk is of.


@dataclass(frozen=True, slots=True)
class Detection:
    """A sensor began to show its detector's own threshold. That ends standby, and closes nothing.

    An isolated sensor's detection is only announced.
    """

    reading: Reading
    threshold: int  # In millionths of the quantity's unit.
    isolated: bool = False


@dataclass(frozen=True, slots=True)
class Threat:
    """An open place is expected to become a hazard. It never opens or closes anything.

    `rising` has two readings of one sensor for its evidence, and `trace` and `pre_alarm` have one.
    `open_to` has none: smoke is expected from the space `source`, by way of `link`.
    """

    place: str
    lost_ms: int | None  # On the run's clock; None withdraws the threat.
    rule: ThreatRule
    evidence: tuple[Reading, ...] = ()
    source: str | None = None
    link: str | None = None


@dataclass(frozen=True, slots=True)
class Change:
    """A place entered or left a condition.

    The evidence of a new hazard or warning is the first reading of each sensor that tripped in this
    cycle; that of a cleared hazard is the last reading of each sensor that had raised it.
    """

    place: str
    kind: ConditionKind
    active: bool
    evidence: tuple[Evidence, ...] = ()

    @property
    def is_hazard(self) -> bool:
        return self.kind in HAZARD_KINDS


@dataclass(frozen=True, slots=True)
class HealthChange:
    sensor: str
    health: Health


@dataclass(frozen=True, slots=True)
class ActionResult:
    action: Action
    refusal: str | None = None


@dataclass(frozen=True, slots=True)
class Sign:
    """The next link to take from a space, and where it leads. None is "no safe way"."""

    space: str
    link: str | None
    toward: str | None


@dataclass(frozen=True, slots=True)
class RescueNotice:
    """Someone has had no route for a period. It is given again whenever it has become untrue."""

    occupant: Occupant  # If not tracked, the occupancy is unknown.
    decision_id: int
    position: str
    position_age_ms: int
    duration_ms: int
    refuge: str | None
    access_point: str | None
    hazards_between: tuple[str, ...]
    standby: bool
    people: int | None = None  # Everyone known to be in that space; None if it may hold any number.
    step_free: int = 0  # How many of them need a step-free way.
    lost_ms: int | None = None  # When the space was or will be a hazard; None if it is not threatened.


@dataclass(frozen=True, slots=True)
class Outcome:
    """Everything that one cycle changed."""

    time_ms: int
    standby: bool
    next_ms: int | None  # The next cycle at which anything can change without input.
    rescue_pending: bool
    changes: tuple[Change, ...] = ()
    health: tuple[HealthChange, ...] = ()
    actions: tuple[ActionResult, ...] = ()
    decisions: tuple[Decision, ...] = ()
    signs: tuple[Sign, ...] = ()  # Those that changed; all of them in the first cycle.
    rescues: tuple[RescueNotice, ...] = ()  # The most urgent first.
    evacuated: tuple[str, ...] = ()  # Occupants whose guidance ended.
    faults: tuple[str, ...] = ()  # What went wrong in untrusted code, so that plain advice was given.
    detections: tuple[Detection, ...] = ()
    threats: tuple[Threat, ...] = ()  # Those that began, were revised or were withdrawn.
