"""Executes statements: one function for each kind of node."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from wflint.evaluate import exceptions, expressions, items, loops, modules, operators
from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Class, create_class
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import Closure
from wflint.evaluate.paths import Jump
from wflint.evaluate.scopes import Scope
from wflint.evaluate.values import MISSING, External, Object, Value
from wflint.source import syntax
from wflint.source.file import Site

if TYPE_CHECKING:
    from wflint.evaluate.interpreter import Interpreter


def bind_target(vm: "Interpreter", target: syntax.Expression, value: Value, scope: Scope) -> None:
    """Assigns to a target, or deletes it if `value` is MISSING."""
    if isinstance(target, syntax.Name):
        vm.assign(scope, target.id, value)
    elif isinstance(target, syntax.Display):
        stars = [i for i, item in enumerate(target.items) if isinstance(item, syntax.Star)]
        values = items.unpack(vm, value, len(target.items), min(stars, default=None), target.at)
        for item, each in zip(target.items, values, strict=True):
            bind_target(vm, item.value if isinstance(item, syntax.Star) else item, each, scope)
    elif isinstance(target, syntax.Chain):
        *links, last = target.links
        owner = expressions.follow(vm, vm.evaluate(target.head, scope), links, scope)
        if isinstance(last, syntax.Attribute):
            set_attribute(vm, owner, last.name, value, last.at)
        elif isinstance(last, syntax.Index):
            items.set_item(vm, owner, vm.evaluate(last.key, scope), value, last.at)


def set_attribute(vm: "Interpreter", owner: Value, name: str, value: Value, at: Site) -> None:
    if isinstance(owner, modules.Module):
        owner = owner.load(vm)
    if isinstance(owner, Scope | Class | Closure):
        vm.heap.write(owner, name, value)
    else:
        (owner if isinstance(owner, Object) else Object()).assign(vm, name, value, at)


def _assign(vm: "Interpreter", node: syntax.Assign, scope: Scope) -> None:
    first = node.targets[0]
    if node.annotation and scope.annotations is not None and isinstance(first, syntax.Name):
        scope.annotations[first.id] = node.annotation
    if node.value is not None:
        value = vm.evaluate(node.value, scope)
        for target in node.targets:
            bind_target(vm, target, value, scope)


def _augmented_assign(vm: "Interpreter", node: syntax.AugmentedAssign, scope: Scope) -> None:
    current, operand = vm.evaluate(node.target, scope), vm.evaluate(node.value, scope)
    if isinstance(current, Dict) and node.operator == "BitOr":
        items.update(vm, current, operand, node.at)
    elif isinstance(current, List) and node.operator == "Add":
        current.extend(vm, vm.iterate(operand, node.at), node.at)
    else:
        result = operators.binary(vm, node.operator, current, operand, node.at)
        if isinstance(current, List):
            current.replace(vm.heap, vm.iterate(result, node.at))
        else:
            # An unknown value may be a list that is changed in place.
            vm.escape([current], vm.unknown(node.at, "may change its target in place", current))
            bind_target(vm, node.target, result, scope)


def _definition(vm: "Interpreter", node: syntax.Definition, scope: Scope) -> None:
    decorators = [vm.evaluate(each, scope) for each in node.decorators]
    defined = node.value
    value: Value
    if isinstance(defined, syntax.Function):
        value = Closure(vm, defined, scope)
    else:
        bases = expressions.make_call(vm, node.at, defined.at, defined.arguments, scope)
        body = Scope(scope)
        body.annotations = {}
        vm.execute(defined.body, body)
        value = create_class(vm, defined.name, body, bases)
    for source, decorator in reversed(list(zip(node.decorators, decorators, strict=True))):
        value = vm.call(decorator, Call(source.at, source.at, (value,)))
    vm.assign(scope, defined.name, value)


def _if(vm: "Interpreter", node: syntax.If, scope: Scope) -> None:
    vm.branch(
        node.test,
        scope,
        lambda: vm.execute(node.then, scope),
        lambda: vm.execute(node.otherwise, scope),
    )


def _with(vm: "Interpreter", node: syntax.With, scope: Scope) -> None:
    manager = vm.evaluate(node.manager, scope)
    if node.target:
        entered = vm.call(vm.attribute(manager, "__enter__", node.at), Call(node.at, node.at))
        bind_target(vm, node.target, entered, scope)
    with vm.inside(node, scope, manager):
        if getattr(manager, "swallows", None):  # As `pytest.raises` does.
            vm.paths.landing("raise", lambda: vm.execute(node.body, scope))
        else:
            vm.execute(node.body, scope)


def _jump(vm: "Interpreter", node: syntax.Jump, scope: Scope) -> None:
    risks = vm.risks
    value = node.value and vm.evaluate(node.value, scope)
    if node.kind == "raise":
        vm.risks = risks  # Making the exception is no second way to fail.
    if node.kind == "raise" and node.value is None:
        value = vm.exception_in_hand or vm.unknown(node.at, "is the exception being handled")
    elif (
        node.kind == "raise"
        and isinstance(node.value, syntax.Chain)
        and isinstance(node.value.head, syntax.Name)
    ):
        # An instance of a built-in exception is unknown, but its class is all that matters here.
        kind = scope.read(vm, node.value.head.id, node.at)
        value = kind if isinstance(kind, External) and len(node.value.links) == 1 else value
    raise Jump(node.kind, value)


EXECUTORS: dict[type, Callable[["Interpreter", Any, Scope], Value]] = {
    **expressions.EVALUATORS,
    syntax.Assign: _assign,
    syntax.AugmentedAssign: _augmented_assign,
    syntax.Delete: lambda vm, node, scope: bind_target(vm, node.target, MISSING, scope),
    syntax.Definition: _definition,
    syntax.Import: modules.run_import,
    syntax.If: _if,
    syntax.While: loops.run_while,
    syntax.For: loops.run_for,
    syntax.Try: exceptions.run_try,
    syntax.With: _with,
    syntax.Jump: _jump,
}
