import os
import subprocess
import sys
from importlib.metadata import version

import pytest
import typer
from typer.core import TyperGroup, TyperOption
from typer.testing import CliRunner

from safecore_cli.main import app, main


def test_version(safecore):
    assert safecore("--version").stdout == f"safecore {version('safecore')}\n"


def test_help_loads_none_of_the_work():
    script = (
        "import sys, safecore_cli.main as m; m.app(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1].split())
    assert not loaded & {"safecore", "buildings", "audit", "sim", "specs", "compliance", "numpy", "pydantic"}


def test_name_that_the_terminal_cannot_show_does_not_stop_the_output(safecore, tmp_path):
    building = '{"format": 1, "name": "Süd", "spaces": [{"id": "a", "area_m2": 9}], "links": []}'
    (tmp_path / "b.json").write_text(building, encoding="utf-8")
    done = safecore("check", "b.json", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, "S\\xfcd" in done.stdout) == (1, True)


def test_help_cuts_no_command_short(safecore):
    for group in ((), ("audit",), ("study",)):
        commands = safecore(*group, "--help").stdout.split("Commands:")[1]
        assert "..." not in commands


@pytest.mark.parametrize(
    ("arguments", "empty"),
    [
        (("check", "b.json", "--policy", ""), "the value of --policy"),
        (("check", "b.json", "--map="), "the value of --map"),
        (("report", "r.db", "-o", ""), "the value of -o"),
        (("audit", "why", "r.db", "--run", " "), "the value of --run"),
        (("gate", ""), "an argument"),
        (("evidence", "postgresql://bob:secret@127.0.0.1:1/x", ""), "an argument"),
    ],
)
def test_unset_shell_variable_is_refused_by_the_name_of_its_option(safecore, arguments, empty):
    done = safecore(*arguments)
    assert (done.returncode, done.stderr) == (2, f"error: {empty} is empty; is a variable unset?\n")


def test_prove_writes_no_file_that_was_not_asked_for(safecore, tmp_path):
    done = safecore("prove", "--only", "R23")
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])


@pytest.mark.parametrize("option", ["-o", "--junit"])
def test_prove_replaces_only_its_own_results(safecore, tmp_path, option):
    (tmp_path / "b.json").write_text('{"spaces": []}')
    statuses = [
        safecore("prove", "--only", "R23", option, name).returncode for name in ("own", "own", "b.json")
    ]
    assert (statuses, (tmp_path / "b.json").read_text()) == ([0, 0, 2], '{"spaces": []}')


def test_want_of_memory_is_an_error_and_no_traceback(monkeypatch, capsys):
    monkeypatch.setattr("buildings.load_building", lambda path: bytes(2**62))
    monkeypatch.setattr("sys.argv", ["safecore", "check", "b.json"])
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    with pytest.raises(SystemExit, match="2"):
        main()
    assert capsys.readouterr().err.startswith("error: out of memory")


def commands_under(command, context, path=()):
    if not isinstance(command, TyperGroup):
        return [(path, command)]
    named = ((name, command.get_command(context, name)) for name in command.list_commands(context))
    return [found for name, inner in named for found in commands_under(inner, context, (*path, name))]


def test_no_command_drops_a_repeated_option():
    root = typer.main.get_command(app)
    tried = set()
    for path, command in commands_under(root, None):
        for option in command.params:
            if isinstance(option, TyperOption) and not option.multiple and not option.is_flag:
                name = max(option.opts, key=len)
                done = CliRunner().invoke(app, [*path, *[option.opts[-1], *["1"] * option.nargs] * 2])
                assert (done.exit_code, f"{name} is given 2 times" in done.stderr) == (2, True), (path, name)
                tried.add((*path, name))
    assert {("run", "--map"), ("audit", "why", "--at"), ("gate", "--policy")} <= tried
    assert "--sign or --no-sign" in CliRunner().invoke(app, ["run", "--sign", "--no-sign"]).stderr
