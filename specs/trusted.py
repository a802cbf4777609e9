"""The lines of the core that the promise rests on, and that are not proved.

They are found, not listed: everything that `start` and `step` can reach, and that reads advice out of
a state, short of the proved modules and of the calls whose answers are checked. Blank lines, comments,
docstrings and imports do not count. The fields that this code reads hold no logic, and are counted apart.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from specs.source import ROOT, source_files

MOST_LINES: Final = 500
PROVED: Final = "safecore/proved/"
ENTRIES: Final = ("start", "step")  # In safecore/cycle.py.
READ_OUT: Final = (
    "standing",
    "signs",
    "route",
    "links",
    "exit",
    "refuge",
    "crossed",
    "link",
    "toward",
)  # Of a state or a plan.
# The untrusted answer of each stage, and its plain stand-in. Both pass the same check.
CHECKED_CALLS: Final = ("fuse", "fuse_plainly", "world_of", "plain_world", "guide", "guide_plainly")


@dataclass(frozen=True, slots=True)
class Trusted:
    """A function, a constant, or the fields of a record."""

    file: str
    name: str  # A method is `Class.method`.
    lines: tuple[int, ...]
    only_fields: bool


def trusted_code(root: Path = ROOT) -> tuple[Trusted, ...]:
    """In order of file and line."""
    reach = _Reach(source_files(root, ("safecore",)))
    found = [
        Trusted(file, name, tuple(sorted(lines)), only_fields)
        for by_name, only_fields in ((reach.lines, False), (reach.fields, True))
        for (file, name), lines in by_name.items()
    ]
    return tuple(sorted(found, key=lambda trusted: (trusted.file, trusted.lines)))


def trusted_lines(root: Path = ROOT, *, fields: bool = False) -> list[tuple[str, int, str]]:
    """The file, number and text of each line of logic or, with `fields`, of each field instead."""
    texts = {file: text.splitlines() for file, text in source_files(root, ("safecore",)).items()}
    return sorted(
        (t.file, n, texts[t.file][n - 1])
        for t in trusted_code(root)
        if t.only_fields == fields
        for n in t.lines
    )


class _Reach:
    """It knows no types, so an attribute's name stands for that member of every class that is mentioned."""

    def __init__(self, sources: dict[str, str]) -> None:
        self._texts = {file: text.splitlines() for file, text in sources.items()}
        self._names = {file: dict(_definitions(ast.parse(text))) for file, text in sources.items()}
        self.lines: dict[tuple[str, str], set[int]] = {}
        self.fields: dict[tuple[str, str], set[int]] = {}
        self._classes: dict[ast.ClassDef, str] = {}
        self._made: set[ast.ClassDef] = set()
        self._attributes = set(READ_OUT)
        self._seen: set[ast.AST] = set()
        for name in ENTRIES:
            self._mention("safecore/cycle.py", name)
        seen = -1
        while seen < len(self._seen):
            seen = len(self._seen)
            for record, file in list(self._classes.items()):
                self._take_members(file, record)

    def _mention(self, file: str, name: str, *, called: bool = False, only_a_type: bool = False) -> None:
        found = self._names.get(file, {}).get(name)
        if found is None or file.startswith(PROVED) or name in CHECKED_CALLS:
            return
        if isinstance(found, tuple):
            self._mention(*found, called=called, only_a_type=only_a_type)
        elif isinstance(found, ast.ClassDef):
            self._classes[found] = file
            self._made.update([found] if called else [])
        elif not only_a_type:
            self._take(file, name, found)

    def _take_members(self, file: str, record: ast.ClassDef) -> None:
        made = record in self._made
        for member in record.body:
            match member:
                case ast.FunctionDef(name) if name in self._attributes or (made and name.startswith("__")):
                    self._take(file, f"{record.name}.{name}", member)
                case ast.AnnAssign(ast.Name(name)) if name in self._attributes:
                    lines = self.fields.setdefault((file, record.name), {record.lineno})
                    lines.update(self._code_lines(file, member))

    def _take(self, file: str, name: str, code: ast.stmt) -> None:
        if code in self._seen:
            return
        self._seen.add(code)
        self.lines.setdefault((file, name), set()).update(self._code_lines(file, code))
        signatures = {
            inner
            for node in ast.walk(code)
            for part in ("annotation", "returns", "defaults")
            for inner in _inside(getattr(node, part, None))
        }
        for node in ast.walk(code):
            match node:
                case ast.Call(ast.Name(callee)):
                    self._mention(file, callee, called=True)
                case ast.Name(used, ast.Load()):
                    self._mention(file, used, only_a_type=node in signatures)
                case ast.Attribute(attr=attribute):
                    self._attributes.add(attribute)

    def _code_lines(self, file: str, code: ast.stmt) -> set[int]:
        numbers = set(range(code.lineno, (code.end_lineno or 0) + 1))
        for node in ast.walk(code):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                numbers -= set(range(node.lineno, (node.end_lineno or 0) + 1))
        return {number for number in numbers if self._texts[file][number - 1].strip()[:1] not in ("", "#")}


def _inside(part: ast.AST | list[ast.AST] | None) -> Iterator[ast.AST]:
    for node in part if isinstance(part, list) else filter(None, [part]):
        yield from ast.walk(node)


def _definitions(tree: ast.Module) -> Iterator[tuple[str, ast.stmt | tuple[str, str]]]:
    """Each top-level name with its statement or, if it is imported, its file and its name there."""
    for node in tree.body:
        match node:
            case ast.ImportFrom(str(module), names):
                source = module.replace(".", "/") + ".py"
                yield from ((alias.asname or alias.name, (source, alias.name)) for alias in names)
            case (
                ast.FunctionDef(name)
                | ast.ClassDef(name)
                | ast.AnnAssign(ast.Name(name))
                | ast.Assign([ast.Name(name)])
            ):
                yield name, node
