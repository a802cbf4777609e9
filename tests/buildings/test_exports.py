"""Logs as other programs and fire panels write them, several at once, and on one clock."""

import os
import random
import threading
import tracemalloc
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from buildings import LogStream, load_log, load_occupants, make_reading, make_sensor
from buildings.logs import spool
from buildings.logs.sensor_map import read_map
from buildings.logs.states import parse_values
from tests.buildings.samples import ANNEX, refusal, write

M = 1_000_000
HEAD = "time_s,space,quantity,value\n"
BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture
def load(tmp_path):
    def load(texts, rows_of_map=None, zone=None):
        texts = texts if isinstance(texts, dict) else {"log.csv": texts}
        mapped = rows_of_map and write(
            tmp_path, "map.csv", "sensor,space,quantity,unit,values\n" + rows_of_map
        )
        return load_log([write(tmp_path, name, text) for name, text in texts.items()], ANNEX, mapped, zone)

    return load


def values(log):
    return [(reading.time_ms / 1000, reading.value) for reading in log.readings]


INFLUX = """#group,false,false,true,true,false,false,true,true,true
#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string,string,string
#default,_result,,,,,,,,
,result,table,_start,_stop,_time,_value,_field,_measurement,place
,,0,{0},{0},2025-03-01T10:00:00Z,40,humidity,air,hall

#group,false,false,true,true,false,false,true,true,true
#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,long,string,string,string
#default,_result,,,,,,,,
,result,table,_start,_stop,_time,_value,_field,_measurement,place
,,1,{0},{0},2025-03-01T10:00:00Z,20,temp,air,hall
,,1,{0},{0},2025-03-01T10:00:10.000000000Z,90,temp,air,hall
""".format("2025-01-01T00:00:00Z")
HOBO = """"Plot Title: Hall"
"#","Date Time, GMT-07:00","Temp, °F (LGR S/N: 1, SEN S/N: 1)","Coupler Detached (LGR S/N: 1)"
1,03/25/25 11:59:55 AM,68,Logged
2,03/25/25 12:00:05 PM,194
"""
NIAGARA = """\ufeffhistory:Site/T1

Timestamp,Trend Flags,Status,Value (°C)
15 oct 2026 12:43:20 CST,{start},{ok},"20,0"
15 oct 2026 12:43:30 CST,{ },"{alarm,unackedAlarm}","90,0"
"""
EXPORTS = {
    "Home Assistant": (
        "entity_id,state,last_changed\nsensor.t,20,2025-03-01T10:00:00.000Z\n"
        "light.a,on,2025-03-01T10:00:01.000Z\nsensor.t,90,2025-03-01T10:00:10.000Z\n",
        "sensor.t",
    ),
    "Grafana": ('sep=,\n"Time","T"\n2025-03-01 10:00:00,20.0 °C\n2025-03-01 10:00:10,90 °C\n', "T"),
    "Grafana by rows": ("Series;Time;Value\nT;2025-03-01T10:00:00Z;20\nT;2025-03-01T10:00:10Z;90\n", "T"),
    "InfluxDB 2": (INFLUX, "hall/temp"),
    "InfluxDB 1": ("name,time,T\nair,1740823200000000000,20\nair,1740823210000000000,90\n", "T"),
    "InfluxDB 1 by tag": (
        "name,tags,time,T,rh\nair,at=hall,1740823200,20,1\nair,at=hall,1740823210,90,1\nair,at=x,1740823210,5,1\n",
        "hall/T",
    ),
    "InfluxDB 1 with other fields": (
        "name,tags,time,rh\nair,at=x,1740823200,1\nname,tags,time,T,rh\nair,at=hall,1740823200,20,1\n"
        "air,at=hall,1740823205,,1\nname,tags,time,T,rh\nair,at=hall,1740823210,90,1\n",
        "hall/T",
    ),
    "InfluxDB 2 with other tags": (
        ",result,table,_time,_value,_field,at\n,,0,2025-03-01T10:00:00Z,20,T,hall\n\n#default,_result,,,,,,\n"
        ",result,table,_field,_time,_value,host,at\n,,1,T,2025-03-01T10:00:10Z,90,gw,hall\n",
        "hall/T",
    ),
    "Home Assistant with a thermostat": (
        "entity_id,state,last_changed,hvac_action\nclimate.a,heat,2025-03-01T10:00:00Z,idle\n"
        "sensor.t,20,2025-03-01T10:00:00Z\nsensor.t,90,2025-03-01T10:00:10Z\n",
        "sensor.t",
    ),
    "Grafana joined by time": ('"Time","T","U"\n1740823200,20,\n1740823205,,1\n1740823210,90,\n', "T"),
    "HOBO with an event": (HOBO + "3,03/25/25 12:00:07 PM,,Logged\n", "Temp"),
    "padded numbers": ("time_s,loop,address,reading\n0,01,010,20\n10,01,010,90\n", "1/10"),
    "heading and number": ("time_s,zone,address,reading\n0,1,2,20\n5,2,1,0\n10,1,2,90\n", "Zone 1"),
    "point named like a time": ("time_s,point,state\n0,T,20\n10,T,90\n", "T"),
    "time named like a sensor": ("t,T (°C)\n0,20\n10,90\n", "T (°C)"),
    "unknown heading": ("time_s,Messstelle,value\n0,T,20\n10,T,90\n", "T"),
    "HOBO": (HOBO, "Temp"),
    "HOBO in a code page": (HOBO.encode("cp1252"), "Temp"),
    "HOBOconnect": ("#,Date-Time (EDT),T (°C)\n1,06/25/2025 10:00:00,20\n2,06/25/2025 10:00:10,90\n", "T"),
    "Niagara by title": (NIAGARA, "Site/T1"),
    "Niagara by file": (NIAGARA, "log"),
    "time named lower down": ("T,C2\nTEMP,TIME\nK,s\n293.15,0\n363.15,10\n", "T"),
    "time named higher up": ("TIME,TEMP\nC1,T\n0,20 C\n10,90\n", "T"),
    "Fortran": ("Time,T\ns,C\n 0.100000-101, 0.200000E+02\n 0.100000E+02, 0.900000E+02  \n", "T"),
    **{
        f"Unix time in 1e-{zeros} s as {heading}": (
            f"{heading},T\n1740823200{'0' * zeros},20\n1740823210{'0' * zeros},90\n",
            "T",
        )
        for zeros in (0, 3, 6, 9)
        for heading in ("Time", "timestamp")
    },
}


