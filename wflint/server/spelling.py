"""Finds the literals that spell a name, starting from the place where the name is used.

The same text may stand nearby with another meaning, so only what flows to that place counts.
"""

import ast
from collections.abc import Iterator, Sequence

from wflint.findings import Location
from wflint.server.script import FUNCTIONS, Script, own_nodes

_PAYLOADS = ("arg", "resume", "update")


def keys(script: Script, at: Location) -> list[tuple[object, ast.Constant | ast.keyword]]:
    """Those of the dict that is written at a place, or is returned or passed there."""
    start = script.innermost(at, ast.Dict, ast.Call, ast.keyword, ast.Return)
    value = start.value if isinstance(start, ast.keyword | ast.Return) else start
    assert value is None or isinstance(value, ast.expr)
    sources = list(_sources(script, value))
    commands = (each for each in sources if isinstance(each, ast.Call))
    passed = [each.value for call in commands for each in call.keywords if each.arg == "update"]
    passed += start.args if isinstance(start, ast.Call) else ()
    sources += [source for each in passed for source in _sources(script, each)]
    found = (
        key for each in sources for key in (*_keys_in(script, each), *_keys_used(script, each))
    )
    return [
        (each.value if isinstance(each, ast.Constant) else each.arg, each)
        for each in found
        if isinstance(each, ast.Constant | ast.keyword)
    ]


def _keys_in(script: Script, value: ast.expr) -> Sequence[ast.AST | None]:
    """A function's keywords are the names of its parameters too, so they are left alone."""
    classes = {"dict", *(each.name for each in script.parents if isinstance(each, ast.ClassDef))}
    match value:
        case ast.Dict(written):
            return written
        case ast.Call(ast.Name(callee), _, keywords) if callee in classes:
            return keywords
    return ()


def _keys_used(script: Script, value: ast.expr) -> Iterator[ast.AST | None]:
    """Those that are written or read through the variable that holds a dict."""
    variable = value.id if isinstance(value, ast.Name) else _assigned(script.parents[value])
    for node in own_nodes(next(script.scopes_around(value))) if variable else ():
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), "update")) if name == variable:
                yield from node.keywords
                yield from (key for each in node.args for key in _keys_in(script, each))
            case (
                ast.Subscript(ast.Name(name), key)
                | ast.Compare(key, [ast.In() | ast.NotIn()], [ast.Name(name)])
                | ast.Call(ast.Attribute(ast.Name(name), "get" | "pop" | "setdefault"), [key, *_])
            ) if name == variable:
                yield key


def destinations(script: Script, at: Location, name: str) -> list[ast.Constant]:
    """`at` is a call that is given the name, or a function that returns it."""
    start = script.innermost(at, ast.Call, *FUNCTIONS)
    if isinstance(start, ast.Call):
        given = [*start.args, *(each.value for each in start.keywords if each.arg not in _PAYLOADS)]
        found = next(filter(None, (_spelling(script, each, name) for each in given)), [])
        start = next(script.scopes_around(start))
    elif isinstance(start, ast.Lambda):
        found = _spelling(script, start.body, name)
    else:
        returns = (
            [each for each in own_nodes(start) if isinstance(each, ast.Return)] if start else []
        )
        found = [literal for each in returns for literal in _spelling(script, each.value, name)]
    # LangGraph reads the destinations in `-> Literal[...]` too.
    declared = getattr(start, "returns", None) if found else None
    for each in ast.walk(declared) if declared else ():
        if isinstance(each, ast.Constant) and each.value == name:
            found.append(each)
    return list(dict.fromkeys(found))


def is_in_a_map(script: Script, literal: ast.Constant) -> bool:
    return isinstance(script.parents[literal], ast.Dict)


def _spelling(script: Script, value: ast.expr | None, name: str) -> list[ast.Constant]:
    sources = list(_sources(script, value))
    sources += [each for map in sources if isinstance(map, ast.Dict) for each in map.values]
    return [each for each in sources if isinstance(each, ast.Constant) and each.value == name]


def _sources(script: Script, value: ast.expr | None) -> Iterator[ast.expr]:
    """The expressions that a value, or an item of it, may come from."""
    pending = [value] if value else []
    for each in pending:
        match each:
            case ast.IfExp(_, then, otherwise):
                earlier = [then, otherwise]
            case ast.BoolOp(_, parts) | ast.List(parts) | ast.Tuple(parts):
                earlier = parts
            case ast.BinOp(left, ast.BitOr(), right):
                earlier = [left, right]
            case ast.Name() if values := _values_of(script, each):
                earlier = values
            case _:
                earlier = []
                yield each
        pending += [source for source in earlier if source not in pending]


def _values_of(script: Script, variable: ast.Name) -> list[ast.expr]:
    """A constant that other code reads as well may mean something else there, and is left out."""
    for scope in script.scopes_around(variable):
        assignments = (each for each in own_nodes(scope) if _assigned(each) == variable.id)
        if values := [value for each in assignments if (value := getattr(each, "value", None))]:
            names = (each for each in ast.walk(scope) if isinstance(each, ast.Name))
            reads = sum(each.id == variable.id and isinstance(each.ctx, ast.Load) for each in names)
            return [each for each in values if reads == 1 or isinstance(each, ast.Dict | ast.Call)]
    return []


def _assigned(node: ast.AST) -> str | None:
    match node:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
    return None
