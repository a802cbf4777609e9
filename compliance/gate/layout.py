"""The checks that every building gets."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, chain, islice, pairwise
from typing import Final

from audit.read.wording import count_text
from compliance.egress.single_fire import SingleFires, single_fires
from compliance.egress.ways import open_zones, shortest_ways
from compliance.gate.checks import NAMES_IN_A_LINE, GateCheck, Labels, Status, listed
from safecore import Building, Occupant, Policy, Position, compile_site, untracked_positions

GROUP: Final = "building"
MOST_NAMES: Final = 2_000_000  # In all the lists of who is cut off, which can grow as the square.


class EgressAnalysis:
    """A building, and what is worked out once for all its checks."""

    def __init__(self, building: Building) -> None:
        self.building, self.site = building, compile_site(building)
        self.used = [position.space for position in untracked_positions(building)]

    def wholes(self, spaces: Iterable[str]) -> list[str]:
        return sorted(set(map(self.site.place, spaces)))

    @cached_property
    def fires(self) -> SingleFires:
        return single_fires(self.site)

    @cached_property
    def trapped(self) -> set[str]:
        return {position.space for position in self.fires.no_way_out}

    @cached_property
    def steps_only(self) -> set[str]:
        """The spaces that people use and can leave, but not without steps."""
        positions = (Position(Occupant(space, step_free=True), space) for space in self.used)
        return {position.space for position in single_fires(self.site, positions).no_way_out} - self.trapped

    @cached_property
    def way_out_mm(self) -> dict[str, int]:
        """For each space that people use and can leave, the length of its shortest way outdoors."""
        lengths: dict[str, int] = {}
        for graph, usable in open_zones(self.site):
            ways = shortest_ways(graph, usable)
            lengths |= {graph.ids[space]: ways.distance[space] for space in ways.order}
        return {space: lengths[space] for space in self.used if space in lengths}

    @cached_property
    def escape_routes(self) -> set[str]:
        """Corridors, lobbies and stairs that lead out, and rooms on another space's shortest way out."""
        found: set[str] = set()
        used = set(self.used)
        kinds = {space.id: space.kind for space in self.building.spaces}
        for graph, usable in open_zones(self.site):
            ways = shortest_ways(graph, usable)
            walked = [name in used for name in graph.ids]
            for space in reversed(ways.order[1:]):
                onward = graph.head[ways.next_arc[space]]
                if kinds[graph.ids[space]] != "room" and not graph.excluded[space]:
                    found.add(graph.places[space])
                if walked[space] and onward:
                    walked[onward] = True
                    if graph.places[onward] != graph.places[space]:
                        found.add(graph.places[onward])
        return found


def layout_checks(
    layout: EgressAnalysis, unmonitored: Collection[str] | None, strict: bool = False
) -> Iterator[GateCheck]:
    label = Labels(layout.building)
    trapped = layout.wholes(layout.trapped)
    summary = "Every space that people use has one."
    if trapped:
        summary = f"{count_text(len(trapped), 'space')} that people use cannot be left, even without a fire."
    if not layout.used:
        summary = "Nothing was checked: every space is a lift, excluded or marked as unoccupied."
    status: Status = "fail" if trapped else "pass" if layout.used else "not assessable"
    yield GateCheck(GROUP, "A way out", status, summary, [*map(label, trapped)], {"spaces": trapped})
    wholes = [layout.site.place(position.space) for position in layout.fires.order]
    yield _single_fires("Single points of failure", layout.fires, wholes, label, "space")
    if steps_only := layout.wholes(layout.steps_only):
        summary = f"{count_text(len(steps_only), 'space')} can be left only by steps."
        details = [listed(map(label, steps_only), len(steps_only))]
        yield GateCheck(GROUP, "Step-free ways out", "note", summary, details, {"spaces": steps_only})
    yield _monitoring(layout, unmonitored, label, strict)


