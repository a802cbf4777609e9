import json
from xml.etree import ElementTree

import pytest

from audit import RecordError, export
from audit.overwriting import check_output, sealed, write_output
from safecore import InputError
from tests.audit.incident import record_incident


def test_no_record_checkpoint_key_or_input_may_be_replaced(file, home, tmp_path):
    record_incident(file)
    (log := tmp_path / "log.csv").write_text("time_s,space,quantity,value\n")
    kept = [file, log, *(path for path in home.rglob("*") if path.is_file())]
    assert len(kept) == 5
    for path in kept:
        for command in (None, "report", "gate", "prove", "view"):
            with pytest.raises(InputError, match="choose another name"):
                check_output(path, command)


@pytest.mark.parametrize(
    "content", ["<!doctype html><p>a", "## a", '{"a": {}}', b"%PDF-1\nstartxref\n9\n%%EOF"]
)
def test_output_is_replaced_only_by_its_own_command_and_only_if_unedited(tmp_path, content):
    path = tmp_path / "out"
    for _ in range(2):
        write_output(path, "gate", content)
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    written = path.read_bytes()
    for command, held in (
        ("view", written),
        ("gate", written + b"My note"),
        ("gate", b"My note\n" + written),
    ):
        path.write_bytes(held)
        with pytest.raises(InputError, match="choose another name"):
            write_output(path, command, content)
        assert path.read_bytes() == held


def test_seal_leaves_each_format_readable():
    assert json.loads(sealed('{"a": 1}', "prove"))["a"] == 1
    assert ElementTree.fromstring(sealed("<a/>", "gate")).tag == "a"
    assert sealed(b"%PDF-1\nstartxref\n9\n%%EOF\n", "report").endswith(b"\nstartxref\n9\n%%EOF\n")


def test_unsealed_output_of_the_first_release_may_be_replaced(tmp_path):
    (page := tmp_path / "a.html").write_text("<!doctype html>\n<title>Route audit: Annex</title>")
    check_output(page, "view")
    with pytest.raises(InputError, match="choose another name"):
        check_output(page, "report")


def test_export_spares_a_file_that_appears_while_it_works(file, tmp_path):
    record_incident(file)
    target = tmp_path / "copy.db"
    with pytest.raises(RecordError, match="never overwrites"):
        export(file, target, progress=lambda *_: target.write_text("mine"))
    assert target.read_text() == "mine"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "output", "victim"),
    [("audit timeline", "a.csv", "a.csv"), ("view", "a.html", "a.html"), ("report", ".", "report.pdf")],
)
def test_commands_spare_a_file_that_they_did_not_write(file, safecore, tmp_path, command, output, victim):
    record_incident(file)
    (tmp_path / victim).write_text("mine")
    done = safecore(*command.split(), file, "-o", output)
    assert (done.returncode, (tmp_path / victim).read_text()) == (2, "mine")
    assert "choose another name" in done.stderr