@pytest.mark.parametrize("name", EXPORTS)
def test_export_gives_the_readings_that_it_holds(load, name):
    text, sensor = EXPORTS[name]
    unit = "" if sensor == "Temp" or "lower" in name else "C"
    assert values(load(text, f"{sensor},hall,temperature,{unit}")) == [(0, 20 * M), (10, 90 * M)]


@pytest.mark.parametrize(
    ("text", "rows_of_map", "message"),
    [
        (INFLUX, "hall,hall,temperature,C", "has the fields 'humidity' and 'temp'; name one"),
        (INFLUX, "attic,hall,temperature,C", "no row is of a sensor in the map; it has 'temp/air/hall'"),
        ("time,room,T\n0,a,20\n0,b,90\n", "T,hall,temperature,C", "as FILE/COLUMN or DEVICE/COLUMN"),
        ("Time,T0,T,T2\n0,20,20\n10,90,20\n", "T,hall,temperature,C", "line 2: the row '0,20,20' has 3 of 4"),
        ("time,sensor,volts,value,rssi\n0,T,90,3\n", "T,hall,temperature,C", "has 4 of 5 cells"),
        ("when,entity_id,state\n2025-03-01 10:00,T,20\n", "T,hall,temperature,C", "line 1: there is no time"),
        ("time,T,status\n0,20,0\n", "T,hall,temperature,C", "as 'status 0=normal'"),
        ("time,T\n1740823200,20\n0,90\n", "T,hall,temperature,C", "line 3: the time '0' is not a Unix time"),
        ("time,point,state\n0,D,3\n", "D,hall,smoke_alarm,", "explain the numbers in the map"),
        ("time,point,state\n0,D,Feuer\n", "D,hall,smoke_alarm,", "as 'Feuer=alarm'"),
        *(
            (f"time,point,state\n0,D,{word}\n", "D,hall,smoke_alarm,", f"as '{word}=alarm'")
            for word in ("Пожар", "Alram", "*Fire*", "1*")
        ),
        *((f"time,T\n0,{hot}\n", "T,hall,temperature,C", "is not a number") for hot in (">150", "9O", "HI")),
        ("time,room,T\n0,101,20\n5,b,90\n", "T,hall,temperature,C", "has rows of both '101' and 'b'"),
        ("time,zone,device,reading\n0,Z,a,20\n5,Z,b,90\n", "Z,hall,temperature,C", "as 'Z/a'"),
        ("time,loop,address,event\n0,1,7,ok\n5,2,7,Fire\n", "7,hall,smoke_alarm,", "as '1/7'"),
        (
            "time,zone,address,event\n0,1,2,Fire\n",
            "1,hall,smoke_alarm,\n2,101,smoke_alarm,",
            "as 'address 2'",
        ),
        ("s,%/m\nTime,S\n10,99.9\n", "S,hall,smoke,", "could be obscuration or transmission"),
        ("time,point,event\n0,D,ok\n5,E,Fire\n", "D,hall,smoke_alarm,", "line 3: 'E' is in alarm ('Fire')"),
        (
            "Time,Timestamp,T\n0,2025-03-01 10:00:00,20\n5,2025-03-01 10:05:00,90\n",
            "T,hall,temperature,C",
            "rates",
        ),
    ],
)
def test_export_that_could_hide_a_fire_is_refused(load, text, rows_of_map, message):
    assert message in refusal(load, text, rows_of_map)


