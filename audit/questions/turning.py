"""Why did someone's exit change?"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import Literal

from audit.read.incident import Incident
from audit.read.record import Record
from audit.read.rows import DecisionRow, HazardRow, ThreatRow
from audit.read.times import shifted
from audit.read.wording import CONDITION, reading_text, threat_text, time_text
from safecore.model.outcome import HAZARD_KINDS

# The first four lay on the old way, and `cleared` on the new one. `nearby` lay on neither.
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
    condition: HazardRow | None = None  # The hazard, warning or failure that it names.
    threat: ThreatRow | None = None


def way_left(record: Record, was: DecisionRow, after: DecisionRow) -> set[str]:
    """The places of a route that still lay ahead when another decision replaced it."""
    passed = was.route.index(after.position) if after.position in was.route else None
    spaces = was.route[passed:-1]
    links = was.links if passed is None else was.links[len(was.links) - len(spaces) :]
    site = record.site  # A way from before a restart may name places that the building no longer has.
    return {site.place(name) for name in (*spaces, *links) if name in site.places} - {
        site.place(after.position)
    }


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
    news = record.threats()
    upcoming = next(news, None)
    threats: dict[str, ThreatRow] = {}
    for cycle, decisions in groupby(record.decisions(occupant), attrgetter("cycle")):
        while upcoming and upcoming.cycle <= cycle:
            threats[upcoming.space] = upcoming
            upcoming = next(news, None)
        for decision in decisions:
            was, latest[decision.occupant] = latest.get(decision.occupant), decision
            if was and was.exit != decision.exit and decision.reason != "first":
                yield explainer.explain(was, decision, threats)
            elif (was := inherited.pop(decision.occupant, None)) and was.exit != decision.exit:
                change = explainer.explain(was, decision, threats)
                if change.cause in ("queue", "nearby", "cleared"):
                    text = "The service was restarted, and worked every route out afresh."
                    change = replace(change, cause="restart", text=text, condition=None)
                yield change


class TurningExplainer:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._by_place: defaultdict[str, list[HazardRow]] = defaultdict(list)
        self._by_time: defaultdict[float | None, list[HazardRow]] = defaultdict(list)
        for spell in record.conditions():
            self._by_place[spell.space].append(spell)
            for time_s in (spell.time_s, spell.cleared_s) if spell.kind != "reopened" else ():
                self._by_time[time_s].append(spell)

    def explain(self, was: DecisionRow, now: DecisionRow, threats: Mapping[str, ThreatRow]) -> ExitChange:
        """`threats` holds the latest row for each place."""
        cause, text, evidence = self._cause(was, now, threats)
        return ExitChange(
            time_s=now.time_s,
            occupant=now.occupant,
            decision=now.id,
            earlier_decision=was.id,
            old_exit=was.exit,
            new_exit=now.exit,
            cause=cause,
            text=text,
            condition=evidence if isinstance(evidence, HazardRow) else None,
            threat=evidence if isinstance(evidence, ThreatRow) else None,
        )

    def _cause(
        self, was: DecisionRow, now: DecisionRow, threats: Mapping[str, ThreatRow]
    ) -> tuple[TurningCause, str, HazardRow | ThreatRow | None]:
        record, time_s = self._record, now.time_s
        old = way_left(record, was, now) if was.route else set()
        new = way_left(record, now, now) if now.route else set()

        def in_force(spell: HazardRow) -> bool:
            return spell.holds_at(time_s)

        def lifted(spell: HazardRow) -> bool:
            return spell.holds_at(was.time_s) and not spell.holds_at(time_s)

        strayed = now.reason == "moved"
        if spell := self._latest(old, HAZARD_KINDS, in_force):
            return "hazard", self._sentence(spell, "on the old way"), spell
        if not now.route and (spell := self._latest(now.in_the_way, HAZARD_KINDS, in_force)):
            return "hazard", self._sentence(spell, "in the way"), spell
        if spell := self._latest(new | set(was.in_the_way), HAZARD_KINDS, lifted):
            return "cleared", self._lifted(spell), spell
        if strayed:
            return "moved", f"They were seen in {record.label(now.position)}, off their way.", None
        if spell := self._latest(old - new, ("warning",), in_force):
            return "warning", self._sentence(spell, "on the old way"), spell
        ahead = (threats[place] for place in threats.keys() & (old - new) if threats[place].active)
        if threat := min(ahead, key=attrgetter("lost_s", "space"), default=None):
            text = threat_text(threat, record.label, record.clock.text, "on the old way")
            return "threat", text + self._origin_of(threat, threats, time_s), threat
        if spell := self._latest(old - new, ("unknown",), in_force):
            return "unknown", self._sentence(spell, "on the old way"), spell
        if spell := self._latest(new - old, ("warning", "unknown"), lifted):
            return "cleared", self._lifted(spell), spell
        eased = (threats[place] for place in threats.keys() & (new - old) if threats[place].time_s == time_s)
        if now.reason == "threat" and (threat := min(eased, key=attrgetter("active", "space"), default=None)):
            return "threat", threat_text(threat, record.label, record.clock.text, "on the new way"), threat
        return self._indirect_cause(was, now)

    def _indirect_cause(
        self, was: DecisionRow, now: DecisionRow
    ) -> tuple[TurningCause, str, HazardRow | None]:
        """Nothing had changed on either way, so it was the scores."""
        if now.fault:
            return "fault", f"The plain fallback was issued: {now.fault}.", None
        candidates = self._record.candidates(now.id)
        chosen = next((candidate for candidate in candidates if candidate.chosen), None)
        old = next((candidate for candidate in candidates if candidate.exit == was.exit), None)
        if old and chosen and old.queue_s > chosen.queue_s:
            queue = f"{time_text(old.queue_s)} was expected at {old.queue_link}"
            return "queue", f"A queue of {queue}, against {time_text(chosen.queue_s)} on the new way.", None
        changed = self._by_time.get(now.time_s, []) if now.reason not in ("crowd", "moved") else []
        if spell := min(changed, key=lambda spell: spell.kind not in HAZARD_KINDS, default=None):
            news = (
                self._sentence(spell, "off both ways") if spell.time_s == now.time_s else self._lifted(spell)
            )
            return "nearby", f"{news} Routes were worked out again, and the new way scored better.", spell
        return "queue", "People were shared out again among the exits, to keep the queues short.", None

    def _origin_of(self, threat: ThreatRow, threats: Mapping[str, ThreatRow], time_s: float) -> str:
        """The reading at the far end of a threat that has none of its own, as a further sentence."""
        record, passed = self._record, set()
        while threat.sensor is None and threat.source and threat.source not in passed:
            passed.add(place := threat.source)
            if spell := self._latest([place], ("fire", "smoke"), lambda spell: spell.holds_at(time_s)):
                return " " + self._sentence(spell, "where it came from")
            if place not in threats:
                break
            threat = threats[place]
        if passed and threat.sensor:
            return " " + threat_text(threat, record.label, record.clock.text, "where it came from")
        return ""

    def _latest(
        self, places: Iterable[str], kinds: Iterable[str], counts: Callable[[HazardRow], bool]
    ) -> HazardRow | None:
        spells = (spell for place in self._by_place.keys() & places for spell in self._by_place[place])
        found = (spell for spell in spells if spell.kind in kinds and counts(spell))
        return min(
            found, key=lambda spell: (-spell.time_s, spell.cycle, spell.space, spell.kind), default=None
        )

    def _sentence(self, spell: HazardRow, where: str) -> str:
        state = {"warning": "was in warning", "unknown": "had no working sensor"}.get(spell.kind)
        state = state or f"was closed by {CONDITION[spell.kind]}"
        reading = reading_text(spell, self._record.clock.text)
        return f"{self._record.label(spell.space)}, {where}, {state}{f': {reading}' if reading else ''}."

    def _lifted(self, spell: HazardRow) -> str:
        state = {"warning": "was no longer in warning", "unknown": "had working sensors again"}.get(
            spell.kind
        )
        state = state or f"was no longer closed by {CONDITION[spell.kind]}"
        return (
            f"{self._record.label(spell.space)} {state} from {self._record.clock.text(spell.cleared_s or 0)}."
        )
