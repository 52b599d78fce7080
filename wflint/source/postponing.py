"""Which of a module's definitions mean the same whenever they are run."""

import ast
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)


class Needs(NamedTuple):
    """What running a definition takes. The bodies of its functions have no part in that."""

    reads: frozenset[str]
    decorators: frozenset[str]
    """The names that its decorators start from, and those of its methods."""
    functions: frozenset[str]
    """Its own name if it is a function, else those of its methods."""
    has_calls: bool
    """Besides those that make its decorators."""


def postponable(body: Sequence[ast.stmt]) -> dict[ast.stmt, Needs]:
    """The definitions that read no name which a later statement may bind."""
    found: dict[ast.stmt, Needs] = {}
    bound_later: set[str] = set()
    for node in reversed(body):
        bound_later.update(_bound_by(node))
        if "*" in bound_later:
            break
        needs = _needs(node) if isinstance(node, _DEFINITIONS) else None
        if needs and bound_later.isdisjoint(needs.reads):
            found[node] = needs
    return found


def _bound_by(statement: ast.stmt) -> Iterator[str]:
    pending: list[ast.AST] = [statement]
    for node in pending:
        if isinstance(node, _DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name):
            if type(node.ctx) is not ast.Load:
                yield node.id
        elif type(node) is not ast.Constant:
            pending += ast.iter_child_nodes(node)


def _needs(definition: ast.stmt) -> Needs | None:
    """None if a decorator starts from no name, or a class has a metaclass."""
    reads: set[str] = set()
    decorators: set[str] = set()
    functions: set[str] = set()
    has_calls = False
    pending: list[Any] = [definition]
    for node in pending:
        if isinstance(node, _DEFINITIONS):
            for each in node.decorator_list:
                head = each.func if isinstance(each, ast.Call) else each
                while isinstance(head, ast.Attribute):
                    head = head.value
                if not isinstance(head, ast.Name):
                    return None
                decorators.add(head.id)
                pending += ast.iter_child_nodes(each) if isinstance(each, ast.Call) else [each]
        if isinstance(node, _FUNCTIONS):
            functions.add(node.name)
            pending += (*node.args.defaults, *filter(None, node.args.kw_defaults))
        elif isinstance(node, ast.ClassDef):
            if any(each.arg in ("metaclass", None) for each in node.keywords):
                return None
            pending += (*node.bases, *node.keywords, *node.body)
        elif isinstance(node, ast.AnnAssign):
            pending += filter(None, (node.target, node.value))
        elif isinstance(node, ast.Name):
            if type(node.ctx) is ast.Load:
                reads.add(node.id)
        elif type(node) is not ast.Constant:
            has_calls |= type(node) is ast.Call
            pending += ast.iter_child_nodes(node)
    return Needs(frozenset(reads), frozenset(decorators), frozenset(functions), has_calls)
