"""Most of a module's definitions are never used, so each is run only when its name is read."""

import contextlib

from wflint.evaluate.heap import Cell, Era, no_later_than
from wflint.evaluate.interpreter import Deferred, Interpreter, Model
from wflint.evaluate.native import Native
from wflint.evaluate.paths import Jump
from wflint.evaluate.scopes import Scope
from wflint.evaluate.state import Root
from wflint.evaluate.values import MISSING, External, Value
from wflint.source import syntax

# Their decorators change what they are put on, and nothing else.
_PLAIN_LIBRARIES = ("abc", "contextlib", "dataclasses", "enum", "functools", "pydantic", "typing")


class _Postponed(Deferred):
    __slots__ = ("_value", "part", "scope")

    def __init__(self, part: syntax.Postponable, scope: Scope) -> None:
        self.part = part
        self.scope = scope
        self._value: Value = MISSING

    def force(self, vm: Interpreter) -> Value:
        if self._value is MISSING:
            at, name, slots = self.part.at, self.part.name, self.scope.slots
            current = slots.get(name, MISSING)
            with no_later_than(Era.DEFINITION), vm.afresh(Root(at)), contextlib.suppress(Jump):
                self._value = vm.unknown(at, "is read while it is being defined")
                vm.execute(self.part.block, self.scope)
                self._value = slots[name]
            if current is MISSING:
                slots.pop(name, None)
            else:
                slots[name] = self._value if current is self else current
        return self._value


def define(vm: Interpreter, part: syntax.Postponable, scope: Scope) -> None:
    if _can_wait(vm, part, scope):
        vm.assign(scope, part.name, _Postponed(part, scope))
    else:
        vm.execute(part.block, scope)


def define_function(vm: Interpreter, module: Scope, name: str) -> None:
    """Runs the definitions of the module's functions and methods of that name, if they wait."""
    for value in list(module.slots.values()):
        if isinstance(value, _Postponed) and name in value.part.needs.functions:
            value.force(vm)


def define_classes(vm: Interpreter, module: Scope) -> None:
    """Runs those that wait, since a base from another module may keep a list of its subclasses."""
    for value in list(module.slots.values()):
        if isinstance(value, _Postponed) and value.part.name not in value.part.needs.functions:
            value.force(vm)


def _can_wait(vm: Interpreter, part: syntax.Postponable, scope: Scope) -> bool:
    needs, source = part.needs, scope.source
    if source.file is vm.entry_site.file:  # It may be a root, or make part of a workflow.
        reaching = vm.program.reaching(str(source.file.path))
        if needs.has_calls or not reaching.isdisjoint(needs.functions):
            return False
    return (
        "__init_subclass__" not in needs.functions
        and source.usage.rebound.isdisjoint(needs.reads)
        and all(_is_settled(scope.find(name)) for name in needs.reads)
        and all(_is_plain_decorator(vm, scope.find(name)) for name in needs.decorators)
    )


def _is_settled(value: Value) -> bool:
    """No later statement changes it in place, and no subclass registers with it."""
    if isinstance(value, Cell):
        return False
    return not (isinstance(value, Model) and value.is_builder)


def _is_plain_decorator(vm: Interpreter, value: Value) -> bool:
    if not isinstance(value, External | Native):
        return value is MISSING  # A built-in, or a property that is given a setter.
    package = value.name.partition(".")[0]
    return package in (*_PLAIN_LIBRARIES, "pytest") or not vm.names.covers(package)
