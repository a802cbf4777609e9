"""Properties tested with Hypothesis. The runs are seeded, and a failure is shrunk before it is shown."""

from collections.abc import Callable
from random import Random
from typing import Final

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from specs.model import checkers, planning, proved_parts
from specs.model.generate import MOST_SPACES
from specs.model.incident import EVENTS, Incident
from specs.results import CheckOutcome

_DICE: Final = st.randoms(note_method_calls=False, use_true_random=False)
_SETTINGS: Final = settings(
    database=None,
    deadline=None,
    derandomize=False,
    phases=(Phase.generate, Phase.shrink),
    report_multiple_bugs=False,
    stateful_step_count=25,
    suppress_health_check=list(HealthCheck),
)


def _incidents(claim: str, count: int = 200) -> CheckOutcome:
    cycles: list[int] = []
    sizes: list[int] = []

    class Machine(RuleBasedStateMachine):
        incident: Incident | None = None

        @initialize(dice=_DICE)
        def begin(self, dice: Random) -> None:
            self.incident = Incident(dice, [claim])

        @rule(event=st.sampled_from(EVENTS), dice=_DICE)
        def happen(self, event: Callable[[Incident | None, Random], None], dice: Random) -> None:
            event(self.incident, dice)

        def teardown(self) -> None:
            if self.incident:
                self.incident.finish()
                cycles.append(len(self.incident.history))
                sizes.append(len(self.incident.rules.spaces))

    run_state_machine_as_test(seed(claim)(Machine), settings=settings(_SETTINGS, max_examples=count))
    return CheckOutcome(
        f"{len(cycles)} incidents, {sum(cycles):,} cycles, up to {max(sizes)} spaces", len(cycles)
    )


def _cases(prop: Callable[[Random], None], count: int, what: str) -> CheckOutcome:
    passed = 0

    @seed(prop.__name__)
    @settings(_SETTINGS, max_examples=count)
    @given(_DICE)
    def run(dice: Random) -> None:
        nonlocal passed
        prop(dice)
        passed += 1

    run()
    return CheckOutcome(f"{passed:,} {what}", passed)


def check_gate_on_any_input() -> CheckOutcome:
    """The gate, run in CPython, accepts exactly the safe walks, sealed cuts and good signs."""
    return _cases(proved_parts.gate_on_any_input, 2_000, "worlds, malformed ones included")


def check_ranking() -> CheckOutcome:
    """Candidates come out in the order of exact fractions, then costs, and equals keep their order."""
    return _cases(proved_parts.ranking, 1_000, "lists of candidates")


def check_latch() -> CheckOutcome:
    """The latch and the risks, run in CPython, agree with exact arithmetic."""
    return _cases(proved_parts.latch_arithmetic, 2_000, "readings and latches")


def check_holds() -> CheckOutcome:
    """A hold, run in CPython on readings in any order, ends exactly when its history allows."""
    return _cases(checkers.hold_on_any_history, 500, "histories")


def check_faithful_worlds() -> CheckOutcome:
    """The true world of a building is accepted, and a world with any one thing wrong is refused."""
    return _cases(checkers.world_with_one_thing_wrong, 300, f"buildings of up to {MOST_SPACES} spaces")


def check_gate_by_name() -> CheckOutcome:
    """A walk given by name is accepted exactly when the building's own rules allow it."""
    return _cases(planning.gate_by_name, 500, f"buildings of up to {MOST_SPACES} spaces")


def check_k_best() -> CheckOutcome:
    """The search's candidates cost what networkx's K cheapest loopless routes cost."""
    return _cases(planning.k_best, 600, f"buildings of up to {MOST_SPACES} spaces")


def check_broken_search() -> CheckOutcome:
    """With a search that lies or crashes, routes and signs are still safe, and still given."""
    return _cases(planning.broken_search, 600, f"buildings of up to {MOST_SPACES} spaces")


def check_conditions() -> CheckOutcome:
    """After every cycle the hazards, warnings and sensor health are those of a second, plain model."""
    return _incidents("conditions", 400)


def check_standing_routes() -> CheckOutcome:
    """After every cycle each standing way is safe, and nobody who can get out is left without a route."""
    return _incidents("standing_routes", 400)


def check_signs() -> CheckOutcome:
    """After every cycle the published signs lead outdoors from every space that has a safe way."""
    return _incidents("signs")


def check_rescue_notices() -> CheckOutcome:
    """A rescue notice comes exactly one period after someone is cut off, and follows their position."""
    return _incidents("rescue_notices")


def check_idle_cycles() -> CheckOutcome:
    """A run that skips the cycles said to be idle has the same outcomes and the same state."""
    return _incidents("idle_cycles")


def check_advice_leads_outdoors() -> CheckOutcome:
    """Once the readings stop, everyone who can get out does so by following the advice."""
    return _incidents("advice_leads_outdoors")


def check_input_order() -> CheckOutcome:
    """Shuffling the building and each cycle's input, and reloading the state, changes no outcome."""
    return _incidents("input_order")


def check_no_fallback() -> CheckOutcome:
    """No check ever refuses what the real fusion and the real guidance answer."""
    return _incidents("no_fallback")


def check_early_opening() -> CheckOutcome:
    """What the history says is closed is closed, and stays so when the fusion is made to open it."""
    return _incidents("early_opening")


def check_steady_advice() -> CheckOutcome:
    """While a contact chatters or headcounts swing, no route or sign turns to and fro."""
    return _incidents("steady_advice", 100)


def check_least_exposure() -> CheckOutcome:
    """When one part of a whole burns, routes and signs leave by the others."""
    return _incidents("least_exposure", 100)
