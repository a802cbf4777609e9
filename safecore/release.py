"""The last step of a cycle: all advice in force, new or standing, passes the gate, or none of it does.

Advice is checked again whenever its world, its occupant or the advice itself has changed.
"""

from collections import defaultdict

from safecore.guidance.briefing import Briefing, Proposal
from safecore.model.errors import GateError
from safecore.model.graph import Graph
from safecore.model.observation import Occupant
from safecore.model.outcome import HAZARD_KINDS, Advice, Conditions, Decision, Plan, Sign
from safecore.proved.gate import Cut, World, is_cut_off, release_cut, release_signs
from safecore.proved.promise import Closed, is_faithful, links_behind


def confirm_world(graph: Graph, conditions: Conditions, world: World) -> World:
    """The world, if it shuts exactly what the building and these conditions shut."""
    is_closed = frozenset[str]().union(*map(conditions.of, HAZARD_KINDS)).__contains__
    closed = Closed(tuple(map(is_closed, graph.places)), tuple(map(is_closed, graph.link_ids[::2])))
    if not is_faithful(world, graph.stated, closed):
        raise GateError("the world is not that of the building and its hazards")
    return world


class Inspector:
    """Puts advice to the gate, in one zone as it is now."""

    def __init__(self, graph: Graph, world: World) -> None:
        self.graph, self.world = graph, world
        self._cuts: dict[tuple[bool, int], tuple[tuple[str, ...], Cut | None]] = {}

    def accepts(self, plan: Plan, occupant: Occupant, space: int) -> bool:
        """Whether the plan is for this occupant, safe for them, and passes through the space they are in."""
        graph, way = self.graph, plan.released
        if plan.graph is not graph or plan.occupant != occupant:
            return False
        if plan.cut_off and not self._is_cut_off(plan.cut_off.spaces, occupant.step_free, space):
            return False
        if way is None:
            return plan.cut_off is not None  # It holds anywhere within its certificate.
        end = graph.head[way.arcs[-1]] if way.arcs else way.position
        behind = links_behind(self.world, occupant.step_free, way, end if plan.cut_off else 0, space)
        return behind >= 0 and plan.position == graph.ids[way.position]

    def _is_cut_off(self, certificate: tuple[str, ...], step_free: bool, space: int) -> bool:
        key = (step_free, len(certificate))  # Thousands share one certificate, and it is too long to hash.
        if key not in self._cuts or certificate not in self._cuts[key][:1]:  # By identity, then by value.
            trapped = tuple(map(set(certificate).__contains__, self.graph.ids))
            self._cuts[key] = certificate, release_cut(self.world, step_free, trapped)
        cut = self._cuts[key][1]
        return cut is not None and is_cut_off(cut, space)

    def accepts_signs(self, arcs: tuple[int, ...]) -> bool:
        head, rank, found = self.graph.head, [0] * len(self.graph.ids), [0]
        leading_to = defaultdict(list)
        for space, arc in enumerate(arcs):
            if space and arc >= 0:
                leading_to[head[arc]].append(space)
        for number, space in enumerate(found):
            rank[space] = number
            found += leading_to[space]
        cut = release_cut(self.world, False, (False, *[arc < 0 for arc in arcs[1:]]))
        return cut is not None and release_signs(self.world, arcs, tuple(rank), cut) is not None


def release(
    briefing: Briefing, proposal: Proposal, stale: set[int]
) -> tuple[tuple[Advice, ...], tuple[Sign, ...]]:
    """The advice now in force, and the signs that changed. In a stale zone all of it is checked."""
    site = briefing.site
    concerned: defaultdict[int, dict[str, Decision | None]] = defaultdict(dict)  # None keeps what stands.
    for name, old in briefing.moves.items():
        for position in filter(None, (old, briefing.positions.get(name))):
            concerned[site.locate(position.space)[0]][name] = None
    for number, decision in enumerate(proposal.decisions, briefing.last_id + 1):
        name = decision.plan.occupant.id
        zone = site.locate(briefing.positions[name].space)[0]
        if (decision.id, decision.time_ms) != (number, briefing.time_ms) or concerned[zone].get(name):
            raise GateError(f"the decision for {name!r} is out of turn")
        concerned[zone][name] = decision
    advice, signs = list(briefing.advice), list[Sign]()
    for zone in sorted({*stale, *concerned, *proposal.signs}):
        before, inspector = advice[zone], Inspector(site.graphs[zone], briefing.worlds[zone])
        people = dict.fromkeys(before.standing) | concerned[zone] if zone in stale else concerned[zone]
        arcs = tuple(proposal.signs.get(zone, before.sign_arcs))
        if zone in stale or arcs != before.sign_arcs:
            if not inspector.accepts_signs(arcs):
                raise GateError("the gate refuses the signs")
            signs += signs_of(inspector.graph, arcs, before.sign_arcs)
        advice[zone] = Advice(_standing(briefing, inspector, people), arcs)
    return tuple(advice), tuple(signs)


def _standing(
    briefing: Briefing, inspector: Inspector, people: dict[str, Decision | None]
) -> dict[str, Decision]:
    zone = inspector.graph.zone
    standing = dict(briefing.advice[zone].standing)
    for name, new in people.items():
        old, position = standing.pop(name, None), briefing.positions.get(name)
        if position and (located := briefing.site.locate(position.space))[0] == zone:
            decision = new or old
            if decision is None or decision.standby != briefing.standby:
                raise GateError(f"{name!r} is left without advice")
            misplaced = new is not None and new.plan.position != inspector.graph.ids[located[1]]
            if misplaced or not inspector.accepts(decision.plan, position.occupant, located[1]):
                raise GateError(f"the gate refuses the route of {name!r}")
            if new and not new.changed and not (old and _is_rest_of(new.plan, old.plan)):
                raise GateError(f"the route of {name!r} is changed without saying so")
            standing[name] = decision
    return standing


def _is_rest_of(new: Plan, old: Plan) -> bool:
    """A decision that only confirms may never be shown, so it must ask for nothing new."""
    ahead, whole = (plan.released.arcs if plan.released else () for plan in (new, old))
    return (new.exit, new.refuge) == (old.exit, old.refuge) and whole[len(whole) - len(ahead) :] == ahead


def signs_of(graph: Graph, arcs: tuple[int, ...], before: tuple[int, ...] = ()) -> list[Sign]:
    """The signs that differ from those before, by name."""
    ids, link_ids, head = graph.ids, graph.link_ids, graph.head
    return [
        Sign(ids[space], link_ids[arc], ids[head[arc]]) if arc >= 0 else Sign(ids[space], None, None)
        for space, arc in enumerate(arcs)
        if space and (not before or arc != before[space])
    ]
