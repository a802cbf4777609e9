"""Who is cut off by a fire in each single space, exactly, and for every space at once.

A fire cuts off those whose every way out leads through it: its subtree in the dominator tree. Listing
people in the tree's order makes each subtree one span of the list, so the answer stays small even where
nearly every space cuts off nearly everyone.

A fire takes all the parts of a space together, so parts that are joined both ways count as one node.
Where a locked or one-way link leaves a space in several such pieces with their own ways out, no tree
holds the answer, and the spaces whose usual way leads through it are searched again.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from buildings.files import collector_paused
from compliance.egress.dominators import dominators
from compliance.egress.ways import groups, open_zones
from safecore import OUTDOORS, Building, Position, Site, compile_site, untracked_positions
from safecore.model.graph import Graph
from safecore.routing.paths import Tree, fewest_steps


@dataclass(frozen=True, slots=True)
class SingleFires:
    """`spans` has each space, by the id of its whole, whose fire cuts off anyone who can now get out."""

    no_way_out: tuple[Position, ...]  # Even without a fire.
    order: tuple[Position, ...]  # Everyone else.
    spans: Mapping[str, tuple[range, ...]]  # Of `order`: rising, and with no overlap.

    def cut_off(self, fire: str) -> Iterator[Position]:
        return map(self.order.__getitem__, chain.from_iterable(self.spans.get(fire, ())))

    def count(self, fire: str) -> int:
        return sum(map(len, self.spans.get(fire, ())))

    def cuts_off(self, fire: str, index: int) -> bool:
        """Whether a fire there cuts off `order[index]`."""
        spans = self.spans.get(fire, ())
        before = bisect_right(spans, index, key=lambda span: span.start)
        return before > 0 and index in spans[before - 1]

    def worst_first(self) -> list[str]:
        return sorted(self.spans, key=lambda fire: (-self.count(fire), fire))


@collector_paused()
def single_fires(building: Building | Site, positions: Iterable[Position] | None = None) -> SingleFires:
    """Work out every single fire, for these people or else for each space that people use.

    >>> from safecore.sample import FIVE_ROOMS
    >>> "lounge" in {position.space for position in single_fires(FIVE_ROOMS).cut_off("hall")}
    True
    """
    site = compile_site(building)
    people: dict[tuple[bool, int], dict[int, list[Position]]] = {}
    for position in untracked_positions(site.building) if positions is None else positions:
        if position.space != OUTDOORS:
            zone, space = site.locate(position.space)
            people.setdefault((position.occupant.step_free, zone), {}).setdefault(space, []).append(position)
    no_way_out: list[Position] = []
    order: list[Position] = []
    spans: dict[str, list[range]] = {}
    for step_free in sorted({step_free for step_free, _ in people}):
        for graph, usable in open_zones(site, step_free):
            if at := people.get((step_free, graph.zone)):
                ways = fewest_steps(graph, usable)
                no_way_out += chain.from_iterable(at[space] for space in at if not ways.reaches(space))
                for fire, span in _zone_fires(ways, usable, at, order):
                    if span:
                        spans.setdefault(fire, []).append(span)
    return SingleFires(
        tuple(sorted(no_way_out, key=lambda position: (position.space, position.occupant.id))),
        tuple(order),
        {fire: tuple(found) for fire, found in spans.items()},
    )


def _zone_fires(
    ways: Tree, usable: Sequence[bool], people: Mapping[int, list[Position]], order: list[Position]
) -> Iterator[tuple[str, range]]:
    """Add one zone's people to `order`, and give each fire's spans of it."""
    graph = ways.graph
    arcs = [arc for arc, is_open in enumerate(usable) if is_open]
    inside = (arc for arc in arcs if usable[arc ^ 1] and _is_within(graph, arc))
    piece = groups(len(graph.ids), [(graph.tail[arc], graph.head[arc]) for arc in inside])
    nearest = dominators(len(piece), ((piece[graph.tail[arc]], piece[graph.head[arc]]) for arc in arcs))
    members: dict[int, list[int]] = {}
    for space in ways.order:
        members.setdefault(piece[space], []).append(space)
    behind: dict[int, list[int]] = {}
    for node, dominator in nearest.items():
        behind.setdefault(dominator, []).append(node)

    own: dict[int, range] = {}
    dependants: dict[int, range] = {}
    entered: dict[int, range] = {}  # Each node's subtree, as a span of nodes.
    pending = [(0, -1)]  # A node, and once it has been entered, where those behind it begin.
    while pending:
        node, start = pending.pop()
        if start >= 0:
            dependants[node] = range(start, len(order))
            entered[node] = range(entered[node].start, len(entered))
            continue
        entered[node] = range(len(entered), len(entered))
        for space in members[node]:
            own[space] = range(len(order), len(order) + len(people.get(space, ())))
            order += people.get(space, ())
        pending.append((node, len(order)))
        pending += [(other, -1) for other in sorted(behind.get(node, ()), reverse=True)]

    followers: list[list[int]] = [[] for _ in piece]
    for space in ways.order[1:]:
        followers[graph.head[ways.next_arc[space]]].append(space)
    for fire, parts in graph.parts.items():
        pieces = {piece[part] for part in parts if ways.reaches(part)}
        if not pieces:
            continue
        top = min(pieces, key=lambda node: entered[node].start)
        if len(pieces) == 1:
            found: Iterable[range] = [dependants[top]]
        elif all(entered[node].start in entered[top] for node in pieces):
            # Every way out of the space leaves by one piece. Those who can cross to it are not cut off.
            crossing = _crossing_to(graph, usable, members[top])
            found = _without(dependants[top], _joined(own[space] for space in crossing))
        else:
            lost = _search_again(ways, usable, followers, set(filter(ways.reaches, parts)))
            found = _joined(own[space] for space in lost)
        yield from ((fire, span) for span in found)


def _is_within(graph: Graph, arc: int) -> bool:
    return graph.whole[graph.tail[arc]] == graph.whole[graph.head[arc]]


def _crossing_to(graph: Graph, usable: Sequence[bool], goals: list[int]) -> set[int]:
    """The parts from which these can be reached without leaving the space."""
    found: set[int] = set()
    pending = goals.copy()
    while pending:
        if (part := pending.pop()) not in found:
            found.add(part)
            pending += [graph.head[a] for a in graph.leaving[part] if usable[a ^ 1] and _is_within(graph, a)]
    return found


def _search_again(ways: Tree, usable: Sequence[bool], followers: list[list[int]], fire: set[int]) -> set[int]:
    """The spaces that lose their last way out when these parts burn."""
    head, leaving = ways.graph.head, ways.graph.leaving
    lost: set[int] = set()
    fresh = fire
    while fresh:
        lost |= fresh
        fresh = {follower for space in fresh for follower in followers[space]} - lost
    saved = [
        space
        for space in lost
        for arc in leaving[space]
        if head[arc] not in lost and usable[arc] and ways.reaches(head[arc])
    ]
    while saved:
        if (space := saved.pop()) in lost:
            lost.remove(space)
            # Only someone already in the fire may cross it.
            entering = (head[arc] for arc in leaving[space] if usable[arc ^ 1])
            saved += fire.intersection(entering) if space in fire else entering
    return lost


def _without(whole: range, gaps: Iterable[range]) -> Iterator[range]:
    start = whole.start
    for gap in gaps:
        yield range(start, gap.start)
        start = max(start, gap.stop)
    yield range(start, whole.stop)


def _joined(spans: Iterable[range]) -> Iterator[range]:
    start = stop = 0
    for span in sorted(filter(None, spans), key=lambda span: span.start):
        if span.start != stop:
            yield range(start, stop)
            start = span.start
        stop = span.stop
    yield range(start, stop)
