from dataclasses import replace

import pytest

from safecore import DEFAULT_POLICY, MICRO, PAPER_POLICY, InputError, Reading, Sensor, Thresholds, would_trip
from tests.safecore.staging import Incident, action, building, sensor

HEAT, SMOKE, CO2 = (sensor(quantity, "hall") for quantity in ("temperature", "smoke", "co2"))
OTHER = sensor("smoke", "hall", name="other")
DOOR = sensor("blocked", "front")


@pytest.mark.parametrize(
    ("which", "under", "over", "kind"),
    [
        (HEAT, 58.9, 59, "fire"),
        (SMOKE, 0.164, 0.165, "smoke"),
        (CO2, 10_499, 10_500, "smoke"),
        (HEAT, 186, 187, "smoke"),
        (HEAT, -5, 1e9, "fire"),
    ],
)
def test_hazard_sets_at_the_threshold_and_not_before(which, under, over, kind):
    incident = Incident()
    incident.at(0, (which, under))
    assert not incident.conditions.of(kind)
    assert not would_trip(incident.state, Reading(1, which, round(under * MICRO)))
    assert would_trip(incident.state, Reading(1, which, round(over * MICRO)))
    incident.at(5, (which, over))
    assert incident.conditions.of(kind) == {"hall"}
    assert not would_trip(incident.state, Reading(6_000, which, round(over * MICRO)))


def test_spike_between_cycles_trips_and_is_the_evidence():
    spike = Reading(2_000, SMOKE, 400_000)
    (change,) = Incident().at(5, Reading(4_000, SMOKE, 0), spike, Reading(3_000, SMOKE, 300_000)).changes
    assert (change.place, change.kind, change.active) == ("hall", "smoke", True)
    assert [(e.reading, e.risk, e.threshold) for e in change.evidence] == [(spike, 340_000, 140_000)]


def test_hazard_clears_after_the_hold_and_not_before():
    incident = Incident()
    incident.at(0, (SMOKE, 0.5))
    incident.hold(5, 60, (SMOKE, 0.0))
    assert incident.conditions.smoke == {"hall"}
    (change,) = incident.at(65, (SMOKE, 0.0)).changes
    assert not change.active
    assert (change.evidence[0].reading.time_ms, change.evidence[0].threshold) == (65_000, 100_000)


@pytest.mark.parametrize("interruption", [None, -1.0, 0.13])
def test_fault_or_rebound_restarts_the_hold(interruption):
    incident = Incident()
    incident.at(0, (SMOKE, 0.5))
    incident.hold(5, 50, (SMOKE, 0.0))
    incident.at(55, (SMOKE, interruption))
    incident.hold(60, 115, (SMOKE, 0.0))
    assert incident.conditions.smoke == {"hall"}
    incident.at(120, (SMOKE, -0.01))
    assert not incident.conditions.smoke


def test_dead_sensor_does_not_reopen_burning_room():
    incident = Incident()
    incident.at(0, (SMOKE, 0.5))
    incident.at(5, (SMOKE, 0.0))
    incident.hold(10, 400, (OTHER, 0.0))
    assert incident.conditions.smoke == {"hall"}


def test_gap_in_readings_is_not_calm():
    incident = Incident()
    incident.at(0, (SMOKE, 0.5))
    incident.at(5, (SMOKE, 0.0))
    incident.at(500, (SMOKE, 0.0))
    assert incident.conditions.smoke == {"hall"}


def test_other_sensor_above_off_holds_the_hazard_and_then_leaves_a_warning():
    incident = Incident()
    incident.at(0, (SMOKE, 0.5))
    incident.hold(5, 100, (SMOKE, 0.0), (OTHER, 0.13))
    assert incident.conditions.smoke == {"hall"}
    incident.at(105, (SMOKE, 0.0), (OTHER, 0.0))
    assert (incident.conditions.smoke, incident.conditions.warning) == (set(), {"hall"})
    incident.hold(110, 165, (OTHER, 0.0))
    assert not incident.conditions.warning


