"""The checks that every building gets."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Final

from audit.read.wording import count_text
from compliance.egress.single_fire import SingleFires, single_fires
from compliance.egress.ways import open_zones, shortest_ways
from compliance.gate.checks import NAMES_IN_A_LINE, Check, Labels, Status, listed
from safecore import Building, Occupant, Policy, Position, compile_site, untracked_positions

GROUP: Final = "building"
MOST_NAMES: Final = 2_000_000  # In all the lists of who is cut off, which can grow as the square.


class Layout:
    """A building, and what is worked out once for all its checks."""

    def __init__(self, building: Building) -> None:
        self.building, self.site = building, compile_site(building)
        self.used = [position.space for position in untracked_positions(building)]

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


def layout_checks(layout: Layout, unmonitored: Collection[str] | None) -> Iterator[Check]:
    label = Labels(layout.building)
    trapped = sorted(layout.trapped)
    summary = "Every space that people use has one."
    if trapped:
        summary = f"{count_text(len(trapped), 'space')} that people use cannot be left, even without a fire."
    if not layout.used:
        summary = "Nothing was checked: every space is a lift, excluded or marked as unoccupied."
    status: Status = "fail" if trapped else "pass" if layout.used else "not assessable"
    yield Check(GROUP, "A way out", status, summary, [*map(label, trapped)], {"spaces": trapped})
    check = _single_fires("Single points of failure", layout.fires, label, ("space", "spaces"))
    if layout.fires.spans and any(space.part_of for space in layout.building.spaces):
        check = replace(check, summary=f"{check.summary} Each part of a space that is cut off counts as one.")
    yield check
    if steps_only := sorted(layout.steps_only):
        summary = f"{count_text(len(steps_only), 'space')} can be left only by steps."
        details = [listed(map(label, steps_only), len(steps_only))]
        yield Check(GROUP, "Step-free ways out", "note", summary, details, {"spaces": steps_only})
    yield _monitoring(layout, unmonitored, label)


def occupant_checks(layout: Layout, positions: Iterable[Position]) -> Iterator[Check]:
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
    yield Check(GROUP, "A way out for each occupant", "fail" if trapped else "pass", summary, details, data)
    yield _single_fires("Occupants cut off by one fire", fires, label, ("occupant", "occupants"))


def _single_fires(name: str, fires: SingleFires, label: Labels, noun: tuple[str, str]) -> Check:
    worst_first = fires.worst_first()
    if not worst_first:
        return Check(GROUP, name, "note", f"No single fire cuts off any {noun[0]}.", data={"fires": []})
    counts = [fires.count(fire) for fire in worst_first]
    most = None if sum(counts) <= MOST_NAMES else max(MOST_NAMES // len(counts), NAMES_IN_A_LINE)
    entries, details = [], []
    for fire, count in zip(worst_first, counts, strict=True):
        names = sorted(position.occupant.id for position in islice(fires.cut_off(fire), most))
        entries.append({"fire": fire, "count": count, "cut_off": names})
        shown = listed(map(label, names) if noun[0] == "space" else names, count)
        details.append(f"A fire in {label(fire)} cuts off {count_text(count, *noun)}: {shown}")
    summary = (
        f"{count_text(len(counts), 'space')} where one fire cuts people off; "
        f"the worst cuts off {counts[0]:,} of {count_text(len(fires.order), *noun)}."
    )
    return Check(GROUP, name, "note", summary, details, {"fires": entries})


def _monitoring(layout: Layout, unmonitored: Collection[str] | None, label: Labels) -> Check:
    name = "Unmonitored escape routes"
    if unmonitored is None:
        return Check(GROUP, name, "note", "Not checked: no sensor map was given (--map).")
    blind = sorted(layout.escape_routes.intersection(unmonitored), key=lambda s: (-layout.fires.count(s), s))
    details = [
        label(space) + (", a single point of failure" if space in layout.fires.spans else "")
        for space in blind
    ]
    routes = count_text(len(layout.escape_routes), "space")
    summary = f"No fire or smoke sensor covers {len(blind):,} of the {routes} on escape routes."
    if not blind:
        summary = f"None: every space on an escape route has a sensor ({len(layout.escape_routes):,})."
    return Check(GROUP, name, "note", summary, details, {"spaces": blind})


def policy_check(policy: Policy, label: Labels, group: str = GROUP) -> Check:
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
    return Check(group, "Raised thresholds", "fail" if unexplained else "pass", summary, details, data)
