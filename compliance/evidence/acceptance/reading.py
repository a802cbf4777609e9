"""Reading sensors."""

from itertools import permutations
from pathlib import Path

from buildings import SensorLog, load_log, load_occupants, make_reading, make_sensor
from compliance.evidence.acceptance import Observations
from safecore import InputError
from safecore.sample import FIVE_ROOMS

_HEAD = "time_s,space,quantity,value\n"
_MAP = "sensor,space,quantity,unit,values\nT,hall,temperature,C,\n"


def _log(folder: Path, *texts: str, sensor_map: str = "") -> SensorLog:
    paths = [folder / f"{number}.csv" for number in range(len(texts) + 1)]
    for path, text in zip(paths, (sensor_map, *texts), strict=True):
        path.write_text(text, "utf-8")
    return load_log(paths[1:], FIVE_ROOMS, paths[0] if sensor_map else None)


def _refusal(folder: Path, text: str, sensor_map: str = "") -> str:
    try:
        _log(folder, text, sensor_map=sensor_map)
    except InputError as error:
        return str(error).removeprefix(str(folder / "1.csv")).partition(":")[0].strip(", ")
    return "accepted"


def check_units(folder: Path, seen: Observations) -> None:
    """Values worked out from each unit's definition, and rounded toward the hazard."""
    for quantity, unit, raw, millionths in (
        ("temperature", "F", "100", 37_777_778),
        ("temperature", "K", "373.15", 100_000_000),
        ("smoke", "%/ft", "8", 239_335),
        ("smoke", "od/m", "0.08", 168_237),
        ("smoke", "transmission", "100", 0),
        ("co", "mol/mol", "0.0012", 1_200_000_000),
        ("o2", "%", "17.0000009", 17_000_000),
    ):
        value = make_reading(make_sensor("hall", quantity, unit), 0, raw).value
        seen.expect(f"{raw} {unit} of {quantity}, in millionths", value, millionths)


def check_faults(folder: Path, seen: Observations) -> None:
    """Blanks, loggers' words for no value, and values that a status column disowns."""
    for cells in (",ok", "NaN,ok", "unavailable,ok", "#DIV/0!,ok", "21,{fault}", "21,bad", "21,{disabled}"):
        (reading,) = _log(folder, f"time_s,T,status\n0,{cells}\n", sensor_map=_MAP).readings
        seen.expect(f"The value of the cells {cells!r}", reading.value, None)


def check_panel_states(folder: Path, seen: Observations) -> None:
    """A point's five states, in words and in BACnet's numbers."""
    states = [(0, ""), (0, "pre_alarm"), (1_000_000, ""), (None, ""), (None, "disabled")]
    sensor_map = "sensor,space,quantity,values\nD,hall,smoke_alarm,bacnet\n"
    for cells in (("Normal", "Pre-alarm", "FIRE", "Trouble", "Disabled"), ("0", "1", "2", "3", "19")):
        rows = "".join(f"{time},D,{cell}\n" for time, cell in enumerate(cells))
        log = _log(folder, "time_s,point,event\n" + rows, sensor_map=sensor_map)
        seen.expect(", ".join(cells), [(reading.value, reading.state) for reading in log.readings], states)


def check_refusals(folder: Path, seen: Observations) -> None:
    """Rows that could disarm a sensor if they were guessed at."""
    for fault, row in (
        ("an unknown space", "5,hal,smoke,0.5"),
        ("a percentage given as an index", "5,hall,smoke,35"),
        ("a missing cell", "5,hall,0.5"),
        ("two readings for one sensor and time", "0,hall,smoke,0.9"),
        ("a panel's code that no map explains", "5,hall,smoke_alarm,3"),
        ("an ambiguous number", '5,hall,co2,"1,234"'),
    ):
        seen.expect(
            f"Where {fault} is refused", _refusal(folder, f"{_HEAD}0,hall,smoke,0\n{row}\n"), "line 3"
        )


def check_unmapped(folder: Path, seen: Observations) -> None:
    """A column of temperatures that the map leaves out."""
    log = _log(folder, "time_s,T,U (C)\n0,21,600\n", sensor_map=_MAP)
    seen.expect("It is named", ["'U (C)'" in note for note in log.notes], [True])


def check_one_clock(folder: Path, seen: Observations) -> None:
    """Logs in Unix time and in two zones, in every order, and badges with dates."""
    head = _HEAD.replace("time_s", "timestamp")
    texts = (
        f"{head}2025-03-01T10:00:00Z,hall,smoke,0\n",
        f"{head}1740823210000,office,smoke,0\n",
        f"{head}2025-03-01 11:00:20+01:00,store,smoke,0\n",
    )
    logs = [_log(folder, *order) for order in permutations(texts)]
    times = {tuple(reading.time_ms for reading in log.readings) for log in logs}
    seen.expect("The readings' times", times, {(0, 10_000, 20_000)})
    (badges := folder / "badges.csv").write_text("id,space,timestamp\nP1,hall,2025-03-01T05:00:15-05:00\n")
    seen.expect("The badge's time", load_occupants(badges, FIVE_ROOMS, logs[0].clock)[0].time_ms, 15_000)
