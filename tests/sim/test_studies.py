import csv
import socket
import sys
from dataclasses import astuple, replace

import numpy as np
import pytest

from buildings import load_policy
from safecore import PAPER_POLICY, InputError, Weights
from sim import load_scenario
from sim.recording import simulate_digested
from sim.studies import calibration, designs, plots, statistics, workers
from sim.studies.runs import LEDGER, recall
from sim.studies.study import Setup, run_calibration, run_study


@pytest.fixture
def setup(scenario_file, tmp_path):
    text = "occupants: {count: 30}\nhazards: {space: front, kind: blocked, time_s: 12}"
    return Setup(tmp_path / "study", [scenario_file(text)], workers=1)


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr(plots, "plot_metric", lambda path, *rest: path.touch())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_cliffs_delta_counts_pairs():
    first, second = [1, 2, 2, 5, 9], [2, 3, 3, 4]
    by_pairs = np.sign(np.subtract.outer(first, second)).mean()
    assert statistics.rank_test(first, second)[1] == pytest.approx(by_pairs)
    assert statistics.rank_test([4, 5, 6], [1, 2, 3]) == pytest.approx((0.1, 1))
    assert statistics.rank_test([0, 0], [0, 0]) == (1, 0)


def test_the_five_configurations_have_the_papers_switches():
    fitted = Weights(bias=7)
    switches = {
        v.label: (
            v.policy.weights == fitted,
            v.policy.adapt_values,
            v.policy.coordination != "none",
            v.advice,
        )
        for v in designs.ablation(PAPER_POLICY, fitted)
    }
    assert switches == {
        "PROPOSED": (True, True, True, "all"),
        "STATIC_WEIGHTS": (False, False, True, "all"),
        "NO_AGENTS_COORD": (True, True, False, "all"),
        "KSP_BASELINE": (False, False, False, "all"),
        "STATIC_PLAN": (False, False, False, "first"),
    }


def test_gradient_descent_recovers_planted_weights_and_leaves_unseen_ones():
    features = np.random.default_rng(0).random((500, 8)) * [0, 0, 1, 0, 1, 1, 20, 0] + np.eye(8)[7]
    planted = np.array([10, 5, 1.5, 20, 2, 0, 0.7, 3])
    fit = calibration.descend([calibration.Moves(features, features @ planted)], Weights())
    assert np.array(astuple(fit.weights)) / 1000 == pytest.approx(planted, abs=0.005)
    assert fit.losses == sorted(fit.losses, reverse=True)


def test_calibration_writes_a_policy_that_loads(setup):
    found = run_calibration(setup)
    assert load_policy(found.files[0]) == replace(PAPER_POLICY, name="calibrated", weights=found.fit.weights)
    assert found.fit.losses[-1] < found.fit.losses[0]


def test_calibration_does_not_overwrite_the_policy_that_it_starts_from(setup):
    policy = run_calibration(setup).files[0]
    before = contents(setup.folder)
    with pytest.raises(InputError, match="is the policy being calibrated"):
        run_calibration(replace(setup, policy=str(policy)))
    assert contents(setup.folder) == before
    assert run_calibration(setup).files[0] == policy


@pytest.mark.parametrize(
    ("name", "variants"),
    [("sensitivity", 41), ("candidates", 2), ("lambda", 7), ("interval", 5), ("risk", 2)],
)
def test_each_study_runs_its_variants(setup, name, variants, monkeypatch):
    monkeypatch.setattr(plots, "PLOTTED", ("gini",))
    study = run_study(name, setup, replicates=1)
    assert len({run["variant"] for run in study.runs}) == len({run["run"] for run in study.runs}) == variants
    assert {(run["movement"], run["evacuated"], run["unsafe_routes"]) for run in study.runs} == {
        ("flow", 30, 0)
    }
    assert study.files[-1].read_bytes().startswith(b"\x89PNG")


