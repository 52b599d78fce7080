"""Finds where a constant is written. Constants are Python's own, so they carry no place."""

from collections.abc import Iterable, Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.modules import Module
from wflint.evaluate.values import Value
from wflint.source import syntax
from wflint.source.file import Site

_GIVE_NO_VALUE = (Site, syntax.Binary, syntax.Function, syntax.Index, syntax.Usage)


def written_at(vm: Interpreter, constant: Value) -> Site | None:
    """Its place, if it has just one in the functions that the root has run and in the modules."""
    functions = {each.at: each for each in vm.stack.called}.values()
    modules = (each.scope for each in vm.memo.values() if isinstance(each, Module))
    code = [
        *(part for each in functions for part in (*each.parameters, *each.body)),
        *(part for scope in modules if scope for part in scope.source.parts),
    ]
    places = {
        each.at
        for each in _constants(code)
        if type(each.value) is type(constant) and each.value == constant
    }
    return places.pop() if len(places) == 1 else None


def _constants(nodes: Iterable[object]) -> Iterator[syntax.Constant]:
    for node in nodes:
        if isinstance(node, syntax.Constant):
            yield node
        elif isinstance(node, syntax.Postponable):
            yield from _constants(node.block if node.needs.kind == "assignment" else ())
        elif isinstance(node, tuple) and not isinstance(node, _GIVE_NO_VALUE):
            yield from _constants(node)
