"""What was this occupant issued, on which readings, and why that exit and not the others?"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from audit.questions.telling import Telling
from audit.questions.turning import ExitChange, TurningExplainer, way_left
from audit.read.record import Record, select
from audit.read.rows import (
    CandidateRow,
    DecisionRow,
    DetectionRow,
    EvidenceRow,
    HazardRow,
    Names,
    NoteRow,
    PositionRow,
    RescueRow,
    ThreatRow,
)
from audit.read.times import RunClock
from safecore import OUTDOORS, InputError, Occupant, Position, exclude_hazards, plan_routes


@dataclass(frozen=True, slots=True)
class ClearRoute:
    """What one person alone would be issued from the same position with no hazard. It is computed now."""

    route: Names  # Empty if there is no way out even then.
    exit: str | None
    links: Names
    ruled_out_by: tuple[EvidenceRow, ...]
    cautions: tuple[HazardRow, ...]  # Its places that were in warning or unknown.
    threatened: Names = ()


@dataclass(frozen=True, slots=True)
class EarlierRoute:
    """Their last advice by another exit, or by none."""

    decision: DecisionRow
    replaced_s: float
    closed: tuple[EvidenceRow, ...]  # The hazards on what was left of it when it was replaced.
    change: ExitChange  # Why it was.


@dataclass(frozen=True, slots=True)
class Explanation:
    run: str
    at_s: float | None
    decision: DecisionRow
    candidates: tuple[CandidateRow, ...]
    evidence: tuple[EvidenceRow, ...]  # Every hazard in force at the decision.
    without_hazards: ClearRoute | None
    earlier: EarlierRoute | None
    rescue: RescueRow | None
    caveats: tuple[str, ...]
    labels: dict[str, str] = field(repr=False)  # The places that it mentions, with their names.
    threats: tuple[ThreatRow, ...] = ()  # Every one in force at the decision, the soonest first.
    detections: tuple[DetectionRow, ...] = ()  # The first since any stand-down, and isolated detectors'.
    clock: RunClock = field(default_factory=RunClock, repr=False)

    def paragraphs(self) -> list[list[str]]:
        """What was issued; the choice; hazards; threats; the earlier route; the alternative; caveats."""
        return Telling(self).paragraphs()

    def sentences(self) -> list[str]:
        """The whole answer, less the table of candidates."""
        return [sentence for paragraph in self.paragraphs() for sentence in paragraph]


def why(
    record: Record,
    occupant: str | None = None,
    at_s: float | None = None,
    *,
    decision_id: int | None = None,
    without_hazards: bool = True,
) -> Explanation:
    """Explain an occupant's latest decision at a time, or a decision by its id.

    `without_hazards` adds the route with no hazard, and their earlier route. Only those need the building
    to be loaded; the rest is a few indexed queries.
    """
    if (occupant is None) == (decision_id is None):
        raise InputError("name either an occupant or a decision, with --occupant or --decision")
    if occupant is None and at_s is not None:
        raise InputError("a time goes with an occupant; a decision has a time of its own")
    if occupant is None:
        decision = record.decision(decision_id or 0)
    elif found := record.decision_at(occupant, at_s):
        decision = found
    else:
        first = record.clock.text(next(record.decisions(occupant)).time_s)
        raise InputError(
            f"nothing had been issued for {occupant!r} by then; the first decision is at {first}"
        )
    evidence = tuple(record.evidence(decision.id))
    threats = tuple(record.threats_at(decision.time_s))
    clear = _clear_route(record, decision, evidence, threats) if without_hazards else None
    earlier = _earlier_route(record, decision) if without_hazards else None
    named = (evidence, clear.cautions if clear else (), earlier.closed if earlier else ())
    detections = _detections(record, max(decision.cycle, record.cycle_at(at_s) if occupant else 0))
    places = {decision.position, *(row.space for rows in named for row in rows)}
    places.update(filter(None, (place for row in threats for place in (row.space, row.source, row.link))))
    places.update(space for row in detections for space in row.spaces)
    return Explanation(
        record.run.run,
        at_s,
        decision,
        tuple(record.candidates(decision.id)),
        evidence,
        clear,
        earlier,
        _rescue(record, decision, at_s) if decision.event == "no_route" else None,
        tuple(_caveats(record, decision, at_s) if occupant is not None else ()),
        {place: record.label(place) for place in sorted(places)},
        threats,
        detections,
        record.clock,
    )


def _detections(record: Record, cycle: int) -> tuple[DetectionRow, ...]:
    ends = [
        a.cycle for a in record.actions() if a.kind == "stand_down" and not a.refusal and a.cycle <= cycle
    ]
    first: dict[str | None, DetectionRow] = {}
    for row in record.detections():
        if max(ends, default=0) <= row.cycle <= cycle:
            first.setdefault(row.sensor if row.isolated else None, row)
    return tuple(first.values())


def _rescue(record: Record, decision: DecisionRow, at_s: float | None) -> RescueRow | None:
    """The latest notice, by that time, of the spell without a route that the decision is part of."""
    query = (
        "SELECT MAX(cycle) FROM sc_decisions WHERE occupant = ? AND run = ? AND cycle < ? AND event = 'route'"
    )
    ((routed,),) = record.source.rows(query, decision.occupant, record.run.run, decision.cycle)
    rest = "rescues WHERE run = ? AND cycle > ? AND cycle <= ? AND occupant = ? AND decision <= ?"
    span = (record.run.run, routed or 0, record.cycle_at(at_s), decision.occupant, decision.id)
    return next(iter(select(record.source, RescueRow, f"{rest} ORDER BY cycle DESC LIMIT 1", *span)), None)


def _earlier_route(record: Record, decision: DecisionRow) -> EarlierRoute | None:
    own = (decision.occupant, record.run.run)
    rest = "decisions WHERE occupant = ? AND run = ? AND cycle"
    # Someone with a route now may have had none in between, and that was a change as well.
    other = f"{rest} < ? AND COALESCE(exit, '') <> ? ORDER BY cycle DESC LIMIT 1"
    found = select(record.source, DecisionRow, other, *own, decision.cycle, decision.exit or "")
    if not found:
        return None
    (was,) = found
    (after,) = select(record.source, DecisionRow, f"{rest} > ? ORDER BY cycle LIMIT 1", *own, was.cycle)
    if after.reason == "first":  # They had been outdoors in between.
        return None
    places = way_left(record, was, after)
    closed = tuple(row for row in record.evidence(after.id) if row.space in places)
    return EarlierRoute(was, after.time_s, closed, TurningExplainer(record).explain(was, after))


def _clear_route(
    record: Record, decision: DecisionRow, evidence: tuple[EvidenceRow, ...], threats: tuple[ThreatRow, ...]
) -> ClearRoute:
    position = Position(Occupant(decision.occupant, decision.step_free), decision.position)
    (plan,) = plan_routes(exclude_hazards(record.site), (position,), record.policy)
    if plan.cut_off:
        return ClearRoute((), None, (), (), ())
    own = record.site.place(decision.position)
    places = {record.site.place(name) for name in (*plan.route[:-1], *plan.links)} - {own}
    cautions = tuple(
        spell
        for spell in record.conditions()
        if spell.kind in ("warning", "unknown") and spell.space in places and spell.holds_at(decision.time_s)
    )
    ruling = tuple(row for row in evidence if row.space in places)
    threatened = tuple(row.space for row in threats if row.space in places)
    return ClearRoute(plan.route, plan.exit, plan.links, ruling, cautions, threatened)


def _caveats(record: Record, decision: DecisionRow, at_s: float | None) -> Iterator[str]:
    run, when = record.run, record.clock.text
    rest = "positions WHERE run = ? AND cycle > ? AND cycle <= ? AND occupant = ?"
    rest += " ORDER BY cycle DESC, time_s DESC LIMIT 1"
    span = (run.run, decision.cycle, record.cycle_at(at_s), decision.occupant)
    for seen in select(record.source, PositionRow, rest, *span) if decision.tracked else ():
        where = "outdoors, which ended their guidance," if seen.space == OUTDOORS else f"in {seen.space}"
        yield f"They were last seen {where} at {when(seen.time_s)}."
    rest = "notes WHERE run = ? AND cycle > ? AND kind = 'gap' ORDER BY cycle LIMIT 1"
    for gap in select(record.source, NoteRow, rest, run.run, decision.cycle):
        if at_s is None or gap.time_s is None or gap.time_s <= at_s:
            yield f"A later decision may have been issued and lost: {gap.detail}."
    for outage in record.outages() if at_s is not None else ():
        since_s, until_s = outage.time_s or 0, outage.until_s or 0
        if since_s < (at_s or 0) < until_s:
            yield f"The service was down or deaf then, from {when(since_s)} to {when(until_s)}."
    if at_s is not None and run.last_time_s is not None and at_s > run.last_time_s:
        yield f"The run {'ends' if run.finished else 'breaks off'} at {when(run.last_time_s)}."
