import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from functools import cache

import pytest
from typer.testing import CliRunner

from audit import Recorder, export
from audit.integrity.keys import fingerprint, load_public_key, public_key_path
from compliance.document import to_html
from compliance.evidence import annexes, outer
from compliance.evidence.acceptance.__main__ import run as run_check
from compliance.evidence.findings import RecordSummary
from compliance.evidence.manifest import signed, verify_pack, write_pack
from compliance.evidence.pack import build_pack, report_records
from compliance.evidence.pages import document
from compliance.evidence.trace import Trace
from safecore import DEFAULT_POLICY, InputError, Observation, untracked_positions
from safecore.sample import FIVE_ROOMS
from safecore_cli.main import app
from specs import REQUIREMENTS, ProofCheck, Requirement, prove, source_digest
from specs.source import source_files
from specs.trusted import trusted_lines
from tests.compliance.staging import staged_proof

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def outer_checks_run_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(outer, "run_checks", cache(outer.run_checks))
        yield


@pytest.fixture(scope="module")
def made():
    return build_pack(staged_proof())


@pytest.fixture
def pack(made, tmp_path):
    write_pack(made[1], tmp_path / "pack")
    return tmp_path / "pack"


def with_proof(findings, proof):
    source = source_files(packages=("safecore", "specs", "buildings", "audit", outer.ACCEPTANCE))
    trace = Trace(findings.trace.requirements, source, (*proof.checks, *outer.run_checks()))
    return replace(findings, proof=proof, trace=trace)


def test_no_requirement_has_lost_its_claim_code_or_checks(made):
    assert made[0].broken_links() == []


def test_pack_holds_the_source_that_was_checked_and_a_log_of_each_check(pack):
    assert source_digest(pack / "source") == source_digest()
    assert "log of gate.route_is_safe" in (pack / "logs" / "gate.route_is_safe.txt").read_text()
    rows = [*csv.DictReader((pack / "trace.csv").read_text().splitlines())]
    assert {row["requirement"] for row in rows} == {r.id for r in (*REQUIREMENTS, *outer.REQUIREMENTS)}
    for row in (row for row in rows if row["link"] == "code"):
        path, line = row["place"].split(":")
        assert row["item"].split(":")[1] in (pack / "source" / path).read_text().splitlines()[int(line) - 1]


def test_links_lead_from_each_claim_to_requirement_check_and_log(pack):
    page = (pack / "evidence.html").read_text("utf-8")
    anchors, targets = re.findall(r' id="([^"]+)"', page), set(re.findall(r'<a href="([^"]+)"', page))
    assert len(anchors) == len(set(anchors))
    assert [t for t in targets if not (t[1:] in anchors if t[0] == "#" else (pack / t).is_file())] == []
    assert {"#trace-R1", "#check-R1-gate.route_is_safe", "logs/gate.route_is_safe.txt"} <= targets
    assert {f"logs/{path.name}" for path in (pack / "logs").iterdir()} <= targets


def test_code_round_the_core_is_tested_for_each_pack(made):
    results = {
        c.check.id: c.reach for c in made[0].trace.checks if c.requirement[0] == "S" and c.result != "pass"
    }
    assert results == {}
    assert b"The exits published: ['front', 'back']" in made[1]["logs/carrying.alarm_changes_advice.txt"]


@pytest.mark.parametrize(
    ("check", "target", "bug"),
    [
        ("reading.faults", "buildings.logs.log_file.flagged_state", lambda *_: None),
        ("reading.one_clock", "buildings.tables.clock.RunClock.shift", lambda *_: 0),
        ("keeping.committed_first", "audit.Recorder._commit", lambda *_: None),
        ("keeping.lost_end_shows", "audit.Signer.committed", lambda *_: None),
        ("carrying.alarm_changes_advice", "audit.live.Service.tick", lambda *_: None),
    ],
)
def test_checks_round_the_core_catch_a_planted_bug(monkeypatch, check, target, bug):
    monkeypatch.setattr(target, bug)
    assert run_check(check)[0]


