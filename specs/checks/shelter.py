"""Worked examples of what people with no route are told, and what rescuers are told of them."""

from dataclasses import replace
from typing import Final

from safecore import MICRO, OUTDOORS, Building, Link, Occupant, Plan, Position, Sensor, Space
from specs.model.drill import Drill, worked
from specs.results import CheckOutcome

# riser -- office -- hall -- lobby -- outdoors, with a back room off the office and a refuge off the hall.
_WING: Final = Building(
    "Wing",
    (
        Space("office"),
        Space("back", area_cm2=30_000),
        Space("riser", area_cm2=5_000),
        Space("hall", "corridor"),
        Space("refuge", "lobby", refuge=True),
        Space("lobby", "lobby"),
    ),
    (
        Link("riser-door", "riser", "office", length_mm=1_000),
        Link("back-door", "back", "office"),
        Link("office-door", "office", "hall"),
        Link("refuge-door", "refuge", "hall"),
        Link("lobby-door", "hall", "lobby"),
        Link("front", "lobby", OUTDOORS, "stair"),
    ),
)
_P1: Final = Position(Occupant("P1"), "office")


def _heat(place: str, celsius: int) -> tuple[Sensor, int]:
    return Sensor(f"{place} heat", "temperature", (place,)), celsius * MICRO


def _plan(drill: Drill, name: str = "P1") -> Plan:
    return drill.state.standing()[name].plan


def _crowd(space: str, people: int) -> list[Position]:
    return [Position(Occupant(f"P{number}"), space) for number in range(1, people + 1)]


def check_waiting() -> CheckOutcome:
    """People are told to wait only where every way out is known to be impassable."""

    def smoke_under_a_ceiling_is_no_order_to_stay() -> None:
        hall = ("hall",)
        for given, shelter in (
            ((Sensor("S", "smoke", hall), 900_000), False),
            ((Sensor("S", "smoke_alarm", hall), MICRO), False),
            (_heat("hall", 149), False),
            (_heat("hall", 150), True),
            ((Sensor("S", "smoke", hall, height_mm=2_000), 200_000), True),
            ((Sensor("S", "co", hall), 300 * MICRO), True),
            ((Sensor("S", "fire_alarm", hall), MICRO), True),
            ((Sensor("S", "blocked", hall), MICRO), True),
        ):
            drill = Drill(_WING)
            drill.at(0, _P1, given)
            plan = _plan(drill)
            found = plan.shelter, plan.refuge is not None, plan.cut_off and plan.cut_off.in_the_way
            drill.expect(f"the advice after {given}", found, (shelter, shelter, hall))

    def it_becomes_one_when_the_layer_comes_down() -> None:
        drill, layer = Drill(_WING), Sensor("L", "layer_height", ("hall",))
        drill.at(0, _P1, (Sensor("S", "smoke_alarm", ("hall",)), MICRO), (layer, 2_500_000))
        drill.expect("the advice", _plan(drill).shelter, False)
        (decision,) = drill.at(5, (layer, 1_900_000)).decisions
        drill.expect("the advice", (decision.plan.shelter, decision.changed), (True, True))

    def nobody_is_told_to_wait_in_a_hazard() -> None:
        drill = Drill(_WING)
        drill.at(0, replace(_P1, space="back"), _heat("back", 300), _heat("office", 300))
        drill.expect("the advice", (_plan(drill).shelter, _plan(drill).links), (False, ()))

    return worked(
        smoke_under_a_ceiling_is_no_order_to_stay,
        it_becomes_one_when_the_layer_comes_down,
        nobody_is_told_to_wait_in_a_hazard,
    )


def check_refuges() -> CheckOutcome:
    """Someone is moved only to a place that is better on the evidence, near, and has room."""

    def a_marked_refuge_is_used_if_it_is_near_and_no_worse() -> None:
        far = tuple(
            replace(link, length_mm=61_000) if link.id == "refuge-door" else link for link in _WING.links
        )
        wheelchair = Position(Occupant("P1", step_free=True), "office")
        for building, given, refuge in (
            (_WING, _heat("refuge", 21), "refuge"),
            (_WING, _heat("refuge", 58), "office"),
            (_WING, _heat("hall", 50), "office"),
            (replace(_WING, links=far), _heat("refuge", 21), "office"),
        ):
            drill = Drill(building)
            drill.at(0, wheelchair, given)
            drill.expect(f"the refuge after {given}", _plan(drill).refuge, refuge)

    def a_room_takes_only_as_many_as_it_holds_and_a_riser_nobody() -> None:
        drill = Drill(_WING)
        drill.at(0, *_crowd("office", 5), _heat("hall", 300))
        refuges = ["back", "back", "back", "office", "office"]
        drill.expect("the refuges", [d.plan.refuge for d in drill.state.standing().values()], refuges)
        drill.at(5, _heat("lobby", 300), Position(Occupant("P0"), "office", 5_000))
        drill.expect(
            "the refuges", [d.plan.refuge for d in drill.state.standing().values()], ["office", *refuges]
        )

    def anywhere_safe_is_better_than_a_hazard() -> None:
        drill = Drill(_WING)
        drill.at(0, *_crowd("office", 5), _heat("office", 300), _heat("hall", 300))
        drill.expect("the refuges", {d.plan.refuge for d in drill.state.standing().values()}, {"back"})

    return worked(
        a_marked_refuge_is_used_if_it_is_near_and_no_worse,
        a_room_takes_only_as_many_as_it_holds_and_a_riser_nobody,
        anywhere_safe_is_better_than_a_hazard,
    )


def check_notices() -> CheckOutcome:
    """Rescue notices count the people, and come most urgent first. Standby raises none."""

    def the_place_lost_soonest_comes_first() -> None:
        drill = Drill(_WING)
        wheelchair = Position(Occupant("W", step_free=True), "office")
        drill.at(0, wheelchair, _P1, Position(Occupant("A"), "back"), Position(Occupant("B"), "hall"))
        drill.expect("the notices in standby", drill.at(60).rescues, ())
        drill.at(65, _heat("lobby", 300))
        notices = [(n.occupant.id, n.people, n.step_free, n.lost_ms) for n in drill.at(70).rescues]
        expected = [("B", 1, 0, 65_000), ("P1", 2, 1, 93_000), ("W", 2, 1, 93_000), ("A", 1, 0, 121_000)]
        drill.expect("the notices", notices, expected)

    def a_large_crowd_is_brought_up_to_date_once_a_minute() -> None:
        drill = Drill(_WING)
        drill.at(0, *_crowd("office", 402), (Sensor("S", "smoke_alarm", ("lobby",)), MICRO))
        drill.expect("the counts", [notice.people for notice in drill.at(5).rescues], [402] * 402)
        drill.expect("the notices", drill.at(10, Position(Occupant("P1"), OUTDOORS, 10_000)).rescues, ())
        drill.expect("the counts", [notice.people for notice in drill.at(65).rescues], [401] * 401)

    return worked(the_place_lost_soonest_comes_first, a_large_crowd_is_brought_up_to_date_once_a_minute)
