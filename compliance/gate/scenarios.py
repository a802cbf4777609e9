"""Simulated evacuations, held to the limits that the user sets."""

from collections.abc import Iterator
from dataclasses import dataclass

from audit.read.wording import count_text
from buildings.documents.validation import Document
from buildings.files import AnyPath
from buildings.names import quoted
from compliance.gate.checks import Check, Labels, listed
from safecore import Building, InputError

People = list[tuple[str, str]]  # Each occupant, and where they started.


class Figures(Document):
    """What a baseline keeps of a simulated evacuation."""

    clearance_s: float
    left_inside: int
    exposed: int


@dataclass(frozen=True, slots=True)
class Limits:
    clearance_s: float | None = None
    exposed: int | None = None


@dataclass(frozen=True, slots=True)
class Simulated:
    name: str
    figures: Figures
    checks: tuple[Check, ...]


def simulate_against(source: AnyPath, building: Building, policy: str | None, limits: Limits) -> Simulated:
    from sim import load_scenario, simulate

    scenario = load_scenario(source, policy=policy)
    if _layout(scenario.building) != _layout(building):
        raise InputError(
            f"{source}: the scenario's building, {quoted(scenario.building.name)}, is not the one given "
            "to the gate; point its `building` at the same file"
        )
    result = simulate(scenario)
    inside = [(journey.occupant, journey.start) for journey in result.journeys if journey.out_s is None]
    exposed = [(j.occupant, j.start) for j in result.journeys if j.fire or j.smoke]
    figures = Figures(
        clearance_s=round(result.max_time_s or 0, 1), left_inside=len(inside), exposed=len(exposed)
    )
    group = f"scenario: {scenario.name}"
    unsafe = result.unsafe_routes
    summary = f"{unsafe:,} of {count_text(result.decisions, 'decision')} led through a known hazard."
    routes = Check(group, "Routes given", "fail" if unsafe else "pass", summary, data={"unsafe": unsafe})
    held = _held_to(
        group, limits, result.max_time_s or 0, result.occupants, inside, exposed, Labels(building)
    )
    return Simulated(scenario.name, figures, (routes, *held))


def _layout(building: Building) -> tuple[set[object], set[object]]:
    return set(building.spaces), set(building.links)


def _by_space(people: People, label: Labels) -> list[str]:
    started: dict[str, list[str]] = {}
    for occupant, space in people:
        started.setdefault(space, []).append(occupant)
    return [
        f"{len(names):,} from {label(space)}: {listed(names, len(names))}"
        for space, names in sorted(started.items())
    ]


def _held_to(
    group: str, limits: Limits, last_out_s: float, people: int, inside: People, exposed: People, label: Labels
) -> Iterator[Check]:
    def check(name: str, found: str, limit: str | None, met: bool, whom: People, **data: object) -> Check:
        who = _by_space(whom, label)
        if limit is None:
            return Check(group, name, "note", f"{found}; no limit was set.", who, data)
        return Check(group, name, "pass" if met else "fail", f"{found}; the limit is {limit}.", who, data)

    everyone = count_text(people, "occupant")
    found = f"The last of {everyone} is out after {last_out_s:,.1f} s"
    if inside:
        found = f"The building never clears, with {len(inside):,} of {everyone} left inside"
    limit_s = limits.clearance_s
    yield check(
        "Clearance time",
        found,
        None if limit_s is None else f"{limit_s:,.10g} s",
        not inside and last_out_s <= (limit_s or 0),
        inside,
        clearance_s=None if inside else last_out_s,
        left_inside=len(inside),
    )
    yield check(
        "People exposed",
        f"{len(exposed):,} of {everyone} met fire or smoke",
        None if limits.exposed is None else f"{limits.exposed:,}",
        len(exposed) <= (limits.exposed or 0),
        exposed,
        exposed=len(exposed),
    )
