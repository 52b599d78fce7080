"""Which of a module's statements may be run later, and what running them takes."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from typing import Any

from wflint.source.syntax import Needs
from wflint.source.usage import NO_NAMES, frozen

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)


def postponable(mentions: Mapping[ast.stmt, Set[str]]) -> dict[ast.stmt, Needs]:
    """Those that read no name which a later statement may bind, or store into.

    It is given a module's statements in order, each with all the names that occur in it.
    """
    bound = {node: set(_bound_by(node)) for node in mentions}
    in_calls = _read_in_calls(mentions, bound)
    bindings = Counter(name for names in bound.values() for name in names)
    found: dict[ast.stmt, Needs] = {}
    bound_later: set[str] = set()
    stored_into_later: set[str | None] = set()
    for node in reversed(bound):
        bound_later |= bound[node]
        if "*" in bound_later:
            break
        if not (needs := _needs(node)):
            stored_into_later.update(_stored_into(node))
            continue
        if needs.has_calls:
            reads = _with_those_of_callees(needs, in_calls, is_rebound=bindings[needs.name] > 1)
            needs = needs._replace(reads=reads)
        if bound_later.isdisjoint(needs.reads) and (
            needs.kind != "assignment" or stored_into_later.isdisjoint(needs.reads)
        ):
            found[node] = needs
    return found


def _read_in_calls(
    mentions: Mapping[ast.stmt, Set[str]], bound: Mapping[ast.stmt, Set[str]]
) -> dict[str, set[str]]:
    """The variables that each definition names, and the definitions that any other may hold."""
    variables = set[str]().union(*bound.values())
    defined = {node.name for node in mentions if isinstance(node, _DEFINITIONS)}
    read: dict[str, set[str]] = {}
    for node, names in mentions.items():
        named = names & (variables if isinstance(node, _DEFINITIONS) else defined)
        for name in bound[node] if named else ():
            read.setdefault(name, set()).update(named)
    return read


def _with_those_of_callees(
    needs: Needs, in_calls: Mapping[str, Set[str]], *, is_rebound: bool
) -> frozenset[str]:
    """Adds what the module's own functions and classes may read if they are called."""
    seen, reads = set(needs.reads), list(needs.reads)
    if not is_rebound:  # It has no value yet, so a callee that names it means a local of its own.
        seen.add(needs.name)
    for name in reads:
        if name in in_calls:
            reads += in_calls[name] - seen
            seen |= in_calls[name]
    return frozenset(reads)


def _stored_into(statement: ast.stmt) -> Iterator[str | None]:
    """The names whose attributes or items it sets."""
    for node in () if isinstance(statement, _DEFINITIONS) else ast.walk(statement):
        if isinstance(node, ast.Attribute | ast.Subscript) and type(node.ctx) is not ast.Load:
            yield _head(node.value)


def _bound_by(statement: ast.stmt) -> Iterator[str]:
    pending: list[ast.AST] = [statement]
    for node in pending:
        if isinstance(node, _DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.comprehension):  # Its target is its own.
            pending += (node.iter, *node.ifs)
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name):
            if type(node.ctx) is not ast.Load:
                yield node.id
        elif type(node) is not ast.Constant:
            pending += ast.iter_child_nodes(node)


def _needs(statement: ast.stmt) -> Needs | None:
    if isinstance(statement, _DEFINITIONS):
        return _of_definition(statement)
    if not isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr):
        return None
    nodes = list(ast.walk(statement.value)) if statement.value else []
    if not nodes or any(type(each) is ast.NamedExpr for each in nodes):
        return None
    reads = frozen([each.id for each in nodes if type(each) is ast.Name])
    has_calls = any(type(each) is ast.Call for each in nodes)
    if isinstance(statement, ast.Expr):
        head = _head(statement.value) if has_calls else None
        return Needs("call", "", reads, frozenset([head]), NO_NAMES, True) if head else None
    target, *others = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    if others or not isinstance(target, ast.Name):
        return None
    return Needs("assignment", target.id, reads, NO_NAMES, NO_NAMES, has_calls)


def _head(node: ast.expr) -> str | None:
    """The name that a chain of attributes and calls starts from."""
    while isinstance(node, ast.Attribute | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def _of_definition(definition: Any) -> Needs | None:
    """None if a decorator starts from no name, or a class has a metaclass."""
    reads: set[str] = set()
    decorators: set[str] = set()
    functions: set[str] = set()
    has_calls = False
    pending: list[Any] = [definition]
    for node in pending:
        if isinstance(node, _DEFINITIONS):
            for each in node.decorator_list:
                if (head := _head(each)) is None:
                    return None
                decorators.add(head)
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
    return Needs(
        "class" if isinstance(definition, ast.ClassDef) else "function",
        definition.name,
        *(frozen(reads), frozen(decorators), frozen(functions)),
        has_calls,
    )
