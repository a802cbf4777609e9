import csv
import hashlib
import json
import os
import shutil
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from audit import Recorder
from audit.integrity.keys import fingerprint, load_public_key, public_key_path
from compliance.document import to_html
from compliance.evidence import annexes
from compliance.evidence.findings import RecordSummary
from compliance.evidence.manifest import signed, verify_pack, write_pack
from compliance.evidence.pack import build_pack, report_records
from compliance.evidence.pages import document
from compliance.evidence.trace import Trace
from safecore import DEFAULT_POLICY, InputError, Observation, untracked_positions
from safecore.sample import FIVE_ROOMS
from safecore_cli.main import app
from specs import REQUIREMENTS, Check, Requirement, source_digest
from specs.source import source_files
from tests.compliance.staging import staged_proof

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def made():
    return build_pack(staged_proof())


@pytest.fixture
def pack(made, tmp_path):
    write_pack(made[1], tmp_path / "pack")
    return tmp_path / "pack"


def with_proof(findings, proof):
    return replace(findings, proof=proof, trace=Trace(REQUIREMENTS, source_files(), proof))


def test_no_requirement_has_lost_its_claim_code_or_checks(made):
    assert made[0].broken_links() == []


def test_pack_holds_the_source_that_was_checked_and_a_log_of_each_check(pack):
    assert source_digest(pack / "source") == source_digest()
    assert "log of gate.route_is_safe" in (pack / "logs" / "gate.route_is_safe.txt").read_text()
    rows = [*csv.DictReader((pack / "trace.csv").read_text().splitlines())]
    assert {row["requirement"] for row in rows} == {requirement.id for requirement in REQUIREMENTS}
    for row in (row for row in rows if row["link"] == "code"):
        path, line = row["place"].split(":")
        assert row["item"].split(":")[1] in (pack / "source" / path).read_text().splitlines()[int(line) - 1]


def test_register_lists_indirect_libraries_but_not_those_for_development(made):
    needed_by = {library.name: library.needed_by for library in made[0].libraries}
    assert needed_by["pydantic-core"] == ("pydantic",)
    assert "ruff" not in needed_by


@pytest.mark.parametrize(("result", "status"), [("fail", "fail"), ("not run", "open"), ("absent", "open")])
def test_check_that_did_not_pass_is_a_gap_and_topples_its_claim(made, result, status):
    findings = with_proof(made[0], staged_proof(R4=result))
    assert (findings.status, findings.of_requirements(["R3", "R4"])) == (status, status)
    assert any("gate.no_route_means_none_exists" in text for _, _, text in findings.gaps())
    page = to_html(document(findings))
    assert "Every required check passed" not in page
    assert page.count("the claim is not ") == 1


def test_mutation_testing_that_was_not_asked_for_is_not_shown_as_passed(made):
    assert (made[0].status, made[0].of_requirement("R25")) == ("caution", "caution")
    assert b"Mutation testing was not run" in made[1]["evidence.html"]


def test_failed_simulator_test_fails_the_pack(made):
    first, *rest = made[0].validation
    assert replace(made[0], validation=[replace(first, passed=False), *rest]).status == "fail"


def test_trace_shows_gaps_in_both_directions():
    source = {
        "safecore/a.py": "from safecore.b import helper\ndef named():\n    helper()\n",
        "safecore/b.py": "def helper(): ...\ndef stray(): ...\n",
        "specs/checks/tested.py": "def check_forgotten(): ...\n",
    }
    checks = (Check("tested.gone", "tested", "Hypothesis"),)
    requirement = Requirement("R1", "", ("safecore/a.py:named", "safecore/a.py:renamed"), checks)
    trace = Trace([requirement], source, staged_proof())
    assert [(f.named_by, f.serves, f.untraced) for f in trace.files] == [
        (("R1",), ("R1",), ()),
        ((), ("R1",), ("stray",)),
    ]
    assert list(trace.breaks()) == [
        "R1 names safecore/a.py:renamed, which is not in the source.",
        "R1 names the check tested.gone, which is not in the source.",
        "specs/checks/tested.py:check_forgotten serves no requirement, so it is never run.",
    ]


def test_results_for_other_source_are_refused():
    with pytest.raises(InputError, match="the installed source is"):
        build_pack(replace(staged_proof(), source_digest="0" * 64))


def test_every_changed_missing_and_added_file_is_named(pack, tmp_path):
    assert verify_pack(pack).ok
    (pack / "proof.json").write_bytes((pack / "proof.json").read_bytes() + b" ")
    (pack / "evidence.pdf").unlink()
    (pack / "logs" / ".extra").write_text("")
    (pack / "trace.csv").rename(tmp_path / "trace.csv")
    (pack / "trace.csv").symlink_to(tmp_path / "trace.csv")
    (pack / "elsewhere").symlink_to(tmp_path)
    assert verify_pack(pack).findings == (
        "added: elsewhere",
        "missing: evidence.pdf",
        "added: logs/.extra",
        "changed: proof.json",
        "changed: trace.csv",
    )


