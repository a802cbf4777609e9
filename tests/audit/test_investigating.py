"""What an investigator asks: in local time, across restarts, beside a panel's log, and "what if?"."""

import json
import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from typer.testing import CliRunner

from audit import (
    About,
    Journal,
    Note,
    Recorder,
    Store,
    Supposition,
    list_runs,
    open_incident,
    open_record,
    questions,
    replay,
    verify,
    what_if,
)
from audit.questions.turning import TurningExplainer
from audit.read.rows import ThreatRow
from audit.read.times import RunClock
from buildings import SensorLog, make_sensor
from safecore import (
    DEFAULT_POLICY,
    Action,
    Building,
    InputError,
    Link,
    Occupant,
    Position,
    Space,
    compile_site,
)
from safecore_cli.main import app
from tests.audit.incident import BUILDING, ORIGIN, SMOKE, at, read, record_incident, seen, tamper

BERLIN = ZoneInfo("Europe/Berlin")
ALARM = make_sensor("hall", "smoke_alarm", sensor_id="L1.1")
CALL_POINT = make_sensor("kitchen", "call_point", sensor_id="L1.2")
ANN, BOB = seen("ann", "office", 0), seen("bob", "lounge", 0)


def act(time_s, kind, target=""):
    return Action(time_s * 1000, kind, target, "Warden", "test")


def record_run(db, *cycles, building=BUILDING, kind="log", origin=None, follows=None):
    """A cycle is an observation, or one with its notes."""
    journal = Journal(building, DEFAULT_POLICY, About(kind, origin, {"follows": follows} if follows else {}))
    steps = [journal.step(*cycle) if isinstance(cycle, tuple) else journal.step(cycle) for cycle in cycles]
    with Store(db) as store:
        store.append([journal.opening, *(entry for _, entry in steps), journal.finish()])
    return journal.run_id


def ask(command, db, *more):
    result = CliRunner().invoke(
        app, ["audit", *command.split(), *map(str, (db, *more))], catch_exceptions=False
    )
    return json.loads(result.stdout) if "--json" in command else result.stdout


def test_detection_is_the_first_alarm_though_it_closes_nothing(file):
    record_run(file, at(0, ANN, read(SMOKE, 0, 0)), at(10, read(SMOKE, 8, 5)), at(40, read(SMOKE, 40, 20)))
    with open_record(file) as record:
        alarm = questions.first_alarm(record)
    assert (alarm.sensed_s, alarm.detection.threshold, alarm.hazard.time_s) == (8, 4, 40)
    assert (alarm.first_instruction_s, alarm.delay_s) == (10, 2)
    assert "first detection was in hall (Entrance hall): SD1 read 5 %/m at 8 s" in ask("first-alarm", file)


def test_isolated_detectors_alarm_is_told_by_first_alarm_why_and_the_timeline(file):
    record_run(file, at(0, ANN, read(ALARM, 0, 0), act(0, "isolate", "L1.1")), at(10, read(ALARM, 9, 1)))
    for command in ("first-alarm", "why --occupant ann", "timeline"):
        assert "An isolated detector in hall (Entrance hall) went into alarm" in ask(command, file)
    assert "isolated" not in ask("why --occupant ann --at 5", file)
    assert ask("first-alarm --json", file)["first_instruction_s"] is None


def test_advice_is_not_called_late_when_everyone_already_had_a_route(file):
    store = make_sensor("store", "smoke", "%/m")
    cycles = at(0, BOB, act(0, "start")), at(10, read(store, 10, 30)), at(45, seen("bob", "office", 45))
    record_run(file, *cycles)
    said = ask("first-alarm", file)
    assert "Everyone already had a route, and none had to change." in said
    assert "later" not in said
    assert "first change of anyone's advice was at 45 s" in said


