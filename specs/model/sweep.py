"""Every example and property under plain seeded dice, which no version of Hypothesis can change.

Coverage is measured on this, and mutants are run against it.
"""

import sys
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Final

from specs.checks import examples, foresight, lies, quantities, readings, saved, shelter, wiring
from specs.model import checkers, incident, planning, proved_parts


def _seeded(prop: Callable[[Random], object], count: int) -> None:
    for seed in range(count):
        prop(Random(seed))


def _examples() -> None:
    for module in (quantities, lies, readings, examples, saved, wiring, foresight, shelter):
        for name, check in vars(module).items():
            if name.startswith("check_") and check.__module__ == module.__name__:
                check()


PARTS: Final[dict[str, Callable[[], None]]] = {
    "examples": _examples,
    "latch": partial(_seeded, proved_parts.latch_arithmetic, 1_000),
    "holds": partial(_seeded, checkers.hold_on_any_history, 3_000),
    "worlds": partial(_seeded, checkers.world_with_one_thing_wrong, 300),
    "ranking": partial(_seeded, proved_parts.ranking, 300),
    "by_name": partial(_seeded, planning.gate_by_name, 300),
    "gate": partial(_seeded, proved_parts.gate_on_any_input, 5_000),
    "fusion": partial(
        _seeded, partial(incident.play, claims=["conditions", "early_opening", "no_fallback"]), 100
    ),
    "order": partial(_seeded, partial(incident.play, claims=["idle_cycles", "input_order"]), 25),
    "incidents": partial(_seeded, incident.play, 60),
    "broken_search": partial(_seeded, planning.broken_search, 100),
    "k_best": partial(_seeded, planning.k_best, 200),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
