"""The quickest-flow bound: no guidance at all could clear the building sooner under `flow` movement.

Everyone is given the fastest person's speed, and crowding, smoke and full spaces slow nobody. What is
left are walking times and the rates of links, in a network with a copy of each space for each slice of
time. A minimum cut of that network names the links and periods that everyone must pass. If those cannot
pass enough whole people by some time, that time is too soon. Rounding only ever lowers the bound.

Each space's clock is set ahead by its walk to the nearest exit, so shortest ways lose nothing to slices.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, dijkstra, maximum_flow

from sim.movement.flow import walks_to_doors
from sim.result import Result, Trace
from sim.topology import Floats, Ints

PRECISION: Final = 0.004
_EDGES: Final = 200_000  # The network's size, which sets the number of slices between these two.
_FEWEST_SLICES: Final = 24
_MOST_SLICES: Final = 160
_TOTAL: Final = 1 << 29  # The whole crowd, in the 32-bit units of the max-flow routine.


@dataclass(frozen=True, slots=True)
class _Network:
    tail: Ints
    head: Ints
    detour_s: Floats  # How much later than need be someone is out for taking this arc.
    flow_per_s: Floats
    origin: Ints  # By person, as is the next.
    soonest_s: Floats
    shuts_s: Floats  # By arc: nobody who takes it later is unharmed.


def lower_bound(result: Result) -> float | None:
    """The least time in which those who got out could have, setting off when they did.

    It is None if nobody got out or the movement was not `flow`. Only hazards that last the whole run
    are counted, so it is loose where they spread.
    """
    trace = result.trace
    people = trace.who[trace.space == 0]
    if result.movement != "flow" or not len(people):
        return None
    network, first_s, alone_s = _network(trace, people, np.full(len(trace.topology.ids), np.inf))
    return float(np.floor((first_s + _search(network, alone_s - first_s)) * 10) / 10)


def least_harm(result: Result) -> int | None:
    """The fewest who could have been harmed, setting off when they did, with the whole future known.

    It is None unless the movement was `flow`. Air that becomes tenable again is taken never to have failed.
    """
    trace, topology = result.trace, result.trace.topology
    if result.movement != "flow":
        return None
    lost_s = np.full(len(topology.ids), np.inf)
    for span in reversed(trace.spans):
        if span.kind != "blocked" and span.end_s == np.inf:
            lost_s[topology.parts.get(span.place, [])] = span.start_s
    people = np.flatnonzero(trace.started_s < np.minimum(lost_s[trace.space[trace.arc < 0]], trace.allowed_s))
    if not result.harmed or not len(people):
        return result.harmed
    network, first_s, _ = _network(trace, people, lost_s)
    horizon_s = trace.allowed_s - first_s
    if not len(network.origin) or horizon_s <= 0:
        return result.occupants
    shutting = network.shuts_s[np.isfinite(network.shuts_s)]
    # Once the last way has shut, the rest have time enough. That keeps the slices thin.
    last_shut_s = max(shutting.max(initial=0), 0) + 1
    short, _ = _shortfall(network, min(horizon_s, last_shut_s), last_shut_s < horizon_s)
    if result.evacuated < result.occupants and last_shut_s < horizon_s:
        short = max(short, _shortfall(network, horizon_s)[0])
    return result.occupants - len(network.origin) + max(short, 0)


def _network(trace: Trace, people: Ints, lost_s: Floats) -> tuple[_Network, float, float]:
    """Also when its slices begin, and when the last person would be out if alone."""
    topology, arcs = trace.topology, _usable_arcs(trace)
    tail, head = np.array(topology.tail)[arcs], np.array(topology.head)[arcs]
    walk_s = np.array(topology.walk_s)[arcs]
    to_exit_s = _walks_to_exit(tail, head, walk_s, len(topology.ids))
    people = people[np.isfinite(to_exit_s[trace.space[trace.arc < 0][people]])]
    origin, mobility = trace.space[trace.arc < 0][people], trace.mobility[people]
    leads_out = np.isfinite(to_exit_s[head])
    tail, head, fastest = tail[leads_out], head[leads_out], mobility.max(initial=1e-3)
    soonest_s = trace.started_s[people] + to_exit_s[origin] / fastest
    first_s = soonest_s.min(initial=trace.allowed_s + 1e6)  # The slices begin here.
    network = _Network(
        tail,
        head,
        np.maximum(walk_s[leads_out] + to_exit_s[head] - to_exit_s[tail], 0) / fastest,
        np.array(topology.flow_per_s)[arcs][leads_out],
        origin,
        soonest_s - first_s,
        lost_s[tail] + (to_exit_s[tail] - walks_to_doors(topology)[arcs][leads_out]) / fastest - first_s,
    )
    alone_s = float((trace.started_s[people] + to_exit_s[origin] / mobility).max(initial=0))
    return network, first_s, alone_s


def _usable_arcs(trace: Trace) -> Ints:
    topology = trace.topology
    ever = {span.place for span in trace.spans}
    barred: set[int] = set()
    for span in trace.spans:
        if span.start_s == 0 and span.end_s == np.inf:
            barred.update(topology.arcs_of.get(span.place, ()))
            # People do flee from one hazard into smoke.
            barred.update(
                arc
                for arc in topology.entering(span.place)
                if span.kind != "smoke" or topology.places[topology.tail[arc]] not in ever
            )
    return np.array([arc for arcs in topology.leaving for arc in arcs if arc not in barred], np.int64)


def _walks_to_exit(tail: Ints, head: Ints, walk_s: Floats, spaces: int) -> Floats:
    # A sparse matrix would add parallel doors together, so keep the shortest of each.
    order = np.argsort(walk_s, kind="stable")
    kept = order[np.unique((head * spaces + tail)[order], return_index=True)[1]]
    walks: Floats = dijkstra(csr_array((walk_s[kept], (head[kept], tail[kept])), (spaces, spaces)), indices=0)
    return walks


def _search(network: _Network, low_s: float) -> float:
    """Newton's method from below, falling back on bisection once it overshoots."""
    high_s = np.inf
    trial_s = low_s + 0.05
    while high_s - low_s > max(PRECISION * low_s, 0.1):
        wanting_s = _time_wanting(network, trial_s)
        if wanting_s is None:
            high_s = trial_s
            trial_s = (low_s + high_s) / 2
        else:
            low_s = trial_s
            trial_s = low_s + max(wanting_s, 0.9 * max(PRECISION * low_s, 0.1))
            if trial_s >= high_s:
                trial_s = (low_s + high_s) / 2
    return low_s


