import re
import sqlite3
from contextlib import closing
from dataclasses import astuple, replace
from pathlib import Path

import pytest

from audit import Journal, Recorder, Schedule, Store, compare_policy, open_record, questions, replay
from audit.format.views import VIEWS
from benchmarks.shapes import crowd, tower
from buildings import make_sensor
from safecore import DEFAULT_POLICY, InputError, Thresholds, step
from tests.audit.incident import (
    BUILDING,
    HEAT,
    OBSERVATIONS,
    POLICY,
    SMOKE,
    at,
    on_postgresql,
    read,
    record_incident,
    seen,
    sql,
    tamper,
)

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def record(incident):
    with open_record(incident) as opened:
        yield opened


def play(db, readings, people, policy=DEFAULT_POLICY, building=BUILDING):
    with Recorder(db, building, policy) as recorder:
        list(recorder.play(Schedule(policy, readings, people)))
    return open_record(db)


def record_route_left_standing(db):
    """A faulty core leaves Bob's route through the hall standing, and he follows it."""
    journal = Journal(BUILDING, POLICY)
    entries = [journal.opening, journal.step(OBSERVATIONS[0])[1]]
    state, outcome = step(journal.state, OBSERVATIONS[1])
    kept = tuple(decision for decision in outcome.decisions if decision.plan.occupant.id != "bob")
    entries.append(journal.enter(OBSERVATIONS[1], state, replace(outcome, decisions=kept)))
    entries.append(journal.step(at(15, seen("bob", "hall", 12)))[1])
    with Store(db) as store:
        store.append(entries)


def documented_queries(db):
    found = re.findall(r"\*\*(\d+)\. .*?```sql\n(.*?)```", (DOCS / "record.md").read_text(), re.DOTALL)
    json_rows = "json_array_elements_text(d.route::json)" if on_postgresql(db) else "json_each(d.route)"
    return {int(number): query.replace("json_each(d.route)", json_rows) for number, query in found}


def test_documented_queries_give_the_right_answers(incident):
    answers = {number: sql(incident, query) for number, query in documented_queries(incident).items()}
    assert [row[:2] for row in answers.pop(12)] == [
        (observation.time_ms / 1000, "2025-03-01T14:00:00+00:00") for observation in OBSERVATIONS
    ]
    assert [row[:3] for row in answers.pop(6)] == [(1, 1, "back"), (2, 0, "front")]
    assert answers == {
        1: [("hall", "SD1", 7, 10)],
        2: [(10, '["office","kitchen","outdoors"]', "hall", "SD1", 30, "%/m", 16.4706)],
        3: [],
        4: [("cy", "hall", "overtaken"), ("di", "hall", "seen later")],
        5: [("front", 10, 90, 10)],
        7: [("bob", 10, 15)],
        8: [("back", 0.9, 1), ("front", 1.3, 3)],
        9: [(20, "TC2", "faulty", "kitchen", "unknown"), (25, "TC2", "isolated", "kitchen", "unknown")],
        10: [
            ("isolate", "TC2", "Warden"),
            ("raised threshold", "kitchen", "ovens"),
            ("run", "Annex", "paper"),
        ],
    }


def test_documented_query_finds_a_route_through_a_hazard(incident):
    tamper(
        incident, "UPDATE sc_decisions SET spaces_head = '[\"hall\",' WHERE occupant = 'ann' AND cycle = 2"
    )
    assert [row[1:] for row in sql(incident, documented_queries(incident)[3])] == [("ann", "hall")]


def test_every_view_and_column_in_the_manual_exists(incident):
    table = (DOCS / "record.md").read_text().split("## Views")[1].split("## Queries")[0]
    listed = dict(re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", table, re.MULTILINE))
    assert listed.keys() == VIEWS.keys()
    for view, cell in listed.items():
        columns = [] if cell.startswith(" as ") else re.findall(r"`(\w+)`", cell)
        sql(incident, f"SELECT {', '.join(['run', *columns])} FROM {view}")


def test_python_examples_in_the_manual_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for page in ("run.md", "record.md"):
        (example,) = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
        exec(example, {})
    assert "ruled out by smoke in hall: hall/smoke read 30 %/m at 3 s" in capsys.readouterr().out


def test_first_alarm_counts_from_the_reading_and_not_from_its_cycle(record):
    answer = questions.first_alarm(record)
    assert (answer.hazard.space, answer.sensed_s, answer.first_instruction_s, answer.delay_s) == (
        "hall",
        7,
        10,
        3,
    )


def test_why_names_the_route_that_the_hazard_ruled_out_and_the_reading_that_did_it(record):
    text = "\n".join(questions.why(record, "ann", 12).sentences())
    assert "issued for ann in office: office > kitchen > outdoors, by exit back" in text
    assert "would have been issued office > hall > outdoors, by exit front" in text
    assert (
        "smoke in hall (Entrance hall): SD1 read 30 %/m at 14:00:07 (7 s), against a threshold of 16.5 %/m"
        in text
    )
    assert "store" not in text


def test_why_does_not_look_past_the_time_asked_about(record):
    assert questions.why(record, "bob", 9.999).decision.event == "route"
    assert questions.why(record, "bob", 10).rescue is None
    assert questions.why(record, "bob", 15).rescue.access_point == "front"
    assert "ended their guidance" in questions.why(record, "cy", 15).caveats[0]
    assert "ends at 14:01:30 (90 s)" in questions.why(record, "bob", 1e300).caveats[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"occupant": "anne"}, "did you mean 'ann'"),
        ({"occupant": "ann", "at_s": -1}, "first decision is at 14:00:00"),
        ({"decision_id": 10**30}, "no decision"),
        ({}, "either an occupant or a decision"),
    ],
)
def test_why_says_what_is_wrong_with_the_question(file, arguments, message):
    record_incident(file)
    with open_record(file) as record, pytest.raises(InputError, match=message):
        questions.why(record, **arguments)


