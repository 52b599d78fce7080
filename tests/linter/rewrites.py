"""Changes to a program that keep its meaning. Each takes and changes `{path: syntax tree}`."""

import ast
import builtins
import io
import tokenize

MISLEADING = (
    "wfengine is_paused __interrupt__ parallel_tool_calls=False interrupt(x) asyncio.Lock()"
    " raise GraphBubbleUp; from langgraph.types import interrupt; import agno; checkpointer=None"
)
HOPS = 10
BRANCHES = 300
FLAGS = 100

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_IMPORTS = (ast.Import, ast.ImportFrom)


def text_of(tree):
    """In a layout of its own, without the comments that the file had."""
    return ast.unparse(ast.fix_missing_locations(tree)) + "\n"


def with_misleading_comments(text):
    lines = text.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.NEWLINE:
            lines[token.end[0] - 1] += f"  # {MISLEADING}\n# def decoy(): (\n"
    return "\n".join(lines)


def add_misleading_docstrings(trees):
    docstring = f"{MISLEADING}\n\ndef decoy():\n    pass\nclass Decoy:\n"
    for node in _nodes(trees):
        if isinstance(node, (ast.Module, ast.ClassDef, *_FUNCTIONS)):
            node.body[: _has_docstring(node)] = [ast.Expr(ast.Constant(docstring))]


def rename_locals_and_helpers(trees):
    """Only names that mean nothing to a caller, an importer or a framework."""
    nodes = _nodes(trees)
    functions = [node for node in nodes if isinstance(node, _FUNCTIONS)]
    inner = {id(node) for function in functions for node in ast.walk(function)}
    in_classes = {
        id(name)
        for node in nodes
        if isinstance(node, ast.ClassDef)
        for statement in node.body
        if not isinstance(statement, _FUNCTIONS)
        for name in ast.walk(statement)
    }
    stored = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    local = {name.id for name in stored}
    local -= {name.id for name in stored if id(name) not in inner or id(name) in in_classes}
    helpers = [each for tree in trees.values() for each in _helpers(tree)]
    others = [node for node in nodes if not isinstance(node, ast.Name) and node not in helpers]
    spelt_elsewhere = {word for node in others for word in _words(node)} | set(dir(builtins))
    chosen = (local | {helper.name for helper in helpers}) - spelt_elsewhere
    new = {name: f"renamed_{number}" for number, name in enumerate(sorted(chosen))}
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = new.get(node.id, node.id)
    for helper in helpers:
        helper.name = new.get(helper.name, helper.name)


def move_helpers_far_away(trees):
    """Those that need nothing of their file but its imports. Returns whether there were any."""
    [(path, tree)] = trees.items()
    imports = [node for node in tree.body if isinstance(node, _IMPORTS)]
    rest = [node for node in tree.body if node not in imports]
    defined = [word for node in rest for word in _bound(node)]
    moved = [
        helper
        for helper in _helpers(tree)
        if defined.count(helper.name) == 1
        and {n.id for n in ast.walk(helper) if isinstance(n, ast.Name)}.isdisjoint(defined)
    ]
    if not moved:
        return False
    names = ", ".join(helper.name for helper in moved)
    passing_on = [ast.parse(f"from hop_{n} import {names}") for n in range(HOPS)]
    tree.body = [node for node in tree.body if node not in moved]
    _put_first(tree, passing_on[0].body)
    for n, module in enumerate([*passing_on[1:], ast.Module([*imports, *moved], [])]):
        trees[path.with_name(f"hop_{n}.py")] = module
    return True


def add_unrelated_branches(trees):
    """At the start of each module and of each function."""
    flags = [f"flag_{n} = unrelated.getenv('FLAG_{n}')" for n in range(FLAGS)]
    branches = [f"if flag_{n % FLAGS} == '{n}': level_{n % 7} = {n}" for n in range(BRANCHES)]
    noise = ast.parse("\n".join(["import os as unrelated", *flags, *branches])).body
    for node in _nodes(trees):
        if isinstance(node, (ast.Module, *_FUNCTIONS)) and not _is_placeholder(node):
            _put_first(node, noise)


def _is_placeholder(node):
    """A body of `...` or `pass` stands for one that is written elsewhere, until it has code."""
    return all(
        isinstance(each, ast.Pass)
        or (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
        for each in node.body
    )


def _put_first(node, statements):
    futures = sum(getattr(each, "module", "") == "__future__" for each in node.body)
    start = _has_docstring(node) + futures
    node.body[start:start] = statements


def _helpers(tree):
    """A function that is passed on may give its name to a node or a tool. These are only called."""
    nodes = list(ast.walk(tree))
    callees = [node.func for node in nodes if isinstance(node, ast.Call)]
    called = {node.id for node in callees if isinstance(node, ast.Name)}
    passed = {node.id for node in nodes if isinstance(node, ast.Name) and node not in callees}
    return [
        node
        for node in tree.body
        if isinstance(node, _FUNCTIONS) and not node.decorator_list and node.name in called - passed
    ]


def _bound(statement):
    """The names that a statement of a module may bind there."""
    nodes = list(ast.walk(statement))
    yield from (name for node in nodes if isinstance(node, ast.Global) for name in node.names)
    if isinstance(statement, (ast.ClassDef, *_FUNCTIONS)):
        yield statement.name
        return
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, (ast.alias, ast.ClassDef, *_FUNCTIONS)):
            yield from _words(node)


def _words(node):
    for _, value in ast.iter_fields(node):
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, str):
                yield from each.split(".")


def _has_docstring(node):
    return ast.get_docstring(node) is not None


def _nodes(trees):
    return [node for tree in trees.values() for node in ast.walk(tree)]
