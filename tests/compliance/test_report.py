import json
import os
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from audit import About, Journal, Recorder, Signer, Store
from audit.overwriting import sealed
from buildings import make_reading, make_sensor
from compliance.document import Box, Figure, Heading, Table, to_html
from compliance.report import build_report, report_files, write_report
from compliance.report.curves import thinned, value_span
from compliance.series import Limit, Series
from compliance.viewer import build_viewer, write_viewer
from safecore import (
    DEFAULT_POLICY,
    OUTDOORS,
    InputError,
    Observation,
    Occupant,
    Position,
    Thresholds,
    untracked_positions,
)
from tests.audit.postgres import PASSWORD, postgres_server, postgres_url  # noqa: F401
from tests.compliance import pages
from tests.compliance.pages import ANNEX, CURVES, HOSTILE, SIGHTINGS, alter, opened, record

browser = pages.browser


@pytest.fixture
def db(tmp_path):
    return tmp_path / "record.db"


def answer(report, words):
    (found,) = (answer for answer in report.answers if words in answer.question)
    return found


def blocks(report, section, kind):
    (found,) = (one for one in report.document.sections if one.id == section)
    return [block for block in found.blocks if isinstance(block, kind)]


def pdf_pages(pdf):
    if not shutil.which("pdftotext"):
        (pytest.fail if os.environ.get("SAFECORE_REQUIRE_ALL") else pytest.skip)("pdftotext is not on PATH")
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True).stdout
    return [" ".join(page.split()) for page in text.decode().split("\f")]


def test_page_one_tells_the_incident_as_it_was_staged(db):
    report = build_report(record(db))
    assert report.headline == "No route led into fire or smoke that the sensors had shown."
    assert report.status == "caution"
    assert [answer(report, words).status for words in ("whole", "again", "avoid")] == ["pass"] * 3
    assert "0 routed in, 0 off route, 1 overtaken. 2 of 3" in answer(report, "stay out").detail
    assert answer(report, "way out").detail.startswith("1 person had no safe route")
    assert blocks(report, "cut-off", Table)[0].rows[0][:4] == ("Bob", "store", "20 s to the end", "hall")
    assert {row[0]: row[1] for row in blocks(report, "exits", Table)[0].rows} == {"front": "1", "back": "1"}
    assert "hall/smoke read 0.3" in to_html(report.document)


def test_route_through_a_space_without_sensors_lowers_the_coverage(db):
    report = build_report(record(db, sightings=[(0, "Ann", "office")]))
    watched = answer(report, "working sensors")
    assert (watched.status, watched.word) == ("caution", "50 %")  # The office has them; the lobby has none.
    assert blocks(report, "sensors", Table)[0].rows == [("lobby", "No sensor", "1")]


def test_step_straight_outdoors_is_not_counted_as_a_watched_route(db):
    watched = answer(build_report(record(db, sightings=[(0, "Cy", "hall")])), "working sensors")
    assert (watched.status, watched.word) == ("open", "No routes")


def test_dead_sensor_does_not_count_as_coverage(db):
    curves = CURVES | {("lobby", "smoke"): lambda t: None}
    report = build_report(record(db, curves=curves, sightings=[(0, "Ann", "office")]))
    assert answer(report, "working sensors").word == "50 %"
    assert "failed sensors" in answer(report, "working sensors").detail
    assert answer(report, "work throughout").word == "No"


def test_thermometer_alone_does_not_pass_for_full_coverage(db):
    curves = CURVES | {("lobby", "temperature"): lambda t: 20}
    watched = answer(
        build_report(record(db, curves=curves, sightings=[(0, "Ann", "office")])), "working sensors"
    )
    assert (watched.status, watched.word) == ("caution", "100 %")
    assert "1 space had no smoke sensor" in watched.detail


def test_only_the_stuck_sensor_beside_the_hazard_is_flagged(db):
    curves = CURVES | {("store", "smoke"): lambda t: 0.01, ("loft", "smoke"): lambda t: 0.01}
    report = build_report(record(db, curves=curves))
    (flat,) = (table for table in blocks(report, "sensors", Table) if "Beside" in table.columns)
    assert [row[:3] for row in flat.rows] == [("store/smoke", "store", "smoke in hall from 20 s")]
    assert to_html(report.document).count("Flat beside a hazard</text>") == 1


