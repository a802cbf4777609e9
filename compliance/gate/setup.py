"""What a scenario's file sets up, in a form that re-saving it or renaming a space does not change."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Final

from pydantic import BaseModel

from buildings.documents.validation import load_document
from buildings.names import PlaceNames
from compliance.gate.settings import sensors_as_read
from safecore import MILLI, Policy, Sensor

if TYPE_CHECKING:
    from sim import Scenario

PLACE: Final = "<place>"
# The building, the policy and the map are compared by themselves, as they may change for the better.
_NOT_SET_UP: Final = {
    "format",
    "name",
    "description",
    "published",
    "probes",
    "building",
    "policy",
    "coordination",
    "map",
}
_FIRES: Final = {"fire", "hazards", "sensors", "cfast_output"}
_OUR_WORDS: Final = {
    "kind",
    "use",
    "growth",
    "distribution",
    "after",
    "movement",
    "fire_model",
    "by",
    "quantities",
}


@dataclass(frozen=True, slots=True, order=True)
class Fact:
    """One statement of a scenario. Each `PLACE` in its text stands for one of its sorted places."""

    text: str
    places: tuple[str, ...] = ()

    def __str__(self) -> str:
        first, *rest = self.text.split(PLACE)
        return first + "".join(place + after for place, after in zip(self.places, rest, strict=False))


@dataclass(frozen=True, slots=True)
class Setup:
    facts: tuple[Fact, ...]
    policy: Policy
    sensors: tuple[Sensor, ...]  # Of the scenario's own map.

    @property
    def has_fire(self) -> bool:
        return any(fact.text.partition(":")[0] in _FIRES for fact in self.facts)


def scenario_setup(source: str, scenario: "Scenario") -> Setup:
    from sim.scenario.catalogue import find_scenario
    from sim.scenario.scenario_file import ScenarioFile

    path = find_scenario(source)
    file = load_document(path, ScenarioFile)
    reader = _FactReader(path.parent, PlaceNames(scenario.building))
    facts: list[Fact] = []
    for key, value in _stated(file):
        if key == "occupants" and isinstance(value, str):
            facts += _people(scenario)
        elif key == "sensors":
            facts += _log(scenario)
        elif key not in _NOT_SET_UP:
            entries = (
                value.items() if isinstance(value, dict) else value if isinstance(value, list) else [value]
            )
            facts += (reader.fact(key, entry) for entry in entries)
    sensors = sensors_as_read(reader.beside(file.map), scenario.building) if file.map else ()
    return Setup(tuple(sorted(facts)), scenario.policy, sensors)


def _stated(model: BaseModel) -> Iterator[tuple[str, object]]:
    """Writing a default out changes nothing."""
    for key, field in type(model).model_fields.items():
        if (value := getattr(model, key)) != field.get_default(call_default_factory=True):
            yield key, value


def _people(scenario: "Scenario") -> Iterator[Fact]:
    alike = Counter((p.space, p.occupant.step_free, p.occupant.mobility) for p in scenario.positions)
    for (space, step_free, mobility), count in alike.items():
        needs = ", step-free" if step_free else ""
        yield Fact(f"occupants: {count} in {PLACE}, mobility {mobility / MILLI:g}{needs}", (space,))


def _log(scenario: "Scenario") -> Iterator[Fact]:
    series: dict[Sensor, list[tuple[int, int | None]]] = {}
    for reading in scenario.fire.logged:
        series.setdefault(reading.sensor, []).append((reading.time_ms, reading.value))
    for sensor, readings in series.items():
        for place in sensor.places:
            digest = _digest(repr(readings).encode())
            yield Fact(f"sensors: {len(readings)} {sensor.quantity} readings in {PLACE} ({digest})", (place,))


def _digest(content: bytes) -> str:
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


class _FactReader:
    def __init__(self, folder: Path, names: PlaceNames) -> None:
        self._folder, self._names = folder, names

    def beside(self, name: str) -> Path:
        return self._folder / name.replace("\\", "/")

    def fact(self, key: str, value: object) -> Fact:
        places: list[str] = []
        text = self._text(key, value, places)
        return Fact(f"{key}: {text}", tuple(sorted(places)))

    def _text(self, key: str, value: object, places: list[str]) -> str:
        if isinstance(value, BaseModel):
            return ", ".join(f"{name} {self._text(name, each, places)}" for name, each in _stated(value))
        if isinstance(value, list | tuple):
            return f"[{', '.join(self._text(key, each, places) for each in value)}]"
        if isinstance(value, str) and key not in _OUR_WORDS:
            if found := self._names.matches(value):
                places.append(found[0])
                return PLACE
            if self.beside(value).is_file():
                return f"a file ({_digest(self.beside(value).read_bytes())})"
        return f"{value:.12g}" if isinstance(value, float) else str(value)
