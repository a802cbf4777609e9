"""The answer of `why`, in sentences."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Final

from audit.read.rows import EvidenceRow, Sensed
from audit.read.wording import (
    CONDITION,
    STATES,
    advice_text,
    detection_text,
    names_text,
    reading_text,
    rescue_text,
    route_text,
    threat_text,
    time_text,
)

if TYPE_CHECKING:
    from audit.questions.explanation import Explanation

_MOST_LISTED: Final = 12
_REASONS: Final = {
    "first": "It was their first decision.",
    "alarm": "It was made because the evacuation began.",
    "hazard": "It was made because a hazard was set.",
    "cleared": "It was made because a hazard cleared.",
    "moved": "It was made because they had left their route.",
    "threat": "It was made because the threats changed.",
    "risk": "It was made because the risk in a space changed.",
    "crowd": "It was made because the crowding changed.",
}


class Telling:
    def __init__(self, answer: "Explanation") -> None:
        self._answer, self._decision = answer, answer.decision
        self._when, self._label = answer.clock.text, answer.labels.__getitem__

    def paragraphs(self) -> list[list[str]]:
        parts = (self.issued, self.choice, self.hazards, self.threats, self.history, self.alternative)
        return [*(list(part()) for part in parts), list(self._answer.caveats)]

    def _because(self, row: Sensed) -> str:
        """The end of a sentence, with the reading if there is one."""
        return f": {text}." if (text := reading_text(row, self._when)) else "."

    def issued(self) -> Iterator[str]:
        answer, d, when = self._answer, self._decision, self._when
        who = f"{d.occupant if d.tracked else 'anyone'} in {self._label(d.position)}"
        yield f"At {when(d.time_s)}, decision {d.id} was issued for {who}: {advice_text(d)}."
        if d.instruction:
            yield f'Its words were: "{d.instruction}"'
        yield _REASONS.get(d.reason, "") + (" It confirmed the standing advice." * (not d.changed))
        if answer.at_s is not None and answer.at_s > d.time_s:
            yield f"It was still their latest at {when(answer.at_s)}."
        if d.standby:
            yield "It was on standby: no alarm had been raised."
        if d.crossed:
            yield f"They were in a hazard, and the way out of it crossed {names_text(d.crossed)}."
        if d.event == "no_route" and not d.shelter:
            yield "It did not tell them to wait. It said only that no route was confirmed clear."
        elif d.event == "no_route" and d.refuge:
            yield f"It told them to shelter in {d.refuge}."
        for places, state in (
            (d.warning, "in warning"),
            (d.threatened, "threatened"),
            (d.unknown, "with failed sensors"),
            (d.unmonitored, "with no sensor"),
            (d.reopened, "reopened by an operator"),
        ):
            if places:
                yield f"On the way, {state}: {names_text(places)}."
        if d.fault:
            yield f"The search's answer was not used, so this is the plain fallback: {d.fault}."
        if rescue := answer.rescue:
            yield f"Rescue notice issued at {when(rescue.time_s)}: {rescue_text(rescue, when)}."

    def choice(self) -> Iterator[str]:
        """Why each other exit among the candidates lost."""
        candidates = self._answer.candidates
        chosen = next((candidate for candidate in candidates if candidate.chosen), None)
        if chosen is None:
            return
        if len(candidates) == 1:
            yield "It was the only candidate."
        told = {chosen.exit}
        for other in candidates:
            if other.exit not in told:
                told.add(other.exit)
                if other.risk != chosen.risk and self._decision.crossed:
                    lost = "more exposure to the hazard or to doubtful places"
                elif other.risk != chosen.risk:
                    lost = f"a higher risk, {other.risk:.4g} against {chosen.risk:.4g}"
                elif other.cost != chosen.cost:
                    lost = f"the same risk and a higher cost, {other.cost:.12g} against {chosen.cost:.12g}"
                else:
                    lost = "the same risk and cost, and lost the fixed tie-break"
                if other.queue_s > chosen.queue_s:
                    lost += f", with an expected queue of {time_text(other.queue_s)} at {other.queue_link}"
                yield f"The best candidate by exit {other.exit} had {lost}."
        if len(told) == 1 and len(candidates) > 1:
            yield f"Every candidate used exit {chosen.exit}; this one had the lowest risk, then cost."

    def hazards(self) -> Iterator[str]:
        """Each hazard in force, those that bear on this decision first; and then the detections."""
        clear = self._answer.without_hazards
        bearing = {*self._decision.in_the_way, *(row.space for row in (clear.ruled_out_by if clear else ()))}
        first = _first_of_each(self._answer.evidence)
        for row in sorted(first, key=lambda row: row.space not in bearing)[:_MOST_LISTED]:
            closed = f"was {STATES[row.kind]} from {self._when(row.since_s)}"
            yield f"{self._label(row.space)} {closed}{self._because(row)}"
        if len(first) > _MOST_LISTED:
            yield f"{len(first) - _MOST_LISTED:,} more hazards were in force; the evidence view has them all."
        if not first:
            yield "No hazard was in force."
        told = {(row.sensor, row.reading_time_s) for row in first}
        for detection in self._answer.detections:
            if (detection.sensor, detection.reading_time_s) not in told:
                yield detection_text(detection, self._label, self._when)

    def threats(self) -> Iterator[str]:
        """Each threat in force, those on the way first."""
        threats, on_the_way = self._answer.threats, set(self._decision.threatened)
        for row in sorted(threats, key=lambda row: row.space not in on_the_way)[:_MOST_LISTED]:
            yield threat_text(row, self._label, self._when, "on the way" * (row.space in on_the_way))
        if len(threats) > _MOST_LISTED:
            yield f"{len(threats) - _MOST_LISTED:,} more places were threatened; --json has them all."

    def history(self) -> Iterator[str]:
        if earlier := self._answer.earlier:
            was, until = earlier.decision, self._when(earlier.replaced_s)
            advice = f"been sent by exit {was.exit}" if was.exit else "had no route"
            yield f"Until {until} they had {advice} (decision {was.id})."
            yield f"Why it changed: {earlier.change.text}"
            named = earlier.change.condition
            for row in _first_of_each(earlier.closed)[:_MOST_LISTED]:
                if not named or (row.space, row.kind) != (named.space, named.kind):
                    closed = f"was {STATES[row.kind]} too"
                    yield f"{self._label(row.space)}, on that way, {closed}{self._because(row)}"

    def alternative(self) -> Iterator[str]:
        clear = self._answer.without_hazards
        if clear is None:
            return
        way = f"{route_text(clear.route)}, by exit {clear.exit}"
        if not clear.route:
            yield "Without the hazards there would still have been no route."
        elif clear.links == self._decision.links:
            if self._answer.evidence:
                yield "Without the hazards they would have been issued the same way out."
        elif clear.ruled_out_by:
            yield f"Without the hazards they would have been issued {way}."
            for row in _first_of_each(clear.ruled_out_by)[:_MOST_LISTED]:
                hazard = f"{CONDITION[row.kind]} in {self._label(row.space)}"
                yield f"That was ruled out by {hazard}{self._because(row)}"
        else:
            yield f"Alone in a clear building, they would have been issued {way}."
            for spell in clear.cautions[:_MOST_LISTED]:
                state = f"was {STATES[spell.kind]}"
                yield f"That was open, but {self._label(spell.space)} {state}{self._because(spell)}"
            if clear.threatened:
                yield f"That was open, but threatened at {names_text(clear.threatened)}."
            if self._decision.crossed:
                yield "From inside the hazard, the way of least exposure was taken instead."
            elif not clear.cautions and not clear.threatened:
                yield "That was open, but crowding, queues or a hazard nearby made it score worse."


def _first_of_each(evidence: tuple[EvidenceRow, ...]) -> list[EvidenceRow]:
    first: dict[tuple[str, str], EvidenceRow] = {}
    for row in evidence:
        first.setdefault((row.space, row.kind), row)
    return list(first.values())
