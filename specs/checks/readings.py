"""Worked examples of sensors and operators, for what generated incidents seldom reach."""

from typing import Final

from safecore import (
    MICRO,
    PAPER_POLICY,
    Change,
    Evidence,
    Occupant,
    Policy,
    Position,
    Reading,
    Sensor,
)
from specs.model.drill import Drill, worked
from specs.results import CheckOutcome

_SMOKE: Final = Sensor("smoke", "smoke", ("hall",))
_SECOND: Final = Sensor("second", "smoke", ("hall",))
_HEAT: Final = Sensor("heat", "temperature", ("hall",))
_ALARM: Final = Sensor("alarm", "fire_alarm", ("hall",))
_P1: Final = Position(Occupant("P1"), "office")
_THICK, _THIN = 200_000, 140_000  # Smoke risks of 0.17, a hazard, and 0.119, a warning.


def check_sensors() -> CheckOutcome:
    """Evidence, silence, holds and headcounts come out as specified."""

    def evidence_is_the_reading_that_tripped_or_cleared() -> None:
        drill = Drill()
        thin, first, worse = (Reading(ms, _SMOKE, v) for ms, v in ((0, _THIN), (1, _THICK), (2, 300_000)))
        warning = Change("hall", "warning", True, (Evidence(thin, 119_000, 100_000, "smoke"),))
        drill.expect("the warning", drill.at(0, thin).changes, (warning,))
        hazard = Change("hall", "smoke", True, (Evidence(first, 170_000, 140_000, "smoke"),))
        changes = drill.at(5, worse, first, (_SECOND, _THIN)).changes
        drill.expect("the hazard", changes, (hazard, Change("hall", "warning", False)))
        drill.at(10, (_SMOKE, 0), (_SECOND, 0))
        drill.expect("the changes a second short of the hold", drill.at(69, (_SMOKE, 0)).changes, ())
        calm = Reading(70_000, _SMOKE, 20_000)
        cleared = Change("hall", "smoke", False, (Evidence(calm, 17_000, 100_000, "smoke"),))
        drill.expect("the clearing", drill.at(70, calm, (_SECOND, 0)).changes, (cleared,))

    def readings_exactly_at_a_threshold_are_evidence() -> None:
        for value, kind, risk in ((117_646, "warning", 100_000), (164_705, "smoke", 140_000)):
            drill = Drill()
            (change,) = drill.at(0, (_SMOKE, value)).changes
            shown = (Evidence(Reading(0, _SMOKE, value), risk, risk, "smoke"),)
            drill.expect("the change", (change.kind, change.evidence), (kind, shown))

    def the_worst_reading_of_an_instant_counts() -> None:
        for values, health in (((0, None), "faulty"), ((0, 1), "ok"), ((-1, 0), "ok")):
            drill = Drill()
            drill.at(-5, _SMOKE)
            drill.at(0, *((_SMOKE, value) for value in values))
            fusion = drill.state.fusion
            drill.expect(
                "the sensor", (fusion.health("smoke"), fusion.latest["smoke"].value), (health, values[1])
            )

    def silence_comes_on_time() -> None:
        drill = Drill(policy=Policy(period_ms=1))
        drill.expect("the next cycle", drill.at(0, (_SMOKE, 0), (_ALARM, 0)).next_ms, 100_000)
        drill.expect("the health too early", drill.at(99, (_ALARM, 0)).health, ())
        outcome = drill.at(100)
        drill.expect("the health", [(h.sensor, h.health) for h in outcome.health], [("smoke", "silent")])
        drill.expect("the next cycle", outcome.next_ms, None)

    def a_gap_as_long_as_the_silence_restarts_the_hold() -> None:
        for gap_s, smoke in ((99, set()), (100, {"hall"})):
            drill = Drill()
            drill.at(0, (_SMOKE, _THICK))
            drill.at(5, (_SMOKE, 0))
            drill.at(5 + gap_s, (_SMOKE, 0))
            drill.expect("the smoke", drill.state.conditions.smoke, smoke)

    def a_brief_blockage_stands_for_one_cycle() -> None:
        drill, door = Drill(policy=Policy(period_ms=1, steady=False)), Sensor("door", "blocked", ("front",))
        drill.expect("the next cycle", drill.at(1, Reading(0, door, MICRO), (door, 0), _SMOKE).next_ms, 1_001)
        drill.expect("the blocked links", drill.state.conditions.blocked, {"front"})
        cleared = Change("front", "blocked", False, (Evidence(Reading(1_000, door, 0), 0, MICRO, "blocked"),))
        drill.expect("the changes", drill.at(2).changes, (cleared,))

    def a_fire_that_clears_leaves_the_warning_of_its_smoke() -> None:
        drill = Drill(policy=PAPER_POLICY)
        drill.expect("the next cycle", drill.at(0, (_HEAT, 60 * MICRO), (_SMOKE, _THIN)).next_ms, 100_000)
        drill.at(5, (_HEAT, 20 * MICRO))
        warning = drill.at(65, (_HEAT, 20 * MICRO), (_SMOKE, _THIN)).changes[-1]
        drill.expect(
            "the evidence",
            (warning.kind, [e.reading.sensor for e in warning.evidence]),
            ("warning", [_SMOKE]),
        )
        drill.expect("the next cycle", drill.at(70, (_SMOKE, 0)).next_ms, 165_000)
        drill.at(130, (_SMOKE, 0))
        drill.expect("the latches kept", drill.state.fusion.latches, {})

    def a_contact_ends_as_its_newest_word_says() -> None:
        door = Sensor("door", "blocked", ("front",))
        for late, blocked in (
            (((20, 1), (5, 0)), {"front"}),  # A stale message does not undo a newer one.
            (((10, 1), (10, 0)), {"front"}),
            (((5, 1), (4, 0)), set()),  # It trips for one cycle.
            (((20, 1), (22, 0), (5, 0)), {"front"}),  # A late "all clear" is never the newest word.
            (((20, 1), (22, None), (5, 1), (21, 0)), {"front"}),
        ):
            drill = Drill(policy=PAPER_POLICY)
            drill.at(10, (door, 0))
            for cycle, (time_s, value) in enumerate(late, 5):
                drill.at(5 * cycle, Reading(time_s * 1_000, door, value, late=True))
            drill.at(60)
            drill.expect("the blocked links", drill.state.conditions.blocked, blocked)

    def a_late_fault_does_not_outdate_a_contact() -> None:
        drill, door = Drill(policy=PAPER_POLICY), Sensor("door", "blocked", ("front",))
        drill.at(10, (door, MICRO))
        drill.at(25, Reading(24_000, door, None, late=True))
        drill.at(30, Reading(20_000, door, 0))
        drill.expect("the blocked links", drill.state.conditions.blocked, set())

    def a_contact_that_fails_clears_nothing() -> None:
        drill, door = Drill(policy=PAPER_POLICY), Sensor("door", "blocked", ("front",))
        drill.at(0, (door, MICRO))
        drill.at(5, Reading(1, door, 0), (door, None))
        drill.expect("the blocked links", drill.state.conditions.blocked, {"front"})

    def headcounts_combine_by_maximum() -> None:
        drill = Drill()
        shared, own = Sensor("shared", "headcount", ("hall", "office")), Sensor("own", "headcount", ("hall",))

        def expect(*people: int) -> None:
            known = drill.state.guidance.zones[0].crowd.counted
            drill.expect("the people", tuple(known.get(place, 0) for place in ("hall", "office")), people)

        drill.at(0, (shared, 5 * MICRO), (own, 2 * MICRO), (_SMOKE, 9 * MICRO))
        expect(3, 3)
        drill.at(5, (own, 7 * MICRO), Reading(5_000, shared, 90 * MICRO, late=True))
        expect(7, 3)
        drill.act(10, "isolate", "own")
        expect(3, 3)
        drill.at(15, (shared, 2 * MICRO))
        expect(1, 1)
        drill.act(20, "isolate", "shared")
        expect(0, 0)

    return worked(
        evidence_is_the_reading_that_tripped_or_cleared,
        readings_exactly_at_a_threshold_are_evidence,
        the_worst_reading_of_an_instant_counts,
        silence_comes_on_time,
        a_gap_as_long_as_the_silence_restarts_the_hold,
        a_brief_blockage_stands_for_one_cycle,
        a_fire_that_clears_leaves_the_warning_of_its_smoke,
        a_contact_ends_as_its_newest_word_says,
        a_late_fault_does_not_outdate_a_contact,
        a_contact_that_fails_clears_nothing,
        headcounts_combine_by_maximum,
    )


