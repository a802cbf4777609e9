import json
import subprocess
from collections import Counter
from dataclasses import replace

import pytest
from scipy.stats import binomtest

from buildings.progress import quiet
from safecore import InputError
from sim import load_scenario
from sim.risk import sample, siting, trials
from sim.risk.study import open_bench
from sim.risk.summary import interval, summarise

UNWATCHED = """
occupants: {count: 9}
fire: {space: 1.10, growth: fast}
detectors: []
pre_movement: {low_s: 10, high_s: 20}
duration_s: 150
"""


@pytest.fixture
def scenario(scenario_file):
    return load_scenario(scenario_file(UNWATCHED), sampled=True)


def test_the_interval_is_the_exact_one():
    assert interval(7, 40) == pytest.approx(tuple(binomtest(7, 40).proportion_ci()))


def test_percentiles_and_the_f_n_curve_count_fires_that_never_clear():
    def row(seed, harmed, rset_s, margin_s):
        return {"seed": seed, "harmed": harmed, "rset_s": rset_s, "margin_s": margin_s} | rest

    rest = {"incapacitated": 0, "unsafe_routes": 0, "notes": (), "last_out_s": 90}
    risk = summarise(
        "x", [row(1, 0, 100, None), row(2, 0, 120, 40), row(3, 2, 130, -5), row(4, 9, None, -90)]
    )
    assert (risk.chance, risk.f_n, risk.worst_seeds) == (0.5, ((2, 0.5), (9, 0.25)), (4, 3))
    assert (risk.rset_s[50], risk.rset_s[95], risk.margin_s[5], risk.margin_s[95]) == (120, None, -90, None)


def test_samples_follow_their_stated_chances(scenario_file):
    vary = "vary: {growth: {slow: 0.2, fast: 0.8}, doors_open: 0.3, sensors_fail: 0.25, occupancy: [0.5, 1]}"
    text = f"occupants: {{count: 100}}\ndetectors: {{quantities: smoke}}\ndoors: {{back: shut}}\n{vary}"
    base = load_scenario(scenario_file(text), sampled=True)
    drawn = [sample(base, seed) for seed in range(400)]
    designs = [each.fire.model for each in drawn]
    assert Counter(d.ignitions[0].space for d in designs)["1.1"] / 400 == pytest.approx(50 / 74, abs=0.07)
    assert Counter(d.ignitions[0].growth for d in designs)["fast"] / 400 == pytest.approx(0.8, abs=0.06)
    assert sum(dict(d.doors)["a"] == 1 for d in designs) / 400 == pytest.approx(0.3, abs=0.07)
    assert {dict(d.doors)["back"] for d in designs} == {0}
    assert sum(len(each.sensing.failed) for each in drawn) / 1600 == pytest.approx(0.25, abs=0.04)
    assert sum(len(each.positions) for each in drawn) / 400 == pytest.approx(75, abs=3)


def test_another_layout_meets_the_same_fire_people_and_failures(scenario):
    scenario = replace(scenario, vary=replace(scenario.vary, sensors_fail=0.5))
    for seed in range(8):
        few, more = (
            sample(siting.with_detectors(scenario, each), seed) for each in (["hall"], ["1.1", "hall"])
        )
        assert (few.fire.model, few.positions) == (more.fire.model, more.positions)
        assert set(few.sensing.failed) == {name for name in more.sensing.failed if name.startswith("hall")}


def test_a_second_detector_for_the_same_fires_is_not_proposed():
    rows = [{"by_alarm": {"a": 9, "b": 8}, "by_view": {}}, {"by_alarm": {"c": 2}, "by_view": {"d": 1}}]
    assert siting.choose(rows, 4) == ["a", "c", "d"]


def test_proposed_detectors_help_on_fresh_fires_and_nothing_is_run_twice(scenario, tmp_path, monkeypatch):
    with open_bench(tmp_path, "sensors", 1, None, quiet) as bench:
        proposal = bench.propose(scenario, 2, 6)
    none, *_, most = proposal.curve.values()
    assert (none.risk.chance, [row["seed"] for row in none.rows]) == (1, [7, 8, 9, 10, 11, 12])
    assert most.change.high < 0
    monkeypatch.setattr(trials, "sample", None)
    with open_bench(tmp_path, "sensors", 1, None, quiet) as bench:
        assert bench.propose(scenario, 2, 6).curve[0].risk == none.risk


def test_a_recorded_fire_cannot_be_sampled(scenario_file):
    with pytest.raises(InputError, match="line 3: cfast_output: a recorded fire cannot be sampled"):
        load_scenario(scenario_file("occupants: {count: 1}\ncfast_output: out.csv"), sampled=True)


@pytest.mark.slow
def test_the_report_has_its_parts_and_its_worst_fire_runs_again_from_its_seed(
    safecore, scenario_file, tmp_path
):
    path = scenario_file(UNWATCHED.replace("[]", "{spaces: shaft}") + "name: <b>$x$ drill")
    done = safecore("study", "report", path, "--fires", 4, "--add", 1, "--workers", 1)
    assert (done.returncode, "People are harmed in 1 of 1" in done.stdout) == (0, True)
    page = (tmp_path / "study" / "report.html").read_text()
    assert "<b>$x$" not in page
    text = subprocess.run(
        ["pdftotext", tmp_path / "study" / "report.pdf", "-"], capture_output=True, text=True
    ).stdout
    parts = (
        "<b>$x$ drill",
        "Assumptions and their sources",
        "F-N curves",
        "detectors buy",
        "Approving authority",
    )
    assert all(part in text for part in parts)
    row = (tmp_path / "study" / "report-runs.csv").read_text().splitlines()[3].split(",")
    again = json.loads(safecore("sim", path, "--sample", row[1], "--json").stdout)
    assert [str(again[key]) for key in ("occupants", "harmed", "max_fed")] == [row[4], row[9], row[12]]
