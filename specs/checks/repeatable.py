"""Equal inputs give equal bytes, in processes with different hash seeds."""

import hashlib
import os
import subprocess
import sys
from random import Random
from typing import Final

from safecore import dump_state
from specs.model.counterexample import require, showing
from specs.model.incident import play
from specs.results import CheckOutcome

_INCIDENTS: Final = 60
_HASH_SEEDS: Final = ("1", "2", "3")


def check_hash_seed() -> CheckOutcome:
    """The same incidents give the same outcomes and saved states under different hash seeds."""
    digests = [
        subprocess.check_output(
            [sys.executable, "-m", __name__], env=os.environ | {"PYTHONHASHSEED": hash_seed}, text=True
        ).split()
        for hash_seed in _HASH_SEEDS
    ]
    for seed in range(_INCIDENTS):
        if len({listed[seed] for listed in digests}) > 1:
            incident = play(Random(seed), ())
            with showing(incident.building, incident.policy, incident.history):
                require(False, "this incident gives different outcomes under different hash seeds")
    return CheckOutcome(f"{_INCIDENTS} incidents under {len(_HASH_SEEDS)} hash seeds", _INCIDENTS)


def _digest(seed: int) -> str:
    incident = play(Random(seed), ())
    return hashlib.sha256((repr(incident.outcomes) + dump_state(incident.state)).encode()).hexdigest()


if __name__ == "__main__":
    print(*map(_digest, range(_INCIDENTS)))
