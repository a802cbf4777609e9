"""How long the input files take to load, each in a fresh process and with its imports.

With `run`, a whole run on 2 million readings, against a bare copy of them into SQLite. With `month`, a run
on 31 days at 1 Hz from four sensors, and on a tenth of that; it takes a few minutes.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import xlsxwriter

import buildings

_CHILD = """
import resource, time
start = time.process_time()
import buildings
{code}
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
"""
_SENSORS = 100
_RUN = """
import contextlib, io, sys
from safecore_cli.main import main
db = f"run{{time.time()}}.db"
sys.argv = ["safecore", "run", "building.json", "--sensors", {log!r}, "--map", "map.csv", "--db", db]
with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SystemExit):
    main()
import sqlite3
assert sqlite3.connect(db).execute("SELECT count(*) FROM sc_readings").fetchone() == ({readings},)
"""
_BARE_COPY = """
import csv, sqlite3
with sqlite3.connect(f"copy{time.time()}.db") as db, open("long.csv", newline="") as file:
    db.execute("CREATE TABLE readings (time REAL, sensor TEXT, value REAL)")
    db.executemany("INSERT INTO readings VALUES (?, ?, ?)", csv.reader(file))
"""


def write_building(path: Path, spaces: int) -> None:
    """Corridors in a row, each with nine rooms."""
    listed, links = [], []
    for n in range(spaces):
        is_corridor = n % 10 == 0
        listed.append(
            {"id": f"s{n}", "kind": "corridor" if is_corridor else "room", "area_m2": 20 + n % 97 / 4}
        )
        to = "outdoors" if n % 500 == 0 else f"s{n - (n % 10 or 10)}"
        links.append({"id": f"d{n}", "from": f"s{n}", "to": to, "length_m": 3 + n % 53 / 10, "width_m": 0.9})
    path.write_text(json.dumps({"format": 1, "name": "Benchmark", "spaces": listed, "links": links}))


def write_inputs(folder: Path) -> None:
    rng = random.Random(1)
    write_building(folder / "small.json", _SENSORS)
    for spaces in (5_000, 50_000):
        write_building(folder / f"{spaces}.json", spaces)
        rows = (f"P{n},s{rng.randrange(spaces)}\n" for n in range(2 * spaces))
        (folder / f"{spaces}.csv").write_text("id,space\n" + "".join(rows))
    buildings.save_building(buildings.load_building(folder / "5000.json"), folder / "5000.yaml")
    mapped = (f"T{n},s{n},temperature,C\n" for n in range(_SENSORS))
    (folder / "map.csv").write_text("sensor,space,quantity,unit\n" + "".join(mapped))
    header = ["time_s", *(f"T{n}" for n in range(_SENSORS))]
    times = [[t, *(round(rng.gauss(40, 10), 2) for _ in range(_SENSORS))] for t in range(10_000)]
    (folder / "wide.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *times]))
    rows = (",".join([str(t), *(f"{rng.gauss(40, 10):.7E}" for _ in header[1:])]) for t in range(10_000))
    (folder / "fds.csv").write_text("\n".join([",".join(header), *rows]))
    for name, some in (("long.csv", times), ("short.csv", times[:1_000])):
        rows = (f"{row[0]},s{n},temperature,{value}\n" for row in some for n, value in enumerate(row[1:]))
        (folder / name).write_text("time_s,space,quantity,value\n" + "".join(rows))
    with xlsxwriter.Workbook(folder / "wide.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate([header, *times[:1_000]]):
            sheet.write_row(index, 0, row)


def measure(folder: Path, code: str, repeats: int) -> tuple[float, ...]:
    """The median CPU seconds, and the peak megabytes of that run."""
    command = [sys.executable, "-c", _CHILD.format(code=code)]
    outputs = (subprocess.check_output(command, cwd=folder, text=True) for _ in range(repeats))
    return sorted(tuple(map(float, output.split())) for output in outputs)[repeats // 2]


def write_site(folder: Path, sensors: int) -> None:
    write_building(folder / "building.json", sensors)
    mapped = (f"T{n},s{n},temperature,C\n" for n in range(sensors))
    (folder / "map.csv").write_text("sensor,space,quantity,unit\n" + "".join(mapped))
    # An installed package has its bytecode.
    os.environ.update(
        SAFECORE_HOME=str(folder), PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{folder}/bytecode"
    )
    subprocess.run(
        [sys.executable, "-c", "import audit.write.logs, safecore_cli.main, safecore_cli.run_output"],
        check=True,
    )


def whole_run(folder: Path, sensors: int = 200, seconds: int = 10_000) -> None:
    rng = random.Random(1)
    write_site(folder, sensors)
    with (folder / "long.csv").open("w") as file:
        file.write("time_s,sensor,value\n")
        file.writelines(f"{t},T{n},{rng.gauss(21, 1):.2f}\n" for t in range(seconds) for n in range(sensors))
    bare_s, _ = measure(folder, _BARE_COPY, 3)
    cpu_s, peak_mb = measure(folder, _RUN.format(log="long.csv", readings=sensors * seconds), 3)
    verdict = "met" if cpu_s <= 4 * bare_s and peak_mb <= 150 else "MISSED"
    print(f"run on {sensors * seconds:,} readings, {sensors} sensors: {cpu_s:.2f} CPU s, {peak_mb:.0f} MB")
    print(f"{cpu_s / bare_s:.1f} times a bare copy's {bare_s:.2f} s; target 4 times and 150 MB: {verdict}")


def month(folder: Path, sensors: int = 4, days: int = 31) -> None:
    rng, peaks = random.Random(1), []
    write_site(folder, sensors)
    for seconds in (days * 8_640, days * 86_400):
        with (folder / "wide.csv").open("w") as file:
            file.write(",".join(["time_s", *(f"T{n}" for n in range(sensors))]) + "\n")
            rows = ([t, *(rng.randrange(200, 230) / 10 for _ in range(sensors))] for t in range(seconds))
            file.writelines(",".join(map(str, row)) + "\n" for row in rows)
        code = _RUN.format(log="wide.csv", readings=sensors * seconds)
        cpu_s, peak_mb = measure(folder, code, 1)
        peaks.append(peak_mb)
        print(f"run on {seconds / 86_400:g} days, {sensors} sensors: {cpu_s:.1f} CPU s, {peak_mb:.0f} MB")
    print(f"target flat memory, within a fifth: {'met' if peaks[1] <= 1.2 * peaks[0] else 'MISSED'}")


def main() -> None:
    people = "buildings.load_occupants('{0}.csv', buildings.load_building('{0}.{1}'))".format
    log = "buildings.load_log({!r}, buildings.load_building('small.json'), {!r})".format
    cases = [
        ("5,000 spaces and 10,000 occupants, JSON", people(5_000, "json"), 5, 0.4),
        ("50,000 spaces and 100,000 occupants, JSON", people(50_000, "json"), 1, 4.0),
        ("5,000 spaces and 10,000 occupants, YAML", people(5_000, "yaml"), 1, None),
        ("100,000 readings, long CSV", log("short.csv", None), 1, None),
        ("1,000,000 readings, long CSV", log("long.csv", None), 1, 5.0),
        ("1,000,000 readings, wide CSV", log("wide.csv", "map.csv"), 1, 5.0),
        ("1,000,000 readings, wide CSV, all different", log("fds.csv", "map.csv"), 1, None),
        ("100,000 readings, wide xlsx", log("wide.xlsx", "map.csv"), 1, None),
    ]
    with tempfile.TemporaryDirectory() as folder:
        # In another process, or each child would inherit this one's peak memory.
        subprocess.run([sys.executable, "-m", "benchmarks.inputs", folder], check=True)
        for title, code, repeats, target_s in cases:
            cpu_s, peak_mb = measure(Path(folder), code, repeats)
            verdict = f"target {target_s} s: {'met' if cpu_s <= target_s else 'MISSED'}" if target_s else ""
            print(f"{title:<44}{cpu_s:6.2f} CPU s{peak_mb:6.0f} MB  {verdict}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] in (["run"], ["month"]):
        with tempfile.TemporaryDirectory() as scratch:
            (whole_run if sys.argv[1] == "run" else month)(Path(scratch))
    elif sys.argv[1:]:
        write_inputs(Path(sys.argv[1]))
    else:
        main()
