from collections import Counter

import pytest

from safecore import DEFAULT_POLICY, PAPER_POLICY, InputError
from sim import load_scenario, simulate
from sim.scenario.catalogue import MissingModelError, shipped
from sim.topology import topology_of
from tests.conftest import ROOT

CROWD = "occupants: {count: 4}\n"


def placed(scenario):
    return Counter(position.space for position in scenario.positions)


def test_load_factor_rounds_up_and_leaves_out_shafts_and_corridors(scenario_file):
    assert placed(load_scenario(scenario_file("occupants: {m2_per_person: 6}"))) == {"1.10": 4, "1.1": 9}


def test_groups_filter_by_id_as_typed_floor_and_use(scenario_file):
    groups = "[{count: 1, spaces: 1.10}, {count: 2, floors: 1}, {count: 4, use: office, step_free: true}]"
    scenario = load_scenario(scenario_file(f"occupants: {groups}"))
    assert placed(scenario) == {"1.10": 5, "1.1": 2}
    assert [p.occupant.id for p in scenario.positions if p.occupant.step_free] == ["P4", "P5", "P6", "P7"]


def test_options_beat_the_file_and_the_file_beats_a_study(scenario_file):
    bare, stated = scenario_file(CROWD), scenario_file(CROWD + "movement: Flow\ncoordination: none", "b.yaml")
    assert (load_scenario(bare).policy, load_scenario(bare).movement) == (DEFAULT_POLICY, "flow")
    studied = load_scenario(bare, as_paper=True)
    assert (studied.policy, studied.movement) == (PAPER_POLICY, "flow")
    assert load_scenario("1", as_paper=True).movement == "paper"
    studied = load_scenario(stated, as_paper=True)
    assert (studied.policy.name, studied.policy.coordination, studied.movement) == (
        "paper (amended)",
        "none",
        "flow",
    )
    assert load_scenario(stated, policy="paper").policy == PAPER_POLICY


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CROWD + "fire: {space: hal}", r"line 3: fire.space: 'hal' .* did you mean 'hall'"),
        (CROWD + "fire: {space: outdoors}", "outdoors"),
        (CROWD + "fire: {space: hall, growth: quick}", "growth: expected 'slow'"),
        (CROWD + "fire: {space: hall}\nduration_s: 9000", "at most 7,200 s"),
        (CROWD + "hazards:\n- {space: a}\n- {space: frnt}", r"line 5: hazards\[1\].space: .* 'front'"),
        (CROWD + "movment: flow", "did you mean 'movement'"),
        (CROWD + "map: map.csv", "needs a log"),
        (CROWD + "sensors: gone.csv", "gone.csv"),
        (CROWD + "pre_movement: {low_s: 60, high_s: 30}", "line 3: pre_movement: .*high_s"),
        (CROWD + "fire: {space: hall}\ndoors: {frnt: open}", "line 4: doors.frnt: .*'front'"),
        (CROWD + "fire: {space: hall}\ndoors: {a: closed}", "'open', 'leaking', 'shut'"),
        (CROWD + "fire: {space: hall}\ndetectors: {quantities: headcount}", "headcount is not modelled"),
        (CROWD + "fire: {space: hall, start_s: 90}\nduration_s: 60", "starts after the run's end"),
        (CROWD + "doors: {a: open}", "add 'fire'"),
        (CROWD + "guidance: {signs: hall}", "needs 'by: signs'"),
        (CROWD + "step_s: 2", "step_s"),
        ("occupants: {count: 4, floors: 7}", "line 2: occupants: no space matches"),
        ("occupants: {count: 4, m2_per_person: 2}", "either 'count' or 'm2_per_person'"),
        ("occupants: {m2_per_person: 0.0000001}", "limit of 200,000"),
        ("occupants: {cuont: 4}", "did you mean 'count'"),
        ("occupants: []", "needs 1 to"),
    ],
)
def test_a_mistake_is_named(scenario_file, text, message):
    with pytest.raises(InputError, match=message):
        load_scenario(scenario_file(text))


def test_a_design_fire_takes_the_users_map(scenario_file):
    path = scenario_file(
        CROWD + "fire: {space: 1.10}\nmap: map.csv\nduration_s: 200\npre_movement: {low_s: 5}"
    )
    path.with_name("map.csv").write_text("sensor,space,quantity\nZone 4,hall,smoke_alarm\n")
    result = simulate(scenario := load_scenario(path))
    assert ([sensor.id for sensor in scenario.fire.sensors], result.notes) == (["Zone 4"], ())
    assert result.alarm_s > 30


def test_smoke_logged_by_the_clock_counts_and_a_log_from_hours_later_is_refused(scenario_file):
    path = scenario_file(CROWD + "sensors: log.csv")
    log = "time,space,quantity,value\n{},hall,smoke,0.9\n"
    path.with_name("log.csv").write_text(log.format("10:00:00"))
    assert simulate(load_scenario(path)).harmed == 4
    path.with_name("log.csv").write_text(log.format(36_000))
    with pytest.raises(InputError, match="begins at 36,000 s"):
        load_scenario(path)


def test_a_tracking_file_is_not_mistaken_for_a_crowd(scenario_file):
    path = scenario_file("occupants: people.csv")
    (path.parent / "people.csv").write_text("id,space,time_s\nAda,1.1,0\nAda,hall,10\n")
    with pytest.raises(InputError, match="'Ada' has several positions"):
        load_scenario(path)


def test_a_missing_institute_says_where_it_is_published(monkeypatch, tmp_path):
    monkeypatch.setenv("SAFECORE_CORPUS", str(tmp_path))
    with pytest.raises(MissingModelError, match=r"ifcwiki\.org.*SAFECORE_CORPUS"):
        load_scenario("9")


@pytest.mark.slow
def test_the_thirteen_scenarios_fit_the_papers_groups(corpus, monkeypatch):
    monkeypatch.setenv("SAFECORE_CORPUS", str(corpus))
    scenarios = [load_scenario(path, as_paper=True) for path in shipped()]
    sizes = [len(scenario.positions) for scenario in scenarios]
    groups = [(min(group), max(group)) for group in (sizes[:5], sizes[5:8], sizes[8:])]
    assert groups == [(3, 8), (32, 64), (48, 120)]
    assert [len(topology_of(s.building).exits) for s in scenarios] == [3] * 5 + [8] * 3 + [1] + [6] * 4
    overtaking = simulate(scenarios[11])
    assert overtaking.overtaken_by_smoke + overtaking.overtaken_by_fire > 0


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples" / "scenarios").glob("*.yaml")), ids=lambda p: p.stem
)
def test_example_gets_everyone_out(path):
    result = simulate(load_scenario(path))
    assert (result.evacuated, result.unsafe_routes) == (result.occupants, 0)
