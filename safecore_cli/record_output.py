"""The answers of `safecore audit`, in words."""

import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Final

from audit.questions import Clock, Explanation, FirstAlarm, Moment, Provenance, RouteAudit
from audit.read.record import Record, open_record, runs_in
from audit.read.wording import CONDITION, count_text, reading_text, time_text
from safecore_cli import table_files
from safecore_cli.answer_format import MOST_ROWS, say_rows
from safecore_cli.terminal import say, warn

if TYPE_CHECKING:
    from audit import Comparison, Replay, Verification
    from audit.integrity.exporting import Export

_MOST_FINDINGS: Final = 20


def one_line(text: str) -> None:
    """A line break in a name must not pass for a line of ours."""
    say(text.replace("\n", "\\n"))


def open_run(db: str, run: str | None) -> Record:
    """An answer about the latest run must not pass for one about the whole record."""
    record = open_record(db, run)
    if run is None and (count := len(runs_in(record.source))) > 1:
        warn(f"This is about {record.run.run}, the latest of {count:,} runs. Choose another with --run.")
    return record


def say_timeline(moments: Iterable[Moment]) -> None:
    last = None
    for moment in moments:
        when = "" if moment.time_s == last else time_text(moment.time_s)
        last = moment.time_s
        label = moment.event.replace("_", " ")
        label = label.upper() if label in ("hazard", "no route", "rescue") else label
        one_line(f"{when:>10}  {label:<8}  {moment.text}")


def say_explanation(answer: Explanation) -> None:
    for sentence in answer.issued():
        one_line(sentence)
    if answer.candidates:
        say()
        queues = any(candidate.queue_s for candidate in answer.candidates)
        hide = ("decision", "links", *(() if queues else ("queue_s",)))
        say_rows(type(answer.candidates[0]), answer.candidates, "", hide=hide)
    for part in (answer.choice(), answer.hazards(), answer.history(), answer.alternative(), answer.caveats):
        for number, sentence in enumerate(part):
            if number == 0:
                say()
            one_line(sentence)


def say_first_alarm(answer: FirstAlarm | None, label: Callable[[str], str]) -> None:
    if answer is None:
        say("No fire or smoke was sensed in this run.")
        return
    hazard, warning = answer.hazard, answer.first_warning
    sensed = f"{CONDITION[hazard.kind].capitalize()} was first sensed in {label(hazard.space)}"
    one_line(f"{sensed}: {reading_text(hazard)}.")
    if answer.first_instruction_s is None or answer.delay_s is None:
        say("No instruction was issued after it.")
    else:
        issued, delay = time_text(answer.first_instruction_s), time_text(answer.delay_s)
        say(f"The first instruction was issued at {issued}, {delay} later.")
    if warning:
        one_line(f"Before that, {label(warning.space)} went into warning: {reading_text(warning)}.")


def say_route_audit(answer: RouteAudit) -> None:
    checked = f"{count_text(answer.routes, 'route')} and {count_text(answer.signs, 'sign')}"
    say(f"Checked {checked} against the hazards recorded when they were issued and while they stood.")
    if answer.ok:
        say("None led into a known hazard.")
    for violation in answer.violations[:MOST_ROWS]:
        one_line(f"At {time_text(violation.time_s)}, {violation.problem}.")


def provenance_facts(answer: Provenance) -> list[tuple[str, str]]:
    run = answer.run
    facts = [
        ("run", f"{run.run} ({run.kind}{', a drill' * run.drill}, {'' if run.finished else 'un'}finished)"),
        ("started", f"{run.started}, by the account {run.account or '(unnamed)'}"),
        ("building", run.building),
        ("policy", run.policy),
        ("software", run.software),
        *((f"source: {role}", text) for role, text in run.sources.items()),
    ]
    for change in answer.departures:
        usual = "" if change.default is None else f" (the default is {change.default})"
        facts.append((f"setting: {change.setting}", f"{change.value}{usual}"))
    for row in answer.raised_thresholds:
        text = f"fire {row.fire_on:g}, smoke {row.smoke_on:g}: {row.reason or 'no reason was given'}"
        facts.append((f"RAISED threshold: {row.space or 'everywhere'}", text))
    for action in answer.actions:
        text = f"{action.kind} {action.target}".strip() + f", by {action.operator}: {action.reason}"
        facts.append(
            (
                f"action at {time_text(action.time_s)}",
                text + f"; refused: {action.refusal}" * bool(action.refusal),
            )
        )
    return facts


def clock_facts(answer: Clock) -> list[tuple[str, str]]:
    facts = [("0 s", answer.origin or "has no date: the input gave only elapsed times")]
    for name, time_s, wall in (
        ("first cycle", answer.first_s, answer.first_recorded),
        ("last cycle", answer.last_s, answer.last_recorded),
    ):
        if time_s is not None:
            facts.append((name, f"{time_text(time_s)}, recorded at {wall}"))
    if answer.kind != "live":
        facts.append(("note", "this run was not live: its decisions were made when they were recorded"))
    if answer.offset_s:
        facts.append(
            ("machine's clock", "from {} to {} ahead of the run's".format(*map(time_text, answer.offset_s)))
        )
    return facts + [(note.kind, note.detail) for note in (*answer.gaps, *answer.restarts)]


def say_facts(facts: list[tuple[str, str]]) -> None:
    width = max(len(name) for name, _ in facts)
    for name, text in facts:
        one_line(f"{name:<{width}}  {text}")


