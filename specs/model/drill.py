"""Short scripted incidents on the five-room building, for the worked examples."""

from collections.abc import Callable

from safecore import (
    DEFAULT_POLICY,
    Action,
    Building,
    InputError,
    Observation,
    Outcome,
    Policy,
    Position,
    Reading,
    Sensor,
    start,
    step,
)
from safecore.model.observation import ActionKind
from safecore.sample import FIVE_ROOMS
from specs.model.counterexample import Violation, require, same, showing
from specs.results import CheckOutcome


class Drill:
    def __init__(self, building: Building = FIVE_ROOMS, policy: Policy = DEFAULT_POLICY) -> None:
        self.state = start(building, policy)
        self.history: list[Observation] = []

    def at(self, time_s: int, *given: Reading | Position | Sensor | tuple[Sensor, int | None]) -> Outcome:
        """One cycle. A sensor with a value is a reading at this instant."""
        items = [Reading(time_s * 1_000, *item) if isinstance(item, tuple) else item for item in given]
        return self.step(
            Observation(
                time_s * 1_000,
                tuple(item for item in items if isinstance(item, Reading)),
                tuple(item for item in items if isinstance(item, Position)),
                sensors=tuple(item for item in items if isinstance(item, Sensor)),
            )
        )

    def act(self, time_s: int, kind: ActionKind, target: str, refusal: str | None = None) -> Outcome:
        action = Action(time_s * 1_000, kind, target, "operator", "a test")
        outcome = self.step(Observation(action.time_ms, actions=(action,)))
        self.expect(f"the answer to {kind} {target}", outcome.actions[0].refusal, refusal)
        return outcome

    def expect(self, what: str, found: object, expected: object) -> None:
        with showing(self.state.site.building, self.state.policy, self.history):
            same(what, found, expected)

    def step(self, observation: Observation) -> Outcome:
        self.state, outcome = step(self.state, observation)
        self.history.append(observation)
        return outcome


def refused(cause: str, attempt: Callable[[], object], kind: type[Exception] = InputError) -> None:
    try:
        attempt()
    except kind as error:
        require(cause in str(error), f"the refusal {str(error)!r} does not say {cause!r}")
    else:
        raise Violation(f"input that should be refused with {cause!r} was accepted")


def worked(*examples: Callable[[], None]) -> CheckOutcome:
    for example in examples:
        try:
            example()
        except Violation as violation:
            violation.args = (f"{example.__name__.strip('_').replace('_', ' ')}: {violation}",)
            raise
    return CheckOutcome(f"{len(examples)} worked examples", len(examples))
