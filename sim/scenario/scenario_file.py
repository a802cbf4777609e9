"""The scenario file: JSON or YAML, with paths relative to itself."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from math import ceil
from pathlib import Path
from typing import Any, Final

from buildings import SensorLog, load_building, load_log, load_occupants, load_policy, load_sensor_map
from buildings.documents.policy_file import BUILT_IN
from buildings.documents.validation import DocumentError, opened, validate
from buildings.files import AnyPath
from buildings.logs.units import parse_quantity
from buildings.names import Names, PlaceNames, quoted, space_names
from safecore import Building, InputError, Policy, Position, Sensor, Space
from safecore.model.capacity import link_flow
from safecore.model.policy import Coordination
from safecore.model.quantities import MICRO
from sim.fire.air import Air
from sim.fire.cfast_output import read_cfast
from sim.fire.design_fire import (
    DEFAULT_BURN_S,
    DOOR_SHARES,
    LONGEST_BURN_S,
    DesignFire,
    FireModel,
    Fuel,
    Ignition,
)
from sim.fire.detectors import MODELLED, detectors_in, sensors_of
from sim.fire.truth import Fire, Tenability, scripted
from sim.scenario import placing
from sim.scenario.catalogue import CORPUS_PREFIX, MissingModelError, find_in_corpus, find_scenario, is_shipped
from sim.scenario.definition import (
    MAX_DURATION_S,
    Guidance,
    GuidedBy,
    Movement,
    PreMovement,
    Scenario,
    Sensing,
    Variation,
    amend,
)
from sim.scenario.entries import GroupEntry, SpacesEntry
from sim.scenario.entries import ScenarioFile as ScenarioFile

_SPARE_S: Final = 600  # For detection and the walk, on top of pre-movement and the queue at the exits.
_LATEST_LOG_S: Final = 3_600
_OF_A_DESIGN_FIRE: Final = ("fire_model", "fuel", "doors", "sprinklers", "cfast_compartments")


def load_scenario(
    source: AnyPath,
    *,
    policy: AnyPath | None = None,
    movement: Movement | None = None,
    coordination: Coordination | None = None,
    seed: int | None = None,
    guidance: GuidedBy | None = None,
    fire_model: FireModel | None = None,
    building: Building | None = None,
    sensor_map: AnyPath | None = None,
    sampled: bool = False,
    as_paper: bool = False,
) -> Scenario:
    """Read a scenario file, or a shipped scenario by its name or number.

    The keywords override the file. A scenario to be `sampled` has a design fire even if it states none.
    Where nothing names one, `as_paper` gives the paper's policy, and its movement in a shipped scenario.
    """
    path = find_scenario(source)
    with opened(path) as document:
        file = validate(document, ScenarioFile)
    if sensor_map is not None:
        file = file.model_copy(update={"map": str(Path(sensor_map).absolute()), "detectors": None})
    reader = _Reader(path, document, file, building)
    if policy is None:
        rules, coordination = reader.policy(as_paper), coordination or file.coordination
    else:
        rules = load_policy(policy, reader.building)
    with reader.at("pre_movement"):
        delay = file.pre_movement
        high_s = delay.low_s if delay.high_s is None else delay.high_s
        pre_movement = PreMovement(**delay.model_dump(exclude={"high_s"}), high_s=high_s)
        if delay.call_s is not None and not delay.awake:
            raise InputError("only someone awake can raise the alarm; add 'awake: true'")
    positions, asleep = reader.positions()
    if asleep and not high_s:
        with reader.at("occupants"):
            raise InputError("people who are asleep need time to wake; add 'pre_movement'")
    fire = reader.fire(fire_model or file.fire_model, high_s, len(positions), sampled)
    stated, sensing, vary = reader.guidance(), reader.sensing(fire), reader.variation()
    with reader.at("occupants"):
        return Scenario(
            building=reader.building,
            positions=positions,
            policy=amend(rules, coordination=coordination or rules.coordination),
            fire=fire,
            movement=movement or file.movement or ("paper" if as_paper and is_shipped(path) else "flow"),
            seed=file.seed if seed is None else seed,
            name=file.name or path.stem,
            pre_movement=pre_movement,
            sensing=sensing,
            jitter=file.jitter,
            step_s=file.step_s,
            duration_s=file.duration_s or MAX_DURATION_S,
            guidance=replace(stated, by=guidance or stated.by),
            tenability=Tenability(**file.tenability.model_dump()),
            asleep=asleep,
            vary=vary,
        )


def _beside(path: Path, name: str) -> Path:
    return path.parent / name.replace("\\", "/")


def model_path(path: Path, file: ScenarioFile) -> Path:
    if not file.building.startswith(CORPUS_PREFIX):
        return _beside(path, file.building)
    try:
        return find_in_corpus(file.building.removeprefix(CORPUS_PREFIX), file.published)
    except MissingModelError as error:
        raise MissingModelError(f"{path.stem}: {error}") from None


def named_files(path: Path, file: ScenarioFile) -> list[Path]:
    """The files that a scenario reads, but for its building."""
    policy = None if (file.policy or "").lower() in BUILT_IN else file.policy
    names = (file.occupants, file.sensors, file.map, file.cfast_output, policy)
    return [_beside(path, name) for name in names if isinstance(name, str)]


class _Reader:
    def __init__(self, path: Path, document: Any, file: ScenarioFile, building: Building | None) -> None:
        self._path, self._document, self._file = path, document, file
        self.building: Building = building or load_building(model_path(path, file))
        self._spaces = space_names(self.building)
        self._log = None if file.sensors is None else self._read_log(file.sensors)

    def _read_log(self, name: str) -> SensorLog:
        sensor_map = None if self._file.map is None else self._beside(self._file.map)
        log = load_log(self._beside(name), self.building, sensor_map).from_zero()
        first_s = log.readings[0].time_ms / 1000 if log.readings else 0
        if first_s > min(self._file.duration_s or _LATEST_LOG_S, _LATEST_LOG_S):
            with self.at("sensors"):
                raise InputError(
                    f"the log begins at {first_s:,.0f} s, too late to bear on the evacuation; "
                    "count its times from ignition"
                )
        return log

    def _beside(self, name: str) -> Path:
        return _beside(self._path, name)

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

    def positions(self) -> tuple[tuple[Position, ...], frozenset[str]]:
        """Also those who are asleep."""
        if isinstance(self._file.occupants, str):
            clock = self._log.clock if self._log else None
            return load_occupants(self._beside(self._file.occupants), self.building, clock), frozenset()
        positions, asleep = list[Position](), set[str]()
        for index, group in enumerate(self._file.occupants):
            with self.at("occupants", index):
                placed = self._place(group, len(positions) + 1)
            positions += placed
            asleep.update(position.occupant.id for position in placed if group.asleep)
        return tuple(positions), frozenset(asleep)

    def _matching(self, entry: SpacesEntry, among: Iterable[Space]) -> list[Space]:
        named = set(map(self._spaces.find, entry.spaces))
        spaces = [
            space
            for space in among
            if (not named or named & {space.id, space.whole})
            and (not entry.floors or space.floor in entry.floors)
            and entry.kind in (None, space.kind)
            and entry.use in (None, space.use)
        ]
        if not spaces:
            raise InputError("no space matches this group")
        return sorted(spaces, key=lambda space: space.id)

    def _place(self, group: GroupEntry, first: int) -> list[Position]:
        if not (group.kind or group.spaces or group.use):
            group = group.model_copy(update={"kind": "room"})
        among = self.building.walkable_spaces() if group.spaces else placing.occupiable(self.building)
        spaces = self._matching(group, among)
        if group.count and not group.m2_per_person:
            counts = placing.by_area(spaces, group.count)
        elif group.m2_per_person and not group.count:
            counts = placing.by_load_factor(spaces, group.m2_per_person)
        else:
            raise InputError("give either 'count' or 'm2_per_person'")
        return placing.place(spaces, counts, first, group.mobility, group.step_free)

    def guidance(self) -> Guidance:
        entry = self._file.guidance
        with self.at("guidance"):
            if entry.signs is not None and entry.by != "signs":
                raise InputError("'signs' needs 'by: signs'")
            signs = None if entry.signs is None else tuple(map(self._spaces.find, entry.signs))
        return Guidance(entry.by, signs, entry.followed)

    def variation(self) -> Variation:
        entry, spaces = self._file.vary, set[str]()
        for index, group in enumerate(entry.fire_in):
            with self.at("vary", "fire_in", index):
                spaces.update(space.id for space in self._matching(group, self.building.walkable_spaces()))
        with self.at("vary"):
            stated = entry.model_dump(exclude={"fire_in", "growth"}, exclude_none=True)
            if "doors_open" in self._file.model_fields_set:
                # Doors that the scenario states to be open must not be closed in half of its samples.
                share = self._file.doors_open
                stated.setdefault("doors_open", share if share > DOOR_SHARES["leaking"] else 0)
            return Variation(tuple(sorted(spaces)), tuple(sorted((entry.growth or {}).items())), **stated)

    def sensing(self, fire: Fire) -> Sensing:
        entry, failed = self._file.sensing, tuple[str, ...]()
        if entry.failed:
            sensors = {*sensors_of(fire, self.building), *(reading.sensor for reading in fire.logged)}
            with self.at("sensing", "failed"):
                failed = tuple(map(Names([sensor.id for sensor in sensors], "a sensor").find, entry.failed))
        return Sensing(**entry.model_dump(exclude={"failed"}), failed=failed)

    def fire(self, model: FireModel, waiting_s: float, people: int, sampled: bool) -> Fire:
        file, places, hazards = self._file, PlaceNames(self.building), []
        for index, hazard in enumerate(file.hazards):
            with self.at("hazards", index, "space"):
                hazards.append((hazard.time_s, places.find(hazard.space), hazard.kind))
        if sampled:
            self._refuse(["sensors", "cfast_output"], "a recorded fire cannot be sampled; use 'fire' instead")
        modelled = self._design(model, waiting_s, people) if file.fire or sampled else self._output()
        fire = replace(scripted(*hazards), model=modelled, sensors=self._sensors() if modelled else None)
        if self._log:
            fire = self._with_log(fire, self._log)
        else:
            self._refuse(["probes"], "these are sensors of a log; add 'sensors'")
            self._refuse(
                [] if modelled else ["map"], "a sensor map needs a log or a fire; add 'sensors' or 'fire'"
            )
        if not modelled:
            self._refuse(["detectors"], "these are for a modelled fire; add 'fire' or 'cfast_output'")
        return fire

    def _with_log(self, fire: Fire, log: SensorLog) -> Fire:
        probes: set[str] = set()
        for index, pattern in enumerate(self._file.probes):
            with self.at("probes", index):
                if not (found := {sensor.id for sensor in log.sensors if fnmatchcase(sensor.id, pattern)}):
                    raise InputError(f"no sensor of the log matches {quoted(pattern)}")
            probes |= found
        probed = tuple(each for each in log.readings if each.sensor.id in probes)
        resets = tuple(sorted(log.actions, key=lambda action: action.time_ms))
        fire = replace(fire, probed=probed, notes=tuple(log.notes), resets=resets)
        return fire.with_log(each for each in log.readings if each.sensor.id not in probes)

    def _refuse(self, keys: Iterable[str], cause: str) -> None:
        for key in keys:
            if key in self._file.model_fields_set and getattr(self._file, key) is not None:
                with self.at(key):
                    raise InputError(cause)

    def _output(self) -> Air | None:
        self._refuse(_OF_A_DESIGN_FIRE, "this is for a design fire; add 'fire'")
        if self._file.cfast_output is None:
            self._refuse(["compartments"], "these are the compartments of 'cfast_output'; add it")
            return None
        return read_cfast(self._beside(self._file.cfast_output), self.building, self._file.compartments)

    def _design(self, model: FireModel, waiting_s: float, people: int) -> DesignFire:
        self._refuse(["cfast_output", "compartments"], "give a design fire or CFAST's output, not both")
        file, places, ignitions, doors = self._file, PlaceNames(self.building), [], {}
        for index, entry in enumerate(file.fire):
            with self.at("fire", index, "space"):
                places.find(entry.space)  # For its refusal of outdoors.
                ignitions.append(
                    Ignition(self._spaces.find(entry.space), **entry.model_dump(exclude={"space"}))
                )
        ignitions = ignitions or [Ignition(self.building.walkable_spaces()[0].id)]  # Each sample moves it.
        links = Names([link.id for link in self.building.links], "a link")
        for name, share in file.doors.items():
            with self.at("doors", name):
                doors[links.find(name)] = share
        with self.at("fuel"):
            fuel = Fuel(**file.fuel.model_dump())
        flow = sum(link_flow(link.width_mm, True) for link in self.building.links if link.is_exit) / MICRO
        needed_s = max(waiting_s + 2 * people / max(flow, 0.1) + _SPARE_S, DEFAULT_BURN_S)
        burn_s = file.duration_s or min(max(each.start_s for each in ignitions) + needed_s, LONGEST_BURN_S)
        with self.at("fire"):
            if min(each.start_s for each in ignitions) >= burn_s:
                raise InputError(f"the fire starts after the run's end at {burn_s:,.0f} s")
            return DesignFire(
                self.building,
                tuple(ignitions),
                burn_s=ceil(burn_s),
                doors_open=file.doors_open,
                doors=tuple(sorted(doors.items())),
                fuel=fuel,
                sprinklers=file.sprinklers,
                model=model,
                cfast_compartments=file.cfast_compartments,
            )

    def _sensors(self) -> tuple[Sensor, ...] | None:
        file, sensors = self._file, dict[str, Sensor]()
        if file.map is None and file.detectors is None:
            return None
        for sensor in load_sensor_map(self._beside(file.map), self.building) if file.map else ():
            # A log already reports under the sensor's own id.
            name = sensor.id if file.sensors is None else f"{sensor.id}:modelled"
            sensors[name] = replace(sensor, id=name)
        for index, entry in enumerate(file.detectors or ()):
            with self.at("detectors", index):
                places = {space.whole for space in self._matching(entry, self.building.spaces)}
                quantities = {parse_quantity(name) for name in entry.quantities}
                if unknown := sorted(quantities - MODELLED):
                    raise InputError(f"{unknown[0]} is not modelled; use {', '.join(sorted(MODELLED))}")
                height_mm = None if entry.height_m is None else round(entry.height_m * 1000)
                sensors |= {sensor.id: sensor for sensor in detectors_in(places, quantities, height_mm)}
        return tuple(sensors.values())
