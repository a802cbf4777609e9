import json
import os
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import specs
from safecore import InputError
from specs.prover import environment

FAST = "structure.core_is_pure"
needs_old_python = pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python can run the prover")


@pytest.fixture
def no_prover(tmp_path):
    empty = str(tmp_path / "empty")
    return os.environ | {"PATH": empty, "PYENV_ROOT": empty, "SAFECORE_CACHE": str(tmp_path / "cache")}


@pytest.fixture(scope="module")
def proof():
    return specs.prove(only=[FAST])


def fake_python(path, script):
    path.parent.mkdir(parents=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def test_partial_run_says_what_was_left_out(safecore, tmp_path):
    ran = safecore("prove", "--only", FAST, "--json", "-o", "saved/proof.json", "--junit", "ci/p.xml")
    printed = json.loads(ran.stdout)
    assert ran.returncode == 0 and f"[1/1] {FAST}" in ran.stderr
    assert not printed["passed"] and printed["tools"]["hypothesis"]
    assert {c["check"] for c in printed["checks"] if c["result"] != "not run"} == {FAST}
    assert {c["level"] for c in printed["checks"]} == {"proved", "bounded", "tested"}
    suite = ElementTree.parse(tmp_path / "ci/p.xml").find("testsuite")
    assert int(suite.get("tests")) == len(printed["checks"]) == int(suite.get("skipped")) + 1
    assert specs.load_proof(tmp_path / "saved/proof.json").to_json() == ran.stdout.strip()


def test_mistyped_check_is_refused_rather_than_passing_empty(safecore):
    ran = safecore("prove", "--only", "R99")
    assert ran.returncode == 2 and "'R99' is not a requirement" in ran.stderr


@needs_old_python
@pytest.mark.parametrize(("options", "status"), [((), 1), (("--allow-no-prover",), 0)])
def test_missing_python_is_said_clearly(safecore, no_prover, options, status):
    ran = safecore("prove", "--only", "R2", *options, env=no_prover)
    assert ran.returncode == status
    assert "the deductive proofs were not run" in ran.stderr and "not run proved" in ran.stdout


@needs_old_python
def test_failed_install_is_a_failure_and_leaves_nothing_behind(safecore, no_prover, tmp_path):
    script = 'if [ "$2" = -c ]; then echo 12; else echo "no network"; exit 1; fi'
    fake_python(tmp_path / "empty/versions/3.12.0/bin/python3", script)
    ran = safecore("prove", "--only", "R2", "--allow-no-prover", env=no_prover)
    assert ran.returncode == 1 and "no network" in ran.stdout
    assert not list((tmp_path / "cache").iterdir())


def test_shim_that_does_not_run_is_passed_over(monkeypatch, tmp_path):
    shim = fake_python(tmp_path / "shims/python3.12", "exit 127")
    newer, older = (fake_python(tmp_path / f"versions/{v}/bin/python", f"echo {v}") for v in (14, 13))
    monkeypatch.setattr(sys, "executable", str(shim))
    monkeypatch.setenv("PATH", f"{shim.parent}:{newer.parent}")
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path))
    assert environment.find_python() == older.resolve()


def test_prover_that_dies_fails_every_theorem(monkeypatch, tmp_path):
    monkeypatch.setattr("specs.runner.prover_python", lambda: fake_python(tmp_path / "bin/python", "exit 0"))
    assert {check.result for check in specs.prove(only=["proved"]).checks if check.level == "proved"} == {
        "fail"
    }


@pytest.mark.parametrize(
    ("code", "detail"), [("import os; os._exit(0)", "status 0"), ("while 1: pass", "timed out")]
)
def test_check_that_dies_or_hangs_is_a_failure(source, monkeypatch, code, detail):
    monkeypatch.setattr("specs.runner._TIMEOUT_S", 1 if detail == "timed out" else 300)
    (source / "specs/checks/structure.py").write_text(code)
    (failed,) = (c for c in specs.prove(only=[FAST], root=source).checks if c.result == "fail")
    assert detail in failed.detail


def test_proof_with_a_check_missing_does_not_pass(proof):
    whole = replace(proof, checks=tuple(replace(check, result="pass") for check in proof.checks))
    assert whole.passed
    assert not replace(whole, checks=whole.checks[1:]).passed
    assert not replace(whole, checks=()).passed


def test_digest_follows_the_source_but_not_its_line_endings(source, edit):
    before, path = specs.source_digest(source), source / "safecore/routing/search.py"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert specs.source_digest(source) == before
    edit("safecore/routing/search.py", "import", "import ")
    assert specs.source_digest(source) != before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saved_proof_loads_as_windows_saves_it(proof, tmp_path, encoding):
    (tmp_path / "proof.json").write_text(proof.to_json(), encoding)
    assert specs.load_proof(tmp_path / "proof.json") == proof


@pytest.mark.parametrize(
    "text",
    ["", "{}", "[" * 100_000, '{"source_digest": "", "tools": {}, "checks": [], "format": 2}'],
    ids=len,
)
def test_other_file_is_not_taken_for_a_proof(tmp_path, text):
    (tmp_path / "proof.json").write_text(text)
    with pytest.raises(InputError, match="not the output of"):
        specs.load_proof(tmp_path / "proof.json")


def test_hostile_names_stay_text_in_junit():
    name = '</testcase>"&\x00\x1b\ud800'
    root = ElementTree.fromstring(specs.junit_xml("s", [specs.Case("g", name, failure=name)]).encode())
    assert root.find(".//testcase").get("name") == '</testcase>"&\\x00\\x1b\\ud800'
    assert root.get("failures") == "1"
