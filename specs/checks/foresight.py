"""Worked examples of the forecast, and of the deadlines that it sets."""

from dataclasses import replace
from typing import Final

from safecore import (
    MICRO,
    OUTDOORS,
    PAPER_POLICY,
    Building,
    Link,
    Occupant,
    Policy,
    Position,
    Reading,
    Sensor,
    Space,
    Threat,
)
from specs.model.drill import Drill, worked
from specs.results import CheckOutcome

# The way through `near` is 10 m shorter than that through `far`. The store opens on to `near`.
TWO_HALLS: Final = Building(
    "Two halls",
    (Space("office"), Space("store"), Space("near", "corridor"), Space("far", "corridor")),
    (
        Link("near-door", "office", "near"),
        Link("far-door", "office", "far"),
        Link("store-door", "store", "near"),
        Link("near-exit", "near", OUTDOORS, length_mm=10_000),
        Link("far-exit", "far", OUTDOORS, length_mm=20_000),
    ),
)
_P1: Final = Position(Occupant("P1"), "office")
_HEAT: Final = Sensor("heat", "temperature", ("near",))
_ALARM: Final = Sensor("alarm", "smoke_alarm", ("store",))


def _smoke(place: str) -> Sensor:
    return Sensor(f"{place} smoke", "smoke", (place,))


def _clear(*places: str) -> list[tuple[Sensor, int]]:
    return [(_smoke(place), 0) for place in places]


