"""The answers of `safecore audit`, in words."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING

from audit import questions
from audit.read.incident import Incident, open_incident
from audit.read.record import Record
from audit.read.runs import FOLLOWS, MACHINE_SOURCES, runs_in
from audit.read.times import RunClock
from audit.read.wording import count_text, names_text, time_text
from safecore_cli import table_files
from safecore_cli.answer_format import MOST_ROWS, one_line, say_rows
from safecore_cli.terminal import say, warn

if TYPE_CHECKING:
    from audit.questions import Alarm, Clock, ExitChange, Explanation, Moment, PanelComparison, RouteAudit


def open_runs(db: str, run: str | None, zone: str | None, alone: bool = False) -> Incident:
    """An answer about the latest run must not pass for one about the whole record."""
    incident = open_incident(db, run, zone)
    records = incident.records[-1:] if alone else incident.records
    latest, count = incident.latest.run.run, len(runs_in(incident.latest.source))
    if len(records) > 1:
        earlier = names_text([record.run.run for record in records[:-1]], 4)
        warn(f"This is about {latest} and, before its restarts, {earlier}. Choose one run with --run.")
    elif run is None and count > 1:
        warn(f"This is about {latest}, the latest of {count:,} runs. Choose another with --run.")
    for record in records:
        if record.run.damaged:
            warn(f"The row of run {record.run.run} is damaged; run `safecore audit verify`.")
    return incident


def say_timeline(found: Iterable["Moment"], clock: RunClock | None = None) -> None:
    moments, clock = list(found), clock or RunClock()
    times = {moment.time_s: clock.text(moment.time_s) for moment in moments}
    width = max(map(len, times.values()), default=0)
    for moment in moments:
        when = times.pop(moment.time_s, "")
        label = moment.event.replace("_", " ")
        label = label.upper() if label in ("hazard", "no route", "rescue") else label
        one_line(f"{when:>{max(width, 10)}}  {label:<9} {moment.text}")


def say_explanation(answer: "Explanation") -> None:
    issued, *rest = answer.paragraphs()
    for sentence in issued:
        one_line(sentence)
    if answer.candidates:
        say()
        queues = any(candidate.queue_s for candidate in answer.candidates)
        say_rows(answer.candidates, hide=("decision", "links", *(() if queues else ("queue_s",))))
    for paragraph in filter(None, rest):
        say()
        for sentence in paragraph:
            one_line(sentence)


def say_alarms(found: Sequence[tuple[Record, "Alarm"]]) -> None:
    if not found:
        say("No fire or smoke was sensed in this run.")
    for number, (record, alarm) in enumerate(found):
        if number:
            say("\nLater:")
        for sentence in alarm.sentences(record):
            one_line(sentence)


def say_exit_changes(changes: Sequence["ExitChange"], clock: RunClock) -> None:
    if not changes:
        say("Nobody's exit changed.")
    for time_s, together in groupby(changes, lambda change: change.time_s):
        alike: dict[tuple[str | None, str | None, str], list[str]] = {}
        for change in together:
            alike.setdefault((change.old_exit, change.new_exit, change.text), []).append(change.occupant)
        for (old, new, text), who in alike.items():
            exits = f"from {old or 'no route'} to {new or 'no route'}"
            one_line(f"{clock.text(time_s)}: {names_text(who, 4)}, {exits}.")
            one_line(f"    {text}")


def say_panel(answer: "PanelComparison", clock: RunClock, everything: bool) -> None:
    both = answer.count("both")
    if answer.offset_s is None:
        say("No event is in both, so the clocks' offset is not known. Check the map and the run.")
    else:
        side = f"{time_text(abs(answer.offset_s))} {'behind' if answer.offset_s < 0 else 'ahead of'}"
        support = f"{count_text(both, 'event')} in both, to within {time_text(answer.within_s)}"
        say(f"The panel's clock is {side} the record's, going by {support}.")
        if both == 1:
            say("One event cannot confirm an offset, as any two alike match. Give --offset if you know it.")
    if not answer.dated:
        say("One of the two has no dates, so their elapsed seconds were compared.")
    theirs, ours = answer.count("panel only"), answer.count("record only")
    say(f"{count_text(theirs, 'event')} only in the panel's log, and {ours:,} only in the record.")
    if lines := [line for line in answer.lines if everything or line.found_in != "both"]:
        say()
        say_rows(lines, clock=clock)
    if answer.outside:
        say(f"Left out: {count_text(answer.outside, 'event')} of the panel's, over an hour from the record.")


def say_route_audit(answer: "RouteAudit", clock: RunClock) -> None:
    checked = f"{count_text(answer.routes, 'route')} and {count_text(answer.signs, 'sign')}"
    say(f"Checked {checked} against the hazards recorded when they were issued and while they stood.")
    if answer.ok:
        say("None led into a known hazard.")
    for violation in answer.violations[:MOST_ROWS]:
        one_line(f"At {clock.text(violation.time_s)}, {violation.problem}.")


def local_text(wall_time: str | None, clock: RunClock) -> str:
    """One of the recording machine's own times, in the zone of the other answers."""
    try:
        return datetime.fromisoformat(wall_time or "").astimezone(clock.zone).isoformat(timespec="seconds")
    except (ValueError, OverflowError):
        return str(wall_time)