@pytest.mark.parametrize(
    ("sensor", "value", "expected"),
    [
        (
            make_sensor("hall", "temperature", "C", "T"),
            50,
            "T read 50 °C at 0 s, against a threshold of 42.1 °C",
        ),
        (SMOKE, 13, "SD1 read 13 %/m at 0 s, against a threshold of 11.8 %/m"),
    ],
)
def test_why_names_the_warning_that_steered_someone_away(file, sensor, value, expected):
    with play(file, [read(sensor, 0, value)], [seen("ann", "office", 0)]) as record:
        assert f"was in warning: {expected}" in " ".join(questions.why(record, "ann").sentences())


@pytest.mark.parametrize("smoky", ["hall", "lounge"])
def test_change_of_exit_is_not_blamed_on_a_hazard_here_or_behind(file, smoky):
    trouble = read(make_sensor(smoky, "smoke"), 5, 0.9), read(make_sensor("front", "blocked"), 5, 1)
    with Recorder(file, BUILDING) as recorder:
        recorder.step(at(0, seen("bob", "lounge", 0)))
        recorder.step(at(5, seen("bob", "hall", 4), *trouble))
    with open_record(file) as record:
        answer = questions.why(record, "bob")
    assert (answer.earlier.decision.exit, answer.decision.exit) == ("front", "back")
    assert [row.space for row in answer.earlier.closed] == ["front"]


def test_reading_too_high_to_be_a_number_is_not_called_missing(file):
    with play(file, [read(SMOKE, 0, "inf")], [seen("ann", "office", 0)]) as record:
        assert "SD1 read a value off its scale at 0 s" in " ".join(questions.why(record, "ann").sentences())


def test_rounded_threshold_never_looks_higher_than_the_reading_that_passed_it(file):
    with play(file, [read(SMOKE, 0, 16.48)], [seen("ann", "office", 0)]) as record:
        assert "16.48 %/m at 0 s, against a threshold of 16.47 %/m" in " ".join(
            questions.why(record, "ann").sentences()
        )


def test_exposure_tells_overtaken_from_off_route(record):
    found = [(e.time_s, e.occupant, e.space, e.cause) for e in questions.exposures(record)]
    assert found == [(10, "cy", "hall", "overtaken"), (13, "di", "hall", "off_route")]


def test_someone_who_follows_a_stale_route_into_smoke_was_routed_in(file):
    record_route_left_standing(file)
    with open_record(file) as record:
        assert [e.cause for e in questions.exposures(record) if e.occupant == "bob"] == ["routed_in"]
        assert [(v.time_s, v.occupant, v.place) for v in questions.route_audit(record).violations] == [
            (10, "bob", "hall")
        ]
        assert [(c.time_s, c.advice_changed_s) for c in questions.closures(record)] == [(10, 15)]


def test_closure_of_an_exit_follows_the_space_before_it(record):
    assert list(map(astuple, questions.closures(record))) == [
        ("front", "exit", 10, 90, "hall", "smoke", 2, 10)
    ]


def test_spell_without_a_route_ends_when_one_is_issued(record):
    (spell,) = questions.cut_offs(record)
    assert (spell.occupant, spell.time_s, spell.until_s, spell.rescue_notice_s) == ("bob", 10, 90, 15)


def test_exit_loads_count_each_person_once(record):
    # 1.3 people a second for each metre, less 0.3 m at the edges.
    loads = [(x.exit, x.people, x.ever_sent, x.capacity_per_min) for x in questions.exit_loads(record)]
    assert loads == [("back", 1, 2, 46.8), ("front", 3, 3, 78)]
    assert [load.people for load in questions.exit_loads(record, 10)] == [2, 1]


def test_outage_says_what_was_assumed_and_who_isolated_the_sensor(record):
    faulty, isolated = questions.sensor_outages(record)
    assert (faulty.health, faulty.time_s, faulty.until_s, isolated.operator) == ("faulty", 20, 25, "Warden")
    assert faulty.assumed == "kitchen was unknown from 14:00:20 (20 s) on"


def test_provenance_flags_raised_thresholds_and_refused_actions(record):
    answer = questions.provenance(record)
    assert [(row.space, row.reason) for row in answer.raised_thresholds] == [("kitchen", "ovens")]
    assert [bool(action.refusal) for action in answer.actions] == [False, True]
    assert ("risk_model", "crowding", "exposure") in map(astuple, answer.departures)


