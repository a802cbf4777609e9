import random
from itertools import islice

import networkx
import pytest

from benchmarks.shapes import grid, open_plan, tower
from safecore import Building, Link, Space, compile_site
from safecore.routing.costs import CLOSED
from safecore.routing.search import Search


def random_multigraph(rng):
    names = [f"s{n}" for n in range(rng.randint(1, 14))]
    ends = [(name, rng.choice(names[:n])) for n, name in enumerate(names) if n]
    ends += [rng.sample([*names, "outdoors"], 2) for _ in range(rng.randint(0, 10))]
    links = [Link(f"l{n}", *pair) for n, pair in enumerate(ends)]
    return Building("Random", tuple(map(Space, names)), tuple(links))


def networkx_costs(graph, cost, source, count):
    simple = networkx.DiGraph()
    simple.add_nodes_from([0, source])
    for arc, price in enumerate(cost):
        if price < CLOSED:  # A vertex for each arc keeps parallel doors apart.
            simple.add_edge(graph.tail[arc], ("arc", arc), cost=price)
            simple.add_edge(("arc", arc), graph.head[arc], cost=0)
    if not networkx.has_path(simple, source, 0):
        return []
    paths = islice(networkx.shortest_simple_paths(simple, source, 0, "cost"), count)
    return [networkx.path_weight(simple, path, "cost") for path in paths]


def check_while_costs_change(building, rng, rounds):
    (graph,) = compile_site(building).graphs
    top, count = rng.choice([1, 3, 100]), rng.choice([1, 2, 5, 5, 12])
    prices = [rng.randint(1, top) for _ in graph.head]
    cost = [
        CLOSED if barred or rng.random() < 0.1 else p for barred, p in zip(graph.barred, prices, strict=True)
    ]
    search = Search(graph, cost, count)
    for _ in range(rounds):
        source = rng.randrange(1, len(graph.ids))
        ways = search.best(source)
        assert [total for total, _ in ways] == networkx_costs(graph, cost, source, count)
        assert len({arcs for _, arcs in ways}) == len(ways)
        for total, arcs in ways:
            spaces = [source, *(graph.head[arc] for arc in arcs)]
            assert [graph.tail[arc] for arc in arcs] == spaces[:-1]
            assert (spaces[-1], len(set(spaces)), total) == (0, len(spaces), sum(cost[arc] for arc in arcs))
        changed = rng.sample(range(len(cost)), min(len(cost), rng.randint(0, 4)))
        for arc in changed:
            prices[arc] = max(1, prices[arc] + rng.randint(-1 if rng.random() < 0.1 else 0, top))
        search.reprice(changed, prices)


@pytest.mark.parametrize("seed", range(4))
def test_costs_agree_with_networkx_on_random_multigraphs(seed):
    rng = random.Random(seed)
    for _ in range(80):
        check_while_costs_change(random_multigraph(rng), rng, 12)


@pytest.mark.parametrize("building", [tower(4, 7, 1, 3), grid(5), open_plan(4), grid(3, doors=3)])
def test_costs_agree_with_networkx_on_regular_shapes(building):
    for seed in range(4):
        check_while_costs_change(building, random.Random(seed), 15)
