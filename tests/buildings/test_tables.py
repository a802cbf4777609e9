"""Occupants and sensor maps, and what all tables share."""

import io

import openpyxl
import pytest

from buildings import load_occupants, load_sensor_map
from safecore import Building, Occupant, Position, Sensor, Space
from tests.buildings.samples import ANNEX, refusal, workbook, write


@pytest.fixture
def occupants(tmp_path):
    return lambda content, building=ANNEX: load_occupants(write(tmp_path, "o.csv", content), building)


def test_later_row_keeps_what_was_said_of_the_occupant(occupants):
    text = "ID;Space;Mobility;Step-free;time_s;Notes\nP1;outdoors;;;12,5\nP1;KÜCHE;0,5;Yes;;x\n007;1.10\n"
    slow = Occupant("P1", step_free=True, mobility=500)
    assert occupants(text) == (
        Position(Occupant("007"), "1.10", 0),
        Position(slow, "Küche", 0),
        Position(slow, "outdoors", 12_500),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,space\n\nP1,hal", "o.csv, line 3: 'hal' is not a space of 'Annex'; did you mean 'hall'?"),
        ("id,space\nP1,1.1", "'1.1' is not a space"),
        ("id,space\nP1,d1", "'d1' is not a space"),
        ("id,space\nP1,hall\nP1,101", "line 3: 'P1' is listed twice"),
        ("id,space\n,hall", "line 2: the id is blank"),
        ("id,space,stepfre\nP1,hall,1", "there is no column 'step_free'; if 'stepfre' is meant"),
        ("id,space,tme_s\nP1,hall,1", "there is no column 'time_s'; if 'tme_s' is meant"),
        ("id,space,step_free\nP1,hall,maybe", "write yes or no"),
        ("id,space,step_free,time_s\nP1,hall,1,0\nP1,101,0,5", "line 3: 'P1' has a different step_free"),
        ("id,space,mobility\nP1,hall,0", "above 0"),
        ("id,space,Space\nP1,hall,101", "two columns are named 'space'"),
        ('id,space\n"P1,hall\nP2,hall\nP3,hall', "line 2: not valid CSV"),
        ('"id,space\nP1,hall', "line 1: not valid CSV"),
        ("A1,hall\nid,space\nP1,hall", "line 1: this row is above the header"),
        ("id,space\nA1,hall\nid,space,mobility\nP1,hall,1", "line 3: the row has 3 cells"),
        ("id,space\n", "no rows under the header"),
        ("P1,hall", "no header in the first 100 rows; expected the columns id, space"),
        ("", "the file is empty"),
        (b"\xd0\xcf\x11\xe0....", "save it as plain .xlsx or CSV"),
        (b"PK\x03\x04....", "not a readable .xlsx workbook"),
    ],
)
def test_faulty_table_is_refused_with_line_and_cause(occupants, text, message):
    assert message in refusal(occupants, text)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_accent_far_down_the_file_is_decoded(occupants, encoding):
    text = "id,space\n" + "".join(f"Person number {n},hall\n" for n in range(12_000)) + "Zoe,Küche\n"
    assert occupants(text.encode(encoding))[-1].space == "Küche"


def test_ids_that_differ_only_by_case_are_not_confused(occupants):
    building = Building("B", (Space("Hall"), Space("hall")), ())
    assert occupants("id,space\nP1,Hall", building)[0].space == "Hall"
    assert "could be 'Hall' or 'hall'" in refusal(occupants, "id,space\nP1,HALL", building)


def test_ids_that_a_spreadsheet_made_numbers_are_recovered(occupants):
    rows = [["id", "space"], [(7, "000"), 1.1], [2, 7], [3, 101.0]]
    found = [(p.occupant.id, p.space) for p in occupants(workbook([["Notes"]], rows))]
    assert found == [("007", "1.10"), ("2", "007"), ("3", "101")]


def test_spreadsheet_number_that_fits_two_ids_is_not_guessed(occupants):
    building = Building("B", (Space("1.1"), Space("1.10")), ())
    message = refusal(occupants, workbook([["id", "space"], ["P1", 1.1]]), building)
    assert "sheet 'Sheet1', row 2: '1.1' could be '1.1' or '1.10'; format the column as text" in message


def test_second_worksheet_of_people_is_not_silently_dropped(occupants):
    sheets = [["id", "space"], ["P1", "hall"]], [["id", "space", "mobility"], ["P2", "hall", 1]]
    assert "both hold such a table" in refusal(occupants, workbook(*sheets))


