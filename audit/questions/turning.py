"""Why did someone's exit change?"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from audit.questions.tracing import ThreatHistory
from audit.read.incident import Incident
from audit.read.record import Record
from audit.read.rows import DecisionRow, HazardRow, ThreatRow
from audit.read.times import shifted
from audit.read.wording import (
    STATES,
    names_text,
    reading_text,
    threat_text,
    threshold_text,
    time_text,
    to_the_second,
)
from safecore.model.outcome import HAZARD_KINDS

# The first three lay on the old way, `cleared` on the new one, `threat` on either, and `nearby` on neither.
TurningCause = Literal[
    "hazard", "warning", "unknown", "threat", "cleared", "moved", "fault", "queue", "nearby", "restart"
]


@dataclass(frozen=True, slots=True)
class ExitChange:
    """A decision gave another exit than the one before it. No exit is "no route"."""

    time_s: float
    occupant: str
    decision: int
    earlier_decision: int
    old_exit: str | None
    new_exit: str | None
    cause: TurningCause
    text: str  # The cause in a sentence, with its sensor, value and threshold.
    condition: HazardRow | None = None  # The hazard, warning or failure that it names, or traces a threat to.
    threat: ThreatRow | None = None


class _Cause(NamedTuple):
    cause: TurningCause
    text: str
    condition: HazardRow | None = None
    threat: ThreatRow | None = None


def way_left(record: Record, was: DecisionRow, after: DecisionRow) -> set[str]:
    """The places of a route that still lay ahead when another decision replaced it."""
    if not was.route:
        return set()
    passed = was.route.index(after.position) if after.position in was.route else None
    spaces = was.route[passed:-1]
    links = was.links if passed is None else was.links[len(was.links) - len(spaces) :]
    site = record.site  # A way from before a restart may name places that the building no longer has.
    places = {site.place(name) for name in (*spaces, *links) if name in site.places}
    return places - {site.place(after.position)}


def exit_changes(record: Record, occupant: str | None = None) -> Iterator[ExitChange]:
    """Every change of exit, in order, with its cause. Losing a route and regaining one are among them."""
    return _exit_changes(record, occupant, {}, {})


def incident_exit_changes(incident: Incident) -> Iterator[tuple[Record, ExitChange]]:
    """As `exit_changes`, with those that a restart brought."""
    latest: dict[str, DecisionRow] = {}
    for record in incident.records:
        inherited, latest = latest, {}
        for change in _exit_changes(record, None, inherited, latest):
            yield record, shifted(change, incident.shift_s(record))


def _exit_changes(
    record: Record, occupant: str | None, inherited: dict[str, DecisionRow], latest: dict[str, DecisionRow]
) -> Iterator[ExitChange]:
    explainer = TurningExplainer(record)
    for decision in record.decisions(occupant):
        was, latest[decision.occupant] = latest.get(decision.occupant), decision
        if was and was.exit != decision.exit and decision.reason != "first":
            yield explainer.explain(was, decision)
        elif (was := inherited.pop(decision.occupant, None)) and was.exit != decision.exit:
            change = explainer.explain(replace(was, time_s=-math.inf), decision)  # It is on another clock.
            if change.cause in ("queue", "nearby"):
                text = "The service was restarted, and worked every route out afresh."
                change = replace(change, cause="restart", text=text, condition=None, threat=None)
            yield change


class TurningExplainer:
    def __init__(self, record: Record) -> None:
        self._record, self._threats = record, ThreatHistory(record)
        self._when = record.clock.text
        self._by_place: defaultdict[str, list[HazardRow]] = defaultdict(list)
        self._by_time: defaultdict[float | None, list[HazardRow]] = defaultdict(list)
        for spell in record.conditions():
            self._by_place[spell.space].append(spell)
            for time_s in (spell.time_s, spell.cleared_s) if spell.kind != "reopened" else ():
                self._by_time[time_s].append(spell)

    def explain(self, was: DecisionRow, now: DecisionRow) -> ExitChange:
        return ExitChange(
            now.time_s, now.occupant, now.id, was.id, was.exit, now.exit, *self._cause(was, now)
        )

    def _cause(self, was: DecisionRow, now: DecisionRow) -> _Cause:
        record = self._record
        old, new = way_left(record, was, now), way_left(record, now, now)

        def in_force(spell: HazardRow) -> bool:
            return spell.holds_at(now.time_s)

        def lifted(spell: HazardRow) -> bool:
            return spell.holds_at(was.time_s) and not spell.holds_at(now.time_s)

        if spell := self._latest(old, HAZARD_KINDS, in_force):
            return _Cause("hazard", self._sentence(spell, "on the old way"), spell)
        if not now.route and (spell := self._latest(now.in_the_way, HAZARD_KINDS, in_force)):
            return _Cause("hazard", self._sentence(spell, "in the way"), spell)
        if spell := self._latest(new | set(was.in_the_way), HAZARD_KINDS, lifted):
            return _Cause("cleared", self._lifted(spell), spell)
        if now.reason == "moved":
            return _Cause("moved", f"They were seen in {record.label(now.position)}, off their way.")
        if spell := self._latest(old - new, ("warning",), in_force):
            return _Cause("warning", self._sentence(spell, "on the old way"), spell)
        before, after = (self._threats.at(old ^ new, decision.time_s) for decision in (was, now))
        ahead = sorted((row for row in after.values() if row.active and row.space in old), key=_soonest)
        for threat in ahead:
            if _lost_s(threat) < _lost_s(before.get(threat.space)):
                return self._threatened(threat, "on the old way", now.time_s)
        if spell := self._latest(old - new, ("unknown",), in_force):
            return _Cause("unknown", self._sentence(spell, "on the old way"), spell)
        if spell := self._latest(new - old, ("warning", "unknown"), lifted):
            return _Cause("cleared", self._lifted(spell), spell)
        for threat in sorted(before.values(), key=_soonest) if now.reason != "crowd" else ():
            if threat.space in new and _lost_s(after[threat.space]) > _lost_s(threat):
                return self._eased(threat, after[threat.space], was.time_s)
        if ahead and now.reason != "crowd":  # It was no worse than before, but its time was nearer.
            return self._threatened(ahead[0], "on the old way", now.time_s)
        return self._indirect_cause(was, now, old & new)

    def _indirect_cause(self, was: DecisionRow, now: DecisionRow, shared: set[str]) -> _Cause:
        """Nothing had changed where the two ways differ, so it was the scores."""
        if now.fault:
            return _Cause("fault", f"The plain fallback was issued: {now.fault}.")
        candidates = self._record.candidates(now.id)
        chosen = next((candidate for candidate in candidates if candidate.chosen), None)
        old = next((candidate for candidate in candidates if candidate.exit == was.exit), None)
        if old and chosen and old.queue_s > chosen.queue_s:
            queue = f"{time_text(old.queue_s)} was expected at {old.queue_link}"
            return _Cause("queue", f"A queue of {queue}, against {time_text(chosen.queue_s)} on the new way.")
        again = "Routes were worked out again, and the new way scored better."
        changed = self._by_time.get(now.time_s, []) if now.reason != "crowd" else []
        if spell := min(changed, key=lambda spell: spell.kind not in HAZARD_KINDS, default=None):
            is_set = spell.time_s == now.time_s
            return _Cause(
                "nearby", f"{self._sentence(spell) if is_set else self._lifted(spell)} {again}", spell
            )
        if now.reason == "threat":
            active = (row for row in self._threats.at(shared, now.time_s).values() if row.active)
            if threat := min(active, key=_soonest, default=None):
                found = self._threatened(threat, "on both ways", now.time_s)
                return found._replace(text=f"{found.text} {again}")
            return _Cause("nearby", f"The threats to other places changed. {again}")
        return _Cause("queue", "People were shared out again among the exits, to keep the queues short.")

    def _eased(self, threat: ThreatRow, revised: ThreatRow, time_s: float) -> _Cause:
        found = self._threatened(threat, "on the new way", time_s)
        since = "withdrawn"
        if revised.lost_s is not None:
            since = f"put off to {to_the_second(self._when(revised.lost_s))}"
        text = f"{found.text} At {self._when(revised.time_s)} that threat was {since}."
        return found._replace(text=text, threat=revised)

    def _threatened(self, threat: ThreatRow, where: str, time_s: float) -> _Cause:
        """A threat, and the reading at the far end of it, with its threshold."""
        label = self._record.label
        said = [threat_text(threat, label, self._when, where)]
        *nearer, furthest = chain = list(self._threats.upstream(threat, time_s))
        sources = [furthest.source] if furthest.source else []
        spell = self._latest(sources, ("fire", "smoke"), lambda spell: spell.holds_at(time_s))
        between = [label(row.space) for row in reversed((chain if spell else nearer)[1:])]
        origin = f"where it came from{f' through {names_text(between, 4)}' if between else ''}"
        if spell:
            said.append(self._sentence(spell, origin))
        elif nearer and furthest.sensor:
            said.append(threat_text(furthest, label, self._when, origin))
        if (closing := self._threats.closing_value(furthest)) is not None:
            said.append(f"Its threshold was {threshold_text(closing, furthest)}.")
        return _Cause("threat", " ".join(said), spell, threat)

    def _latest(
        self, places: Iterable[str], kinds: Iterable[str], counts: Callable[[HazardRow], bool]
    ) -> HazardRow | None:
        spells = (spell for place in self._by_place.keys() & places for spell in self._by_place[place])
        found = (spell for spell in spells if spell.kind in kinds and counts(spell))
        return min(
            found, key=lambda spell: (-spell.time_s, spell.cycle, spell.space, spell.kind), default=None
        )

    def _sentence(self, spell: HazardRow, where: str = "") -> str:
        place = f"{self._record.label(spell.space)}{f', {where},' if where else ''}"
        reading = reading_text(spell, self._when)
        return f"{place} was {STATES[spell.kind]}{f': {reading}' if reading else ''}."

    def _lifted(self, spell: HazardRow) -> str:
        since = self._when(spell.cleared_s or 0)
        return f"{self._record.label(spell.space)} was no longer {STATES[spell.kind]} from {since}."


def _lost_s(threat: ThreatRow | None) -> float:
    return math.inf if threat is None or threat.lost_s is None else threat.lost_s


def _soonest(threat: ThreatRow) -> tuple[float, str]:
    return _lost_s(threat), threat.space