def test_late_reading_sets_but_never_clears():
    incident = Incident()
    incident.at(10, (DOOR, 1), (SMOKE, 0.0))
    incident.at(15, Reading(1_000, SMOKE, MICRO))
    incident.at(20, Reading(2_000, DOOR, 0), Reading(20_000, DOOR, 0, late=True), Reading(0, DOOR, None))
    assert (incident.conditions.blocked, incident.conditions.smoke) == ({"front"}, {"hall"})


def test_late_alarm_trips_and_can_be_reset():
    alarm, incident = sensor("fire_alarm", "hall"), Incident()
    incident.at(10, (alarm, 0))
    incident.at(15, Reading(1_000, alarm, MICRO))
    assert incident.conditions.fire == {"hall"}
    incident.at(20, action("reset", "hall"))
    assert not incident.conditions.fire


@pytest.mark.parametrize(
    ("before", "kind", "target"), [((), "reset", "hall"), (("isolate",), "restore", "A")]
)
def test_action_does_not_undo_a_later_alarm_in_its_cycle(before, kind, target):
    alarm, incident = sensor("fire_alarm", "hall", name="A"), Incident()
    incident.at(0, alarm, *(action(first, "A") for first in before))
    incident.at(5, Reading(1_000, alarm, MICRO), (alarm, 0))
    incident.at(10, action(kind, target, 6_000), Reading(7_000, alarm, MICRO), Reading(9_000, alarm, 0))
    incident.at(15)
    assert incident.conditions.fire == {"hall"}


def test_error_code_is_not_clean_air():
    incident = Incident()
    incident.at(0, (CO2, 30_000))
    incident.hold(5, 100, (CO2, -999))
    assert incident.conditions.smoke == {"hall"}


def test_flickering_sensor_does_not_send_people_back_and_forth():
    incident = Incident()
    incident.at(0, (HEAT, 20), P="office")
    outcomes = [incident.at(5 * n, (HEAT, None if n % 2 else 20)) for n in range(1, 20)]
    assert [d.plan.exit for outcome in outcomes for d in outcome.decisions] == ["back", "front", "back"]
    assert not incident.hold(100, 155, (HEAT, 20)).decisions
    assert incident.at(160, (HEAT, 20)).decisions[0].plan.exit == "front"


def test_contact_that_bounces_within_a_cycle_closes_for_one_period_in_the_papers_method():
    incident = Incident(policy=PAPER_POLICY)
    outcome = incident.at(5, Reading(1_000, DOOR, MICRO), Reading(2_000, DOOR, 0))
    assert (incident.conditions.blocked, outcome.next_ms, outcome.standby) == ({"front"}, 10_000, True)
    assert incident.at(10).next_ms is None
    assert not incident.conditions.blocked


def test_space_is_unknown_once_every_smoke_sensor_has_failed():
    incident = Incident()
    assert incident.at(0, OTHER, (HEAT, 20), (SMOKE, None)).next_ms == 100_000
    incident.hold(5, 95, (HEAT, 20), (SMOKE, None))
    assert not incident.conditions.unknown
    assert [(h.sensor, h.health) for h in incident.at(100).health] == [("other", "silent")]
    assert incident.conditions.unknown == {"hall"}
    incident.at(105, (SMOKE, 0.0))
    assert not incident.conditions.unknown


def test_failed_co2_sensor_matters_only_where_it_is_alone():
    incident = Incident()
    incident.at(0, (HEAT, 20), (CO2, None), (sensor("co2", "office"), None))
    assert incident.conditions.unknown == {"office"}
    assert not would_trip(incident.state, Reading(1, CO2, None))


