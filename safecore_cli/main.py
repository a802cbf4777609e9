"""The entry point. Exit status 0 is success, 1 a finding and 2 bad input."""

import atexit
import gc
import importlib
import io
import keyword
import os
import re
import sys
import traceback
from collections import Counter
from itertools import pairwise
from typing import Annotated, Any, Final

import typer
from typer.core import TyperGroup, TyperOption

from safecore_cli.terminal import fail

# In the order of `--help`, which lists those with commands of their own last.
_COMMANDS: Final = (
    *("import", "check", "run", "live", "feed", "sim"),
    *("report", "view", "prove", "gate", "evidence", "audit", "study"),
)


class _Commands(TyperGroup):
    """Only the command that is asked for is imported."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for name in [cmd_name] if cmd_name in _COMMANDS else _COMMANDS:  # All, to suggest one for a slip.
            holder = typer.Typer(rich_markup_mode=None)
            module = f"{name}_" if keyword.iskeyword(name) else name
            importlib.import_module(f"safecore_cli.commands.{module}").register(holder)
            self.commands.update(typer.main.get_group(holder).commands)
        return self.commands.get(cmd_name)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        _refuse_repeats(ctx, command, rest)
        return name, command, rest


def _refuse_repeats(parent: Any, command: Any, arguments: list[str]) -> None:
    """Of an option that is given twice, the parser would keep the last and drop the other in silence."""
    context = command.context_class(command, parent, resilient_parsing=True)
    _, rest, given = command.make_parser(context).parse_args(list(arguments))
    for option, times in Counter(given).items():
        is_single = isinstance(option, TyperOption) and not option.multiple
        if times > 1 and is_single and (option.secondary_opts or not option.is_flag):
            names = " or ".join([max(option.opts, key=len), *option.secondary_opts])
            fail(f"{names} is given {times} times, and takes one value; give it once")
    if isinstance(command, TyperGroup) and rest and rest[0] in command.commands:
        _refuse_repeats(context, command.commands[rest[0]], rest[1:])


app = typer.Typer(
    cls=_Commands,
    help="Fire-evacuation routes that provably avoid fire and smoke, with a record of every decision.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"safecore {version('safecore')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _refuse_empty(arguments: list[str]) -> None:
    """An unset shell variable must not become the current folder, the latest run or a default policy."""
    for before, argument in pairwise(["", *arguments]):
        if not argument.strip() or re.fullmatch(r"--[\w-]+=", argument):
            # Only an option is named, since another argument may hold a password.
            option = re.fullmatch(r"(--?[\w-]+)=?", argument.strip() or before)
            fail(f"{f'the value of {option[1]}' if option else 'an argument'} is empty; is a variable unset?")


def main() -> None:
    gc.set_threshold(200_000)  # Plans are many small objects with no cycles; scanning them is wasted.
    atexit.register(gc.freeze)  # So is a last collection.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Finding them reads every installed package.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name must never stop the output.
    _refuse_empty(sys.argv[1:])
    try:
        app(prog_name="safecore")
    except MemoryError as error:
        traceback.clear_frames(error.__traceback__)  # They hold what filled the memory.
        fail("out of memory; split the input, or allow the process more")
    except (ValueError, OSError) as error:
        from safecore import InputError

        if isinstance(error, OSError):
            fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        if isinstance(error, InputError):
            fail(str(error))
        raise


if __name__ == "__main__":
    main()
