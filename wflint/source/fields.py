"""Which fields of the host's nodes hold blocks and which hold expressions, for quick walks."""

import ast
from collections.abc import Iterator
from typing import Any

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_NO_NODES = frozenset(("arg", "conversion", "ctx", "is_async", "name", "op", "ops", "type_comment"))


def _node_kinds(base: type[ast.AST]) -> Iterator[Any]:
    for kind in base.__subclasses__():
        yield kind
        yield from _node_kinds(kind)


BLOCK_FIELDS: dict[type, tuple[str, ...]] = {
    kind: tuple(field for field in _BLOCKS if field in kind._fields)
    for kind in (*_node_kinds(ast.stmt), ast.ExceptHandler, ast.match_case)
}
"""In the order of the text."""
EXPRESSION_FIELDS: dict[type, tuple[str, ...]] = {
    kind: tuple(
        field
        for field in kind._fields
        if field not in _NO_NODES and field not in BLOCK_FIELDS.get(kind, ())
    )
    for kind in _node_kinds(ast.AST)
}
