import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buildings import load_log
from safecore import InputError
from tests.buildings.samples import ANNEX, refusal, workbook, write

HEAD = "time_s,space,quantity,value\n"
LONG = HEAD + "0,101,temperature,21.5\n2.5,Küche,smoke,0.35\n5,d1,blocked,1\n"
MAP = 'T1,101,temperature,C\n"S1, north",hall,smoke,%/m\n'
WIDE = 'time,T1,"S1, north"\n0,21.5,0.5\n60,80,35\n'


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")

    def load(content, rows_of_map=None):
        map_path = rows_of_map and write(folder, "map.csv", "sensor,space,quantity,unit\n" + rows_of_map)
        return load_log(write(folder, "log.csv", content), ANNEX, map_path)

    return load


def facts(log):
    return [(reading.time_ms, reading.sensor.id, reading.value) for reading in log.readings]


@pytest.mark.parametrize(
    "content",
    [
        LONG,
        LONG.replace(",", ";").replace(".", ","),
        "sep=;\n" + LONG.replace(",", ";"),
        LONG.replace(",", "\t").encode("utf-16"),
        LONG.replace("\n", "\r\n").encode("utf-8-sig"),
        LONG.replace("\n", "\r"),
        LONG.encode("cp1252"),
        'Drill of "2 May", east wing\nDate,2024-05-02\n\n' + LONG,
        LONG.replace("\n", "\n,,,\n\n"),
        LONG.replace("\n", ",,\n"),
        LONG.replace(",", " , ").upper(),
        LONG.replace("\n5", "\n# restarted\n" + HEAD + "5"),
        LONG.replace("time_s", "Time (s)"),
        "Value,Space,Quantity,time_ms\nyes,d1,blocked,5000\n.35,Küche,smoke,2500\n21.5 °C,101,temperature,0",
        workbook([["Drill"], [], *csv.reader(io.StringIO(LONG))]),
    ],
    ids=range(15),
)
def test_long_log_as_people_save_it_reads_like_the_clean_one(load, content):
    expected = [
        (0, "101/temperature", 21_500_000),
        (2_500, "Küche/smoke", 350_000),
        (5_000, "d1/blocked", 1_000_000),
    ]
    assert facts(load(content)) == expected


