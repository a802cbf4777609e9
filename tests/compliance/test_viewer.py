import json
import re
import shutil
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from playwright.sync_api import expect

from audit import Recorder, Schedule, open_record
from audit.live import Message, Service, Settings
from buildings import make_reading, make_sensor
from compliance.viewer import build_viewer
from compliance.viewer.walks import Stop, read_walks
from safecore import (
    DEFAULT_POLICY,
    OUTDOORS,
    Building,
    InputError,
    Link,
    Occupant,
    Position,
    Space,
    untracked_positions,
)
from tests.compliance import pages
from tests.compliance.pages import ANNEX, CURVES, HOSTILE, alter, opened, record

browser = pages.browser


@pytest.fixture
def db(tmp_path):
    return tmp_path / "record.db"


def viewed(browser, db):
    path = db.with_suffix(".html")
    path.write_text(build_viewer(db).html, "utf-8")
    return opened(browser, path)


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def scrub(page, time_s):
    page.fill("#time", str(time_s))
    settle(page)


def type_time(page, text):
    page.fill("#clock", text)
    page.press("#clock", "Enter")
    settle(page)


def pixel_of(page, x, y, floor=0):
    settle(page)
    return dict(zip("xy", page.evaluate("(point) => scene.project(point)", [x, y, floor]), strict=True))


def colours(page, x, y):
    """The red, green and blue of each pixel in a patch of the ground floor."""
    script = """({x, y}) => {
        const patch = new OffscreenCanvas(18, 18).getContext("2d");
        patch.drawImage(canvas, Math.round(9 - x), Math.round(9 - y));
        return [...patch.getImageData(0, 0, 18, 18).data];
    }"""
    values = page.evaluate(script, pixel_of(page, x, y))
    return [tuple(values[at : at + 3]) for at in range(0, len(values), 4)]


def usual(patch):
    return max(patch, key=patch.count)


def test_spaces_passed_between_two_sightings_are_marked_as_inferred(db):
    with open_record(record(db)) as run:
        stops = read_walks(run)["Ann"].stops
    assert stops == [
        Stop("loft", 0, None),
        Stop("office", 10, "steps"),
        Stop("lobby", None, "d2"),
        Stop(OUTDOORS, 40, "back"),
    ]


def test_no_door_is_invented_for_a_jump_off_the_route(db):
    with open_record(record(db, sightings=[(0, "Ann", "loft"), (10, "Ann", "store")])) as run:
        assert read_walks(run)["Ann"].stops[1:] == [Stop("store", 10, None)]


def data_of(db):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', build_viewer(db).html)[1])


def test_too_many_readings_are_thinned_least_near_events_and_keep_their_own_times(db, monkeypatch):
    monkeypatch.setattr("compliance.viewer.readings.MOST_READINGS", 1_000)
    sensor = make_sensor("hall", "temperature")
    readings = [make_reading(sensor, t * 5000, 90 if t >= 2900 else 20 + t / 1000) for t in range(3000)]
    with Recorder(db, ANNEX) as recorder:
        list(recorder.play(Schedule(DEFAULT_POLICY, readings, ())))
    (shown,) = data_of(db)["sensors"]
    gaps, values = (np.repeat(*shown[column]) for column in ("gaps", "values"))
    kept = dict(zip(np.cumsum(gaps).tolist(), values.tolist(), strict=True))
    assert shown["thinned"]
    assert len(kept) <= 1_000
    assert kept.items() <= {reading.time_ms: float(reading.raw) for reading in readings}.items()
    assert kept.keys() >= {t * 5000 for t in range(2800, 3000)}


@pytest.mark.slow
def test_a_decision_shows_each_path_and_what_ruled_out_the_old_one(db, browser):
    with viewed(browser, record(db)) as page:
        page.click("#decisions >> text=leave by back")
        expect(page.locator("#clock")).to_have_value("20\xa0s")
        why = page.inner_text(".why")
        assert "“Leave by the lobby to exit back. Do not use the corridor" in why
        assert "office → hall → front" in why
        assert "Why the exit changed: hall, on the old way, was closed by smoke" in why
        assert "ruled out, because it was closed" in why
        assert "against the closing threshold of 0.165" in why
        assert "Warning at\tCloses at" in why
        expect(page.locator(".way", has_text="✓ given")).to_contain_text("office → lobby → back")
        before = page.locator("#scene").screenshot()
        page.click(".way >> nth=0")
        expect(page.locator(".way[aria-pressed=true]")).to_have_count(1)
        assert page.locator("#scene").screenshot() != before
        page.click("#decisions button >> text=◆ 2")
        expect(page.locator(".why")).to_have_count(0)
        page.click(
            "#scene", position=page.evaluate("(([x, y]) => ({x, y}))(scene.marks.find((m) => m.moment).at)")
        )
        expect(page.locator(".why")).to_have_count(1)
        page.uncheck("#replanning")
        expect(page.locator("#ticks .decision")).to_have_count(0)


