import hashlib
import json
import stat
from dataclasses import replace
from datetime import timedelta, timezone

import pytest

from audit import (
    DamagedRecordError,
    Entry,
    Journal,
    NoRecordError,
    Note,
    Recorder,
    RecordError,
    Schedule,
    Store,
    events,
    list_runs,
    open_record,
    replay,
    verify,
)
from audit.format.schema import latest_format
from safecore import DEFAULT_POLICY, Building, InputError, Link, Observation, Reading, Space
from tests.audit.incident import (
    BUILDING,
    HEAT,
    OBSERVATIONS,
    ORIGIN,
    POLICY,
    SMOKE,
    at,
    on_postgresql,
    read,
    record_incident,
    seen,
    sql,
)
from tests.audit.postgres import PASSWORD

SHARED = "id, time_s, event, occupant, position, route, exit"


def test_decisions_view_holds_exactly_the_events_and_holds_them_before_they_are_given(db):
    given = []
    with Recorder(db, BUILDING, POLICY) as recorder:
        for observation in OBSERVATIONS:
            for event in events(recorder.step(observation)):
                if event["event"] in ("route", "no_route"):
                    given.append(tuple(event.get(name) for name in SHARED.split(", ")))
            held = sql(db, f"SELECT {SHARED} FROM decisions ORDER BY id")
            assert [(*row[:5], row[5] and json.loads(row[5]), row[6]) for row in held] == given
    assert {row[2] for row in given} == {"route", "no_route"}


def test_views_speak_in_the_users_units(incident):
    assert sql(
        incident, "SELECT time_s, space, value, unit FROM readings WHERE sensor = 'TC1' ORDER BY 1"
    ) == [
        (0, "store", 68, "F"),
        (24, "store", 212, "F"),
        (90, "store", 230, "F"),
    ]
    hazards = "SELECT space, kind, time_s, cleared_s, sensor, reading_time_s, value, threshold FROM hazards"
    assert sql(incident, f"{hazards} ORDER BY time_s") == [
        ("hall", "smoke", 10, 90, "SD1", 7, 30, 16.4706),
        ("store", "fire", 25, None, "TC1", 24, 212, 138.105),
    ]
    assert sql(incident, "SELECT space, raised, reason FROM thresholds WHERE raised = 1") == [
        ("kitchen", 1, "ovens")
    ]


def test_evidence_leaves_out_a_hazard_before_it_set_and_after_it_cleared(incident):
    found = sql(
        incident, "SELECT DISTINCT time_s, space FROM evidence WHERE time_s IN (0, 10, 90) ORDER BY 1"
    )
    assert found == [(10, "hall"), (90, "store")]


def test_changed_sign_is_linked_to_the_reading_behind_it(incident):
    found = "SELECT link, space, sensor, value FROM sign_evidence WHERE sign = 'office' AND time_s = 10"
    assert sql(incident, found) == [("kitchen-door", "hall", "SD1", 30)]


def test_candidates_of_someone_caught_in_a_hazard_in_parts_start_after_it(db):
    parts = tuple(Space(f"c{n}", "corridor", name="Gallery", part_of="corridor") for n in (1, 2))
    links = [("a", "c1", "c2"), ("b", "c2", "lobby"), ("c", "c2", "outdoors"), ("d", "lobby", "outdoors")]
    building = Building("Parts", (*parts, Space("lobby")), tuple(Link(*link) for link in links))
    with Recorder(db, building) as recorder:
        recorder.step(at(0, read(replace(SMOKE, places=("c2",)), 0, 50), seen("ann", "c1", 0)))
    with open_record(db) as record:
        ways = [(c.route, c.links, c.chosen) for c in record.candidates(1)]
        assert ways == [(("outdoors",), ("a", "c"), True), (("lobby", "outdoors"), ("a", "b", "d"), False)]
        assert [reading.space for reading in record.readings()] == ["corridor"]
        assert record.label("corridor") == "corridor (Gallery)"
    assert verify(db).ok


def test_second_run_adds_to_the_record_and_is_the_default(incident):
    (first,) = list_runs(incident)
    second = record_incident(incident, "simulated")
    assert list_runs(incident)[0] == first
    for wanted, run in ((None, second), ("1", first.run), ("sim", second), (first.run, first.run)):
        with open_record(incident, wanted) as record:
            assert (record.run.run, record.building, record.policy) == (run, BUILDING, POLICY)
    with pytest.raises(InputError, match="no run 'nine'"):
        open_record(incident, "nine")


def test_run_left_by_an_error_is_unfinished(db):
    with pytest.raises(KeyError), Recorder(db, BUILDING) as recorder:
        recorder.step(OBSERVATIONS[0])
        raise KeyError
    assert [run.finished for run in verify(db).runs] == [False]
    with pytest.raises(RecordError, match="closed"):
        recorder.step(OBSERVATIONS[1])


