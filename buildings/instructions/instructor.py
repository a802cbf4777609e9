"""The instructions of a cycle."""

from dataclasses import dataclass

from buildings.instructions.places import Places
from buildings.instructions.routes import ZoneWording
from buildings.instructions.signs import SignInstruction, sign_instruction
from buildings.instructions.words import Words, english
from safecore import Building, Conditions, Decision, Outcome, Sign


@dataclass(frozen=True, slots=True)
class Instructions:
    """One for each of an outcome's decisions and signs, in their order."""

    decisions: tuple[str, ...] = ()
    signs: tuple[SignInstruction, ...] = ()


class Instructor:
    """Puts guidance into words. The same arguments always give the same text; keep one for a whole run."""

    def __init__(self, building: Building, words: Words | None = None) -> None:
        self.words = words or english()
        self._places = Places(building, self.words)
        self._zones: dict[int, ZoneWording] = {}
        self._signs: dict[Sign, SignInstruction] = {}

    def cycle(self, outcome: Outcome, conditions: Conditions) -> Instructions:
        """`conditions` are those of the state that came with the outcome."""
        return Instructions(
            tuple([self.decision(decision, conditions) for decision in outcome.decisions]),
            tuple(map(self.sign, outcome.signs)),
        )

    def decision(self, decision: Decision, conditions: Conditions) -> str:
        graph = decision.plan.graph
        if (zone := self._zones.get(graph.zone)) is None:
            zone = self._zones[graph.zone] = ZoneWording(graph, self._places, self.words)
        zone.know(conditions)
        return zone.instruction(decision.plan, decision.standby)

    def sign(self, sign: Sign) -> SignInstruction:
        if sign not in self._signs:
            self._signs[sign] = sign_instruction(sign, self._places, self.words)
        return self._signs[sign]