def test_alarm_at_the_end_of_an_outage_is_not_said_to_be_answered_at_once(file):
    outage = Note(5_000, "outage", "the service was down", until_ms=60_000)
    record_run(file, at(5, ANN), (at(60, read(ALARM, 60, 1)), [outage]))
    said = ask("first-alarm", file)
    assert ("an outage of 55 s" in said, "up to 55 s later" in said) == (True, True)
    assert ask("first-alarm --json", file)["delay_s"] is None
    assert "down or deaf then" in ask("why --occupant ann --at 30", file)


def test_alarm_after_a_stand_down_is_another_alarm(file):
    pressed = at(0, ANN, read(CALL_POINT, 0, 1))
    over = at(50, read(CALL_POINT, 45, 0), act(46, "reset"), act(47, "stand_down"))
    record_run(file, pressed, over, at(90, read(ALARM, 90, 1)))
    with open_record(file) as record:
        assert [alarm.detection.sensor for alarm in questions.alarms(record)] == ["L1.2", "L1.1"]


def test_cut_off_gives_the_last_place_and_the_need_for_a_step_free_way(file):
    building = replace(BUILDING, links=tuple(link for link in BUILDING.links if link.id != "back"))
    fire, eve = make_sensor("hall", "fire_alarm"), Occupant("eve", step_free=True)
    later = at(20, Position(eve, "store", 20_000), read(make_sensor("office", "fire_alarm"), 20, 1))
    record_run(file, at(0, Position(eve, "office"), read(fire, 0, 1)), at(5), later, building=building)
    (spell,) = ask("cut-off --json", file)
    assert [spell[key] for key in ("time_s", "position", "refuge", "step_free")] == [
        0,
        "store",
        "store",
        True,
    ]
    assert (spell["shelter"], spell["rescue_notice_s"]) == (True, 5)


@pytest.mark.parametrize(
    ("place", "value", "cause", "evidence"),
    [
        ("hall", 30, "hazard", "closed by smoke: SD1 read 30 %/m at 10 s, against a threshold of 16.5 %/m"),
        ("hall", 13, "warning", "in warning: SD1 read 13 %/m at 10 s, against a threshold of 11.8 %/m"),
        ("lounge", 30, "threat", "hall (Entrance hall), on the old way, was threatened"),
    ],
)
def test_change_of_exit_names_its_sensor(file, place, value, cause, evidence):
    sensor = replace(SMOKE, places=(place,))
    record_run(file, at(0, ANN, read(sensor, 0, 0)), at(10, read(sensor, 10, value)))
    with open_record(file) as record:
        (change,) = questions.exit_changes(record)
        answer = questions.why(record, "ann")
    assert (change.old_exit, change.new_exit, change.cause) == ("front", "back", cause)
    assert (evidence in change.text, "SD1" in change.text) == (True, True)
    assert answer.earlier.change == change
    assert all(
        any(row.space in line and "threatened" in line for line in answer.sentences())
        for row in answer.threats
    )


LODGE = Building(
    "Lodge",
    tuple(Space(name, area_cm2=200_000) for name in ("office", "west", "east", "nook", "store")),
    (
        Link("d1", "office", "west", length_mm=10_000),
        Link("d2", "office", "east", length_mm=20_000),
        Link("arch", "nook", "west", kind="opening", length_mm=1_000),
        Link("hatch", "store", "nook", kind="opening", length_mm=1_000),
        Link("wx", "west", "outdoors", length_mm=5_000),
        Link("ex", "east", "outdoors", length_mm=10_000),
    ),
)
STORE, WEST = (make_sensor(place, "smoke", "%/m", place.upper()) for place in ("store", "west"))


def changes_in_lodge(file, values):
    later = [
        at(10 * n, read(STORE, 10 * n, value), read(WEST, 10 * n, 0)) for n, value in enumerate(values, 1)
    ]
    record_run(file, at(0, ANN, read(STORE, 0, 0), read(WEST, 0, 0)), *later, building=LODGE)
    with open_record(file) as record:
        return list(questions.exit_changes(record))