def say_verification(result: "Verification") -> None:
    if not result.ok:
        one_line(f"FAILED: {result.name} does not verify.")
        for finding in result.findings[:_MOST_FINDINGS]:
            one_line(f"  {finding}")
        if len(result.findings) > _MOST_FINDINGS:
            say(f"  ... and {len(result.findings) - _MOST_FINDINGS:,} more; --json gives them all.")
    else:
        one_line(f"OK: {result.name} verifies{', as far as it could be checked' * bool(result.unchecked)}.")
    spoilt = {finding.run for finding in result.findings}
    for run in result.runs:
        if run.run not in spoilt:
            parts = [
                "finished" if run.finished else "unfinished",
                f"cycles 0 to {run.last_cycle:,} match their hashes",
                f"{count_text(run.routes, 'route')} checked against the hazards",
                "no trusted signature"
                if run.signed_cycle is None
                else f"signed up to cycle {run.signed_cycle:,}",
                *([count_text(run.gaps, "recording gap")] if run.gaps else []),
            ]
            one_line(f"Run {run.run}: {'; '.join(parts)}.")
    if result.key and any(run.signed for run in result.runs):
        say(f"Trusted key: {result.key}")
    if result.recovered:
        say("It was read from a temporary copy, with its journal applied. The original is unchanged.")
    for text in _said_once(result.unchecked, [run.run for run in result.runs]):
        one_line(f"Not checked: {text}.")


def _said_once(texts: list[str], runs: list[str]) -> list[str]:
    """Sentences that differ only in their run become one."""
    alike: dict[tuple[str, str], list[str]] = {}
    for text in texts:
        run = next((run for run in runs if f"run {run} " in text), "")
        before, _, after = text.partition(f"run {run} ") if run else (text, "", "")
        alike.setdefault((before, after), []).append(run)
    return [
        f"{before}run {' or '.join(sorted(named, key=runs.index))} {after}" if after else before
        for (before, after), named in alike.items()
    ]


def say_replay(result: "Replay") -> None:
    same = f"{count_text(result.cycles, 'cycle')} and {count_text(result.decisions, 'decision')}"
    if difference := result.difference:
        when = "" if difference.time_s is None else f" ({time_text(difference.time_s)})"
        one_line(f"DIFFERENT: run {result.run}, cycle {difference.cycle}{when}: {difference.subject}.")
        if difference.recorded or difference.replayed:
            for side, values in (("recorded", difference.recorded), ("replayed", difference.replayed)):
                text = ", ".join(f"{column} {value}" for column, value in (values or {}).items())
                one_line(f"  {side}: {text or 'nothing'}")
        if not result.other_method:
            say(f"Before it, {same} came out the same.")
    elif other := result.other_method:
        one_line(
            f"NOT REPEATED: run {result.run} was decided by method {other.method}, and this release has "
            f"another. safecore {other.release} repeats it exactly."
        )
        say(f"Its {count_text(other.routes, 'route')} were checked again: none led into a recorded hazard.")
        say(
            "If that release cannot open this record, give it a copy made with `safecore audit export --run`."
        )
    else:
        one_line(f"OK: run {result.run} replays. All {same} came out the same.")
    if result.gaps:
        say(f"After {count_text(result.gaps, 'recording gap')} it went on from the recorded state.")
    if result.recorded_by != result.replayed_by:
        one_line(f"It was recorded by {result.recorded_by} and replayed by {result.replayed_by}.")


def say_comparison(answer: "Comparison") -> None:
    one_line(
        f"Run {answer.run} used the {answer.recorded_policy} policy. The other is {answer.other_policy}."
    )
    for rows, if_none, heading in (
        (
            answer.hazards,
            "The hazards would have been the same.",
            "Hazards set, then cleared, at other times:",
        ),
        (answer.advice, "The advice would have been the same.", "Advice that would have differed:"),
    ):
        say()
        say(heading if rows else if_none)
        if rows:
            say_rows(type(rows[0]), rows, "")
    say()
    say("People are taken to have moved as recorded.")
    if answer.gaps:
        say(f"The other policy lacks the readings lost in {count_text(answer.gaps, 'recording gap')}.")


def say_export(result: "Export", target: Path) -> None:
    if not result.source.ok:
        say_verification(result.source)
        say("Nothing was exported, since a copy would hide the damage. Hand over the original as it is.")
        return
    one_line(f"Exported {count_text(len(result.runs), 'run')} to {target}.")
    if result.checkpoints:
        one_line(f"Its signed checkpoints are {result.checkpoints}, and your public key is {result.key}.")
        check = ["safecore", "audit", "verify", str(target), "--key", str(result.key)]
        one_line(f"Send the key separately. The receiver runs: {shlex.join(check)}")
    for text in result.source.unchecked:
        one_line(f"Not checked in the original: {text}.")


def explanation_table(answer: Explanation) -> table_files.Table:
    """The decision, its candidates, the hazards and the route without them, one to a row."""
    columns = (
        *("row", "time_s", "occupant", "route", "exit", "risk", "cost", "queue_s", "space", "kind"),
        *("sensor", "reading_time_s", "value", "unit", "threshold"),
    )
    clear = answer.without_hazards
    parts: list[tuple[str, object]] = [
        (f"decision {answer.decision.id}: {answer.decision.event}", answer.decision),
        *((f"candidate {candidate.rank}", candidate) for candidate in answer.candidates),
        *(("hazard", row) for row in answer.evidence),
        *([("without hazards", clear)] if clear else []),
        *(("ruled out by", row) for row in (clear.ruled_out_by if clear else ())),
    ]
    return columns, ([name, *(getattr(part, column, None) for column in columns[1:])] for name, part in parts)