def test_manifest_edited_to_match_does_not_verify(pack):
    manifest = json.loads((pack / "manifest.json").read_text())
    (pack / "proof.json").write_text("{}")
    manifest["sha256"]["proof.json"] = hashlib.sha256(b"{}").hexdigest()
    (pack / "manifest.json").write_text(json.dumps(manifest))
    assert "the signature does not match" in verify_pack(pack).findings[0]


@pytest.mark.parametrize("name", ["manifest.json", "manifest.sig", "signing.pub"])
def test_pack_without_its_seal_does_not_verify(pack, name):
    (pack / name).unlink()
    assert verify_pack(pack).findings == (f"missing: {name}",)


def test_pack_signed_again_with_another_key_does_not_verify(pack, tmp_path, monkeypatch):
    maker = public_key_path()
    with monkeypatch.context() as patch:
        patch.setenv("SAFECORE_HOME", str(tmp_path / "someone else"))
        assert "untrusted key" in verify_pack(pack).findings[0]
        assert verify_pack(pack, str(maker)).ok
        assert verify_pack(pack, fingerprint(load_public_key(maker))).ok
        write_pack(signed({"evidence.html": b"All is well"}, "0"), tmp_path / "forged")
    assert not verify_pack(tmp_path / "forged").ok
    assert not verify_pack(tmp_path / "forged", str(maker)).ok
    with pytest.raises(InputError, match="inside the pack"):
        verify_pack(tmp_path / "forged", str(tmp_path / "forged" / "signing.pub"))


def test_pack_never_overwrites_a_folder(pack):
    with pytest.raises(InputError, match="not an empty folder"):
        write_pack({"proof.json": b""}, pack)
    assert verify_pack(pack).ok


def test_checks_that_fail_while_the_pack_is_made_give_a_pack_and_a_finding(monkeypatch, tmp_path):
    monkeypatch.setattr("specs.prove", lambda progress: staged_proof(R1="fail"))
    assert CliRunner().invoke(app, ["evidence", "-o", str(tmp_path)]).exit_code == 1
    assert verify_pack(tmp_path).ok
    assert "A check failed" in (tmp_path / "evidence.html").read_text("utf-8")


def test_same_inputs_give_the_same_bytes_whatever_the_path_clock_or_hash_seed(safecore, tmp_path):
    with Recorder(tmp_path / "a.db", FIVE_ROOMS, DEFAULT_POLICY, kind="simulated") as recorder:
        recorder.step(Observation(0, positions=untracked_positions(FIVE_ROOMS)))
    shutil.copy(tmp_path / "a.db", tmp_path / "b.db")
    proof = staged_proof()
    (tmp_path / "a.json").write_text(proof.to_json())
    slower = tuple(replace(check, seconds=9) for check in proof.checks)
    (tmp_path / "b.json").write_text(replace(proof, checks=slower).to_json())
    for name, seed, zone in (("a", "1", "UTC"), ("b", "2", "JST-9")):
        arguments = (f"{name}.db", "--proof", f"{name}.json", "--rules", "adb", "-o", name)
        ran = safecore("evidence", *arguments, env=os.environ | {"PYTHONHASHSEED": seed, "TZ": zone})
        assert ran.returncode == 0, ran.stdout + ran.stderr
    assert (tmp_path / "a/manifest.json").read_text() == (tmp_path / "b/manifest.json").read_text()
    assert safecore("evidence", "--verify", "a").returncode == 0
    (report,) = (tmp_path / "a").glob("records/*/report.pdf")
    report.write_bytes(b"")
    ran = safecore("evidence", "--verify", "a")
    assert ran.returncode == 1 and "report.pdf" in ran.stdout


def test_earlier_runs_of_a_record_are_not_left_out(tmp_path):
    db, runs = str(tmp_path / "a.db"), []
    for time_ms in (0, 5_000):
        with Recorder(db, FIVE_ROOMS, DEFAULT_POLICY, kind="simulated") as recorder:
            recorder.step(Observation(time_ms, positions=untracked_positions(FIVE_ROOMS)))
        runs.append(recorder.run_id)
    assert [(s.run, s.other_runs) for s, _ in report_records([db])] == [(run, 0) for run in sorted(runs)]
    assert [(s.run, s.other_runs) for s, _ in report_records([db], ["1", runs[0]])] == [(runs[0], 1)]


def test_failed_rule_does_not_put_a_cross_on_safe_routes(made):
    run = RecordSummary(
        "records/a", "Hall", "log", "log-1", 0, "fail", "Routes were safe.", ("a rule fails",)
    )
    _, box, _ = annexes.records(replace(made[0], records=[run]))
    assert (box.status, box.title) == ("fail", "Needs attention: a rule fails.")