@pytest.mark.slow
def test_a_space_gives_the_logs_own_reading_at_a_typed_time(db, browser):
    sensor = make_sensor("hall", "temperature", sensor_id="T-7")
    readings = [make_reading(sensor, t * 1000, "OVER" if t == 19 else 20 + t) for t in range(21)]
    with Recorder(
        db, ANNEX, origin=datetime(2026, 3, 1, 14, 2, tzinfo=ZoneInfo("Europe/Berlin"))
    ) as recorder:
        list(recorder.play(Schedule(DEFAULT_POLICY, readings, ())))
    with viewed(browser, db) as page:
        page.select_option("#place", label="hall")
        for typed, value, read_at in (("17", "37 °C", 17), ("14:02:08", "28 °C", 8), ("3,5 s", "23 °C", 3)):
            type_time(page, typed)
            expect(page.locator("#space tr").last).to_contain_text(f"{value}at {read_at} s14:02:{read_at:02}")
        expect(page.locator("#space tr").last).to_contain_text("T-7")
        expect(page.locator("#time-of-day")).to_contain_text("2026-03-01 14:02:03")
        type_time(page, "19")
        expect(page.locator("#space tr").last).to_contain_text("OVER (off its scale)")
        for wrong in ("soon", "500"):
            type_time(page, wrong)
            assert page.evaluate("[view.time, byId('clock').validity.valid]") == [19, False]


@pytest.mark.slow
def test_those_cut_off_at_the_end_are_listed_with_what_stops_them(db, browser):
    wheelchair = Position(Occupant("Di", step_free=True), "loft")
    sightings = [*pages.SIGHTINGS, wheelchair, (0, "Ed", "store"), (60, "Ed", OUTDOORS)]
    with viewed(browser, record(db, sightings=sightings)) as page:
        tagged = [text for text in page.locator("#occupant option").all_inner_texts() if "cut off" in text]
        assert [text.split()[0] for text in tagged] == ["Bob", "Di"]
        page.click("#cut-off-button")
        page.click("text=Go to the end")
        listed = page.locator("#cut-off-tab")
        expect(listed).to_contain_text("Cut off at the end: Bob and Di.")
        expect(listed).to_contain_text("Bob: Stopped by smoke in hall.")
        expect(listed).to_contain_text("way in by front, past hall")
        expect(listed).to_contain_text("Di: They cannot use steps, and the building has no step-free way")


@pytest.mark.slow
def test_a_large_fire_keeps_its_origin_and_a_crowded_space_opens(db, browser):
    rooms = tuple(Space(f"r{n}") for n in range(60))
    links = (*ANNEX.links, *(Link(f"to-{room.id}", room.id, "hall") for room in rooms))
    building = replace(ANNEX, spaces=ANNEX.spaces + rooms, links=links)
    curves = {(room.id, "smoke"): lambda t, n=n: 0.3 * (t >= 70 - n) for n, room in enumerate(rooms)}
    curves["store", "smoke"] = lambda t: 0.3 * (t >= 5)
    crowd = [(0, f"P{n}", "lobby") for n in range(30)]
    with viewed(browser, record(db, building, curves, crowd)) as page:
        scrub(page, 100)
        page.click("#hazards-button")
        expect(page.locator("#hazards-tab li").first).to_contain_text("store since 5 s, the first")
        page.click("#hazards-tab >> text=Show more")
        expect(page.locator("#hazards-tab .tag", has_text="SMOKE")).to_have_count(61)
        page.click("#history-button")
        page.click("#history-tab button >> nth=0")
        expect(page.locator("#clock")).to_have_value("5\xa0s")
        assert "30 people" in page.evaluate("scene.topBoxes.map((box) => box.label.text)")
        page.click("#scene", position=pixel_of(page, *page.evaluate("pointAt(data.people[5], 5)")))
        expect(page.locator("#space")).to_contain_text("30 people here")


@pytest.mark.slow
def test_back_brings_the_same_occupant_with_their_own_data(db, browser):
    with viewed(browser, record(db)) as page:
        page.select_option("#occupant", "2")
        page.goto("about:blank")
        page.go_back()
        expect(page.locator("#status")).to_contain_text("In store")
        expect(page.locator("#occupant option:checked")).to_contain_text("Bob")


