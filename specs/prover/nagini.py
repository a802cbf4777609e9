"""From Nagini's answers to findings. Nothing but "verified", of a sound twin, is a pass."""

import json
import os
import subprocess
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from threading import Timer
from typing import Any, Final

from specs.prover.erasure import imported_twins, twin_faults
from specs.prover.planted import BUGS, Bug
from specs.results import CheckOutcome, PlantedBug

_SILENCE_S: Final = 1_800


def run_nagini(
    python: Path, root: Path, checks: list[str], tools: dict[str, str]
) -> Iterator[tuple[str, CheckOutcome]]:
    """A finding for each check, as it comes. The prover's versions are added to `tools`."""
    theorems: dict[str, list[str]] = {}
    planted: dict[str, list[Bug]] = {}
    for check in checks:
        twin, name = check.split(".")
        if twin == "planted":
            planted[check] = [bug for bug in BUGS if bug.always == (name == "one_in_each_twin")]
        else:
            for imported in imported_twins(root, twin):
                theorems.setdefault(imported, [])
            theorems.setdefault(twin, []).append(name)
    files: list[tuple[str, str | None]] = [(str(root / f"specs/twins/{twin}.py"), None) for twin in theorems]
    files += [(str(bug.plant(root)), bug.caught_in) for bugs in planted.values() for bug in bugs]
    with closing(_answers(python, root, files)) as answers:
        first = next(answers)
        tools.update({} if "verdict" in first else first)
        by_twin = {}
        for twin, names in theorems.items():
            answer = by_twin[twin] = next(answers)
            leans_on = (by_twin[imported] for imported in imported_twins(root, twin))
            answer = next((other for other in leans_on if other["verdict"] != "verified"), answer)
            for name in names:
                yield f"{twin}.{name}", judge_theorem(root, twin, name, answer["verdict"], answer["log"])
        for check, bugs in planted.items():
            yield check, judge_planted([(bug, next(answers)) for bug in bugs])


def judge_theorem(root: Path, twin: str, name: str, verdict: str, log: str) -> CheckOutcome:
    """Each proof leans on the others in its twin, so one failure there fails them all."""
    faults = twin_faults(root, twin)
    if f"\ndef theorem_{name}(" not in (root / f"specs/twins/{twin}.py").read_text("utf-8"):
        faults.append(f"the twin has no theorem_{name}")
    if verdict != "verified":
        faults.append(f"the twin of {twin}.py was not verified: {_last_error(log)}")
    return CheckOutcome("" if faults else "every size", failure="\n".join(faults) or None, log=log)


def judge_planted(answers: list[tuple[Bug, dict[str, str]]]) -> CheckOutcome:
    """A crash or a timeout is not a rejection."""
    bugs = tuple(
        PlantedBug(
            bug.twin,
            bug.what,
            answer["verdict"] == "rejected" and f"({bug.twin}.py@" in answer["log"],
            _last_error(answer["log"]),
        )
        for bug, answer in answers
    )
    missed = [f"not rejected: {bug.bug}: {bug.message}" for bug in bugs if not bug.rejected]
    return CheckOutcome(
        f"{len(bugs) - len(missed)} of {len(bugs)} planted bugs rejected",
        len(bugs),
        "\n".join(missed) or None,
        log="\n".join(f"{bug.what}\n{answer['log']}\n" for bug, answer in answers),
        planted=bugs,
    )


def _last_error(log: str) -> str:
    return log.strip().rpartition("\n")[2]


def _answers(python: Path, root: Path, files: list[tuple[str, str | None]]) -> Generator[Any, None, None]:
    """The driver's answers, and then errors without end, in case it died or hung."""
    command = [str(python), "-P", str(root / "specs/prover/driver.py"), json.dumps(files)]
    foreign = ("PYTHON", "Z3_EXE", "MYPYPATH", "VIPERJAVAPATH")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    environment["PYTHONHASHSEED"] = "0"  # The order of Nagini's output sways how long Z3 takes.
    chatter = []
    with subprocess.Popen(
        command, cwd=root, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        watchdog = Timer(_SILENCE_S, process.kill)
        watchdog.start()
        try:
            for line in process.stdout or ():
                if not line.startswith("ANSWER "):
                    chatter.append(line)
                    continue
                watchdog.cancel()
                watchdog = Timer(_SILENCE_S, process.kill)
                watchdog.start()
                yield json.loads(line.removeprefix("ANSWER "))
        finally:
            watchdog.cancel()
            process.kill()
    while True:
        yield {"verdict": "error", "log": f"{''.join(chatter)}\nthe prover stopped or timed out"}