def test_clean_run_passes_but_unasked_rules_do_not(db):
    curves = CURVES | {("lobby", "smoke"): lambda t: 0}
    report = build_report(record(db, curves=curves, sightings=[(0, "Ann", "office"), (40, "Ann", OUTDOORS)]))
    assert report.status == "pass"
    assert [(a.status, a.word) for a in report.answers if a.status != "pass"] == [("open", "Not checked")]


def test_untracked_people_are_not_said_to_have_stayed_safe(db):
    report = build_report(record(db, sightings=untracked_positions(ANNEX)))
    assert answer(report, "stay out").status == "open"
    assert answer(report, "way out").detail.startswith("1 space had no safe route")


def test_someone_never_seen_again_is_not_said_to_have_stayed_safe(db):
    sightings = [(0, "Ann", "office"), (0, "Bob", "office"), (40, "Ann", OUTDOORS)]
    found = answer(build_report(record(db, sightings=sightings)), "stay out")
    assert (found.status, found.word) == ("open", "Not known")
    assert "only 1 of 2 were last seen outdoors" in found.detail


def test_run_without_a_hazard_claims_no_success(db):
    report = build_report(record(db, curves={("hall", "smoke"): lambda t: 0}))
    assert "did not put the guarantee to the test" in report.headline


@pytest.mark.parametrize("cycles", [0, 1])
def test_empty_run_gives_a_report_that_claims_nothing(db, cycles):
    with Recorder(db, ANNEX) as recorder:
        for _ in range(cycles):
            recorder.step(Observation(0))
    report = build_report(db)
    assert (report.status, report.headline) == ("caution", "No route was given in this run.")
    assert report.concerns == ("no route was given", "there were no sensors")
    assert report_files(report)["report.pdf"].startswith(b"%PDF")


def test_live_run_with_a_gap_and_wild_values_is_reported_with_its_doubts(db):
    journal, sensor = Journal(ANNEX, DEFAULT_POLICY, About("live")), make_sensor("hall", "smoke")
    entries = [journal.opening]
    for cycle, raw in enumerate(("0", "0.3", "1e300", "OVER", "NaN", "-9")):
        people = (Position(Occupant(f"P{cycle}"), "loft", cycle * 5000),)
        _, entry = journal.step(Observation(cycle * 5000, (make_reading(sensor, cycle * 5000, raw),), people))
        if cycle == 1:
            journal.drop(entry, "the disk was full")
        else:
            entries.append(entry)
    with closing(Store(db, Signer())) as store:
        store.append(entries)
    report = build_report(db)
    assert [answer(report, words).word for words in ("whole", "again")] == ["Not certain", "In part"]
    assert all(doubt in answer(report, "whole").detail for doubt in ("not closed", "1 gap"))
    assert report_files(report)["report.pdf"].startswith(b"%PDF")
    assert '"id":"P1"' in build_viewer(db).html


def test_unsigned_record_is_not_called_whole(db):
    assert answer(build_report(record(db, sign=False)), "whole").word == "Not certain"


def test_core_that_ignores_smoke_is_reported_as_unsafe(db, monkeypatch):
    from safecore import cycle
    from safecore.hazards import exclusion

    with monkeypatch.context() as patch:
        patch.setattr(cycle, "world_of", lambda g, c: exclusion.world_of(g, replace(c, smoke=frozenset())))
        patch.setattr(cycle, "confirm_world", lambda graph, conditions, world: world)
        record(db, sightings=[(0, "Bob", "store")])
    report = build_report(db)
    assert (report.status, answer(report, "avoid").status) == ("fail", "fail")
    assert "The guarantee did not hold" in report.headline
    assert answer(report, "whole").status == "pass"


def test_raised_threshold_reaches_page_one_with_its_reason_in_the_policy(db):
    raised = (("office", Thresholds(smoke_on=255_000, reason="Steam from the kettle")),)
    report = build_report(record(db, policy=replace(DEFAULT_POLICY, name="own", place_thresholds=raised)))
    assert answer(report, "default safety").status == "caution"
    where, _, smoke, _, mark, reason = blocks(report, "policy", Table)[0].rows[1]
    assert (where, smoke, mark.text, reason) == ("office (Büro)", "30 %/m", "Raised", "Steam from the kettle")


