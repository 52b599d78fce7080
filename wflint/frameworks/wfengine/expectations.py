"""Recognises code that expects a commit to fail."""

from collections.abc import Iterator, Sequence

from wflint.evaluate.exceptions import caught_by
from wflint.evaluate.interpreter import Interpreter, swallowed_by
from wflint.evaluate.native import Native
from wflint.evaluate.roots import run_module
from wflint.evaluate.scopes import Scope
from wflint.evaluate.values import External, Value
from wflint.source import syntax
from wflint.source.file import Site

_COMMIT_ERRORS = ("wfengine.CommitError", "wfengine.shape.CommitError")
_RAISES = "pytest.raises"
_METHODS = frozenset({"assertRaises", "assertRaisesRegex"})


def is_refusal_expected(vm: Interpreter) -> bool:
    """Whether something around the running code takes a `CommitError` by its class."""
    for node, scope, manager, *_ in vm.enclosures:
        classes = list(swallowed_by(manager))
        if isinstance(node, syntax.Try):
            classes += [each for handler in node.handlers for each in caught_by(vm, handler, scope)]
        if any(map(_is_commit_error, classes)):
            return True
    return False


def tests_refusals(vm: Interpreter) -> bool:
    """In such a file, fixtures and parameters carry faulty parts to commits by unseen ways.

    It goes by syntax, since a replay runs only some tests, and none is run that patches code.
    """
    if tests_refusals not in vm.memo:
        module = run_module(vm)
        vm.memo[tests_refusals] = module is not None and _has_expectation(vm, module)
    return bool(vm.memo[tests_refusals])


def _has_expectation(vm: Interpreter, module: Scope) -> bool:
    may_expect = not module.source.usage.read.isdisjoint({"raises", *_METHODS}) or any(
        _name_of(value) == _RAISES for value in module.slots.values()
    )
    if not may_expect:  # Spares parsing every function.
        return False
    scope = Scope(module)
    for node in _nodes_in(module.source.body):
        if isinstance(node, syntax.Import) and vm.names.covers(node.module):
            vm.evaluate(node, scope)
        elif isinstance(node, syntax.Chain) and any(
            _is_commit_error(vm.evaluate(each, scope)) for each in _expected_by(node, scope)
        ):
            return True
    return False


def _expected_by(chain: syntax.Chain, scope: Scope) -> list[syntax.Expression]:
    """The classes that a chain names, if it is a call that expects an exception."""
    *links, call = chain.links
    attributes = [link.name for link in links if isinstance(link, syntax.Attribute)]
    if not (isinstance(call, syntax.Call) and call.arguments):
        return []
    head = _name_of(scope.find(chain.head.id)) if isinstance(chain.head, syntax.Name) else ""
    if ".".join([head, *attributes]) != _RAISES and _METHODS.isdisjoint(attributes[-1:]):
        return []
    expected = call.arguments[0].value
    classes = expected.items if isinstance(expected, syntax.Display) else (expected,)
    return [each for each in classes if _is_dotted_name(each)]


def _is_dotted_name(node: syntax.Expression) -> bool:
    if isinstance(node, syntax.Chain):
        are_attributes = all(isinstance(link, syntax.Attribute) for link in node.links)
        return are_attributes and isinstance(node.head, syntax.Name)
    return isinstance(node, syntax.Name)


def _nodes_in(node: object) -> Iterator[object]:
    if isinstance(node, syntax.Function):
        yield from _nodes_in(node.body)
    elif isinstance(node, Sequence) and not isinstance(node, Site | str | bytes):
        yield node
        for child in node:
            yield from _nodes_in(child)


def _name_of(value: Value) -> str:
    return value.name if isinstance(value, External | Native) else ""


def _is_commit_error(value: Value) -> bool:
    return _name_of(value) in _COMMIT_ERRORS
