"""Requirements traced to code and checks, and back, by reading the source itself."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from compliance.evidence.outer import ACCEPTANCE
from specs import CheckResult, ProofCheck, Requirement, Result


@dataclass(frozen=True, slots=True)
class Definition:
    """A name at the top of a file."""

    path: str
    name: str
    line: int
    is_code: bool  # A function or a class, not a constant.
    statement: str  # The first paragraph of its docstring.
    uses: frozenset[str]  # Each is `path:name`.

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True, slots=True)
class TracedCheck:
    requirement: str
    check: ProofCheck
    definition: Definition | None
    result: Result
    reach: str  # How far it reaches if it passed, or else why it did not.

    @property
    def log(self) -> str:
        """The path of its log in the pack, if it was run."""
        return "" if self.result == "not run" else f"logs/{self.check.id}.txt"


@dataclass(frozen=True, slots=True)
class TracedFile:
    path: str
    named_by: tuple[str, ...]  # Requirements that name something in it.
    serves: tuple[str, ...]  # Those, and the requirements whose named code uses something in it.
    untraced: tuple[str, ...]  # Its functions and classes that serve none.


class Trace:
    def __init__(
        self, requirements: Sequence[Requirement], source: Mapping[str, str], results: Sequence[CheckResult]
    ) -> None:
        self.requirements = requirements
        self.definitions = {
            f"{found.path}:{found.name}": found
            for path, text in source.items()
            for found in _read(path, text)
        }
        latest = {(result.requirement, result.check): result for result in results}
        self.checks = [
            self._check(r.id, check, latest.get((r.id, check.id))) for r in requirements for check in r.checks
        ]
        of_core = (r for r in requirements if all(name.startswith("safecore/") for name in r.code))
        reached = {requirement.id: self._used_by(requirement.code) for requirement in of_core}
        self.files = [self._file(path, reached) for path in source if path.startswith("safecore/")]

    def _check(self, requirement: str, check: ProofCheck, last: CheckResult | None) -> TracedCheck:
        definition = self.definitions.get(self._defined_as(check))
        if last is None:
            why = "Mutation testing was not asked for." if check.slow else "No result was given."
            return TracedCheck(requirement, check, definition, "not run", why)
        return TracedCheck(requirement, check, definition, last.result, last.detail or last.bound)

    def _used_by(self, names: Sequence[str]) -> set[str]:
        found: set[str] = set()
        pending = list(names)
        while pending:
            if (name := pending.pop()) in self.definitions and name not in found:
                found.add(name)
                pending += self.definitions[name].uses
        return found

    def _file(self, path: str, reached: Mapping[str, set[str]]) -> TracedFile:
        own = {name: found for name, found in self.definitions.items() if found.path == path}
        serving = set().union(*reached.values())
        return TracedFile(
            path,
            tuple(r.id for r in self.requirements if own.keys() & r.code),
            tuple(requirement for requirement, names in reached.items() if own.keys() & names),
            tuple(found.name for name, found in own.items() if found.is_code and name not in serving),
        )

    def breaks(self) -> Iterator[str]:
        """Each place where a requirement and the source do not agree."""
        for requirement in self.requirements:
            if not requirement.code or not requirement.checks:
                yield f"{requirement.id} names no {'check' if requirement.code else 'code'}."
            for name in requirement.code:
                if name not in self.definitions:
                    yield f"{requirement.id} names {name}, which is not in the source."
        for traced in self.checks:
            if traced.definition is None:
                yield f"{traced.requirement} names the check {traced.check.id}, which is not in the source."
        listed = {self._defined_as(traced.check) for traced in self.checks}
        for name, found in self.definitions.items():
            is_theorem = found.path.startswith("specs/twins/") and found.name.startswith("theorem_")
            is_check = found.path.startswith(("specs/checks/", ACCEPTANCE)) and found.name.startswith(
                "check_"
            )
            if (is_theorem or is_check) and name not in listed:
                yield f"{name} serves no requirement, so it is never run."

    def _defined_as(self, check: ProofCheck) -> str:
        module, name = check.id.split(".")
        if module == "planted":
            return "specs/prover/planted.py:BUGS"
        if check.level == "proved":
            return f"specs/twins/{module}.py:theorem_{name}"
        outer = f"{ACCEPTANCE}/{module}.py:check_{name}"
        return outer if outer in self.definitions else f"specs/checks/{module}.py:check_{name}"


def _read(path: str, text: str) -> Iterator[Definition]:
    tree = ast.parse(text)
    imported = {
        alias.asname or alias.name: f"{node.module.replace('.', '/')}.py:{alias.name}"
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module
        for alias in node.names
    }
    for node in tree.body:
        names = (inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name))
        uses = frozenset(imported.get(name, f"{path}:{name}") for name in names)
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            statement = " ".join(
                (ast.get_docstring(node) or "").partition("\n\n")[0].replace("`", "").split()
            )
            yield Definition(path, node.name, node.lineno, True, statement, uses)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Name):
                    yield Definition(path, target.id, node.lineno, False, "", uses)