@pytest.mark.parametrize(
    "content",
    [
        WIDE,
        "s,C,%/m\n" + WIDE,
        'Time,T1,"S1, north"\nTime,K,101\n(min),(°C),(%)\n0,21.5,0.5\n1,80,35\n',
        "Time [h:mm:ss];t1 (°C);spare;S1, north [%/m]\n0:01:00;80;x;35\n0:00:00;21,5;;0,5\n",
        'Date,Time,T1,"S1, north"\n13/02/2024,23:59:30,21.5,0.5\n14/02/2024,00:00:30,80,35\n',
        '"time","T1","S1, north"\n"1",0,21.5,0.5\n"2",60,80,35\n',
        workbook(
            [
                ["timestamp", "T1", "S1, north"],
                [(datetime(2024, 1, 1, 23, 59), "m/d/yy h:mm"), 21.5, (0.005, "0.0%")],
                [(datetime(2024, 1, 2), "m/d/yy h:mm"), 80, (0.35, "0%")],
            ]
        ),
        'time_s,sensor,value\n0,T1,21.5\n0,"S1, north",0.5\n60,t1,80\n60,"S1, north",35\n',
    ],
    ids=range(8),
)
def test_mapped_log_as_loggers_write_it_reads_like_the_clean_one(load, content):
    assert facts(load(content, MAP)) == [
        (0, "S1, north", 5_000),
        (0, "T1", 21_500_000),
        (60_000, "S1, north", 350_000),
        (60_000, "T1", 80_000_000),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            HEAD + "0,101,smoke,0\n5,hal,smoke,0",
            "log.csv, line 3: 'hal' is not a space or link of 'Annex'; did you mean 'hall'?",
        ),
        (HEAD + "0,101,smoke,0\n5,101,smoke,35", "line 3: '101/smoke': a smoke index of 35 is impossible"),
        (HEAD + "0,101,smok,0", "did you mean 'smoke'?"),
        (HEAD + "0,101,smoke,0,35", "line 2: the row has 5 cells but the header has 4"),
        (HEAD + "0,101,smoke,0\n5,101,smo", "line 3: the row '5,101,smo' has 3 of 4 cells"),
        (HEAD + ",101,smoke,0.5\n5,101,smoke,0", "line 2: the time is blank"),
        (HEAD + "start,101,smoke,\n5,101,smoke,0", "line 2: the time 'start' is not a number"),
        (HEAD + "1e12,101,smoke,0", "past the limit"),
        (HEAD + "0,101,smoke,thick", "'thick' is not a number"),
        (HEAD + "0,101,temperature,80 F", "the units disagree"),
        (HEAD + "0,101,co2,0.04\n5,101,co2,3", "can hardly be in ppm"),
        (
            HEAD + "0,101,smoke,0.5\n0,101,smoke,0",
            "line 3: this reading of '101/smoke' conflicts with line 2",
        ),
        (HEAD + '0,101,co2,"1,234"', "'1,234' is ambiguous"),
        (HEAD.replace(",", ";") + "0;101;co2;12.000", "'12.000' is ambiguous"),
        ("time_s,space,quantity,value,units\n0,101,temperature,80,F", "if 'units' is meant, rename it"),
        (HEAD[:-1] + ",unit\n0,101,co2,1,%\n5,101,co2,2,", "line 3: the units disagree"),
        ("space,quantity,value\n101,smoke,0", "there is no time column"),
        (HEAD, "the log is empty"),
        (WIDE, "needs a sensor map"),
    ],
)
def test_long_log_that_could_disarm_a_sensor_is_refused(load, text, message):
    assert message in refusal(load, text)


@pytest.mark.parametrize(
    ("text", "rows_of_map", "message"),
    [
        ("time,T_1\n0,20", "T1,101,temperature,C", "has no column 'T1'; did you mean 'T_1'?"),
        ("time,T1\n0,20", "T1,101,temperature,", "map.csv, line 2: 'T1' has no unit"),
        ("time,T1\ns,C\n0,20", "T1,101,temperature,F", "line 2: column 'T1': the units disagree"),
        ("s,kW/m2\ntime,T1\n0,20", "T1,101,temperature,C", "line 1: column 'T1': the units disagree"),
        ("time,T1 (F)\ns,C\n0,20", "T1,101,temperature,", "the units disagree"),
        ("time_s,T1\nmin,C\n0,20", "T1,101,temperature,", "both 's' and 'min'"),
        ("time,T1,T1\n0,20,90", "T1,101,temperature,C", "two columns are named 'T1'"),
        ("time,T1\n1,20,5\n2,90,5", "T1,101,temperature,C", "line 2: the row has 3 cells"),
        ("time,T1\ns,C\n", "T1,101,temperature,C", "the log is empty"),
        ("time,sensor,value\n0,T2,20", "T1,101,temperature,C", "'T2' is not in the sensor map"),
        ("time,sensor,space,value\n0,T1,hall,20", "T1,101,temperature,C", "this row disagrees"),
    ],
)
def test_mapped_log_that_could_disarm_a_sensor_is_refused(load, text, rows_of_map, message):
    assert message in refusal(load, text, rows_of_map)


def test_one_workbook_may_hold_both_the_log_and_its_map(tmp_path):
    sensors = [["sensor", "space", "quantity", "unit"], ["T1", "hall", "temperature", "C"]]
    path = write(tmp_path, "drill.xlsx", workbook(sensors, [["time_s", "T1"], [5, 80]]))
    assert facts(load_log(path, ANNEX, path)) == [(5_000, "T1", 80_000_000)]


def test_other_numbers_settle_an_ambiguous_one(load):
    assert facts(load("time;T1\n0;21,5\n1;21,125", "T1,101,temperature,C"))[1][2] == 21_125_000
    assert facts(load("time;C1\n0;1.200\n1;1.200,5", "C1,101,co2,ppm"))[0][2] == 1_200_000_000