def provenance_facts(record: Record) -> list[tuple[str, str]]:
    answer, run = questions.provenance(record), record.run
    facts = [
        ("run", f"{run.run} ({run.kind}{', a drill' * run.drill}, {'' if run.finished else 'un'}finished)"),
        ("started", f"{local_text(run.started, record.clock)}, by the account {run.account or '(unnamed)'}"),
        ("building", run.building),
        ("policy", run.policy),
        ("software", f"{run.software}; method {run.method}, format {run.format}"),
        *((f"source: {role}", text) for role, text in run.sources.items() if role not in MACHINE_SOURCES),
    ]
    for change in answer.departures:
        usual = "" if change.default is None else f" (the default is {change.default})"
        facts.append((f"setting: {change.setting}", f"{change.value}{usual}"))
    for row in answer.raised_thresholds:
        text = f"fire {row.fire_on:g}, smoke {row.smoke_on:g}: {row.reason or 'no reason was given'}"
        facts.append((f"RAISED threshold: {row.space or 'everywhere'}", text))
    for action in answer.actions:
        text = f"{action.kind} {action.target}".strip() + f", by {action.operator}: {action.reason}"
        refused = f"; refused: {action.refusal}" if action.refusal else ""
        facts.append((f"action at {record.clock.text(action.time_s)}", text + refused))
    return facts


def clock_facts(record: Record, answer: "Clock") -> list[tuple[str, str]]:
    clock = record.clock
    facts = [
        ("run", record.run.run),
        ("0 s", clock.iso(0) or "has no date: the input gave only elapsed times"),
    ]
    for name, time_s, wall in (
        ("first cycle", answer.first_s, answer.first_recorded),
        ("last cycle", answer.last_s, answer.last_recorded),
    ):
        if time_s is not None:
            facts.append((name, f"{clock.text(time_s)}, recorded at {local_text(wall, clock)}"))
    if answer.kind != "live":
        facts.append(("note", "this run was not live: its decisions were made when they were recorded"))
    if answer.offset_s:
        facts.append(
            ("machine's clock", "from {} to {} ahead of the run's".format(*map(time_text, answer.offset_s)))
        )
    notes = sorted(
        (*answer.gaps, *answer.restarts, *(note for note in answer.outages if note.kind == "outage")),
        key=lambda note: (note.cycle, note.kind),
    )
    return facts + [(note.kind, f"{clock.text(note.time_s or 0)}: {note.detail}") for note in notes]


def say_runs(records: Sequence[Record]) -> None:
    rows = [
        {
            "run": (run := record.run).run,
            "kind": "DAMAGED" if run.damaged else "drill" if run.drill else run.kind,
            "started": local_text(run.started, record.clock),
            "building": run.building,
            "policy": run.policy,
            "last_time": None if run.last_time_s is None else record.clock.text(run.last_time_s),
            "finished": run.finished,
            "follows": run.sources.get(FOLLOWS),
        }
        for record in records
    ]
    say_rows(rows, "It holds no run.", numbered=True)


def say_facts(facts: list[tuple[str, str]]) -> None:
    width = max(len(name) for name, _ in facts)
    for name, text in facts:
        one_line(f"{name:<{width}}  {text}")


def explanation_table(answer: "Explanation") -> table_files.Table:
    """The decision, its candidates, the hazards and the route without them, one to a row."""
    columns = (
        *("row", "time_s", "occupant", "route", "exit", "risk", "cost", "queue_s", "space", "kind"),
        *("sensor", "reading_time_s", "value", "unit", "threshold", "lost_s", "rule", "instruction"),
    )
    clear = answer.without_hazards
    parts: list[tuple[str, object]] = [
        (f"decision {answer.decision.id}: {answer.decision.event}", answer.decision),
        *((f"candidate {candidate.rank}", candidate) for candidate in answer.candidates),
        *(("hazard", row) for row in answer.evidence),
        *(("threat", row) for row in answer.threats),
        *(("isolated detection" if row.isolated else "detection", row) for row in answer.detections),
        *([("without hazards", clear)] if clear else []),
        *(("ruled out by", row) for row in (clear.ruled_out_by if clear else ())),
    ]
    return columns, ([name, *(getattr(part, column, None) for column in columns[1:])] for name, part in parts)
