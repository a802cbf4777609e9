"""What can be read off the syntax tree. These guard against slips, not against a hostile author."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final

from specs.prover.erasure import twin_faults
from specs.requirements import REQUIREMENTS
from specs.results import CheckOutcome
from specs.source import ROOT, source_files
from specs.trusted import MOST_LINES, trusted_lines

_PURE_MODULES: Final = {
    *("safecore", "bisect", "collections", "dataclasses", "functools", "heapq", "itertools"),
    *("contextlib", "json", "operator", "types", "typing"),
}
_IMPURE_NAMES: Final = {
    *("open", "print", "input", "breakpoint", "eval", "exec", "compile", "__import__", "globals"),
    *("hash", "id", "float", "cache", "lru_cache", "setattr", "__setattr__", "__new__", "__dict__"),
}
_MUTABLE: Final = {"list", "dict", "set", "bytearray", "defaultdict", "Counter", "deque", "count", "iter"}
_GATE: Final = "safecore/proved/gate.py"
_RELEASED_BY: Final = {"Route": "release_path", "Cut": "release_cut", "Signs": "release_signs"}


def check_core_is_pure(root: Path = ROOT) -> CheckOutcome:
    """The core imports only pure parts of the standard library, and keeps nothing between calls."""
    trees = _trees(root, "safecore")
    faults = [f"{path}:{line}: {fault}" for path, tree in trees.items() for line, fault in _impurities(tree)]
    return _finding(faults, len(trees), "files free of I/O, clocks, randomness, floats and global state")


def check_only_the_gate_releases(root: Path = ROOT) -> CheckOutcome:
    """Each released type is constructed only in the gate's function that checks it."""
    trees = _trees(root, "safecore")
    faults = [
        f"{path}:{line}: {fault}" for path, tree in trees.items() for line, fault in _forgeries(path, tree)
    ]
    return _finding(faults, len(trees), "files searched for a Route, Cut or Signs made outside the gate")


def check_twins_are_the_shipped_code(root: Path = ROOT) -> CheckOutcome:
    """Each twin, erased, is its shipped module, and uses nothing that could make a proof unsound."""
    files = (*root.glob("safecore/proved/**/*.py"), *root.glob("specs/twins/**/*.py"))
    modules = sorted({path.stem for path in files} - {"__init__"})
    faults = [fault for module in modules for fault in twin_faults(root, module)]
    if len(ast.parse((root / "safecore/proved/__init__.py").read_text("utf-8")).body) > 1:
        faults.append("safecore/proved/__init__.py may hold only its docstring")
    return _finding(faults, len(modules), "twins that, erased, equal their modules")


def check_few_lines_are_trusted(root: Path = ROOT) -> CheckOutcome:
    """The unproved code that the promise rests on stays small enough to read."""
    lines, declared = len(trusted_lines(root)), len(trusted_lines(root, fields=True))
    bound = f"{lines} lines of logic, of at most {MOST_LINES}; {declared} more only declare records' fields"
    return CheckOutcome(
        bound, lines, f"{lines} lines are trusted and unproved" if lines > MOST_LINES else None
    )


def check_nothing_is_left_off(root: Path = ROOT) -> CheckOutcome:
    """Every theorem and check is cited by one requirement, and everything cited exists."""
    trees = _trees(root, "safecore") | _trees(root, "specs")
    defined = {path: set(_top_level_names(tree)) for path, tree in trees.items()}
    written = {
        f"{Path(path).stem}.{name.removeprefix(prefix)}"
        for folder, prefix in (("specs/twins/", "theorem_"), ("specs/checks/", "check_"))
        for path, names in defined.items()
        for name in names
        if path.startswith(folder) and name.startswith(prefix)
    }
    cited = Counter(c.id for r in REQUIREMENTS for c in r.checks if not c.id.startswith("planted."))
    faults = [f"no requirement cites {name}" for name in sorted(written - cited.keys())]
    faults += [f"{name} is cited, but does not exist" for name in sorted(cited.keys() - written)]
    faults += [f"{name} is cited twice" for name, count in cited.items() if count > 1]
    verified = {name.partition(".")[0] for name in cited}
    twins = [path for path in trees if path.startswith("specs/twins/")]
    faults += [f"{path} is never verified" for path in twins if Path(path).stem not in verified]
    for requirement in REQUIREMENTS:
        for path, _, name in (code.partition(":") for code in requirement.code):
            if name not in defined.get(path, ()):
                faults.append(f"{requirement.id} cites {name}, which is not in {path}")
    return _finding(faults, len(written), "theorems and checks, each cited by a requirement")


