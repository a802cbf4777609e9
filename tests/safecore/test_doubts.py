"""Sensors that are not to be believed, detection, and standing down."""

from dataclasses import replace

import pytest

from safecore import MICRO, PAPER_POLICY, Reading, would_trip
from tests.safecore.staging import Incident, action, sensor

HEAT, SMOKE = sensor("temperature", "hall"), sensor("smoke", "hall")
DOOR, ZONE, CALL = sensor("blocked", "front"), sensor("smoke_alarm", "hall"), sensor("call_point", "hall")


def health(outcome):
    return [(change.sensor, change.health) for change in outcome.health]


def closed(incident):
    return incident.conditions.fire | incident.conditions.smoke


@pytest.mark.parametrize(
    ("which", "values"),
    [
        (HEAT, [146, 800, 800, 0]),
        (HEAT, [*range(300, 20, -2)]),  # However slowly it cools.
        (HEAT, [150, 150, 21]),
        (SMOKE, [0.8, 0.8, 0]),
        (SMOKE, [0.8, 0.8, 0.3, 0.13, 0]),
        (sensor("co", "hall"), [900, 2_000, 0]),
        (sensor("o2", "hall"), [12, 10, 20.9]),
    ],
)
def test_burnt_or_collapsed_sensor_fails_and_only_an_operator_reopens(which, values):
    incident = Incident()
    for count, value in enumerate(values):
        outcome = incident.at(5 * count, (which, value))
    now = 5 * len(values)
    outcome = incident.hold(now, now + 600, (which, values[-1]))
    assert (closed(incident), incident.state.fusion.health(which.id)) == ({"hall"}, "faulty")
    assert "no alarm" in incident.at(now + 605, action("reset", "hall")).actions[0].refusal
    outcome = incident.at(now + 610, action("reopen", "hall"), P="lounge")
    assert (outcome.faults, incident.plan("P").reopened, incident.plan("P").unknown) == (
        (),
        ("hall",),
        ("hall",),
    )
    incident.at(now + 615, action("isolate", which.id), action("restore", which.id))
    assert health(incident.at(now + 620, (which, values[-1]))) == [(which.id, "ok")]


@pytest.mark.parametrize(
    "values", [[0.9, 0], [0.2, 0.3, 0.3, 0], [0.8, 0.8, 0.6, 0.4, 0.3, 0.24, 0.19, 0.15, 0.11]]
)
def test_puff_of_steam_and_smoke_that_thins_out_still_clear(values):
    incident = Incident()
    for count, value in enumerate(values):
        incident.at(5 * count, (SMOKE, value))
    incident.hold(50, 120, (SMOKE, 0))
    assert (closed(incident), incident.state.fusion.health(SMOKE.id)) == (set(), "ok")


@pytest.mark.parametrize(("half_period_s", "turns"), [(5, 1), (10, 1), (15, 1), (40, 3)])
def test_chattering_contact_stays_blocked_until_it_is_steady(half_period_s, turns):
    incident = Incident()
    incident.at(0, action("start"), (DOOR, 0), P="office")
    words = {5 + n * half_period_s: [(DOOR, 1 - n % 2)] for n in range(20)}
    last_s = max(words)
    outcomes = [incident.at(time_s, *words.get(time_s, [])) for time_s in range(5, last_s + 60, 5)]
    assert sum(decision.changed for outcome in outcomes for decision in outcome.decisions) == turns
    assert outcomes[-1].next_ms == (last_s + 60) * 1_000
    incident.at(last_s + 60)
    assert incident.plan("P").exit == "front"


def test_alarm_that_keeps_failing_is_failed_until_it_has_been_well_for_the_hold():
    incident = Incident()
    changes = [health(incident.at(5 * n, (ZONE, None if n % 2 else 0))) for n in range(21)]
    assert [change[0][1] for change in changes if change] == ["faulty", "ok", "faulty"]
    assert (health(incident.at(155)), health(incident.at(160))) == ([], [(ZONE.id, "ok")])


def test_swinging_headcount_stands_at_its_peak_and_a_falling_one_does_not():
    count, incident, seen = sensor("headcount", "hall"), Incident(), []
    for n, people in enumerate([55, 30, 5, *[55, 5, 53, 6] * 10, *[2] * 30]):
        incident.at(5 * n, (count, people))
        seen.append(incident.state.fusion.headcount("hall"))
    assert (seen[:3], set(seen[3:43]), seen[-1]) == ([55, 30, 5], {55}, 2)