def test_refused_observation_leaves_the_run_usable(file):
    with Recorder(file, BUILDING) as recorder:
        with pytest.raises(InputError):
            recorder.step(at(0, read(SMOKE, 0, 1), seen("ann", "nowhere", 0)))
        recorder.step(OBSERVATIONS[0])
    assert replay(file).ok


def test_gap_of_years_costs_only_its_readings(file):
    years_s = 10 * 365 * 86_400
    schedule = Schedule(
        DEFAULT_POLICY, [read(SMOKE, 0, 1), read(SMOKE, years_s, 40)], [seen("bob", "lounge", 0)]
    )
    with Recorder(file, BUILDING) as recorder:
        outcomes = list(recorder.play(schedule))
    # The sensor falls silent, reports again, and a period later comes the rescue notice.
    assert [outcome.time_ms // 1000 for outcome in outcomes] == [0, 100, years_s, years_s + 5]
    assert outcomes[-1].rescues


def test_skipping_idle_cycles_gives_the_same_events_as_stepping_through_them(file):
    readings = [read(SMOKE, 3, 40), read(SMOKE, 21, 1), read(SMOKE, 85, 1), read(HEAT, 400, 300)]
    people = [seen("bob", "lounge", 1), seen("ann", "office", 1)]
    with Recorder(file, BUILDING) as recorder:
        outcomes = recorder.play(Schedule(DEFAULT_POLICY, readings, people))
        skipped = [event for outcome in outcomes for event in events(outcome, everything=True)]
    journal, stepped = Journal(BUILDING, DEFAULT_POLICY), []
    for now in range(5, 405, 5):
        due = [item for item in (*readings, *people) if now - 5 < item.time_ms / 1000 <= now]
        outcome, _ = journal.step(at(now, *due))
        stepped += events(outcome, everything=True)
    assert skipped == stepped


def test_digest_depends_on_the_decisions_and_not_on_the_run(file):
    journal, other = Journal(BUILDING, POLICY), Journal(BUILDING, POLICY)
    with Recorder(file, BUILDING, POLICY) as recorder:
        for observation in OBSERVATIONS:
            recorder.step(observation)
            journal.step(observation)
            other.step(replace(observation, positions=observation.positions[1:]))
    assert recorder.digest == journal.digest != other.digest


def test_hashes_can_be_checked_with_only_the_documented_recipe(incident):
    def sha256(value):
        return hashlib.sha256(
            json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
        ).hexdigest()

    tables = sorted(latest_format().chained)
    held = {table: sql(incident, f"SELECT * FROM {table} ORDER BY seq") for table in tables}
    for *about, _, expected in sql(incident, "SELECT * FROM sc_cycles"):
        rows = {table: [row[3:] for row in held[table] if row[1] == about[1]] for table in tables}
        assert (
            sha256([2, *about, [[table, sha256(rows[table])] for table in tables if rows[table]]]) == expected
        )


def test_values_that_databases_mangle_come_back_as_they_went_in(db):
    """NaN, zone offsets, NUL, half a surrogate pair, and numbers past 64 bits."""
    origin = ORIGIN.astimezone(timezone(timedelta(hours=5, minutes=45)))
    readings = (read(SMOKE, 0, "NaN"), Reading(1, HEAT, 10**30, "1e400"), Reading(2, HEAT, 10**6, "33,8"))
    with Recorder(db, BUILDING, origin=origin) as recorder:
        recorder.step(Observation(5, readings, (seen("a\0b\ud800", "office", 0),)))
    with open_record(db) as record:
        assert record.run.origin == "2025-03-01T19:45:00+05:45"
        assert [(r.raw, r.value) for r in record.readings()] == [
            ("NaN", None),
            ("1e400", None),
            ("33,8", 33.8),
        ]
        assert [decision.occupant for decision in record.decisions()] == ["a\\x00b\\ud800"]
    assert verify(db).ok
    assert replay(db).ok


def test_names_stay_text_in_sql(db):
    names = ("'); DROP TABLE sc_cycles; --", '100% "?" \\N\t%s', "1.10", "Стая №1")
    links = tuple(
        Link(f"{name}>", name, after) for name, after in zip(names, (*names[1:], "outdoors"), strict=True)
    )
    with Recorder(db, Building("?", tuple(map(Space, names)), links)) as recorder:
        recorder.step(at(0, seen(names[1], names[0], 0)))
    with open_record(db) as record:
        assert record.decision_at(names[1]).route == (*names, "outdoors")
    assert verify(db).ok


@pytest.mark.parametrize("table", ["sc_decisions", "sc_cycles", "sc_record"])
def test_tables_refuse_every_kind_of_change(incident, table):
    first = latest_format().tables[table].columns[0].name
    conflict = f"ON CONFLICT ON CONSTRAINT {table}_pkey DO UPDATE SET {first} = ''"
    upsert = f"INSERT INTO {table} SELECT * FROM {table} {conflict}"
    special = (
        (f"TRUNCATE {table}", upsert)
        if on_postgresql(incident)
        else (f"REPLACE INTO {table} SELECT * FROM {table}",)
    )
    for statement in (f"UPDATE {table} SET {first} = {first}", f"DELETE FROM {table}", *special):
        with pytest.raises(Exception, match="append-only"):
            sql(incident, statement)


def test_failed_commit_keeps_none_of_its_rows(db):
    journal = Journal(BUILDING, POLICY)
    _, entry = journal.step(OBSERVATIONS[0])
    broken = replace(entry, rows={**entry.rows, "sc_faults": [(0, None)]})
    with Store(db) as store:
        store.append([journal.opening])
        with pytest.raises(RecordError, match=r"(?i)null"):
            store.append([broken])
    assert sql(db, "SELECT COUNT(*) FROM sc_readings") == [(0,)]


def test_failure_while_making_the_schema_leaves_nothing_behind(db):
    sql(db, "CREATE TABLE notes (mine TEXT)")
    with pytest.raises(RecordError, match=r"notes.* already exists"):
        Store(db)
    with pytest.raises(NoRecordError):
        verify(db)


def test_commit_of_unknown_fate_can_be_repeated_but_a_fork_or_a_hole_is_refused(db):
    journal = Journal(BUILDING, POLICY)
    entries = [journal.opening, *(journal.step(observation)[1] for observation in OBSERVATIONS)]
    with Store(db) as store:
        store.append(entries[:3])
        store.append(entries[1:4])
        for wrong in (replace(entries[3], wall_time="later").sealed(), entries[5]):
            with pytest.raises(RecordError, match="does not continue"):
                store.append([wrong])
    assert verify(db).runs[0].last_cycle == 3


def test_spooled_entry_is_refused_if_it_was_torn_or_edited():
    line = Journal(BUILDING, POLICY).note([Note(0, "service", "started")]).to_bytes()
    assert Entry.from_bytes(line).to_bytes() == line
    for damaged in (line[:-9], line.replace(b"started", b"stopped"), b"[]"):
        with pytest.raises(DamagedRecordError):
            Entry.from_bytes(damaged)


def test_mistyped_path_makes_no_database(tmp_path):
    for read_it in (verify, replay, open_record):
        with pytest.raises(NoRecordError, match="there is no record"):
            read_it(tmp_path / "recrod.db")
    with pytest.raises(RecordError, match="does not exist"):
        Recorder(tmp_path / "no" / "record.db", BUILDING, sign=False)
    assert not list(tmp_path.iterdir())


def test_file_that_is_not_a_database_is_not_overwritten(file):
    file.write_text("time_s,space\n" * 100)
    with pytest.raises(RecordError, match="not a SQLite database"):
        Recorder(file, BUILDING)
    assert file.read_text() == "time_s,space\n" * 100


def test_odd_file_name_and_its_url_are_one_record(tmp_path):
    path = tmp_path / "fire #1 (100%)?.db"
    record_incident(path)
    assert verify(path).ok
    record_incident(f"sqlite:///{tmp_path}/plain.db")
    assert sorted(p.name for p in tmp_path.iterdir()) == [path.name, "home", "plain.db"]


def test_database_of_a_newer_release_is_refused_unharmed(incident, file):
    sql(incident, "UPDATE sc_version SET version_num = 'format_99'")
    before = sql(incident, "SELECT * FROM sc_cycles") if on_postgresql(incident) else file.read_bytes()
    for use in (verify, open_record, record_incident):
        with pytest.raises(RecordError, match="upgrade safecore"):
            use(incident)
    assert before == (
        sql(incident, "SELECT * FROM sc_cycles") if on_postgresql(incident) else file.read_bytes()
    )


def test_only_its_owner_can_read_the_signing_key(file, home):
    record_incident(file)
    assert stat.S_IMODE((home / "keys" / "signing.key").stat().st_mode) == 0o600


def test_password_reaches_neither_errors_nor_checkpoints(postgres_url, home):
    record_incident(postgres_url)
    said = [repr(verify(postgres_url)), *(path.read_text() for path in home.rglob("*.json"))]
    bare = postgres_url.replace(f":{PASSWORD}", "")
    for wrong in (
        postgres_url + "x",
        postgres_url.replace(PASSWORD, PASSWORD + "x"),
        postgres_url.replace(PASSWORD, f"p@{PASSWORD}"),
        postgres_url.replace("postgresql", "mysql"),
        postgres_url.replace("://", ":/"),
        postgres_url.removeprefix("postgresql://"),
        postgres_url.replace("127.0.0.1:", "127.0.0.1:x"),
        f"{bare}x?password={PASSWORD}",
    ):
        with pytest.raises(RecordError) as caught:
            verify(wrong)
        said.append(f"{caught.value} {caught.value.__cause__}")
    assert not [text for text in said if PASSWORD in text]