def _time_wanting(network: _Network, horizon_s: float) -> float | None:
    """If not everyone can be out before the horizon, about how much longer they need; else None."""
    short, flow_per_s = _shortfall(network, horizon_s)
    return short / flow_per_s if short > 0 else None


def _shortfall(network: _Network, horizon_s: float, open_ended: bool = False) -> tuple[int, float]:
    """At least this many cannot be out by the horizon; and the flow of the links that hold them back.

    If `open_ended`, the last slice lasts for ever.
    """
    slices = int(np.clip(_EDGES // len(network.tail), _FEWEST_SLICES, _MOST_SLICES))
    slice_s, people = horizon_s / slices, len(network.origin)
    spaces, person = int(network.tail.max()) + 1, _TOTAL // people
    source, sink = spaces * slices, 0  # Node `space * slices + slice`; all of outdoors is the sink.

    leaves = np.arange(slices)
    arrives = leaves + (network.detour_s / slice_s).astype(np.int64)[:, None]
    if open_ended:
        arrives = np.minimum(arrives, slices - 1)
    in_time = (arrives < slices) & (leaves * slice_s <= network.shuts_s[:, None])
    tails = network.tail[:, None] * slices + leaves
    heads = np.where(in_time & (network.head[:, None] > 0), network.head[:, None] * slices + arrives, sink)
    passes = np.minimum(np.ceil(network.flow_per_s * slice_s * person), _TOTAL)[:, None].repeat(slices, 1)
    if open_ended:
        passes[:, -1] = 2 * _TOTAL
    waits = (np.arange(1, spaces)[:, None] * slices + leaves[:-1]).ravel()
    ready = (network.soonest_s / slice_s).astype(np.int64)
    begins = network.origin * slices + np.minimum(ready, slices - 1)
    edges = (
        np.concatenate([tails[in_time], waits, np.full(people, source)]),
        np.concatenate([heads[in_time], waits + 1, begins]),
    )
    amounts = np.concatenate([passes[in_time], np.full(len(waits), 2 * _TOTAL), np.full(people, person)])
    capacity = csr_array((amounts, edges), (source + 1, source + 1)).minimum(2 * _TOTAL).astype(np.int32)

    spare = capacity - maximum_flow(capacity, source, sink).flow
    behind = np.zeros(source + 1, np.bool_)
    behind[breadth_first_order(spare > 0, source, return_predecessors=False)] = True
    cut = behind[tails] & ~behind[heads] & in_time
    # A link passes its first person at once, so a period of any length passes a whole number, rounded up.
    arc, edge = np.nonzero(np.diff(cut, axis=1, prepend=False, append=False))
    periods_s = (edge[1::2] - edge[::2]) * slice_s
    short = behind[begins].sum() - np.ceil(network.flow_per_s[arc[::2]] * periods_s + 1e-9).sum()
    return int(short), float(max(network.flow_per_s[np.unique(arc)].sum(), network.flow_per_s.min()))
