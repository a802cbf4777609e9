"""An outcome with the words in which it was issued."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Final

from buildings.instructions import Instructions
from safecore import Outcome

_ANSWERED: Final = attrgetter(*(part.name for part in fields(Outcome)))


@dataclass(frozen=True, slots=True)
class IssuedOutcome(Outcome):
    instructions: Instructions = field(default_factory=Instructions)  # Exactly as they are recorded.

    @staticmethod
    def of(outcome: Outcome, instructions: Instructions) -> "IssuedOutcome":
        return IssuedOutcome(*_ANSWERED(outcome), instructions)  # type: ignore[call-arg]
