import json
from dataclasses import replace
from random import Random
from unittest.mock import patch

import pytest

import safecore.cycle
import specs
from buildings import building_from_document
from safecore import Conditions, Detection
from safecore.routing.search import Search
from specs.checks import bounded, branches, mutation, sabotage
from specs.model import incident, planning
from specs.model.counterexample import Violation, show
from specs.model.generate import any_building
from specs.results import Mutant


def played(prop, *claims, count=100):
    for seed in range(count):
        prop(Random(seed), *claims)


def unblock_at_once(doubts, reading, *_):
    doubts.steady_ms[reading.sensor.id] = reading.time_ms


def with_outcomes(change):
    def step(state, observation):
        state, outcome = safecore.cycle.step(state, observation)
        return state, change(outcome)

    return patch.object(incident, "step", step)


@pytest.mark.parametrize(
    ("claim", "changes"),
    [
        ("conditions", {"changes": ()}),
        ("standing_routes", {"decisions": ()}),
        ("signs", {"signs": ()}),
        ("rescue_notices", {"rescues": ()}),
        ("idle_cycles", {"next_ms": None}),
        ("no_fallback", {"faults": ("planted",)}),
    ],
)
def test_core_that_withholds_something_breaks_the_claim(claim, changes):
    with with_outcomes(lambda outcome: replace(outcome, **changes)), pytest.raises(Violation):
        played(incident.play, [claim])


def test_core_that_does_not_replan_is_caught():
    with patch("safecore.guidance.triggers.Triggers.affect", return_value=False):
        played(incident.play, ["standing_routes", "signs"], count=10)
        with pytest.raises(Violation, match="the faults"):
            played(incident.play, ["no_fallback"])
        with patch("safecore.release.Inspector.accepts", return_value=True), pytest.raises(Violation):
            played(incident.play, ["standing_routes"])


@pytest.mark.parametrize(
    ("claim", "target", "wrong"),
    [
        ("input_order", "hazards.sensing.turn_of", lambda event: event.time_ms),
        ("conditions", "hazards.doubts.Doubts._notice_ruin", lambda *_: None),
        ("conditions", "hazards.doubts.COLLAPSE_MS", -1),
        ("conditions", "hazards.health.SensorHealth.declare", lambda *_: None),
        ("conditions", "hazards.health.silence_ms", lambda sensor, policy: policy.silence_ms),
        ("conditions", "hazards.detection.Detection", lambda reading, *_: Detection(reading, 1)),
        ("early_opening", "cycle.confirm", lambda ledger, *_: ledger),
        ("steady_advice", "hazards.doubts.Doubts._notice_chatter", unblock_at_once),
        ("least_exposure", "guidance.guide.exposure_by_part", lambda *_: {}),
    ],
)
def test_each_kind_of_fault_is_caught(claim, target, wrong):
    with patch(f"safecore.{target}", wrong), pytest.raises(Violation):
        played(incident.play, [claim], count=400)


def test_sabotage_finds_a_release_that_checks_nothing():
    with patch("safecore.release.links_behind", return_value=0), pytest.raises(Violation, match="planted in"):
        sabotage.check_every_untrusted_module()


def test_advice_that_never_gets_anyone_out_is_caught():
    def stuck(state, observation):
        return safecore.cycle.step(state, observation) if state.time_ms is None else (state, None)

    with pytest.raises(Violation, match="circles"):
        for seed in range(20):
            played_so_far = incident.Incident(Random(seed), ["advice_leads_outdoors"])
            with patch.object(incident, "step", stuck):
                played_so_far.finish()


def test_search_that_misses_a_cheap_route_is_caught():
    real = Search.best
    with patch.object(Search, "best", lambda *given: real(*given)[::2]), pytest.raises(Violation):
        played(planning.k_best)


def test_crosshair_finds_a_core_that_hides_hazards_from_the_gate():
    from safecore.hazards.exclusion import world_of

    blind = patch("safecore.cycle.checked_world", lambda graph, *_: world_of(graph, Conditions()))
    with blind, pytest.raises(Violation) as caught:
        bounded.check_tiny_buildings()
    assert "fire_alarm,1" in caught.value.shown


def test_paths_that_crosshair_did_not_exhaust_are_a_failure():
    from crosshair.options import AnalysisOptionSet

    def few_paths(**limits):
        return AnalysisOptionSet(**limits | {"max_iterations": 3})

    with patch.object(bounded, "AnalysisOptionSet", few_paths):
        assert "not confirmed" in bounded.check_small_buildings().failure


@pytest.mark.slow
def test_counterexample_reproduces_through_the_command(source, edit, safecore, tmp_path):
    edit(
        "safecore/hazards/exclusion.py",
        "marks(graph.places, conditions.fire)",
        "marks(graph.places, frozenset())",
    )
    proof = specs.prove(only=["bounded.tiny_buildings"], root=source)
    (failed,) = (check for check in proof.checks if check.result == "fail")
    assert not proof.passed and not proof.is_current
    assert failed.counterexample in proof.cases()[proof.checks.index(failed)].failure
    for section in failed.counterexample.split("--- ")[1:3]:
        name, _, text = section.partition("\n")
        (tmp_path / name).write_text(text)
    ran = safecore("run", "building.json", "--sensors", "readings.csv", "--json")
    assert '"kind": "fire"' in ran.stdout.replace('":"', '": "'), ran.stderr


def test_shown_building_is_the_one_that_failed():
    for seed in range(100):
        building = any_building(Random(seed))
        text = show(building, safecore.cycle.DEFAULT_POLICY, []).split("--- ")[1].partition("\n")[2]
        assert building_from_document(json.loads(text)) == building


def test_branch_that_never_ran_is_a_failure():
    file = {
        "summary": {"num_statements": 3, "num_branches": 2},
        "missing_lines": [],
        "missing_branches": [[2, 4]],
    }
    totals = {"covered_branches": 1, "num_branches": 2, "covered_lines": 3, "num_statements": 3}
    assert branches.judge({"files": {"a.py": file}, "totals": totals}).failure == "a.py: never run: 2->4"


def test_mutant_is_killed_and_the_real_code_comes_back():
    file = "safecore/proved/two_tier.py"
    by_change = {m.change: m for m in mutation.mutations((specs.source.ROOT / file).read_text())}
    wrong, endless = (
        by_change["no_worse: `left < right` -> `left <= right`"],
        by_change["choose: `1` -> `0` in `index += 1`"],
    )
    assert not mutation.survives(file, 60, wrong)
    assert "index += 0" in endless.source and not mutation.survives(file, 0.2, endless)
    mutation.PARTS["ranking"]()


def test_unlisted_survivor_and_stale_listing_are_failures():
    failure = mutation.judge([Mutant("a.py", 3, "new", False)], {"a.py": {"old": "a reason"}}).failure
    assert failure == "a.py:3: survived: new\na.py: listed, but no survivor: old"
    assert mutation.judge([Mutant("a.py", 3, "old", False, "why")], {"a.py": {"old": "why"}}).failure is None


def test_listed_survivors_are_still_mutants_of_the_code():
    targets = mutation.targets()
    for file, reasons in mutation.SURVIVORS.items():
        assert reasons.keys() <= {mutant.change for mutant in targets[file]}
