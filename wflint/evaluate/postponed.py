"""Most of a module is never used, so a statement waits until the name that it binds is read.

What a waiting statement may change in place is waiting too. When that turns out to be something
that can change, all the statements that mention it are run with it, in their order.
"""

import contextlib
import heapq
from collections.abc import Iterable

from wflint.evaluate.budget import Budget
from wflint.evaluate.heap import Cell, Era, no_later_than
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Native
from wflint.evaluate.paths import Jump
from wflint.evaluate.registries import open_registry
from wflint.evaluate.scopes import Deferred, Scope
from wflint.evaluate.state import Root
from wflint.evaluate.values import MISSING, Choice, External, Unknown, Value
from wflint.source import syntax

# Their decorators change what they are put on, and nothing else.
_PLAIN_LIBRARIES = ("abc", "contextlib", "dataclasses", "enum", "functools", "pydantic", "typing")


class _Postponed(Deferred):
    __slots__ = ("has_begun", "inputs", "part", "readers", "scope", "value")

    def __init__(self, part: syntax.Postponable, scope: Scope, inputs: list["_Postponed"]) -> None:
        self.part = part
        self.scope = scope
        self.inputs = inputs
        """The waiting assignments whose values it may read."""
        self.readers: list[_Postponed] = []
        self.has_begun = False
        self.value: Value = MISSING

    def __lt__(self, other: "_Postponed") -> bool:
        return self.part.at.start < other.part.at.start

    @property
    def may_change(self) -> bool:
        return self.part.needs.kind == "assignment"

    @property
    def as_far_as_known(self) -> Value:
        return self.value if self.has_begun else self

    def force(self, vm: Interpreter) -> Value:
        if self.has_begun:
            return self.value
        due, done = [self], []
        while due:
            first = due[0]
            if first.has_begun:
                heapq.heappop(due)
                continue
            following = [each for each in first.inputs if not each.has_begun]
            if not following:
                first.run(vm)
                done.append(first)
                following = first.changers(vm)
            for each in following:
                heapq.heappush(due, each)
        if (_Postponed, self.scope) in vm.memo:
            for each in done:
                each.open_if_empty(vm)
        return self.value

    def run(self, vm: Interpreter) -> None:
        at, name, slots = self.part.at, self.part.name, self.scope.slots
        current, self.has_begun = slots.get(name, MISSING), True
        with no_later_than(Era.DEFINITION), vm.afresh(Root(at)), contextlib.suppress(Jump):
            vm.budget = Budget.after(vm.conditions.work)
            self.value = vm.unknown(at, "is read while it is being defined")
            vm.execute(self.part.block, self.scope)
            self.value = slots.get(name)
        if current is MISSING:
            slots.pop(name, None)
        else:
            slots[name] = self.value if current is self else current

    def changers(self, vm: Interpreter) -> list["_Postponed"]:
        """The statements that may change its value, or must see it before others do."""
        if _is_a_builder(self.value) or not (_is_settled(self.value) or vm.is_frugal):
            return self.readers
        if type(self.value) in (Unknown, External):
            return []
        return [each for each in self.readers if self.part.name in each.part.needs.acts_on]

    def open_if_empty(self, vm: Interpreter) -> None:
        if self.may_change and isinstance(self.value, Cell):
            with vm.afresh(Root(self.part.at)):
                open_registry(vm, self.part.name, self.value)


def run_or_postpone(vm: Interpreter, part: syntax.Postponable, scope: Scope) -> None:
    if not _can_wait(vm, part, scope):
        vm.execute(part.block, scope)
        return
    waiting = _Postponed(part, scope, _waiting_assignments(scope, part.needs.reads))
    for each in waiting.inputs:
        each.readers.append(waiting)
    if part.name:
        vm.assign(scope, part.name, waiting)


def note_imported(vm: Interpreter, module: Scope) -> None:
    """From here on, none of the module's own statements fills what is empty."""
    vm.memo[_Postponed, module] = True


def run_readers(vm: Interpreter, module: Scope, name: str) -> None:
    """Runs the assignments that wait to read a name, since its value is about to be changed."""
    for each in _waiting_assignments(module, list(module.slots)):
        if name in each.part.needs.reads:
            each.force(vm)


def define_function(vm: Interpreter, module: Scope, name: str) -> None:
    """Runs the definitions of the module's functions and methods of that name, if they wait."""
    for value in list(module.slots.values()):
        if isinstance(value, _Postponed) and name in value.part.needs.functions:
            value.force(vm)


def run_for_effect(vm: Interpreter, module: Scope) -> None:
    """Runs what waits and may register something: a subclass, or a call."""
    for value in list(module.slots.values()):
        if isinstance(value, _Postponed):
            needs = value.part.needs
            if needs.has_calls or needs.kind == "class":
                for each in (value, *value.readers):
                    each.force(vm)


def _can_wait(vm: Interpreter, part: syntax.Postponable, scope: Scope) -> bool:
    needs, source = part.needs, scope.source
    is_entry = source.file is vm.entry_site.file
    if is_entry:  # It may be a root, or make part of a workflow.
        reaching = vm.program.reaching(str(source.file.path))
        is_a_definition = needs.kind in ("class", "function")
        if needs.has_calls or not is_a_definition or not reaching.isdisjoint(needs.functions):
            return False
    if "__init_subclass__" in needs.functions or not source.usage.rebound.isdisjoint(needs.reads):
        return False
    if needs.kind == "assignment" and part.name in source.usage.rebound:
        return False
    waiting = {each.part.name for each in _waiting_assignments(scope, needs.acts_on)}
    acted_on = [_as_far_as_known(scope.find(name)) for name in needs.acts_on - waiting]
    if needs.kind == "call" and acted_on:
        return False
    read = [_as_far_as_known(scope.find(name)) for name in needs.reads]
    if vm.is_frugal and not is_entry:
        return all(map(_is_settled, acted_on)) and not any(map(_is_a_builder, read))
    return all(map(_is_settled, read)) and all(_is_plain_decorator(vm, each) for each in acted_on)


def _waiting_assignments(module: Scope, names: Iterable[str]) -> list[_Postponed]:
    waiting = (each for each in map(module.slots.get, names) if type(each) is _Postponed)
    own = (each for each in waiting if each.scope is module)
    return [each for each in own if each.may_change and not each.has_begun]


def _is_settled(value: Value) -> bool:
    """No later statement changes it in place, and no subclass registers with it."""
    if isinstance(value, Cell | Choice):
        return isinstance(value, Choice) and all(map(_is_settled, value.objects()))
    if isinstance(value, tuple):
        return all(map(_is_settled, value))
    return not _is_a_builder(value)


def _is_a_builder(value: Value) -> bool:
    return isinstance(value, Model) and value.is_builder


def _as_far_as_known(value: Value) -> Value:
    return value.as_far_as_known if isinstance(value, Deferred) else value


def _is_plain_decorator(vm: Interpreter, value: Value) -> bool:
    if not isinstance(value, External | Native):
        return value is MISSING  # A built-in, or a property that is given a setter.
    package = value.name.partition(".")[0]
    return package in (*_PLAIN_LIBRARIES, "pytest") or not vm.names.covers(package)
