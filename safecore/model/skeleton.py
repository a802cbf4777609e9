"""A graph reduced to the spaces where a route has a choice.

Dead ends are peeled off, since no loopless route passes through one. A chain of spaces with two links
each becomes a single run between junctions. An office tower keeps about one space in fifteen.
"""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Skeleton:
    """Runs are numbered like arcs: run `r ^ 1` is run `r` walked backwards."""

    junctions: tuple[int, ...]
    # By space.
    way_out: tuple[tuple[int, ...], ...]  # From a dead end, the arcs to the one space that it hangs on.
    entering: tuple[tuple[int, ...], ...]  # The arcs by which a route may come in.
    runs_from: tuple[tuple[int, ...], ...]
    within: tuple[tuple[int, int] | None, ...]  # In a chain: its run, and how many arcs lie behind.
    # By run.
    arcs: tuple[tuple[int, ...], ...]
    end: tuple[int, ...]
    # By arc.
    run_of: tuple[int, ...]  # -1 in a dead end.


def reduce_to_skeleton(leaving: Sequence[Sequence[int]], head: Sequence[int]) -> Skeleton:
    neighbours = [{head[arc] for arc in arcs} for arcs in leaving]
    way_out: list[tuple[int, ...]] = [()] * len(leaving)
    dead_ends = [space for space in range(1, len(leaving)) if len(neighbours[space]) == 1]
    for space in dead_ends:
        if not neighbours[space]:
            continue
        parent = neighbours[space].pop()
        way_out[space] = tuple(arc for arc in leaving[space] if head[arc] == parent)
        neighbours[parent].remove(space)
        if parent and len(neighbours[parent]) == 1:
            dead_ends.append(parent)

    through = [[arc for arc in arcs if head[arc] in neighbours[space]] for space, arcs in enumerate(leaving)]
    junctions = [s for s in range(len(leaving)) if s == 0 or not (way_out[s] or len(through[s]) == 2)]
    runs_from: list[list[int]] = [[] for _ in leaving]
    within: list[tuple[int, int] | None] = [None] * len(leaving)
    run_of = [-1] * len(head)
    runs: list[tuple[int, ...]] = []
    ends: list[int] = []
    is_junction = set(junctions)
    for junction in junctions:
        for first in through[junction]:
            if run_of[first] >= 0:
                continue
            run, arcs = len(runs), [first]
            while (space := head[arcs[-1]]) not in is_junction:
                within[space] = (run, len(arcs))
                one, other = through[space]
                arcs.append(other if one == arcs[-1] ^ 1 else one)
            for arc in arcs:
                run_of[arc], run_of[arc ^ 1] = run, run + 1
            runs += [tuple(arcs), tuple(arc ^ 1 for arc in reversed(arcs))]
            ends += [space, junction]
            runs_from[junction].append(run)
            runs_from[space].append(run + 1)
    return Skeleton(
        tuple(junctions),
        tuple(way_out),
        tuple(
            tuple([arc ^ 1 for arc in arcs if arc not in out])
            for arcs, out in zip(leaving, map(set, way_out), strict=True)
        ),
        tuple(map(tuple, runs_from)),
        tuple(within),
        tuple(runs),
        tuple(ends),
        tuple(run_of),
    )
