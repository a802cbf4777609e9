"""What a run took over from the one before and cannot hold as it was. Each stands until it is dealt with."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Final, Self

import orjson

from audit.stream import Event
from buildings.names import fold, quoted
from safecore import Outcome, Position, State

CARRIED: Final = "carried"  # Among a run's sources.


@dataclass(frozen=True, slots=True)
class Leftovers:
    carried: tuple[Event, ...] = ()  # Each `space` is closed because it had a hazard of that `kind`.
    # The building has no such `space`. Each has a `kind` of hazard, or an `occupant` and their `step_free`.
    unplaced: tuple[Event, ...] = ()

    @classmethod
    def from_sources(cls, sources: Mapping[str, str]) -> Self:
        return cls(*map(tuple, orjson.loads(sources.get(CARRIED, "[]"))))

    def to_sources(self) -> dict[str, str]:
        if not (self.carried or self.unplaced):
            return {}
        return {CARRIED: orjson.dumps([self.carried, self.unplaced]).decode()}

    def without_hazards_in(self, space: str) -> Self:
        kept = (lost for lost in self.unplaced if "kind" not in lost or fold(lost["space"]) != fold(space))
        return replace(self, unplaced=tuple(kept))

    def after(self, state: State, outcome: Outcome, sightings: Iterable[Position]) -> Self:
        if not (self.carried or self.unplaced):
            return self
        stood_down = any(r.action.kind == "stand_down" and not r.refusal for r in outcome.actions)
        seen = {position.occupant.id for position in sightings}
        return type(self)(
            tuple(hazard for hazard in self.carried if hazard["space"] in state.conditions.closed),
            tuple(lost for lost in self.unplaced if not stood_down and lost.get("occupant") not in seen),
        )

    def warnings(self) -> list[str]:
        """One for each space that is gone and had a hazard, and one for each that had people."""
        kinds: dict[str, list[str]] = {}
        people: dict[str, list[str]] = {}
        for lost in self.unplaced:
            found, name = (kinds, lost["kind"]) if "kind" in lost else (people, lost["occupant"])
            found.setdefault(lost["space"], []).append(quoted(name))
        return [
            *(
                f"UNPLACED HAZARD: {quoted(space)} had {' and '.join(names)} when the service last ran, and "
                "the building has no such place now. Routes may lead through it: `close` the place that it "
                f"has become, and then `reopen` {quoted(space)} to end this warning"
                for space, names in kinds.items()
            ),
            *(
                f"UNPLACED PEOPLE: {_some(names)}, last seen in {quoted(space)}, which the building no "
                "longer has. They get no guidance until a position is sent"
                for space, names in people.items()
            ),
        ]


def _some(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")