def test_one_name_for_several_channels_or_rooms_does_not_merge_them(load):
    text = "time_s,sensor,space,quantity,value\n0,D,101,smoke,0.5\n0,D,hall,smoke,0\n0,D,101,temperature,20"
    assert [sensor.id for sensor in load(text).sensors] == ["D/smoke/101", "D/smoke/hall", "D/temperature"]


def test_mapped_sensor_that_never_reports_is_still_known(load):
    assert [sensor.id for sensor in load("time,sensor,value\n0,T1,20", MAP).sensors] == ["S1, north", "T1"]


def timed(load, heading, *times):
    log = load(f"{heading};T1\n" + "".join(f"{time};20\n" for time in times), "T1,101,temperature,C")
    return log.origin, [reading.time_ms / 1000 for reading in log.readings]


@pytest.mark.parametrize(
    ("heading", "times", "origin", "seconds"),
    [
        ("time", ["-5", "0.30000000000000004", "5.0004"], None, [-5, 0.3, 5.001]),
        ("timestamp", ["1704067205", "1704067200"], datetime(2024, 1, 1, tzinfo=UTC), [0, 5]),
        ("date", ["01.02.2024 9:00", "01.02.2024 09:00:01,5"], datetime(2024, 2, 1, 9), [0, 1.5]),
        ("time", ["1/12/24 11:59 PM", "1/13/24 12:00 AM"], datetime(2024, 1, 12, 23, 59), [0, 60]),
        ("time (dd/mm/yyyy)", ["01/02/2024 10:00"], datetime(2024, 2, 1, 10), [0]),
        ("time", ["1 Feb 2024 10:00:00", "2024/02/01 10:00:07"], datetime(2024, 2, 1, 10), [0, 7]),
        (
            "time",
            ["2024-10-27T02:59:00+02:00", "2024-10-27 02:00 +0100"],
            datetime(2024, 10, 27, 0, 59, tzinfo=UTC),
            [0, 60],
        ),
        (
            "time (UTC+01:00)",
            ["2024-10-27 02:59", "2024-10-27 02:58"],
            datetime(2024, 10, 27, 1, 58, tzinfo=UTC),
            [0, 60],
        ),
        ("time", ["2024-07-10 02:59", "2024-07-10 02:58"], datetime(2024, 7, 10, 2, 58), [0, 60]),
    ],
)
def test_times_are_read(load, heading, times, origin, seconds):
    assert timed(load, heading, *times) == (origin, seconds)


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["01/02/2024 10:00"], "line 2: the date '01/02/2024' is ambiguous"),
        (["13/02/2024 10:00", "02/14/2024 10:00"], "is ambiguous"),
        (["24/02/13 10:00"], "is ambiguous"),
        (["Feb 2 10:00"], "is not a date with a time"),
        (["2024-02-30 10:00"], "is not a date with a time"),
        (["2024-02-01 10:00 local"], "'local' is not a UTC offset"),
        (["2024-03-10 01:59 CST", "2024-03-10 03:00 CDT"], "changes from CST to CDT"),
        (["2024-02-01 10:00", "2024-02-01 10:01Z"], "line 3: some timestamps have a UTC offset"),
        (["2024-10-27 02:59", "2024-10-27 02:00"], "line 3: the local time 2024-10-27 02:00:00 is ambiguous"),
        (["2024-11-03 01:00", "2024-11-03 01:00"], "a clock change repeats that hour"),
        (["23:59:59", "00:00:04"], "pass midnight"),
        (["10:30"], "hours or minutes"),
        (["45335.58"], "a spreadsheet's count of days"),
    ],
)
def test_ambiguous_time_is_never_guessed(load, times, message):
    assert message in refusal(timed, load, "timestamp", *times)


