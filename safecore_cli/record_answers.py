"""The questions of `safecore audit` that take only a run: which function answers each, and in what form."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from itertools import pairwise
from operator import attrgetter
from typing import Any, Final

import typer

from audit import Incident, Record, questions
from audit.read.times import shifted
from safecore_cli import record_output as out
from safecore_cli.answer_format import Format, cells_of, table_of

_FACTS: Final = ("fact", "value")


def rows_of(incident: Incident, found: Iterable[tuple[Record, Any]]) -> tuple[list[Any], list[str]]:
    """Rows, and their extra columns: across restarts, the run that a decision's number belongs to."""
    if len(incident.records) == 1:
        return [row for _, row in found], []
    return [{**cells_of(row), "run": record.run.run} for record, row in found], ["run"]


def _give(
    incident: Incident, form: Format, kind: Any, found: Iterable[tuple[Record, Any]], *remarks: str
) -> None:
    rows, extra = rows_of(incident, found)
    form.give_rows(kind, rows, *remarks, extra=extra)  # type: ignore[misc]


def timeline(incident: Incident, form: Format, occupant: str | None, everything: bool) -> None:
    if occupant is not None:
        incident.record_of(occupant, None)  # Refuses a misspelt name.
    found = list(incident.gather(lambda record: questions.timeline(record, occupant, everything)))
    for earlier, later in pairwise(incident.records):
        text = f"run {later.run.run} took over from {earlier.run.run}"
        found.insert(0, (later, questions.Moment(incident.began_s(later), "restart", None, text)))
    found.sort(key=lambda pair: pair[1].time_s)
    rows, extra = rows_of(incident, found)
    moments = [moment for _, moment in found]
    form.give(rows, table_of(questions.Moment, rows, extra), lambda: out.say_timeline(moments, form.clock))


def _first_alarm(incident: Incident, form: Format) -> None:
    found = questions.incident_alarms(incident)
    alarms = [shifted(alarm, incident.shift_s(record)) for record, alarm in found]
    first = alarms[0] if alarms else None
    facts: dict[str, object] = {}
    if first:
        facts = asdict(first.hazard or first.detection or first.isolated[0])
        facts |= {name: getattr(first, name) for name in ("first_instruction_s", "delay_s", "already_routed")}
        facts["sensed_local"] = form.clock.iso(first.sensed_s)
    value = {**cells_of(first), "later": alarms[1:]} if first else None
    form.give(value, (_FACTS, facts.items()), lambda: out.say_alarms(found))


def _routes(incident: Incident, form: Format) -> None:
    audits = [audit for _, audit in incident.gather(lambda record: [questions.route_audit(record)])]
    answer = questions.RouteAudit(
        sum(audit.routes for audit in audits),
        sum(audit.signs for audit in audits),
        tuple(violation for audit in audits for violation in audit.violations),
    )
    table = table_of(questions.Violation, answer.violations)
    form.give({"ok": answer.ok} | asdict(answer), table, lambda: out.say_route_audit(answer, form.clock))
    raise typer.Exit(0 if answer.ok else 1)


def _exposure(incident: Incident, form: Format) -> None:
    if any(position.tracked for record in incident.records for position in record.positions()):
        if_none = "No tracked person was recorded in a space with fire or smoke."
    else:
        if_none = "Nobody was tracked in this run, so the record cannot say who was exposed."
    _give(incident, form, questions.Exposure, incident.gather(questions.exposures), if_none)


def _closures(incident: Incident, form: Format) -> None:
    found = incident.spells(questions.closures, attrgetter("place"), end="reopened_s")
    _give(incident, form, questions.Closure, found, "No stair or exit, nor a space at its end, was a hazard.")


def _cut_off(incident: Incident, form: Format) -> None:
    found = incident.spells(
        questions.cut_offs, attrgetter("occupant"), join=questions.NoRouteSpell.continued_by
    )
    footnote = (
        "The position, refuge and access are the last known. Shelter is whether they were told to wait.\n"
        "Where an occupant is not tracked, the occupancy is unknown. A blank is not in the record."
    )
    _give(incident, form, questions.NoRouteSpell, found, "Everyone had a route throughout.", footnote)


def _changes(incident: Incident, form: Format) -> None:
    found = list(questions.incident_exit_changes(incident))
    rows, extra = rows_of(incident, found)
    columns = ["time_s", "occupant", "decision", "old_exit", "new_exit", "cause", "text", *extra]
    table = columns, ([cells[column] for column in columns] for cells in map(cells_of, rows))
    form.give(rows, table, lambda: out.say_exit_changes([change for _, change in found], form.clock))


def _sensors(incident: Incident, form: Format) -> None:
    found = incident.spells(questions.sensor_outages, attrgetter("sensor", "health"))
    _give(incident, form, questions.Outage, found, "No sensor was silent, faulty, isolated or unheard.")


def _provenance(incident: Incident, form: Format) -> None:
    *earlier, latest = map(questions.provenance, incident.records)
    facts = [fact for record in incident.records for fact in out.provenance_facts(record)]
    form.give({**cells_of(latest), "earlier": earlier}, (_FACTS, facts), lambda: out.say_facts(facts))


def _clock(incident: Incident, form: Format) -> None:
    answers = [(record, questions.clock(record)) for record in incident.records]
    facts = [fact for record, answer in answers for fact in out.clock_facts(record, answer)]
    *earlier, latest = (shifted(answer, incident.shift_s(record)) for record, answer in answers)
    form.give({**cells_of(latest), "earlier": earlier}, (_FACTS, facts), lambda: out.say_facts(facts))


ANSWERS: Final[dict[str, Callable[[Incident, Format], None]]] = {
    "first-alarm": _first_alarm,
    "routes": _routes,
    "exposure": _exposure,
    "closures": _closures,
    "cut-off": _cut_off,
    "changes": _changes,
    "sensors": _sensors,
    "provenance": _provenance,
    "clock": _clock,
}