def check_doubts() -> CheckOutcome:
    """A burnt or collapsed sensor keeps its place closed until an operator acts."""

    def play(sensor: Sensor, *values: int | None) -> Drill:
        drill = Drill()
        for count, value in enumerate((*values, *[values[-1]] * 30)):
            drill.at(5 * count, (sensor, value))
        return drill

    def a_ruined_sensor_reopens_nothing() -> None:
        for sensor, values in (
            (_HEAT, (200 * MICRO + 1, *range(200 * MICRO, 0, -10 * MICRO))),
            (_HEAT, (800 * MICRO, 0)),
            (_SMOKE, (800_000, 800_000, 0)),
            (_SMOKE, (800_000, 800_000, *[None] * 30, 0)),
            (_SMOKE, (800_000, 800_000, 300_000, 130_000, 0)),
        ):
            drill = play(sensor, *values)
            hazards = drill.state.conditions.fire | drill.state.conditions.smoke
            drill.expect("the hall", (hazards, drill.state.fusion.health(sensor.id)), ({"hall"}, "faulty"))
            drill.expect("the faults", drill.act(500, "reopen", "hall").faults, ())
            drill.expect("the reopened places", drill.state.conditions.reopened, {"hall"})

    def a_spike_and_a_slow_fall_still_clear() -> None:
        for sensor, values in (
            (_HEAT, range(200 * MICRO, 0, -10 * MICRO)),
            (_SMOKE, (800_000, 0)),
            (_SMOKE, (800_000, 800_000, 300_000, 200_000, 130_000, 0)),
        ):
            drill = play(sensor, *values)
            drill.expect("the hazards", drill.state.conditions.fire | drill.state.conditions.smoke, set())

    return worked(a_ruined_sensor_reopens_nothing, a_spike_and_a_slow_fall_still_clear)