@given(
    st.lists(st.datetimes(datetime(2000, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=3),
    st.sampled_from(
        [
            "%d/%m/%Y %H:%M:%S",
            "%m/%d/%y %I:%M:%S %p",
            "%d.%m.%Y %X",
            "%d-%b-%Y %X",
            "%Y-%m-%dT%X",
            "%y/%m/%d %X",
        ]
    ),
)
def test_timestamp_in_any_spelling_is_read_rightly_or_called_ambiguous(load, stamps, spelling):
    stamps = [stamp.replace(microsecond=0) for stamp in stamps]
    try:
        origin, seconds = timed(load, "timestamp", *(stamp.strftime(spelling) for stamp in stamps))
    except InputError as error:
        assert "ambiguous" in str(error)
    else:
        assert [origin + timedelta(seconds=second) for second in seconds] == sorted(stamps)


@given(
    rows=st.lists(
        st.tuples(st.integers(0, 9), st.text('ab,;"|\té', min_size=1, max_size=4), st.integers(-500, 9_999)),
        min_size=1,
        max_size=6,
    ),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    mark=st.sampled_from(".,"),
)
def test_any_csv_dialect_gives_the_readings_that_were_written(load, rows, delimiter, quoting, encoding, mark):
    def written(rows):
        text = io.StringIO()
        writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
        writer.writerow(["time_s", "sensor", "space", "quantity", "value"])
        for time, name, tenths in rows:
            writer.writerow([time, f"<{name}>", "hall", "temperature", str(tenths / 10).replace(".", mark)])
        return text.getvalue().encode(encoding)

    log = load(written(rows))
    assert sorted(facts(log)) == sorted((t * 1_000, f"<{name}>", v * 100_000) for t, name, v in rows)
    assert load(written(rows[::-1])) == log


@settings(max_examples=300)
@given(
    st.sampled_from(
        [
            (LONG, None),
            (WIDE, MAP),
            (WIDE.replace("\n0", "\n2024-02-01 10:00").replace("\n60", "\n1 Feb 24 11:00"), MAP),
        ]
    ),
    st.lists(
        st.tuples(st.integers(0, 110), st.integers(0, 6), st.text(',;"\n\0:/.-e(9%é', max_size=3)), max_size=3
    ),
)
def test_damaged_log_gives_readings_or_an_error_that_names_the_file(load, sample, edits):
    text, rows_of_map = sample
    for at, length, new in edits:
        text = text[:at] + new + text[at + length :]
    try:
        times = [reading.time_ms for reading in load(text, rows_of_map).readings]
    except InputError as error:
        assert ".csv" in str(error)
    else:
        assert times
        assert times == sorted(times)


def test_header_with_umlauts_matches_its_map_in_a_windows_code_page(load):
    text = "Timestamp;RM Küche;T Küche;RM Flur\r\n02.01.2024 14:30:00;0;21,5;0\r\n"
    assert facts(load(text.encode("cp1252"), "RM Küche,hall,smoke,%/m\n")) == [(0, "RM Küche", 0)]


def test_sensor_name_in_a_code_page_is_taken_only_if_the_map_confirms_it(load):
    text = "time_s;sensor;space;quantity;value\n0;RM Küche;hall;smoke;0\n".encode("cp1252")
    assert facts(load(text, "RM Küche,hall,smoke,\n")) == [(0, "RM Küche", 0)]
    assert "line 2: the letters of the sensor" in refusal(load, text)
    wide = "time_s;RM Küche\n0;0\n".encode("cp850")
    assert "log.csv is not in Unicode" in refusal(load, wide, "RM Küche,hall,smoke,%/m\n")


def test_seconds_that_a_spreadsheet_dropped_do_not_move_readings(load):
    rows, mapped = "timestamp;T1\n02.01.2024 14:30;21\n02.01.2024 14:31;22\n", "T1,101,temperature,C\n"
    assert [reading.time_ms for reading in load(rows, mapped).readings] == [0, 60_000]
    message = refusal(load, rows + "02.01.2024 14:31;95\n", mapped)
    assert "line 4: the time 2024-01-02 14:31 comes twice and has no seconds" in message