def test_replicates_differ_but_are_paired_across_variants(setup, undrawn):
    study = run_study("candidates", setup, 4, [50, 60])  # Either is more routes than the annex has.
    first, second = ([run["mean_time_s"] for run in study.runs[n : n + 4]] for n in (0, 4))
    assert first == second
    assert len(set(first)) > 1


def test_an_interrupted_study_resumes_to_the_same_bytes(setup, undrawn, tmp_path):
    def interrupt(what, done, total):
        if what == "Running" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study("ablation", setup, 4, progress=interrupt)
    with (setup.folder / f"ablation-{LEDGER}").open("a") as ledger:
        ledger.write('{"run": "r12')
    assert run_study("ablation", setup, 4).reused == 10
    run_study("ablation", replace(setup, folder=tmp_path / "whole"), 4)
    assert contents(setup.folder) == contents(tmp_path / "whole")


def test_runs_of_a_changed_building_are_neither_reused_nor_repeated(setup, undrawn):
    run = run_study("risk", setup, 2).runs[1]
    scenario, digest = recall(setup.folder, run["run"])
    assert simulate_digested(scenario)[1] == digest == run["digest"]
    annex = setup.scenarios[0].with_name("annex.yaml")
    annex.write_text(annex.read_text().replace("length_m: 8", "length_m: 80"))
    assert run_study("risk", setup, 2).reused == 0
    with pytest.raises(InputError, match="has changed"):
        recall(setup.folder, run["run"])


@pytest.mark.slow
def test_one_worker_two_workers_and_a_cluster_write_the_same_bytes(setup, undrawn, tmp_path):
    from distributed import LocalCluster

    run_study("ablation", setup, 4)
    run_study("ablation", replace(setup, folder=tmp_path / "two", workers=2), 4)
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        address = cluster.scheduler_address
        run_study("ablation", replace(setup, folder=tmp_path / "dask", workers=None, scheduler=address), 4)
        assert cluster.scheduler.n_tasks >= 3
    assert contents(setup.folder) == contents(tmp_path / "two") == contents(tmp_path / "dask")


def test_someone_elses_results_are_not_overwritten(setup):
    setup.folder.mkdir()
    (setup.folder / "risk-summary.csv").write_text("mine")
    with pytest.raises(InputError, match="not written by a study"):
        run_study("risk", setup, 1)


def test_a_name_stays_text_in_tables_and_plots(scenario_file, tmp_path, monkeypatch):
    monkeypatch.setattr(plots, "PLOTTED", ("max_time_s",))
    path = scenario_file("name: '=1+$\\oops$'\noccupants: {count: 2}\nhazards: {space: hall}")
    study = run_study("risk", Setup(tmp_path / "out", [path], workers=1), 2)
    with study.files[0].open(encoding="utf-8-sig") as file:
        assert {(row["scenario"], row["max_time_s"]) for row in csv.DictReader(file)} == {
            ("'=1+$\\oops$", "")
        }


def test_the_rest_go_on_without_the_institute(monkeypatch, tmp_path, undrawn):
    monkeypatch.setenv("SAFECORE_CORPUS", str(tmp_path))
    study = run_study("risk", Setup(tmp_path / "out", ["1", "9"], workers=1), 1)
    assert {run["scenario"] for run in study.runs} == {load_scenario("1").name}
    assert "published at" in study.skipped[0]


def test_a_scheduler_that_is_not_there_is_bad_input(setup, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in ("foo://", f"tcp://127.0.0.1:{deaf.getsockname()[1]}"):
            with pytest.raises(InputError, match="cannot reach"):
                run_study("risk", replace(setup, workers=None, scheduler=address))


def test_missing_cluster_extra_is_named_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"install safecore\[cluster\]"):
        run_study("risk", Setup(tmp_path / "out", ["1"], scheduler="tcp://127.0.0.1:1"))
    assert not (tmp_path / "out").exists()
