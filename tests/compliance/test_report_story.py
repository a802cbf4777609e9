"""What a regulator must be able to read in a report, and what it must not claim."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from audit import About, Journal, Recorder, Signer, Store
from audit.format.inputs import Note
from audit.questions import exit_changes
from audit.read.record import open_record
from buildings import make_reading, make_sensor
from compliance.document import Box, Facts, Figure, Table, to_html
from compliance.report import build_report, report_files
from safecore import DEFAULT_POLICY, Action, Observation, Occupant, Position
from sim import load_scenario
from sim.recording import simulate_recorded
from tests.compliance.pages import ANNEX, CURVES, alter, record
from tests.compliance.staging import building
from tests.compliance.test_report import answer, blocks, pdf_pages
from tests.conftest import ROOT

RELEASED = ROOT.parent / "shared" / "released" / "0.1.0"


@pytest.fixture
def db(tmp_path):
    return tmp_path / "record.db"


def front(report):
    (box,) = (block for block in report.document.front if isinstance(block, Box))
    return box.text


def rows(report, section):
    return [row for table in blocks(report, section, Table) for row in table.rows]


def assert_nothing_passes(report):
    page = to_html(report.document)
    assert (report.status, {answer.status for answer in report.answers}) == ("fail", {"fail", "open"})
    assert not any(
        sign in page for sign in ("✓", "mark pass", "box pass", "None led into", "came out the same")
    )
    assert page.count("It cannot be relied on") > len(report.document.sections)


@dataclass(repr=False)
class Original:
    db: Path
    content: bytes
    tables: dict  # The columns and the rows of each.


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    db = record(tmp_path_factory.mktemp("edited") / "record.db")
    with closing(sqlite3.connect(db)) as connection:
        names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'sc_%'")
        tables = {}
        for (name,) in sorted(names):
            found = connection.execute(f"SELECT * FROM {name}")
            columns, held = [column[0] for column in found.description], found.fetchall()
            tables |= {name: (columns, held)} if held else {}
    del tables["sc_version"]  # Another version is refused outright, as a later release's.
    return Original(db, db.read_bytes(), tables)


def literal(value):
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return (
        "NULL"
        if value is None
        else "'{}'".format(value.replace("'", "''"))
        if isinstance(value, str)
        else value
    )


@settings(
    max_examples=100, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
@given(st.data())
def test_after_any_edit_to_a_record_no_page_shows_a_pass(original, data):
    db, tables = original.db, original.tables
    db.write_bytes(original.content)
    table = data.draw(st.sampled_from(sorted(tables)))
    columns, held = tables[table]
    row = data.draw(st.sampled_from(held))
    where = " AND ".join(
        f'"{column}" IS {literal(value)}' for column, value in zip(columns, row, strict=True)
    )
    column = data.draw(st.sampled_from([None, *columns]))
    statement = f"DELETE FROM {table} WHERE {where}"
    if column:
        value = row[columns.index(column)]
        nearly = value + 1 if isinstance(value, int | float) else value + " " if isinstance(value, str) else 1
        new = data.draw(st.sampled_from([nearly, "flood", -7, b"\xff"]))
        statement = f'UPDATE OR REPLACE {table} SET "{column}" = {literal(new)} WHERE {where}'
    try:
        alter(db, statement)
    except sqlite3.IntegrityError:
        return  # The database itself refuses this edit.
    assert_nothing_passes(build_report(db, rules=["adb"], use="office"))


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE sc_documents SET document = replace(document, '0.9', '1.9') WHERE name = 'building'",
        "UPDATE sc_runs SET kind = 'rehearsal', sources = '['",
        "DELETE FROM sc_runs",
        "DELETE FROM sc_cycles",
    ],
)
def test_altered_record_is_reported_with_a_warning_on_every_page(db, statement):
    report = build_report(alter(record(db), statement), rules=["adb"], use="office")
    assert_nothing_passes(report)
    pages = pdf_pages(report_files(report)["report.pdf"])[:-1]
    assert len(pages) > 1 and all("altered or damaged" in page for page in pages)


def test_every_change_of_exit_is_given_with_the_reading_behind_it(db):
    report = build_report(record(db))
    with open_record(db) as opened:
        changed = [change.occupant for change in exit_changes(opened)]
    listed = rows(report, "exit-changes")
    assert {"Ann", "Bob"} <= set(changed) and all(any(who in row[1] for row in listed) for who in changed)
    (ann,) = (row for row in listed if row[1] == "Ann")
    assert ann[:4] == ("20 s", "Ann", "front", "back")
    assert "hall/smoke read 0.3 (smoke index) at 20 s, against a threshold of 0.165" in ann[4]


def test_timeline_lists_nobody_under_another_s_route(db):
    people = [(0, f"P{n}", "store" if n < 3 else "lobby") for n in range(6)]
    near = replace(ANNEX, links=tuple(replace(link, length_mm=5_000) for link in ANNEX.links))
    routes = [
        row[2]
        for row in rows(build_report(record(db, near, sightings=people)), "timeline")
        if row[0] == "0 s"
    ]
    assert routes == [
        "P0, P1 and P2: store > hall > outdoors, by exit front (standby)",
        "P3, P4 and P5: lobby > outdoors, by exit back (standby)",
    ]


def test_advice_is_not_called_late_when_nobody_needed_any(db):
    report = build_report(
        record(
            db,
            building("hall-outdoors store-outdoors"),
            curves={("store", "smoke"): lambda t: 0.3 * (t > 21)},
            sightings=[(0, "Ann", "hall")],
        )
    )
    assert "Everyone already had a route, and none had to change." in front(report)
    assert "later" not in front(report)


def test_person_cut_off_is_shown_where_they_last_were_with_their_needs(db):
    plan = building("up-landing landing-down:stair down-outdoors", up={"floor": 1}, landing={"floor": 1})
    pia = Occupant("Pia", step_free=True)
    curves = {("down", "smoke"): lambda t: 0.3 * (t >= 10), ("landing", "smoke"): lambda t: 0.3 * (t >= 100)}
    report = build_report(record(db, plan, curves, [Position(pia, "up"), Position(pia, "landing", 30_000)]))
    ((who, where, _, _, advice, notice),) = rows(report, "cut-off")
    assert (who, where) == ("Pia (needs a step-free way)", "landing")
    assert notice.startswith("First at") and advice.startswith(("Wait in up", "No route is confirmed clear"))


def test_alarms_that_never_reported_are_not_shown_to_work(db):
    alarms = tuple(make_sensor(place, "smoke_alarm") for place in ("office", "hall"))
    with Recorder(db, ANNEX) as recorder:
        recorder.step(Observation(0, positions=(Position(Occupant("Ann"), "office"),), sensors=alarms))
    report = build_report(db)
    assert answer(report, "working sensors").word == "0 %"
    assert (answer(report, "work throughout").word, report.status) == ("Not shown", "caution")
    assert ("hall/smoke_alarm", "smoke alarm", "hall") in rows(report, "sensors")


def test_alarm_of_an_isolated_detector_reaches_page_one(db):
    sensor = make_sensor("hall", "smoke")
    with Recorder(db, ANNEX) as recorder:
        isolate = Action(0, "isolate", sensor.id, "Olga", "Dust")
        recorder.step(Observation(0, (make_reading(sensor, 0, 0),), actions=(isolate,)))
        recorder.step(Observation(5_000, (make_reading(sensor, 5_000, 0.3),)))
    report = build_report(db)
    assert "Only an isolated detector" in front(report) and "went into alarm while isolated" in front(report)
    assert rows(report, "foresight")[0][-1].text == "No: isolated"


def test_parts_crossed_to_leave_a_hazard_are_listed(db):
    part = {"part_of": "long", "kind": "corridor"}
    plan = building("far-near near-lobby lobby-outdoors", far=part, near=part)
    report = build_report(record(db, plan, {("long", "smoke"): lambda t: 0.3}, [(0, "Ann", "far")]))
    assert ("0 s", "Ann", "long", "far > near") in rows(report, "routes")


def test_one_limit_is_tied_across_the_units_that_the_report_uses(db):
    sensor = make_sensor("hall", "smoke", "od/m")
    with Recorder(db, ANNEX) as recorder:
        recorder.step(Observation(0, (make_reading(sensor, 0, 2.5),)))
    report = build_report(db)
    assert ("Limit for smoke", "16.5 %/m = 0.0782 od/m") in blocks(report, "policy", Facts)[0].pairs
    assert "threshold 0.0782 od/m = 16.5 %/m" in blocks(report, "sensors", Figure)[0].svg
    assert "16.5 % of the light in a metre, which is 0.0782 od/m" in to_html(report.document)


def test_lost_exit_is_named_and_a_hazard_is_dated_by_its_own_kind(db):
    curves = CURVES | {("hall", "temperature"): lambda t: 90 if t >= 60 else 20}
    last = blocks(build_report(record(db, curves=curves)), "plans", Figure)[-1].svg
    assert "front LOST" in last and "FIRE 60 s" in last


def test_simulation_is_named_and_its_assumed_sensors_are_no_cover(db, tmp_path):
    shutil.copy(ROOT / "examples" / "ci" / "building.yaml", tmp_path)
    scenario = "name: Archive fire\nbuilding: building.yaml\noccupants: {count: 5}\nfire: {space: '103'}\n"
    (tmp_path / "fire.yaml").write_text(scenario + "duration_s: 200")
    simulate_recorded(load_scenario(tmp_path / "fire.yaml"), db)
    report = build_report(db)
    assert "Scenario “Archive fire”" in report.document.subtitle
    assert [answer(report, words).status for words in ("working sensors", "work throughout")] == ["open"] * 2
    assert "100 %" not in to_html(report.document)
    assert "Key: ✓ passed" in to_html(report.document)


@pytest.mark.skipif(not RELEASED.exists(), reason="needs the files that release 0.1.0 stored")
def test_record_of_release_0_1_0_still_reports(tmp_path):
    for name in ("record.db", "record.db.checkpoints", "record.db.pub"):
        copy = shutil.copytree if (RELEASED / name).is_dir() else shutil.copyfile
        copy(RELEASED / name, tmp_path / name)
    trust = {"key": tmp_path / "record.db.pub", "checkpoints": tmp_path / "record.db.checkpoints"}
    report = build_report(tmp_path / "record.db", **trust)
    assert [answer(report, words).status for words in ("whole", "again", "avoid")] == ["pass", "open", "pass"]
    assert report_files(report)["report.pdf"].startswith(b"%PDF")


def test_outage_and_rejected_messages_are_on_page_one_and_listed(db):
    journal, sensor = Journal(ANNEX, DEFAULT_POLICY, About("live")), make_sensor("hall", "smoke")
    entries = [journal.opening, journal.step(Observation(0, (make_reading(sensor, 0, 0),)))[1]]
    notes = [
        Note(0, "outage", "The service was down", until_ms=300_000),
        Note(300_000, "malformed", "It is not JSON", "{hall", count=3),
        Note(300_000, "duplicate", "It was used before", "{}"),
    ]
    entries.append(journal.note(notes))
    ann = Position(Occupant("Ann"), "office", 305_000)
    entries.append(journal.step(Observation(305_000, (make_reading(sensor, 302_000, 0.3),), (ann,)))[1])
    with closing(Store(db, Signer())) as store:
        store.append(entries)
    report = build_report(db)
    assert answer(report, "message").detail == "1 outage lasted 300 s and 3 messages were not used as sent."
    assert "after an outage of 300 s" in front(report) and "later" not in front(report)
    assert ("300 s", "Could not be read", "3", "It is not JSON", "{hall") in rows(report, "messages")