def test_time_may_be_a_date_but_never_an_ambiguous_one(record):
    assert questions.clock(record).origin == "2025-03-01T14:00:00+00:00"
    assert [questions.parse_time(record, text) for text in ("75", "75 s", "2025-03-01T15:01:15+01:00")] == [
        75
    ] * 3
    for text in ("nan", "1:15"):
        with pytest.raises(InputError):
            questions.parse_time(record, text)


def test_timeline_sums_up_a_crowd_unless_asked_for_everything(file):
    building = tower(1, bays=4)
    with play(file, [], crowd(building, 30), building=building) as record:
        (summed,) = questions.timeline(record)
        assert summed.text.startswith("30 routes issued")
        assert len(list(questions.timeline(record, everything=True))) == 30


def test_replay_reaches_the_same_decisions(incident):
    result = replay(incident)
    assert (result.difference, result.cycles) == (None, len(OBSERVATIONS))


@pytest.mark.parametrize(
    ("change", "cycle", "subject"),
    [
        ("UPDATE sc_readings SET value = 0 WHERE cycle = 2", 2, "the smoke condition of hall"),
        ("UPDATE sc_decisions SET exit = 'roof' WHERE id = 1", 1, "decision 1, for ann"),
        ("UPDATE sc_candidates SET cost = 1 WHERE cycle = 3", 3, "a candidate of decision 9, by exit front"),
        ("DELETE FROM sc_cycles WHERE cycle = 3", 3, "cannot be replayed"),
        ("UPDATE sc_readings SET sensor = 99 WHERE cycle = 4", 4, "cannot be replayed"),
    ],
)
def test_replay_reports_the_first_difference(incident, change, cycle, subject):
    tamper(incident, change)
    difference = replay(incident).difference
    assert difference.cycle == cycle
    assert subject in difference.subject


@pytest.mark.parametrize(
    "changes",
    [
        {"thresholds": Thresholds(smoke_on=200_000, smoke_off=200_000, reason="test")},
        {"period_ms": 2_000},
        {"period_ms": 30_000},
        {"hold_ms": 10_000, "silence_ms": 40_000},
    ],
)
def test_other_policy_is_shown_to_decide_as_a_real_run_under_it_does(tmp_path, changes):
    values = {1: 1, 6: 20, 21: 30, 33: 1, 47: 1, 66: 1, 101: 1}
    readings = [*(read(SMOKE, now, value) for now, value in values.items()), read(HEAT, 118, 70)]
    people, other = [seen("ann", "office", 0)], replace(DEFAULT_POLICY, **changes)
    with play(tmp_path / "other.db", readings, people, other) as record:
        (spell,), real = record.hazards(), turns(record)
    with play(tmp_path / "default.db", readings, people) as record:
        recorded = turns(record)
        answer = compare_policy(record, other)
    (hazard,) = answer.hazards
    assert (hazard.recorded_s, hazard.other_s) == ((10, 105), (spell.time_s, spell.cleared_s))
    first_apart_s = min((time_s for time_s, _ in real ^ recorded), default=None)
    assert next((difference.time_s for difference in answer.advice), None) == first_apart_s


def turns(record):
    return {(change.time_s, change.new_exit) for change in questions.exit_changes(record)}


def steps_taken(path, query):
    """Hundreds of SQLite's own instructions, which do not depend on the machine."""
    counted = []
    with closing(sqlite3.connect(path)) as connection:
        connection.set_progress_handler(lambda: counted.append(1), 100)
        connection.execute(query).fetchall()
    return len(counted)


def test_no_query_on_a_view_takes_quadratic_time(tmp_path):
    for floors in (1, 4):
        building = tower(floors, bays=10)
        sensors = [make_sensor(space.id, "smoke") for space in building.spaces]
        readings = [read(s, now, 0.5 * (s is sensors[1])) for now in (0, 5) for s in sensors]
        play(tmp_path / f"{floors}.db", readings, crowd(building, 100 * floors), building=building).close()
    queries = [
        *(f"SELECT * FROM {view}" for view in VIEWS),
        *(f"SELECT COUNT(*), MAX(LENGTH(route)) FROM {view}" for view in ("decisions", "candidates")),
        "SELECT sensor, MAX(value) FROM readings GROUP BY sensor",
        *(
            f"SELECT * FROM decisions d JOIN {v} c ON c.run = d.run AND c.decision = d.id"
            for v in ("candidates", "evidence")
        ),
        *documented_queries("sqlite").values(),
    ]
    steps = {query: [steps_taken(tmp_path / f"{floors}.db", query) for floors in (1, 4)] for query in queries}
    # The taller tower has four times the people, but more than four times the candidates.
    (few,), (many,) = (sql(tmp_path / f"{n}.db", "SELECT COUNT(*) FROM candidates")[0] for n in (1, 4))
    for query, (small, large) in steps.items():
        growth = many / few if "candidates" in query else 4
        assert large <= 1.75 * growth * small + 20, query