@pytest.mark.parametrize(
    ("status", "value", "state"),
    [
        *((status, 20 * M, "") for status in ("", "{ok}", "Good", "no-fault-detected", "1000", "running")),
        *((status, None, "") for status in ("{fault}", '"{down,stale}"', "Bad_NoComm", "open-loop", "0100")),
        *((status, None, "disabled") for status in ("{disabled}", '"{F,F,F,T}"', "Out of service")),
    ],
)
def test_status_column_says_whether_a_value_stands(load, status, value, state):
    for text in (f"time,T,Status\n0,20,{status}\n", f"time,sensor,value,quality\n0,T,20,{status}\n"):
        (reading,) = load(text, "T,hall,temperature,C,status running=normal").readings
        assert (reading.value, reading.state) == (value, state)


@pytest.mark.parametrize(
    "text",
    [
        "time,A,B,B status,A_Status\n0,1,2,ok,bad\n",
        "time,A,A quality,B,State\n0,1,bad,2,OK\n",
        "time,A,Status,B,Status\n0,1,bad,2,ok\n",
        "time,Status,A,Status,B\n0,bad,1,ok,2\n",
    ],
)
def test_each_column_has_its_own_status(load, text):
    assert values(load(text, "A,hall,temperature,C\nB,101,temperature,C")) == [(0, None), (0, 2 * M)]


def test_alarm_counts_whatever_its_status_says(load):
    assert values(load("time,D,status\n0,0,fault\n5,1,fault\n", "D,hall,smoke_alarm,")) == [(0, None), (5, M)]


@pytest.mark.parametrize(
    ("unit", "quantity", "cells", "expected"),
    [
        ("%/m", "smoke", (100, 70), (0, 300_000)),  # TRANSMISSION
        ("%/m", "smoke", (0, 100), (0, M)),  # CHAMBER OBSCURATION
        ("m", "smoke", (30, 3), (0, 632_121)),  # VISIBILITY, which stops at 30 m.
        ("kg/m3", "smoke", (0, 2.6469e-4), (0, 900_022)),
        ("status", "smoke_alarm", (-1, 1), (0, M)),
        ("1=yes", "heat_alarm", (0, 1), (0, M)),
        ("mol %", "co", (0, 0.12), (0, 1_200 * M)),
        ("kg/kg", "co", (0, 0.002801), (0, 2_897 * M)),
        ("mol/mol", "o2", (0.209, 0.15), (20_900_000, 15 * M)),
        ("m", "layer_height", (2.4, 1.2), (2_400_000, 1_200_000)),
    ],
)
def test_units_of_fire_models_are_read(load, unit, quantity, cells, expected):
    log = load(f's,{unit}\nTime,"D"\n0.0,{cells[0]}\n10.0,{cells[1]}\n', f"D,hall,{quantity},")
    assert tuple(reading.value for reading in log.readings) == expected


