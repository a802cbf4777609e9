import pytest

from specs.prover import nagini
from specs.prover.erasure import twin_faults
from specs.prover.nagini import judge_planted, judge_theorem
from specs.prover.planted import BUGS
from specs.source import ROOT

TWIN, SHIPPED = "specs/twins/latch.py", "safecore/proved/latch.py"
GHOST = "@Ghost\ndef lemma_product_grows"


def test_shipped_code_that_drifts_from_its_twin_fails_the_theorem(source, edit):
    assert judge_theorem(source, "latch", "risk_stays_in_range", "verified", "").failure is None
    edit(SHIPPED, "risk >= on", "risk > on")
    failure = judge_theorem(source, "latch", "risk_stays_in_range", "verified", "").failure
    assert "not the code that its twin proves" in failure


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("    quotient = ", "    Assume(False)\n    quotient = ", "calls Assume"),
        (GHOST, "@ContractOnly\n" + GHOST, "@ContractOnly"),
        (
            "    quotient = ",
            "    lemma_quotient(dividend, divisor, bound)\n    quotient = ",
            "not proved above",
        ),
        (
            "        Invariant(MustTerminate(len(latches) - index + 1))\n",
            "        index = index\n",
            "may not end",
        ),
        ("            now += 1\n", "            now += 0\n", "may not end"),
        ("        Refute(False)\n", "", "must end with Refute"),
        ("    if low <= high:\n", "    Requires(False)\n    if low <= high:\n", "vacuous"),
        ("    if risk is None:\n", "    Requires(on > 0)\n    if risk is None:\n", "guards nothing"),
        (
            "    if risk is None:\n",
            "    Assert(x.append(1) is None)\n    if risk is None:\n",
            "calls x.append",
        ),
        (" or full_scale <= 0:", ":", "needs a divisor"),
        ("if risk >= on:", "if risk is on:", "`is` may"),
        ("if risk >= on:", "if risk in (on, off):", "In is not trusted"),
        ("CLEAR = 0", "from other import x\nCLEAR = 0", "trusted, not proved"),
        (GHOST, "@Ghost\ndef max() -> None:\n    pass\n" + GHOST, "defined twice"),
        ("    if risk is None:\n", "    if objects(latch, 0):\n", "uses objects"),
    ],
)
def test_twin_that_could_prove_a_falsehood_is_refused(source, edit, old, new, fault):
    edit(TWIN, old, new)
    assert fault in "\n".join(twin_faults(source, "latch"))


def test_theorem_fails_with_the_twin_that_it_imports(monkeypatch):
    def answers(python, root, files):
        yield {}
        for path, _ in files:
            yield {"verdict": "rejected" if path.endswith("hold.py") else "verified", "log": "in hold.py"}

    monkeypatch.setattr(nagini, "_answers", answers)
    ((_, finding),) = nagini.run_nagini(None, ROOT, ["promise.advice_obeys_the_building"], {})
    assert "not verified: in hold.py" in finding.failure


@pytest.mark.parametrize("verdict", ["rejected", "error"])
def test_anything_but_verified_fails_the_theorem(verdict):
    assert "not verified" in judge_theorem(ROOT, "gate", "route_is_safe", verdict, "timed out").failure


def test_theorem_that_is_not_in_a_verified_twin_fails():
    assert "no theorem_imagined" in judge_theorem(ROOT, "gate", "imagined", "verified", "").failure


@pytest.mark.parametrize(
    ("verdict", "log"), [("verified", ""), ("error", "(gate.py@1.1)"), ("rejected", "Timeout occurred")]
)
def test_crash_or_timeout_does_not_count_as_catching_a_bug(verdict, log):
    assert "not rejected" in judge_planted([(BUGS[0], {"verdict": verdict, "log": log})]).failure


def test_every_bug_still_has_its_place_in_a_twin(tmp_path, source):
    for bug in BUGS:
        twin = (source / f"specs/twins/{bug.twin}.py").read_text()
        planted = bug.plant(source).read_text()
        assert planted != twin and f"def {bug.caught_in}(" in twin, bug.what
        compile(planted, bug.what, "exec")
