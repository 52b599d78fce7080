"""Executes statements: one function for each kind of node."""

from collections.abc import Callable
from typing import Any

from wflint.evaluate import (
    exceptions,
    expressions,
    items,
    lasting,
    loops,
    managers,
    modules,
    operators,
    postponed,
)
from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of, under_unknown_decorator
from wflint.evaluate.choices import options_of
from wflint.evaluate.classes import Class, Instance, create_class
from wflint.evaluate.collaborators import note_declared
from wflint.evaluate.containers import Dict, List, is_remembered, note_growth
from wflint.evaluate.functions import Closure
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.outside import stored_parts
from wflint.evaluate.paths import Jump
from wflint.evaluate.scopes import Scope
from wflint.evaluate.sources import PARAMETER
from wflint.evaluate.state import Return
from wflint.evaluate.values import MISSING, Choice, External, Unknown, Value, source_of
from wflint.source import syntax
from wflint.source.file import Site

_COUNTING = ("Add", "Subtract")


def bind_target(vm: Interpreter, target: syntax.Expression, value: Value, scope: Scope) -> None:
    """Assigns to a target, or deletes it if `value` is MISSING."""
    if isinstance(target, syntax.Name):
        vm.assign(scope, target.id, value)
        if scope.function and target.id in scope.function.nonlocal_names:
            vm.note_change(scope.holder_of(target.id), target.at)
        if scope.function and target.id in scope.function.global_names:
            lasting.note_cleared(vm, scope.module, target.id, value)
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
            key = vm.evaluate(last.key, scope)
            if not (isinstance(owner, Unknown) and lasting.store_outside(vm, owner, key, value)):
                items.set_item(vm, owner, key, value, last.at)


def set_attribute(vm: Interpreter, owner: Value, name: str, value: Value, at: Site) -> None:
    if isinstance(owner, modules.Module) and (owner := owner.load(vm)):
        postponed.run_readers(vm, owner, name)
    lasting.note_cleared(vm, owner, name, value)
    items.note_stored(vm, owner, name, value, at)
    if isinstance(owner, Unknown):
        for handler in vm.names.handlers_for(f".{name}="):
            handler(vm, Call(at, at, (value,)), owner)
    if isinstance(owner, Scope | Class | Closure):
        vm.heap.write(owner, name, value)
    elif isinstance(owner, Model):
        owner.assign(vm, name, value, at)
    elif isinstance(owner, Unknown) and (options := options_of(owner)):
        for option in options:
            mark = vm.heap.mark()
            set_attribute(vm, option, name, value, at)
            if len(options) > 1:
                vm.heap.blur_older(mark, owner)
    elif not (isinstance(owner, Unknown) and lasting.store_outside(vm, owner, name, value)):
        _store_unseen(vm, owner, name, value, at)


def _store_unseen(vm: Interpreter, owner: Value, name: Value, value: Value, at: Site) -> None:
    held = owner.holds if isinstance(owner, Unknown) else ()
    vm.escape([*held, value], vm.unknown(at, "is stored where the linter cannot see", owner))


def _assign(vm: Interpreter, node: syntax.Assign, scope: Scope) -> None:
    first = node.targets[0]
    if node.annotation and scope.annotations is not None and isinstance(first, syntax.Name):
        scope.annotations[first.id] = node.annotation
    if node.value is not None:
        value = vm.evaluate(node.value, scope)
        if node.annotation and type(value) is Unknown and _is_handed_in(value):
            note_declared(vm, value, node.annotation, scope)
        is_a_sum = isinstance(node.value, syntax.Binary) and node.value.operator in _COUNTING
        for target in node.targets:
            bind = _count if is_a_sum and is_remembered(value) else bind_target
            bind(vm, target, value, scope)


def _is_handed_in(value: Unknown) -> bool:
    source = source_of(value)
    return source is not None and source.kind == PARAMETER