def test_unmapped_sensors_are_named_with_the_hottest_first(load):
    log = load("#,Time,T,U,V (°C),Battery,Note\n,s,C,,,V,\n1,0,20,900,600,12,hi\n", "T,hall,temperature,C")
    assert log.notes == ("log.csv: not in the map, so not read: 'V (°C)' (up to 600), 'U' (up to 900)",)
    assert "'light.a'" in load(EXPORTS["Home Assistant"][0], "sensor.t,hall,temperature,C").notes[0]


@pytest.mark.parametrize(
    ("raw", "table", "expected"),
    [
        *((raw, "", (0, "")) for raw in ("Normal", "OFF", "Fire cleared", 0)),
        *((raw, "", (M, "")) for raw in ("ALARM", "Fire Alarm", "on", 1)),
        (2, "", (2 * M, "")),
        ("Loop 2 fault", "", (None, "")),
        *((raw, "", (None, "")) for raw in ("Trouble", "unavailable", "???", 3)),
        ("PRE ALARM", "", (0, "pre_alarm")),
        ("Isolated", "", (None, "disabled")),
        (1, "bacnet", (0, "pre_alarm")),
        ("3.0", "bacnet", (None, "")),
        ("true", "bacnet", (M, "")),
        (256, "bacnet; 256=alarm", (M, "")),
        ("false", "inverted", (M, "")),
        ("STÖRUNG", "Feuer=alarm, Störung=fault", (None, "")),
        ("anything", "*=fault", (None, "")),
    ],
)
def test_state_of_a_point(raw, table, expected):
    reading = make_reading(make_sensor("hall", "smoke_alarm"), 0, raw, parse_values(table))
    assert (reading.value, reading.state) == expected


def test_unreadable_value_of_a_mapped_sensor_is_a_fault_and_the_log_goes_on(load):
    rows_of_map = "D,hall,smoke_alarm,,0=normal;2=alarm\nT,101,temperature,C"
    log = load("time,D,T\n0,7,E-03\n5,2,90\n", rows_of_map)
    assert values(log) == [(0, None), (0, None), (5, M), (5, 90 * M)]
    assert "taken as faults: '7' ('D', line 2), 'E-03' ('T', line 2)" in log.notes[0]


def test_alarm_may_be_any_number_above_nought_and_a_map_may_have_other_heights(tmp_path):
    mapped = write(tmp_path, "m.csv", "sensor,space,quantity,height\nD,hall,smoke_alarm,8\n")
    log = load_log(write(tmp_path, "l.csv", "time,D\n0,2\n5,255\n"), ANNEX, mapped)
    assert (values(log), log.sensors[0].height_mm) == ([(0, 2 * M), (5, 255 * M)], None)


def test_zone_is_in_alarm_while_any_of_its_devices_is(load):
    events = (
        "A,Fire",
        "B,Normal",
        "B,Pre-alarm",
        "B,Disabled",
        "B,Reset",
        "A,Reset",
        "B,Fire",
        ",Reset",
        "A,ok",
    )
    rows = "".join(f"{time},Z,{event}\n" for time, event in enumerate(events))
    log = load("time_s,zone,device,event\n" + rows, "Z,hall,smoke_alarm,")
    assert values(log) == [(0, M), (5, 0), (6, M), (7, 0), (8, 0)]


def test_cure_for_an_unmapped_alarm_spares_the_mapped_ones(load):
    rows = "time_s,point,event\n0,E,Fire\n5,D,Fire\n"
    assert "put 'E=ignore'" in refusal(load, rows, "D,hall,smoke_alarm,")
    assert values(load(rows, "D,hall,smoke_alarm,,E=ignore")) == [(5, M)]