def check_operators() -> CheckOutcome:
    """Only a reset clears an alarm, isolating clears nothing, and reopening is refused or marked."""

    def an_alarm_clears_only_by_a_reset() -> None:
        drill = Drill()
        drill.act(0, "reset", "hall", "'hall' has no alarm to reset")
        drill.at(5, (_ALARM, MICRO))
        drill.act(10, "reset", "hall", "'alarm' is still in alarm")
        drill.at(15, (_ALARM, 0))
        drill.at(500, (_ALARM, 0))
        drill.expect("the fire", drill.state.conditions.fire, {"hall"})
        drill.act(505, "reset", "hall")
        drill.expect("the fire", drill.state.conditions.fire, set())

    def a_reset_waits_for_the_other_sensors_and_is_not_forgotten() -> None:
        drill = Drill()
        drill.at(0, (_ALARM, MICRO), (_HEAT, 60 * MICRO))
        drill.at(5, (_ALARM, 0))
        drill.act(10, "reset", "hall")
        drill.at(200, (_ALARM, 0), (_HEAT, 20 * MICRO))
        drill.expect("the fire", drill.state.conditions.fire, {"hall"})
        drill.at(260, (_HEAT, 20 * MICRO))
        drill.expect("the fire", drill.state.conditions.fire, set())

    def an_alarm_that_ended_and_then_failed_can_be_reset() -> None:
        drill = Drill()
        drill.at(5, Reading(0, _ALARM, MICRO), Reading(1, _ALARM, 0), (_ALARM, None))
        drill.expect("the changes", drill.act(10, "reset", "hall").changes, (Change("hall", "fire", False),))

    def restoring_a_sensor_does_not_backdate_its_hold() -> None:
        drill = Drill()
        drill.at(0, (_SMOKE, 0))
        drill.at(45, Reading(40_000, _SMOKE, _THICK, late=True))
        drill.act(50, "isolate", "smoke")
        drill.act(55, "restore", "smoke")
        drill.at(60, (_SMOKE, 0))
        drill.expect("the smoke 20 s after it was read", drill.state.conditions.smoke, {"hall"})

    def isolating_clears_nothing_and_reopening_is_marked() -> None:
        drill = Drill()
        drill.at(0, _P1, (_SMOKE, _THICK), (_SECOND, _THICK))
        drill.act(5, "isolate", "smoke")
        drill.act(10, "reopen", "hall", "'second' still shows smoke in 'hall'")
        drill.at(15, (_SECOND, 0))
        drill.at(75, (_SECOND, 0))
        drill.expect("the smoke", drill.state.conditions.smoke, {"hall"})
        outcome = drill.act(80, "reopen", "hall")
        calm = (Evidence(Reading(75_000, _SECOND, 0), 0, 100_000, "smoke"),)
        changes = (Change("hall", "smoke", False, calm), Change("hall", "reopened", True))
        drill.expect("the changes", outcome.changes, changes)
        drill.expect("the mark on the route", outcome.decisions[0].plan.reopened, ("hall",))
        drill.act(85, "restore", "smoke")
        conditions = drill.state.conditions
        drill.expect("smoke and reopened", (conditions.smoke, conditions.reopened), ({"hall"}, set()))

    def a_space_can_be_reopened_once_its_isolated_sensor_is_silent() -> None:
        for reopened_s in (100, 105):  # In the cycle in which it falls silent, and after it.
            drill = Drill()
            drill.at(0, (_SMOKE, _THICK))
            drill.act(5, "isolate", "smoke")
            drill.at(reopened_s - 5)
            drill.act(reopened_s, "reopen", "hall")
            drill.expect("the smoke", drill.state.conditions.smoke, set())

    def isolating_is_not_reopening() -> None:
        drill = Drill()
        drill.at(0, (_SMOKE, 0))
        drill.act(5, "isolate", "smoke")
        drill.expect("the reopened places", drill.state.conditions.reopened, set())

    def a_late_reading_can_be_overruled() -> None:
        drill = Drill()
        drill.at(0, Reading(0, _HEAT, 60 * MICRO, late=True))
        drill.act(5, "isolate", "heat")
        drill.expect(
            "the evidence", drill.act(10, "reopen", "hall").changes[0], Change("hall", "fire", False)
        )

    def a_warning_holds_up_reopening_only_beside_a_hazard() -> None:
        drill = Drill()
        drill.at(0, (_SECOND, _THIN))
        drill.act(5, "close", "hall")
        drill.expect(
            "the changes", drill.act(10, "reopen", "hall").changes, (Change("hall", "closed", False),)
        )
        drill.at(15, (_SMOKE, _THICK))
        drill.act(20, "isolate", "smoke")
        drill.act(25, "reopen", "hall", "'second' still shows smoke in 'hall'")

    def closing_is_undone_unmarked_beside_an_isolated_sensor() -> None:
        drill = Drill()
        drill.at(0, (_SMOKE, 0))
        drill.act(5, "isolate", "smoke")
        drill.act(10, "close", "hall")
        drill.expect(
            "the changes", drill.act(15, "reopen", "hall").changes, (Change("hall", "closed", False),)
        )

    def time_in_isolation_is_not_calm() -> None:
        drill = Drill()
        drill.at(0, (_SMOKE, _THICK))
        drill.at(5, (_SMOKE, 0))
        drill.act(10, "isolate", "smoke")
        drill.act(60, "restore", "smoke")
        drill.at(65, (_SMOKE, 0))
        drill.expect("the smoke", drill.state.conditions.smoke, {"hall"})

    def a_restored_contact_counts_as_it_last_read() -> None:
        for last, blocked in ((0, set()), (None, {"front"})):
            drill, door = Drill(policy=PAPER_POLICY), Sensor("door", "blocked", ("front",))
            drill.at(0, (door, MICRO))
            drill.act(5, "isolate", "door")
            drill.at(10, (door, last))
            drill.act(15, "restore", "door")
            drill.expect("the blocked places", drill.state.conditions.blocked, blocked)

    def an_isolated_alarm_cannot_be_reset() -> None:
        drill = Drill()
        drill.at(0, (_ALARM, MICRO))
        drill.at(5, (_ALARM, 0))
        drill.act(10, "isolate", "alarm")
        drill.act(15, "reset", "hall", "'hall' has no alarm to reset")

    def a_mistyped_action_is_refused_and_the_cycle_goes_on() -> None:
        drill = Drill()
        drill.act(0, "close", "hal", "'hal' is not a space or link of 'Five rooms'")
        drill.act(5, "isolate", "S9", "'S9' is not a known sensor")
        drill.act(10, "reopen", "hall", "'hall' is not closed")
        drill.at(15, _SMOKE)
        drill.act(20, "restore", "smoke", "'smoke' is not isolated")
        drill.act(25, "start", "")

    return worked(
        an_alarm_clears_only_by_a_reset,
        isolating_clears_nothing_and_reopening_is_marked,
        a_reset_waits_for_the_other_sensors_and_is_not_forgotten,
        an_alarm_that_ended_and_then_failed_can_be_reset,
        restoring_a_sensor_does_not_backdate_its_hold,
        a_space_can_be_reopened_once_its_isolated_sensor_is_silent,
        isolating_is_not_reopening,
        a_late_reading_can_be_overruled,
        a_warning_holds_up_reopening_only_beside_a_hazard,
        closing_is_undone_unmarked_beside_an_isolated_sensor,
        time_in_isolation_is_not_calm,
        a_restored_contact_counts_as_it_last_read,
        an_isolated_alarm_cannot_be_reset,
        a_mistyped_action_is_refused_and_the_cycle_goes_on,
    )