def test_smoke_expected_from_afar_is_traced_to_its_hazard(file):
    (change,) = changes_in_lodge(file, [30])
    assert (change.new_exit, change.cause, change.threat.space) == ("ex", "threat", "west")
    assert (change.condition.sensor, change.condition.value) == ("STORE", 30)
    assert change.text.endswith(
        "store, where it came from through nook, was closed by smoke: STORE read 30 %/m at 10 s, "
        "against a threshold of 16.5 %/m."
    )


def test_smoke_expected_from_afar_is_traced_to_a_first_trace_and_its_threshold(file):
    change = changes_in_lodge(file, [2])[0]
    assert (change.new_exit, change.cause, change.threat.space) == ("ex", "threat", "west")
    assert "store, where it came from through nook, was threatened" in change.text
    assert change.text.endswith("STORE read a first trace, 2 %/m, at 10 s. Its threshold was 16.5 %/m.")


def test_return_to_an_exit_is_put_down_to_its_threat_easing_and_not_to_an_older_one():
    def threat(time_s, space, lost_s):
        return ThreatRow(0, time_s, None, space, True, lost_s, "open_to", *[None] * 10)

    def decision(time_s, *route):
        links = {"west": ("d1", "wx"), "east": ("d2", "ex")}[route[1]]
        way = {"route": route, "links": links, "exit": links[-1], "position": "office", "in_the_way": ()}
        return SimpleNamespace(id=time_s, time_s=time_s, occupant="ann", reason="threat", **way)

    record = SimpleNamespace(
        site=compile_site(LODGE), clock=RunClock(), label=str, conditions=list, sensors=()
    )
    explainer = TurningExplainer(record)
    explainer._threats._places = {"west", "east"}
    explainer._threats._rows = {
        "west": [threat(30, "west", 49), threat(75, "west", 106)],
        "east": [threat(30, "east", 105), threat(75, "east", 162)],
    }
    was, now = decision(30, "office", "east", "outdoors"), decision(75, "office", "west", "outdoors")
    text = explainer.explain(was, now).text
    assert text.startswith("west, on the new way, was threatened, and expected to be lost at 49 s")
    assert text.endswith("At 75 s that threat was put off to 106 s.")


def test_why_names_the_parts_crossed_and_the_part_that_read(file):
    parts = tuple(Space(f"c{n}", "corridor", part_of="corridor") for n in (1, 2, 3))
    links = (Link("a", "c1", "c2"), Link("b", "c2", "c3"), Link("out", "c3", "outdoors"))
    reading = read(make_sensor("c2", "temperature", "C", "T"), 0, 90)
    record_run(file, at(0, reading, seen("ann", "c1", 0)), building=Building("Parts", parts, links))
    said = ask("why --occupant ann", file)
    assert ("crossed c1, c2 and c3" in said, "T, in c2, read 90 °C" in said) == (True, True)


def test_why_says_when_someone_was_not_told_to_wait(file):
    record_run(file, at(0, BOB, read(ALARM, 0, 1)))
    assert "It did not tell them to wait." in ask("why --occupant bob", file)


@pytest.mark.parametrize(
    "change",
    ["DELETE FROM sc_runs", "UPDATE sc_runs SET seq = 1", "UPDATE sc_runs SET run = 'other'"]
    + [
        f"UPDATE sc_runs SET {edit}"
        for edit in ("sources = '{'", "sources = '[1]'", "origin = 'x'", "kind = 'x'")
    ]
    + [
        f"UPDATE sc_runs SET {edit}"
        for edit in ("started = x'00'", "format = 7", "method = 'x'", "zone = '/'")
    ]
    + [
        "UPDATE sc_runs SET software = '', method = 9",
        "UPDATE sc_runs SET origin = '9999-12-31T23:59:59-12:00'",
    ],
)
def test_edited_or_deleted_run_row_is_a_finding_and_never_a_traceback(file, change):
    run = record_incident(file)
    tamper(file, change)
    assert any((finding.run, finding.cycle) == (run, 0) for finding in verify(file).findings)
    assert [found.run for found in list_runs(file)] == [run]
    for command in ("runs", "timeline", "first-alarm", "provenance", "clock", "why --occupant ann", "replay"):
        assert ask(command, file)
    assert not replay(file).ok


