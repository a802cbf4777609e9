import json
from dataclasses import replace

import numpy as np
import pytest

from safecore import DEFAULT_POLICY, MICRO, Reading, Sensor, Thresholds
from sim import DesignFire, Fire, Ignition, PreMovement, Scenario, Sensing, load_scenario, simulate
from sim.fire.air import CO2, HEAT, SMOKE
from sim.fire.design_fire import ceiling_jet
from sim.fire.detectors import detectors_in
from sim.fire.sensors import Sensors
from sim.result import gini
from sim.scenario.chance import draw_delays
from sim.topology import topology_of
from tests.sim.staging import TWO_WAYS, building, people

SEALED = building(("room", "outdoors", 5))
WAITING = PreMovement(400, 400)


def burning(plan=TWO_WAYS, growth="fast", burn_s=300, sensors=None, **design):
    return Fire(model=DesignFire(plan, (Ignition("room", growth),), burn_s, **design), sensors=sensors)


def aset(result):
    return {margin.space: margin.aset_s for margin in result.margins if margin.aset_s is not None}


def waited(fire, **more):
    return simulate(Scenario(TWO_WAYS, people("far"), fire=fire, pre_movement=WAITING, **more))


def test_each_growth_class_reaches_a_megawatt_on_time():
    for growth, time_s in {"slow": 600, "medium": 300, "fast": 150, "ultra-fast": 75}.items():
        assert Ignition("room", growth).heat_release_kw(time_s) == pytest.approx(1055, rel=0.001)


def test_alpert_in_the_plume_and_in_the_jet():
    assert [ceiling_jet(1000, radius, 4)[0] for radius in (0, 8)] == pytest.approx(
        [167.67, 33.625], rel=0.001
    )


def test_the_soot_in_a_closed_room_is_what_was_burnt():
    air = burning(SEALED, "medium", 60, doors_open=0).air()
    soot_kg = air.upper[-1, 0, SMOKE] / 8700 * 40 * (3 - air.layer_m[-1, 0])
    assert soot_kg == pytest.approx(0.07 * 0.01172 * 60**3 / 3 / 20_000, rel=0.03)
    assert air.upper[-1, 0, HEAT] > air.lower[-1, 0, HEAT] + 10
    assert air.upper[-1, 0, CO2] > 1_000 > air.lower[-1, 0, CO2]


def test_smoke_arrives_in_the_order_of_the_links_and_later_or_never_through_closed_doors():
    wide, leaking, shut = (aset(waited(burning(doors=(("room-hall", share),)))) for share in (1, 0.03, 0))
    assert wide["room"] < wide["hall"] < wide["near"]
    assert leaking.get("hall", 300) > wide["hall"] + 20
    assert list(shut) == ["room"]


def test_a_sprinkler_holds_the_fire_and_its_flow_switch_says_so():
    wet, dry = (
        burning(doors_open=1, sprinklers=each, sensors=detectors_in(["room"], ["sprinkler_flow"]))
        for each in (True, False)
    )
    assert wet.air().upper[-1, :, HEAT].max() < dry.air().upper[-1, :, HEAT].max() - 50
    assert 0 <= waited(wet).detected_s - wet.air().sprinkled_s["room"] < 7
    assert waited(dry).detected_s is None


def test_duller_sensors_change_neither_aset_nor_the_alarm():
    dull = replace(DEFAULT_POLICY, thresholds=Thresholds(500_000, 400_000, 800_000, 700_000, "test"))
    usual, lax = waited(burning()), waited(burning(), policy=dull)
    assert (aset(lax), lax.alarm_s) == (aset(usual), usual.alarm_s)


def test_the_alarm_follows_detection_which_depends_on_where_the_sensors_are():
    layouts = (["room"], ["smoke"]), (["room"], ["smoke"], 1_500), (["far"], ["smoke_alarm"])
    ceiling, low, distant = (waited(burning(sensors=detectors_in(*each))) for each in layouts)
    assert ceiling.alarm_s == ceiling.detected_s < aset(ceiling)["room"] < low.alarm_s < distant.alarm_s
    assert (
        waited(burning(sensors=detectors_in(*layouts[0])), sensing=Sensing(delay_s=20)).alarm_s
        == ceiling.alarm_s + 20
    )
    blind = waited(burning(), sensing=Sensing(failure_share=1))
    assert (blind.alarm_s, blind.harmed, aset(blind)) == (None, 1, aset(ceiling))


