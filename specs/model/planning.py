"""Single rounds of planning on generated buildings: the gate by name, the K best, and a broken search."""

from collections.abc import Iterable
from itertools import islice
from random import Random
from unittest.mock import patch

from safecore import (
    MICRO,
    OUTDOORS,
    Building,
    Observation,
    Occupant,
    Position,
    Reading,
    Sensor,
    check_route,
    exclude_hazards,
    plan_routes,
    start,
    step,
)
from safecore.model.graph import Graph
from safecore.model.quantities import Quantity
from safecore.routing.costs import CLOSED
from safecore.routing.paths import Tree, cheapest_ways
from safecore.routing.search import PricedWay, Search
from specs.model.counterexample import require, same, showing
from specs.model.generate import any_building, any_policy, rarely
from specs.model.rules import Rules

CONTACT_FOR: dict[str, Quantity] = {"fire": "fire_alarm", "smoke": "smoke_alarm", "blocked": "blocked"}


def alarm(hazards: dict[str, str], positions: Iterable[Position]) -> Observation:
    """The cycle that puts each named place in its hazard."""
    sensors = (Sensor(f"S-{place}", CONTACT_FOR[kind], (place,)) for place, kind in hazards.items())
    return Observation(0, tuple(Reading(0, sensor, MICRO) for sensor in sensors), tuple(positions))


def by_kind(hazards: dict[str, str]) -> dict[str, list[str]]:
    return {kind: [place for place in hazards if hazards[place] == kind] for kind in CONTACT_FOR}


def _scene(dice: Random) -> tuple[Building, dict[str, str], Rules, list[Position]]:
    building = any_building(dice)
    places = sorted({space.whole for space in building.spaces} | {link.id for link in building.links})
    hazards = {dice.choice(places): dice.choice(list(CONTACT_FOR)) for _ in range(dice.randint(0, 3))}
    rules = Rules(building, hazards)
    people = [
        Position(Occupant(f"P{number}", step_free=rarely(dice, 4)), dice.choice(list(rules.spaces)))
        for number in range(dice.randint(1, 12))
    ]
    return building, hazards, rules, people


def gate_by_name(dice: Random) -> None:
    building, hazards, rules, people = _scene(dice)
    with showing(building, any_policy(dice, building), [alarm(hazards, ())]):
        exclusions = exclude_hazards(building, **by_kind(hazards))
        for person in people:
            here, step_free, links = person.space, person.occupant.step_free, []
            for _ in range(dice.randint(0, 5)):
                near = [k for k in building.links if here in (k.source, k.target) or rarely(dice, 20)]
                if near and here != OUTDOORS:
                    link = dice.choice(near)
                    links.append(link.id)
                    here = link.target if here == link.source else link.source
            goal = dice.choice(list(rules.spaces)) if rarely(dice, 4) else here
            same(
                f"whether {links} is a safe way from {person.space!r} to {goal!r}, step free {step_free}",
                check_route(exclusions, person.space, links, step_free, goal),
                rules.safe_path(person.space, links, step_free)[-1:] == (goal,),
            )


def k_best(dice: Random) -> None:
    """Every answer of the search, under the costs of that moment, whatever the coordination."""
    building, hazards, rules, people = _scene(dice)
    policy, real = any_policy(dice, building), Search.best

    def watched(search: Search, space: int) -> list[PricedWay]:
        ways, graph = real(search, space), search.graph
        arcs = {
            a: (graph.tail[a], graph.head[a], cost) for a, cost in enumerate(search.cost) if cost < CLOSED
        }
        what = f"the costs of the candidates from {graph.ids[space]!r}"
        same(what, [cost for cost, _ in ways], _cheapest(arcs.values(), space, 0, search.count))
        same(what, [cost for cost, _ in ways], [sum(arcs[arc][2] for arc in way) for _, way in ways])
        return ways

    with showing(building, policy, [alarm(hazards, people)]), patch.object(Search, "best", watched):
        for plan in plan_routes(exclude_hazards(building, **by_kind(hazards)), people, policy):
            # The planner survives a search that raises, so a disagreement above comes out here.
            require(plan.fault is None, str(plan.fault))
            who, step_free = f"the candidates of {plan.occupant.id}", plan.occupant.step_free
            moves = [(here, there, 1) for here in rules.spaces for _, there in rules.moves(here, step_free)]
            exist = len(_cheapest(moves, plan.position, OUTDOORS, policy.candidates))
            same(f"the number of {who}", len({candidate.links for candidate in plan.candidates}), exist)
            for candidate in plan.candidates:
                path = rules.safe_path(plan.position, candidate.links, step_free)
                is_loopless = len(set(candidate.spaces)) == len(candidate.spaces)
                require(path[-1:] == (OUTDOORS,) and is_loopless, f"{who} hold {candidate.links}")


def _cheapest(
    arcs: Iterable[tuple[object, object, int]], source: object, goal: object, count: int
) -> list[int]:
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from((source, goal))
    for number, (here, there, cost) in enumerate(arcs):  # A node for each arc keeps parallel doors apart.
        graph.add_edge(here, ("arc", number), weight=cost)
        graph.add_edge(("arc", number), there, weight=0)
    if not nx.has_path(graph, source, goal):
        return []
    paths = islice(nx.shortest_simple_paths(graph, source, goal, "weight"), count)
    return [nx.path_weight(graph, path, "weight") for path in paths]


def broken_search(dice: Random) -> None:
    """The search ignores hazards, invents arcs, stops short, finds nothing or crashes."""
    building, hazards, rules, people = _scene(dice)
    policy, real, whim = any_policy(dice, building), Search.best, Random(dice.randint(0, 999))

    def broken(search: Search, space: int) -> list[PricedWay]:
        arcs = len(search.graph.head)
        blind = real(Search(search.graph, [1] * arcs, search.count), space)
        invented = [(0, tuple(whim.randint(-2, arcs + 1) for _ in range(whim.randint(0, 4))))]
        if rarely(whim, 12):
            raise RuntimeError("planted")
        return whim.choice((blind, blind, invented, [(cost, way[:-1]) for cost, way in blind], []))

    def blind_signs(graph: Graph, cost: list[int], goals: list[int]) -> Tree:
        return cheapest_ways(graph, [1] * len(cost), goals)

    observation = alarm(hazards, people)
    with (
        showing(building, policy, [observation]),
        patch.object(Search, "best", broken),
        patch("safecore.routing.planner.cheapest_ways", blind_signs),
    ):
        state, _ = step(start(building, policy), observation)
        for person in people:
            rules.check_plan(state.standing()[person.occupant.id].plan, person.space)
        rules.check_signs(state.signs())