def test_live_run_is_told_in_the_sites_zone_wherever_it_is_read(file, machine_zone):
    machine_zone("Europe/Berlin")
    record_run(file, at(0, ANN), at(10, read(ALARM, 10, 1)), at(20), kind="live", origin=ORIGIN)
    machine_zone("Asia/Tokyo")
    assert "At 15:00:10, decision 2 was issued" in ask("why --occupant ann --at 15:00:12", file)
    assert "At 09:00:10, decision 2" in ask(
        "why --occupant ann --at 9:00:12 --timezone America/New_York", file
    )
    assert ask("timeline --json", file)[-1]["time_local"] == "2025-03-01T15:00:10+01:00"
    assert "2025-03-01T15:00:10+01:00" in ask("closures --csv", file)


def test_run_recorded_in_utc_is_told_in_the_readers_zone(file, machine_zone):
    record_run(file, at(0, ANN), kind="live", origin=ORIGIN)
    machine_zone("Asia/Tokyo")
    assert "23:00:00" in ask("timeline", file)


def test_hour_that_the_clocks_repeat_or_skip_is_never_guessed():
    autumn = RunClock(datetime(2025, 10, 26, 0, 0, tzinfo=UTC), BERLIN, 0, 10_000, counts_seconds=False)
    assert [autumn.text(time_s) for time_s in (1_800, 5_400, 9_000)] == [
        "02:30:00 CEST",
        "02:30:00 CET",
        "03:30:00",
    ]
    assert [autumn.parse(text) for text in ("03:30", "2025-10-26T02:30+01:00")] == [9_000, 5_400]
    for text, problem in (
        ("02:30", "more than once"),
        ("2025-03-30 02:30", "went forward"),
        ("9:00", "not cover"),
    ):
        with pytest.raises(InputError, match=problem):
            autumn.parse(text)
    assert replace(autumn, last_s=100_000).text(9_000) == "2025-10-26 03:30:00"


@pytest.mark.parametrize("own_origin", [False, True])
def test_incident_is_one_across_a_restart(file, own_origin):
    fire = make_sensor("hall", "fire_alarm", sensor_id="F")
    first = record_run(file, at(0, BOB), at(10, read(fire, 10, 1)), at(15), kind="live", origin=ORIGIN)
    zero_s = 60 * own_origin
    again = at(60 - zero_s, seen("bob", "lounge", 60 - zero_s), read(fire, 60 - zero_s, 1))
    origin = ORIGIN + timedelta(seconds=zero_s)
    second = record_run(file, again, at(80 - zero_s), kind="live", origin=origin, follows=first)
    alarm = ask("first-alarm --json", file)
    assert (alarm["sensed_local"], alarm["later"]) == ("2025-03-01T14:00:10+00:00", [])
    for command, end in (("cut-off", "until_s"), ("closures", "reopened_s")):
        (spell,) = ask(f"{command} --json", file)
        assert (spell["time_local"], spell[end]) == ("2025-03-01T14:00:10+00:00", None)
    assert [
        ask(f"why --json --occupant bob --at {time}", file)["run"] for time in ("14:00:30", "14:01:10")
    ] == [
        first,
        second,
    ]
    assert f"14:01:00  restart   run {second} took over from {first}" in ask("timeline", file)
    assert first not in ask("timeline --run 2", file)