def _finding(faults: list[str], count: int, what: str) -> CheckOutcome:
    return CheckOutcome("" if faults else f"{count} {what}", count, "\n".join(faults) or None)


def _trees(root: Path, package: str) -> dict[str, ast.Module]:
    return {path: ast.parse(text) for path, text in source_files(root, (package,)).items()}


def _top_level_names(tree: ast.Module) -> Iterator[str]:
    for node in tree.body:
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(target=ast.Name(name)):
                yield name


def _own_initialisers(tree: ast.Module) -> set[ast.AST]:
    """A frozen record may set its own fields while it is being made."""
    return {
        call.func
        for method in ast.walk(tree)
        if isinstance(method, ast.FunctionDef) and method.name == "__post_init__"
        for call in ast.walk(method)
        if isinstance(call, ast.Call) and ast.unparse(call).startswith("object.__setattr__(self, ")
    }


def _impurities(tree: ast.Module) -> Iterator[tuple[int, str]]:
    initialisers = _own_initialisers(tree)
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                yield from _impure_imports(node.lineno, [alias.name for alias in names], [])
            case ast.ImportFrom(module=module, names=names):
                yield from _impure_imports(node.lineno, [module or "."], [alias.name for alias in names])
            case ast.Name(name, ast.Load()) if name in _IMPURE_NAMES:
                yield node.lineno, f"uses {name}"
            case ast.Attribute(attr=name) if name in _IMPURE_NAMES - {"id"} and node not in initialisers:
                yield node.lineno, f"uses {name}"
            case ast.Constant(float()) | ast.BinOp(op=ast.Div()) | ast.AugAssign(op=ast.Div()):
                yield node.lineno, "uses floating point"
            case ast.Global():
                yield node.lineno, "changes global state"
            case ast.Assert():
                yield node.lineno, "uses assert, which `python -O` strips"
            case ast.Module(body=body) | ast.ClassDef(body=body):
                shared = [line.value for line in body if isinstance(line, ast.Assign | ast.AnnAssign)]
                yield from _shared_state(shared, body)
            case ast.arguments(defaults=defaults, kw_defaults=more):
                yield from _shared_state([*defaults, *more], [])


def _impure_imports(line: int, modules: list[str], names: list[str]) -> Iterator[tuple[int, str]]:
    impure = [m for m in modules if m.partition(".")[0] not in _PURE_MODULES] + sorted(
        _IMPURE_NAMES & {*names}
    )
    return ((line, f"imports {name}") for name in impure)


def _shared_state(values: Iterable[ast.expr | None], body: list[ast.stmt]) -> Iterator[tuple[int, str]]:
    exports = [s.value for s in body if isinstance(s, ast.Assign) and ast.unparse(s.targets[0]) == "__all__"]
    for value in values:
        literal = isinstance(value, ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.SetComp)
        made = isinstance(value, ast.Call) and ast.unparse(value.func).partition("[")[0] in _MUTABLE
        if value and (literal or made) and value not in exports:
            yield value.lineno, "keeps a mutable value between calls"


def _forgeries(path: str, tree: ast.Module) -> Iterator[tuple[int, str]]:
    """Outside annotations, a released type may be named only by its own function, or for its name."""
    allowed: set[ast.AST] = set()
    for node in ast.walk(tree):
        for annotation in filter(None, (getattr(node, "annotation", None), getattr(node, "returns", None))):
            allowed.update(ast.walk(annotation))
        match node:
            case ast.Attribute(value=value, attr="__name__"):
                allowed.add(value)
            case ast.Subscript(ast.Name("tuple" | "list" | "dict" | "Mapping")):  # A type alias.
                allowed.update(ast.walk(node))
            case ast.FunctionDef(name=name) if path == _GATE:
                allowed.update(n for n in ast.walk(node) if _RELEASED_BY.get(getattr(n, "id", "")) == name)
    for node in ast.walk(tree):
        match node:
            case ast.Name(name) | ast.Attribute(attr=name) if name in _RELEASED_BY and node not in allowed:
                yield node.lineno, f"uses {name}, which only the gate may construct"
            case ast.alias(name, str()) if name in _RELEASED_BY:
                yield node.lineno, f"renames {name}"
            case ast.Call(ast.Name("replace") | ast.Attribute(attr="replace"), keywords=keywords):
                if changed := {"arcs", "start", "position", "trapped"} & {k.arg for k in keywords}:
                    yield node.lineno, f"replaces {min(changed)}, which could alter what the gate released"
            case ast.Call(ast.Call(ast.Name("type")) | ast.Attribute(attr="__class__")):
                yield node.lineno, "calls a class that is not named"
