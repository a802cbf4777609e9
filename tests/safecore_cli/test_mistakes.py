"""What investigators and developers get wrong at first."""

import shlex
import shutil
import subprocess
import sys
from datetime import datetime

import pytest
from typer.testing import CliRunner

from audit import Recorder, RecordError, export, open_record, questions, replay, verify
from audit.database import locate
from audit.integrity.keys import public_key_path
from audit.live.feed import building_named_in
from buildings.names import suggest
from safecore import InputError, Observation
from safecore_cli.main import app
from tests.audit.incident import BUILDING, SMOKE, at, read, record_incident, seen
from tests.conftest import ROOT


@pytest.fixture
def db(tmp_path):
    record_incident(tmp_path / "record.db")
    return tmp_path / "record.db"


@pytest.fixture
def example(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples" / "ci", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_readings_and_positions_given_as_iterators_are_neither_ignored_nor_lost(tmp_path):
    with Recorder(tmp_path / "r.db", BUILDING) as recorder:
        outcome = recorder.step(
            Observation(5_000, iter([read(SMOKE, 3, 30)]), iter([seen("ann", "office", 0)]))
        )
    assert outcome.decisions[0].plan.exit == "back"
    assert replay(tmp_path / "r.db").ok


def test_a_misspelt_kind_of_run_is_refused(tmp_path):
    with pytest.raises(InputError, match="log, live, simulated"):
        Recorder(tmp_path / "r.db", BUILDING, kind="Live")
    assert not (tmp_path / "r.db").exists()


def test_paths_may_be_text_and_a_run_a_number(db):
    assert export(str(db), f"{db}.copy").runs
    assert verify(f"{db}.copy", f"{db}.copy.pub", f"{db}.copy.checkpoints").runs[0].signed
    with open_record(db, 1) as record:
        assert record.run.building == "Annex"


@pytest.mark.slow
def test_a_type_checker_sees_a_misspelt_name(tmp_path):
    check = [sys.executable, "-m", "mypy", "--follow-imports=skip", f"--cache-dir={tmp_path}"]
    (tmp_path / "program.py").write_text("from audit import Recoder\n")
    files = ["audit/__init__.py", tmp_path / "program.py"]
    said = subprocess.run([*check, *files], cwd=ROOT, capture_output=True, text=True, check=False).stdout
    assert 'has no attribute "Recoder"' in said


@pytest.mark.parametrize(
    "url",
    [
        " postgresql://bob:hunter/2@127.0.0.1:1/x",
        "postgresql//bob:hunter/2@127.0.0.1:1/x",
        "jdbc:postgresql://127.0.0.1:1/x?pwd=hunter",
        "Host=127.0.0.1;Password=hunter",
        "postgresql://bob@127.0.0.1:1/x;password=hunter",
        "postgresql://bob@127.0.0.1:1/x&password=hunter",
        "postgresql://bob@127.0.0.1:1/x?password=a@hunter",
        "postgresql://127.0.0.1:1/x?password=a@hunter",
        "postgresql://bob:a@hunter?2@127.0.0.1:1/x",
    ],
)
def test_a_mistyped_url_is_refused_without_showing_its_password(url):
    with pytest.raises(RecordError) as refusal:
        locate(url)
    assert "hunter" not in str(refusal.value)


def test_a_path_with_an_at_sign_is_still_a_file():
    assert locate("C:/Users/ann@example.com/record.db").path


def test_a_key_without_its_checkpoints_names_the_cure_and_still_checks_routes(db, tmp_path, monkeypatch):
    key = public_key_path()
    monkeypatch.setenv("SAFECORE_HOME", str(tmp_path / "investigator"))
    result = verify(db, key)
    (finding,) = result.findings
    assert "its hashes match" in finding.problem
    assert "--checkpoints" in finding.problem
    assert result.runs[0].routes > 0
    assert "as far as it could be checked" in command("audit", "verify", db).stdout


def test_an_answer_says_that_it_is_about_one_run_of_several(db):
    assert not command("audit", "routes", db).stderr
    latest = record_incident(db)
    for question in ("routes", "replay", "exits", "timeline"):
        assert f"{latest}, the latest of 2 runs" in command("audit", question, db).stderr
    assert not command("audit", "routes", db, "--run", 1).stderr
    assert command("audit", "runs", db).stdout.splitlines()[-1].split()[:2] == ["2", latest]


def test_the_suggested_question_keeps_its_answer_after_another_run(example):
    (example / "log.csv").write_text("time_s,space,quantity,value\n3,101,smoke,0.5\n")
    printed = command("run", "building.yaml", "--sensors", "log.csv").stdout
    question = shlex.split(printed.split("Ask why: safecore")[1])
    answer = command(*question).stdout
    record_incident(example / "safecore.db")
    assert command(*question).stdout == answer


def test_why_names_the_exit_given_before_and_what_closed_that_way(tmp_path):
    with Recorder(tmp_path / "r.db", BUILDING) as recorder:
        recorder.step(at(0, seen("ann", "office", 0)))
        recorder.step(at(10, read(SMOKE, 7, 30)))
        recorder.step(at(20, seen("ann", "store", 19)))
    with open_record(tmp_path / "r.db") as record:
        assert questions.why(record, "ann", 5).earlier is None
        until, closed = questions.why(record, "ann").paragraphs()[4]
        with pytest.raises(InputError, match="a time goes with an occupant"):
            questions.why(record, at_s=5, decision_id=1)
    assert until == "Until 10 s they had been sent by exit front (decision 1)."
    assert "hall (Entrance hall), on the old way, was closed by smoke: SD1 read 30" in closed


def test_a_time_of_day_is_taken_only_if_the_run_passes_it_once(tmp_path):
    with Recorder(tmp_path / "r.db", BUILDING, origin=datetime.fromisoformat("2025-03-01T23:59")) as recorder:
        recorder.step(at(0))
        recorder.step(at(120))
        with open_record(tmp_path / "r.db") as record:
            assert [questions.parse_time(record, text) for text in ("23:59:30", "0:00:10")] == [30, 70]
            with pytest.raises(InputError, match="does not cover"):
                questions.parse_time(record, "12:00")
        recorder.step(at(90_000))
    with open_record(tmp_path / "r.db") as record, pytest.raises(InputError, match="more than once"):
        questions.parse_time(record, "23:59:30")


def test_an_answer_that_cannot_be_written_is_named_rather_than_its_draft(db, tmp_path):
    (tmp_path / "answer.csv").mkdir()
    with pytest.raises(InputError, match=r"/answer\.csv is a folder; name a file"):
        command("audit", "timeline", db, "-o", tmp_path / "answer.csv")


def test_folders_of_another_account_are_named_or_passed_over(db, tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # The tests may run as root, who is refused nothing.
    result = verify(db)
    assert (result.ok, result.key, len(result.unchecked)) == (True, None, 1)
    with pytest.raises(RecordError, match=r"copy\.db: its folder is read-only"):
        export(db, tmp_path / "copy.db")


@pytest.mark.parametrize("option", ["--junit", "--markdown"])
def test_the_gate_replaces_its_own_results_but_never_a_record(example, db, option):
    before = db.read_bytes()
    with pytest.raises(InputError, match="not an earlier result"):
        command("gate", "building.yaml", option, db)
    assert db.read_bytes() == before
    (example / "result").touch()
    assert [command("gate", "building.yaml", option, "result").exit_code for _ in range(2)] == [0, 0]


def test_a_baseline_is_saved_in_a_new_folder(example):
    command("gate", "building.yaml", "--save-baseline", "ci/baseline.json")
    assert command("gate", "building.yaml", "--baseline", "ci/baseline.json").exit_code == 0


def test_a_space_in_parts_is_not_mistaken_for_a_room_with_a_similar_id():
    assert suggest("2-7", ["2-17", "2-7/1", "2-7/2"]) == "; did you mean '2-7/1' or '2-7/2'?"


def test_what_could_not_be_checked_is_said_once_for_all_runs(db, tmp_path, monkeypatch):
    record_incident(db)
    monkeypatch.setenv("SAFECORE_HOME", str(tmp_path / "another account"))
    first, second = (run.run for run in verify(db).runs)
    said = command("audit", "verify", db).output
    assert said.count("cut short or rewritten") == 1
    assert f"whether run {first} or {second} was cut short" in said


def test_feed_does_not_guess_the_letters_of_a_space(tmp_path):
    log = tmp_path / "log.csv"
    log.write_bytes("time_s,space,quantity,value\n0,Hélène,smoke,0.5\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"line 2: the letters of the space .* save it as CSV UTF-8"):
        building_named_in(log)
