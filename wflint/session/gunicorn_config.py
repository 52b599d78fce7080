"""The workers that a gunicorn.conf.py asks for."""

import ast

from wflint.facts import Where
from wflint.facts.serving import SomeWorkers, Workers
from wflint.source.file import Site, SourceFile, Unreadable
from wflint.source.host import HostTree

NAME = "gunicorn.conf.py"


def workers_in(file: SourceFile) -> Workers | SomeWorkers | None:
    try:
        tree = HostTree(file.text)
    except (Unreadable, RecursionError):
        return None
    assignments = [each for each in ast.walk(tree.module) if _sets_workers(each)]
    if not assignments:
        return None
    first = assignments[0]
    at = Site(file, tree.start(first), tree.end(first)).location()
    is_settled = len(assignments) == 1 and first in tree.module.body
    value = first.value if is_settled and isinstance(first, ast.Assign | ast.AnnAssign) else None
    least, where = _least(value), Where(at, (), file.path)
    if isinstance(value, ast.Constant):
        return Workers(where, least, None) if least > 1 else None
    if least > 1:
        return Workers(where, None, None)
    return SomeWorkers(where, "the number of workers is only known when the server starts")


def _sets_workers(node: ast.AST) -> bool:
    if isinstance(node, ast.AnnAssign | ast.AugAssign):
        targets: list[ast.expr] = [node.target]
    else:
        targets = node.targets if isinstance(node, ast.Assign) else []
    return any(isinstance(each, ast.Name) and each.id == "workers" for each in targets)


def _least(number: ast.expr | None) -> int:
    """The smallest that it can be, or 0 if that is not known."""
    match number:
        case ast.Constant(int(value)):
            return value
        case ast.BinOp(left, ast.Add(), right):
            return _least(left) + _least(right)
        case ast.BinOp(left, ast.Mult(), right):
            return _least(left) * _least(right)
        case ast.Call(ast.Name("max" | "min" as name), [_, _, *_] as numbers):
            return (max if name == "max" else min)(map(_least, numbers))
        case ast.Call(ast.Name("cpu_count") | ast.Attribute(attr="cpu_count")):
            return 1
    return 0
