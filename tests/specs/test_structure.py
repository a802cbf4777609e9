import pytest

from specs import REQUIREMENTS
from specs.checks import structure
from specs.source import ROOT


@pytest.mark.parametrize(
    "code",
    [
        "import time",
        "from random import choice",
        "from functools import cache",
        "import networkx",
        "def f(): print(1)",
        "def f(x): return hash(x)",
        "def f(x): return x / 2",
        "def f(x): assert x",
        "def f(x, seen={}): pass",
        "def f():\n    global x",
        "SEEN = {}",
        "def __post_init__(self): object.__setattr__(self.released, 'arcs', ())",
        "class C:\n    seen: list[int] = list()",
        "def f(x): object.__setattr__(x, 'arcs', ())",
    ],
)
def test_impure_core_is_found(source, code):
    (source / "safecore/extra.py").write_text(code)
    assert structure.check_core_is_pure(source).failure.startswith("safecore/extra.py:")


@pytest.mark.parametrize(
    "code",
    [
        "x = Route(1, (), 0)",
        "x = gate.Signs(())",
        "x = map(Cut, ())",
        "from safecore.proved.gate import Route as Way",
        "x = replace(released, arcs=())",
        "x = type(released)(1, (), 0)",
    ],
)
def test_route_made_outside_the_gate_is_found(source, code):
    (source / "safecore/extra.py").write_text(code)
    assert structure.check_only_the_gate_releases(source).failure.startswith("safecore/extra.py:1")


def test_code_that_a_cycle_comes_to_rely_on_is_counted(source, edit):
    helper = "def helper():\n" + "    print()\n" * 500
    (source / "safecore/extra.py").write_text(helper)
    assert structure.check_few_lines_are_trusted(source).failure is None
    edit("safecore/release.py", "    site = briefing.site\n", "    site = helper()\n")
    edit(
        "safecore/release.py",
        "from safecore.model.errors",
        "from safecore.extra import helper\nfrom safecore.model.errors",
    )
    assert "trusted and unproved" in structure.check_few_lines_are_trusted(source).failure


def test_unproved_module_among_the_proved_is_found(source):
    (source / "safecore/proved/extra.py").write_text("x = 1")
    assert "extra.py must be both" in structure.check_twins_are_the_shipped_code(source).failure


def test_theorem_or_code_that_drops_off_the_list_is_found(source, edit):
    edit("specs/twins/gate.py", "theorem_route_is_safe", "theorem_other")
    edit("safecore/guidance/rescue.py", "def step_rescues", "def other")
    failure = structure.check_nothing_is_left_off(source).failure
    assert "no requirement cites gate.other" in failure
    assert "gate.route_is_safe is cited, but does not exist" in failure
    assert "cites step_rescues" in failure


def test_assessors_page_leaves_out_no_requirement_or_assumption():
    from specs import ASSUMPTIONS

    page = " ".join((ROOT / "docs/proofs.md").read_text().split())
    for requirement in REQUIREMENTS:
        levels = ", ".join(dict.fromkeys(check.level for check in requirement.checks))
        assert f"| {requirement.id} | {requirement.text} | {levels} |" in page
    assert [assumption for assumption in ASSUMPTIONS if assumption not in page] == []
