"""Inputs that once gave a safer result than the true one."""

import pytest

from compliance.study.composing import verdict
from compliance.study.conducting import Case, DesignStudy
from safecore import InputError
from sim import load_scenario, simulate
from sim.engine import Unrecorded

CROWD = "occupants: {count: 2, spaces: 1.10}\n"
FIRE = CROWD + "fire: {space: 1.1, growth: slow}\ndetectors: {}\n"
CLEAN_FOR_30_S = "time,sensor,space,quantity,value\n0,AIR-1,hall,smoke,0\n30,AIR-1,hall,smoke,0\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("occupants: {count: 2, asleep: true}", "need time to wake"),
        (CROWD + "fire: {space: hall, peak_kw: 2.500}", "for 2.5 MW, write 2500"),
    ],
)
def test_sleepers_with_no_delay_and_a_peak_in_megawatts_are_refused(scenario_file, text, message):
    with pytest.raises(InputError, match=message):
        load_scenario(scenario_file(text))


@pytest.mark.parametrize(
    ("text", "chance"),
    [
        ("", 0.5),
        ("doors_open: open", 1),
        ("doors_open: leaking", 0),
        ("doors_open: open\nvary: {doors_open: 0.2}", 0.2),
    ],
)
def test_sampled_doors_follow_the_stated_ones(scenario_file, text, chance):
    assert load_scenario(scenario_file(FIRE + text), sampled=True).vary.doors_open == chance


def test_nobody_gets_out_through_air_that_fds_never_computed(scenario_file):
    text = CROWD + "sensors: log.csv\npre_movement: {low_s: 100}\n"
    path = scenario_file(text + "probes: AIR-*")
    path.with_name("log.csv").write_text(CLEAN_FOR_30_S)
    result = simulate(load_scenario(path))
    assert (result.evacuated, result.harmed) == (0, 2)
    assert "ends at 30 s" in result.notes[-1]
    assert "The log ends at 30 s" in simulate(load_scenario(scenario_file(text))).notes[-1]


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("duration_s: 150", "RSET is too short"),
        ("duration_s: 60\npre_movement: {low_s: 5}", "almost no margin"),
        ("duration_s: 150\npre_movement: {low_s: 5}", None),
    ],
)
def test_a_report_is_no_pass_without_a_delay_or_with_a_fire_cut_short(scenario_file, text, doubt):

    scenario = load_scenario(scenario_file(FIRE + text))
    result = simulate(scenario)
    assert result.harmed == 0
    assert [doubt in note for note in result.notes] == ([True] if doubt else [])
    case = Case(None, None, None, scenario, result, result, 0, None)
    assert verdict(DesignStudy([case], [], None, 0)).status == ("caution" if doubt else "pass")


@pytest.mark.parametrize("delay_s", [0, 20])
def test_a_panels_reset_reaches_the_core(scenario_file, delay_s):
    late = f"pre_movement: {{low_s: 400}}\nsensing: {{delay_s: {delay_s}}}"
    path = scenario_file(CROWD + "sensors: log.csv\nmap: map.csv\n" + late)
    path.with_name("map.csv").write_text("sensor,space,quantity\nZone A,1.1,smoke_alarm\n")
    path.with_name("log.csv").write_text(
        "Date,Time,Zone,Event\n14/01/2027,14:30:00,Zone A,Fire\n14/01/2027,14:31:00,,System reset\n"
    )
    changes = []

    class Watched(Unrecorded):
        def step(self, observation):
            outcome = super().step(observation)
            changes.extend((outcome.time_ms / 1000, c.active) for c in outcome.changes if c.is_hazard)
            return outcome

    scenario = load_scenario(path)
    simulate(scenario, Watched(scenario))
    assert changes == [(delay_s, True), (60 + delay_s, False)]
