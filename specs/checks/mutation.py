"""Mutation testing of everything that is proved or trusted, and of the ranking.

Only running the code can kill a mutant here. The twins play no part, since they would reject any change.
"""

import ast
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final, NoReturn

from specs.model.planting import core_functions
from specs.model.sweep import PARTS
from specs.results import CheckOutcome, Mutant
from specs.source import ROOT, copy_source
from specs.survivors import SURVIVORS
from specs.trusted import trusted_code

# The files that are mutated whole, and the parts of the sweep that bear on each, the likeliest killer first.
_WHOLE_FILES: Final = {
    "safecore/proved/gate.py": ("gate", "by_name"),
    "safecore/proved/hold.py": ("holds",),
    "safecore/proved/latch.py": ("latch", "examples", "fusion"),
    "safecore/proved/promise.py": ("examples", "worlds", "incidents"),
    "safecore/proved/two_tier.py": ("ranking",),
    "safecore/routing/ranking.py": ("ranking", "examples"),
}
_FOR_TRUSTED_CODE: Final = ("examples", "by_name", "incidents")
_RUN_AT_IMPORT: Final = ("_alarm", "_shows", "is_alarm", "is_contact")  # They build the tables of quantities.
_SWAPS: Final[dict[type[ast.AST], type[ast.AST]]] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.FloorDiv: ast.Mult,
    ast.BitOr: ast.BitAnd,
    ast.BitXor: ast.BitOr,
}
_OPPOSITES: Final = {"min": "max", "max": "min", "any": "all", "all": "any"}


@dataclass(frozen=True, slots=True)
class Mutation:
    line: int
    change: str  # The function, and its code before and after. Line numbers would not survive an edit.
    name: str  # The function's, or `Class.method`.
    source: str
    at_import: bool  # It takes effect as the module is imported, so the source is the whole module's.


class _Hang(BaseException):
    """Not an `Exception`, which a cycle would survive."""


def targets() -> dict[str, list[Mutation]]:
    """The mutants of each file. Of any but the whole files, they are those of its trusted functions."""
    trusted = {(code.file, code.name) for code in trusted_code()}
    files = sorted({*_WHOLE_FILES, *(file for file, _ in trusted)})
    by_file = {file: list(mutations((ROOT / file).read_text("utf-8"))) for file in files}
    chosen = {
        file: [m for m in found if file in _WHOLE_FILES or (file, m.name) in trusted]
        for file, found in by_file.items()
    }
    return {file: found for file, found in chosen.items() if found}


def mutations(source: str) -> Iterator[Mutation]:
    tree, seen = ast.parse(source), dict[str, int]()
    members: list[tuple[str | None, ast.stmt]] = [(None, node) for node in tree.body]
    members += [
        (node.name, part) for node in tree.body if isinstance(node, ast.ClassDef) for part in node.body
    ]
    for owner, code in members:
        match code:
            case ast.FunctionDef(name):
                pass
            case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]) if owner is None:
                pass
            case _:
                continue
        at_import = not isinstance(code, ast.FunctionDef) or name in _RUN_AT_IMPORT
        for node, around, put in _places(code, code):
            for mutant in _variants(node):
                change = f"{name}: {_brief(node, mutant, around)}"
                seen[change] = seen.get(change, 0) + 1
                change += f" (#{seen[change]})" if seen[change] > 1 else ""
                put(mutant)
                text = ast.unparse(tree if at_import else code)
                put(node)
                yield Mutation(node.lineno, change, ".".join(filter(None, (owner, name))), text, at_import)


def _places(parent: ast.AST, around: ast.AST) -> Iterator[tuple[Any, ast.AST, Any]]:
    """Each statement and expression, the code around it, and a function that puts another in its place."""
    around = around if isinstance(parent, ast.UnaryOp | ast.keyword | ast.arguments) else parent
    for name, value in ast.iter_fields(parent):
        if name in ("annotation", "returns", "decorator_list") or isinstance(parent, ast.JoinedStr):
            continue
        slots = value if isinstance(value, list) else vars(parent)
        for key, child in enumerate(value) if isinstance(value, list) else [(name, value)]:
            if isinstance(child, ast.stmt | ast.expr):
                yield child, around, lambda new, slots=slots, key=key: slots.__setitem__(key, new)
            if isinstance(child, ast.AST):
                yield from _places(child, around)