def test_contact_that_was_never_heard_watches_nothing():
    incident = Incident()
    assert health(incident.at(0, ZONE, P="office")) == [(ZONE.id, "unheard")]
    assert "hall" in incident.plan("P").unmonitored
    assert health(incident.at(500, (ZONE, 0))) == [(ZONE.id, "ok")]
    assert incident.conditions.monitored == {"hall"}


@pytest.mark.parametrize(("which", "heartbeat_s"), [(ZONE, 30), (SMOKE, 30), (SMOKE, 900)])
def test_missed_heartbeat_fails_its_sensor(which, heartbeat_s):
    which, incident = replace(which, heartbeat_ms=heartbeat_s * 1_000), Incident()
    incident.at(0, (which, 0))
    assert incident.at(heartbeat_s, (which, 0)).next_ms == 2 * heartbeat_s * 1_000
    assert health(incident.at(2 * heartbeat_s)) == [(which.id, "silent")]
    assert incident.conditions.unknown == {"hall"}


def test_disabled_point_is_not_working_and_a_pre_alarm_closes_nothing():
    incident = Incident()
    outcome = incident.at(0, Reading(0, ZONE, 0, state="pre_alarm"))
    assert (closed(incident), outcome.standby) == (set(), True)
    assert health(incident.at(5, Reading(5_000, ZONE, None, state="disabled"))) == [(ZONE.id, "disabled")]
    assert incident.conditions.unknown == {"hall"}


@pytest.mark.parametrize(
    ("which", "value", "threshold"), [(SMOKE, 0.04, 40_000), (HEAT, 54, 54 * MICRO), (CALL, 1, 1)]
)
def test_detection_ends_standby_once_and_closes_nothing(which, value, threshold):
    incident, reading = Incident(), Reading(5_000, which, round(value * MICRO))
    assert incident.at(0, Reading(0, which, threshold - 1)).standby
    assert would_trip(incident.state, reading)
    outcome = incident.at(5, reading)
    assert [(d.reading, d.threshold, d.isolated) for d in outcome.detections] == [(reading, threshold, False)]
    assert (outcome.standby, closed(incident), would_trip(incident.state, reading)) == (False, set(), False)
    incident.at(10, (which, value * 0.9))
    assert not incident.at(15, (which, value)).detections


def test_papers_method_waits_for_a_hazard():
    incident = Incident(policy=PAPER_POLICY)
    assert not would_trip(incident.state, Reading(0, SMOKE, 160_000))
    assert incident.at(0, (SMOKE, 0.16)).standby


def test_isolated_detector_is_announced_and_counts_once_it_is_restored():
    incident = Incident()
    incident.at(0, (ZONE, 0), action("isolate", ZONE.id))
    assert would_trip(incident.state, Reading(1, ZONE, MICRO))
    outcome = incident.at(5, (ZONE, 1))
    assert ([d.isolated for d in outcome.detections], outcome.standby, closed(incident)) == (
        [True],
        True,
        set(),
    )
    incident.at(10, (ZONE, None))
    outcome = incident.at(15, action("restore", ZONE.id, 15_000))
    assert ([d.isolated for d in outcome.detections], outcome.standby, closed(incident)) == (
        [False],
        False,
        {"hall"},
    )


def test_standing_down_waits_for_every_hazard_and_detector():
    other, incident = sensor("fire_alarm", "store"), Incident()

    def stand_down(time_s, *items):
        outcome = incident.at(time_s, *items, action("stand_down", time_ms=time_s * 1_000))
        return outcome.actions[-1].refusal

    incident.at(0, (ZONE, 1), (other, 1), (CALL, 1), P="office")
    assert "still in alarm" in incident.at(5, action("reset", time_ms=5_000)).actions[0].refusal
    assert stand_down(10, (ZONE, 0), action("reset", time_ms=10_000)) == "there is still fire in 'store'"
    assert closed(incident) == {"store"}
    assert stand_down(15, (other, 0), action("reset", time_ms=15_000)) == f"{CALL.id!r} is still detecting"
    assert stand_down(20, (CALL, 0)) is None
    assert (incident.state.standby, incident.state.standing()["P"].standby) == (True, True)
    assert "already" in stand_down(25)
    assert not incident.at(30, (CALL, 1)).standby