def test_word_never_stands_for_a_calm_measurement():
    heat, oxygen = make_sensor("hall", "temperature"), make_sensor("hall", "o2")
    assert make_reading(heat, 0, "normal").value is None
    assert make_reading(heat, 0, "327.67", parse_values("327.67=fault")).value is None
    assert make_reading(heat, 0, "alarm").value > 400 * M
    assert [make_reading(oxygen, 0, raw).value for raw in ("alarm", "inf")] == [0, None]


PANEL = """Date,Time,Loop,Address,Event,State,User
14/01/2027,14:36:00,1,2,Fire,Active,
14/01/2027,14:35:00,,,System Reset,,Warden
14/01/2027,14:33:00,,,Silence,,Warden
14/01/2027,14:32:00,,,Mains fault,Active,
14/01/2027,14:31:00,1,2,Fire,Active,
14/01/2027,14:30:30,1,2,Pre-alarm,Active,
14/01/2027,14:30:00,2,1,Trouble,Active,
"""


def test_panels_event_log_gives_states_and_resets(load):
    log = load(PANEL, "1/2,hall,smoke_alarm,\n2/1,101,heat_alarm,")
    assert [(r.time_ms // 1000, r.sensor.id, r.value, r.state) for r in log.readings] == [
        (0, "2/1", None, ""),
        (30, "1/2", 0, "pre_alarm"),
        (60, "1/2", M, ""),
        (300, "1/2", 0, ""),
        (360, "1/2", M, ""),
    ]
    assert [(a.time_ms, a.kind, a.target, a.operator) for a in log.actions] == [
        (300_000, "reset", "", "Warden")
    ]


def test_reset_of_one_point_leaves_the_others_and_yields_to_an_alarm_of_its_instant(load):
    rows = "time_s,sensor,value\n0,A,1\n0,B,1\n10,A,Rückstellung\n20,A,1\n20,A,reset\n"
    log = load(rows, "A,hall,smoke_alarm,,Rückstellung=reset\nB,101,smoke_alarm,")
    assert values(log) == [(0, M), (0, M), (10, 0), (20, M)]
    assert [action.target for action in log.actions] == ["hall", "hall"]


def test_reset_of_something_else_resets_no_alarm(load):
    rows = "time_s,point,event\n0,A,Fire\n10,T,reset\n20,Router,reset\n"
    log = load(rows, "A,hall,smoke_alarm,\nT,hall,temperature,C")
    assert (values(log), log.actions) == ([(0, M), (10, None)], ())
    assert "'Router'" in log.notes[0]


def test_panels_reset_spares_the_alarms_of_another_file(load):
    files = {"a.csv": "time_s,point,event\n0,A,Fire\n9,Panel 1,Reset\n", "b.csv": "time_s,B\n0,1\n"}
    log = load(files, "A,hall,smoke_alarm,\nB,101,smoke_alarm,")
    assert (values(log), [action.target for action in log.actions]) == ([(0, M), (0, M), (9, 0)], ["hall"])


def test_map_says_how_a_sensor_reports(tmp_path):
    head = "sensor;space;quantity;heartbeat_s;height_m;topic;value_path;time_path;availability;values\n"
    rows = "Z;hall;smoke_alarm;90;2,4;a/b;x.y;t;a/up;bacnet\nZ;101;smoke_alarm\n"
    entry = read_map(write(tmp_path, "m.csv", head + rows), ANNEX)["Z"]
    assert (entry.sensor.places, entry.sensor.heartbeat_ms, entry.sensor.height_mm) == (
        ("101", "hall"),
        90_000,
        2_400,
    )
    assert (entry.topic, entry.value_path, entry.time_path, entry.availability) == ("a/b", "x.y", "t", "a/up")
    for rest, message in (
        ("0", "heartbeat_s is 0"),
        (";2400", "from 0 to 100"),
        (";;a/#", "has a wildcard"),
        (";;;;;;1=alram", "did you mean 'alarm'?"),
        ("5\nZ;101;smoke_alarm;6", "line 3: 'Z' has another heartbeat_s"),
    ):
        assert message in refusal(
            read_map, write(tmp_path, "m.csv", f"{head}Z;hall;smoke_alarm;{rest}"), ANNEX
        )


def test_elapsed_time_beside_timestamps_keeps_its_zero_and_gains_a_date(load):
    files = {
        "a.csv": "Timestamp,Time,T\n2025-03-01 10:00:00,-150,20\n2025-03-01 10:02:40,10,90\n",
        "b.csv": "timestamp,U\n2025-03-01 10:02:35,30\n",
    }
    log = load(files, "T,hall,temperature,C\nU,101,temperature,C")
    assert log.origin == datetime(2025, 3, 1, 10, 2, 30)
    assert values(log) == [(-150, 20 * M), (5, 30 * M), (10, 90 * M)]


@pytest.mark.parametrize("heading", ["t (s)", "Elapsed", "Time since ignition (s)", "time_s"])
def test_elapsed_time_is_known_by_other_headings(load, heading):
    text = f"Date,Time,{heading},U\n13/03/2025,10:00:00,-150,20\n13/03/2025,10:02:40,10,90\n"
    log = load(text, "U,hall,temperature,C")
    assert (log.origin, values(log)[1]) == (datetime(2025, 3, 13, 10, 2, 30), (10, 90 * M))


def test_log_may_come_down_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[HEAD + "5,hall,smoke,0.5\n"], daemon=True).start()
    assert values(load_log(pipe, ANNEX)) == [(5, 500_000)]


