"""What was this occupant issued, on which readings, and why that exit and not the others?"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

from audit.read.record import Record, select
from audit.read.rows import (
    CandidateRow,
    DecisionRow,
    EvidenceRow,
    HazardRow,
    Names,
    NoteRow,
    PositionRow,
    RescueRow,
)
from audit.read.wording import (
    CONDITION,
    advice_text,
    names_text,
    reading_text,
    rescue_text,
    route_text,
    time_text,
)
from safecore import OUTDOORS, InputError, Occupant, Position, exclude_hazards, plan_routes

_MOST_LISTED: Final = 12
_REASONS: Final = {
    "first": "It was their first decision.",
    "alarm": "It was made because the evacuation began.",
    "hazard": "It was made because a hazard was set.",
    "cleared": "It was made because a hazard cleared.",
    "moved": "It was made because they had left their route.",
    "risk": "It was made because the risk in a space changed.",
    "crowd": "It was made because the crowding changed.",
}


@dataclass(frozen=True, slots=True)
class ClearRoute:
    """What one person alone would be issued from the same position with no hazard. It is computed now."""

    route: Names  # Empty if there is no way out even then.
    exit: str | None
    links: Names
    ruled_out_by: tuple[EvidenceRow, ...]
    cautions: tuple[HazardRow, ...]  # Its places that were in warning or unknown.


@dataclass(frozen=True, slots=True)
class EarlierRoute:
    """The last route that they had been issued by another exit."""

    decision: DecisionRow
    replaced_s: float
    closed: tuple[EvidenceRow, ...]  # The hazards on what was left of it when it was replaced.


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
    labels: dict[str, str] = field(repr=False)  # The places above, with their names.

    def sentences(self) -> list[str]:
        """The whole answer, less the table of candidates."""
        parts = (
            self.issued(),
            self.choice(),
            self.hazards(),
            self.history(),
            self.alternative(),
            self.caveats,
        )
        return [sentence for part in parts for sentence in part]

    def issued(self) -> Iterator[str]:
        d = self.decision
        who = f"{d.occupant if d.tracked else 'anyone'} in {self.labels[d.position]}"
        yield f"At {time_text(d.time_s)}, decision {d.id} was issued for {who}: {advice_text(d)}."
        yield _REASONS.get(d.reason, "") + (" It confirmed the standing advice." * (not d.changed))
        if self.at_s is not None and self.at_s > d.time_s:
            yield f"It was still their latest at {time_text(self.at_s)}."
        if d.standby:
            yield "It was on standby: there had been no fire, smoke or operator's start."
        for places, state in (
            (d.warning, "in warning"),
            (d.unknown, "with failed sensors"),
            (d.unmonitored, "with no sensor"),
            (d.reopened, "reopened by an operator"),
        ):
            if places:
                yield f"On the way, {state}: {names_text(places)}."
        if d.fault:
            yield f"The gate refused the search's answer, so this is the plain fallback: {d.fault}."
        if self.rescue:
            yield f"Rescue notice issued at {time_text(self.rescue.time_s)}: {rescue_text(self.rescue)}."

    def choice(self) -> Iterator[str]:
        """Why each other exit among the candidates lost."""
        chosen = next((candidate for candidate in self.candidates if candidate.chosen), None)
        if chosen is None:
            return
        if len(self.candidates) == 1:
            yield "It was the only candidate."
        told = {chosen.exit}
        for other in self.candidates:
            if other.exit not in told:
                told.add(other.exit)
                if other.risk != chosen.risk:
                    lost = f"a higher risk, {other.risk:.4g} against {chosen.risk:.4g}"
                elif other.cost != chosen.cost:
                    lost = f"the same risk and a higher cost, {other.cost:.12g} against {chosen.cost:.12g}"
                else:
                    lost = "the same risk and cost, and lost the fixed tie-break"
                if other.queue_s > chosen.queue_s:
                    lost += f", with an expected queue of {time_text(other.queue_s)} at {other.queue_link}"
                yield f"The best candidate by exit {other.exit} had {lost}."
        if len(told) == 1 and len(self.candidates) > 1:
            yield f"Every candidate used exit {chosen.exit}; this one had the lowest risk, then cost."

    def hazards(self) -> Iterator[str]:
        """Each hazard in force, those that bear on this decision first."""
        bearing = {*self.decision.in_the_way, *(e.space for e in self._ruling())}
        first = _first_of_each(self.evidence)
        for row in sorted(first, key=lambda row: row.space not in bearing)[:_MOST_LISTED]:
            reading = f": {text}" if (text := reading_text(row)) else ""
            closed = f"was closed by {CONDITION[row.kind]} from {time_text(row.since_s)}"
            yield f"{self.labels[row.space]} {closed}{reading}."
        if len(first) > _MOST_LISTED:
            yield f"{len(first) - _MOST_LISTED:,} more hazards were in force; the evidence view has them all."
        if not first:
            yield "No hazard was in force."

    def history(self) -> Iterator[str]:
        if earlier := self.earlier:
            was, until = earlier.decision, time_text(earlier.replaced_s)
            yield f"Until {until} they had been sent by exit {was.exit} (decision {was.id})."
            for row in _first_of_each(earlier.closed)[:_MOST_LISTED]:
                reading = f": {text}" if (text := reading_text(row)) else ""
                place = self.labels[row.space]
                yield f"By then {place}, on that way, was closed by {CONDITION[row.kind]}{reading}."

    def _ruling(self) -> tuple[EvidenceRow, ...]:
        return self.without_hazards.ruled_out_by if self.without_hazards else ()

    def alternative(self) -> Iterator[str]:
        clear = self.without_hazards
        if clear is None:
            return
        if not clear.route:
            yield "Without the hazards there would still have been no route."
        elif clear.links == self.decision.links:
            if self.evidence:
                yield "Without the hazards they would have been issued the same way out."
        else:
            setting = "Without the hazards" if clear.ruled_out_by else "Alone in a clear building,"
            yield f"{setting} they would have been issued {route_text(clear.route)}, by exit {clear.exit}."
            for row in _first_of_each(clear.ruled_out_by)[:_MOST_LISTED]:
                reading = f": {text}" if (text := reading_text(row)) else ""
                yield f"That was ruled out by {CONDITION[row.kind]} in {self.labels[row.space]}{reading}."
            for spell in clear.cautions[:_MOST_LISTED] if not clear.ruled_out_by else ():
                state = "was in warning" if spell.kind == "warning" else "had failed sensors"
                reading = f": {text}" if (text := reading_text(spell)) else ""
                yield f"That was open, but {self.labels[spell.space]} {state}{reading}."
            if not clear.ruled_out_by and not clear.cautions:
                yield "That was open, but crowding, queues or a hazard nearby made it score worse."


def _first_of_each(evidence: tuple[EvidenceRow, ...]) -> list[EvidenceRow]:
    first: dict[tuple[str, str], EvidenceRow] = {}
    for row in evidence:
        first.setdefault((row.space, row.kind), row)
    return list(first.values())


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
        first = time_text(next(record.decisions(occupant)).time_s)
        raise InputError(
            f"nothing had been issued for {occupant!r} by then; the first decision is at {first}"
        )
    evidence = tuple(record.evidence(decision.id))
    clear = _clear_route(record, decision, evidence) if without_hazards else None
    earlier = _earlier_route(record, decision) if without_hazards else None
    named = (evidence, clear.cautions if clear else (), earlier.closed if earlier else ())
    places = {decision.position, *(row.space for rows in named for row in rows)}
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
    )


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
    other = f"{rest} < ? AND exit <> ? ORDER BY cycle DESC LIMIT 1"
    found = select(record.source, DecisionRow, other, *own, decision.cycle, decision.exit or "")
    if not found:
        return None
    (was,) = found
    (after,) = select(record.source, DecisionRow, f"{rest} > ? ORDER BY cycle LIMIT 1", *own, was.cycle)
    places = way_left(record, was, after)
    closed = tuple(row for row in record.evidence(after.id) if row.space in places)
    return EarlierRoute(was, after.time_s, closed)


def way_left(record: Record, was: DecisionRow, after: DecisionRow) -> set[str]:
    """The places of a route that still lay ahead when another decision replaced it."""
    passed = was.route.index(after.position) if after.position in was.route else None
    spaces = was.route[passed:-1]
    links = was.links if passed is None else was.links[len(was.links) - len(spaces) :]
    return {record.site.place(name) for name in (*spaces, *links)} - {record.site.place(after.position)}


def _clear_route(record: Record, decision: DecisionRow, evidence: tuple[EvidenceRow, ...]) -> ClearRoute:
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
    return ClearRoute(plan.route, plan.exit, plan.links, ruling, cautions)


def _caveats(record: Record, decision: DecisionRow, at_s: float | None) -> Iterator[str]:
    run = record.run
    rest = "positions WHERE run = ? AND cycle > ? AND cycle <= ? AND occupant = ?"
    rest += " ORDER BY cycle DESC, time_s DESC LIMIT 1"
    span = (run.run, decision.cycle, record.cycle_at(at_s), decision.occupant)
    for seen in select(record.source, PositionRow, rest, *span) if decision.tracked else ():
        where = "outdoors, which ended their guidance," if seen.space == OUTDOORS else f"in {seen.space}"
        yield f"They were last seen {where} at {time_text(seen.time_s)}."
    rest = "notes WHERE run = ? AND cycle > ? AND kind = 'gap' ORDER BY cycle LIMIT 1"
    for gap in select(record.source, NoteRow, rest, run.run, decision.cycle):
        if at_s is None or gap.time_s is None or gap.time_s <= at_s:
            yield f"A later decision may have been issued and lost: {gap.detail}."
    if at_s is not None and run.last_time_s is not None and at_s > run.last_time_s:
        yield f"The run {'ends' if run.finished else 'breaks off'} at {time_text(run.last_time_s)}."
