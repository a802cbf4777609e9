"""Simulated evacuations, held to the limits that the user sets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Final

from audit.read.wording import count_text
from buildings.documents.validation import Document
from buildings.names import quoted
from buildings.progress import Progress
from compliance.gate.checks import GateCheck, Labels, Status, listed
from compliance.gate.risk import chance_check
from compliance.gate.setup import Setup, scenario_setup
from safecore import Building, InputError, Link, Policy, Sensor

if TYPE_CHECKING:
    from sim import Result, Scenario
    from sim.result import Journey

_DOSE_TOLERANCE: Final = 0.01  # A thirtieth of the usual design limit.


class Figures(Document):
    """What a baseline keeps of a simulated evacuation. Release 0.1.0 kept only the first three."""

    clearance_s: float
    left_inside: int
    exposed: int
    harmed: int | None = None
    incapacitated: int | None = None
    max_fed: float | None = None

    def worse_than(self, was: "Figures") -> Iterator[str]:
        for what, before, now in (
            ("left inside", was.left_inside, self.left_inside),
            ("exposed", was.exposed, self.exposed),
            ("harmed", was.harmed, self.harmed),
            ("incapacitated", was.incapacitated, self.incapacitated),
        ):
            if before is not None and (now or 0) > before:
                yield f"{now:,} {what}, was {before:,}"
        if was.max_fed is not None and (self.max_fed or 0) > was.max_fed + _DOSE_TOLERANCE:
            yield f"The highest dose is {self.max_fed:.3g}, was {was.max_fed:.3g}"
        # Getting more people out may take longer, and is not worse.
        if self.clearance_s > was.clearance_s and self.left_inside >= was.left_inside:
            yield f"The last is out after {self.clearance_s:,.1f} s, was {was.clearance_s:,.1f} s"


@dataclass(frozen=True, slots=True)
class Limits:
    clearance_s: float | None = None
    exposed: int | None = None
    harmed: int | None = None
    chance_of_harm: float | None = None  # A share of the sampled fires.
    fires: int | None = None  # How many to sample.

    def __post_init__(self) -> None:
        if self.clearance_s is not None and not self.clearance_s > 0:
            raise InputError("the limit on the clearance time must be a number above zero")
        if self.chance_of_harm is not None and not 0 < self.chance_of_harm < 1:
            raise InputError("the chance of harm must be above 0 and under 1; write 5 % as 0.05 or 5%")
        if self.fires is not None and self.chance_of_harm is None:
            raise InputError("--fires is for --max-chance-of-harm; give that too")


@dataclass(frozen=True, slots=True)
class Simulated:
    name: str
    figures: Figures
    setup: Setup
    checks: tuple[GateCheck, ...]
    assumed: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class GatedScenario:
    source: str
    sensors: tuple[Sensor, ...] | None  # The gate's map, for a modelled fire that has none of its own.

    def _load(self, **overrides: Any) -> "Scenario":
        from sim import load_scenario

        scenario = load_scenario(self.source, **overrides)
        if scenario.fire.model and scenario.fire.sensors is None and self.sensors is not None:
            places = {name for space in scenario.building.spaces for name in (space.id, space.whole)}
            placed = tuple(sensor for sensor in self.sensors if places.issuperset(sensor.places))
            return replace(scenario, fire=replace(scenario.fire, sensors=placed))
        return scenario

    def run(self, building: Building, policy: str | None, limits: Limits, progress: Progress) -> Simulated:
        from sim import simulate

        scenario = self._load(policy=policy)
        if not same_layout(scenario.building, building):
            raise InputError(
                f"{self.source}: the scenario's building, {quoted(scenario.building.name)}, is not the one "
                "given to the gate; point its `building` at the same file"
            )
        result, setup = simulate(scenario), scenario_setup(self.source, scenario)
        group = f"scenario: {scenario.name}"
        checks = [*_Checks(group, result, Labels(building)).all(limits, setup.has_fire)]
        if limits.chance_of_harm is not None:
            sampled = self._load(policy=policy, sampled=True)
            checks.append(chance_check(group, sampled, limits.chance_of_harm, limits.fires, progress))
        return Simulated(scenario.name, _figures(result), setup, (*checks,), result.notes)

    def rerun(self, building: Building, policy: Policy) -> Figures:
        """Its figures in another building, under another policy."""
        from sim import simulate

        return _figures(simulate(replace(self._load(building=building), policy=policy)))


def _figures(result: "Result") -> Figures:
    return Figures(
        clearance_s=round(result.max_time_s or 0, 1),
        left_inside=result.occupants - result.evacuated,
        exposed=result.exposed,
        harmed=result.harmed,
        incapacitated=result.incapacitated,
        max_fed=round(result.max_fed, 3),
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


@dataclass(frozen=True, slots=True)
class _Checks:
    group: str
    result: "Result"
    label: Labels

    def all(self, limits: Limits, has_fire: bool) -> Iterator[GateCheck]:
        result = self.result
        if result.notes:
            yield GateCheck(
                self.group, "Assumed", "note", " ".join(result.notes), data={"notes": result.notes}
            )
        unsafe = result.unsafe_routes
        summary = f"{unsafe:,} of {count_text(result.decisions, 'decision')} led through a known hazard."
        yield GateCheck(
            self.group, "Routes given", "fail" if unsafe else "pass", summary, data={"unsafe": unsafe}
        )
        yield self._clearance(limits.clearance_s)
        for check in (self._exposure(limits.exposed), self._harm(limits.harmed)):
            if check.status == "pass" and not has_fire:
                check = replace(check, status="not assessable", summary="The scenario has no fire.")
            yield check

    def _check(
        self, name: str, found: str, limit: str | None, met: bool, whom: Sequence["Journey"], **data: object
    ) -> GateCheck:
        started: dict[str, list[str]] = {}
        for journey in whom:
            started.setdefault(journey.start, []).append(journey.occupant)
        who = [
            f"{len(names):,} from {self.label(space)}: {listed(names, len(names))}"
            for space, names in sorted(started.items())
        ]
        status: Status = "note" if limit is None else "pass" if met else "fail"
        held_to = "no limit was set" if limit is None else f"the limit is {limit}"
        return GateCheck(self.group, name, status, f"{found}; {held_to}.", who, data)

    def _clearance(self, limit_s: float | None) -> GateCheck:
        everyone, last_out_s = count_text(self.result.occupants, "occupant"), self.result.max_time_s or 0
        inside = [journey for journey in self.result.journeys if journey.out_s is None]
        found = f"The last of {everyone} is out after {last_out_s:,.1f} s"
        if inside:
            found = f"The building never clears, with {len(inside):,} of {everyone} left inside"
        return self._check(
            "Clearance time",
            found,
            None if limit_s is None else f"{limit_s:,.10g} s",
            not inside and last_out_s <= (limit_s or 0),
            inside,
            clearance_s=None if inside else last_out_s,
            left_inside=len(inside),
        )

    def _exposure(self, most: int | None) -> GateCheck:
        exposed = [journey for journey in self.result.journeys if journey.fire or journey.smoke]
        found = (
            f"{len(exposed):,} of {count_text(self.result.occupants, 'occupant')} met untenable heat or smoke"
        )
        limit = None if most is None else f"{most:,}"
        return self._check(
            "People exposed", found, limit, len(exposed) <= (most or 0), exposed, exposed=len(exposed)
        )

    def _harm(self, most: int | None) -> GateCheck:
        result = self.result
        found = (
            f"{result.harmed:,} were exposed, took too high a dose or were left inside. The highest dose was "
            f"{result.max_fed:.2g}, and {result.incapacitated:,} were incapacitated"
        )
        return self._check(
            "People harmed",
            found,
            None if most is None else f"{most:,} harmed",
            result.harmed <= (most or 0),
            [journey for journey in result.journeys if journey.harmed],
            harmed=result.harmed,
            max_fed=result.max_fed,
            incapacitated=result.incapacitated,
        )
