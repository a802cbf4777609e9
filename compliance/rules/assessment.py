"""Measuring a building against a rule pack."""

from collections.abc import Callable, Iterable
from typing import Final, NamedTuple

from buildings.files import collector_paused
from buildings.names import quoted
from compliance.rules import capacities, counts, distances, widths
from compliance.rules.pack import Measure, Pack, Rule
from compliance.rules.results import WORST_FIRST, Measurement, PackResult, RuleResult
from compliance.rules.subjects import FRAME_MM, FRAME_SHARE, Subjects
from safecore import Building, InputError, Site, compile_site


class Method(NamedTuple):
    measure: Callable[[Subjects, Rule], Iterable[Measurement]]
    words: str
    conditional: bool = False  # A sound building may have nothing that it applies to.


_TO_THE_CORNER: Final = "The range runs from the middle of the space to its farthest corner."
_CLEAR: Final = f"A clear width may be {FRAME_MM / 1000:g} m or {FRAME_SHARE:.0%} less than a nominal one."
METHODS: Final[dict[Measure, Method]] = {
    "room_exits": Method(
        counts.room_exits, "The links out of a room that lead outdoors without coming back through it."
    ),
    "storey_exits": Method(
        counts.storey_exits, "The exits and separate stairs by which a storey can be left."
    ),
    "travel": Method(
        distances.travel,
        f"The shortest walk to outdoors or to the door of a protected stair. {_TO_THE_CORNER}",
    ),
    "single_direction": Method(
        distances.travel, f"The walk to the last place that all ways to an exit share. {_TO_THE_CORNER}"
    ),
    "dead_end": Method(distances.dead_end, "The length of a corridor that leads one way only.", True),
    "exit_separation": Method(
        distances.exit_separation,
        "The line between the farthest two exits of a room or storey, against a share of its diagonal.",
        True,
    ),
    "exit_angle": Method(
        distances.exit_angle, "The angle between a room's exits, from the corner farthest from them.", True
    ),
    "exit_width": Method(
        widths.exit_width, f"The clear width of each link to outdoors or into a protected stair. {_CLEAR}"
    ),
    "door_width": Method(
        widths.door_width, f"The clear width of each door and opening on a way out. {_CLEAR}", True
    ),
    "widest_door": Method(widths.widest_door, "The clear width of each door out of a room.", True),
    "stair_width": Method(widths.stair_width, "The width of each flight on a way out.", True),
    "single_stair": Method(
        counts.single_stair,
        "The height or depth from the ground of each storey that has one stair. Without elevations, a "
        f"storey is {counts.STOREY_M.text(('m', 'm'))} high.",
        True,
    ),
    "open_stair": Method(
        counts.open_stair, "The storeys that an escape stair with no enclosure joins.", True
    ),
    "room_capacity": Method(
        capacities.exit_capacity,
        f"The people that a room's exits can take, against those in it and behind it. {_CLEAR}",
        True,
    ),
    "exit_capacity": Method(
        capacities.exit_capacity, f"The people that a storey's exits can take, against its load. {_CLEAR}"
    ),
    "route_capacity": Method(
        capacities.route_capacity,
        "Each storey's people are shared among all the doors, openings and flights from their rooms to "
        f"outdoors. If some cannot pass, the links that hold them back are named. {_CLEAR}",
    ),
    "stair_capacity": Method(
        capacities.stair_capacity,
        "The people that a storey's stairs can take, at the narrowest flight or final door below it, "
        "against the load of that storey and those beyond.",
        True,
    ),
    "lift_reliance": Method(counts.lift_reliance, "The spaces that people use and can leave only by a lift."),
}


def _check_floors(building: Building) -> None:
    """With `floor` left out, a tower would be measured as one storey on the ground."""
    if len({space.floor for space in building.spaces}) > 1:
        return
    stairs = {space.id: space.whole for space in building.spaces if space.kind == "stair"}
    for link in building.links:
        if link.kind == "stair" and len({stairs.get(link.source), stairs.get(link.target)} - {None}) == 2:
            raise InputError(
                f"the flight {quoted(link.id)} joins two stairs, but every space is on one floor; rules need "
                "each space's `floor`"
            )


@collector_paused()
def assess(building: Building | Site, pack: Pack, use: str | None = None) -> PackResult:
    """Apply every rule of the pack. `use` stands for the use of each space that states none."""
    site = compile_site(building)
    _check_floors(site.building)
    subjects = Subjects(site, pack, use)
    results = []
    for rule in pack.rules:
        method = METHODS[rule.measure]
        found = method.measure(subjects, rule)
        results.append(
            RuleResult(
                id=rule.id,
                title=rule.title,
                clause=rule.clause,
                source=rule.source,
                confirmed=rule.confirmed,
                method=method.words,
                measurements=tuple(
                    sorted(found, key=lambda m: (WORST_FIRST.index(m.verdict), m.margin, m.subject))
                ),
                conditional=method.conditional or rule.share < 1 or any(c.limit is None for c in rule.limits),
            )
        )
    scope = f"{pack.scope} {subjects.occupancies.assumption(subjects.used.values())}".strip()
    return PackResult(pack.name, pack.title, scope, tuple(results), tuple(pack.left_out))