def _count(vm: Interpreter, target: syntax.Expression, value: Value, scope: Scope) -> None:
    """Assigns what has been added to the target's own value."""
    mark = vm.heap.mark()
    bind_target(vm, target, value, scope)
    for counter in vm.heap.changed_since(mark) - {stored_parts(vm)}:
        note_growth(vm, counter, Call(target.at, target.at, (value,)))


def _augmented_assign(vm: Interpreter, node: syntax.AugmentedAssign, scope: Scope) -> None:
    current, operand = vm.evaluate(node.target, scope), vm.evaluate(node.value, scope)
    if isinstance(current, Dict) and node.operator == "BitOr":
        items.update(vm, current, operand, node.at)
    elif isinstance(current, List) and node.operator == "Add":
        current.extend(vm, vm.iterate(operand, node.at), node.at)
        vm.note_change(current, node.at)
        note_growth(vm, current, Call(node.at, node.at, (operand,)))
    else:
        result = operators.binary(vm, node.operator, current, operand, node.at)
        if isinstance(current, List):
            current.replace(vm.heap, vm.iterate(result, node.at))
        else:
            # An unknown value may be a list that is changed in place.
            vm.escape([current], vm.unknown(node.at, "may change its target in place", current))
            bind = _count if node.operator in _COUNTING else bind_target
            bind(vm, node.target, result, scope)


def _definition(vm: Interpreter, node: syntax.Definition, scope: Scope) -> None:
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
    undecorated = value
    for source, decorator in reversed(list(zip(node.decorators, decorators, strict=True))):
        value = _decorate(vm, decorator, value, source.at)
    if isinstance(undecorated, Closure) and value is not undecorated:
        undecorated.decorated = value
    vm.assign(scope, defined.name, value)


def _decorate(vm: Interpreter, decorator: Value, value: Value, at: Site) -> Value:
    if (
        closure_of(value) is None
        or not isinstance(decorator, Unknown)
        or isinstance(decorator, Choice | Model)
        or vm.names.handlers_for(decorator.qualified_name)
    ):
        return vm.call(decorator, Call(at, at, (value,)))
    return under_unknown_decorator(vm, decorator, value, at)


def _if(vm: Interpreter, node: syntax.If, scope: Scope) -> None:
    vm.branch(
        node.test,
        scope,
        lambda: vm.execute(node.then, scope),
        lambda: vm.execute(node.otherwise, scope),
    )


def _jump(vm: Interpreter, node: syntax.Jump, scope: Scope) -> None:
    risks = vm.risks
    value = node.value and vm.evaluate(node.value, scope)
    if node.kind == "raise":
        vm.risks = risks  # Making the exception is no second way to fail.
        vm.note_use(value, "raised", node.at)
        cls = value.cls if isinstance(value, Instance) else value
        for each in cls.ancestors if isinstance(cls, Class) else (cls,):
            name = each.qualified_name.removesuffix("()") if isinstance(each, Unknown) else ""
            if (model := vm.names.model_of(f"raise {name}")) is not MISSING and node.value:
                vm.call(model, Call(node.value.at, node.at))
    if node.kind == "raise" and node.value is None:
        value = vm.stack.exception_in_hand or vm.unknown(node.at, "is the exception being handled")
    elif (
        node.kind == "raise"
        and isinstance(node.value, syntax.Chain)
        and isinstance(node.value.head, syntax.Name)
    ):
        # An instance of a built-in exception is unknown, but its class is all that matters here.
        kind = vm.read(scope, node.value.head.id, node.at)
        value = kind if isinstance(kind, External) and len(node.value.links) == 1 else value
    elif node.kind == "return" and vm.is_hosted:
        stack = vm.stack
        stack.returns.append(Return(value, node.at, len(stack.frames), stack.handlers_running > 0))
    raise Jump(node.kind, value)


EXECUTORS: dict[type, Callable[[Interpreter, Any, Scope], Value]] = {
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
    syntax.With: managers.run_with,
    syntax.Jump: _jump,
}
