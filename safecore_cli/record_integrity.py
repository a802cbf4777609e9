"""What `safecore audit verify`, `replay` and `export` found, in words."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Final

from audit.read.times import RunClock
from audit.read.wording import count_text, route_text
from safecore_cli.answer_format import one_line, say_rows
from safecore_cli.terminal import say

if TYPE_CHECKING:
    from audit import Comparison, Replay, Verification
    from audit.integrity.exporting import Export

_MOST_FINDINGS: Final = 20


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
    for text in result.unchecked:
        one_line(f"Not checked: {text}.")


def say_replay(result: "Replay", clock: RunClock, finished: bool) -> None:
    same = f"{count_text(result.cycles, 'cycle')} and {count_text(result.decisions, 'decision')}"
    if difference := result.difference:
        when = "" if difference.time_s is None else f", at {clock.text(difference.time_s)}"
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
        say("If that release cannot open this record, give it a copy from `safecore audit export --run`.")
    else:
        one_line(f"OK: run {result.run} replays. All {same} came out the same.")
    if result.ok and not finished:
        say("The run has no end: it is still going, broke off or was cut short. Run `safecore audit verify`.")
    if result.gaps:
        say(f"After {count_text(result.gaps, 'recording gap')} it went on from the recorded state.")
    if result.recorded_by != result.replayed_by and not result.other_method:
        one_line(f"It was recorded by {result.recorded_by} and replayed by {result.replayed_by}.")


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


def _first_differences(answer: "Comparison", clock: RunClock) -> Iterator[str]:
    alarms_s, first = (answer.other_alarm_s, answer.recorded_alarm_s), next(iter(answer.advice), None)
    differs = "decision"
    if alarms_s[0] != alarms_s[1]:
        other, recorded = ("never" if time_s is None else f"at {clock.text(time_s)}" for time_s in alarms_s)
        yield f"When the evacuation would have begun: {other}. As recorded: {recorded}."
        earlier_s = min(time_s for time_s in alarms_s if time_s is not None)
        if first is None or earlier_s < first.time_s:
            yield f"The first decision to differ is at {clock.text(earlier_s)}, on ending standby."
            differs = "route"
    if first:
        ways = (first.other_route, first.other_exit), (first.recorded_route, first.recorded_exit)
        other, recorded = (f"{route_text(way)}, by exit {link}" if way else "no route" for way, link in ways)
        stood = f"Decision {first.recorded_decision}" if first.recorded_decision else "The recorded inputs"
        yield (
            f"The first {differs} to differ is at {clock.text(first.time_s)}: {first.occupant} would have "
            f"been issued {other}. {stood} gave {recorded}."
        )


def say_comparison(answer: "Comparison", supposed: list[str], clock: RunClock) -> None:
    for sentence in supposed:
        one_line(sentence)
    if answer.recorded_policy != answer.other_policy or not supposed:
        one_line(
            f"Run {answer.run} used the {answer.recorded_policy} policy. The other is {answer.other_policy}."
        )
    if answer.recomputed:
        say("The run is from an earlier method, so both sides were worked out by this release.")
        say('What is called "recorded" is its answer to the recorded inputs, and not what was issued.')
    for sentence in _first_differences(answer, clock):
        one_line(sentence)
    if answer.hazards:
        say("\nHazards set, then cleared, at other times:")
    say_rows(answer.hazards, "\nThe hazards would have been the same.", clock=clock)
    if answer.advice:
        say("\nAdvice that would have differed:")
    say_rows(answer.advice, "\nEvery route would have been the same.", clock=clock)
    say("\nPeople are taken to have moved as recorded.")
    if answer.gaps:
        say(f"The other side lacks the readings lost in {count_text(answer.gaps, 'recording gap')}.")