def test_failed_rule_fails_the_report_and_unconfirmed_limits_say_so(db):
    narrow = replace(ANNEX, links=tuple(replace(link, width_mm=400) for link in ANNEX.links))
    report = build_report(record(db, narrow), rules=["ibc"], use="office")
    assert (report.status, answer(report, "escape rules").status) == ("fail", "fail")
    (box,) = (block for block in report.document.front if isinstance(block, Box))
    assert (box.status, box.title) == ("fail", "The building fails 2 escape rules.")
    assert box.text.startswith("No route led into fire or smoke")
    assert all("(unconfirmed)" in row[-1] for row in blocks(report, "rules", Table)[0].rows if row[-1])
    assert "fire resistance" in blocks(report, "rules", Box)[0].text


def test_plan_marks_a_hazard_by_pattern_and_word_with_or_without_geometry(tmp_path):
    bare = replace(ANNEX, spaces=tuple(replace(space, footprint_mm=()) for space in ANNEX.spaces))
    for number, building in enumerate((ANNEX, bare)):
        figures = blocks(build_report(record(tmp_path / f"{number}.db", building)), "plans", Figure)
        (ground,) = (figure.svg for figure in figures if figure.caption.startswith("Floor 0"))
        assert all(mark in ground for mark in ("url(#", ">SMOKE 20 s<", ">No safe route<"))


def test_worked_change_of_exit_is_one_that_a_hazard_caused(db):
    report = build_report(record(db))
    (section,) = (one for one in report.document.sections if one.id == "decisions")
    worked = section.blocks[section.blocks.index(Heading("Sent to another exit")) + 1]
    assert "for Ann in office" in worked.text


def test_pages_replace_their_earlier_selves_and_nothing_else(db, tmp_path):
    record(db, replace(ANNEX, name="Сграда"))
    report, viewer, page = build_report(db), build_viewer(db), tmp_path / "page.html"
    for _ in range(2):
        files = write_report(report, tmp_path / "out")
        write_viewer(viewer, page)
    before = db.read_bytes()
    for path in (*files, page):
        path.unlink()
        path.symlink_to(db)
        with pytest.raises(InputError, match=f"{path.name} exists and is not an earlier result"):
            write_viewer(viewer, page) if path == page else write_report(report, path.parent)
        path.unlink()
    files[1].write_bytes(b"%PDF-1.7 /Title (Fire strategy)")
    with pytest.raises(InputError, match=r"report\.pdf exists"):
        write_report(report, tmp_path / "out")
    assert db.read_bytes() == before
    assert not files[0].exists()


@pytest.mark.slow
def test_postgresql_record_gives_the_pages_that_its_export_gives(request, safecore, tmp_path):
    url = record(request.getfixturevalue("postgres_url"))
    assert safecore("audit", "export", url, "-o", "copy.db").returncode == 0
    for name, db in (("server", url), ("file", "copy.db")):
        for command, output in (("report", name), ("view", f"{name}/view.html")):
            done = safecore(command, db, "-o", output)
            assert done.returncode == 0, done.stderr
            assert PASSWORD not in done.stdout + done.stderr
    for name in ("report.html", "report.pdf", "view.html"):
        assert (tmp_path / "server" / name).read_bytes() == (tmp_path / "file" / name).read_bytes()
    assert "0 routed in, 0 off route, 1 overtaken" in (tmp_path / "server" / "report.html").read_text("utf-8")


def series_of(times, values):
    return Series(make_sensor("hall", "smoke"), ("hall",), Limit(0.165, 0.165), times, times, values, values)


def test_spike_between_cycles_survives_in_the_curve():
    times, values = np.arange(100_000.0), np.zeros(100_000)
    values[54_321], values[70_000:80_000] = 9, np.nan
    drawn_s, drawn = thinned(series_of(times, values), (0, 99_999), [])
    assert np.isnan(drawn).sum() == 1
    assert drawn[drawn_s == 54_321].tolist() == [9]
    assert len(drawn) < 1_000