def test_exit_changed_by_a_restart_on_another_building_is_listed(file):
    first = record_run(file, at(0, ANN), kind="live", origin=ORIGIN)
    altered = replace(BUILDING, links=tuple(link for link in BUILDING.links if link.id != "front"))
    record_run(
        file, at(60, seen("ann", "office", 60)), building=altered, kind="live", origin=ORIGIN, follows=first
    )
    (change,) = ask("changes --json", file)
    assert [change[key] for key in ("time_s", "old_exit", "new_exit", "cause")] == [
        60,
        "front",
        "back",
        "restart",
    ]


def test_panels_log_is_set_beside_the_record_with_the_offset(file, tmp_path, machine_zone):
    machine_zone("Europe/Berlin")
    cycles = [at(0, ANN, read(ALARM, 0, 0), read(CALL_POINT, 0, 0)), at(10, read(ALARM, 10, 1))]
    cycles += [
        at(40, read(CALL_POINT, 40, 1)),
        at(70, read(ALARM, 70, "fault")),
        at(100, act(100, "reset")),
        at(120),
    ]
    record_run(file, *cycles, kind="live", origin=ORIGIN)
    (tmp_path / "map.csv").write_text(
        "sensor,space,quantity\nL1.1,hall,smoke_alarm\nL1.2,kitchen,call_point\nL1.3,store,heat_alarm\n"
    )
    (tmp_path / "panel.csv").write_text(
        "time,sensor,value\n2025-02-27 09:00:00,L1.3,Fault\n2025-02-27 09:30:00,L1.3,Normal\n"
        "2025-03-01 15:03:10,L1.1,Fire\n2025-03-01 15:03:25,L1.3,Fire\n2025-03-01 15:03:41,L1.2,Fire\n"
        "2025-03-01 15:04:40,,Reset\n"
    )
    answer = ask("panel --json", file, tmp_path / "panel.csv", "--map", tmp_path / "map.csv")
    assert (answer["offset_s"], answer["outside"]) == (180, 2)
    assert [
        (line["time_s"], line["found_in"], line["event"], line["sensor"]) for line in answer["lines"]
    ] == [
        (10, "both", "alarm", "L1.1"),
        (25, "panel only", "alarm", "L1.3"),
        (40, "both", "alarm", "L1.2"),
        (70, "record only", "fault", "L1.1"),
        (100, "both", "reset", ""),
    ]
    assert "180 s ahead of the record's" in ask(
        "panel", file, tmp_path / "panel.csv", "--map", tmp_path / "map.csv"
    )


def test_second_alarm_after_a_reset_is_in_both_though_the_record_heard_no_normal(file):
    cycles = at(10, read(ALARM, 10, 1)), at(50, act(50, "reset")), at(90, read(ALARM, 90, 1))
    record_run(file, *cycles, at(120, act(120, "reset", "kitchen")), at(150, read(ALARM, 150, 1)))
    logged = tuple(read(ALARM, time_s, value) for time_s, value in ((10, 1), (50, 0), (90, 1)))
    log = replace(SensorLog((ALARM,), logged, None), actions=(act(50, "reset"), act(120, "reset", "kitchen")))
    with open_incident(file) as incident:
        lines = questions.compare_panel(incident, log).lines
    assert [(line.time_s, line.event) for line in lines] == [
        *((10, "alarm"), (50, "reset"), (90, "alarm"), (120, "reset"))
    ]
    assert {line.found_in for line in lines} == {"both"}


def test_what_if_that_only_ends_standby_sooner_says_that_this_is_the_first_difference(file):
    far = make_sensor("lounge", "call_point", sensor_id="M")
    record_run(file, at(0, ANN, read(far, 0, "fault"), read(ALARM, 0, 0)), at(60, read(ALARM, 60, 1)))
    assert "The first decision to differ is at 20 s" in ask("replay --working M --alarm-at 20", file)


def test_replay_of_a_run_that_was_cut_short_says_that_it_has_no_end(file):
    record_incident(file)
    assert "no end" not in ask("replay", file)
    tamper(file, "DELETE FROM sc_cycles WHERE cycle > 3")
    assert "The run has no end" in ask("replay", file)


