import json
from dataclasses import replace

import numpy as np
import pytest

from safecore import DEFAULT_POLICY, MICRO, Reading, Sensor
from sim import Fire, PreMovement, Scenario, Sensing, load_scenario, simulate
from sim.fire.design_fire import Ignition, ceiling_jet, design_fire
from sim.fire.sensors import Sensors
from sim.fire.truth import hazard_spans
from sim.layout import layout_of
from sim.result import gini
from sim.scenario.chance import draw_delays
from tests.sim.staging import TWO_WAYS, building, people

SEALED = building(("room", "outdoors", 5))
WAITING = PreMovement(400, 400)


def onsets(plan, fire, kind):
    spans = hazard_spans(fire, layout_of(plan), DEFAULT_POLICY)
    return {span.place: span.start_s for span in spans if span.kind == kind}


def test_each_growth_class_reaches_a_megawatt_on_time():
    for growth, time_s in {"slow": 600, "medium": 300, "fast": 150, "ultra-fast": 75}.items():
        assert Ignition("room", growth).heat_release_kw(time_s) == pytest.approx(1055, rel=0.001)


def test_alpert_in_the_plume_and_in_the_jet():
    assert ceiling_jet(1000, np.array([0, 8.0]), 4) == pytest.approx([167.67, 33.625], rel=0.001)


def test_a_sealed_room_fills_and_heats_as_worked_by_hand():
    fire = design_fire(SEALED, [Ignition("room", "medium")], 300, doors_open=0)
    # Soot: 8700 × (0.07 / 20000) × α t³ / 3 / 120 m³ = -ln(1 - 0.14 / 0.85).
    assert onsets(SEALED, fire, "smoke")["room"] == pytest.approx(56.6, abs=1)
    # Heat: 5.38 (α t² / 2.40)^(2/3) / 3 = 38.9 K.
    assert onsets(SEALED, fire, "fire")["room"] == pytest.approx(144, abs=2)


def test_smoke_arrives_in_the_order_of_the_links_and_not_through_shut_doors():
    smoke = onsets(TWO_WAYS, design_fire(TWO_WAYS, [Ignition("room", "fast")], 600), "smoke")
    assert smoke["room"] < smoke["hall"] < smoke["near"]
    assert list(onsets(TWO_WAYS, design_fire(TWO_WAYS, [Ignition("room")], 600, 0), "smoke")) == ["room"]


def test_the_ceiling_jet_stops_at_a_door():
    def beyond(kind):
        plan = building(("room", "next", 4, 0.001, kind), ("next", "outdoors", 4))
        return onsets(plan, design_fire(plan, [Ignition("room", "fast")], 200), "fire")

    assert ("next" in beyond("opening"), "next" in beyond("door")) == (True, False)


def test_the_core_sees_a_design_fire_in_the_cycle_after_it_is_true():
    fire = design_fire(TWO_WAYS, [Ignition("room", "fast")], 300)
    scenario = Scenario(TWO_WAYS, people("far"), fire=fire, pre_movement=WAITING)
    true_s = onsets(TWO_WAYS, fire, "smoke")["room"]
    assert 0 <= simulate(scenario).detected_s - true_s < 5
    assert 20 <= simulate(replace(scenario, sensing=Sensing(delay_s=20))).detected_s - true_s < 25
    blind = simulate(replace(scenario, sensing=Sensing(failure_share=1, failure_time_s=10)))
    assert (blind.detected_s, blind.margins[-1].aset_s) == (None, true_s)


def test_a_steady_modelled_sensor_does_not_fall_silent():
    scenario = Scenario(SEALED, people("room"), fire=design_fire(SEALED, [Ignition("room", start_s=900)], 10))
    sensors = Sensors(scenario, layout_of(SEALED))
    assert [s for s in range(0, 160, 5) if sensors.read(s * 1000)] == [0, 50, 100, 150]


def test_noise_has_its_stated_size_and_the_record_shows_the_noisy_value():
    log = tuple(
        Reading(ms, Sensor("t", "temperature", ("room",), "F"), 20 * MICRO, "68") for ms in range(2000)
    )
    scenario = Scenario(SEALED, people("room"), fire=Fire(log), sensing=Sensing(noise=0.1))
    readings = Sensors(scenario, layout_of(SEALED)).read(5000)
    values = np.array([reading.value for reading in readings]) / MICRO
    assert (values.mean(), values.std()) == pytest.approx((20, 2), abs=0.15)
    assert (readings[0].sensor.unit, float(readings[0].raw)) == ("C", values[0])


def test_log_normal_delays_have_their_stated_percentiles():
    scenario = Scenario(SEALED, people("room", 20_000), pre_movement=PreMovement(30, 90))
    assert np.percentile(draw_delays(scenario), [1, 99]) == pytest.approx([30, 90], rel=0.03)


def test_gini_is_equation_11():
    assert gini([1, 2, 7, 0]) == pytest.approx(2 * (1 + 4 + 21) / (3 * 10) - 4 / 3)


@pytest.mark.parametrize(
    ("log", "sensor_map", "cycles"),
    [
        ("NIST_Smoke_Alarms_SDC05.csv", "nist-home-map.csv", [20, 130, 70, 140, 170]),
        ("NIST_Dunes_2000_SDC05_compartments.csv", "nist-home-cfast-map.csv", [5, 25, 45, 75, 120]),
    ],
)
def test_a_real_fire_gives_its_known_aset(corpus, tmp_path, log, sensor_map, cycles):
    files = {"building": "nist-home.json", "sensors": log, "map": sensor_map}
    document = {key: str(corpus / "fires" / name) for key, name in files.items()}
    (tmp_path / "home.json").write_text(
        json.dumps(document | {"occupants": {"count": 1, "spaces": "bedroom2"}})
    )
    aset_s = {
        margin.space: margin.aset_s for margin in simulate(load_scenario(tmp_path / "home.json")).margins
    }
    rooms = ("bedroom1", "hallway", "living", "passage", "bedroom2")
    assert [np.ceil(aset_s[room] / 5) * 5 for room in rooms] == cycles
