"""Planning once, for given hazards, with no memory of earlier cycles."""

from collections import Counter
from collections.abc import Iterable

from safecore.hazards.exclusion import Exclusions
from safecore.model.building import OUTDOORS
from safecore.model.errors import InputError, require_type
from safecore.model.observation import Position
from safecore.model.outcome import Plan
from safecore.model.policy import DEFAULT_POLICY, Policy
from safecore.routing.crowd import Crowd, update_crowd
from safecore.routing.planner import Planner, Traveller
from safecore.routing.setting import Setting


def plan_routes(
    exclusions: Exclusions, positions: Iterable[Position], policy: Policy = DEFAULT_POLICY
) -> tuple[Plan, ...]:
    """A gated plan for each occupant who is indoors, in the order given.

    >>> from safecore import Occupant, exclude_hazards
    >>> from safecore.sample import FIVE_ROOMS
    >>> people = [Position(Occupant("P1"), "office"), Position(Occupant("P2"), "lounge")]
    >>> first, second = plan_routes(exclude_hazards(FIVE_ROOMS, smoke=["hall"]), people)
    >>> first.route, first.exit
    (('office', 'kitchen', 'outdoors'), 'back')
    >>> second.route, second.cut_off.in_the_way
    ((), ('hall',))
    """
    require_type(exclusions, Exclusions, "`exclude_hazards(building)` gives them")
    indoors = {}
    by_zone: dict[int, list[Traveller]] = {}
    for position in positions:
        if position.occupant.id in indoors:
            raise InputError(f"occupant {position.occupant.id!r} is given two positions")
        if position.space != OUTDOORS:
            indoors[position.occupant.id] = position
            zone, space = exclusions.site.locate(position.space)
            by_zone.setdefault(zone, []).append((position.occupant, space))
    plans: dict[str, Plan] = {}
    for zone, travellers in by_zone.items():
        graph = exclusions.site.graphs[zone]
        people = Counter(graph.places[space] for occupant, space in travellers if occupant.tracked)
        crowd = update_crowd(Crowd(), graph, policy, 0, people, {})
        building, world = exclusions.site.building, exclusions.worlds[zone]
        planner = Planner(Setting(building, graph, world, exclusions.conditions, policy, crowd))
        plans.update((plan.occupant.id, plan) for plan in planner.plan(travellers))
    return tuple(map(plans.__getitem__, indoors))
