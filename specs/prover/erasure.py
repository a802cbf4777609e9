"""A twin without its annotations must be the shipped module, and must avoid the prover's blind spots."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Final, TypeGuard

_STATEMENTS: Final = {"Requires", "Ensures", "Invariant", "Assert", "Refute", "Decreases"}
_CONTRACTS: Final = _STATEMENTS | {"Result", "Implies", "Forall", "Reveal", "MustTerminate", "list_pred"}
_MARKS: Final = {"Ghost", "Pure", "Opaque"}
_BUILT_IN: Final = {"len", "min", "max", "dataclass"}
_IMPORTS: Final = {"dataclasses", "nagini_contracts.contracts", "nagini_contracts.obligations"}
# Nagini's model of these differs from CPython's, or has not been checked against it.
_UNTRUSTED: Final = (
    *(
        ast.In,
        ast.NotIn,
        ast.Div,
        ast.Mod,
        ast.Pow,
        ast.LShift,
        ast.RShift,
        ast.BitAnd,
        ast.BitXor,
        ast.Invert,
    ),
    *(ast.NamedExpr, ast.For, ast.Try, ast.Raise, ast.With, ast.Global, ast.Import, ast.Continue, ast.Assert),
)


def imported_twins(root: Path, module: str) -> list[str]:
    """The prover takes their contracts on trust, so they must be verified too."""
    text = (root / f"specs/twins/{module}.py").read_text("utf-8")
    return [
        path.stem for path in sorted(root.glob("specs/twins/*.py")) if f"\nfrom {path.stem} import " in text
    ]


def twin_faults(root: Path, module: str) -> list[str]:
    """Every reason why a proof of this twin might say nothing about the shipped module."""
    twin, shipped = root / f"specs/twins/{module}.py", root / f"safecore/proved/{module}.py"
    if not twin.exists() or not shipped.exists():
        return [f"{module}.py must be both in safecore/proved/ and in specs/twins/"]
    try:
        tree, code = ast.parse(twin.read_text("utf-8")), ast.parse(shipped.read_text("utf-8"))
    except SyntaxError as error:
        return [f"{module}.py:{error.lineno}: {error.msg}"]
    twins = {path.stem: path for path in twin.parent.glob("*.py") if path != twin}
    imports = [node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module in twins]
    faults = [f"specs/twins/{module}.py:{line}: {fault}" for line, fault in _unsound(tree, imports)]
    ghosts = {node.name for node in tree.body if _is_ghost(node)}
    for line in imports:
        other = ast.parse(twins[line.module or ""].read_text("utf-8"))
        if any(isinstance(node, ast.ImportFrom) and node.module not in _IMPORTS for node in other.body):
            faults.append(f"specs/twins/{module}.py:{line.lineno}: an imported twin may import no other")
        ghosts |= {node.name for node in other.body if _is_ghost(node)}
        # What only the theorems use is erased with them.
        real = {name for node in tree.body if not _is_ghost(node) for name in _names(node)} - ghosts
        line.module, line.names = f"safecore.proved.{line.module}", [n for n in line.names if n.name in real]
    tree.body = [node for node in tree.body if not isinstance(node, ast.ImportFrom) or node.names]
    erased = _Erase(ghosts).visit(tree)
    if used := sorted(_names(erased) & (ghosts | _CONTRACTS)):
        faults.append(f"specs/twins/{module}.py: the real code uses {used[0]}, which is erased")
    if ast.dump(erased) != ast.dump(code):
        proved = set(map(ast.dump, erased.body))
        first = next((node.lineno for node in code.body if ast.dump(node) not in proved), 1)
        faults.append(f"safecore/proved/{module}.py:{first}: this is not the code that its twin proves")
    return faults


class _Erase(ast.NodeTransformer):
    def __init__(self, ghosts: set[str]) -> None:
        self._erased_calls = _STATEMENTS | ghosts

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None if (node.module or "").startswith("nagini_contracts.") else node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST | None:
        if _is_ghost(node):
            return None
        node.decorator_list = [mark for mark in node.decorator_list if ast.unparse(mark) not in _MARKS]
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if _called(node) in self._erased_calls else node


def _called(statement: ast.AST) -> str | None:
    is_call = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
    return ast.unparse(statement).partition("(")[0] if is_call else None


def _marks(function: ast.FunctionDef) -> set[str]:
    return set(map(ast.unparse, function.decorator_list))


def _is_ghost(node: ast.AST) -> TypeGuard[ast.FunctionDef]:
    return isinstance(node, ast.FunctionDef) and "Ghost" in _marks(node)


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _unsound(tree: ast.Module, of_twins: list[ast.ImportFrom]) -> Iterator[tuple[int, str]]:
    # A function may call only what stands above it, so nothing recurses and nothing is assumed.
    known = _CONTRACTS | _BUILT_IN | {name.name for line in of_twins for name in line.names}
    for node in tree.body:
        if any(isinstance(part, _UNTRUSTED) for part in ast.walk(node)):
            kind = next(type(part).__name__ for part in ast.walk(node) if isinstance(part, _UNTRUSTED))
            yield node.lineno, f"{kind} is not trusted in proved code"
        if isinstance(node, ast.ImportFrom) and (
            (node.module not in _IMPORTS and node not in of_twins) or any(n.asname for n in node.names)
        ):
            yield node.lineno, "an imported module is trusted, not proved"
        if isinstance(node, ast.FunctionDef):
            yield from ((node.lineno, f"{node.name}: {fault}") for fault in _function_faults(node, known))
        elif isinstance(node, ast.ClassDef) and any(isinstance(part, ast.FunctionDef) for part in node.body):
            yield node.lineno, "a class may hold only fields"
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            if node.name in known:
                yield node.lineno, f"{node.name} is defined twice"
            known = known | {node.name}


def _function_faults(function: ast.FunctionDef, known: set[str]) -> Iterator[str]:
    parameters = {arg.arg: ast.unparse(arg.annotation or arg) for arg in function.args.args}
    if _marks(function) - _MARKS:
        yield f"@{min(_marks(function) - _MARKS)} is not allowed"
    if any("list" in annotation for annotation in parameters.values()):
        yield "a parameter can be changed"
    has_precondition = "Requires" in map(_called, function.body)
    if has_precondition and not function.name.startswith(("_", "lemma_")):
        yield "a precondition guards nothing at run time, and can make a theorem vacuous"
    if function.name.startswith("theorem_"):
        yield from _vacuity_faults(function)
    # Only a statement of its own may change anything, since erasing an annotation must lose no effect.
    statements = [node.value for node in ast.walk(function) if isinstance(node, ast.Expr)]
    for node in ast.walk(function):
        match node:
            case ast.Call(func=ast.Attribute(ast.Name(), "append")) if node in statements:
                pass
            case ast.Call(func=callee) if ast.unparse(callee) not in known:
                yield f"calls {ast.unparse(callee)}, which is not proved above it"
            case ast.While() if not _terminates(node):
                yield "a loop that may not end proves anything"
            case (
                ast.BinOp(op=ast.FloorDiv(), right=divisor) | ast.AugAssign(op=ast.FloorDiv(), value=divisor)
            ):
                if not _is_positive(function, ast.unparse(divisor)):
                    yield "// needs a divisor that is first shown to be positive"
            case ast.Compare(ops=operators, comparators=operands):
                for operator, operand in zip(operators, map(ast.unparse, operands), strict=True):
                    identifiable = operand == "None" or parameters.get(operand, "").startswith("tuple[")
                    if isinstance(operator, ast.Is | ast.IsNot) and not identifiable:
                        yield "`is` may compare only with None or a tuple"


def _vacuity_faults(theorem: ast.FunctionDef) -> Iterator[str]:
    """`Refute(False)` fails where the prover can show that no input arrives."""
    blocks = [
        block
        for node in ast.walk(theorem)
        for block in (getattr(node, "body", None), getattr(node, "orelse", None))
        if isinstance(block, list) and "Assert" in map(_called, block)
    ]
    if not blocks:
        yield "the theorem asserts nothing"
    if any(ast.unparse(block[-1]) != "Refute(False)" for block in blocks):
        yield "a block that asserts must end with Refute(False), to show that it is reached"


def _terminates(loop: ast.While) -> bool:
    if any(ast.unparse(statement).startswith("Invariant(MustTerminate(") for statement in loop.body):
        return True
    # Nagini cannot show that a loop ends if it calls a constructor, so such a loop must plainly count.
    match loop.test:
        case ast.Compare(ast.Name(counter), [ast.Lt()], [ast.Call(ast.Name("len"), [ast.Name(items)])]):
            counts = ast.unparse(loop.body[-1]) == f"{counter} += 1"
            return counts and _stores(loop, counter) == 1 and not _stores(loop, items)
    return False


def _stores(tree: ast.AST, name: str) -> int:
    return sum(
        isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Store) for n in ast.walk(tree)
    )


def _is_positive(function: ast.FunctionDef, name: str) -> bool:
    if name.isdigit():
        return int(name) > 0
    if not name.isidentifier() or _stores(function, name):
        return False
    for statement in function.body:
        match statement:
            case ast.If(test=ast.BoolOp(ast.Or(), tests), body=[ast.Return(ast.Constant())]):
                return f"{name} <= 0" in map(ast.unparse, tests)
            case ast.Expr() if ast.unparse(statement) == f"Requires({name} > 0)":
                return True
            case ast.Expr():
                pass
            case _:
                break
    return False
