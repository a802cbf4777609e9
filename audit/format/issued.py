"""An outcome with the words in which it was issued."""

from dataclasses import dataclass, field, fields

from buildings.instructions import Instructions
from safecore import Outcome


@dataclass(frozen=True, slots=True)
class IssuedOutcome(Outcome):
    instructions: Instructions = field(default_factory=Instructions)  # Exactly as they are recorded.

    @staticmethod
    def of(outcome: Outcome, instructions: Instructions) -> "IssuedOutcome":
        answered = {part.name: getattr(outcome, part.name) for part in fields(Outcome)}
        return IssuedOutcome(**answered, instructions=instructions)
