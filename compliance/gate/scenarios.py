"""Simulated evacuations, held to the limits that the user sets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from audit.read.wording import count_text
from buildings.documents.validation import Document
from buildings.names import quoted
from compliance.gate.checks import GateCheck, Labels, listed
from compliance.gate.setup import Setup, scenario_setup
from safecore import Building, InputError, Link, Policy

if TYPE_CHECKING:
    from sim import Result

People = list[tuple[str, str]]  # Each occupant, and where they started.


class Figures(Document):
    """What a baseline keeps of a simulated evacuation."""

    clearance_s: float
    left_inside: int
    exposed: int

    def worse_than(self, was: "Figures") -> Iterator[str]:
        if self.left_inside > was.left_inside:
            yield f"{self.left_inside:,} left inside, was {was.left_inside:,}"
        if self.exposed > was.exposed:
            yield f"{self.exposed:,} exposed, was {was.exposed:,}"
        # Getting more people out may take longer, and is not worse.
        if self.clearance_s > was.clearance_s and self.left_inside >= was.left_inside:
            yield f"The last is out after {self.clearance_s:,.1f} s, was {was.clearance_s:,.1f} s"


@dataclass(frozen=True, slots=True)
class Limits:
    clearance_s: float | None = None
    exposed: int | None = None


@dataclass(frozen=True, slots=True)
class Simulated:
    name: str
    figures: Figures
    setup: Setup
    checks: tuple[GateCheck, ...]


def simulate_against(source: str, building: Building, policy: str | None, limits: Limits) -> Simulated:
    from sim import load_scenario, simulate

    scenario = load_scenario(source, policy=policy)
    if not same_layout(scenario.building, building):
        raise InputError(
            f"{source}: the scenario's building, {quoted(scenario.building.name)}, is not the one given "
            "to the gate; point its `building` at the same file"
        )
    result = simulate(scenario)
    inside = [(journey.occupant, journey.start) for journey in result.journeys if journey.out_s is None]
    exposed = [(j.occupant, j.start) for j in result.journeys if j.fire or j.smoke]
    group = f"scenario: {scenario.name}"
    unsafe = result.unsafe_routes
    summary = f"{unsafe:,} of {count_text(result.decisions, 'decision')} led through a known hazard."
    routes = GateCheck(group, "Routes given", "fail" if unsafe else "pass", summary, data={"unsafe": unsafe})
    held = _held_to(
        group, limits, result.max_time_s or 0, result.occupants, inside, exposed, Labels(building)
    )
    return Simulated(scenario.name, _figures(result), scenario_setup(source, scenario), (routes, *held))


def rerun(source: str, building: Building, policy: Policy) -> Figures:
    """The figures of a scenario in another building, under another policy."""
    from sim import load_scenario, simulate

    return _figures(simulate(replace(load_scenario(source), building=building, policy=policy)))


def _figures(result: "Result") -> Figures:
    return Figures(
        clearance_s=round(result.max_time_s or 0, 1),
        left_inside=result.occupants - result.evacuated,
        exposed=result.exposed,
    )


def same_layout(one: Building, other: Building) -> bool:
    """Whether they differ in nothing but the names that people know things by, and the order."""

    def essence(building: Building) -> tuple[object, ...]:
        spaces = {replace(space, name="", global_id="", building="", wing="") for space in building.spaces}
        links = {_either_way(replace(link, name="", global_id="", evidence="")) for link in building.links}
        return spaces, links, building.sprinklered

    return essence(one) == essence(other)


def _either_way(link: Link) -> Link:
    source, target = (link.source, link.target) if link.one_way else sorted((link.source, link.target))
    return replace(link, source=source, target=target)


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
) -> Iterator[GateCheck]:
    def check(name: str, found: str, limit: str | None, met: bool, whom: People, **data: object) -> GateCheck:
        who = _by_space(whom, label)
        if limit is None:
            return GateCheck(group, name, "note", f"{found}; no limit was set.", who, data)
        return GateCheck(group, name, "pass" if met else "fail", f"{found}; the limit is {limit}.", who, data)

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
