"""The baseline. It holds the accepted inputs themselves, so that both sides are measured alike.

Format 1, of release 0.1.0, has neither the sensors nor the scenarios' set-ups.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from buildings import building_from_document, building_to_document, policy_from_document, policy_to_document
from buildings.documents.policy_file import BUILT_IN
from buildings.documents.validation import Document, load_document
from buildings.files import AnyPath, write_atomically
from compliance.gate.matching import Mention, Shape, new_names
from compliance.gate.scenarios import Figures
from compliance.gate.setup import Fact, Setup
from safecore import Building, InputError, Policy, Sensor
from safecore.model.quantities import QUANTITIES


@dataclass(frozen=True, slots=True)
class Baseline:
    building: Building
    policy: Policy
    unmonitored: tuple[str, ...] | None  # None without a sensor map.
    sensors: tuple[Sensor, ...] | None
    figures: dict[str, Figures]  # By scenario, as is the next.
    setups: dict[str, Setup]
    format: int = 2

    def in_the_names_of(self, now: "Baseline") -> "Baseline":
        """The same, with each space and link called what it is called now."""
        comparable = self.format == now.format
        shapes = (Shape(each.building, each._mentions(comparable)) for each in (self, now))
        names = new_names(*shapes)
        if all(was == name for was, name in names.items()):
            return self
        rename = _Renaming(names)
        return replace(
            self,
            building=rename.building(self.building),
            policy=rename.policy(self.policy),
            unmonitored=self.unmonitored and rename.places(self.unmonitored),
            sensors=self.sensors and rename.sensors(self.sensors),
            setups={name: rename.setup(setup) for name, setup in self.setups.items()},
        )

    def _mentions(self, in_full: bool) -> Iterator[Mention]:
        """They tell apart rooms that the building alone does not."""
        yield from (("unmonitored", [place]) for place in self.unmonitored or ())
        setups = self.setups.values() if in_full else ()
        for policy in (self.policy, *(setup.policy for setup in setups)):
            yield from ((levels, [place]) for place, levels in policy.place_thresholds)
        for sensors in ((self.sensors or ()) if in_full else (), *(setup.sensors for setup in setups)):
            yield from ((replace(sensor, id="", places=()), sensor.places) for sensor in sensors)
        yield from ((fact.text, fact.places) for setup in setups for fact in setup.facts)


@dataclass(frozen=True, slots=True)
class _Renaming:
    names: Mapping[str, str]

    def places(self, places: Iterable[str]) -> tuple[str, ...]:
        return tuple(self.names.get(place, place) for place in places)

    def building(self, building: Building) -> Building:
        new = self.names
        spaces = (replace(s, id=new[s.id], part_of=s.part_of and new[s.part_of]) for s in building.spaces)
        links = (replace(k, id=new[k.id], source=new[k.source], target=new[k.target]) for k in building.links)
        return replace(building, spaces=tuple(spaces), links=tuple(links))

    def policy(self, policy: Policy) -> Policy:
        placed = ((self.names.get(place, place), levels) for place, levels in policy.place_thresholds)
        return replace(policy, place_thresholds=tuple(placed))

    def sensors(self, sensors: Iterable[Sensor]) -> tuple[Sensor, ...]:
        return tuple(replace(sensor, places=self.places(sensor.places)) for sensor in sensors)

    def setup(self, setup: Setup) -> Setup:
        facts = sorted(Fact(fact.text, tuple(sorted(self.places(fact.places)))) for fact in setup.facts)
        return Setup(tuple(facts), self.policy(setup.policy), self.sensors(setup.sensors))


class SensorEntry(Document):
    id: str
    quantity: str
    places: list[str]
    unit: str
    heartbeat_ms: int | None = None
    height_mm: int | None = None


class FactEntry(Document):
    text: str
    places: list[str]


class SetupEntry(Document):
    facts: list[FactEntry]
    policy: dict[str, Any]
    sensors: list[SensorEntry]


class BaselineFile(Document):
    kind: Literal["safecore baseline"]
    format: int = Field(ge=1, le=2)
    scenarios: dict[str, Figures]
    setups: dict[str, SetupEntry] = Field(default_factory=dict)
    unmonitored: list[str] | None
    sensors: list[SensorEntry] | None = None
    policy: dict[str, Any]
    building: dict[str, Any]


def load_baseline(path: AnyPath) -> Baseline:
    try:
        file = load_document(path, BaselineFile)
    except InputError as error:
        raise InputError(
            f"cannot use the baseline, which --save-baseline makes: {str(error).splitlines()[0]}"
        ) from None
    try:
        return Baseline(
            building=building_from_document(file.building),
            policy=_policy(file.policy),
            unmonitored=None if file.unmonitored is None else tuple(file.unmonitored),
            sensors=None if file.sensors is None else _sensors(file.sensors),
            figures=file.scenarios,
            setups={name: _setup(entry) for name, entry in file.setups.items()},
            format=file.format,
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _policy(document: dict[str, Any]) -> Policy:
    """A built-in policy is whatever this release means by its name."""
    policy = policy_from_document(document)
    return BUILT_IN.get(policy.name, policy)


def _sensors(entries: list[SensorEntry]) -> tuple[Sensor, ...]:
    for entry in entries:
        if entry.quantity not in QUANTITIES:
            raise InputError(f"sensor {entry.id!r} has the unknown quantity {entry.quantity!r}")
    return tuple(
        Sensor(e.id, e.quantity, tuple(e.places), e.unit, e.heartbeat_ms, e.height_mm) for e in entries
    )


def _setup(entry: SetupEntry) -> Setup:
    facts = tuple(Fact(fact.text, tuple(fact.places)) for fact in entry.facts)
    return Setup(facts, _policy(entry.policy), _sensors(entry.sensors))


def save_baseline(baseline: Baseline, path: AnyPath) -> None:
    if Path(path).exists() and Path(path).stat().st_size:
        try:
            load_document(path, BaselineFile)
        except InputError:
            raise InputError(f"{path} exists and is not a baseline; choose another name") from None
    setups = {
        name: {
            "facts": [*map(asdict, setup.facts)],
            "policy": policy_to_document(setup.policy),
            "sensors": _sensor_entries(setup.sensors),
        }
        for name, setup in sorted(baseline.setups.items())
    }
    document = {
        "kind": "safecore baseline",
        "format": baseline.format,
        "scenarios": {name: figures.model_dump() for name, figures in sorted(baseline.figures.items())},
        "setups": setups,
        "unmonitored": baseline.unmonitored,
        "sensors": None if baseline.sensors is None else _sensor_entries(baseline.sensors),
        "policy": policy_to_document(baseline.policy),
        "building": building_to_document(baseline.building),
    }
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, json.dumps(document, indent=1, ensure_ascii=False) + "\n")


def _sensor_entries(sensors: Iterable[Sensor]) -> list[dict[str, object]]:
    return [
        {key: value for key in SensorEntry.model_fields if (value := getattr(sensor, key)) is not None}
        for sensor in sensors
    ]
