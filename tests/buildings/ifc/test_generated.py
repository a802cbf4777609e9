import os
from collections import Counter

import pytest

from buildings.ifc import import_model
from tests.buildings.ifc.cases import joins
from tests.buildings.ifc.floor_plans import floor_plan

SEEDS = range(int(os.environ.get("SAFECORE_FLOOR_PLANS", "40")))


@pytest.mark.parametrize("seed", SEEDS)
def test_import_gives_the_true_graph_or_a_finding_at_each_way_that_it_lacks(seed, tmp_path):
    plan = floor_plan(seed)
    result = import_model(plan.save(tmp_path / "plan.ifc"), isolate=False)
    found, true = Counter(joins(result)), Counter(plan.ways)
    assert not found - true, f"invented, with {plan.habits}"
    doubts = [set(finding.spaces) for finding in result.findings if finding.code.startswith("doubtful")]
    for way in true - found:
        assert not plan.is_complete, f"lost {way}, with {plan.habits}"
        assert set(way.split()[1:]) - {"outdoors"} in doubts, f"lost {way} in silence, with {plan.habits}"
