"""Input past a limit is refused in a process that has little memory and little CPU time."""

import io
import subprocess
import sys
import zipfile

import pytest

from buildings import limits
from buildings.documents.syntax import parse_json
from buildings.documents.yaml_loader import parse_yaml
from tests.buildings.ifc.cases import house
from tests.buildings.samples import refusal, workbook, write

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (600_000_000, 600_000_000))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
import buildings, safecore
building = safecore.Building("B", (safecore.Space("a"),), ())
try:
    if sys.argv[1].endswith((".json", ".yaml", ".ifc")):
        buildings.load_building(sys.argv[1])
    elif sys.argv[1].endswith(".people"):
        buildings.load_occupants(sys.argv[1], building)
    else:
        buildings.load_log(sys.argv[1], building, *sys.argv[2:])
except safecore.InputError as error:
    print(error)
"""
HEAD = "time_s,space,quantity,value\n"


def capped(*paths):
    command = [sys.executable, "-c", CAPPED, *paths]
    result = subprocess.run(command, capture_output=True, text=True, env={"OPENBLAS_NUM_THREADS": "1"})
    paths[0].unlink()
    assert result.returncode == 0, result.stderr[-1_000:]
    return result.stdout


def alias_bomb(first, level):
    return f"a0: &a0 {first}\n" + "".join(
        f"a{n + 1}: &a{n + 1} {level.replace('*', f'*a{n}')}\n" for n in range(25)
    )


def with_member(name, change):
    """A sound workbook, with one member replaced by the chunks that `change` makes of it."""
    data = io.BytesIO()
    sound = zipfile.ZipFile(io.BytesIO(workbook([HEAD.strip().split(","), [0, "a", "smoke", 0]])))
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for member in sound.namelist():
            with archive.open(member, "w") as file:
                file.writelines(change(sound.read(member)) if member.endswith(name) else [sound.read(member)])
    return data.getvalue()


def more_rows(rows):
    return with_member("sheet1.xml", lambda xml: [xml.replace(b"</sheetData>", rows + b"</sheetData>")])


CASES = {
    "deep.json": (lambda: "[" * 1_000_000, "limit of 32 levels"),
    "deep.yaml": (lambda: "[" * 1_000_000, "limit of 32 levels"),
    "many.json": (lambda: "[" + "{}," * 5_000_000 + "{}]", "more values than the limit"),
    "many.yaml": (lambda: "- a\n" * 5_000_000, "more values than the limit"),
    "wrong.json": (lambda: '{"links": [], "spaces": [' + "{}," * 1_000_000 + "{}]}", "'id' is missing"),
    "aliases.yaml": (lambda: alias_bomb("x", "[*, *, *, *, *, *, *, *, *]"), "with each alias written out"),
    "merges.yaml": (
        lambda: f"a: &a {{{', '.join(map(str, range(5_000)))}}}\nb: {{<<: [{'*a, ' * 5_000}]}}",
        "limit of",
    ),
    "doubling.yaml": (lambda: alias_bomb("{k: v}", "{<<: [*, *, *, *]}"), "unknown key"),
    "blocks.yaml": (lambda: "- " * 1_000_000, "limit of 32 levels"),
    "text.yaml": (lambda: f"a: &a {'x' * 1_000_000}\nb: [{'*a, ' * 10_000}]", "with each alias written out"),
    "line.csv": (lambda: HEAD + "," * 2_000_000, "a line is longer than the limit"),
    "lines.people": (lambda: "id,space" + "\n" * 6_000_000, "more lines than the limit"),
    "lines-cp1252.people": (lambda: "P,Küche\n".encode("cp1252") * 15_000_000, "more lines than the limit"),
    "cells.csv": (lambda: HEAD + ("," * 510_000 + "x\n") * 100, "more columns than the limit"),
    "columns.csv": (lambda: HEAD + "1," * 200_000, "more columns than the limit"),
    "padded.people": (
        lambda: "id,space" + ",x" * 90_000 + "\n" + "P,a\n" * 100_000,
        "more cells than the limit",
    ),
    "dense.xlsx": (lambda: more_rows(b"<row>" + b"<c/>" * 5_000_000 + b"</row>"), "unpacks to more than"),
    "quoted.csv": (lambda: HEAD + '0,"' + "x\n" * 1_000_000, "not valid CSV"),
    "bomb.xlsx": (
        lambda: with_member("sharedStrings.xml", lambda _: [b" " * 10**6] * 130),
        "unpacks to more than",
    ),
    "entities.xlsx": (
        lambda: with_member("sheet1.xml", lambda _: [b'<!DOCTYPE a [<!ENTITY b "c">]><a/>']),
        "XML entities",
    ),
    "far.xlsx": (lambda: more_rows(b'<row r="2000000000"><c><v>1</v></c></row>'), "over the limit"),
    "sparse.xlsx": (lambda: more_rows(b'<row><c r="XFD3"/></row>' * 10_000), "over the limit"),
}


@pytest.mark.parametrize("name", CASES)
def test_hostile_file_is_refused_within_the_caps(tmp_path, name):
    content, message = CASES[name]
    assert message in capped(write(tmp_path, name, content()))


@pytest.mark.parametrize("name", ["huge.json", "huge.csv"])
def test_huge_file_is_refused_unread(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(2 * limits.LOG_BYTES)
    assert "larger than the limit" in capped(tmp_path / name)


def test_small_model_needs_little_memory(tmp_path):
    assert capped(house().save(tmp_path / "a.ifc")) == ""


def test_truncated_model_larger_than_the_memory_is_refused(tmp_path):
    with (tmp_path / "a.ifc").open("wb") as file:
        file.write(b"ISO-10303-21;")
        file.truncate(650_000_000)
    assert "the model is truncated" in capped(tmp_path / "a.ifc")


def test_too_many_readings_are_refused_before_any_is_made(tmp_path):
    names = [f"T{n}" for n in range(1_000)]
    sensors = "sensor,space,quantity,unit\n" + "".join(f"{name},a,temperature,C\n" for name in names)
    log = ",".join(["time", *names]) + "\n" + ("1," * 1_000 + "1\n") * 10_001
    message = capped(write(tmp_path, "log.csv", log), write(tmp_path, "map.csv", sensors))
    assert "over the limit of 10,000,000 readings" in message


@pytest.mark.parametrize("parse", [parse_json, parse_yaml])
def test_nesting_limit_is_the_stated_one(parse):
    depth = limits.DOCUMENT_DEPTH
    assert str(parse("[" * depth + "]" * depth)).count("[") == depth
    assert "nested more deeply" in refusal(parse, "[" * (depth + 1) + "]" * (depth + 1))


def test_aliases_cannot_nest_past_the_limit():
    assert "nested more deeply" in refusal(parse_yaml, alias_bomb("x", "[[*]]"))
