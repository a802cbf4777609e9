"""One zone, as a round of planning finds it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import filterfalse

from safecore.model.building import Building
from safecore.model.graph import Graph
from safecore.model.observation import Occupant
from safecore.model.outcome import Conditions, CutOff, Plan, Ranked
from safecore.model.policy import Policy
from safecore.proved.gate import Route, World
from safecore.routing.crowd import Crowd
from safecore.routing.outlook import NO_OUTLOOK, Outlook


@dataclass(frozen=True, slots=True)
class Setting:
    building: Building
    graph: Graph
    world: World
    conditions: Conditions
    policy: Policy
    crowd: Crowd
    values: Mapping[str, int] = field(default_factory=dict)
    outlook: Outlook = NO_OUTLOOK

    def describe(
        self,
        occupant: Occupant,
        space: int,
        released: Route | None,
        ranked: tuple[Ranked, ...] = (),
        cut_off: CutOff | None = None,
        fault: str | None = None,
    ) -> Plan:
        """A plan, with what is in doubt on its way."""
        graph, conditions, threats = self.graph, self.conditions, self.outlook.left_ms
        arcs = released.arcs if released else ()
        spaces: dict[str, None] = {}  # The whole spaces of the released way, in order.
        if released:
            tail, place_of = graph.tail, graph.places
            for arc in arcs[released.start :]:
                spaces[place_of[tail[arc]]] = None
            if cut_off:  # It ends indoors.
                spaces[place_of[graph.head[arcs[-1]] if arcs else space]] = None
        warning: tuple[str, ...] = ()
        unknown = reopened = threatened = warning
        if conditions.warning or conditions.unknown or conditions.reopened or threats:
            places = (*spaces, *graph.links_along(arcs))
            warning = tuple(filter(conditions.warning.__contains__, places))
            unknown = tuple(filter(conditions.unknown.__contains__, places))
            reopened = tuple(filter(conditions.reopened.__contains__, places))
            threatened = tuple(filter(threats.__contains__, places))
        monitored = conditions.monitored
        unmonitored = tuple(filterfalse(monitored.__contains__, spaces) if monitored else spaces)
        return Plan(
            occupant, graph.ids[space], released, graph, ranked, cut_off,
            warning, unknown, unmonitored, reopened, fault, threatened,
        )  # fmt: skip