def occupant_checks(layout: EgressAnalysis, positions: Iterable[Position]) -> Iterator[GateCheck]:
    """The same questions about named people, each where they were first seen."""
    label = Labels(layout.building)
    first = {position.occupant.id: position for position in sorted(positions, key=lambda p: -p.time_ms)}
    fires = single_fires(layout.site, first.values())
    trapped = fires.no_way_out
    summary = f"Every occupant has one ({len(fires.order):,})."
    if trapped:
        summary = f"{count_text(len(trapped), 'occupant')} cannot get out, even without a fire."
    details = [
        f"{p.occupant.id}{', step-free,' if p.occupant.step_free else ''} in {label(p.space)}"
        for p in trapped
    ]
    data = {"occupants": [position.occupant.id for position in trapped]}
    yield GateCheck(
        GROUP, "A way out for each occupant", "fail" if trapped else "pass", summary, details, data
    )
    people = [position.occupant.id for position in fires.order]
    yield _single_fires("Occupants cut off by one fire", fires, people, label, "occupant")


def _single_fires(name: str, fires: SingleFires, named: list[str], label: Labels, noun: str) -> GateCheck:
    """`named` follows `fires.order`. The parts of a space have one name, and count once."""
    if not fires.spans:
        return GateCheck(GROUP, name, "note", f"No single fire cuts off any {noun}.", data={"fires": []})
    most = None
    if sum(map(fires.count, fires.spans)) > MOST_NAMES:
        most = max(MOST_NAMES // len(fires.spans), NAMES_IN_A_LINE)
    changes_before = [0, *accumulate(one != other for one, other in pairwise(named))]
    found = []
    for fire, spans in fires.spans.items():
        names = sorted({named[at] for at in islice(chain.from_iterable(spans), most)})
        runs = sum(changes_before[span[-1]] - changes_before[span[0]] + 1 for span in spans)
        found.append((runs if most else len(names), fire, names))
    found.sort(key=lambda entry: (-entry[0], entry[1]))
    details = [
        f"A fire in {label(fire)} cuts off {count_text(count, noun)}: "
        + listed(map(label, names) if noun == "space" else names, count)
        for count, fire, names in found
    ]
    summary = (
        f"{count_text(len(found), 'space')} where one fire cuts people off; "
        f"the worst cuts off {found[0][0]:,} of {count_text(len(set(named)), noun)}."
    )
    entries = [{"fire": fire, "count": count, "cut_off": names} for count, fire, names in found]
    return GateCheck(GROUP, name, "note", summary, details, {"fires": entries})


def _monitoring(
    layout: EgressAnalysis, unmonitored: Collection[str] | None, label: Labels, strict: bool
) -> GateCheck:
    name = "Unmonitored escape routes"
    if unmonitored is None:
        return GateCheck(GROUP, name, "note", "Not checked: no sensor map was given (--map).")
    blind = sorted(layout.escape_routes.intersection(unmonitored), key=lambda s: (-layout.fires.count(s), s))
    details = [
        label(space) + (", a single point of failure" if space in layout.fires.spans else "")
        for space in blind
    ]
    routes = count_text(len(layout.escape_routes), "space")
    summary = f"No fire or smoke detector covers {len(blind):,} of the {routes} on escape routes."
    if not blind:
        summary = f"None: every space on an escape route has a detector ({len(layout.escape_routes):,})."
    status: Status = "pass" if not blind else "fail" if strict else "note"
    return GateCheck(GROUP, name, status, summary, details, {"spaces": blind})


def policy_check(policy: Policy, label: Labels, group: str = GROUP) -> GateCheck:
    raised = [(place, levels.reason.strip()) for place, levels in policy.raised_thresholds()]
    unexplained = sum(not reason for _, reason in raised)
    summary = f"The policy {policy.name} raises no threshold."
    if raised:
        places = count_text(unexplained or len(raised), "set")
        summary = (
            f"The policy {policy.name} raises {places} of thresholds "
            f"{'without a stated reason; add `reason`' if unexplained else 'and says why'}."
        )
    details = [
        f"{label(place) if place else 'Everywhere'}: {reason or 'no reason is stated'}"
        for place, reason in sorted(raised, key=lambda pair: bool(pair[1]))
    ]
    data = {"raised": [{"place": place, "reason": reason} for place, reason in raised]}
    return GateCheck(group, "Raised thresholds", "fail" if unexplained else "pass", summary, details, data)
