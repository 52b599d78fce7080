"""What a function or module does with names."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from wflint.source import syntax

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


@dataclass
class Names:
    """Gathers it for the function or module that is being lowered."""

    name: str = ""
    read: set[str] = field(default_factory=set)
    assigned_attributes: set[str] = field(default_factory=set)
    rebound: set[str] = field(default_factory=set)
    passed: set[str] = field(default_factory=set)
    global_names: set[str] = field(default_factory=set)
    nonlocal_names: set[str] = field(default_factory=set)
    yields: bool = False
    returns_empty: set[bool] = field(default_factory=set)
    """For each `return`, whether it is of an empty list or tuple."""

    def include(self, inner: "Names") -> None:
        self.read |= inner.read
        self.assigned_attributes |= inner.assigned_attributes
        self.rebound |= inner.rebound
        self.passed |= inner.passed

    def usage(self) -> syntax.Usage:
        return syntax.Usage(
            *map(frozenset, (self.read, self.assigned_attributes, self.rebound, self.passed))
        )


def gather_names(nodes: Iterable[ast.AST], names: Names) -> None:
    """Adds what lowering these nodes of the host's tree would add, at a fraction of the cost."""
    pending: list[Any] = list(nodes)
    while pending:
        node = pending.pop()
        kind = type(node)
        if kind is ast.Name:
            names.read.add(node.id)
        elif kind is ast.Attribute:
            names.read.add(node.attr)
            if type(node.ctx) is not ast.Load and names.name not in syntax.CONSTRUCTORS:
                names.assigned_attributes.add(node.attr)
            pending.append(node.value)
        elif kind is ast.Call:
            values = [each.value if type(each) is ast.Starred else each for each in node.args]
            values += [each.value for each in node.keywords]
            names.passed.update([each.id for each in values if type(each) is ast.Name])
            pending += (node.func, *values)
        elif kind in _FUNCTIONS:
            inner = Names(getattr(node, "name", ""))
            gather_names([node.body] if kind is ast.Lambda else node.body, inner)
            names.include(inner)
            pending += (node.args, getattr(node, "returns", None))
            pending += getattr(node, "decorator_list", ())
        elif kind is ast.Return:
            value = node.value
            names.returns_empty.add(isinstance(value, ast.List | ast.Tuple) and not value.elts)
            pending.append(value)
        elif kind is ast.Global or kind is ast.Nonlocal:
            (names.global_names if kind is ast.Global else names.nonlocal_names).update(node.names)
            names.rebound.update(node.names)
        elif kind is not ast.Constant and isinstance(node, ast.AST):
            names.yields |= kind is ast.Yield or kind is ast.YieldFrom
            if isinstance(node, ast.ClassDef):
                names.passed.update([each.id for each in node.bases if type(each) is ast.Name])
            for name in node._fields:
                child = getattr(node, name)
                if type(child) is list:
                    pending += child
                else:
                    pending.append(child)