def test_sensor_that_reports_seldom_is_drawn_broken_only_where_it_failed():
    series = series_of(np.array([0.0, 500, 1_000]), np.zeros(3))
    assert thinned(series, (0, 2_000), [])[0].tolist() == [0, 500, 1_000, 2_000]
    assert np.isnan(thinned(series, (0, 2_000), [600])[0]).tolist() == [False, False, True, False, False]
    assert thinned(series, (0, 2_000), [1_100])[0].tolist() == [0, 500, 1_000]


def test_threshold_stays_clear_of_the_axis_however_high_the_readings_go():
    series = series_of(np.arange(3.0), np.array([0, 1, 900.0]))
    low, high = value_span(series, series.limit)
    assert 0.2 < (0.165 - low) / (high - low) < 0.8


def test_worst_run_still_has_all_of_page_one_on_page_one(db):
    curves = CURVES | {("lobby", "smoke"): lambda t: None, ("store", "smoke"): lambda t: 0}
    levels = Thresholds(smoke_on=200_000, reason="Dust")
    policy = replace(
        DEFAULT_POLICY, name="own", place_thresholds=(("loft", levels),), hold_ms=1_000, period_ms=10_000,
        silence_ms=200_000, risk_model="crowding",
    )  # fmt: skip
    building = replace(
        ANNEX,
        name="The annex of the faculty of mathematics and informatics, with its halls, stores and lofts",
        links=tuple(replace(link, width_mm=400) for link in ANNEX.links),
    )
    record(db, building, curves, (*SIGHTINGS, (0, "Di", "loft")), policy, sign=False, kind="simulated")
    report = build_report(db, rules=["ibc"], use="office")
    first, second, *_ = pdf_pages(report_files(report)["report.pdf"])
    assert all(words in first for words in (report.headline, "does not guarantee", "evidence pack"))
    assert second.startswith("Contents")


@pytest.mark.slow
def test_hostile_names_stay_text_in_the_page_and_the_pdf(db, tmp_path, browser):
    report = build_report(pages.record_with_hostile_names(db))
    files = report_files(report)
    names = [HOSTILE[space] for space in ("hall", "office", "lobby", "store", "back")] + [
        "<b>Ann</b>",
        "Сграда",
    ]
    text = "".join(pdf_pages(files["report.pdf"])).replace(" ", "")
    assert all(name.replace(" ", "") in text for name in (*names, "Größe & {{ 7*7 }}"))
    for figure in (*blocks(report, "plans", Figure), *blocks(report, "sensors", Figure)):
        ElementTree.fromstring(figure.svg.replace("\x07", ""))
    (path := tmp_path / "report.html").write_bytes(files["report.html"])
    with opened(browser, path) as page:
        assert all(name in page.inner_text("main") for name in names)
        assert page.locator("script, img, b").count() == 0
        page.click("#front a >> nth=2")
        assert page.inner_text(":target h2").endswith("Audit of the routes given")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.slow
def test_command_gives_the_same_bytes_in_another_process_and_leaves_the_record_alone(db, safecore, tmp_path):
    before = record(db).read_bytes()
    done = safecore(
        "report", db, "-o", "out/new", "--json", env=os.environ | {"PYTHONHASHSEED": "5", "TZ": "Asia/Tokyo"}
    )
    assert (done.returncode, json.loads(done.stdout)["status"]) == (0, "caution")
    written = {path.name: path.read_bytes() for path in (tmp_path / "out" / "new").iterdir()}
    assert written == {name: sealed(made, "report") for name, made in report_files(build_report(db)).items()}
    assert db.read_bytes() == before


@pytest.mark.slow
def test_command_exits_1_on_an_altered_record_and_2_on_bad_input(db, safecore, tmp_path):
    alter(record(db), "UPDATE sc_readings SET raw = '0'")
    assert safecore("report", db, "-o", "altered").returncode == 1
    assert "cannot be relied on" in (tmp_path / "altered" / "report.html").read_text("utf-8")
    for arguments in (("missing.db", "-o", "out"), (db, "-o", db), (db, "-o", "out", "--rules", "nfpa")):
        done = safecore("report", *arguments)
        assert (done.returncode, done.stderr[:6]) == (2, "error:")
    assert not (tmp_path / "out").exists()
