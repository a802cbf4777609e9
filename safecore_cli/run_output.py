"""What `safecore run` prints."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterable

from audit import Recorder, Schedule, events, open_record
from audit.questions import timeline
from audit.read.wording import count_text, names_text
from safecore import Outcome, Policy
from safecore_cli.progress import progress
from safecore_cli.record_output import say_timeline
from safecore_cli.terminal import say, say_json, warn


def warn_of_raised_thresholds(policy: Policy) -> None:
    for place, thresholds in policy.raised_thresholds():
        where = f"in {place}" if place else "everywhere"
        warn(f"warning: the policy raises a threshold {where}: {thresholds.reason or 'no reason is given'}")


def say_events(outcomes: Iterable[Outcome], everything: bool) -> None:
    for outcome in outcomes:
        for event in events(outcome, everything):
            say_json(event)
        sys.stdout.flush()


def follow(outcomes: Iterable[Outcome], schedule: Schedule) -> Counter[str]:
    """Run to the end, showing progress, and count what happened."""
    tally: Counter[str] = Counter()
    with progress() as report:
        for outcome in outcomes:
            tally["cycle"] += 1
            tally["hazard"] += sum(change.is_hazard and change.active for change in outcome.changes)
            tally["decision"] += len(outcome.decisions)
            tally["rescue notice"] += len(outcome.rescues)
            report("Planning", *schedule.progress)
    return tally


def say_run(db: str, recorder: Recorder, tally: Counter[str], everything: bool) -> None:
    """The timeline is read back from the record, so what is printed is what was kept."""
    with open_record(db, recorder.run_id) as record:
        say(f"{record.run.building}, under the {record.run.policy} policy")
        if legend := record.clock.legend():
            say(legend)
        say()
        say_timeline(timeline(record, everything=everything), record.clock)
    standing = recorder.state.standing().values()
    cut_off = sorted(decision.plan.occupant.id for decision in standing if decision.plan.cut_off)
    say()
    say(", ".join(count_text(count, thing) for thing, count in tally.items()) + ".")
    if cut_off:
        say(f"With no route at the end: {names_text(cut_off)}.")
    say(f"Recorded in {recorder.name} as run {recorder.run_id}.")
    if example := max(standing, key=lambda decision: decision.id, default=None):
        ask = ["safecore", "audit", "why", recorder.name, "--occupant", example.plan.occupant.id]
        ask += ["--at", f"{example.time_ms / 1000:.15g}", "--run", recorder.run_id]
        say(f"Ask why: {shlex.join(ask)}")
