import csv
import io
import json

import openpyxl
import pytest
from typer.testing import CliRunner

from audit import Recorder
from safecore import Building, InputError, Link, Space
from safecore_cli.main import app
from tests.audit.conftest import machine_zone  # noqa: F401
from tests.audit.incident import at, record_incident, seen, tamper

ANSWERS = {
    "verify": "OK:",
    "replay": "All 7 cycles",
    "replay --policy default": "office > hall > outdoors",
    "why --occupant ann --at 2025-03-01T14:00:12Z": "ruled out by smoke in hall",
    "why --decision 1": "by exit front had a higher risk",
    "timeline --occupant bob": "RESCUE    bob",
    "first-alarm": "(10 s), 3 s after the first reading",
    "routes": "None led into a known hazard",
    "exposure": "overtaken",
    "closures": "front",
    "changes": "front to no route.\n    hall (Entrance hall), on the old way, was closed by smoke",
    "cut-off": "lounge",
    "exits --at 10": "46.8",
    "sensors": "loose wire",
    "provenance": "RAISED threshold: kitchen",
    "clock": "2025-03-01T14:00:00",
    "runs": "Annex",
}
NAMES = ("=1+1", "@SUM(A1)", "1.10", "http://example.com", "[bold]x\x1b[2J", "a\nOK: forged")


@pytest.fixture
def db(tmp_path):
    record_incident(tmp_path / "record.db")
    return tmp_path / "record.db"


def audit(command, *arguments):
    return CliRunner().invoke(app, ["audit", *command.split(), *map(str, arguments)], catch_exceptions=False)


def sheet(path):
    return list(openpyxl.load_workbook(path).active.rows)


@pytest.mark.parametrize("command", ANSWERS)
def test_each_question_is_answered_in_each_format(db, tmp_path, command):
    result = audit(command, db)
    assert (result.exit_code, ANSWERS[command] in result.stdout) == (0, True)
    for suffix in ("json", "csv", "xlsx"):
        audit(command, db, "-o", tmp_path / f"answer.{suffix}")
    assert json.loads(audit(command, db, "--json").stdout) == json.loads(
        (tmp_path / "answer.json").read_text()
    )
    printed = audit(command, db, "--csv").stdout
    assert printed == (tmp_path / "answer.csv").read_text(encoding="utf-8-sig")
    rows, cells = list(csv.reader(io.StringIO(printed))), sheet(tmp_path / "answer.xlsx")
    assert (len(rows), rows[0]) == (len(cells), [cell.value for cell in cells[0]])


def test_names_stay_text_in_the_terminal_and_in_spreadsheets(tmp_path):
    building = Building("Odd", (*map(Space, NAMES), Space("hall")), (Link("exit", "hall", "outdoors"),))
    with Recorder(tmp_path / "odd.db", building) as recorder:
        recorder.step(at(0, *(seen(name, name, 0) for name in NAMES)))
    for command in ("timeline", "cut-off", "cut-off --csv"):
        shown = audit(command, tmp_path / "odd.db").stdout
        assert "[bold]x\\x1b[2J" in shown
        assert "\x1b" not in shown
    assert "\nOK:" not in audit("timeline", tmp_path / "odd.db").stdout
    assert {"'=1+1", "'@SUM(A1)"} <= {row[0] for row in csv.reader(io.StringIO(shown))}
    audit("cut-off", tmp_path / "odd.db", "-o", tmp_path / "odd.xlsx")
    cells = [row[0] for row in sheet(tmp_path / "odd.xlsx")[1:]]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    assert set(NAMES[:4]) <= {cell.value for cell in cells}


def test_altered_record_exits_1_and_is_not_exported(db, tmp_path):
    tamper(db, "UPDATE sc_decisions SET spaces_head = '[\"hall\",' WHERE occupant = 'ann' AND cycle = 2")
    results = [audit(command, db) for command in ("verify", "replay", "routes")]
    results.append(audit("export", db, "-o", tmp_path / "out.db"))
    assert [result.exit_code for result in results] == [1, 1, 1, 1]
    assert "cycle 2: what it holds (at 10 s) does not match its hash" in results[0].stdout
    assert 'recorded: route ["hall","kitchen","outdoors"]' in results[1].stdout
    assert not (tmp_path / "out.db").exists()


def test_export_prints_a_command_that_verifies_it(db, tmp_path):
    advice = audit("export", db, "-o", tmp_path / "out.db").stdout.split("runs: safecore audit ")[1]
    assert "signed up to cycle 8" in audit(advice).stdout


def test_export_names_its_files_in_json(db, tmp_path):
    said = json.loads(audit("export", db, "-o", tmp_path / "out.db", "--json").stdout)
    assert (said["ok"], len(said["runs"]), said["files"]["record"]) == (True, 1, str(tmp_path / "out.db"))
    assert said["files"]["key"] == str(tmp_path / "out.db.pub")


def test_answer_never_overwrites_the_record(db):
    before = db.read_bytes()
    with pytest.raises(InputError, match="must end in"):
        audit("timeline", db, "-o", db)
    assert db.read_bytes() == before


def test_missing_or_empty_database_exits_2(safecore, tmp_path):
    (tmp_path / "empty.db").touch()
    results = [safecore("audit", "verify", name) for name in ("missing.db", "empty.db")]
    assert [(result.returncode, result.stdout) for result in results] == [(2, "")] * 2
    assert not (tmp_path / "missing.db").exists()