def test_alarm_zone_clears_only_by_a_reset():
    zone, incident = sensor("fire_alarm", "hall", "lounge"), Incident()
    incident.at(0, (zone, 1))
    assert "still in alarm" in incident.at(5, action("reset", "hall")).actions[0].refusal
    incident.hold(10, 200, (zone, 0))
    assert incident.conditions.fire == {"hall", "lounge"}
    assert incident.at(205, action("reset", "hall")).actions[0].refusal is None
    assert not incident.conditions.fire


def test_isolating_clears_nothing_and_reopening_is_marked():
    spare, incident = sensor("temperature", "hall", name="spare"), Incident()
    incident.at(0, (HEAT, 1260), (spare, 20), P="lounge")
    assert "still shows fire" in incident.at(5, action("reopen", "hall")).actions[0].refusal
    incident.at(10, action("isolate", HEAT.id))
    assert not would_trip(incident.state, Reading(11_000, HEAT, 2000 * MICRO))
    incident.hold(15, 150, (HEAT, 1260), (spare, 20))
    assert incident.conditions.fire == {"hall"}
    incident.at(155, action("reopen", "hall"))
    assert incident.plan("P").reopened == ("hall",)
    incident.at(160, action("restore", HEAT.id))
    assert (incident.conditions.fire, incident.conditions.reopened) == ({"hall"}, set())


def test_operator_closes_and_reopens_a_door():
    incident = Incident()
    incident.at(0, action("close", "front"), action("reopen", "front"), P="office")
    assert incident.plan("P").exit == "back"
    incident.at(5, action("reopen", "front"))
    assert incident.plan("P").exit == "front"


@pytest.mark.parametrize(
    ("kind", "target", "refusal"),
    [
        ("close", "attic", "not a space or link"),
        ("close", "outdoors", "takes no readings"),
        ("isolate", "nothing", "not a known sensor"),
        ("restore", HEAT.id, "not isolated"),
        ("reset", "hall", "no alarm"),
        ("reopen", "hall", "not closed"),
    ],
)
def test_pointless_action_is_refused_with_its_reason(kind, target, refusal):
    assert refusal in Incident().at(0, HEAT, action(kind, target)).actions[0].refusal


def test_action_needs_a_name_and_a_reason():
    with pytest.raises(InputError, match="name and a reason"):
        replace(action("start"), reason=" ")


def test_kitchen_threshold_applies_only_there():
    kitchen = Thresholds(fire_on=200_000, fire_off=150_000, reason="ovens")
    policy = replace(DEFAULT_POLICY, place_thresholds=(("kitchen", kitchen),))
    incident = Incident(policy=policy)
    incident.at(0, (sensor("temperature", "kitchen", "hall"), 70))
    assert (incident.conditions.fire, incident.conditions.warning) == ({"hall"}, {"kitchen"})
    assert policy.raised_thresholds() == (("kitchen", kitchen),)
    with pytest.raises(InputError, match="two different sets"):
        Incident(policy=replace(policy, place_thresholds=(("kitchen", kitchen), ("kitchen", Thresholds()))))


def test_reading_in_one_part_closes_the_whole():
    incident = Incident(building(("a", "b", 5), ("b", "outdoors", 5), a={"part_of": "w"}, b={"part_of": "w"}))
    incident.at(0, (sensor("smoke", "a"), 0.5))
    assert incident.conditions.smoke == {"w"}


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([sensor("smoke", "attic")], "not a space or link"),
        ([sensor("smoke", "outdoors")], "takes no readings"),
        ([sensor("humidity", "hall")], "unknown quantity"),
        ([sensor("headcount", "front")], "on a link"),
        ([Sensor("s", "smoke", ())], "covers no space"),
        ([SMOKE, replace(SMOKE, places=("office",))], "two different ways"),
        ([Reading(1, SMOKE, 0)], "later than its cycle"),
        ([action("start", time_ms=1)], "later than its cycle"),
    ],
)
def test_sensor_that_could_be_silently_disarmed_is_refused(items, message):
    with pytest.raises(InputError, match=message):
        Incident().at(0, *items)
