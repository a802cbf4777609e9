"""The instruction for a plan: the stairs and the exit to take, or what to do with no route."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Final

from buildings.instructions.places import Places, indoor_end
from buildings.instructions.words import Words
from safecore import Conditions, Plan
from safecore.model.graph import Graph
from safecore.model.outcome import HAZARD_KINDS, CutOff

_MOST_PLACES: Final = 3  # In one sentence.


class ZoneWording:
    """Instructions within one zone. A route may have hundreds of links, so they are read through tables."""

    def __init__(self, graph: Graph, places: Places, words: Words) -> None:
        self._graph, self._places, self._words = graph, places, words
        self._floor = [0, *(places.spaces[space].floor for space in graph.ids[1:])]
        self._stair = [self._stair_taken(arc) for arc in range(len(graph.head))]
        self._conditions = Conditions()
        self._beside: dict[int, list[str]] = {}  # By space: the hazardous ways on from it.
        self._lost_stairs: dict[str, None] = {}
        self._lost_exits: dict[str, str] = {}  # Each with the hazardous place that closes it.
        self._said: dict[object, str] = {}

    def know(self, conditions: Conditions) -> None:
        """Take note of the hazards in force."""
        if conditions is self._conditions:
            return
        before, self._conditions = self._conditions, conditions
        if all(before.of(kind) == conditions.of(kind) for kind in HAZARD_KINDS):
            return
        graph, places = self._graph, self._places
        everywhere = chain.from_iterable(map(conditions.of, HAZARD_KINDS))
        hazards = set(filter(graph.arcs_at.__contains__, everywhere))
        self._beside, self._lost_stairs, self._lost_exits, self._said = {}, {}, {}, {}
        for place in sorted(hazards):
            if stair := places.stair_at(place):
                self._lost_stairs[stair] = None
            for arc in graph.arcs_at[place]:
                if graph.head[arc] == 0:
                    self._lost_exits[graph.link_ids[arc]] = place
                elif graph.tail[arc] and graph.places[graph.tail[arc]] != place:
                    self._beside.setdefault(graph.tail[arc], []).append(place)

    def instruction(self, plan: Plan, standby: bool) -> str:
        stopped = plan.cut_off and (plan.cut_off.in_the_way, plan.shelter, plan.occupant.step_free)
        key = (plan.position, plan.released, stopped, bool(plan.threatened), standby)
        if (text := self._said.get(key)) is None:
            sentences = self._no_route(plan, plan.cut_off) if plan.cut_off else self._route(plan)
            text = self._words.joined("sentences", list(sentences))
            if len(self._said) > 20 * len(self._floor):  # A live service runs for months.
                self._said.clear()
            text = self._said[key] = self._words.say("standby", instruction=text) if standby else text
        return text

    def _route(self, plan: Plan) -> Iterator[str]:
        graph, say, name = self._graph, self._words.say, self._places.place
        arcs = plan.released.arcs if plan.released else ()
        floor = self._places.spaces[plan.position].floor
        yield from self._get_out(plan, floor)
        way, last = self._stairs(arcs), graph.places[graph.tail[arcs[-1]]]
        last_flight = next(filter(None, map(self._stair.__getitem__, reversed(arcs))), None)
        exit_name = self._places.exit(
            graph.link_ids[arcs[-1]], self._lost_exits, last_flight and last_flight[0]
        )
        if not way and last != graph.places[graph.tail[arcs[0]]] and name(last, floor) not in exit_name:
            way = name(last, floor)
        yield say("leave_by_way", way=way, exit=exit_name) if way else say("leave", exit=exit_name)
        if (self._beside or self._lost_exits) and (avoided := self._to_avoid(arcs, floor)):
            yield say("do_not_use", places=self._words.listed("or", avoided))
        if plan.threatened:
            yield say("hurry")

    def _no_route(self, plan: Plan, cut_off: CutOff) -> Iterator[str]:
        say, here = self._words.say, self._places.spaces[plan.position]
        waits = plan.shelter and plan.released is not None
        if plan.occupant.step_free and not cut_off.in_the_way:
            yield say("no_step_free_way")
        else:
            yield say("no_way_out" if waits else "unconfirmed")
        yield from self._sensed((here.whole, *cut_off.in_the_way), here.floor)
        if not waits or plan.released is None:
            yield say("use_own_eyes")
            return
        refuge = self._places.spaces[plan.path[-1]].whole
        place = self._places.place(refuge, here.floor)
        if refuge == here.whole:
            yield say("stay", place=place)
        elif way := self._stairs(plan.released.arcs):
            yield say("go_by_way_and_wait", way=way, place=place)
        else:
            yield say("go_and_wait", place=place)

    def _get_out(self, plan: Plan, floor: int) -> Iterator[str]:
        """For someone who is caught in a hazard, unless its own exit or its own stair is the way."""
        route, graph, name = plan.released, self._graph, self._places.place
        if route and route.start and (first_safe := graph.head[route.arcs[route.start - 1]]):
            here, there = graph.places[route.position], graph.places[first_safe]
            stair_of = self._places.stair_of
            if stair_of.get(here, here) != stair_of.get(there, there):
                yield self._words.say("get_out", here=name(here, floor), place=name(there, floor))

    def _sensed(self, places: Iterable[str], floor: int) -> Iterator[str]:
        left = dict.fromkeys(places)
        for kind in HAZARD_KINDS:
            found = [place for place in left if place in self._conditions.of(kind)]
            left = dict.fromkeys(place for place in left if place not in self._conditions.of(kind))
            found.sort(key=lambda place: abs(self._floor_of(place) - floor))
            names = list(dict.fromkeys(self._places.place(place, floor) for place in found))
            if len(names) > _MOST_PLACES:
                names[_MOST_PLACES - 1 :] = [self._words.say("others")]
            if names:
                yield self._words.say(kind, places=self._words.listed("and", names))

    def _stairs(self, arcs: tuple[int, ...]) -> str:
        """The stairs of a way in order, with the floor at which to leave each where that matters."""
        graph, places, say = self._graph, self._places, self._words.say
        flights = filter(self._stair.__getitem__, arcs)
        legs = [(taken, list(leg)) for taken, leg in groupby(flights, self._stair.__getitem__) if taken]
        names = []
        for number, ((stair, climbs), leg) in enumerate(legs, 1):
            end = graph.head[leg[-1]]
            name = places.stair(stair, self._floor[graph.tail[leg[0]]])
            if climbs:
                name = say("stair_up", stair=name)
            ahead = (
                place for place in self._beside.get(end, ()) if place != graph.places[graph.tail[leg[-1]]]
            )
            if number < len(legs) or stair in map(places.stair_at, ahead):
                name = say("stair_as_far_as", stair=name, floor=places.floor(self._floor[end]))
            names.append(name)
        return self._words.joined("then", names) if names else ""

    def _stair_taken(self, arc: int) -> tuple[str, bool] | None:
        """The stair by which an arc changes floor, and whether it climbs."""
        graph = self._graph
        here, there = graph.tail[arc], graph.head[arc]
        if not (here and there) or self._floor[here] == self._floor[there]:
            return None
        stair = self._places.stair_at(graph.link_ids[arc])
        return (stair, self._floor[there] > self._floor[here]) if stair else None

    def _to_avoid(self, arcs: tuple[int, ...], floor: int) -> list[str]:
        """Hazardous ways that the route passes, then lost stairs, then lost exits; nothing that it uses."""
        graph, places = self._graph, self._places
        spaces = list(map(graph.tail.__getitem__, arcs))
        passed = list(map(graph.places.__getitem__, spaces))
        used = {graph.link_ids[arcs[-1]], *map(places.stair_of.get, passed[1:] or passed)}
        used.update(stair for stair, _ in set(filter(None, map(self._stair.__getitem__, arcs))))
        beside = chain.from_iterable(filter(None, map(self._beside.get, spaces)))
        names: dict[str, None] = {}
        for place in beside:
            if stair := places.stair_at(place):
                if stair not in used:
                    names[places.stair(stair, floor)] = None
            elif place != passed[0] and not self._is_room(place):
                names[places.place(place, floor)] = None
        names |= {places.stair(stair, floor): None for stair in self._lost_stairs if stair not in used}
        for way, cause in self._lost_exits.items():
            is_told = cause == passed[0] or places.place(cause, floor) in names
            if way not in used and not is_told and self._floor_of(way) == floor:
                names[places.place(way, floor)] = None
        return list(names)[:_MOST_PLACES]

    def _is_room(self, place: str) -> bool:
        return place in self._places.spaces and self._places.spaces[place].kind in ("room", "lift")

    def _floor_of(self, place: str) -> int:
        link = self._places.links.get(place)
        return self._places.spaces[indoor_end(link) if link else place].floor