def test_trends_with_one_heading_are_told_apart_by_their_files(load):
    files = {"a.csv": "time,Value\n0,20\n10,90\n", "b.csv": "time,Value\n1,21\n11,22\n"}
    assert "map each by the name of its file, as 'a'" in refusal(load, files, "Value,hall,temperature,C")
    log = load(files, "a,hall,temperature,C\nb/Value,101,temperature,C")
    assert [reading.sensor.places[0] for reading in log.readings] == ["hall", "101", "hall", "101"]


def dated(*times):
    return "timestamp,space,quantity,value\n" + "".join(f"{time},hall,smoke,0\n" for time in times)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (HEAD + "0,101,smoke,0", "b.csv has elapsed times and"),
        (dated("2025-03-01T09:00:10Z"), "as in --timezone Europe/Berlin"),
        (dated("2025-03-01 10:00:00").replace(",0", ",0.5"), "conflicts with line 2 of"),
    ],
)
def test_logs_that_do_not_fit_together_are_refused(load, other, message):
    assert message in refusal(load, {"a.csv": dated("2025-03-01 10:00:00"), "b.csv": other})


@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        (["2025-03-30 01:59:50", "2025-03-30 03:00:00"], [0, 10]),
        (["2024-10-27 01:59:00", "2024-10-27 02:59:00", "2024-10-27 02:00:00"], [0, 3600, 3660]),
        (["2025-03-01 10:00:00", "2025-03-01T09:00:10Z"], [0, 10]),
        (["2024-10-27 02:30:00 CEST", "2024-10-27 02:30:00 CET"], [0, 3600]),
    ],
)
def test_named_zone_settles_local_times(load, times, seconds):
    assert [time for time, _ in values(load(dated(*times), zone=BERLIN))] == seconds


def test_event_log_is_followed_through_a_repeated_hour_or_refused(load):
    def read(*times, zone=BERLIN):
        rows = "".join(
            f"2025-10-26 {time},{point},Fire\n" for time, point in zip(times, "ABCA", strict=False)
        )
        log = load("time,point,event\n" + rows, "".join(f"{p},hall,smoke_alarm,\n" for p in "ABC"), zone)
        return [time for time, _ in values(log)]

    assert read("01:59:00", "02:59:00", "02:00:00", "02:01:00") == [0, 3600, 3660, 3720]
    assert "line 3: the local time 2025-10-26 02:00:52 is ambiguous" in refusal(read, "02:59:52", "02:00:52")
    assert "goes back within it" in refusal(lambda: read("02:59:52", "02:00:52", zone=None))
    assert "line 2" in (message := refusal(read, "02:10:00", "02:20:00")) and "which time round" in message


def test_origin_of_unix_time_is_the_first_reading(load):
    assert load(HEAD + "1740823210,hall,smoke,0").origin == datetime(2025, 3, 1, 10, 0, 10, tzinfo=UTC)