def test_pack_lists_the_trusted_lines_and_the_imo_tests_that_it_leaves_out(made):
    listed = made[1]["trusted.txt"].decode().splitlines()
    assert len(listed) == len(trusted_lines()) == made[0].trusted_lines > 0
    for place, _, text in (line.partition(": ") for line in listed):
        path, number = place.split(":")
        assert made[1][f"source/{path}"].decode().splitlines()[int(number) - 1] == text
    assert [name for name, _, _ in made[0].imo_tests_left_out()] == ["IMO 6", "IMO 10", "IMO 12"]


def test_pack_survives_a_checkout_that_converts_line_ends(pack, tmp_path):
    git = ["git", "-c", "core.autocrlf=true", "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Pack"], ["clone", ".", tmp_path / "clone"]):
        subprocess.run([*git, *arguments], cwd=pack, check=True, capture_output=True)
    assert (tmp_path / "clone/manifest.json").read_bytes() == (pack / "manifest.json").read_bytes()
    assert verify_pack(tmp_path / "clone").ok


def test_converted_line_ends_hide_no_other_change(pack):
    for path in pack.rglob("*"):
        if path.is_file() and path.suffix not in (".pdf", ".sig"):
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert verify_pack(pack).ok
    (pack / "trace.csv").write_bytes((pack / "trace.csv").read_bytes().replace(b"pass", b"fail", 1))
    (pack / "evidence.pdf").write_bytes((pack / "evidence.pdf").read_bytes().replace(b"\n", b"\r\n"))
    assert verify_pack(pack).findings == ("changed: evidence.pdf", "changed: trace.csv")


def test_pack_of_the_first_release_verifies(corpus, tmp_path):
    released = corpus.parent / "released" / "0.1.0"
    shutil.unpack_archive(released / "pack.tar.gz", tmp_path)
    (manifest,) = tmp_path.rglob("manifest.json")
    assert verify_pack(manifest.parent, str(released / "record.db.pub")).ok


def test_another_persons_record_is_checked_against_their_key_and_its_scenario_named(tmp_path, monkeypatch):
    def recorded(name, **sources):
        with Recorder(tmp_path / name, FIVE_ROOMS, kind="simulated", sources=sources) as recorder:
            recorder.step(Observation(0, positions=untracked_positions(FIVE_ROOMS)))
        return str(tmp_path / name)

    with monkeypatch.context() as patch:
        patch.setenv("SAFECORE_HOME", str(tmp_path / "someone else"))
        export(recorded("a.db", seed="7", **{"scenario name": "Kitchen fire"}), tmp_path / "theirs.db")
    key, theirs = tmp_path / "theirs.db.pub", str(tmp_path / "theirs.db")
    found = {s.scenario: s for s, _ in report_records([theirs, recorded("mine.db")], keys=[key])}
    assert {name: s.key for name, s in found.items()} == {
        "“Kitchen fire” (seed 7)": fingerprint(load_public_key(key)),
        "“not named”": "",
    }
    assert found["“Kitchen fire” (seed 7)"].concerns == found["“not named”"].concerns
    ((wrong, _),) = report_records([theirs], keys=[public_key_path()])
    assert wrong.status == "fail"


def test_pack_from_real_results_shows_what_was_run_and_nothing_more(tmp_path):
    (tmp_path / "proof.json").write_text((proof := prove(only=["R3"], quick=True, jobs=1)).to_json())
    arguments = ["evidence", "--proof", str(tmp_path / "proof.json"), "-o", str(tmp_path / "pack")]
    assert CliRunner().invoke(app, arguments).exit_code == 1
    assert verify_pack(tmp_path / "pack").ok
    passed = {check.check: check.bound for check in proof.checks if check.result == "pass"}
    rows = csv.DictReader((tmp_path / "pack" / "trace.csv").read_text().splitlines())
    logs = {
        row["item"]: row["log"] for row in rows if row["result"] == "pass" and row["requirement"][0] == "R"
    }
    assert logs.keys() == passed.keys() != set()
    assert all(passed[check] in (tmp_path / "pack" / log).read_text() for check, log in logs.items())
    page = (tmp_path / "pack" / "evidence.html").read_text("utf-8")
    assert "The evidence is incomplete" in page and "(theorem)" in page and "(proved)" not in page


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
    checks = (ProofCheck("tested.gone", "tested", "Hypothesis"),)
    requirement = Requirement("R1", "", ("safecore/a.py:named", "safecore/a.py:renamed"), checks)
    trace = Trace([requirement], source, staged_proof().checks)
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