@pytest.mark.slow
def test_actual_route_tells_sightings_from_inference_and_draws_no_unknown_way(db, browser):
    halves = (Space("lobby/1", part_of="lobby"), Space("lobby/2", part_of="lobby"))
    links = [replace(link, target="lobby/1") if link.id == "d2" else link for link in ANNEX.links[2:]]
    links += [Link("seam", "lobby/1", "lobby/2", "opening"), Link("back", "lobby/2", OUTDOORS)]
    building = replace(ANNEX, spaces=ANNEX.spaces + halves, links=tuple(links))
    sightings = [(0, "Ann", "loft"), (10, "Ann", "lobby/2"), (15, "Ann", "store")]
    with viewed(browser, record(db, building, sightings=sightings)) as page:
        expect(page.locator("#route li")).to_have_text(
            [
                *("loftseen 0 s", "↓ stair steps", "office (Büro)inferred", "↓ door d2", "lobbyseen 10 s"),
                *("↓ way not recorded", "storeseen 15 s"),
            ]
        )
        moves = page.evaluate("movesOf(view.person).map((move) => [move.points.length > 0, move.inferred])")
        assert moves[1:] == [[True, True], [False, False]]


@pytest.mark.slow
def test_a_phone_has_room_for_the_slider_and_zooms_by_a_pinch(db, browser):
    viewed(browser, record(db))
    page = browser.new_page(viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    page.goto(db.with_suffix(".html").as_uri())
    assert page.locator("#time").bounding_box()["width"] > 300
    expect(page.locator("#play")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.tap("#scene", position=pixel_of(page, 29, 1))
    expect(page.locator("#space .close")).to_be_in_viewport(ratio=1)
    touch, y = page.context.new_cdp_session(page), page.locator("#scene").bounding_box()["y"] + 60
    for kind, spread in (("touchStart", 20), ("touchMove", 40), ("touchMove", 60)):
        points = [{"x": 180 + side * spread, "y": y, "id": side + 1} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    settle(page)
    assert page.evaluate("camera.zoom") == pytest.approx(3)
    page.close()


@pytest.mark.slow
def test_play_and_scrub_move_the_people_and_keys_open_spaces(db, browser):
    with viewed(browser, record(db)) as page:
        expect(page.locator("#status")).to_have_text("In loft. Advice on standby: leave by front.")
        page.press("#scene", "Enter")
        expect(page.locator("#space strong").first).to_have_text("loft")
        page.press("#scene", "p")
        expect(page.locator("#space strong").first).to_have_text("store")
        page.select_option("#speed", "10")
        page.click("#play")
        expect(page.locator("#status")).not_to_contain_text("In loft", timeout=60_000)
        scrub(page, 35)
        expect(page.locator("#counts")).to_have_text("Inside 2 · outdoors 1 · cut off 1")
        scrub(page, 0)
        page.click("#hazards-button")
        expect(page.locator("#hazards-tab")).to_have_text("None sensed.")


@pytest.mark.slow
def test_a_record_of_release_0_1_0_still_views(db, browser):
    released = Path(__file__).parents[3] / "shared" / "released" / "0.1.0"
    records = sorted(released.glob("*.db"))
    if not records:
        pytest.skip("the released records are not here")
    shutil.copy(records[0], db)
    with viewed(browser, db) as page:
        page.click("#decisions button >> nth=0")
        expect(page.locator(".why .way").first).to_be_visible()
        for tab in ("cut-off", "hazards", "history"):
            page.click(f"#{tab}-button")
            expect(page.locator(f"#{tab}-tab li").first).to_be_visible()


@pytest.mark.slow
def test_heat_reddens_and_smoke_whitens_and_each_has_a_pattern_and_a_word(db, browser):
    curves = CURVES | {("lobby", "temperature"): lambda t: 20 + t}
    with viewed(browser, record(db, curves=curves)) as page:
        page.select_option("#floor", label="Floor 0")
        page.check("#plan")
        hall, lobby = (7.5, 1.2), (28, 1.2)
        assert len(set(colours(page, *hall))) == 1
        assert max(usual(colours(page, *hall))) < 100
        cold = usual(colours(page, *lobby))
        scrub(page, 30)
        warm = usual(colours(page, *lobby))
        assert min(usual(colours(page, *hall))) > 150
        assert len(set(colours(page, *hall))) > 1
        scrub(page, 100)
        hot = usual(colours(page, *lobby))
        assert cold[0] < warm[0] < hot[0] > 3 * hot[2]
        assert len(set(colours(page, *lobby))) > 1
        assert {"FIRE", "SMOKE"} <= set(page.evaluate("scene.labels.map((label) => label.text)"))
        page.click("#scene", position=pixel_of(page, *lobby))
        expect(page.locator("#space")).to_contain_text("120 °C")


@pytest.mark.slow
def test_floors_isolate_and_the_camera_turns_by_mouse_and_keyboard(db, browser):
    def drawn():
        settle(page)
        return page.evaluate("scene.outlines.map((outline) => outline.place.id)")

    with viewed(browser, record(db)) as page:
        assert len(drawn()) == 5
        seen = [pixel_of(page, 0, 0)]
        page.drag_and_drop(
            "#scene", "#scene", source_position={"x": 50, "y": 50}, target_position={"x": 150, "y": 70}
        )
        seen.append(pixel_of(page, 0, 0))
        page.press("#scene", "+")
        seen.append(pixel_of(page, 0, 0))
        assert seen[0] != seen[1] != seen[2]
        page.click("#reset")
        assert pixel_of(page, 0, 0) == seen[0]
        page.select_option("#floor", label="Floor 1")
        assert drawn() == ["loft"]


@pytest.mark.slow
def test_building_without_geometry_or_tracking_gets_a_schematic(db, browser):
    bare = replace(ANNEX, spaces=tuple(replace(space, footprint_mm=()) for space in ANNEX.spaces))
    with viewed(browser, record(db, bare, sightings=untracked_positions(bare))) as page:
        expect(page.locator("#hint")).to_contain_text("Schematic")
        expect(page.locator("#route-note")).to_contain_text("Nobody was tracked")
        scrub(page, 50)
        expect(page.locator("#counts")).to_have_text("Nobody is tracked · spaces cut off 1")


@pytest.mark.slow
def test_run_with_no_cycle_still_opens(db, browser):
    Recorder(db, Building("Shed", ANNEX.spaces[:1], ())).close()
    with viewed(browser, db) as page:
        page.click("#play")
        expect(page.locator("#status")).to_have_text("This run holds no occupant.")


@pytest.mark.slow
def test_hostile_names_stay_text(db, browser):
    with viewed(browser, pages.record_with_hostile_names(db)) as page:
        page.click("#decisions button >> nth=1")
        expect(page.locator("#status")).to_contain_text(HOSTILE["office"])
        assert all(HOSTILE[space] in page.inner_text("aside") for space in ("hall", "lobby", "back"))
        assert "Größe & {{ 7*7 }} <!--" in page.inner_text("#route")
        assert page.title() == "Route audit: </title><script>alert(1)</script> Сграда"
        assert page.locator("img, b").count() == 0


def test_record_too_damaged_to_draw_is_refused_with_the_cause(db):
    with pytest.raises(InputError, match="does not match its hash"):
        build_viewer(alter(record(db), "UPDATE sc_decisions SET position = 'nowhere'"))


@pytest.mark.slow
def test_command_flags_an_altered_record_and_never_writes_over_one(db, safecore, tmp_path):
    before = record(db).read_bytes()
    assert safecore("view", db, "-o", db).returncode == 2
    assert safecore("view", db, "-o", "out/page.html").returncode == 0
    assert db.read_bytes() == before
    assert (tmp_path / "out" / "page.html").read_text("utf-8").startswith(build_viewer(db).html.rstrip())
    assert "fails verification" not in build_viewer(db).html
    assert safecore("view", alter(db, "UPDATE sc_readings SET raw = '0'"), "-o", "bad.html").returncode == 1
    assert "fails verification" in (tmp_path / "bad.html").read_text("utf-8")


@pytest.mark.slow
def test_a_fire_carried_over_from_the_run_before_is_shown_as_fire(browser, db):
    for new_run in (False, True):
        service = Service(
            Settings(ANNEX, db, spool=db.parent / "spool", new_run=new_run), lambda events: None
        )
        if not new_run:
            service.receive(
                [Message(b'{"space": "hall", "quantity": "temperature", "value": 300}')], wait=True
            )
        service.close("it was told to stop")
    with viewed(browser, db) as page:
        assert "which took over from live-" in page.inner_text("header")
        page.click("#hazards-button")
        settle(page)
        hazards = page.inner_text("#hazards-tab")
        assert "FIREhall since before this run" in hazards
        assert "By safecore: it had the hazard 'fire'" in hazards
