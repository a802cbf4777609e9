"""The scenario file: JSON or YAML, with paths relative to itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Annotated, Any, Final, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag

from buildings import load_building, load_log, load_occupants, load_policy
from buildings.documents.policy_file import BUILT_IN
from buildings.documents.validation import (
    ANY_CASE,
    AS_TYPED,
    NOT_BOOLEAN,
    Document,
    DocumentError,
    opened,
    validate,
)
from buildings.files import AnyPath
from buildings.names import PlaceNames, space_names
from safecore import Building, InputError, Policy, Position
from safecore.model.building import SpaceKind
from safecore.model.policy import Coordination
from sim.fire.design_fire import Growth, Ignition, design_fire
from sim.fire.truth import NO_FIRE, Fire, ScriptedKind, scripted
from sim.scenario import placing
from sim.scenario.catalogue import CORPUS_PREFIX, MissingModelError, find_in_corpus, find_scenario
from sim.scenario.definition import (
    MAX_DURATION_S,
    MAX_OCCUPANTS,
    Movement,
    PreMovement,
    Scenario,
    Sensing,
    amend,
)

DEFAULT_BURN_S: Final = 1_200
LONGEST_BURN_S: Final = 7_200

Text = Annotated[str, AS_TYPED]
Seconds = Annotated[float, Field(ge=0, le=MAX_DURATION_S), NOT_BOOLEAN]
Share = Annotated[float, Field(ge=0, le=1), NOT_BOOLEAN]
Positive = Annotated[float, Field(gt=0, le=1e9), NOT_BOOLEAN]
_ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class GroupEntry(Document):
    """People in the spaces that match every filter given; with none, in all rooms."""

    count: Annotated[int, Field(gt=0, le=MAX_OCCUPANTS), NOT_BOOLEAN] | None = None
    m2_per_person: Positive | None = None
    spaces: Annotated[list[Text], _ONE_OR_MORE] = Field(default_factory=list)
    floors: Annotated[list[int], _ONE_OR_MORE] = Field(default_factory=list)
    kind: Annotated[SpaceKind, ANY_CASE] | None = None
    use: Text | None = None
    mobility: Annotated[float, Field(ge=0.01, le=3), NOT_BOOLEAN] = 1
    step_free: bool = False


class IgnitionEntry(Document):
    space: Text
    growth: Annotated[Growth, ANY_CASE] = "medium"
    start_s: Seconds = 0
    peak_kw: Positive = 5_000


class HazardEntry(Document):
    space: Text  # Or a link.
    kind: Annotated[ScriptedKind, ANY_CASE] = "fire"
    time_s: Seconds = 0


class PreMovementEntry(Document):
    low_s: Seconds = 0
    high_s: Seconds | None = None
    distribution: Annotated[Literal["lognormal", "uniform"], ANY_CASE] = "lognormal"
    after: Annotated[Literal["start", "detection"], ANY_CASE] = "start"


class SensingEntry(Document):
    noise: Share = 0
    delay_s: Seconds = 0
    failure_share: Share = 0
    failure_time_s: Seconds = 0
    density_noise: Share = 0


class ScenarioFile(Document):
    format: Literal[1] = 1
    name: Text = ""
    description: Text = ""
    building: Text
    published: Text = ""  # Where to get a building that comes from the corpus.
    occupants: Annotated[
        Annotated[Text, Tag("file")] | Annotated[list[GroupEntry], _ONE_OR_MORE, Tag("groups")],
        Discriminator(lambda value: "groups" if isinstance(value, list | dict) else "file"),
    ]
    sensors: Text | None = None
    map: Text | None = None
    fire: Annotated[list[IgnitionEntry], _ONE_OR_MORE, Field(max_length=100)] = Field(default_factory=list)
    doors_open: Share = 0.5
    hazards: Annotated[list[HazardEntry], _ONE_OR_MORE] = Field(default_factory=list)
    sensing: SensingEntry = Field(default_factory=SensingEntry)
    pre_movement: PreMovementEntry = Field(default_factory=PreMovementEntry)
    policy: Text | None = None
    movement: Annotated[Movement, ANY_CASE] | None = None
    coordination: Annotated[Coordination, ANY_CASE] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**62), NOT_BOOLEAN] = 0
    jitter: Annotated[float, Field(ge=0, le=0.9), NOT_BOOLEAN] = 0
    step_s: Annotated[float, Field(ge=0.01, le=1), NOT_BOOLEAN] = 1
    duration_s: Annotated[Seconds, Field(gt=0)] | None = None


def load_scenario(
    source: AnyPath,
    *,
    policy: AnyPath | None = None,
    movement: Movement | None = None,
    coordination: Coordination | None = None,
    seed: int | None = None,
    as_paper: bool = False,
) -> Scenario:
    """Read a scenario file, or a shipped scenario by its name or number.

    The keywords override the file. Where neither names a policy or a movement, `as_paper` gives the
    paper's in place of the defaults.
    """
    path = find_scenario(source)
    with opened(path) as document:
        file = validate(document, ScenarioFile)
    reader = _Reader(path, document, file)
    if policy is None:
        rules, coordination = reader.policy(as_paper), coordination or file.coordination
    else:
        rules = load_policy(policy, reader.building)
    positions, fire = reader.positions(), reader.fire()
    with reader.at("pre_movement"):
        delay = file.pre_movement
        high_s = delay.low_s if delay.high_s is None else delay.high_s
        pre_movement = PreMovement(delay.low_s, high_s, delay.distribution, delay.after)
    with reader.at("occupants"):
        return Scenario(
            building=reader.building,
            positions=positions,
            policy=amend(rules, coordination=coordination or rules.coordination),
            fire=fire,
            movement=movement or file.movement or ("paper" if as_paper else "flow"),
            seed=file.seed if seed is None else seed,
            name=file.name or path.stem,
            pre_movement=pre_movement,
            sensing=Sensing(**file.sensing.model_dump()),
            jitter=file.jitter,
            step_s=file.step_s,
            duration_s=file.duration_s or MAX_DURATION_S,
        )


class _Reader:
    def __init__(self, path: Path, document: Any, file: ScenarioFile) -> None:
        self._path, self._document, self._file = path, document, file
        if file.building.startswith(CORPUS_PREFIX):
            try:
                model = find_in_corpus(file.building.removeprefix(CORPUS_PREFIX), file.published)
            except MissingModelError as error:
                raise MissingModelError(f"{path.stem}: {error}") from None
        else:
            model = self._beside(file.building)
        self.building: Building = load_building(model)
        self._spaces = space_names(self.building)

    def _beside(self, name: str) -> Path:
        return self._path.parent / name.replace("\\", "/")

    @contextmanager
    def at(self, *location: int | str) -> Iterator[None]:
        """Give an error the file, line and key that caused it."""
        try:
            yield
        except InputError as error:
            with opened(self._path):
                raise DocumentError(self._document, (location, str(error))) from None

    def policy(self, as_paper: bool) -> Policy:
        name = self._file.policy or ("paper" if as_paper else "default")
        return load_policy(name if name.lower() in BUILT_IN else self._beside(name), self.building)

    def positions(self) -> tuple[Position, ...]:
        if isinstance(self._file.occupants, str):
            return load_occupants(self._beside(self._file.occupants), self.building)
        positions: list[Position] = []
        for index, group in enumerate(self._file.occupants):
            with self.at("occupants", index):
                positions += self._place(group, len(positions) + 1)
        return tuple(positions)

    def _place(self, group: GroupEntry, first: int) -> list[Position]:
        named = set(map(self._spaces.find, group.spaces))
        kind = group.kind or (None if named or group.use else "room")
        spaces = [
            space
            for space in (self.building.walkable_spaces() if named else placing.occupiable(self.building))
            if (not named or named & {space.id, space.whole})
            and (not group.floors or space.floor in group.floors)
            and kind in (None, space.kind)
            and group.use in (None, space.use)
        ]
        if not spaces:
            raise InputError("no space matches this group")
        spaces.sort(key=lambda space: space.id)
        if group.count and not group.m2_per_person:
            counts = placing.by_area(spaces, group.count)
        elif group.m2_per_person and not group.count:
            counts = placing.by_load_factor(spaces, group.m2_per_person)
        else:
            raise InputError("give either 'count' or 'm2_per_person'")
        return placing.place(spaces, counts, first, group.mobility, group.step_free)

    def fire(self) -> Fire:
        file, places = self._file, PlaceNames(self.building)
        ignitions, hazards = [], []
        for index, entry in enumerate(file.fire):
            with self.at("fire", index, "space"):
                places.find(entry.space)  # For its refusal of outdoors.
                ignitions.append(
                    replace(Ignition(**entry.model_dump()), space=self._spaces.find(entry.space))
                )
        for index, hazard in enumerate(file.hazards):
            with self.at("hazards", index, "space"):
                hazards.append((hazard.time_s, places.find(hazard.space), hazard.kind))
        fire = NO_FIRE
        if ignitions:
            burn_s = file.duration_s or max(ignition.start_s for ignition in ignitions) + DEFAULT_BURN_S
            with self.at("fire"):
                if burn_s > LONGEST_BURN_S:
                    raise InputError(
                        f"a design fire lasts at most {LONGEST_BURN_S:,} s; set duration_s lower"
                    )
                fire = design_fire(self.building, ignitions, ceil(burn_s), file.doors_open)
        if file.sensors is not None:
            sensor_map = None if file.map is None else self._beside(file.map)
            fire = fire.with_log(load_log(self._beside(file.sensors), self.building, sensor_map).readings)
        elif file.map is not None:
            with self.at("map"):
                raise InputError("a sensor map needs a log; add 'sensors'")
        return fire.with_log(scripted(*hazards).logged)