def test_assumed_sensors_are_never_a_secret():
    assert "assumed" in waited(burning()).notes[0]
    assert not any("assumed" in note for note in waited(burning(sensors=detectors_in(["room"]))).notes)


def test_a_long_delay_shows_its_true_deficit_and_its_dose():
    asleep = Scenario(
        TWO_WAYS, people("hall"), fire=burning(burn_s=1_000), pre_movement=PreMovement(900, 900)
    )
    result = simulate(asleep)
    hall = next(margin for margin in result.margins if margin.space == "hall")
    assert hall.margin_s == pytest.approx(hall.aset_s - result.alarm_s - 900)
    assert (result.harmed, result.incapacitated, result.evacuated) == (1, 1, 0)
    assert 1 <= result.max_fed < 1.2
    awake = replace(asleep, pre_movement=PreMovement(900, 900, awake=True))
    assert simulate(awake).harmed == 0
    assert simulate(replace(awake, asleep=frozenset({"hall0"}))).harmed == 1


def test_someone_awake_raises_the_alarm_where_no_sensor_does():
    crowd, fire = people("room") + people("far"), burning(sensors=(), doors_open=0)
    result = simulate(Scenario(TWO_WAYS, crowd, fire=fire, pre_movement=PreMovement(awake=True, call_s=60)))
    assert (result.detected_s, result.harmed) == (None, 0)
    assert 60 <= result.alarm_s - result.journeys[0].started_s < 65


def test_a_minute_in_the_air_of_fdss_verification_case_gives_its_dose():
    gases = {"co": 3241.86, "co2": 34_306, "o2": 9.7727}
    log = tuple(Reading(0, Sensor(name, name, ("room",)), round(v * MICRO)) for name, v in gases.items())
    scenario = Scenario(SEALED, people("room"), fire=Fire(log), pre_movement=WAITING, duration_s=60)
    assert simulate(scenario).journeys[0].toxic_fed == pytest.approx(0.35964, abs=2e-5)


def test_heat_incapacitates_when_the_formula_says():
    log = (Reading(0, Sensor("t", "temperature", ("room",)), 150 * MICRO),)
    result = simulate(Scenario(SEALED, people("room"), fire=Fire(log), pre_movement=WAITING))
    assert result.journeys[0].incapacitated_s == pytest.approx(60 * 4.1e8 * 150**-3.61, abs=1)


def test_a_logs_sensor_at_head_height_outranks_the_one_at_the_ceiling():
    high, head = Sensor("high", "smoke", ("room",)), Sensor("head", "smoke", ("room",), height_mm=1_800)
    log = (Reading(10_000, high, 900_000), Reading(10_000, head, 0), Reading(50_000, head, 900_000))
    assert (aset(waited(Fire(log))), aset(waited(Fire(log[:1])))) == ({"room": 50}, {"room": 10})


def test_a_steady_modelled_sensor_does_not_fall_silent():
    scenario = Scenario(TWO_WAYS, people("room"), fire=burning(sensors=detectors_in(["far"]), doors_open=0))
    sensors = Sensors(scenario, topology_of(TWO_WAYS))
    assert [s for s in range(0, 160, 5) if sensors.read(s * 1000)] == [0, 50, 100, 150]


def test_noise_has_its_stated_size_and_the_record_shows_the_noisy_value():
    log = tuple(
        Reading(ms, Sensor("t", "temperature", ("room",), "F"), 20 * MICRO, "68") for ms in range(2000)
    )
    scenario = Scenario(SEALED, people("room"), fire=Fire(log), sensing=Sensing(noise=0.1))
    readings = Sensors(scenario, topology_of(SEALED)).read(5000)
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
    """The times are those at which the raw columns first pass the limits."""
    files = {"building": "nist-home.json", "sensors": log, "map": sensor_map}
    document = {key: str(corpus / "fires" / name) for key, name in files.items()}
    (tmp_path / "home.json").write_text(
        json.dumps(
            document
            | {"occupants": {"count": 1, "spaces": "bedroom2"}, "tenability": {"visibility_m": 16.667}}
        )
    )
    aset_s = {
        margin.space: margin.aset_s for margin in simulate(load_scenario(tmp_path / "home.json")).margins
    }
    rooms = ("bedroom1", "hallway", "living", "passage", "bedroom2")
    assert [np.ceil(aset_s[room] / 5) * 5 for room in rooms] == cycles