@pytest.mark.parametrize("seed", range(5))
def test_any_offset_is_found_though_each_side_lacks_events(file, seed):
    rng = random.Random(seed)
    offset_s, points = rng.randint(-4_000, 4_000), (ALARM, CALL_POINT)
    times = sorted(rng.sample(range(0, 20_000, 50), 40))
    events = [(time_s, points[n % 2], ("fault", 0)[n // 2 % 2]) for n, time_s in enumerate(times)]
    record_run(file, *(at(time_s, read(point, time_s, value)) for time_s, point, value in events[8:]))
    logged = [
        read(point, time_s + offset_s + rng.randint(-1, 1), value) for time_s, point, value in events[:-8]
    ]
    with open_incident(file) as incident:
        answer = questions.compare_panel(incident, SensorLog(points, tuple(logged), None))
    assert abs(answer.offset_s - offset_s) <= 1
    assert (answer.count("both"), answer.count("record only")) == (24, 8)
    assert answer.count("panel only") + answer.outside == 8


def test_what_if_it_had_not_been_isolated_decides_as_a_run_without_the_isolation(file, tmp_path):
    later = at(30, read(ALARM, 28, 1)), at(60)
    record_run(file, at(0, BOB, read(ALARM, 0, 0), act(0, "isolate", "L1.1")), *later)
    record_run(tmp_path / "real.db", at(0, BOB, read(ALARM, 0, 0)), *later)
    with open_record(file) as record, open_record(tmp_path / "real.db") as real:
        answer = what_if(record, Supposition(not_isolated=["L1.1"]))
        assert (answer.advice[0].time_s, answer.advice[0].other_route) == (
            30,
            real.decision_at("bob").route,
        )
    assert (answer.recorded_alarm_s, answer.other_alarm_s) == (None, 30)
    assert "The first decision to differ is at 30 s: bob would have been issued no route" in ask(
        "replay --not-isolated L1.1", file
    )


@pytest.mark.parametrize("sensor", [SMOKE, ALARM])
def test_what_if_it_had_worked_needs_to_be_told_what_it_would_have_read(file, sensor):
    twin = replace(sensor, id="twin", places=("store",))
    record_run(file, at(0, ANN, read(sensor, 0, "fault"), read(twin, 0, 0)), at(300, read(twin, 300, 30)))
    with open_record(file) as record:
        with pytest.raises(InputError, match=r"was faulty.*--alarm-at"):
            what_if(record, Supposition(working=sensor.id))
        timed = what_if(record, Supposition(working=sensor.id, alarm_s=142))
        alike = what_if(record, Supposition(working=sensor.id, like="twin"))
    assert [(h.space, h.recorded_s, h.other_s) for h in timed.hazards] == [("hall", (), (145,))]
    assert [(h.space, h.other_s) for h in alike.hazards] == [("hall", (300,))]
    assert (timed.recorded_alarm_s, timed.other_alarm_s) == (300, 145)


@pytest.mark.parametrize(
    ("supposition", "message"),
    [
        (Supposition(working="SD2"), "did you mean 'SD1'"),
        (Supposition(not_isolated=["SD1"]), "no operator isolated"),
        (Supposition(alarm_s=5), "with --working"),
        (Supposition(working="SD1", like="TC1"), "measures temperature"),
        (Supposition(working="SD1", alarm_s=500), "outside the run"),
    ],
)
def test_what_if_that_cannot_be_worked_out_is_refused(file, supposition, message):
    record_incident(file)
    with open_record(file) as record, pytest.raises(InputError, match=message):
        what_if(record, supposition)


def test_finished_run_on_a_log_is_not_resumed(file):
    record_incident(file)
    with pytest.raises(InputError, match="has finished"):
        Recorder.resume(file)