def test_formula_that_was_never_calculated_is_not_a_blank(occupants):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in (["id", "space", "step_free"], ["P1", "hall", "=1=1"]):
        book.active.append(row)
    book.save(data)
    assert "a formula has no result" in refusal(occupants, data.getvalue())


def test_one_sensor_may_cover_several_spaces(tmp_path):
    text = "sensor,space,quantity,unit\nZ1,hall,smoke_alarm,\nT1,front,temperature,°F\nZ1,101,smoke_alarm,\n"
    assert load_sensor_map(write(tmp_path, "m.csv", text), ANNEX) == (
        Sensor("T1", "temperature", ("front",), "F"),
        Sensor("Z1", "smoke_alarm", ("101", "hall"), ""),
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("T1,outdoors,temperature,C", "line 2: 'outdoors' takes no readings"),
        ("T1,hall,temperature,C\nT1,101,temperature,F", "line 3: 'T1' has another quantity or unit"),
        ("T1,hall,smoke,C", "'C' is not a unit of smoke"),
        ("N1,d1,headcount,", "a headcount is of a space"),
    ],
)
def test_faulty_map_is_refused(tmp_path, rows, message):
    path = write(tmp_path, "m.csv", "sensor,space,quantity,unit\n" + rows)
    assert message in refusal(load_sensor_map, path, ANNEX)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "cp1252") for name in ("Küche", "Büro", "Straße", "Entrée", "T °C", "Zoë")),
        ("Dvořák", "cp1250"),
        ("Кухня", "cp1251"),
        ("会議室", "cp932"),
    ],
)
def test_short_table_in_a_windows_code_page_finds_its_space(occupants, name, encoding):
    building = Building("B", (Space(name),), ())
    assert occupants(f"id;space\r\nP1;{name}\r\n".encode(encoding), building)[0].space == name


MISREAD = [("Hélène", "cp1252"), ("Şule", "cp1254"), ("Ян", "cp1251"), ("Jürgen", "mac_roman")]


@pytest.mark.parametrize(("name", "encoding"), MISREAD)
def test_name_that_nothing_confirms_is_not_guessed_from_a_code_page(occupants, tmp_path, name, encoding):
    people, sensors = f"id;space\nP1;hall\n{name};hall\n", f"sensor;space;quantity\n\n{name};hall;smoke\n"
    for message in (
        refusal(occupants, people.encode(encoding)),
        refusal(load_sensor_map, write(tmp_path, "m.csv", sensors.encode(encoding)), ANNEX),
    ):
        assert "line 3: the letters of the" in message and "save it as CSV UTF-8" in message
    for unicode in ("utf-8", "utf-8-sig", "utf-16"):
        assert {position.occupant.id for position in occupants(people.encode(unicode))} == {"P1", name}


def test_space_lost_to_a_wrong_code_page_is_blamed_on_the_encoding(occupants):
    message = refusal(occupants, "id;space\nP1;Küche\n".encode("cp850"))
    assert "line 2" in message and "is not in Unicode" in message
    assert "Unicode" not in refusal(occupants, "id;space;note\nP1;hal;Küche\n".encode("cp1252"))


def test_true_and_false_are_read_as_a_german_excel_saves_them(occupants):
    found = occupants("id;space;step_free\nP1;hall;WAHR\nP2;hall;FALSCH\nP3;hall;Ja\nP4;hall;nein")
    assert [position.occupant.step_free for position in found] == [True, False, True, False]


HUB = Building(
    "Hub", (Space("1-1/1", part_of="1-1"), Space("1-1/2", part_of="1-1"), Space("1-3", name="Küche")), ()
)


@pytest.mark.parametrize("cell", ["01. Mrz", "3-Jan", "Jan 03", "01.03.2024", "2024-03-01T00:00:00"])
def test_id_that_a_spreadsheet_made_a_date_is_explained(occupants, cell):
    assert "turns an id such as '1-1' into a date" in refusal(occupants, f"id;space\nP1;{cell}", HUB)
    assert "into a date" not in refusal(occupants, f"id;space\nP1;{cell}", Building("B", (Space("a"),), ()))


def test_name_in_place_of_an_id_gives_the_id_and_parts_are_not_offered(occupants):
    assert "it is the name of '1-3'" in refusal(occupants, "id,space\nP1,küche", HUB)
    assert refusal(occupants, "id,space\nP1,xyz", HUB).endswith("choose from '1-1', '1-3', 'outdoors'")
