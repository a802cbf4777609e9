import json
from dataclasses import replace
from random import Random
from unittest.mock import patch

import pytest

import safecore.cycle
import specs
from buildings import building_from_document
from safecore import Conditions
from safecore.routing.search import Search
from specs.checks import bounded, branches, mutation
from specs.model import incident, planning
from specs.model.counterexample import Violation, show
from specs.model.generate import any_building
from specs.results import Mutant


def played(prop, *claims):
    for seed in range(100):
        prop(Random(seed), *claims)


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
    with patch("safecore.guidance.triggers.Triggers.affect", return_value=False), pytest.raises(Violation):
        played(incident.play, ["standing_routes"])


def test_core_that_depends_on_the_order_of_readings_is_caught():
    with patch("safecore.hazards.fusion._worst_first", lambda reading: 0), pytest.raises(Violation):
        played(incident.play, ["input_order"])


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

    blind = patch("safecore.guidance.zone.world_of", lambda graph, conditions: world_of(graph, Conditions()))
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
    for file, reasons in mutation.SURVIVORS.items():
        changes = {m.change for m in mutation.mutations((specs.source.ROOT / file).read_text())}
        assert reasons.keys() <= changes