def test_times_of_day_begin_a_scenario_and_a_stopwatch_is_left_alone(load):
    assert values(load(HEAD + "10:00:00,hall,smoke,0\n10:00:10,hall,smoke,1").from_zero()) == [
        (0, 0),
        (10, M),
    ]
    assert values(load(HEAD + "0:01:00,hall,smoke,1").from_zero()) == [(60, M)]


DATED, OF_DAY = dated("2027-01-14 14:30:00", "2027-01-14 14:35:00"), HEAD + "14:30:00,hall,smoke,0"


@pytest.mark.parametrize(
    ("log", "heading", "cell", "expected"),
    [
        (DATED, "Date,Time", "14/01/2027,14:30:10", 10),
        (DATED, "Date,time_s", "14/01/2027,14:30:10", 10),
        (DATED, "timestamp", "2027-01-14 14:29:00", -60),
        (DATED, "timestamp", "2027-01-14 15:30:00", "begins 55 minutes after the last reading"),
        (DATED, "time_s", "14:30:10", 10),
        (DATED, "time_s", "10", 10),
        (DATED, "time", "0:12:00", 720),
        (DATED, "time", "08:00:00", "nothing shows how they line up"),
        (DATED, "timestamp", "1799937010", "--timezone"),
        (dated("1799937000000"), "time_s", "1799937010", 10),
        (OF_DAY, "time", "14:30:10", 52_210),
        (OF_DAY, "time_s", "10", "has elapsed times and"),
        (HEAD + "0,hall,smoke,0", "timestamp", "2027-01-14 14:29:00", "has dates and"),
    ],
)
def test_badges_are_on_the_logs_clock_or_are_refused(load, tmp_path, log, heading, cell, expected):
    arguments = (write(tmp_path, "o.csv", f"id,space,{heading}\nP1,hall,{cell}\n"), ANNEX, load(log).clock)
    if isinstance(expected, str):
        assert expected in refusal(load_occupants, *arguments)
    else:
        assert load_occupants(*arguments)[0].time_ms == expected * 1000


@pytest.fixture
def small_runs(monkeypatch):
    for name, size in (
        ("_RUN_ROWS", 2_000),
        ("_BLOCK_ROWS", 50),
        ("_BATCH_ROWS", 200),
        ("_IN_MEMORY_BYTES", 1),
    ):
        monkeypatch.setattr(spool, name, size)


def test_long_log_in_any_order_comes_out_by_time_and_sensor(load, small_runs):
    rows = [(time, name, time % 97) for time in range(3_000) for name in "ABC"]
    shuffled = random.Random(1).sample(rows, len(rows))
    for order in (rows, rows[::-1], sorted(rows, key=lambda row: row[1]), shuffled):
        text = "time_s,sensor,value\n" + "".join(",".join(map(str, row)) + "\n" for row in order)
        log = load(text, "".join(f"{name},hall,temperature,C\n" for name in "ABC"))
        assert [(r.time_ms // 1000, r.sensor.id, r.value // M) for r in log.readings] == rows


def test_what_is_far_down_a_long_log_still_counts(load):
    rows = "".join(f"01/02/2025 10:{n // 60:02}:{n % 60:02};1,125;;;;;;\n" for n in range(3_000))
    text = f"time;T;;;;;;note\n{rows}13/02/2025 10:00:00;20,5\n"
    log = load(text, "T,hall,temperature,C")
    assert (log.origin, log.readings[0].value) == (datetime(2025, 2, 1, 10), 1_125_000)
    assert "line 3003" in refusal(load, text + "13/02/2025 10:00:01;hot\n", "T,hall,temperature,C")


def test_memory_does_not_grow_with_the_length_of_a_log(tmp_path, small_runs):
    def peak(rows):
        path = write(tmp_path, "log.csv", HEAD + "".join(f"{n},hall,temperature,20\n" for n in range(rows)))
        tracemalloc.start()
        assert sum(map(len, LogStream(path, ANNEX).batches())) == rows
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(30_000) < peak(10_000) + M  # Held whole, the extra readings would take over 2 MB.
