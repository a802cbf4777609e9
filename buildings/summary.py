"""What a building holds, and which of its spaces have no way out even without a fire."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from safecore import (
    DEFAULT_POLICY,
    OUTDOORS,
    Building,
    Link,
    Occupant,
    Position,
    Sensor,
    exclude_hazards,
    plan_routes,
    untracked_positions,
)
from safecore.model.quantities import QUANTITIES


@dataclass(frozen=True, slots=True)
class FloorSummary:
    building: str
    floor: int
    name: str
    spaces: int
    area_m2: float
    exits: int


@dataclass(frozen=True, slots=True)
class Summary:
    name: str
    spaces: int  # Wholes, as on the plans.
    links: int
    exits: tuple[str, ...]  # Those that someone can leave by.
    locked: tuple[str, ...]
    floors: tuple[FloorSummary, ...]
    no_way_out: tuple[str, ...]  # Spaces that people use. These are findings.
    unused_no_way_out: tuple[str, ...]  # Shafts, lifts and excluded spaces.
    no_step_free_way_out: tuple[str, ...]  # Spaces that people use, and can leave only by steps.


def summarise(building: Building) -> Summary:
    """Ask the core for a route from every space, so that the answer is the one that a run would give."""
    spaces = {space.id: space for space in building.walkable_spaces()}
    used = {position.space for position in untracked_positions(building)}
    exclusions = exclude_hazards(building)
    policy = replace(DEFAULT_POLICY, candidates=1, coordination="none")

    def cut_off(step_free: bool) -> set[str]:
        positions = tuple(Position(Occupant(name, step_free, tracked=False), name) for name in spaces)
        return {plan.position for plan in plan_routes(exclusions, positions, policy) if plan.cut_off}

    trapped = cut_off(step_free=False)
    level = {name: (space.building, space.floor) for name, space in spaces.items()}
    exits = usable_exits(building)
    exits_on = Counter(level.get(link.source) or level[link.target] for link in exits)
    areas_on: dict[tuple[str, int], Counter[str]] = {}
    for name, space in spaces.items():
        areas_on.setdefault(level[name], Counter())[space.whole] += space.area_cm2
    parts = Counter(space.whole for space in spaces.values())

    def as_wholes(found: set[str]) -> tuple[str, ...]:
        """A part is named only where the rest of its whole differs."""
        among = Counter(spaces[name].whole for name in found)
        complete = {whole for whole, count in among.items() if count == parts[whole]}
        return tuple(sorted(complete | {name for name in found if spaces[name].whole not in complete}))

    names = dict(building.floor_names)
    return Summary(
        name=building.name,
        spaces=len(parts),
        links=sum(not link.locked for link in building.links),
        exits=tuple(sorted(link.id for link in exits)),
        locked=tuple(sorted(link.id for link in building.links if link.locked)),
        floors=tuple(
            FloorSummary(*at, names.get(at[1], ""), len(areas), areas.total() / 10_000, exits_on[at])
            for at, areas in sorted(areas_on.items())
        ),
        no_way_out=as_wholes(trapped & used),
        unused_no_way_out=as_wholes(trapped - used),
        no_step_free_way_out=as_wholes((cut_off(step_free=True) - trapped) & used),
    )


def usable_exits(building: Building) -> list[Link]:
    """A locked door and a way in are no ways out."""
    exits = (link for link in building.links if link.is_exit and not link.locked)
    return [link for link in exits if link.target == OUTDOORS or not link.one_way]


def unmonitored_spaces(building: Building, sensors: Iterable[Sensor]) -> tuple[str, ...]:
    """The spaces in which no sensor could notice a fire."""
    whole_of = {space.id: space.whole for space in building.spaces}
    watching = (sensor for sensor in sensors if QUANTITIES[sensor.quantity].watches)
    watched = {whole_of.get(place, place) for sensor in watching for place in sensor.places}
    return tuple(sorted(set(whole_of.values()) - watched))
