"""Requirements on the packages round the core. They are tested, and none is proved."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Final

from audit import Journal, Recorder, Store, events, replay, verify, why
from audit.live import Service
from buildings import LogStream, load_occupants, make_reading
from buildings.logs.cells import flagged_state
from buildings.logs.sensors import interpret
from buildings.tables.clock import RunClock
from compliance.evidence import claims
from compliance.evidence.claims import Claim
from specs import CheckResult, ProofCheck, Requirement
from specs.source import ROOT

ACCEPTANCE: Final = "compliance/evidence/acceptance"
_TIMEOUT_S: Final = 600


def _requirement(name: str, text: str, code: list[Callable[..., object]], *checks: str) -> Requirement:
    places = tuple(f"{each.__module__.replace('.', '/')}.py:{each.__name__}" for each in code)
    return Requirement(name, text, places, tuple(ProofCheck(check, "tested", "examples") for check in checks))


REQUIREMENTS: Final = (
    _requirement(
        "S1",
        "A value is converted from its unit, and rounded toward the hazard.",
        [make_reading],
        "reading.units",
    ),
    _requirement(
        "S2",
        "A missing or disowned value is a fault, not clean air. A panel's states keep their meaning.",
        [interpret, flagged_state],
        *("reading.faults", "reading.panel_states"),
    ),
    _requirement(
        "S3",
        "A log that could be read in two ways is refused at its line. A sensor that is not read is named.",
        [LogStream],
        *("reading.refusals", "reading.unmapped"),
    ),
    _requirement(
        "S4",
        "The logs and positions of a run share one clock.",
        [RunClock, load_occupants],
        "reading.one_clock",
    ),
    _requirement(
        "S5",
        "A run commits each decision before it is handed out.",
        [Recorder, Store],
        "keeping.committed_first",
    ),
    _requirement(
        "S6",
        "A record that has been edited or cut short does not verify.",
        [Journal, verify],
        *("keeping.edits_show", "keeping.lost_end_shows"),
    ),
    _requirement(
        "S7",
        "The record alone repeats each decision, and gives the readings behind it.",
        [replay, why],
        *("keeping.replay", "keeping.reading_behind_a_route"),
    ),
    _requirement(
        "S8",
        "Live, an alarm changes the advice at once. While the database works, advice is recorded first.",
        [Service, events],
        "carrying.alarm_changes_advice",
    ),
    _requirement(
        "S9",
        "A flaw in a message neither loses its alarm nor clears another.",
        [Service],
        *("carrying.flawed_alarm_counts", "carrying.rubbish_clears_nothing"),
    ),
    _requirement("S10", "A restart forgets no hazard.", [Service], "carrying.restart_remembers"),
)

_ARGUMENT: Final = (
    "This code is outside the core, and is not proved. Examples were run on the installed packages while "
    "this pack was made"
)
CLAIMS: Final = tuple(
    Claim(f"C{number}", text, f"{_ARGUMENT}{limit}.", requirements)
    for number, (text, limit, requirements) in enumerate(
        (
            ("What a sensor says reaches the core with its meaning.", "", ("S1", "S2", "S3", "S4")),
            ("The record holds what was advised, and why.", ", on SQLite alone", ("S5", "S6", "S7")),
            (
                "The live service carries the core's advice.",
                ", with no broker or network",
                ("S8", "S9", "S10"),
            ),
        ),
        len(claims.CLAIMS) + 1,
    )
)


def run_checks() -> tuple[CheckResult, ...]:
    """In a process with a home of its own, so that nothing is signed with the user's key."""
    checks = [(requirement.id, check) for requirement in REQUIREMENTS for check in requirement.checks]
    command = [sys.executable, "-m", ACCEPTANCE.replace("/", "."), *(check.id for _, check in checks)]
    with tempfile.TemporaryDirectory() as home:
        try:
            environment = os.environ | {"SAFECORE_HOME": home}
            printed = subprocess.check_output(command, cwd=ROOT, env=environment, timeout=_TIMEOUT_S)
            outcomes = json.loads(printed)
        except (subprocess.SubprocessError, ValueError) as error:
            outcomes = {check.id: (f"The tests stopped: {type(error).__name__}", []) for _, check in checks}
    return tuple(
        CheckResult(
            requirement=requirement,
            check=check.id,
            level=check.level,
            tool=check.tool,
            result="fail" if failure else "pass",
            bound=f"{len(log)} {'observation' if len(log) == 1 else 'observations'}",
            count=len(log),
            seconds=0.0,
            detail=failure,
            counterexample=None,
            log="\n".join(log),
        )
        for requirement, check in checks
        for failure, log in [outcomes[check.id]]
    )