def _variants(node: ast.AST) -> Iterator[ast.AST]:
    def but(**changes: object) -> ast.AST:
        changed = copy(node)
        vars(changed).update(changes)
        return changed

    match node:
        case ast.Compare(ops=operators):
            for index, operator in enumerate(operators):
                yield but(ops=[*operators[:index], _SWAPS[type(operator)](), *operators[index + 1 :]])
        case ast.BinOp(op=arithmetic) | ast.AugAssign(op=arithmetic) if type(arithmetic) in _SWAPS:
            yield but(op=_SWAPS[type(arithmetic)]())
        case ast.BoolOp(values=values):
            yield from (but(values=values[:index] + values[index + 1 :]) for index in range(len(values)))
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield operand
        case ast.Constant(bool(truth)):
            yield ast.Constant(not truth)
        case ast.Constant(int(number)):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1))
        case ast.IfExp(body=body, orelse=orelse):
            yield from (body, orelse)
        case ast.If():
            yield from (but(test=ast.Constant(True)), but(test=ast.Constant(False)))
        case ast.Call(func=ast.Name(name)) if name in _OPPOSITES:
            yield but(func=ast.Name(_OPPOSITES[name]))
        case ast.Expr(ast.Call() | ast.Yield()) | ast.Delete() | ast.Assign([ast.Subscript()]):
            yield ast.Pass()


def _brief(node: ast.AST, mutant: ast.AST, around: ast.AST) -> str:
    before, after, context = (ast.unparse(code).partition("\n")[0] for code in (node, mutant, around))
    if isinstance(node, ast.Constant):
        return f"`{before}` -> `{after}` in `{context}`"
    if isinstance(node, ast.BoolOp) and isinstance(mutant, ast.BoolOp):
        (dropped,) = (value for value in node.values if value not in mutant.values)
        return f"without `{ast.unparse(dropped)}`"
    return f"`{before}` -> `{after}`"


def _hang(*_: object) -> NoReturn:
    raise _Hang


def survives(file: str, limit_s: float, mutation: Mutation) -> bool:
    """Whether the sweep passes with the mutant's code in the real function. A hang is a kill."""
    if mutation.at_import:
        return _survives_import(file, mutation.source)
    real = core_functions()[file, mutation.name]
    scope = dict(real.__globals__)
    exec(mutation.source[mutation.source.index("def ") :], scope)  # Without its decorators.
    mutant, kept = scope[real.__name__], (real.__code__, real.__defaults__)
    real.__code__, real.__defaults__ = mutant.__code__, mutant.__defaults__
    signal.signal(signal.SIGVTALRM, _hang)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, limit_s)  # Processor time, which other work does not use up.
        for part in _WHOLE_FILES.get(file, _FOR_TRUSTED_CODE):
            PARTS[part]()
    except (Exception, _Hang):
        return False
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        real.__code__, real.__defaults__ = kept
    return True


def _survives_import(file: str, source: str) -> bool:
    with TemporaryDirectory() as folder:
        copy_source(ROOT, Path(folder))
        Path(folder, file).write_text(source, "utf-8")
        command = [sys.executable, "-m", "specs.model.sweep", "examples", "latch"]
        environment = os.environ | {"PYTHONPATH": folder}
        return not subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, check=False
        ).returncode


def try_mutants(file: str, planned: list[Mutation], jobs: int | None = None) -> Iterator[Mutant]:
    started = time.process_time()
    for part in _WHOLE_FILES.get(file, _FOR_TRUSTED_CODE):
        PARTS[part]()  # If this fails as it is, a kill would mean nothing.
    attempt = partial(survives, file, 2 + 3 * (time.process_time() - started))
    with ProcessPoolExecutor(jobs) as pool:
        for done, (mutation, survived) in enumerate(zip(planned, pool.map(attempt, planned), strict=True), 1):
            reason = SURVIVORS.get(file, {}).get(mutation.change) if survived else None
            if done % 50 == 0 or done == len(planned):
                print(f"{file}: {done} of {len(planned)} mutants", file=sys.stderr)
            yield Mutant(file, mutation.line, mutation.change, not survived, reason)


def judge(mutants: Iterable[Mutant], listed: Mapping[str, Mapping[str, str]]) -> CheckOutcome:
    mutants = tuple(mutants)
    alive = {(mutant.file, mutant.change) for mutant in mutants if not mutant.killed}
    faults = [f"{m.file}:{m.line}: survived: {m.change}" for m in mutants if not m.killed and not m.reason]
    for file, reasons in listed.items():
        faults += [f"{file}: listed, but no survivor: {c}" for c in reasons if (file, c) not in alive]
    explained = sum(mutant.reason is not None for mutant in mutants)
    bound = f"{len(mutants) - len(alive)} of {len(mutants)} mutants killed, {explained} listed with a reason"
    return CheckOutcome(bound, len(mutants), "\n".join(faults) or None, mutants=mutants)


def check_no_unlisted_survivor() -> CheckOutcome:
    """Each small change to the safety code is caught, or listed with its reason."""
    return judge(
        (mutant for file, planned in targets().items() for mutant in try_mutants(file, planned)), SURVIVORS
    )
