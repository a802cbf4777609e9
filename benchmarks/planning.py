"""Planning speed against K-shortest-path libraries, in one run and on equal costs.

Ours is the whole of `exclude_hazards` and `plan_routes` under the `paper` policy: pricing, K = 5, virtual
load after each occupant, TWO_TIER and the gate. A peer is timed for its search calls alone, on the costs
that our planner had for each occupant. Neither is timed for building its graph. `--quick` samples scipy
as it does the others.
"""

import sys
import time
from collections import Counter

import igraph
import networkx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import yen

from benchmarks.shapes import crowd, grid, open_plan, tower
from safecore import PAPER_POLICY, compile_site, exclude_hazards, plan_routes
from safecore.hazards.exclusion import usable_arcs
from safecore.routing.costs import Prices
from safecore.routing.crowd import Crowd, update_crowd

K = PAPER_POLICY.candidates
CASES = (
    ("tower", lambda: tower(2, 12, seed=11), 120, 2),
    ("tower", lambda: tower(4, 12, seed=11), 120, None),
    ("tower", lambda: tower(10, seed=12), 1_000, 15),
    ("tower", lambda: tower(40, 24, seed=13), 10_000, 60),
    ("grid", lambda: grid(32, seed=14), 1_000, None),
    ("open plan", lambda: open_plan(32), 1_000, None),
    ("4 doors a wall", lambda: grid(12, seed=15, doors=4), 300, None),
)


class Peers:
    """The zone as a simple digraph. A parallel arc gets a vertex of its own, at no cost."""

    def __init__(self, graph, usable):
        self.size = len(graph.ids)
        edges = {}
        for arc in np.flatnonzero(usable).tolist():
            here, there = graph.tail[arc], graph.head[arc]
            if (here, there) in edges:
                edges[self.size, there] = -1
                there, self.size = self.size, self.size + 1
            edges[here, there] = arc
        self.edges = sorted(edges)
        self.arcs = np.array([edges[edge] for edge in self.edges])
        tails, heads = np.array(self.edges, dtype=np.int32).T
        self.matrix = csr_array((np.ones(len(tails)), (tails, heads)), shape=(self.size, self.size))
        self.igraph = igraph.Graph(self.size, self.edges, directed=True)
        self.networkx = networkx.DiGraph(self.edges)

    def scipy_search(self, weights, source):
        self.matrix.data[:] = weights
        return lambda: yen(self.matrix, source, 0, K).tolist()

    def igraph_search(self, weights, source):
        listed = weights.tolist()
        return lambda: [
            sum(listed[edge] for edge in path)
            for path in self.igraph.get_k_shortest_paths(source, 0, K, weights=listed, output="epath")
        ]

    def networkx_search(self, weights, source):
        networkx.set_edge_attributes(self.networkx, dict(zip(self.edges, weights.tolist(), strict=True)), "w")

        def search():
            paths = networkx.shortest_simple_paths(self.networkx, source, 0, "w")
            return [
                networkx.path_weight(self.networkx, p, "w") for _, p in zip(range(K), paths, strict=False)
            ]

        return search


def time_ours(building, positions):
    site, times = compile_site(building), []
    for _ in range(5):
        began = time.perf_counter()
        exclusions = exclude_hazards(site)
        plans = plan_routes(exclusions, positions, PAPER_POLICY)
        times.append(time.perf_counter() - began)
    return sorted(times)[2], exclusions, plans


def time_peers(exclusions, plans, samples):
    (graph,), (world,) = exclusions.site.graphs, exclusions.worlds
    people = update_crowd(Crowd(), graph, PAPER_POLICY, 0, Counter(plan.position for plan in plans), {})
    prices = Prices(graph, world, exclusions.conditions, PAPER_POLICY, people, {})
    peers = Peers(graph, usable_arcs(world, False))
    in_turn = sorted(plans, key=lambda plan: (-people.observed[plan.released.position], plan.occupant.id))
    times = {name: [] for name in samples}
    for turn, plan in enumerate(in_turn):
        ours = sorted(c.score.cost + prices.risk_weight * c.score.risk for c in plan.candidates)
        due = [name for name, count in samples.items() if turn % max(len(plans) // count, 1) == 0]
        weights = np.array([*prices.cost, 0], dtype=float)[peers.arcs] if due else None
        for name in due:
            search = getattr(peers, f"{name}_search")(weights, plan.released.position)
            began = time.perf_counter()
            theirs = search()
            times[name].append(time.perf_counter() - began)
            if theirs != ours:
                raise SystemExit(f"{name} disagrees for {plan.occupant.id}: {theirs} against {ours}")
        prices.add_load(plan.released.arcs)
    return {name: sum(taken) / len(taken) * len(plans) for name, taken in times.items()}


def main():
    print("igraph and networkx are scaled up from every nth occupant: 100 and 20 of them.")
    print("shape           spaces occupants     ours    scipy   igraph networkx  vs scipy  target")
    for name, make, occupants, target in CASES:
        building = make()
        ours, exclusions, plans = time_ours(building, crowd(building, occupants, seed=occupants))
        samples = {"scipy": 100 if "--quick" in sys.argv else occupants, "igraph": 100, "networkx": 20}
        theirs = time_peers(exclusions, plans, samples)
        ratio = theirs["scipy"] / ours
        verdict = f"{target}x {'met' if ratio >= target else 'MISSED'}" if target else ""
        columns = "".join(f"{seconds:8.3f}s" for seconds in (ours, *theirs.values()))
        print(
            f"{name:15}{len(building.spaces):7,}{occupants:10,}{columns}{ratio:9.1f}x  {verdict}", flush=True
        )


if __name__ == "__main__":
    main()
