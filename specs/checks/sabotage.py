"""Crashes and wrong answers, planted in every untrusted function that a cycle is seen to run."""

import signal
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from random import Random
from typing import Any, Final, NoReturn

from safecore import OUTDOORS, Position, start, step
from safecore.model.outcome import HAZARD_KINDS
from specs.model.counterexample import Violation, require, showing
from specs.model.incident import Incident, play
from specs.model.planting import Name, calls_in, core_functions, planted, spoil
from specs.model.promise import Promise
from specs.model.rules import Rules
from specs.results import CheckOutcome
from specs.trusted import CHECKED_CALLS, PROVED, trusted_code

_INCIDENTS: Final = 40
_WRONG_ANSWERS: Final = 3  # Runs for each function.
_STUCK_S: Final = 2
# Modules with functions that no sound cycle runs, apart from the trusted ones.
_OUTSIDE_A_CYCLE: Final = (
    *("safecore/snapshot.py", "safecore/format_1.py", "safecore/tripping.py", "safecore/guidance/routes.py"),
    *("safecore/plain.py", "safecore/model/observation.py"),
)


def _incidents() -> list[Incident]:
    return sorted((play(Random(seed), (), 12) for seed in range(_INCIDENTS)), key=lambda i: len(i.history))


def _run(incident: Incident) -> None:
    state = start(incident.building, incident.policy)
    for observation in incident.history:
        state, _ = step(state, observation)


def check_only_trusted_code_runs_unchecked() -> CheckOutcome:
    """Outside the checked calls, a cycle runs nothing but the code that is proved or counted as trusted."""
    functions = core_functions()
    checked = frozenset(
        function.__code__ for (_, name), function in functions.items() if name in CHECKED_CALLS
    )
    ran = set().union(*(calls_in(partial(_run, incident), checked) for incident in _incidents()))
    unchecked = {name for name, function in functions.items() if function.__code__ in ran}
    counted = {(trusted.file, trusted.name) for trusted in trusted_code()}
    missed = [
        f"{file}: {name} runs unchecked" for file, name in unchecked - counted if not file.startswith(PROVED)
    ]
    bound = f"{len(unchecked)} functions, in {_INCIDENTS} incidents"
    return CheckOutcome(bound, len(unchecked), "\n".join(sorted(missed)) or None)


def check_every_untrusted_module() -> CheckOutcome:
    """With any untrusted function crashing or answering wrongly, everyone still gets safe advice."""
    functions, trusted = core_functions(), {(trusted.file, trusted.name) for trusted in trusted_code()}
    untrusted = {name for name in functions.keys() - trusted if not name[0].startswith(PROVED)}
    runs_in: dict[Name, list[Incident]] = {}
    for incident in _incidents():
        ran = calls_in(partial(_run, incident))
        for name in untrusted:
            if functions[name].__code__ in ran:
                runs_in.setdefault(name, []).append(incident)
    refused = Counter[bool]()
    for name, incidents in sorted(runs_in.items()):
        try:
            with planted(functions[name], _crash):
                require(_faults_in(incidents[0]), "no fault is recorded")
            for seed in range(_WRONG_ANSWERS):
                with planted(functions[name], partial(_answer_wrongly, Random(f"{name}{seed}"))):
                    refused[_faults_in(incidents[seed * len(incidents) // 8])] += 1
        except Violation as violation:
            violation.args = (f"with a fault planted in {name[1]} of {name[0]}: {violation}",)
            raise
    reached = {file for file, _ in runs_in}
    missed = {file for file, _ in untrusted} - reached - {file for file, _ in trusted} - {*_OUTSIDE_A_CYCLE}
    bound = (
        f"{len(runs_in)} functions of {len(reached)} modules; every crash and {refused[True]} of "
        f"{refused.total()} runs of wrong answers gave a fault, and the other runs left the advice safe"
    )
    return CheckOutcome(
        bound, len(runs_in), "\n".join(f"nothing was planted in {f}" for f in sorted(missed)) or None
    )


def _crash(*_: object) -> NoReturn:
    raise RuntimeError("planted")


def _answer_wrongly(dice: Random, real: Callable[[], Any]) -> Any:
    return spoil(real(), dice) if dice.randint(0, 2) else real()


def _faults_in(incident: Incident) -> bool:
    """Play an incident again, checking all advice after each cycle. Whether any fault was recorded."""
    state, people, faulted = start(incident.building, incident.policy), dict[str, Position](), False
    promise = Promise(state.site, incident.policy)
    for cycle, observation in enumerate(incident.history, 1):
        with showing(incident.building, incident.policy, incident.history[:cycle]):
            with _ending_endless_loops():
                state, outcome = step(state, observation)
            people |= {position.occupant.id: position for position in observation.positions}
            people = {name: position for name, position in people.items() if position.space != OUTDOORS}
            hazards = {(place, kind) for kind in HAZARD_KINDS for place in state.conditions.of(kind)}
            require(promise.cycle(observation, state.conditions) <= hazards, "a hazard is open")
            rules = Rules(incident.building, {place for place, _ in hazards})
            rules.check_advice(state, people)
            rules.check_signs(state.signs())
            faulted = faulted or bool(outcome.faults) or any(d.plan.fault for d in outcome.decisions)
    return faulted


@contextmanager
def _ending_endless_loops() -> Iterator[None]:
    """No check can catch code that never returns, so here that counts as a crash."""
    signal.signal(signal.SIGPROF, _crash)
    signal.setitimer(signal.ITIMER_PROF, _STUCK_S, _STUCK_S)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