def _lost_s(drill: Drill) -> dict[str, int]:
    return {place: (threat.lost_ms or 0) // 1_000 for place, threat in drill.state.threats.items()}


def _exit(drill: Drill, name: str = "P1") -> str | None:
    return drill.state.standing()[name].plan.exit


def check_threats() -> CheckOutcome:
    """Each rule raises its threat, with its evidence, and a threat closes nothing."""

    def a_trace_is_a_threat_until_it_comes_to_nothing() -> None:
        drill = Drill(TWO_HALLS)
        drill.at(0, _P1, (_smoke("near"), 10_000))
        drill.expect("the threats under a trace", drill.state.threats, {})
        trace = Reading(5_000, _smoke("near"), 11_000)
        drill.at(5, trace)
        drill.expect("the threat", drill.state.threats["near"], Threat("near", 25_000, "trace", (trace,)))
        drill.expect("the exit and standby", (_exit(drill), drill.state.standby), ("far-exit", True))
        for time_s in range(10, 310, 5):
            drill.at(time_s, (trace.sensor, trace.value))
        drill.expect("the threats", drill.state.threats, {})

    def rising_heat_is_carried_forward() -> None:
        drill = Drill(TWO_HALLS)
        first, second = Reading(0, _HEAT, 30 * MICRO), Reading(10_000, _HEAT, 36 * MICRO)
        drill.at(0, first)
        drill.at(5, (_HEAT, 33 * MICRO))
        drill.expect("the threats", drill.state.threats, {})
        drill.at(10, second)
        drill.expect(
            "the threat", drill.state.threats["near"], Threat("near", 48_235, "rising", (first, second))
        )
        drill.at(15, (_HEAT, None))
        drill.expect("the rule once the sensor fails", drill.state.threats["near"].rule, "rising")
        drill.act(20, "isolate", "heat")
        drill.expect("the threats once it is isolated", drill.state.threats, {})

    def a_warm_afternoon_is_none() -> None:
        drill = Drill(TWO_HALLS)
        for minute in range(10):
            drill.expect("the threats", drill.at(60 * minute, (_HEAT, (30 + minute) * MICRO)).threats, ())

    def falling_oxygen_is_carried_forward_too() -> None:
        drill, oxygen = Drill(TWO_HALLS), Sensor("O2", "o2", ("near",))
        for time_s, value in ((0, 20_900_000), (5, 19_400_000), (10, 19_000_000)):
            drill.at(time_s, (oxygen, value))
        drill.expect("the rule", drill.state.threats["near"].rule, "rising")

    def a_pre_alarm_lasts_while_the_panel_shows_it() -> None:
        drill, point = Drill(TWO_HALLS), replace(_ALARM, places=("near",))
        drill.at(0, _P1, Reading(0, point, 0, state="pre_alarm"))
        drill.at(600)
        drill.expect(
            "the rule and the exit",
            (drill.state.threats["near"].rule, _exit(drill)),
            ("pre_alarm", "far-exit"),
        )
        drill.at(605, (point, 0))
        drill.expect("the rule within the hold", drill.state.threats["near"].rule, "pre_alarm")
        drill.expect("the withdrawal", Threat("near", None, "pre_alarm") in drill.at(665).threats, True)

    def a_pre_alarm_counts_after_a_trace_that_came_to_nothing() -> None:
        drill, dusty = Drill(TWO_HALLS), _smoke("near")
        for time_s in range(0, 400, 50):
            drill.at(time_s, (dusty, 20_000))
        drill.at(400, Reading(400_000, dusty, 20_000, state="pre_alarm"))
        drill.expect("the rule", drill.state.threats["near"].rule, "pre_alarm")
        drill.at(405, (dusty, 20_000))
        drill.expect("the rule afterwards", drill.state.threats["near"].rule, "trace")

    def smoke_that_sounds_a_detector_is_never_taken_for_dust() -> None:
        drill = Drill(TWO_HALLS)
        for minute in range(20):  # It smoulders, and rises too slowly to be carried forward.
            drill.at(60 * minute, (_smoke("near"), 30_000 + 4_000 * minute))
        drill.at(1_145, replace(_P1, time_ms=1_145_000))
        drill.expect(
            "the exit and sign", (_exit(drill), drill.state.signs()[2].link), ("far-exit", "far-door")
        )

    def a_door_holds_smoke_for_as_long_as_the_sensors_behind_it_say() -> None:
        drill, watched = Drill(TWO_HALLS), _clear("near", "office", "far")
        drill.at(0, (_ALARM, MICRO), *watched)
        drill.expect("the times", _lost_s(drill), {"near": 28, "office": 56, "far": 84})
        drill.expect("the next cycle", drill.state.next_ms, 20_000)
        drill.at(20, *watched)
        drill.expect("the time put off", _lost_s(drill)["near"], 43)

    def an_unwatched_place_beside_a_hazard_is_lost_unless_its_door_is_shut() -> None:
        for self_closing, lost_s, exit_taken in ((None, 0, "far-exit"), (True, 188, "near-exit")):
            links = tuple(replace(link, self_closing=self_closing) for link in TWO_HALLS.links)
            drill = Drill(replace(TWO_HALLS, links=links))
            drill.at(0, _P1, (_ALARM, MICRO))
            found = _lost_s(drill)["near"], _exit(drill), drill.state.signs()[2].link
            drill.expect(
                "the time, exit and sign", found, (lost_s, exit_taken, exit_taken.replace("exit", "door"))
            )

    def smoke_rises_in_a_stair_and_sinks_only_from_a_fire_found_late() -> None:
        landings = tuple(Space(f"s{floor}", "stair", floor) for floor in range(3))
        flights = (
            Link("f1", "s1", "s0", "stair"),
            Link("f2", "s2", "s1", "stair"),
            Link("out", "s0", OUTDOORS),
        )
        for value, below_s in ((200_000, 180), (900_000, 15)):
            drill = Drill(Building("Stair", landings, flights))
            drill.at(0, (_smoke("s1"), value), *_clear("s0", "s2"))
            drill.expect("the times", _lost_s(drill), {"s2": 10, "s0": below_s})

    def the_paper_has_no_forecast() -> None:
        drill = Drill(TWO_HALLS, PAPER_POLICY)
        outcome = drill.at(0, _P1, (_ALARM, MICRO), (_smoke("near"), 50_000))
        drill.expect("the threats and the exit", (outcome.threats, _exit(drill)), ((), "near-exit"))

    return worked(
        a_trace_is_a_threat_until_it_comes_to_nothing,
        rising_heat_is_carried_forward,
        a_warm_afternoon_is_none,
        falling_oxygen_is_carried_forward_too,
        a_pre_alarm_lasts_while_the_panel_shows_it,
        a_pre_alarm_counts_after_a_trace_that_came_to_nothing,
        smoke_that_sounds_a_detector_is_never_taken_for_dust,
        a_door_holds_smoke_for_as_long_as_the_sensors_behind_it_say,
        an_unwatched_place_beside_a_hazard_is_lost_unless_its_door_is_shut,
        smoke_rises_in_a_stair_and_sinks_only_from_a_fire_found_late,
        the_paper_has_no_forecast,
    )


def check_deadlines() -> CheckOutcome:
    """A threatened place is used by all who will be past it in time, and by nobody else who has a choice."""
    # The way round is so long that no queue alone would send anyone there.
    links = tuple(
        replace(link, length_mm=200_000) if link.id == "far-exit" else link for link in TWO_HALLS.links
    )
    links = tuple(replace(link, self_closing=link.id == "far-door") for link in links)
    long_way_round = replace(TWO_HALLS, links=links)

    def a_while_after_the_alarm(policy: Policy) -> Drill:
        drill = Drill(long_way_round, policy)
        drill.at(0, (_ALARM, MICRO), *_clear("near"))
        drill.at(60, *_clear("near"))
        drill.expect("when the near hall is lost", _lost_s(drill)["near"], 96)
        return drill

    def a_crowd_uses_it_fully_until_then() -> None:
        crowd = [Position(Occupant(f"P{number:02}"), "office", 65_000) for number in range(80)]
        unthreatened = {decision.plan.exit for decision in Drill(long_way_round).at(65, *crowd).decisions}
        drill = a_while_after_the_alarm(Policy())
        exits = [decision.plan.exit for decision in drill.at(65, *crowd).decisions]
        drill.expect("the exits with no threat", unthreatened, {"near-exit"})
        # 14 are past before it is lost. The last 20 would be over 50 s late, which is worth the way round.
        drill.expect("the exits of the first 14", set(exits[:14]), {"near-exit"})
        drill.expect("whether 20 or more go round", exits.count("far-exit") >= 20, True)

    def one_person_in_time_takes_it_under_any_coordination() -> None:
        for policy in (Policy(), Policy(coordination="none")):
            drill = a_while_after_the_alarm(policy)
            plan = drill.at(65, replace(_P1, time_ms=65_000)).decisions[0].plan
            drill.expect(
                "the exit, and the threat on it", (plan.exit, "near" in plan.threatened), ("near-exit", True)
            )

    def nobody_is_turned_round_who_is_nearly_through() -> None:
        drill = Drill(TWO_HALLS)
        drill.act(-5, "start", "")
        drill.at(0, _P1, Position(Occupant("P2"), "office"))
        drill.at(5, replace(_P1, space="near", time_ms=5_000))
        drill.at(10, (Sensor("door", "smoke", ("near-exit",)), 20_000))
        drill.expect("the exits", (_exit(drill), _exit(drill, "P2")), ("near-exit", "far-exit"))

    def a_forecast_that_is_put_off_turns_nobody_to_and_fro() -> None:
        drill, exits = Drill(TWO_HALLS), []
        drill.at(-5, replace(_P1, time_ms=-5_000))
        drill.at(0, (_ALARM, MICRO), *_clear("near", "far"))
        for time_s in range(5, 900, 5):
            outcome = drill.at(time_s, *_clear("near", "far"))
            exits += [decision.plan.exit for decision in outcome.decisions]
            drill.expect("the signs that turned", outcome.signs, ())
        drill.expect("the exits advised since", (_exit(drill), exits), ("far-exit", []))

    def flickering_signs_of_fire_turn_nobody_to_and_fro() -> None:
        for sign in (Reading(0, _smoke("near"), 20_000), Reading(0, _ALARM, 0, state="pre_alarm")):
            sensors = [Sensor(hall, sign.sensor.quantity, (hall,)) for hall in ("near", "far")]
            drill = Drill(TWO_HALLS)
            drill.at(-5, replace(_P1, time_ms=-5_000))
            for time_s in range(0, 280, 10):
                sensors.reverse()
                flicker = replace(sign, time_ms=time_s * 1_000, sensor=sensors[0])
                outcome = drill.at(time_s, flicker, (sensors[1], 0))
                turned = outcome.signs, [decision for decision in outcome.decisions if decision.changed]
                if time_s > 10:
                    drill.expect("the signs and routes that turned", turned, ((), []))

    def a_failed_sensor_sends_nobody_toward_a_fire() -> None:
        far_heat = Sensor("far heat", "temperature", ("far",))
        for before, then, sign in (
            ((_smoke("far"), None), [(_ALARM, MICRO)], "far-door"),
            ((_smoke("far"), None), [(_ALARM, MICRO), *_clear("near")], "near-door"),  # No smoke has begun.
            ((_smoke("far"), None), [(_smoke("near"), 110_000)], "far-door"),
            ((far_heat, 43 * MICRO), [(_ALARM, MICRO), (_HEAT, None)], "far-door"),
        ):
            drill = Drill(TWO_HALLS)
            drill.at(0, _P1, before)
            drill.expect("the exit", _exit(drill), "near-exit")
            drill.at(5, *then)
            drill.expect("the exit and sign", (_exit(drill), drill.state.signs()[2].link), ("far-exit", sign))

    def a_sensor_that_fails_in_the_fire_is_still_shunned() -> None:
        drill = Drill(TWO_HALLS)
        drill.at(0, _P1, (_ALARM, MICRO), *_clear("near", "far"))
        drill.expect("the exit", _exit(drill), "far-exit")
        drill.at(5, (_smoke("far"), None))
        drill.expect("the exit", _exit(drill), "near-exit")

    def in_a_large_crowd_only_those_who_pass_a_threat_are_reviewed() -> None:
        # Those in the far hall can leave only by its own exit, and its door holds the smoke back.
        links = tuple(
            replace(link, self_closing=True, one_way=True) if link.id == "far-door" else link
            for link in TWO_HALLS.links
        )
        drill = Drill(replace(TWO_HALLS, links=links))
        drill.at(0, _P1, *(Position(Occupant(f"F{number}"), "far") for number in range(401)))
        drill.act(5, "start", "")
        decisions = drill.at(10, (_smoke("near"), 20_000)).decisions
        drill.expect(
            "who else was decided for again", {d.plan.occupant.id for d in decisions} - {"P1"}, set()
        )

    return worked(
        in_a_large_crowd_only_those_who_pass_a_threat_are_reviewed,
        a_failed_sensor_sends_nobody_toward_a_fire,
        a_sensor_that_fails_in_the_fire_is_still_shunned,
        flickering_signs_of_fire_turn_nobody_to_and_fro,
        a_crowd_uses_it_fully_until_then,
        one_person_in_time_takes_it_under_any_coordination,
        nobody_is_turned_round_who_is_nearly_through,
        a_forecast_that_is_put_off_turns_nobody_to_and_fro,
    )
