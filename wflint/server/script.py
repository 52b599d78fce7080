"""The syntax of one file, for what an editor asks about a place in it."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias, TypeGuard, TypeVar, cast

from wflint.findings import Edit, Location

Placed: TypeAlias = ast.expr | ast.stmt | ast.excepthandler | ast.keyword | ast.alias
Kind = TypeVar("Kind", bound=ast.AST)

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_IMPORTS = (ast.Import, ast.ImportFrom)


class Script:
    """It is empty if this Python cannot parse the text."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.lines = text.split("\n")
        try:
            with warnings.catch_warnings(action="ignore"):  # A bad escape is not ours to report.
                self.tree = ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self.tree = ast.Module([], [])
        # Each node comes after its parent.
        self.parents = {
            child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)
        }

    def span(self, node: Placed) -> Location:
        assert node.end_lineno and node.end_col_offset is not None
        start = self._column(node.lineno, node.col_offset)
        end = self._column(node.end_lineno, node.end_col_offset)
        return Location(self.path, node.lineno, start, node.end_lineno, end)

    def _column(self, line: int, utf8_offset: int) -> int:
        return len(self.lines[line - 1].encode()[:utf8_offset].decode()) + 1

    def indentation(self, node: Placed) -> str | None:
        """None unless the node starts its line."""
        before = self.lines[node.lineno - 1][: self.span(node).column - 1]
        return None if before.strip() else before

    def innermost(self, at: Location, *kinds: type[Kind]) -> Kind | None:
        """The smallest node of these kinds that holds all of a span."""
        nodes = (each for each in reversed(self.parents) if isinstance(each, kinds))
        return next((each for each in nodes if _holds(self.span(cast(Placed, each)), at)), None)

    def scopes_around(self, node: ast.AST) -> Iterator[ast.AST]:
        """The functions that hold a node, innermost first, and then the module."""
        while node in self.parents:
            node = self.parents[node]
            if isinstance(node, (*FUNCTIONS, ast.Module)):
                yield node

    def insertion(self, line: int, column: int, text: str) -> Edit:
        return Edit(Location(self.path, line, column, line, column), text)

    def imported(self, module: str, name: str, user: Placed) -> tuple[str, list[Edit]] | None:
        """What `user` can call a library's name, and the edit that imports it if one is needed.

        None if the file has another use for the name.
        """
        package = module.partition(".")[0]

        def is_kindred(node: ast.AST) -> TypeGuard[ast.ImportFrom]:
            if not isinstance(node, ast.ImportFrom) or node.level:
                return False
            return str(node.module).partition(".")[0] == package

        def imports_in(scope: ast.AST) -> list[ast.Import | ast.ImportFrom]:
            found = (each for each in ast.iter_child_nodes(scope) if isinstance(each, _IMPORTS))
            return [each for each in found if each.lineno <= user.lineno]

        visible = (each for scope in self.scopes_around(user) for each in imports_in(scope))
        for alias in (alias for each in filter(is_kindred, visible) for alias in each.names):
            if alias.name == name:
                return alias.asname or name, []
        binders = (parent for node, parent in self.parents.items() if _name_bound_by(node) == name)
        if not all(map(is_kindred, binders)):
            return None
        imports = imports_in(self.tree)
        kindred = list(filter(is_kindred, imports))
        return name, [self._new_import(module, name, imports, kindred)]

    def _new_import(
        self,
        module: str,
        name: str,
        imports: Sequence[ast.Import | ast.ImportFrom],
        kindred: Sequence[ast.ImportFrom],
    ) -> Edit:
        """`kindred` are those of the file's `imports` that are from the same package."""
        for each in kindred:
            if each.module == module and each.names[0].name != "*":
                return self._added_to(each, name)
        statement = f"from {module} import {name}"
        later = [each for each in kindred if str(each.module) > module]
        if imports and not later:
            *_, line, column = self.span(last := (kindred or imports)[-1])
            rest = self.lines[line - 1][column - 1 :]
            if self.indentation(last) == "" and not rest.lstrip().startswith(";"):
                return self.insertion(line, column + len(rest), f"\n{statement}")
        has_docstring = ast.get_docstring(self.tree) is not None
        first = later[0] if later else self.tree.body[has_docstring]
        line = min(each.lineno for each in (first, *getattr(first, "decorator_list", ())))
        return self.insertion(line, 1, f"{statement}\n")

    def _added_to(self, statement: ast.ImportFrom, name: str) -> Edit:
        """In the order of isort, which puts constants first."""
        for alias in statement.names:
            if (not alias.name.isupper(), alias.name) > (not name.isupper(), name):
                indentation = self.indentation(alias)
                gap = " " if indentation is None else f"\n{indentation}"
                return self.insertion(alias.lineno, self.span(alias).column, f"{name},{gap}")
        *_, line, column = self.span(statement.names[-1])
        return self.insertion(line, column, f", {name}")


def _holds(outer: Location, inner: Location) -> bool:
    return outer.path == inner.path and outer[1:3] <= inner[1:3] and inner[3:] <= outer[3:]


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """Those of a function or module, without those of the functions and classes in it."""
    pending = list(ast.iter_child_nodes(scope))
    for node in pending:
        yield node
        if not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            pending += ast.iter_child_nodes(node)


def _name_bound_by(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
            return name
        case ast.alias():
            return node.asname or node.name
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
    return None
